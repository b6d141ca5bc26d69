//! What each crate of a package gets: the entries whose components it has, as a pack and as code.

use foldhash::{HashMap, HashSet};

use super::Project;
use crate::diagnostics::{Code, Diagnostic, Location};
use crate::output::baked::ForCrate;
use crate::output::codegen::{self, View};
use crate::passes::link::link;
use crate::passes::record::Record;
use crate::types::Home;

impl Project {
    /// The entries that a crate can load. Each that is left out for its own sake gets a warning.
    pub(super) fn entries_for<'r>(
        &self,
        home: &Home,
        all: &[&'r Record],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<&'r Record> {
        let mut lacking = HashMap::default();
        for component in self
            .scan
            .types
            .components
            .iter()
            .chain(&self.scan.types.values)
        {
            let is_elsewhere = !component.programs.is_empty()
                && !component.programs.iter().any(|&program| home.has(program));
            if let (true, Ok(ty)) = (is_elsewhere, &component.ty) {
                lacking.insert(*ty, component);
            }
        }
        if lacking.is_empty() || home.is_library || !home.includes_assets {
            return all.to_vec();
        }

        let mut pending = Vec::new();
        let mut namers = HashMap::<&str, Vec<&str>>::default();
        for record in all {
            if let Some(component) = record
                .components
                .iter()
                .chain(&record.resources)
                .find_map(|ty| lacking.get(ty))
            {
                let message = format!(
                    "`{}` is left out of the pack of `{}`, as only another crate of the package has `{}`",
                    record.name, home.name, component.name
                );
                let document = self.documents.catalog().listing.named(&record.name);
                let location = document.map(|it| Location::of_file(&self.sources[it].text.path));
                diagnostics.push(Diagnostic::new(Code::LeftOut, message).at(location));
                pending.push(record.name.as_str());
            }
            for needed in record.prefabs.iter().chain(&record.layers) {
                namers.entry(needed).or_default().push(&record.name);
            }
        }
        let mut left_out = HashSet::default();
        while let Some(name) = pending.pop() {
            if left_out.insert(name) {
                pending.extend(namers.get(name).into_iter().flatten());
            }
        }
        let mut entries = all.to_vec();
        entries.retain(|record| !left_out.contains(record.name.as_str()));
        entries
    }

    pub(super) fn generate_code(
        &self,
        home: usize,
        entries: &[&Record],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        if !self.config.generates_code {
            return None;
        }
        let shown = codegen::shown_of(entries);
        let mut kept = self.code.lock().expect("no bake follows a panic");
        if let Some((_, code)) = kept.get(&home).filter(|(earlier, _)| *earlier == shown) {
            return Some(code.clone());
        }
        let (view, faults) = (
            View {
                types: &self.scan.types,
                home,
            },
            diagnostics.len(),
        );
        let code = codegen::generate(&self.config, &self.sources, view, entries, diagnostics);
        if diagnostics.len() == faults {
            kept.insert(home, (shown, code.clone()));
        }
        Some(code)
    }

    pub(super) fn link(&self, entries: &[&Record]) -> Vec<u8> {
        let linked = if self.config.is_dry { &[] } else { entries };
        link(&self.config, &self.scan.types, linked)
    }

    /// The outputs for each crate with an `include_assets!` but the game's.
    pub(super) fn for_other_crates(&self, all: &[&Record]) -> Vec<ForCrate> {
        let mut outputs = Vec::new();
        for (index, home) in self.scan.types.homes.iter().enumerate().skip(1) {
            // The faults of the entries are reported for the game.
            let entries = self.entries_for(home, all, &mut Vec::new());
            if let Some(code) = self.generate_code(index, &entries, &mut Vec::new()) {
                outputs.push(ForCrate {
                    name: home.name.clone(),
                    pack: self.link(&entries),
                    code,
                });
            }
        }
        outputs
    }
}
