//! The campaign's components and documents.

use std::cell::Cell;

use bevy_ecs::prelude::*;
use scenebake::{Guid, ObjectHandle, Pack, PrefabRef, SceneComponent};
use scenebake_tests::Project;

pub const FOLDERS: [&str; 2] = ["", "moved/"];
/// Those that the game loads by name. The first two share the last.
pub const SCENES: [&str; 5] = ["yard", "cellar", "field", "props", "weather"];

thread_local! {
    static ROLLS: Cell<u8> = const { Cell::new(0) };
}

pub fn reset_rolls() {
    ROLLS.set(0);
}

/// It has few values, so that a roll often equals another by chance.
fn roll() -> u8 {
    ROLLS.replace(ROLLS.get().wrapping_add(1)) % 3
}

#[derive(SceneComponent, Component)]
pub struct Looks {
    pub size: u8,
    #[bake(default = roll())]
    pub tint: u8,
}

#[derive(SceneComponent, Component)]
pub struct Life(pub u8);

#[derive(SceneComponent, Component)]
pub struct Watches(pub ObjectHandle);

#[derive(SceneComponent, Component)]
pub struct Friends(pub Vec<ObjectHandle>);

#[derive(SceneComponent, Component)]
pub struct Breeds(pub PrefabRef);

/// Its hook spawns two chicks, which have eggs.
#[derive(SceneComponent, Component)]
pub struct Nest;

/// Its hook despawns its child `shell`, and makes a crumb.
#[derive(SceneComponent, Component)]
pub struct Egg;

#[derive(SceneComponent, Component)]
#[relationship(relationship_target = Stock)]
pub struct StockOf(pub Entity);

#[derive(Component)]
#[relationship_target(relationship = StockOf)]
pub struct Stock(Vec<Entity>);

/// Each one's name, kind and fields. `@` stands for the folder.
const DOCUMENTS: [(&str, &str, &str); 9] = [
    (
        "yard",
        "Scene",
        r#"layers: ["@props", "@weather"], objects: [
        (id: "hero", name: "hero", key: "hero", persistent: true, components: [Life(9)]),
        (id: "den", name: "den", components: [Breeds(With(prefab: "@wolf", args: {"life": 7})), Watches(Id("pup"))], children: [
            (id: "pup", name: "pup", prefab: "@wolf"), (id: "bone", name: "bone"), (id: "moss", name: "moss", components: [Looks(size: 1)])]),
        (id: "oak", name: "oak", components: [Nest, Friends([Id("hero"), Id("bone")])]),
        (id: "shop", name: "shop", children: [
            (id: "axe", name: "ware", components: [StockOf("..")]), (id: "bow", name: "ware", components: [StockOf("..")]),
            (id: "cap", name: "ware", components: [StockOf("..")])])]"#,
    ),
    (
        "props",
        "Scene",
        r#"objects: [(id: "cart", name: "cart", children: [(id: "wheel", name: "wheel", components: [Life(2)])])]"#,
    ),
    (
        "weather",
        "Scene",
        r#"objects: [(id: "cloud", name: "cloud", components: [Looks(size: 2)]), (id: "sun", name: "sun")]"#,
    ),
    (
        "cellar",
        "Scene",
        r#"layers: ["@weather"], objects: [(id: "vat", name: "vat", key: "red", components: [Life(3), Watches(Id("rat"))]),
        (id: "rat", name: "rat", prefab: "@wolf", args: {"life": 1}), (id: "rack", name: "rack", components: [Nest])]"#,
    ),
    (
        "field",
        "Scene",
        r#"objects: [(id: "a", name: "corn"), (id: "b", name: "corn"), (id: "c", name: "corn", components: [Life(1)])]"#,
    ),
    (
        "cabin",
        "Scene",
        r#"objects: [(id: "bed", name: "bed", position: (1, 0, 0), components: [Watches(Id("cat"))]), (id: "cat", name: "cat")]"#,
    ),
    (
        "wolf",
        "Prefab",
        r#"params: {"life": 5}, root: (name: "wolf", components: [Life(Param("life")), Watches("tail")], children: [
        (id: "tail", name: "tail", components: [Looks(size: 3)]), (id: "paw", name: "paw")])"#,
    ),
    (
        "chick",
        "Prefab",
        r#"root: (name: "chick", components: [Life(1), Egg], children: [(id: "s", name: "shell"), (id: "b", name: "beak")])"#,
    ),
    (
        "coop",
        "Prefab",
        r#"root: (name: "coop", components: [Nest])"#,
    ),
];

/// In a folder, each document states the id that its first name stands for, as `rename file` leaves it.
pub fn pack(folder: &str) -> Pack {
    let project = Project::new(&[]);
    for (name, kind, fields) in DOCUMENTS {
        let id = if folder.is_empty() {
            String::new()
        } else {
            format!(r#"id: "{}","#, Guid::of_document(name))
        };
        let ground = if name == "cabin" {
            ""
        } else {
            r#"(id: "ground", name: "ground"), "#
        };
        let fields = fields.replace("objects: [", &format!("objects: [{ground}"));
        project.write(
            &format!("{folder}{name}"),
            &format!("{kind}({id} {})", fields.replace('@', folder)),
        );
    }
    let own = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/model/campaign/content.rs"
    );
    Pack::from_bytes(project.config().components(own).bake().unwrap().pack).unwrap()
}
