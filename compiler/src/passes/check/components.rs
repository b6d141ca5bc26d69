//! Components, and the names of their types.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{self, Type};

use super::Checker;
use crate::diagnostics::{Code, Diagnostic, Note, Span};
use crate::input::config::Engine;
use crate::syntax::{Kind, Node};
use crate::types::{self, EXPORT_HINT, Form, Precedence, SCHEMA_HINT, is_bevy_component};

impl<'a> Checker<'a> {
    /// The type of one item of `components`, and the node of its value, which may lack fields.
    pub fn component(&mut self, node: Node<'a>) -> Option<(TypeIndex, Node<'a>)> {
        let is_data = self.context.source.data.is_some();
        self.named_value(
            node,
            if is_data {
                Self::value_type
            } else {
                Self::component_type
            },
        )
    }

    /// The same for any value that is written with the name of its type, which `type_of` finds.
    pub(super) fn named_value(
        &mut self,
        node: Node<'a>,
        type_of: fn(&mut Self, &str, Node<'a>) -> Option<TypeIndex>,
    ) -> Option<(TypeIndex, Node<'a>)> {
        if self.is_constant(node, None) && self.context.types.named("Const").len() == 0 {
            return self.in_constant(node, |check, content| check.named_value(content, type_of));
        }
        if matches!(node.name(), "" | "Param" | "Required") {
            let noun = if self.context.source.data.is_some() {
                "value"
            } else {
                "component"
            };
            return self.mismatch(
                node,
                &format!("a {noun} with its name, such as `Health(hp: 5)`"),
            );
        }
        let ty = type_of(self, node.name(), node)?;
        self.component = Some(node.span());
        Some((ty, self.component_content(node, ty)?))
    }

    /// The node that is a component's value: itself, or what stands in its parentheses.
    fn component_content(&mut self, node: Node<'a>, ty: TypeIndex) -> Option<Node<'a>> {
        let is_enum = matches!(
            &self.context.types.schema[ty],
            Type::Named(definition) if matches!(definition.body, schema::Body::Enum(_))
        );
        let traits = self.context.types.traits(ty);
        let has_default = traits.is_some_and(|traits| traits.default.is_some());
        match node.only_item() {
            Some(variant) if is_enum => Some(variant),
            None if has_default && node.kind() == Kind::Word => Some(node),
            None if is_enum => self.mismatch(node, &format!("`{}(Variant)`", node.name())),
            // The whole value is a parameter or a constant.
            Some(only)
                if (only.argument_of("Param").is_some() || self.is_constant(only, Some(ty)))
                    && (self.named_fields(ty).is_some()
                        || self.context.types.form(ty) == Some(&Form::Layers)
                        || self.is_shorthand(only, ty)) =>
            {
                Some(only)
            }
            _ => Some(node),
        }
    }

    /// Whether a node is, or names a constant that is, in a shorthand of a type.
    fn is_shorthand(&self, node: Node<'a>, ty: TypeIndex) -> bool {
        let content = self.context.catalog.constants.end_of(node);
        self.context
            .types
            .shorthand(ty, content.name(), content.kind())
            .is_some()
    }

    /// The type of the component that `node` names as `name`.
    pub fn component_type(&mut self, name: &str, node: Node<'a>) -> Option<TypeIndex> {
        let mut candidates = self.context.types.named(name);
        let found = if candidates.len() > 1 {
            self.instantiation(name, node)
        } else {
            candidates.next()
        };
        if found.is_none() && candidates.len() > 1 {
            self.report_ambiguous(name, node.head(), "components", &Vec::from_iter(candidates));
            return None;
        }
        if let Some(refusal) = found.and_then(|found| found.refusal.as_ref()) {
            let message = format!("a document cannot state `{name}`: {}", refusal.reason);
            self.problems
                .add(Code::Unauthorable, node.head(), message)
                .hint(&refusal.hint);
            return None;
        }
        match found.map(|only| &only.ty) {
            Some(Ok(ty)) => return Some(*ty),
            Some(Err(fault)) => self.report_faulty_component(name, node.head(), fault),
            // It may be in Rust source that could not be read, which is reported.
            None if self.context.types.is_incomplete => {}
            None => self.report_unknown_component(name, node.head()),
        }
        None
    }

    /// Of a generic reflected type's instantiations, the one for the inline value's type, or else
    /// Bevy's usual one.
    fn instantiation(&self, name: &str, node: Node<'a>) -> Option<&'a types::Component> {
        let types = self.context.types;
        let usual = match name {
            "MeshMaterial3d" => "StandardMaterial",
            "MeshMaterial2d" => "ColorMaterial",
            _ => "",
        };
        let constants = &self.context.catalog.constants;
        let inline = node
            .only_item()
            .map_or("", |inline| constants.end_of(inline).name());
        for argument in [inline, usual] {
            let wanted = format!("{name}<{argument}>");
            let is_wanted = |candidate: &&types::Component| {
                candidate
                    .ty
                    .as_ref()
                    .is_ok_and(|&ty| types.name(ty) == wanted)
            };
            if let Some(found) = types.named(name).find(is_wanted) {
                return Some(found);
            }
        }
        None
    }

    /// A fault in a component's definition is reported only if it is used, and once for a document.
    pub(super) fn report_faulty_component(&mut self, name: &str, span: Span, fault: &Diagnostic) {
        let mut diagnostic = fault.clone();
        diagnostic.notes = vec![Note {
            message: format!("`{name}` is used here"),
            location: self.locate(span),
        }];
        self.problems.add_located(diagnostic);
    }

    fn report_unknown_component(&mut self, name: &str, span: Span) {
        let types = self.context.types;
        let targets_bevy = self.context.config.engine == Some(Engine::Bevy);
        let values = types.value_types(name);
        let is_resource = |value: &&types::Component| {
            value
                .ty
                .as_ref()
                .is_ok_and(|&ty| types.traits(ty).is_some_and(|traits| traits.is_resource))
        };
        if values.iter().any(is_resource) {
            self.problems
                .add(
                    Code::UnknownComponent,
                    span,
                    format!("`{name}` is a resource, and no component"),
                )
                .hint("list it in the scene's `resources`");
            return;
        }
        let hint = if values.iter().any(|value| value.defined_at.is_some()) {
            format!("`{name}` derives `SceneValue`; a component derives `SceneComponent`")
        } else if !targets_bevy && self.problems.wants_hints() && is_bevy_component(name) {
            "it is one of Bevy's, which documents can name with the setting `engine = \"bevy\"`"
                .to_owned()
        } else {
            let names = types.components.iter().map(|known| known.name.as_str());
            let similar = self.problems.suggest(name, names);
            match similar {
                // Among Bevy's many names, one is often like that of another crate's component.
                Some(similar) if targets_bevy => format!(
                    "{similar} If it is another crate's, run the game once with `SCENEBAKE_EXPORT=1`"
                ),
                Some(similar) => similar,
                None => self.export_hint().to_owned(),
            }
        };
        let message = format!("no component is named `{name}`");
        self.problems
            .add(Code::UnknownComponent, span, message)
            .hint(hint);
    }

    pub(super) fn export_hint(&self) -> &'static str {
        if self.context.config.engine == Some(Engine::Bevy) {
            EXPORT_HINT
        } else {
            SCHEMA_HINT
        }
    }

    pub(super) fn report_ambiguous(
        &mut self,
        name: &str,
        span: Span,
        noun: &str,
        candidates: &[&types::Component],
    ) {
        let message = format!("{} {noun} are named `{name}`", candidates.len());
        let hint = if candidates.iter().all(|candidate| {
            matches!(
                candidate.precedence,
                Precedence::Derived | Precedence::Unlisted | Precedence::Example
            )
        }) {
            "give one `#[bake(name = \"…\")]`"
        } else {
            "name the one you mean with a `type` item in Rust, and use that name"
        };
        let mut diagnostic = Diagnostic::new(Code::AmbiguousComponent, message)
            .at(Some(self.locate(span)))
            .hint(hint);
        for candidate in candidates {
            if let Some(location) = &candidate.defined_at {
                diagnostic.notes.push(Note {
                    message: "one is defined here".to_owned(),
                    location: location.clone(),
                });
            }
        }
        self.problems.add_located(diagnostic);
    }
}
