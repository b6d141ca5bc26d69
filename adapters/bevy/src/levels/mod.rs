//! Draws each [`LevelTiles`] as children with meshes of quads, which are no objects.

mod atlas;
mod batches;

use std::sync::Arc;

use atlas::{Atlases, Stores};
use batches::{Area, Plan};
use bevy_app::{App, PostUpdate, SpawnScene};
use bevy_asset::{AssetEvent, Assets};
use bevy_camera::visibility::{RenderLayers, VisibilitySystems};
use bevy_camera::{Camera, Camera2d};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_internal::time::Time;
use bevy_math::{IVec2, Vec2};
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
    /// What they were then.
    tiles: LevelTiles,
    parts: Vec<DrawnPart>,
    atlas: Arc<()>,
}

#[derive(Clone, Copy)]
struct DrawnPart {
    entity: Entity,
    /// That of its quads.
    hash: u64,
    /// That of one of its tiles.
    cell: IVec2,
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
        for part in &drawn.parts {
            commands.entity(part.entity).try_despawn();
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
        let area = match drawn {
            Some(drawn) if Arc::ptr_eq(&drawn.atlas, &atlas.users) => {
                Area::of_change(&drawn.tiles, &tiles)
            }
            _ => Area::ALL,
        };
        let mut parts = drawn.map_or(Vec::new(), |drawn| drawn.parts.clone());
        let stale = parts.extract_if(.., |part| area.has(part.cell));
        let mut stale: foldhash::HashMap<_, _> =
            stale.map(|part| (part.hash, part.entity)).collect();
        let plan = Plan::of(&tiles, &slots, area);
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
            parts.push(DrawnPart {
                entity: part,
                hash,
                cell: batch.cell,
            });
        }
        for part in stale.into_values() {
            commands.entity(part).try_despawn();
        }
        commands.entity(entity).try_insert(Drawn {
            changed: tiles.last_changed(),
            parts,
            tiles: LevelTiles::clone(&tiles),
            atlas: atlas.users.clone(),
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
        for part in &drawn.parts {
            if let Ok((own, mut global)) = parts.get_mut(part.entity) {
                global.set_if_neq(shifted * *own);
            }
        }
    }
}
