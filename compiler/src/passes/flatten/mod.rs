//! Flattens one document into a fragment.
//!
//! It needs the fragments of the prefabs that the document places. It leaves every object with its
//! row, its header and its fills, in scene order, and the keys and ids indexed. The references that
//! the document itself writes are still open, as are those that leave one of its prefabs.
//!
//! The steps, in order:
//!
//! 1. `layout` gives every object its row, so that later steps can refer forward. `overrides` finds
//!    the members that are patched, removed or replaced, and `members` lays an instance's.
//! 2. `patch` and `instance` give the rows their headers and fills, with `own_fields`, `components`,
//!    `arguments` and `relocate`. `parameters` settles a prefab's own parameters around that.
//! 3. `validate` indexes the keys and checks what spans objects.

mod arguments;
mod components;
mod instance;
mod layout;
mod members;
mod overrides;
mod own_fields;
mod parameters;
mod patch;
mod relocate;
mod validate;

use std::mem::take;
use std::ops::Range;

use foldhash::HashMap;
use scenebake_core::Guid;
use scenebake_core::index::{InstanceIndex, Row};

use crate::model::document::{Document, Statement};
use crate::model::fragment::{Fragment, Header};
use crate::passes::check::Checker;
use overrides::Override;
use own_fields::{Gaze, OwnFields};

struct Flattener<'a> {
    check: Checker<'a>,
    document: &'a Document<'a>,
    is_scene: bool,
    out: Fragment<'a>,
    /// Stands for an object's header until it has one.
    blank: &'a Header<'a>,
    /// The objects that place no prefab, with their rows.
    plain: Vec<(Row, Statement<'a>)>,
    /// Those of them that replace a member, and so wait for its instance.
    plain_replacements: Vec<(Row, Statement<'a>)>,
    /// By the row of a replacement that has no header yet: what it takes over.
    replaced: HashMap<Row, OwnFields<'a>>,
    /// The instance that the objects being laid are members of.
    surrounding: Option<InstanceIndex>,
    gazes: Vec<Gaze>,
    /// One for each of `out.placements`.
    pending: Vec<Pending<'a>>,
    /// For each placement, where each of its prefab's instances went, unless it is removed.
    instance_map: Vec<Option<InstanceIndex>>,
    has_removed_components: bool,
}

/// What is still to do for an instance that has its rows.
struct Pending<'a> {
    instantiator: Statement<'a>,
    /// In order of row. The first is the instantiator, which patches the root.
    patches: Vec<Override<'a>>,
    /// In order of row, with the replacements. None is in the subtree of another.
    removals: Vec<Override<'a>>,
    /// Its part of `instance_map`.
    instances: Range<usize>,
}

/// `size` is about how many objects there will be.
pub fn flatten(check: Checker<'_>, size: usize) -> (Fragment<'_>, Checker<'_>) {
    let context = check.context;
    let identity = match context.document.id {
        // The members of a `With` keep their GUIDs, whatever becomes of its text and its place.
        _ if context.source.site.is_some() => Guid::default(),
        Some(id) => id,
        None => Guid::of_document(&context.source.name),
    };
    let mut flattener = Flattener {
        blank: check.arena.alloc(Header::default()),
        check,
        document: context.document,
        is_scene: context.source.kind.is_scene(),
        out: Fragment {
            document: context.id,
            identity,
            objects: Vec::with_capacity(size),
            ..Fragment::default()
        },
        plain: Vec::new(),
        plain_replacements: Vec::new(),
        replaced: HashMap::default(),
        surrounding: (!context.source.kind.is_scene()).then_some(InstanceIndex::FIRST),
        gazes: Vec::new(),
        pending: Vec::new(),
        instance_map: Vec::new(),
        has_removed_components: false,
    };
    flattener.lay_out();
    // A default is checked last, as its type comes from the fields that its parameter reaches.
    let defaults = flattener.declare_parameters();
    let (plain, replacements) = (
        take(&mut flattener.plain),
        take(&mut flattener.plain_replacements),
    );
    flattener.fill_plain_objects(plain);
    flattener.fill_instances();
    flattener.fill_plain_objects(replacements);
    flattener.finish_prefab(defaults);
    flattener.settle_open_fields();
    flattener.validate();
    (flattener.out, flattener.check)
}

impl Flattener<'_> {
    /// Whether a row is a prefab's root. If that places a prefab, the document is a variant of it.
    fn is_prefab_root(&self, row: Row) -> bool {
        !self.is_scene && row == Row::FIRST
    }
}
