//! Applies what an object or a patch states. A plain object is a patch on nothing.
//!
//! It needs the layout, and leaves a row with its header. The fills of its components are returned
//! for the caller to store, since those that it inherits must be relocated first.

use scenebake_core::index::Row;

use super::Flattener;
use crate::diagnostics::Code;
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Fragment, Header};
use crate::model::value::Fill;
use crate::passes::check::Checker;
use crate::syntax::Node;

/// A fill of a patched object.
#[derive(Clone, Copy)]
pub(super) enum PatchedFill<'a> {
    /// The prefab's, which has yet to be relocated.
    Inherited(Fill<'a>),
    /// The patch's own.
    Stated(Fill<'a>),
}

impl<'a> PatchedFill<'a> {
    pub fn inherited(fills: &[Fill<'a>]) -> Vec<Self> {
        fills.iter().copied().map(Self::Inherited).collect()
    }
}

impl<'a> Flattener<'a> {
    pub(super) fn fill_plain_objects(&mut self) {
        for (row, statement) in std::mem::take(&mut self.plain) {
            // If it names a prefab, that could not be flattened.
            let is_unknown = statement.get(Field::Prefab).is_some() || statement.written.is_flawed;
            let blank = Header {
                lacks_components: is_unknown,
                is_opaque: is_unknown,
                ..Header::default()
            };
            self.out.objects[row.place()].first_fill = self.out.fills.len() as u32;
            for fill in self.patch(row, statement, blank, &[], None) {
                let PatchedFill::Stated(fill) = fill else {
                    unreachable!("a plain object inherits nothing");
                };
                self.out.fills.push(fill);
            }
            if let Some(attach) = statement.get(Field::Attach)
                && !is_unknown
                && !self.is_prefab_root(row)
            {
                let message = "`attach` needs a `prefab` on the same object, or a prefab's root";
                self.check
                    .problems
                    .add(Code::Misplaced, attach.span(), message);
            }
        }
    }

    /// Gives a row the header `base` with a patch over it, and returns its fills. `base` and
    /// `fills` are those of an object of `prefab`.
    pub(super) fn patch(
        &mut self,
        row: Row,
        patch: Statement<'a>,
        base: Header<'a>,
        fills: &[Fill<'a>],
        prefab: Option<&Fragment<'a>>,
    ) -> Vec<PatchedFill<'a>> {
        let mut header = patch_header(&mut self.check, patch, base);
        let mut fills = PatchedFill::inherited(fills);
        if patch.get(Field::Components).is_some()
            || patch.get(Field::AddComponents).is_some()
            || patch.get(Field::RemoveComponents).is_some()
        {
            self.check.holder = row;
            fills = self.patch_components(patch, &mut header, &fills, prefab);
        }
        self.out.objects[row.place()].header = self.check.arena.alloc(header);
        if header.persistent && self.out.objects[row.place()].parent.is_some() {
            self.report_persistent_child(patch, &base);
        }
        fills
    }

    fn report_persistent_child(&mut self, patch: Statement<'a>, base: &Header<'a>) {
        let span = match patch.get(Field::Persistent) {
            Some(node) => node.span(),
            None if patch.get(Field::Prefab).is_some() => patch.node().head(),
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

/// All but the components. A field that is faulty keeps the value of `base`.
fn patch_header<'a>(check: &mut Checker<'a>, patch: Statement<'a>, base: Header<'a>) -> Header<'a> {
    let mut header = Header {
        span: patch.node().head(),
        ..base
    };
    if let Some(name) = stated(check, patch, Field::Name, Checker::string) {
        header.name = name.trim();
    }
    if let Some(node) = patch.get(Field::Key) {
        header.key = check.string(node).map_or(base.key, str::trim);
        header.key_span = node.span();
    }
    if let Some(tag) = stated(check, patch, Field::Tag, Checker::string) {
        header.tag = tag;
    }
    if let Some(active) = stated(check, patch, Field::Active, Checker::bool) {
        header.inactive = !active;
    }
    if let Some(persistent) = stated(check, patch, Field::Persistent, Checker::bool) {
        header.persistent = persistent;
    }
    if let Some(part) = stated(check, patch, Field::Part, Checker::bool) {
        header.part = part;
    }
    if let Some(position) = stated(check, patch, Field::Position, Checker::position) {
        header.transform.position = position;
    }
    if let Some(node) = patch.get(Field::Rotation)
        && let Some(rotation) = check.object_rotation(node, header.transform.position)
    {
        header.transform.rotation = rotation;
    }
    if let Some(scale) = stated(check, patch, Field::Scale, Checker::scale) {
        header.transform.scale = scale;
    }
    if let Some(layer) = stated(check, patch, Field::Layer, Checker::i32) {
        header.layer = layer;
    }
    header
}

/// The value of a field, if the patch states one that can be read.
fn stated<'a, T>(
    check: &mut Checker<'a>,
    patch: Statement<'a>,
    field: Field,
    read: fn(&mut Checker<'a>, Node<'a>) -> Option<T>,
) -> Option<T> {
    read(check, patch.get(field)?)
}
