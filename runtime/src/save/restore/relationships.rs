//! Gives the lists of an engine's relationships their saved order, which is the scene order unless the
//! save says otherwise.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::Scope;
use scenebake_core::rules::Hierarchy;
use scenebake_core::sorting;

use super::Mode;
use super::matching::Matching;
use crate::registry::Registration;
use crate::{Host, ObjectHandle, Stage, merge};

/// `restored` has the objects of the save's rows.
pub(super) fn order_relationships<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    restored: &[ObjectHandle],
) {
    let mut lists = Vec::new();
    stage
        .host
        .each_relationship(&mut |component, members| lists.push((component, members.to_vec())));
    if lists.is_empty() {
        return;
    }

    let head = &matching.snapshot.head;
    let mut ranks = HashMap::default();
    for (name, members) in &head.history.relationships {
        let objects = members
            .iter()
            .filter_map(|&guid| stage.by_guid(matching.origins.guid_now(guid)));
        ranks.extend(objects.map(|object| (name.as_str(), object)).zip(0u32..));
    }
    let restored: HashSet<_> = restored.iter().collect();
    let sets_all_back = matching.mode == Mode::Load && head.scope != Scope::Part;
    for (component, current) in lists {
        let mut members = current.clone();
        let rank = |member| ranks.get(&(component.name, member)).copied();
        let is_saved = |member| stage.ledger().knows(member) && !matching.is_outside(stage, member);
        let is_concerned = |&member: &ObjectHandle| {
            sets_all_back || restored.contains(&member) || rank(member).is_some()
        };
        // The members that the save knows nothing of keep their places.
        let is_ordered =
            |member| is_saved(member) && (head.scope != Scope::Part || is_concerned(&member));
        let places: Vec<_> = (0..members.len())
            .filter(|&place| is_ordered(members[place]))
            .collect();
        let mut sorted: Vec<_> = places.iter().map(|&place| members[place]).collect();
        if !sorted.iter().any(is_concerned) {
            continue;
        }
        let rank = |member| rank(member).unwrap_or(u32::MAX);
        sorting::by(&mut sorted, |&a, &b| {
            rank(a)
                .cmp(&rank(b))
                .then_with(|| stage.live().scene_order(a, b))
        });
        for (place, member) in places.into_iter().zip(sorted) {
            members[place] = member;
        }
        for &member in &members[merge::staying(&current, &members)..] {
            make_last(stage, component, member);
        }
    }
}

fn make_last<H: Host>(
    stage: &mut Stage<H>,
    component: &'static Registration,
    member: ObjectHandle,
) {
    let copy = || {
        merge::copy_components(stage, stage.existing(member)?)
            .ok()?
            .into_iter()
            .find(|copy| copy.component_type() == component)
    };
    if let (Some(old), Some(mut same)) = (copy(), copy()) {
        stage.host.follow_component(member, 0, &*old, &mut *same);
    }
}
