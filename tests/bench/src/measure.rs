//! Timing, and the table.

use std::time::Instant;

/// Does one run, checks its result, and returns the milliseconds of the timed part.
pub type Contestant<'a> = &'a mut dyn FnMut() -> f64;

/// Makes warm runs warm for every contestant. glibc gives freed memory back to the system until it has
/// seen a block of this size go, so otherwise the order of the rows would decide who pays to get it again.
pub fn keep_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
}

/// Times `work`. Setting up, checking and dropping are not timed.
pub fn time<S, T>(
    mut state: S,
    work: impl FnOnce(&mut S) -> T,
    check: impl FnOnce(&mut S, T),
) -> f64 {
    let (elapsed, result) = timed(|| work(&mut state));
    check(&mut state, result);
    elapsed
}

/// The milliseconds that some work takes, and its result.
pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// The minimum of each contestant over interleaved rounds. Each timed run follows one of the same
/// contestant, so that none pays for the memory that another has given back.
pub fn minima<const N: usize>(rounds: usize, mut contestants: [Contestant<'_>; N]) -> [f64; N] {
    let mut best = [f64::MAX; N];
    for _ in 0..rounds {
        for (best, run) in best.iter_mut().zip(&mut contestants) {
            *best = best.min(run()).min(run());
        }
    }
    best
}

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// Prints a row of Markdown.
pub fn row(what: &str, figures: &str, result: f64, unit: &str, target: Target) {
    let (target, is_met) = match target {
        Target::AtLeast(bound) => (format!("≥ {bound}"), result >= bound),
        Target::AtMost(bound) => (format!("≤ {bound}"), result <= bound),
        Target::None => (String::new(), true),
    };
    println!(
        "| {what} | {figures} | {result:.2}{unit} | {target}{} |",
        if is_met { "" } else { ", **missed**" }
    );
}

/// A row for the ratio of two times.
pub fn ratio(what: &str, first: f64, second: f64, target: Target) {
    let figures = format!("{first:.1} / {second:.1} ms");
    row(what, &figures, first / second, "×", target);
}

/// Bars on a logarithmic scale, with scenebake's in colour.
pub fn chart(title: &str, bars: &[(&str, f64)]) -> String {
    let height = 50 + bars.len() * 24;
    let bars: String = bars
        .iter()
        .enumerate()
        .map(|(index, &(name, ms))| bar(index, name, ms))
        .collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"680\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/><text x=\"10\" y=\"22\" font-weight=\"bold\">{title}</text>\n{bars}</svg>\n"
    )
}

fn bar(index: usize, name: &str, ms: f64) -> String {
    let top = 40 + index * 24;
    let baseline = top + 13;
    let width = (ms.max(1.0).log10() * 110.0).round();
    let after = width + 256.0;
    let color = if name.starts_with("scenebake") {
        "#d9622b"
    } else {
        "#8a94a0"
    };
    format!(
        "<text x=\"244\" y=\"{baseline}\" text-anchor=\"end\">{name}</text>\
         <rect x=\"250\" y=\"{top}\" width=\"{width}\" height=\"17\" fill=\"{color}\"/>\
         <text x=\"{after}\" y=\"{baseline}\">{ms:.1}</text>\n"
    )
}
