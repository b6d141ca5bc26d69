//! Why a search found nothing: a message, and a hint if there is one.

use scenebake_core::index::Row;
use scenebake_core::rules::decide::Absence;
use scenebake_core::rules::path::{Miss, Path};
use scenebake_core::rules::{Hierarchy, Scope};

use crate::diagnostics::Problems;
use crate::model::fragment::{Fragment, IdMiss};
use crate::model::value::Reference;

pub const PATH_SYNTAX: &str = "a path is `[G:key] [P:name] [..]* [name]*`";
pub const AMBIGUOUS: &str = "rename one, or use `First(…)`, `Nearest(…)`, a path or an `Id`";

/// Why a search found nothing.
pub struct Explanation {
    pub message: String,
    pub hint: Option<String>,
}

impl Explanation {
    pub fn new(message: impl Into<String>, hint: Option<String>) -> Self {
        Self {
            message: message.into(),
            hint,
        }
    }
}

/// Why a path or a name finds nothing.
pub fn absence(
    problems: &Problems,
    tree: &Fragment<'_>,
    reference: &Reference<'_>,
    holder: Option<Row>,
    absence: Absence<Row>,
) -> Explanation {
    match absence {
        Absence::Syntax(error) => Explanation::new(error.to_string(), Some(PATH_SYNTAX.to_owned())),
        Absence::Path(miss) => {
            let path = reference.path().expect("only a path that parses can miss");
            path_miss(problems, tree, reference.text, path, miss)
        }
        Absence::Name => Explanation::new(
            format!("no object answers to `{}`", reference.text),
            name_hint(problems, tree, reference, holder),
        ),
    }
}

fn name_hint(
    problems: &Problems,
    tree: &Fragment<'_>,
    reference: &Reference<'_>,
    holder: Option<Row>,
) -> Option<String> {
    let Reference {
        text: name, rule, ..
    } = *reference;
    let scope = match holder {
        Some(holder) if rule.inside_only => Scope::Subtree(holder),
        _ => Scope::Everywhere,
    };
    let hint = match tree.named(name, scope) {
        _ if name.is_empty() => "an unnamed object answers to no name",
        [] if is_name(tree, name) => "one is outside the holder, and the field has `inside_only`",
        [] if name.contains('/') => "that looks like a path, which is written as a plain string",
        [] => return names(problems, tree, name),
        [only] if Some(*only) == holder && rule.skip_owner => {
            "only the holder has it, and the field has `skip_owner`"
        }
        _ => {
            let component = reference.component.unwrap_or_default();
            return Some(format!("no object of that name has a `{component}`"));
        }
    };
    Some(hint.to_owned())
}

/// Why an id finds nothing.
pub fn id_miss(problems: &Problems, miss: &IdMiss<'_, '_>) -> Explanation {
    match *miss {
        IdMiss::Unknown(tree, id) => {
            let hint = if !id.is_empty() && is_name(tree, id) {
                Some(format!("`{id}` is a name, not an id"))
            } else if tree.by_key(id).is_some() {
                Some(format!("`{id}` is a key, not an id: write \"G:{id}\""))
            } else {
                problems.suggest(id, tree.labels().map(|label| label.name))
            };
            Explanation::new(format!("no object has the id `{id}`"), hint)
        }
        IdMiss::NoInstance(id) => Explanation::new(
            format!("`{id}` places no prefab, so `/` cannot step into it"),
            Some("ids are unique in a document: name the object itself".to_owned()),
        ),
        IdMiss::Ambiguous => Explanation::new(
            "the object's prefab and mixins have several objects with this id",
            Some("use a path, or give one of them another id".to_owned()),
        ),
        IdMiss::Removed | IdMiss::Opaque => {
            Explanation::new("the object with this id is removed", None)
        }
    }
}

/// A hint for the first piece of a path that is nobody's name, if there is one.
pub fn names(problems: &Problems, tree: &Fragment<'_>, path: &str) -> Option<String> {
    let mut pieces = path.split('/').map(str::trim);
    let name = pieces.find(|name| !name.is_empty() && !is_name(tree, name))?;
    if tree.by_key(name).is_some() {
        return Some(format!("`{name}` is a key, not a name: write \"G:{name}\""));
    }
    if tree.ids.get(name).is_some() {
        return Some(format!(
            "`{name}` is an id, not a name: write `Id(\"{name}\")`"
        ));
    }
    numbered_copy(problems, tree, name, Scope::Everywhere)
        .or_else(|| problems.suggest(name, tree.names()))
}

fn path_miss(
    problems: &Problems,
    tree: &Fragment<'_>,
    text: &str,
    path: Path<'_>,
    miss: Miss<Row>,
) -> Explanation {
    let start = match miss {
        Miss::Key => {
            let key = path.key.unwrap_or_default();
            let message = format!("no object has the key `{key}`");
            return Explanation::new(message, Some(key_hint(problems, tree, key)));
        }
        Miss::Ancestor => {
            let ancestor = path.ancestor.unwrap_or_default();
            let message = format!("neither the object nor a parent is named `{ancestor}`");
            return Explanation::new(message, names(problems, tree, ancestor));
        }
        Miss::Up => {
            let message = format!("`{text}` goes above the top level");
            let hint = "top-level objects have no parent: find another with `Name(…)`";
            return Explanation::new(message, Some(hint.to_owned()));
        }
        Miss::Names(start) => start,
        Miss::Rejected(_) => None,
    };
    let hint = descent_hint(problems, tree, text, path, start);
    Explanation::new(format!("nothing is at the path `{text}`"), hint)
}

fn key_hint(problems: &Problems, tree: &Fragment<'_>, key: &str) -> String {
    if is_name(tree, key) {
        format!("`{key}` is a name, not a key: write `Name(\"{key}\")`, or give the object a `key`")
    } else if let Some(similar) = problems.suggest(key, tree.keys.keys().copied()) {
        similar
    } else {
        "if another scene or the game has it, list it in `extern_keys`".to_owned()
    }
}

/// A hint for a path whose names find nothing below `start`.
fn descent_hint(
    problems: &Problems,
    tree: &Fragment<'_>,
    text: &str,
    path: Path<'_>,
    start: Option<Row>,
) -> Option<String> {
    let last = path.names.rsplit('/').next().unwrap_or_default().trim();
    let scope = start.map_or(Scope::Everywhere, Scope::Subtree);
    let spelling =
        names(problems, tree, path.names).or_else(|| numbered_copy(problems, tree, last, scope));
    if spelling.is_some() || !problems.wants_hints() {
        return spelling;
    }

    let is_found_from = |start| path.descend(tree, start, &|_| true).is_ok();
    if path.key.is_none()
        && path.ancestor.is_none()
        && let Some(parent) = start.and_then(|start| tree.parent(start))
        && is_found_from(Some(parent))
    {
        return Some(format!(
            "that is a sibling, not a child: write \"../{text}\""
        ));
    }
    if is_found_from(None) {
        let hint = "that name is elsewhere, and a path looks only downward: `Name(…)` looks around";
        return Some(hint.to_owned());
    }
    None
}

/// A hint for a name that is there only with a number, as Blender gives the copies of an object.
fn numbered_copy(
    problems: &Problems,
    tree: &Fragment<'_>,
    name: &str,
    scope: Scope<Row>,
) -> Option<String> {
    if !problems.wants_hints() {
        return None;
    }
    let is_copy = |other: &&str| {
        let number = other
            .strip_prefix(name)
            .and_then(|rest| rest.strip_prefix('.'));
        number.is_some_and(|number| number.parse::<u16>().is_ok())
            && !tree.named(other, scope).is_empty()
    };
    let copy = tree.names().filter(is_copy).min()?;
    Some(format!(
        "did you mean `{copy}`? A `name` property gives a glTF node another name than Blender's"
    ))
}

/// Whether any object has a name.
fn is_name(tree: &Fragment<'_>, text: &str) -> bool {
    !tree.named(text, Scope::Everywhere).is_empty()
}
