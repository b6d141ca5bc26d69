//! Built without optimisation, as a `build.rs` is. Prints the seconds that a corpus takes to bake, and `ron` to parse.

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpus = std::path::PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("usage: unoptimised CORPUS")?,
    );
    let config = scenebake_compiler::Config::new(corpus.join("assets"))
        .components(corpus.join("components.rs"));
    let documents = config
        .bake()?
        .inputs
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == "ron"));
    let texts = documents
        .map(std::fs::read_to_string)
        .collect::<Result<Vec<_>, _>>()?;
    let (mut bake, mut parse) = (f64::MAX, f64::MAX);
    for _ in 0..3 {
        let start = Instant::now();
        config.bake()?;
        let middle = Instant::now();
        texts
            .iter()
            .try_for_each(|text| ron::from_str::<ron::Value>(text).map(drop))?;
        (bake, parse) = (
            bake.min((middle - start).as_secs_f64()),
            parse.min(middle.elapsed().as_secs_f64()),
        );
    }
    println!("{bake} {parse}");
    Ok(())
}
