//! Which warnings are left out, and which fail a bake.

use scenebake_core::SceneValue;

use super::Code;

/// What a warning does.
#[derive(SceneValue, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

/// The settings for warnings.
#[derive(SceneValue, Clone, Default, PartialEq)]
pub struct Levels {
    /// These win over `denies_all`, and later ones over earlier ones.
    pub by_code: Vec<(Code, Level)>,

    pub denies_all: bool,
}

impl Levels {
    /// An error is always denied.
    pub fn of(&self, code: Code) -> Level {
        match self.by_code.iter().rfind(|(named, _)| *named == code) {
            _ if !code.is_warning() => Level::Deny,
            Some(&(_, level)) => level,
            None if self.denies_all => Level::Deny,
            None => Level::Warn,
        }
    }
}

/// The warning that a setting or a flag names, or else why there is none.
pub fn warning_named(text: &str) -> Result<Code, String> {
    match Code::parse(text) {
        Some(code) if code.is_warning() => Ok(code),
        Some(code) => Err(format!(
            "{code} is an error, and only a warning can be allowed or denied"
        )),
        None => Err(format!("no warning has the code `{text}`")),
    }
}
