//! Mods, as a game turns them on.

mod amends;
mod by_hand;
mod failures;
mod running;
pub mod types;

use std::path::PathBuf;

use scenebake::prelude::*;
use scenebake::{Mods, Reloaded};
use scenebake_compiler::{Code, Config};
use scenebake_tests::Project;

const TOWER: &str = r#"Prefab(params: {"hp": 10}, root: (name: "tower", components: [Health(hp: Param("hp"), max: 50)], children: [
    (id: "flag", name: "flag", components: [Health(hp: 1)]),
    (name: "door", components: [Many(All("flag"))]),
]))"#;

const YARD: &str = r#"Scene(resources: [Climate(rain: 1, wind: 2, shelter: Id("north"))], objects: [
    (id: "ruin", name: "ruin"),
    (id: "north", prefab: "tower", name: "north"),
    (prefab: "tower", name: "south", args: {"hp": 7}, overrides: [Patch(at: Id("flag"), components: [Health(hp: 2)])]),
    (name: "hero", persistent: true, components: [To(Id("north/flag")), Sprite("art/hero.png")]),
])"#;

/// A game's assets, its kit and its mods, each in a folder of one project.
struct Game {
    project: Project,
    world: World,
    mods: Mods,
}

impl Game {
    fn new(documents: &[(&str, &str)]) -> Self {
        Self::with(documents, |config, _| config)
    }

    fn with(
        documents: &[(&str, &str)],
        configure: impl FnOnce(Config, &Project) -> Config,
    ) -> Self {
        let project = Project::new(&[]);
        for (name, text) in documents {
            project.write(&format!("assets/{name}"), text);
        }
        let own_types = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/product/mods/types.rs");
        let config = project
            .config()
            .components(own_types)
            .assets(project.root().join("assets"))
            .name("game");
        let config = configure(config, &project);
        scenebake_compiler::mods::write_kit(config.clone(), &project.root().join("kit")).unwrap();
        let mut world = World::new();
        world
            .add_pack(&Pack::from_bytes(config.bake().unwrap().pack).unwrap())
            .unwrap();
        let mods = Mods::of_kit(project.root().join("kit"))
            .unwrap()
            .cache(project.root().join("cache"));
        Self {
            project,
            world,
            mods,
        }
    }

    fn usual() -> Self {
        Self::new(&[
            ("tower", TOWER),
            ("yard", YARD),
            ("art/hero.png", "picture"),
            (
                "trinkets.data.ron",
                r#"Table(rows: {"gem": Trinket(worth: 1, weight: 2), "opal": Data(base: "trinkets/gem", value: Trinket(weight: 9))})"#,
            ),
        ])
    }

    /// Writes a mod. `manifest` has the fields after its name.
    fn write(&self, name: &str, manifest: &str, files: &[(&str, &str)]) {
        self.project.write(
            &format!("mods/{name}/mod.ron"),
            &format!("Mod(name: {name:?}, {manifest})"),
        );
        for (file, text) in files {
            self.project.write(&format!("mods/{name}/{file}"), text);
        }
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.project.root().join("mods").join(name)
    }

    fn apply(&mut self, names: &[&str]) -> Reloaded {
        let folders: Vec<_> = names.iter().map(|name| self.folder(name)).collect();
        self.mods.apply(&mut self.world, folders).unwrap()
    }

    /// Turns on mods of which none is to be left out.
    #[track_caller]
    fn turn_on(&mut self, names: &[&str]) {
        self.apply(names);
        assert!(
            self.mods.left_out().is_empty(),
            "{}",
            self.mods.left_out()[0]
        );
    }

    fn on(&self) -> Vec<&str> {
        self.mods.on().iter().map(|it| it.name.as_str()).collect()
    }

    fn left_out(&self) -> Vec<(&str, Code)> {
        self.mods
            .left_out()
            .iter()
            .map(|it| (it.name.as_str(), it.why[0].code))
            .collect()
    }

    fn warnings(&self) -> Vec<&str> {
        self.mods
            .warnings()
            .iter()
            .map(|it| it.message.as_str())
            .collect()
    }
}
