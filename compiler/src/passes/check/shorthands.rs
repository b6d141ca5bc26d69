//! Replaces a shorthand with the value that it stands for. So all that follows, a patch above all, finds the value's own
//! fields.

use scenebake_core::TypeIndex;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::Type;
use scenebake_core::schema::reflected::Shorthand;
use scenebake_core::sorting;

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::syntax::{self, Builder, Kind, Node};

/// A value that was written in a shorthand.
pub(super) struct Expanded<'a> {
    /// `None` if the shorthand is misused, which is reported.
    pub node: Option<Node<'a>>,
    /// Whether only the running game can make the value, so that it starts afresh and inherits nothing.
    pub is_constructed: bool,
}

/// Builds the nodes of one expansion.
struct Expansion<'a> {
    out: Builder,
    origins: Vec<(u32, Span)>,
    written: Node<'a>,
    arguments: Vec<Node<'a>>,
}

impl<'a> Checker<'a> {
    /// `None` unless the node is in one of its type's shorthands, which may stand inside the type's name.
    pub(super) fn expanded(&mut self, node: Node<'a>, ty: TypeIndex) -> Option<Expanded<'a>> {
        let types = self.context.types;
        let Type::Named(definition) = &types.schema[ty] else {
            return None;
        };
        let is_named = self.is_named(node, definition);
        let (written, shorthand) = match node.only_item() {
            Some(inner) if is_named => (inner, types.shorthand(ty, inner.name(), inner.kind())?),
            _ if is_named && node.kind() == Kind::Tuple => (
                node,
                types
                    .shorthand(ty, "", Kind::Tuple)
                    .filter(|it| it.takes.len() > 1)?,
            ),
            _ if is_named => return None,
            _ => (node, types.shorthand(ty, node.name(), node.kind())?),
        };
        Some(Expanded {
            node: self.expand(written, shorthand),
            is_constructed: shorthand.is_constructor(),
        })
    }

    /// The surroundings of an expansion, unless a game's shorthands stand for each other in a circle.
    pub(super) fn after_shorthand(
        &mut self,
        node: Node<'a>,
        around: Surroundings<'a>,
    ) -> Option<Surroundings<'a>> {
        if around.shorthands >= VALUE_DEPTH {
            self.problems
                .add(Code::Cycle, node.head(), "this shorthand stands for itself");
            return None;
        }
        Some(Surroundings {
            shorthands: around.shorthands + 1,
            ..around
        })
    }

    fn expand(&mut self, written: Node<'a>, shorthand: &Shorthand) -> Option<Node<'a>> {
        let (count, name) = (shorthand.takes.len(), &shorthand.name);
        let is_constant = count == 0 && !shorthand.is_constructor();
        let arguments = if name.is_empty() && count == 1 {
            vec![written]
        } else {
            written.items().collect()
        };
        if is_constant && written.kind() == Kind::Tuple && !arguments.is_empty() {
            return self.mismatch(written, &format!("`{name}` alone, or with fields by name"));
        }
        if count > 0
            && (arguments.len() != count || (written.kind() == Kind::Struct && !name.is_empty()))
        {
            let types: Vec<_> = shorthand
                .takes
                .iter()
                .map(|&ty| self.context.types.schema.spell(ty))
                .collect();
            return self.mismatch(written, &format!("`{name}({})`", types.join(", ")));
        }
        let tree = syntax::parse(&shorthand.text, self.context.config.limits.nesting);
        let Some(template) = tree.faultless(&shorthand.text, written.span().file) else {
            let message = format!(
                "the schema file says that this stands for `{}`, which is not valid RON",
                shorthand.text
            );
            self.problems.add(Code::Settings, written.head(), message);
            return None;
        };

        let mut expansion = Expansion {
            out: Builder::default(),
            origins: Vec::new(),
            written,
            arguments,
        };
        if is_constant && written.kind() == Kind::Struct {
            if template.node(0).kind() != Kind::Struct {
                return self.mismatch(
                    written,
                    &format!("`{name}` alone, as it has no named fields"),
                );
            }
            expansion.add_with_fields(template.node(0));
        } else {
            expansion.add(template.node(0));
        }
        Some(expansion.out.keep_in(self.arena, &expansion.origins))
    }
}

impl Expansion<'_> {
    /// Adds a part of a shorthand's text, which stands where the shorthand is written.
    fn add(&mut self, node: Node<'_>) {
        let argument = match node.name().strip_prefix('_') {
            Some("") => Some(self.written),
            Some(number) => number
                .parse()
                .ok()
                .and_then(|number: usize| self.arguments.get(number).copied()),
            None => None,
        };
        if let Some(argument) = argument {
            return self.add_written(argument);
        }
        self.origins
            .push((self.out.position() as u32, self.written.span()));
        if node.kind().has_brackets() {
            self.out.open(node.kind(), node.name());
            for item in node.items() {
                self.add(item);
            }
            self.out.close();
        } else {
            self.out.copy(node);
        }
    }

    /// Adds a constant, with the fields that are written after its name in place of its own.
    fn add_with_fields(&mut self, constant: Node<'_>) {
        self.origins.push((0, self.written.span()));
        self.out.open(Kind::Struct, constant.name());
        for (key, value) in constant.pairs() {
            if self
                .written
                .pairs()
                .all(|(stated, _)| stated.name() != key.name())
            {
                self.add(key);
                self.add(value);
            }
        }
        for item in self.written.items() {
            self.add_written(item);
        }
        self.out.close();
    }

    /// Adds a node of the document. It and all that is in it keep their places.
    fn add_written(&mut self, node: Node<'_>) {
        let start = self.out.copy(node);
        let mut pending = vec![node];
        let first = self.origins.len();
        while let Some(inner) = pending.pop() {
            let offset = inner.bytes_in_text().start - node.bytes_in_text().start;
            self.origins.push(((start + offset) as u32, inner.span()));
            pending.extend(inner.items());
        }
        sorting::by_key(&mut self.origins[first..], |&(at, _)| at);
    }
}
