//! The side of a merge that a source gave: what the game's objects were before it changed them.

use scenebake_core::index::Row;

use super::Components;
use crate::query::Occurrence;
use crate::spawn;
use crate::spawn::{Decoded, Plan};
use crate::{Error, Host, Stage};

/// An occurrence as its source has it, decoded, with its live objects or dead handles for the rows.
/// It lends out its plan only to be read, so it cannot be inserted.
pub(crate) struct Baseline(Plan);

impl Baseline {
    /// `prepare` fills the late references, and may place the top objects.
    pub fn of<H: Host>(
        stage: &mut Stage<H>,
        occurrence: &Occurrence,
        prepare: impl FnOnce(&Stage<H>, &mut Plan) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let scratch = &mut stage.ledger_mut().scratch;
        let mut plan = Plan::of_listed(scratch, occurrence.source(), occurrence.provenance, 0)?;
        plan.keep_all(occurrence.handles());
        // A save that was loaded may have had arguments for another bake.
        plan.restore_arguments(&occurrence.arguments)?;
        prepare(stage, &mut plan)?;
        plan.decode(&mut Decoded::default(), &stage.host.assets())?;
        Ok(Self(plan))
    }

    /// Moves a row's components out, in order.
    pub fn take_components(&mut self, row: Row) -> Components {
        self.0.take_components(row)
    }

    /// Keeps its memory for the next plan.
    pub fn recycle<H: Host>(self, stage: &mut Stage<H>) {
        spawn::recycle(stage, self.0);
    }
}

impl std::ops::Deref for Baseline {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.0
    }
}
