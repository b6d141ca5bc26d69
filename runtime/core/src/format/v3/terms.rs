//! The seeds of an entry. A member's is its GUID in its prefab, which no compression shortens, so it
//! is stored as the few steps that derive it.

use super::Tables;
use super::block::{Steps, list};
use crate::codec::put_varint;
use crate::format::v1::Seed;
use crate::{Guid, ReadError, Reader, SceneValue};

/// One step on the way to a GUID. It names strings of its entry, and earlier terms.
#[derive(Clone, Copy)]
pub enum Term {
    /// The GUID itself.
    Fixed(Guid),
    /// The identity of the document with a name.
    Document(u32),
    /// A term, joined with a label.
    Label(u32, u32),
    /// A term, joined with a name and its rank.
    Name(u32, u32, u32),
    /// An instantiator's term, joined with that of a member in its prefab.
    Member(u32, u32),
}

/// What the first byte of a term or of a seed says.
mod kind {
    pub const FIXED: u8 = 0;
    pub const MEMBER: u8 = 1;
    pub const LABEL: u8 = 2;
    pub const NAME: u8 = 3;
    /// Only a term.
    pub const DOCUMENT: u8 = 4;
    /// Only a seed: a member whose GUID follows in place of a term.
    pub const SPELLED_MEMBER: u8 = 5;
}

pub(super) fn write(terms: &[Term], out: &mut Vec<u8>) {
    put_varint(out, terms.len() as u64);
    for (number, &term) in (0u32..).zip(terms) {
        let mut put = |kind, numbers: &[u32]| {
            out.push(kind);
            for &number in numbers {
                put_varint(out, number);
            }
        };
        match term {
            Term::Fixed(guid) => put_guid(out, kind::FIXED, guid),
            Term::Document(name) => put(kind::DOCUMENT, &[name]),
            Term::Label(base, label) => put(kind::LABEL, &[number - base, label]),
            Term::Name(base, name, rank) => put(kind::NAME, &[number - base, name, rank]),
            Term::Member(base, inner) => put(kind::MEMBER, &[number - base, number - inner]),
        }
    }
}

/// Codes seeds as they come.
#[derive(Default)]
pub struct SeedWriter {
    count: u32,
    bytes: Vec<u8>,
    terms: Steps,
    strings: Steps,
}

impl SeedWriter {
    /// Adds one. A member's is stored as its `term`, if it has one.
    pub fn push(&mut self, seed: Seed, term: Option<u32>) {
        let out = &mut self.bytes;
        match seed {
            Seed::Fixed(guid) => put_guid(out, kind::FIXED, guid),
            Seed::Member(guid) => match term {
                Some(term) => {
                    out.push(kind::MEMBER);
                    self.terms.put(out, term);
                }
                None => put_guid(out, kind::SPELLED_MEMBER, guid),
            },
            Seed::Label(label) => {
                out.push(kind::LABEL);
                self.strings.put(out, label);
            }
            Seed::Name(name, rank) => {
                out.push(kind::NAME);
                self.strings.put(out, name);
                put_varint(out, rank);
            }
        }
        self.count += 1;
    }

    pub(super) fn write(self, out: &mut Vec<u8>) {
        put_varint(out, self.count);
        out.extend_from_slice(&self.bytes);
    }
}

fn put_guid(out: &mut Vec<u8>, kind: u8, guid: Guid) {
    out.push(kind);
    out.extend_from_slice(&guid.0);
}

/// The tables have their strings.
pub(super) fn read(reader: &mut Reader<'_>, tables: &mut Tables) -> Result<(), ReadError> {
    let mut guids = Vec::new();
    for _ in 0..reader.read_count()? {
        let term = read_term(reader, guids.len() as u32)?;
        guids.push(derive(term, &guids, tables, reader)?);
        tables.terms.push(term);
    }

    let [mut terms, mut strings] = [Steps::default(); 2];
    tables.seeds = list(reader, |reader| {
        Ok(match reader.read_array()? {
            [kind::FIXED] => Seed::Fixed(Guid(reader.read_array()?)),
            [kind::SPELLED_MEMBER] => Seed::Member(Guid(reader.read_array()?)),
            [kind::MEMBER] => {
                let term = terms.read(reader)?;
                tables.member_terms.push(term);
                Seed::Member(*guids.get(term as usize).ok_or_else(out_of_range)?)
            }
            [kind::LABEL] => Seed::Label(strings.read(reader)?),
            [kind::NAME] => Seed::Name(strings.read(reader)?, u32::read(reader)?),
            _ => return Err(ReadError::new("an unknown kind of seed")),
        })
    })?;
    Ok(())
}

fn read_term(reader: &mut Reader<'_>, number: u32) -> Result<Term, ReadError> {
    let earlier = |reader: &mut Reader<'_>| u32::read(reader).map(|back| number.wrapping_sub(back));
    Ok(match reader.read_array()? {
        [kind::FIXED] => Term::Fixed(Guid(reader.read_array()?)),
        [kind::DOCUMENT] => Term::Document(u32::read(reader)?),
        [kind::LABEL] => Term::Label(earlier(reader)?, u32::read(reader)?),
        [kind::NAME] => Term::Name(earlier(reader)?, u32::read(reader)?, u32::read(reader)?),
        [kind::MEMBER] => Term::Member(earlier(reader)?, earlier(reader)?),
        _ => return Err(ReadError::new("an unknown kind of term")),
    })
}

/// Each text that is hashed counts against the reader's limit.
fn derive(
    term: Term,
    earlier: &[Guid],
    tables: &Tables,
    reader: &mut Reader<'_>,
) -> Result<Guid, ReadError> {
    let guid = |term: u32| earlier.get(term as usize).copied().ok_or_else(out_of_range);
    let mut text = |index: u32| {
        let text = tables
            .strings
            .get(index as usize)
            .ok_or_else(out_of_range)?;
        reader.expand(text.len()).map(|()| &**text)
    };
    Ok(match term {
        Term::Fixed(guid) => guid,
        Term::Document(name) => Guid::of_document(text(name)?),
        Term::Label(base, label) => guid(base)?.join(Guid::of_label(text(label)?)),
        Term::Name(base, name, rank) => guid(base)?.join(Guid::of_name(text(name)?, rank)),
        Term::Member(base, inner) => guid(base)?.join(guid(inner)?),
    })
}

fn out_of_range() -> ReadError {
    ReadError::new("an index out of range")
}
