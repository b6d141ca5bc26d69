//! Finds the rows that an edit has reached by comparing two bakes as they are stored, column by column.
//! Most edits leave the tree as it is, and then only those rows are decoded.

use std::ops::Range;

use scenebake_core::format::{Entry, Fill, Fills, Header, Stream};
use scenebake_core::index::StringIndex;
use scenebake_core::schema::{Type, difference};
use scenebake_core::value::skip;

use crate::{Error, ObjectHandle, Reader, TypeIndex};

/// By row: whether it may differ in the new bake. `None` unless each row is the object that it was,
/// with the same name, parent, instance and types of components.
pub(super) fn edited_rows(old: &Entry, new: &Entry) -> Result<Option<Vec<bool>>, Error> {
    let bakes = Bakes {
        old,
        new,
        has_same_strings: old.tables.strings == new.tables.strings,
    };
    if !bakes.have_same_shape() {
        return Ok(None);
    }
    let mut is_edited = vec![false; new.rows().len()];
    for row in new.rows() {
        let (was, is) = (old.header(row), new.header(row));
        if old.parent(row) != new.parent(row)
            || old.member_of(row) != new.member_of(row)
            || !bakes.is_same_name(was, is)
        {
            return Ok(None);
        }
        is_edited[row.place()] = !bakes.has_same_fields(was, is);
    }
    for column in 0..new.tables.columns.len() {
        bakes.compare_column(column, &mut is_edited)?;
    }
    Ok(Some(is_edited))
}

struct Bakes<'a> {
    old: &'a Entry,
    new: &'a Entry,
    has_same_strings: bool,
}

impl Bakes<'_> {
    fn have_same_shape(&self) -> bool {
        let (old, new) = (self.old, self.new);
        let has_same_column = |column: usize| {
            let [was, is] = [old, new].map(|entry| entry.column_type(column as u32));
            old.holders(column) == new.holders(column)
                && old.schema.spell(was) == new.schema.spell(is)
        };
        let [was, is] = [old, new].map(|entry| {
            entry
                .tables
                .instances
                .iter()
                .map(|instance| (instance.row, instance.outer))
        });
        old.row_count() == new.row_count()
            && old.tables.root == new.tables.root
            && old.tables.layouts == new.tables.layouts
            && old.tables.columns.len() == new.tables.columns.len()
            && (0..new.tables.columns.len()).all(has_same_column)
            && was.eq(is)
            && old.has_guids_of(new, |was, is| self.is_same_text(was, is))
    }

    #[inline]
    fn is_same_text(&self, was: StringIndex, is: StringIndex) -> bool {
        // An argument's text comes after those of the table.
        (self.has_same_strings && was == is && was.place() < self.new.tables.strings.len())
            || self.old.text(was) == self.new.text(is)
    }

    #[inline]
    fn is_same_name(&self, was: &Header, is: &Header) -> bool {
        self.is_same_text(was.name, is.name)
    }

    #[inline]
    fn has_same_fields(&self, was: &Header, is: &Header) -> bool {
        (was.layer, was.active, was.persistent, was.part, was.layout)
            == (is.layer, is.active, is.persistent, is.part, is.layout)
            && was.transform == is.transform
            && self.is_same_text(was.key, is.key)
            && self.is_same_text(was.tag, is.tag)
    }

    /// Whether the same bytes are the same value of a column in both.
    fn read_alike(&self, was: TypeIndex, is: TypeIndex) -> bool {
        let (old, new) = (self.old, self.new);
        let is_alike = |part| match new.schema[part] {
            Type::String | Type::Asset => self.has_same_strings,
            Type::Prefab | Type::Data(_) => old.prefabs == new.prefabs,
            Type::Any => {
                self.has_same_strings && old.prefabs == new.prefabs && old.has_types_of(new)
            }
            _ => true,
        };
        difference(&old.schema, was, &new.schema, is).is_none()
            && new.schema.all_within(is, &is_alike)
    }

    fn compare_column(&self, column: usize, is_edited: &mut [bool]) -> Result<(), Error> {
        let (old, new) = (self.old, self.new);
        let holders = new.holders(column);
        let [was, is] = [old, new].map(|entry| &entry.tables.columns[column].values);
        let is_comparable = !depends_on_spawn(was)
            && !depends_on_spawn(is)
            && self.read_alike(
                old.column_type(column as u32),
                new.column_type(column as u32),
            );
        if !is_comparable {
            for &holder in holders {
                is_edited[holder as usize] = true;
            }
            return Ok(());
        }

        let (was, is) = (
            Fills::default().filled(old, was)?,
            Fills::default().filled(new, is)?,
        );
        if was == is && old.runs(column) == new.runs(column) {
            return Ok(());
        }
        let values = value_ranges(old, column, &was)?
            .into_iter()
            .zip(value_ranges(new, column, &is)?);
        for (&holder, (old, new)) in holders.iter().zip(values) {
            is_edited[holder as usize] |= was[old] != is[new];
        }
        Ok(())
    }
}

fn depends_on_spawn(stream: &Stream) -> bool {
    stream
        .holes
        .iter()
        .any(|hole| matches!(hole.fill, Fill::Parameter(_) | Fill::Late(_)))
}

/// Where each holder's value is in the bytes of a column.
fn value_ranges(entry: &Entry, column: usize, bytes: &[u8]) -> Result<Vec<Range<usize>>, Error> {
    let (ty, holders) = (entry.column_type(column as u32), entry.holders(column));
    let has_references = !entry.schema.is_plain(ty);
    let rows = vec![
        ObjectHandle::DEAD;
        if has_references {
            entry.rows().len()
        } else {
            0
        }
    ];
    let mut reader = Reader::new(bytes, entry.links(&rows));
    let mut ranges = Vec::with_capacity(holders.len());
    for run in entry.runs(column) {
        while ranges.len() < run.values.end {
            let start = bytes.len() - reader.rest.len();
            reader.holder = holders[ranges.len()];
            skip(&entry.schema, ty, &mut reader, &mut |_, _| {})?;
            let count = if run.is_constant { run.values.len() } else { 1 };
            ranges.extend(std::iter::repeat_n(
                start..bytes.len() - reader.rest.len(),
                count,
            ));
        }
    }
    Ok(ranges)
}
