//! Takes a checked value apart along its type, and puts parts together again.
//!
//! After an error that was reported elsewhere, bytes may not be what their type says. Taking such a
//! value apart gives `None`.

use std::collections::BTreeMap;
use std::ops::Range;

use bumpalo::Bump;
use scenebake_core::codec::{ReadLinks, put_varint};
use scenebake_core::schema::{self, Definition, Fields, Type};
use scenebake_core::{Reader, TypeIndex};

use crate::diagnostics::Span;
use crate::model::value::{Block, Body, Fill, Splice, Value};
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

/// An item, or a key with its value.
pub(super) type Entry<'a> = (Filled<'a>, Option<Filled<'a>>);

/// A collection, taken apart as far as a `Merge` needs it.
pub(super) struct Entries<'a> {
    /// The type of its items, or of its keys.
    pub item: TypeIndex,
    is_keyed: bool,
    /// That of its deepest entry.
    depth: u32,
    /// By their inherited indices.
    pub open: BTreeMap<usize, Entry<'a>>,
    /// By the indices of their first entries.
    closed: BTreeMap<usize, &'a [Block<'a>]>,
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

    /// The rest of a collection that has `count` entries, of which each is an `item` or has that as its key.
    /// Only the blocks that are `wanted` are taken apart. That is asked with the index of a block's first entry.
    pub fn entries(
        &mut self,
        count: usize,
        item: TypeIndex,
        value: Option<TypeIndex>,
        wanted: &dyn Fn(usize, &Block<'a>) -> bool,
    ) -> Option<Entries<'a>> {
        let mut entries = Entries {
            item,
            is_keyed: matches!(self.splice(), Some(Splice::MapStart)),
            depth: self.whole.depth.saturating_sub(1),
            open: BTreeMap::new(),
            closed: BTreeMap::new(),
        };
        self.skip_mark(entries.is_keyed)?;
        self.read_entries(0..count, value, wanted, &mut entries)?;
        Some(entries)
    }

    fn read_entries(
        &mut self,
        mut indices: Range<usize>,
        value: Option<TypeIndex>,
        wanted: &dyn Fn(usize, &Block<'a>) -> bool,
        entries: &mut Entries<'a>,
    ) -> Option<()> {
        while !indices.is_empty() {
            let Some(blocks) = self.take_blocks(entries.item) else {
                self.skip_mark(entries.is_keyed)?;
                let item = self.part(entries.item)?;
                self.skip_mark(entries.is_keyed)?;
                let value = match value {
                    Some(ty) => Some(self.part(ty)?),
                    None => None,
                };
                entries.open.insert(indices.next()?, (item, value));
                continue;
            };
            // The blocks from this place on stay closed so far. The first starts at this index.
            let (mut from, mut first) = (0, indices.start);
            for (place, block) in blocks.iter().enumerate() {
                let within = indices.start..indices.start + block.count;
                indices.start = within.end;
                if wanted(within.start, block)
                    && let Body::Encoded(bytes, splices) = block.items.body
                {
                    entries
                        .closed
                        .extend((from < place).then_some((first, &blocks[from..place])));
                    (from, first) = (place + 1, within.end);
                    Splitter {
                        bytes,
                        splices,
                        at: 0,
                        fills: &[],
                        ..*self
                    }
                    .read_entries(within, value, wanted, entries)?;
                }
            }
            entries
                .closed
                .extend((from < blocks.len()).then_some((first, &blocks[from..])));
        }
        Some(())
    }

    /// The blocks that come next, if they have entries of a type. An array starts where its first item does.
    fn take_blocks(&mut self, item: TypeIndex) -> Option<&'a [Block<'a>]> {
        match self.splice()? {
            Splice::Blocks(ty, blocks)
                if self.types.canonical(ty) == self.types.canonical(item) =>
            {
                self.take_splice().map(|_| blocks)
            }
            _ => None,
        }
    }

    /// Steps over what encloses a map or a key.
    fn skip_mark(&mut self, is_keyed: bool) -> Option<()> {
        if is_keyed {
            self.take_splice().map(drop)
        } else {
            Some(())
        }
    }

    fn skip_entries(
        &mut self,
        mut count: usize,
        item: TypeIndex,
        value: Option<TypeIndex>,
        is_keyed: bool,
    ) -> Option<()> {
        self.skip_mark(is_keyed)?;
        while count > 0 {
            if let Some(blocks) = self.take_blocks(item) {
                count = count.checked_sub(blocks.iter().map(|block| block.count).sum())?;
                continue;
            }
            self.skip_mark(is_keyed)?;
            self.skip(item)?;
            self.skip_mark(is_keyed)?;
            value.into_iter().try_for_each(|value| self.skip(value))?;
            count -= 1;
        }
        self.skip_mark(is_keyed)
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
            Type::String | Type::Asset | Type::Prefab | Type::Data(_) | Type::Object(_) => {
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
            Type::List(item) | Type::Map(item, _) => {
                let value = if let Type::Map(_, value) = self.types.schema[ty] {
                    Some(value)
                } else {
                    None
                };
                let count = self.number()?;
                self.skip_entries(
                    count,
                    *item,
                    value,
                    matches!(self.splice(), Some(Splice::MapStart)),
                )?;
            }
            Type::Array(_, 0) => _ = self.take_bytes(1)?,
            Type::Tuple(items) if items.is_empty() => _ = self.take_bytes(1)?,
            Type::Array(item, length) => self.skip_entries(*length as usize, *item, None, false)?,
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

    /// A collection with entries before and after its inherited ones. An array has no count.
    pub fn entries(
        &mut self,
        before: &[Entry<'a>],
        inherited: &Entries<'a>,
        after: &[Entry<'a>],
        has_count: bool,
    ) {
        let Entries {
            item,
            is_keyed,
            depth,
            open,
            closed,
        } = inherited;
        if has_count {
            let in_blocks: usize = closed
                .values()
                .copied()
                .flatten()
                .map(|block| block.count)
                .sum();
            self.number(before.len() + open.len() + in_blocks + after.len());
        }
        if *is_keyed {
            self.splice(Splice::MapStart);
        }
        for entry in before {
            self.entry(entry, *is_keyed);
        }
        let mut open = open.iter().peekable();
        for (first, blocks) in closed {
            while let Some((_, entry)) = open.next_if(|&(index, _)| index < first) {
                self.entry(entry, *is_keyed);
            }
            self.splice(Splice::Blocks(*item, blocks));
            self.depth = self.depth.max(*depth);
        }
        for entry in open.map(|(_, entry)| entry).chain(after) {
            self.entry(entry, *is_keyed);
        }
        if *is_keyed {
            self.splice(Splice::MapEnd);
        }
    }

    fn entry(&mut self, (item, value): &Entry<'a>, is_keyed: bool) {
        if is_keyed {
            self.splice(Splice::KeyStart);
        }
        self.part(item);
        if is_keyed {
            self.splice(Splice::KeyEnd(item.value.span));
        }
        if let Some(value) = value {
            self.part(value);
        }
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
            Body::Encoded(..) => value.append_to(&mut self.bytes, &mut self.splices),
            Body::Fields(ty, given) => {
                self.types
                    .struct_fields(ty)
                    .put_mask(&mut self.bytes, given.iter().map(|&(number, _)| number));
                for (_, field) in given {
                    self.value(field);
                }
            }
            Body::Flawed | Body::Edits(_) => self.is_flawed = true,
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
