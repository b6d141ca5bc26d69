//! Loads a scene into a headless Bevy app, and queries it.

use bevy::prelude::*;
use scenebake_bevy::{CommandsScenes, ScenebakePlugin};
use scenebake_tests::assets;
use scenebake_tests::components::Aim;

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins(ScenebakePlugin::default().with_pack(assets::pack()?));
    app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn_baked(assets::scenes::YARD);
    });
    app.add_systems(Update, report).update();
    Ok(())
}

fn report(turrets: Query<(&Name, &Aim)>, names: Query<&Name>) {
    for (turret, aim) in &turrets {
        if let Some(target) = aim.target.and_then(|target| names.get(target.into()).ok()) {
            println!("{turret} aims at {target}");
        }
    }
}
