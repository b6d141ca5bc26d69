//! Derives the GUIDs of an entry's objects.

use super::v1::DerivationReader;
use super::{Seed, Tables};
use crate::Guid;
use crate::index::{Row, StringIndex};

/// How one row's GUID is made.
struct Derivation {
    /// The row whose GUID the seed is joined to; `None` for the document's identity.
    base: Option<Row>,
    seed: Seed,
}

/// The GUID of each row.
pub(super) fn derive_guids(tables: &Tables, row_count: usize) -> Vec<Guid> {
    let mut underived = read_derivations(tables, row_count);
    let mut guids = vec![tables.identity; row_count];
    let text = |index: StringIndex| &*tables.strings[index.place()];
    // `attach` can put a row before its base, so the chain of bases is followed first. Each
    // derivation is taken once, which also ends a forged cycle.
    let mut waiting = Vec::new();
    for start in Row::all(row_count) {
        let mut next = Some(start);
        while let Some(row) = next
            && let Some(derivation) = underived[row.place()].take()
        {
            next = derivation.base;
            waiting.push((row, derivation));
        }
        while let Some((row, Derivation { base, seed })) = waiting.pop() {
            let base = base.map_or(tables.identity, |base| guids[base.place()]);
            guids[row.place()] = match seed {
                Seed::Fixed(guid) => guid,
                Seed::Member(guid) => base.join(guid),
                Seed::Label(label) => base.join(Guid::of_label(text(label))),
                Seed::Name(name, rank) => base.join(Guid::of_name(text(name), rank)),
            };
        }
    }
    guids
}

/// GUIDs are derived when first asked for, so damage here cannot fail the load: a row whose
/// derivation is damaged gets a GUID from its number.
fn read_derivations(tables: &Tables, row_count: usize) -> Vec<Option<Derivation>> {
    let mut reader = DerivationReader::new(&tables.derivations, row_count, tables.seeds.len());
    let mut derivations = Vec::with_capacity(row_count);
    for row in Row::all(row_count) {
        derivations.push(Some(match reader.read(row) {
            Some((base, seed)) => Derivation {
                base,
                seed: tables.seeds[seed],
            },
            None => Derivation {
                base: None,
                seed: Seed::Name(StringIndex::FIRST, row.get()),
            },
        }));
    }
    derivations
}
