//! Applies what an object or a patch states. A plain object is a patch on nothing.

use super::Flattener;
use crate::diagnostics::Code;
use crate::model::document::{Field, Statement, list_items};
use crate::model::fragment::{Fragment, Header};
use crate::model::value::{Body, Component, Fill, Value};
use crate::passes::check::Checker;
use scenebake_core::index::Row;

/// A fill of a patched object: the prefab's, which has yet to be relocated, or the patch's own.
#[derive(Clone, Copy)]
pub(super) enum PatchedFill<'a> {
    Inherited(Fill<'a>),
    Stated(Fill<'a>),
}

impl<'a> Flattener<'a> {
    pub(super) fn fill_plain_objects(&mut self) {
        for (row, object) in std::mem::take(&mut self.plain) {
            let is_unknown = object.get(Field::Prefab).is_some() || object.written.is_flawed;
            let blank = Header {
                lacks_components: is_unknown,
                is_opaque: is_unknown,
                ..Header::default()
            };
            self.out.objects[row.place()].first_fill = self.out.fills.len() as u32;
            for fill in self.patch(row, object, blank, &[], None) {
                let (PatchedFill::Inherited(fill) | PatchedFill::Stated(fill)) = fill;
                self.out.fills.push(fill);
            }
            if let Some(attach) = object
                .get(Field::Attach)
                .filter(|_| !is_unknown && (self.is_scene || row != Row::FIRST))
            {
                self.check.problems.add(
                    Code::Misplaced,
                    attach.span(),
                    "`attach` needs a `prefab` on the same object, or a prefab's root",
                );
            }
        }
    }

    /// Gives a row the fields of `base` with a patch over them, and returns its fills.
    pub(super) fn patch(
        &mut self,
        row: Row,
        patch: Statement<'a>,
        base: Header<'a>,
        fills: &[Fill<'a>],
        prefab: Option<&Fragment<'a>>,
    ) -> Vec<PatchedFill<'a>> {
        let mut fields = patch_fields(&mut self.check, patch, base);
        let mut origins: Vec<_> = fills.iter().copied().map(PatchedFill::Inherited).collect();
        if [
            Field::Components,
            Field::AddComponents,
            Field::RemoveComponents,
        ]
        .iter()
        .any(|&field| patch.get(field).is_some())
        {
            self.check.holder = row;
            origins = self.patch_components(patch, &mut fields, &origins, prefab);
        }
        self.out.objects[row.place()].header = self.check.arena.alloc(fields);
        if fields.persistent
            && self.out.objects[row.place()].parent.is_some()
            && (patch.get(Field::Persistent).is_some()
                || base.persistent && patch.get(Field::Prefab).is_some())
        {
            let span = patch
                .get(Field::Persistent)
                .map_or(fields.span, |node| node.span());
            let hint = base
                .persistent
                .then(|| "its prefab is persistent: state `persistent: false` here".to_owned());
            self.check
                .problems
                .add(
                    Code::Persistent,
                    span,
                    "only a top-level object can be persistent",
                )
                .maybe_hint(hint);
        }
        origins
    }

    fn patch_components(
        &mut self,
        patch: Statement<'a>,
        fields: &mut Header<'a>,
        mut fills: &[PatchedFill<'a>],
        prefab: Option<&Fragment<'a>>,
    ) -> Vec<PatchedFill<'a>> {
        // Each with its fills, and whether the patch has listed it.
        let split = |component: &Component<'a>| {
            (
                *component,
                fills
                    .split_off(..component.value.holes as usize)
                    .unwrap_or_default()
                    .to_vec(),
                false,
            )
        };
        let mut components: Vec<_> = fields.components.iter().map(split).collect();
        let mut removed = Vec::new();
        for node in list_items(&mut self.check.problems, patch.get(Field::RemoveComponents)) {
            let name = self.check.string(node);
            let Some(ty) = name.and_then(|name| self.check.component_type(name, node)) else {
                continue;
            };
            if removed.contains(&ty) {
                self.check
                    .problems
                    .add(Code::Repeated, node.span(), "this type is listed twice");
            } else if components
                .extract_if(.., |(component, ..)| component.ty == ty)
                .count()
                == 0
                && !fields.lacks_components
            {
                let types = self.check.context.types;
                let hint = self.check.problems.suggest_or_list(
                    "",
                    "components",
                    components.iter().map(|it| types.name(it.0.ty)),
                );
                self.check
                    .problems
                    .add(
                        Code::AbsentComponent,
                        node.span(),
                        format!("the object has no `{}` to remove", types.name(ty)),
                    )
                    .maybe_hint(hint);
            }
            removed.push(ty);
            self.has_removed_components = true;
        }
        let may_merge_into_unknown = fields.lacks_components;
        for list in [Field::Components, Field::AddComponents] {
            for node in list_items(&mut self.check.problems, patch.get(list)) {
                let stated = self.check.component(node);
                let own: Vec<_> = self
                    .check
                    .fills
                    .drain(..)
                    .map(PatchedFill::Stated)
                    .collect();
                let Some(mut stated) = stated else {
                    fields.lacks_components = true;
                    continue;
                };
                match components.iter_mut().find(|(existing, _, is_listed)| {
                    list == Field::Components && existing.ty == stated.ty && !is_listed
                }) {
                    Some(existing) => {
                        let mut merged = Vec::new();
                        stated.value = self.merge(
                            (&existing.0.value, &existing.1),
                            (&stated.value, &own),
                            prefab,
                            &mut merged,
                        );
                        *existing = (stated, merged, true);
                    }
                    None => components.push((stated, own, true)),
                }
                if !may_merge_into_unknown {
                    self.check.require_complete(&stated.value);
                }
            }
        }
        fields.components = self
            .check
            .arena
            .alloc_slice_fill_iter(components.iter().map(|(component, ..)| *component));
        fields.holes = fields
            .components
            .iter()
            .map(|component| component.value.holes)
            .sum();
        fields.size = fields
            .components
            .iter()
            .map(|component| component.value.size)
            .sum();
        self.check_engine_rule(fields);
        components
            .into_iter()
            .flat_map(|(_, fills, _)| fills)
            .collect()
    }

    /// Merges named structs field by field, and replaces anything else.
    fn merge(
        &self,
        old: (&Value<'a>, &[PatchedFill<'a>]),
        new: (&Value<'a>, &[PatchedFill<'a>]),
        prefab: Option<&Fragment<'a>>,
        out: &mut Vec<PatchedFill<'a>>,
    ) -> Value<'a> {
        let ((old, mut old_fills), (new, mut new_fills)) = (old, new);
        match (old.body, new.body, old_fills, prefab) {
            (Body::Fields(ty, mut old_fields), Body::Fields(_, mut new_fields), ..) => {
                let mut fields = Vec::new();
                while let Some(number) = old_fields
                    .first()
                    .into_iter()
                    .chain(new_fields.first())
                    .map(|field| field.0)
                    .min()
                {
                    let (old, new) = (
                        take_field(&mut old_fields, &mut old_fills, number),
                        take_field(&mut new_fields, &mut new_fills, number),
                    );
                    if let Some((old, new)) = old.zip(new) {
                        fields.push((number, self.merge(old, new, prefab, out)));
                    } else if let Some((value, fills)) = old.or(new) {
                        out.extend(fills);
                        fields.push((number, *value));
                    }
                }
                Value::of_fields(new.span, ty, self.check.arena.alloc_slice_copy(&fields))
            }
            // An argument given further in is a value like any other by now. An open parameter is replaced whole.
            (
                _,
                Body::Fields(..),
                &[PatchedFill::Inherited(Fill::Argument(index))],
                Some(prefab),
            ) if old.is_hole() => {
                let argument = prefab.arguments[index.place()];
                let fills: Vec<_> = prefab
                    .fills_of(argument)
                    .iter()
                    .copied()
                    .map(PatchedFill::Inherited)
                    .collect();
                self.merge(
                    (argument.value, &fills),
                    (new, new_fills),
                    Some(prefab),
                    out,
                )
            }
            _ => {
                out.extend(new_fills);
                Value {
                    body: if let Body::Flawed = old.body {
                        Body::Flawed
                    } else {
                        new.body
                    },
                    ..*new
                }
            }
        }
    }

    fn check_engine_rule(&mut self, fields: &Header<'a>) {
        let Some(engine) = self.check.context.config.engine else {
            return;
        };
        for (index, component) in fields
            .components
            .iter()
            .enumerate()
            .filter(|(_, it)| it.value.span.file == self.out.document)
        {
            if let Some(first) = fields.components[..index]
                .iter()
                .find(|first| first.ty == component.ty)
            {
                let message = format!(
                    "a second `{}`: a {engine} entity holds one of a type",
                    self.check.context.types.name(component.ty)
                );
                self.check
                    .problems
                    .add(Code::Engine, component.value.span, message)
                    .note(first.value.span, "the first is here");
            }
        }
    }
}

/// Takes the next field with its fills, if it has this number.
fn take_field<'v, 's, 'a>(
    fields: &mut &'v [(usize, Value<'a>)],
    fills: &mut &'s [PatchedFill<'a>],
    number: usize,
) -> Option<(&'v Value<'a>, &'s [PatchedFill<'a>])> {
    fields.first().filter(|field| field.0 == number)?;
    let (_, value) = fields.split_off_first()?;
    Some((value, fills.split_off(..value.holes as usize)?))
}

fn patch_fields<'a>(check: &mut Checker<'a>, patch: Statement<'a>, base: Header<'a>) -> Header<'a> {
    let mut text = |field| check.string(patch.get(field)?);
    let (name, key, tag) = (text(Field::Name), text(Field::Key), text(Field::Tag));
    let mut flag = |field| check.bool(patch.get(field)?);
    let (active, persistent, part) = (
        flag(Field::Active),
        flag(Field::Persistent),
        flag(Field::Part),
    );
    let mut transform = base.transform;
    transform.position = patch
        .get(Field::Position)
        .and_then(|node| check.position(node))
        .unwrap_or(transform.position);
    transform.rotation = patch
        .get(Field::Rotation)
        .and_then(|node| check.rotation(node))
        .unwrap_or(transform.rotation);
    transform.scale = patch
        .get(Field::Scale)
        .and_then(|node| check.scale(node))
        .unwrap_or(transform.scale);
    Header {
        span: patch.node().head(),
        name: name.map_or(base.name, str::trim),
        key: key.map_or(base.key, str::trim),
        key_span: patch
            .get(Field::Key)
            .map_or(base.key_span, |node| node.span()),
        tag: tag.unwrap_or(base.tag),
        layer: patch
            .get(Field::Layer)
            .and_then(|node| check.i32(node))
            .unwrap_or(base.layer),
        inactive: active.map_or(base.inactive, |active| !active),
        persistent: persistent.unwrap_or(base.persistent),
        part: part.unwrap_or(base.part),
        transform,
        ..base
    }
}
