//! What a stream has done of a plan before its last step.

use std::any::Any;
use std::ops::Range;

use scenebake_core::assets::NoAssets;

use crate::spawn::Plan;
use crate::spawn::decode::{Bookmark, Need};
use crate::{Error, Host};

/// How many rows a slice hides or takes back. Each may take a few microseconds in an engine.
const ROWS: usize = 128;
/// How many handles a slice reserves.
const HANDLES: usize = 2048;

#[derive(Default)]
pub(crate) struct Ahead {
    /// So many of the first rows have their handles.
    reserved: usize,
    /// So many of those the host has built out of sight.
    hidden: usize,
    /// By column.
    is_decoded: Vec<bool>,
    /// The columns that wait for a world's assets, last one first.
    with_assets: Vec<usize>,
    /// In the last of those.
    bookmark: Bookmark,
    of_host: Option<Box<dyn Any + Send + Sync>>,
}

impl Plan {
    /// Whether a stream has decoded a column. The others wait for the last step, as they have late
    /// references.
    #[inline]
    pub fn is_decoded_ahead(&self, column: usize) -> bool {
        self.ahead
            .as_ref()
            .is_some_and(|ahead| ahead.is_decoded[column])
    }

    /// Keeps what a host has built of a streamed plan, for its later steps.
    ///
    /// # Panics
    /// If the plan is not being streamed.
    pub fn keep_built<T: Any + Send + Sync>(&mut self, built: Box<T>) {
        self.ahead().of_host = Some(built);
    }

    /// Whether the host has [kept](Self::keep_built) something.
    #[inline]
    pub fn has_built(&self) -> bool {
        self.ahead
            .as_ref()
            .is_some_and(|ahead| ahead.of_host.is_some())
    }

    /// Takes out what the host has [kept](Self::keep_built).
    #[inline]
    pub fn take_built<T: Any>(&mut self) -> Option<Box<T>> {
        let built = self.ahead.as_mut()?.of_host.take()?;
        Some(built.downcast().expect("a host takes what it has kept"))
    }

    fn ahead(&mut self) -> &mut Ahead {
        self.ahead.as_mut().expect("the plan is being streamed")
    }

    pub(super) fn start_streaming(&mut self) {
        self.ahead = Some(Box::new(Ahead {
            is_decoded: vec![false; self.types().len()],
            ..Ahead::default()
        }));
    }

    pub(super) fn hidden_rows(&self) -> usize {
        self.ahead.as_ref().map_or(0, |ahead| ahead.hidden)
    }

    /// Reserves some more handles, unless all rows have theirs. Each of the `…_more` methods returns
    /// whether it had anything to do.
    pub(super) fn reserve_more(&mut self, host: &mut impl Host) -> bool {
        let rows = after(self.ahead().reserved, HANDLES, self.row_count());
        host.reserve_ahead(&mut self.buffers.handles[rows.clone()]);
        self.ahead().reserved = rows.end;
        !rows.is_empty()
    }

    /// Decodes the columns that need no world.
    pub(super) fn decode_apart(&mut self) -> Result<(), Error> {
        for column in (0..self.types().len()).rev() {
            match self.need_of(column) {
                Need::Nothing => {
                    self.decode_column(column, &NoAssets)?;
                    self.ahead().is_decoded[column] = true;
                }
                Need::Assets => self.ahead().with_assets.push(column),
                Need::Spawn => {}
            }
        }
        Ok(())
    }

    pub(super) fn decode_more(&mut self, host: &mut impl Host) -> Result<bool, Error> {
        let Some(&column) = self.ahead().with_assets.last() else {
            return Ok(false);
        };
        let from = self.ahead().bookmark;
        let next = self.decode_part(column, from, ROWS, &host.assets())?;
        let ahead = self.ahead();
        ahead.bookmark = next.unwrap_or_default();
        if next.is_none() {
            ahead.is_decoded[column] = true;
            ahead.with_assets.pop();
        }
        Ok(true)
    }

    pub(super) fn hide_more(&mut self, host: &mut impl Host) -> bool {
        let rows = after(self.ahead().hidden, ROWS, self.row_count());
        if rows.is_empty() {
            return false;
        }
        // They count first, so that they are taken back after a panic too.
        self.ahead().hidden = rows.end;
        host.hide(self, rows);
        true
    }

    /// Takes back some of the last rows that are reserved or hidden.
    pub(super) fn discard_more(&mut self, host: &mut impl Host) -> bool {
        let Ahead {
            reserved, hidden, ..
        } = *self.ahead();
        let start = if reserved > hidden {
            let start = hidden.max(reserved.saturating_sub(HANDLES));
            for row in self.new_rows_in(start..reserved) {
                host.release(self.handle(row));
            }
            start
        } else if hidden > 0 {
            let start = hidden.saturating_sub(ROWS);
            self.ahead().hidden = start;
            host.discard(self, start..hidden);
            start
        } else {
            return false;
        };
        self.ahead().reserved = start;
        true
    }

    /// Whether another plan makes the same objects, and keeps the same.
    pub(super) fn is_like(&self, other: &Plan) -> bool {
        let keeps_alike = |row| self.is_new(row) || self.handle(row) == other.handle(row);
        std::sync::Arc::ptr_eq(&self.entry, &other.entry)
            && self.buffers.kept == other.buffers.kept
            && (self.is_all_new() || self.rows().all(keeps_alike))
    }
}

/// Up to `count` places from `start`.
fn after(start: usize, count: usize, end: usize) -> Range<usize> {
    start..end.min(start + count)
}
