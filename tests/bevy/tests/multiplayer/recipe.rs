use bevy::prelude::*;
use bevy_replicon::prelude::*;
use scenebake::SceneComponent;
use scenebake_bevy::Scenes;
use serde::{Deserialize, Serialize};

#[derive(Component, SceneComponent)]
pub struct Shared;

#[derive(Component, SceneComponent, Serialize, Deserialize)]
pub struct Door {
    pub is_open: bool,
}

/// It never changes, so each side has it from the pack.
#[derive(Component, SceneComponent)]
pub struct Lever {
    pub door: Entity,
}

pub fn multiplayer(app: &mut App) {
    app.replicate::<Door>();
    app.add_systems(PostUpdate, match_by_guid.before(ServerSystems::Send));
}

type Unmatched = (With<Shared>, Without<Signature>);

fn match_by_guid(objects: Query<Entity, Unmatched>, scenes: Scenes, mut commands: Commands) {
    for object in &objects {
        if let Some(guid) = scenes.guid(object) {
            commands
                .entity(object)
                .insert((Signature::from(guid.to_string()), Replicated));
        }
    }
}
