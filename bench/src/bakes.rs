//! From documents on disk to a written pack. Each bake is a new process, as it is for a user.

use std::path::Path;
use std::process::Command;

use scenebake::prelude::*;

use crate::measure::{Target, minima, ratio, row, time};
use crate::{Size, loads, workloads};

/// What a child process does. It prints its milliseconds and its peak memory in bytes, which only Linux tells.
pub fn child(task: &str, assets: &Path, jobs: usize) {
    let pack = assets.join(".pack");
    let config = workloads::config(assets).jobs(jobs);
    let elapsed = match task {
        "load" => {
            let bytes = &*std::fs::read(&pack).unwrap().leak();
            time(
                World::new(),
                |world| loads::load(world, bytes),
                |world, ()| loads::check(world, world.len() / 10),
            )
        }
        _ => {
            let config = if task == "cached" {
                config.cache(assets.join(".cache"))
            } else {
                config
            };
            let _ = std::fs::remove_file(&pack);
            time(
                (),
                |()| config.bake().unwrap().write_pack(&pack).unwrap(),
                |(), is_written| assert!(is_written),
            )
        }
    };
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .split_once("VmHWM:")
        .and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
    println!(
        "{elapsed} {}",
        peak.map_or(f64::NAN, |kilobytes| kilobytes * 1024.0)
    );
}

fn two_numbers(command: &mut Command) -> [f64; 2] {
    let output = command
        .stderr(std::process::Stdio::inherit())
        .output()
        .unwrap();
    let numbers: Vec<_> = String::from_utf8(output.stdout)
        .unwrap()
        .split_whitespace()
        .map(|it| it.parse().unwrap())
        .collect();
    numbers.try_into().expect("the child process failed")
}

fn spawn(task: &str, assets: &Path, jobs: usize) -> [f64; 2] {
    two_numbers(
        Command::new(std::env::current_exe().unwrap())
            .args(["--child", task])
            .arg(assets)
            .arg(jobs.to_string()),
    )
}

pub fn city(size: &Size) {
    let (town, city, objects) = (
        workloads::town(size.town),
        workloads::town(size.town * 10),
        size.town as f64 * 100.0,
    );
    let source = std::fs::read_to_string(city.path().join("town.scene.ron")).unwrap();
    let [two, one, parse] = minima(
        size.rounds,
        [
            &mut || spawn("clean", city.path(), 2)[0],
            &mut || spawn("clean", city.path(), 1)[0],
            &mut || {
                time(
                    (),
                    |()| ron::from_str::<ron::Value>(&source),
                    |(), value| assert!(value.is_ok()),
                )
            },
        ],
    );
    ratio(
        "A clean bake of city / `ron::Value` parsing it",
        two,
        parse,
        Target::AtMost(1.0),
    );
    let peak = spawn("clean", city.path(), 2)[1];
    row(
        "… its peak memory",
        &format!("{:.0} MB", peak / 1e6),
        peak / objects,
        " bytes an object",
        Target::AtMost(300.0),
    );
    ratio("… on one thread / on two", one, two, Target::AtLeast(1.0));
    let metropolis = size
        .has_metropolis
        .then(|| workloads::town(size.town * 100));
    for task in ["clean", "load"] {
        growth("city / town", task, city.path(), town.path(), size.rounds);
        metropolis
            .iter()
            .for_each(|large| growth("10 million / city", task, large.path(), city.path(), 1));
    }
}

/// Compares a task on two workloads, of which one is ten times the other.
pub fn growth(what: &str, task: &str, large: &Path, small: &Path, rounds: usize) {
    let best = |assets| {
        (0..rounds)
            .map(|_| spawn(task, assets, 2))
            .min_by(|a, b| a[0].total_cmp(&b[0]))
            .unwrap()
    };
    let (large, small, verb) = (
        best(large),
        best(small),
        if task == "load" { "first load" } else { "bake" },
    );
    ratio(
        &format!("Growth, {what}: time of a {verb}"),
        large[0],
        small[0],
        Target::AtMost(12.0),
    );
    let sizes = format!("{:.0} / {:.0} MB", large[1] / 1e6, small[1] / 1e6);
    row(
        "… its memory",
        &sizes,
        large[1] / small[1],
        "×",
        Target::AtMost(12.0),
    );
}

pub fn studio(size: &Size) {
    let folder = workloads::studio(size.scenes, size.placings);
    let (assets, mut edits) = (folder.path(), 0..);
    spawn("cached", assets, 2);
    let scene = std::fs::read_to_string(assets.join("s0.scene.ron")).unwrap();
    let mut edited = || {
        std::fs::write(
            assets.join("s0.scene.ron"),
            scene.replacen(
                "key:",
                &format!("layer: {}, key:", edits.next().unwrap()),
                1,
            ),
        )
        .unwrap();
        spawn("cached", assets, 2)[0]
    };
    let [two, one, edit] = minima(
        size.rounds,
        [
            &mut || spawn("clean", assets, 2)[0],
            &mut || spawn("clean", assets, 1)[0],
            &mut edited,
        ],
    );
    ratio(
        "A clean bake of studio on one thread / on two",
        one,
        two,
        Target::AtLeast(1.7),
    );
    ratio(
        "Studio after an edit of one scene / clean",
        edit,
        two,
        Target::AtMost(0.2),
    );
    let bytes = pack_size("studio", workloads::config(assets));
    let open = |world: &mut World| {
        let pack = Pack::from_bytes(bytes).unwrap();
        world.add_pack(&pack).map(|()| pack).unwrap()
    };
    let spawn_one = |world: &mut World| {
        let (player, _) = (world.create("post"), open(world));
        world
            .set_key(player, "player")
            .and_then(|()| world.spawn("p1"))
            .unwrap()
    };
    let decode_all = |world: &mut World| {
        let pack = open(world);
        pack.entries()
            .for_each(|name| drop(pack.prepare(name).unwrap()));
    };
    let [one, all] = minima(
        size.rounds,
        [
            &mut || {
                time(World::new(), spawn_one, |world, _| {
                    assert_eq!(world.len(), 5)
                })
            },
            &mut || time(World::new(), decode_all, |_, ()| {}),
        ],
    );
    ratio(
        "Opening studio and spawning one entry / decoding all",
        one,
        all,
        Target::AtMost(0.1),
    );
}

fn pack_size(name: &str, config: scenebake_compiler::Config) -> &'static [u8] {
    let baked = config.bake().unwrap();
    let (bytes, objects) = (baked.pack.len(), baked.objects);
    row(
        &format!("Pack size of {name}"),
        &format!("{bytes} bytes, {objects} objects"),
        bytes as f64 / objects as f64,
        " an object",
        Target::None,
    );
    baked.pack.leak()
}

pub fn corpus(folder: &Path) {
    let name = format!("the corpus `{}`", folder.file_name().unwrap().display());
    pack_size(
        &name,
        scenebake_compiler::Config::new(folder.join("assets"))
            .components(folder.join("components.rs")),
    );
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/unoptimised/Cargo.toml");
    let [bake, parse] = two_numbers(
        Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--manifest-path", manifest, "--"])
            .arg(folder),
    );
    ratio(
        "… unoptimised, its bake / `ron::Value` parsing it",
        bake * 1e3,
        parse * 1e3,
        Target::AtMost(1.0),
    );
}
