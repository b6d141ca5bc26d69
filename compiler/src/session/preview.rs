//! One document with a new text, compiled against the last bake. An editor cannot wait for a whole
//! bake at each key.

use std::sync::Arc;

use super::Session;
use crate::diagnostics::{Code, Diagnostic, DocumentId};
use crate::import::source::Source;
use crate::input::budget::Budget;
use crate::passes::compile::{Compiled, Ingredients, Reading};
use crate::passes::parse::Parsed;
use crate::passes::schedule::Needs;
use crate::syntax::parse_unfinished;

/// A document as it would be.
pub struct Preview {
    source: Arc<Source>,
    id: DocumentId,
    parsed: Arc<Parsed>,
    /// `None` if its syntax is too broken, or if it is too large.
    pub compiled: Option<Compiled>,
}

impl Session {
    /// It reads no file, and changes nothing. The session must be one for the tools.
    /// With `is_unfinished`, it makes what it can of a text that is being typed.
    pub fn preview(&self, id: DocumentId, text: &str, is_unfinished: bool) -> Preview {
        let project = &self.project;
        let old = &project.sources[id];
        let nesting = project.config.limits.nesting;
        let tree = is_unfinished.then(|| parse_unfinished(text, nesting));
        let source = Arc::new(old.with_text(text.to_owned(), tree));
        self.with_deep_stack(|| {
            let parsed = Arc::new(Parsed::new(source.clone(), id));
            let catalog = project.documents.catalog().clone();
            let needs = Needs::of(parsed.document(), id, &catalog);
            let mut size = needs.own_objects;
            let mut prefabs = Vec::new();
            for prefab in needs.placed().filter(|&prefab| prefab != id) {
                if let Some(compiled) = &project.documents[prefab].compiled {
                    let fragment = &compiled.flattened().fragment;
                    size = size.saturating_add(
                        needs.documents[&prefab]
                            .placements
                            .saturating_mul(fragment.objects.len() as u64),
                    );
                    prefabs.extend(if fragment.is_scene {
                        compiled.as_prefab(fragment.objects.len())
                    } else {
                        Some(compiled.clone())
                    });
                }
            }
            let is_compiled =
                parsed.document().is_readable && size <= project.config.limits.objects;
            let ingredients = Ingredients {
                config: project.config.clone(),
                types: project.scan.types.clone(),
                catalog,
                id,
                parsed: parsed.clone(),
                budget: Budget::new(project.config.limits.memory).into(),
                prefabs,
                needs,
                reading: Reading::Own,
            };
            Preview {
                compiled: is_compiled
                    .then(|| Compiled::new(ingredients, size as usize))
                    .flatten(),
                source: source.clone(),
                id,
                parsed,
            }
        })
    }

    /// The diagnostics that lie in a previewed document. `None` if only a bake can tell them, as the
    /// text may name what the last one had no reason to read.
    pub fn diagnose_preview(&self, preview: &Preview) -> Option<Vec<Diagnostic>> {
        let problems = match &preview.compiled {
            Some(compiled) => &compiled.flattened().problems,
            None if preview.parsed.document().is_readable => return None,
            None => &preview.parsed.problems,
        };
        let mut diagnostics = Vec::new();
        for problem in &problems.list {
            if matches!(
                problem.code,
                Code::UnknownAsset | Code::MissingFile | Code::Limit
            ) {
                return None;
            }
            if problem.span.file == preview.id && !self.config().allows(problem.code) {
                diagnostics.push(problem.clone().diagnose(|span| {
                    let source = if span.file == preview.id {
                        &preview.source
                    } else {
                        &self.sources()[span.file]
                    };
                    source.locate(span)
                }));
            }
        }
        Some(diagnostics)
    }
}
