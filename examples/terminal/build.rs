//! Bakes the assets.

fn main() {
    scenebake_compiler::build();
}
