//! Takes objects out of a world, for a save or a clone.

use foldhash::{HashMap, HashSet};
use scenebake_core::codec::PrefabName;
use scenebake_core::format::{
    Changes, Entry, EntryInstance, Header, Outside, SaveHead, SavedObject, SavedScene, SavedState,
    SnapshotParts,
};
use scenebake_core::index::{InstanceIndex, Row, StringIndex};
use scenebake_core::rules::Hierarchy;

use super::assembly::Assembly;
use super::links::{CaptureLinks, Lasting};
use crate::state::{Details, Scene};
use crate::{
    Error, Group, Guid, Instance, InstanceId, ObjectHandle, PrefabRef, Save, SceneId,
    SchemaBuilder, Stage, View,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    World,
    Part,
    /// A part that stays in this world, so that what it refers to needs no GUID. It takes no keys
    /// along.
    Clone,
}

/// An object as its scene has it.
#[derive(Clone, Copy)]
struct Authored<'a> {
    entry: &'a Entry,
    row: Row,
}

struct Capture<'a, H> {
    stage: &'a Stage<H>,
    extent: Extent,
    links: CaptureLinks<'a, H>,
    assembly: Assembly,
    head: SaveHead,
    state: SavedState,
    /// What the head's scenes are in the world.
    scenes: Vec<SceneId>,
    authored: HashMap<Guid, Authored<'a>>,
    instances: HashMap<InstanceId, InstanceIndex>,
    groups: HashMap<(Option<PrefabRef>, &'a str), u32>,
}

impl<H: View> Stage<H> {
    /// Saves every object, with the loaded scenes, the group properties and the current part.
    ///
    /// In an engine it saves the objects that scenebake made or [adopted](Self::adopt), and their
    /// scene components.
    pub fn save(&self) -> Result<Save, Error> {
        Save::new(self.capture(&self.roots(), Extent::World)?)
    }

    /// Saves some objects with their descendants, and the members of their instances wherever
    /// those are.
    pub fn save_objects(
        &self,
        objects: impl IntoIterator<Item = impl Into<ObjectHandle>>,
    ) -> Result<Save, Error> {
        let objects = objects.into_iter().map(|object| self.alive(object));
        let tops = self.with_members(objects.collect::<Result<_, _>>()?);
        Save::new(self.capture(&tops, Extent::Part)?)
    }

    /// The topmost of the objects and of the members that have left their subtrees, in scene order.
    pub(super) fn with_members(&self, mut pending: Vec<ObjectHandle>) -> Vec<ObjectHandle> {
        let mut all = HashSet::default();
        let mut tops = Vec::new();
        while let Some(top) = pending.pop() {
            if all.contains(&top) {
                continue;
            }
            tops.push(top);
            for object in self.subtree(top) {
                if all.insert(object)
                    && let Some(instance) = self.instantiating(object)
                {
                    pending.extend(instance.members());
                }
            }
        }
        tops.retain(|&top| self.parent(top).is_none_or(|parent| !all.contains(&parent)));
        tops.sort_by(|&a, &b| self.live().scene_order(a, b));
        tops
    }

    pub(super) fn capture(
        &self,
        tops: &[ObjectHandle],
        extent: Extent,
    ) -> Result<SnapshotParts, Error> {
        let all = tops.iter().flat_map(|&top| self.subtree(top));
        let objects: Vec<_> = all.filter(|&object| self.guid(object).is_some()).collect();
        let rows = objects.iter().copied().zip(Row::all(objects.len()));
        let mut capture = Capture {
            stage: self,
            extent,
            links: CaptureLinks {
                rows: rows.clone().collect(),
                lasting: Lasting { stage: self },
                outside: (extent == Extent::Clone).then(Outside::default),
            },
            assembly: Assembly::default(),
            head: SaveHead {
                whole: extent == Extent::World,
                ..SaveHead::default()
            },
            state: SavedState::default(),
            scenes: Vec::new(),
            authored: HashMap::default(),
            instances: HashMap::default(),
            groups: HashMap::default(),
        };
        capture.add_scenes(tops)?;
        for (object, row) in rows {
            capture.add_object(object, row)?;
        }
        if extent == Extent::World {
            capture.add_world_state();
        }
        capture.finish()
    }
}

impl<'a, H: View> Capture<'a, H> {
    fn add_scenes(&mut self, tops: &[ObjectHandle]) -> Result<(), Error> {
        let stage = self.stage;
        let used: HashSet<_> = tops.iter().filter_map(|&top| stage.scene_of(top)).collect();
        for scene in stage.ledger().scenes.all() {
            if self.extent == Extent::World || used.contains(&scene.id) {
                self.add_scene(scene)?;
            }
        }
        self.head.active_scene = self.scene_number(stage.active_scene());
        Ok(())
    }

    fn add_scene(&mut self, scene: &Scene) -> Result<(), Error> {
        let stage = self.stage;
        let source = scene
            .source
            .and_then(|source| stage.ledger().packs.locate(source));
        let mut despawned = Vec::new();
        // A clone is never compared with its scene.
        if let Some(source) = source
            && self.extent != Extent::Clone
        {
            let entry = source.entry()?;
            self.authored.reserve(entry.rows().len());
            for (row, &guid) in entry.rows().zip(entry.guids()) {
                self.authored.insert(guid, Authored { entry, row });
                if self.extent == Extent::World && stage.by_guid(guid).is_none() {
                    despawned.push(guid);
                }
            }
        }
        self.head.scenes.push(SavedScene {
            name: scene.name.clone(),
            source: source.map(|source| source.lasting_name()),
            despawned,
        });
        self.scenes.push(scene.id);
        Ok(())
    }

    fn scene_number(&self, scene: Option<SceneId>) -> Option<u32> {
        let number = self.scenes.iter().position(|&saved| Some(saved) == scene)?;
        Some(number as u32)
    }

    fn add_object(&mut self, object: ObjectHandle, row: Row) -> Result<(), Error> {
        let stage = self.stage;
        let details = stage.details(object).expect("it is alive");
        let guid = stage.guid(object).expect("only those with one are taken");
        let mut types = Vec::new();
        stage.try_each_component(object, |component| {
            types.push(component.type_name());
            self.assembly.copy_component(component, &mut self.links)
        })?;
        let header = self.header(object, &details);
        let parent = self.parent_row(object, row);
        let member_of = self.add_instance(stage.instance(object))?;
        if let Some(own) = self.add_instance(stage.instantiating(object))? {
            self.assembly.tables.set_instantiator(own, row);
        }
        let scene = match parent {
            Some(_) => None,
            None => self.scene_number(stage.scene_of(object)),
        };
        let authored = self.authored.get(&guid);
        let changes = authored.map(|&authored| self.changes(object, &header, types, authored));
        self.head.objects.push(SavedObject {
            scene,
            owner: details.owner,
            prefab_type: details.prefab_type.map(str::to_owned),
            changes,
        });
        self.assembly
            .tables
            .add_object(&header, guid, parent, member_of);
        Ok(())
    }

    fn header(&mut self, object: ObjectHandle, details: &Details<&str>) -> Header {
        let host = &self.stage.host;
        let key = match self.extent {
            Extent::Clone => "",
            Extent::World | Extent::Part => self.stage.key(object).expect("it is alive"),
        };
        let tables = &mut self.assembly.tables;
        Header {
            name: tables.string(&host.name(object)),
            key: tables.string(key),
            tag: tables.string(details.tag),
            layer: details.layer,
            active: host.is_active(object),
            persistent: details.persistent && host.parent(object).is_none(),
            part: details.part,
            layout: 0,
            transform: host.transform(object),
        }
    }

    /// The row of an object's parent. A parent that is not taken along is noted in the state.
    fn parent_row(&mut self, object: ObjectHandle, row: Row) -> Option<Row> {
        let parent = self.stage.host.parent(object)?;
        let parent_row = self.links.rows.get(&parent).copied();
        if parent_row.is_none() {
            self.state.parents.push((row, parent));
        }
        parent_row
    }

    /// How an object, which has components of these types, differs from what its scene says.
    fn changes(
        &self,
        object: ObjectHandle,
        now: &Header,
        mut types: Vec<&str>,
        authored: Authored<'_>,
    ) -> Changes {
        let Authored { entry, row } = authored;
        let mut removed = Vec::new();
        for &column in entry.layout(row) {
            let name = entry.schema.spell(entry.column_type(column));
            // Each live component accounts for one of the scene's.
            if let Some(found) = types.iter().position(|&ty| ty == name) {
                types.swap_remove(found);
            } else {
                removed.push(name);
            }
        }
        let then = entry.header(row);
        let differs = |now: StringIndex, then: StringIndex| {
            self.assembly.tables.text(now) != entry.text(then)
        };
        let parent = self
            .stage
            .parent(object)
            .and_then(|parent| self.stage.guid(parent));
        Changes {
            moved: now.transform != then.transform,
            reparented: parent != entry.parent(row).map(|parent| entry.guid(parent, None)),
            renamed: differs(now.name, then.name),
            fields: differs(now.key, then.key)
                || differs(now.tag, then.tag)
                || now.layer != then.layer
                || now.active != then.active
                || now.persistent != then.persistent
                || now.part != then.part,
            removed,
        }
    }

    /// Adds an instance and those around it, unless they are there, and returns its index. A clone
    /// is a member only of instances that are cloned along.
    fn add_instance(
        &mut self,
        instance: Option<Instance<'a, H>>,
    ) -> Result<Option<InstanceIndex>, Error> {
        let is_taken = |instance: &Instance<'a, H>| {
            self.extent != Extent::Clone
                || instance
                    .instantiator()
                    .is_some_and(|root| self.links.rows.contains_key(&root))
        };
        let chain: Vec<_> = std::iter::successors(instance, Instance::outer)
            .take_while(is_taken)
            .collect();
        let mut outer = None;
        for instance in chain.iter().rev() {
            outer = Some(match self.instances.get(&instance.id()) {
                Some(&index) => index,
                None => self.add_new_instance(instance, outer)?,
            });
        }
        Ok(outer)
    }

    fn add_new_instance(
        &mut self,
        instance: &Instance<'a, H>,
        outer: Option<InstanceIndex>,
    ) -> Result<InstanceIndex, Error> {
        let group = self.add_group(&instance.group());
        // A save has its properties in the state, and none in the tables.
        let index = self.assembly.tables.add_instance(EntryInstance {
            row: None,
            outer,
            group,
            properties_end: 0,
        });
        self.instances.insert(instance.id(), index);
        self.state.properties.push(instance.properties()?);
        if let Some(arguments) = instance.spawn_arguments()? {
            self.state.spawns.push((index, arguments));
        }
        Ok(index)
    }

    fn add_group(&mut self, group: &Group<'a, H>) -> u32 {
        let key = (group.prefab(), group.name());
        if let Some(&number) = self.groups.get(&key) {
            return number;
        }
        let packs = &self.stage.ledger().packs;
        let lasting = group.prefab().and_then(|prefab| packs.lasting_name(prefab));
        let prefab = self.head.prefabs.len() as u32;
        self.head
            .prefabs
            .push(lasting.unwrap_or_else(|| PrefabName {
                name: group.name().to_owned(),
                ..PrefabName::default()
            }));
        let name = self.assembly.tables.string(group.name());
        let number = self.assembly.tables.add_group(name, prefab);
        self.groups.insert(key, number);
        number
    }

    fn add_world_state(&mut self) {
        let ledger = self.stage.ledger();
        for (prefab, properties) in ledger.groups.iter() {
            if let Some(name) = ledger.packs.lasting_name(prefab) {
                self.state.group_properties.push((name, properties.clone()));
            }
        }
        self.state.current_part = self.stage.current_part();
    }

    fn finish(mut self) -> Result<SnapshotParts, Error> {
        let state = self.state.encode(&mut self.links)?;
        let (tables, components) = self.assembly.finish();
        let mut builder = SchemaBuilder::default();
        let types = components
            .iter()
            .map(|component| component.describe(&mut builder))
            .collect();
        Ok(SnapshotParts {
            head: self.head,
            schema: builder.schema,
            types,
            state,
            tables,
            outside: self.links.outside.unwrap_or_default(),
        })
    }
}
