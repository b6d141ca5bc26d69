//! What a Bevy game adds to its saves, and keeps out of them.

use std::any::TypeId;

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::RelationshipAccessor;
use bevy_reflect::{FromReflect, GetTypeRegistration, TypePath};
use bevy_transform::components::Transform;
use scenebake::AnyComponent;
use scenebake::host::Registration;
use scenebake_core::schema::reflected::is_computed_by_bevy;

use crate::WorldScenes;
use crate::activity::{Asleep, InactiveAncestor};
use crate::consumed::{Consumed, Recipes};
use crate::host::{DERIVED, identity};
use crate::reflected::{Authored, Reflection, Visibility};
use crate::resources::{copy_reflected, holder, set_reflected};

/// Says which reflected types saves hold. Each call registers its type, and is best made as the
/// app is set up, through `app.world_mut()`.
pub trait SaveRules {
    /// Has each save of the whole world hold a resource.
    fn save_resource<R: Resource + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;

    /// Makes a resource a setting, which [`save_settings`](scenebake::Stage::save_settings) holds and
    /// no other save does.
    fn save_setting<R: Resource + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;

    /// Has saves and clones hold a component that code has inserted. They hold derived ones, and
    /// those that a document states, anyway.
    fn save_component<C: Component + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;

    /// Says that some crate takes each `C` off its entity and puts a `Product` in its place, as a physics engine does with
    /// the description of a collider. Saves then hold the `C` that a document gave, and an edit of it is made anew.
    fn consumed<C: Component + FromReflect + TypePath + GetTypeRegistration, Product: Bundle>(
        &mut self,
    ) -> &mut Self;

    /// [`Stage::never_save`](scenebake::Stage::never_save), for a reflected component.
    fn never_save<C: Component + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;

    /// [`Stage::never_save_objects_with`](scenebake::Stage::never_save_objects_with), for a
    /// reflected component such as `Node`.
    fn never_save_objects_with<C: Component + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self;
}

/// The reflected types that the game has chosen, each list sorted by name.
#[derive(Resource, Default)]
pub(crate) struct Chosen {
    resources: Vec<&'static Registration>,
    settings: Vec<&'static Registration>,
    pub components: Vec<&'static Registration>,
}

impl SaveRules for World {
    fn save_resource<R: Resource + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        let resource = register::<R>(self);
        choose(
            &mut self.get_resource_or_init::<Chosen>().resources,
            resource,
        );
        self
    }

    fn save_setting<R: Resource + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        let setting = register::<R>(self);
        choose(&mut self.get_resource_or_init::<Chosen>().settings, setting);
        self
    }

    fn save_component<C: Component + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        let component = register::<C>(self);
        if !DERIVED.contains(TypeId::of::<C>()) && !built_in().contains(&TypeId::of::<C>()) {
            choose(
                &mut self.get_resource_or_init::<Chosen>().components,
                component,
            );
        }
        self
    }

    fn consumed<C: Component + FromReflect + TypePath + GetTypeRegistration, Product: Bundle>(
        &mut self,
    ) -> &mut Self {
        let component = register::<C>(self);
        self.get_resource_or_init::<Consumed>()
            .0
            .push((component, |entity| _ = entity.remove::<Product>()));
        self
    }

    fn never_save<C: Component + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        let reflected = register::<C>(self);
        for component in DERIVED
            .among([TypeId::of::<C>()].into_iter())
            .into_iter()
            .chain([reflected])
        {
            self.scenes_mut().never_save_component(component);
        }
        self
    }

    fn never_save_objects_with<C: Component + FromReflect + TypePath + GetTypeRegistration>(
        &mut self,
    ) -> &mut Self {
        let component = register::<C>(self);
        self.scenes_mut().never_save_objects_having(component);
        self
    }
}

fn register<C: Component + FromReflect + TypePath + GetTypeRegistration>(
    world: &mut World,
) -> &'static Registration {
    let types = world.get_resource_or_init::<AppTypeRegistry>().clone();
    let mut registry = types.write();
    registry.register::<C>();
    registry.register_type_data::<C, ReflectComponent>();
    let ty = registry
        .get(TypeId::of::<C>())
        .expect("it was just registered");
    Registration::of_reflected(&registry, ty).expect("it is a reflected component")
}

fn choose(chosen: &mut Vec<&'static Registration>, ty: &'static Registration) {
    if !chosen.contains(&ty) {
        chosen.push(ty);
        chosen.sort_by_key(|ty| ty.name);
    }
}

pub(crate) fn each_resource(world: &World, visit: &mut dyn FnMut(&dyn AnyComponent)) {
    each_present(world, chosen_resources(world), visit);
}

pub(crate) fn each_setting(world: &World, visit: &mut dyn FnMut(&dyn AnyComponent)) {
    each_present(world, settings(world), visit);
}

fn settings(world: &World) -> impl Iterator<Item = &'static Registration> {
    world
        .get_resource::<Chosen>()
        .into_iter()
        .flat_map(|chosen| &chosen.settings)
        .copied()
}

fn each_present(
    world: &World,
    resources: impl Iterator<Item = &'static Registration>,
    visit: &mut dyn FnMut(&dyn AnyComponent),
) {
    for copy in resources.filter_map(|resource| copy_reflected(world, resource)) {
        visit(&*copy);
    }
}

fn chosen_resources(world: &World) -> impl Iterator<Item = &'static Registration> {
    world
        .get_resource::<Chosen>()
        .into_iter()
        .flat_map(|chosen| &chosen.resources)
        .copied()
}

pub(crate) fn absent_resources(world: &World) -> Vec<String> {
    let absent = chosen_resources(world).filter(|resource| holder(world, resource).is_none());
    absent.map(|resource| resource.name.to_owned()).collect()
}

pub(crate) fn remove_resource(world: &mut World, name: &str) {
    let resource = chosen_resources(world).find(|resource| resource.name == name);
    if let Some(id) =
        resource.and_then(|resource| world.components().get_id(identity(resource)?.inserted))
    {
        world.remove_resource_by_id(id);
    }
}

/// A resource that exists is changed where it is. Returns false if it is not a chosen one.
pub(crate) fn restore_resource(world: &mut World, saved: Box<dyn AnyComponent>) -> bool {
    let resource = saved.component_type();
    if !chosen_resources(world)
        .chain(settings(world))
        .any(|chosen| chosen == resource)
    {
        return false;
    }
    set_reflected(
        world,
        resource,
        copy_reflected(world, resource).as_deref(),
        Some(saved),
    );
    true
}

/// The components that hold an object's own fields, or the adapter's notes.
pub(crate) fn built_in() -> [TypeId; 10] {
    [
        TypeId::of::<Name>(),
        TypeId::of::<Transform>(),
        TypeId::of::<ChildOf>(),
        TypeId::of::<Children>(),
        TypeId::of::<Disabled>(),
        TypeId::of::<InactiveAncestor>(),
        TypeId::of::<Asleep>(),
        TypeId::of::<Authored>(),
        TypeId::of::<Recipes>(),
        TypeId::of::<crate::observers::Attached>(),
    ]
}

/// Whether Bevy adds a component by itself, and would again after a load.
fn is_kept_by_bevy(path: &str, ident: Option<&str>) -> bool {
    /// A document may state these, and Bevy works them out if it does not.
    const SUPPLIED: [&str; 4] = ["Aabb", "RenderEntity", "Sphere", "SyncToRenderWorld"];
    path.starts_with("bevy_")
        && ident.is_some_and(|ident| is_computed_by_bevy(ident) || SUPPLIED.contains(&ident))
}

/// Visits the components of an entity beyond those that saves hold, which are `held`, and those
/// that come back because one of these requires them.
pub(crate) fn each_unsaved(
    world: &World,
    entity: EntityRef<'_>,
    held: &[&Registration],
    visit: &mut dyn FnMut(&str, &str),
) {
    let components = world.components();
    let returning = returning_components(world, entity, held);
    let registry = world
        .get_resource::<AppTypeRegistry>()
        .map(|types| types.read());
    let is_sprite = held.iter().any(|component| component.name == "Sprite");
    let (mut names, mut has_nameless) = (Vec::new(), false);
    for info in entity
        .archetype()
        .iter_components()
        .filter(|id| !returning.contains(id))
        .filter_map(|id| components.get_info(id))
    {
        let reflected = registry
            .as_ref()
            .zip(info.type_id())
            .and_then(|(registry, ty)| registry.get(ty));
        let paths = reflected.map(|ty| ty.type_info().type_path_table());
        let is_list = matches!(
            info.relationship_accessor(),
            Some(RelationshipAccessor::RelationshipTarget { .. })
        );
        match paths {
            _ if is_list => {}
            Some(paths) if is_kept_by_bevy(paths.path(), paths.ident()) => {}
            // Bevy draws a sprite as a mesh.
            Some(paths)
                if is_sprite && matches!(paths.ident(), Some("Mesh2d" | "MeshMaterial2d")) => {}
            Some(paths) => names.push(paths.short_path().to_owned()),
            // Bevy keeps a component's own name only with its feature `debug`.
            None if info.name().starts_with('<') => has_nameless = true,
            None if info.name().starts_with("bevy_") => {}
            None => names.push(info.name().shortname().to_string()),
        }
    }
    if has_nameless {
        visit(
            "",
            "some components have neither reflection nor a name; Bevy's feature `debug` tells the game's from Bevy's own",
        );
    }
    names.sort();
    for name in names {
        visit(
            &name,
            "no document states it, and it was not chosen with `save_component`",
        );
    }

    for component in held {
        for field in component
            .reflected()
            .map_or(Vec::new(), |reflected| reflected.ty.opaque_parts())
        {
            visit(
                component.name,
                &format!("reflection cannot see into its `{field}`"),
            );
        }
    }
}

/// Those that saves hold or that hold own fields, and what comes back with them.
#[cfg_attr(
    not(feature = "models"),
    expect(unused_variables, reason = "only a model remakes components")
)]
fn returning_components(
    world: &World,
    entity: EntityRef<'_>,
    held: &[&Registration],
) -> Vec<ComponentId> {
    let components = world.components();
    let mut types = built_in().to_vec();
    for identity in held.iter().filter_map(|component| identity(component)) {
        types.extend([identity.stored, identity.inserted]);
    }
    let mut returning: Vec<ComponentId> = types
        .into_iter()
        .filter_map(|ty| components.get_id(ty))
        .collect();
    returning.extend(
        world
            .get_resource::<Visibility>()
            .map(|visibility| visibility.ty.id()),
    );
    #[cfg(feature = "animation")]
    returning.extend(crate::animation::remade_components(world, entity));
    #[cfg(feature = "models")]
    returning.extend(crate::models::remade_components(world, entity));
    for info in returning
        .clone()
        .into_iter()
        .filter_map(|id| components.get_info(id))
    {
        returning.extend(info.required_components().iter_ids());
    }

    returning
}
