//! Gives an instance's rows their headers and fills: the prefab's, with patches and arguments.
//!
//! It needs the layout, and the document's own parameters declared. It leaves every instance with
//! its properties and its `attach`, except for those of a prefab's own.

use scenebake_core::index::Row;
use scenebake_core::sorting;

use super::overrides::Override;
use super::own_fields::OwnFields;
use super::patch::Original;
use super::relocate::Relocation;
use super::{Filler, Pending, overrides};
use crate::diagnostics::{Code, Span};
use crate::model::document::Field;
use crate::model::fragment::{Attach, Instance, Placement};
use crate::model::value::{Fill, ParameterIndex};
use crate::passes::check::PatchedFill;
use crate::syntax::Node;

impl<'a> Filler<'_, 'a> {
    pub(super) fn fill_instance(&mut self, &placement: &Placement<'a>, pending: &Pending<'a>) {
        let given = self.arguments(pending.instantiator, placement);
        let nested = self.nested_arguments(pending.overrides.patches, placement);
        let mut relocation = Relocation::new(
            placement,
            pending,
            given,
            nested,
            self.tree.is_prefab_root(placement.row),
        );
        self.fill_members(&mut relocation);
        // Before the properties are filled, as those need every argument.
        self.report_unused_arguments(&relocation);
        self.fill_nested_instances(&mut relocation);
        self.note_merged_arguments(&relocation);

        // A variant's parameters stay open. Its arguments become their defaults, in place of the base's.
        if relocation.is_base {
            for index in ParameterIndex::all(relocation.parameters.len()) {
                self.check.parameters[index.place()].default =
                    self.value_of(index, &mut relocation);
            }
        }
    }

    fn fill_members(&mut self, relocation: &mut Relocation<'_, 'a>) {
        let placement = relocation.placement;
        let prefab = placement.prefab;
        let mut patches = relocation.pending.all_patches().peekable();
        for &source in &prefab.members_with_fills {
            let mut is_patched = false;
            while let Some(patch) = patches.next_if(|patch| patch.row <= source) {
                is_patched = patch.row == source;
                self.fill_patched(patch, relocation);
            }
            let is_copied =
                !is_patched && placement.map(source).is_some() && !placement.replaces(source);
            for &fill in prefab.component_fills(prefab.object(source)) {
                let fill = if is_copied {
                    self.relocate(fill, relocation)
                } else {
                    Fill::Missing
                };
                self.out.member_fills.push(fill);
            }
        }
        for patch in patches {
            self.fill_patched(patch, relocation);
        }
        for &source in placement.replaced() {
            self.hand_over(source, relocation);
        }
    }

    fn fill_patched(&mut self, patch: Override<'a>, relocation: &mut Relocation<'_, 'a>) {
        let (placement, source) = (relocation.placement, patch.row);
        let row = placement
            .map(source)
            .expect("what is patched is not removed");
        for fill in self.patch(
            row,
            patch.statement,
            Some(Original { placement, source }),
            Some(relocation),
        ) {
            let fill = self.relocated(fill, relocation);
            self.out.fills.push(fill);
        }
    }

    /// Keeps what the replacement of a member takes over from it.
    fn hand_over(&mut self, source: Row, relocation: &mut Relocation<'_, 'a>) {
        let placement = relocation.placement;
        let member = placement.prefab.object(source);
        let mut own = OwnFields::of(
            member.header.draft(),
            placement.prefab.component_fills(member),
            Some(Original { placement, source }),
        );
        own.open.retain(|(field, _)| field.is_spatial());
        for (_, filled) in &mut own.open {
            for fill in &mut filled.fills {
                *fill = PatchedFill::Stated(self.relocated(*fill, relocation));
            }
        }
        self.replaced
            .extend(placement.map(source).map(|row| (row, own)));
    }

    /// Marks the arguments that a patch has made its own value of, here or further in.
    fn note_merged_arguments(&mut self, relocation: &Relocation<'_, 'a>) {
        for pair in relocation.given.iter().zip(&relocation.parameters) {
            if let (Some(given), Some(Fill::Argument(index))) = pair {
                self.out.arguments[index.place()].is_merged = given.is_merged.get();
            }
        }
        for (old, new) in &relocation.arguments {
            self.out.arguments[new.place()].is_merged =
                relocation.placement.prefab.arguments[old.place()].is_merged
                    || relocation.merged.borrow().contains(old);
        }
    }

    fn report_unused_arguments(&mut self, relocation: &Relocation<'_, 'a>) {
        if relocation.placement.prefab.is_faulty {
            return;
        }

        for (index, given) in &relocation.replacements {
            if relocation.placement.prefab.arguments[index.place()].is_merged
                && relocation.arguments.contains_key(index)
            {
                let message = format!(
                    "a patch further in has merged into `{}`, so this would reach only its other fields",
                    given.parameter.name
                );
                self.check
                    .problems
                    .add(Code::Merge, given.span, message)
                    .hint("patch those fields here, or have that patch state its whole value");
            }
        }
        let own = relocation
            .given
            .iter()
            .zip(&relocation.parameters)
            .filter_map(|(given, fill)| given.as_ref().filter(|_| fill.is_none()));
        let nested = relocation
            .replacements
            .iter()
            .filter(|(index, _)| !relocation.arguments.contains_key(index));
        let mut unused: Vec<_> = own.chain(nested.map(|(_, given)| given)).collect();
        unused.retain(|given| given.parameter.reaches_component && !given.is_merged.get());
        sorting::by_key(&mut unused, |given| given.span);
        for given in unused {
            let message = format!(
                "every field that `{}` would reach is patched or removed",
                given.parameter.name
            );
            self.check
                .problems
                .add(Code::UnusedArgument, given.span, message);
        }
    }

    /// The properties and the `attach` of the instance, and of those in it.
    fn fill_nested_instances(&mut self, relocation: &mut Relocation<'_, 'a>) {
        let Relocation {
            placement, pending, ..
        } = *relocation;
        let prefab = placement.prefab;
        // They are in order of row.
        let mut stated = Vec::new();
        for patch in pending.all_patches() {
            if let Some(node) = patch.statement.get(Field::Attach) {
                stated.push((patch.row, Some(node)));
            }
        }

        for (instance, &index) in prefab
            .instances
            .iter()
            .zip(&self.layout.instance_map[pending.instances..])
        {
            let Some(index) = index else {
                continue;
            };
            // A variant's own properties are its parameters, which are not all known yet.
            let is_own = self.tree.is_prefab_root(placement.row) && instance.outer.is_none();
            let first_fill = self.out.fills.len() as u32;
            if !is_own {
                for &fill in prefab.property_fills(instance) {
                    let fill = self.relocate(fill, relocation);
                    self.out.fills.push(fill);
                }
            }
            let found = stated.binary_search_by_key(&instance.row, |&(row, _)| row);
            let node = found.ok().and_then(|place| stated[place].1.take());
            let (attach, attach_span) = self.attach_of(instance, node, is_own, relocation);
            self.out
                .instances
                .push((index, first_fill, attach, attach_span));
        }

        for node in stated.into_iter().filter_map(|(_, node)| node) {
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
                    overrides::attach(self.check, node, placement.prefab, instance.row)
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
