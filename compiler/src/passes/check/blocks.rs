//! Cuts a large collection into blocks while it is encoded.

use scenebake_core::TypeIndex;

use super::Checker;
use crate::diagnostics::Span;
use crate::model::value::{Block, Splice, Value};

/// About how many bytes a block has, where a splice counts as `SPLICE`.
const BLOCK: usize = 1024;
const SPLICE: usize = 4;

/// The state of one collection.
pub(super) struct Cutter<'a> {
    /// That of its items, or of its keys.
    ty: TypeIndex,
    /// Where the items start that are in no block yet: in the bytes, the splices and the fills.
    start: (usize, usize, usize),
    /// How many of those there are, and the hashes of their keys.
    count: usize,
    pub keys: Vec<u32>,
    /// The blocks right before them, for which no splice stands yet.
    blocks: Vec<Block<'a>>,
}

impl<'a> Checker<'a> {
    /// One for the items that are encoded from now on.
    #[inline(always)]
    pub(super) fn cutter(&self, ty: TypeIndex) -> Cutter<'a> {
        Cutter {
            ty,
            start: (self.bytes.len(), self.splices.len(), self.fills.len()),
            count: 0,
            keys: Vec::new(),
            blocks: Vec::new(),
        }
    }

    /// Is told that an item has been encoded. `None` if the budget has run out.
    #[inline(always)]
    pub(super) fn end_item(&mut self, cutter: &mut Cutter<'a>) -> Option<()> {
        cutter.count += 1;
        if self.bytes.len() - cutter.start.0 + (self.splices.len() - cutter.start.1) * SPLICE
            < BLOCK
        {
            return Some(());
        }
        self.cut_block(cutter);
        self.is_within_budget().then_some(())
    }

    #[inline(always)]
    pub(super) fn end_collection(&mut self, cutter: &mut Cutter<'a>) {
        if !cutter.blocks.is_empty() {
            self.cut_block(cutter);
            self.splice_blocks(cutter);
        }
    }

    /// Items with holes stay where they are, and so do those of a key, which is compared by its bytes.
    fn cut_block(&mut self, cutter: &mut Cutter<'a>) {
        let (bytes, splices, fills) = cutter.start;
        if self.fills.len() > fills || self.open_key.is_some() || self.is_in_stated_key {
            self.splice_blocks(cutter);
        } else if cutter.count > 0 {
            let own = self
                .splices
                .drain(splices..)
                .map(|(offset, splice)| (offset - bytes as u32, splice));
            let items = Value::encoded(
                Span::default(),
                0,
                self.arena.alloc_slice_copy(&self.bytes[bytes..]),
                self.arena.alloc_slice_fill_iter(own),
            );
            self.bytes.truncate(bytes);
            cutter.blocks.push(Block {
                items,
                count: cutter.count,
                keys: self.arena.alloc_slice_copy(&cutter.keys),
            });
        }
        *cutter = Cutter {
            blocks: std::mem::take(&mut cutter.blocks),
            ..self.cutter(cutter.ty)
        };
    }

    fn splice_blocks(&mut self, cutter: &mut Cutter<'a>) {
        if !cutter.blocks.is_empty() {
            let blocks = self.arena.alloc_slice_fill_iter(cutter.blocks.drain(..));
            self.splices.insert(
                cutter.start.1,
                (cutter.start.0 as u32, Splice::Blocks(cutter.ty, blocks)),
            );
        }
    }
}
