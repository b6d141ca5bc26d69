//! Applies the own fields that a parameter can stand for.
//!
//! One with a `Param` in it is kept as a value with holes, like a component. Once all arguments and
//! defaults are known, `settle_open_fields` gives each header what those make of it.

use scenebake_core::TypeIndex;
use scenebake_core::codec::{decode, encode};
use scenebake_core::format::OwnField;
use scenebake_core::glam::Vec3;
use scenebake_core::index::Row;

use super::patch::{Given, Original};
use super::{Filler, Flattener};
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Statement};
use crate::model::fragment::{Fragment, VectorForm};
use crate::model::header::Draft;
use crate::model::value::{Body, Fill, Splice, Value};
use crate::passes::check::{Checker, Filled, PatchedFill, Surroundings};
use crate::syntax::Node;
use crate::types::literal;

/// In the order in which they are applied, as `LookAt` needs the position.
const ALL: [OwnField; 7] = [
    OwnField::Key,
    OwnField::Tag,
    OwnField::Layer,
    OwnField::Active,
    OwnField::Position,
    OwnField::Rotation,
    OwnField::Scale,
];

/// The own fields of the object that is being patched.
pub(super) struct OwnFields<'a> {
    pub header: Draft<'a>,
    pub open: Vec<(OwnField, Filled<'a>)>,
    /// Where the transform comes from.
    original: Option<Original<'a>>,
}

/// A `LookAt` on an object whose position is not known yet.
pub(super) struct Gaze {
    row: Row,
    target: Vec3,
    span: Span,
}

/// An open field with its holes filled.
#[derive(Default)]
struct Settled<'a> {
    bytes: Vec<u8>,
    text: &'a str,
    /// That of the last argument in it.
    span: Span,
    /// Whether a parameter's default stands in it.
    is_open: bool,
}

impl<'a> OwnFields<'a> {
    /// `fills` are all those of the object in its prefab.
    pub fn of(header: Draft<'a>, fills: &[Fill<'a>], original: Option<Original<'a>>) -> Self {
        let mut open = Vec::new();
        if !header.open.is_empty() {
            open.extend(
                header
                    .open_fields(fills)
                    .map(|(open, fills)| (open.field, Filled::inherited(open.value, fills))),
            );
        }
        Self {
            header,
            open,
            original,
        }
    }

    /// Takes over the name and the transform of an object that it replaces, but for a part of that
    /// which an argument states.
    pub fn take_place_of(&mut self, mut replaced: Self, given: Given<'_, 'a>) {
        let is_given = |&fill: &PatchedFill<'a>| match (fill, given) {
            (PatchedFill::Inherited(fill), Some(given)) => given.given_for(fill).is_some(),
            _ => false,
        };
        self.open
            .retain(|(field, filled)| !field.is_spatial() || filled.fills.iter().any(is_given));
        replaced
            .open
            .retain(|(field, _)| self.open.iter().all(|(own, _)| own != field));

        self.header.name = replaced.header.name;
        self.header.transform = replaced.header.transform;
        self.open.extend(replaced.open);
        self.original = self.original.or(replaced.original);
    }

    fn take_open(&mut self, field: OwnField) -> Option<Filled<'a>> {
        let place = self.open.iter().position(|(open, _)| *open == field)?;
        Some(self.open.remove(place).1)
    }
}

fn type_of(field: OwnField) -> TypeIndex {
    match field {
        OwnField::Key | OwnField::Tag => literal::STRING,
        OwnField::Layer => literal::I32,
        OwnField::Active => literal::BOOL,
        OwnField::Position | OwnField::Scale => literal::VEC3,
        OwnField::Rotation => literal::QUAT,
    }
}

impl<'a> Filler<'_, 'a> {
    /// A field that is faulty stays as it is.
    pub(super) fn patch_own_fields(
        &mut self,
        row: Row,
        patch: Statement<'a>,
        own: &mut OwnFields<'a>,
        given: Given<'_, 'a>,
    ) {
        for field in ALL {
            if let Some(node) = patch.get(field.into()) {
                self.patch_own_field(row, node, field, own, given);
            }
            if field == OwnField::Position
                && !self.layout.offsets.is_empty()
                && let Ok(found) = self
                    .layout
                    .offsets
                    .binary_search_by_key(&row, |&(row, _)| row)
            {
                self.move_copy(patch, own, self.layout.offsets[found].1);
            }
        }
    }

    fn patch_own_field(
        &mut self,
        row: Row,
        node: Node<'a>,
        field: OwnField,
        own: &mut OwnFields<'a>,
        given: Given<'_, 'a>,
    ) {
        if field == OwnField::Key {
            own.header.key_span = node.span();
        }
        let mut inherited = own.take_open(field);
        let content = self.check.context.catalog.constants.end_of(node);
        let is_pair = field == OwnField::Position
            && own.original.is_some()
            && Checker::is_short_vector(content, VectorForm::Position);
        // One that a single parameter stands for has no z of its own, and the header has that of the default.
        inherited.take_if(|old| is_pair && old.value.is_hole());

        let is_parameter = |node: Node<'_>| node.argument_of("Param").is_some();
        if content.is_named("Merge")
            || is_parameter(content)
            || (!self.tree.is_scene && content.items().any(is_parameter))
            || (is_pair && inherited.is_some())
        {
            let filled = self.own_value(node, field, inherited, own, given);
            own.open.push((field, filled));
        } else if field == OwnField::Rotation && content.is_named("LookAt") {
            self.turn(row, node, own);
        } else {
            self.check.plainly(node, |check, node| {
                read_field(check, node, field, &mut own.header)
            });
        }
    }

    /// Moves a copy that a `Repeat` has made.
    fn move_copy(&mut self, copy: Statement<'a>, own: &mut OwnFields<'a>, offset: Vec3) {
        let span = copy.get(Field::Position).unwrap_or(copy.node()).head();
        if let Some(open) = own.take_open(OwnField::Position) {
            let mut settled = Settled::default();
            if !open.fills.is_empty() {
                self.check.problems.add(Code::Repeat, span, "a `Repeat` cannot move an object whose position has a parameter")
                    .hint("state all of its `position` here, or put it below an object that is repeated");
            } else if settled.add(self.tree, &open.value, &[]).is_some() {
                settled.store(OwnField::Position, &mut own.header);
            }
        }
        own.header.transform.position += offset;
        if !own.header.transform.position.is_finite() {
            self.check.problems.add(
                Code::Transform,
                span,
                "a number in a transform must be finite",
            );
        }
    }

    /// A field as a value, which may have holes.
    fn own_value(
        &mut self,
        node: Node<'a>,
        field: OwnField,
        inherited: Option<Filled<'a>>,
        own: &OwnFields<'a>,
        given: Given<'_, 'a>,
    ) -> Filled<'a> {
        let (ty, around) = (type_of(field), Surroundings::of_own_field(field));
        let is_merge = self.check.is_merge(node, ty);
        let content = self.check.context.catalog.constants.end_of(node);
        let is_pair =
            field == OwnField::Position && Checker::is_short_vector(content, VectorForm::Position);
        let Some(original) = own.original.filter(|_| is_merge || is_pair) else {
            return if is_merge && own.header.is_opaque {
                Filled::flawed(node.span())
            } else {
                self.check.filled(node, ty, around)
            };
        };

        let old = inherited.unwrap_or_else(|| {
            // No other field has parts, which the merge reports.
            let vector = if field == OwnField::Scale {
                own.header.transform.scale
            } else {
                own.header.transform.position
            };
            let bytes = self.check.arena.alloc_slice_copy(&encode(&vector));
            Filled::inherited(Value::encoded(own.header.span, 1, bytes, &[]), &[])
        });
        let from = original.within(self.tree, &self.out, given);
        if is_pair {
            return self.check.patched_pair(node, old, from);
        }
        self.check.patched(node, ty, old, from, around)
    }

    fn turn(&mut self, row: Row, node: Node<'a>, own: &mut OwnFields<'a>) {
        let Some(target) = self.check.plainly(node, Checker::look_at) else {
            return;
        };
        let span = node.span();

        if own
            .open
            .iter()
            .any(|(field, _)| *field == OwnField::Position)
        {
            self.out.gazes.push(Gaze { row, target, span });
        } else if let Some(rotation) =
            self.check
                .facing(own.header.transform.position, target, span)
        {
            own.header.transform.rotation = rotation;
        }
    }
}

impl<'a> Flattener<'_, 'a> {
    /// Gives each header with open fields what the arguments and the defaults make of them.
    pub(super) fn settle_open_fields(&mut self, gazes: Vec<Gaze>) {
        if !self.out.has_open_headers {
            return;
        }
        for row in self.out.rows_with(
            |prefab| prefab.has_open_headers,
            |header| !header.open.is_empty(),
        ) {
            if self.check.is_within_budget() {
                self.settle(row);
            }
        }
        for Gaze { row, target, span } in gazes {
            let base = self.out.header(row);
            let mut header = base.draft();
            let (position, is_open) = (
                header.transform.position,
                self.out.is_open(row, OwnField::Position),
            );
            // A required parameter leaves it at the origin, which is no fault.
            if !(is_open && position == target)
                && let Some(rotation) = self.check.facing(position, target, span)
            {
                header.transform.rotation = rotation;
                self.out.object_mut(row).header = header.keep(Some(base), self.check.arena);
            }
            if is_open {
                let message = "this looks from the default position, and an argument would not turn the object";
                self.check.problems.add(Code::AssumedDefault, span, message);
            }
        }
    }

    fn settle(&mut self, row: Row) {
        let object = self.out.object(row);
        let mut header = object.header.draft();
        let mut still_open = Vec::new();
        for (open, fills) in object.header.open_fields(self.out.component_fills(object)) {
            let mut settled = Settled::default();
            let is_known = settled.add(&self.out, &open.value, fills).is_some();
            if settled.is_open {
                still_open.push((row, open.field));
            }
            if is_known
                && settled.store(open.field, &mut header).is_none()
                && !self.out.is_faulty
                && !self.check.problems.has_errors()
            {
                self.check.problems.add(
                    Code::Transform,
                    settled.span,
                    "a number in a transform must be finite",
                );
            }
        }
        self.out.open_fields.extend(still_open);

        // Instances that come out alike go on sharing their header.
        let essence = |header: &Draft<'a>| {
            (
                header.key,
                header.tag,
                header.layer,
                header.inactive,
                header.transform,
            )
        };
        if essence(&header) != essence(&object.header.draft()) {
            self.out.object_mut(row).header = header.keep(Some(object.header), self.check.arena);
        }
    }
}

/// Reads a field that is stated plainly.
fn read_field<'a>(
    check: &mut Checker<'a>,
    node: Node<'a>,
    field: OwnField,
    header: &mut Draft<'a>,
) -> Option<()> {
    match field {
        OwnField::Key => header.key = check.string(node)?.trim(),
        OwnField::Tag => header.tag = check.string(node)?,
        OwnField::Layer => header.layer = check.i32(node)?,
        OwnField::Active => header.inactive = !check.bool(node)?,
        OwnField::Position => {
            header.transform.position = check.vector(node, header.transform.position.z)?;
        }
        OwnField::Rotation => header.transform.rotation = check.rotation(node)?,
        OwnField::Scale => header.transform.scale = check.scale(node)?,
    }
    Some(())
}

impl<'a> Settled<'a> {
    /// `None` if a part is faulty, or is a parameter without a default.
    fn add(&mut self, tree: &Fragment<'a>, value: &Value<'a>, fills: &[Fill<'a>]) -> Option<()> {
        let Body::Encoded(bytes, splices) = value.body else {
            return None;
        };
        self.span = value.span;
        let mut fills = fills.iter();
        let mut from = 0;
        for &(offset, splice) in splices {
            self.bytes.extend_from_slice(&bytes[from..offset as usize]);
            from = offset as usize;
            if let Splice::Text(text) = splice {
                self.text = text;
                continue;
            }
            let fill = *fills.next()?;
            self.is_open |= matches!(fill, Fill::Parameter(_));
            let argument = tree.arguments[tree.argument_of(fill)?.place()];
            self.add(tree, &argument.value(), tree.fills_of(argument))?;
        }
        self.bytes.extend_from_slice(&bytes[from..]);
        Some(())
    }

    /// `None` if it is no value of the field.
    fn store(&self, field: OwnField, header: &mut Draft<'a>) -> Option<()> {
        let vector = || {
            decode::<Vec3>(&self.bytes)
                .ok()
                .filter(|vector| vector.is_finite())
        };
        match field {
            OwnField::Key => (header.key, header.key_span) = (self.text.trim(), self.span),
            OwnField::Tag => header.tag = self.text,
            OwnField::Layer => header.layer = decode(&self.bytes).ok()?,
            OwnField::Active => header.inactive = !decode::<bool>(&self.bytes).ok()?,
            OwnField::Position => header.transform.position = vector()?,
            OwnField::Rotation => header.transform.rotation = decode(&self.bytes).ok()?,
            OwnField::Scale => header.transform.scale = vector()?,
        }
        Some(())
    }
}
