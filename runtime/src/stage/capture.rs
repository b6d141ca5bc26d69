//! Takes objects out of a world, for a save or a clone.

use foldhash::{HashMap, HashSet};

use super::assembly::Assembly;
use super::live::Live;
use super::save::{Changes, Head, SavedObject, SavedScene, SavedState};
use super::wire::Lasting;
use super::{Instance, InstanceId, Save, SceneId, Stage, View};
use crate::{Error, Guid, ObjectHandle, PrefabRef, SceneValue, SchemaBuilder, Writer};
use scenebake_core::codec::{Bytes, PrefabName, StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::{Entry, Look, NONE, Outside, StoredGroup, StoredInstance, Tables};
use scenebake_core::rules::Hierarchy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    World,
    Part,
    /// A part that stays in this world, so that what it refers to needs no GUID. It takes no keys along.
    Clone,
}

struct Links<'a, H> {
    rows: HashMap<ObjectHandle, u32>,
    lasting: Lasting<'a, H>,
    outside: Option<Outside>,
}

impl<H: View> WriteLinks for Links<'_, H> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        match (self.rows.get(&handle), &mut self.outside) {
            (Some(&row), _) => StoredObject::Row(row),
            (None, Some(outside)) => outside.object(handle),
            (None, None) => self.lasting.object(handle),
        }
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        self.outside.as_mut().map_or_else(
            || self.lasting.prefab(prefab),
            |outside| outside.prefab(prefab),
        )
    }
}

struct Capture<'a, H> {
    stage: &'a Stage<H>,
    extent: Extent,
    links: Links<'a, H>,
    assembly: Assembly,
    head: Head,
    state: SavedState,
    scenes: Vec<SceneId>,
    /// Where the loaded scenes have each GUID.
    authored: HashMap<Guid, (&'a Entry, u32)>,
    instances: HashMap<InstanceId, u32>,
    groups: HashMap<(Option<PrefabRef>, &'a str), u32>,
}

impl<H: View> Stage<H> {
    /// Saves every object, with the loaded scenes, the group properties and the current part.
    ///
    /// In an engine it saves the objects that scenebake made or [adopted](Self::adopt), and their scene components.
    pub fn save(&self) -> Result<Save, Error> {
        let (head, tables, _) = self.capture(&self.roots(), Extent::World)?;
        Save::new(head, tables)
    }

    /// Saves some objects with their descendants, and the members of their instances wherever those are.
    pub fn save_objects(
        &self,
        objects: impl IntoIterator<Item = impl Into<ObjectHandle>>,
    ) -> Result<Save, Error> {
        let objects: Result<Vec<_>, _> = objects
            .into_iter()
            .map(|object| self.alive(object))
            .collect();
        let (head, tables, _) = self.capture(&self.with_members(objects?), Extent::Part)?;
        Save::new(head, tables)
    }

    /// The topmost of the objects and of the members that have left their subtrees, in scene order.
    pub(super) fn with_members(&self, mut pending: Vec<ObjectHandle>) -> Vec<ObjectHandle> {
        let (mut all, mut tops) = (HashSet::default(), Vec::new());
        while let Some(top) = pending.pop() {
            if !all.contains(&top) {
                tops.push(top);
                for object in self
                    .subtree(top)
                    .into_iter()
                    .filter(|&object| all.insert(object))
                {
                    pending.extend(
                        self.instantiating(object)
                            .iter()
                            .flat_map(Instance::members),
                    );
                }
            }
        }
        tops.retain(|&top| self.parent(top).is_none_or(|parent| !all.contains(&parent)));
        tops.sort_by(|&a, &b| Live(&self.host).scene_order(a, b));
        tops
    }

    pub(super) fn capture(
        &self,
        tops: &[ObjectHandle],
        extent: Extent,
    ) -> Result<(Head, Tables, Outside), Error> {
        let all = tops.iter().flat_map(|&top| self.subtree(top));
        let objects: Vec<_> = all.filter(|&object| self.guid(object).is_some()).collect();
        let rows = objects.iter().copied().zip(0..).collect();
        let mut capture = Capture {
            stage: self,
            extent,
            links: Links {
                rows,
                lasting: Lasting(self),
                outside: (extent == Extent::Clone).then(Outside::default),
            },
            assembly: Assembly::new(),
            head: Head {
                whole: extent == Extent::World,
                ..Head::default()
            },
            state: SavedState::default(),
            scenes: Vec::new(),
            authored: HashMap::default(),
            instances: HashMap::default(),
            groups: HashMap::default(),
        };
        capture.scenes(tops)?;
        (0..)
            .zip(objects)
            .try_for_each(|(row, object)| capture.object(row, object))?;
        capture.finish()
    }
}

impl<'a, H: View> Capture<'a, H> {
    fn scenes(&mut self, tops: &[ObjectHandle]) -> Result<(), Error> {
        let (stage, ledger, whole) = (
            self.stage,
            self.stage.host.ledger(),
            self.extent == Extent::World,
        );
        let used: HashSet<_> = tops.iter().filter_map(|&top| stage.scene_of(top)).collect();
        for scene in ledger
            .scenes
            .iter()
            .filter(|scene| whole || used.contains(&scene.id))
        {
            let source = scene
                .source
                .and_then(|source| ledger.library.locate(source));
            let mut despawned = Vec::new();
            if let Some((pack, index)) = source.filter(|_| self.extent != Extent::Clone) {
                let entry = &**pack.entry(index)?;
                self.authored.extend(
                    (0..)
                        .zip(entry.guids())
                        .map(|(row, &guid)| (guid, (entry, row))),
                );
                despawned.extend(
                    entry
                        .guids()
                        .iter()
                        .filter(|&&guid| whole && stage.by_guid(guid).is_none()),
                );
            }
            let source = source.map(|(pack, index)| pack.lasting_name(index));
            self.head.scenes.push(SavedScene {
                name: scene.name.clone(),
                source,
                despawned,
            });
            self.scenes.push(scene.id);
        }
        self.head.active_scene = self.scene_number(ledger.active_scene);
        Ok(())
    }

    fn scene_number(&self, scene: Option<SceneId>) -> Option<u32> {
        self.scenes
            .iter()
            .position(|&saved| Some(saved) == scene)
            .map(|number| number as u32)
    }

    fn object(&mut self, row: u32, object: ObjectHandle) -> Result<(), Error> {
        let (stage, host, is_clone) = (self.stage, &self.stage.host, self.extent == Extent::Clone);
        let (details, guid) = (
            stage.details(object).unwrap_or_default(),
            stage.guid(object).unwrap_or_default(),
        );
        let mut types = Vec::new();
        stage.try_each_component(object, |component| {
            types.push(component.type_name());
            self.assembly.copy_component(component, &mut self.links)
        })?;
        let look = Look {
            name: self.assembly.string(&host.name(object)),
            key: self
                .assembly
                .string(if is_clone { "" } else { details.key }),
            tag: self.assembly.string(details.tag),
            layer: details.layer,
            active: host.is_active(object),
            persistent: details.persistent && host.parent(object).is_none(),
            part: details.part,
            layout: 0,
            transform: host.transform(object),
        };
        let parent = host
            .parent(object)
            .and_then(|parent| self.links.rows.get(&parent).copied());
        self.state.parents.extend(
            host.parent(object)
                .filter(|_| parent.is_none())
                .map(|parent| (row, parent)),
        );
        let member_of = stage
            .instance(object)
            .map(|instance| self.instance(instance))
            .transpose()?
            .flatten();
        if let Some(own) = stage
            .instantiating(object)
            .map(|instance| self.instance(instance))
            .transpose()?
            .flatten()
        {
            self.assembly.tables.instances[own as usize].row = Some(row);
        }
        self.head.objects.push(SavedObject {
            scene: parent
                .is_none()
                .then(|| self.scene_number(stage.scene_of(object)))
                .flatten(),
            owner: details.owner,
            prefab_type: details.prefab_type.map(str::to_owned),
            changes: self
                .authored
                .get(&guid)
                .map(|&(entry, row)| self.changes(object, &look, types, entry, row)),
        });
        self.assembly.object(
            look,
            guid,
            parent.unwrap_or(NONE),
            member_of.unwrap_or(NONE),
        );
        Ok(())
    }

    fn changes(
        &self,
        object: ObjectHandle,
        now: &Look,
        mut types: Vec<&str>,
        entry: &Entry,
        row: u32,
    ) -> Changes {
        let (then, parent) = (entry.look(row), entry.rows[row as usize].parent);
        let differs =
            |now: u32, then: u32| self.assembly.tables.strings[now as usize] != *entry.text(then);
        let flags = |look: &Look| (look.layer, look.active, look.persistent, look.part);
        let authored = entry.layout(row).iter().map(|&column| {
            entry
                .schema
                .spell(entry.ty(entry.tables.columns[column as usize].ty))
        });
        let is_gone = |name: &String| {
            types
                .iter()
                .position(|ty| ty == name)
                .map(|found| types.swap_remove(found))
                .is_none()
        };
        Changes {
            moved: now.transform != then.transform,
            reparented: self.stage.parent(object).and_then(|it| self.stage.guid(it))
                != (parent != NONE).then(|| entry.guid(parent, None)),
            renamed: differs(now.name, then.name),
            fields: differs(now.key, then.key)
                || differs(now.tag, then.tag)
                || flags(now) != flags(then),
            removed: authored.filter(is_gone).collect(),
        }
    }

    /// An instance's number in the snapshot. A clone is a member only of instances that are cloned along.
    fn instance(&mut self, instance: Instance<'a, H>) -> Result<Option<u32>, Error> {
        let is_taken = |it: &Instance<'a, H>| {
            self.extent != Extent::Clone
                || it
                    .instantiator()
                    .is_some_and(|root| self.links.rows.contains_key(&root))
        };
        let chain: Vec<_> = std::iter::successors(Some(instance), Instance::outer)
            .take_while(is_taken)
            .collect();
        let mut outer = None;
        for instance in chain.into_iter().rev() {
            let next = self.instances.len() as u32;
            let number = *self.instances.entry(instance.id()).or_insert(next);
            if number == next {
                let group = self.group(instance.group().prefab(), instance.group().name());
                self.assembly.tables.instances.push(StoredInstance {
                    row: None,
                    outer,
                    group,
                    properties_end: 0,
                });
                self.state.properties.push(instance.properties()?);
                self.state.spawns.extend(
                    instance
                        .spawn_arguments()?
                        .map(|arguments| (number, arguments)),
                );
            }
            outer = Some(number);
        }
        Ok(outer)
    }

    fn group(&mut self, prefab: Option<PrefabRef>, name: &'a str) -> u32 {
        *self.groups.entry((prefab, name)).or_insert_with(|| {
            let lasting =
                prefab.and_then(|prefab| self.stage.host.ledger().library.lasting_name(prefab));
            self.head
                .prefabs
                .push(lasting.unwrap_or_else(|| PrefabName {
                    name: name.to_owned(),
                    ..PrefabName::default()
                }));
            let (name, number) = (
                self.assembly.string(name),
                self.assembly.tables.groups.len() as u32,
            );
            self.assembly.tables.groups.push(StoredGroup {
                name,
                prefab: number,
                parameters: Vec::new(),
            });
            number
        })
    }

    fn finish(mut self) -> Result<(Head, Tables, Outside), Error> {
        if self.extent == Extent::World {
            let ledger = self.stage.host.ledger();
            let groups = ledger.group_properties.iter();
            self.state.group_properties = groups
                .filter_map(|(&it, values)| {
                    Some((ledger.library.lasting_name(it)?, values.clone()))
                })
                .collect();
            self.state.current_part = self.stage.current_part();
        }
        let mut state = Vec::new();
        let mut writer = Writer::new(&mut state, &mut self.links);
        self.state.write(&mut writer);
        writer.finish()?;
        let (tables, types) = self.assembly.finish();
        let mut builder = SchemaBuilder::default();
        let types = types
            .iter()
            .map(|component| (component.describe)(&mut builder))
            .collect();
        Ok((
            Head {
                schema: builder.schema,
                types,
                state: Bytes(state),
                ..self.head
            },
            tables,
            self.links.outside.unwrap_or_default(),
        ))
    }
}
