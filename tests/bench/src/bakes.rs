//! From documents on disk to a written pack. Each bake is a new process, as it is for a user.

use std::path::Path;
use std::process::Command;

use scenebake::prelude::*;
use scenebake_compiler::Config;

use crate::measure::{Target, minima, ratio, row, time};
use crate::{Size, loads, peak, village, workloads};

/// What a child process has measured.
pub struct Cost {
    pub milliseconds: f64,
    /// NaN except on Linux.
    peak_bytes: f64,
}

/// What a child process does. It prints its [`Cost`].
pub fn child(task: &str, assets: &Path, jobs: usize) {
    let pack = assets.join(".pack");
    let cache = assets.join(".cache");
    let config = workloads::config(assets).jobs(jobs);
    let milliseconds = match task {
        "village" => time_bake(&village::config(assets), &pack),
        "clean" => time_bake(&config, &pack),
        "cached" => time_bake(&config.cache(cache), &pack),
        "package" => time_bake(&Config::for_package(assets).unwrap(), &pack),
        "failing afresh" => time_failing_bake(&config),
        "failing" => time_failing_bake(&config.cache(cache)),
        _ => loads::time_first(task, assets),
    };
    println!("{milliseconds} {}", peak::bytes());
}

fn time_bake(config: &Config, pack: &Path) -> f64 {
    // A pack that has the same bytes already would not be written.
    let _ = std::fs::remove_file(pack);
    time(
        (),
        |()| config.bake().unwrap().write_pack(pack).unwrap(),
        |(), is_written| assert!(is_written),
    )
}

fn time_failing_bake(config: &Config) -> f64 {
    time((), |()| config.bake(), |(), baked| assert!(baked.is_err()))
}

/// Runs the program that has only the compiler, built with one of Cargo's profiles.
fn alone(profile: &str, task: &str, assets: &Path, components: &Path) -> [f64; 2] {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/alone/Cargo.toml");
    two_numbers(
        Command::new(env!("CARGO"))
            .args([
                "run",
                "--quiet",
                "--profile",
                profile,
                "--manifest-path",
                manifest,
                "--",
                task,
            ])
            .args([assets, components]),
    )
}

fn two_numbers(command: &mut Command) -> [f64; 2] {
    let output = command
        .stderr(std::process::Stdio::inherit())
        .output()
        .unwrap();
    let numbers: Vec<_> = String::from_utf8(output.stdout)
        .unwrap()
        .split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect();
    numbers.try_into().expect("the child process failed")
}

pub fn spawn(task: &str, assets: &Path, jobs: usize) -> Cost {
    let [milliseconds, peak_bytes] = two_numbers(
        Command::new(std::env::current_exe().unwrap())
            .args(["--child", task])
            .arg(assets)
            .arg(jobs.to_string()),
    );
    Cost {
        milliseconds,
        peak_bytes,
    }
}

pub fn city(size: &Size) {
    let town = workloads::town(size.town);
    let city = workloads::town(size.town * 10);
    let objects = size.town as f64 * 100.0;
    let source = std::fs::read_to_string(city.path().join("town.scene.ron")).unwrap();
    let [two, one, parse] = minima(
        size.rounds,
        [
            &mut || spawn("clean", city.path(), 2).milliseconds,
            &mut || spawn("clean", city.path(), 1).milliseconds,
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
        Target::AtMost(0.4),
    );
    let profile = if cfg!(debug_assertions) {
        "dev"
    } else {
        "release"
    };
    let [_, peak] = alone(profile, "once", city.path(), workloads::COMPONENTS.as_ref());
    row(
        "… its peak memory",
        &format!("{:.0} MB", peak / 1e6),
        peak / objects,
        " bytes an object",
        Target::AtMost(100.0),
    );
    ratio("… on two threads / on one", two, one, Target::AtMost(0.7));
    let mut metropolis = None;
    if size.has_metropolis {
        metropolis = Some(workloads::town(size.town * 100));
    }
    for task in ["clean", "load"] {
        growth("city / town", task, city.path(), town.path(), size.rounds);
        if let Some(metropolis) = &metropolis {
            growth("10 million / city", task, metropolis.path(), city.path(), 3);
        }
    }
}

pub fn village(size: &Size) {
    let folder = village::write(size.town * 10).folder;
    let source = std::fs::read_to_string(folder.path().join("village.scene.ron")).unwrap();
    let parse = |(): &mut ()| ron::from_str::<ron::Value>(&source);
    let [bake, parse] = minima(
        size.rounds.div_ceil(2),
        [
            &mut || spawn("village", folder.path(), 2).milliseconds,
            &mut || time((), parse, |(), value| assert!(value.is_ok())),
        ],
    );
    ratio(
        "A clean bake of village / `ron::Value` parsing it",
        bake,
        parse,
        Target::AtMost(0.4),
    );
    pack_size("village", village::config(folder.path()), Target::None);
}

/// Compares a task on two workloads, of which one is ten times the other.
pub fn growth(what: &str, task: &str, large: &Path, small: &Path, rounds: usize) {
    let best = |assets| {
        (0..rounds)
            .map(|_| spawn(task, assets, 2))
            .min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds))
            .unwrap()
    };
    let large = best(large);
    let small = best(small);
    let verb = if task == "load" { "first load" } else { "bake" };
    ratio(
        &format!("Growth, {what}: time of a {verb}"),
        large.milliseconds,
        small.milliseconds,
        Target::AtMost(12.0),
    );
    let sizes = format!(
        "{:.0} / {:.0} MB",
        large.peak_bytes / 1e6,
        small.peak_bytes / 1e6
    );
    row(
        "… its memory",
        &sizes,
        large.peak_bytes / small.peak_bytes,
        "×",
        Target::AtMost(12.0),
    );
}

pub fn studio(size: &Size) {
    let folder = workloads::studio(size.scenes, size.placings);
    bake_studio(folder.path(), size.rounds);
    let bytes = pack_size(
        "studio",
        workloads::config(folder.path()),
        Target::AtMost(8.0),
    );
    open_studio(bytes, size.rounds);
}

fn bake_studio(assets: &Path, rounds: usize) {
    // This fills the cache.
    spawn("cached", assets, 2);
    let file = assets.join("s0.scene.ron");
    let scene = std::fs::read_to_string(&file).unwrap();
    let edit = |old: &str, new: &str| std::fs::write(&file, scene.replacen(old, new, 1)).unwrap();

    // Each good edit is a new one, so that the cache never has it.
    let mut layers = 0..;
    let mut after_edit = || {
        edit("key:", &format!("layer: {}, key:", layers.next().unwrap()));
        spawn("cached", assets, 2).milliseconds
    };
    let mut after_typo = || {
        edit("Group(", "Gruop(");
        spawn("failing", assets, 2).milliseconds
    };
    let clean = |jobs| spawn("clean", assets, jobs).milliseconds;
    // The good edit comes last, and mends the typo for the clean bakes.
    let [two, one, typo, edited] = minima(
        rounds,
        [
            &mut || clean(2),
            &mut || clean(1),
            &mut after_typo,
            &mut after_edit,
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
        edited,
        two,
        Target::AtMost(0.2),
    );
    ratio(
        "Studio after a typo in one scene / after a good edit of it",
        typo,
        edited,
        Target::AtMost(1.0),
    );
}

fn open_studio(bytes: &'static [u8], rounds: usize) {
    let open = |world: &mut World| {
        let pack = Pack::from_bytes(bytes).unwrap();
        world.add_pack(&pack).unwrap();
        pack
    };
    let spawn_one = |world: &mut World| {
        let player = world.create("post");
        open(world);
        world.set_key(player, "player").unwrap();
        world.spawn("p1").unwrap()
    };
    let decode_all = |world: &mut World| {
        let pack = open(world);
        for name in pack.entries() {
            pack.prepare(name).unwrap();
        }
    };
    let check_one = |world: &mut World, _| assert_eq!(world.len(), 5);
    let [one, all] = minima(
        rounds,
        [
            &mut || time(World::new(), spawn_one, check_one),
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

fn pack_size(name: &str, config: Config, target: Target) -> &'static [u8] {
    let baked = config.bake().unwrap();
    let bytes = baked.pack.len();
    let objects = baked.objects;
    row(
        &format!("Pack size of {name}"),
        &format!("{bytes} bytes, {objects} objects"),
        bytes as f64 / objects as f64,
        " an object",
        target,
    );
    baked.pack.leak()
}

pub fn corpus(folder: &Path) {
    let name = format!("the corpus `{}`", folder.file_name().unwrap().display());
    pack_size(
        &name,
        Config::new(folder.join("assets")).components(folder.join("components.rs")),
        Target::None,
    );
    let [bake, parse] = alone(
        "dev",
        "beside-ron",
        &folder.join("assets"),
        &folder.join("components.rs"),
    );
    ratio(
        "… unoptimised, its bake / `ron::Value` parsing it",
        bake * 1e3,
        parse * 1e3,
        Target::AtMost(0.7),
    );
}
