//! Questions about a project and edits to it: what the tools of the `scenebake` program show and
//! do.
//!
//! A function that takes a [`Session`] brings it up to date, and answers from what its resolver
//! did. The others read only packs and saves. The results serialize as the program's `--json`
//! output. This crate is a part of that program, and may change in any release.
#![allow(missing_docs, reason = "the manual describes the fields, as JSON")]

// The derives name the `scenebake` crate, of which this one needs only the core.
extern crate scenebake_core as scenebake;

mod analysis;
mod custom_types;
mod diff;
mod dump;
pub mod editor;
mod find;
mod format;
mod forms;
mod inherited;
mod inspect;
mod late;
mod levels;
mod mentions;
mod outline;
mod rename;
mod tiles;
mod tree;

pub use custom_types::{ldtk_enums, tiled_types};
pub use diff::{CellDiff, EntryDiff, FieldDiff, ObjectDiff, ObjectDiffs, Status, diff};
pub use dump::dump;
pub use find::{Answer, Question, Resolution, find};
pub use format::formatted;
pub use forms::{Catalogue, FormField, catalogue, form_of};
pub use inspect::{InspectedEntry, Inspection, PackSize, inspect, pack_size};
pub use mentions::{Mention, mentions};
pub use outline::{Outline, OutlineObject, outline};
pub use rename::{FileEdit, Renaming, Subject, pin, recover, rename_file, rename_object};
pub use scenebake_compiler::diagnostics::render::printable;
pub use scenebake_compiler::diagnostics::{display, summary};
pub use scenebake_compiler::output::baked::write_if_changed;
pub use scenebake_compiler::session::Session;
pub use tree::Identity;

use scenebake_compiler::import::FileName;

/// What the name of a file says, if it is one of the RON files that a bake reads.
pub fn ron_file(file: &str) -> Option<FileName<'_>> {
    let document = FileName::parse(file).filter(|_| file.ends_with(".ron"));
    document
        .or(FileName::of_constant(file))
        .or(FileName::of_levels(file))
}

/// A string as RON has it.
fn quoted(text: &str) -> String {
    format!("{text:?}")
}
