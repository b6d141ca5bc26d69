//! Components, and the names of their types.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{self, Type};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Diagnostic, Location, Note, Span};
use crate::model::value::Component;
use crate::syntax::Node;
use crate::types::SCHEMA_HINT;

impl<'a> Checker<'a> {
    /// One item of `components`, which may lack fields.
    pub fn component(&mut self, node: Node<'a>) -> Option<Component<'a>> {
        if matches!(node.name(), "" | "Param" | "Required") {
            return self.mismatch(node, "a component with its name, such as `Health(hp: 5)`");
        }
        let ty = self.component_type(node.name(), node)?;
        let content = self.component_content(node, ty)?;
        let value = self.value(content, ty, Surroundings::default());
        Some(Component { ty, value })
    }

    /// The node that is a component's value: itself, or what stands in its parentheses.
    fn component_content(&mut self, node: Node<'a>, ty: TypeIndex) -> Option<Node<'a>> {
        let is_enum = matches!(
            &self.context.types.schema[ty],
            Type::Named(definition) if matches!(definition.body, schema::Body::Enum(_))
        );
        match node.only_item() {
            Some(variant) if is_enum => Some(variant),
            None if is_enum => self.mismatch(node, &format!("`{}(Variant)`", node.name())),
            // The whole value is a parameter.
            Some(only)
                if only.argument_of("Param").is_some() && self.named_fields(ty).is_some() =>
            {
                Some(only)
            }
            _ => Some(node),
        }
    }

    /// The type of the component that `node` names as `name`.
    pub fn component_type(&mut self, name: &str, node: Node<'a>) -> Option<TypeIndex> {
        let mut candidates = self.context.types.named(name);
        if candidates.len() > 1 {
            self.report_ambiguous_component(name, node.head());
            return None;
        }
        match candidates.next().map(|only| &only.ty) {
            Some(Ok(ty)) => return Some(*ty),
            Some(Err(fault)) => self.report_faulty_component(name, node.head(), fault),
            // It may be in Rust source that could not be read, which is reported.
            None if self.context.types.is_incomplete => {}
            None => self.report_unknown_component(name, node.head()),
        }
        None
    }

    /// A fault in a component's definition is reported only if it is used, and once for a document.
    fn report_faulty_component(&mut self, name: &str, span: Span, fault: &Diagnostic) {
        if self
            .problems
            .located
            .iter()
            .any(|known| known.location == fault.location)
        {
            return;
        }
        let mut diagnostic = fault.clone();
        diagnostic.notes = vec![Note {
            message: format!("`{name}` is used here"),
            location: self.locate(span),
        }];
        self.problems.located.push(diagnostic);
    }

    fn report_unknown_component(&mut self, name: &str, span: Span) {
        let types = self.context.types;
        let hint = if types.value_names.iter().any(|value| value == name) {
            format!("`{name}` derives `SceneValue`; a component derives `SceneComponent`")
        } else {
            let names = types.components.iter().map(|known| known.name.as_str());
            let similar = self.problems.suggest(name, names);
            similar.unwrap_or_else(|| SCHEMA_HINT.to_owned())
        };
        let message = format!("no component is named `{name}`");
        self.problems
            .add(Code::UnknownComponent, span, message)
            .hint(hint);
    }

    fn report_ambiguous_component(&mut self, name: &str, span: Span) {
        let candidates = self.context.types.named(name);
        let message = format!("{} components are named `{name}`", candidates.len());
        let mut diagnostic = Diagnostic::new(Code::AmbiguousComponent, message)
            .at(Some(self.locate(span)))
            .hint("give one `#[bake(name = \"…\")]`");
        for candidate in candidates {
            if let Some(location) = &candidate.defined_at {
                diagnostic.notes.push(Note {
                    message: "one is defined here".to_owned(),
                    location: location.clone(),
                });
            }
        }
        self.problems.located.push(diagnostic);
    }

    fn locate(&self, span: Span) -> Location {
        let text = &self.context.source.text;
        text.locate(span.start as usize, span.end as usize)
    }
}
