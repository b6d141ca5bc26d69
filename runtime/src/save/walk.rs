//! Lists the objects that a save holds, in scene order. Untouched subtrees are listed as blocks of rows.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashSet;
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use super::rules::keeps_itself_out;
use super::scan::Scans;
use crate::{ObjectHandle, Stage, View};

/// Rows of a scanned scene that follow each other in a save too.
pub(super) struct Block {
    /// So many of the other objects come before it.
    pub after: usize,
    pub scan: usize,
    pub rows: Range<usize>,
}

/// A save knows the place of a displaced object by the sibling after it. Scenes can come back one by one,
/// so among top-level objects that takes the next of each scene.
pub(super) struct Anchors<Scene> {
    /// The scenes that have had theirs since the last displaced object, if there was one.
    found: Option<HashSet<Scene>>,
}

impl<Scene: Hash + Eq> Anchors<Scene> {
    pub fn new() -> Self {
        Self { found: None }
    }

    pub fn note_displaced(&mut self) {
        self.found = Some(HashSet::default());
    }

    #[inline]
    pub fn is_wanted(&self, scene: Scene) -> bool {
        self.found
            .as_ref()
            .is_some_and(|found| !found.contains(&scene))
    }

    pub fn note_found(&mut self, scene: Scene) {
        if let Some(found) = &mut self.found {
            found.insert(scene);
        }
    }
}

enum Step {
    Object(ObjectHandle),
    Rows(usize, Range<usize>),
}

/// Where a sibling stands in the scanned scenes.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Under the parent that it has there: the number of its scan, and its row.
    AsScanned(usize, Row),
    /// The game has put it here.
    Added,
    /// It may come from one of them in another way.
    Unknown,
}

/// The objects below some tops, with those. `takes_all` also takes what is kept out of saves.
pub(super) fn walk<H: View>(
    stage: &Stage<H>,
    scans: &Scans,
    tops: &[ObjectHandle],
    takes_all: bool,
) -> (Vec<ObjectHandle>, Vec<Block>) {
    let is_left_out =
        |object| !takes_all && (keeps_itself_out(stage, object) || stage.host.is_doomed(object));
    let mut tops = tops.to_vec();
    tops.retain(|&top| !stage.live().lineage(top).skip(1).any(is_left_out));
    let mut pending = Vec::new();
    push_family(stage, scans, None, &tops, &mut pending);

    let (mut objects, mut blocks) = (Vec::new(), Vec::<Block>::new());
    while let Some(step) = pending.pop() {
        match (step, blocks.last_mut()) {
            (Step::Object(object), _) if is_left_out(object) => {}
            (Step::Object(object), _) => {
                if stage.ledger().knows(object) {
                    objects.push(object);
                }
                push_family(
                    stage,
                    scans,
                    Some(object),
                    &stage.host.children(object),
                    &mut pending,
                );
            }
            (Step::Rows(scan, rows), Some(last))
                if (last.after, last.scan, last.rows.end) == (objects.len(), scan, rows.start) =>
            {
                last.rows.end = rows.end;
            }
            (Step::Rows(scan, rows), _) => blocks.push(Block {
                after: objects.len(),
                scan,
                rows,
            }),
        }
    }
    (objects, blocks)
}

/// Pushes siblings, the last one first. The order of those in blocks has to go without saying.
fn push_family<H: View>(
    stage: &Stage<H>,
    scans: &Scans,
    parent: Option<ObjectHandle>,
    family: &[ObjectHandle],
    pending: &mut Vec<Step>,
) {
    if scans.all.is_empty() {
        return pending.extend(family.iter().rev().copied().map(Step::Object));
    }
    let standings: Vec<_> = family
        .iter()
        .map(|&object| standing_of(stage, scans, parent, object))
        .collect();
    let scanned = standings.iter().filter_map(|standing| match *standing {
        Standing::AsScanned(scan, row) => Some((scan, row)),
        Standing::Added | Standing::Unknown => None,
    });
    let is_in_order = !standings.contains(&Standing::Unknown) && scanned.is_sorted();

    let start = pending.len();
    let mut anchors = Anchors::new();
    for (&object, &standing) in family.iter().zip(&standings) {
        let mut block = None;
        match standing {
            Standing::AsScanned(scan, row) if anchors.is_wanted(scan) => {
                // One that is left out or displaced in the end cannot say where another is.
                if scans.all[scan].is_alike[row.place()] {
                    anchors.note_found(scan);
                }
            }
            Standing::AsScanned(scan, row) if is_in_order => {
                block = scans.all[scan]
                    .untouched_subtree(row)
                    .map(|rows| Step::Rows(scan, rows));
            }
            Standing::AsScanned(..) => {}
            Standing::Added | Standing::Unknown => anchors.note_displaced(),
        }
        pending.push(block.unwrap_or(Step::Object(object)));
    }
    pending[start..].reverse();
}

#[inline]
fn standing_of<H: View>(
    stage: &Stage<H>,
    scans: &Scans,
    parent: Option<ObjectHandle>,
    object: ObjectHandle,
) -> Standing {
    let Some(member) = stage.ledger().objects.row_of(object) else {
        return Standing::Added;
    };
    let (cohort, row) = (member.cohort, member.row);
    let Some((scan, _)) = scans.locate(stage, object) else {
        let of = cohort.provenance();
        let is_of_no_scene = of.root_guid.is_some()
            || (of.source.is_none() && cohort.instances().origins.is_empty());
        return if is_of_no_scene {
            Standing::Added
        } else {
            Standing::Unknown
        };
    };
    let given = member
        .entry
        .parent(row)
        .map(|parent| cohort.handles()[parent.place()]);
    // A top may be below an engine's own entity.
    let has_stayed = given == parent
        && (scans.all[scan].is_alike[row.place()] || stage.host.parent(object) == parent);
    if has_stayed {
        Standing::AsScanned(scan, row)
    } else {
        Standing::Added
    }
}
