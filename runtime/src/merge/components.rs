//! Merges an object's components. One that stays is changed where it is, field by field.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::codec::{encode_with, mapped_copy};

use super::compare::conflicts;
use super::lasting::is_stored_differently;
use super::report::loss_of;
use super::{OVERWRITTEN, REMOVED};
use crate::registry::Registration;
use crate::{AnyComponent, Error, Host, ObjectHandle, Reader, Report, Stage, View};

pub(crate) type Components = Vec<Box<dyn AnyComponent>>;

/// Which of an object's components one is: the n-th of a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    type_index: usize,
    pub nth: usize,
}

/// Gives each of an object's components, in order, its rank.
#[derive(Default)]
pub(crate) struct Ranker(HashMap<usize, usize>);

impl Ranker {
    pub fn next(&mut self, component: &dyn AnyComponent) -> Rank {
        let type_index = component.component_type().index();
        let count = self.0.entry(type_index).or_default();
        *count += 1;
        Rank {
            type_index,
            nth: *count - 1,
        }
    }
}

pub(crate) fn ranked(
    components: Components,
) -> impl Iterator<Item = (Rank, Box<dyn AnyComponent>)> {
    let mut ranker = Ranker::default();
    components
        .into_iter()
        .map(move |component| (ranker.next(&*component), component))
}

/// The same in order of rank.
pub(crate) fn by_rank(components: Components) -> BTreeMap<Rank, Box<dyn AnyComponent>> {
    // `collect` would sort them first.
    let mut all = BTreeMap::new();
    all.extend(ranked(components));
    all
}

/// A copy of a component with other targets, unless `map` changes none.
pub(crate) fn redirected(
    component: &dyn AnyComponent,
    map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
) -> Option<Box<dyn AnyComponent>> {
    let read = |reader: &mut Reader<'_>| component.component_type().read(reader);
    mapped_copy(|writer| component.write_erased(writer), read, map)
}

/// What is to be done to an object's components.
#[derive(Default)]
pub(crate) struct Steps {
    /// Each with which of its type it is, and the change as an old and a new value.
    edits: Vec<(usize, [Box<dyn AnyComponent>; 2])>,
    additions: Components,
    /// Those of one type are in order.
    removals: Vec<(&'static Registration, usize)>,
}

pub(crate) fn copy_components<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
) -> Result<Components, Error> {
    let mut copies = Vec::new();
    stage.try_each_component(object, |component| {
        copies.push(component.duplicate()?);
        Ok(())
    })?;
    Ok(copies)
}

/// The steps that give a live object these components, and of its others those that `stays`
/// accepts. With `reconverts`, what a component with `into` became is made again if need be.
pub(crate) fn steps_to<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    wanted: Components,
    stays: &dyn Fn(&'static Registration) -> bool,
    reconverts: bool,
) -> Result<Steps, Error> {
    let mut wanted: Vec<_> = ranked(wanted).collect();
    let mut steps = Steps::default();
    let mut ranker = Ranker::default();
    stage.try_each_component(object, |live| {
        let rank = ranker.next(live);
        let component = live.component_type();
        let Some(found) = wanted.iter().position(|(wanted, _)| *wanted == rank) else {
            if !stays(component) {
                steps.removals.push((component, rank.nth));
            }
            return Ok(());
        };
        let (_, new) = wanted.remove(found);
        if live.differs(&*new)
            || (reconverts && stage.host.has_diverged(object, component) != Some(false))
        {
            steps.edits.push((rank.nth, [live.duplicate()?, new]));
        }
        Ok(())
    })?;
    steps.additions = wanted.into_iter().map(|(_, new)| new).collect();
    Ok(steps)
}

/// The steps that do to a live object what turns `old` into `new`. Changes of the game's that
/// they undo are reported.
pub(crate) fn steps_following<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    old: Components,
    new: Components,
    report: &mut Report,
) -> Steps {
    let mut steps = Steps::default();
    let mut unmatched = by_rank(old);
    for (rank, new) in ranked(new) {
        let old = unmatched.remove(&rank);
        if old.as_ref().is_some_and(|old| !old.differs(&*new)) {
            continue;
        }
        let mut lose = |field: &str, problem: &str| {
            report
                .losses
                .push(loss_of(stage, object, problem).of(new.type_name(), field));
        };
        let live = match copy_of(stage, object, rank) {
            Ok(live) => live,
            Err(error) => {
                lose("", &format!("it does not follow the source: {error}"));
                continue;
            }
        };
        match (old, live) {
            (None, None) => steps.additions.push(new),
            (Some(_), None) => lose(
                "",
                "the game has removed it, so it does not follow the source",
            ),
            (None, Some(live)) => {
                if live.differs(&*new) {
                    lose("", OVERWRITTEN);
                }
                steps.edits.push((rank.nth, [live, new]));
            }
            (Some(old), Some(live)) => {
                for field in overwritten(stage, object, &*old, &*new, &*live) {
                    lose(&field, OVERWRITTEN);
                }
                steps.edits.push((rank.nth, [old, new]));
            }
        }
    }

    for (rank, old) in unmatched {
        let Some(live) = copy_of(stage, object, rank).transpose() else {
            continue;
        };
        // The source's value could be copied, so one that cannot is the game's.
        if !live.is_ok_and(|live| !is_changed(stage, object, &*old, &*live)) {
            report
                .losses
                .push(loss_of(stage, object, REMOVED).of(old.type_name(), ""));
        }
        steps.removals.push((old.component_type(), rank.nth));
    }
    steps
}

fn copy_of<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    rank: Rank,
) -> Result<Option<Box<dyn AnyComponent>>, Error> {
    let mut ranker = Ranker::default();
    let mut copy = None;
    stage.host.each_component(object, &mut |live| {
        if ranker.next(live) == rank {
            copy = Some(live.duplicate());
        }
    });
    copy.transpose()
}

/// Whether the game has changed a component that its source gave as `given`.
pub(crate) fn is_changed<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    given: &dyn AnyComponent,
    live: &dyn AnyComponent,
) -> bool {
    stage.host.has_diverged(object, live.component_type()) == Some(true)
        || is_stored_differently(stage, given, live)
}

/// The fields in which `new` replaces a change of the game's. The empty one is the whole.
fn overwritten<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    old: &dyn AnyComponent,
    new: &dyn AnyComponent,
    live: &dyn AnyComponent,
) -> Vec<String> {
    if stage.host.has_diverged(object, live.component_type()) == Some(true) {
        return vec![String::new()];
    }
    if !is_stored_differently(stage, old, live) {
        return Vec::new();
    }
    let (schema, ty) = live.component_type().schema();
    let [old, new, live] =
        [old, new, live].map(|value| encode_with(|writer| value.write_erased(writer)));
    conflicts(schema, ty, [&old, &new, &live]).unwrap_or_else(|_| vec![String::new()])
}

pub(crate) fn take_steps<H: Host>(stage: &mut Stage<H>, object: ObjectHandle, steps: Steps) {
    for (nth, [old, mut new]) in steps.edits {
        if stage.host.contains(object) {
            stage.host.follow_component(object, nth, &*old, &mut *new);
        }
    }
    // The last of a type goes first, so that the others keep their ranks.
    for (component, nth) in steps.removals.into_iter().rev() {
        if stage.host.contains(object) {
            H::remove_component(stage, object, component, nth);
        }
    }
    for component in steps.additions {
        if stage.host.contains(object) {
            H::add_component(stage, object, component);
        }
    }
}
