//! A decoded entry: its tables, checked once, and what is derived from them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::rows::{derive_guids, read_rows};
use super::{Fill, Look, NONE, Row, Seed, Stream, Tables};
use crate::codec::ReadLinks;
use crate::schema::Schema;
use crate::transform::Pose;
use crate::{Error, Guid, Limits, ObjectHandle, PrefabRef, TypeIndex};

/// The objects of a prefab, a scene or a save. Every index in it is in range; values are checked as they are read.
pub struct Entry {
    pub name: String,
    pub tables: Tables,
    pub schema: Arc<Schema>,
    pub types: Vec<TypeIndex>,
    pub prefabs: Vec<PrefabRef>,
    pub rows: Vec<Row>,
    /// For each column, the row of each of its values.
    pub holders: Vec<Vec<u32>>,
    /// The instance that each row instantiates, or `NONE`.
    pub instantiating: Vec<u32>,
    /// The rows that have a key, sorted by it.
    pub keyed: Vec<u32>,
    pub has_persistent: bool,
    /// The most bytes that it may expand to.
    pub limit: u64,
    guids: OnceLock<Vec<Guid>>,
    by_name: OnceLock<HashMap<Arc<str>, Vec<u32>>>,
    member_ranges: OnceLock<Vec<Range<u32>>>,
}

impl Entry {
    pub fn new(
        name: String,
        tables: Tables,
        schema: Arc<Schema>,
        types: Vec<TypeIndex>,
        prefabs: Vec<PrefabRef>,
        limits: &Limits,
    ) -> Result<Self, Error> {
        if u64::from(tables.row_count) > limits.objects {
            return Err(Error::Limit {
                name: "objects",
                limit: limits.objects,
            });
        }
        if !types.iter().all(|ty| (ty.0 as usize) < schema.types.len())
            || !indices_fit(&tables, types.len(), prefabs.len())
        {
            return Err(Error::damaged("an index out of range"));
        }
        let rows = read_rows(&tables)?;
        let mut entry = Self {
            holders: holders(&tables, &rows)?,
            instantiating: instantiating(&tables, &rows)?,
            keyed: Vec::new(),
            has_persistent: tables.looks.iter().any(|look| look.persistent),
            limit: limits.decompressed_size,
            name,
            tables,
            schema,
            types,
            prefabs,
            rows,
            guids: OnceLock::new(),
            by_name: OnceLock::new(),
            member_ranges: OnceLock::new(),
        };
        if entry.tables.looks.iter().any(|look| look.key != 0) {
            let key = |row: u32| entry.text(entry.look(row).key);
            let mut keyed: Vec<_> = (0..entry.len())
                .filter(|&row| !key(row).is_empty())
                .collect();
            keyed.sort_by_key(|&row| key(row));
            if !keyed.is_sorted_by(|&a, &b| key(a) < key(b)) {
                return Err(Error::damaged("two objects have one key"));
            }
            entry.keyed = keyed;
        }
        if !entry.unmoved_tree_ends() {
            return Err(Error::damaged("objects are each other's parents"));
        }
        Ok(entry)
    }

    pub fn len(&self) -> u32 {
        self.rows.len() as u32
    }

    #[inline]
    pub fn look(&self, row: u32) -> &Look {
        &self.tables.looks[self.rows[row as usize].look as usize]
    }

    #[inline]
    pub fn text(&self, index: u32) -> &Arc<str> {
        &self.tables.strings[index as usize]
    }

    /// The columns of a row's components, in order.
    #[inline]
    pub fn layout(&self, row: u32) -> &[u32] {
        &self.tables.layouts[self.look(row).layout as usize]
    }

    pub fn ty(&self, index: u32) -> TypeIndex {
        self.types[index as usize]
    }

    /// A row's parent before `attach` moved it.
    pub fn unmoved_parent(&self, row: u32) -> Option<u32> {
        match self
            .tables
            .moved
            .binary_search_by_key(&row, |&(moved, _)| moved)
        {
            Ok(found) => self.tables.moved[found].1,
            Err(_) => Some(self.rows[row as usize].parent).filter(|&parent| parent != NONE),
        }
    }

    fn unmoved_tree_ends(&self) -> bool {
        if self.tables.moved.is_empty() {
            return true;
        }
        let mut reached_from = vec![NONE; self.rows.len()];
        self.tables.moved.iter().all(|&(start, _)| {
            let mut lineage = std::iter::successors(Some(start), |&row| self.unmoved_parent(row));
            let revisited = lineage.find(|&row| {
                let first = &mut reached_from[row as usize];
                *first != NONE || std::mem::replace(first, start) != NONE
            });
            revisited.is_none_or(|row| reached_from[row as usize] != start)
        })
    }

    pub fn guids(&self) -> &[Guid] {
        self.guids.get_or_init(|| derive_guids(&self.tables))
    }

    /// A row's GUID in a spawn whose root has the GUID `root`; scenes have none.
    pub fn guid(&self, row: u32, root: Option<Guid>) -> Guid {
        match root {
            Some(root) if row == self.tables.root => root,
            Some(root) => root.join(self.guids()[row as usize]),
            None => self.guids()[row as usize],
        }
    }

    pub fn named(&self, name: &str) -> &[u32] {
        let index = self.by_name.get_or_init(|| {
            let mut index = HashMap::<_, Vec<u32>>::default();
            (0..self.len()).for_each(|row| {
                index
                    .entry(self.text(self.look(row).name).clone())
                    .or_default()
                    .push(row)
            });
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn with_key(&self, key: &str) -> Option<u32> {
        let found = self
            .keyed
            .binary_search_by(|&row| (**self.text(self.look(row).key)).cmp(key));
        found.ok().map(|found| self.keyed[found])
    }

    /// The rows without a parent.
    pub fn tops(&self) -> impl Iterator<Item = u32> {
        (0..)
            .zip(&self.rows)
            .filter(|(_, row)| row.parent == NONE)
            .map(|(row, _)| row)
    }

    /// A row's pose within the entry.
    pub fn pose(&self, row: u32) -> Pose {
        let lineage = std::iter::successors(Some(row), |&row| {
            Some(self.rows[row as usize].parent).filter(|&it| it != NONE)
        });
        lineage.fold(Pose::IDENTITY, |inner, row| {
            Pose::from(self.look(row).transform) * inner
        })
    }

    pub fn labelled(&self, label: &str) -> Option<u32> {
        let labels = &self.tables.labels;
        labels
            .binary_search_by(|&(text, _)| (**self.text(text)).cmp(label))
            .ok()
            .map(|found| labels[found].1)
    }

    /// An instance, then the one that made its instantiator, and so on.
    pub fn instances_from(&self, instance: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(instance).filter(|&it| it != NONE), |&it| {
            self.tables.instances[it as usize].outer
        })
    }

    /// Rows that include all members of an instance, and of those nested in it.
    pub fn member_range(&self, instance: u32) -> Range<u32> {
        let ranges = self.member_ranges.get_or_init(|| {
            let mut ranges = vec![
                Range {
                    start: NONE,
                    end: 0
                };
                self.tables.instances.len()
            ];
            let widen = |range: &mut Range<u32>, by: Range<u32>| {
                *range = range.start.min(by.start)..range.end.max(by.end)
            };
            for (row, object) in (0..)
                .zip(&self.rows)
                .filter(|(_, object)| object.instance != NONE)
            {
                widen(&mut ranges[object.instance as usize], row..row + 1);
            }
            for (index, instance) in self.tables.instances.iter().enumerate().rev() {
                if let (Some(outer), inner) = (instance.outer, ranges[index].clone()) {
                    widen(&mut ranges[outer as usize], inner);
                }
            }
            ranges
        });
        ranges[instance as usize].clone()
    }

    /// Where an instance's properties are in their stream.
    pub fn property_bytes(&self, instance: u32) -> Range<usize> {
        let end = |instance: u32| self.tables.instances[instance as usize].properties_end as usize;
        instance.checked_sub(1).map_or(0, end)..end(instance)
    }

    pub fn links<'a>(&'a self, rows: &'a [ObjectHandle]) -> ReadLinks<'a> {
        let (strings, prefabs, types) = (&self.tables.strings, &self.prefabs, &self.types);
        ReadLinks {
            strings,
            rows,
            prefabs,
            types,
            limit: self.limit,
            ..ReadLinks::NONE
        }
    }
}

fn indices_fit(tables: &Tables, types: usize, prefabs: usize) -> bool {
    let below = |count: usize| move |index: u32| (index as usize) < count;
    let (string, ty, row) = (
        below(tables.strings.len()),
        below(types),
        below(tables.row_count as usize),
    );
    let stream = |stream: &Stream, parameters: usize| {
        stream.holes.is_sorted_by(|a, b| a.offset < b.offset)
            && stream.holes.iter().all(|hole| {
                let (index, count) = match hole.fill {
                    Fill::Parameter(index) => (index, parameters),
                    Fill::Late(index) => (index, tables.lates.len()),
                    Fill::List(index) => (index, tables.lists.len()),
                };
                below(count)(index) && ty(hole.ty) && below(stream.bytes.0.len())(hole.offset)
            })
    };
    let parameters = tables.parameters.len();
    tables.strings.first().is_some_and(|first| first.is_empty())
        && tables.looks.iter().all(|it| {
            string(it.name.max(it.key).max(it.tag)) && below(tables.layouts.len())(it.layout)
        })
        && tables
            .layouts
            .iter()
            .flatten()
            .copied()
            .all(below(tables.columns.len()))
        && tables
            .seeds
            .iter()
            .all(|seed| !matches!(*seed, Seed::Label(text) | Seed::Name(text, _) if !string(text)))
        && tables
            .columns
            .iter()
            .all(|column| ty(column.ty) && stream(&column.values, parameters))
        && tables.instances.iter().enumerate().all(|(index, it)| {
            it.row.is_none_or(row)
                && it.outer.is_none_or(below(index))
                && below(tables.groups.len())(it.group)
        })
        && tables.instances.is_sorted_by_key(|it| it.properties_end)
        && tables
            .instances
            .last()
            .is_none_or(|it| it.properties_end as usize == tables.properties.bytes.0.len())
        && tables.groups.iter().all(|it| {
            string(it.name)
                && below(prefabs)(it.prefab)
                && it.parameters.iter().all(|it| string(it.0) && ty(it.1))
        })
        && stream(&tables.properties, parameters)
        && tables.parameters.iter().enumerate().all(|(index, it)| {
            string(it.name)
                && ty(it.ty)
                && it
                    .default
                    .as_ref()
                    .is_none_or(|default| stream(default, index))
        })
        && tables.lates.iter().all(|it| {
            row(it.holder)
                && string(it.text.max(it.component))
                && it.default_of.is_none_or(below(parameters))
        })
        && tables.lists.iter().flatten().copied().all(row)
        && tables.labels.iter().all(|it| string(it.0) && row(it.1))
        && (tables.root == 0 || row(tables.root))
        && tables.moved.is_sorted_by(|a, b| a.0 < b.0)
        && tables
            .moved
            .iter()
            .all(|it| row(it.0) && it.1.is_none_or(row))
        && tables
            .group_properties
            .iter()
            .all(|it| string(it.0) && it.1.holes.is_empty())
}

fn holders(tables: &Tables, rows: &[Row]) -> Result<Vec<Vec<u32>>, Error> {
    // Looks are large, and the rows are walked twice.
    let layout_of: Vec<_> = tables.looks.iter().map(|look| look.layout).collect();
    let mut uses = vec![0u64; tables.layouts.len()];
    rows.iter()
        .for_each(|row| uses[layout_of[row.look as usize] as usize] += 1);
    let mut counts = vec![0u64; tables.columns.len()];
    for (layout, uses) in tables.layouts.iter().zip(uses) {
        layout
            .iter()
            .for_each(|&column| counts[column as usize] += uses);
    }
    // Each value takes a byte at least, which bounds what follows.
    if counts
        .iter()
        .zip(&tables.columns)
        .any(|(&count, column)| count > column.values.bytes.0.len() as u64)
    {
        return Err(Error::damaged("a column has too few values"));
    }
    let mut holders: Vec<Vec<u32>> = counts
        .iter()
        .map(|&count| Vec::with_capacity(count as usize))
        .collect();
    for (row, object) in (0..).zip(rows) {
        let layout = &tables.layouts[layout_of[object.look as usize] as usize];
        layout
            .iter()
            .for_each(|&column| holders[column as usize].push(row));
    }
    Ok(holders)
}

fn instantiating(tables: &Tables, rows: &[Row]) -> Result<Vec<u32>, Error> {
    let mut instantiating = vec![NONE; rows.len()];
    for (index, instance) in (0..).zip(&tables.instances) {
        let Some(row) = instance.row.map(|row| row as usize) else {
            continue;
        };
        if instantiating[row] != NONE || rows[row].instance != instance.outer.unwrap_or(NONE) {
            return Err(Error::damaged(
                "an instance disagrees with its instantiator",
            ));
        }
        instantiating[row] = index;
    }
    Ok(instantiating)
}
