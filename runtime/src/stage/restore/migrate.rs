//! Brings saved values to the game's present definitions, and notes what does not fit.

use std::sync::Arc;

use super::{Mode, Restoration};
use crate::registry::{self, Registration};
use crate::stage::assembly::Assembly;
use crate::stage::save::{SavedState, Snapshot};
use crate::stage::{Host, Stage, View};
use crate::{Error, Guid, Limits, ObjectHandle, PrefabRef, ReadError, TypeIndex, Value};
use scenebake_core::codec::{Lookup, PrefabName, StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::{Entry, Look, Outside, StoredGroup};
use scenebake_core::schema::{Schema, Type, difference};
use scenebake_core::value::{Dynamic, Fitter};

/// Finds what a save names outside itself.
struct Surviving<'a, H> {
    stage: &'a Stage<H>,
    leaving: &'a foldhash::HashSet<ObjectHandle>,
}

impl<H: View> Lookup for Surviving<'_, H> {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        Ok(self
            .stage
            .by_guid(guid)
            .filter(|object| !self.leaving.contains(object))
            .unwrap_or(ObjectHandle::LOST))
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        Ok(self
            .stage
            .host
            .ledger()
            .library
            .recall(&name)
            .unwrap_or(PrefabRef::LOST))
    }
}

/// Stores placeholders as the rows that they stand for.
struct Rows(Outside);

impl WriteLinks for Rows {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        handle.placeholder_number().map_or_else(
            || self.0.object(handle),
            |row| StoredObject::Row(row as u32),
        )
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        self.0.prefab(prefab)
    }
}

/// The game's type for a saved one. Of several with its name, it is the one that has not changed.
fn present_type(schema: &Schema, saved: TypeIndex) -> Result<&'static Registration, &'static str> {
    let mut candidates = registry::named_or_renamed(&schema.spell(saved));
    let none = if candidates.is_empty() {
        "the game has no such component"
    } else {
        "the game has several components of this name"
    };
    if candidates.len() > 1 {
        candidates.retain(|it| difference(schema, saved, it.schema().0, it.schema().1).is_none());
    }
    if let [only] = candidates[..] {
        Ok(only)
    } else {
        Err(none)
    }
}

impl<H: Host> Stage<H> {
    pub(super) fn read_state(
        &self,
        restoration: &mut Restoration<'_>,
    ) -> Result<SavedState, Error> {
        let snapshot = restoration.snapshot;
        let mut state = snapshot.state(
            &restoration.targets,
            &Surviving {
                stage: self,
                leaving: &restoration.leaving,
            },
        )?;
        for &(row, _) in state
            .parents
            .iter()
            .filter(|(_, parent)| *parent == ObjectHandle::LOST)
        {
            restoration.lose(
                Some(row),
                "",
                String::new(),
                "its parent was not saved and does not exist".to_owned(),
            );
        }
        let instances = snapshot
            .entry
            .tables
            .instances
            .iter()
            .map(|instance| (instance.row, true))
            .zip(&mut state.properties);
        // A spawn's arguments are its properties too, so what they lose is reported there.
        let spawns = state
            .spawns
            .iter_mut()
            .map(|(_, arguments)| ((None, false), arguments));
        let groups = state
            .group_properties
            .iter_mut()
            .map(|(_, properties)| ((None, true), properties));
        for ((row, is_reported), properties) in instances.chain(spawns).chain(groups) {
            for (name, value) in properties {
                value.for_each_leaf(&mut |leaf| {
                    let Some(problem) = leaf.why_lost() else {
                        return;
                    };
                    if is_reported {
                        restoration.lose(row, "", name.clone(), format!("a property: {problem}"));
                    }
                    *leaf = if let Value::Object(_) = leaf {
                        ObjectHandle::DEAD.into()
                    } else {
                        PrefabRef::NONE.into()
                    };
                });
            }
        }
        Ok(state)
    }

    /// The snapshot's entry with every component encoded for the game's types.
    pub(super) fn migrate(
        &mut self,
        restoration: &mut Restoration<'_>,
        state: &SavedState,
    ) -> Result<(Entry, Vec<&'static Registration>, Outside), Error> {
        let (snapshot, saved) = (restoration.snapshot, &restoration.snapshot.entry);
        let guids: Vec<_> = match restoration.mode {
            Mode::Clone => self.fresh_guids(snapshot, state)?,
            _ => saved.guids().to_vec(),
        };
        let (targets, leaving) = (restoration.targets.clone(), restoration.leaving.clone());
        let lookup = Surviving {
            stage: self,
            leaving: &leaving,
        };
        let open = |column: &scenebake_core::format::StoredColumn| {
            (
                saved.ty(column.ty),
                present_type(&saved.schema, saved.ty(column.ty)),
            )
        };
        let types: Vec<_> = saved.tables.columns.iter().map(open).collect();
        let mut readers: Vec<_> = saved
            .tables
            .columns
            .iter()
            .map(|it| snapshot.reader(&it.values.bytes.0, &targets, &lookup))
            .collect();
        let (mut assembly, mut links) = (Assembly::new(), Rows(Outside::default()));
        let strings: Vec<_> = saved
            .tables
            .strings
            .iter()
            .map(|text| assembly.string(text))
            .collect();

        for row in 0..saved.len() {
            let mut values = Vec::new();
            for &column in saved.layout(row) {
                let (ty, present) = types[column as usize];
                let value = Dynamic::new(&saved.schema).read(ty, &mut readers[column as usize])?;
                match present {
                    _ if targets[row as usize] == ObjectHandle::LOST => {}
                    Ok(component) => values.push((component, value)),
                    Err(problem) => restoration.lose(
                        Some(row),
                        &saved.schema.spell(ty),
                        String::new(),
                        problem.to_owned(),
                    ),
                }
            }
            self.migrate_components(restoration, row, values, &mut assembly, &mut links)?;
            let (look, object) = (*saved.look(row), saved.rows[row as usize]);
            let [name, key, tag] =
                [look.name, look.key, look.tag].map(|text| strings[text as usize]);
            assembly.object(
                Look {
                    name,
                    key,
                    tag,
                    ..look
                },
                guids[row as usize],
                object.parent,
                object.instance,
            );
        }
        let renumbered = |group: &StoredGroup| StoredGroup {
            name: strings[group.name as usize],
            prefab: group.prefab,
            parameters: Vec::new(),
        };
        assembly.tables.groups = saved.tables.groups.iter().map(renumbered).collect();
        assembly
            .tables
            .instances
            .clone_from(&saved.tables.instances);
        let library = &self.host.ledger().library;
        let prefabs = snapshot
            .head
            .prefabs
            .iter()
            .map(|name| library.recall(name).unwrap_or_default())
            .collect();
        let (tables, components) = assembly.finish();
        // The columns' types are the game's own now, so the entry needs no schema of them.
        let (schema, types) = (
            Arc::new(Schema {
                types: vec![Type::Opaque],
            }),
            vec![TypeIndex(0); components.len()],
        );
        let mut limits = Limits::default();
        limits.objects = u64::MAX;
        Ok((
            Entry::new(saved.name.clone(), tables, schema, types, prefabs, &limits)?,
            components,
            links.0,
        ))
    }

    /// GUIDs for a clone. Those in a spawned prefab derive from their root's, as a hot reload expects.
    fn fresh_guids(&mut self, snapshot: &Snapshot, state: &SavedState) -> Result<Vec<Guid>, Error> {
        let (ledger, saved) = (self.host.ledger_mut(), &snapshot.entry);
        let mut derived = foldhash::HashMap::default();
        for instance in state
            .spawns
            .iter()
            .map(|(instance, _)| saved.tables.instances[*instance as usize])
        {
            let name = &snapshot.head.prefabs
                [saved.tables.groups[instance.group as usize].prefab as usize];
            let prefab = ledger
                .library
                .recall(name)
                .and_then(|prefab| ledger.library.locate(prefab));
            let Some(((pack, index), root)) = prefab.zip(instance.row) else {
                continue;
            };
            let (entry, old, new) = (
                pack.entry(index)?,
                saved.guid(root, None),
                ledger.fresh_guids.next(),
            );
            derived.extend(
                (0..entry.len())
                    .map(|row| (entry.guid(row, Some(old)), entry.guid(row, Some(new)))),
            );
        }
        Ok(saved
            .guids()
            .iter()
            .map(|old| {
                derived
                    .remove(old)
                    .unwrap_or_else(|| ledger.fresh_guids.next())
            })
            .collect())
    }

    /// An object of a level supplies the fields and the components that it has gained since the save.
    fn migrate_components(
        &self,
        restoration: &mut Restoration<'_>,
        row: u32,
        values: Vec<(&'static Registration, Value)>,
        assembly: &mut Assembly,
        links: &mut Rows,
    ) -> Result<(), Error> {
        let level_object = restoration
            .existing(row)
            .filter(|_| restoration.follows_level(row));
        let mut current = level_object
            .map(|object| self.copy_components(object))
            .transpose()?
            .unwrap_or_default();
        for (component, value) in values {
            let same = current
                .iter()
                .position(|it| it.component_type() == component)
                .map(|found| current.remove(found));
            let fallback = same.as_ref().map(|it| it.to_value()).transpose()?;
            let mut losses = Vec::new();
            assembly.component(component, links, |writer| {
                let (schema, ty) = component.schema();
                let mut fitter = Fitter::new(schema, writer);
                let failure = fitter.write(ty, &value, fallback.as_ref()).err();
                losses = fitter.losses;
                let Some(mut failure) = failure else {
                    return true;
                };
                failure.problem += ", so the component is not restored";
                losses.push(*failure);
                same.inspect(|it| it.write_erased(writer)).is_some()
            })?;
            losses.into_iter().for_each(|loss| {
                restoration.lose(Some(row), component.name, loss.field, loss.problem)
            });
        }
        let was_removed = |ty| {
            restoration
                .changes(row)
                .removed
                .iter()
                .any(|name| registry::named_or_renamed(name).contains(&ty))
        };
        current
            .iter()
            .filter(|gained| !was_removed(gained.component_type()))
            .try_for_each(|gained| assembly.copy_component(&**gained, links))
    }
}
