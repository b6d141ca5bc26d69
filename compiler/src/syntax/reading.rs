//! Takes nodes apart as the lists and structs that a reader expects, and reports those that are none.

use scenebake_core::index_type;

use super::{Items, Kind, Node, Syntax};
use crate::diagnostics::{Code, Problem, Problems, Span};

index_type! {
    /// A node's place in its document's syntax. Unlike a [`Node`], it can be kept next to that.
    pub struct NodeIndex;
}

impl NodeIndex {
    pub fn node<'a>(self, syntax: &'a Syntax<'a>) -> Node<'a> {
        syntax.node(self.get())
    }

    /// Where the field that has this value is named. A key is the node before its value.
    pub fn key_span(self, syntax: &Syntax<'_>) -> Span {
        syntax.node(self.get() - 1).span()
    }
}

/// Reports that a node is not what it should be, unless it is an error already.
pub fn expected<'p>(
    problems: &'p mut Problems,
    node: Node<'_>,
    what: &str,
) -> Option<&'p mut Problem> {
    if node.kind() == Kind::Error {
        return None;
    }
    let message = format!("expected {what}, found {}", node.describe());
    Some(problems.add(Code::WrongType, node.head(), message))
}

/// The items of a list that may be omitted. What is no list is reported, and has none.
pub fn list_items<'a>(problems: &mut Problems, list: Option<Node<'a>>) -> Items<'a> {
    match list {
        Some(node) if node.kind() == Kind::List => return node.items(),
        Some(node) => _ = expected(problems, node, "a list"),
        None => {}
    }
    Items::NONE
}

/// The values of a struct whose name is `kind`, in the order of `names`. `None` if it has others.
pub fn named_values<'a, const N: usize>(
    node: Node<'a>,
    kind: &str,
    names: &[&str; N],
    problems: &mut Problems,
) -> Option<[Option<Node<'a>>; N]> {
    let stated = read_fields(node, kind, names, problems).filter(|stated| !stated.has_unknown)?;
    Some(stated.values.map(|value| Some(value?.node(node.syntax))))
}

/// The fields that a node states.
pub struct StatedFields<const N: usize> {
    /// In the order of the names that were asked for.
    pub values: [Option<NodeIndex>; N],
    pub has_unknown: bool,
}

/// Reads a struct whose name, which may be left out, is `kind`.
pub fn read_fields<const N: usize>(
    node: Node<'_>,
    kind: &str,
    names: &[&str; N],
    problems: &mut Problems,
) -> Option<StatedFields<N>> {
    let has_fields = node.kind() == Kind::Struct || node.is_empty_tuple() || node.is_word(kind);
    if !has_fields || !(node.name().is_empty() || node.name() == kind) {
        let problem = expected(problems, node, &format!("`{kind}(…)`"))?;
        if let ("Scene", "Prefab") | ("Prefab", "Scene") = (kind, node.name()) {
            let noun = kind.to_lowercase();
            problem.hint(format!("the file's name says that it is a {noun}"));
        }
        return None;
    }

    let mut stated = StatedFields {
        values: [None::<NodeIndex>; N],
        has_unknown: false,
    };
    for (key, value) in node.pairs() {
        let name = key.name();
        let Some(field) = place_among(names, name) else {
            let hint = problems.suggest_or_list(name, "fields", names.iter().copied());
            let message = format!("`{kind}` has no field `{name}`");
            problems
                .add(Code::UnknownField, key.span(), message)
                .maybe_hint(hint);
            stated.has_unknown = true;
            continue;
        };
        if let Some(first) = stated.values[field] {
            let message = format!("`{name}` is given twice");
            problems
                .add(Code::Repeated, key.span(), message)
                .note(first.key_span(node.syntax), "first here");
        } else {
            stated.values[field] = Some(NodeIndex::new(value.index));
        }
    }
    Some(stated)
}

fn place_among(names: &[&str], name: &str) -> Option<usize> {
    let (name, mut place) = (name.as_bytes(), 0);
    while place < names.len() {
        let known = names[place].as_bytes();
        if known.len() == name.len() && known[0] == name[0] && known == name {
            return Some(place);
        }
        place += 1;
    }
    None
}
