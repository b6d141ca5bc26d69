//! What an entry's bytes are spent on.

use crate::codec::encode;
use crate::format::PackFile;
use crate::{Error, PrefabRef};

/// What an entry takes in its pack.
pub struct Size {
    /// The bytes of its block.
    pub stored: usize,
    /// Its bytes before compression: those of each component type, and of each other kind
    /// of data.
    pub parts: Vec<(String, usize)>,
}

/// Measures one of a pack's entries.
pub fn size(pack: &PackFile, prefab: PrefabRef) -> Result<Size, Error> {
    let entry = pack.entry(prefab.index)?;
    let (tables, _) = pack.stored_tables(prefab.index)?;
    let mut parts = Vec::new();
    for column in &tables.columns {
        parts.push((
            entry.schema.spell(entry.ty(column.ty)),
            encode(column).len(),
        ));
    }
    let guids = encode(&tables.seeds).len() + tables.derivations.0.len();
    let instances = encode(&tables.instances).len() + encode(&tables.properties).len();
    for (name, bytes) in [
        ("(strings)", encode(&tables.strings).len()),
        ("(transforms and flags)", encode(&tables.looks).len()),
        ("(hierarchy)", tables.rows.0.len()),
        ("(GUIDs)", guids),
        ("(instances)", instances),
    ] {
        parts.push((name.to_owned(), bytes));
    }
    let counted = parts.iter().map(|(_, bytes)| bytes).sum();
    let other = encode(&tables).len().saturating_sub(counted);
    parts.push(("(other)".to_owned(), other));
    Ok(Size {
        stored: pack.block(prefab.index).len(),
        parts,
    })
}
