//! `watch`: bakes again whenever the system tells of a change to what the last bake read.

mod changes;
mod plan;

use crate::bake::{Baker, Outcome};
use crate::options::{Input, Output};
use crate::report;
use changes::Changes;
use plan::Plan;

/// Bakes until the program is stopped. It returns only if the files cannot be watched.
pub fn run(input: &Input, output: &Output) -> bool {
    let mut baker = Baker::new(input, Some(output));
    let mut last = baker.bake();
    last.report(input);
    let mut changes: Option<Changes> = None;
    loop {
        // What a bake reads is known only afterwards. If some of that was not watched meanwhile, an
        // edit may have been missed, so the bake is repeated at once, this time watched.
        let mut plan = plan_for(&last);
        let mut is_repeat = true;
        if let Some(changes) = changes.take()
            && *changes.plan() == plan
        {
            changes.wait();
            is_repeat = false;
            // Folders may have come or gone.
            plan = plan_for(&last);
        }

        changes = match Changes::watch(plan) {
            Ok(changes) => Some(changes),
            Err(cause) => return report::print(Err(format!("cannot watch the files: {cause}"))),
        };
        let outcome = baker.bake();
        if !is_repeat || !outcome.has_result_of(&last) {
            outcome.report(input);
        }
        last = outcome;
    }
}

fn plan_for(outcome: &Outcome) -> Plan {
    Plan::new(outcome.inputs(), outcome.destinations())
}
