//! Times the level under `DefaultPlugins`, with its physics and its models. It opens no window.

use std::time::Instant;

use bevy::prelude::*;
use bevy::winit::WinitPlugin;
use scenebake_bevy::WorldScenes;

const LOADS: usize = 30;

fn main() -> Result {
    let plugins = DefaultPlugins.build().disable::<WinitPlugin>();
    let mut app = App::new();
    app.add_plugins((plugins, keep::game));
    app.finish();
    app.cleanup();
    app.update();

    let mut times = Vec::new();
    let mut objects = 0;
    for _ in 0..LOADS {
        let mut stage = app.world_mut().scenes_mut();
        for scene in stage.scenes() {
            stage.unload_layer(scene)?;
        }
        let start = Instant::now();
        stage.load_scene(keep::assets::LEVEL)?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        objects = stage.objects().len();
        app.update();
    }
    let least = times.iter().copied().fold(f64::MAX, f64::min);
    println!(
        "{objects} objects: {:.1} ms at first, and then {least:.1} ms",
        times[0]
    );
    Ok(())
}
