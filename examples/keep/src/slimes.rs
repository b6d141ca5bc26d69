//! The enemies. Their kinds are variants of one prefab, and need no code of their own.

use avian3d::prelude::*;
use bevy::prelude::*;
use scenebake::{PrefabRef, SceneComponent};
use scenebake_bevy::{CommandsScenes, Scenes};

use crate::Rules;
use crate::knight::{Knight, Strike};

const REST_SECONDS: f32 = 1.2;

#[derive(Component, SceneComponent)]
pub struct Slime {
    hp: u8,
    speed: f32,
    reach: f32,
    sight: f32,
    body: Entity,
    drops: Option<PrefabRef>,
    /// The seconds for which it backs off, after a bite or a blow.
    #[bake(default)]
    rest: f32,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, hunt.in_set(Rules))
        .add_systems(Update, wobble)
        .add_observer(take_blow);
}

fn hunt(
    time: Res<Time>,
    scenes: Scenes,
    mut knights: Query<(&mut Knight, &GlobalTransform)>,
    mut slimes: Query<(&mut Slime, &GlobalTransform, &mut LinearVelocity)>,
    mut transforms: Query<&mut Transform>,
) -> Result {
    let player = scenes.by_key("player").ok_or("the level has no player")?;
    let (mut knight, prey) = knights.get_mut(player)?;
    for (mut slime, place, mut velocity) in &mut slimes {
        slime.rest = (slime.rest - time.delta_secs()).max(0.0);
        let way = (prey.translation() - place.translation()).with_y(0.0);
        let mut speed = 0.0;
        if slime.rest > 0.0 {
            speed = -slime.rest;
        } else if way.length() < slime.reach {
            knight.hearts = knight.hearts.saturating_sub(1);
            slime.rest = REST_SECONDS;
        } else if way.length() < slime.sight {
            speed = slime.speed;
            transforms.get_mut(slime.body)?.look_to(-way, Vec3::Y);
        }
        velocity.0 = (way.normalize_or_zero() * speed).with_y(velocity.y);
    }
    Ok(())
}

fn wobble(time: Res<Time>, slimes: Query<&Slime>, mut transforms: Query<&mut Transform>) -> Result {
    for slime in &slimes {
        let squash = 0.1 * (time.elapsed_secs() * 4.0 * slime.speed).sin();
        transforms.get_mut(slime.body)?.scale = Vec3::new(1.0 - squash, 1.0 + squash, 1.0 - squash);
    }
    Ok(())
}

fn take_blow(
    strike: On<Strike>,
    mut slimes: Query<(Entity, &mut Slime, &GlobalTransform)>,
    mut commands: Commands,
) {
    for (entity, mut slime, place) in &mut slimes {
        if !strike.hits(place) {
            continue;
        }
        slime.hp = slime.hp.saturating_sub(1);
        slime.rest = REST_SECONDS;
        if slime.hp == 0 {
            commands.entity(entity).despawn();
            if let Some(drop) = slime.drops {
                commands.spawn_prefab_at(drop, place.translation().with_y(0.6));
            }
        }
    }
}
