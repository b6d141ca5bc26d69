//! The brackets and items of a text that is being typed. Unlike the bake's parser, this takes any
//! text, and reports nothing.

use std::ops::Range;

use scenebake_compiler::syntax::{Kind, Token, tokens};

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
    /// Commas, colons and closers that belong to nothing.
    strays: Vec<usize>,
    comments: Vec<Range<usize>>,
    /// The brackets that are open, innermost last.
    open: Vec<usize>,
}

/// How many unclosed brackets a closer may leave behind.
const MOST_SKIPPED: usize = 8;

fn closer_of(opener: u8) -> u8 {
    match opener {
        b'(' => b')',
        b'[' => b']',
        _ => b'}',
    }
}

impl<'t> Sketch<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut sketch = Self {
            text,
            pieces: vec![Piece::new(0..text.len())],
            strays: Vec::new(),
            comments: Vec::new(),
            open: vec![0],
        };
        let mut word = None;
        for (token, range) in tokens(text) {
            match token {
                Token::Comment | Token::Attribute => {
                    sketch.comments.push(range);
                    continue;
                }
                Token::Value(kind) => {
                    let mut piece = Piece::new(range.clone());
                    piece.kind = Some(kind);
                    if kind == Kind::Word {
                        piece.name = range;
                    }
                    let index = sketch.add(piece);
                    word = (kind == Kind::Word).then_some(index);
                    continue;
                }
                Token::Mark(b'(') if let Some(word) = word => {
                    sketch.open_bracket(word, range.start);
                }
                Token::Mark(b'(' | b'[' | b'{') => {
                    let piece = sketch.add(Piece::new(range.clone()));
                    sketch.open_bracket(piece, range.start);
                }
                Token::Mark(b',') => sketch.comma(range.start),
                Token::Mark(b':') => sketch.colon(range.start),
                Token::Mark(closer) => sketch.close(closer, range.start),
            }
            word = None;
        }
        for index in (1..sketch.open.len()).rev() {
            sketch.end_bracket(index, text.len());
        }
        sketch
    }

    fn items(&mut self) -> &mut Vec<Item> {
        &mut self.pieces[self.open[self.open.len() - 1]].items
    }

    fn add(&mut self, piece: Piece) -> usize {
        let (index, range) = (self.pieces.len(), piece.range.clone());
        self.pieces.push(piece);
        match self.items().last_mut() {
            Some(item) if item.value.is_none() && item.comma.is_none() => {
                item.value = Some(index);
                item.range.end = range.end;
            }
            _ => self.items().push(Item {
                value: Some(index),
                range,
                ..Item::default()
            }),
        }
        index
    }

    fn open_bracket(&mut self, piece: usize, at: usize) {
        self.pieces[piece].opener = Some(at);
        self.pieces[piece].kind = None;
        self.open.push(piece);
    }

    fn comma(&mut self, at: usize) {
        match self.items().last_mut() {
            Some(item) if item.comma.is_none() => item.comma = Some(at),
            _ => self.strays.push(at),
        }
    }

    fn colon(&mut self, at: usize) {
        let last = self.items().last_mut().filter(|item| item.comma.is_none());
        let Some((key, colon)) = last.and_then(|item| Some((item.value.take()?, item.colon)))
        else {
            self.strays.push(at);
            return;
        };
        let start = self.pieces[key].range.start;
        let items = self.items();
        match (colon, items.last_mut()) {
            // What seemed to be a value is the next field's name.
            (Some(colon), Some(earlier)) => earlier.range.end = colon + 1,
            _ => drop(items.pop()),
        }
        items.push(Item {
            key: Some(key),
            range: start..at + 1,
            colon: Some(at),
            ..Item::default()
        });
    }

    fn close(&mut self, closer: u8, at: usize) {
        let mut depths = (1..self.open.len()).rev().take(MOST_SKIPPED);
        let Some(depth) =
            depths.find(|&depth| self.bracket(self.open[depth]).map(closer_of) == Some(closer))
        else {
            self.strays.push(at);
            return;
        };
        for inner in (depth + 1..self.open.len()).rev() {
            self.end_bracket(inner, at);
        }
        self.end_bracket(depth, at + 1);
        self.pieces[self.open[depth]].is_closed = true;
        self.open.truncate(depth);
    }

    fn end_bracket(&mut self, depth: usize, end: usize) {
        self.pieces[self.open[depth]].range.end = end;
        if let Some(item) = self.pieces[self.open[depth - 1]].items.last_mut() {
            item.range.end = end;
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
        ron::from_str(&self.text[self.pieces[piece].range.clone()]).ok()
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
        self.comments
            .iter()
            .any(|it| it.start < at && (at < it.end || (at == it.end && is_open(it))))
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

    /// The text without its unfinished items, and with its brackets closed. Each byte keeps its place.
    pub fn repaired(&self) -> String {
        let mut bytes = self.text.as_bytes().to_vec();
        for &stray in &self.strays {
            bytes[stray] = b' ';
        }
        // Each bracket's items are looked at only if it stays.
        let mut pending = vec![0];
        let mut closers = Vec::new();
        while let Some(bracket) = pending.pop() {
            let items = &self.pieces[bracket].items;
            let has_keys =
                self.bracket(bracket) == Some(b'{') || items.iter().any(|item| item.key.is_some());
            for (position, item) in items.iter().enumerate() {
                let is_last = position + 1 == items.len();
                match item.value.filter(|&value| {
                    item.key.is_some() == has_keys
                        && self.is_whole(value, is_last || item.comma.is_some())
                }) {
                    Some(value) => {
                        pending.push(value);
                        closers.extend(
                            self.bracket(value)
                                .filter(|_| !self.pieces[value].is_closed)
                                .map(closer_of),
                        );
                    }
                    None => bytes
                        [item.range.start..item.comma.map_or(item.range.end, |comma| comma + 1)]
                        .fill(b' '),
                }
            }
        }
        bytes.push(b'\n');
        bytes.extend(closers.iter().rev());
        String::from_utf8(bytes).expect("whole characters were blanked")
    }

    fn is_whole(&self, value: usize, is_separated: bool) -> bool {
        let piece = &self.pieces[value];
        match piece.kind {
            Some(Kind::Error) => false,
            Some(kind) => is_separated || kind != Kind::Word,
            None => piece.is_closed || piece.range.end == self.text.len(),
        }
    }
}

impl Piece {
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
