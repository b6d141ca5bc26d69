//! A headless Bevy app with all default plugins, for the tests beside this file.

pub mod components;
pub mod shorthands;

use bevy::app::PluginsState;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::winit::WinitPlugin;

scenebake::include_assets!(pub assets);

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reflection.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/forms.md")]
struct FormsGuide;

/// An app that draws nothing, and loads its assets from a folder.
pub fn headless(folder: &str) -> App {
    let no_gpu = WgpuSettings {
        backends: None,
        ..default()
    };
    windowless(folder, no_gpu)
}

/// An app that can draw into images only.
pub fn windowless(folder: &str, gpu: WgpuSettings) -> App {
    windowless_with(folder, gpu, ImagePlugin::default())
}

/// The same, with a way to sample images.
pub fn windowless_with(folder: &str, gpu: WgpuSettings, images: ImagePlugin) -> App {
    let plugins = DefaultPlugins
        .set(images)
        .set(RenderPlugin {
            render_creation: gpu.into(),
            synchronous_pipeline_compilation: true,
            ..default()
        })
        .set(AssetPlugin {
            file_path: folder.to_owned(),
            ..default()
        })
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>();
    let mut app = App::new();
    app.add_plugins(plugins);
    app
}

/// Finishes the plugins, as `App::run` would.
pub fn start(app: &mut App) {
    while app.plugins_state() == PluginsState::Adding {
        std::thread::yield_now();
    }
    app.finish();
    app.cleanup();
}
