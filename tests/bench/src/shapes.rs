//! Scenes whose shape would make a careless resolver quadratic, each at two sizes.

use tempfile::TempDir;

use crate::components::position;
use crate::{Size, bakes};

/// Writes a scene with about so many objects.
type Shape = fn(usize) -> TempDir;

fn scene(objects: impl Iterator<Item = String>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "Scene(objects: [Object(children: [\n{}])])",
        objects.collect::<String>()
    );
    std::fs::write(folder.path().join("shape.scene.ron"), text).unwrap();
    folder
}

fn siblings(count: usize) -> TempDir {
    scene((0..count).map(|number| {
        format!(
            "Object(name: \"n{number}\", components: [Link(to: \"../n{}\")]),\n",
            number / 2
        )
    }))
}

fn names(count: usize) -> TempDir {
    scene((0..count).map(|number| {
        format!(
            "Object(name: \"n{number}\", components: [Link(to: Name(\"n{}\"))]),\n",
            number / 2
        )
    }))
}

/// Half are lamps, and the others each find the nearest. One in fifty lists them all, which a load
/// has to spell out.
fn all_and_nearest(count: usize) -> TempDir {
    let pair = |number: usize| {
        let all = if number.is_multiple_of(50) {
            r#"Group(All("lamp"))"#
        } else {
            ""
        };
        let components = format!(r#"Link(to: Nearest("lamp")), {all}"#);
        let lamp = position(2 * number);
        let holder = position(2 * number + 1);
        format!(
            "Object(name: \"lamp\", position: {lamp}), Object(position: {holder}, components: [{components}]),\n"
        )
    };
    scene((0..count / 2).map(pair))
}

/// A hundred chains, each searched by a path that is half as long.
fn chains(count: usize) -> TempDir {
    let depth = count / 100;
    let path = "a/".repeat(depth / 2);
    let open = "Object(name: \"a\", children: [".repeat(depth);
    let close = "])".repeat(depth);
    let chain = format!(
        "Object(components: [Link(to: \"{path}b\")], children: [{open}Object(name: \"b\"){close}]),\n"
    );
    scene(std::iter::repeat_n(chain, 100))
}

/// A package with a component in each file, all of which share a prelude.
fn rust_files(count: usize) -> TempDir {
    let folder = scene(std::iter::empty());
    let write = |file: &str, text: &str| std::fs::write(folder.path().join(file), text).unwrap();
    let mut root =
        "use scenebake::prelude::*; #[derive(SceneValue)] pub struct Shared(u8);\n".to_owned();
    for number in 0..count {
        root += &format!("mod m{number}; pub use m{number}::*;\n");
        let component = format!("pub struct C{number} {{ speed: f32, shared: Shared }}");
        write(
            &format!("m{number}.rs"),
            &format!("use crate::*; #[derive(SceneComponent)] {component}"),
        );
    }
    write("lib.rs", &root);
    let settings = "[package]\nname = \"many\"\nmetadata.scenebake.assets = \".\"";
    write(
        "Cargo.toml",
        &format!("{settings}\n[lib]\npath = \"lib.rs\""),
    );
    folder
}

fn missing_prefabs(count: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for number in 0..count {
        let text = format!("Prefab(root: Object(prefab: \"lost{number}\"))");
        std::fs::write(folder.path().join(format!("last{number}.prefab.ron")), text).unwrap();
    }
    folder
}

/// A prefab that uses each of its parameters, and an instance that gives each.
fn parameters(count: usize) -> TempDir {
    let mut values = String::new();
    let mut users = String::new();
    for number in 0..count {
        values += &format!("\"p{number}\": 1,\n");
        users += &format!("Object(components: [Health(hp: Param(\"p{number}\"), max: 1)]),\n");
    }
    let folder = scene([format!("Object(prefab: \"wide\", args: {{{values}}})")].into_iter());
    let prefab = format!("Prefab(params: {{{values}}}, root: Object(children: [{users}]))");
    std::fs::write(folder.path().join("wide.prefab.ron"), prefab).unwrap();
    folder
}

pub fn run(size: &Size) {
    let projects: [(_, _, Shape, _); 3] = [
        ("Rust files", "package", rust_files, size.town / 50),
        (
            "missing prefabs",
            "failing afresh",
            missing_prefabs,
            size.town / 10,
        ),
        ("parameters", "clean", parameters, size.town * 2 / 5),
    ];
    for (what, task, shape, count) in projects {
        // A tiny run still needs one of each.
        let count = count.max(1) * 10;
        let what = format!("{count} {what} / a tenth");
        bakes::growth(
            &what,
            task,
            shape(count).path(),
            shape(count / 10).path(),
            size.rounds,
        );
    }

    let shapes: [(_, Shape); 4] = [
        ("siblings with a path each", siblings),
        ("name references", names),
        ("`All` and `Nearest` over many matches", all_and_nearest),
        ("`a/a/…/b` over deep chains", chains),
    ];
    for (what, shape) in shapes {
        bakes::growth(
            what,
            "clean",
            shape(size.town * 10).path(),
            shape(size.town).path(),
            size.rounds,
        );
    }
}
