//! Flattens one document into a fragment.
//!
//! It needs the fragments of the prefabs that the document places. It leaves every object with its
//! row, its header and its fills, in scene order, and the keys and ids indexed. The references that
//! the document itself writes are still open, as are those that leave one of its prefabs.
//!
//! The steps, in order:
//!
//! 1. `layout` gives every object its row, so that later steps can refer forward. `overrides` finds
//!    the members that are patched, removed or replaced, `members` lays an instance's, and `repeat` the copies of a `Repeat`.
//! 2. `pieces` has ranges of rows filled side by side. `patch` and `instance` give those their headers
//!    and fills, with `own_fields`, `components`, `arguments` and `relocate`. `parameters` settles a
//!    prefab's own parameters around that.
//! 3. `validate` indexes the keys and checks what spans objects.
//!
//! A mod's `Amend` takes these steps as a variant does. `amend` has what is different, and `rootless` makes a scene of the
//! result.

mod amend;
mod arguments;
mod components;
mod instance;
mod layout;
mod members;
mod overrides;
mod own_fields;
mod parameters;
mod patch;
mod pieces;
mod relocate;
mod repeat;
mod rootless;
mod validate;

pub use pieces::{PIECE, REPEATED_PIECE};

use bumpalo::Bump;
use scenebake_core::Guid;
use scenebake_core::glam::Vec3;
use scenebake_core::index::{InstanceIndex, Row};

use crate::diagnostics::Span;
use crate::model::document::{Document, Statement};
use crate::model::fragment::Fragment;
use crate::model::header::{Draft, Header};
use crate::passes::check::Checker;
use overrides::Override;
use pieces::{Cut, Filler};

struct Flattener<'c, 'a> {
    check: &'c mut Checker<'a>,
    document: &'a Document<'a>,
    out: Fragment<'a>,
    layout: Layout<'a>,
    /// Stands for an object's header until it has one.
    blank: &'a Header<'a>,
    /// The instance that the objects being laid are members of.
    surrounding: Option<InstanceIndex>,
    /// The one that was placed last, with how it was named.
    last_prefab: Option<(&'a str, &'a Fragment<'a>)>,
    /// How many placements with a `Replace` are being laid.
    replacing: u32,
    /// How many `Repeat`s are.
    repeating: u32,
    has_removed_components: bool,
    /// False if no object can have a key.
    has_keys: bool,
}

/// What is still to do for the objects that have their rows.
#[derive(Default)]
struct Layout<'a> {
    /// The objects that place no prefab, with their rows.
    plain: Vec<(Row, Statement<'a>)>,
    /// Those of them that replace a member, and so wait for its instance.
    replacements: Vec<(Row, Statement<'a>)>,
    /// One for each placement.
    pending: Vec<Pending<'a>>,
    /// For each placement, where each of its prefab's instances went, unless it is removed.
    instance_map: Vec<Option<InstanceIndex>>,
    /// How many fills the members of all placements have.
    member_fills: usize,
    /// How far the copies that `Repeat`s make are moved, in order of row.
    offsets: Vec<(Row, Vec3)>,
    /// Where each piece starts.
    cuts: Vec<Cut>,
}

/// What is still to do for an instance that has its rows.
#[derive(Clone, Copy)]
struct Pending<'a> {
    instantiator: Statement<'a>,
    overrides: &'a Overrides<'a>,
    /// Where its part of `instance_map` starts.
    instances: usize,
}

/// Those of a placement, in order of row.
struct Overrides<'a> {
    patches: &'a [Override<'a>],
    /// With the replacements. None is in the subtree of another.
    removals: &'a [Override<'a>],
}

impl<'a> Pending<'a> {
    /// Its patches, after the instantiator, which patches the root.
    fn all_patches(&self) -> impl Iterator<Item = Override<'a>> + use<'a> {
        std::iter::once(Override::of_root(self.instantiator))
            .chain(self.overrides.patches.iter().copied())
    }
}

/// `size` is about how many objects there will be. There is an arena for each piece. `None` if the budget
/// runs out.
pub fn flatten<'a>(
    check: &mut Checker<'a>,
    arenas: &'a mut [Bump],
    size: usize,
) -> Option<Fragment<'a>> {
    let context = check.context;
    let identity = match context.document.id {
        // The members of a `With` keep their GUIDs, whatever becomes of its text and its place.
        _ if context.source.site.is_some() => Guid::default(),
        Some(id) => id,
        None => Guid::of_document(context.source.entry_name()),
    };
    let mut flattener = Flattener {
        blank: Draft::blank(Span::default()).keep(None, check.arena),
        check,
        document: context.document,
        out: Fragment {
            document: context.id,
            identity,
            is_scene: context.is_scene,
            is_placed_scene: context.is_placed_scene(),
            ..Fragment::default()
        },
        layout: Layout {
            cuts: vec![Cut::default()],
            ..Layout::default()
        },
        surrounding: (!context.is_scene).then_some(InstanceIndex::FIRST),
        last_prefab: None,
        replacing: 0,
        repeating: 0,
        has_removed_components: false,
        has_keys: false,
    };
    flattener.out.layers = flattener.check.layers();
    flattener.out.extern_keys = flattener.check.extern_keys();
    flattener.lay_out(size)?;
    flattener.note_what_is_amended();
    let defaults = flattener.declare_parameters();
    let gazes = flattener.fill_pieces(arenas, &defaults)?;
    flattener.finish_scene_header();
    flattener.finish_prefab();
    flattener.settle_open_fields(gazes);
    flattener.validate();
    Some(flattener.out)
}
