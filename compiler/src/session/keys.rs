//! Warns of `extern_keys` that nothing in the project has.

use foldhash::HashSet;

use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::passes::record::Record;

/// How many of the warnings get a search for what was meant.
const MOST_HINTS: usize = 100;

/// `entries` are all that the project has.
pub fn check(entries: &[&Record], diagnostics: &mut Vec<Diagnostic>) {
    if entries.iter().all(|record| record.extern_keys.is_empty()) {
        return;
    }
    let keys = entries.iter().flat_map(|record| &record.keys);
    let known: HashSet<_> = keys.map(String::as_str).collect();
    let listed = entries.iter().flat_map(|record| &record.extern_keys);
    let unknown = listed.filter(|key| !known.contains(key.name.as_str()));
    for (count, key) in unknown.enumerate() {
        let message = format!("no scene or prefab has the key `{}`", key.name);
        let mut warning = Diagnostic::new(Code::UnknownKey, message).at(Some(key.location.clone()));
        if count < MOST_HINTS {
            let near = Problems::default().suggest(&key.name, known.iter().copied());
            warning.hints.extend(near);
        }
        diagnostics.push(warning);
    }
}
