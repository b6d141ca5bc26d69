//! Each document's results, and the rules for when they stop being true.

use std::sync::Arc;

use scenebake_core::Guid;
use scenebake_core::sorting;

use crate::diagnostics::{Code, DocumentId, Problem, Problems, Span};
use crate::import::DocumentKind;
use crate::import::source::Source;
use crate::import::sources::Sources;
use crate::model::catalog::{Catalog, Listing};
use crate::model::constants::Constants;
use crate::model::graph::depth_first;
use crate::passes::compile::Compiled;
use crate::passes::parse::Parsed;
use crate::passes::record::Record;
use crate::passes::schedule::Needs;
use crate::threads;

/// What is known of one document. Each part is made when it is first needed.
pub struct Results {
    source: Arc<Source>,
    pub parsed: Option<Arc<Parsed>>,
    /// What its parsed text places and lists.
    pub needs: Option<Needs>,
    /// It may be made of prefabs that have changed since, which is checked where it is used.
    pub compiled: Option<Arc<Compiled>>,
    /// Those of `compiled`, with what emitting it and its layers added. Only the tools keep them.
    pub problems: Vec<Problem>,
    /// A document with an error has none, and nor has one that needs it.
    pub record: Option<Record>,
}

/// The results of all documents, by id.
#[derive(Default)]
pub struct Documents {
    all: Vec<Results>,
    catalog: Arc<Catalog>,
}

impl Results {
    fn new(source: &Arc<Source>) -> Self {
        Self {
            source: source.clone(),
            parsed: None,
            needs: None,
            compiled: None,
            problems: Vec::new(),
            record: None,
        }
    }

    fn id(&self) -> Option<Guid> {
        match &self.record {
            Some(record) => record.id,
            None => self.parsed.as_ref()?.document().id,
        }
    }

    fn is_mixin(&self) -> bool {
        match &self.record {
            Some(record) => record.kind == DocumentKind::Mixin,
            None => self
                .parsed
                .as_ref()
                .is_some_and(|parsed| parsed.document().is_mixin),
        }
    }

    fn is_readable(&self) -> bool {
        self.record.is_some()
            || self
                .parsed
                .as_ref()
                .is_some_and(|parsed| parsed.document().is_readable)
    }
}

impl Documents {
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn ids(&self) -> impl Iterator<Item = DocumentId> + use<> {
        DocumentId::all(self.all.len())
    }

    pub fn records(&self) -> Vec<&Record> {
        self.all
            .iter()
            .filter_map(|results| results.record.as_ref())
            .collect()
    }

    /// Drops the results of the documents whose own text has changed.
    pub fn follow(&mut self, sources: &Sources) {
        let listing = Listing::of(sources);
        if listing == *self.catalog.listing {
            for (results, source) in self.all.iter_mut().zip(&sources.documents) {
                let old = &results.source;
                if old.hash != source.hash || old.is_readable != source.is_readable {
                    *results = Results::new(source);
                }
            }
            return;
        }

        // Documents have new ids, and only records are free of those.
        let old = std::mem::replace(
            &mut self.all,
            sources.documents.iter().map(Results::new).collect(),
        );
        self.catalog = Arc::new(Catalog {
            listing: listing.into(),
            ..Catalog::default()
        });
        self.adopt(old.into_iter().filter_map(|results| results.record));
    }

    /// Reads the constants again if one has changed, and drops what was flattened with any.
    pub fn follow_constants(&mut self, sources: &Sources) {
        if self.catalog.constants.are_of(sources) {
            return;
        }
        for results in &mut self.all {
            results
                .compiled
                .take_if(|compiled| compiled.flattened().lookups.asks_for_constant);
            // The `count` of a `Repeat` may be one.
            results.needs.take_if(|needs| needs.has_repeats);
        }
        Arc::make_mut(&mut self.catalog).constants = Constants::of(sources).into();
    }

    /// Takes those records that were made from a document's present text.
    pub fn adopt(&mut self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            let Some(id) = self.catalog.listing.named(&record.name) else {
                continue;
            };
            let source = &self[id].source;
            let kind = if record.kind == DocumentKind::Mixin {
                DocumentKind::Prefab
            } else {
                record.kind
            };
            if source.is_readable && source.hash == record.text_hash && source.kind == kind {
                self[id].record = Some(record);
            }
        }
    }

    /// Drops all that depends on the types.
    pub fn forget_types(&mut self) {
        for results in &mut self.all {
            results.compiled = None;
            results.record = None;
        }
    }

    /// Drops the errors, which quote Rust source that may have moved.
    pub fn forget_errors(&mut self) {
        for results in &mut self.all {
            results
                .compiled
                .take_if(|compiled| compiled.flattened().fragment.is_faulty);
        }
    }

    /// Drops the records of the documents that are not flattened, so that they will be.
    pub fn require_fragments(&mut self) {
        for results in &mut self.all {
            if results.compiled.is_none() {
                results.record = None;
            }
        }
    }

    /// Parses the documents that `is_wanted` picks, unless they are parsed.
    pub fn parse(&mut self, is_wanted: impl Fn(DocumentId, &Results) -> bool) {
        self.update(
            &|id, results| results.parsed.is_none() && is_wanted(id, results),
            &|id, results| {
                results.parsed = Some(Parsed::new(results.source.clone(), id).into());
            },
        );
    }

    /// Finds out what each parsed document needs, which takes the catalog.
    pub fn find_needs(&mut self) {
        let catalog = self.catalog.clone();
        self.update(
            &|_, results| results.needs.is_none() && results.parsed.is_some(),
            &|id, results| {
                results.needs = results
                    .parsed
                    .as_ref()
                    .map(|parsed| Needs::of(parsed.document(), id, &catalog));
            },
        );
    }

    /// Takes a step for the documents that are due, side by side.
    fn update(
        &mut self,
        is_due: &dyn Fn(DocumentId, &Results) -> bool,
        step: &(dyn Fn(DocumentId, &mut Results) + Sync),
    ) {
        let mut due = Vec::new();
        for (id, results) in self.ids().zip(&mut self.all) {
            if is_due(id, results) {
                due.push((id, results));
            }
        }
        threads::for_each(&mut due, &|(id, results)| step(*id, results));
    }

    /// Brings the catalog's ids up to date, and reports those that two documents have. Each
    /// document must have a record or be parsed.
    pub fn index_ids(&mut self, problems: &mut Problems) {
        let mut catalog = Catalog {
            listing: self.catalog.listing.clone(),
            constants: self.catalog.constants.clone(),
            ..Catalog::default()
        };
        let mut clashes = Vec::new();
        for document in self.ids() {
            // A model has no id. That of a `With` is for saves, and no document names it by that.
            if self[document].source.waits_to_be_named() {
                continue;
            }
            catalog.has_unreadable |= !self[document].is_readable();
            catalog
                .mixins
                .extend(self[document].is_mixin().then_some(document));
            if let Some(id) = self[document].id() {
                let first = *catalog.ids.entry(id).or_insert(document);
                if first != document {
                    clashes.push([first, document]);
                }
            }
        }
        self.report_clashes(&clashes, problems);

        let has_other_ids = catalog.ids != self.catalog.ids;
        let has_other_mixins = catalog.mixins != self.catalog.mixins;
        if has_other_ids
            || has_other_mixins
            || catalog.has_unreadable != self.catalog.has_unreadable
        {
            for results in &mut self.all {
                results.compiled.take_if(|compiled| {
                    has_other_mixins || compiled.flattened().lookups.asks_by_id
                });
                if has_other_ids {
                    results.needs = None;
                }
            }
            self.catalog = catalog.into();
        }
    }

    fn report_clashes(&mut self, clashes: &[[DocumentId; 2]], problems: &mut Problems) {
        if clashes.is_empty() {
            return;
        }
        let involved: foldhash::HashSet<_> = clashes.as_flattened().iter().copied().collect();
        self.parse(|document, _| involved.contains(&document));
        let span_of_id = |document: DocumentId| -> Span {
            let parsed = self[document].parsed.as_ref().expect("it was just parsed");
            // An `Amend` has the id of its document.
            let node = parsed.document().id_node().or(parsed.document().whole());
            node.expect("it has an id").span()
        };
        for &[first, second] in clashes {
            let message = format!(
                "`{}` and `{}` have the same id",
                self.catalog[first].name, self.catalog[second].name
            );
            problems
                .add(Code::Id, span_of_id(second), message)
                .note(span_of_id(first), "the other is here")
                .hint("give a copied document a new UUID, or none");
        }
    }

    /// Drops the records that a change to another document or file has made untrue.
    pub fn drop_outdated_records(&mut self) {
        let recorded_needs = |document: DocumentId| match &self[document].record {
            Some(_) => self.needed_by(document),
            None => Vec::new(),
        };
        // Each comes after those that it needs, so a change passes all the way up.
        let order = depth_first(self.all.len(), self.ids(), recorded_needs).order;
        for document in order {
            if self[document]
                .record
                .as_ref()
                .is_some_and(|record| !self.is_current(record))
            {
                self[document].record = None;
            }
        }
    }

    fn is_current(&self, record: &Record) -> bool {
        for need in &record.needs {
            let document = self.catalog.listing.named(&need.name);
            let key = document.and_then(|document| self.key_of(document));
            if key.is_none() || key != need.key {
                return false;
            }
        }
        record.names_hold(&self.catalog)
    }

    pub fn key_of(&self, document: DocumentId) -> Option<u128> {
        Some(self[document].record.as_ref()?.key)
    }

    /// The prefabs that a document places and its layers, by its record or else by its text.
    fn needed_by(&self, document: DocumentId) -> Vec<DocumentId> {
        let results = &self[document];
        match &results.record {
            Some(record) => record
                .needs
                .iter()
                .filter_map(|need| self.catalog.listing.named(&need.name))
                .collect(),
            None => self.needs(document).documents.keys().copied().collect(),
        }
    }

    /// What a parsed document needs.
    pub fn needs(&self, document: DocumentId) -> &Needs {
        self[document]
            .needs
            .as_ref()
            .expect("`find_needs` has seen each parsed document")
    }

    /// Some documents with all that they need, each after what it needs.
    pub fn with_needs(&self, documents: &[DocumentId]) -> Vec<DocumentId> {
        depth_first(self.all.len(), documents.iter().copied(), |document| {
            self.needed_by(document)
        })
        .order
    }

    /// Some documents with all that their records name, in order of id.
    pub fn with_named(&self, documents: &[DocumentId]) -> Vec<DocumentId> {
        let named_by = |document: DocumentId| match &self[document].record {
            Some(record) => record
                .named
                .iter()
                .filter_map(|named| self.catalog.listing.named(&named.name))
                .collect(),
            // One bake shows the faults of a document and of the `With`s in it.
            None => {
                let compiled = self[document].compiled.iter();
                let named = compiled.flat_map(|compiled| &compiled.flattened().lookups.documents);
                named
                    .map(|&(named, _)| named)
                    .filter(|&named| {
                        self[named].source.site.is_some()
                            || self[named].source.former_name.is_some()
                    })
                    .collect()
            }
        };
        let mut all = depth_first(self.all.len(), documents.iter().copied(), named_by).order;
        sorting::ascending(&mut all);
        all
    }
}

impl std::ops::Index<DocumentId> for Documents {
    type Output = Results;

    fn index(&self, document: DocumentId) -> &Results {
        &self.all[document.place()]
    }
}

impl std::ops::IndexMut<DocumentId> for Documents {
    fn index_mut(&mut self, document: DocumentId) -> &mut Results {
        &mut self.all[document.place()]
    }
}
