//! Checked values. They live in an arena and never change, so all instances of a prefab share them.
//!
//! What differs between instances, references and parameters, is left out as holes. The n-th hole
//! of a value is filled by the n-th of a run of [`Fill`]s that each copy has to itself.

use scenebake_core::format::OwnField;
use scenebake_core::index::Row;
use scenebake_core::rules::Search;
use scenebake_core::rules::path::Path;
use scenebake_core::schema::NameRule;
use scenebake_core::{TypeIndex, index_type};

use twox_hash::XxHash3_128;

use crate::diagnostics::{DocumentId, Span};
use crate::syntax::Node;

/// The most bytes that a splice takes in an entry, apart from its text or its fill.
const SPLICE_SIZE: u64 = 5;

index_type! {
    /// A parameter's place among those of a prefab.
    pub struct ParameterIndex;
}

index_type! {
    /// An argument's place among those of a fragment.
    pub struct ArgumentIndex;
}

index_type! {
    /// The place of a result of `All` or `Every` among a fragment's lists.
    pub struct ListIndex;
}

/// A value that has been checked against its type.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub span: Span,
    /// How many holes it has.
    pub holes: u32,
    /// How deep it nests, without what fills its holes.
    pub depth: u32,
    /// About how many bytes it takes, without what fills its holes.
    pub size: u64,
    pub body: Body<'a>,
    /// For the tools: the value that a `Merge` has made this one of.
    pub inherited: Option<&'a Value<'a>>,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    /// A named struct, which patches merge into: its fields that are given, by number, in order.
    Fields(TypeIndex, &'a [(usize, Value<'a>)]),
    /// Anything else, encoded but for its splices. Each has its offset in the bytes.
    Encoded(&'a [u8], &'a [(u32, Splice<'a>)]),
    /// On the root of a mixin: `Merge`s, which are carried out in order where it is mixed in.
    Edits(&'a [Node<'a>]),
    /// What could not be read.
    Flawed,
}

/// What goes into encoded bytes when they are put into an entry.
#[derive(Clone, Copy)]
pub enum Splice<'a> {
    Text(&'a str),
    Prefab(DocumentId),
    /// The type of an untyped parameter's value.
    Type(TypeIndex),
    /// With the type that stands there, and its depth.
    Hole(TypeIndex, u32),
    /// Items of a large collection, or with their values the keys, which have this type.
    Blocks(TypeIndex, &'a [Block<'a>]),
    /// These enclose a map and its keys, so that keys with holes that turn out equal are found.
    MapStart,
    KeyStart,
    KeyEnd(Span),
    MapEnd,
}

/// Some neighbours in a large collection, without holes. A `Merge` copies only the blocks that it edits, and
/// an entry stores each block once.
pub struct Block<'a> {
    /// They are encoded one after the other.
    pub items: Value<'a>,
    pub count: usize,
    /// The [`hash_of_key`] of each, in a map or a set.
    pub keys: &'a [u32],
}

/// Equal keys have equal hashes. Those of different ones must not vary either, as they decide which blocks
/// are copied.
pub fn hash_of_key(bytes: &[u8], splices: &[(u32, Splice<'_>)]) -> u32 {
    let mut hash = XxHash3_128::oneshot(bytes) as u64;
    for (_, splice) in splices {
        if let Splice::Text(text) = splice {
            hash = XxHash3_128::oneshot_with_seed(hash, text.as_bytes()) as u64;
        }
    }
    hash as u32
}

impl<'a> Value<'a> {
    /// A named struct with the fields that are given.
    pub fn of_fields(span: Span, ty: TypeIndex, fields: &'a [(usize, Value<'a>)]) -> Self {
        let mut value = Self {
            span,
            holes: 0,
            depth: 1,
            size: 1,
            body: Body::Fields(ty, fields),
            inherited: None,
        };
        for (_, field) in fields {
            value.holes += field.holes;
            value.size += field.size;
            value.depth = value.depth.max(field.depth + 1);
        }
        value
    }

    /// It is `depth` deep.
    pub fn encoded(
        span: Span,
        depth: u32,
        bytes: &'a [u8],
        splices: &'a [(u32, Splice<'a>)],
    ) -> Self {
        let mut value = Self {
            depth,
            body: Body::Encoded(bytes, splices),
            ..Self::flawed(span)
        };
        value.size = bytes.len() as u64;
        for (_, splice) in splices {
            match splice {
                Splice::Text(text) => value.size += SPLICE_SIZE + text.len() as u64,
                Splice::Prefab(_) | Splice::Type(_) => value.size += SPLICE_SIZE,
                Splice::Hole(..) => {
                    (value.holes, value.size) = (value.holes + 1, value.size + SPLICE_SIZE);
                }
                Splice::Blocks(_, blocks) => {
                    value.size += blocks.iter().map(|block| block.items.size).sum::<u64>();
                }
                Splice::MapStart | Splice::KeyStart | Splice::KeyEnd(_) | Splice::MapEnd => {}
            }
        }
        value
    }

    pub fn flawed(span: Span) -> Self {
        Self {
            span,
            holes: 0,
            depth: 0,
            size: 0,
            body: Body::Flawed,
            inherited: None,
        }
    }

    /// Adds it to another value that is being encoded, unless it is not encoded itself.
    pub fn append_to(&self, bytes: &mut Vec<u8>, splices: &mut Vec<(u32, Splice<'a>)>) {
        if let Body::Encoded(own_bytes, own_splices) = self.body {
            let start = bytes.len() as u32;
            splices.extend(
                own_splices
                    .iter()
                    .map(|&(offset, splice)| (start + offset, splice)),
            );
            bytes.extend_from_slice(own_bytes);
        }
    }

    /// Takes one item for each of its holes from the front of `fills`.
    pub fn take_fills<'f, T>(&self, fills: &mut &'f [T]) -> &'f [T] {
        fills
            .split_off(..self.holes as usize)
            .expect("each hole has a fill")
    }

    /// Whether it is one hole and nothing else.
    pub fn is_hole(&self) -> bool {
        matches!(self.body, Body::Encoded([], [(_, Splice::Hole(..))]))
    }
}

/// One of an object's components.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    pub ty: TypeIndex,
    pub value: Value<'a>,
}

/// One of an object's own fields whose value has holes.
#[derive(Clone, Copy)]
pub struct OpenField<'a> {
    pub field: OwnField,
    pub value: Value<'a>,
}

/// A reference as it is written.
pub struct Reference<'a> {
    pub span: Span,
    /// `None` for an `Id`.
    pub search: Option<Search>,
    pub text: &'a str,
    pub rule: NameRule,
    /// What its target must have.
    pub component: Option<&'a str>,
}

impl<'a> Reference<'a> {
    /// The path that it is, if it is one.
    pub fn path(&self) -> Option<Path<'a>> {
        match self.search {
            Some(Search::Path) => Path::parse(self.text).ok(),
            _ => None,
        }
    }

    /// As an author writes it, for messages.
    pub fn spell(&self) -> String {
        match self.search {
            Some(search) => search.spell(self.text),
            None => format!("Id({:?})", self.text),
        }
    }
}

/// What goes into a hole.
#[derive(Clone, Copy)]
pub enum Fill<'a> {
    Reference {
        reference: &'a Reference<'a>,
        holder: Row,
        target: Target,
    },
    /// An open parameter of the fragment.
    Parameter(ParameterIndex),
    /// One of the fragment's arguments.
    Argument(ArgumentIndex),
    /// After an error.
    Missing,
}

/// What a reference finds.
#[derive(Clone, Copy)]
pub enum Target {
    /// Not bound yet, or late.
    Open,
    Row(Row),
    /// One of the fragment's lists.
    List(ListIndex),
}
