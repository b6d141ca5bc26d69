//! The game's view of a scene that is being streamed.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Error;
use crate::spawn::{Labelled, Labels, Spawned};

/// A scene on its way into a world, from [`stream_scene`](crate::Stage::stream_scene).
///
/// Clones are about the same load, which goes on if all of them are dropped.
pub struct Loading<Objects = Spawned> {
    pub(super) status: Status,
    objects: PhantomData<fn() -> Objects>,
}

/// Keeps back the last step of a [`Loading`] until it is dropped.
#[must_use = "the load goes on when this is dropped"]
pub struct Hold(Status);

/// What a stream and the game tell each other.
#[derive(Clone, Default)]
pub(super) struct Status(Arc<Mutex<Progress>>);

#[derive(Default)]
struct Progress {
    progress: f32,
    holds: usize,
    is_ready: bool,
    /// The last step has begun, and its hooks can no longer cancel it.
    is_arriving: bool,
    outcome: Option<Result<Labels, Error>>,
}

impl Progress {
    /// It is not held, and has not ended.
    fn is_wanted_now(&self) -> bool {
        self.holds == 0 && self.outcome.is_none()
    }
}

impl<Objects: Labelled> Loading<Objects> {
    /// One that no stage knows of yet, for an adapter's command.
    #[doc(hidden)]
    pub fn pending() -> Self {
        Self {
            status: Status::default(),
            objects: PhantomData,
        }
    }

    /// The same load, in one type for every scene, whatever labels it has.
    pub fn unlabelled(&self) -> Loading {
        Loading {
            status: self.status.clone(),
            objects: PhantomData,
        }
    }

    /// Ends it with an error, unless it is too late for that. Returns whether it did.
    #[doc(hidden)]
    pub fn fail(&self, error: Error) -> bool {
        self.status.fail(error)
    }

    /// How much is done, from 0 to 1. It is 1 only once the scene is there.
    pub fn progress(&self) -> f32 {
        self.status.lock().progress
    }

    /// Whether all but the last step is done, which only a [`Hold`] then keeps back.
    pub fn is_ready(&self) -> bool {
        let state = self.status.lock();
        state.is_ready && state.outcome.is_none()
    }

    /// What [`load_scene`](crate::Stage::load_scene) would have returned, or
    /// [`Error::Cancelled`]. `None` while it is under way.
    pub fn outcome(&self) -> Option<Result<Objects, Error>> {
        Some(match self.status.lock().outcome.as_ref()? {
            Ok(objects) => Ok(Objects::collect(&objects.found())),
            Err(error) => Err(error.clone()),
        })
    }

    /// Stops it, unless it has ended, and returns whether it did. The next steps take back what was
    /// built.
    pub fn cancel(&self) -> bool {
        self.fail(Error::Cancelled)
    }

    /// Lets it do all but appear, as for a level that is loaded before the player reaches it.
    pub fn hold(&self) -> Hold {
        self.status.lock().holds += 1;
        Hold(self.status.clone())
    }
}

impl<Objects> Clone for Loading<Objects> {
    fn clone(&self) -> Self {
        Self {
            status: self.status.clone(),
            objects: PhantomData,
        }
    }
}

impl<Objects> std::fmt::Debug for Loading<Objects> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let state = self.status.lock();
        f.debug_struct("Loading")
            .field("progress", &state.progress)
            .field("outcome", &state.outcome)
            .finish()
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.lock().holds -= 1;
    }
}

impl Status {
    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_ended(&self) -> bool {
        self.lock().outcome.is_some()
    }

    pub fn is_wanted_now(&self) -> bool {
        self.lock().is_wanted_now()
    }

    /// A load that starts again does not go back.
    pub fn report(&self, progress: f32, is_ready: bool) {
        let mut state = self.lock();
        state.progress = state.progress.max(progress);
        state.is_ready = is_ready;
    }

    /// Begins the last step, unless the load is held or cancelled.
    pub fn try_arriving(&self) -> bool {
        let mut state = self.lock();
        state.is_arriving = state.is_wanted_now();
        state.is_arriving
    }

    pub fn fail(&self, error: Error) -> bool {
        let mut state = self.lock();
        let is_open = state.outcome.is_none() && !state.is_arriving;
        if is_open {
            state.outcome = Some(Err(error));
        }
        is_open
    }

    /// Takes back a last step that has changed nothing.
    pub fn stop_arriving(&self) {
        self.lock().is_arriving = false;
    }

    pub fn end(&self, outcome: Result<Labels, Error>) {
        let mut state = self.lock();
        if outcome.is_ok() {
            state.progress = 1.0;
        }
        state.outcome.get_or_insert(outcome);
    }
}
