//! The tables of an entry, as they are stored.

use std::sync::Arc;

use super::{Lane, Term};
use crate::codec::Bytes;
use crate::format::OwnField;
use crate::format::v1::{
    Late, Parameter, Seed, StoredColumn, StoredGroup, StoredHeader, StoredInstance, Stream,
};
use crate::{Guid, SceneValue};

/// One flattened prefab or scene, or the objects of a save. [`Block`](super::Block) has its bytes.
#[derive(Default)]
pub struct Tables {
    /// The first is empty.
    pub strings: Vec<Arc<str>>,
    /// The objects' headers. All instances of a prefab share those of its members.
    pub headers: Vec<StoredHeader>,
    /// Lists of columns: the components of an object, in order.
    pub layouts: Vec<Vec<u32>>,
    /// How many objects there are.
    pub row_count: u32,
    /// The loose rows, which are in no batch, as [`RowWriter`](super::RowWriter) writes them.
    pub rows: Bytes,
    /// How their GUIDs are derived, as [`derivations`](super::derivations) writes it.
    pub derivations: Bytes,
    /// The document's identity.
    pub identity: Guid,
    /// What GUIDs are derived from.
    pub seeds: Vec<Seed>,
    /// The components, by type: those of the loose rows in scene order, then those of each batch.
    pub columns: Vec<StoredColumn>,
    /// Outer ones first.
    pub instances: Vec<StoredInstance>,
    /// The prefabs that are instanced.
    pub groups: Vec<StoredGroup>,
    /// The instances' properties, one after the other.
    pub properties: Stream,
    /// A prefab's open parameters. A default refers only to earlier ones.
    pub parameters: Vec<Parameter>,
    /// References that are bound at each spawn.
    pub lates: Vec<Late>,
    /// The results of `All` and `Every`, each stored once.
    pub lists: Vec<Vec<u32>>,
    /// Strings with their rows, sorted by text.
    pub labels: Vec<(u32, u32)>,
    /// A prefab's root, which `attach` may have moved down.
    pub root: u32,
    /// The rows of a prefab that `attach` moved, in order, each with the parent it had before.
    pub moved: Vec<(u32, Option<u32>)>,
    /// A prefab's group properties: strings with their values.
    pub group_properties: Vec<(u32, Stream)>,
    /// Large values that many objects have.
    pub shared: Vec<Bytes>,
    /// In order of row.
    pub open_fields: Vec<OpenField>,
    /// How the GUIDs of members in their prefabs are derived. Each comes after those that it names.
    pub terms: Vec<Term>,
    /// A term for each [`Seed::Member`], in order. Without these, the GUIDs themselves are stored.
    pub member_terms: Vec<u32>,
    /// Whether a pack's directory has the names of the groups, which the entry then does not repeat.
    pub are_groups_listed: bool,
    /// The other rows. Shallower batches come first.
    pub batches: Vec<StoredBatch>,
    /// A scene's resources. Each has one value, and no row.
    pub resources: Vec<StoredColumn>,
}

/// Many rows that have one depth and one layout.
pub struct StoredBatch {
    /// How many there are.
    pub count: u32,
    /// Their numbers.
    pub rows: Lane,
    /// How far back each one's parent is, or 0 if it has none.
    pub parents: Lane,
    /// Their headers.
    pub headers: Lane,
    /// The instance that each is a member of, plus one; or 0.
    pub instances: Lane,
    /// How far back the row is whose GUID each one's comes from, or 0.
    pub bases: Lane,
    /// The seeds of their GUIDs.
    pub seeds: Lane,
    /// For each component of the layout: whether its column has one value for all the rows, in place
    /// of one for each.
    pub constants: Vec<bool>,
}

/// The stored form of [`OpenField`](crate::format::OpenField).
#[derive(SceneValue)]
#[allow(missing_docs, reason = "the fields are those of the live type")]
pub struct OpenField {
    pub row: u32,
    pub field: OwnField,
    pub value: Stream,
    pub fixed: Option<Bytes>,
}
