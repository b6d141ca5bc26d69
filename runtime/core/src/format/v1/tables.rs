//! The tables of an entry, as they are stored. Numbers that name strings, types and prefabs count
//! within one entry, so an entry's bytes do not depend on what else is in the pack.

use std::sync::Arc;

use crate::codec::Bytes;
use crate::glam::{Quat, Vec3};
use crate::{Guid, SceneValue};

/// One flattened prefab or scene. [Today's tables](crate::format::v3::Tables) say what each field means.
#[derive(SceneValue)]
pub(crate) struct Tables {
    pub strings: Vec<Arc<str>>,
    pub headers: Vec<StoredHeader>,
    pub layouts: Vec<Vec<u32>>,
    pub row_count: u32,
    pub rows: Bytes,
    pub derivations: Bytes,
    pub identity: Guid,
    pub seeds: Vec<Seed>,
    pub columns: Vec<StoredColumn>,
    pub instances: Vec<StoredInstance>,
    pub groups: Vec<StoredGroup>,
    pub properties: Stream,
    pub parameters: Vec<Parameter>,
    pub lates: Vec<Late>,
    pub lists: Vec<Vec<u32>>,
    pub labels: Vec<(u32, u32)>,
    pub root: u32,
    pub moved: Vec<(u32, Option<u32>)>,
    pub group_properties: Vec<(u32, Stream)>,
}

/// An object's header: its own fields.
#[derive(SceneValue, Clone, Copy, Default)]
pub struct StoredHeader {
    /// A string.
    pub name: u32,
    /// A string.
    pub key: u32,
    /// A string.
    pub tag: u32,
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
#[derive(SceneValue, Clone, Copy)]
pub enum Seed {
    /// The GUID itself.
    Fixed(Guid),
    /// The GUID in the prefab, joined to the instantiator's.
    Member(Guid),
    /// A string, joined to the document's identity.
    Label(u32),
    /// A string and a rank, joined to the parent's GUID or the document's identity.
    Name(u32, u32),
}

/// Values one after the other, with holes for what is known only at a spawn.
#[derive(SceneValue, Clone, Default)]
pub struct Stream {
    /// A hole takes one byte.
    pub bytes: Bytes,
    /// In order.
    pub holes: Vec<Hole>,
}

/// A place in a stream that is filled before it is decoded.
#[derive(SceneValue, Clone, Copy)]
pub struct Hole {
    /// The byte that it replaces.
    pub offset: u32,
    /// The type of the value.
    pub ty: u32,
    /// Where the value comes from.
    pub fill: Fill,
}

/// What fills a hole.
#[derive(SceneValue, Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    /// An argument or its default.
    Parameter(u32),
    /// What a late reference finds.
    Late(u32),
    /// A shared list.
    List(u32),
    /// A shared value, and so out of range in version 1.
    Shared(u32),
}

/// The components of one type, in scene order.
#[derive(SceneValue, Default)]
pub struct StoredColumn {
    /// The type.
    pub ty: u32,
    /// The values.
    pub values: Stream,
}

/// One instance of a prefab.
#[derive(SceneValue, Clone, Copy)]
pub struct StoredInstance {
    /// The instantiator, which a save may lack.
    pub row: Option<u32>,
    /// The instance that made the instantiator.
    pub outer: Option<u32>,
    /// A group.
    pub group: u32,
    /// Where its properties end. They start where those of the one before end.
    pub properties_end: u32,
}

/// A prefab that is instanced.
#[derive(SceneValue, Clone)]
pub struct StoredGroup {
    /// A string.
    pub name: u32,
    /// A prefab.
    pub prefab: u32,
    /// The name and the type of each instance property.
    pub parameters: Vec<(u32, u32)>,
}

/// An open parameter.
#[derive(SceneValue)]
pub struct Parameter {
    /// A string.
    pub name: u32,
    /// A type.
    pub ty: u32,
    /// `None` if it is required.
    pub default: Option<Stream>,
}

/// A reference that is bound at each spawn.
#[derive(SceneValue, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Late {
    /// A row.
    pub holder: u32,
    /// How it searches.
    pub search: Search,
    /// A string.
    pub text: u32,
    /// The attributes of its field.
    pub rule: NameRule,
    /// A string: the component that its target must have, or empty.
    pub component: u32,
    /// Whether it stands for an `Option`.
    pub optional: bool,
    /// The parameter whose default holds it, if it is not needed when an argument is given.
    pub default_of: Option<u32>,
}

/// A position, a rotation and a scale.
#[derive(SceneValue, Clone, Copy, Default)]
pub struct Transform {
    position: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl From<crate::Transform> for Transform {
    fn from(live: crate::Transform) -> Self {
        Self {
            position: live.position,
            rotation: live.rotation,
            scale: live.scale,
        }
    }
}

/// The ways to search for objects.
#[derive(SceneValue, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are those of the live type")]
pub enum Search {
    Path,
    Name,
    First,
    Nearest,
    All,
    Every,
}

impl From<crate::rules::Search> for Search {
    fn from(live: crate::rules::Search) -> Self {
        use crate::rules::Search as Live;
        match live {
            Live::Path => Self::Path,
            Live::Name => Self::Name,
            Live::First => Self::First,
            Live::Nearest => Self::Nearest,
            Live::All => Self::All,
            Live::Every => Self::Every,
        }
    }
}

/// The attributes that adjust the name rule.
#[derive(SceneValue, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NameRule {
    skip_owner: bool,
    inside_only: bool,
    nearest: bool,
}

impl From<crate::schema::NameRule> for NameRule {
    fn from(live: crate::schema::NameRule) -> Self {
        Self {
            skip_owner: live.skip_owner,
            inside_only: live.inside_only,
            nearest: live.nearest,
        }
    }
}

impl From<Transform> for crate::Transform {
    fn from(stored: Transform) -> Self {
        Self {
            position: stored.position,
            rotation: stored.rotation,
            scale: stored.scale,
        }
    }
}

impl From<Search> for crate::rules::Search {
    fn from(stored: Search) -> Self {
        match stored {
            Search::Path => Self::Path,
            Search::Name => Self::Name,
            Search::First => Self::First,
            Search::Nearest => Self::Nearest,
            Search::All => Self::All,
            Search::Every => Self::Every,
        }
    }
}

impl From<NameRule> for crate::schema::NameRule {
    fn from(stored: NameRule) -> Self {
        Self {
            skip_owner: stored.skip_owner,
            inside_only: stored.inside_only,
            nearest: stored.nearest,
        }
    }
}
