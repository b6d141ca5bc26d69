//! Fills an instance's rows: patches, arguments, and the prefab's slots relocated. Nothing is searched again.

use foldhash::HashMap;
use scenebake_core::format::NONE;

use super::patch::Origin;
use super::{Flattener, Pending, overrides};
use crate::diagnostics::{Code, Span};
use crate::model::document::Field;
use crate::model::fragment::{Argument, Attach, Placement};
use crate::model::value::{Slot, Target};

/// The state of one copy.
struct Copy<'p, 'a> {
    placement: &'p Placement<'a>,
    pending: &'p Pending<'a>,
    /// For each of the prefab's parameters: what stands for it here, once that is known, and whether it was needed.
    parameters: Vec<(Option<Slot<'a>>, bool)>,
    arguments: HashMap<u32, u32>,
    lists: HashMap<u32, u32>,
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
        let (prefab, is_variant) = (placement.prefab, self.out.is_variant && placement.row == 0);
        let given = self.arguments(pending.instantiator, placement, is_variant);
        let stands_for = |(index, given): (u32, &Option<(Slot<'a>, Span)>)| {
            (
                if is_variant {
                    Some(Slot::Parameter(index))
                } else {
                    given.map(|it| it.0)
                },
                false,
            )
        };
        let parameters = (0..).zip(&given).map(stands_for).collect();
        let mut copy = Copy {
            placement,
            pending,
            parameters,
            arguments: HashMap::default(),
            lists: HashMap::default(),
        };

        let mut patches = pending.patches.iter().peekable();
        for (source, object) in (0..).zip(&prefab.objects) {
            let Some(row) = placement.map(source) else {
                continue;
            };
            let slots = &prefab.slots[object.slots as usize..][..object.fields.holes as usize];
            self.out.objects[row as usize].slots = self.out.slots.len() as u32;
            let Some(&(_, patch)) = patches.next_if(|(target, _)| *target == source) else {
                slots
                    .iter()
                    .for_each(|&slot| self.push_relocated(slot, &mut copy));
                continue;
            };
            for origin in self.patch(row, patch, *object.fields, slots, Some(prefab)) {
                match origin {
                    Origin::Inherited(slot) => self.push_relocated(slot, &mut copy),
                    Origin::Stated(slot) => self.out.slots.push(slot),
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
                    .map(|it| self.relocate(Slot::Argument(it), &mut copy))
            });
            self.check.parameters[index].default = if let Some(Slot::Argument(argument)) = default {
                Some(argument)
            } else {
                None
            };
        }
    }

    /// The properties and the `attach` of the instance, and of those in it.
    fn fill_nested_instances(&mut self, copy: &mut Copy<'_, 'a>, is_variant: bool) {
        let (placement, pending, prefab) = (copy.placement, copy.pending, copy.placement.prefab);
        let mut stated: HashMap<_, _> = pending
            .patches
            .iter()
            .filter_map(|&(row, patch)| Some((row, patch.get(Field::Attach)?)))
            .collect();
        for (instance, number) in prefab.instances.iter().zip(pending.instances.clone()) {
            let index = self.instance_map[number];
            if index == NONE {
                continue;
            }
            let is_own = is_variant && instance.outer == NONE;
            self.out.instances[index as usize].slots = self.out.slots.len() as u32;
            let count = if is_own {
                0
            } else {
                prefab.parameters_of(instance).len()
            };
            prefab.slots[instance.slots as usize..][..count]
                .iter()
                .for_each(|&slot| self.push_relocated(slot, copy));

            // A variant's own `attach` may name the members that it adds, so it is read later.
            let node = stated.remove(&instance.row);
            let attach = node.filter(|_| !is_own).and_then(|node| {
                Some((
                    overrides::attach(&mut self.check, node, prefab, instance.row)?,
                    node.span(),
                ))
            });
            let (mut attach, span) = attach.unwrap_or(instance.attach);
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
            self.out.instances[index as usize].attach = (attach, span);
        }
        for node in stated.into_values() {
            self.check.problems.add(
                Code::Misplaced,
                node.span(),
                "`attach` is for an object that places a prefab, and this target does not",
            );
        }
    }

    fn push_relocated(&mut self, slot: Slot<'a>, copy: &mut Copy<'_, 'a>) {
        let slot = self.relocate(slot, copy);
        self.out.slots.push(slot);
    }

    /// A slot of the prefab as one of this fragment. What it refers to is copied when first needed, so that what is
    /// patched away cannot fail.
    fn relocate(&mut self, slot: Slot<'a>, copy: &mut Copy<'_, 'a>) -> Slot<'a> {
        let (placement, prefab) = (copy.placement, copy.placement.prefab);
        match slot {
            Slot::Missing => Slot::Missing,
            Slot::Parameter(index) => {
                let default = prefab.parameters[index as usize]
                    .default
                    .map_or(Slot::Missing, Slot::Argument);
                let slot = copy.parameters[index as usize]
                    .0
                    .unwrap_or_else(|| self.relocate(default, copy));
                copy.parameters[index as usize] = (Some(slot), true);
                slot
            }
            Slot::Argument(index) => {
                Slot::Argument(copy.arguments.get(&index).copied().unwrap_or_else(|| {
                    let argument = prefab.arguments[index as usize];
                    let slots: Vec<_> = prefab
                        .slots_of(argument)
                        .iter()
                        .map(|&slot| self.relocate(slot, copy))
                        .collect();
                    self.out.arguments.push(Argument {
                        slots: self.out.argument_slots.len() as u32,
                        ..argument
                    });
                    self.out.argument_slots.extend(slots);
                    *copy
                        .arguments
                        .entry(index)
                        .or_insert(self.out.arguments.len() as u32 - 1)
                }))
            }
            Slot::Reference {
                link,
                holder,
                target,
            } => {
                let target = match target {
                    Target::Open => Target::Open,
                    Target::Row(row) if let Some(row) = placement.map(row) => Target::Row(row),
                    // A patch that failed may have been meant to replace the reference.
                    Target::Row(_) if self.out.opaque.binary_search(&placement.row).is_ok() => {
                        return Slot::Missing;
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
                            .note(link.span, "the reference is here")
                            .hint("patch the reference as well");
                        return Slot::Missing;
                    }
                    Target::List(list) => {
                        Target::List(*copy.lists.entry(list).or_insert_with(|| {
                            self.out.lists.push(
                                prefab.lists[list as usize]
                                    .iter()
                                    .filter_map(|&row| placement.map(row))
                                    .collect(),
                            );
                            self.out.lists.len() as u32 - 1
                        }))
                    }
                };
                Slot::Reference {
                    link,
                    holder: placement.map(holder).unwrap_or(placement.row),
                    target,
                }
            }
        }
    }
}

impl Copy<'_, '_> {
    /// The `Remove` that drops a row of the prefab.
    fn removal(&self, row: u32) -> Span {
        let removals = &self.pending.removals;
        removals[..removals.partition_point(|&(first, _)| first <= row)]
            .last()
            .map_or(self.pending.instantiator.node().head(), |it| it.1)
    }
}
