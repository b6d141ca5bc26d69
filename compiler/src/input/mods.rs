//! What a bake is told of mods, and of a game whose Rust it does not have.

use std::path::PathBuf;

use scenebake_core::codec::Bytes;
use scenebake_core::format::EntryKind;
use scenebake_core::{Guid, SceneValue, TypeIndex};

/// The file that makes a folder a mod.
pub const MANIFEST: &str = "mod.ron";

/// A mod that is on.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mod {
    /// What the names of its documents and files start with.
    pub name: String,
    /// `0.0.0` unless it states one.
    pub version: String,
    /// The one with its `mod.ron`.
    pub folder: PathBuf,
    /// The mods that it was written to follow, directly or not. It overrides those on purpose.
    pub(crate) follows: Vec<String>,
}

impl Mod {
    /// Whether they are the same, or one was written with the other in mind.
    pub(crate) fn is_related_to(&self, other: &Self) -> bool {
        self.name == other.name
            || self.follows.contains(&other.name)
            || other.follows.contains(&self.name)
    }
}

/// What takes the place of a game's Rust.
#[derive(SceneValue, Clone, Default, PartialEq)]
pub struct Kit {
    /// That of the game's own pack.
    pub pack_hash: u128,
    /// What the types were read from, if the game's Rust is at hand.
    pub inputs: Vec<PathBuf>,
    /// Encoded.
    pub types: Bytes,
    pub promises: Vec<Promise>,
    /// The files of the game's that only the game reads, and that the kit does not bring.
    pub absent_files: Vec<String>,
}

/// What the game's code relies on of one entry.
#[derive(SceneValue, Clone, PartialEq)]
pub struct Promise {
    pub name: String,
    pub kind: EntryKind,
    pub id: Option<Guid>,
    pub data_type: Option<TypeIndex>,
    /// Each with its type, and whether it is required.
    pub parameters: Vec<(String, TypeIndex, bool)>,
    pub labels: Vec<String>,
}
