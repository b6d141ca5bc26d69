//! What the web lacks of an operating system.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};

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
