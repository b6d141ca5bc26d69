//! Changes to documents' text, which touch nothing around them, and writing them all or none.

use std::collections::BTreeMap;
use std::path::PathBuf;

use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::{Code, Diagnostic, Span};
use scenebake_compiler::import::Edit;
use scenebake_compiler::output::baked::cannot_write;
use scenebake_compiler::syntax::{Kind, Node};
use scenebake_core::file::{Durability, Replacement};

use crate::analysis::Analysis;
use crate::rename::{Renaming, refusal};

/// What replaces each span.
#[derive(Default)]
pub(super) struct Edits(BTreeMap<Span, (String, Option<Addition>)>);

/// A field that is added to an object, with its string.
type Addition = (&'static str, String);

pub struct FileEdit {
    pub path: PathBuf,
    /// The text before and after. For a glTF file, the names and properties that change.
    pub texts: [String; 2],
    /// How many places change.
    pub count: usize,
    pub(super) bytes: [Vec<u8>; 2],
}

pub(super) fn quoted(text: &str) -> String {
    ron::to_string(text).unwrap_or_default()
}

impl Edits {
    /// Replaces a string, or the one in `Form("…")`.
    pub fn set_string(&mut self, node: Node<'_>, text: &str) {
        self.0.insert(
            node.only_item().unwrap_or(node).span(),
            (quoted(text), None),
        );
    }

    /// Adds a first field to an object, laid out like the one that was first.
    pub fn insert_field(&mut self, object: Node<'_>, name: &'static str, value: &str) {
        let (field, span) = (format!("{name}: {}", quoted(value)), object.span());
        let (at, text) = match object.items().next().map(|first| first.span().start) {
            Some(first) => {
                let before = &object.text()[..(first - span.start) as usize];
                let space = &before[before.trim_end().len()..];
                let line_end = if space.contains("\r\n") { "\r\n" } else { "\n" };
                let gap = space
                    .rsplit_once('\n')
                    .map_or(" ".to_owned(), |(_, indent)| format!("{line_end}{indent}"));
                (first, format!("{field},{gap}"))
            }
            None if object.kind() == Kind::Word => (span.end, format!("({field})")),
            None => (span.end - 1, field),
        };
        self.0.insert(
            Span {
                start: at,
                end: at,
                ..span
            },
            (text, Some((name, value.to_owned()))),
        );
    }

    /// The files as they would be, with a warning for each that is an export.
    pub fn into_renaming(self, analysis: &Analysis<'_>) -> Result<Renaming, Error> {
        let mut renaming = Renaming::default();
        for edits in Vec::from_iter(&self.0).chunk_by(|a, b| a.0.file == b.0.file) {
            let (source, location) = (
                &analysis.sources[edits[0].0.file],
                Some(analysis.sources.locate(*edits[0].0)),
            );
            let edits = Vec::from_iter(edits.iter().map(|(span, (text, addition))| {
                Edit {
                    range: span.start as usize..span.end as usize,
                    text,
                    addition: addition
                        .as_ref()
                        .map(|(field, value)| (*field, value.as_str())),
                }
            }));
            let old = analysis
                .session
                .files()
                .read(&source.text.path, analysis.session.config().limits())
                .map_err(|failure| *failure)?;
            let edited = source
                .importer
                .rewrite(&old, &source.text, &edits)
                .map(|it| (it.bytes, it.shown));

            let (new, texts) = edited.ok_or_else(|| {
                refusal(
                    "this is no node of the file, or the file cannot be rewritten",
                    location.clone(),
                )
            })?;
            if new != old
                && let Some(exporter) = source.importer.exporter()
            {
                let warning = Diagnostic::new(
                    Code::RenameEffect,
                    "the next export of this file will undo the rename",
                );
                renaming.warnings.push(
                    warning
                        .hint(format!("make the same changes in {exporter}"))
                        .at(location),
                );
            }
            renaming.edits.extend((new != old).then(|| FileEdit {
                path: source.text.path.clone(),
                texts,
                count: edits.len(),
                bytes: [old, new],
            }));
        }
        Ok(renaming)
    }
}

/// Every new text is on disk before any file changes, and so is every old one, to undo with.
pub(super) fn write(edits: &[FileEdit], moved: Option<&(PathBuf, PathBuf)>) -> Result<(), Error> {
    let stage = |edit: &FileEdit| {
        if std::fs::read(&edit.path)? != edit.bytes[0] {
            return Err(std::io::Error::other("it changed during the rename"));
        } else if std::fs::metadata(&edit.path)?.permissions().readonly() {
            return Err(std::io::Error::other("it is read-only"));
        }
        let stage = |bytes: &[u8]| Replacement::stage(&edit.path, bytes, Durability::Synced);
        Ok((stage(&edit.bytes[1])?, stage(&edit.bytes[0])?))
    };
    let staged: Vec<_> = edits
        .iter()
        .map(|edit| stage(edit).map_err(|cause| cannot_write(&edit.path, cause)))
        .collect::<Result<_, _>>()?;
    let mut undo = Vec::new();
    let commit = |((new, old), edit): ((Replacement, _), &FileEdit)| {
        new.commit()
            .map(|()| undo.push((old, edit.path.clone())))
            .map_err(|cause| cannot_write(&edit.path, cause))
    };
    let relocate = |(from, to): &(PathBuf, PathBuf)| {
        let made = to.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.and_then(|()| std::fs::rename(from, to))
            .map_err(|cause| cannot_write(to, cause))
    };
    let done = staged
        .into_iter()
        .zip(edits)
        .try_for_each(commit)
        .and_then(|()| moved.map_or(Ok(()), relocate));
    done.map_err(|failure| {
        let stuck = undo
            .into_iter()
            .filter_map(|(old, path)| old.commit().err().map(|cause| cannot_write(&path, cause)));
        Error::from(
            [failure]
                .into_iter()
                .chain(stuck)
                .flat_map(|it| it.diagnostics)
                .collect::<Vec<_>>(),
        )
    })
}
