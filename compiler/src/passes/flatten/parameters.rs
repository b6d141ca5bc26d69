//! A prefab's parameters and group properties, and an instance's arguments.

use scenebake_core::index::Row;
use scenebake_core::schema::NameRule;

use super::{Flattener, overrides};
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Argument, Fragment, Parameter, Placement};
use crate::model::value::{ArgumentIndex, Fill, ParameterIndex, Value};
use crate::passes::check::Surroundings;
use crate::syntax::{Kind, Node};
use crate::types::literal;

impl<'a> Flattener<'a> {
    /// The entries of a map from names, which may be omitted, each with where its name is.
    fn named_entries(&mut self, map: Option<Node<'a>>) -> Vec<(&'a str, Span, Node<'a>)> {
        let map = map.and_then(|map| {
            if map.kind() == Kind::Map {
                Some(map)
            } else {
                self.check.mismatch(map, "a map, such as `{\"name\": 1}`")
            }
        });
        let mut entries: Vec<(&str, Span, _)> = Vec::new();
        for (key, value) in map.into_iter().flat_map(Node::pairs) {
            let Some(name) = self.check.string(key) else {
                continue;
            };
            match entries.iter().find(|entry| entry.0 == name) {
                Some(first) => {
                    _ = self
                        .check
                        .problems
                        .add(
                            Code::Repeated,
                            key.span(),
                            format!("`{name}` is given twice"),
                        )
                        .note(first.1, "first here")
                }
                None => entries.push((name, key.span(), value)),
            }
        }
        entries
    }

    fn base(&self) -> Option<&'a Fragment<'a>> {
        self.out.is_variant.then(|| self.out.placements[0].prefab)
    }

    /// Makes the parameters known, without types yet, and returns the defaults that the document states.
    pub(super) fn declare_parameters(&mut self) -> Vec<(usize, Node<'a>)> {
        if self.is_scene {
            self.check.no_parameters = Some("a scene has no parameters");
            return Vec::new();
        }
        let inherited = self.base().into_iter().flat_map(|base| &base.parameters);
        self.check.parameters = inherited
            .map(|it| Parameter {
                is_inherited: true,
                reaches_component: false,
                ..*it
            })
            .collect();
        self.check.may_inherit_unknown = self.base().is_none()
            && self
                .document
                .tops()
                .any(|root| root.get(Field::Prefab).is_some());
        let mut defaults = Vec::new();
        for (name, span, default) in self.named_entries(self.document.params_or_layers()) {
            if let Some(first) = self.check.parameters.iter().find(|it| it.name == name) {
                let problem = self.check.problems.add(
                    Code::Redeclared,
                    span,
                    format!("the base has the parameter `{name}` already"),
                );
                problem
                    .note(first.span, "declared here")
                    .hint("to change its default, give it in the root's `args`");
                continue;
            }
            defaults.push((self.check.parameters.len(), default));
            let (ty, rule) = (literal::ANY, NameRule::default());
            self.check.parameters.push(Parameter {
                name,
                span,
                ty,
                typed_at: span,
                rule,
                is_inherited: false,
                default: None,
                reaches_component: false,
                is_from_faulty: None,
            });
        }
        defaults
    }

    /// What an instantiator gives for each of its prefab's parameters. A variant may make one required again.
    pub(super) fn arguments(
        &mut self,
        instantiator: Statement<'a>,
        placement: &Placement<'a>,
        is_variant: bool,
    ) -> Vec<Option<(Fill<'a>, Span)>> {
        let (parameters, prefab) = (
            &placement.prefab.parameters,
            &self.check.context.catalog[placement.prefab.document].name,
        );
        let (mut given, mut is_flawed) =
            (vec![None; parameters.len()], instantiator.written.is_flawed);
        let errors = self.check.problems.list.len();
        let entries = self.named_entries(instantiator.get(Field::Args));
        is_flawed |= self.check.problems.list.len() > errors;
        for (name, span, node) in entries {
            match parameters.iter().position(|it| it.name == name) {
                Some(index) if is_variant && node.is_word("Required") => {
                    given[index] = Some((Fill::Missing, span))
                }
                Some(index) => {
                    given[index] = Some((
                        Fill::Argument(self.argument(node, parameters[index], placement.row)),
                        span,
                    ))
                }
                None if placement.prefab.header(Row::FIRST).is_opaque => {}
                None => {
                    let hint = self.check.problems.suggest_or_list(
                        name,
                        "parameters",
                        parameters.iter().map(|it| it.name),
                    );
                    self.check
                        .problems
                        .add(
                            Code::UnknownParameter,
                            span,
                            format!("`{prefab}` has no parameter `{name}`"),
                        )
                        .maybe_hint(hint);
                    is_flawed = true;
                }
            }
        }
        for (missing, _) in parameters.iter().zip(&given).filter(|(it, given)| {
            it.default.is_none() && given.is_none() && !is_variant && !is_flawed
        }) {
            let span = instantiator
                .get(Field::Args)
                .or(instantiator.get(Field::Prefab))
                .unwrap_or(instantiator.node())
                .span();
            let problem = self.check.problems.add(
                Code::MissingArgument,
                span,
                format!("`{prefab}` needs the argument `{}`", missing.name),
            );
            problem.note(missing.span, "it is declared here");
        }
        given
    }

    fn argument(&mut self, node: Node<'a>, parameter: Parameter<'a>, holder: Row) -> ArgumentIndex {
        self.check.holder = holder;
        // In a faulty prefab, the field that would have given the parameter its type may be what was lost.
        let is_faulty = parameter
            .is_from_faulty
            .unwrap_or_else(|| self.check.problems.has_errors() || !self.out.opaque.is_empty());
        let value = match parameter.ty == literal::ANY && is_faulty {
            true => Value::flawed(node.span()),
            false => self
                .check
                .value(node, parameter.ty, Surroundings::with_rule(parameter.rule)),
        };
        self.check.require_complete(&value);
        self.out.arguments.push(Argument {
            ty: parameter.ty,
            value: self.check.arena.alloc(value),
            first_fill: self.out.argument_fills.len() as u32,
        });
        self.out.argument_fills.append(&mut self.check.fills);
        ArgumentIndex::at(self.out.arguments.len() - 1)
    }

    /// Checks the defaults, now that the types are known, and completes the prefab's own instance.
    pub(super) fn finish_parameters(&mut self, defaults: Vec<(usize, Node<'a>)>) {
        let Some(root) = self.document.tops().next().filter(|_| !self.is_scene) else {
            return;
        };
        self.check.no_parameters = Some("a `Param` cannot stand in a default or a group property");
        for (index, node) in defaults
            .into_iter()
            .filter(|(_, node)| !node.is_word("Required"))
        {
            self.check.parameters[index].default =
                Some(self.argument(node, self.check.parameters[index], Row::FIRST));
        }
        self.out.parameters = std::mem::take(&mut self.check.parameters);
        for cyclic in self.out.parameter_order().1 {
            let parameter = self.out.parameters[cyclic.place()];
            let Some(default) = parameter
                .default
                .map(|default| &mut self.out.arguments[default.place()])
            else {
                continue;
            };
            default.value = self.check.arena.alloc(Value::flawed(default.value.span));
            self.check.problems.add(
                Code::Cycle,
                default.value.span,
                format!("the default of `{}` depends on itself", parameter.name),
            );
        }
        self.mark_reached();
        self.out.instances[0].first_fill = self.out.fills.len() as u32;
        self.out
            .fills
            .extend(ParameterIndex::all(self.out.parameters.len()).map(Fill::Parameter));
        self.group_properties();
        if let Some(node) = root.get(Field::Attach) {
            let attach = overrides::attach(&mut self.check, node, &self.out, Row::FIRST);
            if let Some(attach) = attach {
                self.out.instances[0].attach = attach;
                self.out.instances[0].attach_span = node.span();
            }
        }
    }

    /// Notes which parameters reach a component, directly or through arguments.
    fn mark_reached(&mut self) {
        let out = &mut self.out;
        let holders = out.objects.iter().filter(|_| !out.parameters.is_empty());
        let mut pending: Vec<_> = holders
            .flat_map(|it| &out.fills[it.first_fill as usize..][..it.header.holes as usize])
            .copied()
            .collect();
        let mut seen = vec![false; out.arguments.len()];
        while let Some(fill) = pending.pop() {
            match fill {
                Fill::Parameter(index) => out.parameters[index.place()].reaches_component = true,
                Fill::Argument(index) if !std::mem::replace(&mut seen[index.place()], true) => {
                    pending.extend(out.fills_of(out.arguments[index.place()]))
                }
                _ => {}
            }
        }
    }

    fn group_properties(&mut self) {
        self.out.group_properties = self
            .base()
            .map(|base| base.group_properties.clone())
            .unwrap_or_default();
        for (name, _, node) in self.named_entries(self.document.properties_or_keys()) {
            if node.bool().is_none() && node.number().is_none() && node.string().is_none() {
                self.check
                    .mismatch::<()>(node, "a bool, a number or a string");
                continue;
            }
            let value = self
                .check
                .value(node, literal::ANY, Surroundings::default());
            match self
                .out
                .group_properties
                .iter_mut()
                .find(|(inherited, _)| *inherited == name)
            {
                Some(inherited) => inherited.1 = value,
                None => self.out.group_properties.push((name, value)),
            }
        }
    }
}

impl Fragment<'_> {
    /// The parameters, each after those that its default uses; and those whose default uses itself.
    pub(crate) fn parameter_order(&self) -> (Vec<ParameterIndex>, Vec<ParameterIndex>) {
        let uses = |index: ParameterIndex| {
            let fills = self.parameters[index.place()]
                .default
                .map_or(&[][..], |default| {
                    self.fills_of(self.arguments[default.place()])
                });
            fills
                .iter()
                .filter_map(|fill| {
                    if let Fill::Parameter(used) = fill {
                        Some(*used)
                    } else {
                        None
                    }
                })
                .collect()
        };
        let crate::passes::graph::Walk { order, cycles } = crate::passes::graph::depth_first(
            self.parameters.len(),
            ParameterIndex::all(self.parameters.len()),
            uses,
        );
        (
            order,
            cycles
                .into_iter()
                .filter_map(|cycle| cycle.last().copied())
                .collect(),
        )
    }
}
