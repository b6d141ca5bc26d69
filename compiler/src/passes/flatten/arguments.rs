//! Checks an instance's `args` against its prefab's parameters, and adds them to the fragment.

use std::cell::Cell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::index::Row;

use super::Filler;
use super::overrides::Override;
use super::patch::Original;
use crate::diagnostics::{Code, DocumentId, Span};
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Argument, Fragment, Instance, Parameter, Placement};
use crate::model::value::{ArgumentIndex, Body, Fill, Splice, Value};
use crate::passes::check::{Checker, Filled, Surroundings};
use crate::syntax::plain::{FIELD, LOOSE, MAYBE, OFFERED, letters_of};
use crate::syntax::{Kind, Node};
use crate::types::literal;

/// So many names are quicker to go through than to hash.
const FEW: usize = 16;

/// What an instantiator or a patch gives for a parameter.
#[derive(Clone)]
pub(super) struct GivenArgument<'a> {
    /// `None` where a variant makes the parameter required again.
    pub value: Option<Filled<'a>>,
    pub parameter: Parameter<'a>,
    /// Where the parameter is named.
    pub span: Span,
    /// Whether a patch has merged into it.
    pub is_merged: Cell<bool>,
}

/// One pair of a map from names.
pub(super) struct NamedNode<'a> {
    pub name: &'a str,
    /// That of the name.
    pub span: Span,
    pub node: Node<'a>,
}

impl<'a> Checker<'a> {
    /// The pairs of a map from names, which may be omitted. Each name is there once.
    pub(super) fn named_nodes(&mut self, map: Option<Node<'a>>) -> Vec<NamedNode<'a>> {
        let mut pairs: Vec<NamedNode<'a>> = Vec::new();
        let Some(map) = map else {
            return pairs;
        };
        if map.kind() != Kind::Map {
            self.mismatch::<()>(map, "a map, such as `{\"name\": 1}`");
            return pairs;
        }
        let mut later: Option<HashMap<_, _>> = None;
        for (key, node) in map.pairs() {
            if self.is_imported() && matches!(key.name(), MAYBE | FIELD) {
                continue;
            }
            let Some(name) = self.string(key) else {
                continue;
            };
            let span = key.span();
            let among_few = pairs.iter().take(FEW).find(|pair| pair.name == name);
            if let Some(first) = among_few
                .map(|pair| pair.span)
                .or_else(|| later.as_ref()?.get(name).copied())
            {
                let message = format!("`{name}` is given twice");
                self.problems
                    .add(Code::Repeated, span, message)
                    .note(first, "first here");
            } else {
                if pairs.len() >= FEW {
                    later.get_or_insert_default().insert(name, span);
                }
                pairs.push(NamedNode { name, span, node });
            }
        }
        pairs
    }
}

impl<'a> Filler<'_, 'a> {
    /// What an instantiator gives for each of its prefab's parameters.
    pub(super) fn arguments(
        &mut self,
        instantiator: Statement<'a>,
        placement: Placement<'a>,
    ) -> Vec<Option<GivenArgument<'a>>> {
        let prefab = placement.prefab;
        let original = Original {
            placement,
            source: Row::FIRST,
        };
        let default_of = |place: usize| prefab.parameters[place].default;
        let (given, is_flawed) =
            self.given_arguments(instantiator, original, &prefab.instances[0], &default_of);

        if !self.tree.is_prefab_root(placement.row) && !is_flawed {
            for (parameter, given) in prefab.parameters.iter().zip(&given) {
                if parameter.default.is_none() && given.is_none() {
                    self.report_missing_argument(instantiator, prefab, parameter);
                }
            }
        }
        given
    }

    /// What the patches of a placement give for the parameters of the instances in it, by the
    /// prefab's argument that each replaces.
    pub(super) fn nested_arguments(
        &mut self,
        patches: &[Override<'a>],
        placement: Placement<'a>,
    ) -> BTreeMap<ArgumentIndex, GivenArgument<'a>> {
        let prefab = placement.prefab;
        let mut instances: Option<HashMap<Row, usize>> = None;
        let mut replacements = BTreeMap::new();
        for patch in patches {
            let Some(node) = patch.statement.get(Field::Args) else {
                continue;
            };
            let places = instances.get_or_insert_with(|| {
                prefab
                    .instances
                    .iter()
                    .map(|instance| instance.row)
                    .zip(0..)
                    .collect()
            });
            let Some(instance) = places
                .get(&patch.row)
                .map(|&place| &prefab.instances[place])
            else {
                if !prefab.header(patch.row).is_opaque {
                    let message =
                        "`args` is for an object that places a prefab, and this target does not";
                    self.check
                        .problems
                        .add(Code::Misplaced, node.span(), message);
                }
                continue;
            };

            // Each parameter of a placed instance has an argument of its own, if only a copy of its default.
            let argument_of =
                |place: usize| prefab.argument_of(prefab.property_fills(instance)[place]);
            let original = Original {
                placement,
                source: patch.row,
            };
            let (given, _) =
                self.given_arguments(patch.statement, original, instance, &argument_of);
            for (place, given) in given.into_iter().enumerate() {
                replacements.extend(argument_of(place).zip(given));
            }
        }
        replacements
    }

    /// The `args` of a statement for an instance of the original's prefab, by parameter, and whether
    /// one that seems to be missing may be a faulty one. `inherited` is what a `Merge` edits.
    fn given_arguments(
        &mut self,
        statement: Statement<'a>,
        original: Original<'a>,
        instance: &Instance<'a>,
        inherited: &dyn Fn(usize) -> Option<ArgumentIndex>,
    ) -> (Vec<Option<GivenArgument<'a>>>, bool) {
        let prefab = original.placement.prefab;
        let parameters = prefab.parameters_of(instance);
        let holder = original
            .placement
            .map(original.source)
            .expect("what is patched is not removed");
        let problems_before = self.check.problems.list.len();
        let map = statement
            .get(Field::Args)
            .and_then(|map| self.check.plainly(map, |_, map| Some(map)));
        let mut pairs = self.check.named_nodes(map);
        let mut is_flawed =
            statement.written.is_flawed || self.check.problems.list.len() > problems_before;
        if self.check.is_imported() {
            self.add_plain_arguments(map, instance.prefab, parameters, &mut pairs);
        }

        let mut given = vec![None; parameters.len()];
        let names = || parameters.iter().map(|parameter| parameter.name);
        let places: Option<HashMap<_, usize>> =
            (pairs.len() > FEW).then(|| names().zip(0..).collect());
        for NamedNode { name, span, node } in pairs {
            let place = match &places {
                Some(places) => places.get(name).copied(),
                None => names().position(|known| known == name),
            };
            let Some(place) = place else {
                // A prefab may have lost parameters with its base.
                if !prefab.header(instance.row).is_opaque {
                    self.report_unknown_argument(instance.prefab, parameters, name, span);
                    is_flawed = true;
                }
                continue;
            };
            let parameter = parameters[place];
            let value = if self.tree.is_prefab_root(holder) && node.is_word("Required") {
                None
            } else {
                Some(self.argument(
                    node,
                    parameter,
                    holder,
                    inherited(place).map(|old| (original, old)),
                ))
            };
            given[place] = Some(GivenArgument {
                value,
                parameter,
                span,
                is_merged: Cell::new(false),
            });
        }
        (given, is_flawed)
    }

    /// Adds the custom properties of an imported document, unless `pairs` give their parameters. One that
    /// names a type is a component, and one that may be another tool's is left out if it names nothing.
    fn add_plain_arguments(
        &mut self,
        map: Option<Node<'a>>,
        prefab: DocumentId,
        parameters: &[Parameter<'a>],
        pairs: &mut Vec<NamedNode<'a>>,
    ) {
        for (key, node) in map.into_iter().flat_map(Node::pairs) {
            let mut texts = key
                .items()
                .filter(|_| matches!(key.name(), MAYBE | FIELD))
                .filter_map(|text| self.check.string(text));
            let (Some(written), class) = (texts.next(), texts.next()) else {
                continue;
            };
            let is_alike = |parameter: &&Parameter<'_>| {
                key.name() == FIELD && letters_of(parameter.name).eq(letters_of(written))
            };
            let parameter = parameters
                .iter()
                .find(|parameter| parameter.name == written)
                .or_else(|| parameters.iter().find(is_alike));
            let (name, is_parameter) = (
                parameter.map_or(written, |parameter| parameter.name),
                parameter.is_some(),
            );
            let types = self.check.context.types;
            // An editor's empty field is no value, unless the parameter can be `None`.
            let is_empty = key.name() == FIELD
                && node.only_item().is_some_and(|value| value.is_word("null"))
                && parameter.is_none_or(|parameter| {
                    !matches!(
                        types.schema[parameter.ty],
                        scenebake_core::schema::Type::Option(_)
                    )
                });
            if is_empty
                || pairs.iter().any(|pair| pair.name == name)
                || (!is_parameter
                    && (node.name() == OFFERED || types.named(class.unwrap_or(name)).len() > 0))
            {
                continue;
            }
            let span = key.items().next().unwrap_or(key).span();
            if is_parameter || node.name() != LOOSE {
                pairs.push(NamedNode { name, span, node });
            } else {
                let first = self.check.problems.list.len();
                self.report_unknown_argument(prefab, parameters, name, span);
                self.check.problems.leave_out(first);
            }
        }
    }

    /// Checks a value for a parameter. `merged` is the prefab's argument or default that it takes the
    /// place of.
    pub(super) fn argument(
        &mut self,
        node: Node<'a>,
        parameter: Parameter<'a>,
        holder: Row,
        merged: Option<(Original<'a>, ArgumentIndex)>,
    ) -> Filled<'a> {
        self.check.holder = holder;
        // In a faulty prefab, the field that would have given the parameter its type may be what
        // was lost.
        if parameter.ty == literal::ANY && self.is_from_faulty(&parameter) {
            return Filled::flawed(node.span());
        }

        let node = self.check.translated(node, parameter.ty);
        let around = Surroundings::of_parameter(&parameter);
        let filled = match merged {
            Some((original, index)) => {
                let prefab = original.placement.prefab;
                let old = prefab.arguments[index.place()];
                let old = Filled::inherited(old.value(), prefab.fills_of(old));
                self.check.patched_argument(
                    node,
                    parameter.ty,
                    old,
                    original.within(self.tree, &self.out, None),
                    around,
                )
            }
            None => self.check.filled(node, parameter.ty, around),
        };
        self.check.require_complete(&filled.value);
        filled
    }

    /// Adds a value that the document states to the fragment's arguments.
    pub(super) fn add_argument(
        &mut self,
        ty: TypeIndex,
        value: Value<'a>,
        fills: Vec<Fill<'a>>,
    ) -> ArgumentIndex {
        let keep = || &*self.check.arena.alloc(value);
        let shared = match value.body {
            Body::Encoded([], &[(_, Splice::Hole(hole, depth))]) if value.inherited.is_none() => {
                *self
                    .lone_holes
                    .entry((hole, depth, value.depth))
                    .or_insert_with(keep)
            }
            _ => keep(),
        };
        let argument = Argument {
            ty,
            span: value.span,
            shared,
            first_fill: 0,
            is_merged: false,
        };
        self.copy_argument(argument, fills)
    }

    /// Adds an argument with other fills.
    pub(super) fn copy_argument(
        &mut self,
        argument: Argument<'a>,
        fills: Vec<Fill<'a>>,
    ) -> ArgumentIndex {
        self.out.arguments.push(Argument {
            first_fill: self.out.argument_fills.len() as u32,
            is_merged: false,
            ..argument
        });
        self.out.argument_fills.extend(fills);
        ArgumentIndex::at(self.out.arguments.len() - 1)
    }

    fn is_from_faulty(&self, parameter: &Parameter<'a>) -> bool {
        match parameter.is_from_faulty {
            Some(is_faulty) => is_faulty,
            // This document declares it.
            None => self.check.problems.has_errors() || !self.tree.opaque.is_empty(),
        }
    }

    fn report_unknown_argument(
        &mut self,
        prefab: DocumentId,
        parameters: &[Parameter<'a>],
        name: &str,
        span: Span,
    ) {
        let owner = &self.check.context.catalog[prefab].name;
        let names = parameters.iter().map(|parameter| parameter.name);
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
        let node = instantiator.get(Field::Args).or(instantiator.placed());
        let span = node.expect("an instantiator names its prefab").span();
        let message = format!("`{owner}` needs the argument `{}`", parameter.name);
        self.check
            .problems
            .add(Code::MissingArgument, span, message)
            .note(parameter.span, "it is declared here");
    }
}
