//! A prefab's own parameters, group properties and `attach`.
//!
//! Parameters are declared before any value is checked, and finished after all are. That leaves
//! each with its type and its default, and no default that depends on itself.

use scenebake_core::index::Row;
use scenebake_core::schema::NameRule;

use super::arguments::NamedNode;
use super::{Filler, Flattener, overrides};
use crate::diagnostics::Code;
use crate::import::DocumentKind;
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Fragment, Parameter, RootFields, VectorForm};
use crate::model::graph::parameter_order;
use crate::model::value::{Fill, ParameterIndex, Value};
use crate::passes::check::{Checker, Surroundings};
use crate::syntax::Node;
use crate::types::literal;

impl<'a> Flattener<'_, 'a> {
    /// The prefab that the document is a variant of.
    fn base(&self) -> Option<&'a Fragment<'a>> {
        self.out.is_variant.then(|| self.out.placements[0].prefab)
    }

    /// Makes the parameters known, without types yet, and returns the defaults that the document
    /// states.
    pub(super) fn declare_parameters(&mut self) -> Vec<(ParameterIndex, Node<'a>)> {
        let mut defaults = Vec::new();
        self.check.no_parameters = match self.check.context.source.kind {
            DocumentKind::Scene => Some("a scene has no parameters"),
            DocumentKind::Data => Some("data has no parameters"),
            _ => None,
        };
        if self.check.no_parameters.is_some() {
            return defaults;
        }
        if self.check.context.source.site.is_some() {
            self.check.no_parameters =
                Some("a `Param` cannot stand in a `With`, which is baked once for all instances");
        }
        self.inherit_parameters();
        for NamedNode { name, span, node } in
            self.check.named_nodes(self.document.params_or_layers())
        {
            let next = self.check.parameters.len();
            let place = *self.check.parameter_places.entry(name).or_insert(next);
            if let Some(first) = self.check.parameters.get(place) {
                let message = format!("the base has the parameter `{name}` already");
                self.check
                    .problems
                    .add(Code::Redeclared, span, message)
                    .note(first.span, "declared here")
                    .hint("to change its default, give it in the root's `args`");
                continue;
            }
            if !node.is_word("Required") {
                defaults.push((ParameterIndex::at(self.check.parameters.len()), node));
            }
            self.check.parameters.push(Parameter {
                name,
                span,
                ty: literal::ANY,
                typed_at: span,
                rule: NameRule::default(),
                vector: VectorForm::Plain,
                is_inherited: false,
                default: None,
                reaches_component: false,
                is_from_faulty: None,
            });
        }
        defaults
    }

    fn inherit_parameters(&mut self) {
        let Some(base) = self.base() else {
            self.check.may_inherit_unknown = self.document.root().placed().is_some();
            return;
        };
        for (place, &parameter) in base.parameters.iter().enumerate() {
            self.check.parameter_places.insert(parameter.name, place);
            self.check.parameters.push(Parameter {
                is_inherited: true,
                reaches_component: false,
                ..parameter
            });
        }
    }

    /// Completes the prefab's own instance, and notes what its placements copy.
    pub(super) fn finish_prefab(&mut self) {
        if self.out.is_scene {
            return;
        }
        self.out.parameters = std::mem::take(&mut self.check.parameters);
        self.check.parameter_places.clear();
        self.break_cycles();
        self.note_what_reaches_components();

        self.out.prepare_for_placing();
        if !self.out.is_placed_scene {
            self.group_properties();
        }

        let root = self.document.root();
        self.out.root_fields = self
            .root_fields(root)
            .over(self.base().map(|base| base.root_fields).unwrap_or_default());
        if let Some(node) = root.get(Field::Attach)
            && let Some(attach) = overrides::attach(self.check, node, &self.out, Row::FIRST)
        {
            self.out.instances[0].attach = attach;
            self.out.instances[0].attach_span = node.span();
        }
    }

    fn root_fields(&self, root: Statement<'a>) -> RootFields {
        let mut fields = RootFields::default();
        for field in Field::PLAIN {
            fields.stated |= u32::from(root.written.states(field)) << field as u32;
        }
        let position = root
            .get(Field::Position)
            .map(|node| self.check.context.catalog.constants.end_of(node));
        fields.lacks_z =
            position.is_some_and(|node| Checker::is_short_vector(node, VectorForm::Position));
        fields
    }

    /// A variant's arguments are defaults that can use parameters, and so perhaps themselves.
    fn break_cycles(&mut self) {
        for cycle in parameter_order(&self.out).cycles {
            let last = cycle.last().expect("a cycle has a vertex");
            let parameter = self.out.parameters[last.place()];
            let default = parameter.default.expect("only a default uses parameters");
            let argument = &mut self.out.arguments[default.place()];
            let span = argument.span;
            argument.shared = self.check.arena.alloc(Value::flawed(span));
            let message = format!("the default of `{}` depends on itself", parameter.name);
            self.check.problems.add(Code::Cycle, span, message);
        }
    }

    /// Notes which parameters reach a component, directly or through arguments.
    fn note_what_reaches_components(&mut self) {
        let out = &mut self.out;
        if out.parameters.is_empty() {
            return;
        }
        let mut pending = Vec::new();
        for row in out.rows() {
            pending.extend_from_slice(out.component_fills(out.object(row)));
        }
        let mut is_seen = vec![false; out.arguments.len()];
        while let Some(fill) = pending.pop() {
            match fill {
                Fill::Parameter(index) => out.parameters[index.place()].reaches_component = true,
                Fill::Argument(index) if !is_seen[index.place()] => {
                    is_seen[index.place()] = true;
                    pending.extend_from_slice(out.fills_of(out.arguments[index.place()]));
                }
                _ => {}
            }
        }
    }

    /// The base's, with those that the document states over them.
    fn group_properties(&mut self) {
        if let Some(base) = self.base() {
            self.out.group_properties = base.group_properties.clone();
        }
        let names = self.out.group_properties.iter().map(|&(name, _)| name);
        let inherited: foldhash::HashMap<_, _> = names.zip(0..).collect();
        for NamedNode { name, node, .. } in
            self.check.named_nodes(self.document.properties_or_keys())
        {
            let read = |check: &mut Checker<'a>, node: Node<'a>| {
                if node.bool().is_none() && node.number().is_none() && node.string().is_none() {
                    return check.mismatch(node, "a bool, a number or a string");
                }
                Some(check.value(node, literal::ANY, Surroundings::default()))
            };
            let Some(value) = self.check.plainly(node, read) else {
                continue;
            };
            let properties = &mut self.out.group_properties;
            match inherited.get(name).copied() {
                Some(place) => properties[place] = (name, value),
                None => properties.push((name, value)),
            }
        }
    }
}

impl<'a> Filler<'_, 'a> {
    pub(super) fn check_defaults(&mut self, defaults: &[(ParameterIndex, Node<'a>)]) {
        self.check.no_parameters =
            Some("a `Param` cannot stand in a default, a group property or a resource");
        for &(index, node) in defaults {
            let parameter = self.check.parameters[index.place()];
            let filled = self.argument(node, parameter, Row::FIRST, None);
            let default = self.add_argument(parameter.ty, filled.value, filled.into_stated_fills());
            self.check.parameters[index.place()].default = Some(default);
        }
    }
}
