//! References to objects. Each leaves a hole in its value, and an open fill.

use scenebake_core::TypeIndex;
use scenebake_core::rules::Search;
use scenebake_core::rules::path::Path;
use scenebake_core::schema::{NameRule, Type};

use super::{Checker, Surroundings};
use crate::diagnostics::Code;
use crate::model::explain::PATH_SYNTAX;
use crate::model::header::Header;
use crate::model::value::{Fill, Reference, Splice, Target};
use crate::syntax::{Kind, Node, trimmed};

/// The search that an explicit form stands for; `Some(None)` is `Id`.
pub fn form(name: &str) -> Option<Option<Search>> {
    Some(match name {
        "Id" => None,
        "Path" => Some(Search::Path),
        "Name" => Some(Search::Name),
        "First" => Some(Search::First),
        "Nearest" => Some(Search::Nearest),
        "All" => Some(Search::All),
        "Every" => Some(Search::Every),
        _ => return None,
    })
}

/// The [`form`] of a node such as `Name("…")`.
pub(super) fn form_of(node: Node<'_>) -> Option<Option<Search>> {
    node.only_item()?;
    form(node.name())
}

impl<'a> Checker<'a> {
    /// A reference in any form, with its syntax checked.
    pub fn reference(&mut self, node: Node<'a>) -> Option<Reference<'a>> {
        let (search, text) = if matches!(node.kind(), Kind::PlainString | Kind::String) {
            (Some(Search::Path), node)
        } else if let Some(text) = node.only_item()
            && let Some(search) = form(node.name())
        {
            (search, text)
        } else {
            let what = "a reference: a path, `Id(…)`, `Name(…)`, `First(…)` or `Nearest(…)`";
            return self.mismatch(node, what);
        };
        let reference = Reference {
            span: node.span(),
            search,
            text: trimmed(self.string(text)?),
            rule: NameRule::default(),
            component: None,
        };
        if search == Some(Search::Path)
            && let Err(error) = Path::parse(reference.text)
        {
            self.problems
                .add(Code::PathSyntax, text.span(), error.to_string())
                .hint(PATH_SYNTAX);
            return None;
        }
        Some(reference)
    }

    /// Reports that a reference's target lacks the component that its field asks for.
    pub fn lacks_component(&mut self, reference: &Reference<'a>, target: &Header<'a>) {
        if self.problems.is_first(Code::LacksComponent, reference.span) {
            let component = reference
                .component
                .expect("only what is asked for can be lacking");
            let message = format!("the target of `{}` has no `{component}`", reference.spell());
            self.problems
                .add(Code::LacksComponent, reference.span, message)
                .note(target.span, "the target is here");
        }
    }

    /// A reference that stands for a `ty`, which is `object` itself, an `Option` of it or a `Vec`
    /// of it.
    pub(super) fn reference_hole(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        object: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<()> {
        self.refuse_in_constant(node, "a reference")?;
        if self.context.source.data.is_some() {
            self.problems
                .add(Code::Data, node.span(), "data cannot refer to an object")
                .hint("hold its key or its name as a `String`");
            return None;
        }
        let schema = &self.context.types.schema;
        let wants_list = matches!(schema[ty], Type::List(_));
        let finds_list = form_of(node).flatten().is_some_and(Search::is_list);
        if wants_list && !finds_list {
            return self.mismatch(node, "a list of references, `All(…)` or `Every(…)`");
        } else if finds_list && !wants_list {
            return self.mismatch(node, "one reference");
        }

        let Type::Object(component) = &schema[object] else {
            unreachable!("a reference stands only for objects");
        };
        let reference = Reference {
            rule: around.rule,
            component: component.as_deref(),
            ..self.reference(node)?
        };
        self.fills.push(Fill::Reference {
            reference: self.arena.alloc(reference),
            holder: self.holder,
            target: Target::Open,
        });
        self.splice(Splice::Hole(ty, around.depth));
        Some(())
    }
}
