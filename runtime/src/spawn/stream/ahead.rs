//! A plan that is being streamed, and what is done of it before its last step.

use std::ops::Range;

use scenebake_core::assets::NoAssets;

use crate::spawn::Plan;
use crate::spawn::decode::{Bookmark, Need};
use crate::{Error, Host};

/// How many rows a slice decodes, hides or takes back. Each may take a few microseconds in an engine.
const ROWS: usize = 128;
/// How many handles a slice reserves.
const HANDLES: usize = 2048;

/// Each of the `…_more` methods does one slice of work, and returns whether there was any.
pub(super) struct StreamedPlan<Built> {
    pub plan: Plan,
    /// What the host has built of it.
    pub built: Built,
    /// So many rows have their handles.
    reserved: usize,
    /// So many of the first rows the host has built out of sight.
    pub hidden: usize,
    /// So many of the first rows have not been taken back.
    undiscarded: usize,
    /// The columns that can be decoded ahead and are not yet, last one first.
    undecoded: Vec<usize>,
    /// In the last of those.
    bookmark: Bookmark,
}

impl<Built: Default> StreamedPlan<Built> {
    pub fn new(plan: Plan) -> Self {
        let columns = (0..plan.types().len()).rev();
        Self {
            undecoded: columns
                .filter(|&column| plan.need_of(column) != Need::Spawn)
                .collect(),
            undiscarded: plan.row_count(),
            plan,
            built: Built::default(),
            reserved: 0,
            hidden: 0,
            bookmark: Bookmark::default(),
        }
    }

    /// One of which all is done but the last step.
    pub fn ready((plan, built): (Plan, Built)) -> Self {
        Self {
            reserved: plan.row_count(),
            hidden: plan.row_count(),
            undiscarded: plan.row_count(),
            undecoded: Vec::new(),
            bookmark: Bookmark::default(),
            plan,
            built,
        }
    }

    pub fn reserve_more(&mut self, host: &mut impl Host) -> bool {
        let rows = self.rows_after(self.reserved, HANDLES);
        host.reserve_ahead(&mut self.plan, rows.clone());
        self.reserved = rows.end;
        !rows.is_empty()
    }

    /// Decodes the columns that need no world, and has the host build what it can of them.
    pub fn build_apart(&mut self, build: fn(&mut Plan, &mut Built)) -> Result<(), Error> {
        let plan = &mut self.plan;
        for &column in &self.undecoded {
            if plan.need_of(column) == Need::Nothing {
                plan.decode_column(column, &NoAssets)?;
            }
        }
        self.undecoded.retain(|&column| !plan.is_decoded(column));
        build(plan, &mut self.built);
        Ok(())
    }

    pub fn decode_more(&mut self, host: &mut impl Host) -> Result<bool, Error> {
        let Some(&column) = self.undecoded.last() else {
            return Ok(false);
        };
        let next = self
            .plan
            .decode_part(column, self.bookmark, ROWS, &host.assets())?;
        self.bookmark = next.unwrap_or_default();
        if next.is_none() {
            self.undecoded.pop();
        }
        Ok(true)
    }

    pub fn hide_more(&mut self, host: &mut impl Host<Built = Built>) -> bool {
        let rows = self.rows_after(self.hidden, ROWS);
        if rows.is_empty() {
            return false;
        }
        // They count first, so that they are taken back after a panic too.
        self.hidden = rows.end;
        host.hide(&mut self.plan, &mut self.built, rows);
        true
    }

    /// Takes back some of the last rows that are reserved or hidden.
    pub fn discard_more(&mut self, host: &mut impl Host<Built = Built>) -> bool {
        let end = self.undiscarded;
        if end > self.hidden {
            self.undiscarded = self.hidden.max(end.saturating_sub(HANDLES));
            let rows = self.plan.new_rows_in(self.undiscarded..end);
            for row in rows.filter(|&row| !self.plan.lacks_handle(row)) {
                host.release(self.plan.handle(row));
            }
        } else if end > 0 {
            self.undiscarded = end.saturating_sub(ROWS);
            host.discard(&self.plan, &mut self.built, self.undiscarded..end);
        }
        end > 0
    }

    /// Whether another plan makes the same objects, and keeps the same.
    pub fn is_like(&self, other: &Plan) -> bool {
        let plan = &self.plan;
        let keeps_alike = |row| plan.is_new(row) || plan.handle(row) == other.handle(row);
        std::sync::Arc::ptr_eq(&plan.entry, &other.entry)
            && plan.buffers.kept == other.buffers.kept
            && (plan.is_all_new() || plan.rows().all(keeps_alike))
    }

    /// Up to `count` places from `start`.
    fn rows_after(&self, start: usize, count: usize) -> Range<usize> {
        start..self.plan.row_count().min(start + count)
    }
}
