//! Why a search found nothing: a message, and a hint if there is one.

use scenebake_core::index::Row;
use scenebake_core::rules::decide::Absence;
use scenebake_core::rules::path::{Miss, Path};
use scenebake_core::rules::{Hierarchy, Scope};
use scenebake_core::schema::NameRule;

use crate::diagnostics::Problems;
use crate::model::fragment::{Fragment, Id, IdMiss};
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
        Absence::Name => name_miss(
            problems,
            tree,
            reference.text,
            holder,
            reference.rule,
            reference.component,
        ),
    }
}

fn name_miss(
    problems: &Problems,
    tree: &Fragment<'_>,
    name: &str,
    holder: Option<Row>,
    rule: NameRule,
    component: Option<&str>,
) -> Explanation {
    let hint = match tree.named(
        name,
        holder
            .filter(|_| rule.inside_only)
            .map_or(Scope::Everywhere, Scope::Subtree),
    ) {
        _ if name.is_empty() => Some("an unnamed object answers to no name".to_owned()),
        [] if !tree.named(name, Scope::Everywhere).is_empty() => {
            Some("one is outside the holder, and the field has `inside_only`".to_owned())
        }
        [] if name.contains('/') => {
            Some("that looks like a path, which is written as a plain string".to_owned())
        }
        [] => names(problems, tree, name),
        [only] if Some(*only) == holder && rule.skip_owner => {
            Some("only the holder has it, and the field has `skip_owner`".to_owned())
        }
        _ => Some(format!(
            "no object of that name has a `{}`",
            component.unwrap_or_default()
        )),
    };
    Explanation::new(format!("no object answers to `{name}`"), hint)
}

pub fn id_miss(problems: &Problems, miss: &IdMiss<'_, '_>) -> Explanation {
    match *miss {
        IdMiss::Unknown(tree, id) => {
            let as_name = (!id.is_empty() && !tree.named(id, Scope::Everywhere).is_empty())
                .then(|| format!("`{id}` is a name, not an id"));
            let as_key = || {
                tree.by_key(id)
                    .map(|_| format!("`{id}` is a key, not an id: write \"G:{id}\""))
            };
            Explanation::new(
                format!("no object has the id `{id}`"),
                as_name
                    .or_else(as_key)
                    .or_else(|| problems.suggest(id, tree.labels().map(|label| label.0))),
            )
        }
        IdMiss::NoInstance(id) => Explanation::new(
            format!("`{id}` places no prefab, so `/` cannot step into it"),
            Some("ids are unique in a document: name the object itself".to_owned()),
        ),
        IdMiss::Removed | IdMiss::Opaque => {
            Explanation::new("the object with this id is removed".to_owned(), None)
        }
    }
}

/// Why a piece of a path is nobody's name.
pub fn names(problems: &Problems, tree: &Fragment<'_>, path: &str) -> Option<String> {
    let name = path
        .split('/')
        .map(str::trim)
        .find(|name| !name.is_empty() && tree.named(name, Scope::Everywhere).is_empty())?;
    let as_key = tree
        .by_key(name)
        .map(|_| format!("`{name}` is a key, not a name: write \"G:{name}\""));
    let as_id = || {
        tree.ids
            .contains_key(&Id::new(name))
            .then(|| format!("`{name}` is an id, not a name: write `Id(\"{name}\")`"))
    };
    let as_copy = || numbered_copy(problems, tree, name, Scope::Everywhere);
    as_key
        .or_else(as_id)
        .or_else(as_copy)
        .or_else(|| problems.suggest(name, tree.names()))
}

fn path_miss(
    problems: &Problems,
    tree: &Fragment<'_>,
    text: &str,
    path: Path<'_>,
    miss: Miss<Row>,
) -> Explanation {
    let (key, ancestor) = (
        path.key.unwrap_or_default(),
        path.ancestor.unwrap_or_default(),
    );
    match miss {
        Miss::Key => {
            let as_name = (!tree.named(key, Scope::Everywhere).is_empty())
                .then(|| format!("`{key}` is a name, not a key: write `Name(\"{key}\")`, or give the object a `key`"));
            let hint = as_name.or_else(|| problems.suggest(key, tree.keys.keys().copied()));
            Explanation::new(
                format!("no object has the key `{key}`"),
                hint.or_else(|| {
                    Some("if another scene or the game has it, list it in `extern_keys`".to_owned())
                }),
            )
        }
        Miss::Ancestor => Explanation::new(
            format!("neither the object nor a parent is named `{ancestor}`"),
            names(problems, tree, ancestor),
        ),
        Miss::Up => Explanation::new(
            format!("`{text}` goes above the top level"),
            Some("top-level objects have no parent: find another with `Name(…)`".to_owned()),
        ),
        Miss::Names(_) | Miss::Rejected(_) => {
            let start = if let Miss::Names(start) = miss {
                start
            } else {
                None
            };
            let finds = |from: Option<Row>| {
                problems.wants_hints() && path.descend(tree, from, &|_| true).is_ok()
            };
            let parent = start
                .and_then(|start| tree.parent(start))
                .filter(|_| path.key.is_none() && path.ancestor.is_none());
            let last = path.names.rsplit('/').next().unwrap_or_default().trim();
            let as_copy = || {
                numbered_copy(
                    problems,
                    tree,
                    last,
                    start.map_or(Scope::Everywhere, Scope::Subtree),
                )
            };
            let hint = match names(problems, tree, path.names).or_else(as_copy) {
                None if parent.is_some() && finds(parent) => {
                    Some(format!("that is a sibling, not a child: write \"../{text}\""))
                }
                None if finds(None) => {
                    Some("that name is elsewhere, and a path looks only downward: `Name(…)` looks around".to_owned())
                }
                hint => hint,
            };
            Explanation::new(format!("nothing is at the path `{text}`"), hint)
        }
    }
}

/// Blender numbers the copies of an object.
fn numbered_copy(
    problems: &Problems,
    tree: &Fragment<'_>,
    name: &str,
    scope: Scope<Row>,
) -> Option<String> {
    let is_copy = |other: &&str| {
        let number = other.strip_prefix(name).and_then(|it| it.strip_prefix('.'));
        number.is_some_and(|it| it.parse::<u16>().is_ok()) && !tree.named(other, scope).is_empty()
    };
    let copy = problems
        .wants_hints()
        .then(|| tree.names().filter(is_copy).min())??;
    Some(format!(
        "did you mean `{copy}`? A `name` property gives a glTF node another name than Blender's"
    ))
}
