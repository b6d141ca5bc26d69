//! What a pack's bytes are spent on.

use scenebake_core::format::PackFile;
use scenebake_core::inspect;
use scenebake_core::{Error, Limits};
use serde::Serialize;

use crate::dump::entry_names;

/// The size of a pack, and of each of its entries.
#[derive(Serialize)]
pub struct PackSize {
    bytes: usize,
    entries: Vec<EntrySize>,
}

#[derive(Serialize)]
struct EntrySize {
    entry: String,
    bytes: usize,
    /// Before compression.
    parts: Vec<(String, usize)>,
}

/// Measures a pack.
pub fn pack_size(pack: Vec<u8>, limits: Limits) -> Result<PackSize, Error> {
    let bytes = pack.len();
    let pack = PackFile::open(pack, limits)?;
    let mut entries = Vec::new();
    for name in entry_names(&pack) {
        let entry = pack.find(name).expect("the pack lists it");
        let size = inspect::size(&pack, entry)?;
        entries.push(EntrySize {
            entry: name.to_owned(),
            bytes: size.stored,
            parts: size.parts,
        });
    }
    Ok(PackSize { bytes, entries })
}
