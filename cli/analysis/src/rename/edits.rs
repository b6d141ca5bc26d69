//! Changes to documents' text, which touch nothing around them.

use std::collections::BTreeMap;

use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::{Code, Diagnostic, Span};
use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::import::Edit;
use scenebake_compiler::syntax::{Kind, Node};

use super::{FileEdit, Renaming, refusal};
use crate::analysis::Analysis;
use crate::levels::{LevelsFile, is_from_levels};
use crate::quoted;
use crate::tree::Tree;

#[derive(Default)]
pub(super) struct Edits {
    by_span: BTreeMap<Span, Change>,
}

#[derive(Clone)]
struct Change {
    /// What replaces the span.
    text: String,
    /// If that adds a field to an object: its name and its string, for a file that is not RON.
    addition: Option<(&'static str, String)>,
}

impl Edits {
    /// Replaces a string, or the one in `Form("…")`.
    pub fn set_string(&mut self, node: Node<'_>, text: &str) {
        let change = Change {
            text: quoted(text),
            addition: None,
        };
        self.by_span
            .insert(node.only_item().unwrap_or(node).span(), change);
    }

    /// Adds a first field with a string to an object.
    pub fn insert_field(&mut self, object: Node<'_>, name: &'static str, value: &str) {
        let field = format!("{name}: {}", quoted(value));
        self.insert_first(object, field, Some((name, value.to_owned())));
    }

    /// Adds a first field or entry to a bracket of a RON file.
    pub fn insert_item(&mut self, bracket: Node<'_>, item: &str) {
        self.insert_first(bracket, item.to_owned(), None);
    }

    /// The new field is laid out like the one that was first.
    fn insert_first(
        &mut self,
        object: Node<'_>,
        field: String,
        addition: Option<(&'static str, String)>,
    ) {
        let span = object.span();
        let (at, text) = match object.items().next() {
            Some(first) => {
                let start = first.span().start;
                let gap = gap_after(&object.text()[..(start - span.start) as usize]);
                (start, format!("{field},{gap}"))
            }
            // `Object`, without parentheses.
            None if object.kind() == Kind::Word => (span.end, format!("({field})")),
            None => (span.end - 1, field),
        };
        let change = Change { text, addition };
        let empty = Span {
            start: at,
            end: at,
            ..span
        };
        self.by_span.insert(empty, change);
    }

    /// Has a RON document without an `id` state the one that its name stands for.
    pub fn pin_document(&mut self, analysis: &Analysis<'_>, tree: &Tree<'_>) {
        let source = &analysis.sources[tree.fragment.document];
        let is_written = source.site.is_none()
            && source.importer.exporter().is_none()
            && source.kind != DocumentKind::Model;
        if is_written
            && tree.document.id.is_none()
            && let Some(node) = tree.document.whole()
        {
            let id = tree.fragment.identity.to_string();
            if source.data.as_ref().is_some_and(|part| !part.is_wrapped) {
                let span = node.span();
                self.insert(
                    Span {
                        end: span.start,
                        ..span
                    },
                    format!("Data(id: {}, value: ", quoted(&id)),
                );
                self.insert(
                    Span {
                        start: span.end,
                        ..span
                    },
                    ")".to_owned(),
                );
            } else {
                self.insert_field(node, "id", &id);
            }
        }
    }

    fn insert(&mut self, empty: Span, text: String) {
        self.by_span.insert(
            empty,
            Change {
                text,
                addition: None,
            },
        );
    }

    /// For changes to the nodes of a `Levels` file. `None` if there are none.
    pub fn into_edit_of(self, file: &LevelsFile<'_>) -> Result<Option<FileEdit>, Error> {
        let changes = self.by_span.iter();
        let edits: Vec<_> = changes.map(|(span, it)| it.as_edit(*span)).collect();
        if edits.is_empty() {
            return Ok(None);
        }
        let path = &file.text.path;
        let Some(rewritten) = file.name.importer.rewrite(&file.bytes, &file.text, &edits) else {
            return Err(Diagnostic::in_file(Code::Rename, path, "this cannot be rewritten").into());
        };
        Ok(Some(FileEdit {
            path: path.clone(),
            texts: rewritten.shown,
            count: edits.len(),
            old_bytes: file.bytes.clone(),
            new_bytes: rewritten.bytes,
        }))
    }

    /// The files as they would be, with a warning for each that is an export.
    pub fn into_renaming(self, analysis: &Analysis<'_>) -> Result<Renaming, Error> {
        let mut in_files = BTreeMap::new();
        for (span, change) in self.by_span {
            if analysis.sources[span.file].site.is_none() {
                in_files.insert(span, change);
            } else {
                in_files.extend(
                    analysis
                        .written(span)
                        .iter()
                        .map(|node| (node.span(), change.clone())),
                );
            }
        }
        // The rows of a table are documents of one file.
        let path = |span: &Span| &analysis.sources[span.file].text.path;
        let mut all = Vec::from_iter(in_files);
        all.sort_by_key(|(span, _)| (path(span), span.start, span.end));
        let mut renaming = Renaming::default();
        for changes in all.chunk_by(|(one, _), (next, _)| path(one) == path(next)) {
            add_file(&mut renaming, analysis, changes)?;
        }
        Ok(renaming)
    }
}

/// The line break and the indent that a text ends with, or else one space.
fn gap_after(text: &str) -> String {
    let space = &text[text.trim_end().len()..];
    let line_end = if space.contains("\r\n") { "\r\n" } else { "\n" };
    match space.rsplit_once('\n') {
        Some((_, indent)) => format!("{line_end}{indent}"),
        None => " ".to_owned(),
    }
}

impl Change {
    fn as_edit(&self, span: Span) -> Edit<'_> {
        let addition = self.addition.as_ref();
        Edit {
            range: span.start as usize..span.end as usize,
            text: &self.text,
            addition: addition.map(|(field, value)| (*field, value.as_str())),
        }
    }
}

/// `changes` are all those of one file, in order.
fn add_file(
    renaming: &mut Renaming,
    analysis: &Analysis<'_>,
    changes: &[(Span, Change)],
) -> Result<(), Error> {
    let (first, _) = changes[0];
    let source = &analysis.sources[first.file];
    let location = Some(analysis.sources.locate(first));
    let session = analysis.session;
    if !session
        .config()
        .has_source(&scenebake_compiler::input::files::identity(
            &source.text.path,
        ))
    {
        return Err(refusal(
            "this would edit a document of the game's, which a mod cannot",
            location,
        )
        .into());
    }
    let old_bytes = session
        .files()
        .read(&source.text.path, session.config().limits())
        .map_err(|failure| *failure)?;

    let edits: Vec<_> = changes
        .iter()
        .map(|(span, change)| change.as_edit(*span))
        .collect();
    let is_model = source.kind == DocumentKind::Model;
    let Some(rewritten) = source
        .importer
        .rewrite(&old_bytes, &source.text, &edits)
        .filter(|_| !is_model)
    else {
        let message = if is_model {
            "a model is not changed here: change it where it was made"
        } else if is_from_levels(source) {
            "a level is not changed here: change it in LDtk or Tiled"
        } else {
            "this is no node of the file, or the file cannot be rewritten"
        };
        return Err(refusal(message, location).into());
    };
    if rewritten.bytes == old_bytes {
        return Ok(());
    }

    if let Some(exporter) = source.importer.exporter() {
        let message = "the next export of this file will undo this change";
        let warning = Diagnostic::new(Code::RenameEffect, message)
            .hint(format!("make the same changes in {exporter}"))
            .at(location);
        renaming.warnings.push(warning);
    }
    renaming.edits.push(FileEdit {
        path: source.text.path.clone(),
        texts: rewritten.shown,
        count: edits.len(),
        old_bytes,
        new_bytes: rewritten.bytes,
    });
    Ok(())
}
