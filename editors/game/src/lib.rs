use scenebake::prelude::*;

/// What can be hurt.
#[derive(SceneComponent)]
struct Health {
    /// How much is left.
    #[bake(default = 100)]
    hp: i32,
}

/// Turns a gun to its target.
#[derive(SceneComponent)]
struct Aim {
    /// Where shots start.
    muzzle: ObjectHandle,
    /// What it shoots at.
    target: Option<ObjectRef<Health>>,
    /// In metres.
    #[bake(default = 20.0)]
    range: f32,
}

/// Whose side an object is on.
#[derive(SceneComponent)]
enum Team {
    Red,
    Blue,
}

/// A light that flickers.
#[derive(SceneComponent)]
struct Torch {
    /// Its red, green and blue.
    #[bake(default = [1.0, 0.6, 0.2])]
    color: [f32; 3],
    /// Whether it burns from the start.
    #[bake(default = true)]
    is_lit: bool,
    /// What it crackles with.
    sound: Option<AssetPath>,
}
