//! `diff`: what differs between two packs, from the files alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use clap::Args;
use scenebake::internal::inspect::{self, Contents};
use scenebake::{Guid, Limits, Pack};
use serde::Serialize;
use serde_json::json;

use super::field_diff::{FieldDiff, comparable, component_order, differences, path};
use super::{counted, show};
use crate::options::LimitOptions;
use crate::{dump, report};

#[derive(Args)]
pub struct Diff {
    /// The pack before the change
    old: PathBuf,
    /// The pack after it
    new: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    limits: LimitOptions,
}

#[derive(Default, Serialize)]
struct EntryDiff {
    entry: String,
    /// `added`, `removed` or `changed`.
    status: &'static str,
    /// Its former name, if it has an `id` and its file has moved.
    was: Option<String>,
    fields: Vec<FieldDiff>,
    added: Vec<ObjectDiff>,
    removed: Vec<ObjectDiff>,
    moved: Vec<ObjectDiff>,
    changed: Vec<ObjectDiff>,
}

#[derive(Serialize)]
struct ObjectDiff {
    /// In the new pack, unless it was removed.
    index: usize,
    guid: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_path: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<FieldDiff>,
}

impl Diff {
    pub fn run(&self) -> bool {
        match self.compare() {
            Ok(all) => {
                show(self.json, &json!({"entries": all}), || lines(&all))
                    && (all.is_empty() || !self.exit_code)
            }
            Err(message) => report::print(Err(message)),
        }
    }

    fn compare(&self) -> Result<Vec<EntryDiff>, String> {
        let mut limits = Limits::default();
        self.limits.apply(&mut limits);
        let (old, new) = (
            Side::open(&self.old, limits)?,
            Side::open(&self.new, limits)?,
        );
        let mut gone = BTreeMap::new();
        for name in old
            .pack
            .entries()
            .filter(|name| new.pack.find(name).is_none())
        {
            gone.insert(name, old.entry(name)?.unwrap_or_default());
        }
        let mut all = Vec::new();
        for name in new.pack.entries() {
            let after = new.entry(name)?.unwrap_or_default();
            let is_moved =
                |_: &&str, before: &mut Contents| after.id.is_some() && before.id == after.id;
            let before = old
                .entry(name)?
                .map(|it| (name, it))
                .or_else(|| gone.extract_if(.., is_moved).next());
            let was = before
                .as_ref()
                .filter(|it| it.0 != name)
                .map(|it| it.0.to_owned());
            let status = if before.is_some() { "changed" } else { "added" };
            all.push(EntryDiff {
                was,
                ..EntryDiff::of(name, status, &before.unwrap_or_default().1, &after)
            });
            all.pop_if(|it| it.is_empty());
        }
        all.extend(
            gone.iter()
                .map(|(name, before)| EntryDiff::of(name, "removed", before, &Contents::default())),
        );
        Ok(all)
    }
}

struct Side<'s> {
    file: &'s Path,
    pack: Pack,
}

impl<'s> Side<'s> {
    fn open(file: &'s Path, limits: Limits) -> Result<Self, String> {
        let bytes = std::fs::read(file).map_err(|cause| format!("{}: {cause}", file.display()))?;
        Ok(Self {
            file,
            pack: Pack::with_limits(bytes, limits)
                .map_err(|cause| format!("{}: {cause}", file.display()))?,
        })
    }

    fn entry(&self, name: &str) -> Result<Option<Contents>, String> {
        let read = self
            .pack
            .find(name)
            .map(|entry| inspect::entry_by_guid(&self.pack, entry));
        read.transpose()
            .map_err(|cause| format!("{}: {cause}", self.file.display()))
    }
}

impl EntryDiff {
    fn of(entry: &str, status: &'static str, old: &Contents, new: &Contents) -> Self {
        let own = |it: &Contents| json!({"layers": it.layers, "group_properties": dump::fields(&it.group_properties)});
        let mut diff = Self {
            entry: entry.to_owned(),
            status,
            ..Self::default()
        };
        if status == "changed" {
            diff.fields = differences(&own(old), &own(new), &|_| None);
        }
        let places = |side: &Contents| {
            HashMap::<Guid, usize>::from_iter(side.objects.iter().map(|it| it.guid).zip(0..))
        };
        let (before, after) = (places(old), places(new));
        let path_of = |guid| {
            after
                .get(&guid)
                .map(|&it| path(new, it))
                .or_else(|| Some(path(old, *before.get(&guid)?)))
        };
        let parent = |side: &Contents, index: usize| {
            side.objects[index]
                .parent
                .map(|it| side.objects[it as usize].guid)
        };
        let moved = |index, was| ObjectDiff {
            old_path: Some(path(old, was)),
            ..ObjectDiff::of(new, index)
        };
        let mut siblings = BTreeMap::<_, Vec<(usize, usize)>>::new();
        for (index, object) in new.objects.iter().enumerate() {
            let Some(&was) = before.get(&object.guid) else {
                diff.added.push(ObjectDiff::of(new, index));
                continue;
            };
            if parent(old, was) == parent(new, index) {
                siblings
                    .entry(object.parent)
                    .or_default()
                    .push((index, was));
            } else {
                diff.moved.push(moved(index, was));
            }
            let mut fields = differences(&comparable(old, was), &comparable(new, index), &path_of);
            fields.extend(component_order(&old.objects[was], object));
            diff.changed
                .extend((!fields.is_empty()).then(|| ObjectDiff {
                    fields,
                    ..ObjectDiff::of(new, index)
                }));
        }
        diff.moved.extend(
            siblings
                .values()
                .flat_map(|it| out_of_order(it))
                .map(|(index, was)| moved(index, was)),
        );
        let removed =
            (0..old.objects.len()).filter(|&it| !after.contains_key(&old.objects[it].guid));
        diff.removed = removed.map(|it| ObjectDiff::of(old, it)).collect();
        diff
    }

    fn is_empty(&self) -> bool {
        let objects = [&self.added, &self.removed, &self.moved, &self.changed];
        self.status == "changed"
            && self.was.is_none()
            && self.fields.is_empty()
            && objects.iter().all(|it| it.is_empty())
    }
}

impl ObjectDiff {
    fn of(side: &Contents, index: usize) -> Self {
        Self {
            index,
            guid: side.objects[index].guid.to_string(),
            path: path(side, index),
            old_path: None,
            fields: Vec::new(),
        }
    }
}

impl std::fmt::Display for ObjectDiff {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} @{}", self.path, self.index)
    }
}

/// The fewest siblings whose moving explains the new order: those outside a longest run that keeps the old one.
fn out_of_order(siblings: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (place, &(_, was)) in siblings.iter().enumerate() {
        let length = ends.partition_point(|&end| siblings[end].1 < was);
        previous.push(ends[..length].last().copied());
        ends.splice(length..ends.len().min(length + 1), [place]);
    }
    let kept = BTreeSet::from_iter(std::iter::successors(ends.last().copied(), |&place| {
        previous[place]
    }));
    (0..siblings.len())
        .filter(|place| !kept.contains(place))
        .map(|place| siblings[place])
        .collect()
}

fn lines(all: &[EntryDiff]) -> Vec<String> {
    let mut lines = Vec::from_iter(all.is_empty().then(|| "No entry differs.".to_owned()));
    for EntryDiff {
        entry,
        status,
        was,
        fields,
        added,
        removed,
        moved,
        changed,
    } in all
    {
        if *status != "changed" {
            lines.push(format!(
                "{entry}: {status}, with {}",
                counted(added.len() + removed.len(), "object")
            ));
            continue;
        }
        lines.push(
            was.as_ref()
                .map_or(format!("{entry}:"), |was| format!("{entry} (was {was}):")),
        );
        lines.extend(fields.iter().map(|field| format!("  {field}")));
        lines.extend(added.iter().map(|it| format!("  + {it}")));
        lines.extend(removed.iter().map(|it| format!("  - {it}")));
        lines.extend(moved.iter().map(
            |it| match it.old_path.as_ref().filter(|old| **old != it.path) {
                Some(old) => format!("  > {it}: moved from {old}"),
                None => format!("  > {it}: moved in the order of objects"),
            },
        ));
        lines.extend(changed.iter().flat_map(|it| {
            it.fields
                .iter()
                .map(move |field| format!("  ~ {it}: {field}"))
        }));
    }
    lines
}
