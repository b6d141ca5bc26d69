//! Merges into structs, enums and inline assets.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{self, Definition, Style};

use super::parts::NamedParts;
use super::{Edit, Filled, Joiner, Merger};
use crate::model::value::{Body, Splice};
use crate::passes::check::Surroundings;
use crate::syntax::Node;
use crate::types::Form;

impl<'a> Merger<'_, 'a> {
    /// A named struct that a patch writes by its fields.
    pub(super) fn patch_struct(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        old: Option<Filled<'a>>,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let old = match old {
            Some(old) => Some(self.fitting(self.opened(old, ty, around), around)?),
            None => None,
        };
        let inherited = match &old {
            Some(old) if matches!(old.value.body, Body::Fields(..)) => Some(old),
            // Outside a `Merge`, what was in a short form is replaced whole, like an open parameter.
            Some(old) if self.level > 0 && self.lone_fill(old, ty).is_none() => Some(old),
            _ => None,
        };
        let inherited = inherited.and_then(|old| self.check.named_parts(old, definition));
        let is_replaced = inherited.is_none();
        let fields = self.check.context.types.struct_fields(ty);
        let mut parts = inherited.unwrap_or(NamedParts {
            variant: None,
            name: &definition.names.name,
            fields,
            present: Vec::new(),
        });

        let inside = self.check.deeper(node, around)?;
        let is_sound = self.patch_fields(node, &mut parts, self.check.entering(ty, "", inside));
        let mut new = Filled::of_fields(self.check.arena, node.head(), ty, parts.present);
        // What could not be read may have had the fields that the patch lacks.
        if !is_sound
            || old
                .as_ref()
                .is_some_and(|old| matches!(old.value.body, Body::Flawed))
        {
            new.value.body = Body::Flawed;
        } else if is_replaced && let Some(old) = old {
            self.warn_of_reset(node, ty, old, &new);
        }
        Some(new)
    }

    /// Returns whether all fields that the node names are known.
    fn patch_fields(
        &mut self,
        node: Node<'a>,
        parts: &mut NamedParts<'a>,
        inside: Surroundings<'a>,
    ) -> bool {
        let given = self.check.by_name(node, parts.name, parts.fields);
        for (number, node) in given.nodes {
            let field = &parts.fields.list[number];
            let old = parts.take(number);
            parts.put(
                number,
                self.patch(node, field.ty, old, inside.within(field)),
            );
        }
        !given.has_unknown
    }

    /// `inside` has counted the type's level.
    pub(super) fn merge_named(
        &mut self,
        edit: &Edit<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        old: Option<Filled<'a>>,
        inside: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let form = self.check.context.types.form(ty);
        let mut parts = match (&old, form) {
            (
                _,
                Some(
                    Form::Direction | Form::NonZero | Form::Seconds | Form::Layers | Form::Observer,
                ),
            ) => {
                return self.report_no_parts(edit, &format!("`{}`", definition.names.name));
            }
            (None, Some(Form::Set | Form::Handle { .. })) => return self.report_default(edit),
            (Some(old), _) => self.check.named_parts(old, definition)?,
            (None, _) => self.default_parts(edit, ty, definition, inside)?,
        };
        self.check_variant(edit, ty, &parts)?;
        let inside = self
            .check
            .entering(ty, parts.variant.map_or("", |_| parts.name), inside);

        match (form, parts.fields.style, parts.fields.newtype()) {
            (Some(Form::Handle { .. }), ..) => self.merge_inline_asset(edit, &mut parts, inside)?,
            (Some(Form::Set), ..) => {
                let list = parts.take(0)?;
                parts.put(
                    0,
                    self.merge_set(edit, parts.fields.list[0].ty, list, inside)?,
                );
            }
            (_, _, Some(only)) => {
                let content = parts.take(0);
                parts.put(0, self.merge(edit, only.ty, content, inside.within(only))?);
            }
            (_, Style::Tuple, _) => self.patch_positions(edit.node, &mut parts, inside)?,
            _ => self
                .patch_fields(edit.node, &mut parts, inside)
                .then_some(())?,
        }

        if parts.variant.is_none() && parts.fields.style == Style::Named {
            return Some(Filled::of_fields(
                self.check.arena,
                edit.node.head(),
                ty,
                parts.present,
            ));
        }
        for (number, field) in &parts.present {
            self.check
                .require_complete_in(&field.value, inside.within(&parts.fields.list[*number]));
        }
        let mut joiner = Joiner::new(self.check);
        joiner.named(&parts);
        Some(joiner.finish(edit.node.span()))
    }

    /// A value that no document states, as far as it can be edited without knowing it.
    fn default_parts(
        &mut self,
        edit: &Edit<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
        inside: Surroundings<'a>,
    ) -> Option<NamedParts<'a>> {
        let traits = self.check.context.types.traits(ty);
        let held = traits.and_then(|traits| inside.held.or(traits.default.as_ref()));
        let (variant, name, fields) = match (&definition.body, held) {
            (schema::Body::Struct(fields), _) if held.is_some() || fields.style == Style::Named => {
                (None, &definition.names.name, fields)
            }
            (schema::Body::Enum(all), Some(held))
                if let Some(number) = all
                    .iter()
                    .position(|variant| variant.names.name == held.variant) =>
            {
                (Some(number), &all[number].names.name, &all[number].fields)
            }
            _ => return self.report_default(edit),
        };
        Some(NamedParts {
            variant,
            name,
            fields,
            present: Vec::new(),
        })
    }

    /// A variant that is written around a `Merge` must be the inherited one.
    fn check_variant(
        &mut self,
        edit: &Edit<'a>,
        ty: TypeIndex,
        parts: &NamedParts<'a>,
    ) -> Option<()> {
        let mut written = edit
            .variants
            .iter()
            .filter(|(owner, _)| *owner == ty)
            .map(|&(_, number)| Some(number))
            .peekable();
        if written.peek().is_some() && !written.any(|variant| variant == parts.variant) {
            let message = format!(
                "the inherited variant is `{}`, and `Merge` keeps that",
                parts.name
            );
            self.report(edit.node, message)
                .hint("state another variant whole");
            return None;
        }
        Some(())
    }

    fn patch_positions(
        &mut self,
        node: Node<'a>,
        parts: &mut NamedParts<'a>,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        for (number, node) in self.positions(node, parts.fields.list.len())? {
            let field = &parts.fields.list[number];
            let new = match parts.take(number) {
                Some(old) => self.patch_item(node, field.ty, old, inside.within(field)),
                None => self.patch(node, field.ty, None, inside.within(field)),
            };
            parts.put(number, new);
        }
        Some(())
    }

    /// The fields of a handle that is written out are its type's path, and its value.
    fn merge_inline_asset(
        &mut self,
        edit: &Edit<'a>,
        parts: &mut NamedParts<'a>,
        inside: Surroundings<'a>,
    ) -> Option<()> {
        let Some(typed) = parts.take(1) else {
            return self.report_no_parts(edit, "an asset that the prefab names by its path");
        };
        let mut splitter = self.check.splitter(&typed)?;
        let Splice::Type(ty) = splitter.take_splice()? else {
            return None;
        };
        let around = self.check.deeper(edit.node, inside)?.holding(None);
        let asset = self.merge(edit, ty, Some(splitter.part(ty)?), around)?;
        self.check.require_complete_in(&asset.value, around);
        self.check.check_polygon(
            edit.node,
            self.check.context.types.schema.reflected_path(ty)?,
        );

        let mut joiner = Joiner::new(self.check);
        joiner.splice(Splice::Type(ty));
        joiner.part(&asset);
        parts.put(1, joiner.finish(edit.node.span()));
        Some(())
    }
}

impl<'a> NamedParts<'a> {
    pub(super) fn take(&mut self, number: usize) -> Option<Filled<'a>> {
        let place = self
            .present
            .iter()
            .position(|&(present, _)| present == number)?;
        Some(self.present.remove(place).1)
    }

    pub(super) fn put(&mut self, number: usize, field: Filled<'a>) {
        let place = self
            .present
            .partition_point(|&(present, _)| present < number);
        self.present.insert(place, (number, field));
    }
}
