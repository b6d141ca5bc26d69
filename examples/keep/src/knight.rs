//! The player's character, and the camera that follows him.

use avian3d::prelude::*;
use bevy::prelude::*;
use scenebake::SceneComponent;
use scenebake_bevy::PlayAnimation;

use crate::{Phase, Rules, sound};

const SWING_SECONDS: f32 = 0.375;

#[derive(Component, SceneComponent)]
struct Clips {
    idle: Handle<AnimationClip>,
    run: Handle<AnimationClip>,
    swing: Handle<AnimationClip>,
}

#[derive(Component, SceneComponent)]
pub struct Knight {
    pub hearts: u8,
    speed: f32,
    reach: f32,
    /// The model, which turns while the collider does not.
    body: Entity,
    swing_sound: Handle<AudioSource>,
    pub pickup_sound: Handle<AudioSource>,
    /// The seconds that are left of a swing.
    #[bake(default)]
    swing: f32,
}

/// The knight has swung his sword.
#[derive(Event)]
pub struct Strike {
    from: Vec3,
    reach: f32,
}

impl Strike {
    pub fn hits(&self, target: &GlobalTransform) -> bool {
        target.translation().distance(self.from) < self.reach
    }
}

#[derive(Component, SceneComponent)]
struct Follow {
    offset: Vec3,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (run, strike, fall).in_set(Rules))
        .add_systems(Update, (animate, follow));
}

fn run(
    keys: Res<ButtonInput<KeyCode>>,
    knight: Single<(&Knight, &mut LinearVelocity)>,
    mut transforms: Query<&mut Transform>,
) -> Result {
    let (knight, mut velocity) = knight.into_inner();
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let x = axis(KeyCode::KeyA, KeyCode::KeyD);
    let z = axis(KeyCode::KeyW, KeyCode::KeyS);
    let direction = Vec3::new(x, 0.0, z).normalize_or_zero();

    velocity.0 = (direction * knight.speed).with_y(velocity.y);
    if direction != Vec3::ZERO {
        transforms
            .get_mut(knight.body)?
            .look_to(-direction, Vec3::Y);
    }
    Ok(())
}

fn strike(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    knight: Single<(&mut Knight, &Transform)>,
    mut commands: Commands,
) {
    let (mut knight, transform) = knight.into_inner();
    knight.swing = (knight.swing - time.delta_secs()).max(0.0);
    if keys.pressed(KeyCode::Space) && knight.swing == 0.0 {
        knight.swing = SWING_SECONDS;
        commands.spawn(sound(&knight.swing_sound));
        commands.trigger(Strike {
            from: transform.translation,
            reach: knight.reach,
        });
    }
}

fn fall(knight: Single<&Knight>, mut next: ResMut<NextState<Phase>>) {
    if knight.hearts == 0 {
        next.set(Phase::Lost);
    }
}

fn animate(
    knight: Single<(&Knight, &Clips, &LinearVelocity)>,
    phase: Res<State<Phase>>,
    mut animations: Query<&mut PlayAnimation>,
) -> Result {
    let (knight, clips, velocity) = *knight;
    let clip = match phase.get() {
        Phase::Playing if knight.swing > 0.0 => &clips.swing,
        Phase::Playing if velocity.xz().length() > 0.5 => &clips.run,
        _ => &clips.idle,
    };
    animations.get_mut(knight.body)?.clip = clip.clone();
    Ok(())
}

fn follow(
    time: Res<Time>,
    knight: Single<&GlobalTransform, With<Knight>>,
    camera: Single<(&Follow, &mut Transform)>,
) {
    let (follow, mut transform) = camera.into_inner();
    let wanted = knight.translation() + follow.offset;
    transform
        .translation
        .smooth_nudge(&wanted, 4.0, time.delta_secs());
}
