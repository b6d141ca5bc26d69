//! Data and resources of Bevy's types, and of reflected ones.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use scenebake::Pack;
use scenebake_bevy::{Data, WorldScenes};
use scenebake_reflection::components::{Knows, Recipe, Tide, Trinket};

use crate::support::{app_with, bake};

fn workshop(minutes: u32, brightness: u32) -> Pack {
    let main = format!(
        r##"Scene(resources: [ClearColor("#8ce"), GlobalAmbientLight(color: "#f00", brightness: {brightness}), Tide(2)],
        objects: [(components: [Knows(["ring"])])])"##
    );
    bake(&[
        ("coin.data.ron", r#"Trinket(icon: "textures/coin.png")"#),
        (
            "gold.data.ron",
            r#"Data(base: "coin", value: Trinket(finish: StandardMaterial(metallic: 0.75)))"#,
        ),
        (
            "ring.data.ron",
            &format!(r#"Recipe(makes: "gold", minutes: {minutes})"#),
        ),
        ("main", &main),
    ])
}

fn read_recipe(app: &mut App) -> (u32, String, f32) {
    let read = |known: Single<&Knows>,
                recipes: Data<Recipe>,
                trinkets: Data<Trinket>,
                materials: Res<Assets<StandardMaterial>>| {
        let recipe = &recipes[known.0[0]];
        let trinket = &trinkets[recipe.makes];
        let finish = materials.get(trinket.finish.as_ref().unwrap()).unwrap();
        (
            recipe.minutes,
            trinket.icon.path().unwrap().to_string(),
            finish.metallic,
        )
    };
    app.world_mut().run_system_once(read).unwrap()
}

#[test]
fn systems_read_data_with_its_assets_across_a_reload() {
    let (old, new) = (workshop(5, 1), workshop(8, 1));
    let mut app = app_with(&old);
    app.world_mut().scenes_mut().load_scene("main").unwrap();
    app.update();
    assert_eq!(
        read_recipe(&mut app),
        (5, "textures/coin.png".to_owned(), 0.75)
    );

    let reloaded = app.world_mut().scenes_mut().reload(&old, &new).unwrap();
    app.update();
    assert_eq!(reloaded.data, ["ring"]);
    assert_eq!(
        read_recipe(&mut app),
        (8, "textures/coin.png".to_owned(), 0.75)
    );
}

#[test]
fn bevys_resources_are_set_saved_by_field_and_given_back() {
    let mut app = app_with(&workshop(5, 1));
    app.world_mut().scenes_mut().load_scene("main").unwrap();
    app.world_mut().resource_mut::<GlobalAmbientLight>().color = Color::BLACK;
    app.world_mut().resource_mut::<Tide>().0 = 3.0;
    let save = app.world_mut().scenes_mut().save_changes().unwrap();

    let mut later = app_with(&workshop(5, 40));
    let world = later.world_mut();
    assert!(world.scenes_mut().load(&save).unwrap().is_empty());
    let light = world.resource::<GlobalAmbientLight>();
    assert_eq!(
        (light.color, light.brightness, world.resource::<Tide>().0),
        (Color::BLACK, 40.0, 3.0)
    );
    assert_eq!(
        world.resource::<ClearColor>().0.to_srgba().to_hex(),
        "#88CCEE"
    );

    let scene = world.scenes().loaded("main").unwrap();
    world.scenes_mut().unload_scene(scene).unwrap();
    assert_eq!(world.resource::<ClearColor>().0, ClearColor::default().0);
    assert!(!world.contains_resource::<Tide>());
}
