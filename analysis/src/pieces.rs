//! What each piece of a bound reference stands for, so that a rename changes just those that meant its subject.

use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::fragment::Id;
use scenebake_compiler::model::lookups::Binding;
use scenebake_core::index::Row;
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Hierarchy, Search};

use crate::analysis::Analysis;

pub(super) enum Meaning {
    /// The name of this row.
    Name(Row),
    Key(Row),
    /// The `id` that is written here.
    Id(Span),
}

/// The pieces of a reference's text between its `/`s, by number. A name that is searched for is one piece, `None`.
pub(super) fn pieces(
    analysis: &Analysis<'_>,
    binding: &Binding<'_>,
) -> Vec<(Option<usize>, Meaning)> {
    let tree = &analysis[binding.tree];
    let numbered = |all: Vec<Option<Meaning>>| {
        all.into_iter()
            .enumerate()
            .filter_map(|(at, it)| Some((Some(at), it?)))
            .collect()
    };
    match (binding.reference.search, tree.targets(&binding.target)) {
        // The key of a late path can be known though its end is not.
        (_, []) => numbered(vec![
            binding
                .reference
                .path()
                .and_then(|path| tree.fragment.by_key(path.key?))
                .map(Meaning::Key),
        ]),
        (None, _) => numbered(of_id(analysis, binding)),
        (Some(Search::Path), &[target, ..]) => {
            numbered(binding.reference.path().map_or(Vec::new(), |path| {
                of_path(tree.fragment, path, binding.holder, target)
            }))
        }
        // If only some of a list are renamed, no text keeps it whole, and the check afterwards says so.
        (Some(_), &[first, ..]) => vec![(None, Meaning::Name(first))],
    }
}

fn of_id(analysis: &Analysis<'_>, binding: &Binding<'_>) -> Vec<Option<Meaning>> {
    let mut within = Some(analysis[binding.tree].fragment);
    let step = |piece: &str| {
        let find = |ids: &foldhash::HashMap<Id<'_>, (Option<Row>, Span)>| {
            ids.get(&Id::new(piece)).copied()
        };
        let owner = &analysis[find(&within.take()?.ids)?.1.file];
        let (row, span) = find(&owner.fragment.ids)?;
        within = row
            .and_then(|row| owner.origin(row))
            .map(|(placement, _)| placement.prefab);
        Some(Meaning::Id(span))
    };
    binding.reference.text.split('/').map(step).collect()
}

fn of_path(
    tree: &impl Hierarchy<Id = Row>,
    path: Path<'_>,
    holder: Row,
    target: Row,
) -> Vec<Option<Meaning>> {
    let mut all = Vec::from_iter(path.key.map(|key| tree.by_key(key).map(Meaning::Key)));
    if path.ancestor.is_some() {
        let so_far = Path {
            ups: 0,
            names: "",
            ..path
        };
        let reached = so_far.climb(tree, Some(holder), &|row| so_far != path || row == target);
        all.push(reached.ok().flatten().map(Meaning::Name));
    }
    all.extend((0..path.ups).map(|_| None));
    let mut above = tree.lineage(target);
    let names = path
        .names
        .rsplit('/')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    let upward: Vec<_> = names
        .map(|name| {
            above
                .find(|&row| tree.is_named(row, name))
                .map(Meaning::Name)
        })
        .collect();
    all.extend(upward.into_iter().rev());
    all
}
