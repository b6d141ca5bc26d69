//! References into scenes that are not loaded. Each keeps its dead handle, for which the ledger has the
//! target's GUID, and gets a live one when an object has that GUID again.

use foldhash::{HashMap, HashSet};
use scenebake_core::codec::{StoredObject, StoredPrefab, WriteLinks};
use scenebake_core::sorting;

use super::components::{Ranker, redirected};
use crate::{AnyComponent, Host, ObjectHandle, PrefabRef, Stage, Writer};

/// Shows a function the handles in what is written.
struct Handles<F>(F);

impl<F: FnMut(ObjectHandle)> WriteLinks for Handles<F> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        self.0(handle);
        StoredObject::Dead
    }

    fn prefab(&mut self, _: PrefabRef) -> StoredPrefab {
        StoredPrefab::None
    }
}

/// Visits the handles in a component, but for the dead one.
pub(crate) fn each_handle(
    value: &dyn AnyComponent,
    scratch: &mut Vec<u8>,
    visit: impl FnMut(ObjectHandle),
) {
    scratch.clear();
    value.write_erased(&mut Writer::copying(scratch, &mut Handles(visit)));
}

/// Has the references to the objects that are about to go wait for them. It also forgets the awaited
/// ones that nothing refers to any more.
pub(crate) fn await_leaving<H: Host>(
    stage: &mut Stage<H>,
    is_leaving: impl Fn(&Stage<H>, ObjectHandle) -> bool,
) {
    let mut held = HashSet::default();
    let mut note = |target| {
        held.insert(target);
        target
    };
    let ledger = stage.ledger_mut();
    ledger.objects.map_handles(&mut note);
    ledger.groups.map_handles(&mut note);

    let awaited = &stage.ledger().awaited;
    let is_wanted = |target| awaited.guid_of(target).is_some() || is_leaving(stage, target);
    held.retain(|&target| is_wanted(target));
    let mut scratch = Vec::new();
    let mut note_resource = |value: &dyn AnyComponent| {
        each_handle(value, &mut scratch, |target| {
            held.extend(Some(target).filter(|&target| is_wanted(target)));
        });
    };
    stage.host.each_resource(&mut note_resource);
    for (_, value) in crate::resources::referring(stage) {
        note_resource(&*value);
    }
    stage.host.each_referring(&mut |holder, value| {
        let is_kept = |&target: &ObjectHandle| is_wanted(target) && !is_leaving(stage, holder);
        each_handle(value, &mut scratch, |target| {
            held.extend(Some(target).filter(is_kept));
        });
    });

    stage.ledger_mut().awaited.retain(&held);
    for target in held {
        if let Some(guid) = stage.guid(target) {
            stage.ledger_mut().awaited.add(target, guid);
        }
    }
}

/// Gives the references that are waiting the objects that are back.
pub(crate) fn bind_awaited<H: Host>(stage: &mut Stage<H>) {
    let awaited = stage.ledger().awaited.iter();
    let mut found: HashMap<_, _> = awaited
        .filter_map(|(handle, guid)| Some((handle, stage.by_guid(guid)?)))
        .collect();
    for &handle in found.keys() {
        stage.ledger_mut().awaited.remove(handle);
    }
    // An object that was about to go may have stayed after all.
    found.retain(|&handle, _| !stage.contains(handle));
    if found.is_empty() {
        return;
    }
    let mut map = |handle| found.get(&handle).copied().unwrap_or(handle);
    let ledger = stage.ledger_mut();
    ledger.objects.map_handles(&mut map);
    ledger.groups.map_handles(&mut map);
    ledger.viewpoint.current_part = ledger.viewpoint.current_part.map(map);

    let (mut holders, mut scratch) = (Vec::new(), Vec::new());
    stage.host.each_referring(&mut |holder, value| {
        each_handle(value, &mut scratch, |target| {
            holders.extend(found.contains_key(&target).then_some(holder));
        });
    });
    sorting::ascending(&mut holders);
    holders.dedup();
    for holder in holders {
        redirect_components(stage, holder, &mut map);
    }

    let mut resources = Vec::new();
    stage
        .host
        .each_resource(&mut |value| resources.extend(redirected(value, &mut map)));
    for resource in resources {
        stage.host.restore_resource(resource);
    }
    for (place, old) in crate::resources::referring(stage) {
        if let Some(mut new) = redirected(&*old, &mut map) {
            crate::resources::follow(stage, place, &*old, &mut *new);
        }
    }
}

fn redirect_components<H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
) {
    let (mut edits, mut ranker) = (Vec::new(), Ranker::default());
    // A hook of an earlier edit may have despawned it.
    if stage.contains(object) {
        stage.host.each_component(object, &mut |live| {
            let rank = ranker.next(live);
            if let Some(new) = redirected(live, map) {
                edits.push((
                    rank.nth,
                    live.duplicate().expect("it has just been copied"),
                    new,
                ));
            }
        });
    }
    for (nth, old, mut new) in edits {
        if stage.contains(object) {
            stage.host.follow_component(object, nth, &*old, &mut *new);
        }
    }
}
