//! What the web lacks of an operating system.

use std::hash::{BuildHasher, RandomState};
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

static SEED: AtomicU64 = AtomicU64::new(0);

/// Gives randomness to the worlds that are made after this call, for the GUIDs of what the game
/// spawns.
///
/// Only a game on `wasm32-unknown-unknown` without the feature `web` needs it, as that has none of
/// its own.
pub fn seed_guids(random: u64) {
    SEED.store(random, Ordering::Relaxed);
}

/// Bytes that differ from call to call, and from run to run.
pub(crate) fn random_bytes() -> [u8; 16] {
    let seed = SEED.load(Ordering::Relaxed);
    #[cfg(all(feature = "web", target_family = "wasm", target_os = "unknown"))]
    let seed = (seed, getrandom::u64().ok());
    let random = RandomState::new();
    let halves = [0, 1].map(|half| u128::from(random.hash_one((seed, half))));
    (halves[0] << 64 | halves[1]).to_be_bytes()
}

/// Components register in constructors, which on the web nobody may have run yet.
pub(crate) fn run_constructors() {
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    #[allow(
        unsafe_code,
        reason = "only the linker's function reaches the constructors"
    )]
    {
        unsafe extern "C" {
            fn __wasm_call_ctors();
        }
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: the linker defines it, without arguments. Bevy calls it too, and a second run
        // of an `inventory` constructor does nothing on this target.
        ONCE.call_once(|| unsafe { __wasm_call_ctors() });
    }
}

/// Work on a thread of its own, which goes on if this is dropped. The web has no threads, so there
/// it is done as it is started.
#[doc(hidden)]
pub struct Job<T>(Worker<T>);

enum Worker<T> {
    Thread(JoinHandle<T>),
    Done(T),
}

impl<T: Send + 'static> Job<T> {
    /// Starts the work.
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        if cfg!(target_family = "wasm") {
            Self(Worker::Done(work()))
        } else {
            Self(Worker::Thread(std::thread::spawn(work)))
        }
    }

    /// Whether [`finish`](Self::finish) would not have to wait.
    pub fn is_finished(&self) -> bool {
        match &self.0 {
            Worker::Thread(thread) => thread.is_finished(),
            Worker::Done(_) => true,
        }
    }

    /// Its result. A panic goes on here.
    pub fn finish(self) -> T {
        match self.0 {
            Worker::Thread(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Worker::Done(result) => result,
        }
    }
}

/// Time for slices of work. The standard library has no clock on the web, so there they are counted.
pub(crate) struct Budget {
    time: Duration,
    start: Option<Instant>,
    slices: u32,
}

impl Budget {
    /// What a slice is taken to last where there is no clock.
    const SLICE: Duration = Duration::from_micros(125);
    /// What an object is taken to cost an engine that draws it.
    const OBJECT: Duration = Duration::from_micros(1);

    pub fn of(time: Duration) -> Self {
        let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        Self {
            time,
            start: has_clock.then(Instant::now),
            slices: 0,
        }
    }

    fn spent(&self) -> Duration {
        self.start
            .map_or(Self::SLICE * self.slices, |start| start.elapsed())
    }

    /// Is asked after each slice.
    pub fn has_more(&mut self) -> bool {
        self.slices += 1;
        self.spent() < self.time
    }

    /// Whether a step that cannot be divided, and that makes or removes so many objects, can be
    /// taken. The first of a call always can.
    pub fn has_room_for(&self, objects: usize) -> bool {
        let needed = Self::OBJECT.saturating_mul(objects.try_into().unwrap_or(u32::MAX));
        self.slices == 0 || self.spent().saturating_add(needed) <= self.time
    }
}
