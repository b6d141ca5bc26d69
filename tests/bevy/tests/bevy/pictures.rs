//! A placed model and the loader's own give the same picture.

use std::path::Path;

use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use scenebake_reflection::windowless;

use crate::models::{Studio, below, draw, it, of_the_sample, prepare, real_models, update_until};

#[derive(Resource)]
struct Picture(Vec<u8>);

/// Holds both copies of a model at one moment of an animation.
fn pose(app: &mut App, roots: [Entity; 2], clip: String) {
    let clip = app.world().resource::<AssetServer>().load(clip);
    let (graph, node) = AnimationGraph::from_clip(clip);
    let graph = app
        .world_mut()
        .resource_mut::<Assets<AnimationGraph>>()
        .add(graph);
    for entity in roots.map(|root| below(app, root)).concat() {
        let mut entity = app.world_mut().entity_mut(entity);
        if let Some(mut player) = entity.get_mut::<AnimationPlayer>() {
            player.play(node).seek_to(0.25).set_speed(0.0);
            entity.insert(AnimationGraphHandle(graph.clone()));
        }
    }
}

fn picture_of(
    app: &mut App,
    shown: Option<Entity>,
    roots: [Entity; 2],
    image: &Handle<Image>,
) -> Vec<u8> {
    for root in roots {
        let visibility = if shown == Some(root) {
            Visibility::Visible
        } else {
            Visibility::Hidden
        };
        app.world_mut().entity_mut(root).insert(visibility);
    }
    for _ in 0..6 {
        app.update();
    }
    capture(app, image)
}

pub fn capture(app: &mut App, image: &Handle<Image>) -> Vec<u8> {
    let keep = |captured: On<ScreenshotCaptured>, mut commands: Commands| {
        commands.insert_resource(Picture(captured.image.data.clone().unwrap()));
    };
    app.world_mut()
        .spawn(Screenshot::image(image.clone()))
        .observe(keep);
    update_until(app, |app| app.world().contains_resource::<Picture>());
    app.world_mut().remove_resource::<Picture>().unwrap().0
}

/// How many pixels differ by more than rounding.
pub fn difference(a: &[u8], b: &[u8]) -> usize {
    let differs = |(a, b): &(&[u8], &[u8])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 2);
    a.chunks(4).zip(b.chunks(4)).filter(differs).count()
}

fn assert_same_picture(model: &Path, clip: Option<u32>, distance: f32) {
    let studio = Studio::new(model);
    let mut app = windowless(studio.folder.path().to_str().unwrap(), default());
    prepare(&mut app, &studio.bake(""));
    // Asking for a clip later would load the file again, and Bevy would spawn its copy anew.
    let server = app.world().resource::<AssetServer>().clone();
    let whole: Handle<Gltf> = server.load(&studio.file);
    update_until(&mut app, |_| server.is_loaded_with_dependencies(&whole));
    draw(&mut app);
    let roots = [it(&app), studio.spawn_by_loader(&mut app)];

    let world = app.world_mut();
    for mut camera in world.query::<&mut Camera>().iter_mut(world) {
        camera.is_active = false;
    }
    let image = Image::new_target_texture(256, 256, TextureFormat::Rgba8UnormSrgb, None);
    let image = world.resource_mut::<Assets<Image>>().add(image);
    let eye = Transform::from_translation(Vec3::new(0.7, 0.6, 0.6) * distance);
    let eye = eye.looking_at(Vec3::Y * distance * 0.15, Vec3::Y);
    world.spawn((
        Camera3d::default(),
        RenderTarget::from(image.clone()),
        Msaa::Off,
        eye,
    ));
    world.spawn((DirectionalLight::default(), eye));

    let empty = picture_of(&mut app, None, roots, &image);
    if let Some(clip) = clip {
        let at_rest = picture_of(&mut app, Some(roots[0]), roots, &image);
        pose(&mut app, roots, format!("{}#Animation{clip}", studio.file));
        let posed = picture_of(&mut app, Some(roots[0]), roots, &image);
        assert!(
            difference(&at_rest, &posed) > 200,
            "{model:?} does not move"
        );
    }
    let [ours, theirs] = roots.map(|root| picture_of(&mut app, Some(root), roots, &image));
    assert!(
        difference(&empty, &theirs) > 1500,
        "{model:?} is not in the picture"
    );
    let differing = difference(&ours, &theirs);
    assert!(differing <= 10, "{model:?} differs in {differing} pixels");
}

#[test]
#[ignore = "it needs a GPU, or Mesa's software Vulkan"]
fn a_skin_in_motion_and_a_mirrored_mesh_look_as_the_loaders_do() {
    assert_same_picture(&of_the_sample("models/knight.glb"), Some(1), 3.5);
    // Its left towers are mirror images of the right ones.
    assert_same_picture(&of_the_sample("levels/grounds.scene.glb"), None, 35.0);
    if real_models().exists() {
        assert_same_picture(&real_models().join("bevy/Fox.glb"), Some(2), 200.0);
        assert_same_picture(&real_models().join("arena.glb"), None, 16.0);
    }
}
