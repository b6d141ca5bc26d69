//! What differs between two packs, from the files alone. Objects are matched by GUID.

mod cells;
mod fields;
mod objects;

use std::collections::BTreeMap;
use std::path::Path;

use scenebake_core::format::PackFile;
use scenebake_core::inspect::{self, Contents};
use scenebake_core::{Guid, Limits};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::dump::{self, entry_names, in_file};
pub use cells::CellDiff;
pub use fields::FieldDiff;
pub use objects::{ObjectDiff, ObjectDiffs};

/// How an entry differs.
#[derive(Serialize)]
pub struct EntryDiff {
    pub entry: String,
    pub status: Status,
    /// Its former name, if it has an `id` and its file has moved.
    pub was: Option<String>,
    /// The entry's own: its layers, its group properties, its resources, or the value of data.
    pub fields: Vec<FieldDiff>,
    #[serde(flatten)]
    pub objects: ObjectDiffs,
}

/// Whether an entry is only in the new pack, only in the old one, or in both.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Added,
    Removed,
    Changed,
}

/// The entries that differ: those of the new pack in its order, then those that were removed.
///
/// # Errors
/// A message that starts with the name of the file that cannot be read.
pub fn diff(old: &Path, new: &Path, limits: Limits) -> Result<Vec<EntryDiff>, String> {
    let old = Side::open(old, limits)?;
    let new = Side::open(new, limits)?;
    let mut gone = BTreeMap::new();
    for name in entry_names(&old.pack) {
        if !new.has(name) {
            gone.insert(name, old.read(name)?);
        }
    }

    let nothing = Contents::default();
    let mut all = Vec::new();
    for name in entry_names(&new.pack) {
        let after = new.read(name)?;
        if old.has(name) {
            let diff = EntryDiff::new(name, Status::Changed, &old.read(name)?, &after);
            if !diff.fields.is_empty() || !diff.objects.is_empty() {
                all.push(diff);
            }
        } else if let Some((was, before)) = take_same_id(&mut gone, &after) {
            all.push(EntryDiff {
                was: Some(was.to_owned()),
                ..EntryDiff::new(name, Status::Changed, &before, &after)
            });
        } else {
            all.push(EntryDiff::new(name, Status::Added, &nothing, &after));
        }
    }
    for (name, before) in gone {
        all.push(EntryDiff::new(name, Status::Removed, &before, &nothing));
    }
    Ok(all)
}

fn take_same_id<'a>(
    gone: &mut BTreeMap<&'a str, Contents>,
    entry: &Contents,
) -> Option<(&'a str, Contents)> {
    let id = entry.id?;
    // `rename file` gives a document without an `id` the one that its old name stood for.
    let is_same =
        |name: &&str, other: &mut Contents| other.id.unwrap_or(Guid::of_document(name)) == id;
    gone.extract_if(.., is_same).next()
}

impl EntryDiff {
    fn new(entry: &str, status: Status, old: &Contents, new: &Contents) -> Self {
        let fields = match status {
            Status::Changed => fields::differences(&own_fields(old), &own_fields(new), &|_| None),
            Status::Added | Status::Removed => Vec::new(),
        };
        Self {
            entry: entry.to_owned(),
            status,
            was: None,
            fields,
            objects: ObjectDiffs::new(old, new),
        }
    }
}

fn own_fields(entry: &Contents) -> Json {
    json!({"layers": entry.layers, "group_properties": dump::fields(&entry.group_properties), "resources": dump::fields(&entry.resources), "value": dump::fields(entry.data.as_slice())})
}

/// One of the two packs.
struct Side<'a> {
    file: &'a Path,
    pack: PackFile,
}

impl<'a> Side<'a> {
    fn open(file: &'a Path, limits: Limits) -> Result<Self, String> {
        let bytes = std::fs::read(file).map_err(|cause| in_file(file, cause))?;
        let pack = PackFile::open(bytes, limits).map_err(|cause| in_file(file, cause))?;
        Ok(Self { file, pack })
    }

    fn has(&self, name: &str) -> bool {
        self.pack.find(name).is_some()
    }

    fn read(&self, name: &str) -> Result<Contents, String> {
        let entry = self.pack.find(name).expect("the pack lists it");
        inspect::entry_by_guid(&self.pack, entry).map_err(|cause| in_file(self.file, cause))
    }
}
