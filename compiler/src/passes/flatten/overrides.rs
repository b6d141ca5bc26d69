//! Finds the members that `at` and `CarriedBy` mean, in the prefab's own tree.

use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::rules::path::{Hit, Path};

use super::Flattener;
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Role, Statement};
use crate::model::explain;
use crate::model::fragment::{Attach, Fragment, IdMiss};
use crate::model::lookups::{Binding, Purpose};
use crate::model::value::{Reference, Target};
use crate::passes::check::Checker;
use crate::syntax::Node;

impl<'a> Flattener<'a> {
    /// The overrides that can be carried out, sorted by their target's row.
    pub(super) fn resolve_overrides(
        &mut self,
        instantiator: Statement<'a>,
        prefab: &Fragment<'a>,
    ) -> Vec<(Row, Statement<'a>)> {
        let mut found = Vec::new();
        for it in instantiator.overrides() {
            let target = it
                .get(Field::At)
                .and_then(|at| member(&mut self.check, at, prefab, Row::FIRST, Purpose::Override));
            found.extend(target.map(|row| (row, it)));
            // What it would have added is missing.
            if it.written.is_flawed || target.is_none() && it.written.role == Role::Patch {
                self.out.opaque.push(Row::at(self.out.objects.len() - 1));
                self.out.lacks_ids |= it.written.is_flawed || it.children().next().is_some();
            }
        }
        found.sort_by_key(|&(row, _)| row);
        let at = |it: Statement<'_>| it.get(Field::At).unwrap_or(it.node()).span();
        let (mut last, mut removed) = (None::<(Row, Span)>, None::<(Row, Span)>);
        found.retain(|&(row, it)| {
            let (code, message, other) = match (
                last.filter(|(same, _)| *same == row),
                removed.filter(|(end, _)| row < *end),
            ) {
                (Some((_, other)), _) => (
                    Code::OverrideConflict,
                    "two overrides have this target",
                    other,
                ),
                (_, Some((_, other))) => (
                    Code::OverrideTarget,
                    "this target is in a subtree that is removed",
                    other,
                ),
                _ => {
                    last = Some((row, at(it)));
                    removed = (it.written.role == Role::Remove)
                        .then_some((prefab.objects[row.place()].end, at(it)));
                    return true;
                }
            };
            self.check
                .problems
                .add(code, at(it), message)
                .note(other, "the other override is here");
            false
        });
        found
    }
}

/// Reads the `attach` of the instantiator at `root` of `tree`.
pub(super) fn attach<'a>(
    check: &mut Checker<'a>,
    node: Node<'a>,
    tree: &Fragment<'a>,
    root: Row,
) -> Option<Attach> {
    let Some(carrier) = node.argument_of("CarriedBy") else {
        let plain = [
            ("Children", Attach::Children),
            ("Detached", Attach::Detached),
        ]
        .into_iter()
        .find(|(word, _)| node.is_word(word));
        return plain
            .map(|(_, attach)| attach)
            .or_else(|| check.mismatch(node, "`Children`, `Detached` or `CarriedBy(\"member\")`"));
    };
    let row = member(check, carrier, tree, root, Purpose::Carrier)?;
    if !tree.is_member(row, root) {
        check.problems.add(
            Code::Attach,
            carrier.span(),
            "this object is no member of the instance",
        );
        return None;
    }
    Some(Attach::CarriedBy(row))
}

/// The one object below `root` that a downward path or an `Id` means.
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
    let (row, arena) = (search(check, &reference, tree, root, code)?, check.arena);
    check.record(|meanings| {
        meanings.bindings.push(Binding {
            reference: arena.alloc(reference),
            purpose,
            tree: tree.document,
            holder: root,
            target: Target::Row(row),
        })
    });
    Some(row)
}

fn search<'a>(
    check: &mut Checker<'a>,
    reference: &Reference<'a>,
    tree: &Fragment<'a>,
    root: Row,
    code: Code,
) -> Option<Row> {
    let (text, span, prefab, problems) = (
        reference.text,
        reference.span,
        &check.context.catalog[tree.document].name,
        &mut check.problems,
    );
    let path = reference.path().filter(|path| {
        *path
            == Path {
                names: path.names,
                ..Path::default()
            }
    });
    let (message, hint) = match (
        reference.search,
        path.map(|path| path.search(tree, Some(root), &|_| true)),
    ) {
        (None, _) => match tree.by_id(text) {
            Ok(row) if row != root => return Some(row),
            Ok(_) => (
                "this is the root, not a member".to_owned(),
                Some("the instantiator itself patches the root".to_owned()),
            ),
            Err(IdMiss::Opaque) => return None,
            Err(miss) => {
                let why = explain::id_miss(problems, &miss);
                (why.message, why.hint)
            }
        },
        (_, None) => ("expected a downward path or an `Id`".to_owned(), None),
        (_, Some(Ok(Hit { target, tied: None }))) if target != root => return Some(target),
        (_, Some(Ok(Hit { tied: None, .. }))) => (
            "this is the root, not a member".to_owned(),
            Some("the instantiator itself patches the root".to_owned()),
        ),
        (
            _,
            Some(Ok(Hit {
                target,
                tied: Some(other),
            })),
        ) => {
            let problem = problems.add(
                code,
                span,
                format!("`{text}` matches several objects of `{prefab}` at the same depth"),
            );
            problem
                .note(tree.header(target).span, "one is here")
                .note(tree.header(other).span, "and one here")
                .hint("lengthen the path, or use an `Id`");
            return None;
        }
        (_, Some(Err(_))) if tree.hides_objects(Some(root)) => return None,
        (_, Some(Err(_))) => {
            let as_root = tree
                .is_named(root, text.split('/').next().unwrap_or(text))
                .then(|| "a path starts below the root".to_owned());
            (
                format!("`{prefab}` has no member at `{text}`"),
                as_root.or_else(|| explain::names(problems, tree, text)),
            )
        }
    };
    problems.add(code, span, message).maybe_hint(hint);
    None
}
