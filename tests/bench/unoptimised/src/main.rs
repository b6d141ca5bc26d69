//! Built without optimisation, as a `build.rs` is. Prints the seconds that a corpus takes to bake,
//! and `ron` to parse.

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpus = std::path::PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("usage: unoptimised CORPUS")?,
    );
    let config = scenebake_compiler::Config::new(corpus.join("assets"))
        .components(corpus.join("components.rs"));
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
    println!("{bake} {parse}");
    Ok(())
}
