//! Bevy's world as a host. Names, transforms and the hierarchy are Bevy's own, so the game may
//! change them directly.

use std::any::{Any, TypeId};
use std::ops::{ControlFlow, Deref};
use std::sync::LazyLock;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use foldhash::HashMap;
use scenebake::host::engines::{self, ChildLists, Edit, Identity, StoredTypes};
use scenebake::host::{
    AssetLinks, AssetSource, DataType, Ledger, Outline, Registration, SavedAsset, SharedAsset,
    ValueType, Visitor,
};
use scenebake::host::{
    Assets, AssetsMut, Components, ComponentsMut, Resources, ResourcesMut, Tree, TreeMut,
};
use scenebake::{AnyComponent, Error, Guid, ObjectHandle, Pack, Stage};

use crate::activity::{self, InactiveAncestor};
use crate::assets::{self, WorldAssets};
use crate::insert::Filling;
use crate::insert::gate::Gate;
use crate::reflected::{ReflectedComponent, Reflection};
use crate::{
    columns, converted, names, reflected, relationships, required, resources, saved_assets, saving,
};

/// Bevy's world, lent to a [`Stage`].
pub struct Bevy<W> {
    pub(crate) world: W,
}

/// The derived components that an entity can hold.
pub(crate) static DERIVED: LazyLock<StoredTypes> =
    LazyLock::new(|| StoredTypes::new(|component| Some(component.engines().bevy?.identity)));

/// The Rust types that stand for a component on an entity, if one can hold it.
pub(crate) fn identity(component: &Registration) -> Option<Identity> {
    let Some(reflected) = component.reflected() else {
        return Some(component.engines().bevy?.identity);
    };
    let ty = reflected.ty.info().type_id();
    Some(Identity {
        stored: ty,
        inserted: ty,
    })
}

#[derive(Resource, Default)]
pub(crate) struct Records {
    pub ledger: Ledger,
    /// Kept from one spawn to the next. A hook that spawns meanwhile makes another.
    pub filling: Option<Box<Filling>>,
    pub gate: Option<Gate>,
}

impl Records {
    /// A world gets its ledger when it is first changed.
    pub fn ledger_of(records: Option<&Self>) -> &Ledger {
        static EMPTY: LazyLock<Ledger> = LazyLock::new(Ledger::default);
        records.map_or_else(|| &*EMPTY, |records| &records.ledger)
    }
}

pub(crate) fn from_bevy(transform: Transform) -> scenebake::Transform {
    scenebake::Transform {
        position: transform.translation,
        rotation: transform.rotation,
        scale: transform.scale,
    }
}

pub(crate) fn to_bevy(transform: scenebake::Transform) -> Transform {
    Transform {
        translation: transform.position,
        rotation: transform.rotation,
        scale: transform.scale,
    }
}

impl<W: Deref<Target = World>> Tree for Bevy<W> {
    type Name<'a>
        = &'a str
    where
        W: 'a;

    fn ledger(&self) -> &Ledger {
        Records::ledger_of(self.world.get_resource())
    }

    fn contains(&self, object: ObjectHandle) -> bool {
        self.world.entities().contains_spawned(object.into())
    }

    fn name(&self, object: ObjectHandle) -> &str {
        self.world
            .get::<Name>(object.into())
            .map_or("", |name| name.trim())
    }

    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle> {
        let parent = self.world.get::<ChildOf>(object.into())?.parent().into();
        self.contains(parent).then_some(parent)
    }

    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle> {
        let children = self
            .world
            .get::<Children>(object.into())
            .into_iter()
            .flatten();
        children
            .map(|&child| child.into())
            .filter(|&child| self.contains(child))
            .collect()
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
        from_bevy(self.world.get(object.into()).copied().unwrap_or_default())
    }

    fn is_active(&self, object: ObjectHandle) -> bool {
        let entity = self.world.get_entity(Entity::from(object));
        entity
            .ok()
            .is_none_or(|entity| activity::is_active(&self.world, entity))
    }

    fn is_enabled(&self, object: ObjectHandle) -> Option<bool> {
        Some(self.world.get::<Disabled>(object.into()).is_none())
    }

    fn is_remade(&self, object: ObjectHandle) -> bool {
        self.world.get::<Part>(object.into()).is_some()
    }

    fn each_name(&self, visit: &mut dyn FnMut(ObjectHandle, &str)) {
        for (entity, name) in names::all(&self.world) {
            visit(entity.into(), name);
        }
    }

    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        for (entity, own) in names::all(&self.world) {
            if own == name {
                visit(entity.into())?;
            }
        }
        ControlFlow::Continue(())
    }
}

impl<W: Deref<Target = World>> Components for Bevy<W> {
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool {
        let Some(identity) = identity(component) else {
            return false;
        };
        let entity = self.world.get_entity(Entity::from(object));
        entity.is_ok_and(|entity| entity.contains_type_id(identity.inserted))
    }

    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        let Ok(entity) = self.world.get_entity(Entity::from(object)) else {
            return;
        };
        let types = entity
            .archetype()
            .iter_components()
            .filter_map(|id| self.world.components().get_info(id)?.type_id());
        let derived = DERIVED.among(types);
        for component in &derived {
            converted::visit_current(entity, component, visit);
        }
        for copy in reflected::copies(&self.world, entity, &derived) {
            visit(&*copy);
        }
    }

    fn each_outline(&self, objects: &[ObjectHandle], visit: impl FnMut(usize, Outline<'_>)) {
        columns::each_outline(&self.world, objects, visit);
    }

    fn each_value(
        &self,
        component: &'static Registration,
        objects: impl Iterator<Item = ObjectHandle>,
        visit: impl FnMut(Option<&dyn AnyComponent>),
    ) {
        columns::each_value(&self.world, component, objects, visit);
    }

    fn each_referring(&self, visit: &mut dyn FnMut(ObjectHandle, &dyn AnyComponent)) {
        columns::each_referring(&self.world, visit);
    }

    fn each_relationship(&self, visit: &mut dyn FnMut(&'static Registration, &[ObjectHandle])) {
        relationships::each(&self.world, visit);
    }

    fn reflected(&self, name: &str) -> Option<&'static Registration> {
        reflected::find(&self.world, name)
    }

    fn reflected_data(&self, path: &str) -> Option<DataType> {
        crate::data::reflected_type(&self.world, path)
    }

    fn has_diverged(&self, object: ObjectHandle, component: &Registration) -> Option<bool> {
        let entity = self.world.get_entity(Entity::from(object)).ok()?;
        Some(converted::has_diverged(&self.world, entity, component))
    }

    fn each_unsaved(&self, object: ObjectHandle, visit: &mut dyn FnMut(&str, &str)) {
        if let Ok(entity) = self.world.get_entity(Entity::from(object)) {
            let mut held = Vec::new();
            self.each_component(object, &mut |component| {
                held.push(component.component_type());
            });
            saving::each_unsaved(&self.world, entity, &held, visit);
        }
    }
}

impl<W: Deref<Target = World>> Resources for Bevy<W> {
    fn holds_resource(&self, ty: &Registration) -> bool {
        resources::is_bevys(ty)
    }

    fn resource(&self, ty: &Registration) -> Option<&dyn Any> {
        (ValueType::registered_as(ty)?.bevy?.get)(&self.world)
    }

    fn copy_resource(
        &self,
        ty: &'static Registration,
    ) -> Result<Option<Box<dyn AnyComponent>>, Error> {
        resources::copy(&self.world, ty)
    }

    fn each_resource(&self, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        saving::each_resource(&self.world, visit);
    }

    fn each_setting(&self, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        saving::each_setting(&self.world, visit);
    }

    fn absent_resources(&self) -> Vec<String> {
        saving::absent_resources(&self.world)
    }
}

impl<W: Deref<Target = World>> Assets for Bevy<W> {
    fn check_asset(&self, source: &AssetSource) -> Result<(), Error> {
        assets::check(&self.world, source)
    }

    fn saved_assets(&self, made: &[Guid]) -> Vec<SavedAsset> {
        saved_assets::collect(&self.world, made)
    }
}

impl<W: Deref<Target = World>> ChildLists for Bevy<W> {
    fn child_at(&self, parent: ObjectHandle, place: usize) -> Option<ObjectHandle> {
        let children = self.world.get::<Children>(parent.into())?;
        children.get(place).map(|&child| child.into())
    }
}

impl Bevy<&mut World> {
    /// Changes an entity, unless a hook has despawned it.
    fn with(&mut self, object: ObjectHandle, change: impl FnOnce(&mut EntityWorldMut<'_>)) {
        if let Ok(mut entity) = self.world.get_entity_mut(Entity::from(object)) {
            change(&mut entity);
        }
    }

    /// Inserts a component, or with `None` removes it.
    fn set<C: Component>(&mut self, object: ObjectHandle, component: Option<C>) {
        self.with(object, |entity| {
            match component {
                Some(component) => entity.insert(component),
                None => entity.remove::<C>(),
            };
        });
    }

    fn is_disabled(&self, object: ObjectHandle) -> bool {
        self.world.get::<Disabled>(object.into()).is_some()
    }

    /// Gives an object its own flag, and passes what that changes down its subtree.
    fn spread_activity(&mut self, object: ObjectHandle, active: bool) {
        let mut pending = vec![(object, active)];
        while let Some((object, active)) = pending.pop() {
            let was_disabled = self.is_disabled(object);
            let is_held = self
                .parent(object)
                .is_some_and(|parent| self.is_disabled(parent));
            let is_disabled = is_held || !active;
            self.set(object, (active && is_held).then_some(InactiveAncestor));
            // Whether a child is active may depend on whether its parent is disabled as yet.
            if is_disabled != was_disabled {
                pending.extend(
                    self.children(object)
                        .into_iter()
                        .map(|child| (child, self.is_active(child))),
                );
            }
            if is_disabled {
                self.with(object, activity::put_to_sleep);
            } else if was_disabled {
                self.with(object, activity::wake);
            }
        }
    }
}

impl TreeMut for Bevy<&mut World> {
    fn ledger_mut(&mut self) -> &mut Ledger {
        &mut self
            .world
            .get_resource_or_init::<Records>()
            .into_inner()
            .ledger
    }

    fn create(&mut self) -> ObjectHandle {
        let visibility = reflected::Visibility::of(self.world);
        let mut entity = self.world.spawn(Transform::IDENTITY);
        if let Some(visibility) = visibility.filter(|_| !entity.is_despawned()) {
            visibility.reset(&mut entity);
        }
        entity.id().into()
    }

    fn despawn(stage: &mut Stage<Self>, object: ObjectHandle) {
        // Children first, as Bevy's own despawn recurses.
        for object in stage.subtree(object).into_iter().rev() {
            // A hook may have despawned it already.
            let _ = stage.host.world.try_despawn(object.into());
            stage.host.ledger_mut().forget(object);
        }
    }

    fn order_children(&mut self, parent: ObjectHandle, children: &[ObjectHandle], _: usize) {
        let places: HashMap<Entity, usize> = children
            .iter()
            .map(|&child| child.into())
            .zip(0..)
            .collect();
        if let Some(mut listed) = self.world.get_mut::<Children>(parent.into()) {
            listed.sort_by_cached_key(|child| places.get(child).copied());
        }
    }

    fn set_name(&mut self, object: ObjectHandle, name: &str) {
        self.set(
            object,
            (!name.is_empty()).then(|| Name::new(name.to_owned())),
        );
    }

    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) {
        let active = self.is_active(object);
        // Removing it first makes the object the last child, also of the parent that it has.
        self.set::<ChildOf>(object, None);
        if let Some(parent) = parent {
            self.set(object, Some(ChildOf(parent.into())));
        }
        self.spread_activity(object, active);
    }

    fn set_transform(&mut self, object: ObjectHandle, transform: scenebake::Transform) {
        self.set(object, Some(to_bevy(transform)));
    }

    fn set_active(&mut self, object: ObjectHandle, active: bool) {
        self.spread_activity(object, active);
    }
}

impl ComponentsMut for Bevy<&mut World> {
    fn admit(
        &self,
        components: &mut dyn Iterator<Item = &'static Registration>,
    ) -> Result<(), Error> {
        let built_in = [
            TypeId::of::<Name>(),
            TypeId::of::<Transform>(),
            TypeId::of::<ChildOf>(),
            TypeId::of::<Children>(),
            TypeId::of::<Disabled>(),
        ];
        let missing = "it, or the type of its `into`, must derive Bevy's `Component`";
        engines::admit(components, &built_in, |component| {
            identity(component).ok_or(missing)
        })
    }

    fn add_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: Box<dyn AnyComponent>,
    ) {
        let ty = component.component_type();
        let _making = stage.host.ledger().maker().enter(object);
        if ty.reflected().is_some() {
            stage
                .host
                .with(object, |entity| reflected::insert(entity, component));
        } else if let Some(support) = ty.engines().bevy {
            stage
                .host
                .with(object, |entity| (support.insert)(entity, component));
            converted::settle(stage.host.world, [ty]);
        }
    }

    fn remove_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: &'static Registration,
        _: usize,
    ) {
        if component.reflected().is_some() {
            stage
                .host
                .with(object, |entity| reflected::remove(entity, component));
        } else if let Some(support) = component.engines().bevy {
            stage.host.with(object, support.remove);
        }
        stage.host.with(object, |entity| {
            required::replace_removed(entity, component);
        });
    }

    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        _: usize,
        edit: Edit<'_>,
    ) {
        if let Some(support) = component.engines().bevy {
            self.with(object, |entity| {
                let mut newer = converted::converted_back(entity.as_readonly(), component);
                (support.edit)(entity, &mut |value| {
                    engines::catch_up(value, newer.take());
                    edit(value);
                });
            });
        }
    }

    fn follow_component(
        &mut self,
        object: ObjectHandle,
        nth: usize,
        old: &dyn AnyComponent,
        new: &mut dyn AnyComponent,
    ) {
        let component = old.component_type();
        let id = identity(component)
            .and_then(|identity| self.world.components().get_id(identity.inserted));
        let added = id.and_then(|id| {
            let entity = self.world.get_entity(Entity::from(object)).ok()?;
            Some((id, entity.get_change_ticks_by_id(id)?.added))
        });

        if let (Some(old), Some(new)) =
            (old.downcast_ref::<ReflectedComponent>(), new.downcast_ref())
        {
            self.with(object, |entity| reflected::follow(entity, old, new));
        } else {
            self.edit_component(object, component, nth, &mut |live| {
                live.follow_erased(old, new);
            });
        }

        // Bevy counts such an edit as an addition too, which would run setup systems again.
        self.with(object, |entity| {
            if let Some((id, added)) = added {
                activity::keep_added(entity, id, added);
            }
        });
        converted::settle(self.world, [component]);
    }
}

impl ResourcesMut for Bevy<&mut World> {
    fn resource_mut(&mut self, ty: &Registration) -> Option<&mut dyn Any> {
        ValueType::registered_as(ty)?.bevy_mut?(self.world)
    }

    fn swap_resource(
        &mut self,
        ty: &'static Registration,
        new: Option<Box<dyn AnyComponent>>,
    ) -> Option<Box<dyn AnyComponent>> {
        resources::swap(self.world, ty, new)
    }

    fn remove_resource(&mut self, name: &str) {
        saving::remove_resource(self.world, name);
    }

    fn restore_resource(&mut self, value: Box<dyn AnyComponent>) -> bool {
        saving::restore_resource(self.world, value)
    }
}

impl AssetsMut for Bevy<&mut World> {
    fn admit_pack(&self, pack: &Pack) -> Result<(), Error> {
        crate::admit::admit_pack(self.world, pack)
    }

    fn assets(&mut self) -> impl AssetLinks {
        WorldAssets((&mut *self.world).into())
    }

    fn file_loader(&self) -> Box<dyn AssetLinks + Send + Sync> {
        Box::new(assets::FileLoader(self.world.get_resource().cloned()))
    }

    fn remake_asset(&mut self, asset: &SavedAsset) -> Result<SharedAsset, String> {
        saved_assets::remake(self.world, asset)
    }

    fn reset_assets(&mut self, saved: &[SavedAsset]) {
        saved_assets::reset(self.world, saved);
    }

    fn begin_reload(&mut self, old: &Pack, new: &Pack) -> Result<(), Error> {
        // The record of an entity that Bevy despawned would keep a part of the old bake in memory.
        let mut ledger = std::mem::take(self.ledger_mut());
        ledger.forget_unless(|object| self.contains(object));
        *self.ledger_mut() = ledger;
        crate::reload::begin(self.world, old, new)
    }

    fn end_reload(&mut self, has_succeeded: bool) {
        crate::reload::end(self.world, has_succeeded);
    }
}

/// Marks an entity that is made to draw an object, and is none itself: a model's primitive, or a mesh of tiles.
#[derive(Component, Clone)]
pub(crate) struct Part;
