//! What the `scenebake` program's tools ask of the compiler. It may change in any release.
//!
//! Each function flattens the project as a bake does, and answers from what the resolver did. The results serialize as
//! the program's `--json` output.
#![allow(missing_docs, reason = "the manual describes the fields, as JSON")]

mod analysis;
mod details;
mod edits;
mod find;
mod json;
mod late;
mod mentions;
mod outline;
mod pieces;
mod rename;
mod spelling;
mod verify;

pub use crate::diagnostics::render::printable;
pub use crate::output::{summary, write_if_changed};
pub use crate::sources::display;
pub use details::{InspectedEntry, Inspection, inspect};
pub use edits::FileEdit;
pub use find::{Answer, Outcome, Question, find};
pub use mentions::{Mention, mentions};
pub use outline::{Outline, OutlineObject, outline};
pub use rename::{Renaming, Subject, rename_file, rename_object};

use crate::diagnostics::{Code, Problems};
use crate::{Baked, Config, Diagnostic, Error};
use analysis::Analysis;

/// An object of an entry.
#[derive(serde::Serialize)]
pub struct Identity {
    /// Its place in the entry, as in a dump.
    pub index: u32,
    /// Its names from the top, before `attach`.
    pub path: String,
    pub guid: String,
}

/// Whether a text is RON, for the tests that compare the parser with the `ron` crate's.
pub fn is_well_formed(text: &str) -> bool {
    let mut problems = Problems::default();
    crate::syntax::parse(text, 0, crate::Limits::default().nesting, &mut problems).is_some()
        && !problems.has_errors()
}

/// What was asked for does not exist.
fn unknown(message: String, hint: Option<String>) -> Error {
    Diagnostic {
        hints: hint.into_iter().collect(),
        ..Diagnostic::new(Code::Selection, message)
    }
    .into()
}

/// Bakes everything, and lets `look` see the documents on the way. If that fails, the bake's errors may be why, so they
/// come with its own.
fn analyse<T: Send>(
    config: &Config,
    look: impl for<'a> Fn(&Analysis<'a>) -> Result<T, Error> + Sync,
) -> Result<(T, Result<Baked, Error>), Error> {
    let (config, mut seen) = (
        Config {
            only: Vec::new(),
            cache: None,
            keeps_trail: true,
            ..config.clone()
        },
        None,
    );
    let baked = config
        .bake_observed(&mut |context, trails| seen = Some(look(&Analysis::new(context, trails))));
    match (seen, baked) {
        (Some(Ok(seen)), baked) => Ok((seen, baked)),
        (seen, baked) => {
            let errors = baked.err().into_iter().chain(seen.and_then(Result::err));
            Err(Error {
                diagnostics: errors.flat_map(|it| it.diagnostics).collect(),
                inputs: Vec::new(),
            })
        }
    }
}

fn diagnostics(baked: &Result<Baked, Error>) -> &[Diagnostic] {
    baked
        .as_ref()
        .map_or_else(|error| &error.diagnostics, |baked| &baked.warnings)
}
