//! A project with levels from both editors.

use crate::Project;
use crate::untrusted::{LDTK_SAMPLE, TILED_SAMPLE};

const MOB: &str = r#"Prefab(params: {"max_hp": 3, "foe": None, "path": []}, root: (components: [
    Health(hp: Param("max_hp")), Maybe(Param("foe")), LevelShape(Polyline(Param("path"))),
]))"#;

/// Its scenes are `all/yard`, `all/hall` and `all/vault`.
pub fn project() -> Project {
    Project::new(&[
        (
            "all.levels.ron",
            r#"Levels(files: ["maps/*"], prefabs: {"Mob": "mob"}, cells: {"rock": "wall"})"#,
        ),
        ("maps/yard.tmx", TILED_SAMPLE),
        ("maps/castle.ldtk", LDTK_SAMPLE),
        ("maps/tiles.png", ""),
        ("mob", MOB),
        (
            "wall",
            r#"Prefab(params: {"size": Required}, root: (components: [LevelShape(Rectangle(Param("size")))]))"#,
        ),
    ])
}
