//! What spans a scene and its layers: keys and UUIDs are unique there, and references do not cross.

use foldhash::HashMap;
use scenebake_core::index::Row;
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Scope, Search};

use super::compile::Flattened;
use crate::diagnostics::{Code, DocumentId, Problem, Problems, Span};
use crate::model::catalog::Catalog;
use crate::model::fragment::{Fragment, Id};
use crate::model::graph::depth_first;
use crate::model::value::Reference;

/// Checks each scene among `documents` with its layers. `problems` has a copy of each one's own.
/// Both are by document.
pub fn check(
    catalog: &Catalog,
    documents: &[Option<&Flattened<'_>>],
    problems: &mut [Option<&mut Problems>],
) {
    const COPIED: &str = "each flattened has its problems";
    for flattened in documents.iter().flatten() {
        let scene = flattened.fragment.document;
        if flattened.layers.is_empty() {
            continue;
        }
        let layers_of = |document: DocumentId| {
            documents[document.place()].map_or(Vec::new(), |flattened| flattened.layers.clone())
        };
        let order = depth_first(catalog.listing.documents.len(), [scene], layers_of).order;
        let family: Vec<_> = order
            .iter()
            .rev()
            .filter_map(|document| documents[document.place()])
            .collect();

        report_clashes(
            catalog,
            &family,
            problems[scene.place()].as_mut().expect(COPIED),
        );
        for member in &family {
            let own = problems[member.fragment.document.place()]
                .as_mut()
                .expect(COPIED);
            for unresolved in &member.unresolved {
                let problem = &mut own.list[unresolved.problem];
                explain_crossing(
                    catalog,
                    &family,
                    member.fragment.document,
                    unresolved.reference,
                    problem,
                );
            }
        }
    }
}

/// Rewrites the error of a reference that found nothing, if another layer has what it meant.
fn explain_crossing(
    catalog: &Catalog,
    family: &[&Flattened<'_>],
    document: DocumentId,
    reference: &Reference<'_>,
    problem: &mut Problem,
) {
    for other in family {
        let other = &other.fragment;
        if other.document == document {
            continue;
        }
        let Some(row) = answer(other, reference) else {
            continue;
        };
        let target = other.header(row);
        let here = &catalog[document].name;
        let there = &catalog[other.document].name;
        problem.code = Code::CrossLayer;
        problem.message = format!("a reference cannot cross layers, from `{here}` to `{there}`");
        problem.hints = vec![match target.key {
            "" => "give the target a `key`, list it in this scene's `extern_keys`, and write \"G:key\"".to_owned(),
            key => format!("list the `key` \"{key}\" in this scene's `extern_keys`, and write \"G:{key}\""),
        }];
        // Another scene with the same layers may have been here before.
        problem.notes.retain(|(span, _)| *span != target.span);
        problem.note(target.span, "the target is here");
        return;
    }
}

/// What a reference would have found in another layer.
fn answer(tree: &Fragment<'_>, reference: &Reference<'_>) -> Option<Row> {
    match reference.search {
        None => tree.by_id(reference.text).ok(),
        Some(Search::Path) => {
            let path = reference.path()?;
            if path.key.is_none() && path.names.is_empty() {
                return None;
            }
            let from_the_top = Path {
                ups: 0,
                ancestor: None,
                ..path
            };
            Some(from_the_top.search(tree, None, &|_| true).ok()?.target)
        }
        Some(_) if reference.text.is_empty() || reference.rule.inside_only => None,
        Some(_) => tree
            .named(reference.text, Scope::Everywhere)
            .first()
            .copied(),
    }
}

fn report_clashes(catalog: &Catalog, family: &[&Flattened<'_>], problems: &mut Problems) {
    // A key stands here as a label, of which a document's own are not claimed.
    let mut taken = HashMap::<Id<'_>, (DocumentId, Span)>::default();
    for member in family {
        let tree = &member.fragment;
        let keys = tree
            .keys
            .iter()
            .map(|(&key, &row)| (Id::Label(key), tree.header(row).key_span));
        let uuids = tree.ids.iter().filter(|(id, _)| matches!(id, Id::Uuid(_)));
        for (claim, span) in keys.chain(uuids.map(|(id, (_, span))| (id, span))) {
            let (first, first_span) = *taken.entry(claim).or_insert((tree.document, span));
            if first == tree.document {
                continue;
            }
            let (code, what) = match claim {
                Id::Label(key) => (Code::DuplicateKey, format!("the key `{key}`")),
                Id::Uuid(guid) => (Code::Id, format!("the id `{guid}`")),
            };
            let earlier = &catalog[first].name;
            let later = &catalog[tree.document].name;
            let message = format!("`{earlier}` and `{later}` load together, and both have {what}");
            problems
                .add(code, span, message)
                .note(first_span, "the other is here");
        }
    }
}
