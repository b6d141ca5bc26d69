//! Writes how the GUIDs of members are derived in their prefabs.

use scenebake_core::format::v3::{self, Tables};

use super::Emitter;
use crate::model::fragment::{Step, Term};
use crate::model::numbering::Numbering;

/// The number of each term that is written.
pub(super) type TermNumbers = Numbering<u128>;

impl<'a> Emitter<'_, 'a> {
    /// Writes a term after those that it names, which may be nested as deep as objects are.
    pub(super) fn term(
        &mut self,
        term: &'a Term<'a>,
        numbers: &mut TermNumbers,
        tables: &mut Tables,
    ) -> u32 {
        let key = |term: &Term<'_>| u128::from_le_bytes(term.guid.to_bytes());
        if let Some(number) = numbers.find(&key(term)) {
            return number;
        }
        // None of these has a number yet.
        let (mut next, mut waiting) = (term, Vec::new());
        loop {
            match self.stored_term(next, |part| numbers.find(&key(part)).ok_or(part)) {
                Ok(stored) => {
                    tables.terms.push(stored);
                    let number = numbers.of(key(next));
                    let Some(outer) = waiting.pop() else {
                        return number;
                    };
                    next = outer;
                }
                Err(missing) => waiting.push(std::mem::replace(&mut next, missing)),
            }
        }
    }

    /// Fails with a part that has no number yet.
    fn stored_term(
        &mut self,
        term: &Term<'a>,
        number: impl Fn(&'a Term<'a>) -> Result<u32, &'a Term<'a>>,
    ) -> Result<v3::Term, &'a Term<'a>> {
        Ok(match term.step {
            Step::Fixed => v3::Term::Fixed(term.guid),
            Step::Document(name) => v3::Term::Document(self.string(name)),
            Step::Label(base, label) => v3::Term::Label(number(base)?, self.string(label)),
            Step::Name(base, name, rank) => v3::Term::Name(number(base)?, self.string(name), rank),
            Step::Member(base, inner) => v3::Term::Member(number(base)?, number(inner)?),
        })
    }
}
