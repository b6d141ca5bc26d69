//! Warns of references that a prefab has bound by the default of a parameter.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::OwnField;
use scenebake_core::index::Row;
use scenebake_core::rules::{Hierarchy, Scope, Search};

use crate::diagnostics::{Code, Problems};
use crate::model::fragment::Fragment;
use crate::model::value::{Fill, Target};

pub(super) fn check(tree: &Fragment<'_>, problems: &mut Problems) {
    if tree.open_fields.is_empty() {
        return;
    }
    // The root moves all alike.
    let spatial = tree
        .open_fields
        .iter()
        .filter(|(row, field)| field.is_spatial() && *row != Row::FIRST);
    let movable: HashSet<_> = spatial.map(|&(row, _)| row).collect();
    let may_move = |row| tree.lineage(row).any(|above| movable.contains(&above));
    let mut names_that_may_move = HashMap::default();

    for &fill in tree.fills.iter().chain(&tree.argument_fills) {
        let Fill::Reference {
            reference,
            holder,
            target: Target::Row(_),
        } = fill
        else {
            continue;
        };
        let keyed = reference.path().and_then(|path| tree.by_key(path.key?));
        let is_by_name = matches!(reference.search, Some(Search::Name | Search::First));
        let is_by_distance =
            reference.search == Some(Search::Nearest) || (is_by_name && reference.rule.nearest);

        let basis = if keyed.is_some_and(|keyed| tree.is_open(keyed, OwnField::Key)) {
            "key"
        } else if is_by_distance {
            let named = tree.named(reference.text, Scope::Everywhere);
            let one_may_move = *names_that_may_move
                .entry(reference.text)
                .or_insert_with(|| named.iter().any(|&row| may_move(row)));
            if named.len() < 2 || !(one_may_move || may_move(holder)) {
                continue;
            }
            "positions"
        } else {
            continue;
        };
        if problems.is_first(Code::AssumedDefault, reference.span) {
            let message = format!(
                "this is bound by the default {basis}, and an argument would not change its target"
            );
            problems
                .add(Code::AssumedDefault, reference.span, message)
                .hint("refer by path or by `Id`");
        }
    }
}
