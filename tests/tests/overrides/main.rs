//! `Merge`, `before`, `Replace`, arguments for nested instances and own fields, `With`, `Const`, mixins and `Repeat`.

mod chains;
mod components;
mod composed;
mod composition;
mod forms;
mod naive;
mod running;

use scenebake::Pack;
use scenebake_compiler::Config;
use scenebake_tests::Project;

fn config(project: &Project) -> Config {
    project.config().components(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/overrides/components.rs"
    ))
}

/// The pack of some documents that give no warning.
fn bake(files: &[(&str, &str)]) -> Pack {
    let baked = config(&Project::new(files)).deny_warnings(true).bake();
    Pack::from_bytes(baked.unwrap().pack).unwrap()
}
