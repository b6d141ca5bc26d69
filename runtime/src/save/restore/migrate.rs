//! Brings saved values to the game's present definitions, and notes what does not fit.

use std::sync::Arc;

use scenebake_core::assets::AssetSource;
use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::{Entry, Header, Outside, Properties, SavedState, Snapshot};
use scenebake_core::index::{Row, StringIndex};
use scenebake_core::schema::{Schema, Type, difference};
use scenebake_core::value::{Dynamic, Fitter};

use super::Losses;
use super::matching::{Matching, Surviving};
use crate::merge::Components;
use crate::registry::{self, Registration};
use crate::save::assembly::Assembly;
use crate::{
    AnyComponent, Error, Guid, Host, Limits, ObjectHandle, PrefabRef, Stage, TypeIndex, Value, View,
};

/// A snapshot's entry, with every component encoded for the game's types.
pub(super) struct Migrated {
    pub entry: Entry,
    /// The type of each column.
    pub types: Vec<&'static Registration>,
    /// The live objects and the prefabs that its values refer to.
    pub outside: Outside,
}

/// Stores placeholders as the rows that they stand for.
#[derive(Default)]
struct PlaceholderLinks {
    outside: Outside,
}

impl WriteLinks for PlaceholderLinks {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        match handle.placeholder_number() {
            Some(row) => StoredObject::Row(row as u32),
            None => self.outside.object(handle),
        }
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        self.outside.prefab(prefab)
    }
}

impl<H: Host> Stage<H> {
    /// Reads a snapshot's state. References in its properties that find nothing become dead.
    pub(super) fn read_state(
        &self,
        matching: &Matching<'_>,
        losses: &mut Losses<'_>,
    ) -> Result<SavedState, Error> {
        let snapshot = matching.snapshot;
        let lookup = Surviving {
            stage: self,
            matching,
        };
        let mut state = snapshot.state(&matching.handles, &lookup)?;
        for &(row, parent) in &state.parents {
            if parent == ObjectHandle::LOST {
                losses.of_object(
                    Some(row),
                    "its parent was not saved and does not exist".to_owned(),
                );
            }
        }
        let instances = &snapshot.entry.tables.instances;
        for (instance, properties) in instances.iter().zip(&mut state.properties) {
            clear_lost(properties, |name, problem| {
                losses.of_property(instance.row, name, problem);
            });
        }
        // A spawn's arguments are its properties too, so what they lose is reported there.
        for (_, arguments) in &mut state.spawns {
            clear_lost(arguments, |_, _| {});
        }
        for (_, properties) in &mut state.group_properties {
            clear_lost(properties, |name, problem| {
                losses.of_property(None, name, problem);
            });
        }
        Ok(state)
    }

    /// GUIDs for a clone. Those in a spawned prefab derive from their root's, as a hot reload
    /// expects.
    pub(super) fn fresh_guids(
        &mut self,
        snapshot: &Snapshot,
        state: &SavedState,
    ) -> Result<Vec<Guid>, Error> {
        let ledger = self.ledger_mut();
        let saved = &snapshot.entry;
        let mut derived = foldhash::HashMap::default();
        for &(instance, _) in &state.spawns {
            let name = &snapshot.head.prefabs[saved.group_of(instance).prefab as usize];
            let prefab = ledger
                .packs
                .recall(name)
                .and_then(|prefab| ledger.packs.locate(prefab));
            let (Some(prefab), Some(root)) = (prefab, saved.instance(instance).row) else {
                continue;
            };
            let entry = prefab.entry()?;
            let old_root = Some(saved.guid(root, None));
            let new_root = Some(ledger.objects.fresh_guid());
            for row in entry.rows() {
                derived.insert(entry.guid(row, old_root), entry.guid(row, new_root));
            }
        }
        let fresh = |old| {
            derived
                .remove(old)
                .unwrap_or_else(|| ledger.objects.fresh_guid())
        };
        Ok(saved.guids().iter().map(fresh).collect())
    }

    /// Migrates a snapshot's entry, and gives its rows these GUIDs.
    pub(super) fn migrate(
        &self,
        matching: &Matching<'_>,
        guids: &[Guid],
        losses: &mut Losses<'_>,
    ) -> Result<Migrated, Error> {
        let saved = &matching.snapshot.entry;
        let lookup = Surviving {
            stage: self,
            matching,
        };
        let mut readers = matching.snapshot.column_readers(&matching.handles, &lookup);
        let columns = saved.tables.columns.iter();
        let present: Vec<_> = columns
            .map(|column| present_type(&self.host, &saved.schema, saved.ty(column.ty)))
            .collect();
        let check_asset = |source: &AssetSource| self.host.check_asset(source);
        let mut migration = Migration::new(matching, losses, &check_asset);
        for row in saved.rows() {
            let mut values = Vec::new();
            for &column in saved.layout(row) {
                // The values of a lost object are read too, to get past them.
                let ty = saved.column_type(column);
                let value = Dynamic::new(&saved.schema).read(ty, &mut readers[column as usize])?;
                if matching.is_lost(row) {
                    continue;
                }
                match present[column as usize] {
                    Ok(component) => values.push((component, value)),
                    Err(problem) => migration.losses.of_component(
                        row,
                        &saved.schema.spell(ty),
                        String::new(),
                        problem.to_owned(),
                    ),
                }
            }
            let current = match matching.existing(row) {
                Some(object) if matching.follows_level(row) => self.copy_components(object)?,
                _ => Vec::new(),
            };
            migration.add_components(row, values, current)?;
            migration.add_object(row, guids[row.place()]);
        }
        let packs = &self.ledger().packs;
        let names = matching.snapshot.head.prefabs.iter();
        migration.finish(
            names
                .map(|name| packs.recall(name).unwrap_or(PrefabRef::NONE))
                .collect(),
        )
    }
}

type CheckAsset<'a> = &'a dyn Fn(&AssetSource) -> Result<(), Error>;

/// Writes a saved entry again, row by row.
struct Migration<'a, 'l> {
    matching: &'a Matching<'a>,
    losses: &'a mut Losses<'l>,
    check_asset: CheckAsset<'a>,
    assembly: Assembly,
    links: PlaceholderLinks,
    /// What each saved string is in the assembly.
    strings: Vec<StringIndex>,
}

impl<'a, 'l> Migration<'a, 'l> {
    fn new(
        matching: &'a Matching<'a>,
        losses: &'a mut Losses<'l>,
        check_asset: CheckAsset<'a>,
    ) -> Self {
        let mut assembly = Assembly::default();
        let saved = matching.snapshot.entry.tables.strings.iter();
        let strings = saved.map(|text| assembly.tables.string(text)).collect();
        Self {
            matching,
            losses,
            check_asset,
            assembly,
            links: PlaceholderLinks::default(),
            strings,
        }
    }

    /// `current` has the components of a level's object, which supply the fields and the
    /// components that it has gained since the save.
    fn add_components(
        &mut self,
        row: Row,
        values: Vec<(&'static Registration, Value)>,
        mut current: Components,
    ) -> Result<(), Error> {
        for (component, value) in values {
            let found = current
                .iter()
                .position(|live| live.component_type() == component);
            let same = found.map(|found| current.remove(found));
            self.add_component(row, component, &value, same.as_deref())?;
        }
        let removed = &self.matching.changes(row).removed;
        for gained in current {
            let ty = gained.component_type();
            if !removed
                .iter()
                .any(|name| name == ty.name || registry::named_or_renamed(name).contains(&ty))
            {
                self.assembly.copy_component(&*gained, &mut self.links)?;
            }
        }
        Ok(())
    }

    /// Fits a saved value to its type. If that fails, the object keeps `current`, or has none.
    fn add_component(
        &mut self,
        row: Row,
        component: &'static Registration,
        value: &Value,
        current: Option<&dyn AnyComponent>,
    ) -> Result<(), Error> {
        let fallback = current.map(AnyComponent::to_value).transpose()?;
        let (schema, ty) = component.schema();
        let mut misfits = Vec::new();
        self.assembly
            .component(component, &mut self.links, |writer| {
                let mut fitter = Fitter::new(schema, writer);
                fitter.check_asset = self.check_asset;
                let written = fitter.write(ty, value, fallback.as_ref());
                misfits = fitter.losses;
                let Err(mut failure) = written else {
                    return true;
                };
                failure.problem += ", so the component is not restored";
                misfits.push(*failure);
                if let Some(current) = current {
                    current.write_erased(writer);
                }
                current.is_some()
            })?;
        for misfit in misfits {
            self.losses
                .of_component(row, component.name, misfit.field, misfit.problem);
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

    fn finish(mut self, prefabs: Vec<PrefabRef>) -> Result<Migrated, Error> {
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
        Ok(Migrated {
            entry: Entry::new(saved.name.clone(), tables, schema, opaque, prefabs, &limits)?,
            types,
            outside: self.links.outside,
        })
    }
}

/// The game's type for a saved one. Of several with its name, it is the one that has not changed.
fn present_type(
    host: &impl View,
    schema: &Schema,
    saved: TypeIndex,
) -> Result<&'static Registration, &'static str> {
    let mut candidates =
        registry::stored_as(host, &schema.spell(saved), schema.reflected_path(saved));
    if candidates.is_empty() {
        return Err("the game has no such component");
    }
    if candidates.len() > 1 {
        candidates.retain(|candidate| {
            let (game, present) = candidate.schema();
            difference(schema, saved, game, present).is_none()
        });
    }
    match candidates[..] {
        [only] => Ok(only),
        _ => Err("the game has several components of this name"),
    }
}

/// Makes the lost references in properties name nothing. `report` gets each one's property and
/// problem.
fn clear_lost(properties: &mut Properties, mut report: impl FnMut(&str, &str)) {
    for (name, value) in properties {
        value.for_each_leaf(&mut |leaf| {
            let Some(problem) = leaf.why_lost() else {
                return;
            };
            report(name, problem);
            *leaf = match leaf {
                Value::Object(_) => ObjectHandle::DEAD.into(),
                _ => PrefabRef::NONE.into(),
            };
        });
    }
}
