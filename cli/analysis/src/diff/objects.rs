//! The objects that two versions of an entry add, remove, move and change.

use std::collections::{BTreeMap, HashMap};

use scenebake_core::Guid;
use scenebake_core::inspect::Contents;
use serde::Serialize;

use super::cells::{self, CellDiff};
use super::fields::{FieldDiff, comparable, component_order, differences};

/// A path shows this many names at most.
const LONGEST_PATH: usize = 32;

/// The objects that differ. One can be both moved and changed.
#[derive(Default, Serialize)]
pub struct ObjectDiffs {
    pub added: Vec<ObjectDiff>,
    pub removed: Vec<ObjectDiff>,
    /// To another parent, or among their siblings.
    pub moved: Vec<ObjectDiff>,
    pub changed: Vec<ObjectDiff>,
}

/// An object that differs.
#[derive(Serialize)]
pub struct ObjectDiff {
    /// In the new pack, unless it was removed.
    pub index: usize,
    pub guid: String,
    pub path: String,
    /// For one that has moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    /// For one that has changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldDiff>,
    /// For a layer of a level that was painted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<CellDiff>,
}

/// The rows of an object that both versions have.
#[derive(Clone, Copy)]
struct Rows {
    old: usize,
    new: usize,
}

impl ObjectDiffs {
    pub(super) fn new(old: &Contents, new: &Contents) -> Self {
        let old = Version::new(old);
        let new = Version::new(new);
        let mut diffs = Self::default();
        // Those that have kept their parent, by parent.
        let mut families = BTreeMap::<_, Vec<Rows>>::new();
        for (row, object) in new.contents.objects.iter().enumerate() {
            let Some(&old_row) = old.rows.get(&object.guid) else {
                diffs.added.push(new.object(row));
                continue;
            };
            let rows = Rows {
                old: old_row,
                new: row,
            };
            if old.parent(rows.old) == new.parent(rows.new) {
                families.entry(object.parent).or_default().push(rows);
            } else {
                diffs.moved.push(moved(&old, &new, rows));
            }
            diffs.changed.extend(changed(&old, &new, rows));
        }
        for siblings in families.values() {
            for rows in out_of_order(siblings) {
                diffs.moved.push(moved(&old, &new, rows));
            }
        }
        for (row, object) in old.contents.objects.iter().enumerate() {
            if !new.rows.contains_key(&object.guid) {
                diffs.removed.push(old.object(row));
            }
        }
        diffs
    }

    pub(super) fn is_empty(&self) -> bool {
        let lists = [&self.added, &self.removed, &self.moved, &self.changed];
        lists.iter().all(|list| list.is_empty())
    }
}

fn moved(old: &Version<'_>, new: &Version<'_>, rows: Rows) -> ObjectDiff {
    ObjectDiff {
        old_path: Some(old.path(rows.old)),
        ..new.object(rows.new)
    }
}

/// `None` if the object's fields and cells are as they were.
fn changed(old: &Version<'_>, new: &Version<'_>, rows: Rows) -> Option<ObjectDiff> {
    let mut before = comparable(old.contents, rows.old);
    let mut after = comparable(new.contents, rows.new);
    let cells = cells::take_differences(&mut before, &mut after);
    let mut fields = differences(&before, &after, &|guid| {
        new.path_of(guid).or_else(|| old.path_of(guid))
    });
    fields.extend(component_order(
        &old.contents.objects[rows.old],
        &new.contents.objects[rows.new],
    ));
    (!fields.is_empty() || !cells.is_empty()).then(|| ObjectDiff {
        fields,
        cells,
        ..new.object(rows.new)
    })
}

/// The fewest siblings whose moving explains the new order: those outside a longest subsequence
/// that keeps the old one.
fn out_of_order(siblings: &[Rows]) -> Vec<Rows> {
    // `ends[n]` is the sibling with the lowest old row that ends such a subsequence of `n + 1`.
    let mut ends: Vec<usize> = Vec::new();
    // For each sibling, the one before it in the subsequence that it ends.
    let mut previous = Vec::new();
    for (number, rows) in siblings.iter().enumerate() {
        let length = ends.partition_point(|&end| siblings[end].old < rows.old);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = number,
            None => ends.push(number),
        }
    }

    let mut is_in_order = vec![false; siblings.len()];
    let mut next = ends.last().copied();
    while let Some(number) = next {
        is_in_order[number] = true;
        next = previous[number];
    }
    (0..siblings.len())
        .filter(|&number| !is_in_order[number])
        .map(|number| siblings[number])
        .collect()
}

/// An entry as one of the packs has it.
struct Version<'a> {
    contents: &'a Contents,
    rows: HashMap<Guid, usize>,
}

impl<'a> Version<'a> {
    fn new(contents: &'a Contents) -> Self {
        let guids = contents.objects.iter().map(|object| object.guid);
        Self {
            contents,
            rows: guids.zip(0..).collect(),
        }
    }

    fn parent(&self, row: usize) -> Option<Guid> {
        let objects = &self.contents.objects;
        Some(objects[objects[row].parent? as usize].guid)
    }

    fn object(&self, row: usize) -> ObjectDiff {
        ObjectDiff {
            index: row,
            guid: self.contents.objects[row].guid.to_string(),
            path: self.path(row),
            old_path: None,
            fields: Vec::new(),
            cells: Vec::new(),
        }
    }

    fn path_of(&self, guid: Guid) -> Option<String> {
        Some(self.path(*self.rows.get(&guid)?))
    }

    /// An object's names from the top, or the last of many.
    fn path(&self, row: usize) -> String {
        let mut names = Vec::new();
        let mut next = Some(row);
        while let Some(row) = next {
            if names.len() == LONGEST_PATH {
                names.push("…");
                break;
            }
            let object = &self.contents.objects[row];
            names.push(if object.name.is_empty() {
                "(unnamed)"
            } else {
                &object.name
            });
            next = object.parent.map(|parent| parent as usize);
        }
        names.reverse();
        names.join("/")
    }
}
