//! The three worlds, each with the campaign's hooks if it can have any.

use bevy_ecs::prelude::*;
use scenebake::host::Ledger;
use scenebake::{Host, Native, ObjectHandle, Placement, Stage};
use scenebake_bevy::WorldScenes;

use super::content::{Egg, FOLDERS, Nest, Stock};

pub trait Engine {
    type Host<'a>: Host;

    fn with_hooks() -> Self;
    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T;

    /// The list that the engine keeps of what is in a shop.
    fn stock(&self, _shop: ObjectHandle) -> Vec<ObjectHandle> {
        Vec::new()
    }
}

fn lay_eggs(stage: &mut Stage<impl Host>, nest: ObjectHandle) {
    let chick = FOLDERS
        .into_iter()
        .find_map(|folder| stage.prefab_ref(format!("{folder}chick")).ok());
    for _ in 0..2 {
        stage
            .spawn_at(chick.unwrap(), Placement::under(nest))
            .unwrap();
    }
}

fn hatch(stage: &mut Stage<impl Host>, chick: ObjectHandle) {
    let crumb = stage.create("crumb");
    stage.set_parent(crumb, chick).unwrap();
    // In Bevy, a child comes after its parent's observers.
    if let Some(shell) = stage.search(chick, "shell").unwrap() {
        stage.despawn(shell).unwrap();
    }
}

impl Engine for scenebake::World {
    type Host<'a> = Native;

    fn with_hooks() -> Self {
        let mut world = Self::new();
        world.on_attach::<Nest>(|world, nest, _| lay_eggs(world, nest));
        world.on_attach::<Egg>(|world, chick, _| hatch(world, chick));
        world
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(self)
    }
}

impl Engine for World {
    type Host<'a> = scenebake_bevy::Bevy<&'a mut Self>;

    fn with_hooks() -> Self {
        let mut world = Self::new();
        world.add_observer(|on: On<Add<Nest>>, mut commands: Commands| {
            let nest = on.entity.into();
            commands.queue(move |world: &mut World| lay_eggs(&mut world.scenes_mut(), nest));
        });
        world.add_observer(|on: On<Add<Egg>>, mut commands: Commands| {
            let chick = on.entity.into();
            commands.queue(move |world: &mut World| hatch(&mut world.scenes_mut(), chick));
        });
        world
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(&mut self.scenes_mut())
    }

    fn stock(&self, shop: ObjectHandle) -> Vec<ObjectHandle> {
        self.get::<Stock>(shop.into())
            .map_or(Vec::new(), |stock| stock.iter().map(Into::into).collect())
    }
}

impl Engine for (hecs::World, scenebake_hecs::Scenes) {
    type Host<'a> = scenebake_hecs::Hecs<&'a mut hecs::World, &'a mut Ledger>;

    fn with_hooks() -> Self {
        Self::default()
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(&mut self.1.on(&mut self.0))
    }
}
