//! Gives an instance's rows their headers and fills: the prefab's, with patches and arguments.
//!
//! It needs the layout, and the document's own parameters declared. It leaves every instance with
//! its properties and its `attach`, except for those of a prefab's own.

use foldhash::HashMap;
use scenebake_core::index::Row;

use super::arguments::GivenArgument;
use super::patch::PatchedFill;
use super::relocate::Relocation;
use super::{Flattener, Pending, overrides};
use crate::diagnostics::{Code, Span};
use crate::model::document::Field;
use crate::model::fragment::{Attach, Instance, Placement};
use crate::model::value::Fill;
use crate::syntax::Node;

impl<'a> Flattener<'a> {
    pub(super) fn fill_instances(&mut self) {
        let placements = std::mem::take(&mut self.out.placements);
        let pending = std::mem::take(&mut self.pending);
        for (placement, pending) in placements.iter().zip(&pending) {
            self.fill_instance(placement, pending);
        }
        self.out.placements = placements;
    }

    fn fill_instance(&mut self, placement: &Placement<'a>, pending: &Pending<'a>) {
        let is_base = self.is_prefab_root(placement.row);
        let given = self.arguments(pending.instantiator, placement);
        let mut relocation = Relocation::new(placement, pending, &given, is_base);
        self.fill_members(&mut relocation);
        // Before the properties are filled, as those need every argument.
        self.report_unused_arguments(&given, &relocation);
        self.fill_nested_instances(&mut relocation);
        if is_base {
            self.inherit_defaults(&given, &mut relocation);
        }
    }

    fn fill_members(&mut self, relocation: &mut Relocation<'_, 'a>) {
        let placement = relocation.placement;
        let prefab = placement.prefab;
        let mut patches = relocation.pending.patches.iter().peekable();
        for (place, member) in prefab.objects.iter().enumerate() {
            let source = Row::at(place);
            let Some(row) = placement.map(source) else {
                continue;
            };
            let fills = prefab.component_fills(member);
            self.out.objects[row.place()].first_fill = self.out.fills.len() as u32;
            let Some(patch) = patches.next_if(|patch| patch.row == source) else {
                for &fill in fills {
                    self.push_relocated(fill, relocation);
                }
                continue;
            };
            for fill in self.patch(row, patch.statement, *member.header, fills, Some(prefab)) {
                match fill {
                    PatchedFill::Inherited(fill) => self.push_relocated(fill, relocation),
                    PatchedFill::Stated(fill) => self.out.fills.push(fill),
                }
            }
        }
    }

    fn report_unused_arguments(
        &mut self,
        given: &[Option<GivenArgument<'a>>],
        relocation: &Relocation<'_, 'a>,
    ) {
        let prefab = relocation.placement.prefab;
        if prefab.is_faulty {
            return;
        }
        for (place, parameter) in prefab.parameters.iter().enumerate() {
            if let Some(given) = given[place]
                && parameter.reaches_component
                && !relocation.parameters[place].is_needed
            {
                let name = parameter.name;
                let message =
                    format!("every field that `{name}` would reach is patched or removed");
                self.check
                    .problems
                    .add(Code::UnusedArgument, given.span, message);
            }
        }
    }

    /// A variant's parameters stay open. Its arguments become their defaults, in place of the
    /// base's.
    fn inherit_defaults(
        &mut self,
        given: &[Option<GivenArgument<'a>>],
        relocation: &mut Relocation<'_, 'a>,
    ) {
        let base = relocation.placement.prefab;
        for (place, parameter) in base.parameters.iter().enumerate() {
            let fill = match (given[place], parameter.default) {
                (Some(given), _) => given.fill,
                (None, Some(default)) => self.relocate(Fill::Argument(default), relocation),
                (None, None) => Fill::Missing,
            };
            self.check.parameters[place].default = match fill {
                Fill::Argument(argument) => Some(argument),
                _ => None,
            };
        }
    }

    /// The properties and the `attach` of the instance, and of those in it.
    fn fill_nested_instances(&mut self, relocation: &mut Relocation<'_, 'a>) {
        let Relocation {
            placement, pending, ..
        } = *relocation;
        let prefab = placement.prefab;
        let mut stated = HashMap::default();
        for patch in &pending.patches {
            if let Some(node) = patch.statement.get(Field::Attach) {
                stated.insert(patch.row, node);
            }
        }

        for (instance, place) in prefab.instances.iter().zip(pending.instances.clone()) {
            let Some(index) = self.instance_map[place] else {
                continue;
            };
            // A variant's own properties are its parameters, which are not all known yet.
            let is_own = self.is_prefab_root(placement.row) && instance.outer.is_none();
            let first_fill = self.out.fills.len() as u32;
            if !is_own {
                for &fill in prefab.property_fills(instance) {
                    self.push_relocated(fill, relocation);
                }
            }
            let node = stated.remove(&instance.row);
            let (attach, attach_span) = self.attach_of(instance, node, is_own, relocation);
            let copy = &mut self.out.instances[index.place()];
            copy.first_fill = first_fill;
            copy.attach = attach;
            copy.attach_span = attach_span;
        }

        for node in stated.into_values() {
            let message =
                "`attach` is for an object that places a prefab, and this target does not";
            self.check
                .problems
                .add(Code::Misplaced, node.span(), message);
        }
    }

    /// The `attach` of the copy of one of the prefab's instances, and where it is written.
    fn attach_of(
        &mut self,
        instance: &Instance<'a>,
        stated: Option<Node<'a>>,
        is_own: bool,
        relocation: &Relocation<'_, 'a>,
    ) -> (Attach, Span) {
        let placement = relocation.placement;
        let mut attach = instance.attach;
        let mut span = instance.attach_span;
        if let Some(node) = stated {
            // A variant's own `attach` may name the members that it adds, so it is read later.
            if !is_own
                && let Some(read) =
                    overrides::attach(&mut self.check, node, placement.prefab, instance.row)
            {
                attach = read;
                span = node.span();
            }
        }
        let Attach::CarriedBy(carrier) = attach else {
            return (attach, span);
        };
        if let Some(carrier) = placement.map(carrier) {
            return (Attach::CarriedBy(carrier), span);
        }

        let is_replaced_later = is_own && stated.is_some();
        if !is_replaced_later {
            let message = "this removes the member that carries its instance";
            self.check
                .problems
                .add(Code::Attach, relocation.removal(carrier), message)
                .note(span, "as this says");
        }
        (Attach::Children, span)
    }
}
