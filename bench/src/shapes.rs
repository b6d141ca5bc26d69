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

pub fn run(size: &Size) {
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
