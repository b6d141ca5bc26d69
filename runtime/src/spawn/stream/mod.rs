//! Loading a scene over several frames.
//!
//! All that does not depend on the world is done ahead, on other threads or in slices, where the
//! game cannot see it. The last step is that of any load: it checks the world as it is then, and
//! commits.

mod ahead;
mod loading;
mod steps;

use std::time::Duration;

pub use loading::{Hold, Loading};
use scopeguard::guard;
pub(crate) use steps::Streams;
use steps::{LastStep, Slice, Stream};

use super::{Existing, Labelled, Spawnable, refuse_arguments};
use crate::platform::Budget;
use crate::{Error, Host, Stage};

pub(crate) fn start_stream<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    scene: &S,
    replaces: bool,
    loading: &Loading<S::Objects>,
) -> Result<(), Error> {
    let listed = stage.ledger().packs.resolve(scene.asset())?;
    listed.expect_scene()?;
    refuse_arguments(listed, scene)?;
    let existing = if replaces {
        Existing::Replaced
    } else {
        Existing::Stay
    };
    let stream = Stream::new(listed, existing, S::Objects::LABELS, loading.status.clone());
    stage.ledger_mut().streams.push::<H>(stream);
    Ok(())
}

/// Ends the streams that are under way. The next steps take back what they have built.
pub(crate) fn cancel_streams<H: Host>(stage: &mut Stage<H>) {
    for stream in stage.ledger_mut().streams.iter_mut::<H>() {
        stream.cancel();
    }
}

pub(crate) fn advance_streams<H: Host>(
    stage: &mut Stage<H>,
    budget: Duration,
    last_step: LastStep<H>,
) {
    if !stage.is_streaming() {
        return;
    }
    // A hook may start another meanwhile.
    let streams = std::mem::take(&mut stage.ledger_mut().streams);
    let mut advancing = guard((stage, streams), |(stage, streams)| {
        streams.go_before::<H>(&mut stage.ledger_mut().streams);
    });
    let (stage, streams) = &mut *advancing;
    let mut budget = Budget::of(budget);
    for stream in streams.iter_mut::<H>() {
        loop {
            match stream.advance(stage, &budget, last_step) {
                Slice::Done if budget.has_more() => {}
                Slice::Done => return,
                // Which thread is quicker must not decide what a scene change removes, or who
                // gets a key.
                Slice::Waiting if stream.is_in_line() => return,
                Slice::Waiting => break,
            }
        }
    }
}
