use scenebake::prelude::*;

#[derive(SceneComponent)]
struct Timer {
    started: std::time::Instant,
}

fn main() {}
