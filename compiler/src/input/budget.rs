//! Counts the bytes that a bake takes, so that it stops at the `memory` limit.

use std::sync::atomic::{AtomicU64, Ordering};

/// Nothing is ever given back, so whether it runs out does not depend on the threads.
#[derive(Default)]
pub struct Budget {
    spent: AtomicU64,
    most: u64,
}

impl Budget {
    pub fn new(most: u64) -> Self {
        Self {
            spent: AtomicU64::new(0),
            most,
        }
    }

    /// Returns whether the bake may go on.
    pub fn spend(&self, bytes: usize) -> bool {
        self.spent.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64 <= self.most
    }

    pub fn is_spent(&self) -> bool {
        self.spent.load(Ordering::Relaxed) > self.most
    }
}
