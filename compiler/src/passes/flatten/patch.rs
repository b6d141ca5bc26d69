//! Applies what an object or a patch states. A plain object is a patch on nothing.
//!
//! It needs the layout, and leaves a row with its header. The fills of its components are returned
//! for the caller to store, since those that it inherits must be relocated first.

use scenebake_core::index::Row;

use super::Filler;
use super::own_fields::OwnFields;
use super::pieces::Piece;
use crate::diagnostics::Code;
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Fragment, Placement};
use crate::model::header::{Draft, Header};
use crate::model::value::{Fill, OpenField};
use crate::passes::check::{Checker, GivenArguments, Inheritance, PatchedFill};
use crate::syntax::trimmed;

/// The arguments of the placement that is being patched, if one is.
pub(super) type Given<'g, 'a> = Option<&'g dyn GivenArguments<'a>>;

/// The object of a prefab that a patch is for.
#[derive(Clone, Copy)]
pub(super) struct Original<'a> {
    pub placement: Placement<'a>,
    pub source: Row,
}

impl<'a> Original<'a> {
    pub fn within<'i>(
        self,
        tree: &'i Fragment<'a>,
        piece: &'i Piece<'a>,
        given: Given<'i, 'a>,
    ) -> Inheritance<'i, 'a> {
        Inheritance {
            given,
            tree,
            arguments: &piece.arguments,
            argument_fills: &piece.argument_fills,
            placement: self.placement,
            source: self.source,
        }
    }
}

impl<'a> Filler<'_, 'a> {
    pub(super) fn fill_plain_objects(&mut self, objects: &[(Row, Statement<'a>)]) {
        for &(row, statement) in objects {
            if !self.check.is_within_budget() {
                return;
            }
            for fill in self.patch(row, statement, None, None) {
                self.out.fills.push(fill.stated());
            }

            if let Some(attach) = statement.get(Field::Attach)
                && !is_unknown(statement)
                && !self.tree.is_prefab_root(row)
            {
                let message = "`attach` needs a `prefab` on the same object, or a prefab's root";
                self.check
                    .problems
                    .add(Code::Misplaced, attach.span(), message);
            }
        }
    }

    /// Gives a row the header of its original, if it has one, with a patch over that. Returns its fills.
    pub(super) fn patch(
        &mut self,
        row: Row,
        patch: Statement<'a>,
        original: Option<Original<'a>>,
        given: Given<'_, 'a>,
    ) -> Vec<PatchedFill<'a>> {
        let (base, inherited) = self.base_of(row, original);
        self.check.holder = row;
        let mut own = OwnFields::of(base.draft(), inherited, original);
        own.header.span = patch.node().head();
        if original.is_none() && is_unknown(patch) {
            (own.header.lacks_components, own.header.is_opaque) = (true, true);
        }
        if self.tree.has_replacements
            && let Some(replaced) = self.replaced.remove(&row)
        {
            own.take_place_of(replaced, given);
        }
        self.patch_own_fields(row, patch, &mut own, given);
        let OwnFields {
            mut header, open, ..
        } = own;
        patch_closed_fields(self.check, patch, &mut header);

        let lists = [
            Field::Components,
            Field::AddComponents,
            Field::RemoveComponents,
            Field::Mixins,
        ];
        let mut fills = if lists.iter().any(|&list| patch.written.states(list)) {
            self.patch_components(
                row,
                patch,
                &mut header,
                inherited,
                original.map(|original| (original, given)),
            )
        } else {
            let holes: u32 = header
                .components
                .iter()
                .map(|component| component.value.holes)
                .sum();
            inherited[..holes as usize]
                .iter()
                .copied()
                .map(PatchedFill::Inherited)
                .collect()
        };
        let open_fields = open.iter().map(|(field, filled)| OpenField {
            field: *field,
            value: filled.value,
        });
        header.set_open_fields(self.check.arena.alloc_slice_fill_iter(open_fields));
        for (_, filled) in open {
            fills.extend(filled.fills);
        }

        self.keep_header(row, &header, patch, base);
        fills
    }

    /// The header that a row starts from, with its fills. Without an original, it is the blank one of the layout.
    fn base_of(
        &self,
        row: Row,
        original: Option<Original<'a>>,
    ) -> (&'a Header<'a>, &'a [Fill<'a>]) {
        let Some(Original { placement, source }) = original else {
            return (self.tree.header(row), &[]);
        };
        let member = placement.prefab.object(source);
        (member.header, placement.prefab.component_fills(member))
    }

    fn keep_header(
        &mut self,
        row: Row,
        header: &Draft<'a>,
        patch: Statement<'a>,
        base: &Header<'a>,
    ) {
        self.out.headers.push((
            row,
            header.keep(Some(base), self.check.arena),
            self.out.fills.len() as u32,
        ));
        self.out.has_open_headers |= !header.open.is_empty();
        if header.persistent && !self.is_at_top(row) {
            self.report_persistent_child(patch, base);
        }
    }

    /// The root that an amended scene has for now does not count.
    fn is_at_top(&self, row: Row) -> bool {
        let has_passing_root = self.check.context.has_scene_header && !self.tree.is_scene;
        self.tree
            .object(row)
            .parent
            .is_none_or(|parent| has_passing_root && parent == Row::FIRST)
    }

    fn report_persistent_child(&mut self, patch: Statement<'a>, base: &Header<'a>) {
        let span = match patch.get(Field::Persistent) {
            Some(node) => node.span(),
            None if patch.placed().is_some() => patch.node().head(),
            // It is a member, which its prefab has reported.
            None => return,
        };
        let message = "only a top-level object can be persistent";
        let problem = self.check.problems.add(Code::Persistent, span, message);
        if base.persistent {
            problem.hint("its prefab is persistent: state `persistent: false` here");
        }
    }
}

/// Whether a plain object may be more than it seems. If it names a prefab, that could not be
/// flattened.
fn is_unknown(statement: Statement<'_>) -> bool {
    statement.placed().is_some() || statement.written.is_flawed
}

/// The own fields that no parameter can stand for. One that is faulty stays as it is.
fn patch_closed_fields<'a>(check: &mut Checker<'a>, patch: Statement<'a>, header: &mut Draft<'a>) {
    if let Some(node) = patch.get(Field::Name)
        && let Some(name) = check.string(node)
    {
        header.name = trimmed(name);
    }
    if let Some(node) = patch.get(Field::Persistent)
        && let Some(persistent) = check.plainly(node, Checker::bool)
    {
        header.persistent = persistent;
    }
    if let Some(node) = patch.get(Field::Part)
        && let Some(part) = check.plainly(node, Checker::bool)
    {
        header.part = part;
    }
}
