//! All that the inspector shows of an entry: each value with the text that set it, and each reference with its targets.

use foldhash::HashMap;
use scenebake_compiler::diagnostics::Span;
use scenebake_compiler::model::document::{Field, Role};
use scenebake_compiler::model::fragment::Instance;
use scenebake_compiler::model::value::{Body, Fill, Target, Value};
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error, Location};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::schema::{self, Type};
use serde::Serialize;

use crate::analysis::{Analysis, Tree};
use crate::spelling::Speller;
use crate::{Outline, analyse, diagnostics};

/// How many characters of a value are shown.
const LONGEST_TEXT: usize = 400;
/// How many arguments and references of one object are followed. Arguments can nest to exponentially many.
const MOST_FILLS: usize = 200_000;

pub struct Inspection {
    pub entries: Vec<InspectedEntry>,
    /// Those of the whole project.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if the project has errors.
    pub pack: Option<Vec<u8>>,
}

#[derive(Serialize)]
pub struct InspectedEntry {
    #[serde(flatten)]
    pub outline: Outline,
    /// One for each object.
    details: Vec<Details>,
    #[serde(flatten)]
    shared: Shared,
}

/// What many objects have alike, stored once.
#[derive(Default, Serialize)]
struct Shared {
    values: Vec<Shown>,
    /// Lists of `values`.
    value_lists: Vec<Vec<usize>>,
    /// Lists of objects.
    target_lists: Vec<Vec<u32>>,
}

#[derive(Serialize)]
struct Details {
    /// In the world.
    position: [f32; 3],
    /// One of `value_lists`.
    values: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    references: Vec<Reference>,
    /// What means the object anywhere in the document.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    /// The parent that paths see, if `attach` has moved the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    written_parent: Option<Option<u32>>,
    /// Bit n is set if the names from its n-th ancestor down are a path that finds just this object.
    reach: u32,
}

/// One field's value.
#[derive(Serialize)]
struct Shown {
    /// Empty for the object's own fields.
    component: String,
    /// The component's place on the object.
    number: usize,
    field: String,
    text: String,
    set_by: &'static str,
    location: Option<Location>,
}

#[derive(Serialize)]
struct Reference {
    /// The place in the object's list of the value that has it.
    value: usize,
    #[serde(flatten)]
    target: ReferenceTarget,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ReferenceTarget {
    Object(u32),
    /// One of `target_lists`.
    List(u32),
    Late(String),
    Broken(bool),
}

/// The details of some entries, or of all if none is named.
pub fn inspect(session: &mut Session, entries: &[String]) -> Result<Inspection, Error> {
    let (mut entries, baked): (Vec<InspectedEntry>, _) =
        analyse(session, |analysis| match entries {
            [] => Ok(analysis
                .trees()
                .map(|tree| InspectedEntry::of(analysis, tree))
                .collect()),
            _ => entries
                .iter()
                .map(|name| Ok(InspectedEntry::of(analysis, analysis.entry(name)?)))
                .collect(),
        })?;
    entries
        .iter_mut()
        .for_each(|it| it.outline.flag_unplaced(diagnostics(&baked)));
    Ok(Inspection {
        entries,
        diagnostics: diagnostics(&baked).to_vec(),
        pack: baked.ok().map(|it| it.pack),
    })
}

impl InspectedEntry {
    fn of<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>) -> Self {
        let (fragment, arrangement, mut speller) = (
            tree.fragment,
            tree.arrangement(),
            Speller::new(analysis, tree),
        );
        let (shared, known_values, known_lists, values, references) = Default::default();
        let instances = fragment.instances.iter().map(|it| (it.row, it)).collect();
        let mut lister = Lister {
            analysis,
            tree,
            instances,
            shared,
            known_values,
            known_lists,
            values,
            references,
            fills_left: 0,
        };
        let details = |row: Row| {
            let ((values, references), (reference, reach)) =
                (lister.object(row), speller.spell(row));
            Details {
                position: fragment.position(row).as_vec3().to_array(),
                values,
                references,
                reference,
                written_parent: arrangement.moved.get(&row).map(|_| {
                    fragment
                        .parent(row)
                        .map(|it| arrangement.entry_row(it).get())
                }),
                reach,
            }
        };
        let details = tree.rows().map(details).collect();
        let places = |rows: &Vec<Row>| {
            rows.iter()
                .map(|&row| arrangement.entry_row(row).get())
                .collect()
        };
        let shared = Shared {
            target_lists: fragment.lists.iter().map(places).collect(),
            ..lister.shared
        };
        Self {
            outline: Outline::of(analysis, tree),
            details,
            shared,
        }
    }
}

/// Where in an object a value is.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Place<'a> {
    component: &'a str,
    number: usize,
    field: String,
}

struct Lister<'s, 'a> {
    analysis: &'s Analysis<'a>,
    tree: &'s Tree<'a>,
    instances: HashMap<Row, &'a Instance<'a>>,
    shared: Shared,
    known_values: HashMap<(Place<'a>, Option<Span>), usize>,
    known_lists: HashMap<Vec<usize>, usize>,
    /// Those of the object that is being listed.
    values: Vec<usize>,
    references: Vec<Reference>,
    fills_left: usize,
}

impl<'a> Lister<'_, 'a> {
    fn object(&mut self, row: Row) -> (usize, Vec<Reference>) {
        use Field::*;
        let (fragment, statements) = (
            self.tree.fragment,
            Vec::from_iter(self.analysis.statements(self.tree, row)),
        );
        for statement in &statements {
            self.show(
                Place {
                    field: "(written)".to_owned(),
                    ..Place::default()
                },
                Some(statement.node().head()),
                false,
            );
        }
        for field in [
            Prefab, Name, Key, Tag, Layer, Active, Persistent, Part, Position, Rotation, Scale,
            Attach,
        ] {
            if let Some(node) = statements.iter().find_map(|it| it.get(field)) {
                self.show(
                    Place {
                        field: field.name().to_owned(),
                        ..Place::default()
                    },
                    Some(node.span()),
                    false,
                );
            }
        }
        let mut fills = &fragment.fills[fragment.objects[row.place()].first_fill as usize..];
        self.fills_left = MOST_FILLS;
        for (number, component) in (1..).zip(fragment.header(row).components) {
            let place = Place {
                component: self.analysis.types.name(component.ty),
                number,
                field: String::new(),
            };
            self.value(
                place,
                &component.value,
                fills
                    .split_off(..component.value.holes as usize)
                    .unwrap_or_default(),
                false,
            );
        }
        self.properties(row);
        let lists = &mut self.shared.value_lists;
        let list = self
            .known_lists
            .entry(std::mem::take(&mut self.values))
            .or_insert_with_key(|values| {
                lists.push(values.clone());
                lists.len() - 1
            });
        (*list, std::mem::take(&mut self.references))
    }

    /// An instance's arguments that no component shows.
    fn properties(&mut self, row: Row) {
        let fragment = self.tree.fragment;
        let Some(instance) = self.instances.get(&row).copied() else {
            return;
        };
        for (parameter, &fill) in self.analysis[instance.prefab]
            .fragment
            .parameters
            .iter()
            .zip(&fragment.fills[instance.first_fill as usize..])
        {
            if let Some(argument) = fragment
                .argument_of(fill)
                .filter(|_| !parameter.reaches_component)
            {
                let (argument, number) = (
                    fragment.arguments[argument.place()],
                    fragment.header(row).components.len() + 1,
                );
                let place = Place {
                    component: "(properties)",
                    number,
                    field: parameter.name.to_owned(),
                };
                self.value(place, argument.value, fragment.fills_of(argument), true);
            }
        }
    }

    fn value(
        &mut self,
        place: Place<'a>,
        value: &Value<'a>,
        mut fills: &[Fill<'a>],
        is_argument: bool,
    ) {
        let (fragment, analysis) = (self.tree.fragment, self.analysis);
        let inside = |name: &str| Place {
            field: format!("{}.{name}", place.field)
                .trim_start_matches('.')
                .to_owned(),
            ..place
        };
        if let Body::Fields(ty, given) = value.body
            && let Type::Named(definition) = &analysis.types.schema[ty]
            && let schema::Body::Struct(fields) = &definition.body
            && !fields.list.is_empty()
        {
            for (number, field) in fields.list.iter().enumerate() {
                let Some((_, value)) = given.iter().find(|it| it.0 == number) else {
                    self.show(inside(&field.names.name), None, false);
                    continue;
                };
                let fills = fills.split_off(..value.holes as usize).unwrap_or_default();
                self.value(inside(&field.names.name), value, fills, is_argument);
            }
            return;
        }
        // A lone `Param` is shown as what it stands for.
        let is_passed_on = value.is_hole()
            && fills
                .first()
                .is_some_and(|&fill| fragment.argument_of(fill).is_some());
        if !is_passed_on {
            self.show(place.clone(), Some(value.span), is_argument);
        }
        let shown = self.values.len().saturating_sub(1);
        for &fill in fills {
            let Some(left) = self.fills_left.checked_sub(1) else {
                return;
            };
            self.fills_left = left;
            if let Some(argument) = fragment
                .argument_of(fill)
                .map(|it| fragment.arguments[it.place()])
            {
                let place = if is_passed_on {
                    place.clone()
                } else {
                    inside("(argument)")
                };
                self.value(place, argument.value, fragment.fills_of(argument), true);
            }
            let target = match fill {
                Fill::Reference {
                    target: Target::Row(row),
                    ..
                } => ReferenceTarget::Object(self.tree.arrangement().entry_row(row).get()),
                Fill::Reference {
                    target: Target::List(list),
                    ..
                } => ReferenceTarget::List(list.get()),
                Fill::Reference { reference, .. } => ReferenceTarget::Late(reference.spell()),
                Fill::Missing => ReferenceTarget::Broken(true),
                Fill::Argument(_) | Fill::Parameter(_) => continue,
            };
            self.references.push(Reference {
                value: shown,
                target,
            });
        }
    }

    /// Lists a value. One without a span is left to its Rust default.
    fn show(&mut self, place: Place<'a>, span: Option<Span>, is_argument: bool) {
        let (analysis, all) = (self.analysis, &mut self.shared.values);
        let index = self
            .known_values
            .entry((place, span))
            .or_insert_with_key(|(place, _)| {
                let source = |span: Span| {
                    &analysis.sources[span.file].text.text[span.start as usize..span.end as usize]
                };
                let mut characters = span.map_or("", source).chars();
                let text = String::from_iter(characters.by_ref().take(LONGEST_TEXT))
                    + characters.next().map_or("", |_| "…");
                all.push(Shown {
                    component: place.component.to_owned(),
                    number: place.number,
                    field: place.field.clone(),
                    text,
                    set_by: span.map_or("Rust default", |span| {
                        set_by(&analysis[span.file], span, is_argument)
                    }),
                    location: span.map(|span| analysis.sources.locate(span)),
                });
                all.len() - 1
            });
        self.values.push(*index);
    }
}

fn set_by(tree: &Tree<'_>, span: Span, is_argument: bool) -> &'static str {
    let Some(statement) = tree.statement_around(span) else {
        return "default";
    };
    let is_root = !tree.is_scene
        && tree
            .document
            .tops()
            .any(|root| root.node().index == statement.node().index);
    match statement.get(Field::Prefab) {
        Some(_) if is_root => "variant",
        _ if is_argument => "argument",
        Some(_) => "instance",
        None if statement.written.role == Role::Patch => "patch",
        None if tree.is_scene => "scene",
        None => "prefab",
    }
}
