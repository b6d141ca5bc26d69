//! Applies the components of mixins, `remove_components`, `components` and `add_components` to an object, in that order.
//!
//! It leaves each component complete or reported, and one fill for each hole, in order.

use scenebake_core::TypeIndex;
use scenebake_core::index::Row;

use super::Filler;
use super::patch::{Given, Original};
use crate::diagnostics::Code;
use crate::model::document::{Field, Statement};
use crate::model::header::Draft;
use crate::model::value::{Component, Fill};
use crate::passes::check::{Filled, PatchedFill, Surroundings};
use crate::syntax::Node;
use crate::syntax::reading::list_items;

/// A component of the object that is being patched.
struct PatchedComponent<'a> {
    ty: TypeIndex,
    filled: Filled<'a>,
    /// Whether the patch has listed it. Listing its type again then means another component.
    is_listed: bool,
}

impl<'a> Filler<'_, 'a> {
    /// Changes the components in `header`, which have `fills`, and returns their new fills.
    pub(super) fn patch_components(
        &mut self,
        row: Row,
        patch: Statement<'a>,
        header: &mut Draft<'a>,
        mut fills: &[Fill<'a>],
        original: Option<(Original<'a>, Given<'_, 'a>)>,
    ) -> Vec<PatchedFill<'a>> {
        let mut components = Vec::with_capacity(header.components.len());
        for &Component { ty, value } in header.components {
            components.push(PatchedComponent {
                ty,
                filled: Filled::inherited(value, value.take_fills(&mut fills)),
                is_listed: false,
            });
        }
        self.check.defers_merges = self.check.context.document.is_mixin && row == Row::FIRST;
        let mixins = patch.get(Field::Mixins).zip(original);
        if let Some((list, original)) = mixins {
            self.noting_mixins(list, |filler| filler.mix_in(&mut components, original));
        }
        self.remove_components(patch, header, &mut components);
        if self.check.context.source.data.is_some() {
            self.state_data(patch, header, &mut components, original);
        } else {
            self.state_components(patch, header, &mut components, original);
        }
        if let Some((list, _)) =
            mixins.filter(|_| !header.lacks_components && !self.check.defers_merges)
        {
            for patched in components.iter().filter(|patched| !patched.is_listed) {
                self.noting_mixins(list, |filler| {
                    filler.check.require_complete(&patched.filled.value);
                });
            }
        }
        self.check.defers_merges = false;

        let patched = components.iter().map(|patched| Component {
            ty: patched.ty,
            value: patched.filled.value,
        });
        header.components = self.check.arena.alloc_slice_fill_iter(patched);
        self.check_engine_rule(header.components);
        let mut fills = Vec::new();
        for patched in &components {
            fills.extend_from_slice(&patched.filled.fills);
        }
        fills
    }

    /// Has the problems of a step say where the mixins are listed, as they are in those.
    fn noting_mixins(&mut self, list: Node<'a>, step: impl FnOnce(&mut Self)) {
        let first = self.check.problems.list.len();
        step(self);
        for problem in &mut self.check.problems.list[first..] {
            problem.note(list.span(), "where it is mixed in here");
        }
    }

    /// Each mixin's components merge into the next of their type, as those of a patch do.
    fn mix_in(
        &mut self,
        components: &mut Vec<PatchedComponent<'a>>,
        (original, given): (Original<'a>, Given<'_, 'a>),
    ) {
        for (mixed, fills) in &original.placement.prefab.mixed_in {
            let mut fills = &fills[..];
            for &Component { ty, value } in *mixed {
                let new = Filled::inherited(value, value.take_fills(&mut fills));
                let place = components
                    .iter()
                    .position(|other| other.ty == ty && !other.is_listed);
                let old = place.map(|place| components.remove(place).filled);
                let filled =
                    self.check
                        .mixed(old, new, ty, original.within(self.tree, &self.out, given));
                components.insert(
                    place.unwrap_or(components.len()),
                    PatchedComponent {
                        ty,
                        filled,
                        is_listed: true,
                    },
                );
            }
            for patched in components.iter_mut() {
                patched.is_listed = false;
            }
        }
    }

    fn state_components(
        &mut self,
        patch: Statement<'a>,
        header: &mut Draft<'a>,
        components: &mut Vec<PatchedComponent<'a>>,
        original: Option<(Original<'a>, Given<'_, 'a>)>,
    ) {
        let may_merge_into_unknown = header.lacks_components;
        for list in [Field::Components, Field::AddComponents] {
            let mut written = list_items(&mut self.check.problems, patch.get(list));
            let mut imported = Vec::new();
            if self.check.is_imported() {
                imported = self.check.with_plain_components(&mut written);
            }
            for node in written.map(Some).chain(imported) {
                let original = original.filter(|_| list == Field::Components);
                let is_read = node
                    .and_then(|node| {
                        self.state_component(node, components, original, may_merge_into_unknown)
                    })
                    .is_some();
                header.lacks_components |= !is_read;
            }
        }
    }

    /// The value of data is its one component, which has the type of its base.
    fn state_data(
        &mut self,
        patch: Statement<'a>,
        header: &mut Draft<'a>,
        components: &mut Vec<PatchedComponent<'a>>,
        original: Option<(Original<'a>, Given<'_, 'a>)>,
    ) {
        let node = patch.get(Field::Components).expect("data has a value");
        let written = self.check.context.catalog.data_type(self.tree.document);
        let types = self.check.context.types;
        if let ([base], [own]) = (&components[..], &types.value_types(written)[..])
            && own.ty.as_ref().is_ok_and(|&ty| ty != base.ty)
        {
            let message = format!(
                "the base has the type `{}`, not `{written}`",
                types.name(base.ty)
            );
            self.check.problems.add(Code::Data, node.head(), message);
            header.lacks_components = true;
            return;
        }
        let is_read = self
            .state_component(node, components, original, header.lacks_components)
            .is_some();
        header.lacks_components |= !is_read;
    }

    fn remove_components(
        &mut self,
        patch: Statement<'a>,
        header: &Draft<'a>,
        components: &mut Vec<PatchedComponent<'a>>,
    ) {
        let types = self.check.context.types;
        let mut removed = Vec::new();
        for node in list_items(&mut self.check.problems, patch.get(Field::RemoveComponents)) {
            let name = self.check.string(node);
            let Some(ty) = name.and_then(|name| self.check.component_type(name, node)) else {
                continue;
            };
            let problems = &mut self.check.problems;
            if removed.contains(&ty) {
                problems.add(Code::Repeated, node.span(), "this type is listed twice");
                continue;
            }
            removed.push(ty);
            self.out.has_removed_components = true;

            let count_before = components.len();
            components.retain(|patched| patched.ty != ty);
            if components.len() == count_before && !header.lacks_components {
                let names = components.iter().map(|patched| types.name(patched.ty));
                let hint = problems.suggest_or_list("", "components", names);
                let message = format!("the object has no `{}` to remove", types.name(ty));
                problems
                    .add(Code::AbsentComponent, node.span(), message)
                    .maybe_hint(hint);
            }
        }
    }

    /// With an `original`, it merges into the next of its type, if there is one. All others are added.
    fn state_component(
        &mut self,
        node: Node<'a>,
        components: &mut Vec<PatchedComponent<'a>>,
        original: Option<(Original<'a>, Given<'_, 'a>)>,
        may_merge_into_unknown: bool,
    ) -> Option<()> {
        let (ty, content) = self.check.component(node)?;
        let around = Surroundings::default();
        let takes_it = |other: &PatchedComponent<'_>| other.ty == ty && !other.is_listed;
        let place = original.and_then(|_| components.iter().position(takes_it));
        let mut filled = match (original, place) {
            (Some((original, given)), Some(place)) => {
                let old =
                    std::mem::replace(&mut components[place].filled, Filled::flawed(node.span()));
                self.check.patched(
                    content,
                    ty,
                    old,
                    original.within(self.tree, &self.out, given),
                    around,
                )
            }
            _ if may_merge_into_unknown && content.text().contains("Merge") => {
                Filled::flawed(node.span())
            }
            // Only prefabs are merged into, and only the tools look at fields.
            _ if self.tree.is_scene
                && !may_merge_into_unknown
                && !self.check.context.config.keeps_meanings =>
            {
                self.check.finished(content, ty)
            }
            _ => self.check.filled(content, ty, around),
        };

        // The component is stated here, even if its value is a constant's.
        if filled.value.span.file != self.tree.document {
            filled.value.span = node.span();
        }
        if !may_merge_into_unknown && !self.check.defers_merges {
            self.check.require_complete(&filled.value);
        }
        let stated = PatchedComponent {
            ty,
            filled,
            is_listed: true,
        };
        match place {
            Some(place) => components[place] = stated,
            None => components.push(stated),
        }
        Some(())
    }

    /// An engine's entity holds one component of a type. Prefabs have reported their own.
    fn check_engine_rule(&mut self, components: &[Component<'a>]) {
        let Some(engine) = self.check.context.config.engine else {
            return;
        };
        for (place, component) in components.iter().enumerate() {
            let span = component.value.span;
            if span.file == self.tree.document
                && let Some(first) = components[..place]
                    .iter()
                    .find(|other| other.ty == component.ty)
            {
                let name = self.check.context.types.name(component.ty);
                let message = format!("a second `{name}`: a {engine} entity holds one of a type");
                self.check
                    .problems
                    .add(Code::Engine, span, message)
                    .note(first.value.span, "the first is here");
            }
        }
    }
}
