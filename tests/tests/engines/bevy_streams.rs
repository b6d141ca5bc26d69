//! Streaming with Bevy's commands, as its systems and observers see it.

use std::sync::Mutex;
use std::task::{Poll, Waker};

use bevy::asset::io::memory::{Dir, MemoryAssetReader};
use bevy::asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use scenebake::{Loading, SceneComponent};
use scenebake_bevy::{
    Arriving, CommandsScenes, ScenebakePlugin, StreamBudget, Streaming, WorldScenes,
};
use scenebake_tests::components::{Health, Joint, To};

use crate::streams::town_with;

#[derive(Resource, Default, Debug, PartialEq)]
struct Seen {
    /// By each frame in which any was added.
    added: Vec<usize>,
    observed: usize,
}

fn game(plugin: ScenebakePlugin) -> App {
    let mut app = App::new();
    app.add_plugins(plugin.with_pack(town_with(5)))
        .insert_resource(StreamBudget(std::time::Duration::ZERO))
        .init_resource::<Seen>();
    app
}

fn run(app: &mut App, loading: &Loading, mut look: impl FnMut(&mut World)) {
    loop {
        app.update();
        if loading.outcome().is_some() && !app.world().scenes().is_streaming() {
            return;
        }
        look(app.world_mut());
    }
}

#[test]
fn systems_and_observers_meet_a_streamed_scene_all_at_once() {
    meet_all_at_once(game(ScenebakePlugin::default()), 0);
    meet_all_at_once(game(ScenebakePlugin::default().with_gradual_streams()), 604);
}

fn meet_all_at_once(mut app: App, built_ahead: usize) {
    app.add_systems(
        Update,
        |added: Query<(), (Added<Health>, Added<Transform>)>, mut seen: ResMut<Seen>| {
            if !added.is_empty() {
                seen.added.push(added.count());
            }
        },
    );
    app.add_observer(
        |added: On<Add<To>>, all: Query<&To>, in_sight: Query<()>, mut seen: ResMut<Seen>| {
            assert!(in_sight.contains(all.get(added.entity).unwrap().0.into()));
            seen.observed += 1;
        },
    );
    let loading = app
        .world_mut()
        .commands()
        .stream_scene("town", Streaming::new());
    let mut most_hidden = 0;
    run(&mut app, &loading, |world| {
        assert_eq!(*world.resource::<Seen>(), Seen::default());
        assert_eq!(
            world
                .query_filtered::<&Name, Allow<Disabled>>()
                .iter(world)
                .count(),
            0
        );
        most_hidden = world
            .query_filtered::<&Arriving, Allow<Disabled>>()
            .iter(world)
            .count();
    });

    let world = app.world_mut();
    assert_eq!(most_hidden, built_ahead);
    assert_eq!(
        *world.resource::<Seen>(),
        Seen {
            added: vec![152],
            observed: 150
        }
    );
    assert_eq!(world.query::<(&Joint, &ChildOf)>().iter(world).count(), 150);
    assert_eq!(world.query::<&Disabled>().iter(world).count(), 300);
}

#[test]
fn gradual_streams_do_what_others_do() {
    use crate::streams::*;
    let tests: [fn(&mut scenebake::Stage<scenebake_bevy::Bevy<&mut World>>); 8] = [
        |stage| a_streamed_scene_is_unseen_and_then_whole(stage),
        |stage| the_game_goes_on_between_the_steps(stage),
        |stage| a_cancelled_scene_leaves_nothing(stage),
        |stage| the_last_step_sees_the_world_as_it_is_then(stage),
        |stage| streams_appear_in_order_unless_one_is_held(stage),
        |stage| a_stream_starts_again_after_a_reload(stage),
        |stage| a_scene_change_keeps_the_old_one_until_the_last_step(stage),
        |stage| a_stream_fails_as_a_load_does(stage),
    ];
    for test in tests {
        let mut world = World::new();
        world.register_disabling_component::<Arriving>();
        test(&mut world.scenes_mut());
    }
}

#[test]
fn a_cancelled_stream_frees_its_entities() {
    let mut app = game(ScenebakePlugin::default().with_gradual_streams());
    app.add_observer(|_: On<Remove<To>>| panic!("the game has never had one"));
    let loading = app
        .world_mut()
        .commands()
        .stream_scene("town", Streaming::new());
    app.update();
    let before = app.world().entities().count_spawned();
    run(&mut app, &loading, |_| {
        if loading.progress() > 0.6 {
            loading.cancel();
        }
    });

    assert_eq!(app.world().entities().count_spawned(), before);
}

#[derive(Asset, Reflect)]
struct Song;

#[derive(SceneComponent, Component)]
struct Plays(Handle<Song>);

/// Whether songs may arrive, and who waits for that.
static GATE: Mutex<(bool, Option<Waker>)> = Mutex::new((false, None));

#[derive(TypePath)]
struct SongLoader;

impl AssetLoader for SongLoader {
    type Asset = Song;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        _: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<Song> {
        std::future::poll_fn(|context| {
            let (is_open, waker) = &mut *GATE.lock().unwrap();
            *waker = Some(context.waker().clone());
            if *is_open {
                Poll::Ready(Ok(Song))
            } else {
                Poll::Pending
            }
        })
        .await
    }

    fn extensions(&self) -> &[&str] {
        &["song"]
    }
}

#[test]
fn a_stream_can_wait_for_its_assets() {
    let radios = r#"(components: [Plays("a.song")]),"#.repeat(300);
    let project = scenebake_tests::Project::new(&[
        ("a.song", ""),
        ("hall", &format!("Scene(objects: [{radios}])")),
    ]);
    let source = "use bevy::prelude::*; #[derive(Asset)] struct Song; #[derive(scenebake::SceneComponent)] struct Plays(Handle<Song>);";
    let config = scenebake_compiler::Config::new(project.root())
        .components(project.write("plays.rs", source));
    let pack = scenebake::Pack::from_bytes(
        config
            .engine(scenebake_compiler::Engine::Bevy)
            .bake()
            .unwrap()
            .pack,
    )
    .unwrap();
    let root = Dir::default();
    root.insert_asset_text("a.song".as_ref(), "");
    let reader = MemoryAssetReader { root };
    let mut app = App::new();
    app.register_asset_source(
        AssetSourceId::Default,
        AssetSourceBuilder::new(move || Box::new(reader.clone())),
    )
    .add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
    .init_asset::<Song>()
    .register_asset_loader(SongLoader)
    .add_plugins(ScenebakePlugin::default().with_pack(pack));

    let loading = app
        .world_mut()
        .commands()
        .stream_scene("hall", Streaming::new().after_assets());
    let mut frames_when_ready = 0;
    run(&mut app, &loading, |_| {
        frames_when_ready += usize::from(loading.is_ready());
        if frames_when_ready == 20 {
            let (_, waker) = std::mem::replace(&mut *GATE.lock().unwrap(), (true, None));
            if let Some(waker) = waker {
                waker.wake();
            }
        }
    });

    let world = app.world_mut();
    let songs: Vec<_> = world
        .query::<&Plays>()
        .iter(world)
        .map(|plays| plays.0.clone())
        .collect();
    assert!(frames_when_ready >= 20);
    assert_eq!(songs.len(), 300);
    assert!(
        songs
            .iter()
            .all(|song| world.resource::<Assets<Song>>().contains(song))
    );
}
