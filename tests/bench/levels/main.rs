//! Loads 2D levels into Bevy beside `bevy_ecs_ldtk` and `bevy_ecs_tiled`, from bytes in memory to ready for drawing.
//!
//! usage: levels [PROJECT.ldtk]...
//!
//! The apps have no graphics card. The peers build their meshes in the render world, so they are not charged for those.

#[allow(dead_code, reason = "the rest serves the other program")]
#[path = "../src/measure.rs"]
mod measure;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use bevy::asset::io::memory::{Dir, MemoryAssetReader};
use bevy::asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::settings::WgpuSettings;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::{MapCreated, TilePos, TiledEvent, TiledMap, TiledPlugin};
use measure::{Target, minima, ratio, time};
use scenebake::Pack;
use scenebake::level::{LevelMap, LevelTiles};
use scenebake_bevy::{ScenebakePlugin, WorldScenes};
use scenebake_compiler::{Config, Engine};

const ROUNDS: usize = 4;

/// An editor's file with all that it needs, and what scenebake bakes of it.
struct Project {
    file: String,
    files: Dir,
    pack: Vec<u8>,
}

impl Project {
    /// Takes the file, and the pictures in and below its folder.
    fn of(file: &Path) -> Self {
        let (folder, copy) = (file.parent().unwrap(), tempfile::tempdir().unwrap());
        let files = Dir::default();
        for path in files_under(folder) {
            if path == file || path.extension().is_some_and(|it| it == "png") {
                let name = path.strip_prefix(folder).unwrap();
                std::fs::create_dir_all(copy.path().join(name).parent().unwrap()).unwrap();
                std::fs::copy(&path, copy.path().join(name)).unwrap();
                files.insert_asset(name, std::fs::read(&path).unwrap());
            }
        }
        let file = file.file_name().unwrap().display().to_string();
        let levels = format!("Levels(files: [{file:?}])");
        std::fs::write(copy.path().join("all.levels.ron"), levels).unwrap();
        let baked = Config::new(copy.path()).engine(Engine::Bevy).bake();
        let pack = baked.unwrap_or_else(|error| panic!("{error}")).pack;
        Self { file, files, pack }
    }

    /// An app that has run for a few frames, and reads its assets from memory.
    fn app<M>(&self, plugin: impl bevy::app::Plugins<M>) -> App {
        let (mut app, root) = (App::new(), self.files.clone());
        let reader = move || Box::new(MemoryAssetReader { root: root.clone() }) as _;
        app.register_asset_source(AssetSourceId::Default, AssetSourceBuilder::new(reader));
        let no_gpu = WgpuSettings {
            backends: None,
            ..default()
        };
        let renderer = RenderPlugin {
            render_creation: no_gpu.into(),
            ..default()
        };
        let plugins = DefaultPlugins.set(renderer);
        app.add_plugins(plugins.disable::<bevy::log::LogPlugin>());

        app.add_plugins(plugin);
        app.finish();
        app.cleanup();
        for _ in 0..3 {
            app.update();
        }
        app
    }

    fn load_baked(&self) -> f64 {
        let load = |app: &mut App| {
            let mut stage = app.world_mut().scenes_mut();
            let pack = Pack::from_bytes(self.pack.clone()).unwrap();
            stage.add_pack(&pack).unwrap();
            let maps = stage.data::<LevelMap>();
            for level in maps[maps.find("all").unwrap()].levels.clone() {
                stage.load_scene(level.scene).unwrap();
            }
            app.update();
            while !is_painted(app.world_mut()) {
                app.update();
            }
        };
        time(self.app(ScenebakePlugin::default()), load, |app, ()| {
            check_quads(app.world_mut());
        })
    }

    fn load_with_ldtk_plugin(&self) -> f64 {
        let load = |app: &mut App| {
            let server = app.world().resource::<AssetServer>().clone();
            let project: Handle<LdtkProject> = server.load(self.file.clone());
            while !server.is_loaded_with_dependencies(&project) {
                app.update();
            }
            let projects = app.world().resource::<Assets<LdtkProject>>();
            let levels = projects.get(&project).unwrap().iter_raw_levels();
            let level_set = LevelSet::from_iids(levels.map(|level| level.iid.clone()));
            let mut left = level_set.iids.len();
            app.world_mut().spawn(LdtkWorldBundle {
                ldtk_handle: project.into(),
                level_set,
                ..default()
            });
            while left > 0 {
                app.update();
                let mut events = app.world_mut().resource_mut::<Messages<LevelEvent>>();
                let spawned = events
                    .drain()
                    .filter(|it| matches!(it, LevelEvent::Spawned(_)));
                left -= spawned.count();
            }
        };
        time(self.app(LdtkPlugin), load, |app, ()| {
            check_tile_entities(app)
        })
    }

    fn load_with_tiled_plugin(&self) -> f64 {
        let load = |app: &mut App| {
            let map = app
                .world()
                .resource::<AssetServer>()
                .load(self.file.clone());
            app.world_mut().spawn(TiledMap(map));
            while app
                .world()
                .resource::<Messages<TiledEvent<MapCreated>>>()
                .is_empty()
            {
                app.update();
            }
        };
        time(self.app(TiledPlugin::default()), load, |app, ()| {
            check_tile_entities(app)
        })
    }
}

/// A material is there once its atlas is painted.
fn is_painted(world: &mut World) -> bool {
    let mut used = world.query::<&MeshMaterial2d<ColorMaterial>>();
    let materials = world.resource::<Assets<ColorMaterial>>();
    used.iter(world).all(|used| materials.contains(used))
}

fn check_quads(world: &mut World) {
    let (mut tiles, mut corners) = (0, 0);
    for layer in world.query::<&LevelTiles>().iter(world) {
        if layer.tint[3] > 0.0 {
            tiles += layer.tiles().filter(|tile| tile.look.alpha > 0.0).count();
        }
    }
    for mesh in world.query::<&Mesh2d>().iter(world) {
        corners += world
            .resource::<Assets<Mesh>>()
            .get(mesh)
            .unwrap()
            .count_vertices();
    }
    assert!(
        tiles > 0 && corners == 4 * tiles,
        "{tiles} tiles have {corners} corners"
    );
}

fn check_tile_entities(app: &mut App) {
    let world = app.world_mut();
    assert!(world.query::<&TilePos>().iter(world).next().is_some());
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// A square map in Tiled's default encoding, whose cells have any of 256 tiles.
fn random_map(side: usize) -> Project {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let mut set = Image::new_target_texture(256, 256, TextureFormat::Rgba8UnormSrgb, None);
    set.data = Some((0..4 << 16).map(|_| random.u8(..4) * 85).collect());
    set.try_into_dynamic()
        .unwrap()
        .save(folder.path().join("set.png"))
        .unwrap();
    let mut cells = String::new();
    for _ in 0..side * side {
        write!(cells, "{},", random.u32(1..=256)).unwrap();
    }
    cells.pop();
    let map = format!(
        r#"<map version="1.10" orientation="orthogonal" width="{side}" height="{side}" tilewidth="16" tileheight="16">
        <tileset firstgid="1" name="set" tilewidth="16" tileheight="16" tilecount="256" columns="16">
        <image source="set.png" width="256" height="256"/></tileset>
        <layer id="1" name="ground" width="{side}" height="{side}"><data encoding="csv">{cells}</data></layer></map>"#
    );
    std::fs::write(folder.path().join("map.tmx"), map).unwrap();
    Project::of(&folder.path().join("map.tmx"))
}

fn main() {
    measure::keep_memory();
    println!("| what | figures | result | target |\n|---|---|---|---|");
    for file in std::env::args().skip(1) {
        let project = Project::of(file.as_ref());
        let [ours, theirs] = minima(
            ROUNDS,
            [&mut || project.load_baked(), &mut || {
                project.load_with_ldtk_plugin()
            }],
        );
        let what = format!("{} / bevy_ecs_ldtk", project.file);
        ratio(&what, ours, theirs, Target::AtMost(0.5));
    }
    for (side, target) in [(50, Target::None), (1000, Target::AtMost(0.5))] {
        let project = random_map(side);
        let [ours, theirs] = minima(
            ROUNDS,
            [&mut || project.load_baked(), &mut || {
                project.load_with_tiled_plugin()
            }],
        );
        let what = format!("A map of {} tiles / bevy_ecs_tiled", side * side);
        ratio(&what, ours, theirs, target);
    }
}
