//! Opens the window, and starts the game.

use bevy::audio::AudioPlugin;
use bevy::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins.build().disable::<AudioPlugin>(), keep::game))
        .run()
}
