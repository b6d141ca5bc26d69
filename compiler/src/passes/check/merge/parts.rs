//! Takes a checked value apart along its type, and puts parts together again.
//!
//! After an error that was reported elsewhere, bytes may not be what their type says. Taking such a
//! value apart gives `None`.

use bumpalo::Bump;
use scenebake_core::codec::{ReadLinks, put_varint};
use scenebake_core::schema::{self, Definition, Fields, Type};
use scenebake_core::{Reader, TypeIndex};

use crate::diagnostics::Span;
use crate::model::value::{Body, Fill, Splice, Value};
use crate::passes::check::Checker;
use crate::types::Types;

/// A fill of a patched value.
#[derive(Clone, Copy)]
pub enum PatchedFill<'a> {
    /// The prefab's, which has yet to be relocated.
    Inherited(Fill<'a>),
    /// The document's own.
    Stated(Fill<'a>),
}

impl<'a> PatchedFill<'a> {
    /// One of a value that inherits nothing.
    pub fn stated(self) -> Fill<'a> {
        match self {
            Self::Stated(fill) => fill,
            Self::Inherited(_) => unreachable!("it has no prefab to inherit from"),
        }
    }
}

/// A value with what fills its holes.
#[derive(Clone)]
pub struct Filled<'a> {
    pub value: Value<'a>,
    pub fills: Vec<PatchedFill<'a>>,
}

/// The fields of a struct or a variant that are present, by number, in order.
pub(super) type Present<'a> = Vec<(usize, Filled<'a>)>;

/// A struct or an enum, taken apart.
pub(super) struct NamedParts<'a> {
    /// `None` for a struct.
    pub variant: Option<usize>,
    pub name: &'a str,
    pub fields: &'a Fields,
    pub present: Present<'a>,
}

impl<'a> Filled<'a> {
    /// A prefab's value.
    pub fn inherited(value: Value<'a>, fills: &[Fill<'a>]) -> Self {
        Self {
            value,
            fills: fills.iter().copied().map(PatchedFill::Inherited).collect(),
        }
    }

    pub fn flawed(span: Span) -> Self {
        Self {
            value: Value::flawed(span),
            fills: Vec::new(),
        }
    }

    /// The fills of a value that inherits nothing.
    pub fn into_stated_fills(self) -> Vec<Fill<'a>> {
        self.fills.into_iter().map(PatchedFill::stated).collect()
    }

    /// A named struct, which later patches can merge into field by field.
    pub(super) fn of_fields(
        arena: &'a Bump,
        span: Span,
        ty: TypeIndex,
        present: Present<'a>,
    ) -> Self {
        let fields = arena
            .alloc_slice_fill_iter(present.iter().map(|(number, field)| (*number, field.value)));
        let fills = present
            .into_iter()
            .flat_map(|(_, field)| field.fills)
            .collect();
        Self {
            value: Value::of_fields(span, ty, fields),
            fills,
        }
    }
}

/// Reads an encoded value from the front.
pub(super) struct Splitter<'s, 'a> {
    types: &'a Types,
    arena: &'a Bump,
    whole: Value<'a>,
    bytes: &'a [u8],
    /// How many of them have been read.
    at: usize,
    /// Those that are left, like the fills.
    splices: &'a [(u32, Splice<'a>)],
    fills: &'s [PatchedFill<'a>],
}

impl<'a> Checker<'a> {
    /// `None` unless the value is encoded.
    pub(super) fn splitter<'s>(&self, whole: &'s Filled<'a>) -> Option<Splitter<'s, 'a>> {
        let Body::Encoded(bytes, splices) = whole.value.body else {
            return None;
        };
        Some(Splitter {
            types: self.context.types,
            arena: self.arena,
            whole: whole.value,
            bytes,
            at: 0,
            splices,
            fills: &whole.fills,
        })
    }

    pub(super) fn named_parts(
        &self,
        whole: &Filled<'a>,
        definition: &'a Definition,
    ) -> Option<NamedParts<'a>> {
        let mut present = Vec::new();
        if let (Body::Fields(_, given), schema::Body::Struct(fields)) =
            (whole.value.body, &definition.body)
        {
            let mut fills = &whole.fills[..];
            for &(number, value) in given {
                present.push((
                    number,
                    Filled {
                        value,
                        fills: value.take_fills(&mut fills).to_vec(),
                    },
                ));
            }
            return Some(NamedParts {
                variant: None,
                name: &definition.names.name,
                fields,
                present,
            });
        }

        let mut splitter = self.splitter(whole)?;
        let (variant, name, fields) = splitter.variant(definition)?;
        for number in splitter.mask(fields, variant.is_some())? {
            present.push((number, splitter.part(fields.list[number].ty)?));
        }
        Some(NamedParts {
            variant,
            name,
            fields,
            present,
        })
    }
}

impl<'a> Splitter<'_, 'a> {
    /// The splice that comes next, if one does.
    fn splice(&self) -> Option<Splice<'a>> {
        let &(offset, splice) = self.splices.first()?;
        (offset as usize == self.at).then_some(splice)
    }

    pub fn take_splice(&mut self) -> Option<Splice<'a>> {
        let splice = self.splice()?;
        self.splices = &self.splices[1..];
        Some(splice)
    }

    fn take_bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..self.at + count)?;
        self.at += count;
        Some(taken)
    }

    /// A count, a variant, or whether an `Option` is full.
    pub fn number(&mut self) -> Option<usize> {
        let mut reader = Reader::new(&self.bytes[self.at..], ReadLinks::NONE);
        let number = reader.read_varint().ok()?;
        self.at = self.bytes.len() - reader.rest.len();
        usize::try_from(number).ok()
    }

    fn variant(
        &mut self,
        definition: &'a Definition,
    ) -> Option<(Option<usize>, &'a str, &'a Fields)> {
        match &definition.body {
            schema::Body::Struct(fields) => Some((None, &definition.names.name, fields)),
            schema::Body::Enum(variants) => {
                let number = self.number()?;
                let variant = variants.get(number)?;
                Some((Some(number), &variant.names.name, &variant.fields))
            }
        }
    }

    /// The numbers of the fields that are present.
    fn mask(&mut self, fields: &Fields, is_variant: bool) -> Option<Vec<usize>> {
        let count = fields.list.len();
        let mask = self.take_bytes(count.div_ceil(8).max(usize::from(!is_variant)))?;
        Some(
            (0..count)
                .filter(|number| mask[number / 8] & (1 << (number % 8)) != 0)
                .collect(),
        )
    }

    /// The next value.
    pub fn part(&mut self, ty: TypeIndex) -> Option<Filled<'a>> {
        let (start, splices) = (self.at, self.splices);
        self.skip(ty)?;
        let own = splices[..splices.len() - self.splices.len()].iter();
        let own = self
            .arena
            .alloc_slice_fill_iter(own.map(|&(offset, splice)| (offset - start as u32, splice)));
        let value = Value::encoded(
            self.whole.span,
            self.whole.depth.saturating_sub(1),
            &self.bytes[start..self.at],
            own,
        );
        Some(Filled {
            value,
            fills: self.fills.split_off(..value.holes as usize)?.to_vec(),
        })
    }

    /// The items of a list, or of a set's.
    pub fn items(&mut self, ty: TypeIndex) -> Option<Vec<Filled<'a>>> {
        let mut items = Vec::new();
        self.each_entry(None, &mut |splitter, _| {
            items.push(splitter.part(ty)?);
            Some(())
        })?;
        Some(items)
    }

    /// A map's keys and values.
    pub fn pairs(&mut self, key: TypeIndex, value: TypeIndex) -> Option<Vec<[Filled<'a>; 2]>> {
        let mut parts = Vec::new();
        self.each_entry(Some(value), &mut |splitter, value| {
            parts.push(splitter.part(value.unwrap_or(key))?);
            Some(())
        })?;
        Some(parts.as_chunks().0.to_vec())
    }

    /// Has `read` take each item or key, and after a key the `value`, whose type it then gets.
    fn each_entry(
        &mut self,
        value: Option<TypeIndex>,
        read: &mut dyn FnMut(&mut Self, Option<TypeIndex>) -> Option<()>,
    ) -> Option<()> {
        let count = self.number()?;
        let has_keys = matches!(self.splice(), Some(Splice::MapStart));
        let skip_mark = |splitter: &mut Self| {
            if has_keys {
                splitter.take_splice().map(drop)
            } else {
                Some(())
            }
        };
        skip_mark(self)?;
        for _ in 0..count {
            skip_mark(self)?;
            read(self, None)?;
            skip_mark(self)?;
            if value.is_some() {
                read(self, value)?;
            }
        }
        skip_mark(self)
    }

    fn skip(&mut self, ty: TypeIndex) -> Option<()> {
        // A value may start where its first part does, so the type tells which a hole is.
        if let Some(Splice::Hole(hole, _)) = self.splice()
            && self.types.canonical(hole) == self.types.canonical(ty)
        {
            return self.take_splice().map(drop);
        }

        match &self.types.schema[ty] {
            Type::Bool | Type::Integer(_) | Type::Char => while self.take_bytes(1)?[0] >= 0x80 {},
            Type::F32 => _ = self.take_bytes(4)?,
            Type::F64 => _ = self.take_bytes(8)?,
            Type::Quat | Type::Opaque => _ = self.take_bytes(16)?,
            Type::String | Type::Asset | Type::Prefab | Type::Object(_) => {
                _ = self.take_splice()?;
            }
            Type::Any => {
                let Splice::Type(inner) = self.take_splice()? else {
                    return None;
                };
                self.skip(inner)?;
            }
            Type::Option(inner) => {
                if self.number()? > 0 {
                    self.skip(*inner)?;
                }
            }
            Type::List(item) => self.each_entry(None, &mut |splitter, _| splitter.skip(*item))?,
            Type::Map(key, value) => self.each_entry(Some(*value), &mut |splitter, value| {
                splitter.skip(value.unwrap_or(*key))
            })?,
            Type::Array(_, 0) => _ = self.take_bytes(1)?,
            Type::Tuple(items) if items.is_empty() => _ = self.take_bytes(1)?,
            Type::Array(item, length) => (0..*length).try_for_each(|_| self.skip(*item))?,
            Type::Tuple(items) => items.iter().try_for_each(|&item| self.skip(item))?,
            Type::Named(definition) => {
                let (variant, _, fields) = self.variant(definition)?;
                for number in self.mask(fields, variant.is_some())? {
                    self.skip(fields.list[number].ty)?;
                }
            }
        }
        Some(())
    }
}

/// Encodes a value from its parts.
pub(super) struct Joiner<'a> {
    types: &'a Types,
    arena: &'a Bump,
    bytes: Vec<u8>,
    splices: Vec<(u32, Splice<'a>)>,
    fills: Vec<PatchedFill<'a>>,
    /// That of its deepest part.
    depth: u32,
    is_flawed: bool,
}

impl<'a> Joiner<'a> {
    pub fn new(check: &Checker<'a>) -> Self {
        Self {
            types: check.context.types,
            arena: check.arena,
            bytes: Vec::new(),
            splices: Vec::new(),
            fills: Vec::new(),
            depth: 0,
            is_flawed: false,
        }
    }

    pub fn number(&mut self, number: usize) {
        put_varint(&mut self.bytes, number as u64);
    }

    pub fn splice(&mut self, splice: Splice<'a>) {
        self.splices.push((self.bytes.len() as u32, splice));
    }

    pub fn part(&mut self, part: &Filled<'a>) {
        self.depth = self.depth.max(part.value.depth);
        self.fills.extend_from_slice(&part.fills);
        self.value(&part.value);
    }

    /// A map's key or a set's item.
    pub fn key(&mut self, key: &Filled<'a>) {
        self.splice(Splice::KeyStart);
        self.part(key);
        self.splice(Splice::KeyEnd(key.value.span));
    }

    pub fn named(&mut self, parts: &NamedParts<'a>) {
        if let Some(variant) = parts.variant {
            self.number(variant);
        }
        if parts.variant.is_none() || !parts.fields.list.is_empty() {
            parts.fields.put_mask(
                &mut self.bytes,
                parts.present.iter().map(|&(number, _)| number),
            );
        }
        for (_, field) in &parts.present {
            self.part(field);
        }
    }

    fn value(&mut self, value: &Value<'a>) {
        match value.body {
            Body::Encoded(bytes, splices) => {
                let start = self.bytes.len() as u32;
                self.splices.extend(
                    splices
                        .iter()
                        .map(|&(offset, splice)| (start + offset, splice)),
                );
                self.bytes.extend_from_slice(bytes);
            }
            Body::Fields(ty, given) => {
                self.types
                    .struct_fields(ty)
                    .put_mask(&mut self.bytes, given.iter().map(|&(number, _)| number));
                for (_, field) in given {
                    self.value(field);
                }
            }
            Body::Flawed => self.is_flawed = true,
        }
    }

    pub fn finish(self, span: Span) -> Filled<'a> {
        let (bytes, splices) = (
            self.arena.alloc_slice_copy(&self.bytes),
            self.arena.alloc_slice_copy(&self.splices),
        );
        let mut value = Value::encoded(span, self.depth + 1, bytes, splices);
        if self.is_flawed {
            value.body = Body::Flawed;
            value.holes = self.fills.len() as u32;
        }
        Filled {
            value,
            fills: self.fills,
        }
    }
}
