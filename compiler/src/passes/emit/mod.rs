//! Turns a fragment into an entry's tables.
//!
//! It needs a fragment that is bound and has no errors. It leaves bytes that do not depend on the
//! rest of the pack: strings, types and prefabs are numbered within the entry, in order of first
//! use. So the order of the steps here is part of the output.
//!
//! This is the only pass that knows the stored format, and its plain numbers.

mod objects;
mod open_fields;
mod rows;
mod size;
mod tables;
mod terms;
mod values;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::format::compress;
use scenebake_core::format::v1::{Late, Stream};
use scenebake_core::format::v3::{Block, CodedTables, RowOrder, Tables};
use scenebake_core::index::Row;

use crate::diagnostics::{Code, DocumentId, Problems, Span};
use crate::input::budget::Budget;
use crate::model::fragment::Fragment;
use crate::model::numbering::Numbering;
use crate::model::value::ListIndex;
use crate::passes::attach::{Arrangement, EntryRow};
use crate::passes::context::Context;
use crate::threads;
use rows::{WrittenRows, sorted_labels};
use values::OpenMap;

/// Smaller streams are gone again so soon that the budget does not count them.
const LARGE_STREAM: usize = 1 << 20;
/// The budget pays for so many strings at a time, of which each takes about so many bytes in the tables.
const STRINGS_AT_ONCE: usize = 1 << 16;
const STRING_SIZE: usize = 160;
/// How many strings are remembered by their address.
const RECENT_STRINGS: usize = 64;

/// An entry, with what its own numbers for types and prefabs stand for.
#[derive(Default)]
pub struct Emitted {
    pub block: Vec<u8>,
    pub types: Vec<TypeIndex>,
    pub components: Vec<TypeIndex>,
    pub resources: Vec<TypeIndex>,
    pub prefabs: Vec<DocumentId>,
}

struct Emitter<'e, 'a> {
    context: &'e Context<'a>,
    tree: &'e Fragment<'a>,
    arrangement: &'e Arrangement,
    problems: &'e mut Problems,
    budget: &'e Budget,
    strings: Numbering<&'a str>,
    /// Strings that were written lately, by address, with their numbers: instances repeat their
    /// prefab's, and then need no hashing.
    recent_strings: [(&'a str, u32); RECENT_STRINGS],
    coded: CodedTables,
    types: Numbering<TypeIndex>,
    /// The types of components.
    columns: Numbering<TypeIndex>,
    /// Lists of columns.
    layouts: Numbering<Vec<u32>>,
    prefabs: Numbering<DocumentId>,
    lists: Numbering<ListIndex>,
    lates: Numbering<Late>,
    /// The bytes of large values.
    shared: Numbering<Vec<u8>>,
    /// The number of each of those, by the addresses of its bytes and its splices.
    shared_by_address: HashMap<[usize; 3], u32>,
    /// Whether the stream that is being written may have holes for them.
    may_share: bool,
    /// For the text of each late path from a key, its first holder.
    key_holders: HashMap<u32, EntryRow>,
    /// The entry's number for each of the fragment's parameters.
    parameter_numbers: Vec<u32>,
    /// The row that references count from, unless the value is a default, which has no one holder.
    holder: Option<EntryRow>,
    /// The number of the parameter whose default is being written.
    default_of: Option<u32>,
    /// Whether parameters are written as their defaults, which is only to find faults.
    assumes_defaults: bool,
    /// The maps that are being written, innermost last.
    maps: Vec<OpenMap>,
}

/// `None` after an error.
pub fn emit<'a>(
    context: &Context<'a>,
    tree: &Fragment<'a>,
    budget: &Budget,
    problems: &mut Problems,
) -> Option<Emitted> {
    let arrangement = Arrangement::of(tree, problems);
    let limit = context.config.limits.decompressed_size.min(u32::MAX.into());
    let mut emitter = Emitter::new(context, tree, &arrangement, budget, problems);
    let ((order, size), (size_of_fills, labels)) = threads::join(
        || emitter.row_order(),
        || (size::of_fills(tree), sorted_labels(tree)),
    );
    // Arguments can nest to exponentially many bytes, so this is known before any is written.
    if size.saturating_add(size_of_fills) > limit {
        report_too_large(tree, limit, problems);
        return None;
    }

    // No document places a `With`, which would show the keys that its arguments make equal.
    if context.source.site.is_some() {
        let mut trial = Emitter {
            assumes_defaults: true,
            ..Emitter::new(context, tree, &arrangement, budget, emitter.problems)
        };
        let (order, _) = trial.row_order();
        trial.tables(order, &labels);
    }
    let tables = emitter.tables(order, &labels);
    if budget.is_spent() {
        return None;
    }
    let strings = std::mem::take(&mut emitter.strings).items;
    let bytes = Block::write_with(&tables, &strings, emitter.coded);
    // They are as large as the entry, and the bytes stand for them from here on.
    drop((tables, strings));
    let types = emitter.types.items;
    let components = emitter.columns.items;
    let prefabs = emitter.prefabs.items;
    if bytes.len() as u64 > limit {
        report_too_large(tree, limit, problems);
    }
    if problems.has_errors() {
        return None;
    }
    let block = compress(&bytes);
    // The cache and the pack get a copy each.
    budget.spend(3 * block.len()).then_some(Emitted {
        block,
        types,
        components,
        resources: tree
            .resources
            .iter()
            .map(|(resource, _)| resource.ty)
            .collect(),
        prefabs,
    })
}

fn report_too_large(tree: &Fragment<'_>, limit: u64, problems: &mut Problems) {
    let span = Span {
        file: tree.document,
        start: 0,
        end: 0,
    };
    let message = format!(
        "this document expands to more than the `decompressed_size` limit of {limit} bytes"
    );
    problems.add(Code::Limit, span, message);
}

impl<'e, 'a> Emitter<'e, 'a> {
    fn new(
        context: &'e Context<'a>,
        tree: &'e Fragment<'a>,
        arrangement: &'e Arrangement,
        budget: &'e Budget,
        problems: &'e mut Problems,
    ) -> Self {
        let mut strings =
            Numbering::expecting(tree.ids.all().len().max(context.document.all().len()) * 17 / 16);
        // The format has the empty string first.
        strings.of("");
        Self {
            context,
            tree,
            arrangement,
            problems,
            budget,
            strings,
            recent_strings: [("", 0); RECENT_STRINGS],
            coded: CodedTables::default(),
            types: Numbering::default(),
            columns: Numbering::default(),
            layouts: Numbering::default(),
            prefabs: Numbering::default(),
            lists: Numbering::default(),
            lates: Numbering::default(),
            shared: Numbering::default(),
            shared_by_address: HashMap::default(),
            may_share: false,
            key_holders: HashMap::default(),
            parameter_numbers: Vec::new(),
            holder: None,
            default_of: None,
            assumes_defaults: false,
            maps: Vec::new(),
        }
    }

    fn tables(&mut self, order: RowOrder, labels: &[u32]) -> Tables {
        let (tree, arrangement) = (self.tree, self.arrangement);
        let mut tables = Tables {
            identity: tree.identity,
            are_groups_listed: true,
            ..Tables::default()
        };
        let values = || {
            // The directory tells the type of data by the first.
            if self.context.source.data.is_some() {
                self.ty(tree.header(Row::FIRST).components[0].ty);
            }
            self.parameters(&mut tables);
            self.headers(&order);
            // Only these two repeat for each instance.
            self.may_share = true;
            let constants = self.components(&mut tables, &order);
            self.instances(&mut tables);
            self.resources(&mut tables);
            self.may_share = false;
            constants
        };
        let (constants, rows) =
            threads::join(values, || WrittenRows::of(tree, arrangement, &order));
        Tables {
            row_count: tables.row_count,
            rows: tables.rows,
            derivations: tables.derivations,
            batches: tables.batches,
            ..
        } = rows.tables;
        for (batch, constants) in tables.batches.iter_mut().zip(constants) {
            batch.constants = constants;
        }

        drop(order);
        self.seeds(&mut tables, rows.seeds);
        self.group_properties(&mut tables);
        self.labels(&mut tables, labels);
        if !tree.is_scene {
            self.moves(&mut tables);
        }
        tables.open_fields = self.open_fields();
        self.numbered(&mut tables);
        tables
    }

    /// Adds to a stream that has values for all instances, unless the budget is spent. A large one is paid for
    /// with the copies that its block takes.
    #[inline(always)]
    fn paying(&mut self, stream: &mut Stream, write: impl FnOnce(&mut Self, &mut Stream)) {
        let before = stream.bytes.0.capacity();
        if before < LARGE_STREAM {
            return write(self, stream);
        }
        if self.budget.is_spent() {
            return;
        }
        write(self, stream);
        if stream.bytes.0.capacity() > before {
            self.budget.spend(3 * (stream.bytes.0.capacity() - before));
        }
    }

    /// The entry's number for a string. It is of no use once the budget is spent.
    fn string(&mut self, text: &'a str) -> u32 {
        let count = self.strings.items.len();
        if count >= STRINGS_AT_ONCE && self.budget.is_spent() {
            return 0;
        }
        let number = self.strings.of(text);
        if number as usize == count && count.is_multiple_of(STRINGS_AT_ONCE) {
            self.budget.spend(STRINGS_AT_ONCE * STRING_SIZE);
        }
        number
    }

    /// The entry's number for a type.
    fn ty(&mut self, ty: TypeIndex) -> u32 {
        self.types.of(self.context.types.canonical(ty))
    }
}
