//! What must hold whatever the input is. The tests run these checks on damaged samples, and the
//! fuzzers on anything.

pub mod binary;
pub mod container;
pub mod source;

use scenebake::Limits;

/// A small project with most of the language, in the form that [`files`] splits.
pub const SAMPLE: &str = r#"
//- car.prefab.ron
Prefab(params: {"to": Name("a"), "n": 1, "x": Const("x"), "k": ""}, properties: {"cost": 2}, root: Object(attach: CarriedBy("b"),
    components: [Maybe(Param("to")), Many(All("b"))], children: [Object(id: "b", name: "b"), Object(name: "c"),
    (name: "d", position: (Param("x"), 1), key: Param("k"), components: [Everything(bytes: [1], table: {"t": ""})])]))
//- van.prefab.ron
Prefab(root: Object(prefab: "car", args: {"n": 2}, overrides: [Remove(at: "c"), Patch(at: Id("b"), components: [Smoke]),
    Patch(at: Name("d"), scale: Merge(y: 2), components: [Everything(bytes: Merge(append: [2], at: {0: 3}), table: Merge(remove: ["t"]))])]))
//- x.value.ron
2
//- main.scene.ron
Scene(layers: ["props"], objects: [
    Object(name: "a", key: "k", persistent: true, components: [Aim(muzzle: "", bullet: With(prefab: "car")), Health(hp: 3)]),
    Object(id: "v", prefab: "van", part: true, position: (1, 2), children: [(before: "d")], overrides: [Replace(at: "d", with: ())]),
    Object(components: [Everything(table: {"x": Id("v/b")}, tree: Fork([Leaf(Nearest("b"))]), text: "é")]),
])
//- props.scene.ron
Scene(extern_keys: ["k"], objects: [Object(components: [Heals("G:k"), Faction(Guild("g"))])])
"#;

/// A glTF file that goes with [`SAMPLE`].
pub const GLTF_SAMPLE: &str = r#"{"asset": {"version": "2.0"}, "scene": 0, "meshes": [{"name": "m", "primitives": []}],
"scenes": [{"nodes": [0, 2], "extras": {"extern_keys": ["k"]}}], "nodes": [
{"name": "a", "mesh": 0, "children": [1], "translation": [1, 2, 3], "extras": {"components": "[To(\"b\")]", "part": 1}},
{"name": "b", "rotation": [0, 0, 0, 1], "extras": {"id": "b", "components": "Heals(\"G:k\")"}},
{"matrix": [2,0,0,0, 0,2,0,0, 0,0,2,0, 5,0,0,1], "extras": {"prefab": "van", "args": {"n": 3}}}]}"#;

/// The names and texts of the files in a text where `//- NAME` starts each.
pub fn files(text: &str) -> Vec<(&str, &str)> {
    text.split("//- ")
        .skip(1)
        .filter_map(|file| file.split_once('\n'))
        .collect()
}

/// Limits under which any input is quick, so that a slow one is a find.
pub fn tight_limits() -> Limits {
    let mut limits = Limits::default();
    limits.objects = 20_000;
    limits.decompressed_size = 4 << 20;
    limits
}

/// A project of LDtk's with two levels that refer to each other.
pub const LDTK_SAMPLE: &str = include_str!("../../fixtures/levels/castle.ldtk");

/// A map of Tiled's, which refers to a level of that project.
pub const TILED_SAMPLE: &str = include_str!("../../fixtures/levels/yard.tmx");
