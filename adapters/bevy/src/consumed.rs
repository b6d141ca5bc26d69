//! Components that their own crate takes off an entity, and replaces with what they describe. That is no change of the
//! game's, and a save without them would come back without what they made.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use scenebake::host::Registration;

use crate::reflected::{Reflection, in_use, methods, write};

type RemoveProduct = fn(&mut EntityWorldMut<'_>);

/// The types that have been declared so.
#[derive(Resource, Default)]
pub(crate) struct Consumed(pub Vec<(&'static Registration, RemoveProduct)>);

/// The consumed components that a document or a save gave an entity, as they were given.
#[derive(Component, Clone, Default)]
pub(crate) struct Recipes(pub Vec<Arc<dyn Reflect>>);

impl Recipes {
    pub fn get(&self, component: &Registration) -> Option<&dyn Reflect> {
        self.0
            .iter()
            .map(|recipe| &**recipe)
            .find(|&recipe| is_of(component, recipe))
    }
}

fn is_of(component: &Registration, value: &dyn Reflect) -> bool {
    (value as &dyn Any).type_id() == methods(component).ty.info().type_id()
}

/// How to remove what is made of a type, if it is consumed.
fn consumption(world: &World, component: &Registration) -> Option<RemoveProduct> {
    let mut declared = world
        .get_resource::<Consumed>()
        .into_iter()
        .flat_map(|consumed| &consumed.0);
    match declared.find(|&&(consumed, _)| consumed == component) {
        Some(&(_, remove_product)) => Some(remove_product),
        // The name is a custom of physics crates, none of which declares it. A save without it would have no floor.
        None if component.reflected().is_some()
            && component.name.starts_with("ColliderConstructor") =>
        {
            Some(|_| {})
        }
        None => None,
    }
}

pub(crate) fn is_consumed(world: &World, component: &Registration) -> bool {
    consumption(world, component).is_some()
}

pub(crate) fn recipe(component: &Registration, value: &dyn Reflect) -> Arc<dyn Reflect> {
    methods(component)
        .ty
        .copy(value)
        .expect("a decoded value can be copied")
        .into()
}

/// Has an entity keep a value in place of any earlier one of its type, and has what was made of that one made anew.
/// Returns false, and does nothing, unless the type is consumed.
pub(crate) fn set(
    entity: &mut EntityWorldMut<'_>,
    component: &Registration,
    value: Option<&dyn Reflect>,
) -> bool {
    let Some(remove_product) = consumption(entity.world(), component) else {
        return false;
    };
    let Recipes(mut all) = entity.get().cloned().unwrap_or_default();
    if all.extract_if(.., |old| is_of(component, &**old)).count() > 0 {
        remove_product(entity);
    }
    all.extend(value.map(|value| recipe(component, value)));
    entity.insert(Recipes(all));
    methods(component).component.remove(entity);
    give_again(entity);
    true
}

/// Gives an entity the components that have been taken off it. What they made, on it and on the parts of models below it,
/// makes way.
pub(crate) fn give_again(entity: &mut EntityWorldMut<'_>) {
    let Some(recipes) = entity.get::<Recipes>().cloned() else {
        return;
    };
    for recipe in recipes.0.iter().map(|recipe| &**recipe) {
        if let Some(component) = in_use(recipe.reflect_type_info().type_id())
            && let Some(remove_product) = consumption(entity.world(), component)
            && !methods(component).component.contains(entity.as_readonly())
        {
            remove_product(entity);
            #[cfg(feature = "models")]
            crate::models::each_part_below(entity, remove_product);
            write(
                entity,
                component,
                methods(component)
                    .ty
                    .copy(recipe)
                    .expect("it is a copy itself"),
            );
        }
    }
}
