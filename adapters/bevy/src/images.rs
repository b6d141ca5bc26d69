//! Images with settings, as in `Image(path: "tiles.png", sampler: Nearest)`.
//!
//! Bevy keeps one image for a path, with the settings of whoever asked first. So a file that is loaded with other settings
//! already is read again, by way of a made-up file that names it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bevy_app::App;
use bevy_asset::io::Reader;
use bevy_asset::io::embedded::EmbeddedAssetRegistry;
use bevy_asset::{AssetId, AssetLoader, AssetPath, AssetServer, Handle, LoadContext};
use bevy_ecs::prelude::*;
use bevy_image::{
    ImageAddressMode, ImageArrayLayout, ImageLoaderSettings, ImagePlugin, ImageSampler,
    ImageSamplerDescriptor,
};
use bevy_reflect::{Reflect, TypePath};
use foldhash::HashMap;
use scenebake_core::assets::{AssetSource, note_source};
use wgpu_types::{TextureViewDescriptor, TextureViewDimension};

use crate::assets::{Content, bevy_path, shared};
use crate::forms::Forms;

/// An image's file, with how to load it. Each default leaves what the game or the file's `.meta` says.
#[derive(Reflect)]
pub(crate) struct Image {
    path: scenebake::AssetPath,
    sampler: Option<Sampler>,
    address_mode: Option<AddressMode>,
    srgb: Option<bool>,
    /// Cuts it into so many layers, from top to bottom.
    layers: Option<std::num::NonZeroU32>,
    /// Whether it is six faces of a cube, from top to bottom.
    cube: Option<bool>,
}

#[derive(Reflect, Clone, Copy, PartialEq)]
enum Sampler {
    Nearest,
    Linear,
}

#[derive(Reflect, Clone, Copy, PartialEq)]
enum AddressMode {
    ClampToEdge,
    Repeat,
    MirrorRepeat,
}

#[derive(Clone, Default, PartialEq)]
struct Settings {
    sampler: Option<ImageSamplerDescriptor>,
    is_linear: bool,
    layers: Option<u32>,
    is_cube: bool,
}

impl Settings {
    fn apply(&self, to: &mut ImageLoaderSettings) {
        if let Some(sampler) = &self.sampler {
            to.sampler = ImageSampler::Descriptor(sampler.clone());
        }
        to.is_srgb &= !self.is_linear;
        to.array_layout = self
            .layers
            .map(|rows| ImageArrayLayout::RowCount { rows })
            .or(to.array_layout);
    }
}

/// The files that are read again, each with its settings. A made-up file has one's number for its name.
#[derive(Clone, Default, TypePath)]
struct Rereader(Arc<Mutex<Vec<(AssetPath<'static>, Settings)>>>);

const EXTENSION: &str = "scenebake_image";

#[derive(Resource, Default)]
struct Images {
    /// What each image that has its file's own path was loaded with, unless that is the default.
    settings: HashMap<AssetId<bevy_image::Image>, Settings>,
    rereader: Option<Rereader>,
    /// That of `ImagePlugin`.
    default_sampler: Option<ImageSamplerDescriptor>,
}

pub(crate) fn add_forms(forms: &mut Forms) {
    forms.asset_content::<Image, bevy_image::Image>(|image| {
        Content::loaded(move |world| {
            let settings = settings_of(&image, &world.get_resource_or_init::<Images>());
            load(world, bevy_path(image.path.as_str()), settings).untyped()
        })
    });
}

pub(crate) fn note_default_sampler(app: &mut App) {
    let sampler = app
        .get_added_plugins::<ImagePlugin>()
        .first()
        .map(|plugin| plugin.default_sampler.clone());
    app.world_mut()
        .get_resource_or_init::<Images>()
        .default_sampler = sampler;
}

fn settings_of(image: &Image, images: &Images) -> Settings {
    let mut sampler = image.sampler.map(|sampler| match sampler {
        Sampler::Nearest => ImageSamplerDescriptor::nearest(),
        Sampler::Linear => ImageSamplerDescriptor::linear(),
    });
    if let Some(mode) = image.address_mode {
        let default = || {
            images
                .default_sampler
                .clone()
                .unwrap_or_else(ImageSamplerDescriptor::linear)
        };
        sampler
            .get_or_insert_with(default)
            .set_address_mode(match mode {
                AddressMode::ClampToEdge => ImageAddressMode::ClampToEdge,
                AddressMode::Repeat => ImageAddressMode::Repeat,
                AddressMode::MirrorRepeat => ImageAddressMode::MirrorRepeat,
            });
    }
    let is_cube = image.cube == Some(true);
    Settings {
        sampler,
        is_linear: image.srgb == Some(false),
        layers: image.layers.map(u32::from).or(is_cube.then_some(6)),
        is_cube,
    }
}

/// The image that a bare path means, if that is not the one which Bevy has for it.
pub(crate) fn plain_again(world: &mut World, path: &str) -> Option<Handle<bevy_image::Image>> {
    let settings = &world
        .get_resource::<Images>()
        .filter(|images| !images.settings.is_empty())?
        .settings;
    let held = world
        .get_resource::<AssetServer>()?
        .get_handle(bevy_path(path))?;
    settings.get(&held.id())?;
    let image = load(world, bevy_path(path), Settings::default());
    note_source(
        &shared(image.clone().untyped()),
        AssetSource::Path(path.to_owned()),
    );
    Some(image)
}

fn load(
    world: &mut World,
    path: AssetPath<'static>,
    settings: Settings,
) -> Handle<bevy_image::Image> {
    let server = world.resource::<AssetServer>().clone();
    let mut images = world.get_resource_or_init::<Images>();
    let held = server.get_handle(&path);
    let present = held.map(|held| images.settings.get(&held.id()).cloned().unwrap_or_default());
    if !settings.is_cube && present.is_none_or(|present| present == settings) {
        let noted = settings.clone();
        let image = server
            .load_builder()
            .with_settings(move |to| settings.apply(to))
            .load(path);
        if noted != Settings::default() {
            images.settings.insert(image.id(), noted);
        }
        return image;
    }

    let rereader = images.rereader.get_or_insert_with(|| {
        let rereader = Rereader::default();
        server.register_loader(rereader.clone());
        rereader
    });
    let wanted = (path, settings);
    let mut all = rereader.0.lock().unwrap_or_else(PoisonError::into_inner);
    let number = all
        .iter()
        .position(|other| *other == wanted)
        .unwrap_or_else(|| {
            all.push(wanted);
            all.len() - 1
        });
    drop(all);
    let file = PathBuf::from(format!("scenebake/{number}.{EXTENSION}"));
    world
        .resource::<EmbeddedAssetRegistry>()
        .insert_asset(file.clone(), &file, Vec::new());
    server.load(AssetPath::from(file).with_source("embedded"))
}

/// Forgets the settings of the images that are gone.
pub(crate) fn forget_unloaded(world: &mut World) {
    if let Some(server) = world.get_resource::<AssetServer>().cloned()
        && let Some(mut images) = world.get_resource_mut::<Images>()
    {
        images.settings.retain(|&id, _| server.is_managed(id));
    }
}

impl AssetLoader for Rereader {
    type Asset = bevy_image::Image;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        _: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Self::Asset> {
        let number: usize = context
            .path()
            .path()
            .file_stem()
            .and_then(|stem| stem.to_str())
            .unwrap_or_default()
            .parse()?;
        let wanted = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(number)
            .cloned();
        let (path, settings) = wanted.ok_or("no document has asked for this image")?;
        let is_cube = settings.is_cube;
        let loading = context
            .load_builder()
            .with_settings(move |to| settings.apply(to));
        let mut image = loading.load_value::<Self::Asset>(path).await?.take();
        if is_cube {
            image.texture_view_descriptor = Some(TextureViewDescriptor {
                dimension: Some(TextureViewDimension::Cube),
                ..Default::default()
            });
        }
        Ok(image)
    }

    fn extensions(&self) -> &[&str] {
        &[EXTENSION]
    }
}
