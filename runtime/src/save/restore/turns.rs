//! What a hook has spawned, it spawns again when a restore makes its object. So such objects wait for a
//! later turn of the restore, in which they exist and get their saved state.

use foldhash::HashSet;
use scenebake_core::format::Snapshot;
use scenebake_core::index::Row;

use super::matching::Matching;
use super::origins::Origins;
use crate::save::rules::is_kept_out;
use crate::{Guid, Host, ObjectHandle, Stage};

/// Which objects one turn is for, by their GUIDs.
#[derive(Clone, Default)]
pub(super) struct Turn {
    /// Those that are left for a later one.
    pub waiting: HashSet<Guid>,
    /// Those that the one before has left. The first has all.
    left: Option<HashSet<Guid>>,
    /// The makers whose hooks the one before has run. Their members need nothing more.
    makers: HashSet<Guid>,
    /// Those that have been waiting and did not exist then. Wherever they are now, they are the save's.
    pub newcomers: HashSet<Guid>,
}

impl Turn {
    pub fn is_first(&self) -> bool {
        self.left.is_none()
    }

    /// Whether this turn deals with an object. `root` is that of its spawn.
    #[inline]
    pub fn is_due(&self, guid: Guid, root: Option<Guid>) -> bool {
        self.is_left(guid, root) || self.makers.contains(&guid)
    }

    /// Whether no earlier turn has given an object its place among its siblings.
    #[inline]
    pub fn is_left(&self, guid: Guid, root: Option<Guid>) -> bool {
        self.left.as_ref().is_none_or(|left| {
            left.contains(&guid) || root.is_some_and(|root| left.contains(&root))
        })
    }

    /// Whether it is for all objects.
    pub fn is_only(&self) -> bool {
        self.is_first() && self.waiting.is_empty()
    }
}

/// The turns of one restore so far.
#[derive(Default)]
pub(super) struct Turns {
    last: Option<Turn>,
    /// The makers that did not exist when the last one began.
    absent: HashSet<Guid>,
    /// Those that did not when the first one began.
    remade: HashSet<Guid>,
}

impl Turns {
    /// Begins the next one. `exists` says which objects will be there without it.
    pub fn begin(
        &mut self,
        snapshot: &Snapshot,
        origins: &Origins,
        exists: impl Fn(Guid) -> bool,
    ) -> Turn {
        let all = &snapshot.head.history.hook_spawns;
        let mut absent: HashSet<_> = all
            .iter()
            .map(|spawns| origins.guid_now(spawns.maker))
            .filter(|&maker| !exists(maker))
            .collect();
        let last = self.last.take();
        if last.is_none() {
            self.remade.clone_from(&absent);
        } else if absent.len() >= self.absent.len() {
            // Those that are still missing will not come, so the save makes what they had spawned.
            absent.clear();
        }

        let mut waiting = HashSet::default();
        for spawns in all
            .iter()
            .filter(|spawns| absent.contains(&origins.guid_now(spawns.maker)))
        {
            waiting.extend(
                spawns
                    .objects
                    .iter()
                    .map(|&(_, guid)| guid)
                    .filter(|&guid| !exists(guid)),
            );
        }
        add_dependants(snapshot, origins, &mut waiting);
        let makers = std::mem::replace(&mut self.absent, absent);
        let (left, newcomers) = last.map(|last| (last.waiting, last.newcomers)).unzip();
        let mut newcomers = newcomers.unwrap_or_default();
        newcomers.extend(waiting.iter().filter(|&&guid| !exists(guid)));
        self.last
            .insert(Turn {
                waiting,
                left,
                makers,
                newcomers,
            })
            .clone()
    }

    /// Whether another is needed after this one.
    pub fn go_on(&self) -> bool {
        !self.absent.is_empty()
    }

    /// Ends one. What hooks have spawned and the save does not have goes again, as the game had
    /// despawned that or taken it elsewhere.
    pub fn settle<H: Host>(&self, stage: &mut Stage<H>, matching: &Matching<'_>) {
        stage.ledger_mut().objects.makers.expected.clear();
        for spawns in &matching.snapshot.head.history.hook_spawns {
            let guid = matching.origins.guid_now(spawns.maker);
            let is_remade = self.remade.contains(&guid);
            let Some(maker) = stage
                .by_guid(guid)
                .filter(|&maker| is_remade || !matching.is_outside(stage, maker))
            else {
                continue;
            };
            let brood = stage
                .ledger_mut()
                .objects
                .makers
                .brood_mut(maker, spawns.kind);
            let saved_count = spawns
                .objects
                .iter()
                .map(|&(number, _)| number.saturating_add(1))
                .max();
            brood.count = brood.count.max(saved_count.unwrap_or(0));
            let mut saved = spawns.objects.clone();
            saved.retain(|(_, guid)| !matching.elsewhere.contains(guid));
            let kept: HashSet<_> = saved.iter().map(|&(_, guid)| guid).collect();
            let live = std::mem::replace(&mut brood.objects, saved);

            let is_extra = |&object: &ObjectHandle| {
                !is_kept_out(stage, object) && (is_remade || !matching.is_outside(stage, object))
            };
            let unsaved = live.into_iter().filter(|(_, guid)| !kept.contains(guid));
            let extras = unsaved
                .filter_map(|(_, guid)| stage.by_guid(guid))
                .filter(is_extra)
                .collect();
            despawn_extras(stage, matching, extras);
        }
    }
}

/// Has hooks give their objects the saved GUIDs.
pub(super) fn expect_hook_spawns<H: Host>(stage: &mut Stage<H>, matching: &Matching<'_>) {
    let expected = &mut stage.ledger_mut().objects.makers.expected;
    for spawns in &matching.snapshot.head.history.hook_spawns {
        let maker = matching.origins.guid_now(spawns.maker);
        expected.extend(
            spawns
                .objects
                .iter()
                .map(|&(number, guid)| ((maker, spawns.kind, number), guid)),
        );
    }
}

/// Despawns objects with their members, and with what their own hooks have spawned.
fn despawn_extras<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    mut extras: Vec<ObjectHandle>,
) {
    let mut all = Vec::new();
    let mut seen = HashSet::default();
    while let Some(extra) = extras.pop() {
        if !seen.insert(extra) {
            continue;
        }
        all.push(extra);
        extras.extend(
            stage
                .instantiating(extra)
                .map_or(Vec::new(), |instance| instance.members()),
        );
        let spawned = stage
            .ledger()
            .objects
            .makers
            .of(extra)
            .iter()
            .flat_map(|brood| &brood.objects);
        extras.extend(spawned.filter_map(|&(_, guid)| stage.by_guid(guid)));
    }
    matching.await_elsewhere(stage, all.iter().copied());
    for extra in all {
        stage.despawn_if_alive(extra);
    }
}

/// Adds the saved objects that are below those, or members of their instances.
fn add_dependants(snapshot: &Snapshot, origins: &Origins, waiting: &mut HashSet<Guid>) {
    let entry = &snapshot.entry;
    let guid_of = |row: Row| origins.guid_now(entry.guid(row, None));
    let mut known = 0;
    // A root may come after one of its members.
    while waiting.len() > known {
        known = waiting.len();
        for row in entry.rows() {
            let origin = snapshot
                .head
                .object(row)
                .changes
                .as_ref()
                .and_then(|changes| changes.origin);
            let root = origin.and_then(|origin| origins.all[origin as usize].root);
            let instantiator = entry
                .member_of(row)
                .and_then(|instance| entry.instance(instance).row);
            let mut needed = entry
                .parent(row)
                .into_iter()
                .chain(instantiator)
                .map(guid_of)
                .chain(root);
            if needed.any(|guid| waiting.contains(&guid)) {
                waiting.insert(guid_of(row));
            }
        }
    }
}
