//! From one document's text to its entry in a pack. No pass reads a file or prints.
//!
//! | pass | leaves |
//! |---|---|
//! | [`parse`] | Which node is which field of which object |
//! | [`schedule`] | An order in which each prefab comes before what places it |
//! | [`flatten`], with [`check`] | A fragment: every instance copied in, every value encoded |
//! | [`bind`] | Every reference that the document can answer, bound to a row |
//! | [`attach`], [`emit`] | The entry's bytes |
//! | [`layers`] | The faults that span a scene and its layers |
//! | [`link`] | The pack |
//!
//! [`compile`] runs those in the middle, and holds their results for as long as a session likes.

pub mod attach;
mod bevy;
pub mod bind;
pub mod check;
pub mod compile;
pub mod compose;
pub mod context;
pub mod emit;
pub mod flatten;
pub mod layers;

pub mod link;
pub mod parse;
pub mod record;
pub mod schedule;
