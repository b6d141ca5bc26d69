//! Finds, column by column, the parts of loaded scenes that the game has not touched. A save of changes
//! passes over those, and a whole save copies their rows.
//!
//! A scan may call an object touched that is not, as each of those gets a closer look.

use std::ops::Range;

use foldhash::HashMap;
use scenebake_core::format::{Entry, Fill};
use scenebake_core::index::{InstanceIndex, Row};

use super::rules::is_kept_out;
use crate::host::Outline;
use crate::registry::Registration;
use crate::state::{Cohort, CohortIndex};
use crate::{ObjectHandle, SceneId, Stage, View};

/// What is known of the objects that one load of a scene made.
pub(super) struct Scan {
    pub cohort: CohortIndex,
    pub scene: SceneId,
    /// The type of each column.
    pub types: Vec<&'static Registration>,
    /// By row: whether its object is as the row has it, with the same children.
    pub is_alike: Vec<bool>,
    /// By row: where its subtree ends, or 0 if any object in that is not alike.
    ends: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Scans {
    /// In the order in which their scenes were loaded.
    pub all: Vec<Scan>,
    numbers: HashMap<CohortIndex, usize>,
    by_scene: HashMap<SceneId, usize>,
}

impl Scans {
    /// Compares all but the values of the components, for those scenes that are the work of one load.
    pub fn of<H: View>(stage: &Stage<H>, scenes: &[SceneId]) -> Self {
        let cohorts = stage.ledger().objects.cohorts();
        let mut scans = Self::default();
        for &scene in scenes {
            let loads: Vec<_> = cohorts
                .of_scene(scene)
                .filter(|(_, cohort)| stage.is_load_of_scene(cohort))
                .collect();
            if let [(cohort, _)] = loads[..]
                && let Some(scan) = Scan::of(stage, cohort, scene)
            {
                scans.numbers.insert(cohort, scans.all.len());
                scans.by_scene.insert(scene, scans.all.len());
                scans.all.push(scan);
            }
        }
        scans
    }

    /// The number of the scan that has an object, and its row there.
    #[inline]
    pub fn locate<H: View>(&self, stage: &Stage<H>, object: ObjectHandle) -> Option<(usize, Row)> {
        let member = stage.ledger().objects.row_of(object)?;
        Some((*self.numbers.get(&member.cohort_index)?, member.row))
    }

    pub fn number_of(&self, scene: Option<SceneId>) -> Option<usize> {
        self.by_scene.get(&scene?).copied()
    }

    /// Those of some objects that are [tops](Stage::tops), in scene order.
    pub fn tops_among<H: View>(
        &self,
        stage: &Stage<H>,
        objects: impl Iterator<Item = ObjectHandle>,
    ) -> Vec<ObjectHandle> {
        let ledger = stage.ledger();
        let is_top = |&object: &ObjectHandle| {
            let member = ledger.objects.row_of(object);
            let is_alike = member.and_then(|member| {
                let scan = &self.all[*self.numbers.get(&member.cohort_index)?];
                scan.is_alike[member.row.place()].then_some(member)
            });
            match is_alike {
                Some(member) => member.entry.parent(member.row).is_none(),
                None => stage.contains(object) && stage.is_top(object),
            }
        };
        let mut tops: Vec<_> = objects.filter(is_top).collect();
        stage.sort_tops(&mut tops);
        tops
    }
}

impl Scan {
    fn of<H: View>(stage: &Stage<H>, index: CohortIndex, scene: SceneId) -> Option<Self> {
        let ledger = stage.ledger();
        let cohort = ledger.objects.cohorts().get(index)?;
        let (entry, handles) = (cohort.entry(), cohort.handles());
        let loaded = ledger
            .scenes
            .get(scene)
            .filter(|scene| scene.placement.parent.is_none())?;
        let bindings = ledger.packs.source(loaded.source?)?.pack.bindings();
        let columns = entry.tables.columns.iter();
        let types = columns.map(|column| bindings[entry.ty(column.ty).0 as usize]);
        let mut scan = Self {
            cohort: index,
            scene,
            types: types.collect::<Option<_>>()?,
            is_alike: vec![false; handles.len()],
            ends: Vec::new(),
        };

        let layouts: Vec<_> = entry
            .tables
            .layouts
            .iter()
            .map(|layout| scan.types_in(layout))
            .collect();
        let markers = &ledger.saving.markers;
        stage.host.each_outline(handles, |place, outline| {
            let (row, object) = (Row::at(place), handles[place]);
            let types = layouts[entry.layout_number(row)].as_deref();
            scan.is_alike[place] = types.is_some_and(|types| has_types::<H>(&outline, types))
                && has_outline_of(&outline, entry, handles, row)
                && ledger.objects.is_like_row(object, index, row)
                && !markers.iter().any(|marker| stage.host.has(object, marker));
        });
        scan.touch_irregular(stage, cohort);
        Some(scan)
    }

    /// The types of a layout, unless their columns cannot tell whether an object has changed.
    fn types_in(&self, layout: &[u32]) -> Option<Vec<&'static Registration>> {
        let mut types = Vec::new();
        for &column in layout {
            let component = self.types[column as usize];
            if component.is_converted() || types.contains(&component) {
                return None;
            }
            types.push(component);
        }
        Some(types)
    }

    /// Calls those rows touched of which a save has more to say than that they are there.
    fn touch_irregular<H: View>(&mut self, stage: &Stage<H>, cohort: &Cohort) {
        let (entry, handles) = (cohort.entry(), cohort.handles());
        // The members of an instance whose root has gone have outlived it.
        for instance in InstanceIndex::all(entry.tables.instances.len()) {
            let Some(root) = entry
                .instance(instance)
                .row
                .filter(|root| !self.is_alike[root.place()])
            else {
                continue;
            };
            let root = handles[root.place()];
            if stage.scene_of(root) != Some(self.scene) || is_kept_out(stage, root) {
                self.is_alike[entry.member_range(instance)].fill(false);
            }
        }

        let mut touch = |row: Option<Row>| row.map(|row| self.is_alike[row.place()] = false);
        for &row in entry.keyed() {
            if stage.by_key(entry.key_of(row)) != Some(handles[row.place()]) {
                touch(Some(row));
            }
        }
        for late in &entry.tables.lates {
            touch(Some(late.holder));
        }
        for instance in cohort.instances().changed() {
            touch(entry.instance(instance).row);
        }
        let instances = &entry.tables.instances;
        for hole in entry
            .tables
            .properties
            .holes
            .iter()
            .filter(|hole| matches!(hole.fill, Fill::Late(_)))
        {
            let instance =
                instances.partition_point(|instance| instance.properties_end <= hole.offset);
            touch(instances.get(instance).and_then(|instance| instance.row));
        }
    }

    /// Works out the subtrees, once all that is touched is known.
    pub fn find_subtrees(&mut self, entry: &Entry) {
        self.ends = vec![0; self.is_alike.len()];
        for row in entry.rows().rev().filter(|row| self.is_alike[row.place()]) {
            let mut end = row.get() + 1;
            for child in entry.children().of(row) {
                end = if child.get() == end {
                    self.ends[child.place()]
                } else {
                    0
                };
            }
            self.ends[row.place()] = end;
        }
    }

    /// The places of a row and its descendants, if the game has touched none of them.
    #[inline]
    pub fn untouched_subtree(&self, row: Row) -> Option<Range<usize>> {
        let end = self.ends[row.place()] as usize;
        (end > 0).then(|| row.place()..end)
    }

    pub fn cohort_in<'a, H: View>(&self, stage: &'a Stage<H>) -> &'a Cohort {
        stage
            .ledger()
            .objects
            .cohorts()
            .get(self.cohort)
            .expect("a save despawns nothing")
    }
}

#[inline]
fn has_types<H: View>(outline: &Outline<'_>, types: &[&'static Registration]) -> bool {
    let has_each = || {
        types
            .iter()
            .all(|component| outline.types.contains(component))
    };
    outline.types == types || (!H::KEEPS_ORDER && outline.types.len() == types.len() && has_each())
}

#[inline]
fn has_outline_of(
    outline: &Outline<'_>,
    entry: &Entry,
    handles: &[ObjectHandle],
    row: Row,
) -> bool {
    let header = entry.header(row);
    let name = &**entry.text(header.name);
    let children = entry
        .children()
        .of(row)
        .iter()
        .map(|child| &handles[child.place()]);
    outline.parent == entry.parent(row).map(|parent| handles[parent.place()])
        && outline.is_active == header.active
        && outline.transform == header.transform
        && (std::ptr::eq(outline.name, name) || outline.name == name)
        && children.eq(outline.children)
}
