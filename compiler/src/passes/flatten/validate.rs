//! What spans objects: keys, and what an `ObjectRef` asks of its target.

use scenebake_core::format::NONE;

use super::Flattener;
use crate::diagnostics::Code;
use crate::model::fragment::Fields;
use crate::model::value::{Slot, Target};

impl<'a> Flattener<'a> {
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
                    !self
                        .out
                        .fields(row)
                        .has(self.check.context.types, link.component)
                })
                .unwrap_or(NONE);
            if lacking != NONE {
                self.check.lacks_component(link, self.out.fields(lacking));
                *self.out.slot_mut(index) = Slot::Missing;
            }
        }
    }
}
