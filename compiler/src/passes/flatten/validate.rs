//! Checks what spans objects: keys, and what an `ObjectRef` asks of its target.
//!
//! It needs every object to have its header. It leaves each key indexed, with the first object that
//! has it, and no bound reference whose target lacks the component that is asked for.

use scenebake_core::index::Row;

use super::Flattener;
use crate::diagnostics::Code;
use crate::model::fragment::Fragment;
use crate::model::header::Contents;
use crate::model::value::{Fill, Target};

impl Flattener<'_, '_> {
    pub(super) fn validate(&mut self) {
        if self.has_keys {
            self.index_keys();
        }
        if self.has_removed_components {
            self.check_inherited_targets();
        }
    }

    fn index_keys(&mut self) {
        for row in self.out.rows_with(
            |prefab| !prefab.keys.is_empty(),
            |header| !header.key.is_empty(),
        ) {
            let key = self.out.header(row).key;
            let first = *self.out.keys.entry(key).or_insert(row);
            if first != row {
                self.report_duplicate_key(first, row);
            }
        }
    }

    fn report_duplicate_key(&mut self, first: Row, second: Row) {
        let tree = &self.out;
        let problems = &mut self.check.problems;
        let Contents { key, key_span, .. } = **tree.header(second);
        let is_inherited = |row| tree.header(row).key_span.file != tree.document;
        // A prefab has reported the keys that clash within it.
        let is_reported = tree.is_faulty
            && is_inherited(first)
            && is_inherited(second)
            && outermost(tree, first) == outermost(tree, second);
        if is_reported || !problems.is_first(Code::DuplicateKey, key_span) {
            return;
        }

        let message = format!("two objects have the key `{key}`");
        let problem = problems.add(Code::DuplicateKey, key_span, message);
        tree.trace(problem, second, key_span.file);
        let other = tree.header(outermost(tree, first)).span;
        problem.note(other, "the other one is, or is in, this object");
        if is_inherited(second) {
            problem.hint("give each instance its own key, or clear it with `key: \"\"`");
        }
    }

    /// References that were bound further in, to objects that have lost components since.
    fn check_inherited_targets(&mut self) {
        let types = self.check.context.types;
        for place in 0..self.out.fills.len() + self.out.argument_fills.len() {
            let Fill::Reference {
                reference, target, ..
            } = *self.out.fill_mut(place)
            else {
                continue;
            };
            let rows = match &target {
                Target::Row(row) => std::slice::from_ref(row),
                Target::List(list) => self.out.list(*list),
                Target::Open => continue,
            };
            let mut headers = rows.iter().map(|&row| self.out.header(row));
            if let Some(lacking) = headers.find(|header| !header.has(types, reference.component)) {
                self.check.lacks_component(reference, lacking);
                *self.out.fill_mut(place) = Fill::Missing;
            }
        }
    }
}

/// The instantiator of the outermost placed instance that made an object, or else the object.
fn outermost(tree: &Fragment<'_>, row: Row) -> Row {
    let instances = tree.instances_from(tree.object(row).instance);
    let placed = instances.filter(|instance| instance.site.is_some());
    placed.last().map_or(row, |instance| instance.row)
}
