//! The tools, on levels from Tiled and LDtk.

use serde_json::{Value, json};

use super::column;
use crate::common::{MANIFEST, Project};

pub const LEVELS: &str = "assets/world.levels.ron";
pub const LEVELS_TEXT: &str =
    "Levels(files: [\"maps/yard.tmj\", \"maps/*.ldtk\"], prefabs: {\"Mob\": \"mob\"})\n";
const FLIPPED_IN_X: u32 = 1 << 31;

/// A map of three columns. One object's type is in `prefabs`, and the other's is a prefab's name.
fn tiled_map(tiles: &[u32]) -> String {
    let rows = tiles.len() / 3;
    let objects = json!([{"id": 1, "type": "Mob"}, {"id": 2, "type": "chest"}]);
    let map = json!({
        "orientation": "orthogonal", "width": 3, "height": rows, "tilewidth": 8, "tileheight": 8,
        "backgroundcolor": "#0000ff",
        "tilesets": [{
            "firstgid": 1, "name": "set", "image": "tiles.png", "imagewidth": 32, "imageheight": 8,
            "tilewidth": 8, "tileheight": 8, "columns": 4, "tilecount": 4,
        }],
        "layers": [
            {"type": "tilelayer", "id": 1, "name": "ground", "width": 3, "height": rows, "data": tiles},
            {"type": "objectgroup", "id": 2, "name": "things", "objects": objects},
        ],
    });
    map.to_string()
}

/// Two levels, each with an IntGrid of two columns.
fn ldtk_project(cells: [u32; 4]) -> String {
    let layer = json!({
        "__identifier": "walls", "__type": "IntGrid", "__cWid": 2, "__cHei": 2, "__gridSize": 8,
        "__opacity": 1, "visible": true, "layerDefUid": 1, "intGridCsv": cells,
    });
    let level = |name: &str, layers: Value| json!({"identifier": name, "iid": name, "pxWid": 16, "pxHei": 16, "layerInstances": layers});
    let values = json!([{"value": 1, "identifier": "rock"}, {"value": 2}]);
    let project = json!({
        "jsonVersion": "1.5.3",
        "defs": {"layers": [{"uid": 1, "intGridValues": values}]},
        "levels": [level("cave", json!([layer])), level("pit", json!([]))],
    });
    project.to_string()
}

impl Project {
    pub fn with_levels() -> Self {
        let project = Self::empty();
        project.write("Cargo.toml", MANIFEST);
        project.write("src/main.rs", "");
        project.write(LEVELS, LEVELS_TEXT);
        project.write("assets/maps/yard.tmj", tiled_map(&[1; 9]));
        project.write("assets/maps/tiles.png", "");
        project.write("assets/maps/cave.ldtk", ldtk_project([1, 1, 0, 0]));
        project.write("assets/mob.prefab.ron", "Prefab(root: ())\n");
        project.write("assets/chest.prefab.ron", "Prefab(root: ())\n");
        project.write(
            "assets/start.scene.ron",
            "Scene(layers: [\"world/yard\"])\n",
        );
        project
    }

    /// What `diff` prints for a change of the project.
    fn diff_after(&self, change: impl FnOnce()) -> String {
        let bake = |pack: &str| {
            let run = self.run(&format!("bake -o {pack}"));
            assert!(
                run.status == 0 && !run.stderr.contains("warning"),
                "{run:?}"
            );
        };
        bake("old.pack");
        change();
        bake("new.pack");
        self.run("diff old.pack new.pack").stdout
    }
}

#[test]
fn diff_says_which_tiles_and_cells_have_changed() {
    let game = Project::with_levels();
    let diff = game.diff_after(|| {
        let tiles = [3, 3, 0, 3, 3, 1, 1, 1, 1 | FLIPPED_IN_X];
        game.write("assets/maps/yard.tmj", tiled_map(&tiles));
        game.write("assets/maps/cave.ldtk", ldtk_project([1, 0, 2, 2]));
    });
    let expected = "\
world/cave:
  ~ cave/walls @1: LevelGrid at (1, 0): rock (1) → empty
  ~ cave/walls @1: LevelGrid from (0, 1) to (1, 1): empty → 2
world/yard:
  ~ yard/ground @1: LevelTiles from (0, 0) to (1, 1): tile 0 of maps/tiles.png → tile 2 of maps/tiles.png
  ~ yard/ground @1: LevelTiles at (2, 0): tile 0 of maps/tiles.png → empty
  ~ yard/ground @1: LevelTiles at (2, 2): tile 0 of maps/tiles.png → tile 0 of maps/tiles.png, flipped in x
";
    assert_eq!(diff, expected);
}

#[test]
fn diff_counts_the_cells_that_it_does_not_list() {
    let game = Project::with_levels();
    let checkered = |first: u32| Vec::from_iter((0..30).map(|cell| first + cell % 2));
    game.write("assets/maps/yard.tmj", tiled_map(&checkered(1)));
    let diff = game.diff_after(|| game.write("assets/maps/yard.tmj", tiled_map(&checkered(3))));
    assert!(
        diff.ends_with("LevelTiles in 10 more cells, which `--json` lists\n"),
        "{diff}"
    );
    let all = game.json("diff old.pack new.pack")["entries"][0]["changed"][0]["cells"].take();
    assert_eq!([&all[29]["from"], &all[29]["to"]], [&json!([2, 9]); 2]);
}

#[test]
fn a_levels_file_moves_with_its_guids_and_all_that_names_its_levels() {
    let game = Project::with_levels();
    let diff = game.diff_after(|| {
        for names in [
            "world more/land",
            "assets/more/land.levels.ron realm.levels.ron",
        ] {
            let run = game.run(&format!("rename file {names}"));
            assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
        }
    });
    assert_eq!(
        game.read("assets/realm.levels.ron"),
        LEVELS_TEXT.replace("(files", "(id: \"world\", files")
    );
    assert_eq!(
        game.read("assets/start.scene.ron"),
        "Scene(layers: [\"realm/yard\"])\n"
    );
    assert!(!diff.contains(" @"), "no object differs: {diff}");
    assert!(
        diff.contains("realm (was world):\n") && diff.contains("realm/yard (was world/yard):\n")
    );
    game.refuses(
        "rename file realm/yard other",
        "rename the `.levels.ron` file",
    );
}

#[test]
fn a_prefab_that_levels_place_is_renamed_in_the_levels_file() {
    let game = Project::with_levels();
    assert_eq!(
        column(&game.json("refs mob")["mentions"], "/kind"),
        "levels|instance"
    );
    for names in ["mob foes/mob", "chest things/chest"] {
        let run = game.run(&format!("rename file {names}"));
        assert!(run.status == 0 && run.stderr.is_empty(), "{run:?}");
    }
    let prefabs = r#"prefabs: {"chest": "things/chest", "Mob": "foes/mob"}"#;
    assert!(game.read(LEVELS).contains(prefabs));
    game.refuses(
        "rename name world/yard ground floor",
        "change it in LDtk or Tiled",
    );
}

#[test]
fn fmt_lays_out_a_levels_file() {
    let game = Project::with_levels();
    game.edit(LEVELS, "files: ", "files:");
    game.run("fmt");
    assert_eq!(game.read(LEVELS), LEVELS_TEXT);
}
