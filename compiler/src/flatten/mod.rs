//! Flattens one document, whose prefabs are flattened already. The passes, in order:
//!
//! 1. `layout` gives every object its row, so that later passes can refer forward.
//! 2. `patch` and `instance` give the rows their fields, components and slots; `parameters` settles the parameters.
//! 3. `validate` indexes the keys and checks what spans objects.
//! 4. `bind` answers every reference that this document can.

mod bind;
pub(crate) mod explain;
mod instance;
mod layout;
mod matches;
mod overrides;
mod parameters;
mod patch;
mod validate;

use bumpalo::Bump;
use scenebake_core::Guid;
#[cfg(feature = "tools")]
pub(crate) use validate::has;

use crate::check::{Checker, Lookups};
use crate::context::Context;
use crate::diagnostics::{Problems, Span};
use crate::document::{Document, Object};
use crate::fragment::Fragment;
use crate::sources::DocumentId;
use crate::value::Link;

/// What flattening leaves beside the fragment.
pub(crate) struct Findings<'a> {
    pub problems: Problems,
    pub lookups: Lookups<'a>,
    pub layers: Vec<DocumentId>,
    /// The references that found nothing, each with its problem's index: another layer may explain them.
    pub misses: Vec<(usize, &'a Link<'a>)>,
}

/// What is still to do for an instance that has its rows.
struct Pending<'a> {
    instantiator: Object<'a>,
    /// Sorted by the prefab's row; the root's is the instantiator.
    patches: Vec<(u32, Object<'a>)>,
    /// The first row of each subtree that is removed, in order.
    removals: Vec<(u32, Span)>,
    /// The part of `instance_map` that says where each of the prefab's instances went, or has `NONE`.
    instances: std::ops::Range<usize>,
}

struct Flattener<'a> {
    check: Checker<'a>,
    document: &'a Document<'a>,
    is_scene: bool,
    out: Fragment<'a>,
    /// The objects that place no prefab, with their rows.
    plain: Vec<(u32, Object<'a>)>,
    /// One for each of `out.placements`.
    pending: Vec<Pending<'a>>,
    instance_map: Vec<u32>,
    has_removed_components: bool,
    misses: Vec<(usize, &'a Link<'a>)>,
}

pub(crate) fn flatten<'a>(
    context: &'a Context<'a>,
    id: DocumentId,
    size: usize,
    arena: &'a Bump,
    problems: Problems,
) -> (Fragment<'a>, Findings<'a>) {
    let (source, document) = (&context.sources[id], &context.documents[id as usize]);
    let identity = document
        .id
        .unwrap_or_else(|| Guid::of_document(&source.name));
    let mut flattener = Flattener {
        check: Checker::new(context, arena, problems),
        document,
        is_scene: source.is_scene,
        out: Fragment {
            document: id,
            identity,
            objects: Vec::with_capacity(size),
            ..Fragment::default()
        },
        plain: Vec::new(),
        pending: Vec::new(),
        instance_map: Vec::new(),
        has_removed_components: false,
        misses: Vec::new(),
    };
    let layers = flattener.layers();
    flattener.lay_out();
    let defaults = flattener.declare_parameters();
    flattener.fill_plain_objects();
    flattener.fill_instances();
    flattener.finish_parameters(defaults);
    flattener.validate();
    flattener.bind();
    let Flattener {
        check,
        mut out,
        misses,
        ..
    } = flattener;
    out.is_faulty |= check.problems.has_errors() || !out.opaque.is_empty();
    (
        out,
        Findings {
            problems: check.problems,
            lookups: check.lookups,
            layers,
            misses,
        },
    )
}
