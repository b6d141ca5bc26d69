//! Bakes a planned rename in memory. Every reference must then find what it found before.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use scenebake_core::Guid;

use super::analysis::{Analysis, Tree};
use super::late::Late;
use super::rename::{GuidChange, Renaming, refusal};
use super::{analyse, diagnostics};
use crate::diagnostics::{Code, Span};
use crate::sources::{DocumentId, Unsaved};
use crate::value::Target;
use crate::{Config, Diagnostic, Error};

pub(super) fn checked(
    config: &Config,
    plan: impl for<'a> Fn(&Analysis<'a>, &Late<'_, 'a>) -> Result<Renaming, Error> + Sync,
) -> Result<Renaming, Error> {
    let config = &config.clone().deny_warnings(false);
    let refused = |mut error: Error, why: &str| {
        error.diagnostics.retain(|it| !it.code.is_warning());
        error.diagnostics.push(refusal(why, None));
        error
    };
    let ((mut renaming, before), old) = analyse(config, |analysis| {
        let late = Late::new(analysis);
        Ok((plan(analysis, &late)?, Meanings::of(analysis, &late)))
    })?;
    let old = old.map_err(|error| refused(error, "a rename needs a project without errors"))?;
    let files = renaming
        .edits
        .iter()
        .map(|edit| (crate::crates::identity(&edit.path), edit.bytes[1].clone()))
        .collect();
    let edited = Config {
        unsaved: Unsaved {
            files,
            moved: renaming.moved.clone(),
        },
        ..config.clone()
    };
    let ((found, guids), new) = analyse(&edited, |analysis| Ok(before.compare(analysis)))?;
    renaming.guids = guids;
    let known = HashSet::from_iter(old.warnings.iter().map(|it| (it.code, line_of(it))));
    let is_old = |it: &&Diagnostic| known.contains(&(it.code, line_of(it)));
    renaming.warnings.extend(
        diagnostics(&new)
            .iter()
            .filter(|it| !is_old(it))
            .cloned()
            .chain(found),
    );
    new.map_err(|error| {
        refused(
            error,
            "the rename would cause these errors, so nothing was changed",
        )
    })?;
    crate::diagnostics::settle(&mut renaming.warnings);
    if renaming.warnings.iter().any(|it| !it.code.is_warning()) {
        return Err(refused(
            Error {
                diagnostics: renaming.warnings,
                inputs: Vec::new(),
            },
            "nothing was changed",
        ));
    }
    Ok(renaming)
}

fn former_path(analysis: &Analysis<'_>, document: DocumentId) -> PathBuf {
    analysis
        .context
        .config
        .unsaved
        .on_disk(&analysis.context.sources[document].text.path)
        .to_owned()
}

fn line_of(diagnostic: &Diagnostic) -> Option<(&str, u32)> {
    diagnostic
        .location
        .as_ref()
        .map(|it| (it.file.as_str(), it.line))
}

/// What a rename must keep, by each document's file. Rows stay as they are, whatever is renamed.
struct Meanings(BTreeMap<PathBuf, Kept>);

struct Kept {
    guids: Vec<Guid>,
    identity: Guid,
    /// What each search found, in the order of the trail; then what each late one will.
    targets: Vec<(Span, Found)>,
}

#[derive(PartialEq)]
enum Found {
    Nothing,
    Row(u32),
    /// A hash of the rows.
    List(u128),
    Foreseen(BTreeMap<PathBuf, Vec<u32>>),
}

impl Meanings {
    fn of<'a>(analysis: &Analysis<'a>, all: &Late<'_, 'a>) -> Self {
        let mut late = HashMap::<DocumentId, Vec<_>>::default();
        for binding in all.bindings() {
            let foreseen = all.foresee(binding).into_iter();
            let found = foreseen.map(|it| {
                (
                    former_path(analysis, it.tree),
                    analysis[it.tree].targets(&it.target).to_vec(),
                )
            });
            late.entry(binding.tree)
                .or_default()
                .push((binding.link.span, Found::Foreseen(found.collect())));
        }
        let kept = |tree: &Tree<'_>| {
            let hash = |rows| twox_hash::XxHash3_128::oneshot(&scenebake_core::codec::encode(rows));
            let (document, lists) = (
                tree.fragment.document,
                Vec::from_iter(tree.fragment.lists.iter().map(hash)),
            );
            let found = |target| match target {
                Target::Open => Found::Nothing,
                Target::Row(row) => Found::Row(row),
                Target::List(list) => Found::List(lists[list as usize]),
            };
            let bound = tree
                .trail
                .bindings
                .iter()
                .map(|it| (it.link.span, found(it.target)));
            let targets = bound
                .chain(late.remove(&document).unwrap_or_default())
                .collect();
            (
                former_path(analysis, document),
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
    fn compare(&self, analysis: &Analysis<'_>) -> (Vec<Diagnostic>, Vec<GuidChange>) {
        let (sources, mut found, mut guids, mut lost_identity) =
            (analysis.context.sources, Vec::new(), Vec::new(), None);
        let mut now = Self::of(analysis, &Late::new(analysis)).0;
        for tree in analysis.trees() {
            let path = &former_path(analysis, tree.fragment.document);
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
            for (row, (old, new)) in (0..)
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
    Diagnostic {
        hints,
        ..Diagnostic::new(Code::RenameEffect, message)
    }
}
