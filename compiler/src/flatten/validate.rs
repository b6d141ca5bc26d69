//! What spans objects: keys, layers, and what an `ObjectRef` asks of its target.

use scenebake_core::format::NONE;

use super::Flattener;
use crate::diagnostics::Code;
use crate::document::list_items;
use crate::fragment::Fields;
use crate::sources::DocumentId;
use crate::types::Types;
use crate::value::{Link, Slot, Target};

/// Whether an object has a component, or may have had but for an error.
pub(crate) fn has(types: &Types, fields: &Fields<'_>, component: Option<&str>) -> bool {
    component.is_none_or(|name| {
        fields.lacks_components || fields.components.iter().any(|it| types.name(it.ty) == name)
    })
}

impl<'a> Flattener<'a> {
    pub(super) fn layers(&mut self) -> Vec<DocumentId> {
        let mut layers = Vec::new();
        for node in list_items(
            &mut self.check.problems,
            self.document.params_or_layers().filter(|_| self.is_scene),
        ) {
            match self.check.document(node, Some(true)) {
                Some(layer) if layers.contains(&layer) => {
                    _ = self.check.problems.add(
                        Code::Repeated,
                        node.span(),
                        "this layer is listed twice",
                    )
                }
                layer => layers.extend(layer),
            }
        }
        layers
    }

    pub(super) fn validate(&mut self) {
        let (out, problems) = (&mut self.out, &mut self.check.problems);
        for row in 0..out.objects.len() as u32 {
            let Fields { key, key_span, .. } = *out.fields(row);
            if key.is_empty() {
                continue;
            }
            let first = *out.keys.entry(key).or_insert(row);
            // A prefab has reported the keys that clash within it.
            let outermost = |row: u32| {
                out.instances_from(out.objects[row as usize].instance)
                    .filter(|it| it.site.is_some())
                    .last()
                    .map_or(row, |it| it.row)
            };
            let is_inherited = [first, row]
                .iter()
                .all(|&row| out.fields(row).key_span.file != out.document)
                && outermost(first) == outermost(row);
            if first != row && !is_inherited && problems.is_first(Code::DuplicateKey, key_span) {
                let problem = problems.add(
                    Code::DuplicateKey,
                    key_span,
                    format!("two objects have the key `{key}`"),
                );
                out.trace(problem, row, key_span.file);
                problem.note(
                    out.fields(outermost(first)).span,
                    "the other one is, or is in, this object",
                );
                if key_span.file != out.document {
                    problem.hint("give each instance its own key, or clear it with `key: \"\"`");
                }
            }
        }
        if self.has_removed_components {
            self.check_inherited_targets();
        }
    }

    /// References that were bound further in, to objects that have lost components since.
    fn check_inherited_targets(&mut self) {
        for index in 0..self.out.slots.len() + self.out.argument_slots.len() {
            let Slot::Reference { link, target, .. } = *self.out.slot_mut(index) else {
                continue;
            };
            let rows = match &target {
                Target::Row(row) => std::slice::from_ref(row),
                Target::List(list) => &self.out.lists[*list as usize],
                Target::Open => &[],
            };
            let lacking = rows
                .iter()
                .copied()
                .find(|&row| {
                    !has(
                        self.check.context.types,
                        self.out.fields(row),
                        link.component,
                    )
                })
                .unwrap_or(NONE);
            if lacking != NONE {
                *self.out.slot_mut(index) = self.lacks_component(link, lacking);
            }
        }
    }

    pub(super) fn lacks_component(&mut self, link: &Link<'a>, target: u32) -> Slot<'a> {
        if self
            .check
            .problems
            .is_first(Code::LacksComponent, link.span)
        {
            let message = format!(
                "the target of `{}` has no `{}`",
                link.spell(),
                link.component.unwrap_or_default()
            );
            self.check
                .problems
                .add(Code::LacksComponent, link.span, message)
                .note(self.out.fields(target).span, "the target is here");
        }
        Slot::Missing
    }
}
