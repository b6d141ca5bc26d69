//! Flattens one document, whose prefabs are flattened already. The passes, in order:
//!
//! 1. `layout` gives every object its row, so that later passes can refer forward.
//! 2. `patch` and `instance` give the rows their fields, components and fills; `parameters` settles the parameters.
//! 3. `validate` indexes the keys and checks what spans objects.

mod instance;
mod layout;
mod overrides;
mod parameters;
mod patch;
mod validate;

use scenebake_core::Guid;
use scenebake_core::index::{InstanceIndex, Row};

use crate::diagnostics::Span;
use crate::model::document::{Document, Statement};
use crate::model::fragment::Fragment;
use crate::passes::check::Checker;

/// What is still to do for an instance that has its rows.
struct Pending<'a> {
    instantiator: Statement<'a>,
    /// Sorted by the prefab's row; the root's is the instantiator.
    patches: Vec<(Row, Statement<'a>)>,
    /// The first row of each subtree that is removed, in order.
    removals: Vec<(Row, Span)>,
    /// The part of `instance_map` that says where each of the prefab's instances went, or has `None`.
    instances: std::ops::Range<usize>,
}

struct Flattener<'a> {
    check: Checker<'a>,
    document: &'a Document<'a>,
    is_scene: bool,
    out: Fragment<'a>,
    /// The objects that place no prefab, with their rows.
    plain: Vec<(Row, Statement<'a>)>,
    /// One for each of `out.placements`.
    pending: Vec<Pending<'a>>,
    instance_map: Vec<Option<InstanceIndex>>,
    has_removed_components: bool,
}

/// `size` is about how many objects there will be. The references of the result are still open.
pub fn flatten(check: Checker<'_>, size: usize) -> (Fragment<'_>, Checker<'_>) {
    let context = check.context;
    let identity = context
        .document
        .id
        .unwrap_or_else(|| Guid::of_document(&context.source.name));
    let mut flattener = Flattener {
        check,
        document: context.document,
        is_scene: context.source.is_scene,
        out: Fragment {
            document: context.id,
            identity,
            objects: Vec::with_capacity(size),
            ..Fragment::default()
        },
        plain: Vec::new(),
        pending: Vec::new(),
        instance_map: Vec::new(),
        has_removed_components: false,
    };
    flattener.lay_out();
    let defaults = flattener.declare_parameters();
    flattener.fill_plain_objects();
    flattener.fill_instances();
    flattener.finish_parameters(defaults);
    flattener.validate();
    (flattener.out, flattener.check)
}
