//! Finds the members that `at`, `before` and `CarriedBy` mean, in the prefab's own tree.
//!
//! It leaves an instance with at most one override for a member, and with none for the root or for
//! what is removed with a member above it.

use scenebake_core::index::Row;
use scenebake_core::rules::path::{Hit, Path};
use scenebake_core::rules::{Hierarchy, Scope, Search};
use scenebake_core::sorting;

use super::{Flattener, Pending};
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Role, Statement};
use crate::model::explain::{self, Explanation};
use crate::model::fragment::{Attach, Fragment, IdMiss};
use crate::model::lookups::{Binding, Purpose};
use crate::model::value::Reference;
use crate::passes::check::Checker;
use crate::syntax::Node;

/// A patch, a removal or a replacement, with the row in the prefab that it is for.
#[derive(Clone, Copy)]
pub(super) struct Override<'a> {
    pub row: Row,
    pub statement: Statement<'a>,
}

impl<'a> Override<'a> {
    /// An instantiator is the patch of its prefab's root.
    pub fn of_root(instantiator: Statement<'a>) -> Self {
        Self {
            row: Row::FIRST,
            statement: instantiator,
        }
    }

    /// Whether it removes or adds objects, so that later members are not where they were.
    pub fn shifts_rows(&self) -> bool {
        self.statement.written.role != Role::Patch || self.statement.children().next().is_some()
    }

    /// The `with` of a `Replace`.
    pub fn replacement(&self) -> Option<Statement<'a>> {
        self.statement
            .children()
            .next()
            .filter(|_| self.statement.written.role == Role::Replace)
    }

    fn removes(&self, prefab: &Fragment<'_>, row: Row) -> bool {
        matches!(self.statement.written.role, Role::Remove | Role::Replace)
            && self.row <= row
            && row < prefab.object(self.row).end
    }

    fn at(&self) -> Span {
        self.statement
            .get(Field::At)
            .expect("its `at` was found")
            .span()
    }
}

/// The one of `removals`, which are in order, that drops a row of the prefab.
pub(super) fn removal_of<'a>(
    removals: &[Override<'a>],
    prefab: &Fragment<'_>,
    row: Row,
) -> Option<Statement<'a>> {
    if removals.is_empty() {
        return None;
    }
    let earlier = removals.partition_point(|removal| removal.row <= row);
    let last = removals[..earlier].last()?;
    last.removes(prefab, row).then_some(last.statement)
}

impl<'a> Flattener<'_, 'a> {
    /// The overrides of the instantiator at `root` that can be carried out, in order of row.
    pub(super) fn resolve_overrides(
        &mut self,
        instantiator: Statement<'a>,
        root: Row,
        prefab: &Fragment<'a>,
    ) -> Vec<Override<'a>> {
        let mut found = Vec::new();
        for statement in instantiator.overrides() {
            let row = statement
                .get(Field::At)
                .and_then(|at| member(self.check, at, prefab, Row::FIRST, Purpose::Override));
            if let Some(row) = row {
                found.push(Override { row, statement });
            }
            // What it would have added is missing.
            let written = statement.written;
            let is_lost = row.is_none() && !was_dropped(self.check, statement);
            if written.is_flawed || is_lost && written.role != Role::Remove {
                self.out.opaque.push(root);
                self.out.lacks_ids |= written.is_flawed || statement.children().next().is_some();
            }
        }
        sorting::by_key(&mut found, |found| found.row);

        let mut last_kept = None;
        found.retain(|&next| {
            if let Some(last) = last_kept
                && self.report_conflict(prefab, last, next)
            {
                return false;
            }
            last_kept = Some(next);
            true
        });
        found
    }

    /// The children that the patches of a placement put before a member, each after that member's row
    /// in the prefab, in order of that.
    pub(super) fn resolve_insertions(
        &mut self,
        pending: &Pending<'a>,
        prefab: &Fragment<'a>,
    ) -> Vec<(Row, Statement<'a>)> {
        let mut insertions = Vec::new();
        for patch in pending.all_patches() {
            for child in patch.statement.children() {
                let Some(node) = child.get(Field::Before) else {
                    continue;
                };
                // The patched object's own children come first, as their names may be used elsewhere.
                let start = if finds_child(node, prefab, patch.row) {
                    patch.row
                } else {
                    Row::FIRST
                };
                let Some(sibling) = member(self.check, node, prefab, start, Purpose::Override)
                else {
                    continue;
                };

                let removal = removal_of(pending.overrides.removals, prefab, sibling);
                let message = if prefab.parent(sibling) != Some(patch.row) {
                    format!(
                        "`{}` is no child of the object that gets this one",
                        prefab.path_of(sibling)
                    )
                } else if removal.is_some_and(|removal| removal.written.role == Role::Remove) {
                    "this sibling is removed".to_owned()
                } else {
                    insertions.push((sibling, child));
                    continue;
                };
                self.check
                    .problems
                    .add(Code::OverrideTarget, node.span(), message);
            }
        }
        sorting::by_key(&mut insertions, |&(sibling, _)| sibling);
        insertions
    }

    /// Returns whether an override is in conflict with the one before it.
    fn report_conflict(
        &mut self,
        prefab: &Fragment<'a>,
        last: Override<'a>,
        next: Override<'a>,
    ) -> bool {
        let (code, message) = if last.row == next.row {
            (Code::OverrideConflict, "two overrides have this target")
        } else if last.removes(prefab, next.row) {
            (
                Code::OverrideTarget,
                "this target is in a subtree that is removed or replaced",
            )
        } else {
            return false;
        };
        self.check
            .problems
            .add(code, next.at(), message)
            .note(last.at(), "the other override is here");
        true
    }
}

/// Whether a path or a `Name` is just the name of one of a row's children.
fn finds_child(node: Node<'_>, tree: &Fragment<'_>, parent: Row) -> bool {
    let Some(name) = node
        .only_item()
        .unwrap_or(node)
        .string()
        .filter(|_| !node.is_named("Id"))
    else {
        return false;
    };
    let named = tree.named(name.trim(), Scope::Subtree(parent));
    named.iter().any(|&row| tree.parent(row) == Some(parent))
}

/// Reads the `attach` of the instantiator at `root` of `tree`.
pub(super) fn attach<'a>(
    check: &mut Checker<'a>,
    node: Node<'a>,
    tree: &Fragment<'a>,
    root: Row,
) -> Option<Attach> {
    if node.is_word("Children") {
        return Some(Attach::Children);
    } else if node.is_word("Detached") {
        return Some(Attach::Detached);
    }
    let Some(carrier) = node.argument_of("CarriedBy") else {
        return check.mismatch(node, "`Children`, `Detached` or `CarriedBy(\"member\")`");
    };
    let row = member(check, carrier, tree, root, Purpose::Carrier)?;
    if !tree.is_member(row, root) {
        let message = "this object is no member of the instance";
        check.problems.add(Code::Attach, carrier.span(), message);
        return None;
    }
    Some(Attach::CarriedBy(row))
}

/// The one object below `root` that a downward path, a `Name` or an `Id` means.
fn member<'a>(
    check: &mut Checker<'a>,
    node: Node<'a>,
    tree: &Fragment<'a>,
    root: Row,
    purpose: Purpose,
) -> Option<Row> {
    let reference = check.reference(node)?;
    let code = if purpose == Purpose::Carrier {
        Code::Attach
    } else {
        Code::OverrideTarget
    };
    let found = match reference.search {
        None => by_id(check, &reference, tree, code),
        Some(Search::Name) => by_name(check, &reference, tree, root, code),
        Some(_) => by_path(check, &reference, tree, root, code),
    };
    let row = match found {
        Ok(row) => row,
        Err(Miss::Reported) => return None,
        Err(Miss::Absent(why)) => {
            if purpose == Purpose::Carrier || !blame_mods(check, reference.span, tree) {
                check
                    .problems
                    .add(code, reference.span, why.message)
                    .maybe_hint(why.hint);
            }
            return None;
        }
    };
    if row == root {
        check
            .problems
            .add(code, reference.span, "this is the root, not a member")
            .hint("the instantiator itself patches the root");
        return None;
    }

    let arena = check.arena;
    check.record(|meanings| {
        meanings.bindings.push(Binding::in_placed(
            tree,
            arena.alloc(reference),
            purpose,
            root,
            Some(row),
        ));
    });
    Some(row)
}

/// Why a text finds no member.
enum Miss {
    Absent(Explanation),
    /// Here, or as an earlier error.
    Reported,
}

/// Warns that an override is left out, if mods other than the document's own may have taken its target away.
fn blame_mods(check: &mut Checker<'_>, at: Span, tree: &Fragment<'_>) -> bool {
    let context = check.context;
    let own = context.source.owner.as_ref().map(|owner| &owner.name);
    let mut names = Vec::new();
    let mut losses = tree.amended.losses.clone();
    losses.retain(|&loss| {
        let other = context
            .catalog
            .owner_of(loss)
            .map(|owner| &owner.name)
            .filter(|&name| Some(name) != own);
        names.extend(other.map(|name| format!("`{name}`")));
        other.is_some()
    });
    if losses.is_empty() {
        return false;
    }
    names.dedup();
    let whose = own.map_or("the game".to_owned(), |name| format!("the mod `{name}`"));
    let message = format!(
        "this override of {whose} is left out, as the mod {} has taken its target away",
        names.join(" or ")
    );
    let warning = check.problems.add(Code::DroppedOverride, at, message);
    for loss in losses.into_iter().take(3) {
        warning.note(loss, "an object is removed or renamed here");
    }
    true
}

/// Whether the last problem says that a statement is left out.
fn was_dropped(check: &Checker<'_>, statement: Statement<'_>) -> bool {
    let last = check.problems.list.last();
    last.is_some_and(|last| {
        last.code == Code::DroppedOverride && statement.node().span().contains(last.span)
    })
}

fn by_id<'a>(
    check: &mut Checker<'a>,
    reference: &Reference<'a>,
    tree: &Fragment<'a>,
    code: Code,
) -> Result<Row, Miss> {
    tree.by_id(reference.text).map_err(|miss| match miss {
        IdMiss::Opaque => Miss::Reported,
        IdMiss::Ambiguous => {
            let why = explain::id_miss(&check.problems, &miss);
            check
                .problems
                .add(code, reference.span, why.message)
                .maybe_hint(why.hint);
            Miss::Reported
        }
        _ => Miss::Absent(explain::id_miss(&check.problems, &miss)),
    })
}

fn by_name<'a>(
    check: &mut Checker<'a>,
    reference: &Reference<'a>,
    tree: &Fragment<'a>,
    root: Row,
    code: Code,
) -> Result<Row, Miss> {
    let Reference { text, span, .. } = *reference;
    let prefab = &check.context.catalog[tree.document].name;
    let problems = &mut check.problems;
    let named = tree.named(text, Scope::Subtree(root));
    match named
        .strip_prefix(&[root])
        .filter(|members| !members.is_empty())
        .unwrap_or(named)
    {
        [only] => return Ok(*only),
        [first, second, ..] => {
            problems
                .add(
                    code,
                    span,
                    format!("several objects of `{prefab}` are named `{text}`"),
                )
                .note(tree.header(*first).span, "one is here")
                .note(tree.header(*second).span, "and one here")
                .hint("use a path or an `Id`");
        }
        [] if tree.hides_objects(Some(root)) => {}
        [] => {
            return Err(Miss::Absent(Explanation {
                message: format!("`{prefab}` has no member named `{text}`"),
                hint: explain::names(problems, tree, text),
            }));
        }
    }
    Err(Miss::Reported)
}

fn by_path<'a>(
    check: &mut Checker<'a>,
    reference: &Reference<'a>,
    tree: &Fragment<'a>,
    root: Row,
    code: Code,
) -> Result<Row, Miss> {
    let Reference { text, span, .. } = *reference;
    let prefab = &check.context.catalog[tree.document].name;
    let problems = &mut check.problems;
    let Some(path) = reference.path().filter(is_downward) else {
        problems.add(code, span, "expected a downward path, a `Name` or an `Id`");
        return Err(Miss::Reported);
    };
    match path.search(tree, Some(root), &|_| true) {
        Ok(Hit { target, tied: None }) => return Ok(target),
        Ok(Hit {
            target,
            tied: Some(other),
        }) => {
            let message =
                format!("`{text}` matches several objects of `{prefab}` at the same depth");
            problems
                .add(code, span, message)
                .note(tree.header(target).span, "one is here")
                .note(tree.header(other).span, "and one here")
                .hint("lengthen the path, or use an `Id`");
        }
        Err(_) if tree.hides_objects(Some(root)) => {}
        Err(_) => {
            let first_name = text.split_once('/').map_or(text, |(first, _)| first);
            let hint = if tree.is_named(root, first_name) {
                Some("a path starts below the root".to_owned())
            } else {
                explain::names(problems, tree, text)
            };
            let message = format!("`{prefab}` has no member at `{text}`");
            return Err(Miss::Absent(Explanation { message, hint }));
        }
    }
    Err(Miss::Reported)
}

fn is_downward(path: &Path<'_>) -> bool {
    path.key.is_none() && path.ancestor.is_none() && path.ups == 0
}
