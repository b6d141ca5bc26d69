//! Texts that mean an object, for pasting into a document. The resolver confirms each.

use foldhash::HashMap;
use scenebake_compiler::model::fragment::Fragment;
use scenebake_core::index::Row;
use scenebake_core::rules::path::{Hit, Path};
use scenebake_core::rules::{Hierarchy, Scope};

use crate::analysis::Analysis;
use crate::quoted;
use crate::tree::Tree;

/// How many ancestors a path may start from.
const LONGEST_PATH: usize = 12;

pub(super) struct Spelling {
    /// A reference that needs no particular holder.
    pub absolute: Option<String>,
    /// A bit for each ancestor from which the names down to the row find it.
    pub reach: u32,
}

/// The names from below an ancestor down to a row, which find the row and no other.
struct Descent {
    start: Row,
    /// 0 if it starts at the parent.
    level: usize,
    names: String,
}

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

    pub fn spell(&mut self, row: Row) -> Spelling {
        let descents = self.descents(row);
        Spelling {
            absolute: self.absolute(row, &descents),
            reach: descents.iter().map(|descent| 1 << descent.level).sum(),
        }
    }

    fn absolute(&self, row: Row, descents: &[Descent]) -> Option<String> {
        let from_a_key = |descent: &Descent| self.by_key(descent.start, &descent.names);
        self.by_id(row)
            .or_else(|| self.by_key(row, ""))
            .or_else(|| self.by_unique_name(row))
            .or_else(|| descents.iter().find_map(from_a_key))
    }

    /// The objects that must get an `id` for `Id(…)` to reach a row, each with its document.
    pub fn lacking_ids(&self, tree: &Tree<'a>, row: Row) -> Vec<String> {
        let lacking = |row| {
            let name = tree.fragment.header(row).name;
            let object = if name.is_empty() {
                "the unnamed object".to_owned()
            } else {
                format!("`{name}`")
            };
            tree.id(row)
                .is_none()
                .then(|| format!("{object} in {}", tree.name))
        };
        match tree
            .original(row)
            .filter(|it| tree.id(row).is_none() && it.placement.row != row)
        {
            None => Vec::from_iter(lacking(row)),
            Some(original) => {
                let placement = original.placement;
                let source = self.analysis.source_of(original);
                let mut all = source.map_or(Vec::new(), |(tree, row)| self.lacking_ids(tree, row));
                if !(tree.fragment.is_variant && placement.row == Row::FIRST) {
                    all.extend(lacking(placement.row));
                }
                all
            }
        }
    }

    fn by_id(&self, row: Row) -> Option<String> {
        let id = self.id_path(self.tree, row)?;
        let found = self.tree.fragment.by_id(&id).ok()?;
        (found == row).then(|| format!("Id({})", quoted(&id)))
    }

    fn id_path(&self, tree: &Tree<'a>, row: Row) -> Option<String> {
        if let Some(id) = tree.id(row) {
            return Some(id.to_owned());
        }
        let original = tree.original(row)?;
        let placement = original.placement;
        let (source, source_row) = self.analysis.source_of(original)?;
        let inner = self.id_path(source, source_row)?;
        // A variant has its base's ids as its own.
        if tree.fragment.is_variant && placement.row == Row::FIRST {
            return Some(inner);
        }
        Some(format!("{}/{inner}", tree.id(placement.row)?))
    }

    /// `None` if the row has no key, or if the text would be read as something else.
    fn by_key(&self, keyed: Row, names: &str) -> Option<String> {
        let key = self.tree.fragment.header(keyed).key;
        let separator = if names.is_empty() { "" } else { "/" };
        let text = format!("G:{key}{separator}{names}");
        let meant = Path {
            key: Some(key),
            names,
            ..Path::default()
        };
        (Path::parse(&text).ok()? == meant).then(|| quoted(&text))
    }

    fn by_unique_name(&self, row: Row) -> Option<String> {
        let fragment = self.tree.fragment;
        let name = fragment.header(row).name;
        let is_unique = !name.is_empty() && fragment.named(name, Scope::Everywhere).len() == 1;
        is_unique.then(|| format!("Name({})", quoted(name)))
    }

    /// The shortest comes first.
    fn descents(&mut self, row: Row) -> Vec<Descent> {
        let fragment = self.tree.fragment;
        let mut descents = Vec::new();
        let mut names = String::new();
        let mut below = row;
        for (level, start) in fragment.lineage(row).skip(1).take(LONGEST_PATH).enumerate() {
            let name = fragment.header(below).name;
            if !name.is_empty() && !names.is_empty() {
                names.insert(0, '/');
            }
            names.insert_str(0, name);
            if self.finds(start, &names, row) && !names.contains(char::is_control) {
                descents.push(Descent {
                    start,
                    level,
                    names: names.clone(),
                });
            }
            below = start;
        }
        descents
    }

    fn finds(&mut self, start: Row, names: &str, row: Row) -> bool {
        let fragment = self.tree.fragment;
        let candidates = fragment.named(fragment.header(row).name, Scope::Subtree(start));
        if candidates.len() == 1 {
            return search(fragment, start, names) == Some(row);
        }
        // Each of many candidates asks the same, which would take quadratic time.
        let known = self.searches.entry((start, names.to_owned()));
        *known.or_insert_with(|| search(fragment, start, names)) == Some(row)
    }
}

/// What some names find, if they are read as nothing but names and there is no tie.
fn search(fragment: &Fragment<'_>, start: Row, names: &str) -> Option<Row> {
    let meant = Path {
        names,
        ..Path::default()
    };
    if Path::parse(names).ok()? != meant {
        return None;
    }
    match meant.search(fragment, Some(start), &|_| true) {
        Ok(Hit { target, tied: None }) => Some(target),
        _ => None,
    }
}
