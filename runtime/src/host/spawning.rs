//! How an engine takes a plan: at once, or over the steps of a stream.

use std::ops::Range;

use super::Plan;
use crate::{ObjectHandle, Stage};

/// Turns placeholders into handles.
pub type HandleMap<'a> = &'a mut dyn FnMut(ObjectHandle) -> ObjectHandle;

/// Makes the objects of a plan.
pub trait Spawning: Sized {
    /// Whether objects are incomplete until [`finish`](Self::finish) returns. If so, a spawn that
    /// panics there despawns them again.
    const FINISH_FILLS: bool = false;

    /// Gives the rows that [lack one](Plan::lacks_handle) the handle of an object that does not exist
    /// yet. `places` says which rows, in the order in which the engine will make them. An engine
    /// that cannot tell its handles ahead gives none, and values are then decoded with placeholders.
    fn reserve(&mut self, _plan: &mut Plan, _places: Range<usize>) {}

    /// Takes back what [`reserve`](Self::reserve) gave for a spawn that failed.
    fn release(&mut self, _handle: ObjectHandle) {}

    /// The part of a spawn before the ledger knows of it. No hook may run, and on return each new
    /// row has its final handle.
    fn insert(&mut self, plan: &mut Plan);

    /// Makes the ledger's [unfinished](super::Ledger::take_unfinished) objects exist, if only empty.
    /// It is for an engine that leaves making them to [`finish`](Self::finish).
    fn make_unfinished(&mut self) {}

    /// Likewise for one of them.
    fn make_early(&mut self, _object: ObjectHandle) {}

    /// The part of a spawn after the ledger knows of it. All its plans are inserted by then.
    ///
    /// `map` is for the components that [`insert`](Self::insert) took out of the plan. It has been
    /// applied to those that are left.
    fn finish(stage: &mut Stage<Self>, plan: &mut Plan, map: HandleMap<'_>);

    /// Is told that a prefab, or a scene with all its layers, is complete.
    fn spawned(&mut self, _plan: &Plan) {}
}

/// Does a part of a streamed plan ahead of its last step. An engine that does none has `()` as its
/// `Built`, and implements no method.
pub trait Streaming: Spawning {
    /// What it has built of one plan.
    type Built: Default + Send + Sync + 'static;

    /// Like [`reserve`](Spawning::reserve). The game makes other objects before these.
    fn reserve_ahead(&mut self, plan: &mut Plan, places: Range<usize>) {
        self.reserve(plan, places);
    }

    /// Builds what it can without the world, perhaps on another thread. Only some columns are
    /// [decoded](Plan::is_decoded) by then.
    fn build_apart(_plan: &mut Plan, _built: &mut Self::Built) {}

    /// Makes the objects of the next rows, where the game cannot see them and with none of its hooks.
    fn hide(&mut self, _plan: &mut Plan, _built: &mut Self::Built, _rows: Range<usize>) {}

    /// Takes back the last rows that were given to [`hide`](Self::hide), with their handles.
    fn discard(&mut self, plan: &Plan, _built: &mut Self::Built, rows: Range<usize>) {
        for row in plan.new_rows_in(rows) {
            self.release(plan.handle(row));
        }
    }

    /// The last step's [`insert`](Spawning::insert).
    fn insert_built(&mut self, plan: &mut Plan, _built: &mut Self::Built) {
        self.insert(plan);
    }

    /// The last step's [`finish`](Spawning::finish).
    fn finish_built(
        stage: &mut Stage<Self>,
        plan: &mut Plan,
        _built: &mut Self::Built,
        map: HandleMap<'_>,
    ) {
        Self::finish(stage, plan, map);
    }
}
