//! Reflected components on entities.

mod column;
mod types;

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_reflect::std_traits::ReflectDefault;
pub(crate) use column::ReflectedColumn;
use scenebake::AnyComponent;
use scenebake::host::Registration;
pub(crate) use types::{Reflected, ReflectedComponent, Reflection, in_use};

use crate::consumed::{self, Recipes};
use crate::host::identity;
use crate::insert::{PartType, Parts};
use crate::saving::Chosen;

/// The reflected components that a document or a save gave an entity. Only those, and the chosen, are saved and
/// cloned: an entity has many more, which Bevy adds and computes by itself.
#[derive(Component, Clone, Default)]
pub(crate) struct Authored(pub Arc<[&'static Registration]>);

/// The reflected component with a full path or a short name.
pub(crate) fn find(world: &World, name: &str) -> Option<&'static Registration> {
    let types = world.get_resource::<AppTypeRegistry>()?;
    let find = || {
        let registry = types.read();
        let ty = registry
            .get_with_type_path(name)
            .or_else(|| registry.get_with_short_type_path(name))?;
        Registration::of_reflected(&registry, ty)
    };
    // A world need not have the plugin.
    find().or_else(|| {
        crate::forms::register_types(&mut types.write());
        find()
    })
}

/// Bevy's `Visibility`, which is reached by reflection so that a server need not compile it.
#[derive(Resource, Clone)]
pub(crate) struct Visibility {
    pub component: &'static Registration,
    pub ty: PartType,
    pub default: ReflectDefault,
    /// What that gives.
    default_value: Arc<dyn Reflect>,
}

impl Visibility {
    /// `None` in a game that draws nothing.
    pub fn of(world: &mut World) -> Option<Self> {
        const PATH: &str = "bevy_camera::visibility::Visibility";
        if let Some(known) = world.get_resource::<Self>() {
            return Some(known.clone());
        }
        let registry = world.get_resource::<AppTypeRegistry>()?.read();
        let ty = registry.get_with_type_path(PATH)?;
        let component = Registration::of_reflected(&registry, ty)?;
        let default = ty.data::<ReflectDefault>()?.clone();
        drop(registry);
        let ty = component.reflected()?.part_type(world);
        let found = Self {
            component,
            ty,
            default_value: default.default().into(),
            default,
        };
        world.insert_resource(found.clone());
        Some(found)
    }

    /// An entity's, if it has been changed. One that is back at the default counts too, as whoever
    /// was told of the change must be told of that.
    pub fn set_by_game<'e>(&self, entity: EntityRef<'e>) -> Option<&'e dyn Reflect> {
        let ticks = entity.get_change_ticks_by_id(self.ty.id())?;
        let live = methods(self.component).component.reflect(entity)?;
        let is_default =
            live.reflect_partial_eq(self.default_value.as_partial_reflect()) == Some(true);
        (ticks.changed != ticks.added || !is_default).then_some(live)
    }

    fn is_mirrored_by(&self, component: &Registration) -> bool {
        component
            .engines()
            .bevy
            .map(|support| support.identity.inserted)
            == self.ty.type_id()
    }

    /// Gives an entity the default.
    pub fn reset(&self, entity: &mut EntityWorldMut<'_>) {
        write(entity, self.component, self.default.default());
    }
}

pub(crate) fn methods(component: &Registration) -> &'static Reflected {
    component
        .reflected()
        .expect("the caller has seen that it is reflected")
}

/// Copies of an entity's authored components, of those that the game has chosen to save, and of its `Visibility` if the game has set that and
/// none of its `derived` components stands for it.
pub(crate) fn copies(
    world: &World,
    entity: EntityRef<'_>,
    derived: &[&Registration],
) -> Vec<Box<dyn AnyComponent>> {
    let authored = entity
        .get::<Authored>()
        .map_or(&[][..], |authored| &authored.0);
    let mut copies = Vec::new();
    for &component in authored {
        let recipe = || entity.get::<Recipes>()?.get(component);
        if let Some(live) = methods(component).component.reflect(entity).or_else(recipe) {
            copies.push(ReflectedComponent::copy_of(component, live));
        }
    }

    let chosen = world
        .get_resource::<Chosen>()
        .map_or(&[][..], |chosen| &chosen.components);
    for &component in chosen
        .iter()
        .filter(|component| !authored.contains(component))
    {
        let ty = methods(component).ty.info().type_id();
        if let Some(live) = methods(component).component.reflect(entity)
            && !derived
                .iter()
                .any(|other| identity(other).is_some_and(|other| other.inserted == ty))
        {
            copies.push(ReflectedComponent::copy_of(component, live));
        }
    }
    if let Some(visibility) = world.get_resource::<Visibility>()
        && !authored.contains(&visibility.component)
        && !chosen.contains(&visibility.component)
        && let Some(live) = visibility.set_by_game(entity)
        && !derived
            .iter()
            .any(|component| visibility.is_mirrored_by(component))
    {
        copies.push(ReflectedComponent::copy_of(visibility.component, live));
    }
    #[cfg(feature = "animation")]
    if let Some(player) = crate::animation::busy_player(world, entity)
        .filter(|player| !authored.contains(player) && !chosen.contains(player))
    {
        copies.extend(
            methods(player)
                .component
                .reflect(entity)
                .map(|live| ReflectedComponent::copy_of(player, live)),
        );
    }
    for copy in copies.iter_mut().filter_map(|copy| copy.downcast_mut()) {
        forget_measurements(world, copy);
    }
    copies.sort_by_key(|copy| copy.type_name());
    copies
}

/// A camera keeps the size of its window in a field, and Bevy measures that again only when the
/// window changes. It is no change of the game's, and a save must not bring back an old size.
pub(crate) fn forget_measurements(world: &World, copy: &mut ReflectedComponent) -> Option<()> {
    let ty = methods(copy.component_type()).ty.info();
    if ty.type_path() != "bevy_camera::camera::Camera" {
        return None;
    }
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    let fresh = registry
        .get_type_data::<ReflectDefault>(ty.type_id())?
        .default();
    let unmeasured = fresh.reflect_ref().as_struct().ok()?.field("computed")?;
    let fields = copy.value.reflect_mut().as_struct().ok()?;
    fields.field_mut("computed")?.try_apply(unmeasured).ok()
}

pub(crate) fn write(
    entity: &mut EntityWorldMut<'_>,
    component: &Registration,
    value: Box<dyn Reflect>,
) {
    let ty = entity.world_scope(|world| methods(component).part_type(world));
    let mut parts = Parts::default();
    let mut value = Some(value);
    parts.start(1);
    parts.push_boxed(&ty, |_| value.take().expect("there is one entity"));
    parts.finish();
    parts.insert_next(entity, &[]);
}

fn set_authored(
    entity: &mut EntityWorldMut<'_>,
    component: &'static Registration,
    is_authored: bool,
) {
    let mut all = entity
        .get::<Authored>()
        .map_or(Vec::new(), |authored| authored.0.to_vec());
    all.retain(|&other| other != component);
    if is_authored {
        all.push(component);
    }
    entity.insert(Authored(all.into()));
}

pub(crate) fn insert(entity: &mut EntityWorldMut<'_>, value: Box<dyn AnyComponent>) {
    let component = value.component_type();
    let value = ReflectedComponent::unwrap(value);
    set_authored(entity, component, true);
    if !entity.is_despawned() && !consumed::set(entity, component, Some(&*value)) {
        write(entity, component, value);
    }
}

pub(crate) fn remove(entity: &mut EntityWorldMut<'_>, component: &'static Registration) {
    set_authored(entity, component, false);
    if entity.is_despawned() || consumed::set(entity, component, None) {
        return;
    }
    #[cfg(feature = "models")]
    crate::models::note_removal(entity);
    match entity.world_scope(Visibility::of) {
        Some(visibility) if visibility.component == component => visibility.reset(entity),
        _ => methods(component).component.remove(entity),
    }
}

/// Has Bevy add a `missing` component that one of the types `requiring` needs, by inserting that
/// again. If none of them can be copied whole, the missing one gets its own default.
pub(crate) fn complete(
    entity: &mut EntityWorldMut<'_>,
    requiring: &[TypeId],
    missing: &Registration,
) {
    let types = entity
        .world()
        .get_resource::<AppTypeRegistry>()
        .cloned()
        .unwrap_or_default();
    let registry = types.read();
    let copy = requiring.iter().find_map(|&ty| {
        let component = Registration::of_reflected(&registry, registry.get(ty)?)?;
        let live = methods(component).component.reflect(entity.as_readonly())?;
        Some((component, live.reflect_clone().ok()?))
    });
    let value = copy.or_else(|| {
        let ty = registry.get(identity(missing)?.inserted)?;
        Some((
            Registration::of_reflected(&registry, ty)?,
            ty.data::<ReflectDefault>()?.default(),
        ))
    });
    drop(registry);
    if let Some((component, value)) = value {
        write(entity, component, value);
    }
}

/// Does to an entity's component, where it is, what turns `old` into `new`.
#[allow(
    unsafe_code,
    reason = "Bevy's safe reflected edit panics for an immutable component"
)]
pub(crate) fn follow(
    entity: &mut EntityWorldMut<'_>,
    old: &ReflectedComponent,
    new: &ReflectedComponent,
) {
    if consumed::set(entity, new.component_type(), Some(&*new.value)) {
        return;
    }
    let reflected = methods(old.component_type());
    let ty = entity.world_scope(|world| reflected.part_type(world));
    assert_eq!(ty.type_id(), Some(reflected.from_pointer.type_id()));
    entity.modify_component_by_id(ty.id(), |live| {
        // SAFETY: the pointer is to the id's type, which was just asserted to be this one.
        let live = unsafe { reflected.from_pointer.ptr_as_reflect_mut(live.into_inner()) };
        reflected.ty.follow(live, &*old.value, &*new.value);
    });
}
