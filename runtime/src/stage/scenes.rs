//! Loading and unloading scenes and layers.

use foldhash::HashSet;

use super::late::Surroundings;
use super::ledger::{Ledger, Origin};
use super::live::Live;
use super::{Host, Placement, Plan, Spawnable, Spawned, Stage, View};
use crate::{Error, ObjectHandle, Pack, PrefabRef};
use scenebake_core::format::NONE;
use scenebake_core::rules::Hierarchy;

/// Names a scene for as long as it is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SceneId(u64);

impl SceneId {
    pub(crate) const NONE: Self = Self(0);
}

pub(crate) struct Scene {
    pub id: SceneId,
    pub name: String,
    /// `None` for one that the game made.
    pub source: Option<PrefabRef>,
}

impl Ledger {
    pub(crate) fn scene(&self, id: SceneId) -> Option<&Scene> {
        self.scenes.iter().find(|scene| scene.id == id)
    }

    pub(crate) fn scene_from(&self, source: PrefabRef) -> Option<SceneId> {
        self.scenes
            .iter()
            .find(|scene| scene.source == Some(source))
            .map(|scene| scene.id)
    }

    pub(crate) fn new_scene_id(&mut self) -> SceneId {
        self.scenes_made += 1;
        SceneId(self.scenes_made)
    }

    pub(crate) fn add_scene(&mut self, scene: Scene) {
        self.active_scene.get_or_insert(scene.id);
        self.scenes.push(scene);
    }

    pub(crate) fn retain_scenes(&mut self, keep: impl Fn(SceneId) -> bool) {
        self.scenes.retain(|scene| keep(scene.id));
        self.active_scene = self
            .active_scene
            .filter(|&active| keep(active))
            .or(self.scenes.first().map(|scene| scene.id));
    }
}

impl<H: View> Stage<H> {
    /// The scenes and layers that are loaded, in the order in which they were.
    pub fn scenes(&self) -> Vec<SceneId> {
        self.host
            .ledger()
            .scenes
            .iter()
            .map(|scene| scene.id)
            .collect()
    }

    /// A loaded scene's name.
    pub fn scene_name(&self, scene: SceneId) -> Option<&str> {
        self.host
            .ledger()
            .scene(scene)
            .map(|scene| scene.name.as_str())
    }

    /// The loaded scene or layer that comes from an asset.
    pub fn loaded(&self, asset: impl Spawnable) -> Option<SceneId> {
        self.host.ledger().scene_from(self.prefab_ref(asset).ok()?)
    }

    /// The scene that new objects go into: the first that was loaded, unless another was chosen.
    pub fn active_scene(&self) -> Option<SceneId> {
        self.host.ledger().active_scene
    }

    /// The scene that an object is unloaded with: that of its top-level ancestor. A persistent object has none once
    /// its own scene is gone.
    pub fn scene_of(&self, object: impl Into<ObjectHandle>) -> Option<SceneId> {
        let (ledger, object) = (self.host.ledger(), self.alive(object).ok()?);
        let top = Live(&self.host)
            .lineage(object)
            .filter_map(|object| ledger.details(object))
            .last()?;
        top.scene.filter(|&scene| ledger.scene(scene).is_some())
    }

    /// The object with a label `id` in what a spawn made. Generated code has fields for these, which need no lookup.
    pub fn labelled(&self, spawned: Spawned, label: &str) -> Option<ObjectHandle> {
        let ledger = self.host.ledger();
        let (source, root_guid) = match spawned.is_scene {
            true => (ledger.scene(spawned.scene)?.source?, None),
            false => (
                self.instantiating(spawned.root)?.group().prefab()?,
                self.guid(spawned.root),
            ),
        };
        let (pack, index) = ledger.library.locate(source)?;
        let entry = pack.entry(index).ok()?;
        self.by_guid(entry.guid(entry.labelled(label)?, root_guid))
    }

    /// The objects that have no ancestor that scenebake knows of, in no order.
    pub(super) fn tops(&self) -> impl Iterator<Item = ObjectHandle> {
        let ledger = self.host.ledger();
        let is_top = move |object| {
            Live(&self.host)
                .lineage(object)
                .skip(1)
                .all(|above| ledger.details(above).is_none())
        };
        ledger
            .handles()
            .filter(move |&object| self.host.contains(object) && is_top(object))
    }

    fn outlives_scene(&self, object: ObjectHandle) -> bool {
        let top = Live(&self.host)
            .lineage(object)
            .filter_map(|object| self.host.ledger().details(object))
            .last();
        top.is_none_or(|top| top.persistent)
    }
}

impl<H: Host> Stage<H> {
    /// Loads a scene and its layers, beside those that are loaded. A layer that is loaded already is left alone.
    ///
    /// # Errors
    /// As [`spawn`](Self::spawn), and [`Error::AlreadyLoaded`].
    pub fn load_scene<S: Spawnable>(&mut self, scene: S) -> Result<S::Objects, Error> {
        self.spawn(scene)
    }

    /// Loads one scene or layer, without the layers that it lists.
    pub fn load_layer<S: Spawnable>(&mut self, layer: S) -> Result<S::Objects, Error> {
        let (pack, index) = self.locate_scene(&layer)?;
        self.load_scenes(layer, &pack, &[index], Placement::default(), false)
    }

    /// Replaces every object that is not persistent with a scene and its layers. If that fails, the old ones stay.
    pub fn change_scene<S: Spawnable>(&mut self, scene: S) -> Result<S::Objects, Error> {
        let (pack, index) = self.locate_scene(&scene)?;
        self.load_scenes(
            scene,
            &pack,
            &pack.with_layers(index),
            Placement::default(),
            true,
        )
    }

    /// Makes an empty scene.
    pub fn create_scene(&mut self, name: &str) -> SceneId {
        let ledger = self.host.ledger_mut();
        let id = ledger.new_scene_id();
        ledger.add_scene(Scene {
            id,
            name: name.to_owned(),
            source: None,
        });
        id
    }

    /// Despawns a scene's objects, but for the persistent ones, and those of the layers that no other scene lists.
    pub fn unload_scene(&mut self, scene: SceneId) -> Result<(), Error> {
        let ledger = self.host.ledger();
        let with_layers = |scene: &Scene| {
            let source = scene
                .source
                .and_then(|source| ledger.library.locate(source));
            let layers = source.into_iter().flat_map(|(pack, index)| {
                pack.with_layers(index)
                    .into_iter()
                    .map(|it| pack.reference(it))
            });
            layers
                .filter_map(|layer| ledger.scene_from(layer))
                .collect::<Vec<_>>()
        };
        let mut leaving = with_layers(ledger.scene(scene).ok_or(Error::StaleScene)?);
        let needed: Vec<_> = ledger
            .scenes
            .iter()
            .filter(|other| !leaving.contains(&other.id))
            .flat_map(with_layers)
            .collect();
        leaving.retain(|layer| !needed.contains(layer));
        leaving.push(scene);
        self.unload(&|owner| owner.is_some_and(|owner| leaving.contains(&owner)));
        Ok(())
    }

    /// Unloads one scene or layer, and leaves the layers that it lists.
    pub fn unload_layer(&mut self, layer: SceneId) -> Result<(), Error> {
        self.host.ledger().scene(layer).ok_or(Error::StaleScene)?;
        self.unload(&|owner| owner == Some(layer));
        Ok(())
    }

    /// Chooses the scene that new objects go into.
    pub fn set_active_scene(&mut self, scene: SceneId) -> Result<(), Error> {
        self.host.ledger().scene(scene).ok_or(Error::StaleScene)?;
        self.host.ledger_mut().active_scene = Some(scene);
        Ok(())
    }

    /// Makes an object a top-level one of a scene. It keeps its local transform.
    pub fn move_to_scene(
        &mut self,
        object: impl Into<ObjectHandle>,
        scene: SceneId,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        self.host.ledger().scene(scene).ok_or(Error::StaleScene)?;
        self.detach(object)?;
        self.host.ledger_mut().edit(object).scene = Some(scene);
        Ok(())
    }

    fn unload(&mut self, is_leaving: &dyn Fn(Option<SceneId>) -> bool) {
        let leaving: Vec<_> = self
            .tops()
            .filter(|&top| is_leaving(self.scene_of(top)) && !self.is_persistent(top))
            .collect();
        leaving
            .into_iter()
            .for_each(|top| self.despawn_if_alive(top));
        self.host
            .ledger_mut()
            .retain_scenes(|scene| !is_leaving(Some(scene)));
    }

    fn locate_scene<S: Spawnable>(&self, asset: &S) -> Result<(Pack, u32), Error> {
        let (pack, index) = self.locate(asset)?;
        let listing = pack.listing(index);
        if listing.is_scene {
            Ok((pack, index))
        } else {
            Err(Error::UnknownAsset(format!(
                "a scene `{}`: it is a prefab",
                listing.name
            )))
        }
    }

    /// Loads entries together. The first is the one that `asset` names.
    pub(super) fn load_scenes<S: Spawnable>(
        &mut self,
        mut asset: S,
        pack: &Pack,
        entries: &[u32],
        placement: Placement,
        replace: bool,
    ) -> Result<S::Objects, Error> {
        let leaving: HashSet<_> = match replace {
            true => self
                .host
                .ledger()
                .handles()
                .filter(|&it| self.host.contains(it) && !self.outlives_scene(it))
                .collect(),
            false => HashSet::default(),
        };
        let is_leaving = &|object| leaving.contains(&object);
        let (mut plans, mut first) = (Vec::new(), 0u32);
        for &index in entries {
            if !replace
                && self
                    .host
                    .ledger()
                    .scene_from(pack.reference(index))
                    .is_some()
            {
                if plans.is_empty() {
                    return Err(Error::AlreadyLoaded(pack.listing(index).name.clone()));
                }
                continue;
            }
            let limit = pack.limits().objects.min(u64::from(u32::MAX - 1));
            if u64::from(first) + u64::from(pack.entry(index)?.len()) > limit {
                return Err(Error::limit("objects", limit));
            }
            let ledger = self.host.ledger_mut();
            let origin = Origin {
                scene: Some(ledger.new_scene_id()),
                ..Origin::default()
            };
            let mut plan = ledger.scratch.plan_of(pack, index, origin, first)?;
            self.keep_survivors(&mut plan, is_leaving);
            self.place(&mut plan, &placement)?;
            first += plan.rows();
            plans.push(plan);
        }
        self.take_arguments(&mut plans[0], true, |arguments| asset.arguments(arguments))?;
        self.check_keys(
            plans.iter().flat_map(Plan::new_keys).map(|(_, key)| &**key),
            is_leaving,
        )?;
        self.prepare(
            &mut plans,
            Surroundings {
                is_leaving,
                ..Surroundings::STABLE
            },
            &mut asset.take_decoded(),
        )?;
        if replace {
            self.unload(&|_| true);
        }
        for plan in &plans {
            let Origin { source, scene, .. } = plan.origin;
            self.host.ledger_mut().add_scene(Scene {
                id: scene.unwrap_or(SceneId::NONE),
                name: plan.entry.name.clone(),
                source,
            });
        }
        self.commit_or_undo(&mut plans);
        let objects = plans[0].objects(true);
        plans.into_iter().for_each(|plan| self.recycle(plan));
        Ok(objects)
    }

    /// Uses the objects that are still alive from an earlier load, so that none is there twice.
    fn keep_survivors(&self, plan: &mut Plan, is_leaving: &dyn Fn(ObjectHandle) -> bool) {
        let (ledger, entry, source) = (self.host.ledger(), plan.entry.clone(), plan.origin.source);
        let may_be_earlier_load =
            |origin: &Origin| origin.source.is_none() || origin.source == source;
        let mut batches = ledger.open_batches();
        if !batches.any(|(_, batch, other)| {
            may_be_earlier_load(&batch.origin) || entry.has_persistent && other.has_persistent
        }) {
            return;
        }
        for row in 0..entry.len() {
            let parent = entry.rows[row as usize].parent;
            let goes_with_parent = parent != NONE && !plan.is_new(parent);
            let is_survivor = |&object: &ObjectHandle| {
                let origin = ledger
                    .row_of(object)
                    .map(|(batch, ..)| &ledger.batches[batch as usize].origin);
                let is_same = goes_with_parent
                    || entry.look(row).persistent
                    || origin.is_some_and(may_be_earlier_load);
                is_same && self.host.contains(object) && !is_leaving(object)
            };
            match ledger.with_guid(entry.guid(row, None)).find(is_survivor) {
                Some(object) => plan.keep(row, object),
                None if goes_with_parent => plan.keep(row, ObjectHandle::DEAD),
                None => {}
            }
        }
    }
}
