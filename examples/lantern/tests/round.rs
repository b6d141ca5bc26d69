//! Plays a round by the keys, with a save, a restart and a load.
//!
//! With `SCREENSHOTS=DIR` it draws, which takes a GPU or Mesa's software Vulkan, and keeps some pictures.

use std::path::Path;
use std::time::Duration;

use bevy::app::PluginsState;
use bevy::camera::RenderTarget;
use bevy::input::ButtonState;
use bevy::input::keyboard::{Key, KeyboardInput};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::settings::WgpuSettings;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::time::TimeUpdateStrategy;
use bevy::winit::WinitPlugin;
use lantern::hero::{Hero, Pickup};
use lantern::menu::{Folder, Settings};
use lantern::wood::{Foe, Gate, Lever};
use lantern::{Phase, assets};
use scenebake_bevy::WorldScenes;

struct Game(App);

impl Game {
    fn start(folder: &Path) -> Self {
        let mut gpu = WgpuSettings::default();
        gpu.backends
            .take_if(|_| std::env::var_os("SCREENSHOTS").is_none());
        let renderer = RenderPlugin {
            render_creation: gpu.into(),
            synchronous_pipeline_compilation: true,
            ..default()
        };
        let plugins = DefaultPlugins
            .set(renderer)
            .set(ImagePlugin::default_nearest())
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>();
        let mut app = App::new();
        app.add_plugins((lantern::mods(), plugins, lantern::game))
            .insert_resource(Folder(folder.to_owned()));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            50,
        )));
        while app.plugins_state() == PluginsState::Adding {
            std::thread::yield_now();
        }
        app.finish();
        app.cleanup();
        let mut game = Self(app);
        game.until("the meadow is there", |game| game.count::<Gate>() == 1);
        game
    }

    fn until(&mut self, what: &str, mut is_done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..2000 {
            self.0.update();
            if is_done(self) {
                return;
            }
        }
        panic!(
            "it never happens that {what}; the hero is at {}",
            self.hero().0
        );
    }

    fn count<C: Component>(&mut self) -> usize {
        self.0
            .world_mut()
            .query::<&C>()
            .iter(self.0.world())
            .count()
    }

    /// Where he is, and how much he has found.
    fn hero(&mut self) -> (Vec2, usize) {
        let mut heroes = self.0.world_mut().query::<(&Transform, &Hero)>();
        let (place, hero) = heroes.single(self.0.world()).unwrap();
        (place.translation.xy(), hero.bag.len())
    }

    fn is_in(&self, phase: Phase) -> bool {
        *self.0.world().resource::<State<Phase>>() == phase
    }

    fn click(&mut self, label: &str) {
        let world = self.0.world_mut();
        let mut labels = world.query::<(&Text, &ChildOf)>();
        let entity = labels
            .iter(world)
            .find(|(text, _)| text.starts_with(label))
            .expect(label)
            .1
            .parent();
        world.trigger(bevy::ui_widgets::Activate { entity });
        world.flush();
    }

    fn hold(&mut self, key_code: KeyCode, is_down: bool) {
        let state = if is_down {
            ButtonState::Pressed
        } else {
            ButtonState::Released
        };
        let input = KeyboardInput {
            key_code,
            logical_key: Key::Dead(None),
            state,
            text: None,
            repeat: false,
            window: Entity::PLACEHOLDER,
        };
        self.0.world_mut().write_message(input);
    }

    /// To the centre of a cell, counted from the meadow's top left one, striking all the way.
    fn walk(&mut self, column: i8, row: i8) {
        let (target, mut frame) = (
            Vec2::new(f32::from(column) + 0.5, -0.5 - f32::from(row)) * 16.0,
            0,
        );
        self.until(&format!("the hero is at {target}"), |game| {
            let way = target - game.hero().0;
            for (key, is_down) in [
                (KeyCode::KeyA, way.x < -2.5),
                (KeyCode::KeyD, way.x > 2.5),
                (KeyCode::KeyS, way.y < -2.5),
                (KeyCode::KeyW, way.y > 2.5),
            ] {
                game.hold(key, is_down);
            }
            let is_there = way.abs().max_element() <= 2.5 || game.is_in(Phase::Won);
            frame += 1;
            game.hold(KeyCode::Space, frame % 3 == 0 && !is_there);
            is_there
        });
    }

    fn picture(&mut self, name: &str) {
        let Some(folder) = std::env::var_os("SCREENSHOTS") else {
            return;
        };
        let (file, world) = (
            Path::new(&folder).join(format!("{name}.png")),
            self.0.world_mut(),
        );
        let image = world
            .resource_mut::<Assets<Image>>()
            .add(Image::new_target_texture(
                960,
                540,
                TextureFormat::Rgba8UnormSrgb,
                None,
            ));
        let camera = world
            .query_filtered::<Entity, With<Camera>>()
            .single(world)
            .unwrap();
        let window = world.entity_mut(camera).take::<RenderTarget>().unwrap();
        world
            .entity_mut(camera)
            .insert(RenderTarget::from(image.clone()));
        for _ in 0..8 {
            self.0.update();
        }
        self.0
            .world_mut()
            .spawn(Screenshot::image(image))
            .observe(save_to_disk(file.clone()));
        self.until("the picture is written", |_| file.exists());
        self.0.world_mut().entity_mut(camera).insert(window);
    }
}

#[test]
fn a_round_is_won_across_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let mut game = Game::start(folder.path());
    game.click("Sound");
    game.picture("title");
    game.click("New game");
    game.until("the round starts", |game| {
        game.is_in(Phase::Playing) && game.count::<Gate>() == 1
    });
    game.walk(6, 7);
    assert_eq!(game.hero().1, 1);
    game.walk(9, 6);
    game.picture("meadow");
    game.walk(26, 6);
    game.picture("marsh");
    game.walk(37, 6);
    assert!(
        game.0
            .world_mut()
            .query::<&Lever>()
            .single(game.0.world())
            .unwrap()
            .is_pulled
    );
    assert!(
        game.0
            .world()
            .scenes()
            .loaded(assets::wood::MEADOW)
            .is_none()
    );

    game.hold(KeyCode::F5, true);
    game.until("both files are written", |_| {
        ["lantern.save", "lantern.settings"]
            .iter()
            .all(|file| folder.path().join(file).exists())
    });
    let saved = (game.hero(), game.count::<Foe>(), game.count::<Pickup>());
    drop(game);

    let mut game = Game::start(folder.path());
    game.until("the settings are back", |game| {
        game.0.world().resource::<Settings>().is_muted
    });
    game.click("Continue");
    game.until("the save is loaded", |game| game.is_in(Phase::Playing));
    assert_eq!(
        (game.hero(), game.count::<Foe>(), game.count::<Pickup>()),
        saved
    );
    game.walk(9, 6);
    assert_eq!(game.count::<Gate>(), 0);
    // The berry of the meadow stays eaten.
    game.walk(6, 7);
    assert_eq!(game.hero().1, saved.0.1);
    game.walk(9, 6);
    game.walk(9, -3);
    game.picture("shrine");
    game.walk(9, -9);
    game.until("the round is won", |game| game.is_in(Phase::Won));
}

impl Game {
    /// How much a berry heals, how many frostlings there are, and how red the grass is.
    fn frost(&mut self) -> Option<(f32, usize, u8)> {
        let world = self.0.world();
        let tiles: Handle<Image> = world.resource::<AssetServer>().load("art/tiles.png");
        let red = world
            .resource::<Assets<Image>>()
            .get(&tiles)?
            .data
            .as_ref()?[0];
        let scenes = world.scenes();
        Some((
            scenes.data()[assets::items::BERRY].heals,
            scenes.named("frostling").count(),
            red,
        ))
    }

    fn toggle_mods(&mut self, is_as_expected: impl Fn(&(f32, usize, u8)) -> bool) {
        self.hold(KeyCode::KeyM, true);
        self.hold(KeyCode::KeyM, false);
        self.until("the mods have changed", |game| {
            game.frost().is_some_and(|it| is_as_expected(&it))
        });
    }
}

#[test]
fn the_mod_comes_and_goes_and_saves_cross_over() {
    let folder = tempfile::tempdir().unwrap();
    let mut game = Game::start(folder.path());
    game.click("New game");
    game.until("the round starts", |game| {
        game.is_in(Phase::Playing) && game.count::<Gate>() == 1 && game.frost().is_some()
    });
    game.walk(6, 7);
    let (plain, hero) = (game.frost().unwrap(), game.hero());
    let plain_save = game.0.world_mut().scenes_mut().save_changes().unwrap();
    assert_eq!((plain.0, plain.1, hero.1), (2.0, 0, 1));

    game.toggle_mods(|&(heals, frostlings, red)| (heals, frostlings) == (4.0, 2) && red > plain.2);
    game.picture("frost");
    let mut scenes = game.0.world_mut().scenes_mut();
    let report = scenes.load(&plain_save).unwrap();
    assert!(
        report.is_empty() && scenes.named("frostling").count() == 2,
        "{report}"
    );
    let frostling = scenes.named("frostling").find().unwrap();
    scenes.set_tag(frostling, "angry").unwrap();
    let frosty_save = scenes.save_changes().unwrap();
    assert_eq!(Vec::from_iter(frosty_save.mods()), [("frost", "1.0.0")]);

    game.toggle_mods(|now| *now == plain);
    let report = game.0.world_mut().scenes_mut().load(&frosty_save).unwrap();
    assert!(
        report.losses.len() == 1 && report.to_string().contains("frostling"),
        "{report}"
    );
    assert_eq!((game.frost(), game.hero()), (Some(plain), hero));
}
