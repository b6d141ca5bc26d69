//! A game's own components: derived ones with Bevy's types in them, and reflected ones.

use std::marker::PhantomData;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use scenebake::{ObjectRef, PrefabRef, SceneComponent};

#[derive(Component, SceneComponent)]
pub struct Blink {
    pub period: Timer,
    pub icon: Handle<Image>,
    pub colors: HashMap<String, Color>,
    pub facing: Dir3,
    pub home: Transform,
    pub margin: Option<(UiRect, u8)>,
    #[bake(default)]
    pub inset: (Val, u8),
    #[bake(default)]
    pub sounds: Vec<Handle<AudioSource>>,
}

#[derive(Component, SceneComponent)]
pub struct Pool<T, Of> {
    pub size: T,
    pub of: PhantomData<Of>,
}

pub struct Bullets;

pub type Ammo = Pool<u32, Bullets>;

#[derive(Component, Reflect)]
#[reflect(Component)]
#[relationship(relationship_target = LikedBy)]
pub struct Likes(pub Entity);

#[derive(Component, Reflect)]
#[reflect(Component)]
#[relationship_target(relationship = Likes)]
pub struct LikedBy(Vec<Entity>);

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Spawner {
    pub prefab: PrefabRef,
    pub lamp: ObjectRef<Blink>,
}

pub type DecalMaterial = MeshMaterial3d<
    bevy::pbr::ExtendedMaterial<StandardMaterial, bevy::pbr::decal::ForwardDecalMaterialExt>,
>;
pub type SpriteMaterial = MeshMaterial2d<bevy::sprite_render::SpriteMeshMaterial>;
pub type ChunkMaterial = MeshMaterial2d<bevy::sprite_render::TilemapChunkMaterial>;

#[derive(Component, SceneComponent)]
#[require(Visibility::Hidden)]
pub struct Lurking;

/// A mirror type, as games had before Bevy's own components could be named.
#[derive(SceneComponent)]
#[bake(into = Visibility)]
pub struct Concealed;

impl From<Concealed> for Visibility {
    fn from(_: Concealed) -> Self {
        Self::Hidden
    }
}
