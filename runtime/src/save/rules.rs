//! What the game keeps out of its saves.

use scenebake_core::rules::Hierarchy;

use crate::merge;
use crate::registry::Registration;
use crate::{ObjectHandle, Report, Stage, View};

/// What a report says of a component with `into` whose result the game has changed.
pub(super) const DIVERGED: &str = "the game has changed what it was converted `into`, and a save holds only what it was converted from";

/// What a report says of such a component if nothing shows whether the game has.
pub(super) const UNWATCHED: &str = "a save holds only what it was converted from, and without `PartialEq` on what it was converted `into`, a change to that is lost unnoticed";

/// Adds a component's type to a list, once, if it is such a one.
pub(super) fn note_unwatched<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    component: &'static Registration,
    unwatched: &mut Vec<&'static Registration>,
) {
    if stage.host.has_diverged(object, component).is_none()
        && is_saved_type(stage, component)
        && !unwatched.contains(&component)
    {
        unwatched.push(component);
    }
}

pub(crate) fn is_saved<H: View>(stage: &Stage<H>, object: impl Into<ObjectHandle>) -> bool {
    let object = object.into();
    stage.guid(object).is_some() && !is_kept_out(stage, object)
}

pub(crate) fn unsaved<H: View>(stage: &Stage<H>) -> Report {
    let mut report = Report::default();
    let mut remarks = foldhash::HashSet::default();
    let mut pending = stage.roots();
    pending.reverse();
    while let Some(object) = pending.pop() {
        if keeps_itself_out(stage, object) {
            report.losses.push(merge::loss_of(
                stage,
                object,
                "it is kept out of saves, with its descendants",
            ));
            continue;
        }
        pending.extend(stage.children(object).into_iter().rev());
        if stage.host.is_remade(object) {
            continue;
        }
        if stage.guid(object).is_none() {
            report.losses.push(merge::loss_of(
                stage,
                object,
                "the engine made it, and it was not adopted",
            ));
            continue;
        }

        let mut leave_out = |component: &str, why: &str| {
            // What names no component is no more use for a second object.
            if !component.is_empty() || remarks.insert(why.to_owned()) {
                report
                    .losses
                    .push(merge::loss_of(stage, object, why).of(component, ""));
            }
        };
        stage.host.each_component(object, &mut |component| {
            let component = component.component_type();
            if !is_saved_type(stage, component) {
                leave_out(component.name, "it is kept out of saves");
                return;
            }
            match stage.host.has_diverged(object, component) {
                Some(true) => leave_out(component.name, DIVERGED),
                Some(false) => {}
                None => leave_out(component.name, UNWATCHED),
            }
        });
        stage.host.each_unsaved(object, &mut leave_out);
    }
    report
}

/// Whether saves hold the components of a type.
pub(super) fn is_saved_type<H: View>(stage: &Stage<H>, component: &'static Registration) -> bool {
    !stage.ledger().saving.unsaved.contains(&component)
}

/// Whether a live object or an ancestor is kept out of saves.
pub(super) fn is_kept_out<H: View>(stage: &Stage<H>, object: ObjectHandle) -> bool {
    stage
        .live()
        .lineage(object)
        .any(|object| keeps_itself_out(stage, object))
}

pub(super) fn keeps_itself_out<H: View>(stage: &Stage<H>, object: ObjectHandle) -> bool {
    let ledger = stage.ledger();
    let mut markers = ledger.saving.markers.iter();
    (ledger.objects.is_unsaved(object) && stage.contains(object))
        || markers.any(|marker| stage.host.has(object, marker))
}
