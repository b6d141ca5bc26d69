//! Opens the window, and starts the game.

use bevy::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((
            lantern::mods(),
            DefaultPlugins.set(ImagePlugin::default_nearest()),
            lantern::game,
        ))
        .run()
}
