//! What a bake with mods has to know of the bake without them, and the checks that span a whole bake with them.

use foldhash::HashSet;
use scenebake_core::codec::Bytes;
use twox_hash::XxHash3_128;

use super::{Project, Session};
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::import::DocumentKind;
use crate::input::mods::{Kit, Promise};
use crate::output::baked::Baked;
use crate::output::codegen::snake;
use crate::passes::record::Record;

impl Session {
    /// That of the last bake, which gave `baked`.
    pub fn kit(&self, baked: &Baked) -> Kit {
        let (project, types) = (&self.project, self.types());
        let mut promises = Vec::new();
        if project.config.generates_code {
            let texts = project.rust_texts();
            let is_outside_word = |letter: char| !letter.is_alphanumeric() && letter != '_';
            let words: HashSet<_> = texts
                .iter()
                .flat_map(|text| text.split(is_outside_word))
                .collect();
            for record in project.documents.records() {
                let mut promise = Promise::of(record);
                promise
                    .labels
                    .retain(|label| words.contains(snake(label).trim_start_matches("r#")));
                promises.extend(
                    (!record.kind.waits_to_be_named() && record.kind != DocumentKind::Mixin)
                        .then_some(promise),
                );
            }
        }
        Kit {
            pack_hash: XxHash3_128::oneshot(&baked.pack),
            inputs: Vec::new(),
            types: Bytes(types.to_bytes()),
            promises,
            absent_files: Vec::new(),
        }
    }
}

impl Promise {
    fn of(record: &Record) -> Self {
        let interface = &record.interface;
        Self {
            name: record.name.clone(),
            kind: record.kind.in_pack(),
            id: record.id,
            data_type: record.data_type,
            parameters: interface
                .parameters
                .iter()
                .map(|it| (it.declared.name.clone(), it.ty, it.is_required))
                .collect(),
            labels: interface
                .labels
                .iter()
                .flatten()
                .map(|label| label.name.clone())
                .collect(),
        }
    }
}

impl Project {
    fn rust_texts(&self) -> Vec<String> {
        let files = self
            .scan
            .types
            .inputs
            .iter()
            .filter(|file| file.extension().is_some_and(|it| it == "rs"));
        files
            .filter_map(|file| Some(self.files.read_text(file, &self.config.limits).ok()?.text))
            .collect()
    }

    /// Warns of the files of mods that nothing uses, and that seem to be meant as documents or as replacements.
    pub(super) fn check_unused_files(
        &self,
        records: &[&Record],
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let (listing, roots) = (&self.documents.catalog().listing, &self.sources.roots);
        if roots.in_mods.is_empty() {
            return;
        }
        let named: HashSet<_> = records.iter().flat_map(|record| &record.files).collect();
        let read = self.sources.files_read();
        for (file, (path, owner)) in roots
            .in_mods
            .iter()
            .filter(|(file, (path, _))| !named.contains(file) && !read.contains(path))
        {
            let Some(own) = file
                .strip_prefix(&owner.name)
                .and_then(|rest| rest.strip_prefix('/'))
            else {
                continue;
            };
            let hint = if own
                .to_lowercase()
                .split('.')
                .skip(1)
                .any(|part| part == "ron")
            {
                "the name of a document ends in `.amend.ron`, `.prefab.ron`, `.scene.ron`, `.data.ron`, `.value.ron` or `.levels.ron`".to_owned()
            } else if listing.has_file(own) {
                format!("to take the place of the game's file, it has to be `replace/{own}`")
            } else {
                continue;
            };
            diagnostics
                .push(Diagnostic::in_file(Code::Unread, path, "nothing uses this file").hint(hint));
        }
    }

    /// It needs a record for each document.
    pub(super) fn check_promises(&self, diagnostics: &mut Vec<Diagnostic>) {
        for promise in self.config.kit.iter().flat_map(|kit| &kit.promises) {
            let (name, document) = (
                &promise.name,
                self.documents.catalog().listing.named(&promise.name),
            );
            let broken =
                match document.and_then(|document| self.documents[document].record.as_ref()) {
                    Some(record) => self.broken_part(promise, record),
                    None => Some(format!("`{name}`, which is gone")),
                };
            if let Some(what) = broken {
                let location =
                    document.map(|document| Location::of_file(&self.sources[document].text.path));
                diagnostics.push(
                    Diagnostic::new(
                        Code::BrokenInterface,
                        format!("the game's code uses {what}"),
                    )
                    .at(location),
                );
            }
        }
    }

    fn broken_part(&self, promise: &Promise, record: &Record) -> Option<String> {
        let (name, now) = (&promise.name, Promise::of(record));
        if (now.kind, now.id, now.data_type) != (promise.kind, promise.id, promise.data_type) {
            return Some(format!(
                "`{name}`, which now has another kind, `id` or type"
            ));
        }
        let types = &self.scan.types;
        for (parameter, ty, _) in &promise.parameters {
            if !now.parameters.iter().any(|(other, other_ty, _)| {
                other == parameter && types.canonical(*other_ty) == types.canonical(*ty)
            }) {
                return Some(format!(
                    "the parameter `{parameter}` of `{name}`, which is gone or has another type"
                ));
            }
        }
        for (parameter, _, is_required) in &now.parameters {
            if *is_required
                && !promise
                    .parameters
                    .iter()
                    .any(|(old, _, was_required)| old == parameter && *was_required)
            {
                return Some(format!(
                    "`{name}` without the argument `{parameter}`, which is now required"
                ));
            }
        }
        // It has too many to list only if no mod has touched it.
        record.interface.labels.as_ref()?;
        let lost = promise
            .labels
            .iter()
            .find(|label| !now.labels.contains(label))?;
        Some(format!("the id `{lost}` of `{name}`, which is gone"))
    }
}
