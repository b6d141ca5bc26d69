//! Checks the labels that documents name in other files. That is done in every bake, so that a
//! record need not depend on what is in those files.

use scenebake_core::sorting;

use super::Project;
use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::import::ModelFile;
use crate::passes::record::{NamedLabel, Record};

impl Project {
    pub(super) fn check_labels(&self, entries: &[&Record], diagnostics: &mut Vec<Diagnostic>) {
        let mut all: Vec<_> = entries.iter().flat_map(|record| &record.labels).collect();
        sorting::by_key(&mut all, |&named| &named.file);
        // A model is no document, and may be far larger than one.
        let mut limits = self.config.limits;
        limits.file_size = u64::MAX;
        let hints = Problems::default();
        for named in all.chunk_by(|one, next| one.file == next.file) {
            let file = &named[0].file;
            let path = self.sources.roots.path_of(file);
            let read = self.files.read(&path, &limits);
            let model = match read.and_then(|bytes| ModelFile::read(&path, &bytes)) {
                Ok(model) => model,
                Err(failure) => {
                    diagnostics.push(failure.at(Some(named[0].location.clone())));
                    continue;
                }
            };
            let listing = &self.documents.catalog().listing;
            for message in
                model.missing_companions(file, |companion| listing.file(companion).is_some())
            {
                diagnostics.push(Diagnostic::in_file(Code::MissingFile, &path, message));
            }
            let labels = model.labels();
            for NamedLabel {
                label,
                location,
                material_at,
                ..
            } in named
            {
                let materials = model.materials_at(material_at);
                let (known, noun, message) = match &materials {
                    Some(names) => (
                        names,
                        "materials",
                        format!("`{file}` has no material `{label}` at or below this node"),
                    ),
                    None => (
                        &labels,
                        "labels",
                        format!("`{file}` has nothing with the label `{label}`"),
                    ),
                };
                if !known.contains(label) {
                    let mut diagnostic =
                        Diagnostic::new(Code::MissingFile, message).at(Some(location.clone()));
                    if let Some(hint) =
                        hints.suggest_or_list(label, noun, known.iter().map(String::as_str))
                    {
                        diagnostic = diagnostic.hint(hint);
                    }
                    diagnostics.push(diagnostic);
                }
            }
        }
    }
}
