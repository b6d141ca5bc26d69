use scenebake::prelude::*;

#[derive(SceneComponent)]
#[bake(into = u8)]
struct Generic<T>(T);

#[derive(SceneValue)]
struct Borrowed<'a>(&'a str);

#[derive(SceneValue)]
enum Never {}

#[derive(SceneValue)]
union Either {
    a: u8,
}

#[derive(SceneComponent)]
struct NoReference {
    #[bake(skip_owner)]
    speed: f32,
}

fn main() {}
