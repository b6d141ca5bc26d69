//! The Lantern Wood: find the lever in the marsh, and fetch the lantern from the shrine.

pub mod hero;
pub mod menu;
pub mod wood;

use bevy::prelude::*;
use scenebake_bevy::{ModsPlugin, ScenebakePlugin, WorldScenes};

scenebake::include_assets!(pub assets);

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    #[default]
    Title,
    Playing,
    Won,
    Lost,
}

/// It goes before `DefaultPlugins`. No mod is on until the settings say so.
pub fn mods() -> ModsPlugin {
    ModsPlugin::new(assets::mods(), [])
}

pub fn game(app: &mut App) {
    let pack = assets::pack().expect("the pack was baked with the game");
    app.add_plugins(ScenebakePlugin::default().with_pack(pack))
        .init_state::<Phase>();
    app.add_plugins((hero::plugin, menu::plugin, wood::plugin));
    // A level that is unloaded comes back as it was left, and one save holds them all.
    app.world_mut().scenes_mut().remember_scenes();
}
