//! What a reference means in an entry, and why. The command line selects objects in the same way.

mod finder;

use scenebake_compiler::diagnostics::Problems;
use scenebake_compiler::session::Session;
use scenebake_compiler::{Diagnostic, Error};
use scenebake_core::index::Row;
use scenebake_core::schema::NameRule;
use serde::Serialize;

use crate::analysis::{Analysis, analyse, unknown};
use crate::tree::{Identity, Tree};
pub(crate) use finder::Finder;

/// A reference, with what its field would add to it.
#[derive(Default)]
pub struct Question<'q> {
    pub text: &'q str,
    pub from: Option<&'q str>,
    /// The `T` of an `ObjectRef<T>`.
    pub having: Option<&'q str>,
    pub rule: NameRule,
}

/// Whether a reference finds its object, and if not, why.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Resolution {
    Found,
    /// A path matches several at one depth, and the first is used.
    Tied,
    Ambiguous,
    /// It is left to the document that places the prefab, or to the spawn.
    Late,
    Missing,
}

/// What a reference finds, and why.
#[derive(Serialize)]
pub struct Answer {
    pub outcome: Resolution,
    pub from: Option<Identity>,
    pub matches: Vec<Identity>,
    /// Why, in order.
    pub steps: Vec<String>,
    pub hint: Option<String>,
}

/// Answers as the bake would for a component on `from`, or as the game does without a holder.
pub fn find(
    session: &mut Session,
    entry: &str,
    question: &Question<'_>,
) -> Result<(Answer, Vec<Diagnostic>), Error> {
    let analysed = analyse(session, |analysis| analysis.answer(entry, question))?;
    Ok((analysed.answer, analysed.diagnostics))
}

impl<'a> Analysis<'a> {
    fn answer(&self, entry: &str, question: &Question<'_>) -> Result<Answer, Error> {
        let tree = self.entry(entry)?;
        let mut finder = Finder::new(self, tree);
        finder.rule = question.rule;
        if let Some(holder) = question.from {
            finder.from = Some(self.select(tree, holder)?);
        }
        if let Some(name) = question.having {
            finder.having = Some(self.component(name)?);
        }
        let (outcome, rows) = finder.answer(question.text)?;
        Ok(Answer {
            outcome,
            from: finder.from.map(|row| tree.identity(row)),
            matches: rows.into_iter().map(|row| tree.identity(row)).collect(),
            steps: finder.steps,
            hint: finder.hint,
        })
    }

    /// The present name of the component that answers to a name.
    fn component(&self, name: &str) -> Result<&'a str, Error> {
        if let Some(component) = self.types.named(name).next() {
            return Ok(component.name.as_str());
        }
        let all = self.types.components.iter();
        let hint = Problems::default().suggest(name, all.map(|component| component.name.as_str()));
        Err(unknown(format!("no component is named `{name}`"), hint))
    }

    /// The one object that a reference, a GUID or `@index` means.
    pub(crate) fn select(&self, tree: &Tree<'a>, text: &str) -> Result<Row, Error> {
        let mut finder = Finder::new(self, tree);
        let (outcome, rows) = finder.answer(text)?;
        match rows[..] {
            [row] if outcome == Resolution::Found => Ok(row),
            [] => {
                let message = format!("`{text}` is no object of `{}`", tree.name);
                Err(unknown(message, finder.hint))
            }
            _ => {
                let some: Vec<_> = rows.iter().take(5).map(|&row| tree.describe(row)).collect();
                let message = format!("`{text}` matches several objects of `{}`", tree.name);
                let hint = format!(
                    "lengthen the path, or write its `@` number. Among them are {}",
                    some.join(", ")
                );
                Err(unknown(message, Some(hint)))
            }
        }
    }
}
