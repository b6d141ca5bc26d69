//! Writes values into streams, with their holes filled as far as the bake can.

use foldhash::HashSet;
use scenebake_core::TypeIndex;
use scenebake_core::codec::{StoredObject, StoredPrefab, put_shared_string, put_varint};
use scenebake_core::format::v1::{self, Hole, Late, Stream};
use scenebake_core::index::Row;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::rules::Search;
use scenebake_core::schema::Type;

use super::{Emitter, RECENT_STRINGS};
use crate::diagnostics::{Code, Span};
use crate::model::value::{ArgumentIndex, Body, Fill, Reference, Splice, Target, Value};
use crate::types::literal;

/// A map that is being written. Keys with holes can be compared only now.
#[derive(Default)]
pub(super) struct OpenMap {
    keys: HashSet<Vec<u8>>,
    /// Where in the stream the current key starts.
    key_start: usize,
}

/// A value of so many bytes is stored once. Compression finds the repeats of smaller ones.
const LARGE: u64 = 1024;
/// A reference that leads so many rows away is unlikely to stay within its instance.
const FAR: i64 = 64;

impl<'a> Emitter<'_, 'a> {
    /// Like [`value`](Self::value), with a hole in place of a large one.
    pub(super) fn value_of(
        &mut self,
        ty: TypeIndex,
        value: &Value<'a>,
        depth: u32,
        fills: &mut &[Fill<'a>],
        out: &mut Stream,
    ) {
        // A value with blocks shares those instead, as other values may have most of them too.
        if value.size >= LARGE
            && value.holes == 0
            && self.can_share()
            && let Body::Encoded(_, splices) = value.body
            && let Some(number) = self.shared_number(value, || {
                !splices
                    .iter()
                    .any(|(_, splice)| matches!(splice, Splice::Blocks(..)))
            })
        {
            return self.leave_hole(ty, v1::Fill::Shared(number), out);
        }
        self.value(value, depth, fills, out);
    }

    /// The keys of a map with holes are compared by their bytes.
    fn can_share(&self) -> bool {
        self.may_share && self.maps.is_empty()
    }

    /// The number of a value without holes among those that are stored once. A new one is added if it `is_wanted`.
    fn shared_number(
        &mut self,
        value: &Value<'a>,
        is_wanted: impl FnOnce() -> bool,
    ) -> Option<u32> {
        let Body::Encoded(bytes, splices) = value.body else {
            return None;
        };
        let address = [bytes.as_ptr().addr(), bytes.len(), splices.as_ptr().addr()];
        if let Some(&number) = self.shared_by_address.get(&address) {
            return Some(number);
        }
        is_wanted().then_some(())?;
        let mut alone = Stream::default();
        self.may_share = false;
        self.value(value, 0, &mut &[][..], &mut alone);
        self.may_share = true;
        let number = self.shared.of(alone.bytes.0);
        self.shared_by_address.insert(address, number);
        Some(number)
    }

    /// Writes a value that stands `depth` deep, and takes its fills from the front of `fills`.
    pub(super) fn value(
        &mut self,
        value: &Value<'a>,
        depth: u32,
        fills: &mut &[Fill<'a>],
        out: &mut Stream,
    ) {
        self.parts(value, depth, value.holes > 0, fills, out);
    }

    /// `has_holes` is about the whole of which the value may be a block.
    fn parts(
        &mut self,
        value: &Value<'a>,
        depth: u32,
        has_holes: bool,
        fills: &mut &[Fill<'a>],
        out: &mut Stream,
    ) {
        match value.body {
            Body::Fields(ty, given) => {
                let present = given.iter().map(|&(number, _)| number);
                let fields = self.context.types.struct_fields(ty);
                fields.put_mask(&mut out.bytes.0, present);
                for (number, field) in given {
                    self.value_of(fields.list[*number].ty, field, depth + 1, fills, out);
                }
            }
            Body::Encoded(bytes, splices) => {
                let mut from = 0;
                for &(offset, splice) in splices {
                    out.bytes.0.extend_from_slice(&bytes[from..offset as usize]);
                    from = offset as usize;
                    self.splice(splice, depth, has_holes, fills, out);
                }
                out.bytes.0.extend_from_slice(&bytes[from..]);
            }
            // An error outside the document explains it, and fails the bake.
            Body::Flawed => {}
            Body::Edits(_) => unreachable!("the objects of a mixin are not written"),
        }
    }

    fn splice(
        &mut self,
        splice: Splice<'a>,
        depth: u32,
        has_holes: bool,
        fills: &mut &[Fill<'a>],
        out: &mut Stream,
    ) {
        match splice {
            Splice::Text(text) => put_shared_string(&mut out.bytes.0, self.recent_string(text)),
            Splice::Prefab(document) => {
                StoredPrefab::Listed(self.prefabs.of(document)).put(&mut out.bytes.0);
            }
            Splice::Type(ty) => self.type_tag(ty, out),
            Splice::Hole(ty, within) => {
                let fill = *fills.split_off_first().expect("each hole has a fill");
                self.fill_hole(ty, depth + within, fill, out);
            }
            Splice::Blocks(ty, blocks) => {
                for block in blocks {
                    match self
                        .can_share()
                        .then(|| self.shared_number(&block.items, || true))
                        .flatten()
                    {
                        Some(number) => self.leave_hole(ty, v1::Fill::Shared(number), out),
                        None => self.parts(&block.items, depth, has_holes, fills, out),
                    }
                }
            }
            // Without holes, the checker has compared the keys.
            _ if !has_holes => {}
            Splice::MapStart => self.maps.push(OpenMap::default()),
            Splice::KeyStart => self.open_map().key_start = out.bytes.0.len(),
            Splice::KeyEnd(span) => self.end_key(span, out),
            Splice::MapEnd => {
                self.maps.pop();
            }
        }
    }

    /// The number of a string that instances may repeat.
    pub(super) fn recent_string(&mut self, text: &'a str) -> u32 {
        if text.is_empty() {
            return 0;
        }
        let place = text.as_ptr().addr() % RECENT_STRINGS;
        if !std::ptr::eq(self.recent_strings[place].0, text) {
            self.recent_strings[place] = (text, self.string(text));
        }
        self.recent_strings[place].1
    }

    /// Writes the type that stands before an untyped value.
    fn type_tag(&mut self, ty: TypeIndex, out: &mut Stream) {
        put_varint(&mut out.bytes.0, self.ty(ty) + 1);
    }

    fn open_map(&mut self) -> &mut OpenMap {
        self.maps.last_mut().expect("a key is in a map")
    }

    fn end_key(&mut self, span: Span, out: &Stream) {
        let map = self.open_map();
        // A key that still has a hole is known only at a spawn.
        if let Some(hole) = out.holes.last()
            && hole.offset as usize >= map.key_start
        {
            return;
        }
        let is_new = map.keys.insert(out.bytes.0[map.key_start..].to_vec());
        if !is_new && self.problems.is_first(Code::Repeated, span) {
            let message = "this key comes out equal to an earlier one";
            self.problems.add(Code::Repeated, span, message);
        }
    }

    /// Writes what fills a hole of type `ty`.
    pub(super) fn fill_hole(
        &mut self,
        ty: TypeIndex,
        depth: u32,
        fill: Fill<'a>,
        out: &mut Stream,
    ) {
        match fill {
            Fill::Parameter(_)
                if self.assumes_defaults
                    && let Some(default) = self.tree.argument_of(fill) =>
            {
                self.argument(default, ty, depth, out);
            }
            Fill::Parameter(index) => {
                let own_type = self.tree.parameters[index.place()].ty;
                self.widen(own_type, ty, out);
                let number = self.parameter_numbers[index.place()];
                self.leave_hole(own_type, v1::Fill::Parameter(number), out);
            }
            Fill::Argument(index) => self.argument(index, ty, depth, out),
            Fill::Reference {
                reference,
                holder,
                target,
            } => {
                match target {
                    Target::Row(row) => {
                        // It may be an argument, and stand where more is wanted than a handle.
                        self.widen(literal::OBJECT, ty, out);
                        self.object(row, out);
                    }
                    Target::List(list) => {
                        let number = self.lists.of(list);
                        self.leave_hole(ty, v1::Fill::List(number), out);
                    }
                    Target::Open => {
                        let is_optional = matches!(self.context.types.schema[ty], Type::Option(_));
                        let number = self.late(reference, holder, is_optional);
                        self.leave_hole(ty, v1::Fill::Late(number), out);
                    }
                }
            }
            // As for a flawed value.
            Fill::Missing => {}
        }
    }

    fn argument(&mut self, index: ArgumentIndex, ty: TypeIndex, depth: u32, out: &mut Stream) {
        let tree = self.tree;
        let argument = tree.arguments[index.place()];
        let depth = depth + self.widen(argument.ty, ty, out);
        let span = argument.span;
        if depth + argument.shared.depth <= VALUE_DEPTH {
            self.value_of(
                argument.ty,
                argument.shared,
                depth,
                &mut tree.fills_of(argument),
                out,
            );
        } else if self.problems.is_first(Code::Limit, span) {
            let message = format!(
                "where it is used, this nests deeper than the `value depth` limit of {VALUE_DEPTH}"
            );
            self.problems.add(Code::Limit, span, message);
        }
    }

    /// Writes a bound reference. It has the same bytes in every instance if it is counted from its holder,
    /// or from the start if its target is outside them all.
    fn object(&self, target: Row, out: &mut Stream) {
        let row = self.row(target);
        let is_member = self.tree.object(target).instance.is_some();
        let distance = self
            .holder
            .map(|holder| i64::from(row) - i64::from(holder.get()));
        let stored = match distance {
            Some(distance) if is_member || distance.abs() < FAR => StoredObject::Relative(distance),
            _ => StoredObject::Row(row),
        };
        stored.put(&mut out.bytes.0);
    }

    /// Writes what makes a value of type `from` one of type `to`: its type, or some `Some`s.
    /// Returns how many levels that adds.
    fn widen(&mut self, from: TypeIndex, to: TypeIndex, out: &mut Stream) -> u32 {
        if from == to {
            return 0;
        }
        if to == literal::ANY {
            self.type_tag(from, out);
            return 1;
        }
        let schema = &self.context.types.schema;
        let (_, wanted) = schema.without_options(to);
        let (_, present) = schema.without_options(from);
        let options = wanted.saturating_sub(present);
        out.bytes.0.extend(std::iter::repeat_n(1, options as usize));
        options
    }

    /// Leaves a hole for the spawn to fill. It takes one byte.
    fn leave_hole(&mut self, ty: TypeIndex, fill: v1::Fill, out: &mut Stream) {
        out.holes.push(Hole {
            offset: out.bytes.0.len() as u32,
            ty: self.ty(ty),
            fill,
        });
        out.bytes.0.push(0);
    }

    /// The number of a reference that is bound at each spawn.
    fn late(&mut self, reference: &Reference<'a>, holder: Row, is_optional: bool) -> u32 {
        let search = reference.search.expect("an `Id` is never late");
        let text = self.string(reference.text);
        let component = self.string(reference.component.unwrap_or_default());
        let mut holder = self.arrangement.entry_row(holder);
        // A key means the same to every holder, so it is looked up once.
        if search == Search::Path && reference.text.starts_with("G:") {
            holder = *self.key_holders.entry(text).or_insert(holder);
        }
        self.lates.of(Late {
            holder: holder.get(),
            search: search.into(),
            text,
            rule: reference.rule.into(),
            component,
            optional: is_optional,
            default_of: self.default_of,
        })
    }
}
