//! Gives a whole save the untouched parts of scenes: rows are copied from the scene's entry, and the
//! values are written column by column.

use std::ops::Range;

use foldhash::HashMap;
use scenebake_core::format::{Changes, CopiedRow, Likeness, RowSource, SavedObject};
use scenebake_core::index::{InstanceIndex, Row};

use super::Capture;
use crate::registry::Registration;
use crate::save::rules::is_saved_type;
use crate::save::scan::Scan;
use crate::state::{Cohort, CohortIndex};
use crate::{Error, ObjectHandle, View, Writer};

/// The objects of so many rows are still in the cache when their last column is written.
const CHUNK: usize = 2048;

/// A scanned scene, with the numbers that its items have in the save.
pub(super) struct CopiedScene<'a> {
    cohort: &'a Cohort,
    cohort_index: CohortIndex,
    types: Vec<&'static Registration>,
    rows: RowSource<'a>,
    origin: Option<u32>,
    scene: Option<u32>,
    layouts: Vec<Option<u32>>,
    instances: Vec<Option<InstanceIndex>>,
    /// By how many namesakes a row has, and whether it is a top.
    records: HashMap<(u32, bool), u32>,
    /// By column: the objects whose values are yet to be written. An unsaved type has no list.
    holders: Vec<Option<Vec<ObjectHandle>>>,
}

impl<'a, H: View> Capture<'a, H> {
    pub(super) fn start_copying(&self, scan: &Scan, origin: Option<u32>) -> CopiedScene<'a> {
        let cohort = scan.cohort_in(self.stage);
        let tables = &cohort.entry().tables;
        CopiedScene {
            cohort,
            cohort_index: scan.cohort,
            types: scan.types.clone(),
            rows: RowSource::new(cohort.entry()),
            origin,
            scene: self.survey.scene_number(Some(scan.scene)),
            layouts: vec![None; tables.layouts.len()],
            instances: vec![None; tables.instances.len()],
            records: HashMap::default(),
            holders: scan
                .types
                .iter()
                .map(|&ty| is_saved_type(self.stage, ty).then(Vec::new))
                .collect(),
        }
    }

    pub(super) fn add_block(
        &mut self,
        scene: &mut CopiedScene<'a>,
        rows: Range<usize>,
    ) -> Result<(), Error> {
        for start in rows.clone().step_by(CHUNK) {
            for place in start..rows.end.min(start + CHUNK) {
                self.copy_row(scene, Row::at(place))?;
            }
            self.write_values(scene)?;
        }
        Ok(())
    }

    #[inline]
    fn copy_row(&mut self, scene: &mut CopiedScene<'a>, row: Row) -> Result<(), Error> {
        let (entry, handles) = (scene.cohort.entry(), scene.cohort.handles());
        let layout = entry.layout_number(row);
        for &column in &entry.tables.layouts[layout] {
            if let Some(holders) = &mut scene.holders[column as usize] {
                holders.push(handles[row.place()]);
            }
        }
        let layout = match scene.layouts[layout] {
            Some(known) => known,
            None => self.copy_layout(scene, layout),
        };
        let member_of = self.copy_instance(scene, entry.member_of(row))?;
        if let Some(own) = self.copy_instance(scene, entry.instantiating(row))? {
            self.assembly.tables.set_instantiator(own, self.next_row());
        }

        let rows = &self.links.rows;
        let copy_of = |row: Row| rows.get(handles[row.place()]).map(Row::at);
        let parent = entry.parent(row).and_then(copy_of);
        self.assembly.tables.copy_row(
            &mut scene.rows,
            row,
            CopiedRow {
                layout,
                parent,
                member_of,
            },
            copy_of,
        );

        let (namesakes, is_top) = (entry.namesakes(row), parent.is_none());
        let records = &mut self.head.records;
        let record = scene.records.entry((namesakes, is_top)).or_insert_with(|| {
            let likeness = Some(Likeness { namesakes, mark: 0 });
            records.push(SavedObject {
                scene: scene.scene.filter(|_| is_top),
                owner: None,
                prefab_type: None,
                frame: None,
                changes: Some(Changes {
                    origin: scene.origin,
                    likeness,
                    ..Changes::default()
                }),
            });
            records.len() as u32 - 1
        });
        self.head.record_numbers.push(*record);
        Ok(())
    }

    fn copy_layout(&mut self, scene: &mut CopiedScene<'_>, layout: usize) -> u32 {
        for &column in &scene.cohort.entry().tables.layouts[layout] {
            if scene.holders[column as usize].is_some() {
                let column = self.assembly.column_of(scene.types[column as usize]);
                self.assembly.tables.claim_value(column);
            }
        }
        *scene.layouts[layout].insert(self.assembly.tables.take_layout())
    }

    #[inline]
    fn copy_instance(
        &mut self,
        scene: &mut CopiedScene<'a>,
        instance: Option<InstanceIndex>,
    ) -> Result<Option<InstanceIndex>, Error> {
        let Some(instance) = instance else {
            return Ok(None);
        };
        let copy = &mut scene.instances[instance.place()];
        if copy.is_none() {
            *copy = self.add_instance(self.stage.instance_at(scene.cohort_index, instance))?;
        }
        Ok(*copy)
    }

    fn write_values(&mut self, scene: &mut CopiedScene<'_>) -> Result<(), Error> {
        for (&component, holders) in scene.types.iter().zip(&mut scene.holders) {
            let Some(holders) = holders.as_mut().filter(|holders| !holders.is_empty()) else {
                continue;
            };
            let column = self.assembly.column_of(component);
            let mut writer =
                Writer::new(self.assembly.tables.column_bytes(column), &mut self.links);
            self.stage
                .host
                .each_value(component, holders.drain(..), |value| {
                    value
                        .expect("the scan has seen it")
                        .write_erased(&mut writer);
                });
            writer.finish()?;
        }
        Ok(())
    }
}
