//! Version 2 of the formats, which is frozen as [`v1`](super::v1) is. It has another head for saves.
//! Its entries are those of [`v3`](super::v3) that have no batches.

mod save;

pub(super) use save::{Head, StoredState, map_all};
