//! Checks an instance's `args` against its prefab's parameters, and adds them to the fragment.

use scenebake_core::index::Row;

use super::Flattener;
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Argument, Fragment, Parameter, Placement};
use crate::model::value::{ArgumentIndex, Fill, Value};
use crate::passes::check::Surroundings;
use crate::syntax::{Kind, Node};
use crate::types::literal;

/// What an instantiator gives for a parameter.
#[derive(Clone, Copy)]
pub(super) struct GivenArgument<'a> {
    /// An argument, or [`Fill::Missing`] where a variant makes the parameter required again.
    pub fill: Fill<'a>,
    /// Where the parameter is named.
    pub span: Span,
}

/// One pair of a map from names.
pub(super) struct NamedNode<'a> {
    pub name: &'a str,
    /// That of the name.
    pub span: Span,
    pub node: Node<'a>,
}

impl<'a> Flattener<'a> {
    /// The pairs of a map from names, which may be omitted. Each name is there once.
    pub(super) fn named_nodes(&mut self, map: Option<Node<'a>>) -> Vec<NamedNode<'a>> {
        let mut pairs: Vec<NamedNode<'a>> = Vec::new();
        let Some(map) = map else {
            return pairs;
        };
        if map.kind() != Kind::Map {
            self.check
                .mismatch::<()>(map, "a map, such as `{\"name\": 1}`");
            return pairs;
        }
        for (key, node) in map.pairs() {
            let Some(name) = self.check.string(key) else {
                continue;
            };
            let span = key.span();
            if let Some(first) = pairs.iter().find(|pair| pair.name == name) {
                let message = format!("`{name}` is given twice");
                self.check
                    .problems
                    .add(Code::Repeated, span, message)
                    .note(first.span, "first here");
            } else {
                pairs.push(NamedNode { name, span, node });
            }
        }
        pairs
    }

    /// What an instantiator gives for each of its prefab's parameters.
    pub(super) fn arguments(
        &mut self,
        instantiator: Statement<'a>,
        placement: &Placement<'a>,
    ) -> Vec<Option<GivenArgument<'a>>> {
        let prefab = placement.prefab;
        let is_base = self.is_prefab_root(placement.row);
        let problems_before = self.check.problems.list.len();
        let pairs = self.named_nodes(instantiator.get(Field::Args));
        // After a fault, an argument that seems to be missing may be the faulty one.
        let mut is_flawed =
            instantiator.written.is_flawed || self.check.problems.list.len() > problems_before;

        let mut given = vec![None; prefab.parameters.len()];
        for NamedNode { name, span, node } in pairs {
            let Some(place) = prefab
                .parameters
                .iter()
                .position(|parameter| parameter.name == name)
            else {
                // A prefab may have lost parameters with its base.
                if !prefab.header(Row::FIRST).is_opaque {
                    self.report_unknown_argument(prefab, name, span);
                    is_flawed = true;
                }
                continue;
            };
            let fill = if is_base && node.is_word("Required") {
                Fill::Missing
            } else {
                Fill::Argument(self.argument(node, prefab.parameters[place], placement.row))
            };
            given[place] = Some(GivenArgument { fill, span });
        }

        if !is_base && !is_flawed {
            for (parameter, given) in prefab.parameters.iter().zip(&given) {
                if parameter.default.is_none() && given.is_none() {
                    self.report_missing_argument(instantiator, prefab, parameter);
                }
            }
        }
        given
    }

    /// Checks a value for a parameter, and adds it to the fragment's arguments.
    pub(super) fn argument(
        &mut self,
        node: Node<'a>,
        parameter: Parameter<'a>,
        holder: Row,
    ) -> ArgumentIndex {
        self.check.holder = holder;
        // In a faulty prefab, the field that would have given the parameter its type may be what
        // was lost.
        let value = if parameter.ty == literal::ANY && self.is_from_faulty(&parameter) {
            Value::flawed(node.span())
        } else {
            let around = Surroundings::with_rule(parameter.rule);
            self.check.value(node, parameter.ty, around)
        };
        self.check.require_complete(&value);

        let index = ArgumentIndex::at(self.out.arguments.len());
        self.out.arguments.push(Argument {
            ty: parameter.ty,
            value: self.check.arena.alloc(value),
            first_fill: self.out.argument_fills.len() as u32,
        });
        self.out.argument_fills.append(&mut self.check.fills);
        index
    }

    fn is_from_faulty(&self, parameter: &Parameter<'a>) -> bool {
        match parameter.is_from_faulty {
            Some(is_faulty) => is_faulty,
            // This document declares it.
            None => self.check.problems.has_errors() || !self.out.opaque.is_empty(),
        }
    }

    fn report_unknown_argument(&mut self, prefab: &Fragment<'a>, name: &str, span: Span) {
        let owner = &self.check.context.catalog[prefab.document].name;
        let names = prefab.parameters.iter().map(|parameter| parameter.name);
        let problems = &mut self.check.problems;
        let hint = problems.suggest_or_list(name, "parameters", names);
        let message = format!("`{owner}` has no parameter `{name}`");
        problems
            .add(Code::UnknownParameter, span, message)
            .maybe_hint(hint);
    }

    fn report_missing_argument(
        &mut self,
        instantiator: Statement<'a>,
        prefab: &Fragment<'a>,
        parameter: &Parameter<'a>,
    ) {
        let owner = &self.check.context.catalog[prefab.document].name;
        let node = instantiator
            .get(Field::Args)
            .or(instantiator.get(Field::Prefab));
        let span = node.expect("an instantiator names its prefab").span();
        let message = format!("`{owner}` needs the argument `{}`", parameter.name);
        self.check
            .problems
            .add(Code::MissingArgument, span, message)
            .note(parameter.span, "it is declared here");
    }
}
