//! Reads values that have holes, without a spawn to fill them.

use super::tagged;
use crate::format::{Entry, Fill, Hole, Stream};
use crate::index::Row;
use crate::value::Dynamic;
use crate::{ObjectHandle, ReadError, Reader, TypeIndex, Value};

/// A stream with the bytes that are stored once in their places, as those need not be whole values.
pub(super) fn written_out(entry: &Entry, stream: &Stream) -> Result<Stream, ReadError> {
    let mut out = Stream {
        bytes: Vec::new(),
        holes: Vec::new(),
    };
    let mut from = 0;
    for &hole in &stream.holes {
        out.bytes
            .extend_from_slice(&stream.bytes[from..hole.offset as usize]);
        from = hole.offset as usize;
        if let Fill::Shared(index) = hole.fill {
            out.bytes
                .extend_from_slice(&entry.tables.shared[index as usize].bytes);
            from += 1;
        } else {
            out.holes.push(Hole {
                offset: out.bytes.len() as u32,
                ..hole
            });
        }
        if out.bytes.len() as u64 > entry.limit {
            return Err(ReadError::limit("decompressed_size", entry.limit));
        }
    }
    out.bytes.extend_from_slice(&stream.bytes[from..]);
    Ok(out)
}

/// Reads a stream's values one by one, showing its holes rather than filling them.
pub(super) struct HoleReader<'a> {
    entry: &'a Entry,
    stream: &'a Stream,
    reader: Reader<'a>,
}

impl<'a> HoleReader<'a> {
    pub fn new(entry: &'a Entry, stream: &'a Stream, rows: &'a [ObjectHandle]) -> Self {
        Self {
            entry,
            stream,
            reader: Reader::new(&stream.bytes, entry.links(rows)),
        }
    }

    pub fn read(&mut self, ty: TypeIndex, holder: Row) -> Result<Value, ReadError> {
        self.reader.holder = holder.get();
        read_with_holes(self.entry, self.stream, ty, &mut self.reader)
    }

    /// Counts bytes that the caller copies against the stream's limit.
    pub fn expand(&mut self, bytes: usize) -> Result<(), ReadError> {
        self.reader.expand(bytes)
    }
}

/// Visits the values of a column in the order of their indices, each with its holder.
pub(super) fn each_value(
    entry: &Entry,
    column: usize,
    rows: &[ObjectHandle],
    visit: &mut dyn FnMut(Row, Value),
) -> Result<(), ReadError> {
    let stream = &written_out(entry, &entry.tables.columns[column].values)?;
    let ty = entry.column_type(column as u32);
    let mut reader = Reader::new(&stream.bytes, entry.links(rows));
    for run in entry.runs(column) {
        let holders = &entry.holders(column)[run.values.clone()];
        reader.read_run(holders, run.is_constant, |reader| {
            let value = read_with_holes(entry, stream, ty, reader)?;
            visit(Row::new(reader.holder), value);
            Ok(())
        })?;
    }
    Ok(())
}

/// A scene's resources, each with its type.
pub(super) fn resources(
    entry: &Entry,
    rows: &[ObjectHandle],
) -> Result<Vec<(TypeIndex, Value)>, ReadError> {
    let mut all = Vec::new();
    for resource in &entry.tables.resources {
        let (ty, stream) = (entry.ty(resource.ty), written_out(entry, &resource.values)?);
        all.push((
            ty,
            HoleReader::new(entry, &stream, rows).read(ty, Row::FIRST)?,
        ));
    }
    Ok(all)
}

fn read_with_holes(
    entry: &Entry,
    stream: &Stream,
    ty: TypeIndex,
    reader: &mut Reader<'_>,
) -> Result<Value, ReadError> {
    let mut holes = |ty: TypeIndex, reader: &mut Reader<'_>| match hole_at(stream, reader) {
        // A value may start where its first part does, so the type tells which the hole is.
        Some(hole) if entry.ty(hole.ty) == ty => show_hole(entry, hole, reader).map(Some),
        _ => Ok(None),
    };
    Dynamic::with_holes(&entry.schema, &mut holes).read(ty, reader)
}

/// The hole that a reader of the stream has come to.
fn hole_at(stream: &Stream, reader: &Reader<'_>) -> Option<Hole> {
    let offset = (stream.bytes.len() - reader.rest.len()) as u32;
    let found = stream
        .holes
        .binary_search_by_key(&offset, |hole| hole.offset);
    Some(stream.holes[found.ok()?])
}

fn show_hole(entry: &Entry, hole: Hole, outer: &mut Reader<'_>) -> Result<Value, ReadError> {
    outer.read_bytes(1)?;
    match hole.fill {
        Fill::Late(index) => {
            let late = &entry.tables.lates[index as usize];
            let text = entry.text(late.text);
            outer.expand(text.len())?;
            Ok(tagged("late", late.search.spell(text)))
        }
        Fill::Parameter(index) => {
            let parameter = &entry.tables.parameters[index as usize];
            if let Some(default) = &parameter.default {
                return read_shared(entry, default, parameter.ty, outer);
            }
            let name = entry.text(parameter.name);
            outer.expand(name.len())?;
            Ok(tagged("param", &**name))
        }
        Fill::List(index) => {
            let mut list = Stream {
                bytes: Vec::new(),
                holes: Vec::new(),
            };
            entry.put_list(index, &mut list.bytes);
            read_shared(entry, &list, hole.ty, outer)
        }
        Fill::Shared(_) => Err(ReadError::new("a default has shared bytes")),
    }
}

/// Reads a value that is stored once for many holes.
fn read_shared(
    entry: &Entry,
    stream: &Stream,
    ty: u32,
    outer: &mut Reader<'_>,
) -> Result<Value, ReadError> {
    // As data, each byte may become a whole value.
    outer.expand(stream.bytes.len() * size_of::<Value>())?;
    let mut reader = outer.fork(&stream.bytes)?;
    let value = read_with_holes(entry, stream, entry.ty(ty), &mut reader);
    outer.expanded = reader.expanded;
    value
}
