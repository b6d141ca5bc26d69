//! The keys of a map and the items of a set, which must differ once the game has filled in their
//! defaults.

use std::ops::Range;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::defaults::Owner;
use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Span};
use crate::model::value::Splice;
use crate::syntax::Node;
use crate::types::{KnownDefault, Part};

/// About how many bytes it takes to remember a key.
const SEEN_KEY: usize = 200;

/// What two keys have in common if they are equal.
#[derive(Default, PartialEq, Eq, Hash)]
struct KeyIdentity<'a> {
    bytes: Vec<u8>,
    /// One for each splice.
    texts: Vec<&'a str>,
}

/// The earlier keys of a map.
#[derive(Default)]
pub(super) struct SeenKeys<'a> {
    whole: HashMap<KeyIdentity<'a>, Span>,
    /// Without the fields whose defaults are not known. Each has those of them that it omits.
    certain: HashMap<KeyIdentity<'a>, (Span, Vec<&'a str>)>,
}

/// The fields of the key that is being encoded whose defaults only the game knows.
#[derive(Default)]
pub(super) struct OpenKey<'a> {
    omitted: Vec<&'a str>,
    /// The bytes and the splices of those that are stated, and the masks.
    uncertain: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Checker<'a> {
    /// Encodes a map's key or a set's item, which `what` says, and reports it if it was `seen`.
    pub(super) fn distinct(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
        seen: &mut SeenKeys<'a>,
        what: &str,
    ) {
        self.splice(Splice::KeyStart);
        let start = (self.bytes.len(), self.splices.len());
        let counts = (self.fills.len(), self.problems.list.len());
        let outer = self.open_key.replace(OpenKey::default());
        self.encode(node, ty, around);
        let key = std::mem::replace(&mut self.open_key, outer).unwrap_or_default();
        // A faulty key has no identity, and the emitter compares those with holes.
        if counts == (self.fills.len(), self.problems.list.len()) {
            self.compare_key(node.span(), start, key, seen, what);
            if seen.whole.len().is_multiple_of(1024) && !seen.whole.is_empty() {
                self.context.budget.spend(1024 * SEEN_KEY);
            }
        }
        self.splice(Splice::KeyEnd(node.span()));
    }

    fn compare_key(
        &mut self,
        span: Span,
        start: (usize, usize),
        key: OpenKey<'a>,
        seen: &mut SeenKeys<'a>,
        what: &str,
    ) {
        if let Some(first) = seen.whole.insert(self.identity(start, &[]), span) {
            let shown = self
                .context
                .source
                .text
                .text
                .get(span.start as usize..span.end as usize);
            let message =
                match shown.filter(|_| span.file == self.context.id && !key.uncertain.is_empty()) {
                    Some(shown) => format!("this {what}, `{shown}`, is given twice"),
                    None => format!("this {what} is given twice"),
                };
            self.problems
                .add(Code::Repeated, span, message)
                .note(first, "first here");
            return;
        }
        if key.uncertain.is_empty() {
            return;
        }
        let certain = self.identity(start, &key.uncertain);
        let (first, omitted) = seen
            .certain
            .entry(certain)
            .or_insert((span, key.omitted.clone()));
        let mut either = omitted.iter().chain(&key.omitted);
        if let Some(field) = either.find(|it| omitted.contains(it) != key.omitted.contains(it)) {
            let message =
                format!("this {what} may be given twice: that depends on the default of `{field}`");
            self.problems
                .add(Code::Repeated, span, message)
                .note(*first, "the other is here")
                .hint(format!("state `{field}` in both"));
        }
    }

    /// That of what was encoded since `start`, but for some ranges.
    fn identity(
        &self,
        start: (usize, usize),
        without: &[(Range<usize>, Range<usize>)],
    ) -> KeyIdentity<'a> {
        let mut identity = KeyIdentity::default();
        for place in start.0..self.bytes.len() {
            if !without.iter().any(|(bytes, _)| bytes.contains(&place)) {
                identity.bytes.push(self.bytes[place]);
            }
        }
        for place in start.1..self.splices.len() {
            if !without.iter().any(|(_, splices)| splices.contains(&place)) {
                identity.texts.push(match self.splices[place].1 {
                    Splice::Text(text) => text,
                    Splice::Prefab(document) => &self.context.catalog[document].name,
                    _ => "",
                });
            }
        }
        identity
    }

    /// Encodes the fields of a struct or a variant in a key, with each default that is known.
    pub(super) fn fields_of_key(
        &mut self,
        owner: Owner<'a>,
        given: &[(usize, Node<'a>)],
        inside: Surroundings<'a>,
    ) {
        let node_of = |number| {
            given
                .iter()
                .find(|(other, _)| *other == number)
                .map(|it| it.1)
        };
        let defaults: Vec<_> = (0..owner.fields.list.len())
            .map(|it| self.known_default(owner, it))
            .collect();
        let present =
            (0..defaults.len()).filter(|&it| defaults[it].is_some() || node_of(it).is_some());
        let start = (self.bytes.len(), self.splices.len());
        owner.fields.put_mask(&mut self.bytes, present);
        self.note_uncertain(start);

        for (number, field) in owner.fields.list.iter().enumerate() {
            let start = (self.bytes.len(), self.splices.len());
            match (node_of(number), defaults[number], &mut self.open_key) {
                (Some(node), default, _) => {
                    self.encode(node, field.ty, inside.within(field));
                    if default.is_none() && field.has_default {
                        self.note_uncertain(start);
                    }
                }
                (None, Some(default), _) => self.put_default(default, field.ty),
                (None, None, Some(key)) => key.omitted.push(&field.names.name),
                (None, None, None) => {}
            }
        }
    }

    fn note_uncertain(&mut self, (bytes, splices): (usize, usize)) {
        if let Some(key) = &mut self.open_key {
            key.uncertain
                .push((bytes..self.bytes.len(), splices..self.splices.len()));
        }
    }

    fn known_default(&self, owner: Owner<'a>, number: usize) -> Option<&'a KnownDefault> {
        let types = self.context.types;
        let field = &owner.fields.list[number];
        if !field.has_default {
            return matches!(types.schema[field.ty], Type::Option(_))
                .then_some(&KnownDefault::Empty);
        }
        let mut parts = [owner.name, ""].into_iter();
        parts.find_map(|variant| {
            types
                .defaults
                .get(&Part::new(owner.ty, variant, &field.names.name))
        })
    }

    fn put_default(&mut self, default: &'a KnownDefault, ty: TypeIndex) {
        match (default, &self.context.types.schema[ty]) {
            (KnownDefault::Text(text), _) => self.splice(Splice::Text(text)),
            (KnownDefault::Bool(value), _) => self.bytes.push(u8::from(*value)),
            (KnownDefault::Integer(number), Type::Integer(integer)) => {
                // One that is out of range is rustc's to report.
                integer.put(&mut self.bytes, *number < 0, number.unsigned_abs());
            }
            _ => self.bytes.push(0),
        }
    }
}
