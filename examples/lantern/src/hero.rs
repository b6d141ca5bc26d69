//! Walking, striking and picking things up.

use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use scenebake::{DataRef, PrefabRef, SceneComponent, SceneValue};
use scenebake_bevy::{CommandsScenes, Data};

use crate::Phase;
use crate::wood::{Foe, Lever, Walls};

#[derive(Component, SceneComponent)]
pub struct Hero {
    pub speed: f32,
    pub reach: f32,
    pub slash: PrefabRef,
    pub bag: Vec<DataRef<Item>>,
}

#[derive(Component, SceneComponent)]
pub struct Health(pub f32);

#[derive(SceneValue)]
pub struct Item {
    pub name: String,
    pub effect: PrefabRef,
    #[bake(default)]
    pub heals: f32,
    #[bake(default)]
    pub wins: bool,
}

#[derive(Component, SceneComponent)]
pub struct Pickup(pub DataRef<Item>);

/// The text that shows the hero's health and bag.
#[derive(Component, SceneComponent)]
pub struct Status;

pub(crate) fn plugin(app: &mut App) {
    let rules = (
        walk,
        strike.run_if(input_just_pressed(KeyCode::Space)),
        pick_up,
    );
    app.add_systems(
        Update,
        (rules.chain().run_if(in_state(Phase::Playing)), show_status),
    );
}

fn walk(
    hero: Single<(&Hero, &mut Transform)>,
    keys: Res<ButtonInput<KeyCode>>,
    walls: Walls,
    time: Res<Time>,
) {
    let (hero, mut place) = hero.into_inner();
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = Vec2::new(
        axis(KeyCode::KeyA, KeyCode::KeyD),
        axis(KeyCode::KeyS, KeyCode::KeyW),
    );
    let step = way.normalize_or_zero() * hero.speed * time.delta_secs();
    let step = walls.slide(place.translation.xy(), step);
    place.translation += step.extend(0.0);
}

fn strike(
    hero: Single<(&Hero, &Transform)>,
    mut foes: Query<(Entity, &GlobalTransform, &mut Health), With<Foe>>,
    mut levers: Query<(&GlobalTransform, &mut Lever, &mut Sprite)>,
    mut commands: Commands,
) {
    let (hero, place) = *hero;
    let is_near = |other: &GlobalTransform| {
        other.translation().xy().distance(place.translation.xy()) < hero.reach
    };
    commands.spawn_prefab_at(hero.slash, place.translation + Vec3::Z);
    for (foe, _, mut health) in foes.iter_mut().filter(|(_, other, _)| is_near(other)) {
        health.0 -= 1.0;
        if health.0 <= 0.0 {
            commands.entity(foe).despawn();
        }
    }
    for (_, mut lever, mut sprite) in levers.iter_mut().filter(|(other, ..)| is_near(other)) {
        (lever.is_pulled, sprite.flip_x) = (true, true);
    }
}

fn pick_up(
    hero: Single<(&mut Hero, &mut Health, &Transform)>,
    pickups: Query<(Entity, &Pickup, &GlobalTransform)>,
    items: Data<Item>,
    mut phase: ResMut<NextState<Phase>>,
    mut commands: Commands,
) {
    let (mut hero, mut health, place) = hero.into_inner();
    for (entity, &Pickup(item), other) in &pickups {
        if other.translation().xy().distance(place.translation.xy()) < 10.0 {
            hero.bag.push(item);
            health.0 += items[item].heals;
            commands.spawn_prefab_at(items[item].effect, place.translation + Vec3::Z);
            commands.entity(entity).despawn();
        }
    }
    if hero.bag.iter().any(|&item| items[item].wins) {
        phase.set(Phase::Won);
    } else if health.0 <= 0.0 {
        phase.set(Phase::Lost);
    }
}

fn show_status(
    hero: Single<(&Hero, &Health)>,
    mut text: Single<&mut Text, With<Status>>,
    items: Data<Item>,
) {
    let (hero, health) = *hero;
    let found: Vec<_> = hero
        .bag
        .iter()
        .map(|&item| items[item].name.as_str())
        .collect();
    text.set_if_neq(Text(format!(
        "Health {:.0}   {}",
        health.0.max(0.0).ceil(),
        found.join(", ")
    )));
}
