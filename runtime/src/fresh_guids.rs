//! GUIDs for objects that the game makes.

use std::hash::{BuildHasher, RandomState};

use crate::Guid;

/// Hands out GUIDs that no other world, in this run or another, hands out.
pub(crate) struct FreshGuids(Guid);

impl Default for FreshGuids {
    fn default() -> Self {
        let random = RandomState::new();
        Self(Guid::from_bytes(
            (u128::from(random.hash_one(0)) << 64 | u128::from(random.hash_one(1))).to_be_bytes(),
        ))
    }
}

impl FreshGuids {
    pub fn next(&mut self) -> Guid {
        self.0 = self.0.join(Guid::default());
        self.0
    }
}
