//! `watch`: bakes again whenever the system tells of a change to what the last bake read.

use scenebake_compiler::watch::follow;

use crate::bake::Baker;
use crate::options::{Input, Output};
use crate::report;

/// Bakes until the program is stopped. It returns only if the files cannot be watched.
pub fn run(input: &Input, output: &Output) -> bool {
    let mut baker = Baker::new(input, Some(output));
    let first = baker.bake();
    first.report(input);
    let failure = follow(first, || baker.bake(), |outcome| outcome.report(input));
    report::print(Err(failure))
}
