//! Changing objects that exist to match others: what saves, hot reload and the wire format share.
//!
//! Hooks run along the way and may despawn anything, so each step looks again.

mod components;
mod hierarchy;
mod report;

pub(crate) use components::Components;
pub use report::{Loss, Report};
