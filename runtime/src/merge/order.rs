//! Merges two orders of siblings. The arriving side says which of them it has displaced, and each
//! of those goes next to the neighbour that it has there.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use scenebake_core::format::Aspects;

use super::objects::Tops;
use super::{Incoming, Side};
use crate::{Host, ObjectHandle, Stage};

/// Siblings in the arriving order, each with whether it is displaced.
type Family = Vec<(ObjectHandle, bool)>;

/// Which siblings have to have moved, as few as can be, given where each was before. Of two that
/// have swapped it is the later, since a game can only move an object to the end.
pub(crate) fn displaced<Place: Ord>(before: &[Option<Place>]) -> Vec<bool> {
    // The longest rising run, found from the back. By length: the greatest start of such a run.
    let mut starts: Vec<usize> = Vec::new();
    let mut next = vec![None; before.len()];
    for index in (0..before.len())
        .rev()
        .filter(|&index| before[index].is_some())
    {
        let length = starts.partition_point(|&start| before[start] > before[index]);
        next[index] = length.checked_sub(1).map(|shorter| starts[shorter]);
        match starts.get_mut(length) {
            Some(start) => *start = index,
            None => starts.push(index),
        }
    }

    let mut displaced = vec![true; before.len()];
    for index in std::iter::successors(starts.last().copied(), |&index| next[index]) {
        displaced[index] = false;
    }
    displaced
}

pub(super) fn merge_order<H: Host>(stage: &mut Stage<H>, all: &[Incoming<'_>], tops: Tops<'_, H>) {
    let is_reordered = |incoming: &Incoming<'_>| {
        incoming
            .aspects
            .iter()
            .any(|aspects| aspects.has(Aspects::ORDER))
    };
    if !all.iter().any(is_reordered) {
        return;
    }
    let mut families = BTreeMap::<Option<ObjectHandle>, Family>::new();
    for incoming in all {
        for (row, object, aspects) in incoming.rows() {
            // A whole state has no order of its own for what it leaves untouched.
            if incoming.side == Side::Whole && !aspects.has(Aspects::ORDER) {
                continue;
            }
            let parent = incoming.plan.site(row).parent;
            if stage.contains(object) && stage.host.parent(object) == parent {
                families
                    .entry(parent)
                    .or_default()
                    .push((object, aspects.has(Aspects::ORDER)));
            }
        }
    }

    for (parent, mut family) in families {
        if !family.iter().any(|&(_, is_displaced)| is_displaced) {
            continue;
        }
        let current = match parent {
            Some(parent) => stage.children(parent),
            None => tops(stage),
        };
        // Two scenes may share an object, and a hook may have moved one.
        let mut places: HashMap<_, _> = current.iter().copied().zip(0..).collect();
        let mut before = Vec::new();
        family.retain(|(object, _)| {
            places
                .remove(object)
                .map(|place| before.push(Some(place)))
                .is_some()
        });
        if all[0].side == Side::Whole {
            for (member, has_to_move) in family.iter_mut().zip(displaced(&before)) {
                member.1 = has_to_move;
            }
        }
        set_order(
            stage,
            parent,
            &current,
            &merged(&current, &family, all[0].side),
        );
    }
}

/// How many of the first that are wanted need not move, if an object can only be made the last.
pub(crate) fn staying(current: &[ObjectHandle], wanted: &[ObjectHandle]) -> usize {
    let mut staying = 0;
    for object in current {
        staying += usize::from(wanted.get(staying) == Some(object));
    }
    staying
}

fn set_order<H: Host>(
    stage: &mut Stage<H>,
    parent: Option<ObjectHandle>,
    current: &[ObjectHandle],
    wanted: &[ObjectHandle],
) {
    let staying = staying(current, wanted);
    if let Some(parent) = parent {
        if staying < wanted.len() {
            stage.host.order_children(parent, wanted, staying);
        }
        return;
    }
    for &object in &wanted[staying..] {
        make_last_top(stage, object);
    }
}

pub(crate) fn make_last_top<H: Host>(stage: &mut Stage<H>, object: ObjectHandle) {
    let order = stage.ledger_mut().objects.take_orders(1);
    if let Ok(details) = stage.edit(object) {
        details.order = order;
    }
}

/// Where both sides have put siblings into one gap, those of the source come first.
fn merged(current: &[ObjectHandle], family: &Family, side: Side) -> Vec<ObjectHandle> {
    let mut before = HashMap::<ObjectHandle, Vec<ObjectHandle>>::default();
    let mut after = HashMap::<ObjectHandle, Vec<ObjectHandle>>::default();
    let mut run = Vec::new();
    let mut previous = None;
    let mut moving = HashSet::default();
    for &(object, is_displaced) in family {
        if !is_displaced {
            before.insert(object, std::mem::take(&mut run));
            previous = Some(object);
            continue;
        }
        moving.insert(object);
        match previous.filter(|_| side == Side::Source) {
            Some(previous) => after.entry(previous).or_default().push(object),
            None => run.push(object),
        }
    }

    let mut order = Vec::with_capacity(current.len());
    for object in current {
        if moving.contains(object) {
            // With no neighbour left, those of the source stay where the first of them is.
            if side == Side::Source && previous.is_none() {
                order.append(&mut run);
            }
            continue;
        }
        order.extend(before.remove(object).unwrap_or_default());
        order.push(*object);
        order.extend(after.remove(object).unwrap_or_default());
    }
    order.extend(run);
    order
}
