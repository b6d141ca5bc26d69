//! What the knight can pick up.

use bevy::prelude::*;
use scenebake::SceneComponent;

use crate::knight::Knight;
use crate::{Phase, Rules, sound};

#[derive(Component, SceneComponent)]
enum Pickup {
    Heart,
    Crystal,
}

/// In radians a second.
#[derive(Component, SceneComponent)]
struct Spin(f32);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (pick_up.in_set(Rules), spin));
}

fn pick_up(
    knight: Single<(&mut Knight, &Transform)>,
    pickups: Query<(Entity, &Pickup, &Transform)>,
    mut next: ResMut<NextState<Phase>>,
    mut commands: Commands,
) {
    let (mut knight, feet) = knight.into_inner();
    for (entity, pickup, place) in &pickups {
        if place.translation.xz().distance(feet.translation.xz()) > 1.0 {
            continue;
        }
        match pickup {
            Pickup::Heart => knight.hearts = knight.hearts.saturating_add(1),
            Pickup::Crystal => next.set(Phase::Won),
        }
        commands.entity(entity).despawn();
        commands.spawn(sound(&knight.pickup_sound));
    }
}

fn spin(time: Res<Time>, mut spinning: Query<(&Spin, &mut Transform)>) {
    for (Spin(speed), mut transform) in &mut spinning {
        transform.rotate_y(speed * time.delta_secs());
    }
}
