//! Turning mods on and off, their saves and their cache.

use std::time::{Duration, SystemTime};

use scenebake::{Save, World};
use scenebake_tests::components::Health;
use scenebake_tests::{assets, at, outline};

use super::Game;

const YETI: &str = r#"Amend(of: "yard", objects: [(name: "yeti", components: [Health(hp: 9)])], overrides: [Remove(at: "ruin")])"#;

#[test]
fn a_save_of_either_state_loads_in_the_other() {
    let mut game = Game::usual();
    game.write("frost", r#"version: "1.2.0""#, &[("yard.amend.ron", YETI)]);
    game.world.load_scene("yard").unwrap();
    let north = at(&game.world, "north");
    game.world.get_mut::<Health>(north).unwrap().hp = 3;
    let plain = game.world.save_changes().unwrap();

    let reloaded = game.apply(&["frost"]);
    assert_eq!(
        (
            reloaded.added,
            reloaded.removed,
            game.world.get::<Health>(north).unwrap().hp
        ),
        (1, 1, 3)
    );
    assert!(game.world.load(&plain).unwrap().is_empty());
    assert_eq!(
        outline(&game.world),
        "north(flag door) south(flag door) hero yeti"
    );
    game.world
        .get_mut::<Health>(at(&game.world, "yeti"))
        .unwrap()
        .hp = 4;
    let modded = Save::from_bytes(game.world.save_changes().unwrap().as_bytes()).unwrap();
    assert_eq!(
        (plain.mods().len(), Vec::from_iter(modded.mods())),
        (0, vec![("frost", "1.2.0")])
    );

    game.apply(&[]);
    let report = game.world.load(&modded).unwrap();
    assert!(
        report.losses.len() == 1 && report.to_string().contains("yeti"),
        "{report}"
    );
    assert_eq!(
        outline(&game.world),
        "ruin north(flag door) south(flag door) hero"
    );
    assert_eq!(
        game.world
            .get::<Health>(at(&game.world, "north"))
            .unwrap()
            .hp,
        3
    );
}

#[test]
fn a_kept_bake_serves_until_a_file_of_a_mod_changes() {
    let mut game = Game::usual();
    game.write("frost", "", &[("yard.amend.ron", YETI)]);
    game.write("bad", "", &[("x", "(")]);
    let settle = |game: &Game, age| {
        for path in [
            "frost",
            "frost/mod.ron",
            "frost/yard.amend.ron",
            "bad",
            "bad/mod.ron",
            "bad/x.prefab.ron",
        ] {
            let file = std::fs::File::open(game.folder(path)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age))
                .unwrap();
        }
    };
    let start = |game: &mut Game| {
        game.world = World::new();
        let folders = ["frost", "bad"].map(|name| game.folder(name));
        game.mods.apply(&mut game.world, folders)?;
        assert_eq!(game.left_out().len(), 1);
        game.world.load_scene("yard").map(|_| outline(&game.world))
    };
    settle(&game, 100);
    let first = start(&mut game).unwrap();
    // Only the cache can serve without the game's documents.
    let (kit, hidden) = (
        game.project.root().join("kit/assets"),
        game.project.root().join("hidden"),
    );
    std::fs::rename(&kit, &hidden).unwrap();
    assert_eq!(start(&mut game).unwrap(), first);
    game.write(
        "frost",
        "",
        &[("yard.amend.ron", &YETI.replace("yeti", "wolf"))],
    );
    settle(&game, 50);
    assert!(start(&mut game).is_err());
    std::fs::rename(&hidden, &kit).unwrap();
    assert_eq!(start(&mut game).unwrap(), first.replace("yeti", "wolf"));

    for file in game.project.root().join("cache").read_dir().unwrap() {
        let path = file.unwrap().path();
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[40] ^= 1;
        std::fs::write(path, bytes).unwrap();
    }
    assert_eq!(start(&mut game).unwrap(), first.replace("yeti", "wolf"));
}

#[test]
fn generated_code_serves_a_pack_with_mods() {
    let project = scenebake_tests::Project::new(&[
        (
            "frost/mod.ron",
            r#"Mod(name: "frost", needs: {"game": "0.1"})"#,
        ),
        (
            "frost/turret.amend.ron",
            r#"Amend(of: "prefabs/turret", add_components: [Smoke], children: [(name: "icicle")])"#,
        ),
    ]);
    let (mut world, mut mods) = (
        World::new(),
        assets::mods().cache(project.root().join("cache")),
    );
    mods.apply(&mut world, scenebake::Mods::folders_in(project.root()))
        .unwrap();
    assert!(mods.left_out().is_empty(), "{}", mods.left_out()[0]);
    let turret = world.spawn(assets::prefabs::TURRET.args(1)).unwrap();
    assert_eq!(world.name(turret.muzzle), Some("muzzle"));
    assert!(world.search(turret.root(), "icicle").unwrap().is_some());
}
