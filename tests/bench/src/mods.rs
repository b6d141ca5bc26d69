//! The start of a game with fifty mods.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use scenebake::{Mods, Pack, World};

use crate::measure::{Target, minima, ratio, time};
use crate::{Size, workloads};

const MODS: usize = 50;

/// Each adds a prefab, puts that into one of the game's prefabs and into a scene, and retunes another prefab.
fn write_mod(folder: &Path, number: usize, size: &Size) {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let [first, second] = [(); 2].map(|()| random.usize(..size.scenes * 10));
    let (scene, own) = (
        random.usize(..size.scenes),
        format!("prefab: \"m{number}/thing\""),
    );
    std::fs::create_dir(folder).unwrap();
    for (file, text) in [
        ("mod.ron", format!("Mod(name: \"m{number}\")")),
        (
            "thing.prefab.ron",
            "Prefab(root: (name: \"thing\", components: [Health(hp: 1, max: 2)]))".to_owned(),
        ),
        (
            "first.amend.ron",
            format!("Amend(of: \"p{first}\", children: [({own})])"),
        ),
        (
            "second.amend.ron",
            format!("Amend(of: \"p{second}\", components: [Health(max: {number})])"),
        ),
        (
            "scene.amend.ron",
            format!("Amend(of: \"s{scene}\", objects: [({own})])"),
        ),
    ] {
        std::fs::write(folder.join(file), text).unwrap();
        settle(&folder.join(file));
    }
    settle(folder);
}

/// The time of a file that has just been written is not trusted.
fn settle(path: &Path) {
    let file = std::fs::File::open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
}

pub fn run(size: &Size) {
    let (assets, work) = (
        workloads::studio(size.scenes, size.placings),
        tempfile::tempdir().unwrap(),
    );
    let [kit, cache, plain] = ["kit", "cache", "plain.pack"].map(|name| work.path().join(name));
    let config = workloads::config(assets.path());
    scenebake_compiler::mods::write_kit(config.clone(), &kit).unwrap();
    let folders: Vec<PathBuf> = (0..MODS)
        .map(|number| work.path().join(format!("m{number}")))
        .collect();
    for (number, folder) in folders.iter().enumerate() {
        write_mod(folder, number, size);
    }

    let start = |world: &mut World| {
        let mut mods = Mods::of_kit(&kit).unwrap().cache(&cache);
        mods.apply(world, &folders).map(|_| mods).unwrap()
    };
    let mut warm = || {
        time(World::new(), start, |_, mods| {
            assert_eq!(mods.on().len(), MODS);
        })
    };
    let mut cold = || {
        _ = std::fs::remove_dir_all(&cache);
        time(World::new(), start, |_, mods| {
            assert_eq!(mods.on().len(), MODS);
        })
    };
    let mut bake = || {
        _ = std::fs::remove_file(&plain);
        time(
            (),
            |()| config.bake().unwrap().write_pack(&plain).unwrap(),
            |(), is_written| assert!(is_written),
        )
    };
    let open = |world: &mut World| world.add_pack(&Pack::open(&plain).unwrap()).unwrap();
    let mut open = || {
        time(World::new(), open, |world, ()| {
            assert_eq!(world.packs().len(), 1);
        })
    };

    let [cold, bake] = minima(size.rounds, [&mut cold, &mut bake]);
    ratio(
        "Starting studio with 50 mods and no cache / a clean bake",
        cold,
        bake,
        Target::AtMost(1.5),
    );
    let [warm, open] = minima(size.rounds * 5, [&mut warm, &mut open]);
    ratio(
        "… with the cache / opening a plain pack",
        warm,
        open,
        Target::AtMost(2.0),
    );
}
