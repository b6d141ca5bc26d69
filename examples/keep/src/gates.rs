//! Levers, and the gates that they open.

use bevy::prelude::*;
use scenebake::{ObjectRef, SceneComponent};

use crate::knight::Strike;
use crate::{Rules, sound};

/// How far an open gate's bars are in the ground.
const DEPTH: f32 = 2.3;

#[derive(Component, SceneComponent)]
pub struct Gate {
    bars: Entity,
    #[bake(default)]
    pub is_open: bool,
}

#[derive(Component, SceneComponent)]
pub struct Lever {
    /// The bake has checked that it is a `Gate`.
    gate: ObjectRef<Gate>,
    handle: Entity,
    sound: Handle<AudioSource>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, lower_bars.in_set(Rules))
        .add_observer(pull);
}

fn pull(
    strike: On<Strike>,
    levers: Query<(&Lever, &GlobalTransform)>,
    mut gates: Query<&mut Gate>,
    mut transforms: Query<&mut Transform>,
    mut commands: Commands,
) -> Result {
    for (lever, place) in &levers {
        let mut gate = gates.get_mut(lever.gate.into())?;
        if strike.hits(place) && !gate.is_open {
            gate.is_open = true;
            commands.spawn(sound(&lever.sound));
            let mut handle = transforms.get_mut(lever.handle)?;
            handle.rotation = handle.rotation.inverse();
        }
    }
    Ok(())
}

fn lower_bars(
    time: Res<Time>,
    gates: Query<&Gate>,
    mut transforms: Query<&mut Transform>,
) -> Result {
    for gate in gates.iter().filter(|gate| gate.is_open) {
        let mut bars = transforms.get_mut(gate.bars)?;
        if bars.translation.y > -DEPTH {
            bars.translation.y -= 3.0 * time.delta_secs();
        }
    }
    Ok(())
}
