//! Writes the workloads' documents.

use std::path::Path;

use scenebake_compiler::Config;
use tempfile::TempDir;

use crate::components::{MUZZLE, PARTS, is_light, mesh, position};

pub fn config(assets: &Path) -> Config {
    Config::new(assets).components(concat!(env!("CARGO_MANIFEST_DIR"), "/src/components.rs"))
}

fn part(index: usize) -> String {
    let name = PARTS[index].0;
    let components = match index {
        0 => r#"Health(hp: 80, max: 100), Aim(target: Param("target"), muzzle: "body/muzzle", range: 20.0)"#.to_owned(),
        MUZZLE => r#"Link(to: "../head")"#.to_owned(),
        _ if is_light(index) => "Light(color: (1.0, 0.5, 0.25), intensity: 2.0)".to_owned(),
        _ => format!("Mesh(path: {:?}, lod: 1)", mesh(name).path),
    };
    let children: String = (1..PARTS.len())
        .filter(|&child| PARTS[child].1 == index)
        .map(part)
        .collect();
    format!(
        "Object(name: {name:?}, position: (0, 1, 0), components: [{components}], children: [{children}]),"
    )
}

/// Town, or with more instances city. The first instance aims at itself.
pub fn town(instances: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let place = |number: usize| {
        let ([x, y, z], target) = (position(number).to_array(), number.saturating_sub(1));
        format!(
            "    Object(id: \"u{number}\", prefab: \"unit\", position: ({x:?}, {y:?}, {z:?}), args: {{\"target\": Id(\"u{target}\")}}),\n"
        )
    };
    std::fs::write(
        folder.path().join("unit.prefab.ron"),
        format!(
            "Prefab(params: {{\"target\": Required}}, root: {})",
            part(0)
        ),
    )
    .unwrap();
    std::fs::write(
        folder.path().join("town.scene.ron"),
        format!(
            "Scene(objects: [\n{}])",
            (0..instances).map(place).collect::<String>()
        ),
    )
    .unwrap();
    folder
}

/// Ten prefabs for each scene, in five levels: each places or varies those of the level before.
pub fn studio(scenes: usize, instances: usize) -> TempDir {
    let (folder, mut random, per_level) = (
        tempfile::tempdir().unwrap(),
        fastrand::Rng::with_seed(7),
        scenes * 2,
    );
    let write =
        |name: String, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    let own = |random: &mut fastrand::Rng, number: usize| {
        format!(
            r#"Object(id: "core", name: "core{number}", position: ({}, 1, 0), components: [Mesh(path: "meshes/m{number}.glb", lod: 1), Link(to: Nearest("post"))], children: [
            Object(id: "lamp", name: "lamp", components: [Light(color: (1, 0.5, {}), intensity: Param("power")), Link(to: "P:core{number}")]),
            Object(id: "trim", name: "trim", components: [Link(to: "../lamp"), Group(All("lamp"))])]),"#,
            random.u8(..),
            random.f32()
        )
    };
    for number in 0..per_level * 5 {
        let (level, own) = (number / per_level, own(&mut random, number));
        let mut lower = || {
            format!(
                "prefab: \"p{}\"",
                (level.max(1) - 1) * per_level + random.usize(..per_level)
            )
        };
        let nested = if level == 0 {
            String::new()
        } else {
            format!(
                r#"Object({}, position: (2, 0, 0), args: {{"power": Param("power")}}, overrides: [Patch(at: Id("core"), components: [Mesh(lod: 2)])]),
            Object({}, rotation: Euler(0, 90, 0), args: {{"target": Id("core")}}, overrides: [Remove(at: Id("trim"))]),"#,
                lower(),
                lower()
            )
        };
        let text = match level > 0 && number % 5 == 0 {
            true => format!(
                r#"Prefab(root: Object({}, args: {{"power": 3}}, children: [Object(name: "extra", components: [Link(to: First("lamp"))])]))"#,
                lower()
            ),
            false => format!(
                r#"Prefab(params: {{"power": 1.0, "target": "G:player"}}, root: Object(name: "p{number}",
                components: [Health(hp: {number}, max: 100), Aim(target: Param("target"), muzzle: Name("core{number}"), range: 5)], children: [{own} {nested}]))"#
            ),
        };
        write(format!("p{number}.prefab.ron"), text);
    }
    for scene in 0..scenes {
        let mut place = |what: String| {
            format!(
                "    Object({what}, position: ({}, 0, {})),\n",
                random.u16(..),
                random.u16(..)
            )
        };
        let posts: String = (0..20)
            .map(|_| place("name: \"post\"".to_owned()))
            .collect();
        let kinds: Vec<_> = (0..20)
            .map(|kind| fastrand::Rng::with_seed((scene * 20 + kind) as u64).usize(..per_level * 5))
            .collect();
        let placed: String = (0..instances)
            .map(|number| place(format!("prefab: \"p{}\"", kinds[number % 20])))
            .collect();
        write(
            format!("s{scene}.scene.ron"),
            format!(
                "Scene(objects: [Object(key: \"player\", components: [Group(Every(\"post\"))]),\n{posts}{placed}])"
            ),
        );
    }
    folder
}
