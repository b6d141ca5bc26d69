//! Applies `remove_components`, `components` and `add_components` to an object, in that order.
//!
//! It leaves each component complete or reported, and one fill for each hole, in order.

use super::Flattener;
use super::patch::PatchedFill;
use crate::diagnostics::Code;
use crate::model::document::{Field, Statement, list_items};
use crate::model::fragment::{Fragment, Header};
use crate::model::value::{Body, Component, Fill, Value};

/// A component of the object that is being patched.
struct PatchedComponent<'a> {
    component: Component<'a>,
    fills: Vec<PatchedFill<'a>>,
    /// Whether the patch has listed it. Listing its type again then means another component.
    is_listed: bool,
}

/// A value with what fills its holes.
#[derive(Clone, Copy)]
struct Filled<'v, 'a> {
    value: &'v Value<'a>,
    fills: &'v [PatchedFill<'a>],
}

impl<'a> Flattener<'a> {
    /// Changes the components in `header`, which have `fills`, and returns their new fills.
    pub(super) fn patch_components(
        &mut self,
        patch: Statement<'a>,
        header: &mut Header<'a>,
        mut fills: &[PatchedFill<'a>],
        prefab: Option<&Fragment<'a>>,
    ) -> Vec<PatchedFill<'a>> {
        let mut components = Vec::with_capacity(header.components.len());
        for &component in header.components {
            components.push(PatchedComponent {
                component,
                fills: component.value.take_fills(&mut fills).to_vec(),
                is_listed: false,
            });
        }
        self.remove_components(patch, header, &mut components);
        self.state_components(patch, header, &mut components, prefab);

        let patched = components.iter().map(|patched| patched.component);
        header.set_components(self.check.arena.alloc_slice_fill_iter(patched));
        self.check_engine_rule(header.components);
        components
            .into_iter()
            .flat_map(|patched| patched.fills)
            .collect()
    }

    fn remove_components(
        &mut self,
        patch: Statement<'a>,
        header: &Header<'a>,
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
            self.has_removed_components = true;

            let count_before = components.len();
            components.retain(|patched| patched.component.ty != ty);
            if components.len() == count_before && !header.lacks_components {
                let names = components
                    .iter()
                    .map(|patched| types.name(patched.component.ty));
                let hint = problems.suggest_or_list("", "components", names);
                let message = format!("the object has no `{}` to remove", types.name(ty));
                problems
                    .add(Code::AbsentComponent, node.span(), message)
                    .maybe_hint(hint);
            }
        }
    }

    /// One of `components` merges into the next of its type, if there is one. All others are added.
    fn state_components(
        &mut self,
        patch: Statement<'a>,
        header: &mut Header<'a>,
        components: &mut Vec<PatchedComponent<'a>>,
        prefab: Option<&Fragment<'a>>,
    ) {
        let may_merge_into_unknown = header.lacks_components;
        for list in [Field::Components, Field::AddComponents] {
            for node in list_items(&mut self.check.problems, patch.get(list)) {
                let component = self.check.component(node);
                let fills = self
                    .check
                    .fills
                    .drain(..)
                    .map(PatchedFill::Stated)
                    .collect();
                let Some(component) = component else {
                    header.lacks_components = true;
                    continue;
                };
                let stated = PatchedComponent {
                    component,
                    fills,
                    is_listed: true,
                };
                let takes_it = |other: &&mut PatchedComponent<'_>| {
                    other.component.ty == component.ty && !other.is_listed
                };
                let value = if list == Field::Components
                    && let Some(existing) = components.iter_mut().find(takes_it)
                {
                    *existing = self.merge_component(existing, &stated, prefab);
                    existing.component.value
                } else {
                    components.push(stated);
                    component.value
                };
                if !may_merge_into_unknown {
                    self.check.require_complete(&value);
                }
            }
        }
    }

    fn merge_component(
        &self,
        old: &PatchedComponent<'a>,
        new: &PatchedComponent<'a>,
        prefab: Option<&Fragment<'a>>,
    ) -> PatchedComponent<'a> {
        let mut fills = Vec::new();
        let value = self.merge(old.filled(), new.filled(), prefab, &mut fills);
        PatchedComponent {
            component: Component {
                value,
                ..new.component
            },
            fills,
            is_listed: true,
        }
    }

    /// Merges named structs field by field, and replaces anything else. The fills go to `out`.
    fn merge(
        &self,
        old: Filled<'_, 'a>,
        new: Filled<'_, 'a>,
        prefab: Option<&Fragment<'a>>,
        out: &mut Vec<PatchedFill<'a>>,
    ) -> Value<'a> {
        if let Body::Fields(_, new_fields) = new.value.body {
            if let Body::Fields(ty, old_fields) = old.value.body {
                let old_fields = FieldQueue {
                    fields: old_fields,
                    fills: old.fills,
                };
                let new_fields = FieldQueue {
                    fields: new_fields,
                    fills: new.fills,
                };
                let fields = self.merge_fields(old_fields, new_fields, prefab, out);
                return Value::of_fields(new.value.span, ty, fields);
            }
            // An argument given further in is a value like any other by now. An open parameter is
            // replaced whole.
            if let [PatchedFill::Inherited(Fill::Argument(index))] = old.fills
                && old.value.is_hole()
            {
                let owner = prefab.expect("what is inherited comes from a prefab");
                let argument = owner.arguments[index.place()];
                let fills = PatchedFill::inherited(owner.fills_of(argument));
                let old = Filled {
                    value: argument.value,
                    fills: &fills,
                };
                return self.merge(old, new, prefab, out);
            }
        }

        out.extend_from_slice(new.fills);
        let mut value = *new.value;
        // What could not be read may have had the fields that the patch lacks.
        if let Body::Flawed = old.value.body {
            value.body = Body::Flawed;
        }
        value
    }

    fn merge_fields(
        &self,
        mut old: FieldQueue<'_, 'a>,
        mut new: FieldQueue<'_, 'a>,
        prefab: Option<&Fragment<'a>>,
        out: &mut Vec<PatchedFill<'a>>,
    ) -> &'a [(usize, Value<'a>)] {
        let mut fields = Vec::new();
        loop {
            let number = match (old.next_number(), new.next_number()) {
                (Some(in_old), Some(in_new)) => in_old.min(in_new),
                (Some(only), None) | (None, Some(only)) => only,
                (None, None) => return self.check.arena.alloc_slice_copy(&fields),
            };
            let value = match (old.take(number), new.take(number)) {
                (Some(old), Some(new)) => self.merge(old, new, prefab, out),
                (Some(only), None) | (None, Some(only)) => {
                    out.extend_from_slice(only.fills);
                    *only.value
                }
                (None, None) => unreachable!("the number is that of one of them"),
            };
            fields.push((number, value));
        }
    }

    /// An engine's entity holds one component of a type. Prefabs have reported their own.
    fn check_engine_rule(&mut self, components: &[Component<'a>]) {
        let Some(engine) = self.check.context.config.engine else {
            return;
        };
        for (place, component) in components.iter().enumerate() {
            let span = component.value.span;
            if span.file == self.out.document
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

impl<'a> PatchedComponent<'a> {
    fn filled(&self) -> Filled<'_, 'a> {
        Filled {
            value: &self.component.value,
            fills: &self.fills,
        }
    }
}

/// The fields of a struct that are still to be merged, with their fills.
struct FieldQueue<'v, 'a> {
    fields: &'v [(usize, Value<'a>)],
    fills: &'v [PatchedFill<'a>],
}

impl<'v, 'a> FieldQueue<'v, 'a> {
    fn next_number(&self) -> Option<usize> {
        self.fields.first().map(|&(number, _)| number)
    }

    /// Takes the next field, if it has this number.
    fn take(&mut self, number: usize) -> Option<Filled<'v, 'a>> {
        if self.next_number() != Some(number) {
            return None;
        }
        let (_, value) = self.fields.split_off_first()?;
        Some(Filled {
            value,
            fills: value.take_fills(&mut self.fills),
        })
    }
}
