//! Runs the passes over the documents that have no record.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use scenebake_core::sorting;

use super::Project;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Problems};
use crate::passes::compile::{Compiled, Ingredients, Reading};
use crate::passes::emit::Emitted;
use crate::passes::layers;
use crate::passes::record::{Need, Record};
use crate::passes::schedule::{Schedule, schedule};
use crate::threads;

/// What a run of the passes has made of one document.
#[derive(Default)]
struct Outcome {
    compiled: Option<Arc<Compiled>>,
    /// A scene that is placed, flattened as a prefab.
    as_prefab: Option<Arc<Compiled>>,
    /// `None` unless it was flattened.
    problems: Option<Problems>,
    /// It counts only if the check of layers finds no error.
    record: Option<Record>,
}

/// How other documents use one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    Listed,
    Placed,
}

impl Project {
    /// Gives a record to each of `wanted` and to all that it needs, unless it has an error. Adds
    /// the diagnostics of those that get none, and returns how many documents it had to bake.
    pub(super) fn run_passes(
        &mut self,
        wanted: &[DocumentId],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> usize {
        let mut stale = self.documents.with_needs(wanted);
        stale.retain(|&document| self.documents[document].record.is_none());
        // What a stale document places must be flattened, even if its record holds.
        let mut involved = self.documents.with_needs(&stale);
        sorting::ascending(&mut involved);
        self.documents
            .parse(|document, _| involved.binary_search(&document).is_ok());
        self.documents.find_needs();

        let mut problems = Problems::default();
        let needs = |document| self.documents.needs(document);
        let schedule = schedule(
            &stale,
            &needs,
            self.documents.catalog(),
            &self.config.limits,
            &mut problems,
        );
        diagnostics.extend(self.diagnose(problems));

        let mut outcomes = self.compile_all(&schedule);
        if self.budget.is_spent() {
            diagnostics.push(self.lack_of_memory(&schedule));
            outcomes.fill_with(Outcome::default);
        }
        let (mut flattened, mut problems) = (Vec::new(), Vec::new());
        for outcome in &mut outcomes {
            flattened.push(outcome.compiled.as_deref().map(Compiled::flattened));
            problems.push(outcome.problems.as_mut());
        }
        layers::check(self.documents.catalog(), &flattened, &mut problems);

        for &document in &involved {
            self.documents[document].compiled = outcomes[document.place()].compiled.take();
        }
        for &document in &stale {
            let outcome = std::mem::take(&mut outcomes[document.place()]);
            self.conclude(
                document,
                schedule.sizes[document.place()],
                outcome,
                diagnostics,
            );
        }
        stale.len()
    }

    /// It blames the largest document, as the one that was under way depends on the threads.
    fn lack_of_memory(&self, schedule: &Schedule) -> Diagnostic {
        let weight = |id: &DocumentId| {
            schedule.sizes[id.place()] * 100 + self.sources[*id].text.text.len() as u64
        };
        let largest = schedule.levels.iter().flatten().copied().max_by_key(weight);
        let message = format!(
            "the bake needs more than the `memory` limit of {} bytes",
            self.config.limits.memory
        );
        Diagnostic::new(Code::Limit, message)
            .at(largest.map(|id| self.sources[id].text.locate(0, 0)))
    }

    /// Compiles level by level, the documents of each in parallel. The outcomes are by document.
    fn compile_all(&self, schedule: &Schedule) -> Vec<Outcome> {
        let total = schedule.levels.iter().map(Vec::len).sum();
        let done = AtomicUsize::new(0);
        let mut uses = vec![Use::None; schedule.sizes.len()];
        for &document in schedule.levels.iter().flatten() {
            for (used, usage) in &self.documents.needs(document).documents {
                let how = if usage.placements > 0 {
                    Use::Placed
                } else {
                    Use::Listed
                };
                uses[used.place()] = uses[used.place()].max(how);
            }
        }
        let mut outcomes = Vec::new();
        outcomes.resize_with(uses.len(), Outcome::default);
        for level in &schedule.levels {
            let made = threads::map(level, |&document| {
                let size = schedule.sizes[document.place()] as usize;
                let outcome = self.outcome_of(
                    self.compile(document, size, &outcomes)?,
                    size,
                    uses[document.place()],
                );
                if let Some(report) = &self.config.progress.0 {
                    report(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                }
                Some(outcome)
            });
            for (document, outcome) in level.iter().zip(made) {
                outcomes[document.place()] = outcome.unwrap_or_default();
            }
        }
        outcomes
    }

    fn outcome_of(&self, compiled: Arc<Compiled>, size: usize, usage: Use) -> Outcome {
        let mut problems = compiled.flattened().problems.clone();
        let record = self.record_of(&compiled, &mut problems);
        let is_scene = compiled.ingredients().parsed.source().kind.is_scene();
        let as_prefab = (is_scene && usage == Use::Placed)
            .then(|| compiled.as_prefab(size))
            .flatten();
        // Scenes are most of a bake's memory, so the next one takes over that of the last.
        let is_done_with = is_scene
            && record.is_some()
            && !self.config.keeps_meanings
            && usage == Use::None
            && compiled.flattened().layers.is_empty();
        Outcome {
            compiled: (!is_done_with).then_some(compiled),
            as_prefab,
            problems: Some(problems),
            record,
        }
    }

    /// `None` if the document has one that holds, or has an error. A dry run needs one even so.
    fn record_of(&self, compiled: &Compiled, problems: &mut Problems) -> Option<Record> {
        if self.documents[compiled.ingredients().id].record.is_some() {
            return None;
        }
        let emitted = compiled
            .emit(&self.budget, problems)
            .or_else(|| self.config.is_dry.then(Emitted::default))?;
        Some(Record::new(compiled, emitted, &self.sources))
    }

    /// A document's kept fragment if that is made of the present prefabs, or else a new one. `None`
    /// if the document cannot be read, or the budget is spent.
    fn compile(
        &self,
        document: DocumentId,
        size: usize,
        outcomes: &[Outcome],
    ) -> Option<Arc<Compiled>> {
        let results = &self.documents[document];
        let parsed = results
            .parsed
            .as_ref()
            .expect("what is scheduled is parsed");
        if !parsed.document().is_readable {
            return None;
        }
        // Only this run's fragments count. In a cycle, a kept one would contain the document
        // itself.
        let needs = self.documents.needs(document);
        let flattened = |prefab: DocumentId| {
            let outcome = &outcomes[prefab.place()];
            if self.sources[prefab].kind.is_scene() {
                outcome.as_prefab.clone()
            } else {
                outcome.compiled.clone()
            }
        };
        let prefabs: Vec<_> = needs.placed().filter_map(flattened).collect();

        if let Some(kept) = &results.compiled {
            let kept_prefabs = kept.ingredients().prefabs.iter().map(Arc::as_ptr);
            if kept_prefabs.eq(prefabs.iter().map(Arc::as_ptr)) {
                return Some(kept.clone());
            }
        }
        let ingredients = Ingredients {
            config: self.config.clone(),
            types: self.scan.types.clone(),
            catalog: self.documents.catalog().clone(),
            id: document,
            parsed: parsed.clone(),
            budget: self.budget.clone(),
            prefabs,
            needs: needs.clone(),
            reading: Reading::Own,
        };
        Compiled::new(ingredients, size).map(Arc::new)
    }

    /// Gives a stale document its record, or reports why it gets none. What it needs comes first.
    fn conclude(
        &mut self,
        document: DocumentId,
        size: u64,
        outcome: Outcome,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some(mut problems) = outcome.problems else {
            let parsed = self.documents[document]
                .parsed
                .as_ref()
                .expect("what is stale is parsed");
            diagnostics.extend(self.diagnose(parsed.problems.clone()));
            return;
        };
        self.suggest_names(&mut problems);
        if self.config.keeps_meanings {
            self.documents[document].problems.clone_from(&problems.list);
        }

        let record = outcome
            .record
            .filter(|_| self.config.is_dry || !problems.has_errors());
        let found = self.diagnose(problems);
        let Some(mut record) = record else {
            diagnostics.extend(found);
            return;
        };
        record.size = size;
        record.warnings = found;
        let mut needs = Vec::new();
        for &needed in self.documents.needs(document).documents.keys() {
            needs.push(Need {
                name: self.sources[needed].name.clone(),
                key: self.documents.key_of(needed),
            });
        }
        record.seal(needs);
        self.documents[document].record = Some(record);
    }

    /// Each search goes through all names, so a bake with thousands of errors makes only a few.
    fn suggest_names(&mut self, problems: &mut Problems) {
        const MOST_SEARCHES: usize = 100;
        let listing = &self.documents.catalog().listing;
        let unhinted = Problems::default();
        for problem in &mut problems.list {
            let Some(wrong) = problem
                .misspelt
                .take()
                .filter(|_| self.searches < MOST_SEARCHES)
            else {
                continue;
            };
            self.searches += 1;
            problem.maybe_hint(match problem.code {
                Code::MissingFile => {
                    unhinted.suggest_path(&wrong, listing.files.iter().map(String::as_str))
                }
                _ => listing.suggest(&unhinted, &wrong),
            });
        }
    }

    pub(super) fn diagnose(&self, problems: Problems) -> Vec<Diagnostic> {
        let in_documents = problems
            .list
            .into_iter()
            .map(|problem| self.sources.diagnose(problem));
        in_documents.chain(problems.located).collect()
    }
}
