//! Turns a fragment into an entry's tables.
//!
//! It needs a fragment that is bound and has no errors. It leaves bytes that do not depend on the
//! rest of the pack: strings, types and prefabs are numbered within the entry, in order of first
//! use. So the order of the steps here is part of the output.
//!
//! This is the only pass that knows the stored format, and its plain numbers.

mod identities;
mod numbering;
mod objects;
mod open_fields;
mod size;
mod tables;
mod terms;
mod values;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::format::compress;
use scenebake_core::format::v1::Late;
use scenebake_core::format::v3::{Block, RowOrder, Tables};

use crate::diagnostics::{Code, DocumentId, Problems, Span};
use crate::model::fragment::Fragment;
use crate::model::value::ListIndex;
use crate::passes::attach::{Arrangement, EntryRow};
use crate::passes::context::Context;
use identities::Identities;
use numbering::Numbering;
use values::OpenMap;

/// How many strings are remembered by their address.
const RECENT_STRINGS: usize = 64;

/// An entry, with what its own numbers for types and prefabs stand for.
#[derive(Default)]
pub struct Emitted {
    pub block: Vec<u8>,
    pub types: Vec<TypeIndex>,
    pub components: Vec<TypeIndex>,
    pub prefabs: Vec<DocumentId>,
}

struct Emitter<'e, 'a> {
    context: &'e Context<'a>,
    tree: &'e Fragment<'a>,
    arrangement: &'e Arrangement,
    problems: &'e mut Problems,
    strings: Numbering<&'a str>,
    /// Strings that were written lately, by address, with their numbers: instances repeat their
    /// prefab's, and then need no hashing.
    recent_strings: [(&'a str, u32); RECENT_STRINGS],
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
    shared_by_address: HashMap<[usize; 2], u32>,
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
    problems: &mut Problems,
) -> Option<Emitted> {
    let arrangement = Arrangement::of(tree, problems);
    let limit = context.config.limits.decompressed_size.min(u32::MAX.into());
    // Arguments can nest to exponentially many bytes, so this is known before any is written.
    if size::expanded(tree) > limit {
        report_too_large(tree, limit, problems);
        return None;
    }

    // No document places a `With`, which would show the keys that its arguments make equal.
    if context.source.site.is_some() {
        Emitter {
            assumes_defaults: true,
            ..Emitter::new(context, tree, &arrangement, problems)
        }
        .tables();
    }
    let mut emitter = Emitter::new(context, tree, &arrangement, problems);
    let bytes = Block::write(&emitter.tables());
    let types = emitter.types.items;
    let components = emitter.columns.items;
    let prefabs = emitter.prefabs.items;
    if bytes.len() as u64 > limit {
        report_too_large(tree, limit, problems);
    }
    if problems.has_errors() {
        return None;
    }
    Some(Emitted {
        block: compress(&bytes),
        types,
        components,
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
        problems: &'e mut Problems,
    ) -> Self {
        let mut strings = Numbering::default();
        strings.reserve(tree.ids.len());
        // The format has the empty string first.
        strings.of("");
        Self {
            context,
            tree,
            arrangement,
            problems,
            strings,
            recent_strings: [("", 0); RECENT_STRINGS],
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

    fn tables(&mut self) -> Tables {
        let tree = self.tree;
        let arrangement = self.arrangement;
        let mut tables = Tables {
            identity: tree.identity,
            are_groups_listed: true,
            ..Tables::default()
        };
        let traits = self.row_traits();
        let order = RowOrder::of(&traits);
        let values = || {
            self.parameters(&mut tables);
            // Only these two repeat for each instance.
            self.may_share = true;
            let written = self.objects(&mut tables, &traits, &order);
            self.instances(&mut tables);
            self.may_share = false;
            written
        };
        let (written, identities) =
            rayon::join(values, || Identities::of(tree, arrangement, &order));

        tables.set_rows(
            &order,
            &written.rows,
            &identities.derivations,
            written.constants,
        );
        drop((traits, order, written.rows, identities.derivations));
        self.seeds(&mut tables, &identities.seeds);
        self.group_properties(&mut tables);
        self.labels(&mut tables, &identities.labels);
        if !self.context.source.kind.is_scene() {
            self.moves(&mut tables);
        }
        tables.open_fields = self.open_fields();
        self.numbered(&mut tables);
        tables
    }

    /// The entry's number for a type.
    fn ty(&mut self, ty: TypeIndex) -> u32 {
        self.types.of(self.context.types.canonical(ty))
    }
}
