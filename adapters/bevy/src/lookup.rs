//! Looking objects up from a system, beside its own queries.

use std::ops::ControlFlow;

use bevy_ecs::archetype::Archetypes;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::Components;
use bevy_ecs::entity::Entities;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{
    ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use bevy_transform::components::GlobalTransform;
use scenebake::host::engines::ChildLists;
use scenebake::host::{Assets, Ledger, Registration, Resources, Tree, Visitor};
use scenebake::{
    AnyComponent, Error, Group, Guid, Instance, NameSearch, ObjectHandle, SceneId, Spawnable, Stage,
};

use crate::InactiveAncestor;
use crate::host::{Records, from_bevy, identity};

/// A system parameter that answers keys, GUIDs, paths, names and instances, as a [`Stage`] does.
///
/// It reads `Name`, `ChildOf`, `Children` and `GlobalTransform`, so the system may change any other
/// component, `Transform` included.
pub struct Scenes<'w, 's> {
    stage: Stage<Lookup<'w, 's>>,
}

impl<'w, 's> Scenes<'w, 's> {
    /// The object with a key.
    pub fn by_key(&self, key: &str) -> Option<Entity> {
        self.stage.by_key(key).map(Entity::from)
    }

    /// The object with a GUID.
    pub fn by_guid(&self, guid: Guid) -> Option<Entity> {
        self.stage.by_guid(guid).map(Entity::from)
    }

    /// The object that a path means from an object.
    ///
    /// # Errors
    /// The path breaks the syntax, or `from` is dead.
    pub fn search(
        &self,
        from: impl Into<ObjectHandle>,
        path: &str,
    ) -> Result<Option<Entity>, Error> {
        Ok(self.stage.search(from.into(), path)?.map(Entity::from))
    }

    /// The object that a path means from the top.
    ///
    /// # Errors
    /// The path breaks the syntax.
    pub fn search_from_top(&self, path: &str) -> Result<Option<Entity>, Error> {
        Ok(self.stage.search(None, path)?.map(Entity::from))
    }

    /// Starts a lookup by the name rule. `nearest` goes by `GlobalTransform`, so it sees where
    /// objects were when Bevy last computed that.
    pub fn named<'a>(&'a self, name: &'a str) -> NameSearch<'a, Lookup<'w, 's>> {
        self.stage.named(name)
    }

    /// See [`Stage::instance`].
    pub fn instance(
        &self,
        member: impl Into<ObjectHandle>,
    ) -> Option<Instance<'_, Lookup<'w, 's>>> {
        self.stage.instance(member)
    }

    /// See [`Stage::instantiating`].
    pub fn instantiating(
        &self,
        instantiator: impl Into<ObjectHandle>,
    ) -> Option<Instance<'_, Lookup<'w, 's>>> {
        self.stage.instantiating(instantiator)
    }

    /// See [`Stage::group`].
    pub fn group(&self, prefab: impl Spawnable) -> Result<Group<'_, Lookup<'w, 's>>, Error> {
        self.stage.group(prefab)
    }

    /// An object's GUID.
    pub fn guid(&self, object: impl Into<ObjectHandle>) -> Option<Guid> {
        self.stage.guid(object)
    }

    /// An object's key, which is empty if it has none.
    pub fn key(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        self.stage.key(object)
    }

    /// An object's tag.
    pub fn tag(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        self.stage.tag(object)
    }

    /// An object's layer.
    pub fn layer(&self, object: impl Into<ObjectHandle>) -> Option<i32> {
        self.stage.layer(object)
    }

    /// The scene that an object is in.
    pub fn scene_of(&self, object: impl Into<ObjectHandle>) -> Option<SceneId> {
        self.stage.scene_of(object)
    }

    /// See [`Stage::is_restored`].
    pub fn is_restored(&self, object: impl Into<ObjectHandle>) -> bool {
        self.stage.is_restored(object)
    }

    /// A scene, if it is loaded.
    pub fn loaded(&self, scene: impl Spawnable) -> Option<SceneId> {
        self.stage.loaded(scene)
    }
}

#[allow(
    unsafe_code,
    reason = "Bevy's derive cannot put a parameter inside a `Stage`"
)]
// SAFETY: each method hands over to that of `Lookup`, which is all that this holds.
unsafe impl SystemParam for Scenes<'_, '_> {
    type State = <Lookup<'static, 'static> as SystemParam>::State;
    type Item<'w, 's> = Scenes<'w, 's>;

    fn init_state(world: &mut World) -> Self::State {
        Lookup::init_state(world)
    }

    fn init_access(
        state: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Lookup::init_access(state, meta, access, world);
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Scenes<'w, 's>, SystemParamValidationError> {
        // SAFETY: the caller has granted the access that `Lookup` asked for.
        let host = unsafe { Lookup::get_param(state, meta, world, tick) }?;
        Ok(Scenes {
            stage: Stage { host },
        })
    }
}

#[allow(unsafe_code, reason = "as above")]
// SAFETY: the bound says that what it holds only reads.
unsafe impl<'w, 's> ReadOnlySystemParam for Scenes<'w, 's> where Lookup<'w, 's>: ReadOnlySystemParam {}

/// The part of Bevy's world that [`Scenes`] reads.
#[derive(SystemParam)]
pub struct Lookup<'w, 's> {
    records: Option<Res<'w, Records>>,
    entities: &'w Entities,
    archetypes: &'w Archetypes,
    components: &'w Components,
    names: Query<'w, 's, (Entity, &'static Name), Allow<Disabled>>,
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    poses: Query<'w, 's, &'static GlobalTransform, Allow<Disabled>>,
    inactive: Query<'w, 's, (), (With<Disabled>, Without<InactiveAncestor>)>,
}

impl Tree for Lookup<'_, '_> {
    type Name<'a>
        = &'a str
    where
        Self: 'a;

    fn ledger(&self) -> &Ledger {
        Records::ledger_of(self.records.as_deref())
    }

    fn contains(&self, object: ObjectHandle) -> bool {
        self.entities.contains_spawned(object.into())
    }

    fn name(&self, object: ObjectHandle) -> &str {
        let found = self.names.get(object.into());
        found.map_or("", |(_, name)| name.trim())
    }

    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle> {
        let parent = self.parents.get(object.into()).ok()?.parent().into();
        self.contains(parent).then_some(parent)
    }

    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle> {
        let listed = (0..).map_while(|place| self.child_at(object, place));
        listed.filter(|&child| self.contains(child)).collect()
    }

    fn sibling_rank(&self, object: ObjectHandle, parent: ObjectHandle) -> u64 {
        self.place_among_siblings(object, parent)
    }

    fn each_in_subtree(
        &self,
        root: ObjectHandle,
        visit: Visitor<'_, ObjectHandle>,
    ) -> ControlFlow<()> {
        self.walk(root, visit)
    }

    fn transform(&self, object: ObjectHandle) -> scenebake::Transform {
        let pose = |object: ObjectHandle| self.poses.get(object.into()).ok().copied();
        let frame = self.parent(object).and_then(pose).unwrap_or_default();
        let local = pose(object).map(|own| own.reparented_to(&frame));
        from_bevy(local.unwrap_or_default())
    }

    fn is_active(&self, object: ObjectHandle) -> bool {
        !self.inactive.contains(object.into())
    }

    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        for (entity, own) in &self.names {
            if own.trim() == name {
                visit(entity.into())?;
            }
        }
        ControlFlow::Continue(())
    }
}

impl scenebake::host::Components for Lookup<'_, '_> {
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool {
        let id = identity(component).and_then(|ty| self.components.get_id(ty.inserted));
        let location = self.entities.get_spawned(object.into()).ok();
        id.zip(location)
            .is_some_and(|(id, location)| self.archetypes[location.archetype_id].contains(id))
    }

    /// The system may be changing them, and no method of [`Scenes`] asks.
    fn each_component(&self, _: ObjectHandle, _: &mut dyn FnMut(&dyn AnyComponent)) {}
}

impl Resources for Lookup<'_, '_> {}

impl Assets for Lookup<'_, '_> {}

impl ChildLists for Lookup<'_, '_> {
    fn child_at(&self, parent: ObjectHandle, place: usize) -> Option<ObjectHandle> {
        let children = self.children.get(parent.into()).ok()?;
        children.get(place).map(|&child| child.into())
    }
}
