//! Lists an object's values, each with the text that set it and the references in it.

use foldhash::HashMap;
use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::document::Field;
use scenebake_compiler::model::fragment::{Argument, Instance};
use scenebake_compiler::model::lookups::{Binding, Purpose};
use scenebake_compiler::model::value::{Body, Fill, Reference, Target, Value};
use scenebake_compiler::syntax::{Kind, Node};
use scenebake_compiler::types::Part;
use scenebake_core::index::Row;
use scenebake_core::schema::{self, Type};
use serde::Serialize;

use super::shown::{FieldPath, Given, ShownValue, WRITTEN, node_with_constants, whole_value};
use crate::analysis::Analysis;
use crate::editor::describe::Describer;
use crate::late::Late;
use crate::tree::Tree;

/// How many arguments and references of one object are followed. Arguments can nest to
/// exponentially many.
const MOST_FILLS: usize = 200_000;
/// How many of the scenes that have its key are listed for a late reference.
const MOST_HOSTS: usize = 20;
/// How many of the constants inside one value are listed.
const MOST_CONSTANTS: usize = 20;
/// What the path of a value ends in that a `Merge` has edited.
const INHERITED: &str = "(merged into)";

/// What many objects have alike, stored once.
#[derive(Default, Serialize)]
pub(super) struct Shared {
    values: Vec<ShownValue>,
    /// Lists of `values`.
    value_lists: Vec<Vec<usize>>,
}

/// One object's values and references.
#[derive(serde::Serialize)]
pub(super) struct Listing {
    /// One of `value_lists`.
    pub values: usize,
    pub references: Vec<ShownReference>,
}

#[derive(Serialize)]
pub(super) struct ShownReference {
    /// The place in the object's list of the value that has it.
    value: usize,
    #[serde(flatten)]
    target: ShownTarget,
    /// What a late one will find: the entry and the object, for each scene that has its key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    foreseen: Vec<(String, u32)>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ShownTarget {
    Object(u32),
    /// One of `target_lists`.
    List(u32),
    Late(String),
    Broken(bool),
}

pub(super) struct Lister<'s, 'a> {
    analysis: &'s Analysis<'a>,
    tree: &'s Tree<'a>,
    describer: Describer<'s>,
    late: &'s Late<'s, 'a>,
    instances: HashMap<Row, &'a Instance<'a>>,
    shared: Shared,
    known_values: HashMap<(FieldPath<'a>, Option<Span>), usize>,
    known_lists: HashMap<Vec<usize>, usize>,
    /// Those of the object that is being listed.
    values: Vec<usize>,
    references: Vec<ShownReference>,
    fills_left: usize,
}

impl<'s, 'a> Lister<'s, 'a> {
    pub fn new(
        analysis: &'s Analysis<'a>,
        tree: &'s Tree<'a>,
        describer: Describer<'s>,
        late: &'s Late<'s, 'a>,
    ) -> Self {
        let instances = tree.fragment.instances.iter();
        Self {
            analysis,
            tree,
            describer,
            late,
            instances: instances.map(|instance| (instance.row, instance)).collect(),
            shared: Shared::default(),
            known_values: HashMap::default(),
            known_lists: HashMap::default(),
            values: Vec::new(),
            references: Vec::new(),
            fills_left: 0,
        }
    }

    pub fn finish(self) -> Shared {
        self.shared
    }

    pub fn list(&mut self, row: Row) -> Listing {
        self.fills_left = MOST_FILLS;
        self.add_own_fields(row);
        self.add_components(row);
        self.add_properties(row);
        self.finish_listing()
    }

    pub fn list_resources(&mut self) -> Listing {
        self.fills_left = MOST_FILLS;
        for (resource, fills) in &self.tree.fragment.resources {
            let path = FieldPath {
                component: self.analysis.types.name(resource.ty),
                ..FieldPath::own("")
            };
            self.add_resource(path, &resource.value, fills);
        }
        self.finish_listing()
    }

    /// Nothing patches a resource, so the compiler keeps it whole, and its fields come from its text.
    fn add_resource(&mut self, path: FieldPath<'a>, value: &Value<'a>, fills: &[Fill<'a>]) {
        let constants = &self.analysis.catalog.constants;
        let node = constants.end_of(self.analysis.node(value.span));
        if node.kind() != Kind::Struct {
            return self.add_value(path, value, fills, Given::Directly);
        }
        for (name, field) in node.pairs() {
            let path = path.inside(name.name());
            let content = constants.end_of(field).span();
            let mut own_fills = fills.to_vec();
            own_fills.retain(|fill| {
                matches!(fill, Fill::Reference { reference, .. } if content.contains(reference.span))
            });
            self.show(path.clone(), Some(field.span()), Given::Directly);
            self.add_fills(&path, &own_fills, false);
            self.show_constants_inside(&path, field.span());
        }
    }

    fn finish_listing(&mut self) -> Listing {
        let lists = &mut self.shared.value_lists;
        let known = self.known_lists.entry(std::mem::take(&mut self.values));
        let values = *known.or_insert_with_key(|values| {
            lists.push(values.clone());
            lists.len() - 1
        });
        Listing {
            values,
            references: std::mem::take(&mut self.references),
        }
    }

    fn add_own_fields(&mut self, row: Row) {
        let statements: Vec<_> = self.analysis.statements(self.tree, row).collect();
        for statement in &statements {
            let head = statement.node().head();
            self.show(FieldPath::own(WRITTEN), Some(head), Given::Directly);
        }
        let fragment = self.tree.fragment;
        let object = fragment.object(row);
        for field in [Field::Prefab].into_iter().chain(Field::PLAIN) {
            let path = FieldPath::own(field.name());
            let mut open = object.header.open_fields(fragment.component_fills(object));
            // The outermost statement has the last word.
            let mut statements = self.analysis.statements_for(self.tree, row, field);
            let mut nodes = statements
                .by_ref()
                .filter_map(|statement| statement.get(field));
            if let Some((open, fills)) = open.find(|(open, _)| Field::from(open.field) == field) {
                self.add_parts(&path, &open.value, fills, Given::Directly);
                // Each `Merge` has edited what the next statement gives.
                let mut is_merge = nodes.next().is_some_and(|node| node.name() == "Merge");
                while is_merge && let Some(node) = nodes.next() {
                    self.show(path.inside(INHERITED), Some(node.span()), Given::Directly);
                    is_merge = node.name() == "Merge";
                }
            } else if let Some(node) = nodes.next() {
                self.show(path.clone(), Some(node.span()), Given::Directly);
                self.show_constants_inside(&path, node.span());
            }
        }
    }

    fn add_components(&mut self, row: Row) {
        let fragment = self.tree.fragment;
        let first_fill = fragment.object(row).first_fill as usize;
        let mut fills = &fragment.fills[first_fill..];
        for (number, component) in (1..).zip(fragment.header(row).components) {
            let path = FieldPath {
                component: self.analysis.types.name(component.ty),
                number,
                field: String::new(),
            };
            let own_fills = take_fills(&mut fills, &component.value);
            self.add_value(path, &component.value, own_fills, Given::Directly);
        }
    }

    /// An instance's arguments that no component shows.
    fn add_properties(&mut self, row: Row) {
        let Some(&instance) = self.instances.get(&row) else {
            return;
        };
        let fragment = self.tree.fragment;
        let parameters = &self.analysis[instance.prefab].fragment.parameters;
        let fills = &fragment.fills[instance.first_fill as usize..];
        for (parameter, &fill) in parameters.iter().zip(fills) {
            if !parameter.reaches_component
                && let Some(argument) = self.argument_of(fill)
            {
                let path = FieldPath {
                    component: "(properties)",
                    number: fragment.header(row).components.len() + 1,
                    field: parameter.name.to_owned(),
                };
                self.add_argument(path, argument);
            }
        }
    }

    fn argument_of(&self, fill: Fill<'a>) -> Option<Argument<'a>> {
        let fragment = self.tree.fragment;
        Some(fragment.arguments[fragment.argument_of(fill)?.place()])
    }

    fn add_argument(&mut self, path: FieldPath<'a>, argument: Argument<'a>) {
        let fills = self.tree.fragment.fills_of(argument);
        self.add_value(path, &argument.value(), fills, Given::AsArgument);
    }

    /// A struct is listed field by field, and any other value whole.
    fn add_value(
        &mut self,
        path: FieldPath<'a>,
        value: &Value<'a>,
        mut fills: &[Fill<'a>],
        given: Given,
    ) {
        if let Body::Fields(ty, stated) = value.body
            && let Type::Named(definition) = &self.analysis.types.schema[ty]
            && let schema::Body::Struct(fields) = &definition.body
            && !fields.list.is_empty()
        {
            for (number, field) in fields.list.iter().enumerate() {
                let path = path.inside(&field.names.name);
                match stated.iter().find(|(which, _)| *which == number) {
                    Some((_, value)) => {
                        self.add_value(path, value, take_fills(&mut fills, value), given);
                    }
                    None => {
                        self.show_default(path, &Part::new(ty, "", &field.names.name), field.ty);
                    }
                }
            }
        } else {
            self.add_whole(&path, value, fills, given);
        }
    }

    /// What a `Merge` has made is followed by all that it was made of.
    fn add_whole(
        &mut self,
        path: &FieldPath<'a>,
        value: &Value<'a>,
        fills: &[Fill<'a>],
        given: Given,
    ) {
        self.add_parts(path, value, fills, given);
        for inherited in std::iter::successors(value.inherited, |value| value.inherited) {
            self.show(
                path.inside(INHERITED),
                Some(inherited.span),
                Given::Directly,
            );
        }
    }

    fn add_parts(
        &mut self,
        path: &FieldPath<'a>,
        value: &Value<'a>,
        fills: &[Fill<'a>],
        given: Given,
    ) {
        // A lone `Param` is shown as what it stands for.
        let is_passed_on = value.is_hole()
            && fills
                .first()
                .is_some_and(|&fill| self.argument_of(fill).is_some());
        if !is_passed_on {
            self.show(path.clone(), Some(value.span), given);
        }
        self.add_fills(path, fills, is_passed_on);
        self.show_constants_inside(path, value.span);
    }

    /// Lists the arguments and the references in the value that was listed last.
    fn add_fills(&mut self, path: &FieldPath<'a>, fills: &[Fill<'a>], is_passed_on: bool) {
        let shown = self.values.len().saturating_sub(1);
        for &fill in fills {
            if self.fills_left == 0 {
                return;
            }
            self.fills_left -= 1;
            if let Some(argument) = self.argument_of(fill) {
                let path = if is_passed_on {
                    path.clone()
                } else {
                    path.inside("(argument)")
                };
                self.add_argument(path, argument);
            } else if let Some(target) = self.target_of(fill) {
                self.references.push(ShownReference {
                    value: shown,
                    target,
                    foreseen: match fill {
                        Fill::Reference {
                            reference,
                            target: Target::Open,
                            ..
                        } => self.foresee(reference),
                        _ => Vec::new(),
                    },
                });
            }
        }
    }

    fn target_of(&self, fill: Fill<'a>) -> Option<ShownTarget> {
        match fill {
            Fill::Reference {
                reference, target, ..
            } => Some(match target {
                Target::Row(row) => ShownTarget::Object(self.tree.index(row)),
                Target::List(list) => ShownTarget::List(list.get()),
                Target::Open => ShownTarget::Late(reference.spell()),
            }),
            Fill::Missing => Some(ShownTarget::Broken(true)),
            Fill::Argument(_) | Fill::Parameter(_) => None,
        }
    }

    fn foresee(&self, reference: &'a Reference<'a>) -> Vec<(String, u32)> {
        let binding = Binding {
            reference,
            purpose: Purpose::Reference,
            tree: self.tree.fragment.document,
            holder: None,
            target: Target::Open,
        };
        let mut found = Vec::new();
        for bound in self.late.foresee(binding).iter().take(MOST_HOSTS) {
            if let Target::Row(row) = bound.target {
                let host = &self.analysis[bound.tree];
                found.push((host.name.to_owned(), host.index(row)));
            }
        }
        found
    }

    /// Lists the value of each `Const` that is a part of a value, such as `Custom(Const("sky"))`.
    fn show_constants_inside(&mut self, path: &FieldPath<'a>, span: Span) {
        let Some(node) = node_with_constants(self.analysis, whole_value(self.analysis, span))
        else {
            return;
        };
        let mut listed = Vec::new();
        let whole = self.analysis.catalog.constants.end_of(node);
        for inner in whole.with_all_inside() {
            if let Some(name) = inner.argument_of("Const").and_then(Node::string)
                && inner.index != whole.index
                && listed.len() < MOST_CONSTANTS
                && !listed.contains(&name)
            {
                let path = path.inside(&format!("(constant {name})"));
                self.show(path, Some(inner.span()), Given::Directly);
                listed.push(name);
            }
        }
    }

    fn show_default(&mut self, path: FieldPath<'a>, field: &Part, ty: scenebake_core::TypeIndex) {
        let known = self.shared.values.len();
        self.show(path, None, Given::Directly);
        if let Some(new) = self.shared.values.get_mut(known) {
            let is_option = matches!(self.analysis.types.schema[ty], Type::Option(_));
            let default = self
                .describer
                .default(field)
                .filter(|text| !is_option || text != "empty");
            new.text = default.unwrap_or_else(|| {
                if is_option {
                    "None"
                } else {
                    "Default::default()"
                }
                .to_owned()
            });
        }
    }

    /// Lists a value. One without a span is left to its Rust default.
    fn show(&mut self, path: FieldPath<'a>, span: Option<Span>, given: Given) {
        let all = &mut self.shared.values;
        let known = self.known_values.entry((path, span));
        let index = *known.or_insert_with_key(|(path, _)| {
            all.push(ShownValue::new(self.analysis, path, span, given));
            all.len() - 1
        });
        self.values.push(index);
    }
}

/// Splits off those that go into a value's holes.
fn take_fills<'f, 'a>(fills: &mut &'f [Fill<'a>], value: &Value<'_>) -> &'f [Fill<'a>] {
    fills.split_off(..value.holes as usize).unwrap_or_default()
}
