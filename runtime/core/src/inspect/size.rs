//! What an entry's bytes are spent on.

use crate::format::PackFile;
use crate::format::v3::Block;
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
    let tables = pack.stored_tables(prefab.index)?;
    let (mut parts, mut others) = (Vec::new(), Vec::new());
    let mut start = 0;
    let mut ended = |name: &str, end: usize| {
        let bytes = end - std::mem::replace(&mut start, end);
        if name.is_empty() {
            parts.push((
                entry.schema.spell(entry.column_type(parts.len() as u32)),
                bytes,
            ));
        } else {
            others.push((name.to_owned(), bytes));
        }
    };
    Block::write_noting(&tables, &mut ended);
    parts.append(&mut others);
    Ok(Size {
        stored: pack.block(prefab.index).len(),
        parts,
    })
}
