//! Writes the own fields that a spawn's arguments reach.

use foldhash::HashSet;
use scenebake_core::codec::{Bytes, encode};
use scenebake_core::format::OwnField;
use scenebake_core::format::v1::Stream;
use scenebake_core::format::v3::OpenField;
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::sorting;

use super::Emitter;
use crate::diagnostics::Code;

impl Emitter<'_, '_> {
    pub(super) fn open_fields(&mut self) -> Vec<OpenField> {
        let tree = self.tree;
        let mut stored = Vec::new();
        if tree.open_fields.is_empty() || self.assumes_defaults {
            return stored;
        }

        let counted_on = self.rows_that_attach_counts_on();
        for fields in tree.open_fields.chunk_by(|(one, _), (next, _)| one == next) {
            let (row, _) = fields[0];
            let object = tree.object(row);
            for (open, mut fills) in object.header.open_fields(tree.component_fills(object)) {
                if !fields.contains(&(row, open.field)) {
                    continue;
                }
                let mut value = Stream::default();
                self.value(&open.value, 0, &mut fills, &mut value);

                let fixed = (open.field.is_spatial() && counted_on.contains(&row)).then(|| {
                    match open.field {
                        OwnField::Position => encode(&object.header.position),
                        OwnField::Rotation => encode(&object.header.transform().rotation),
                        _ => encode(&object.header.transform().scale),
                    }
                });
                if fixed.is_some()
                    && self
                        .problems
                        .is_first(Code::AssumedDefault, open.value.span)
                {
                    let message = "`attach` places objects by the default of this, so a spawn cannot give another value";
                    self.problems
                        .add(Code::AssumedDefault, open.value.span, message)
                        .hint("a document or a `With` can; or use `spawn_at`");
                }
                stored.push(OpenField {
                    row: self.row(row),
                    field: open.field,
                    value,
                    fixed: fixed.map(Bytes),
                });
            }
        }
        sorting::by_key(&mut stored, |open| open.row);
        stored
    }

    /// The rows whose transforms went into that of a moved object. What is above both it and its new
    /// parent cancels out.
    fn rows_that_attach_counts_on(&self) -> HashSet<Row> {
        let mut rows = HashSet::default();
        for (&row, moved) in &self.arrangement.moved {
            let old: HashSet<_> = self.tree.lineage(row).collect();
            let new: HashSet<_> = moved
                .parent
                .into_iter()
                .flat_map(|parent| self.tree.lineage(parent))
                .collect();
            rows.extend(old.symmetric_difference(&new));
            rows.insert(row);
        }
        rows
    }
}
