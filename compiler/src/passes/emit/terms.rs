//! Writes how the GUIDs of members are derived in their prefabs.

use foldhash::HashMap;
use scenebake_core::Guid;
use scenebake_core::format::v3::{self, Tables};

use super::Emitter;
use crate::model::fragment::{Step, Term};

/// The number of each term that is written.
pub(super) type TermNumbers = HashMap<Guid, u32>;

impl<'a> Emitter<'_, 'a> {
    /// Writes a term after those that it names, which may be nested as deep as objects are.
    pub(super) fn term(
        &mut self,
        term: &'a Term<'a>,
        numbers: &mut TermNumbers,
        tables: &mut Tables,
    ) -> u32 {
        let mut pending = vec![term];
        while let Some(&next) = pending.last() {
            if numbers.contains_key(&next.guid) {
                pending.pop();
                continue;
            }
            let number = |part: &'a Term<'a>| numbers.get(&part.guid).copied().ok_or(part);
            match self.stored_term(next, number) {
                Ok(stored) => {
                    numbers.insert(next.guid, tables.terms.len() as u32);
                    tables.terms.push(stored);
                }
                Err(missing) => pending.push(missing),
            }
        }
        numbers[&term.guid]
    }

    /// Fails with a part that has no number yet.
    fn stored_term(
        &mut self,
        term: &Term<'a>,
        number: impl Fn(&'a Term<'a>) -> Result<u32, &'a Term<'a>>,
    ) -> Result<v3::Term, &'a Term<'a>> {
        Ok(match term.step {
            Step::Fixed => v3::Term::Fixed(term.guid),
            Step::Document(name) => v3::Term::Document(self.strings.of(name)),
            Step::Label(base, label) => v3::Term::Label(number(base)?, self.strings.of(label)),
            Step::Name(base, name, rank) => {
                v3::Term::Name(number(base)?, self.strings.of(name), rank)
            }
            Step::Member(base, inner) => v3::Term::Member(number(base)?, number(inner)?),
        })
    }
}
