//! What takes one of Bevy's heavy crates: sound, materials, the renderer and UI.
//!
//! Depending on those would build them, and need ALSA, in games that have turned them off. `bevy_internal` has a module for
//! each exactly if the game has the feature. So each function here imports all of that crate in its own block, where a
//! module that exists hides its namesake in `absent`. No world has any of the types in there.
#![allow(
    unused_imports,
    dead_code,
    reason = "which half is used depends on the game's features"
)]

use absent::*;
use bevy_asset::{Asset, Handle};
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use wgpu_types::Face;

use crate::forms::{Forms, Writable};

mod absent {
    pub mod audio {
        pub type AudioPlayer = ();
        pub type SpatialAudioSink = AudioSink;

        #[derive(bevy_ecs::component::Component)]
        pub struct AudioSink;

        pub trait AudioSinkPlayback {
            fn play(&self) {}
            fn pause(&self) {}
            fn is_paused(&self) -> bool {
                true
            }
        }

        impl AudioSinkPlayback for AudioSink {}
    }

    pub mod pbr {
        #[derive(bevy_asset::Asset, bevy_reflect::Reflect)]
        pub struct StandardMaterial {
            #[reflect(ignore)]
            pub cull_mode: Option<wgpu_types::Face>,
        }

        #[derive(bevy_ecs::component::Component)]
        pub struct MeshMaterial3d(pub bevy_asset::Handle<StandardMaterial>);
    }

    pub mod render {
        pub mod sync_world {
            pub type RenderEntity = SyncToRenderWorld;

            #[derive(bevy_ecs::component::Component, Default)]
            pub struct SyncToRenderWorld;
        }
    }

    pub mod sprite_render {
        #[derive(bevy_asset::Asset, bevy_reflect::Reflect)]
        pub struct ColorMaterial;

        impl From<bevy_asset::Handle<bevy_image::Image>> for ColorMaterial {
            fn from(_: bevy_asset::Handle<bevy_image::Image>) -> Self {
                Self
            }
        }

        #[derive(bevy_ecs::component::Component)]
        pub struct MeshMaterial2d(pub bevy_asset::Handle<ColorMaterial>);
    }

    pub mod ui {
        pub mod ui_surface {
            #[derive(bevy_ecs::resource::Resource)]
            pub struct UiSurface;

            impl UiSurface {
                pub fn remove_entities(&mut self, _: [bevy_ecs::entity::Entity; 1]) {}
            }
        }
    }
}

/// Carries a type's name out of a block.
pub trait HasMaterial {
    type Material;
    type Flat;
}

const _: () = {
    use bevy_internal::*;

    impl HasMaterial for () {
        type Material = pbr::StandardMaterial;
        type Flat = sprite_render::ColorMaterial;
    }
};

pub type StandardMaterial = <() as HasMaterial>::Material;
pub type ColorMaterial = <() as HasMaterial>::Flat;

pub(crate) fn flat_material(material: Handle<ColorMaterial>) -> impl Bundle {
    use bevy_internal::*;
    sprite_render::MeshMaterial2d(material)
}

/// Bevy registers no generic type by itself, and no plugin registers this one.
pub(crate) fn register_types(registry: &mut TypeRegistry) {
    use bevy_internal::*;
    registry.register::<audio::AudioPlayer>();
}

pub(crate) fn add_cull_mode<Twin: Writable + From<Face> + Into<Face>>(forms: &mut Forms) {
    forms.field(
        "cull_mode",
        |material: &StandardMaterial| material.cull_mode.map(Twin::from),
        |material, face| material.cull_mode = face.map(Twin::into),
    );
}

pub(crate) fn set_material(entity: &mut EntityWorldMut<'_>, material: Handle<StandardMaterial>) {
    use bevy_internal::*;
    entity.insert(pbr::MeshMaterial3d(material));
}

/// Pauses or resumes an entity's sound. Returns whether that has changed anything.
pub(crate) fn set_paused(entity: EntityRef<'_>, pauses: bool) -> bool {
    use bevy_internal::*;
    fn set(sink: Option<&impl audio::AudioSinkPlayback>, pauses: bool) -> bool {
        match sink.filter(|sink| sink.is_paused() != pauses) {
            Some(sink) if pauses => sink.pause(),
            Some(sink) => sink.play(),
            None => return false,
        }
        true
    }
    set(entity.get::<audio::AudioSink>(), pauses)
        || set(entity.get::<audio::SpatialAudioSink>(), pauses)
}

/// Has the renderer drop its copy of an entity, which it would go on drawing or lighting with. Returns whether it had one.
/// The entity must not be disabled yet, or the renderer would not notice.
pub(crate) fn leave_renderer(entity: &mut EntityWorldMut<'_>) -> bool {
    use bevy_internal::*;
    let has_copy = entity.contains::<render::sync_world::RenderEntity>();
    if has_copy {
        entity.remove::<(
            render::sync_world::SyncToRenderWorld,
            render::sync_world::RenderEntity,
        )>();
    }
    has_copy
}

pub(crate) fn join_renderer(entity: &mut EntityWorldMut<'_>) {
    use bevy_internal::*;
    entity.insert_if_new(<render::sync_world::SyncToRenderWorld as Default>::default());
}

/// Frees the room that a UI node takes.
pub(crate) fn leave_layout(world: &mut World, entity: Entity) {
    use bevy_internal::*;
    if let Some(mut layout) = world.get_resource_mut::<ui::ui_surface::UiSurface>() {
        layout.remove_entities([entity]);
    }
}
