//! Levels from LDtk and Tiled, as Bevy draws them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::asset::RenderAssetUsages;
use bevy::camera::{CompositingSpace, RenderTarget};
use bevy::image::{CompressedImageFormats, ImageSampler, ImageType};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::time::TimeUpdateStrategy;
use scenebake::Pack;
use scenebake::level::{LevelMap, LevelShape, LevelTiles};
use scenebake_bevy::{ScenebakePlugin, WorldScenes};
use scenebake_compiler::{Config, Engine};
use scenebake_reflection::{start, windowless_with};

use crate::models::update_until;
use crate::pictures::capture;
use crate::support::at;

/// Of a larger picture only the middle is compared, as software draws slowly.
const MOST_PIXELS: IVec2 = IVec2::new(1600, 1100);
const BACKGROUND: [u8; 3] = [255, 0, 254];

struct Picture {
    size: IVec2,
    pixels: Vec<[u8; 4]>,
}

impl Picture {
    fn open(file: &Path) -> Self {
        let (bytes, kind) = (std::fs::read(file).unwrap(), ImageType::Extension("png"));
        let image = Image::from_buffer(
            &bytes,
            kind,
            CompressedImageFormats::NONE,
            true,
            ImageSampler::Default,
            RenderAssetUsages::all(),
        );
        let image = image.unwrap().try_into_dynamic().unwrap().into_rgba8();
        Self {
            size: UVec2::from(image.dimensions()).as_ivec2(),
            pixels: image.as_chunks().0.to_vec(),
        }
    }

    /// Over the background.
    fn at(&self, place: IVec2) -> [u8; 3] {
        let pixel = self.pixels[(place.y * self.size.x + place.x) as usize];
        [0, 1, 2].map(|channel| {
            f32::from(BACKGROUND[channel])
                .lerp(pixel[channel].into(), f32::from(pixel[3]) / 255.0)
                .round() as u8
        })
    }

    /// About the middle of what is painted.
    fn middle(&self) -> IVec2 {
        let all = (0..self.pixels.len() as i32)
            .step_by(997)
            .filter(|&number| self.pixels[number as usize][3] > 0);
        let painted: Vec<_> = all
            .map(|number| IVec2::new(number % self.size.x, number / self.size.x))
            .collect();
        painted.iter().sum::<IVec2>() / painted.len().max(1) as i32
    }

    fn places(&self) -> impl Iterator<Item = IVec2> {
        (0..self.pixels.len() as i32)
            .map(|number| IVec2::new(number % self.size.x, number / self.size.x))
    }

    /// How many of its pixels differ by more than rounding from those of a larger one, in which it starts at `corner`, but for those that are `masked`.
    fn difference(&self, other: &Self, corner: IVec2, masked: &[IRect]) -> usize {
        let differs = |place: &IVec2| {
            self.at(*place)
                .iter()
                .zip(other.at(*place + corner))
                .any(|(a, b)| a.abs_diff(b) > 3)
        };
        self.places()
            .filter(differs)
            .filter(|&place| !masked.iter().any(|mask| mask.contains(place)))
            .count()
    }
}

struct Studio {
    app: App,
    camera: Entity,
}

impl Studio {
    fn new(folder: &Path) -> Self {
        let baked = Config::new(folder)
            .engine(Engine::Bevy)
            .bake()
            .unwrap_or_else(|error| panic!("{error}"));
        let mut app = windowless_with(
            folder.to_str().unwrap(),
            default(),
            ImagePlugin::default_nearest(),
        );
        app.add_plugins(
            ScenebakePlugin::default().with_pack(Pack::from_bytes(baked.pack).unwrap()),
        );
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        app.insert_resource(ClearColor(Color::srgb_u8(
            BACKGROUND[0],
            BACKGROUND[1],
            BACKGROUND[2],
        )));
        start(&mut app);
        let camera = app
            .world_mut()
            .spawn((Camera2d, CompositingSpace::Srgb))
            .id();
        Self { app, camera }
    }

    /// `corner` is its top left one in the world.
    fn picture(&mut self, corner: Vec2, size: IVec2) -> Picture {
        let world = self.app.world_mut();
        let server = world.resource::<AssetServer>().clone();
        let mut layers = world.query::<&LevelTiles>();
        let frames = layers
            .iter(world)
            .flat_map(LevelTiles::looks)
            .flat_map(|look| &look.frames);
        let images: Vec<Handle<Image>> = frames
            .map(|frame| server.load(frame.image.to_string()))
            .collect();
        let target = Image::new_target_texture(
            size.x as u32,
            size.y as u32,
            TextureFormat::Rgba8UnormSrgb,
            None,
        );
        let target = world.resource_mut::<Assets<Image>>().add(target);
        let eye = Transform::from_translation(
            (corner + size.as_vec2() * Vec2::new(0.5, -0.5)).extend(0.0),
        );
        world
            .entity_mut(self.camera)
            .insert((RenderTarget::from(target.clone()), eye));
        update_until(&mut self.app, |_| {
            images.iter().all(|image| server.is_loaded(image))
        });
        for _ in 0..5 {
            self.app.update();
        }
        let bytes = capture(&mut self.app, &target);
        Picture {
            size,
            pixels: bytes.as_chunks().0.to_vec(),
        }
    }
}

/// Four tiles of two pixels each: red, green, blue, and the colour key.
const SMALL_MAP: &str = r##"<map orientation="orthogonal" width="3" height="1" tilewidth="2" tileheight="2">
<tileset firstgid="1" name="set" tilewidth="2" tileheight="2"><image source="set.png" width="8" height="2" trans="ffffff"/>
<tile id="1"><animation><frame tileid="1" duration="100"/><frame tileid="2" duration="100"/></animation></tile></tileset>
<layer id="1" name="far" width="3" height="1" parallaxx="0.5" offsety="2"><data encoding="csv">3,0,0</data></layer>
<layer id="2" name="near" width="3" height="1"><data encoding="csv">1,2,4</data></layer></map>"##;

const COLOURS: [[u8; 3]; 4] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]];

fn small_project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut set = Image::new_target_texture(8, 2, TextureFormat::Rgba8UnormSrgb, None);
    set.data = Some(
        (0..16)
            .flat_map(|pixel| COLOURS[pixel % 8 / 2].into_iter().chain([255]))
            .collect(),
    );
    set.try_into_dynamic()
        .unwrap()
        .save(folder.path().join("set.png"))
        .unwrap();
    std::fs::write(folder.path().join("map.tmx"), SMALL_MAP).unwrap();
    std::fs::write(
        folder.path().join("all.levels.ron"),
        r#"Levels(files: ["map.tmx"])"#,
    )
    .unwrap();
    folder
}

#[test]
#[ignore = "it needs a GPU, or Mesa's software Vulkan"]
fn tiles_move_scroll_and_follow_the_game() {
    let [red, green, blue, _] = COLOURS;
    let folder = small_project();
    let mut studio = Studio::new(folder.path());
    studio
        .app
        .world_mut()
        .scenes_mut()
        .load_scene("all/map")
        .unwrap();
    let rows = |studio: &mut Studio| {
        let picture = studio.picture(Vec2::ZERO, IVec2::new(8, 4));
        [0, 2].map(|y| [0, 2, 4].map(|x| picture.at(IVec2::new(x + 1, y + 1))))
    };
    // The camera is 4 to the right of the origin, so the far layer has moved by 2.
    assert_eq!(
        rows(&mut studio),
        [[red, green, BACKGROUND], [BACKGROUND, blue, BACKGROUND]]
    );

    let (near, world) = (at(&studio.app, "map/near"), studio.app.world_mut());
    world
        .resource_mut::<Time<Virtual>>()
        .advance_by(Duration::from_millis(150));
    let mut tiles = world.get_mut::<LevelTiles>(near).unwrap();
    let first = tiles.get(IVec2::ZERO).cloned();
    tiles.set(IVec2::ZERO, None);
    tiles.set(IVec2::new(2, 0), first);
    assert_eq!(rows(&mut studio)[0], [BACKGROUND, blue, red]);

    let save = studio.app.world_mut().scenes_mut().save_changes().unwrap();
    studio
        .app
        .world_mut()
        .scenes_mut()
        .set_active(near, false)
        .unwrap();
    assert_eq!(rows(&mut studio)[0], [BACKGROUND; 3]);
    assert!(
        studio
            .app
            .world_mut()
            .scenes_mut()
            .load(&save)
            .unwrap()
            .is_empty()
    );
    assert_eq!(rows(&mut studio)[0], [BACKGROUND, blue, red]);
}

#[test]
fn a_changed_tile_renews_only_the_mesh_of_its_chunk() {
    let folder = small_project();
    let (header, _) = SMALL_MAP.split_once("<layer").unwrap();
    let cells = vec!["1"; 130 * 70].join(",");
    let layer = format!(
        r#"<layer id="1" name="near" width="130" height="70"><data encoding="csv">{cells}</data></layer></map>"#
    );
    std::fs::write(folder.path().join("map.tmx"), header.to_owned() + &layer).unwrap();
    let pack = Config::new(folder.path())
        .engine(Engine::Bevy)
        .bake()
        .unwrap()
        .pack;
    let mut app = scenebake_reflection::headless(folder.path().to_str().unwrap());
    app.add_plugins(ScenebakePlugin::default().with_pack(Pack::from_bytes(pack).unwrap()));
    start(&mut app);
    app.world_mut().scenes_mut().load_scene("all/map").unwrap();
    let near = at(&app, "map/near");
    let mut after = |change: &dyn Fn(&mut LevelTiles)| {
        change(&mut app.world_mut().get_mut(near).unwrap());
        app.update();
        let world = app.world();
        let count = |part| {
            world
                .resource::<Assets<Mesh>>()
                .get(world.get::<Mesh2d>(part).unwrap())
                .unwrap()
                .count_vertices()
                / 4
        };
        let parts = world.get::<Children>(near).unwrap().to_vec();
        (parts.iter().copied().map(count).sum::<usize>(), parts)
    };
    let (quads, first) = after(&|_| {});
    assert_eq!((quads, first.len()), (9100, 6));
    let (quads, second) = after(&|tiles| tiles.set(IVec2::new(64, 63), None));
    assert_eq!(
        (
            quads,
            second.len(),
            second.iter().filter(|part| first.contains(part)).count()
        ),
        (9099, 6, 5)
    );
    let (quads, third) =
        after(&|tiles| tiles.set(IVec2::new(-1, 200), tiles.get(IVec2::ZERO).cloned()));
    assert_eq!((quads, third.len(), &third[..6]), (9100, 7, &second[..]));
    assert_eq!(after(&|tiles| tiles.reset(IVec2::new(64, 63))).0, 9101);
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    files.sort();
    files
}

/// Copies real levels. Returns for each picture the name of the `Levels` that has its file, and that of its level.
fn copy_real_levels(real: &Path, folder: &Path) -> Vec<(PathBuf, String, String)> {
    let (pictures, mut found) = (files_under(&real.join("pictures")), Vec::new());
    for (number, file) in files_under(real).iter().enumerate() {
        let name = file.strip_prefix(real).unwrap().to_str().unwrap();
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::copy(file, folder.join(name)).unwrap();
        let start = match name.strip_prefix("tiled/") {
            Some(map)
                if map.ends_with(".tmx") || map.ends_with(".json") || map.ends_with(".world") =>
            {
                map.replace('/', "_")
            }
            _ if name.ends_with(".ldtk") => {
                format!("ldtk_{}_", file.file_stem().unwrap().display())
            }
            _ => continue,
        };
        std::fs::write(
            folder.join(format!("f{number}.levels.ron")),
            format!("Levels(files: [{name:?}])"),
        )
        .unwrap();
        for picture in &pictures {
            if let Some(level) = picture
                .file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .strip_prefix(&start)
            {
                found.push((picture.clone(), format!("f{number}"), level.to_owned()));
            }
        }
    }
    assert_eq!(found.len(), pictures.len());
    found
}

/// Loads some levels as their picture has them, and returns their bounds.
fn show(world: &mut World, map: &str, level: &str) -> Rect {
    let mut stage = world.scenes_mut();
    for scene in stage.scenes() {
        stage.unload_scene(scene).unwrap();
    }
    let (maps, mut bounds) = (stage.data::<LevelMap>(), Rect::EMPTY);
    let wanted = stage.prefab_ref(format!("{map}/{level}")).ok();
    for place in maps[maps.find(map).unwrap()].levels.clone() {
        if wanted.is_none_or(|wanted| wanted == place.scene) {
            stage.load_scene(place.scene).unwrap();
            bounds = bounds.union(Rect::from_corners(place.min, place.max));
        }
    }
    let is_ldtk = !level.is_empty();
    for (mut tiles, is_object) in world
        .query::<(&mut LevelTiles, Has<LevelShape>)>()
        .iter_mut(world)
    {
        tiles.parallax = Vec2::ONE;
        if is_ldtk && is_object {
            tiles.tint[3] = 0.0;
        }
    }
    bounds
}

/// Where Tiled paints its marks for shapes, in a picture with a top left corner. LDtk's pictures, which name a level, have none.
fn shapes(world: &mut World, corner: Vec2, level: &str) -> Vec<IRect> {
    let (mut shapes, mut masks) = (
        world.query_filtered::<(&LevelShape, &GlobalTransform), Without<LevelTiles>>(),
        Vec::new(),
    );
    for (shape, place) in shapes.iter(world).filter(|_| level.is_empty()) {
        let (points, margin) = match shape {
            LevelShape::Point => (vec![Vec2::ZERO], 32.0),
            LevelShape::Polygon(points) | LevelShape::Polyline(points) => (points.clone(), 6.0),
            LevelShape::Rectangle(size) | LevelShape::Ellipse(size) | LevelShape::Text(size, _) => {
                (
                    [*size, -size, size.with_x(-size.x), size.with_y(-size.y)]
                        .map(|corner| corner / 2.0)
                        .to_vec(),
                    6.0,
                )
            }
        };
        let in_picture = |point: Vec2| {
            (place.transform_point(point.extend(0.0)).xy() - corner) * Vec2::new(1.0, -1.0)
        };
        masks.push(
            points
                .into_iter()
                .fold(Rect::EMPTY, |mask, point| {
                    mask.union_point(in_picture(point))
                })
                .inflate(margin)
                .as_irect(),
        );
    }
    masks
}

/// Tiled's picture has room for the offsets of layers, and for whole chunks of an infinite map.
fn corner_of_picture(world: &mut World, bounds: Rect, picture: &Path) -> Vec2 {
    let name = picture.file_name().unwrap().to_str().unwrap();
    let (mut corner, mut margin) = (Vec2::new(bounds.min.x, bounds.max.y), Vec2::ZERO);
    if !name.contains(".tmx") {
        return corner;
    }
    let leftmost = |a: Vec2, b: Vec2| Vec2::new(a.x.min(b.x), a.y.max(b.y));
    let (stage, mut chunks) = (world.scenes(), Vec::new());
    let mut layers = stage.children(stage.roots()[0]);
    while let Some(layer) = layers.pop() {
        margin = leftmost(
            margin,
            stage.world_transform(layer).unwrap().position.truncate(),
        );
        layers.extend(
            stage
                .children(layer)
                .into_iter()
                .filter(|&inner| world.get::<LevelShape>(inner.into()).is_none()),
        );
        let tiles = world
            .get::<LevelTiles>(layer.into())
            .filter(|tiles| tiles.lattice.origin != Vec2::ZERO);
        chunks.extend(
            tiles
                .iter()
                .flat_map(|tiles| tiles.tiles().map(|tile| (tiles.lattice, tile.cell & !15))),
        );
    }
    if name.contains("infinite") || name.contains("demo") {
        let [min, max] = [IVec2::min, IVec2::max].map(|extreme| {
            chunks
                .iter()
                .map(|(_, cell)| *cell)
                .reduce(extreme)
                .unwrap()
        });
        let lattice = chunks[0].0;
        // An isometric map's leftmost cell is in its last row. Any other's first cell starts at 0.
        corner = lattice.centre(min) - lattice.origin;
        if lattice.down.x != 0.0 {
            corner.x = lattice.centre(IVec2::new(min.x, max.y + 15)).x
                - lattice.origin.x
                - lattice.across.x;
        }
    }
    corner + Vec2::new(margin.x.floor(), margin.y.ceil())
}

#[test]
#[ignore = "it needs a GPU, or Mesa's software Vulkan"]
fn real_levels_look_as_in_their_editors() {
    let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/levels");
    if !real.exists() {
        return eprintln!("There are no real levels beside the checkout, so this is skipped.");
    }
    let folder = tempfile::tempdir().unwrap();
    let pictures = copy_real_levels(&real, folder.path());
    let (mut studio, mut unlike) = (Studio::new(folder.path()), Vec::new());
    studio
        .app
        .world_mut()
        .entity_mut(studio.camera)
        .insert(Msaa::Off);
    for (file, map, level) in pictures {
        let bounds = show(studio.app.world_mut(), &map, &level);
        let theirs = Picture::open(&file);
        let start = (theirs.middle() - MOST_PIXELS / 2)
            .min(theirs.size - MOST_PIXELS)
            .max(IVec2::ZERO);
        let corner = corner_of_picture(studio.app.world_mut(), bounds, &file)
            + start.as_vec2() * Vec2::new(1.0, -1.0);
        let ours = studio.picture(corner, theirs.size.min(MOST_PIXELS));
        let differing = ours.difference(
            &theirs,
            start,
            &shapes(studio.app.world_mut(), corner, &level),
        );
        let share = differing as f32 / ours.pixels.len() as f32;
        println!(
            "{}: {differing} pixels differ, {:.2}%",
            file.file_name().unwrap().display(),
            100.0 * share
        );
        // Tiled rounds in another way where a picture is scaled, turned, or placed between two pixels. It does not draw a
        // `Text2d` that a property states.
        let mut pictures = studio
            .app
            .world_mut()
            .query::<(&LevelTiles, &GlobalTransform)>();
        let is_off_the_grid = |(tiles, place): (&LevelTiles, &GlobalTransform)| {
            place.rotation() != Quat::IDENTITY
                || tiles.tiles().any(|tile| {
                    let [.., width, height] = tile.look.frames[0].source;
                    tile.look.size != UVec2::new(width, height).as_vec2()
                        || (place.translation().xy() + tile.centre + tile.look.size / 2.0).fract()
                            != Vec2::ZERO
                })
        };
        let mut texts = studio.app.world_mut().query::<&Text2d>();
        let allowed = if texts.iter(studio.app.world()).next().is_some() {
            0.013
        } else if pictures.iter(studio.app.world()).any(is_off_the_grid) {
            0.002
        } else if file.to_str().unwrap().contains("hexagonal") {
            0.0002
        } else {
            0.0
        };
        if share > allowed {
            unlike.push(file);
        }
    }
    assert!(unlike.is_empty(), "{unlike:#?}");
}
