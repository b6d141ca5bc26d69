//! Runs the passes over the documents that have no record.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Project;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Problems};
use crate::passes::compile::{Compiled, Ingredients, Reading};
use crate::passes::emit::Emitted;
use crate::passes::layers;
use crate::passes::record::{Need, Record};
use crate::passes::schedule::{Schedule, schedule};

/// What a run of the passes has made of the documents that it went through.
#[derive(Default)]
struct Run {
    compiled: BTreeMap<DocumentId, Arc<Compiled>>,
    /// The scenes that are placed, flattened as prefabs.
    as_prefabs: BTreeMap<DocumentId, Arc<Compiled>>,
    problems: BTreeMap<DocumentId, Problems>,
    /// They count only if the check of layers finds no error.
    records: BTreeMap<DocumentId, Record>,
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
        let involved = BTreeSet::from_iter(self.documents.with_needs(&stale));
        self.documents
            .parse(|document, _| involved.contains(&document));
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

        let mut run = self.compile_all(&schedule);
        if self.budget.is_spent() {
            diagnostics.push(self.lack_of_memory(&schedule));
            run = Run::default();
        }
        let outcomes = run
            .compiled
            .iter()
            .map(|(&id, compiled)| (id, compiled.flattened()))
            .collect();
        layers::check(self.documents.catalog(), &outcomes, &mut run.problems);

        for &document in &involved {
            self.documents[document].compiled = run.compiled.get(&document).cloned();
        }
        for &document in &stale {
            let size = schedule.sizes[document.place()];
            self.conclude(document, size, &mut run, diagnostics);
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

    /// Compiles level by level, the documents of each in parallel.
    fn compile_all(&self, schedule: &Schedule) -> Run {
        let total = schedule.levels.iter().map(Vec::len).sum();
        let done = AtomicUsize::new(0);
        let mut run = Run::default();
        let (mut placed, mut related) = (BTreeSet::new(), BTreeSet::new());
        for &document in schedule.levels.iter().flatten() {
            let needs = self.documents.needs(document);
            placed.extend(needs.placed());
            related.extend(needs.documents.keys().copied());
        }
        for level in &schedule.levels {
            let compile = |&document: &DocumentId| {
                let size = schedule.sizes[document.place()] as usize;
                let compiled = self.compile(document, size, &run)?;
                let mut problems = compiled.flattened().problems.clone();
                let record = self.record_of(&compiled, &mut problems);
                if let Some(report) = &self.config.progress.0 {
                    report(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                }
                let is_scene = self.sources[document].kind.is_scene();
                let as_prefab = (is_scene && placed.contains(&document))
                    .then(|| compiled.as_prefab(size))
                    .flatten();
                // Scenes are most of a bake's memory, so the next one takes over that of the last.
                let is_done_with = is_scene
                    && record.is_some()
                    && !self.config.keeps_meanings
                    && !related.contains(&document)
                    && compiled.flattened().layers.is_empty();
                Some((
                    document,
                    (!is_done_with).then_some(compiled),
                    as_prefab,
                    problems,
                    record,
                ))
            };
            let results: Vec<_> = level
                .par_iter()
                .with_max_len(1)
                .filter_map(compile)
                .collect();
            for (document, compiled, as_prefab, problems, record) in results {
                run.as_prefabs
                    .extend(as_prefab.map(|scene| (document, scene)));
                run.compiled
                    .extend(compiled.map(|compiled| (document, compiled)));
                run.problems.insert(document, problems);
                run.records.extend(record.map(|record| (document, record)));
            }
        }
        run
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
    fn compile(&self, document: DocumentId, size: usize, run: &Run) -> Option<Arc<Compiled>> {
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
            let is_scene = self.sources[prefab].kind.is_scene();
            if is_scene {
                &run.as_prefabs
            } else {
                &run.compiled
            }
            .get(&prefab)
            .cloned()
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
        run: &mut Run,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some(mut problems) = run.problems.remove(&document) else {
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

        let record = run
            .records
            .remove(&document)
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
