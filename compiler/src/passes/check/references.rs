//! What leaves a hole in a value: references and parameters.

use scenebake_core::TypeIndex;
use scenebake_core::codec::put_varint;
use scenebake_core::rules::Search;
use scenebake_core::rules::path::Path;
use scenebake_core::schema::Type;

use super::{Checker, Surroundings};
use crate::diagnostics::Code;
use crate::model::value::ParameterIndex;
use crate::model::value::{Fill, Reference, Splice, Target};
use crate::syntax::{Kind, Node, Number};
use crate::types::literal;

/// The search that an explicit form stands for; `Some(None)` is `Id`.
pub fn form(name: &str) -> Option<Option<Search>> {
    let searches = [
        ("Path", Search::Path),
        ("Name", Search::Name),
        ("First", Search::First),
        ("Nearest", Search::Nearest),
        ("All", Search::All),
        ("Every", Search::Every),
    ];
    if name == "Id" {
        Some(None)
    } else {
        searches
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, search)| Some(*search))
    }
}

fn form_of(node: Node<'_>) -> Option<Option<Search>> {
    node.only_item().and_then(|_| form(node.name()))
}

impl<'a> Checker<'a> {
    /// A reference in any form, with its syntax checked.
    pub fn reference(&mut self, node: Node<'a>) -> Option<Reference<'a>> {
        let (search, text) = match (node.kind(), form_of(node), node.only_item()) {
            (Kind::PlainString | Kind::String, ..) => (Some(Search::Path), node),
            (_, Some(search), Some(text)) => (search, text),
            _ => {
                return self.mismatch(
                    node,
                    "a reference: a path, `Id(…)`, `Name(…)`, `First(…)` or `Nearest(…)`",
                );
            }
        };
        let reference = Reference {
            span: node.span(),
            search,
            text: self.string(text)?.trim(),
            rule: Default::default(),
            component: None,
        };
        if let (Some(Search::Path), Err(error)) = (search, Path::parse(reference.text)) {
            self.problems
                .add(Code::PathSyntax, text.span(), error.to_string())
                .hint(crate::model::explain::PATH_SYNTAX);
            return None;
        }
        Some(reference)
    }

    /// Reports that a reference's target lacks the component that its field asks for.
    pub fn lacks_component(
        &mut self,
        reference: &Reference<'a>,
        target: &crate::model::fragment::Header<'a>,
    ) {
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

    /// A reference that stands for a `ty`, which is `object` itself, an `Option` of it or a `Vec` of it.
    pub(super) fn reference_hole(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        object: TypeIndex,
        around: Surroundings,
    ) -> Option<()> {
        let schema = &self.context.types.schema;
        let wants_list = matches!(schema[ty], Type::List(_));
        if form_of(node).flatten().is_some_and(Search::is_list) != wants_list {
            return self.mismatch(
                node,
                if wants_list {
                    "a list of references, `All(…)` or `Every(…)`"
                } else {
                    "one reference"
                },
            );
        }
        let component = if let Type::Object(component) = &schema[object] {
            component.as_deref()
        } else {
            None
        };
        let reference = Reference {
            rule: around.rule,
            component,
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

    /// The value of a parameter that reaches no field, or of a group property: its type, then the value.
    pub(super) fn literal(&mut self, node: Node<'a>, around: Surroundings) -> Option<()> {
        let ty = match (node.number(), form_of(node)) {
            (Some(Number::Integer { .. }), _) => literal::INTEGER,
            (Some(Number::Float(..)), _) => literal::FLOAT,
            (_, Some(Some(search))) if search.is_list() => literal::OBJECTS,
            (_, Some(_)) => literal::OBJECT,
            _ if node.bool().is_some() => literal::BOOL,
            _ if node.string().is_some() => literal::STRING,
            _ if node.is_word("None") => literal::UNIT,
            _ => {
                return self.mismatch(
                    node,
                    "a bool, a number, a string, `None` or a reference, as no field gives this a type",
                );
            }
        };
        let around = self.deeper(node, around)?;
        self.splice(Splice::Type(ty));
        if ty == literal::UNIT {
            put_varint(&mut self.bytes, 0u8);
            return Some(());
        }
        self.encode(node, ty, around)
    }

    pub(super) fn parameter(
        &mut self,
        name_node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings,
    ) -> Option<()> {
        let (name, span) = (self.string(name_node)?, name_node.span());
        if let Some(reason) = self.no_parameters {
            self.problems.add(Code::UnknownParameter, span, reason);
            return None;
        }
        let Some(index) = self
            .parameters
            .iter()
            .position(|parameter| parameter.name == name)
        else {
            if self.may_inherit_unknown {
                return None;
            }
            let hint = self.problems.suggest_or_list(
                name,
                "parameters",
                self.parameters.iter().map(|it| it.name),
            );
            self.problems
                .add(
                    Code::UnknownParameter,
                    span,
                    format!("the prefab has no parameter `{name}`"),
                )
                .maybe_hint(hint);
            return None;
        };
        self.fills.push(Fill::Parameter(ParameterIndex::at(index)));
        self.splice(Splice::Hole(ty, around.depth));
        if ty == literal::ANY {
            return Some(());
        }
        let (types, parameter) = (&self.context.types, &mut self.parameters[index]);
        let [(known, known_options), (used, used_options)] =
            [parameter.ty, ty].map(|ty| types.schema.without_options(ty));
        let is_first = parameter.ty == literal::ANY && !parameter.is_inherited;
        let agrees = types.canonical(known) == types.canonical(used)
            && (!parameter.is_inherited || known_options <= used_options);
        if is_first || agrees && used_options < known_options {
            (parameter.ty, parameter.typed_at) = (ty, span);
        }
        if is_first {
            parameter.rule = around.rule;
        } else if !agrees || parameter.rule != around.rule {
            let (known, used) = (types.schema.spell(parameter.ty), types.schema.spell(ty));
            let message = match agrees {
                true => format!(
                    "`{name}` reaches fields that differ in `skip_owner`, `inside_only` or `nearest`"
                ),
                false if parameter.ty == literal::ANY => {
                    format!(
                        "`{name}` reaches no field in the base, so it cannot be a `{used}` here"
                    )
                }
                false => format!("`{name}` is a `{used}` here, and a `{known}` elsewhere"),
            };
            self.problems
                .add(Code::ParameterType, span, message)
                .note(parameter.typed_at, "its type comes from here");
        }
        Some(())
    }
}
