//! Draws each [`LevelTiles`] as children with meshes of quads, which are no objects.

mod atlas;
mod batches;

use std::sync::Arc;

use atlas::{Atlases, Stores};
use bevy_app::{App, PostUpdate, SpawnScene};
use bevy_asset::{AssetEvent, Assets};
use bevy_camera::visibility::{RenderLayers, VisibilitySystems};
use bevy_camera::{Camera, Camera2d};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_internal::time::Time;
use bevy_math::Vec2;
use bevy_mesh::{Mesh, Mesh2d};
use bevy_transform::TransformSystems;
use bevy_transform::components::{GlobalTransform, Transform};
use scenebake::level::LevelTiles;

use crate::host::Part;
use crate::optional::{ColorMaterial, flat_material};

/// What has been made for some tiles.
#[derive(Component)]
struct Drawn {
    /// When those had last changed.
    changed: Tick,
    /// Each with the hash of its quads.
    parts: Vec<(u64, Entity)>,
    _atlas: Arc<()>,
}

pub(crate) fn add_systems(app: &mut App) {
    let drawing = (erase, draw, paint)
        .chain()
        .run_if(resource_exists::<Assets<ColorMaterial>>);
    app.init_resource::<Atlases>()
        .add_systems(SpawnScene, drawing);
    app.add_systems(
        PostUpdate,
        scroll
            .after(TransformSystems::Propagate)
            .before(VisibilitySystems::CheckVisibility),
    );
}

fn erase(mut commands: Commands, bare: Query<(Entity, &Drawn), Without<LevelTiles>>) {
    for (entity, drawn) in &bare {
        for &(_, part) in &drawn.parts {
            commands.entity(part).try_despawn();
        }
        commands.entity(entity).try_remove::<Drawn>();
    }
}

type Layer<'w> = (
    Entity,
    Ref<'w, LevelTiles>,
    Option<&'w Drawn>,
    Option<&'w RenderLayers>,
);

/// It compares ticks by itself, as `Changed` would miss what happens to an inactive object.
fn draw(
    mut commands: Commands,
    layers: Query<Layer<'_>>,
    mut atlases: ResMut<Atlases>,
    mut stores: Stores<'_>,
    mut meshes: ResMut<Assets<Mesh>>,
) {
    for (entity, tiles, drawn, render_layers) in &layers {
        if drawn.is_some_and(|drawn| drawn.changed == tiles.last_changed()) {
            continue;
        }
        let (atlas, slots) = atlases.atlas_for(&tiles, &mut stores);
        let mut stale: foldhash::HashMap<_, _> = drawn
            .iter()
            .flat_map(|drawn| drawn.parts.iter().copied())
            .collect();
        let mut parts = Vec::new();
        let plan = batches::Plan::of(&tiles, &slots);
        for batch in &plan.batches {
            let material = atlas.material(batch.page);
            let hash = plan.hash(batch, material.id());
            let part = stale.remove(&hash).unwrap_or_else(|| {
                let mesh = Mesh2d(meshes.add(plan.mesh(batch)));
                let mut part = commands.spawn((
                    Part,
                    mesh,
                    flat_material(material.clone()),
                    Transform::from_xyz(0.0, 0.0, batch.z),
                    ChildOf(entity),
                ));
                if let Some(render_layers) = render_layers {
                    part.insert(render_layers.clone());
                }
                part.id()
            });
            parts.push((hash, part));
        }
        for part in stale.into_values() {
            commands.entity(part).try_despawn();
        }
        commands.entity(entity).try_insert(Drawn {
            changed: tiles.last_changed(),
            parts,
            _atlas: atlas.users.clone(),
        });
    }
}

fn paint(
    mut atlases: ResMut<Atlases>,
    mut stores: Stores<'_>,
    mut events: MessageReader<AssetEvent<Image>>,
    time: Option<Res<Time>>,
) {
    for event in events.read() {
        if let AssetEvent::Modified { id } = event {
            atlases.note_modified(*id);
        }
    }
    atlases.paint(
        &mut stores,
        time.map_or(0, |time| time.elapsed().as_millis() as u64),
    );
}

type Eye = (With<Camera2d>, Without<Part>);

/// Moves only what is drawn, so that parallax is no change of the game's.
fn scroll(
    cameras: Query<(&Camera, &GlobalTransform), Eye>,
    layers: Query<(&LevelTiles, &Drawn, &GlobalTransform), Without<Part>>,
    mut parts: Query<(&Transform, &mut GlobalTransform), With<Part>>,
) {
    let Some((_, eye)) = cameras
        .iter()
        .filter(|(camera, _)| camera.is_active)
        .min_by_key(|(camera, _)| camera.order)
    else {
        return;
    };
    for (tiles, drawn, place) in layers
        .iter()
        .filter(|(tiles, ..)| tiles.parallax != Vec2::ONE)
    {
        let shift = (eye.translation().truncate() - tiles.parallax_origin) * (1.0 - tiles.parallax);
        let shifted = GlobalTransform::from_translation(shift.extend(0.0)) * *place;
        for &(_, part) in &drawn.parts {
            if let Ok((own, mut global)) = parts.get_mut(part) {
                global.set_if_neq(shifted * *own);
            }
        }
    }
}
