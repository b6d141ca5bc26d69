use bevy::prelude::*;
use scenebake::SceneComponent;
use scenebake_bevy::CommandsScenes;

use crate::assets;

#[derive(Component, SceneComponent)]
struct Bob {
    bulb: Entity,
    height: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, add_lamp).add_systems(Update, bob);
}

fn add_lamp(mut commands: Commands) {
    commands
        .spawn_prefab(assets::LAMP.args().color(Color::srgb(0.3, 0.6, 1.0)))
        .insert(Transform::from_xyz(2.0, 0.0, 0.0));
}

fn bob(time: Res<Time>, lamps: Query<&Bob>, mut transforms: Query<&mut Transform>) -> Result {
    for lamp in &lamps {
        let height = lamp.height + 0.3 * time.elapsed_secs().sin();
        transforms.get_mut(lamp.bulb)?.translation.y = height;
    }
    Ok(())
}
