//! Objects' own fields that a prefab leaves to its parameters, and what a spawn makes of them.

use std::sync::Arc;

use super::{Entry, Fill, Fills, Header, Stream};
use crate::glam::{Quat, Vec3};
use crate::index::{Row, StringIndex};
use crate::sorting;
use crate::{Error, Reader, SceneValue};

/// One of an object's own fields that a parameter can stand for. The order of the variants is part
/// of the pack format.
#[derive(SceneValue, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after the field")]
pub enum OwnField {
    Key,
    Tag,
    Layer,
    Active,
    Position,
    Rotation,
    Scale,
}

impl OwnField {
    /// Whether it is a part of the transform.
    pub fn is_spatial(self) -> bool {
        matches!(self, Self::Position | Self::Rotation | Self::Scale)
    }
}

/// An own field whose value has holes. Its row's header has what the defaults give.
pub struct OpenField {
    /// Its object, which has a header to itself.
    pub row: Row,
    /// Which field it is.
    pub field: OwnField,
    /// One value, of the field's type.
    pub value: Stream,
    /// What the value has to be, encoded, if `attach` has counted on its default.
    pub fixed: Option<Vec<u8>>,
}

/// What the arguments of one spawn change of an entry.
#[derive(Default)]
pub(super) struct Argued {
    /// Sorted by row.
    pub headers: Vec<(Row, Header)>,
    /// They are numbered after the entry's.
    pub strings: Vec<Arc<str>>,
    /// In place of the entry's, if a key is open.
    pub keyed: Option<Vec<Row>>,
}

impl Entry {
    /// Whether an argument can change an object's own fields.
    #[inline]
    pub fn has_open_fields(&self) -> bool {
        !self.tables.open_fields.is_empty()
    }

    /// Whether a parameter stands for a scale, which may be given as one number.
    pub fn is_scale(&self, parameter: usize) -> bool {
        let is_it = |open: &OpenField| {
            let is_whole = open.value.bytes.len() == 1;
            open.field == OwnField::Scale && is_whole && first_parameter(open) == Some(parameter)
        };
        self.tables.open_fields.iter().any(is_it)
    }

    /// The entry as some arguments make it. It shares all but the headers that they reach.
    pub fn with_arguments(&self, fills: &Fills) -> Result<Entry, Error> {
        let mut argued = Argued::default();
        let mut bytes = Vec::new();
        for open in &self.tables.open_fields {
            bytes.clear();
            fills.fill_holes(self, &open.value, 0..open.value.bytes.len(), &mut bytes)?;
            match &open.fixed {
                Some(fixed) if *fixed == bytes => {}
                Some(_) => {
                    return Err(self.refusal(open, "`attach` has placed objects by its default"));
                }
                None => self.set_field(&mut argued, open, &bytes)?,
            }
        }

        let mut entry = self.sharing(argued);
        if self
            .tables
            .open_fields
            .iter()
            .any(|open| open.field == OwnField::Key)
        {
            let mut keyed = self.baked_keyed().to_vec();
            keyed.extend(entry.argued.headers.iter().map(|&(row, _)| row));
            keyed.retain(|&row| !entry.key_of(row).is_empty());
            sorting::by_key(&mut keyed, |&row| (entry.key_of(row), row));
            keyed.dedup();
            entry.argued.keyed = Some(keyed);
        }
        Ok(entry)
    }

    fn set_field(&self, argued: &mut Argued, open: &OpenField, bytes: &[u8]) -> Result<(), Error> {
        let (_, mut header) = argued
            .headers
            .pop_if(|(row, _)| *row == open.row)
            .unwrap_or((open.row, *self.baked_header(open.row)));
        let reader = &mut Reader::new(bytes, self.links(&[]));
        let mut add_string = |text: &str| {
            argued.strings.push(text.into());
            StringIndex::at(self.tables.strings.len() + argued.strings.len() - 1)
        };
        match open.field {
            OwnField::Key => header.key = add_string(String::read(reader)?.trim()),
            OwnField::Tag => header.tag = add_string(&String::read(reader)?),
            OwnField::Layer => header.layer = i32::read(reader)?,
            OwnField::Active => header.active = bool::read(reader)?,
            OwnField::Position => header.transform.position = Vec3::read(reader)?,
            OwnField::Rotation => header.transform.rotation = normalised(Quat::read(reader)?),
            OwnField::Scale => header.transform.scale = Vec3::read(reader)?,
        }

        let transform = header.transform;
        if !(transform.position.is_finite()
            && transform.rotation.is_finite()
            && transform.scale.is_finite())
        {
            return Err(self.refusal(
                open,
                "a transform must be finite, and its rotation not zero",
            ));
        }
        argued.headers.push((open.row, header));
        Ok(())
    }

    fn refusal(&self, open: &OpenField, problem: &str) -> Error {
        let parameter =
            first_parameter(open).map_or("", |index| self.text(self.tables.parameters[index].name));
        Error::argument(self.name.clone(), parameter.to_owned(), problem.to_owned())
    }
}

fn first_parameter(open: &OpenField) -> Option<usize> {
    match open.value.holes.first()?.fill {
        Fill::Parameter(index) => Some(index as usize),
        Fill::Late(_) | Fill::List(_) | Fill::Shared(_) => None,
    }
}

/// As in a document, one that is as good as normalised keeps its very bits.
fn normalised(rotation: Quat) -> Quat {
    let length = rotation.length();
    if (length - 1.0).abs() < 1e-5 {
        rotation
    } else {
        rotation / length
    }
}
