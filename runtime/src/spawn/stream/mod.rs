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
use steps::{Slice, Stream};

use super::{Existing, Labelled, Spawnable};
use crate::platform::Budget;
use crate::{Error, Host, Stage, View};

impl<H: Host> Stage<H> {
    /// Starts to load a scene and its layers over several calls of [`stream`](Self::stream). The
    /// game sees none of it until one of those makes all of it appear, as
    /// [`load_scene`](Self::load_scene) would at that moment.
    ///
    /// # Errors
    /// No pack has the scene. Any later failure is the [outcome](Loading::outcome).
    pub fn stream_scene<S: Spawnable>(&mut self, scene: S) -> Result<Loading<S::Objects>, Error> {
        let loading = Loading::pending();
        self.start_stream(&scene, false, &loading)?;
        Ok(loading)
    }

    /// Like [`stream_scene`](Self::stream_scene), with the last step of
    /// [`change_scene`](Self::change_scene): the old scenes are played until then.
    pub fn stream_scene_change<S: Spawnable>(
        &mut self,
        scene: S,
    ) -> Result<Loading<S::Objects>, Error> {
        let loading = Loading::pending();
        self.start_stream(&scene, true, &loading)?;
        Ok(loading)
    }

    /// For an adapter's command, which has handed out its [`Loading`] already.
    #[doc(hidden)]
    pub fn start_stream<S: Spawnable>(
        &mut self,
        scene: &S,
        replaces: bool,
        loading: &Loading<S::Objects>,
    ) -> Result<(), Error> {
        let listed = self.ledger().packs.resolve(scene.asset())?;
        listed.expect_scene()?;
        if let Some(parameter) = scene.first_argument() {
            let problem = "a scene has no parameters".to_owned();
            return Err(Error::argument(
                listed.name().to_owned(),
                parameter.to_owned(),
                problem,
            ));
        }
        let existing = if replaces {
            Existing::Replaced
        } else {
            Existing::Stay
        };
        let stream = Stream::new(listed, existing, S::Objects::LABELS, loading.status.clone());
        self.ledger_mut().streams.push::<H>(stream);
        Ok(())
    }

    /// Works on the scenes that are being streamed, oldest first, for about so long. Call it in
    /// every frame: it does nothing if there are none, and never waits for another thread.
    ///
    /// The step in which a scene appears cannot be divided. If it would not fit into what is left
    /// of the budget, it starts the next call, and takes as long as it must. Scenes appear in the order in which they were started, but one that is
    /// [held](Loading::hold) lets the later ones pass.
    pub fn stream(&mut self, budget: Duration) {
        if !self.is_streaming() {
            return;
        }
        // A hook may start another meanwhile.
        let streams = std::mem::take(&mut self.ledger_mut().streams);
        let mut advancing = guard((self, streams), |(stage, streams)| {
            streams.go_before::<H>(&mut stage.ledger_mut().streams);
        });
        let (stage, streams) = &mut *advancing;
        let mut budget = Budget::of(budget);
        for stream in streams.iter_mut::<H>() {
            loop {
                match stream.advance(stage, &budget) {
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
}

impl<H: View> Stage<H> {
    /// Whether [`stream`](Self::stream) has a scene to bring, or a cancelled one to take back.
    pub fn is_streaming(&self) -> bool {
        !self.ledger().streams.is_empty()
    }
}
