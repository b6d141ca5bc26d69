//! Opens the window, and starts the game.

use bevy::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((
            DefaultPlugins.set(ImagePlugin::default_nearest()),
            lantern::game,
        ))
        .run()
}
