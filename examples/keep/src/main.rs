//! Opens the window, and starts the game.

use bevy::prelude::*;

fn main() -> AppExit {
    App::new().add_plugins((DefaultPlugins, keep::game)).run()
}
