use bevy::prelude::*;
use scenebake_bevy::{CommandsScenes, ScenebakePlugin};

mod lamp;

scenebake::include_assets!();

fn main() -> Result {
    App::new()
        .add_plugins(DefaultPlugins)
        .add_plugins(ScenebakePlugin::default().with_pack(assets::pack()?))
        .add_plugins(lamp::plugin)
        .add_systems(Startup, load_stage)
        .run();
    Ok(())
}

fn load_stage(mut commands: Commands) {
    commands.spawn_baked(assets::STAGE);
}
