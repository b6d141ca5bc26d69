//! A game's own components: derived ones with Bevy's types in them, and reflected ones.

use std::marker::PhantomData;

use avian3d::prelude::{Collider, ColliderConstructor};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use scenebake::{DataRef, ObjectRef, PrefabRef, SceneComponent, SceneValue, scene_observer};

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

#[derive(Component, Reflect)]
#[reflect(Component)]
#[relationship(relationship_target = Sitter)]
pub struct SitsOn(pub Entity);

#[derive(Component)]
#[relationship_target(relationship = SitsOn)]
pub struct Sitter(Entity);

#[derive(Component, SceneComponent)]
#[relationship(relationship_target = Rider)]
pub struct Rides(pub Entity);

#[derive(Component)]
#[relationship_target(relationship = Rides)]
pub struct Rider(Entity);

#[derive(Component, SceneComponent)]
pub struct Gait {
    pub node: AnimationNodeIndex,
}

/// No plugin registers an instantiation of this.
#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Gauge<T: Send + Sync + 'static>(pub T);

pub type Fuel = Gauge<f32>;

#[derive(Asset, Reflect, bevy::render::render_resource::AsBindGroup, Clone)]
pub struct Water {
    #[uniform(0)]
    pub depth: f32,
}

impl bevy::sprite_render::Material2d for Water {}

#[derive(Component, Reflect, Debug, PartialEq)]
#[reflect(Component)]
pub struct Damage {
    pub least: u32,
    pub most: u32,
}

#[derive(Reflect)]
struct Dice {
    count: u32,
    sides: u32,
}

scenebake_bevy::forms!(|forms| {
    forms
        .constant("SCRATCH", Damage { least: 1, most: 1 })
        .constant("BRAND", Color::srgb(0.25, 0.5, 1.0))
        .shorthand::<Damage, (u32,)>("Exactly", "(least: _0, most: _0)")
        .constructor(|Dice { count, sides }| Damage {
            least: count,
            most: count * sides,
        })
        .component(|shape: ColliderConstructor| Collider::try_from_constructor(shape, None));
});

#[derive(EntityEvent)]
pub struct Poke(pub Entity);

/// What the two observers have added up.
#[derive(Resource, Default)]
pub struct Pokes(pub u32);

#[scene_observer]
fn count(_: On<Poke>, mut pokes: ResMut<Pokes>) {
    pokes.0 += 1;
}

#[scene_observer]
fn count_tens(_: On<Poke>, mut pokes: ResMut<Pokes>) {
    pokes.0 += 10;
}

#[derive(SceneValue)]
pub struct Trinket {
    pub icon: Handle<Image>,
    pub finish: Option<Handle<StandardMaterial>>,
}

/// Data of a type that is only reflected.
#[derive(Reflect)]
pub struct Recipe {
    pub makes: DataRef<Trinket>,
    pub minutes: u32,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Knows(pub Vec<DataRef<Recipe>>);

#[derive(Resource, SceneValue)]
pub struct Tide(pub f32);
