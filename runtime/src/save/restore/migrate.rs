//! Brings saved components to the game's present definitions, and notes what does not fit.

use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::{ChangedComponent, Entry, Header, Outside};
use scenebake_core::index::{Row, StringIndex};
use scenebake_core::value::{Bulk, skip};

use super::Losses;
use super::matching::{Matching, Surviving};
use super::migrate_objects::ObjectMigrations;
use super::resources::ResourceChange;
use crate::merge;
use crate::registry::Registration;
use crate::save::assembly::Assembly;
use crate::save::values::{Fitting, PresentType, ValueReader};
use crate::spawn::Fate;
use crate::{
    AnyComponent, Error, Guid, Limits, ObjectHandle, PrefabRef, Reader, SchemaBuilder, Stage,
    TypeIndex, Value, View,
};
use scenebake_core::format::Snapshot;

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
    pub scene_resources: Vec<ResourceChange>,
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

/// A component as it was saved, before the game's type for it is settled.
pub(super) struct SavedComponent {
    pub name: String,
    pub ty: Result<PresentType, &'static str>,
    pub nth: usize,
    pub base: Option<Value>,
    pub value: Value,
}

/// A copy of the component of a live object that a change is for.
pub(super) fn live_copy<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    change: &ComponentChange,
) -> Option<Box<dyn AnyComponent>> {
    let all = merge::copy_components(stage, object).ok()?.into_iter();
    all.filter(|live| live.component_type() == change.ty.component)
        .nth(change.nth)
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

/// Migrates a snapshot's entry, and gives its rows other GUIDs if there are any.
pub(super) fn migrate_entry<H: View>(
    stage: &Stage<H>,
    matching: &Matching<'_>,
    guids: Option<&[Guid]>,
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
    let mut types: Vec<_> = columns
        .chain(resources)
        .map(|ty| (ty, PresentType::of(&stage.host, &saved.schema, ty)))
        .collect();
    let mut readers = snapshot.column_readers(&matching.handles, &lookup);
    for (_, bytes) in &snapshot.head.resources {
        readers.push(snapshot.reader(bytes, &matching.handles, &lookup));
    }

    for resource in &snapshot.head.scene_resources {
        for bytes in resource.base.iter().chain(&resource.value) {
            types.push((
                resource.ty,
                PresentType::of_resource(&stage.host, &saved.schema, resource.ty),
            ));
            readers.push(snapshot.reader(bytes, &matching.handles, &lookup));
        }
    }
    let present: Vec<_> = types
        .iter()
        .filter_map(|(_, present)| Some(present.ok()?.component))
        .collect();

    let mut migration = Migration {
        stage,
        matching,
        losses,
        strings: Vec::new(),
        assembly: Assembly::default(),
        links: PlaceholderLinks {
            first: matching.first,
            outside: Outside::default(),
        },
        values: ValueReader::new(stage, &saved.schema, &present),
        of_objects: ObjectMigrations::new(stage, &saved.schema, &types),
        types,
        copied: vec![None; readers.len()],
        readers,
        deferred: Deferred::default(),
    };
    migration.add_resources()?;
    let verbatim = migration.find_verbatim(&present);
    let migrated = match verbatim.iter().copied().collect() {
        Some(types) if guids.is_none() && !snapshot.head.is_changes => Migrated {
            entry: saved.with_prefabs(migration.prefabs()),
            types,
            outside: Outside::default(),
        },
        _ => migration.rewrite(&verbatim, guids.unwrap_or_else(|| saved.guids()))?,
    };
    migration.deferred.bulk = migration.values.bulk;
    Ok((migrated, migration.deferred))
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
    of_objects: ObjectMigrations<'a>,
    /// By stream, which is a column or after those a resource: the saved type, and the game's.
    types: Vec<(TypeIndex, Result<PresentType, &'static str>)>,
    /// By stream.
    readers: Vec<Reader<'a>>,
    /// By stream: its column in the assembly, if it was copied whole.
    copied: Vec<Option<usize>>,
    deferred: Deferred,
}

impl<H: View> Migration<'_, '_, H> {
    /// By column: its type, if its bytes need no fitting. `all` has the game's type of each stream.
    fn find_verbatim(&self, all: &[&'static Registration]) -> Vec<Option<&'static Registration>> {
        let matching = self.matching;
        let saved = &matching.snapshot.entry;
        let may_be_verbatim = !matching.snapshot.head.is_changes
            && self.of_objects.is_empty()
            && !matching.fates.contains(&Fate::Omit);
        let verbatim = |column: usize| {
            let (ty, present) = self.types[column];
            let present = present
                .ok()
                .filter(|&present| may_be_verbatim && self.values.is_verbatim(ty, present))?;
            // Two saved types may have become one.
            let is_alone = all
                .iter()
                .filter(|&&other| other == present.component)
                .count()
                == 1;
            (is_alone && (!present.component.has_references() || self.names_only_rows(column)))
                .then_some(present.component)
        };
        (0..saved.tables.columns.len()).map(verbatim).collect()
    }

    /// Whether each reference in a column is to an object of the save.
    fn names_only_rows(&self, column: usize) -> bool {
        let saved = &self.matching.snapshot.entry;
        // This reader fails for a GUID.
        let mut reader = Reader::new(
            &saved.tables.columns[column].values.bytes,
            saved.links(&self.matching.handles),
        );
        let mut has_dead = false;
        let mut note = |reference, _| {
            has_dead |= matches!(
                reference,
                Value::Object(ObjectHandle::DEAD | ObjectHandle::LOST)
            );
        };
        let is_read = saved
            .holders(column)
            .iter()
            .all(|_| skip(&saved.schema, self.types[column].0, &mut reader, &mut note).is_ok());
        is_read && !has_dead
    }

    fn rewrite(
        &mut self,
        verbatim: &[Option<&'static Registration>],
        guids: &[Guid],
    ) -> Result<Migrated, Error> {
        let matching = self.matching;
        let saved = &matching.snapshot.entry;
        self.strings = saved
            .tables
            .strings
            .iter()
            .map(|text| self.assembly.tables.string(text))
            .collect();
        for (stream, component) in verbatim.iter().enumerate() {
            if let Some(component) = component {
                let copy = self.assembly.column_of(component);
                self.assembly
                    .tables
                    .column_bytes(copy)
                    .extend_from_slice(&saved.tables.columns[stream].values.bytes);
                self.copied[stream] = Some(copy);
            }
        }
        for row in saved.rows() {
            match matching
                .changes(row)
                .filter(|_| matching.snapshot.head.is_changes)
            {
                Some(changes) => self.add_changes(row, &changes.components)?,
                None => self.add_components(row)?,
            }
            self.add_object(row, guids[row.place()]);
        }
        self.finish()
    }

    /// The next value of a stream. The failures of migrations are reported for one that `counts`.
    fn read(&mut self, stream: usize, row: Option<Row>, counts: bool) -> Result<Value, Error> {
        let (saved, present) = self.types[stream];
        let is_shown = row.is_some_and(|row| {
            self.of_objects
                .applies_to(self.matching.snapshot.entry.layout(row))
        });
        let (value, failures) = self
            .values
            .read(saved, &mut self.readers[stream], is_shown)?;
        if let Ok(present) = present
            && counts
        {
            self.losses.of_fields(row, present.component.name, failures);
        }
        Ok(value)
    }

    /// The next component of a column. Those of an ignored row are read too, to get past them.
    fn read_component(
        &mut self,
        column: usize,
        row: Row,
        changed: ChangedComponent,
    ) -> Result<SavedComponent, Error> {
        let (saved, ty) = self.types[column];
        let is_named = ty.is_err() || !self.of_objects.is_empty();
        Ok(SavedComponent {
            name: if is_named {
                self.matching.snapshot.entry.schema.spell(saved)
            } else {
                String::new()
            },
            ty,
            nth: changed.nth as usize,
            base: changed
                .has_base
                .then(|| self.read(column, Some(row), false))
                .transpose()?,
            value: self.read(column, Some(row), !self.matching.is_ignored(row))?,
        })
    }

    /// Those of a row's components that the game has types for, after the migrations of its object.
    fn settle_types(
        &mut self,
        row: Row,
        mut components: Vec<SavedComponent>,
    ) -> Vec<ComponentChange> {
        if self.matching.is_ignored(row) {
            return Vec::new();
        }
        let layout = self.matching.snapshot.entry.layout(row);
        if self.of_objects.applies_to(layout)
            && let Err(failure) = self.of_objects.migrate(self.stage, &mut components)
        {
            self.losses.of_object(Some(row), &failure);
        }
        let mut changes = Vec::new();
        for SavedComponent {
            name,
            ty,
            nth,
            base,
            value,
        } in components
        {
            match ty {
                Ok(ty) => changes.push(ComponentChange {
                    ty,
                    nth,
                    base,
                    value,
                }),
                Err(problem) => self.losses.add(Some(row), &name, "", problem),
            }
        }
        changes
    }

    fn add_changes(&mut self, row: Row, all: &[ChangedComponent]) -> Result<(), Error> {
        let mut columns = self.matching.snapshot.entry.layout(row).iter();
        let mut components = Vec::new();
        for &changed in all {
            let column = *columns
                .nth(changed.has_base.into())
                .expect("the save was checked");
            components.push(self.read_component(column as usize, row, changed)?);
        }
        if !self.matching.is_ignored(row) {
            let changes = self.settle_types(row, components);
            self.deferred.changes.push((row, changes));
        }
        Ok(())
    }

    fn add_components(&mut self, row: Row) -> Result<(), Error> {
        let layout = self.matching.snapshot.entry.layout(row);
        let mut components = Vec::new();
        for (place, &column) in layout.iter().enumerate() {
            if let Some(copy) = self.copied[column as usize] {
                self.fit_components(row, std::mem::take(&mut components))?;
                self.assembly.tables.claim_value(copy);
                continue;
            }
            let nth = layout[..place]
                .iter()
                .filter(|&&earlier| earlier == column)
                .count() as u32;
            components.push(self.read_component(
                column as usize,
                row,
                ChangedComponent {
                    nth,
                    has_base: false,
                },
            )?);
        }
        self.fit_components(row, components)
    }

    /// The components of a level's object supply the fields that theirs have gained since the save,
    /// and those of any object the assets that are lost.
    fn fit_components(&mut self, row: Row, components: Vec<SavedComponent>) -> Result<(), Error> {
        if components.is_empty() {
            return Ok(());
        }
        let (stage, matching) = (self.stage, self.matching);
        for saved in self.settle_types(row, components) {
            let needs_current = !saved.ty.always_fits
                && (matching.changes(row).is_some() || Fitting::has_lost_asset(&saved.value));
            let object = matching.existing(stage, row).filter(|_| needs_current);
            let current = object.and_then(|object| live_copy(stage, object, &saved));
            let fitting = Fitting {
                ty: saved.ty,
                value: &saved.value,
                current: current.as_deref(),
                bulk: &self.values.bulk,
            };
            let mut misfits = Vec::new();
            self.assembly
                .component(saved.ty.component, &mut self.links, |writer| {
                    fitting.write(&stage.host, writer, &mut misfits)
                })?;
            self.losses
                .of_fields(Some(row), saved.ty.component.name, misfits);
        }
        Ok(())
    }

    fn add_resources(&mut self) -> Result<(), Error> {
        let Snapshot {
            head, entry: saved, ..
        } = self.matching.snapshot;
        let mut streams = saved.tables.columns.len()..self.readers.len();
        for stream in streams.by_ref().take(head.resources.len()) {
            let value = self.read(stream, None, true)?;
            match self.types[stream] {
                (_, Ok(present)) => self.deferred.resources.push((present, value)),
                (ty, Err(problem)) => self.losses.add(None, &saved.schema.spell(ty), "", problem),
            }
        }
        for resource in &head.scene_resources {
            let mut read = |bytes: &Option<_>| {
                bytes
                    .as_ref()
                    .and_then(|_| streams.next())
                    .map(|stream| self.read(stream, None, true))
                    .transpose()
            };
            let (base, value) = (read(&resource.base)?, read(&resource.value)?);
            match PresentType::of_resource(&self.stage.host, &saved.schema, resource.ty) {
                Ok(ty) => self.deferred.scene_resources.push(ResourceChange {
                    scene: resource.scene,
                    ty,
                    base,
                    value,
                }),
                Err(problem) => {
                    self.losses
                        .add(None, &saved.schema.spell(resource.ty), "", problem);
                }
            }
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

    /// What the save's prefabs are in this world.
    fn prefabs(&self) -> Vec<PrefabRef> {
        let packs = &self.stage.ledger().packs;
        let found = self
            .matching
            .snapshot
            .head
            .prefabs
            .iter()
            .map(|name| packs.recall_source(name));
        found
            .map(|prefab| prefab.map_or(PrefabRef::NONE, |prefab| prefab.reference()))
            .collect()
    }

    fn finish(&mut self) -> Result<Migrated, Error> {
        let saved = &self.matching.snapshot.entry;
        for group in &saved.tables.groups {
            self.assembly
                .tables
                .add_group(self.strings[group.name.place()], group.prefab);
        }
        for &instance in &saved.tables.instances {
            self.assembly.tables.add_instance(instance);
        }
        let (tables, types) = std::mem::take(&mut self.assembly).finish();
        let mut schema = SchemaBuilder::default();
        let described = types
            .iter()
            .map(|component| component.describe(&mut schema))
            .collect();
        // The objects were counted when the save was opened.
        let mut limits = Limits::default();
        limits.objects = u64::MAX;
        Ok(Migrated {
            entry: Entry::new(
                saved.name.clone(),
                tables,
                schema.schema.into(),
                described,
                self.prefabs(),
                &limits,
            )?,
            types,
            outside: std::mem::take(&mut self.links.outside),
        })
    }
}
