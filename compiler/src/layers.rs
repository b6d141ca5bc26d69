//! What spans a scene and its layers: keys and UUIDs are unique there, and references do not cross.

use foldhash::HashMap;
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Scope, Search};

use crate::context::Context;
use crate::diagnostics::{Code, Span};
use crate::flatten::Findings;
use crate::fragment::{Fragment, Id};
use crate::graph::depth_first;
use crate::sources::DocumentId;
use crate::value::Link;

pub(crate) fn check<'a, T>(context: &Context<'a>, results: &mut [(DocumentId, Findings<'a>, T)]) {
    let places: HashMap<_, _> = results
        .iter()
        .enumerate()
        .map(|(place, result)| (result.0, place))
        .collect();
    for scene in 0..results.len() {
        if results[scene].1.layers.is_empty() {
            continue;
        }
        let layers = |document| {
            places
                .get(&document)
                .map_or(Vec::new(), |&place| results[place].1.layers.clone())
        };
        let family = depth_first(context.fragments.len(), [results[scene].0], layers).0;
        let family: Vec<_> = family
            .into_iter()
            .rev()
            .filter_map(|document| context.fragment(document))
            .collect();
        report_clashes(context, &family, &mut results[scene].1);
        for tree in &family {
            let Findings {
                problems, misses, ..
            } = &mut results[places[&tree.document]].1;
            for &(index, link) in misses.iter() {
                let mut others = family
                    .iter()
                    .filter(|other| other.document != tree.document);
                let Some((other, row)) =
                    others.find_map(|other| Some((other, answer(other, link)?)))
                else {
                    continue;
                };
                let (here, there, key) = (
                    &context.sources[tree.document].name,
                    &context.sources[other.document].name,
                    other.fields(row).key,
                );
                let problem = &mut problems.list[index];
                (problem.code, problem.message) = (
                    Code::CrossLayer,
                    format!("a reference cannot cross layers, from `{here}` to `{there}`"),
                );
                problem.hints = vec![match key {
                    "" => {
                        "give the target a `key`, list it in this scene's `extern_keys`, and write \"G:key\"".to_owned()
                    }
                    key => format!("list the `key` \"{key}\" in this scene's `extern_keys`, and write \"G:{key}\""),
                }];
                problem
                    .notes
                    .retain(|(span, _)| *span != other.fields(row).span);
                problem.note(other.fields(row).span, "the target is here");
            }
        }
    }
}

/// What a reference would have found in another layer.
fn answer(tree: &Fragment<'_>, link: &Link<'_>) -> Option<u32> {
    match link.search {
        None => tree.by_id(link.text).ok(),
        Some(Search::Path) => link
            .path()
            .filter(|it| it.key.is_some() || !it.names.is_empty())
            .and_then(|path| {
                Path {
                    ups: 0,
                    ancestor: None,
                    ..path
                }
                .search(tree, None, &|_| true)
                .ok()
                .map(|hit| hit.target)
            }),
        Some(_) => tree
            .named(link.text, Scope::Everywhere)
            .first()
            .copied()
            .filter(|_| !link.text.is_empty() && !link.rule.inside_only),
    }
}

fn report_clashes(context: &Context<'_>, family: &[&Fragment<'_>], findings: &mut Findings<'_>) {
    let mut taken = HashMap::<Id<'_>, (DocumentId, Span)>::default();
    for tree in family {
        let keys = tree
            .keys
            .iter()
            .map(|(&key, &row)| (Id::Label(key), tree.fields(row).key_span));
        let uuids = tree
            .ids
            .iter()
            .filter(|(id, _)| matches!(id, Id::Uuid(_)))
            .map(|(&id, &(_, span))| (id, span));
        for (claim, span) in keys.chain(uuids) {
            let (first, other) = *taken.entry(claim).or_insert((tree.document, span));
            if first != tree.document {
                let (code, what) = match claim {
                    Id::Label(key) => (Code::DuplicateKey, format!("the key `{key}`")),
                    Id::Uuid(guid) => (Code::Id, format!("the id `{guid}`")),
                };
                let (a, b) = (
                    &context.sources[first].name,
                    &context.sources[tree.document].name,
                );
                findings
                    .problems
                    .add(
                        code,
                        span,
                        format!("`{a}` and `{b}` load together, and both have {what}"),
                    )
                    .note(other, "the other is here");
            }
        }
    }
}
