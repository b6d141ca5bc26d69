//! A bake that failed.

use std::fmt;
use std::path::PathBuf;

use super::Diagnostic;

/// A bake that failed. It displays as all its diagnostics.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// The errors and the warnings, in order of place.
    pub diagnostics: Vec<Diagnostic>,
    /// What was read, as in [`Baked::inputs`](crate::Baked::inputs).
    pub inputs: Vec<PathBuf>,
}

/// The last line of what an error displays.
pub fn summary(error: &Error) -> String {
    let all = &error.diagnostics;
    let warnings = all
        .iter()
        .filter(|diagnostic| diagnostic.code.is_warning())
        .count();
    let counted = match all.len() - warnings {
        0 if warnings == 1 => "1 denied warning".to_owned(),
        0 => format!("{warnings} denied warnings"),
        1 => "1 error".to_owned(),
        errors => format!("{errors} errors"),
    };
    format!("the bake failed with {counted}")
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostics: vec![diagnostic],
            inputs: Vec::new(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for diagnostic in &self.diagnostics {
            writeln!(f, "{diagnostic}\n")?;
        }
        f.write_str(&summary(self))
    }
}

/// So that `unwrap` and `?` in `main` show what a person can read.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            diagnostics,
            inputs: Vec::new(),
        }
    }
}
