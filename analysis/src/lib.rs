//! Questions about a project and edits to it: what the tools of the `scenebake` program show and do.
//!
//! Each function brings a [`Session`] up to date, and answers from what its resolver did. The
//! results serialize as the program's `--json` output. This crate is a part of that program, and
//! may change in any release.
#![allow(missing_docs, reason = "the manual describes the fields, as JSON")]

mod analysis;
mod details;
mod edits;
mod find;
mod late;
mod mentions;
mod outline;
mod pieces;
mod rename;
mod spelling;
mod verify;

pub use details::{InspectedEntry, Inspection, inspect};
pub use edits::FileEdit;
pub use find::{Answer, Outcome, Question, find};
pub use mentions::{Mention, mentions};
pub use outline::{Outline, OutlineObject, outline};
pub use rename::{Renaming, Subject, rename_file, rename_object};
pub use scenebake_compiler::diagnostics::render::printable;
pub use scenebake_compiler::diagnostics::{display, summary};
pub use scenebake_compiler::output::baked::write_if_changed;
pub use scenebake_compiler::session::Session;

use analysis::Analysis;
use scenebake_compiler::{Baked, Code, Diagnostic, Error};

/// An object of an entry.
#[derive(serde::Serialize)]
pub struct Identity {
    /// Its place in the entry, as in a dump.
    pub index: u32,
    /// Its names from the top, before `attach`.
    pub path: String,
    pub guid: String,
}

/// What was asked for does not exist.
fn unknown(message: String, hint: Option<String>) -> Error {
    let mut diagnostic = Diagnostic::new(Code::Selection, message);
    diagnostic.hints.extend(hint);
    diagnostic.into()
}

/// Bakes what has changed, and asks a question of the result. The session must be one
/// [for the tools](Session::for_tools).
///
/// If the question fails, the bake's errors may be why, so they come with its own.
fn analyse<T: Send>(
    session: &mut Session,
    ask: impl FnOnce(&Analysis<'_>) -> Result<T, Error> + Send,
) -> Result<(T, Result<Baked, Error>), Error> {
    let baked = session.bake();
    match session.with_deep_stack(|| ask(&Analysis::new(session))) {
        Ok(answer) => Ok((answer, baked)),
        Err(failure) => {
            let mut diagnostics = baked.err().map_or(Vec::new(), |error| error.diagnostics);
            diagnostics.extend(failure.diagnostics);
            Err(diagnostics.into())
        }
    }
}

fn diagnostics(baked: &Result<Baked, Error>) -> &[Diagnostic] {
    match baked {
        Ok(baked) => &baked.warnings,
        Err(error) => &error.diagnostics,
    }
}
