//! Bakes a planned rename in memory. Every reference must then find what it found before.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::diagnostics::{Code, Span};
use scenebake_compiler::model::value::Target;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::Guid;
use scenebake_core::index::Row;

use crate::analysis::{Analysis, Tree};
use crate::late::Late;
use crate::rename::{GuidChange, Renaming, refusal};
use crate::{analyse, diagnostics};

/// A file that a rename moves, from and to.
type Move<'m> = Option<&'m (PathBuf, PathBuf)>;

/// Plans a rename, and bakes the project as that would leave it.
pub(super) fn checked(
    session: &mut Session,
    plan: impl for<'a> FnOnce(&Analysis<'a>, &Late<'_, 'a>) -> Result<Renaming, Error> + Send,
) -> Result<Renaming, Error> {
    let ((mut renaming, before), old) = analyse(session, |analysis| {
        let late = Late::new(analysis);
        Ok((
            plan(analysis, &late)?,
            Expectations::of(analysis, &late, None),
        ))
    })?;
    let old = diagnostics(&old);
    refuse_errors(old, "a rename needs a project without errors")?;

    // The session may have unsaved text of its own, which must be there again afterwards.
    let files = session.files().clone();
    let tried = lay_over(session, &renaming).and_then(|()| {
        analyse(session, |analysis| {
            Ok(before.compare(analysis, renaming.moved.as_ref()))
        })
    });
    session.restore_files(files);
    let ((found, guids), new) = tried?;
    let new = diagnostics(&new);
    refuse_errors(
        new,
        "the rename would cause these errors, so nothing was changed",
    )?;

    let known = HashSet::from_iter(old.iter().map(|warning| (warning.code, line_of(warning))));
    for warning in new {
        if !known.contains(&(warning.code, line_of(warning))) {
            renaming.warnings.push(warning.clone());
        }
    }
    renaming.warnings.extend(found);
    renaming.guids = guids;
    scenebake_compiler::diagnostics::settle(&mut renaming.warnings);
    refuse_errors(&renaming.warnings, "nothing was changed")?;
    Ok(renaming)
}

fn refuse_errors(diagnostics: &[Diagnostic], why: &str) -> Result<(), Error> {
    let mut errors = diagnostics.to_vec();
    errors.retain(|diagnostic| !diagnostic.code.is_warning());
    if errors.is_empty() {
        return Ok(());
    }
    errors.push(refusal(why, None));
    Err(errors.into())
}

/// Has the session see the files as a rename would leave them.
fn lay_over(session: &mut Session, renaming: &Renaming) -> Result<(), Error> {
    for edit in &renaming.edits {
        session.lay_over(&edit.path, Some(edit.bytes[1].clone()));
    }
    if let Some((from, to)) = &renaming.moved {
        let bytes = session.files().read(from, session.config().limits());
        session.lay_over(to, Some(bytes.map_err(|failure| *failure)?));
        session.lay_over(from, None);
    }
    Ok(())
}

fn former_path(analysis: &Analysis<'_>, document: DocumentId, moved: Move<'_>) -> PathBuf {
    let path = &analysis.sources[document].text.path;
    match moved {
        Some((from, to)) if to == path => from.clone(),
        _ => path.clone(),
    }
}

fn line_of(diagnostic: &Diagnostic) -> Option<(&str, u32)> {
    diagnostic
        .location
        .as_ref()
        .map(|it| (it.file.as_str(), it.line))
}

/// What a rename must keep, by each document's file. Rows stay as they are, whatever is renamed.
struct Expectations(BTreeMap<PathBuf, Kept>);

struct Kept {
    guids: Vec<Guid>,
    identity: Guid,
    /// What each search found, in the order of the meanings; then what each late one will.
    targets: Vec<(Span, Found)>,
}

#[derive(PartialEq)]
enum Found {
    Nothing,
    Row(Row),
    /// A hash of the rows.
    List(u128),
    Foreseen(BTreeMap<PathBuf, Vec<Row>>),
}

impl Expectations {
    fn of<'a>(analysis: &Analysis<'a>, all: &Late<'_, 'a>, moved: Move<'_>) -> Self {
        let mut late = HashMap::<DocumentId, Vec<_>>::default();
        for binding in all.bindings() {
            let foreseen = all.foresee(binding).into_iter();
            let found = foreseen.map(|it| {
                (
                    former_path(analysis, it.tree, moved),
                    analysis[it.tree].targets(&it.target).to_vec(),
                )
            });
            late.entry(binding.tree)
                .or_default()
                .push((binding.reference.span, Found::Foreseen(found.collect())));
        }
        let kept = |tree: &Tree<'_>| {
            let hash = |rows: &Vec<Row>| {
                let bytes: Vec<u8> = rows
                    .iter()
                    .flat_map(|row| row.get().to_le_bytes())
                    .collect();
                twox_hash::XxHash3_128::oneshot(&bytes)
            };
            let (document, lists) = (
                tree.fragment.document,
                Vec::from_iter(tree.fragment.lists.iter().map(hash)),
            );
            let found = |target| match target {
                Target::Open => Found::Nothing,
                Target::Row(row) => Found::Row(row),
                Target::List(list) => Found::List(lists[list.place()]),
            };
            let bound = tree
                .meanings
                .bindings
                .iter()
                .map(|it| (it.reference.span, found(it.target)));
            let targets = bound
                .chain(late.remove(&document).unwrap_or_default())
                .collect();
            (
                former_path(analysis, document, moved),
                Kept {
                    guids: tree.guids().to_vec(),
                    identity: tree.fragment.identity,
                    targets,
                },
            )
        };
        Self(analysis.trees().map(kept).collect())
    }

    /// An error for each entry in which a reference finds something else now, a warning if GUIDs change, and those.
    fn compare(
        &self,
        analysis: &Analysis<'_>,
        moved: Move<'_>,
    ) -> (Vec<Diagnostic>, Vec<GuidChange>) {
        let (sources, mut found, mut guids, mut lost_identity) =
            (analysis.sources, Vec::new(), Vec::new(), None);
        let mut now = Self::of(analysis, &Late::new(analysis), moved).0;
        for tree in analysis.trees() {
            let path = &former_path(analysis, tree.fragment.document, moved);
            let (Some(old), Some(new)) = (self.0.get(path), now.remove(path)) else {
                continue;
            };
            if let Some((_, (span, kind))) = old
                .targets
                .iter()
                .zip(&new.targets)
                .find(|(old, new)| old.1 != new.1)
            {
                let message = format!(
                    "as the rename would leave it, this would find something else in `{}`",
                    tree.name
                );
                let hint = match kind {
                    Found::List(_) => {
                        "a list by name needs all of its objects, and no other, to have that name"
                    }
                    Found::Foreseen(_) => "the game binds it, in any scene that has its key",
                    Found::Nothing | Found::Row(_) => "choose another name, or refer by `Id`",
                };
                found.push(refusal(message, Some(sources.locate(*span))).hint(hint));
            }
            for (row, (old, new)) in tree
                .fragment
                .rows()
                .zip(old.guids.iter().zip(&new.guids))
                .filter(|(_, (old, new))| old != new)
            {
                let (entry, path) = (tree.name.to_owned(), tree.fragment.path_of(row));
                guids.push(GuidChange {
                    entry,
                    path,
                    old: old.to_string(),
                    new: new.to_string(),
                });
            }
            lost_identity =
                lost_identity.or((old.identity != new.identity).then_some(old.identity));
        }
        found.extend((!guids.is_empty()).then(|| guid_warning(&guids, lost_identity)));
        (found, guids)
    }
}

fn guid_warning(guids: &[GuidChange], lost_identity: Option<Guid>) -> Diagnostic {
    let message = format!(
        "GUIDs change, so saves and hot reloads will take these objects for new ones: {}",
        guids.len()
    );
    let entries = Vec::from_iter(guids.chunk_by(|a, b| a.entry == b.entry));
    let summary = |all: &&[GuidChange]| {
        format!(
            "in `{}`, {}, starting with `{}`",
            all[0].entry,
            all.len(),
            all[0].path
        )
    };
    let rest = (entries.len() > 8).then(|| {
        format!(
            "and in {} more entries, which `--json` lists",
            entries.len() - 8
        )
    });
    let remedy =
        lost_identity.map(|guid| format!("to keep them, first give the document `id: \"{guid}\"`"));
    let hints = entries
        .iter()
        .take(8)
        .map(summary)
        .chain(rest)
        .chain(remedy)
        .collect();
    let mut warning = Diagnostic::new(Code::RenameEffect, message);
    warning.hints = hints;
    warning
}
