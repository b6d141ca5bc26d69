//! Waits for the file system's events.

use std::io;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use notify::{
    Config, ErrorKind, Event, EventKindMask, PathOp, PollWatcher, RecommendedWatcher, Watcher,
};

use super::plan::Plan;

/// A save can be several steps, with the file missing or half written between them. It is taken to
/// be over after a pause of this length.
const PAUSE: Duration = Duration::from_millis(50);
/// A file that is written without a pause must not hold up the bake for ever.
const LONGEST_DELAY: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// All that has happened in a plan's folders since they were first watched.
pub struct Changes {
    plan: Plan,
    events: Receiver<notify::Result<Event>>,
    /// It watches until it is dropped.
    _watcher: Box<dyn Watcher>,
}

impl Changes {
    /// Starts to watch. If the system refuses, as it does when it is out of watches, it polls.
    pub fn watch(plan: Plan) -> notify::Result<Self> {
        let (sender, events) = channel();
        // Without the mask, each file that a bake opens would be an event.
        let config = Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_poll_interval(POLL_INTERVAL);
        let watcher = RecommendedWatcher::new(sender.clone(), config.clone())
            .and_then(|watcher| add_folders(watcher, &plan))
            .or_else(|_| add_folders(PollWatcher::new(sender, config)?, &plan))?;
        Ok(Self {
            plan,
            events,
            _watcher: watcher,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether something has called for a bake since this was last asked.
    pub fn has_come(&self) -> bool {
        let events = self.events.try_iter();
        events.filter(|event| self.calls_for_a_bake(event)).count() > 0
    }

    /// Sleeps until something has called for a bake, and is over.
    pub fn wait(self) {
        for event in &self.events {
            if self.calls_for_a_bake(&event) {
                break;
            }
        }
        let deadline = Instant::now() + LONGEST_DELAY;
        let mut end = Instant::now() + PAUSE;
        while let Some(left) = end.checked_duration_since(Instant::now())
            && let Ok(event) = self.events.recv_timeout(left)
        {
            if self.calls_for_a_bake(&event) {
                end = deadline.min(Instant::now() + PAUSE);
            }
        }
    }

    /// An error is about a file that cannot be looked at, which is the bake's to report.
    fn calls_for_a_bake(&self, event: &notify::Result<Event>) -> bool {
        event
            .as_ref()
            .is_ok_and(|event| self.plan.calls_for_a_bake(event))
    }
}

fn add_folders(
    mut watcher: impl Watcher + 'static,
    plan: &Plan,
) -> notify::Result<Box<dyn Watcher>> {
    let mut left: Vec<_> = plan.folders().map(PathOp::watch_non_recursive).collect();
    while let Err(error) = watcher.update_paths(left) {
        if !is_out_of_reach(&error.source) {
            return Err(error.source);
        }
        left = error.remaining;
    }
    Ok(Box::new(watcher))
}

/// Whether a folder has just gone, or may not be read. The others can still be watched.
fn is_out_of_reach(error: &notify::Error) -> bool {
    match &error.kind {
        ErrorKind::PathNotFound => true,
        ErrorKind::Io(cause) => matches!(
            cause.kind(),
            io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
        ),
        _ => false,
    }
}
