//! Gives objects the own fields that the arriving side has changed.

use scenebake_core::format::Aspects;
use scenebake_core::index::Row;

use super::order::merge_order;
use super::places::merge_places;
use crate::spawn::Plan;
use crate::{Host, ObjectHandle, Report, SceneId, Stage, Transform};

/// Whose changes arrive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    /// Those of a new bake.
    Source,
    /// Those that a game made before it saved.
    Game,
    /// A state that replaces the world's.
    Whole,
}

/// The side of a merge that arrives. Its plan has been committed.
pub(crate) struct Incoming<'a> {
    pub plan: &'a Plan,
    pub side: Side,
    /// By row: what it has changed. A new row has all its fields already.
    pub aspects: &'a [Aspects],
    /// The scene that a row without a parent is in.
    pub scene: &'a dyn Fn(Row) -> Option<SceneId>,
    /// Where the parent of such a row was in the world, if it had one that is gone.
    pub frame: &'a dyn Fn(Row) -> Option<Transform>,
}

impl Incoming<'_> {
    /// Each row with its object, which may be dead, and what has changed of it.
    pub(super) fn rows(&self) -> impl Iterator<Item = (Row, ObjectHandle, Aspects)> {
        let rows = self.plan.rows().zip(self.aspects);
        rows.map(|(row, &aspects)| (row, self.plan.handle(row), aspects))
    }
}

/// The fields that the ledger holds.
const IN_LEDGER: Aspects = Aspects::FIELDS.without(Aspects::ACTIVE);

/// Changes the fields that the ledger holds, which is done before any hook can look.
pub(crate) fn merge_records<H: Host>(stage: &mut Stage<H>, plan: &Plan, aspects: &[Aspects]) {
    let entry = plan.entry();
    for (row, &aspects) in plan.rows().zip(aspects) {
        let object = plan.handle(row);
        if !aspects.has(IN_LEDGER) || plan.is_new(row) || !stage.contains(object) {
            continue;
        }
        let differences = super::OwnFields::of(entry, row).differences_of(stage, object);
        let aspects = aspects.shared_with(differences);
        if !aspects.has(IN_LEDGER) {
            continue;
        }

        let header = entry.header(row);
        let ledger = stage.ledger_mut();
        if aspects.has(Aspects::KEY) {
            ledger.set_key(object, entry.key_of(row));
        }
        let details = ledger.details_mut(object);
        if aspects.has(Aspects::TAG) {
            details.tag = entry.text(header.tag).clone();
        }
        if aspects.has(Aspects::LAYER) {
            details.layer = header.layer;
        }
        if aspects.has(Aspects::PART) {
            details.part = header.part;
        }
        if aspects.has(Aspects::PERSISTENT) {
            details.persistent = header.persistent;
        }
    }
}

/// Gives the top-level objects among which those that arrive have an order, in that order.
pub(crate) type Tops<'a, H> = &'a dyn Fn(&Stage<H>) -> Vec<ObjectHandle>;

/// Changes what the host stores, but for components.
pub(crate) fn merge_objects<H: Host>(
    stage: &mut Stage<H>,
    all: &[Incoming<'_>],
    tops: Tops<'_, H>,
    report: &mut Report,
) {
    for incoming in all {
        merge_places(stage, incoming, report);
        merge_names_and_flags(stage, incoming);
    }
    merge_order(stage, all, tops);
}

fn merge_names_and_flags<H: Host>(stage: &mut Stage<H>, incoming: &Incoming<'_>) {
    let plan = incoming.plan;
    for (row, object, aspects) in incoming.rows() {
        if plan.is_new(row) {
            continue;
        }
        if aspects.has(Aspects::NAME)
            && stage
                .name(object)
                .is_some_and(|name| *name != **plan.name(row))
        {
            stage.rename(object, plan.name(row));
        }
        if aspects.has(Aspects::ACTIVE)
            && stage.contains(object)
            && stage.is_active(object) != plan.is_active(row)
        {
            stage.host.set_active(object, plan.is_active(row));
        }
    }
}

/// The rows whose objects exist, and existed before the plan.
pub(crate) fn surviving_rows<H: Host>(stage: &Stage<H>, plan: &Plan) -> Vec<Row> {
    plan.rows()
        .filter(|&row| !plan.is_new(row) && stage.contains(plan.handle(row)))
        .collect()
}
