//! The documents under the asset root, imported again only when their files change.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use scenebake_core::sorting;

use super::data::{OwnWords, entries_in};
use super::source::Source;
use super::{
    CONSTANT_ENDING, DocumentKind, FileName, Import, Imported, hash_of_listing, split_part,
};

use crate::diagnostics::{Code, Diagnostic, DocumentId, Location, Problem, Span};
use crate::input::budget::Budget;
use crate::input::config::Config;
use crate::input::files::Files;
use crate::input::roots::Roots;
use crate::input::unicode::find_in;
use crate::input::walk::walk;
use crate::threads;

/// With its nodes and statements, a text takes at most about so many times its size.
const WORST_GROWTH: u64 = 14;

/// All that is under the asset root.
#[derive(Default)]
pub struct Sources {
    pub roots: Roots,
    /// In order of name.
    pub documents: Vec<Arc<Source>>,
    /// In order of name. They are numbered after the documents.
    pub constants: Vec<Arc<Source>>,
    /// Every `With`, in order of name. Of equal ones, the first is among the documents.
    pub variants: Vec<Arc<Source>>,
    /// The parts of models that are named and cannot be placed, each with why.
    pub refused: Vec<(String, String)>,
    /// Every file, documents too, sorted.
    pub files: Vec<String>,
    pub folders: Vec<PathBuf>,
    /// The faults of the files, and of their names.
    pub diagnostics: Vec<Diagnostic>,
    /// By file.
    imports: HashMap<String, Imported>,
}

impl Sources {
    /// Imports the files that have changed. [`list_documents`](Self::list_documents) has to come next.
    pub fn refresh(&mut self, config: &Config, files: &Files) {
        self.list_files(config, files);
        let names = imported_files(&self.files, &self.roots, &mut self.diagnostics);
        let memory = config.limits.memory;
        let budget = Budget::new(memory / WORST_GROWTH);
        let mut imports = import_all(
            names,
            (&self.files, &self.roots),
            &mut self.imports,
            config,
            files,
            &budget,
        );

        let mut parts = Vec::new();
        for name in imports.iter().flat_map(|(_, imported)| &imported.models) {
            if let Some((file, label)) = split_part(name)
                && let Some(file) = find_in(&self.files, file)
            {
                parts.push((file, label.to_owned()));
            }
        }
        sorting::ascending(&mut parts);
        parts.dedup();
        let names = parts
            .chunk_by(|one, next| one.0 == next.0)
            .filter_map(|of_file| {
                let labels = of_file.iter().map(|(_, label)| label.clone());
                Some((FileName::of_model(of_file[0].0)?, labels.collect()))
            });
        imports.extend(import_all(
            names.collect(),
            (&self.files, &self.roots),
            &mut self.imports,
            config,
            files,
            &budget,
        ));
        if budget.is_spent() {
            let message = format!(
                "the documents have more than {} bytes of text, for which the `memory` limit of {memory} has room",
                memory / WORST_GROWTH
            );
            self.diagnostics.push(Diagnostic::new(Code::Limit, message));
            imports.clear();
        }

        self.imports = imports.into_iter().collect();
    }

    fn list_files(&mut self, config: &Config, files: &Files) {
        let contents = walk(&config.assets, files, is_document, &mut |_| true);
        let roots = Roots {
            assets: config.assets.clone(),
            ..Roots::default()
        };
        #[cfg(feature = "mods")]
        let (contents, roots) = super::mod_files::with_mods(contents, roots, config, files);
        // An import may have read what is now in another place.
        if roots != self.roots {
            self.imports.clear();
        }
        (self.roots, self.files) = (roots, contents.files);
        (self.folders, self.diagnostics) = (contents.folders, contents.diagnostics);
    }

    /// Sorts the documents by name. Of two with one name, which is an error, one is kept.
    #[cfg_attr(not(feature = "mods"), expect(unused_variables))]
    pub fn list_documents(&mut self, config: &Config, words: OwnWords) {
        let mut imports = Vec::from_iter(&self.imports);
        sorting::by_key(&mut imports, |&(file, _)| file);
        let mut taken = HashMap::<String, (Arc<Source>, &str)>::default();
        self.documents.clear();
        self.constants.clear();
        self.variants.clear();
        self.refused.clear();
        let mut amends = Vec::new();
        for (file, imported) in imports {
            self.variants.extend_from_slice(&imported.variants);
            if file.ends_with(CONSTANT_ENDING) {
                self.constants.extend_from_slice(&imported.documents);
                continue;
            }
            if FileName::of_model(file).is_some() {
                self.refused.extend_from_slice(&imported.refused);
                self.documents.extend_from_slice(&imported.documents);
                continue;
            }
            self.diagnostics.extend_from_slice(&imported.diagnostics);
            let mut documents = Vec::new();
            for source in &imported.documents {
                if source.kind == DocumentKind::Data {
                    documents.extend(entries_in(source, words, &mut self.diagnostics));
                } else if source.kind == DocumentKind::Amend {
                    amends.push(source.clone());
                } else {
                    documents.push(source.clone());
                }
            }
            for source in documents {
                let rival = taken.insert(source.name.to_lowercase(), (source.clone(), file));
                self.diagnostics.extend(faults_of_name(&source, rival));
                self.documents.push(source);
            }
        }
        sorting::by(&mut self.constants, |a, b| a.name.cmp(&b.name));
        sorting::by(&mut self.variants, |a, b| a.name.cmp(&b.name));
        self.documents.extend_from_slice(&self.variants);
        sorting::by(&mut self.documents, |a, b| {
            (&a.name, a.kind).cmp(&(&b.name, b.kind))
        });
        self.documents
            .dedup_by(|later, kept| later.name == kept.name);
        for amend in amends.extract_if(.., |amend| amend.owner.is_none()) {
            let message = "an `Amend` belongs in a mod's folder, and that outside the asset root";
            self.diagnostics
                .push(Diagnostic::in_file(Code::Amend, &amend.text.path, message));
        }
        #[cfg(feature = "mods")]
        self.apply_amends(amends, &config.mods);
    }

    /// In no order.
    pub fn entity_types(&self) -> impl Iterator<Item = &super::EntityType> {
        self.imports
            .values()
            .flat_map(|imported| &imported.entity_types)
    }

    /// The files that a document was made from.
    pub fn files_of(&self, document: DocumentId) -> Vec<PathBuf> {
        let text = &self[document].text;
        let (path, is_own) = (&text.path, |source: &Arc<Source>| {
            Arc::ptr_eq(&source.text, text)
        });
        // A level's file is not the one that was imported.
        let imported = self
            .roots
            .name_of(path)
            .and_then(|file| self.imports.get(&file))
            .or_else(|| {
                self.imports
                    .values()
                    .find(|it| it.documents.iter().any(is_own))
            });
        let mut files = vec![path.clone()];
        for (other, _) in imported.into_iter().flat_map(|imported| &imported.read) {
            if other != path {
                files.push(other.clone());
            }
        }
        files
    }

    /// The files that the importers have read or looked for.
    #[cfg(feature = "mods")]
    pub fn files_read(&self) -> std::collections::BTreeSet<&PathBuf> {
        self.imports
            .values()
            .flat_map(|imported| &imported.read)
            .map(|(path, _)| path)
            .collect()
    }

    /// Why the file of a constant could not be read.
    pub fn faults_of_constant(&self, constant: &Source) -> &[Diagnostic] {
        if constant.amends.is_some() {
            return &[];
        }
        let file = find_in(&self.files, &format!("{}{CONSTANT_ENDING}", constant.name));
        &self.imports[file.expect("a constant has a file")].diagnostics
    }

    /// Why a model could not be read, which matters only if it is baked.
    pub fn faults_of_model(&self, document: DocumentId) -> &[Diagnostic] {
        let source = &self[document];
        if source.kind == DocumentKind::Model {
            &self.imports[split_part(&source.name).map_or("", |(file, _)| file)].diagnostics
        } else {
            &[]
        }
    }

    pub fn locate(&self, span: Span) -> Location {
        self[span.file].locate(span)
    }

    /// A problem with its spans as lines and columns.
    pub fn diagnose(&self, problem: Problem) -> Diagnostic {
        problem.diagnose(|span| self.locate(span))
    }
}

pub(super) fn is_document(file: &str) -> bool {
    FileName::parse(file)
        .or(FileName::of_levels(file))
        .is_some()
}

/// `rival` is an earlier document whose name is the same but for letter case, with its file.
fn faults_of_name(source: &Source, rival: Option<(Arc<Source>, &str)>) -> Vec<Diagnostic> {
    let (name, mut messages) = (&source.name, Vec::new());
    if name.contains('\\') {
        messages.push("an asset name cannot have a backslash".to_owned());
    }
    match rival {
        Some((same, other)) if same.name == *name => {
            messages.push(format!("`{other}` has the asset name `{name}` too"));
        }
        Some((_, other)) => messages.push(format!(
            "`{name}` and the name of `{other}` differ only in letter case"
        )),
        None => {}
    }
    messages
        .into_iter()
        .map(|message| Diagnostic::in_file(Code::FileName, &source.text.path, message))
        .collect()
}

/// What each file gives, which is taken from `kept` if nothing has changed.
fn import_all(
    names: Vec<(FileName<'_>, Vec<String>)>,
    (listing, roots): (&[String], &Roots),
    kept: &mut HashMap<String, Imported>,
    config: &Config,
    files: &Files,
    budget: &Budget,
) -> Vec<(String, Imported)> {
    let may_be_cached = config.cache_file().is_some_and(|cache| cache.is_file());
    let mut jobs = Vec::new();
    for (name, labels) in names {
        jobs.push((
            name,
            kept.remove(name.file).filter(|kept| kept.labels == labels),
            labels,
        ));
    }
    threads::map(jobs, |(name, kept, labels)| match kept {
        Some(kept)
            if files.are_unchanged(&kept.read)
                && kept
                    .listing
                    .is_none_or(|hash| hash == hash_of_listing(listing)) =>
        {
            for source in &kept.documents {
                budget.spend(source.text.text.len());
            }
            (name.file.to_owned(), kept)
        }
        _ => {
            let path = &roots.path_of(name.file);
            let mut import = Import {
                name,
                path,
                config,
                labels: &labels,
                listing,
                roots,
                files,
                budget,
                may_be_cached,
                result: Imported::default(),
            };
            name.importer.import(&mut import);
            let result = import.result;
            (name.file.to_owned(), Imported { labels, ..result })
        }
    })
}

impl std::ops::Index<DocumentId> for Sources {
    type Output = Source;

    fn index(&self, document: DocumentId) -> &Source {
        match document.place().checked_sub(self.documents.len()) {
            Some(place) => &self.constants[place],
            None => &self.documents[document.place()],
        }
    }
}

/// The files that are read whether or not anything names them, each as a whole.
fn imported_files<'f>(
    files: &'f [String],
    roots: &Roots,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<(FileName<'f>, Vec<String>)> {
    let mut names = Vec::new();
    for file in files {
        if let Some(name) = FileName::parse(file)
            .or_else(|| FileName::of_constant(file))
            .or_else(|| FileName::of_levels(file))
        {
            names.push((name, vec![String::new()]));
        } else if FileName::parse(&file.to_ascii_lowercase()).is_some() {
            let message = "a document's file name must end in lower case, as in `.prefab.ron`";
            diagnostics.push(Diagnostic::in_file(
                Code::FileName,
                &roots.path_of(file),
                message,
            ));
        }
    }
    names
}
