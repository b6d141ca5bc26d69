//! Bakes again whenever the system tells of a change to what the last bake read.

mod changes;
mod plan;

pub use changes::Changes;
pub use plan::Plan;

/// How a bake went.
pub trait Outcome {
    /// What to watch after it.
    fn plan(&self) -> Plan;

    /// Whether both gave the same pack in the same place, and the same diagnostics.
    fn has_result_of(&self, other: &Self) -> bool;
}

/// Bakes after each change since `last`. It returns only if the files cannot be watched, with a
/// message that says so.
pub fn follow<O: Outcome>(
    mut last: O,
    mut bake: impl FnMut() -> O,
    mut report: impl FnMut(&O),
) -> String {
    let mut changes: Option<Changes> = None;
    loop {
        // What a bake reads is known only afterwards. If some of that was not watched meanwhile, an
        // edit may have been missed, so the bake is repeated at once, this time watched.
        let mut plan = last.plan();
        let mut is_repeat = true;
        if let Some(changes) = changes.take()
            && *changes.plan() == plan
        {
            changes.wait();
            is_repeat = false;
            // Folders may have come or gone.
            plan = last.plan();
        }

        changes = match Changes::watch(plan) {
            Ok(changes) => Some(changes),
            Err(cause) => return format!("cannot watch the files: {cause}"),
        };
        let outcome = bake();
        if !is_repeat || !outcome.has_result_of(&last) {
            report(&outcome);
        }
        last = outcome;
    }
}
