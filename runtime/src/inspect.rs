//! [`scenebake_core::inspect`] for the runtime's own types.

use scenebake_core::inspect;
pub use scenebake_core::inspect::{Contents, Object, Size};

use crate::{Error, Pack, PrefabRef, Save};

/// Reads one of a pack's entries.
pub fn entry(pack: &Pack, prefab: PrefabRef) -> Result<Contents, Error> {
    inspect::entry(pack.file(), prefab)
}

/// Like [`entry`], but a reference is its target's `guid`, which means the same in another bake.
pub fn entry_by_guid(pack: &Pack, prefab: PrefabRef) -> Result<Contents, Error> {
    inspect::entry_by_guid(pack.file(), prefab)
}

/// Measures one of a pack's entries.
pub fn size(pack: &Pack, prefab: PrefabRef) -> Result<Size, Error> {
    inspect::size(pack.file(), prefab)
}

/// Reads a save.
pub fn save(save: &Save) -> Result<Contents, Error> {
    inspect::save(save.snapshot()?)
}
