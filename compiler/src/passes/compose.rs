//! Joins a prefab and mixins into one fragment, which an object then places like any prefab.
//!
//! The members of each part follow those of the last. The root has the own fields of all, and the components of the
//! prefab. Those of the mixins are laid over them where it is placed, as only that knows the arguments.

use std::sync::Arc;

use bumpalo::Bump;
use foldhash::HashSet;
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::sorting;
use self_cell::MutBorrow;

use super::compile::{Compiled, Ingredients};
use super::schedule::Combination;
use crate::diagnostics::{Code, Problems};
use crate::model::document::Field;
use crate::model::fragment::{
    Argument, Attach, Fragment, Ids, Instance, Object, Parameter, Placement, Seed, Shifts,
};
use crate::model::graph::parameter_order;
use crate::model::header::Draft;
use crate::model::value::{ArgumentIndex, Fill, ListIndex, OpenField, ParameterIndex, Target};
use crate::types::Types;

/// About how many bytes a row, a fill or an argument of a part takes.
const COPIED: usize = 100;

struct Parts {
    parts: Vec<Arc<Compiled>>,
    arena: MutBorrow<Bump>,
}

self_cell::self_cell!(
    struct Composite {
        owner: Parts,
        #[covariant]
        dependent: Fragment,
    }
);

/// Those that one document places, but for any with a part that could not be flattened. They are in order.
pub struct Composites(Vec<(Combination, Composite)>);

impl Composites {
    /// `None` if the budget runs out.
    pub fn of(ingredients: &Ingredients) -> Option<Self> {
        let mut all = Vec::new();
        for combination in &ingredients.needs.combinations {
            let find = |&id| {
                let found = ingredients
                    .prefabs
                    .binary_search_by_key(&id, |prefab| prefab.ingredients().id);
                Some(ingredients.prefabs[found.ok()?].clone())
            };
            let parts: Option<Vec<_>> = combination
                .prefab
                .iter()
                .chain(&combination.mixins)
                .map(find)
                .collect();
            let Some(parts) = parts.filter(|parts| !parts.is_empty()) else {
                continue;
            };
            let size = |part: &Fragment<'_>| {
                part.objects.len() + part.fills.len() + part.arguments.len() + part.instances.len()
            };
            let size: usize = parts
                .iter()
                .map(|part| size(&part.flattened().fragment))
                .sum();
            ingredients.budget.spend(size * COPIED).then_some(())?;
            let composite = Composite::new(
                Parts {
                    parts,
                    arena: MutBorrow::new(Bump::new()),
                },
                |owner| {
                    let mut composer = Composer::new(
                        owner.arena.borrow_mut(),
                        &owner.parts[0].flattened().fragment,
                    );
                    for (place, part) in owner.parts.iter().enumerate() {
                        composer.add(
                            &part.flattened().fragment,
                            place > 0 || combination.prefab.is_none(),
                            &ingredients.types,
                        );
                    }
                    composer.finish()
                },
            );
            all.push((combination.clone(), composite));
        }
        Some(Self(all))
    }

    pub fn get(&self, combination: &Combination) -> Option<&Fragment<'_>> {
        let place = self
            .0
            .binary_search_by(|(known, _)| known.cmp(combination))
            .ok()?;
        Some(self.0[place].1.borrow_dependent())
    }
}

struct Composer<'a> {
    arena: &'a Bump,
    out: Fragment<'a>,
    root: Draft<'a>,
    /// Those of the root's components.
    root_fills: Vec<Fill<'a>>,
    open: Vec<(OpenField<'a>, Vec<Fill<'a>>)>,
    seeds: Vec<Seed<'a>>,
    /// Those of the members so far.
    taken_seeds: HashSet<Seed<'a>>,
    problems: Problems,
}

/// What the numbers of one part become.
struct Renumbering {
    rows: u32,
    instances: u32,
    fills: u32,
    arguments: u32,
    lists: u32,
    parameters: Vec<ParameterIndex>,
}

impl Renumbering {
    fn row(&self, row: Row) -> Row {
        if row == Row::FIRST {
            row
        } else {
            Row::new(row.get() + self.rows)
        }
    }

    fn instance(&self, instance: InstanceIndex) -> InstanceIndex {
        if instance == InstanceIndex::FIRST {
            instance
        } else {
            InstanceIndex::new(instance.get() + self.instances)
        }
    }

    fn attach(&self, attach: Attach) -> Attach {
        match attach {
            Attach::CarriedBy(carrier) => Attach::CarriedBy(self.row(carrier)),
            other => other,
        }
    }

    fn fills<'a>(&self, fills: &[Fill<'a>]) -> Vec<Fill<'a>> {
        let renumbered = |fill: &Fill<'a>| match *fill {
            Fill::Parameter(index) => Fill::Parameter(self.parameters[index.place()]),
            Fill::Argument(index) => {
                Fill::Argument(ArgumentIndex::new(index.get() + self.arguments))
            }
            Fill::Reference {
                reference,
                holder,
                target,
            } => Fill::Reference {
                reference,
                holder: self.row(holder),
                target: match target {
                    Target::Open => Target::Open,
                    Target::Row(row) => Target::Row(self.row(row)),
                    Target::List(list) => Target::List(ListIndex::new(list.get() + self.lists)),
                },
            },
            Fill::Missing => Fill::Missing,
        };
        fills.iter().map(renumbered).collect()
    }
}

impl<'a> Composer<'a> {
    /// The whole counts as an instance of its first part.
    fn new(arena: &'a Bump, first: &'a Fragment<'a>) -> Self {
        let mut out = Fragment {
            document: first.document,
            identity: first.identity,
            ..Fragment::default()
        };
        out.objects.push(first.object(Row::FIRST));
        out.instances.push(Instance {
            attach: Attach::Children,
            ..first.instances[0]
        });
        Self {
            arena,
            out,
            root: Draft::blank(first.header(Row::FIRST).span),
            root_fills: Vec::new(),
            open: Vec::new(),
            seeds: vec![first.member_seeds[0]],
            taken_seeds: HashSet::default(),
            problems: Problems::default(),
        }
    }

    fn add(&mut self, part: &'a Fragment<'a>, is_mixin: bool, types: &Types) {
        let mut numbers = Renumbering {
            rows: self.out.objects.len() as u32 - 1,
            instances: self.out.instances.len() as u32 - 1,
            fills: self.out.fills.len() as u32,
            arguments: self.out.arguments.len() as u32,
            lists: self.out.lists.len() as u32,
            parameters: Vec::new(),
        };
        for parameter in &part.parameters {
            let default = parameter
                .default
                .map(|index| ArgumentIndex::new(index.get() + numbers.arguments));
            numbers.parameters.push(self.add_parameter(
                Parameter {
                    default,
                    ..*parameter
                },
                types,
            ));
        }
        self.add_values(part, &numbers);
        self.add_members(part, &numbers);
        self.add_root(part, is_mixin, &numbers);

        let out = &mut self.out;
        out.keys
            .extend(part.keys.iter().map(|(&key, &row)| (key, numbers.row(row))));
        out.opaque
            .extend(part.opaque.iter().map(|&row| numbers.row(row)));
        out.obstacles.extend_from_slice(&part.obstacles);
        for &(name, value) in &part.group_properties {
            out.group_properties.retain(|&(other, _)| other != name);
            out.group_properties.push((name, value));
        }
        out.amended.add_losses(&part.amended.losses);
        out.has_open_headers |= part.has_open_headers;
        out.is_inspected |= part.is_inspected;
        out.lacks_ids |= part.lacks_ids;
        out.is_faulty |= part.is_faulty;
        let rows = self
            .arena
            .alloc_slice_fill_with(part.objects.len(), |row| Some(numbers.row(Row::at(row))));
        out.parts.push(Placement {
            row: Row::FIRST,
            prefab: part,
            shifts: Some(self.arena.alloc(Shifts {
                rows,
                replaced: &[],
            })),
            first_fill: 0,
            first_instance: 0,
        });
    }

    /// Parts that have a parameter of one name share it, and the last default counts.
    fn add_parameter(&mut self, parameter: Parameter<'a>, types: &Types) -> ParameterIndex {
        let all = &mut self.out.parameters;
        let place = all
            .iter()
            .position(|known| known.name == parameter.name)
            .unwrap_or(all.len());
        let Some(known) = all.get_mut(place) else {
            all.push(parameter);
            return ParameterIndex::at(place);
        };
        if types.canonical(known.ty) == types.canonical(parameter.ty)
            && known.rule == parameter.rule
        {
            known.default = parameter.default.or(known.default);
            known.reaches_component |= parameter.reaches_component;
        } else {
            let [one, other] = [known.ty, parameter.ty].map(|ty| types.schema.spell(ty));
            let message = format!(
                "these have the parameter `{}` in common, but as a `{one}` and a `{other}`, or with different name rules",
                known.name
            );
            self.problems
                .add(Code::ParameterType, parameter.span, message)
                .note(known.span, "the other is declared here");
        }
        ParameterIndex::at(place)
    }

    fn add_values(&mut self, part: &'a Fragment<'a>, numbers: &Renumbering) {
        let out = &mut self.out;
        let first = out.argument_fills.len() as u32;
        out.arguments
            .extend(part.arguments.iter().map(|&argument| Argument {
                first_fill: first + argument.first_fill,
                ..argument
            }));
        out.argument_fills
            .extend(numbers.fills(&part.argument_fills));
        out.fills.extend(numbers.fills(&part.fills));
        out.lists.extend(
            part.lists
                .iter()
                .map(|list| list.iter().map(|&row| numbers.row(row)).collect()),
        );
    }

    fn add_members(&mut self, part: &'a Fragment<'a>, numbers: &Renumbering) {
        for row in part.rows().skip(1) {
            let (member, seed) = (part.object(row), part.member_seeds[row.place()]);
            if !self.taken_seeds.insert(seed) {
                self.problems.add(
                    Code::Id,
                    member.header.span,
                    "two of these have an object with one UUID",
                );
            }
            self.seeds.push(seed);
            self.out.objects.push(Object {
                base: member.base.map(|base| numbers.row(base)),
                parent: member.parent.map(|parent| numbers.row(parent)),
                end: numbers.row(member.end),
                instance: member.instance.map(|instance| numbers.instance(instance)),
                first_fill: member.first_fill + numbers.fills,
                ..member
            });
        }
        for instance in &part.instances[1..] {
            self.out.instances.push(Instance {
                row: numbers.row(instance.row),
                outer: instance.outer.map(|outer| numbers.instance(outer)),
                first_fill: instance.first_fill + numbers.fills,
                attach: numbers.attach(instance.attach),
                ..*instance
            });
        }
    }

    fn add_root(&mut self, part: &'a Fragment<'a>, is_mixin: bool, numbers: &Renumbering) {
        let (new, root) = (part.header(Row::FIRST), &mut self.root);
        let mut fills = numbers.fills(part.component_fills(part.object(Row::FIRST)));
        let states = |field: Field| !is_mixin || part.root_fields.has(field);
        self.open.retain(|(open, _)| !states(open.field.into()));
        self.open.extend(
            new.open_fields(&fills)
                .map(|(open, fills)| (open, fills.to_vec())),
        );
        fills.truncate(
            new.components
                .iter()
                .map(|component| component.value.holes as usize)
                .sum(),
        );
        if states(Field::Attach) {
            let (own, stated) = (&mut self.out.instances[0], &part.instances[0]);
            (own.attach, own.attach_span) = (numbers.attach(stated.attach), stated.attach_span);
        }
        self.out.root_fields = part.root_fields.over(self.out.root_fields);
        if !is_mixin {
            (*root, self.root_fills) = (new.draft(), fills);
            return;
        }

        self.out.mixed_in.push((new.components, fills));
        root.lacks_components |= new.lacks_components;
        root.is_opaque |= new.is_opaque;
        let z = root.transform.position.z;
        for field in Field::PLAIN.into_iter().filter(|&field| states(field)) {
            match field {
                Field::Key => (root.key, root.key_span) = (new.key, new.key_span),
                Field::Tag => root.tag = new.tag,
                Field::Layer => root.layer = new.layer,
                Field::Active => root.inactive = new.inactive,
                Field::Persistent => root.persistent = new.persistent,
                Field::Part => root.part = new.part,
                Field::Position if part.root_fields.lacks_z => {
                    root.transform.position = new.position.with_z(z);
                }
                Field::Position => root.transform.position = new.position,
                Field::Rotation => root.transform.rotation = new.transform().rotation,
                Field::Scale => root.transform.scale = new.transform().scale,
                _ => {}
            }
        }
    }

    fn finish(mut self) -> Fragment<'a> {
        let out = &mut self.out;
        self.root.set_open_fields(
            self.arena
                .alloc_slice_fill_iter(self.open.iter().map(|&(open, _)| open)),
        );
        let (first_fill, end) = (out.fills.len() as u32, out.objects.next_row());
        let root = out.object_mut(Row::FIRST);
        (root.header, root.first_fill, root.end) =
            (self.root.keep(None, self.arena), first_fill, end);
        out.fills.extend(self.root_fills);
        out.fills
            .extend(self.open.into_iter().flat_map(|(_, fills)| fills));
        out.member_seeds = self.arena.alloc_slice_copy(&self.seeds);
        sorting::ascending(&mut out.opaque);
        out.ids = unambiguous_ids(out);
        out.prepare_for_placing();

        for cycle in parameter_order(out).cycles {
            let parameter = &mut out.parameters[cycle[0].place()];
            parameter.default = None;
            self.problems.add(
                Code::Cycle,
                parameter.span,
                format!(
                    "together, these make the default of `{}` depend on itself",
                    parameter.name
                ),
            );
        }
        out.obstacles.extend(self.problems.list);
        self.out
    }
}

/// The ids of the parts, but for those that several have for different objects.
fn unambiguous_ids<'a>(whole: &Fragment<'a>) -> Ids<'a> {
    let (mut all, mut ambiguous) = (Ids::default(), HashSet::default());
    for part in &whole.parts {
        for (id, (row, span)) in part.prefab.ids.iter() {
            let row = row.and_then(|row| part.map(row));
            if let Some(first) = all.insert(id, (row, span)) {
                all.insert(id, first);
                ambiguous.extend((first.0 != row).then_some(id));
            }
        }
    }
    let mut ids = Ids::default();
    for (id, owner) in all.iter().filter(|(id, _)| !ambiguous.contains(id)) {
        ids.insert(id, owner);
    }
    ids
}
