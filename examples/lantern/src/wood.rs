//! What the levels hold: walls, slimes, a lever and a gate.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use scenebake::SceneComponent;
use scenebake::level::LevelStreamer;
use scenebake_bevy::WorldScenes;

use crate::hero::{Health, Hero};
use crate::{Phase, assets};

/// A rectangle of a size that nobody walks through.
#[derive(Component, SceneComponent)]
pub struct Solid(pub Vec2);

#[derive(Component, SceneComponent)]
pub struct Foe {
    pub speed: f32,
    pub sight: f32,
    /// Health a second.
    pub bite: f32,
}

#[derive(Component, SceneComponent)]
pub struct Lever {
    #[bake(default)]
    pub is_pulled: bool,
}

/// Its lever may be in another level, and is then found only while both are loaded.
#[derive(Component, SceneComponent)]
pub struct Gate {
    pub lever: Entity,
}

/// Shows some pictures of a sheet in turn.
#[derive(Component, SceneComponent)]
pub struct Flipbook {
    pub first: usize,
    pub count: usize,
    pub per_second: f32,
}

/// Seconds until it is gone.
#[derive(Component, SceneComponent)]
pub struct Fleeting(pub f32);

#[derive(SystemParam)]
pub struct Walls<'w, 's>(Query<'w, 's, (&'static Solid, &'static GlobalTransform)>);

impl Walls<'_, '_> {
    /// The part of a step that leads into no wall.
    pub fn slide(&self, from: Vec2, step: Vec2) -> Vec2 {
        let blocks = |(solid, place): (&Solid, &GlobalTransform), to: Vec2| {
            Rect::from_center_size(place.translation().xy(), solid.0 + 10.0).contains(to)
        };
        let is_free = |step: &Vec2| !self.0.iter().any(|wall| blocks(wall, from + *step));
        [step, step.with_y(0.0), step.with_x(0.0)]
            .into_iter()
            .find(is_free)
            .unwrap_or_default()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(LevelStreamer::new(assets::WOOD, 130.0))
        .add_systems(Update, (stream_levels, open_gates, animate, fade))
        .add_systems(Update, chase.run_if(in_state(Phase::Playing)));
}

fn stream_levels(world: &mut World) -> Result {
    let hero = world
        .query_filtered::<&Transform, With<Hero>>()
        .single(world)?
        .translation
        .xy();
    world.resource_scope(|world, mut streamer: Mut<LevelStreamer>| {
        Ok(streamer.follow(&mut world.scenes_mut(), hero)?)
    })
}

fn open_gates(gates: Query<(Entity, &Gate)>, levers: Query<&Lever>, mut commands: Commands) {
    for (entity, gate) in &gates {
        if levers.get(gate.lever).is_ok_and(|lever| lever.is_pulled) {
            commands.entity(entity).despawn();
        }
    }
}

fn chase(
    mut foes: Query<(&Foe, &GlobalTransform, &mut Transform)>,
    hero: Single<(&GlobalTransform, &mut Health), With<Hero>>,
    walls: Walls,
    time: Res<Time>,
) {
    let (target, mut health) = hero.into_inner();
    for (foe, place, mut local) in &mut foes {
        let way = (target.translation() - place.translation()).xy();
        if way.length() < 10.0 {
            health.0 -= foe.bite * time.delta_secs();
        } else if way.length() < foe.sight {
            local.translation += walls
                .slide(
                    place.translation().xy(),
                    way.normalize() * foe.speed * time.delta_secs(),
                )
                .extend(0.0);
        }
    }
}

fn animate(mut sprites: Query<(&Flipbook, &mut Sprite)>, time: Res<Time>) {
    for (book, mut sprite) in &mut sprites {
        if let Some(atlas) = &mut sprite.texture_atlas {
            atlas.index =
                book.first + (time.elapsed_secs() * book.per_second) as usize % book.count;
        }
    }
}

fn fade(mut all: Query<(Entity, &mut Fleeting)>, time: Res<Time>, mut commands: Commands) {
    for (entity, mut left) in &mut all {
        left.0 -= time.delta_secs();
        if left.0 <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}
