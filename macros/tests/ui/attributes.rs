use scenebake::prelude::*;

#[derive(SceneComponent)]
#[bake(default = 1, skip)]
struct Fields {
    #[bake(defualt)]
    typo: u8,
    #[bake(default, default)]
    twice: u8,
    #[bake(skip, as = f32)]
    both: u8,
    #[bake(name = "not an identifier")]
    spaced: u8,
    #[bake(alias = "typo")]
    taken: u8,
    #[bake(nearest = true, name)]
    valued: ObjectHandle,
}

#[derive(SceneValue)]
#[bake(into = u8, default)]
enum Variants {
    Param,
    Tuple(#[bake(name = "x")] u8),
}

// The errors above cause none here.
#[derive(SceneComponent)]
struct User(ObjectRef<Fields>, Variants);

fn main() {}
