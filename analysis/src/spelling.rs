//! Texts that mean an object, for pasting into a document. The resolver confirms each.

use foldhash::HashMap;
use scenebake_core::index::Row;
use scenebake_core::rules::path::{Hit, Path};
use scenebake_core::rules::{Hierarchy, Scope};

use crate::analysis::{Analysis, Tree};
use crate::edits::quoted;

/// How many ancestors a path may start from.
const LONGEST_PATH: usize = 12;

pub(super) struct Speller<'s, 'a> {
    analysis: &'s Analysis<'a>,
    tree: &'s Tree<'a>,
    /// What paths with many candidates find, by where they start.
    searches: HashMap<(Row, String), Option<Row>>,
}

impl<'s, 'a> Speller<'s, 'a> {
    pub fn new(analysis: &'s Analysis<'a>, tree: &'s Tree<'a>) -> Self {
        Self {
            analysis,
            tree,
            searches: HashMap::default(),
        }
    }

    /// A reference that needs no particular holder, and a bit for each ancestor from which the names down to the row find it.
    pub fn spell(&mut self, row: Row) -> (Option<String>, u32) {
        let paths = self.paths(row);
        (
            self.absolute(row, &paths),
            paths
                .iter()
                .rfold(0, |bits, path| bits << 1 | u32::from(path.is_some())),
        )
    }

    /// By id, by key, by a unique name, or by a path from a key.
    fn absolute(&self, row: Row, paths: &[Option<(Row, String)>]) -> Option<String> {
        let (fragment, name) = (self.tree.fragment, self.tree.fragment.header(row).name);
        let from_key = |keyed: Row, names: &str| {
            let text = format!(
                "G:{}{}{names}",
                fragment.header(keyed).key,
                if names.is_empty() { "" } else { "/" }
            );
            let path = Path::parse(&text).ok()?;
            (path
                == Path {
                    key: Some(fragment.header(keyed).key),
                    names,
                    ..Path::default()
                })
            .then(|| quoted(&text))
        };
        let id = self
            .id_path(self.tree, row)
            .filter(|id| fragment.by_id(id).is_ok_and(|found| found == row));
        let is_unique = !name.is_empty() && fragment.named(name, Scope::Everywhere).len() == 1;
        id.map(|id| format!("Id({})", quoted(&id)))
            .or_else(|| from_key(row, ""))
            .or_else(|| is_unique.then(|| format!("Name({})", quoted(name))))
            .or_else(|| {
                paths
                    .iter()
                    .flatten()
                    .find_map(|(start, names)| from_key(*start, names))
            })
    }

    fn id_path(&self, tree: &Tree<'a>, row: Row) -> Option<String> {
        tree.id(row).map(str::to_owned).or_else(|| {
            let (placement, source) = tree.origin(row)?;
            let inner = self.id_path(&self.analysis[placement.prefab.document], source)?;
            let is_base = tree.fragment.is_variant && placement.row == Row::FIRST;
            if is_base {
                Some(inner)
            } else {
                Some(format!("{}/{inner}", tree.id(placement.row)?))
            }
        })
    }

    /// For each ancestor, nearest first: it and the names below it, if they find the row and no other.
    fn paths(&mut self, row: Row) -> Vec<Option<(Row, String)>> {
        let (fragment, mut names) = (self.tree.fragment, String::new());
        let from_parent = |(below, start): (Row, Row)| {
            let name = fragment.header(below).name;
            names.insert_str(
                0,
                &format!(
                    "{name}{}",
                    if names.is_empty() || name.is_empty() {
                        ""
                    } else {
                        "/"
                    }
                ),
            );
            let search = || match Path::parse(&names)
                .ok()
                .filter(|it| {
                    *it == Path {
                        names: &names,
                        ..Path::default()
                    }
                })?
                .search(fragment, Some(start), &|_| true)
            {
                Ok(Hit { target, tied: None }) => Some(target),
                _ => None,
            };
            let found = match fragment
                .named(fragment.header(row).name, Scope::Subtree(start))
                .len()
            {
                1 => search(),
                _ => *self
                    .searches
                    .entry((start, names.clone()))
                    .or_insert_with(search),
            };
            (found == Some(row) && !names.contains(char::is_control))
                .then(|| (start, names.clone()))
        };
        fragment
            .lineage(row)
            .zip(fragment.lineage(row).skip(1))
            .take(LONGEST_PATH)
            .map(from_parent)
            .collect()
    }
}
