//! Joins baked entries into a pack, with just the types that they use.

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::format::{Directory, Listing};
use scenebake_core::schema::Schema;
use scenebake_core::sorting;

use super::record::Record;
use crate::import::DocumentKind;
use crate::input::config::Config;
use crate::types::Types;

/// `records` are sorted by name, and include all that any of them names.
pub fn link(config: &Config, types: &Types, records: &[&Record]) -> Vec<u8> {
    let mut used = UsedTypes {
        types,
        numbers: HashMap::default(),
        in_order: Vec::new(),
    };
    let (mut components, mut resources) = (Vec::new(), Vec::new());
    let numbers: HashMap<&str, u32> = records
        .iter()
        .map(|record| &*record.name)
        .zip(0..)
        .collect();
    let entry_numbers = |names: &[String]| names.iter().map(|name| numbers[&**name]).collect();
    let mut entries = Vec::with_capacity(records.len());
    for record in records {
        if record.kind != DocumentKind::Data {
            components.extend(record.components.iter().map(|&ty| used.number(ty)));
        }
        resources.extend(record.resources.iter().map(|&ty| used.number(ty)));
        entries.push(Listing {
            name: record.name.clone(),
            id: record.id,
            kind: record.kind.in_pack(),
            layers: entry_numbers(&record.layers),
            types: record.types.iter().map(|&ty| used.number(ty)).collect(),
            prefabs: entry_numbers(&record.prefabs),
        });
    }
    for types in [&mut components, &mut resources] {
        sorting::ascending(types);
        types.dedup();
    }
    let directory = Directory {
        name: config.name.clone(),
        mods: config
            .mods
            .iter()
            .map(|it| (it.name.clone(), it.version.clone()))
            .collect(),
        schema: used.into_schema(),
        components,
        resources,
        entries,
    };
    directory.seal(records.iter().map(|record| record.block.0.as_slice()))
}

/// Numbers types in order of use, so that neither unused ones nor the order of the source change
/// the pack.
struct UsedTypes<'a> {
    types: &'a Types,
    /// The pack's number for each of the compiler's.
    numbers: HashMap<TypeIndex, TypeIndex>,
    /// The compiler's number for each of the pack's.
    in_order: Vec<TypeIndex>,
}

impl UsedTypes<'_> {
    fn number(&mut self, ty: TypeIndex) -> TypeIndex {
        let ty = self.types.canonical(ty);
        *self.numbers.entry(ty).or_insert_with(|| {
            self.in_order.push(ty);
            TypeIndex(self.in_order.len() as u32 - 1)
        })
    }

    /// The used types, and those that they hold.
    fn into_schema(mut self) -> Schema {
        let mut schema = Schema::default();
        // Numbering a type's parts may add to the list that is being walked.
        while let Some(&next) = self.in_order.get(schema.types.len()) {
            let mut ty = self.types.schema[next].clone();
            ty.for_each_part(|part| *part = self.number(*part));
            schema.types.push(ty);
        }
        schema
    }
}
