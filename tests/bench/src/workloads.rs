//! Writes the workloads' documents.

use std::path::Path;

use fastrand::Rng;
use scenebake_compiler::Config;
use tempfile::TempDir;

use crate::components::{MUZZLE, PARTS, is_light, mesh, position};

pub const COMPONENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/components.rs");

pub fn config(assets: &Path) -> Config {
    Config::new(assets).components(COMPONENTS)
}

/// Bakes documents, each with its file's name.
pub fn bake(documents: impl IntoIterator<Item = (String, String)>) -> scenebake::Pack {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in documents {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    scenebake::Pack::from_bytes(&*config(folder.path()).bake().unwrap().pack.leak()).unwrap()
}

/// The components of a part that has a mesh.
type Meshed<'a> = &'a dyn Fn(usize) -> String;

fn part(index: usize, meshed: Meshed<'_>, light: &str) -> String {
    let (name, _) = PARTS[index];
    let components = match index {
        0 => r#"Health(hp: 80, max: 100), Aim(target: Param("target"), muzzle: "body/muzzle", range: 20.0)"#.to_owned(),
        MUZZLE => r#"Link(to: "../head")"#.to_owned(),
        _ if is_light(index) => light.to_owned(),
        _ => meshed(index),
    };
    let mut children = String::new();
    for (child, &(_, parent)) in PARTS.iter().enumerate().skip(1) {
        if parent == index {
            children += &part(child, meshed, light);
        }
    }
    format!(
        "Object(name: {name:?}, position: (0, 1, 0), components: [{components}], children: [{children}]),"
    )
}

/// Town, or with more instances city. The first instance aims at itself.
pub fn town(instances: usize) -> TempDir {
    let meshed = |part| format!("Mesh(path: {:?}, lod: 1)", mesh(part).path);
    town_of(
        instances,
        &meshed,
        "Light(color: (1.0, 0.5, 0.25), intensity: 2.0)",
    )
}

/// Town with other meshes and lights.
pub fn town_of(instances: usize, meshed: Meshed<'_>, light: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let unit = format!(
        "Prefab(params: {{\"target\": Required}}, root: {})",
        part(0, meshed, light)
    );
    std::fs::write(folder.path().join("unit.prefab.ron"), unit).unwrap();
    let units: String = (0..instances).map(placed_unit).collect();
    let scene = format!("Scene(objects: [\n{units}])");
    std::fs::write(folder.path().join("town.scene.ron"), scene).unwrap();
    folder
}

fn placed_unit(number: usize) -> String {
    let [x, y, z] = position(number).to_array();
    let target = number.saturating_sub(1);
    format!(
        "    Object(id: \"u{number}\", prefab: \"unit\", position: ({x:?}, {y:?}, {z:?}), \
         args: {{\"target\": Id(\"u{target}\")}}),\n"
    )
}

/// Ten prefabs for each scene, in five levels: each places or varies those of the level before.
pub fn studio(scenes: usize, instances: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write =
        |name: String, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    let mut studio = Studio {
        random: Rng::with_seed(7),
        per_level: scenes * 2,
    };
    for number in 0..studio.prefab_count() {
        write(format!("p{number}.prefab.ron"), studio.prefab(number));
    }
    for number in 0..scenes {
        write(
            format!("s{number}.scene.ron"),
            studio.scene(number, instances),
        );
    }
    folder
}

/// Makes studio's documents. The order of the random draws is a part of the workload.
struct Studio {
    random: Rng,
    per_level: usize,
}

impl Studio {
    fn prefab_count(&self) -> usize {
        self.per_level * 5
    }

    fn prefab(&mut self, number: usize) -> String {
        let level = number / self.per_level;
        let own = self.own_objects(number);
        let mut nested = String::new();
        if level > 0 {
            nested = self.nested_instances(level);
        }
        if level > 0 && number.is_multiple_of(5) {
            let base = self.lower_prefab(level);
            return format!(
                r#"Prefab(root: Object({base}, args: {{"power": 3}}, children: [Object(name: "extra", components: [Link(to: First("lamp"))])]))"#
            );
        }
        format!(
            r#"Prefab(params: {{"power": 1.0, "target": "G:player"}}, root: Object(name: "p{number}",
                components: [Health(hp: {number}, max: 100), Aim(target: Param("target"), muzzle: Name("core{number}"), range: 5)], children: [{own} {nested}]))"#
        )
    }

    fn own_objects(&mut self, number: usize) -> String {
        let x = self.random.u8(..);
        let blue = self.random.f32();
        format!(
            r#"Object(id: "core", name: "core{number}", position: ({x}, 1, 0), components: [Mesh(path: "meshes/m{number}.glb", lod: 1), Link(to: Nearest("post"))], children: [
            Object(id: "lamp", name: "lamp", components: [Light(color: (1, 0.5, {blue}), intensity: Param("power")), Link(to: "P:core{number}")]),
            Object(id: "trim", name: "trim", components: [Link(to: "../lamp"), Group(All("lamp"))])]),"#
        )
    }

    fn nested_instances(&mut self, level: usize) -> String {
        let patched = self.lower_prefab(level);
        let trimmed = self.lower_prefab(level);
        format!(
            r#"Object({patched}, position: (2, 0, 0), args: {{"power": Param("power")}}, overrides: [Patch(at: Id("core"), components: [Mesh(lod: 2)])]),
            Object({trimmed}, rotation: Euler(0, 90, 0), args: {{"target": Id("core")}}, overrides: [Remove(at: Id("trim"))]),"#
        )
    }

    /// The field that places a prefab of the level before.
    fn lower_prefab(&mut self, level: usize) -> String {
        let number = (level - 1) * self.per_level + self.random.usize(..self.per_level);
        format!("prefab: \"p{number}\"")
    }

    /// Twenty posts, and instances of twenty kinds.
    fn scene(&mut self, number: usize, instances: usize) -> String {
        let mut objects = String::new();
        for _ in 0..20 {
            objects += &self.scattered("name: \"post\"");
        }
        for instance in 0..instances {
            let kind = number * 20 + instance % 20;
            let prefab = Rng::with_seed(kind as u64).usize(..self.prefab_count());
            objects += &self.scattered(&format!("prefab: \"p{prefab}\""));
        }
        let player = r#"Object(key: "player", components: [Group(Every("post"))])"#;
        format!("Scene(objects: [{player},\n{objects}])")
    }

    fn scattered(&mut self, fields: &str) -> String {
        let x = self.random.u16(..);
        let z = self.random.u16(..);
        format!("    Object({fields}, position: ({x}, 0, {z})),\n")
    }
}
