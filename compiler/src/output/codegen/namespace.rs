//! Keeps two names from becoming one identifier.

use foldhash::HashMap;

use crate::diagnostics::{Code, Diagnostic, Note};
use crate::passes::record::Declared;

/// Hands out identifiers, and reports two names that get the same one.
#[derive(Default)]
pub(super) struct Namespace {
    owners: HashMap<String, Declared>,
}

impl Namespace {
    /// The name that has claimed an identifier.
    pub fn owner(&self, identifier: &str) -> Option<&str> {
        Some(&self.owners.get(identifier)?.name)
    }

    /// Gives the identifier back, unless another name has it, which is then reported.
    pub fn claim(
        &mut self,
        identifier: String,
        declared: &Declared,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        let first = self
            .owners
            .entry(identifier.clone())
            .or_insert_with(|| declared.clone());
        if first.name == declared.name {
            return Some(identifier);
        }
        let message = format!(
            "`{}` and `{}` both become `{identifier}` in the generated code",
            first.name, declared.name
        );
        let mut clash = Diagnostic::new(Code::IdentifierClash, message)
            .at(Some(declared.location.clone()))
            .hint("rename one");
        clash.notes.push(Note {
            message: "the other is here".to_owned(),
            location: first.location.clone(),
        });
        diagnostics.push(clash);
        None
    }
}
