//! Version 2 of the formats, which is frozen as [`v1`] is. It keeps the directory, the schema and the
//! values of that, and the fields of its tables, which it stores in fewer bytes.

mod block;
mod looks;
mod rows;
mod save;
mod terms;

pub use block::Block;
pub(super) use rows::{DerivationReader, read_rows};
pub use rows::{NONE, RowWriter, StoredRow, derivations};
use save::map_all;
pub(super) use save::{Head, State};
pub use terms::Term;

use super::v1::{self, Tables};
use crate::codec::Bytes;
use crate::index::Row;
use crate::{SceneValue, format as live};

/// What an entry has beside its [`Tables`].
#[derive(Default)]
pub struct Additions {
    /// In order of row.
    pub open_fields: Vec<OpenField>,
    /// How the GUIDs of members in their prefabs are derived. Each comes after those that it names.
    pub terms: Vec<Term>,
    /// A term for each [`v1::Seed::Member`], in order. Without these, the GUIDs themselves are stored.
    pub member_terms: Vec<u32>,
    /// Whether a pack's directory has the names of the groups, which the entry then does not repeat.
    pub are_groups_listed: bool,
}

/// The stored form of [`live::OpenField`].
#[derive(SceneValue)]
#[allow(missing_docs, reason = "the fields are those of the live type")]
pub struct OpenField {
    pub row: u32,
    pub field: live::OwnField,
    pub value: v1::Stream,
    pub fixed: Option<Bytes>,
}

impl Additions {
    /// Whether every index is in range, in an entry that names so many types.
    pub(super) fn fit(&self, tables: &Tables, types: usize) -> bool {
        let fits =
            |open: &OpenField| open.row < tables.row_count && tables.holes_fit(&open.value, types);
        self.open_fields.is_sorted_by_key(|open| open.row) && self.open_fields.iter().all(fits)
    }

    pub(super) fn into_live(self) -> Vec<live::OpenField> {
        map_all(self.open_fields, |open| live::OpenField {
            row: Row::new(open.row),
            field: open.field,
            value: open.value.into(),
            fixed: open.fixed.map(|bytes| bytes.0),
        })
    }
}
