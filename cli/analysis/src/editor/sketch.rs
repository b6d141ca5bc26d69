//! The nodes of a text that is being typed, indexed by the places that a cursor can be in.

use std::ops::Range;

use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::syntax::{
    Kind, Node, Token, parse_unfinished, skip_space, string_in, tokens,
};

/// A literal, a word, or a bracket with the name before it.
pub struct Piece {
    pub range: Range<usize>,
    /// Empty unless it starts with a word.
    pub name: Range<usize>,
    /// That of a literal or a word.
    pub kind: Option<Kind>,
    /// Where its opening bracket is.
    pub opener: Option<usize>,
    pub is_closed: bool,
    pub items: Vec<Item>,
}

/// What stands between two commas. Its key and its value are pieces.
#[derive(Clone, Default)]
pub struct Item {
    pub key: Option<usize>,
    pub value: Option<usize>,
    /// From its first piece to its last, or to its colon.
    pub range: Range<usize>,
    colon: Option<usize>,
    comma: Option<usize>,
}

/// A place in a bracket.
#[derive(Clone, Copy)]
pub struct Slot {
    pub bracket: usize,
    /// How many items come before it.
    pub position: usize,
    /// The key, if this is the place of its value.
    pub key: Option<usize>,
    /// What is there, if anything.
    pub piece: Option<usize>,
    /// Whether a colon follows.
    pub is_key: bool,
}

/// Piece 0 is the file, as a bracket around all.
pub struct Sketch<'t> {
    pub text: &'t str,
    pub pieces: Vec<Piece>,
}

impl<'t> Sketch<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut sketch = Self {
            text,
            pieces: vec![Piece::new(0..text.len())],
        };
        let tree = parse_unfinished(text, u64::MAX);
        let Some(syntax) = tree.syntax(text, DocumentId::FIRST) else {
            return sketch;
        };
        // The brackets around the node at hand, each with the index of the node after it.
        let mut open = vec![(0, u32::MAX)];
        for node in syntax.nodes().filter(|node| !node.text().is_empty()) {
            while open.pop_if(|(_, after)| *after <= node.index).is_some() {}
            sketch.add(open[open.len() - 1].0, node);
            open.push((sketch.pieces.len() - 1, node.after()));
        }
        sketch
    }

    fn add(&mut self, bracket: usize, node: Node<'_>) {
        let (index, range, bytes) = (
            self.pieces.len(),
            node.bytes_in_text(),
            self.text.as_bytes(),
        );
        self.pieces.push(Piece::of(node, self.text));
        let next = skip_space(bytes, range.end);
        let [colon, comma] =
            [b':', b','].map(|mark| (bytes.get(next) == Some(&mark)).then_some(next));
        let items = &mut self.pieces[bracket].items;
        if let Some(colon) = colon {
            let after = skip_space(bytes, colon + 1);
            let comma = (bytes.get(after) == Some(&b',')).then_some(after);
            items.push(Item {
                key: Some(index),
                value: None,
                range: range.start..colon + 1,
                colon: Some(colon),
                comma,
            });
        } else if let Some(item) = items
            .last_mut()
            .filter(|item| item.value.is_none() && item.comma.is_none())
        {
            (item.value, item.range.end, item.comma) = (Some(index), range.end, comma);
        } else {
            items.push(Item {
                value: Some(index),
                range,
                comma,
                ..Item::default()
            });
        }
    }

    pub fn bracket(&self, piece: usize) -> Option<u8> {
        Some(self.text.as_bytes()[self.pieces[piece].opener?])
    }

    /// The word that a piece is or starts with.
    pub fn name(&self, piece: usize) -> &'t str {
        let name = &self.text[self.pieces[piece].name.clone()];
        name.strip_prefix("r#").unwrap_or(name)
    }

    /// What is between a piece's plain quotes, of which the second may be missing.
    pub fn content(&self, piece: usize) -> Option<Range<usize>> {
        let Piece { range, kind, .. } = &self.pieces[piece];
        let end = range.end - usize::from(*kind != Some(Kind::Error));
        self.text[range.clone()]
            .starts_with('"')
            .then_some(range.start + 1..end)
    }

    pub fn string(&self, piece: usize) -> Option<String> {
        string_in(&self.text[self.pieces[piece].range.clone()])
    }

    /// A key as a name, whether it is a word or a string.
    pub fn key_name(&self, key: usize) -> String {
        self.string(key)
            .unwrap_or_else(|| self.name(key).to_owned())
    }

    /// The value of a bracket's field.
    pub fn field(&self, bracket: usize, name: &str) -> Option<usize> {
        let mut items = self.pieces[bracket].items.iter();
        items
            .find(|item| item.key.is_some_and(|key| self.name(key) == name))?
            .value
    }

    pub fn is_in_comment(&self, at: usize) -> bool {
        let is_open = |comment: &Range<usize>| self.text[comment.clone()].starts_with("//");
        let mut comments = tokens(self.text)
            .into_iter()
            .filter(|(token, _)| matches!(token, Token::Comment | Token::Attribute));
        comments.any(|(_, it)| it.start < at && (at < it.end || (at == it.end && is_open(&it))))
    }

    /// The places that a byte is in, outermost first.
    pub fn slots(&self, at: usize) -> Vec<Slot> {
        let mut slots = vec![self.slot_in(0, at)];
        while let Some(index) = slots[slots.len() - 1].piece {
            let piece = &self.pieces[index];
            if piece.opener.is_none_or(|opener| at <= opener)
                || (piece.is_closed && at >= piece.range.end)
            {
                break;
            }
            slots.push(self.slot_in(index, at));
        }
        slots
    }

    fn slot_in(&self, bracket: usize, at: usize) -> Slot {
        let items = &self.pieces[bracket].items;
        let started = items.partition_point(|item| item.range.start <= at);
        let mut slot = Slot {
            bracket,
            position: started,
            key: None,
            piece: None,
            is_key: false,
        };
        let Some(item) = items[..started]
            .last()
            .filter(|item| item.comma.is_none_or(|comma| at <= comma))
        else {
            return slot;
        };
        let touches = |piece: &usize| {
            let range = &self.pieces[*piece].range;
            range.start <= at && at <= range.end
        };
        if item.colon.is_some_and(|colon| at <= colon) {
            slot.piece = item.key;
            slot.is_key = true;
        } else if item.value.is_none() || at <= item.range.end {
            slot.key = item.key;
            slot.piece = item.value.filter(touches);
        } else {
            return slot;
        }
        slot.position -= 1;
        slot
    }
}

impl Piece {
    fn of(node: Node<'_>, text: &str) -> Self {
        let mut piece = Self::new(node.bytes_in_text());
        if !node.name().is_empty() {
            piece.name.end = node.head().end as usize;
        }
        if !node.kind().has_brackets() {
            return Self {
                kind: Some(node.kind()),
                ..piece
            };
        }
        let opener = skip_space(text.as_bytes(), piece.name.end);
        let content_end = node
            .items()
            .last()
            .map_or(opener + 1, |last| last.bytes_in_text().end);
        piece.is_closed = content_end < piece.range.end
            && text.as_bytes()[piece.range.end - 1] == node.kind().brackets()[1];
        Self {
            opener: Some(opener),
            ..piece
        }
    }

    fn new(range: Range<usize>) -> Self {
        Self {
            name: range.start..range.start,
            range,
            kind: None,
            opener: None,
            is_closed: false,
            items: Vec::new(),
        }
    }
}
