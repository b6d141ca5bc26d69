//! The tables of an entry that has been read. Numbers that name strings, types and prefabs count
//! within that entry.

use std::sync::Arc;

use super::OpenField;
use crate::index::{InstanceIndex, Row, StringIndex};
use crate::rules::Search;
use crate::schema::NameRule;
use crate::{Guid, Transform};

/// One flattened prefab or scene.
pub struct Tables {
    /// The first is empty.
    pub strings: Vec<Arc<str>>,
    /// The objects' headers. All instances of a prefab share those of its members.
    pub headers: Vec<Header>,
    /// Lists of columns: the components of an object, in order.
    pub layouts: Vec<Vec<u32>>,
    /// The document's identity.
    pub identity: Guid,
    /// What GUIDs are derived from.
    pub seeds: Vec<Seed>,
    /// The components, by type.
    pub columns: Vec<EntryColumn>,
    /// A scene's resources. Each has one value, and no row.
    pub resources: Vec<EntryColumn>,
    /// Outer ones first.
    pub instances: Vec<EntryInstance>,
    /// The prefabs that are instanced.
    pub groups: Vec<EntryGroup>,
    /// The instances' properties, one after the other.
    pub properties: Stream,
    /// A prefab's open parameters. A default refers only to earlier ones.
    pub parameters: Vec<Parameter>,
    /// References that are bound at each spawn.
    pub lates: Vec<Late>,
    /// The results of `All` and `Every`, each stored once.
    pub lists: Vec<Vec<Row>>,
    /// Large values that many objects have, each stored once. They have no holes.
    pub shared: Vec<Stream>,
    /// The own fields that arguments reach, in order of row.
    pub open_fields: Vec<OpenField>,
    /// Labels with their rows, sorted by text.
    pub labels: Vec<(StringIndex, Row)>,
    /// A prefab's root, which `attach` may have moved down. An empty scene lacks this row.
    pub root: Row,
    /// The rows of a prefab that `attach` moved, in order, each with the parent it had before.
    pub moved: Vec<(Row, Option<Row>)>,
    /// A prefab's group properties: names with their encoded values.
    pub group_properties: Vec<(StringIndex, Vec<u8>)>,
}

/// An object's own stored fields.
#[derive(Clone, Copy)]
pub struct Header {
    /// Its name.
    pub name: StringIndex,
    /// Its global key, or empty.
    pub key: StringIndex,
    /// Its tag, or empty.
    pub tag: StringIndex,
    /// The game's own number.
    pub layer: i32,
    /// The object's own flag.
    pub active: bool,
    /// Whether it survives a scene change.
    pub persistent: bool,
    /// Whether its subtree is a part.
    pub part: bool,
    /// A layout.
    pub layout: u32,
    /// Local.
    pub transform: Transform,
}

/// What a GUID is derived from.
#[derive(Clone, Copy)]
pub enum Seed {
    /// The GUID itself.
    Fixed(Guid),
    /// The GUID in the prefab, joined to the instantiator's.
    Member(Guid),
    /// A string, joined to the document's identity.
    Label(StringIndex),
    /// A string and a rank, joined to the parent's GUID or the document's identity.
    Name(StringIndex, u32),
}

/// Values one after the other, with holes for what is known only at a spawn.
pub struct Stream {
    /// A hole takes one byte.
    pub bytes: Vec<u8>,
    /// In order.
    pub holes: Vec<Hole>,
}

/// A place in a stream that is filled before it is decoded.
#[derive(Clone, Copy)]
pub struct Hole {
    /// The byte that it replaces.
    pub offset: u32,
    /// The type of the value.
    pub ty: u32,
    /// Where the value comes from.
    pub fill: Fill,
}

/// What fills a hole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    /// An argument or its default.
    Parameter(u32),
    /// What a late reference finds.
    Late(u32),
    /// A shared list.
    List(u32),
    /// A shared value.
    Shared(u32),
}

/// The components of one type. [`Entry::runs`](super::Entry::runs) says whose they are.
pub struct EntryColumn {
    /// The type.
    pub ty: u32,
    /// The values.
    pub values: Stream,
}

/// One instance of a prefab.
#[derive(Clone, Copy)]
pub struct EntryInstance {
    /// The instantiator, which a save may lack.
    pub row: Option<Row>,
    /// The instance that made the instantiator.
    pub outer: Option<InstanceIndex>,
    /// A group.
    pub group: u32,
    /// Where its properties end. They start where those of the one before end.
    pub properties_end: u32,
}

/// A prefab that is instanced.
pub struct EntryGroup {
    /// Its name.
    pub name: StringIndex,
    /// A prefab.
    pub prefab: u32,
    /// The name and the type of each instance property.
    pub parameters: Vec<(StringIndex, u32)>,
}

/// An open parameter.
pub struct Parameter {
    /// Its name.
    pub name: StringIndex,
    /// A type.
    pub ty: u32,
    /// `None` if it is required.
    pub default: Option<Stream>,
}

/// A reference that is bound at each spawn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Late {
    /// The object whose component has it.
    pub holder: Row,
    /// How it searches.
    pub search: Search,
    /// The path or the name that it searches for.
    pub text: StringIndex,
    /// The attributes of its field.
    pub rule: NameRule,
    /// The component that its target must have, or empty.
    pub component: StringIndex,
    /// Whether it stands for an `Option`.
    pub optional: bool,
    /// The parameter whose default holds it, if it is not needed when an argument is given.
    pub default_of: Option<u32>,
}
