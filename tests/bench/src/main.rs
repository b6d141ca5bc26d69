//! Runs scenebake and its peers side by side, and prints a Markdown table.
//!
//! usage: scenebake-bench [--tiny] [--loads | --bakes | --play [WORLD] | --shapes | --data | --mods | --only LOADS] [--ten-million] [--chart FILE]
//! [--corpus DIR]...
//!
//! LOADS is world, hecs, bevy, drawn, village, dungeon, streams or first. WORLD is world, hecs or bevy.

mod bakes;
mod bevy_peers;
mod column_peers;
mod components;
mod data;
mod drawn;
mod dungeon;
mod editing;
mod flat_peer;
mod growth;
mod loads;
mod measure;
mod mods;
#[path = "../alone/src/peak.rs"]
mod peak;
mod play;
mod shapes;
mod streaming;
mod village;
mod workloads;

pub struct Size {
    /// Instances of ten objects.
    town: usize,
    /// Studio's scenes, and the instances in each.
    scenes: usize,
    placings: usize,
    rounds: usize,
    has_metropolis: bool,
}

impl Size {
    fn new(is_tiny: bool, has_metropolis: bool) -> Self {
        let (town, scenes, placings, rounds) = if is_tiny {
            (20, 2, 5, 1)
        } else {
            (10_000, 200, 150, 3)
        };
        Self {
            town,
            scenes,
            placings,
            rounds,
            has_metropolis,
        }
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, task, assets, jobs] = &arguments[..]
        && flag == "--child"
    {
        return bakes::child(task, assets.as_ref(), jobs.parse().unwrap());
    }
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let values = |flag: &'static str| {
        arguments
            .windows(2)
            .filter(move |pair| pair[0] == flag)
            .map(|pair| std::path::Path::new(&pair[1]))
    };
    let size = Size::new(has("--tiny"), has("--ten-million"));
    measure::keep_memory();
    println!("| what | figures | result | target |\n|---|---|---|---|");
    if has("--data") {
        return data::run(&size);
    }
    if has("--mods") {
        return mods::run(&size);
    }
    if has("--shapes") {
        editing::run(&size);
        return shapes::run(&size);
    }
    if let Some(group) = values("--only").next() {
        return loads::run_group(&size, group.to_str().unwrap());
    }
    if has("--play") {
        return play::run(
            &size,
            values("--play").next().and_then(|world| world.to_str()),
        );
    }
    if !has("--bakes") {
        let chart = loads::run(&size);
        for file in values("--chart") {
            std::fs::write(file, &chart).unwrap();
        }
        if has("--loads") {
            return;
        }
        play::run(&size, None);
        shapes::run(&size);
        data::run(&size);
    }
    bakes::city(&size);
    bakes::village(&size);
    bakes::studio(&size);
    mods::run(&size);
    editing::run(&size);
    for folder in values("--corpus") {
        bakes::corpus(folder);
    }
}
