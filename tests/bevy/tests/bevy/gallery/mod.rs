//! Twenty scenes, each as a document and by hand, give the same pictures: as spawned, after being inactive, and after a
//! save and a load. With `SCREENSHOTS=DIR`, the pictures are kept.

mod flat;
mod solid;
mod ui;

use std::path::Path;
use std::time::Duration;

use bevy::asset::RenderAssetUsages;
use bevy::camera::RenderTarget;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};
use bevy::time::TimeUpdateStrategy;
use scenebake::Pack;
use scenebake_bevy::{LoadAhead, ScenebakePlugin, WorldScenes};
use scenebake_compiler::Config;
use scenebake_reflection::{start, windowless};

use crate::models::{of_the_sample, update_until};
use crate::pictures::{capture, difference};

const SIZE: u32 = 160;

struct Exhibit {
    name: &'static str,
    objects: &'static str,
    rust: &'static str,
    by_hand: fn(&mut World, &AssetServer),
}

macro_rules! exhibit {
    ($name:literal, $objects:literal, |$world:ident, $server:pat_param| $body:block) => {
        super::Exhibit {
            name: $name,
            objects: $objects,
            rust: stringify!($body),
            by_hand: |$world, $server| $body,
        }
    };
}
use exhibit;

fn all() -> Vec<Exhibit> {
    let groups = [
        flat::sprites(),
        flat::layers(),
        solid::materials(),
        solid::lights(),
        solid::motion(),
        ui::boxes(),
        ui::texts(),
    ];
    groups.into_iter().flatten().collect()
}

fn write_image(file: &Path, [width, height]: [u32; 2], pixel: fn(u32, u32) -> [u8; 4]) {
    let data = (0..width * height)
        .flat_map(|place| pixel(place % width, place / width))
        .collect();
    let size = Extent3d {
        width,
        height,
        ..default()
    };
    let image = Image::new(
        size,
        TextureDimension::D2,
        data,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    );
    image.try_into_dynamic().unwrap().save(file).unwrap();
}

/// Six faces of four pixels by four.
fn cube(data: Vec<u8>) -> Image {
    let size = Extent3d {
        width: 4,
        height: 4,
        depth_or_array_layers: 6,
    };
    let mut image = Image::new(
        size,
        TextureDimension::D2,
        data,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    );
    image.texture_view_descriptor = Some(TextureViewDescriptor {
        dimension: Some(TextureViewDimension::Cube),
        ..default()
    });
    image
}

fn bake(folder: &Path) -> Pack {
    let cells = |x, y| {
        [
            (x / 4 * 80) as u8,
            (y / 4 * 250) as u8,
            if (x + y) % 2 == 0 { 255 } else { 60 },
            255,
        ]
    };
    // Bevy gives a file the settings of whoever loads it first, so the scenes by hand need one for each use.
    for file in ["sheet.png", "sharp.png", "tiled.png"] {
        write_image(&folder.join(file), [16, 8], cells);
    }
    write_image(&folder.join("bumps.png"), [8, 8], |x, _| {
        [if x % 4 < 2 { 40 } else { 215 }, 128, 220, 255]
    });
    write_image(&folder.join("sky.png"), [4, 24], |x, y| {
        [(y * 10) as u8, (x * 60) as u8, 200, 255]
    });
    std::fs::write(folder.join("mono.ttf"), bevy::text::DEFAULT_FONT_DATA).unwrap();
    for file in ["models/knight.glb", "models/gate.glb", "sounds/wind.ogg"] {
        std::fs::copy(
            of_the_sample(file),
            folder.join(Path::new(file).file_name().unwrap()),
        )
        .unwrap();
    }
    for Exhibit { name, objects, .. } in all() {
        std::fs::write(
            folder.join(format!("{name}.scene.ron")),
            format!("Scene(objects: [{objects}])"),
        )
        .unwrap();
    }
    let baked = Config::for_package(env!("CARGO_MANIFEST_DIR"))
        .unwrap()
        .assets(folder)
        .bake();
    Pack::from_bytes(baked.unwrap_or_else(|error| panic!("{error}")).pack).unwrap()
}

struct Gallery {
    app: App,
    canvas: Handle<Image>,
}

impl Gallery {
    fn new(folder: &Path) -> Self {
        let mut app = windowless(folder.to_str().unwrap(), default());
        app.add_plugins((
            avian3d::PhysicsPlugins::default(),
            ScenebakePlugin::default().with_pack(bake(folder)),
        ));
        start(&mut app);
        let canvas = app.world_mut().add_asset(Image::new_target_texture(
            SIZE,
            SIZE,
            TextureFormat::Rgba8UnormSrgb,
            None,
        ));
        let target = RenderTarget::from(canvas.clone());
        app.add_observer(
            move |added: On<Add<Camera>>, cameras: Query<&Camera>, mut commands: Commands| {
                let is_first = cameras
                    .get(added.entity)
                    .is_ok_and(|camera| camera.order == 0);
                commands
                    .entity(added.entity)
                    .insert((target.clone(), Msaa::Off))
                    .insert_if(IsDefaultUiCamera, || is_first);
            },
        );
        Self { app, canvas }
    }

    /// Lets so many sixteenths of a second pass once the files are there. Time stands still otherwise.
    fn picture_after(&mut self, sixteenths: u32) -> Vec<u8> {
        for (frames, step) in [
            (8, Duration::ZERO),
            (sixteenths, Duration::from_secs(1) / 16),
            (4, Duration::ZERO),
        ] {
            self.app
                .insert_resource(TimeUpdateStrategy::ManualDuration(step));
            for _ in 0..frames {
                self.app.update();
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        capture(&mut self.app, &self.canvas)
    }

    fn roots(&mut self) -> Vec<Entity> {
        let world = self.app.world_mut();
        world
            .query_filtered::<Entity, (
                Or<(With<Transform>, With<Node>, With<AudioPlayer>)>,
                Without<ChildOf>,
                Allow<Disabled>,
            )>()
            .iter(world)
            .collect()
    }

    fn is_camera(&self, entity: Entity) -> bool {
        self.app.world().get::<Camera>(entity).is_some()
    }

    /// The scene by hand, and its cameras alone.
    fn expected(&mut self, exhibit: &Exhibit, server: &AssetServer) -> [Vec<u8>; 2] {
        (exhibit.by_hand)(self.app.world_mut(), server);
        let whole = self.picture_after(6);
        let (cameras, others): (Vec<_>, Vec<_>) = self
            .roots()
            .into_iter()
            .partition(|&root| self.is_camera(root));
        for root in others {
            self.app.world_mut().despawn(root);
        }
        let bare = self.picture_after(0);
        for camera in cameras {
            self.app.world_mut().despawn(camera);
        }
        [whole, bare]
    }

    fn set_active(&mut self, active: bool, with_cameras: bool) {
        for root in self.roots() {
            if with_cameras || !self.is_camera(root) {
                self.app
                    .world_mut()
                    .scenes_mut()
                    .set_active(root, active)
                    .unwrap();
            }
        }
    }

    fn compare(&mut self, exhibit: &Exhibit) -> Vec<String> {
        let (name, server) = (
            exhibit.name,
            self.app.world().resource::<AssetServer>().clone(),
        );
        let files = self.app.world_mut().load_assets(name).unwrap();
        update_until(&mut self.app, |_| files.are_loaded(&server));
        let [whole, bare] = self.expected(exhibit, &server);
        assert!(difference(&whole, &bare) > 150, "`{name}` shows nothing");

        self.app.world_mut().scenes_mut().spawn(name).unwrap();
        let mut pictures = vec![("spawned", self.picture_after(6), &whole)];
        self.set_active(false, false);
        pictures.push(("inactive", self.picture_after(0), &bare));
        self.set_active(false, true);
        self.app.update();
        self.set_active(true, true);
        pictures.push(("active again", self.picture_after(0), &whole));
        let save = self.app.world_mut().scenes_mut().save_changes().unwrap();
        self.unload(name);
        assert!(
            self.app
                .world_mut()
                .scenes_mut()
                .load(&save)
                .unwrap()
                .is_empty()
        );
        pictures.push(("loaded", self.picture_after(0), &whole));
        self.unload(name);

        let mut faults = Vec::new();
        for (when, picture, expected) in pictures {
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                let mut image =
                    Image::new_target_texture(SIZE, SIZE, TextureFormat::Rgba8UnormSrgb, None);
                image.data = Some(picture.clone());
                image
                    .try_into_dynamic()
                    .unwrap()
                    .save(Path::new(&folder).join(format!("{name}, {when}.png")))
                    .unwrap();
            }
            let count = difference(&picture, expected);
            faults.extend((count > 10).then(|| format!("{name}, {when}: {count} pixels differ")));
        }
        faults
    }

    fn unload(&mut self, name: &str) {
        let mut stage = self.app.world_mut().scenes_mut();
        stage.unload_scene(stage.loaded(name).unwrap()).unwrap();
        self.app.update();
    }
}

#[test]
#[ignore = "it needs a GPU, or Mesa's software Vulkan"]
fn each_document_looks_as_its_scene_by_hand_does() {
    let folder = tempfile::tempdir().unwrap();
    let mut gallery = Gallery::new(folder.path());
    let faults: Vec<_> = all()
        .iter()
        .flat_map(|exhibit| gallery.compare(exhibit))
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_document_is_longer_than_its_rust() {
    let length = |text: &str| text.chars().filter(|it| !it.is_whitespace()).count();
    assert_eq!(all().len(), 20);
    for Exhibit {
        name,
        objects,
        rust,
        ..
    } in all()
    {
        assert!(
            length(objects) <= length(rust),
            "{name}: {} against {}",
            length(objects),
            length(rust)
        );
    }
}
