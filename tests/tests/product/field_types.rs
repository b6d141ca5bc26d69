//! The field types of `std` and glam, generic components, and conversions that can fail.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::marker::PhantomData;
use std::num::{NonZero, NonZeroU8};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use scenebake::glam::{Mat2, Vec3};
use scenebake::prelude::*;
use scenebake::{ReadError, Reader, Save, SchemaBuilder, TypeIndex, Writer};
use scenebake_compiler::{Code, Config};
use scenebake_tests::{Project, at, world_of};

#[derive(SceneComponent, Debug, PartialEq)]
struct Standard {
    wait: Duration,
    span: Range<f32>,
    count: RangeInclusive<i32>,
    tags: HashSet<String>,
    friends: BTreeSet<ObjectHandle>,
    queue: VecDeque<Duration>,
    fixed: Box<[u8]>,
    shared: Arc<Option<u8>>,
    text: Cow<'static, str>,
    file: PathBuf,
    lives: (NonZeroU8, NonZero<i64>),
    turn: Mat2,
    marker: PhantomData<Unbakeable>,
}

#[derive(Debug, PartialEq)]
struct Unbakeable;

#[derive(SceneComponent)]
struct Stock<T, Of> {
    size: T,
    of: PhantomData<Of>,
}

type Arrows = Stock<u8, Unbakeable>;
scenebake::register_component!(Arrows = Arrows);

#[derive(SceneComponent)]
struct Narrow {
    #[bake(as = i64)]
    level: u8,
}

/// A hand-written value with only the methods that it must have.
struct Wrapped(ObjectHandle);

impl SceneValue for Wrapped {
    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        ObjectHandle::describe(schema)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        self.0.write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, ReadError> {
        ObjectHandle::read(reader).map(Self)
    }
}

#[derive(SceneComponent)]
struct Follows(Wrapped);

fn config(project: &Project) -> Config {
    Config::new(project.root()).components(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/product/field_types.rs"
    ))
}

fn project_with(object: &str) -> Project {
    Project::new(&[(
        "main",
        &format!(r#"Scene(objects: [(name: "a", {object}), (name: "b")])"#),
    )])
}

fn pack_with(object: &str) -> Pack {
    Pack::from_bytes(config(&project_with(object)).bake().unwrap().pack).unwrap()
}

#[test]
fn each_is_baked_spawned_and_saved() {
    let world = world_of(&pack_with(
        r#"components: [Arrows(size: 7), Standard(
            wait: 0.1, span: -1.5..2, count: -3..=-1, tags: ["x", "y"], friends: [Name("b")], queue: [2, 1e-9],
            fixed: [1, 2], shared: 3, text: "t", file: "a/b", lives: (1, -2), turn: (x_axis: (1, 2), y_axis: (3, 4)),
        )]"#,
    ));
    let mut loaded = World::new();
    let save = Save::from_bytes(world.save().unwrap().as_bytes()).unwrap();
    assert_eq!(loaded.load(&save).unwrap().losses, []);

    for world in [world, loaded] {
        let expected = Standard {
            wait: Duration::from_millis(100),
            span: -1.5..2.0,
            count: -3..=-1,
            tags: ["x".to_owned(), "y".to_owned()].into(),
            friends: [at(&world, "b")].into(),
            queue: [Duration::from_secs(2), Duration::from_nanos(1)].into(),
            fixed: [1, 2].into(),
            shared: Some(3).into(),
            text: "t".into(),
            file: "a/b".into(),
            lives: (NonZero::<u8>::MIN, NonZero::new(-2).unwrap()),
            turn: Mat2::from_cols_array(&[1.0, 2.0, 3.0, 4.0]),
            marker: PhantomData,
        };
        assert_eq!(world.get::<Standard>(at(&world, "a")), Some(&expected));
        assert_eq!(world.get::<Arrows>(at(&world, "a")).unwrap().size, 7);
    }
}

#[test]
fn a_generic_components_own_name_means_its_only_instantiation() {
    let world = world_of(&pack_with("components: [Stock(size: 2)]"));
    assert_eq!(world.get::<Arrows>(at(&world, "a")).unwrap().size, 2);
}

#[test]
fn a_conversion_that_fails_names_its_field_and_changes_nothing() {
    let mut world = World::new();
    world
        .add_pack(&pack_with("components: [Narrow(level: 300)]"))
        .unwrap();
    let error = world.spawn("main").unwrap_err().to_string();
    assert!(
        error.contains("level") && error.contains("out of range"),
        "{error}"
    );
    assert_eq!(world.objects(), []);
}

#[test]
fn a_hand_written_value_gets_its_references_after_prepare() {
    let project = project_with(r#"components: [Follows(Name("b"))]"#);
    let schema = project.write("types.schema", &scenebake::schema_text());
    let pack = Pack::from_bytes(config(&project).schema(schema).bake().unwrap().pack).unwrap();
    let mut world = World::new();
    world.add_pack(&pack).unwrap();
    world.spawn(pack.prepare("main").unwrap()).unwrap();
    assert_eq!(
        world.get::<Follows>(at(&world, "a")).unwrap().0.0,
        at(&world, "b")
    );
}

#[test]
fn look_at_turns_the_front_to_a_point() {
    let world = world_of(&pack_with("position: (1, 2, 3), rotation: LookAt(4, 6, 3)"));
    let rotation = world.transform(at(&world, "a")).unwrap().rotation;
    assert!((rotation * Vec3::NEG_Z).abs_diff_eq(Vec3::new(0.6, 0.8, 0.0), 1e-6));
    assert!((rotation * Vec3::Y).abs_diff_eq(Vec3::new(-0.8, 0.6, 0.0), 1e-6));
}

#[test]
fn a_transform_is_known_by_its_path() {
    let document = "Prefab(root: Object(components: [Ours((position: (1, 0, 0), rotation: Euler(0, 0, 0), scale: (1, 1, 1))), Bevys((translation: (1, 0, 0))), Globbed((translation: (1, 0, 0)))]))";
    let source = "use scenebake::SceneComponent;
        #[derive(SceneComponent)] struct Ours(scenebake::Transform);
        #[derive(SceneComponent)] struct Bevys(bevy::transform::components::Transform);
        mod prelude { pub use bevy::prelude::*; }
        mod game { use super::prelude::*; #[derive(scenebake::SceneComponent)] struct Globbed(Transform); }";
    let project = Project::new(&[("a", document), ("game.rs", source)]);
    let config = Config::new(project.root()).components(project.root().join("game.rs"));
    assert_eq!(config.bake().unwrap().entries, 1);

    project.write(
        "a",
        "Prefab(root: Object(components: [Bevys((position: (1, 0, 0))), PointLight]))",
    );
    let found = config.bake().unwrap_err().diagnostics;
    assert_eq!(
        [found[0].code, found[1].code],
        [Code::UnknownField, Code::UnknownComponent]
    );
    assert!(found[1].to_string().contains(r#"engine = "bevy""#));
}
