//! The menus between rounds, and saving and loading.

use std::path::PathBuf;

use avian3d::prelude::*;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use scenebake::{SceneComponent, SceneValue};
use scenebake_bevy::{CommandsScenes, SaveMessage, WorldScenes};

use crate::{Phase, Rules, assets};

#[derive(Component, SceneComponent)]
struct Menu;

#[derive(SceneValue, Clone, Copy)]
pub enum Choice {
    New,
    Load,
}

/// A button.
#[derive(Component, SceneComponent)]
struct Offers(Choice);

#[derive(Resource)]
pub struct SaveFile(pub PathBuf);

pub(crate) fn plugin(app: &mut App) {
    app.world_mut()
        .scenes_mut()
        .never_save_objects_with::<Menu>();
    app.insert_resource(SaveFile("keep.save".into()))
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn_baked(assets::LEVEL)
        })
        .add_systems(Update, follow_phase.run_if(state_changed::<Phase>))
        .add_systems(Update, new_game.run_if(input_just_pressed(KeyCode::Enter)))
        .add_systems(
            Update,
            save.run_if(input_just_pressed(KeyCode::F5)).in_set(Rules),
        )
        .add_systems(Update, load.run_if(input_just_pressed(KeyCode::F9)))
        .add_systems(Update, play_when_loaded)
        .add_observer(click);
}

fn follow_phase(
    phase: Res<State<Phase>>,
    mut physics: ResMut<Time<Physics>>,
    mut commands: Commands,
) {
    let menu = match phase.get() {
        Phase::Playing => return physics.unpause(),
        Phase::Title => assets::ui::MENU.args(),
        Phase::Won => assets::ui::MENU.args().title("VICTORY"),
        Phase::Lost => assets::ui::MENU.args().title("SLIMED"),
    };
    physics.pause();
    commands.spawn_prefab(menu).insert(DespawnOnExit(**phase));
}

fn click(click: On<PointerClick>, buttons: Query<&Offers>, mut commands: Commands) {
    match buttons.get(click.entity) {
        Ok(Offers(Choice::New)) => commands.run_system_cached(new_game),
        Ok(Offers(Choice::Load)) => commands.run_system_cached(load),
        Err(_) => {}
    }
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
