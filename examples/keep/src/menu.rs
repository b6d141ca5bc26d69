//! The menus between rounds, and saving and loading.

use std::path::PathBuf;

use avian3d::prelude::*;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy::ui_widgets::Activate;
use scenebake_bevy::{AppScenes, CommandsScenes, SaveMessage, WorldScenes, scene_observer};

use crate::{Phase, Rules, assets};

#[derive(Resource)]
pub struct SaveFile(pub PathBuf);

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(SaveFile("keep.save".into()))
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn_baked(assets::LEVEL)
        })
        .add_scene_in_state(Phase::Title, assets::ui::TITLE)
        .add_scene_in_state(Phase::Won, assets::ui::WON)
        .add_scene_in_state(Phase::Lost, assets::ui::LOST)
        .add_systems(Update, pause_behind_menus.run_if(state_changed::<Phase>))
        // In `Update`, avian may have commands waiting for the objects that this despawns.
        .add_systems(
            SpawnScene,
            new_game.run_if(input_just_pressed(KeyCode::Enter)),
        )
        .add_systems(
            Update,
            save.run_if(input_just_pressed(KeyCode::F5)).in_set(Rules),
        )
        .add_systems(Update, load.run_if(input_just_pressed(KeyCode::F9)))
        .add_systems(Update, play_when_loaded);
}

fn pause_behind_menus(phase: Res<State<Phase>>, mut physics: ResMut<Time<Physics>>) {
    if *phase == Phase::Playing {
        physics.unpause();
    } else {
        physics.pause();
    }
}

#[scene_observer]
fn start_anew(_: On<Activate>, mut commands: Commands) {
    commands.run_system_cached(new_game);
}

#[scene_observer]
fn load_last(_: On<Activate>, mut commands: Commands) {
    commands.run_system_cached(load);
}

fn new_game(world: &mut World) {
    match world.scenes_mut().change_scene(assets::LEVEL) {
        Ok(_) => play(world),
        Err(error) => error!("cannot start: {error}"),
    }
}

fn play(world: &mut World) {
    world.resource_mut::<NextState<Phase>>().set(Phase::Playing);
}

fn save(file: Res<SaveFile>, mut commands: Commands) {
    commands.save_game(&file.0);
}

fn load(file: Res<SaveFile>, mut commands: Commands) {
    commands.load_save(&file.0);
}

fn play_when_loaded(mut messages: MessageReader<SaveMessage>, mut commands: Commands) {
    for message in messages.read() {
        if let SaveMessage::Loaded(..) = message {
            commands.queue(play);
        }
    }
}
