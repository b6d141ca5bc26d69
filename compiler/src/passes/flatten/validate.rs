//! What spans objects: keys, and what an `ObjectRef` asks of its target.

use super::Flattener;
use crate::diagnostics::Code;
use crate::model::fragment::Header;
use crate::model::value::{Fill, Target};
use scenebake_core::index::Row;

impl<'a> Flattener<'a> {
    pub(super) fn validate(&mut self) {
        let (out, problems) = (&mut self.out, &mut self.check.problems);
        for row in out.rows() {
            let Header { key, key_span, .. } = *out.header(row);
            if key.is_empty() {
                continue;
            }
            let first = *out.keys.entry(key).or_insert(row);
            // A prefab has reported the keys that clash within it.
            let outermost = |row: Row| {
                out.instances_from(out.objects[row.place()].instance)
                    .filter(|it| it.site.is_some())
                    .last()
                    .map_or(row, |it| it.row)
            };
            let is_inherited = [first, row]
                .iter()
                .all(|&row| out.header(row).key_span.file != out.document)
                && outermost(first) == outermost(row);
            if first != row && !is_inherited && problems.is_first(Code::DuplicateKey, key_span) {
                let problem = problems.add(
                    Code::DuplicateKey,
                    key_span,
                    format!("two objects have the key `{key}`"),
                );
                out.trace(problem, row, key_span.file);
                problem.note(
                    out.header(outermost(first)).span,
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
        for index in 0..self.out.fills.len() + self.out.argument_fills.len() {
            let Fill::Reference {
                reference, target, ..
            } = *self.out.fill_mut(index)
            else {
                continue;
            };
            let rows = match &target {
                Target::Row(row) => std::slice::from_ref(row),
                Target::List(list) => &self.out.lists[list.place()],
                Target::Open => &[],
            };
            let lacking = rows.iter().copied().find(|&row| {
                !self
                    .out
                    .header(row)
                    .has(self.check.context.types, reference.component)
            });
            if let Some(lacking) = lacking {
                self.check
                    .lacks_component(reference, self.out.header(lacking));
                *self.out.fill_mut(index) = Fill::Missing;
            }
        }
    }
}
