//! Fills an instance's rows: patches, arguments, and the prefab's fills relocated. Nothing is searched again.

use foldhash::HashMap;
use scenebake_core::index::Row;

use super::patch::PatchedFill;
use super::{Flattener, Pending, overrides};
use crate::diagnostics::{Code, Span};
use crate::model::document::Field;
use crate::model::fragment::{Argument, Attach, Placement};
use crate::model::value::{ArgumentIndex, Fill, ListIndex, ParameterIndex, Target};

/// The state of one copy.
struct Relocation<'p, 'a> {
    placement: &'p Placement<'a>,
    pending: &'p Pending<'a>,
    /// For each of the prefab's parameters: what stands for it here, once that is known, and whether it was needed.
    parameters: Vec<(Option<Fill<'a>>, bool)>,
    arguments: HashMap<ArgumentIndex, ArgumentIndex>,
    lists: HashMap<ListIndex, ListIndex>,
}

impl<'a> Flattener<'a> {
    pub(super) fn fill_instances(&mut self) {
        let placements = std::mem::take(&mut self.out.placements);
        for (placement, pending) in placements.iter().zip(&std::mem::take(&mut self.pending)) {
            self.fill_instance(placement, pending);
        }
        self.out.placements = placements;
    }

    fn fill_instance(&mut self, placement: &Placement<'a>, pending: &Pending<'a>) {
        let (prefab, is_variant) = (
            placement.prefab,
            self.out.is_variant && placement.row == Row::FIRST,
        );
        let given = self.arguments(pending.instantiator, placement, is_variant);
        let stands_for = |(index, given): (ParameterIndex, &Option<(Fill<'a>, Span)>)| {
            (
                if is_variant {
                    Some(Fill::Parameter(index))
                } else {
                    given.map(|it| it.0)
                },
                false,
            )
        };
        let parameters = ParameterIndex::all(given.len())
            .zip(&given)
            .map(stands_for)
            .collect();
        let mut copy = Relocation {
            placement,
            pending,
            parameters,
            arguments: HashMap::default(),
            lists: HashMap::default(),
        };

        let mut patches = pending.patches.iter().peekable();
        for (source, object) in prefab.rows().zip(&prefab.objects) {
            let Some(row) = placement.map(source) else {
                continue;
            };
            let fills = &prefab.fills[object.first_fill as usize..][..object.header.holes as usize];
            self.out.objects[row.place()].first_fill = self.out.fills.len() as u32;
            let Some(&(_, patch)) = patches.next_if(|(target, _)| *target == source) else {
                fills
                    .iter()
                    .for_each(|&fill| self.push_relocated(fill, &mut copy));
                continue;
            };
            for origin in self.patch(row, patch, *object.header, fills, Some(prefab)) {
                match origin {
                    PatchedFill::Inherited(fill) => self.push_relocated(fill, &mut copy),
                    PatchedFill::Stated(fill) => self.out.fills.push(fill),
                }
            }
        }
        for ((parameter, given), (_, is_needed)) in
            prefab.parameters.iter().zip(&given).zip(&copy.parameters)
        {
            if let (Some((_, span)), true) = (
                given,
                parameter.reaches_component && !is_needed && !prefab.is_faulty,
            ) {
                let message = format!(
                    "every field that `{}` would reach is patched or removed",
                    parameter.name
                );
                self.check
                    .problems
                    .add(Code::UnusedArgument, *span, message);
            }
        }
        self.fill_nested_instances(&mut copy, is_variant);
        for (index, given) in given.into_iter().enumerate().filter(|_| is_variant) {
            let default = given.map(|it| it.0).or_else(|| {
                prefab.parameters[index]
                    .default
                    .map(|it| self.relocate(Fill::Argument(it), &mut copy))
            });
            self.check.parameters[index].default = if let Some(Fill::Argument(argument)) = default {
                Some(argument)
            } else {
                None
            };
        }
    }

    /// The properties and the `attach` of the instance, and of those in it.
    fn fill_nested_instances(&mut self, copy: &mut Relocation<'_, 'a>, is_variant: bool) {
        let (placement, pending, prefab) = (copy.placement, copy.pending, copy.placement.prefab);
        let mut stated: HashMap<_, _> = pending
            .patches
            .iter()
            .filter_map(|&(row, patch)| Some((row, patch.get(Field::Attach)?)))
            .collect();
        for (instance, number) in prefab.instances.iter().zip(pending.instances.clone()) {
            let Some(index) = self.instance_map[number] else {
                continue;
            };
            let is_own = is_variant && instance.outer.is_none();
            self.out.instances[index.place()].first_fill = self.out.fills.len() as u32;
            let count = if is_own {
                0
            } else {
                prefab.parameters_of(instance).len()
            };
            prefab.fills[instance.first_fill as usize..][..count]
                .iter()
                .for_each(|&fill| self.push_relocated(fill, copy));

            // A variant's own `attach` may name the members that it adds, so it is read later.
            let node = stated.remove(&instance.row);
            let attach = node.filter(|_| !is_own).and_then(|node| {
                Some((
                    overrides::attach(&mut self.check, node, prefab, instance.row)?,
                    node.span(),
                ))
            });
            let (mut attach, span) = attach.unwrap_or((instance.attach, instance.attach_span));
            if let Attach::CarriedBy(carrier) = attach {
                attach = placement
                    .map(carrier)
                    .map_or(Attach::Children, Attach::CarriedBy);
                if attach == Attach::Children && !(is_own && node.is_some()) {
                    let problem = self.check.problems.add(
                        Code::Attach,
                        copy.removal(carrier),
                        "this removes the member that carries its instance",
                    );
                    problem.note(span, "as this says");
                }
            }
            self.out.instances[index.place()].attach = attach;
            self.out.instances[index.place()].attach_span = span;
        }
        for node in stated.into_values() {
            self.check.problems.add(
                Code::Misplaced,
                node.span(),
                "`attach` is for an object that places a prefab, and this target does not",
            );
        }
    }

    fn push_relocated(&mut self, fill: Fill<'a>, copy: &mut Relocation<'_, 'a>) {
        let fill = self.relocate(fill, copy);
        self.out.fills.push(fill);
    }

    /// A fill of the prefab as one of this fragment. What it refers to is copied when first needed, so that what is
    /// patched away cannot fail.
    fn relocate(&mut self, fill: Fill<'a>, copy: &mut Relocation<'_, 'a>) -> Fill<'a> {
        let (placement, prefab) = (copy.placement, copy.placement.prefab);
        match fill {
            Fill::Missing => Fill::Missing,
            Fill::Parameter(index) => {
                let default = prefab.parameters[index.place()]
                    .default
                    .map_or(Fill::Missing, Fill::Argument);
                let fill = copy.parameters[index.place()]
                    .0
                    .unwrap_or_else(|| self.relocate(default, copy));
                copy.parameters[index.place()] = (Some(fill), true);
                fill
            }
            Fill::Argument(index) => {
                Fill::Argument(copy.arguments.get(&index).copied().unwrap_or_else(|| {
                    let argument = prefab.arguments[index.place()];
                    let fills: Vec<_> = prefab
                        .fills_of(argument)
                        .iter()
                        .map(|&fill| self.relocate(fill, copy))
                        .collect();
                    self.out.arguments.push(Argument {
                        first_fill: self.out.argument_fills.len() as u32,
                        ..argument
                    });
                    self.out.argument_fills.extend(fills);
                    *copy
                        .arguments
                        .entry(index)
                        .or_insert(ArgumentIndex::at(self.out.arguments.len() - 1))
                }))
            }
            Fill::Reference {
                reference,
                holder,
                target,
            } => {
                let target = match target {
                    Target::Open => Target::Open,
                    Target::Row(row) if let Some(row) = placement.map(row) => Target::Row(row),
                    // A patch that failed may have been meant to replace the reference.
                    Target::Row(_) if self.out.opaque.binary_search(&placement.row).is_ok() => {
                        return Fill::Missing;
                    }
                    Target::Row(row) => {
                        let message = format!(
                            "this removes `{}`, which a reference points to",
                            prefab.path_of(row)
                        );
                        let problem = self.check.problems.add(
                            Code::RemovedTarget,
                            copy.removal(row),
                            message,
                        );
                        problem
                            .note(reference.span, "the reference is here")
                            .hint("patch the reference as well");
                        return Fill::Missing;
                    }
                    Target::List(list) => {
                        Target::List(*copy.lists.entry(list).or_insert_with(|| {
                            self.out.lists.push(
                                prefab.lists[list.place()]
                                    .iter()
                                    .filter_map(|&row| placement.map(row))
                                    .collect(),
                            );
                            ListIndex::at(self.out.lists.len() - 1)
                        }))
                    }
                };
                Fill::Reference {
                    reference,
                    holder: placement.map(holder).unwrap_or(placement.row),
                    target,
                }
            }
        }
    }
}

impl Relocation<'_, '_> {
    /// The `Remove` that drops a row of the prefab.
    fn removal(&self, row: Row) -> Span {
        let removals = &self.pending.removals;
        removals[..removals.partition_point(|&(first, _)| first <= row)]
            .last()
            .map_or(self.pending.instantiator.node().head(), |it| it.1)
    }
}
