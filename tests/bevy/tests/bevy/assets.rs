//! Inline assets, and loading an entry's assets ahead.

use bevy::prelude::*;
use scenebake::Save;
use scenebake_bevy::{LoadAhead, LoadAsset, WorldScenes};
use scenebake_reflection::assets;

use crate::support::{app_with, at, bake, get, playing, scene_of};

fn cube(name: &str, metallic: f32) -> String {
    format!(
        "(name: {name:?}, components: [Mesh3d(Cuboid), MeshMaterial3d(StandardMaterial(metallic: {metallic}))]),"
    )
}

fn material(app: &App, name: &str) -> (AssetId<StandardMaterial>, f32) {
    let id = get::<MeshMaterial3d<StandardMaterial>>(app, name).id();
    (
        id,
        app.world()
            .resource::<Assets<StandardMaterial>>()
            .get(id)
            .unwrap()
            .metallic,
    )
}

#[test]
fn equal_inline_assets_are_made_once() {
    let mut app = app_with(&assets::pack().unwrap());
    let mut meshes = Vec::new();
    for _ in 0..3 {
        app.world_mut()
            .scenes_mut()
            .spawn(assets::prefabs::LAMP)
            .unwrap();
        meshes.push(get::<Mesh3d>(&app, "lamp").id());
        let lamp = at(&app, "lamp");
        app.world_mut().despawn(lamp);
        app.update();
    }
    assert_eq!(meshes, [meshes[0]; 3]);
    assert!(app.world().resource::<Assets<Mesh>>().contains(meshes[0]));

    // Nothing uses it when the next scene comes.
    app.world_mut()
        .scenes_mut()
        .spawn(assets::scenes::TEXT)
        .unwrap();
    app.update();
    assert!(!app.world().resource::<Assets<Mesh>>().contains(meshes[0]));
}

#[test]
fn a_reload_changes_an_inline_asset_in_place() {
    let (mut app, old) = playing(&(cube("a", 0.25) + &cube("b", 0.25)));
    let (id, _) = material(&app, "a");
    let new = scene_of(&(cube("a", 0.5) + &cube("b", 0.5) + &cube("c", 0.5)));
    app.world_mut().scenes_mut().reload(&old, &new).unwrap();
    assert_eq!(
        ["a", "b", "c"].map(|name| material(&app, name)),
        [(id, 0.5); 3]
    );

    // One that others still use is left to them.
    let newer = scene_of(&(cube("a", 1.0) + &cube("b", 0.5)));
    app.world_mut().scenes_mut().reload(&new, &newer).unwrap();
    assert_eq!(
        (material(&app, "a").1, material(&app, "b")),
        (1.0, (id, 0.5))
    );
}

#[test]
fn a_reload_that_fails_leaves_the_asset() {
    let (mut app, old) = playing(&cube("a", 0.25));
    let mut stage = app.world_mut().scenes_mut();
    let holder = stage.create("holder");
    stage.set_key(holder, "taken").unwrap();
    stage
        .reload(&old, &scene_of(&(cube("a", 0.5) + r#"(key: "taken")"#)))
        .unwrap_err();
    assert_eq!(material(&app, "a").1, 0.25);
}

#[test]
fn a_game_waits_for_an_entrys_assets() {
    let mut app = app_with(&assets::pack().unwrap());
    let lamp = app.world_mut().load_assets(assets::prefabs::LAMP).unwrap();
    let models = app.world_mut().load_assets(assets::scenes::MODELS).unwrap();
    let mut files: Vec<_> = lamp
        .handles()
        .iter()
        .filter_map(|handle| Some(handle.path()?.to_string()))
        .collect();
    files.sort();
    assert_eq!(files, ["textures/coin.png", "textures/wood.png"]);

    let server = app.world().resource::<AssetServer>().clone();
    assert!(!lamp.are_loaded(&server));
    while !(lamp.are_loaded(&server) && models.are_loaded(&server)) {
        assert_eq!(
            lamp.failed(&server).chain(models.failed(&server)).count(),
            0
        );
        app.update();
    }
    app.world_mut()
        .scenes_mut()
        .spawn(assets::scenes::MODELS)
        .unwrap();
    let meshes = app.world().resource::<Assets<Mesh>>();
    assert_eq!(
        meshes
            .get(get::<Mesh3d>(&app, "part"))
            .unwrap()
            .count_vertices(),
        3
    );
}

#[test]
fn an_asset_path_may_have_a_label() {
    let app = app_with(&scene_of(""));
    let load = |text| {
        scenebake::AssetPath::new(text)
            .unwrap()
            .load::<Mesh>(app.world().resource())
    };
    assert_eq!(load("a.glb#Mesh0").path().unwrap().label(), Some("Mesh0"));
    assert_eq!(load("level#2.png").path().unwrap().label(), None);
}

#[test]
fn a_reload_leaves_the_asset_that_another_pack_writes_too() {
    let (mut app, old) = playing(&cube("a", 0.25));
    let other = bake(&[("other", &format!("Scene(objects: [{}])", cube("b", 0.25)))]);
    let mut stage = app.world_mut().scenes_mut();
    stage.add_pack(&other).unwrap();
    stage.spawn("other").unwrap();
    stage.reload(&old, &scene_of(&cube("a", 0.5))).unwrap();
    assert_eq!((material(&app, "a").1, material(&app, "b").1), (0.5, 0.25));
}

#[test]
fn an_asset_that_needs_an_argument_has_just_its_files_loaded_ahead() {
    let prefab = r#"Prefab(params: {"tint": Required}, root: Object(components: [
        MeshMaterial3d(StandardMaterial(base_color: Param("tint"), base_color_texture: "textures/wood.png")),
    ]))"#;
    let mut app = app_with(&bake(&[("tinted", prefab)]));
    assert_eq!(
        app.world_mut()
            .load_assets("tinted")
            .unwrap()
            .handles()
            .len(),
        1
    );
}

#[test]
fn a_save_holds_the_materials_that_the_game_made_or_changed() {
    let (mut app, pack) = playing(&(cube("made", 0.25) + &cube("changed", 0.5)));
    let (made, changed) = (at(&app, "made"), material(&app, "changed").0);
    let mut materials = app.world_mut().resource_mut::<Assets<StandardMaterial>>();
    materials.get_mut(changed).unwrap().metallic = 0.75;
    let tinted = materials.add(StandardMaterial {
        metallic: 1.0,
        ..default()
    });
    app.world_mut()
        .entity_mut(made)
        .insert(MeshMaterial3d(tinted));
    let saves = [
        app.world().scenes().save(),
        app.world_mut().scenes_mut().save_changes(),
    ];
    drop(app);

    for save in saves {
        let mut later = app_with(&pack);
        let save = Save::from_bytes(save.unwrap().as_bytes()).unwrap();
        assert_eq!(
            later.world_mut().scenes_mut().load(&save).unwrap().losses,
            []
        );
        later.update();
        assert_eq!(
            ["made", "changed"].map(|name| material(&later, name).1),
            [1.0, 0.75]
        );
    }
}

#[test]
fn a_load_keeps_a_working_handle_where_the_saved_asset_is_gone() {
    let (mut app, _) = playing(&cube("a", 0.25));
    let (a, baked) = (at(&app, "a"), get::<Mesh3d>(&app, "a").clone());
    let made = app
        .world_mut()
        .resource_mut::<Assets<Mesh>>()
        .add(Sphere::new(1.0));
    app.world_mut().entity_mut(a).insert(Mesh3d(made));
    let save = app.world_mut().scenes_mut().save_changes().unwrap();
    app.world_mut().entity_mut(a).insert(baked.clone());
    app.update();

    let report = app.world_mut().scenes_mut().load(&save).unwrap();
    assert_eq!(report.losses.len(), 1, "{report}");
    assert_eq!(*get::<Mesh3d>(&app, "a"), baked);
}

#[test]
fn what_bevy_computes_is_not_listed_as_unsaved() {
    let others = r#"(name: "b", components: [Camera3d]), (name: "c", components: [Node, Text("hi")]), (name: "d", components: [Sprite])"#;
    let (mut app, _) = playing(
        &(cube("a", 0.25)
            + r#"(components: [PointLight]), (components: [DirectionalLight]),"#
            + others),
    );
    app.update();
    app.update();
    let unsaved = app.world().scenes().unsaved();
    // Without Bevy's feature `debug`, one entry stands for all components that have no name.
    let named: Vec<_> = unsaved
        .losses
        .iter()
        .filter(|loss| !loss.component.is_empty())
        .collect();
    assert!(named.is_empty() && unsaved.losses.len() <= 1, "{unsaved}");
}
