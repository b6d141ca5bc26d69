//! A bake that failed.

use std::fmt;
use std::path::PathBuf;

use scenebake_core::sorting;

use super::Diagnostic;

/// A bake that failed. It displays as its diagnostics, or as a screenful of many.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// The errors and the warnings, in order of place.
    pub diagnostics: Vec<Diagnostic>,
    /// What was read, as in [`Baked::inputs`](crate::Baked::inputs).
    pub inputs: Vec<PathBuf>,
    /// How many of the diagnostics failed it.
    pub(crate) denied: usize,
}

/// How many diagnostics a person is shown.
const SCREENFUL: usize = 20;

/// The diagnostics to show to a person, in order, and a line that counts the rest. Errors are the
/// last to be left out.
pub fn screenful(all: &[Diagnostic]) -> (Vec<&Diagnostic>, Option<String>) {
    let mut places: Vec<_> = (0..all.len()).collect();
    sorting::by_key(&mut places, |&place| all[place].code.is_warning());
    let hidden = places.split_off(SCREENFUL.min(all.len()));
    sorting::ascending(&mut places);

    let warnings = hidden
        .iter()
        .filter(|&&place| all[place].code.is_warning())
        .count();
    let mut counts = Vec::new();
    for (count, noun) in [
        (hidden.len() - warnings, "more error"),
        (warnings, "more warning"),
    ] {
        if count > 0 {
            counts.push(counted(count, noun));
        }
    }
    let rest = format!(
        "and {}; `scenebake check --message-format json` lists all",
        counts.join(" and ")
    );
    (
        places.iter().map(|&place| &all[place]).collect(),
        (!hidden.is_empty()).then_some(rest),
    )
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The last line of what an error displays.
pub fn summary(error: &Error) -> String {
    let errors = error
        .diagnostics
        .iter()
        .filter(|diagnostic| !diagnostic.code.is_warning());
    let cause = match errors.count() {
        0 => counted(error.denied, "denied warning"),
        count => counted(count, "error"),
    };
    format!("the bake failed with {cause}")
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) = screenful(&self.diagnostics);
        for diagnostic in shown {
            writeln!(f, "{diagnostic}\n")?;
        }
        if let Some(rest) = rest {
            writeln!(f, "{rest}")?;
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
            denied: 0,
        }
    }
}
