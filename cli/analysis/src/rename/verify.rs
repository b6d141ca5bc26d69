//! Bakes a planned rename in memory. Every reference must then find what it found before.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use scenebake_compiler::diagnostics::{Code, DocumentId, Span, settle};
use scenebake_compiler::model::value::Target;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::Guid;
use scenebake_core::index::Row;

use super::{GuidChange, Renaming, refusal};
use crate::analysis::{Analysed, Analysis, analyse};
use crate::late::Late;
use crate::tree::Tree;

/// How many entries the warning about GUIDs names.
const MOST_ENTRIES_SHOWN: usize = 8;

/// A file that a rename moves, from and to.
type Move<'m> = Option<&'m (PathBuf, PathBuf)>;

/// Plans a rename, and bakes the project as that would leave it.
pub(super) fn checked(
    session: &mut Session,
    plan: impl for<'a> FnOnce(&Analysis<'a>, &Late<'_, 'a>) -> Result<Renaming, Error> + Send,
) -> Result<Renaming, Error> {
    let before = analyse(session, |analysis| {
        let late = Late::new(analysis);
        let renaming = plan(analysis, &late)?;
        Ok((renaming, Expectations::of(analysis, &late, None)))
    })?;
    refuse_errors(
        &before.diagnostics,
        "this change needs a project without errors",
    )?;
    let (mut renaming, expectations) = before.answer;

    // The session may have unsaved text of its own, which must be there again afterwards.
    let files = session.files().clone();
    let after = try_out(session, &renaming, &expectations);
    session.restore_files(files);
    let after = after?;
    let why = "the rename would cause these errors, so nothing was changed";
    refuse_errors(&after.diagnostics, why)?;

    // A warning that was there before may now have other words and another column.
    let known: HashSet<_> = before.diagnostics.iter().map(code_and_line).collect();
    for warning in &after.diagnostics {
        if !known.contains(&code_and_line(warning)) {
            renaming.warnings.push(warning.clone());
        }
    }
    renaming.warnings.extend(after.answer.diagnostics);
    renaming.guids = after.answer.guids;
    settle(&mut renaming.warnings);
    renaming
        .warnings
        .retain(|warning| !session.config().allows(warning.code));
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

fn code_and_line(diagnostic: &Diagnostic) -> (Code, Option<(&str, u32)>) {
    let location = diagnostic.location.as_ref();
    let line = location.map(|location| (location.file.as_str(), location.line));
    (diagnostic.code, line)
}

/// Has the session see the files as a rename would leave them, and bakes.
fn try_out(
    session: &mut Session,
    renaming: &Renaming,
    expectations: &Expectations,
) -> Result<Analysed<Effects>, Error> {
    for edit in &renaming.edits {
        session.lay_over(&edit.path, Some(edit.new_bytes.clone()));
    }
    if let Some((from, to)) = &renaming.moved {
        let bytes = session.files().read(from, session.config().limits());
        session.lay_over(to, Some(bytes.map_err(|failure| *failure)?));
        session.lay_over(from, None);
    }
    let moved = renaming.moved.as_ref();
    analyse(
        session,
        |analysis| Ok(expectations.compare(analysis, moved)),
    )
}

/// The documents that can be told again after a rename, which may rewrite a `With`. Data has neither
/// references nor objects.
fn with_files<'s, 'a>(analysis: &'s Analysis<'a>) -> impl Iterator<Item = &'s Tree<'a>> {
    analysis
        .trees()
        .filter(|tree| analysis.sources[tree.fragment.document].site.is_none() && !tree.is_data)
}

fn former_path(analysis: &Analysis<'_>, document: DocumentId, moved: Move<'_>) -> PathBuf {
    let path = &analysis.sources[document].text.path;
    match moved {
        Some((from, to)) if to == path => from.clone(),
        _ => path.clone(),
    }
}

/// What a rename must keep. Rows stay as they are, whatever is renamed.
struct Expectations {
    /// By each document's file before the rename. An LDtk project has several, in order of name.
    documents: BTreeMap<PathBuf, Vec<Kept>>,
}

struct Kept {
    /// Its number in the bake that this is from.
    document: DocumentId,
    guids: Vec<Guid>,
    identity: Guid,
    /// What each binding found, in order; then what each late one will.
    searches: Vec<Searched>,
}

struct Searched {
    span: Span,
    found: Found,
}

#[derive(PartialEq)]
enum Found {
    Nothing,
    Row(Row),
    /// A hash of the rows.
    List(u128),
    /// The rows in each host, by its file.
    Foreseen(BTreeMap<PathBuf, Vec<Row>>),
}

/// What a rename changes besides the text.
#[derive(Default)]
struct Effects {
    /// An error for each entry in which a reference finds something else, and a warning if GUIDs
    /// change.
    diagnostics: Vec<Diagnostic>,
    guids: Vec<GuidChange>,
}

impl Expectations {
    fn of<'a>(analysis: &Analysis<'a>, late: &Late<'_, 'a>, moved: Move<'_>) -> Self {
        let mut foreseen = late_searches(analysis, late, moved);
        let mut documents = BTreeMap::<_, Vec<_>>::new();
        for tree in with_files(analysis) {
            let document = tree.fragment.document;
            let mut searches = bound_searches(tree);
            searches.extend(foreseen.remove(&document).unwrap_or_default());
            let kept = Kept {
                document,
                guids: tree.guids().to_vec(),
                identity: tree.fragment.identity,
                searches,
            };
            let path = former_path(analysis, document, moved);
            documents.entry(path).or_default().push(kept);
        }
        Self { documents }
    }

    fn compare(&self, analysis: &Analysis<'_>, moved: Move<'_>) -> Effects {
        let now = Self::of(analysis, &Late::new(analysis), moved);
        let mut effects = Effects::default();
        let mut lost_identity = None;
        let mut pairs = Vec::new();
        for (path, new) in &now.documents {
            pairs.extend(self.documents.get(path).into_iter().flatten().zip(new));
        }
        pairs.sort_by_key(|(_, new)| new.document);
        for (old, new) in pairs {
            let tree = &analysis[new.document];
            let mut searches = old.searches.iter().zip(&new.searches);
            if let Some((_, search)) = searches.find(|(old, new)| old.found != new.found) {
                effects
                    .diagnostics
                    .push(finds_another(analysis, tree, search));
            }
            add_guid_changes(&mut effects.guids, tree, &old.guids);
            if old.identity != new.identity {
                lost_identity.get_or_insert(old.identity);
            }
        }
        if !effects.guids.is_empty() {
            effects
                .diagnostics
                .push(guid_warning(&effects.guids, lost_identity));
        }
        effects
    }
}

fn bound_searches(tree: &Tree<'_>) -> Vec<Searched> {
    // Many holders can share one long list, so each has its hash and not a copy.
    let lists: Vec<_> = tree.fragment.lists.iter().map(|rows| hash(rows)).collect();
    let mut searches = Vec::with_capacity(tree.meanings.bindings.len());
    for binding in &tree.meanings.bindings {
        let found = match binding.target {
            Target::Open => Found::Nothing,
            Target::Row(row) => Found::Row(row),
            Target::List(list) => Found::List(lists[list.place()]),
        };
        searches.push(Searched {
            span: binding.reference.span,
            found,
        });
    }
    searches
}

fn hash(rows: &[Row]) -> u128 {
    let bytes: Vec<u8> = rows
        .iter()
        .flat_map(|row| row.get().to_le_bytes())
        .collect();
    twox_hash::XxHash3_128::oneshot(&bytes)
}

fn late_searches<'a>(
    analysis: &Analysis<'a>,
    late: &Late<'_, 'a>,
    moved: Move<'_>,
) -> HashMap<DocumentId, Vec<Searched>> {
    let mut searches = HashMap::<_, Vec<_>>::default();
    for binding in late.bindings() {
        let mut by_host = BTreeMap::new();
        for bound in late.foresee(binding) {
            let rows = analysis[bound.tree].targets(&bound.target).to_vec();
            by_host.insert(former_path(analysis, bound.tree, moved), rows);
        }
        searches.entry(binding.tree).or_default().push(Searched {
            span: binding.reference.span,
            found: Found::Foreseen(by_host),
        });
    }
    searches
}

fn finds_another(analysis: &Analysis<'_>, tree: &Tree<'_>, search: &Searched) -> Diagnostic {
    let message = format!(
        "as the rename would leave it, this would find something else in `{}`",
        tree.name
    );
    let hint = match search.found {
        Found::List(_) => {
            "a list by name needs all of its objects, and no other, to have that name"
        }
        Found::Foreseen(_) => "the game binds it, in any scene that has its key",
        Found::Nothing | Found::Row(_) => "choose another name, or refer by `Id`",
    };
    refusal(message, Some(analysis.sources.locate(search.span))).hint(hint)
}

fn add_guid_changes(changes: &mut Vec<GuidChange>, tree: &Tree<'_>, old_guids: &[Guid]) {
    for (row, old) in tree.fragment.rows().zip(old_guids) {
        let new = &tree.guids()[row.place()];
        if old != new {
            changes.push(GuidChange {
                entry: tree.name.to_owned(),
                path: tree.fragment.path_of(row),
                old: old.to_string(),
                new: new.to_string(),
            });
        }
    }
}

fn guid_warning(guids: &[GuidChange], lost_identity: Option<Guid>) -> Diagnostic {
    let message = format!(
        "GUIDs change, so saves and hot reloads will take these objects for new ones: {}",
        guids.len()
    );
    let mut warning = Diagnostic::new(Code::RenameEffect, message);
    let mut entries = guids.chunk_by(|one, next| one.entry == next.entry);
    for changes in entries.by_ref().take(MOST_ENTRIES_SHOWN) {
        let GuidChange { entry, path, .. } = &changes[0];
        let count = changes.len();
        warning
            .hints
            .push(format!("in `{entry}`, {count}, starting with `{path}`"));
    }
    let more = entries.count();
    if more > 0 {
        warning
            .hints
            .push(format!("and in {more} more entries, which `--json` lists"));
    }
    if let Some(guid) = lost_identity {
        warning.hints.push(format!(
            "to keep them, first give the document `id: \"{guid}\"`"
        ));
    }
    warning
}
