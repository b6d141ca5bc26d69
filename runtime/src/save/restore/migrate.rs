//! Brings saved components to the game's present definitions, and notes what does not fit.

use std::sync::Arc;

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::{Entry, Header, Outside};
use scenebake_core::index::{Row, StringIndex};
use scenebake_core::schema::{Schema, Type};
use scenebake_core::value::Bulk;

use super::Losses;
use super::matching::{Matching, Surviving};
use crate::merge;
use crate::registry::Registration;
use crate::save::assembly::Assembly;
use crate::save::values::{Fitting, PresentType, ValueReader};
use crate::{Error, Guid, Limits, ObjectHandle, PrefabRef, Reader, Stage, TypeIndex, Value, View};

/// A snapshot's entry, with every whole component encoded for the game's types.
pub(super) struct Migrated {
    pub entry: Entry,
    /// The type of each column.
    pub types: Vec<&'static Registration>,
    /// The live objects and the prefabs that its values refer to.
    pub outside: Outside,
}

/// What can be fitted only once the objects exist. Its references may be placeholders.
#[derive(Default)]
pub(super) struct Deferred {
    /// In a save of changes: what the game did to each row's components.
    pub changes: Vec<(Row, Vec<ComponentChange>)>,
    pub resources: Vec<(PresentType, Value)>,
    pub bulk: Bulk,
}

pub(super) struct ComponentChange {
    pub ty: PresentType,
    /// Which of its type it is.
    pub nth: usize,
    /// What the source had; `None` if the game added it.
    pub base: Option<Value>,
    pub value: Value,
}

/// Stores the placeholders of the snapshot's own rows as those rows.
struct PlaceholderLinks {
    first: u32,
    outside: Outside,
}

impl WriteLinks for PlaceholderLinks {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        match handle
            .placeholder_number()
            .and_then(|number| (number as u32).checked_sub(self.first))
        {
            Some(row) => StoredObject::Row(row),
            None => self.outside.object(handle),
        }
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        self.outside.prefab(prefab)
    }
}

/// Migrates a snapshot's entry, and gives its rows these GUIDs.
pub(super) fn migrate_entry<H: View>(
    stage: &Stage<H>,
    matching: &Matching<'_>,
    guids: &[Guid],
    losses: &mut Losses<'_>,
) -> Result<(Migrated, Deferred), Error> {
    let snapshot = matching.snapshot;
    let saved = &snapshot.entry;
    let lookup = Surviving { stage, matching };
    let columns = saved
        .tables
        .columns
        .iter()
        .map(|column| saved.ty(column.ty));
    let resources = snapshot.head.resources.iter().map(|(ty, _)| *ty);
    let types: Vec<_> = columns
        .chain(resources)
        .map(|ty| (ty, PresentType::of(&stage.host, &saved.schema, ty)))
        .collect();
    let present: Vec<_> = types
        .iter()
        .filter_map(|(_, present)| Some(present.ok()?.component))
        .collect();
    let mut readers = snapshot.column_readers(&matching.handles, &lookup);
    for (_, bytes) in &snapshot.head.resources {
        readers.push(snapshot.reader(bytes, &matching.handles, &lookup));
    }

    let mut assembly = Assembly::default();
    assembly.tables.reserve(saved.rows().len());
    let mut migration = Migration {
        stage,
        matching,
        losses,
        strings: saved
            .tables
            .strings
            .iter()
            .map(|text| assembly.tables.string(text))
            .collect(),
        assembly,
        links: PlaceholderLinks {
            first: matching.first,
            outside: Outside::default(),
        },
        values: ValueReader::new(stage, &saved.schema, &present),
        types,
        copied: vec![None; readers.len()],
        readers,
        deferred: Deferred::default(),
    };
    migration.copy_columns(&present);
    for row in saved.rows() {
        if snapshot.head.is_changes && matching.changes(row).is_some() {
            migration.add_changes(row)?;
        } else {
            migration.add_components(row)?;
        }
        migration.add_object(row, guids[row.place()]);
    }
    migration.add_resources()?;
    migration.finish()
}

/// Writes a saved entry again, row by row.
struct Migration<'a, 'l, H> {
    stage: &'a Stage<H>,
    matching: &'a Matching<'a>,
    losses: &'a mut Losses<'l>,
    assembly: Assembly,
    links: PlaceholderLinks,
    /// What each saved string is in the assembly.
    strings: Vec<StringIndex>,
    values: ValueReader<'a>,
    /// By stream, which is a column or after those a resource: the saved type, and the game's.
    types: Vec<(TypeIndex, Result<PresentType, &'static str>)>,
    /// By stream.
    readers: Vec<Reader<'a>>,
    /// By stream: its column in the assembly, if it was copied whole.
    copied: Vec<Option<usize>>,
    deferred: Deferred,
}

impl<H: View> Migration<'_, '_, H> {
    /// Copies the columns that need no fitting. `all` has the game's type of each stream.
    fn copy_columns(&mut self, all: &[&'static Registration]) {
        let matching = self.matching;
        let saved = &matching.snapshot.entry;
        if matching.snapshot.head.is_changes || saved.rows().any(|row| matching.is_ignored(row)) {
            return;
        }
        for (stream, column) in saved.tables.columns.iter().enumerate() {
            if let (saved, Ok(present)) = self.types[stream]
                && self.values.is_verbatim(saved, present)
                // Two saved types may have become one.
                && all.iter().filter(|&&ty| ty == present.component).count() == 1
            {
                let copy = self.assembly.column_of(present.component);
                let bytes = self.assembly.tables.column_bytes(copy);
                bytes.extend_from_slice(&column.values.bytes);
                self.copied[stream] = Some(copy);
            }
        }
    }

    /// The next value of a stream, if the game has its type. Only one that `counts` is reported.
    fn read(
        &mut self,
        stream: usize,
        row: Option<Row>,
        counts: bool,
    ) -> Result<Option<(PresentType, Value)>, Error> {
        let (saved, present) = self.types[stream];
        let (value, failures) = self.values.read(saved, &mut self.readers[stream])?;
        match present {
            _ if !counts => {}
            Ok(present) => self.losses.of_fields(row, present.component.name, failures),
            Err(problem) => {
                let name = self.matching.snapshot.entry.schema.spell(saved);
                self.losses.add(row, &name, "", problem);
            }
        }
        Ok(present.ok().map(|present| (present, value)))
    }

    fn add_changes(&mut self, row: Row) -> Result<(), Error> {
        let matching = self.matching;
        let is_wanted = !matching.is_ignored(row);
        let mut columns = matching.snapshot.entry.layout(row).iter();
        let mut changes = Vec::new();
        for changed in matching
            .changes(row)
            .iter()
            .flat_map(|changes| &changes.components)
        {
            let column = *columns
                .nth(changed.has_base.into())
                .expect("the save was checked") as usize;
            let mut base = None;
            if changed.has_base {
                base = self.read(column, Some(row), false)?.map(|(_, base)| base);
            }
            if let Some((ty, value)) = self.read(column, Some(row), is_wanted)? {
                changes.push(ComponentChange {
                    ty,
                    nth: changed.nth as usize,
                    base,
                    value,
                });
            }
        }
        if is_wanted {
            self.deferred.changes.push((row, changes));
        }
        Ok(())
    }

    /// The components of a level's object supply the fields that theirs have gained since the save.
    fn add_components(&mut self, row: Row) -> Result<(), Error> {
        let matching = self.matching;
        let is_wanted = !matching.is_ignored(row);
        let layout = matching.snapshot.entry.layout(row);
        let may_lack_fields = |&column: &u32| matches!(self.types[column as usize], (_, Ok(present)) if !present.always_fits);
        let needs_current =
            is_wanted && layout.iter().any(may_lack_fields) && matching.changes(row).is_some();
        let mut current = match matching.existing(row) {
            Some(object) if needs_current => merge::copy_components(self.stage, object)?,
            _ => Vec::new(),
        };
        for &column in layout {
            if let Some(copy) = self.copied[column as usize] {
                self.assembly.tables.claim_value(copy);
                continue;
            }
            // The values of a lost object are read too, to get past them.
            let read = self.read(column as usize, Some(row), is_wanted)?;
            let Some((ty, value)) = read.filter(|_| is_wanted) else {
                continue;
            };
            let found = current
                .iter()
                .position(|live| live.component_type() == ty.component);
            let same = found.map(|found| current.remove(found));
            let fitting = Fitting {
                ty,
                value: &value,
                current: same.as_deref(),
                bulk: &self.values.bulk,
            };
            let mut misfits = Vec::new();
            self.assembly
                .component(ty.component, &mut self.links, |writer| {
                    fitting.write(&self.stage.host, writer, &mut misfits)
                })?;
            self.losses.of_fields(Some(row), ty.component.name, misfits);
        }
        Ok(())
    }

    fn add_resources(&mut self) -> Result<(), Error> {
        for stream in self.matching.snapshot.entry.tables.columns.len()..self.readers.len() {
            let resource = self.read(stream, None, true)?;
            self.deferred.resources.extend(resource);
        }
        Ok(())
    }

    fn add_object(&mut self, row: Row, guid: Guid) {
        let saved = &self.matching.snapshot.entry;
        let header = saved.header(row);
        let header = Header {
            name: self.strings[header.name.place()],
            key: self.strings[header.key.place()],
            tag: self.strings[header.tag.place()],
            ..*header
        };
        self.assembly
            .tables
            .add_object(&header, guid, saved.parent(row), saved.member_of(row));
    }

    fn finish(mut self) -> Result<(Migrated, Deferred), Error> {
        let packs = &self.stage.ledger().packs;
        let names = self.matching.snapshot.head.prefabs.iter();
        let prefabs = names
            .map(|name| {
                packs
                    .recall_source(name)
                    .map_or(PrefabRef::NONE, |prefab| prefab.reference())
            })
            .collect();
        let saved = &self.matching.snapshot.entry;
        for group in &saved.tables.groups {
            self.assembly
                .tables
                .add_group(self.strings[group.name.place()], group.prefab);
        }
        for &instance in &saved.tables.instances {
            self.assembly.tables.add_instance(instance);
        }
        let (tables, types) = self.assembly.finish();
        // The columns' types are the game's own now, so the entry needs no schema of them.
        let schema = Arc::new(Schema {
            types: vec![Type::Opaque],
        });
        let opaque = vec![TypeIndex(0); types.len()];
        // The objects were counted when the save was opened.
        let mut limits = Limits::default();
        limits.objects = u64::MAX;
        let migrated = Migrated {
            entry: Entry::new(saved.name.clone(), tables, schema, opaque, prefabs, &limits)?,
            types,
            outside: self.links.outside,
        };
        self.deferred.bulk = self.values.bulk;
        Ok((migrated, self.deferred))
    }
}
