//! Placed models, beside what Bevy's own loader spawns of the same files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::camera::primitives::Aabb;
use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use scenebake::{GltfModelNode, Pack};
use scenebake_bevy::{LoadAhead, ModelDrawn, ScenebakePlugin, WorldScenes};
use scenebake_compiler::{Config, Engine};
use scenebake_reflection::{headless, start};
use tempfile::TempDir;

use crate::support::components_of;

/// Each kind of light and of camera, and a node with no name.
const LAMPS: &str = r#"{"asset": {"version": "2.0"}, "extensionsUsed": ["KHR_lights_punctual"],
"extensions": {"KHR_lights_punctual": {"lights": [
    {"type": "point", "color": [1, 0.5, 0], "intensity": 7}, {"type": "directional"},
    {"type": "spot", "range": 3, "spot": {"innerConeAngle": 0.2}}]}},
"cameras": [{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.2, "zfar": 90}},
    {"type": "orthographic", "orthographic": {"xmag": 4, "ymag": 3, "znear": 1, "zfar": 9}}],
"scene": 1, "scenes": [{"nodes": [4]}, {"nodes": [0, 3]}],
"nodes": [{"name": "bulb", "translation": [1, 2, 3], "children": [1, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}},
    {"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 1}}},
    {"name": "spot", "rotation": [0, 1, 0, 0], "extensions": {"KHR_lights_punctual": {"light": 2}}},
    {"name": "plan", "camera": 1}, {"name": "elsewhere"}]}"#;

/// An asset folder with one model in it.
pub struct Studio {
    pub folder: TempDir,
    pub file: String,
}

pub fn of_the_sample(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../examples/keep/assets")
        .join(file)
}

/// Real files, if they are beside the checkout.
pub fn real_models() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/models")
}

impl Studio {
    pub fn new(model: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = format!("model.{}", model.extension().unwrap().display());
        std::fs::copy(model, folder.path().join(&file)).unwrap();
        let buffer = model.with_extension("bin");
        if buffer.exists() {
            std::fs::copy(&buffer, folder.path().join(buffer.file_name().unwrap())).unwrap();
        }
        Self { folder, file }
    }

    fn of_lamps() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = "model.gltf".to_owned();
        std::fs::write(folder.path().join(&file), LAMPS).unwrap();
        Self { folder, file }
    }

    /// Bakes a scene whose object with the key `it` places the model, and has further fields.
    pub fn bake(&self, fields: &str) -> Pack {
        let file = &self.file;
        let scene = format!(r#"Scene(objects: [(key: "it", prefab: {file:?}, {fields})])"#);
        std::fs::write(self.folder.path().join("main.scene.ron"), scene).unwrap();
        let baked = Config::new(self.folder.path()).engine(Engine::Bevy).bake();
        Pack::from_bytes(baked.unwrap().pack).unwrap()
    }

    fn app(&self, pack: &Pack) -> App {
        let mut app = headless(self.folder.path().to_str().unwrap());
        prepare(&mut app, pack);
        app
    }

    /// An app in which the scene is drawn.
    fn drawn(&self, pack: &Pack) -> App {
        let mut app = self.app(pack);
        draw(&mut app);
        app
    }

    /// Has Bevy spawn the model by itself.
    pub fn spawn_by_loader(&self, app: &mut App) -> Entity {
        let scene = app.world().get::<GltfModelNode>(it(app)).unwrap().scene;
        let path = format!("{}#Scene{scene}", self.file);
        let handle = app.world().resource::<AssetServer>().load(path);
        let root = app.world_mut().spawn(WorldAssetRoot(handle)).id();
        update_until(app, |app| app.world().get::<Children>(root).is_some());
        root
    }
}

#[derive(Resource, Default)]
struct Announced(Vec<Entity>);

pub fn prepare(app: &mut App, pack: &Pack) {
    app.add_plugins(ScenebakePlugin::default().with_pack(pack.clone()))
        .init_resource::<Announced>()
        .add_observer(|drawn: On<ModelDrawn>, mut all: ResMut<Announced>| all.0.push(drawn.entity));
    start(app);
}

pub fn draw(app: &mut App) {
    app.world_mut().scenes_mut().spawn("main").unwrap();
    wait_for_drawing(app);
}

fn wait_for_drawing(app: &mut App) {
    app.world_mut().resource_mut::<Announced>().0.clear();
    update_until(app, |app| {
        app.world().resource::<Announced>().0.contains(&it(app))
    });
}

pub fn update_until(app: &mut App, is_done: impl Fn(&App) -> bool) {
    for _ in 0..5000 {
        app.update();
        if is_done(app) {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("it never happens");
}

pub fn it(app: &App) -> Entity {
    app.world().scenes().by_key("it").unwrap().into()
}

pub fn below(app: &App, root: Entity) -> Vec<Entity> {
    let all = app.world().scenes().subtree(root);
    all.into_iter().map(Entity::from).collect()
}

fn node(app: &App, name: &str) -> Entity {
    app.world()
        .scenes()
        .named(name)
        .resolve()
        .expect(name)
        .into()
}

/// The primitives of a node.
fn primitives(app: &App, name: &str) -> Vec<Entity> {
    let world = app.world();
    let mut children = world.get::<Children>(node(app, name)).unwrap().to_vec();
    children.retain(|&child| world.get::<Mesh3d>(child).is_some());
    children
}

/// What is drawn or animated under a root, each with its place.
fn contents(app: &App, root: Entity) -> Vec<(String, Mat4)> {
    let compared = "Mesh3d MeshMaterial3d<StandardMaterial> Aabb SkinnedMesh MorphWeights MeshMorphWeights \
        PointLight SpotLight DirectionalLight Camera3d Projection AnimationPlayer AnimationTargetId AnimatedBy \
        GltfMeshExtras GltfMeshName GltfMaterialName";
    let mut found = Vec::new();
    for entity in below(app, root) {
        let place = app
            .world()
            .get::<GlobalTransform>(entity)
            .unwrap()
            .to_matrix();
        for (name, value) in components_of(app.world(), entity) {
            if compared.split(' ').any(|wanted| wanted == name) {
                found.push((format!("{name}{value}"), place));
            }
        }
        if let Some(camera) = app.world().get::<Camera>(entity) {
            found.push((format!("active: {}", camera.is_active), place));
        }
    }
    found
}

fn assert_drawn_as_by_the_loader(studio: &Studio, name: &str) {
    let mut app = studio.drawn(&studio.bake(""));
    let theirs = studio.spawn_by_loader(&mut app);
    app.update();
    app.update();

    let mut expected = contents(&app, theirs);
    assert!(!expected.is_empty(), "{name} has nothing");
    for (value, place) in contents(&app, it(&app)) {
        let is_same = |(other, at): &(String, Mat4)| *other == value && at.abs_diff_eq(place, 1e-3);
        let Some(position) = expected.iter().position(is_same) else {
            panic!("{name}: the loader has no {value} at {place}, of {expected:#?}");
        };
        expected.swap_remove(position);
    }
    assert!(expected.is_empty(), "{name} lacks {expected:#?}");
}

#[test]
fn each_model_is_drawn_as_by_bevys_loader() {
    assert_drawn_as_by_the_loader(&Studio::of_lamps(), "lamps");
    let mut pending = vec![of_the_sample(""), real_models()];
    let mut count = 0;
    while let Some(path) = pending.pop() {
        if let Ok(entries) = std::fs::read_dir(&path) {
            pending.extend(entries.map(|entry| entry.unwrap().path()));
        } else if path
            .extension()
            .is_some_and(|end| end == "glb" || end == "gltf")
        {
            assert_drawn_as_by_the_loader(&Studio::new(&path), &path.display().to_string());
            count += 1;
        }
    }
    assert!(count >= 8, "{count}");
}

#[test]
fn a_patch_changes_a_light_by_field_and_can_take_a_camera_away() {
    let studio = Studio::of_lamps();
    let app = studio.drawn(&studio.bake(
        r#"overrides: [Patch(at: "bulb", components: [PointLight(range: 2)]),
            Patch(at: "plan", remove_components: ["Camera3d", "Camera", "Projection"])]"#,
    ));
    let light = app.world().get::<PointLight>(node(&app, "bulb")).unwrap();
    assert_eq!(
        (light.range, light.color),
        (2.0, Color::srgb(1.0, 0.5, 0.0))
    );
    assert!(app.world().get::<Camera>(node(&app, "plan")).is_none());
    assert!(app.world().get::<Camera>(node(&app, "GltfNode1")).is_some());
}

fn colors(app: &App, name: &str) -> Vec<Color> {
    let materials = app.world().resource::<Assets<StandardMaterial>>();
    let color = |primitive| {
        let material = app
            .world()
            .get::<MeshMaterial3d<StandardMaterial>>(primitive);
        materials.get(material.unwrap()).unwrap().base_color
    };
    primitives(app, name).into_iter().map(color).collect()
}

#[test]
fn a_nodes_material_is_that_of_its_primitives_through_reloads_which_leave_the_animation() {
    let studio = Studio::new(&of_the_sample("models/knight.glb"));
    let plain = studio.bake("");
    let red = studio.bake(
        r##"overrides: [Patch(at: "armor", components: [MeshMaterial3d(StandardMaterial(base_color: "#f00"))])]"##,
    );
    let mut app = studio.drawn(&plain);
    let own = colors(&app, "armor");
    assert_eq!(own.len(), 5);
    let (rig, clip) = (node(&app, "rig"), AnimationNodeIndex::new(1));
    app.world_mut()
        .get_mut::<AnimationPlayer>(rig)
        .unwrap()
        .play(clip);

    app.world_mut().scenes_mut().reload(&plain, &red).unwrap();
    app.update();
    assert_eq!(colors(&app, "armor"), [Color::srgb(1.0, 0.0, 0.0); 5]);

    let blue = Color::srgb(0.0, 0.0, 1.0);
    let material = app
        .world_mut()
        .resource_mut::<Assets<StandardMaterial>>()
        .add(blue);
    let armor = node(&app, "armor");
    app.world_mut()
        .entity_mut(armor)
        .insert(MeshMaterial3d(material));
    app.update();
    assert_eq!(colors(&app, "armor"), [blue; 5]);

    let (before, root) = (primitives(&app, "armor"), it(&app));
    for is_active in [false, true] {
        app.world_mut()
            .scenes_mut()
            .set_active(root, is_active)
            .unwrap();
        app.update();
    }
    assert_eq!(primitives(&app, "armor"), before);

    app.world_mut().scenes_mut().reload(&red, &plain).unwrap();
    app.update();
    assert_eq!(colors(&app, "armor"), own);
    assert!(
        app.world()
            .get::<AnimationPlayer>(rig)
            .unwrap()
            .is_playing_animation(clip)
    );
}

#[test]
fn a_material_on_the_root_reaches_the_nodes_that_have_none() {
    let studio = Studio::new(&of_the_sample("models/lever.glb"));
    let app = studio.drawn(&studio.bake(
        r##"components: [MeshMaterial3d(StandardMaterial(base_color: "#f00"))],
            overrides: [Patch(at: "handle", components: [MeshMaterial3d(StandardMaterial(base_color: "#00f"))])]"##,
    ));
    assert_eq!(colors(&app, "base"), [Color::srgb(1.0, 0.0, 0.0); 2]);
    assert_eq!(colors(&app, "knob"), [Color::srgb(0.0, 0.0, 1.0)]);
}

#[test]
fn bones_are_objects_at_once_and_a_removed_one_leaves_the_skin_whole() {
    let studio = Studio::new(&of_the_sample("models/knight.glb"));
    let pack = studio.bake(
        r#"overrides: [Remove(at: "right_arm"), Patch(at: "head", name: "skull", children: [(name: "hat")]),
            Patch(at: "armor", active: false)]"#,
    );
    let mut app = studio.app(&pack);
    app.world_mut().scenes_mut().spawn("main").unwrap();
    let skull = node(&app, "skull");
    assert_eq!(
        app.world().get::<ChildOf>(node(&app, "hat")),
        Some(&ChildOf(skull))
    );
    wait_for_drawing(&mut app);
    app.update();

    let world = app.world();
    let primitive = primitives(&app, "armor")[0];
    assert!(world.get::<Disabled>(primitive).is_some() && world.get::<Aabb>(primitive).is_some());
    let joints = &world.get::<SkinnedMesh>(primitive).unwrap().joints;
    assert!(joints.contains(&skull));
    let at = |joint: &Entity| world.get::<GlobalTransform>(*joint).unwrap().translation();
    let hand = Vec3::new(-0.38, 0.58, 0.0);
    assert_eq!(
        joints
            .iter()
            .map(at)
            .filter(|at| at.distance(hand) < 1e-4)
            .count(),
        1
    );
}

#[test]
fn a_clone_and_a_loaded_save_are_drawn_with_their_own_bones() {
    let studio = Studio::new(&of_the_sample("models/knight.glb"));
    let pack = studio.bake("");
    let mut app = studio.drawn(&pack);
    let unsaved = app.world().scenes().unsaved().to_string();
    assert!(
        !unsaved.contains("adopted") && !unsaved.contains("Animat"),
        "{unsaved}"
    );
    let save = app.world_mut().scenes_mut().save_changes().unwrap();

    let mut later = studio.app(&pack);
    assert!(
        later
            .world_mut()
            .scenes_mut()
            .load(&save)
            .unwrap()
            .is_empty()
    );
    wait_for_drawing(&mut later);
    let original = it(&later);
    let clone = later
        .world_mut()
        .scenes_mut()
        .clone_subtree(original)
        .unwrap();
    later.update();
    for root in [original, clone.into()] {
        let all = below(&later, root);
        let skins: Vec<&SkinnedMesh> = all
            .iter()
            .filter_map(|&part| later.world().get(part))
            .collect();
        assert_eq!(skins.len(), 5);
        assert!(skins[0].joints.iter().all(|joint| all.contains(joint)));
    }
}

#[test]
fn a_model_that_was_loaded_ahead_is_drawn_in_the_frame_of_its_spawn() {
    let studio = Studio::new(&of_the_sample("models/sword.glb"));
    let mut app = studio.app(&studio.bake(""));
    let ahead = app.world_mut().load_assets("main").unwrap();
    assert_eq!(ahead.handles().len(), 1);
    update_until(&mut app, |app| ahead.are_loaded(app.world().resource()));
    app.world_mut().scenes_mut().spawn("main").unwrap();
    app.update();
    assert_eq!(primitives(&app, "sword").len(), 3);
}

#[test]
fn a_gltf_document_is_drawn_only_with_the_setting() {
    let studio = Studio::new(&of_the_sample("models/knight.glb"));
    let folder = studio.folder.path();
    std::fs::copy(folder.join("model.glb"), folder.join("hall.scene.glb")).unwrap();
    std::fs::copy(folder.join("model.glb"), folder.join("guard.prefab.glb")).unwrap();
    for is_drawn in [false, true] {
        let config = Config::new(folder).engine(Engine::Bevy).draw_gltf(is_drawn);
        let mut app = studio.app(&Pack::from_bytes(config.bake().unwrap().pack).unwrap());
        let mut ahead = Vec::new();
        for name in ["hall", "guard"] {
            app.world_mut().scenes_mut().spawn(name).unwrap();
            ahead.push(app.world_mut().load_assets(name).unwrap());
        }
        update_until(&mut app, |app| {
            ahead.iter().all(|it| it.are_loaded(app.world().resource()))
        });
        app.update();
        let world = app.world_mut();
        let skins = world.query::<&SkinnedMesh>().iter(world).count();
        assert_eq!(skins, if is_drawn { 10 } else { 0 });
    }
}

#[test]
fn the_guides_scene_bakes() {
    let (_, rest) = include_str!("../../../../docs/models.md")
        .split_once("```ron")
        .unwrap();
    let (scene, _) = rest.split_once("```").unwrap();
    let config = Config::new(of_the_sample(""))
        .engine(Engine::Bevy)
        .only("guide");
    let mut session = scenebake_compiler::session::Session::new(config);
    session.lay_over(&of_the_sample("guide.scene.ron"), Some(scene.into()));
    assert_eq!(session.bake().unwrap().entries, 4);
}
