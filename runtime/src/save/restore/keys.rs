//! Decides who gets a key that several objects want. The others do without, and the rest of the save loads.

use foldhash::HashSet;
use scenebake_core::format::Aspects;
use scenebake_core::index::Row;
use scenebake_core::sorting;

use super::matching::Matching;
use super::{Losses, Mode};
use crate::spawn::Plan;
use crate::{Host, Loss, Stage};

/// Returns the rows that do not get their keys, each with the number of its plan. The last plan is
/// the save's own, and `aspects` is by plan and row.
pub(super) fn settle_keys<H: Host>(
    stage: &Stage<H>,
    matching: &Matching<'_>,
    plans: &mut [Plan],
    aspects: &mut [Vec<Aspects>],
    losses: &mut Losses<'_>,
) -> Vec<(usize, Row)> {
    // These objects give up the keys that they have, for their saved ones.
    let mut rekeyed = HashSet::default();
    let mut claims = Vec::new();
    for (number, (plan, aspects)) in plans.iter().zip(&*aspects).enumerate() {
        claims.extend(plan.newly_keyed().map(|row| (number, row)));
        for (row, aspects) in plan.rows().zip(aspects) {
            if aspects.has(Aspects::KEY) && !plan.is_new(row) {
                rekeyed.insert(plan.handle(row));
                claims.push((number, row));
            }
        }
    }
    // A key that the game gave goes before one from a source.
    sorting::by_key(&mut claims, |&(number, _)| number + 1 < plans.len());

    let is_rekeyed_later = |object| {
        matching.mode == Mode::Load
            && !matching.is_outside(stage, object)
            && stage
                .guid(object)
                .is_some_and(|guid| matching.is_pending(guid))
    };
    let keeps_its_key = |object| {
        !rekeyed.contains(&object) && !matching.is_leaving(object) && !is_rekeyed_later(object)
    };
    let mut granted = HashSet::default();
    let mut refused = Vec::new();
    for (number, row) in claims {
        let plan = &mut plans[number];
        let key = plan.entry().key_of(row).clone();
        let is_held = stage.by_key(&key).is_some_and(keeps_its_key);
        if key.is_empty() || (!is_held && granted.insert(key.clone())) {
            continue;
        }
        plan.withhold_key(row);
        let aspects = &mut aspects[number][row.place()];
        *aspects = aspects.without(Aspects::KEY);
        refused.push((number, row));
        losses.report.losses.push(Loss {
            guid: Some(plan.entry().guid(row, plan.provenance().root_guid)),
            object: plan.name(row).to_string(),
            field: "key".to_owned(),
            problem: format!("another object has the key `{key}`, so this one has none"),
            ..Loss::default()
        });
    }
    refused
}
