//! Compares the live components of a scanned scene with the columns that they were decoded from.
//!
//! Each is written as a pack would have it, and mostly that gives the very bytes that the pack has.
//! Only where it does not, as for a field that was left to its default, is the pack's value decoded.

use std::cell::Cell;
use std::collections::VecDeque;

use scenebake_core::codec::{PrefabName, Rolls, StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::format::Entry;

use super::rules::is_saved_type;
use super::scan::Scan;
use crate::registry::Registration;
use crate::state::{CohortIndex, Objects};
use crate::{AnyComponent, Error, Guid, Host, ObjectHandle, PrefabRef, Reader, Stage, Writer};

/// Stores a reference within a cohort as the distance from its holder.
struct RelativeLinks<'a> {
    objects: &'a Objects,
    cohort: CohortIndex,
    holder: u32,
    /// Is given each row that is referred to, or `None` for any other target.
    note: &'a dyn Fn(Option<u32>),
}

impl WriteLinks for RelativeLinks<'_> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        let member = self
            .objects
            .row_of(handle)
            .filter(|member| member.cohort_index == self.cohort);
        let row = member.map(|member| member.row.get());
        (self.note)(row);
        row.map_or(StoredObject::Guid(Guid::default()), |row| {
            relative(self.holder, row)
        })
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        by_identity(prefab)
    }
}

/// Does the same for values that were decoded with a placeholder for each row.
struct PlaceholderLinks {
    holder: u32,
}

impl WriteLinks for PlaceholderLinks {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        let row = handle.placeholder_number();
        row.map_or(StoredObject::Outside(0), |row| {
            relative(self.holder, row as u32)
        })
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        by_identity(prefab)
    }
}

fn relative(holder: u32, row: u32) -> StoredObject {
    StoredObject::Relative(i64::from(row) - i64::from(holder))
}

fn by_identity(prefab: PrefabRef) -> StoredPrefab {
    StoredPrefab::Named(PrefabName {
        checksum: prefab.identity,
        ..PrefabName::default()
    })
}

/// The live values of one column, written one after the other.
#[derive(Default)]
struct Written {
    bytes: Vec<u8>,
    /// Where each ends. One that is missing or cannot be compared has no bytes.
    ends: Vec<usize>,
}

impl Written {
    fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[index]]
    }
}

/// Calls each row touched that has a component which is not as its source gave it.
pub(super) fn compare_values<H: Host>(stage: &mut Stage<H>, scan: &mut Scan) -> Result<(), Error> {
    let cohort = scan.cohort_in(stage);
    let (entry, fills) = (cohort.shared_entry(), cohort.fills().clone());
    let placeholders: Vec<_> = (0..entry.row_count())
        .map(ObjectHandle::placeholder)
        .collect();
    let mut written = Written::default();
    for (column, component) in scan.types.clone().into_iter().enumerate() {
        if !is_saved_type(stage, component) {
            continue;
        }
        write_live(stage, scan, column, &mut written);
        let bytes = fills.filled(&entry, &entry.tables.columns[column].values)?;
        let assets = stage.host.assets();
        let mut links = fills.outside.add_to(entry.links(&placeholders));
        links.assets = &assets;
        let mut reader = Reader::new(&bytes, links);
        reader.rolls = Rolls::First;
        compare_column(&entry, column, &mut reader, &written, scan)?;
    }
    Ok(())
}

fn write_live<H: Host>(stage: &Stage<H>, scan: &Scan, column: usize, written: &mut Written) {
    let cohort = scan.cohort_in(stage);
    let (holders, handles) = (cohort.entry().holders(column), cohort.handles());
    written.bytes.clear();
    written.ends.clear();
    // What has become of a target that is gone or elsewhere takes a closer look.
    let is_comparable = Cell::new(true);
    let note = |row: Option<u32>| {
        if !row
            .is_some_and(|row| scan.is_alike[row as usize] || stage.contains(handles[row as usize]))
        {
            is_comparable.set(false);
        }
    };
    let mut links = RelativeLinks {
        objects: &stage.ledger().objects,
        cohort: scan.cohort,
        holder: 0,
        note: &note,
    };
    let objects = holders.iter().map(|&row| handles[row as usize]);
    stage.host.each_value(scan.types[column], objects, |value| {
        let start = written.bytes.len();
        links.holder = holders[written.ends.len()];
        if let Some(value) = value.filter(|_| scan.is_alike[links.holder as usize]) {
            let is_written = write(value, &mut written.bytes, &mut links);
            if !is_comparable.replace(true) || !is_written {
                written.bytes.truncate(start);
            }
        }
        written.ends.push(written.bytes.len());
    });
}

#[inline]
fn write(value: &dyn AnyComponent, bytes: &mut Vec<u8>, links: &mut dyn WriteLinks) -> bool {
    let mut writer = Writer::copying(bytes, links);
    value.write_erased(&mut writer);
    writer.finish().is_ok()
}

/// A stored value that had to be decoded, and that the next ones may repeat.
struct Decoded<'a> {
    stored: &'a [u8],
    /// It is empty if a default was rolled, which no live value is then like.
    written: Vec<u8>,
}

/// So many of those are kept.
const RECENT_VALUES: usize = 16;

impl<'a> Decoded<'a> {
    fn read(component: &'static Registration, reader: &mut Reader<'a>) -> Result<Self, Error> {
        let start = reader.rest;
        let value = component.read(reader)?;
        let mut written = Vec::new();
        let mut links = PlaceholderLinks {
            holder: reader.holder,
        };
        if std::mem::take(&mut reader.has_rolled) || !write(&*value, &mut written, &mut links) {
            written.clear();
        }
        Ok(Self {
            stored: &start[..start.len() - reader.rest.len()],
            written,
        })
    }
}

fn compare_column(
    entry: &Entry,
    column: usize,
    reader: &mut Reader<'_>,
    live: &Written,
    scan: &mut Scan,
) -> Result<(), Error> {
    let (component, holders) = (scan.types[column], entry.holders(column));
    // A reference may count from its holder, so that the same bytes are another value.
    let kept = if component.has_references() {
        0
    } else {
        RECENT_VALUES
    };
    let mut recent = VecDeque::<Decoded<'_>>::new();
    for run in entry.runs(column) {
        let start = reader.rest;
        for index in run.values.clone() {
            if run.is_constant {
                reader.rest = start;
            }
            // No value's bytes are the start of another's.
            let live = live.get(index);
            if !live.is_empty()
                && let Some(rest) = reader.rest.strip_prefix(live)
            {
                reader.rest = rest;
                continue;
            }
            reader.holder = holders[index];
            recent.truncate(kept);
            let repeated = recent
                .iter()
                .position(|seen| reader.rest.starts_with(seen.stored));
            match repeated {
                Some(place) => reader.rest = &reader.rest[recent[place].stored.len()..],
                None => recent.push_front(Decoded::read(component, reader)?),
            }
            scan.is_alike[holders[index] as usize] &=
                !live.is_empty() && live == recent[repeated.unwrap_or(0)].written;
        }
    }
    Ok(())
}
