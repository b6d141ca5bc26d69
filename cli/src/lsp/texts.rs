//! The files as the client has them, and locations and diagnostics in those.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use scenebake_compiler::input::files::identity;
use scenebake_compiler::{Diagnostic, Location};

use super::places::Lines;
use super::uris::ClientFolders;

pub struct OpenFile {
    /// As the client spells it.
    pub uri: String,
    pub text: String,
    pub version: Option<i32>,
}

/// Files go by their identity here.
#[derive(Default)]
pub struct Texts {
    pub open: BTreeMap<PathBuf, OpenFile>,
    pub folders: ClientFolders,
}

impl Texts {
    pub fn uri(&self, file: &Path) -> String {
        match self.open.get(file) {
            Some(open) => open.uri.clone(),
            None => self.folders.uri_of(file),
        }
    }

    pub fn version(&self, file: &Path) -> Option<i32> {
        self.open.get(file)?.version
    }

    /// A file's text as the client has it, or would read it.
    pub fn lines(&self, file: &Path) -> Lines {
        if let Some(open) = self.open.get(file) {
            return Lines::new(open.text.clone());
        }
        let text = std::fs::read_to_string(file).unwrap_or_default();
        Lines::new(text.trim_start_matches('\u{feff}').to_owned())
    }

    pub fn locator(&self) -> Locator<'_> {
        Locator {
            texts: self,
            files: HashMap::new(),
        }
    }
}

/// Puts the compiler's locations into the protocol's words. It reads each file once, however many
/// locations are in it.
pub struct Locator<'t> {
    texts: &'t Texts,
    /// The URI and the text of each file, by the name that locations give it.
    files: HashMap<String, (String, Lines)>,
}

impl Locator<'_> {
    pub fn location(&mut self, location: &Location) -> lsp::Location {
        let known = self.files.entry(location.file.clone());
        let (uri, lines) = known.or_insert_with(|| {
            let file = identity(location.file.as_ref());
            (self.texts.uri(&file), self.texts.lines(&file))
        });
        lsp::Location::new(uri.clone().into(), lines.range_of(location))
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) -> lsp::Diagnostic {
        let mut message = diagnostic.message.clone();
        let mut range = lsp::Range::default();
        if let Some(location) = &diagnostic.location {
            range = self.location(location).range;
            if location.node.is_some() {
                message += &format!("\nin {location}");
            }
        }
        for hint in &diagnostic.hints {
            message += &format!("\nhelp: {hint}");
        }
        let mut notes = Vec::new();
        for note in &diagnostic.notes {
            notes.push(lsp::DiagnosticRelatedInformation::new(
                self.location(&note.location),
                note.message.clone(),
            ));
        }
        lsp::Diagnostic {
            range,
            severity: Some(if diagnostic.code.is_warning() {
                lsp::DiagnosticSeverity::Warning
            } else {
                lsp::DiagnosticSeverity::Error
            }),
            code: Some(diagnostic.code.to_string().into()),
            source: Some("scenebake".into()),
            message: message.into(),
            related_information: Some(notes),
            ..Default::default()
        }
    }
}
