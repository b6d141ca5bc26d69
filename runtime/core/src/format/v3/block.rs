//! The bytes of an entry before they are compressed. Numbers that grow are stored as their steps,
//! which repeat where the numbers do not.

use std::sync::Arc;

use super::headers::{self, HeaderWriter};
use super::instances::{self, InstanceWriter};
use super::terms::{self, SeedWriter};
use super::{Lane, StoredBatch, Tables};
use crate::codec::{Bytes, ReadLinks, encode_with, put_shared_string, put_varint};
use crate::format::v1::{Fill, Hole, Seed, StoredColumn, Stream};
use crate::sorting;
use crate::{Error, Guid, Limits, ReadError, Reader, SceneValue, Writer};

/// Most entries take fewer bytes than this for each of their headers.
const ROOM_FOR_HEADER: usize = 64;

/// The tables that grow with a scene, coded as their items come, so that a bake need not keep those.
#[derive(Default)]
#[allow(missing_docs, reason = "they are those of `Tables`")]
pub struct CodedTables {
    pub headers: HeaderWriter,
    pub seeds: SeedWriter,
    pub instances: InstanceWriter,
}

/// Reads and writes an entry.
pub struct Block;

impl Block {
    /// Its bytes.
    pub fn write(tables: &Tables) -> Vec<u8> {
        Self::write_noting(tables, &mut |_, _| {})
    }

    /// `ended` is told of each part by its name, with the bytes so far. A column's name is empty.
    pub(crate) fn write_noting(tables: &Tables, ended: &mut dyn FnMut(&str, usize)) -> Vec<u8> {
        let mut coded = CodedTables::default();
        for header in &tables.headers {
            coded.headers.push(header);
        }
        let mut member_terms = tables.member_terms.iter().copied();
        for &seed in &tables.seeds {
            let term = matches!(seed, Seed::Member(_)).then(|| member_terms.next());
            coded.seeds.push(seed, term.flatten());
        }
        for instance in &tables.instances {
            coded.instances.push(instance);
        }
        let strings = Vec::from_iter(tables.strings.iter().map(|text| &**text));
        encode_with(|writer| Self::write_parts(tables, &strings, coded, writer, ended))
    }

    /// The bytes of tables whose strings are kept apart, and of which some are coded already.
    pub fn write_with(tables: &Tables, strings: &[&str], coded: CodedTables) -> Vec<u8> {
        encode_with(|writer| {
            // Growing would leave copies of a large block behind. Room that stays unused costs nothing.
            writer.out.reserve(ROOM_FOR_HEADER * coded.headers.count());
            Self::write_parts(tables, strings, coded, writer, &mut |_, _| {});
        })
    }

    fn write_parts(
        tables: &Tables,
        strings: &[&str],
        coded: CodedTables,
        writer: &mut Writer<'_>,
        ended: &mut dyn FnMut(&str, usize),
    ) {
        tables.row_count.write(writer);
        tables.rows.write(writer);
        ended("(hierarchy)", writer.out.len());
        put_strings(tables, strings, writer);
        ended("(strings)", writer.out.len());
        coded.headers.write(writer);
        ended("(transforms and flags)", writer.out.len());
        tables.derivations.write(writer);
        terms::write(&tables.terms, writer.out);
        coded.seeds.write(writer.out);
        ended("(GUIDs)", writer.out.len());
        coded.instances.write(writer.out);
        put_stream(&tables.properties, writer);
        tables.columns.len().write(writer);
        ended("(instances)", writer.out.len());
        for column in &tables.columns {
            put_column(column, writer);
            ended("", writer.out.len());
        }

        tables.shared.write(writer);
        ended("(shared values)", writer.out.len());
        put_lists(&tables.lists, writer.out);
        put_labels(&tables.labels, writer.out);
        tables.layouts.write(writer);
        tables.groups.write(writer);
        Some(tables.identity)
            .filter(|&own| Some(own) != usual_identity(tables, strings))
            .write(writer);
        tables.parameters.write(writer);
        tables.lates.write(writer);
        tables.root.write(writer);
        tables.moved.write(writer);
        tables.group_properties.write(writer);
        tables.open_fields.write(writer);
        ended("(other)", writer.out.len());
        // Most entries have none, and then end here, as all those of version 2 do.
        if !tables.batches.is_empty() || !tables.resources.is_empty() {
            put_batches(&tables.batches, writer);
            ended("(batches)", writer.out.len());
        }
        if !tables.resources.is_empty() {
            tables.resources.len().write(writer);
            for resource in &tables.resources {
                put_column(resource, writer);
            }
            ended("(resources)", writer.out.len());
        }
    }

    /// The inverse of [`write`](Self::write). The indices are not checked yet. `prefab_names` are
    /// those that a pack's directory has for the entry's prefab numbers.
    pub(crate) fn read(
        bytes: &[u8],
        prefab_names: &[Arc<str>],
        limits: &Limits,
    ) -> Result<Tables, Error> {
        let links = ReadLinks {
            strings: prefab_names,
            limit: limits.decompressed_size,
            ..ReadLinks::NONE
        };
        let reader = &mut Reader::new(bytes, links);
        let mut tables = Tables {
            are_groups_listed: !prefab_names.is_empty(),
            ..Tables::default()
        };
        tables.row_count = u32::read(reader)?;
        if u64::from(tables.row_count) > limits.objects {
            return Err(Error::limit("objects", limits.objects));
        }
        tables.rows = Bytes::read(reader)?;
        tables.strings = Vec::read(reader)?;
        tables.headers = headers::read(reader, tables.row_count)?;
        tables.derivations = Bytes::read(reader)?;
        terms::read(reader, &mut tables)?;
        tables.instances = instances::read(reader)?;
        tables.properties = read_stream(reader)?;
        tables.columns = list(reader, read_column)?;

        tables.shared = Vec::read(reader)?;
        let mut rows = Steps::default();
        tables.lists = list(reader, |reader| list(reader, |reader| rows.read(reader)))?;
        let [mut texts, mut rows] = [Steps::default(); 2];
        tables.labels = list(reader, |reader| {
            Ok((texts.read(reader)?, rows.read(reader)?))
        })?;
        tables.layouts = Vec::read(reader)?;
        tables.groups = Vec::read(reader)?;
        let identity = Option::read(reader)?.or_else(|| usual_identity(&tables, &tables.strings));
        tables.identity = identity.ok_or_else(|| Error::damaged("an entry has no identity"))?;
        tables.parameters = Vec::read(reader)?;
        tables.lates = Vec::read(reader)?;
        tables.root = u32::read(reader)?;
        tables.moved = Vec::read(reader)?;
        tables.group_properties = Vec::read(reader)?;
        tables.open_fields = Vec::read(reader)?;
        if !reader.rest.is_empty() {
            tables.batches = list(reader, read_batch)?;
        }
        if !reader.rest.is_empty() {
            tables.resources = list(reader, read_column)?;
        }
        reader.finish()?;
        Ok(tables)
    }
}

/// The name of a group that is listed is a shared string, with the number of its prefab.
fn put_strings(tables: &Tables, strings: &[&str], writer: &mut Writer<'_>) {
    let mut listed = Vec::new();
    if tables.are_groups_listed {
        listed.extend(tables.groups.iter().map(|group| (group.name, group.prefab)));
        sorting::ascending(&mut listed);
        listed.dedup();
    }
    let mut listed = listed.into_iter().peekable();
    strings.len().write(writer);
    for (number, text) in (0..).zip(strings) {
        match listed.next_if(|&(name, _)| name == number) {
            Some((_, prefab)) => put_shared_string(writer.out, prefab),
            None => writer.write_str(text),
        }
    }
}

/// That of a prefab without an `id`, whose first group is its own. It is not stored.
fn usual_identity(tables: &Tables, strings: &[impl AsRef<str>]) -> Option<Guid> {
    let name = strings.get(tables.groups.first()?.name as usize)?;
    Some(Guid::of_document(name.as_ref()))
}

/// Codes each number by an earlier one.
#[derive(Clone, Copy, Default)]
pub(super) struct Steps {
    last: u32,
}

impl Steps {
    /// The signed step from the last.
    #[inline]
    pub fn put(&mut self, out: &mut Vec<u8>, number: u32) {
        let step = i64::from(number) - i64::from(self.last);
        put_varint(out, ((step << 1) ^ (step >> 63)) as u64);
        self.last = number;
    }

    #[inline]
    pub fn read(&mut self, reader: &mut Reader<'_>) -> Result<u32, ReadError> {
        self.last = self.last.wrapping_add(i64::read(reader)? as u32);
        Ok(self.last)
    }

    /// For an index into a table that grows as it is used: twice the step from the greatest so far
    /// less one, or twice the index if that is no greater.
    pub fn put_growing(&mut self, out: &mut Vec<u8>, index: u32) {
        if index > self.last {
            put_varint(out, u64::from(index - self.last) * 2 - 1);
            self.last = index;
        } else {
            put_varint(out, u64::from(index) * 2);
        }
    }

    #[inline]
    pub fn read_growing(&mut self, reader: &mut Reader<'_>) -> Result<u32, ReadError> {
        let stored = reader.read_varint()?;
        if stored & 1 == 0 {
            return Ok((stored / 2) as u32);
        }
        self.last = self.last.wrapping_add((stored / 2 + 1) as u32);
        Ok(self.last)
    }
}

/// A count, then so many items.
#[inline]
pub(super) fn list<T>(
    reader: &mut Reader<'_>,
    mut item: impl FnMut(&mut Reader<'_>) -> Result<T, ReadError>,
) -> Result<Vec<T>, ReadError> {
    /// A forged count reserves no more items than this.
    const RESERVED: usize = 1 << 17;
    let count = reader.read_count()?;
    let mut items = Vec::with_capacity(count.min(RESERVED));
    for _ in 0..count {
        items.push(item(reader)?);
    }
    Ok(items)
}

fn put_column(column: &StoredColumn, writer: &mut Writer<'_>) {
    column.ty.write(writer);
    put_stream(&column.values, writer);
}

fn read_column(reader: &mut Reader<'_>) -> Result<StoredColumn, ReadError> {
    Ok(StoredColumn {
        ty: u32::read(reader)?,
        values: read_stream(reader)?,
    })
}

/// A hole is its offset, its type, its kind of fill and the number of that.
fn put_stream(stream: &Stream, writer: &mut Writer<'_>) {
    stream.bytes.write(writer);
    let out = &mut *writer.out;
    put_varint(out, stream.holes.len() as u64);
    let mut offsets = Steps::default();
    let mut numbers = [Steps::default(); 4];
    for hole in &stream.holes {
        let (kind, number) = match hole.fill {
            Fill::Parameter(number) => (0, number),
            Fill::Late(number) => (1, number),
            Fill::List(number) => (2, number),
            Fill::Shared(number) => (3, number),
        };
        offsets.put(out, hole.offset);
        put_varint(out, u64::from(hole.ty) << 2 | kind);
        numbers[kind as usize].put_growing(out, number);
    }
}

fn read_stream(reader: &mut Reader<'_>) -> Result<Stream, ReadError> {
    let bytes = Bytes::read(reader)?;
    let mut offsets = Steps::default();
    let mut numbers = [Steps::default(); 4];
    let holes = list(reader, |reader| {
        let offset = offsets.read(reader)?;
        let ty_and_kind = reader.read_varint()?;
        let kind = (ty_and_kind & 3) as usize;
        let fill = [Fill::Parameter, Fill::Late, Fill::List, Fill::Shared][kind];
        Ok(Hole {
            offset,
            ty: (ty_and_kind >> 2) as u32,
            fill: fill(numbers[kind].read_growing(reader)?),
        })
    })?;
    Ok(Stream { bytes, holes })
}

fn put_batches(batches: &[StoredBatch], writer: &mut Writer<'_>) {
    batches.len().write(writer);
    for batch in batches {
        batch.count.write(writer);
        batch.rows.put(writer.out);
        batch.parents.put(writer.out);
        batch.headers.put(writer.out);
        batch.instances.put(writer.out);
        batch.bases.put(writer.out);
        batch.seeds.put(writer.out);
        batch.constants.write(writer);
    }
}

fn read_batch(reader: &mut Reader<'_>) -> Result<StoredBatch, ReadError> {
    let count = u32::read(reader)?;
    Ok(StoredBatch {
        count,
        rows: Lane::read(reader, count as usize)?,
        parents: Lane::read(reader, count as usize)?,
        headers: Lane::read(reader, count as usize)?,
        instances: Lane::read(reader, count as usize)?,
        bases: Lane::read(reader, count as usize)?,
        seeds: Lane::read(reader, count as usize)?,
        constants: Vec::read(reader)?,
    })
}

fn put_lists(lists: &[Vec<u32>], out: &mut Vec<u8>) {
    put_varint(out, lists.len() as u64);
    let mut rows = Steps::default();
    for list in lists {
        put_varint(out, list.len() as u64);
        for &row in list {
            rows.put(out, row);
        }
    }
}

fn put_labels(labels: &[(u32, u32)], out: &mut Vec<u8>) {
    put_varint(out, labels.len() as u64);
    let [mut texts, mut rows] = [Steps::default(); 2];
    for &(text, row) in labels {
        texts.put(out, text);
        rows.put(out, row);
    }
}
