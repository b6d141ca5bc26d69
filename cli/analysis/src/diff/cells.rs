//! The cells in which two versions of a level's layer differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use crate::tiles::{Cell, Grid, Tiles};

/// The fields of a look that its description always covers.
const DESCRIBED: [&str; 5] = ["id", "flip_x", "flip_y", "rotation", "alpha"];

/// A rectangle of cells that have all changed in the same way.
#[derive(Serialize)]
pub struct CellDiff {
    /// `LevelTiles` or `LevelGrid`.
    pub component: &'static str,
    /// The column and the row of its top left cell.
    pub from: Cell,
    /// Those of its bottom right cell.
    pub to: Cell,
    /// What the cells held, in words. `None` if they were empty.
    pub old: Option<String>,
    pub new: Option<String>,
}

/// What one cell held, and what it holds now.
type Change = [Option<String>; 2];

/// Compares the cells of two versions of an object, and takes those out of the fields that are
/// left to compare.
pub(super) fn take_differences(old: &mut Json, new: &mut Json) -> Vec<CellDiff> {
    let mut found = rectangles("LevelTiles", tile_changes(old, new));
    // If no cell differs, the lists may still differ in the order of drawing.
    if !found.is_empty() {
        for object in [&mut *old, &mut *new] {
            if let Some(Json::Object(fields)) = object.get_mut("LevelTiles") {
                fields.retain(|name, _| name != "looks" && name != "runs");
            }
        }
    }
    let grids = [old, new].map(take_grid);
    found.extend(rectangles("LevelGrid", grid_changes(&grids)));
    found
}

fn tile_changes(old: &Json, new: &Json) -> Vec<(Cell, Change)> {
    if old["LevelTiles"] == new["LevelTiles"] {
        return Vec::new();
    }
    let layers = [old, new].map(|object| Tiles::deserialize(&object["LevelTiles"]).ok());
    // LDtk can put several tiles on one cell.
    let mut stacks = BTreeMap::<Cell, [Vec<&Map<String, Json>>; 2]>::new();
    for (side, layer) in layers.iter().enumerate() {
        let Some(layer) = layer else { continue };
        for (cell, look) in layer.all() {
            stacks.entry(cell).or_default()[side].push(&layer.looks[look]);
        }
    }
    let mut changes = Vec::new();
    for (cell, [old, new]) in stacks {
        if old != new {
            changes.push((
                cell,
                [describe_stack(&old, &new), describe_stack(&new, &old)],
            ));
        }
    }
    changes
}

/// The tiles of a cell from the bottom up. `others` are those of the other version.
fn describe_stack(looks: &[&Map<String, Json>], others: &[&Map<String, Json>]) -> Option<String> {
    let mut texts = Vec::new();
    for (place, look) in looks.iter().enumerate() {
        let mut text = describe_look(look);
        // The tile is the same, so what has changed is in its tile set.
        if let Some(other) = others.get(place).filter(|it| describe_look(it) == text) {
            for (name, value) in *look {
                if other.get(name) != Some(value) && !DESCRIBED.contains(&name.as_str()) {
                    text += &format!(", {name} {value}");
                }
            }
        }
        texts.push(text);
    }
    (!texts.is_empty()).then(|| texts.join(" under "))
}

fn describe_look(look: &Map<String, Json>) -> String {
    let field = |name: &str| look.get(name).unwrap_or(&Json::Null);
    let image = field("frames")[0]["image"].as_str().unwrap_or("no image");
    let mut text = format!("tile {} of {image}", field("id").as_u64().unwrap_or(0));
    for (name, words) in [("flip_x", ", flipped in x"), ("flip_y", ", flipped in y")] {
        if *field(name) == true {
            text += words;
        }
    }
    if let Some(degrees) = field("rotation").as_f64() {
        text += &format!(", turned by {degrees}°");
    }
    if let Some(alpha) = field("alpha").as_f64() {
        text += &format!(", alpha {alpha}");
    }
    text
}

/// Leaves the number of rows in place of the cells, so that a change of size still shows.
fn take_grid(object: &mut Json) -> Option<Grid> {
    let fields = object.get_mut("LevelGrid")?;
    let grid = Grid::deserialize(&*fields).ok()?;
    let fields = fields.as_object_mut()?;
    fields.shift_remove("painted");
    let rows = grid.painted.len().checked_div(grid.columns);
    fields.insert("rows".to_owned(), json!(rows));
    Some(grid)
}

fn grid_changes(grids: &[Option<Grid>; 2]) -> Vec<(Cell, Change)> {
    let [old, new] = grids
        .each_ref()
        .map(|grid| BTreeMap::from_iter(grid.iter().flat_map(Grid::all)));
    let describe = |grid: &Option<Grid>, value: Option<&u32>| {
        let number = value?.to_string();
        Some(match grid.as_ref()?.names.get(&number) {
            Some(name) => format!("{name} ({number})"),
            None => number,
        })
    };
    let mut changes = Vec::new();
    for cell in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let (before, after) = (old.get(cell), new.get(cell));
        if before != after {
            let change = [describe(&grids[0], before), describe(&grids[1], after)];
            changes.push((*cell, change));
        }
    }
    changes
}

/// Joins equal changes along rows, and then equal stretches of rows. The result is in reading order.
fn rectangles(component: &'static str, mut changes: Vec<(Cell, Change)>) -> Vec<CellDiff> {
    changes.sort_by_key(|&([column, row], _)| (row, column));
    let continues = |(left, one): &(Cell, Change), (right, other): &(Cell, Change)| {
        one == other && *right == [left[0].wrapping_add(1), left[1]]
    };
    let mut all: Vec<CellDiff> = Vec::new();
    // The place in `all` of the lowest rectangle so far, by its columns and its change.
    let mut lowest = HashMap::<_, usize>::new();
    for stretch in changes.chunk_by(continues) {
        let (from, change) = &stretch[0];
        let (to, _) = stretch[stretch.len() - 1];
        let key = (from[0], to[0], change);
        match lowest.get(&key) {
            Some(&above) if all[above].to[1] + 1 == to[1] => all[above].to = to,
            _ => {
                lowest.insert(key, all.len());
                let [old, new] = change.clone();
                all.push(CellDiff {
                    component,
                    from: *from,
                    to,
                    old,
                    new,
                });
            }
        }
    }
    all
}
