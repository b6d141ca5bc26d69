//! Plans each occurrence twice, as the old pack has it and as the new one does, and checks that
//! the change can be made. Nothing in the world changes here.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Entry, Late};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use super::Succession;
use super::occurrences::Occurrence;
use crate::spawn::{Decoded, Plan, Surroundings, bind_lates};
use crate::state::{Provenance, Site};
use crate::{Error, Host, ObjectHandle, Stage};

/// An occurrence as the old pack has it.
pub(super) struct Before {
    /// It is decoded and never inserted: each row is a live object or a dead handle.
    pub plan: Plan,
    /// By new row: the old row with the same GUID.
    pub old_rows: Vec<Option<Row>>,
}

/// A live object that both packs have.
#[derive(Clone, Copy)]
pub(super) struct Survivor {
    pub object: ObjectHandle,
    pub old: Row,
    pub new: Row,
}

impl<H: Host> Stage<H> {
    /// The new plan's placeholders start at `first`.
    pub(super) fn plan_occurrence(
        &mut self,
        occurrence: &Occurrence,
        succession: &Succession<'_>,
        first: u32,
    ) -> Result<(Before, Plan), Error> {
        let provenance = occurrence.provenance;
        let source = provenance.source.expect("it is of an entry that changed");
        let old = succession.old.listed(source.index);
        let new = succession.new.listed(succession.of(source).index);
        let scratch = &mut self.ledger_mut().scratch;
        let mut before = Plan::of_listed(scratch, old, provenance, 0)?;
        let mut plan = Plan::of_listed(scratch, new, provenance, first)?;

        self.find_objects(&mut before, occurrence);
        let old_rows = match_rows(before.entry(), plan.entry(), &provenance);
        let mut before = Before {
            plan: before,
            old_rows,
        };
        self.keep_objects(&mut plan, &before, &provenance);
        before.plan.repeat_arguments(&occurrence.arguments)?;
        plan.repeat_arguments(&occurrence.arguments)?;

        // The old values name prefabs as the new ones do, so that only a real change shows.
        before
            .plan
            .substitute_prefabs(|prefab| succession.of(prefab));
        let lenient = Surroundings {
            may_miss: &|_, _| true,
            ..Surroundings::STABLE
        };
        bind_lates(&self.host, std::slice::from_mut(&mut before.plan), lenient)?;
        before
            .plan
            .decode(&mut Decoded::default(), &self.host.assets())?;
        Ok((before, plan))
    }

    /// Gives each row of the old plan its live object, or a dead handle.
    fn find_objects(&self, before: &mut Plan, occurrence: &Occurrence) {
        let provenance = &occurrence.provenance;
        for row in before.rows() {
            let spawned = occurrence
                .handles
                .as_ref()
                .and_then(|handles| self.existing(handles[row.place()]));
            let object = spawned.or_else(|| {
                // Another loaded scene may state the same UUID, so one in our scene comes first.
                let guid = before.entry().guid(row, provenance.root_guid);
                self.all_with_guid(guid)
                    .min_by_key(|&object| self.scene_of(object) != provenance.scene)
            });
            before.keep(row, object.unwrap_or(ObjectHandle::DEAD));
        }
    }

    /// Has the new plan make just the rows that were added, and that have a place to go.
    fn keep_objects(&self, plan: &mut Plan, before: &Before, provenance: &Provenance) {
        let mut root = None;
        let has_home = if plan.is_prefab() {
            root = self.existing(before.plan.handle(before.plan.entry().tables.root));
            root.is_some()
        } else {
            provenance
                .scene
                .is_some_and(|scene| self.ledger().scenes.get(scene).is_some())
        };
        for (row, &old_row) in plan.rows().zip(&before.old_rows) {
            if let Some(old_row) = old_row {
                plan.keep(row, before.plan.handle(old_row));
                continue;
            }
            let has_place = match plan.entry().parent(row) {
                Some(parent) => plan.is_new(parent) || self.contains(plan.handle(parent)),
                None => has_home,
            };
            if !has_place {
                plan.keep(row, ObjectHandle::DEAD);
            }
        }
        if let Some(root) = root {
            self.place_beside(plan, root);
        }
    }

    /// Places a spawned prefab's top objects relative to where its root is now.
    fn place_beside(&self, plan: &mut Plan, root: ObjectHandle) {
        let live = self.live();
        let entry = plan.entry().clone();
        let part = self.parent(root).and_then(|parent| live.part_of(parent));
        for row in entry.tops() {
            let parent = if row == entry.tables.root {
                // A root that one of its members carried has no parent of its own.
                self.parent(root)
                    .filter(|&parent| !live.is_member(parent, root))
            } else {
                part
            };
            let relative = entry.pose(row).relative_to(entry.pose(entry.tables.root));
            let local = relative
                .and_then(|relative| (live.pose(root) * relative).relative_to(live.frame(parent)));
            let transform = local.map_or(entry.header(row).transform, |local| local.approximate());
            plan.set_site(row, Site { parent, transform });
        }
    }

    /// The live objects that the new pack no longer has.
    pub(super) fn leaving(&self, befores: &[Before], plans: &[Plan]) -> HashSet<ObjectHandle> {
        let staying: HashSet<_> = plans.iter().flat_map(Plan::handles).collect();
        let old = befores.iter().flat_map(|before| before.plan.handles());
        old.copied()
            .filter(|object| self.contains(*object) && !staying.contains(object))
            .collect()
    }

    pub(super) fn survivors(&self, before: &Before, plan: &Plan) -> Vec<Survivor> {
        let mut survivors = Vec::new();
        for (new, &old) in plan.rows().zip(&before.old_rows) {
            if let Some(old) = old
                && let Some(object) = self.existing(plan.handle(new))
            {
                survivors.push(Survivor { object, old, new });
            }
        }
        survivors
    }

    pub(super) fn check_reloaded_keys(
        &self,
        befores: &[Before],
        plans: &[Plan],
        leaving: &HashSet<ObjectHandle>,
    ) -> Result<(), Error> {
        let mut rekeyed = HashMap::default();
        for (before, plan) in befores.iter().zip(plans) {
            for Survivor { object, old, new } in self.survivors(before, plan) {
                let key = plan.entry().key_of(new);
                if key != before.plan.entry().key_of(old) {
                    rekeyed.insert(object, &**key);
                }
            }
        }
        let claims = plans
            .iter()
            .flat_map(Plan::new_keys)
            .chain(rekeyed.values().copied());
        self.check_keys(claims, &|object| {
            leaving.contains(&object) || rekeyed.contains_key(&object)
        })
    }

    /// Reserves handles for the new plans, and decodes them.
    pub(super) fn decode_reloaded(
        &mut self,
        befores: &[Before],
        plans: &mut [Plan],
        leaving: &HashSet<ObjectHandle>,
    ) -> Result<(), Error> {
        let mut known = HashSet::default();
        for (number, before) in befores.iter().enumerate() {
            let entry = before.plan.entry();
            for late in &entry.tables.lates {
                known.insert((number, late.search, entry.text(late.text).clone()));
            }
        }
        let entries: Vec<_> = plans.iter().map(|plan| plan.entry().clone()).collect();
        // A late reference that was there before is bound already, so it does not matter what it
        // finds now.
        let may_miss = &|number: usize, late: &Late| {
            known.contains(&(number, late.search, entries[number].text(late.text).clone()))
        };
        let surroundings = Surroundings {
            is_leaving: &|object| leaving.contains(&object),
            may_miss,
        };
        self.reserve_and_decode(plans, surroundings, &mut Decoded::default())
    }
}

/// For each new row, the old row with the same GUID.
fn match_rows(old: &Entry, new: &Entry, provenance: &Provenance) -> Vec<Option<Row>> {
    let root = provenance.root_guid;
    let by_guid: HashMap<_, _> = old.rows().map(|row| (old.guid(row, root), row)).collect();
    new.rows()
        .map(|row| by_guid.get(&new.guid(row, root)).copied())
        .collect()
}
