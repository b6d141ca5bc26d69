//! The Keep: pull both levers, get past the slimes and take the crystal.
//!
//! All that is seen is in `assets`, and this code is the rules. Edit a document while it runs.

pub mod gates;
pub mod hud;
pub mod knight;
pub mod menu;
pub mod pickups;
pub mod slimes;

use avian3d::prelude::*;
use bevy::prelude::*;
use scenebake_bevy::{SaveRules, ScenebakePlugin};

scenebake::include_assets!(pub assets);

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    #[default]
    Title,
    Playing,
    Won,
    Lost,
}

/// The systems that stand still behind a menu.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Rules;

fn sound(source: &Handle<AudioSource>) -> impl Bundle {
    (AudioPlayer(source.clone()), PlaybackSettings::DESPAWN)
}

pub fn game(app: &mut App) {
    let pack = assets::pack().expect("the build has baked it");
    app.world_mut().consumed::<ColliderConstructor, Collider>();
    app.add_plugins((
        PhysicsPlugins::default(),
        ScenebakePlugin::default().with_pack(pack),
    ))
    .init_state::<Phase>()
    .configure_sets(Update, Rules.run_if(in_state(Phase::Playing)))
    .add_plugins((
        gates::plugin,
        hud::plugin,
        knight::plugin,
        menu::plugin,
        pickups::plugin,
        slimes::plugin,
    ));
}
