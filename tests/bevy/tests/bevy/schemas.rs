//! The schema files are what the registry says. `UPDATE=1` writes them anew.

use bevy::sprite_render::Material2dPlugin;
use scenebake_reflection::components::Water;
use scenebake_reflection::{headless, start};

fn assert_current(file: &str, current: &str) {
    let path = format!("{}/{file}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, current).unwrap();
    }
    let committed = std::fs::read_to_string(&path).unwrap();
    assert!(
        committed.lines().eq(current.lines()),
        "{file} is stale; run this test with UPDATE=1"
    );
}

#[test]
fn the_shipped_schema_is_current() {
    let mut app = headless("assets");
    start(&mut app);
    assert_current(
        "../../compiler/src/types/bevy.schema.ron",
        &scenebake_bevy::bevy_schema_text(
            app.world(),
            &scenebake_reflection::shorthands::of_bevy(),
        ),
    );
}

#[test]
fn the_exported_schema_is_current() {
    let mut app = headless("assets");
    app.add_plugins((
        avian3d::PhysicsPlugins::default(),
        Material2dPlugin::<Water>::default(),
    ));
    start(&mut app);
    assert_current(
        "scenebake.schema.ron",
        &scenebake_bevy::schema_text(app.world()),
    );
}
