//! The menus, the settings and the save slot.

use std::path::PathBuf;

use bevy::asset::io::file::FileAssetReader;
use bevy::audio::Volume;
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy::ui_widgets::Activate;
use scenebake::{Mods, SceneComponent};
use scenebake_bevy::{
    AppScenes, CommandsMods, CommandsScenes, SaveMessage, SaveRules, WorldScenes, scene_observer,
};

use crate::{Phase, assets};

/// Where the slot and the settings are kept.
#[derive(Resource, Default)]
pub struct Folder(pub PathBuf);

const SLOT: &str = "lantern.save";
const SETTINGS: &str = "lantern.settings";

#[derive(Resource, Reflect, Default)]
pub struct Settings {
    pub is_muted: bool,
    pub has_mods: bool,
}

/// The text that says whether there is sound.
#[derive(Component, SceneComponent)]
pub struct SoundLabel;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Folder>().init_resource::<Settings>();
    app.world_mut().save_setting::<Settings>();
    app.add_scene_in_state(Phase::Title, assets::ui::TITLE)
        .add_scene_in_state(Phase::Won, assets::ui::WON)
        .add_scene_in_state(Phase::Lost, assets::ui::LOST)
        .add_systems(Startup, start)
        .add_systems(Update, (play_when_loaded, follow_settings, follow_mods))
        .add_systems(
            Update,
            toggle_mods.run_if(input_just_pressed(KeyCode::KeyM)),
        )
        .add_systems(
            Update,
            save.run_if(input_just_pressed(KeyCode::F5))
                .run_if(in_state(Phase::Playing)),
        );
}

fn start(folder: Res<Folder>, mut commands: Commands) {
    commands.spawn_baked(assets::CAMPAIGN);
    if folder.0.join(SETTINGS).exists() {
        commands.load_save(folder.0.join(SETTINGS));
    }
}

#[scene_observer]
fn start_anew(_: On<Activate>, mut commands: Commands) {
    commands.queue(|world: &mut World| -> Result {
        let mut scenes = world.scenes_mut();
        for scene in scenes.scenes() {
            scenes.unload_scene(scene)?;
        }
        for level in scenes.data()[assets::WOOD].levels.clone() {
            scenes.forget_scene(level.scene)?;
        }
        scenes.forget_scene(assets::CAMPAIGN)?;
        scenes.load_scene(assets::CAMPAIGN)?;
        world.resource_mut::<NextState<Phase>>().set(Phase::Playing);
        Ok(())
    });
}

#[scene_observer]
fn go_on(_: On<Activate>, folder: Res<Folder>, mut commands: Commands) {
    commands.load_save(folder.0.join(SLOT));
}

#[scene_observer]
fn toggle_sound(
    _: On<Activate>,
    mut settings: ResMut<Settings>,
    folder: Res<Folder>,
    mut commands: Commands,
) {
    settings.is_muted = !settings.is_muted;
    commands.save_settings(folder.0.join(SETTINGS));
}

fn follow_settings(
    settings: Res<Settings>,
    mut volume: ResMut<GlobalVolume>,
    mut labels: Query<&mut Text, With<SoundLabel>>,
) {
    volume.volume = Volume::Linear(f32::from(!settings.is_muted));
    for mut label in &mut labels {
        label.set_if_neq(Text::new(if settings.is_muted {
            "Sound: off"
        } else {
            "Sound: on"
        }));
    }
}

fn toggle_mods(mut settings: ResMut<Settings>, folder: Res<Folder>, mut commands: Commands) {
    settings.has_mods = !settings.has_mods;
    commands.save_settings(folder.0.join(SETTINGS));
}

/// The mods are beside the assets.
fn follow_mods(settings: Res<Settings>, mut are_on: Local<bool>, mut commands: Commands) {
    if std::mem::replace(&mut *are_on, settings.has_mods) != settings.has_mods {
        let mut folders = Mods::folders_in(FileAssetReader::get_base_path().join("mods"));
        folders.retain(|_| settings.has_mods);
        commands.set_mods(folders);
    }
}

fn save(folder: Res<Folder>, mut commands: Commands) {
    commands.save_game(folder.0.join(SLOT));
}

fn play_when_loaded(mut messages: MessageReader<SaveMessage>, mut phase: ResMut<NextState<Phase>>) {
    for message in messages.read() {
        if matches!(message, SaveMessage::Loaded(file, _) if file.ends_with(SLOT)) {
            phase.set(Phase::Playing);
        }
    }
}
