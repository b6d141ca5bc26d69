//! The manual's recipe for `bevy_replicon`, between a server and a client in one process.
//!
//! It is a program of its own, as replicon's reflected types would show up in the other tests' registry.

mod recipe;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;
use recipe::{Door, Lever};
use scenebake::Pack;
use scenebake_bevy::{ScenebakePlugin, WorldScenes};
use scenebake_compiler::Config;

fn at(app: &App, name: &str) -> Entity {
    app.world().scenes().named(name).find().unwrap().into()
}

fn block_of_page(language: &str) -> &'static str {
    let page = include_str!("../../../../docs/multiplayer.md");
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

fn side(pack: &Pack, earlier_entities: usize) -> App {
    let mut app = App::new();
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    let scenebake = ScenebakePlugin::default().with_pack(pack.clone());
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        replicon,
        scenebake,
        recipe::multiplayer,
    ))
    .finish();
    app.world_mut().spawn_batch(vec![(); earlier_entities]);
    app.world_mut().scenes_mut().load_scene("hall").unwrap();
    app.update();
    app
}

#[test]
fn a_client_follows_the_server_with_the_objects_of_its_own_pack() {
    assert_eq!(block_of_page("rust"), include_str!("recipe.rs"));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("hall.scene.ron"), block_of_page("ron")).unwrap();
    let recipe = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/multiplayer/recipe.rs");
    let pack = Pack::from_bytes(
        Config::new(folder.path())
            .components(recipe)
            .bake()
            .unwrap()
            .pack,
    )
    .unwrap();
    let (mut server, mut client) = (side(&pack, 0), side(&pack, 7));
    let (servers_door, door, lever) = (
        at(&server, "door"),
        at(&client, "door"),
        at(&client, "lever"),
    );
    assert_ne!(servers_door, door);
    server.connect_client(&mut client);
    let exchange = |server: &mut App, client: &mut App| {
        server.update();
        server.exchange_with_client(client);
        client.update();
    };

    server
        .world_mut()
        .get_mut::<Door>(servers_door)
        .unwrap()
        .is_open = true;
    exchange(&mut server, &mut client);
    let mut doors = client.world_mut().query::<(Entity, &Door)>();
    assert_eq!(
        Vec::from_iter(
            doors
                .iter(client.world())
                .map(|(entity, it)| (entity, it.is_open))
        ),
        [(door, true)]
    );
    assert_eq!(client.world().get::<Lever>(lever).unwrap().door, door);

    server.world_mut().despawn(servers_door);
    exchange(&mut server, &mut client);
    assert!(client.world().get_entity(door).is_err());
}
