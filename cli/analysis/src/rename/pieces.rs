//! What each piece of a bound reference stands for, so that a rename changes just those that meant
//! its subject.

use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::fragment::Fragment;
use scenebake_compiler::model::lookups::Binding;
use scenebake_core::index::Row;
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Hierarchy, Search};

use crate::analysis::Analysis;

/// A piece of a reference's text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Piece {
    /// A name that is searched for, in which `/` means nothing.
    Whole,
    /// One of those between the `/`s.
    Number(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// The name of this row.
    Name(Row),
    Key(Row),
    /// The `id` that is written here.
    Id(Span),
}

/// The pieces that stand for something.
pub(super) fn pieces(analysis: &Analysis<'_>, binding: &Binding<'_>) -> Vec<(Piece, Meaning)> {
    let tree = &analysis[binding.tree];
    let path = binding.reference.path();
    let Some(&target) = tree.targets(&binding.target).first() else {
        // The key of a late path can be known though its end is not.
        let keyed = path.and_then(|path| tree.fragment.by_key(path.key?));
        return numbered([keyed.map(Meaning::Key)]);
    };
    match (binding.reference.search, path) {
        (None, _) => numbered(of_id(analysis, binding).into_iter().map(Some)),
        (Some(Search::Path), Some(path)) => {
            numbered(of_path(tree.fragment, path, binding.holder, target))
        }
        (Some(Search::Path), None) => Vec::new(),
        // A list goes by its first object. If only some of it are renamed, no text keeps it whole,
        // and the check afterwards says so.
        (Some(_), _) => vec![(Piece::Whole, Meaning::Name(target))],
    }
}

fn numbered(meanings: impl IntoIterator<Item = Option<Meaning>>) -> Vec<(Piece, Meaning)> {
    meanings
        .into_iter()
        .enumerate()
        .filter_map(|(number, meaning)| Some((Piece::Number(number), meaning?)))
        .collect()
}

/// Each piece but the last is the id of an instance, in whose prefab the next is looked up.
fn of_id(analysis: &Analysis<'_>, binding: &Binding<'_>) -> Vec<Meaning> {
    let tree = &analysis[binding.tree];
    let text = binding.reference.text;
    let mut meanings = Vec::new();
    let mut within = tree.fragment;
    let mut length = 0;
    for piece in text.split('/') {
        let Some((_, span)) = within.ids.get(piece) else {
            break;
        };
        meanings.push(Meaning::Id(span));

        length += piece.len() + 1;
        let Ok(row) = tree.fragment.by_id(&text[..length - 1]) else {
            break;
        };
        // What stands there by now counts, as an override may have replaced the instance.
        let mut placements = analysis
            .originals(tree, row)
            .filter_map(|(tree, row)| tree.fragment.placement_at(row));
        let Some(placement) = placements.next() else {
            break;
        };
        within = placement.prefab;
    }
    meanings
}

fn of_path(
    fragment: &Fragment<'_>,
    path: Path<'_>,
    holder: Option<Row>,
    target: Row,
) -> Vec<Option<Meaning>> {
    let mut meanings = Vec::new();
    if let Some(key) = path.key {
        meanings.push(fragment.by_key(key).map(Meaning::Key));
    }
    if path.ancestor.is_some() {
        let so_far = Path {
            ups: 0,
            names: "",
            ..path
        };
        // If `P:` is the last step, it may have passed ancestors that lack the component.
        let accepts = |row| so_far != path || row == target;
        let reached = so_far.climb(fragment, holder, &accepts);
        meanings.push(reached.ok().flatten().map(Meaning::Name));
    }
    meanings.extend((0..path.ups).map(|_| None));

    // The names are matched from the target upward, as they may skip levels.
    let first_name = meanings.len();
    let mut above = fragment.lineage(target);
    for name in path.names.rsplit('/').map(str::trim) {
        if !name.is_empty() {
            let named = above.find(|&row| fragment.is_named(row, name));
            meanings.push(named.map(Meaning::Name));
        }
    }
    meanings[first_name..].reverse();
    meanings
}
