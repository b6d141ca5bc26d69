//! One bake: read what changed, drop what that made untrue, redo it, link, and generate code.

use std::path::PathBuf;

use super::{Project, keys};
use crate::diagnostics::levels::Level;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Error, Problems, settle};
use crate::input::budget::Budget;
use crate::input::files::each_once;
use crate::input::glob;
use crate::input::mods::MANIFEST;
use crate::output::baked::Baked;
use crate::output::cache;
use crate::passes::record::Record;
use crate::threads;

/// The documents that go into the pack.
#[derive(Default)]
struct Selected {
    /// In order of id.
    documents: Vec<DocumentId>,
    /// How many documents had to be baked for that.
    baked: usize,
}

impl Project {
    pub(super) fn bake(&mut self) -> Result<Baked, Error> {
        self.searches = 0;
        self.budget = Budget::new(self.config.limits.memory).into();
        self.read_files();
        let mut diagnostics = Vec::new();
        self.drop_what_is_outdated(&mut diagnostics);
        let selected = self.bake_selected(&mut diagnostics);

        diagnostics.extend_from_slice(&self.sources.diagnostics);
        diagnostics.extend_from_slice(&self.scan.diagnostics);
        diagnostics.extend_from_slice(&self.documents.catalog().constants.diagnostics);
        // A document with an error has no record to name what it places.
        let involved = self.documents.with_needs(&selected.documents);
        for &document in &involved {
            diagnostics.extend_from_slice(self.sources.faults_of_model(document));
        }
        let (inputs, all) = self.check_records(&selected.documents, &involved, &mut diagnostics);
        let entries = self.entries_for(&self.scan.types.homes[0], &all, &mut diagnostics);
        // An error leaves out records that others name. What did bake need not be baked again once it is mended.
        let can_link = self.config.is_dry || diagnostics.iter().all(|it| it.code.is_warning());
        let (pack, (code, ())) = threads::join(
            || can_link.then(|| self.link(&entries)),
            || {
                threads::join(
                    || self.generate_code(0, &entries, &mut diagnostics),
                    || self.write_cache(&selected),
                )
            },
        );
        settle(&mut diagnostics);

        if self.config.is_dry {
            diagnostics.clear();
        }
        let level = |diagnostic: &Diagnostic| self.config.levels.of(diagnostic.code);
        diagnostics.retain(|diagnostic| {
            level(diagnostic) != Level::Allow && self.concerns_author(diagnostic)
        });
        let denied = diagnostics
            .iter()
            .filter(|diagnostic| level(diagnostic) == Level::Deny)
            .count();
        let Some(pack) = pack.filter(|_| denied == 0) else {
            return Err(Error {
                diagnostics,
                inputs,
                denied,
            });
        };
        Ok(Baked {
            pack,
            code,
            for_other_crates: self.for_other_crates(&all),
            warnings: diagnostics,
            inputs,
            entries: entries.len(),
            objects: entries.iter().map(|record| record.objects).sum(),
            reused: entries.len().saturating_sub(selected.baked),
        })
    }

    /// The game's own warnings are nothing to the author of a mod.
    fn concerns_author(&self, diagnostic: &Diagnostic) -> bool {
        let mut places = diagnostic
            .location
            .iter()
            .chain(diagnostic.notes.iter().map(|note| &note.location));
        self.config.kit.is_none()
            || !diagnostic.code.is_warning()
            || places.any(|place| self.config.mod_at(place).is_some())
    }

    /// Checks what spans the records of some documents. Returns the bake's inputs, and the records that are entries.
    fn check_records(
        &self,
        selected: &[DocumentId],
        involved: &[DocumentId],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> (Vec<PathBuf>, Vec<&Record>) {
        let (mut records, mut entries) = (Vec::new(), Vec::new());
        for &document in selected {
            if let Some(record) = &self.documents[document].record {
                diagnostics.extend_from_slice(&record.warnings);
                records.push(record);
                entries.extend(
                    self.sources[document]
                        .former_name
                        .is_none()
                        .then_some(record),
                );
            }
        }
        self.check_labels(&records, diagnostics);
        self.check_entity_types(diagnostics);
        // A document that is left out, or has an error, may have any key.
        if self.config.only.is_empty() && records.len() == selected.len() {
            keys::check(&entries, diagnostics);
            #[cfg(feature = "mods")]
            self.check_promises(diagnostics);
            #[cfg(feature = "mods")]
            self.check_unused_files(&records, diagnostics);
        }
        (self.inputs(involved, &records), entries)
    }

    /// Brings the sources and the types up to date. The first bake reads the cache as well.
    fn read_files(&mut self) {
        let config = &*self.config;
        let cache_file = config.cache_file().filter(|_| self.fingerprint.is_none());
        let ((), (has_scanned, cache)) = threads::join(
            || self.sources.refresh(config, &self.files),
            || {
                (
                    self.scan.refresh(config, &self.files),
                    cache_file.and_then(cache::read),
                )
            },
        );
        self.sources
            .list_documents(config, self.scan.types.own_words());
        self.documents.follow(&self.sources);
        self.documents.follow_constants(&self.sources);
        if !has_scanned {
            return;
        }

        self.code = Default::default();
        let fingerprint = cache::fingerprint(config, &self.scan.types);
        if self.fingerprint.replace(fingerprint) == Some(fingerprint) {
            self.documents.forget_errors();
        } else {
            self.documents.forget_types();
        }
        if let Some(cache) = cache
            && cache.fingerprint == fingerprint
        {
            self.documents.adopt(cache.records);
        }
    }

    /// Leaves each document with a record that is true, or parsed and with its needs known.
    fn drop_what_is_outdated(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        let mut problems = Problems::default();
        // A record holds only while the ids that it names do, so those come first.
        self.documents.parse(|_, results| results.record.is_none());
        self.documents.index_ids(&mut problems);
        diagnostics.extend(self.diagnose(problems));

        if self.config.keeps_meanings {
            self.documents.require_fragments();
        }
        self.documents.drop_outdated_records();
        self.documents.parse(|_, results| results.record.is_none());
        self.documents.find_needs();
    }

    /// Bakes the documents that `only` picks, with all that they place, list or name.
    fn bake_selected(&mut self, errors: &mut Vec<Diagnostic>) -> Selected {
        let mut selected = Selected::default();
        match self.pick() {
            Ok(documents) => selected.documents = documents,
            Err(error) => {
                errors.push(*error);
                return selected;
            }
        }

        // What a `PrefabRef` names is known only once its document is baked.
        let mut new = selected.documents.clone();
        while !new.is_empty() {
            selected.baked += self.run_passes(&new, errors);
            let all = self.documents.with_named(&selected.documents);
            new = all.clone();
            new.retain(|document| selected.documents.binary_search(document).is_err());
            selected.documents = all;
        }
        if !errors.is_empty() {
            return selected;
        }

        let records = selected
            .documents
            .iter()
            .filter(|&&document| self.sources[document].former_name.is_none())
            .filter_map(|&document| self.documents[document].record.as_ref());
        let limit = self.config.limits.objects;
        if records.map(|record| record.size).sum::<u64>() > limit {
            let message = format!("the bake has more than the `objects` limit of {limit}");
            errors.push(Diagnostic::new(Code::Limit, message));
        }
        selected
    }

    /// The documents that match one of the globs, or all if there are no globs.
    fn pick(&self) -> Result<Vec<DocumentId>, Box<Diagnostic>> {
        // A `With` may turn out to be one of the game's own words, and a model's name a mere path.
        let files = || {
            self.documents
                .ids()
                .filter(|&document| !self.sources[document].waits_to_be_named())
        };
        if self.config.only.is_empty() {
            return Ok(files().collect());
        }
        let is_match =
            |glob: &str, document: DocumentId| glob::matches(glob, &self.sources[document].name);
        if let Some(glob) = self
            .config
            .only
            .iter()
            .find(|glob| !files().any(|document| is_match(glob, document)))
        {
            let message = format!("no prefab or scene matches `{glob}`");
            return Err(Diagnostic::new(Code::Settings, message).into());
        }
        Ok(files()
            .filter(|&document| self.config.only.iter().any(|glob| is_match(glob, document)))
            .collect())
    }

    fn inputs(&self, documents: &[DocumentId], entries: &[&Record]) -> Vec<PathBuf> {
        let mut inputs = self.scan.types.inputs.clone();
        inputs.extend(self.sources.folders.iter().cloned());
        // These include the `Amend`s that wait for another mod.
        inputs.extend(
            self.sources
                .roots
                .in_mods
                .iter()
                .filter(|(file, _)| file.ends_with(".ron"))
                .map(|(_, (path, _))| path.clone()),
        );
        inputs.extend(self.config.mods.iter().map(|it| it.folder.join(MANIFEST)));
        inputs.extend(
            self.sources
                .constants
                .iter()
                .map(|constant| constant.text.path.clone()),
        );
        for &document in documents {
            inputs.extend(self.sources.files_of(document));
        }
        for record in entries {
            inputs.extend(
                record
                    .files
                    .iter()
                    .map(|file| self.sources.roots.path_of(file)),
            );
        }
        each_once(inputs)
    }

    /// Writes the cache, if this bake has made a record that it lacks.
    fn write_cache(&self, selected: &Selected) {
        let failed = selected
            .documents
            .iter()
            .filter(|&&document| self.documents[document].record.is_none());
        if let Some(path) = self.config.cache_file()
            && let Some(fingerprint) = self.fingerprint
            && selected.baked > failed.count()
        {
            cache::write(path, fingerprint, &self.documents.records());
        }
    }
}
