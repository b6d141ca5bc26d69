//! Finds the objects of a fragment by their ids.

use scenebake_core::index::Row;

use super::fragment::{Fragment, Id, Label, Placement};
use super::numbering::Numbering;
use crate::diagnostics::Span;
use crate::diagnostics::text::SourceText;
use crate::syntax::plain::PICKED;
use crate::threads::list_with_room;

/// A fragment's own ids and a variant's inherited ones, in the order in which they were declared.
#[derive(Default)]
pub struct Ids<'a> {
    numbers: Numbering<Id<'a>>,
    /// By number.
    pub owners: Vec<IdOwner>,
}

/// The row that has an id, unless it is removed, and where the id is written.
pub type IdOwner = (Option<Row>, Span);

impl<'a> Ids<'a> {
    pub fn with_capacity(count: usize) -> Self {
        Self {
            numbers: Numbering::expecting(count),
            owners: list_with_room(count),
        }
    }

    /// By number.
    pub fn all(&self) -> &[Id<'a>] {
        &self.numbers.items
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<'a>, IdOwner)> {
        self.all().iter().copied().zip(self.owners.iter().copied())
    }

    /// The owner of the id that a text spells.
    pub fn get(&self, text: &str) -> Option<IdOwner> {
        // With the shorter lifetime, it takes an id that borrows the text.
        let numbers: &Numbering<Id<'_>> = &self.numbers;
        Some(self.owners[numbers.find(&Id::new(text))? as usize])
    }

    /// Gives an id its owner, and returns the one that it had.
    pub fn insert(&mut self, id: Id<'a>, owner: IdOwner) -> Option<IdOwner> {
        let number = self.numbers.of(id) as usize;
        if number < self.owners.len() {
            return Some(std::mem::replace(&mut self.owners[number], owner));
        }
        self.owners.push(owner);
        None
    }
}

/// Why an id has no object.
pub enum IdMiss<'f, 'a> {
    /// This fragment lacks this piece.
    Unknown(&'f Fragment<'a>, &'f str),
    /// This piece names an object that is no instantiator.
    NoInstance(&'f str),
    Removed,
    /// The prefab or the mixins of one object each have an object with it.
    Ambiguous,
    /// An earlier error may be why.
    Opaque,
}

impl<'a> Placement<'a> {
    /// Where the object with one of the prefab's ids went.
    fn by_id<'f>(&'f self, text: &'f str) -> Result<Row, IdMiss<'f, 'a>> {
        self.map(self.prefab.by_id(text)?).ok_or(IdMiss::Removed)
    }
}

impl<'a> Fragment<'a> {
    /// The labels of the objects that are not removed.
    pub fn labels(&self) -> impl Iterator<Item = Label<'a>> {
        self.ids.iter().filter_map(|(id, (row, span))| match id {
            Id::Label(name) => Some(Label {
                name,
                row: row?,
                span,
            }),
            Id::Uuid(_) => None,
        })
    }

    /// The row that an id, or several joined by `/`, means.
    pub fn by_id<'f>(&'f self, text: &'f str) -> Result<Row, IdMiss<'f, 'a>> {
        if !self.parts.is_empty() {
            return self.by_id_in_parts(text);
        }
        if !self.nodes.is_empty()
            && let Some(picked) = text.strip_prefix(PICKED)
        {
            let row = picked
                .rsplit_once('#')
                .and_then(|(_, number)| self.nodes.get(&number.parse().ok()?));
            return row.copied().ok_or(IdMiss::Unknown(self, text));
        }
        let found = self.by_id_as_placed(text);
        if found.is_err()
            && let Some(row) = self.numbered_node(text)
        {
            return Ok(row);
        }
        if found.is_ok() || !self.has_replacements {
            return found;
        }

        // The id of what was replaced leads on into its replacement.
        for (end, _) in text.rmatch_indices('/') {
            if let Ok(row) = self.by_id_as_placed(&text[..end])
                && let Some(placement) = self.placement_at(row)
            {
                return placement.by_id(&text[end + 1..]);
            }
        }
        found
    }

    fn by_id_in_parts<'f>(&'f self, text: &'f str) -> Result<Row, IdMiss<'f, 'a>> {
        let mut found = Err(IdMiss::Unknown(self, text));
        for part in &self.parts {
            match (&found, part.by_id(text)) {
                (Ok(first), Ok(other)) if *first != other => return Err(IdMiss::Ambiguous),
                (Ok(_), _) | (_, Err(IdMiss::Unknown(..))) => {}
                (Err(_), better) => found = better,
            }
        }
        found
    }

    /// The node of a glTF file that an id such as `Node3` means, in the file's own document or in a variant of that.
    fn numbered_node(&self, id: &str) -> Option<Row> {
        if self.is_variant && self.nodes.is_empty() {
            let base = self.placements.first()?;
            return base.map(base.prefab.numbered_node(id)?);
        }
        self.nodes
            .get(&id.strip_prefix("Node")?.parse().ok()?)
            .copied()
    }

    /// Notes which row each node has become, if the document's text was made of a glTF file.
    pub fn index_nodes(&mut self, text: &SourceText) {
        for row in self.rows().take_while(|_| !text.regions.is_empty()) {
            let span = self.header(row).span;
            let region = text
                .region_at(span.start as usize)
                .filter(|_| span.file == self.document);
            if let Some(node) = region
                .filter(|it| it.property.is_none())
                .and_then(|it| it.owner.node())
            {
                self.nodes.entry(node).or_insert(row);
            }
        }
    }

    /// The instance that the document places at a row.
    pub fn placement_at(&self, row: Row) -> Option<&Placement<'a>> {
        let found = self
            .placements
            .binary_search_by_key(&row, |placement| placement.row);
        Some(&self.placements[found.ok()?])
    }

    fn by_id_as_placed<'f>(&'f self, text: &'f str) -> Result<Row, IdMiss<'f, 'a>> {
        let (first, rest) = match text.split_once('/') {
            Some((first, rest)) => (first, Some(rest)),
            None => (text, None),
        };
        let (row, span) = match self.ids.get(first) {
            Some((Some(row), span)) => (row, span),
            Some((None, _)) => return Err(IdMiss::Removed),
            None if self.lacks_ids => return Err(IdMiss::Opaque),
            None if self.is_variant
                && !self.placements[0].prefab.parts.is_empty()
                && matches!(
                    self.placements[0].prefab.by_id(first),
                    Err(IdMiss::Ambiguous)
                ) =>
            {
                return Err(IdMiss::Ambiguous);
            }
            None => return Err(IdMiss::Unknown(self, first)),
        };
        let Some(rest) = rest else {
            return Ok(row);
        };

        // The id is inherited, so what it places is known to the base.
        if span.file != self.document {
            let earlier = self.amended.earlier.as_ref();
            return earlier.unwrap_or_else(|| &self.placements[0]).by_id(text);
        }
        match self.placement_at(row) {
            Some(placement) => placement.by_id(rest),
            None if self.header(row).is_opaque => Err(IdMiss::Opaque),
            None => Err(IdMiss::NoInstance(first)),
        }
    }
}
