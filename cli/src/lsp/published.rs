//! The diagnostics that the client was told, and the notices that bring it up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp::PublishDiagnosticsParams as Notice;
use scenebake_compiler::Diagnostic;

use super::texts::Texts;

/// Nobody reads more, and editors slow down with them.
const MOST_IN_A_FILE: usize = 500;

#[derive(Default)]
pub struct Published {
    /// By identity: the URI under which a file's diagnostics were sent, and those. No list is empty.
    files: BTreeMap<PathBuf, (String, Vec<lsp::Diagnostic>)>,
}

impl Published {
    /// The notices after a bake. `by_file` has all diagnostics that there are.
    pub fn replace_all(
        &mut self,
        texts: &Texts,
        mut by_file: BTreeMap<PathBuf, Vec<Diagnostic>>,
    ) -> Vec<Notice> {
        for file in self.files.keys().chain(texts.open.keys()) {
            by_file.entry(file.clone()).or_default();
        }
        let mut notices = Vec::new();
        for (file, diagnostics) in by_file {
            notices.extend(self.replace(texts, &file, &diagnostics));
        }
        notices
    }

    pub fn replace(&mut self, texts: &Texts, file: &Path, all: &[Diagnostic]) -> Vec<Notice> {
        let mut locator = texts.locator();
        let shown = all.iter().take(MOST_IN_A_FILE);
        let list = shown.map(|it| locator.diagnostic(it)).collect();
        self.tell(texts, file, list)
    }

    /// The notices for a file that was opened with the text that the last bake has seen.
    pub fn repeat(&mut self, texts: &Texts, file: &Path) -> Vec<Notice> {
        let list = self.files.get(file).map(|(_, list)| list.clone());
        self.tell(texts, file, list.unwrap_or_default())
    }

    /// A file that is not open gets a notice only if its diagnostics have changed.
    fn tell(&mut self, texts: &Texts, file: &Path, list: Vec<lsp::Diagnostic>) -> Vec<Notice> {
        let uri = texts.uri(file);
        let mut notices = Vec::new();
        let mut old_list = Vec::new();
        match self.files.remove(file) {
            Some((old_uri, told)) if old_uri == uri => old_list = told,
            // The client keeps diagnostics by URI, so those under the old one would stay for ever.
            Some((old_uri, _)) => notices.push(Notice::new(old_uri.into(), None, Vec::new())),
            None => {}
        }
        if texts.open.contains_key(file) || old_list != list {
            let version = texts.version(file);
            notices.push(Notice::new(uri.clone().into(), version, list.clone()));
        }
        if !list.is_empty() {
            self.files.insert(file.to_owned(), (uri, list));
        }
        notices
    }
}
