//! Plays a round in a real window, by the keys, and looks at the pictures.
//!
//! It needs a display, so only `cargo test --test round` runs it. With `SCREENSHOTS=DIR` it keeps
//! the pictures, at full size.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::time::Duration;

use bevy::input::InputSystems;
use bevy::light::DirectionalLightShadowMap;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk};
use bevy::time::TimeUpdateStrategy;
use bevy::window::WindowResolution;
use keep::Phase;
use keep::gates::Gate;
use keep::knight::Knight;
use keep::menu::SaveFile;

/// A step that takes more frames has failed. The first waits for the files.
const PATIENCE: u32 = 200;

/// The size of the window between pictures, as software rendering is slow.
const SMALL: f32 = 0.25;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Stands and strikes.
    Until(
        #[expect(dead_code, reason = "a failure shows it")] &'static str,
        fn(&mut World) -> bool,
    ),
    Press(KeyCode),
    /// Runs to a point of the ground, striking all the way or not.
    Run(f32, f32, bool),
    Picture(&'static str),
}

#[derive(Resource)]
struct Script {
    steps: VecDeque<Step>,
    frames: u32,
    pictures: Vec<&'static str>,
}

fn open_gates(world: &mut World) -> usize {
    let mut gates = world.query::<&Gate>();
    gates.iter(world).filter(|gate| gate.is_open).count()
}

fn is_in(world: &World, phase: Phase) -> bool {
    *world.resource::<State<Phase>>() == phase
}

fn is_drawn(world: &mut World) -> bool {
    let skins = world
        .query::<&bevy::mesh::skinning::SkinnedMesh>()
        .iter(world)
        .count();
    let meshes = world.query::<&Mesh3d>().iter(world).count();
    skins > 0 && meshes > 250
}

fn knight_at(world: &mut World) -> Vec2 {
    let mut knights = world.query_filtered::<&Transform, With<Knight>>();
    knights.single(world).unwrap().translation.xz()
}

fn press_first_button(world: &mut World) -> bool {
    let mut labels = world.query::<(&Text, &ChildOf)>();
    let label = labels
        .iter(world)
        .find(|(text, _)| text.starts_with("New game"));
    let button = label.map(|(_, button)| button.parent());
    button.is_some_and(|entity| {
        world.trigger(bevy::ui_widgets::Activate { entity });
        true
    })
}

fn steps() -> VecDeque<Step> {
    use Step::{Picture, Press, Run, Until};
    VecDeque::from([
        Until("the level is drawn", is_drawn),
        Until("the wind blows", |world| {
            world.query::<&AudioSink>().iter(world).count() == 1
        }),
        Picture("title"),
        Until("the first button is pressed", press_first_button),
        Until("the round starts", |world| is_in(world, Phase::Playing)),
        Run(4.0, 1.0, true),
        Until("the outer gate opens", |world| open_gates(world) == 1),
        Run(0.0, -0.5, false),
        Picture("yard"),
        Press(KeyCode::F5),
        Press(KeyCode::Enter),
        Until("a new round has both gates shut", |world| {
            open_gates(world) == 0
        }),
        Press(KeyCode::F9),
        Until("the save has the gate open", |world| open_gates(world) == 1),
        Until("the save has the knight at it", |world| {
            knight_at(world).y < 0.5
        }),
        Run(0.0, -5.0, true),
        Run(-4.5, -7.0, true),
        Until("the inner gate opens", |world| open_gates(world) == 2),
        Run(0.0, -8.0, true),
        Picture("court"),
        Run(0.0, -12.5, true),
        Until("the round is won", |world| is_in(world, Phase::Won)),
        Picture("victory"),
    ])
}

/// Holds the keys that lead to a point. Returns whether the knight is there.
fn steer(world: &mut World, target: Vec2, strikes: bool) -> bool {
    let way = target - knight_at(world);
    let is_there = way.abs().max_element() < 0.45 || is_in(world, Phase::Won);
    let mut keys = world.resource_mut::<ButtonInput<KeyCode>>();
    for (key, is_wanted) in [
        (KeyCode::KeyA, way.x < -0.4),
        (KeyCode::KeyD, way.x > 0.4),
        (KeyCode::KeyW, way.y < -0.4),
        (KeyCode::KeyS, way.y > 0.4),
        (KeyCode::Space, strikes),
    ] {
        if is_wanted {
            keys.press(key);
        }
    }
    is_there
}

fn take_picture(world: &mut World, name: &'static str) {
    let check = move |picture: On<ScreenshotCaptured>, mut script: ResMut<Script>| {
        let pixels = picture.image.data.as_ref().unwrap().chunks(4);
        let colors = pixels.collect::<HashSet<_>>().len();
        assert!(colors > 1000, "`{name}` has only {colors} colours");
        script.pictures.push(name);
    };
    let mut screenshot = world.spawn(Screenshot::primary_window());
    screenshot.observe(check);
    if let Some(folder) = std::env::var_os("SCREENSHOTS") {
        screenshot.observe(save_to_disk(Path::new(&folder).join(format!("{name}.png"))));
    }
}

fn resolution(scale: f32) -> WindowResolution {
    let size = (Vec2::new(1280.0, 720.0) * scale).as_uvec2();
    WindowResolution::from(size).with_scale_factor_override(scale)
}

fn play(world: &mut World) {
    world.resource_mut::<ButtonInput<KeyCode>>().reset_all();
    let script = world.resource::<Script>();
    let frames = script.frames;
    let Some(&step) = script.steps.front() else {
        world.write_message(AppExit::Success);
        return;
    };
    assert!(
        frames < PATIENCE,
        "{step:?} does not end; the knight is at {}",
        knight_at(world)
    );

    let is_done = match step {
        Step::Until(_, condition) => {
            world
                .resource_mut::<ButtonInput<KeyCode>>()
                .press(KeyCode::Space);
            condition(world)
        }
        Step::Run(x, z, strikes) => steer(world, Vec2::new(x, z), strikes),
        Step::Press(key) => {
            world.resource_mut::<ButtonInput<KeyCode>>().press(key);
            true
        }
        Step::Picture(name) => {
            let is_taken = world.resource::<Script>().pictures.contains(&name);
            let is_full_size = !is_taken && std::env::var_os("SCREENSHOTS").is_some();
            let mut window = world.query::<&mut Window>().single_mut(world).unwrap();
            let scale = if is_full_size { 1.0 } else { SMALL };
            window.resolution = resolution(scale);
            world.resource_mut::<DirectionalLightShadowMap>().size = (2048.0 * scale) as usize;
            // New meshes and text take a few frames to show.
            if frames == 3 {
                take_picture(world, name);
            }
            is_taken
        }
    };
    let mut script = world.resource_mut::<Script>();
    script.frames += 1;
    if is_done {
        info!("done: {step:?}");
        script.steps.pop_front();
        script.frames = 0;
    }
}

fn main() -> AppExit {
    let window = Window {
        resolution: resolution(SMALL),
        ..default()
    };
    let plugins = DefaultPlugins
        .set(WindowPlugin {
            primary_window: Some(window),
            ..default()
        })
        .set(RenderPlugin {
            synchronous_pipeline_compilation: true,
            ..default()
        });
    let save = Path::new(env!("CARGO_TARGET_TMPDIR")).join("round.save");
    let _ = std::fs::remove_file(&save);
    App::new()
        .add_plugins((plugins, keep::game))
        .insert_resource(SaveFile(save))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / 16,
        ))
        .insert_resource(Script {
            steps: steps(),
            frames: 0,
            pictures: Vec::new(),
        })
        .add_systems(PreUpdate, play.after(InputSystems))
        .run()
}
