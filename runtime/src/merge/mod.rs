//! The three-way merge that saves and hot reload share.
//!
//! Of the source as it was, the source as it is and the game's state, one later side is in the
//! world and the other arrives as an [`Incoming`]: a plan, with what that side has changed. Those
//! changes are made, and all else stays. So a reload, where the source arrives, settles a conflict
//! for the source, and a save settles it for the game.
//!
//! Hooks run along the way and may despawn anything, so each step looks again.

mod awaiting;
mod baseline;
mod compare;
mod components;
mod instances;
mod lasting;
mod objects;
mod order;
mod places;
mod removal;
mod report;

pub(crate) use awaiting::{await_leaving, bind_awaited, each_handle};
pub(crate) use baseline::Baseline;
pub(crate) use compare::OwnFields;
pub(crate) use components::{Components, Ranker, by_rank, ranked, redirected};
pub(crate) use components::{copy_components, is_changed, steps_following, steps_to, take_steps};
pub(crate) use instances::{join_cohort, overwritten_properties, renew_cohort, written_properties};
pub(crate) use lasting::{Lasting, Unforeseen};
pub(crate) use objects::{Incoming, Side};
pub(crate) use objects::{merge_objects, merge_records, surviving_rows};
pub(crate) use order::{displaced, make_last_top, staying};
pub(crate) use places::with_parts_of;
pub(crate) use removal::merge_removals;
pub(crate) use removal::{has_home_in, has_place};
pub(crate) use report::loss_of;
pub use report::{Loss, Report};
pub(crate) use report::{OVERWRITTEN, REMOVED, SHIFTED};
