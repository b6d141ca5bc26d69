//! A program with only the compiler, as a `build.rs` is. The benchmark itself has Bevy, whose code takes 25 MB.

mod peak;

use std::error::Error;
use std::time::Instant;

use scenebake_compiler::Config;

fn main() -> Result<(), Box<dyn Error>> {
    let [task, assets, components] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        return Err("usage: alone once|beside-ron ASSETS COMPONENTS".into());
    };
    let config = Config::new(assets).components(components);
    let [first, second] = if task == "once" {
        bake_once(config)?
    } else {
        bake_beside_ron(&config)?
    };
    println!("{first} {second}");
    Ok(())
}

/// The seconds that a bake takes, and the most bytes that the process has had.
fn bake_once(config: Config) -> Result<[f64; 2], Box<dyn Error>> {
    let start = Instant::now();
    config.jobs(2).bake()?;
    Ok([start.elapsed().as_secs_f64(), peak::bytes()])
}

/// The seconds that a bake takes, and those that `ron` takes to parse its documents.
fn bake_beside_ron(config: &Config) -> Result<[f64; 2], Box<dyn Error>> {
    let mut texts = Vec::new();
    for path in config.bake()?.inputs {
        if path.extension().is_some_and(|extension| extension == "ron") {
            texts.push(std::fs::read_to_string(path)?);
        }
    }

    let mut bake = f64::MAX;
    let mut parse = f64::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        config.bake()?;
        bake = bake.min(start.elapsed().as_secs_f64());

        let start = Instant::now();
        for text in &texts {
            ron::from_str::<ron::Value>(text)?;
        }
        parse = parse.min(start.elapsed().as_secs_f64());
    }
    Ok([bake, parse])
}
