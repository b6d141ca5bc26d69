//! Joins baked entries into a pack, with just the types that they use.

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::codec::encode;
use scenebake_core::format::{Directory, FileKind, Listing, compress};

use super::record::Record;
use crate::types::Types;

/// `records` are sorted by name, and include all that any of them names.
pub fn link(name: &str, types: &Types, records: &[&Record]) -> Vec<u8> {
    let mut directory = Directory {
        name: name.to_owned(),
        ..Directory::default()
    };
    // Types are numbered in order of use, so neither unused ones nor the order of the source change the pack.
    let (mut numbers, mut used) = (HashMap::default(), Vec::new());
    let mut number = |ty: TypeIndex, used: &mut Vec<TypeIndex>| {
        *numbers
            .entry(types.canonical(ty))
            .or_insert_with_key(|&ty| {
                used.push(ty);
                TypeIndex(used.len() as u32 - 1)
            })
    };
    let indices = |names: &[String]| {
        names
            .iter()
            .map(|name| records.partition_point(|it| it.name < *name) as u32)
            .collect()
    };
    for record in records {
        directory
            .components
            .extend(record.components.iter().map(|&ty| number(ty, &mut used)));
        directory.entries.push(Listing {
            name: record.name.clone(),
            id: record.id,
            is_scene: record.is_scene,
            layers: indices(&record.layers),
            types: record
                .types
                .iter()
                .map(|&ty| number(ty, &mut used))
                .collect(),
            prefabs: indices(&record.prefabs),
        });
    }
    while let Some(&next) = used.get(directory.schema.types.len()) {
        let mut ty = types.schema[next].clone();
        ty.for_each_part(|part| *part = number(*part, &mut used));
        directory.schema.types.push(ty);
    }
    directory.components.sort_unstable();
    directory.components.dedup();
    let directory = compress(&encode(&directory));
    FileKind::Pack.seal(
        [&directory[..]]
            .into_iter()
            .chain(records.iter().map(|record| &record.block.0[..])),
    )
}
