//! Hot reload: does to the live objects what turned the old pack into the new one.

use foldhash::{HashMap, HashSet};

use super::instances::{set, spawned_properties};
use super::late::{self, Surroundings};
use super::ledger::{Origin, Properties};
use super::live::Live;
use super::prepare::Decoded;
use super::{Host, Plan, Stage};
use crate::{Error, ObjectHandle, Pack, PrefabRef};
use scenebake_core::format::{Late, NONE};
use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;

/// What a hot reload did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reloaded {
    /// Loaded scenes and spawned prefabs whose source had changed.
    pub updated: usize,
    /// Objects that it made.
    pub added: usize,
    /// Objects that it despawned.
    pub removed: usize,
}

/// A loaded scene or a spawned prefab.
struct Target {
    origin: Origin,
    /// By the old entry's rows, if its batch is still the one that spawned it.
    handles: Option<Vec<ObjectHandle>>,
    arguments: Properties,
}

/// A target as the old pack has it, with the old row of each new one.
struct Before {
    plan: Plan,
    rows: Vec<Option<u32>>,
}

impl<H: Host> Stage<H> {
    /// Replaces a pack with a new bake of it, and carries the differences into the running game.
    ///
    /// Objects are matched by GUID, and only what changed in the source is touched. Handles stay valid; what the game
    /// moved, added or despawned stays so. Prefabs that the game spawned follow too.
    ///
    /// # Errors
    /// The new pack does not fit the game's types, or a change cannot be made. Nothing has changed then.
    pub fn reload(&mut self, old: &Pack, new: &Pack) -> Result<Reloaded, Error> {
        if old == new || !self.packs().contains(old) {
            return self.add_pack(new).map(|()| Reloaded::default());
        }
        new.bindings()?;
        let successors: Vec<_> = (0..old.entries().len() as u32)
            .map(|index| {
                let same_kind =
                    |it: &PrefabRef| new.listing(it.index).is_scene == old.listing(index).is_scene;
                new.successor(&old.lasting_name(index))
                    .filter(same_kind)
                    .unwrap_or_default()
            })
            .collect();
        let (mut befores, mut plans, mut first) = (Vec::new(), Vec::new(), 0);
        for target in self.targets(old, new, &successors)? {
            let (before, plan) = self.plan_target(target, old, new, &successors, first)?;
            first += plan.rows();
            befores.push(before);
            plans.push(plan);
        }
        let leaving = self.leaving(&befores, &plans);
        self.check_reloaded_keys(&befores, &plans, &leaving)?;
        // A late reference that was there before is bound already, so it does not matter what it finds now.
        let searches = |plan: &Plan| {
            plan.entry
                .tables
                .lates
                .iter()
                .map(|late| (late.search, plan.entry.text(late.text).clone()))
                .collect()
        };
        let known: Vec<HashSet<_>> = befores
            .iter()
            .map(|before| searches(&before.plan))
            .collect();
        let entries: Vec<_> = plans.iter().map(|plan| plan.entry.clone()).collect();
        let may_miss = &|number: usize, late: &Late| {
            known[number].contains(&(late.search, entries[number].text(late.text).clone()))
        };
        self.prepare(
            &mut plans,
            Surroundings {
                is_leaving: &|object| leaving.contains(&object),
                may_miss,
            },
            &mut Decoded::default(),
        )?;

        self.retire(old, new, successors);
        let added = plans
            .iter()
            .map(|plan| (0..plan.rows()).filter(|&row| plan.is_new(row)).count())
            .sum();
        self.commit(&mut plans, |stage, plans| {
            befores
                .iter()
                .zip(plans)
                .for_each(|(before, plan)| stage.follow_records(before, plan))
        });
        befores
            .iter_mut()
            .zip(&mut plans)
            .for_each(|(before, plan)| self.follow_objects(before, plan));
        let reloaded = Reloaded {
            updated: plans.len(),
            added,
            removed: leaving.len(),
        };
        leaving
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .for_each(|object| self.despawn_if_alive(object));
        befores
            .into_iter()
            .map(|before| before.plan)
            .chain(plans)
            .for_each(|plan| self.recycle(plan));
        Ok(reloaded)
    }

    /// What is in the world of the entries that changed.
    fn targets(
        &self,
        old: &Pack,
        new: &Pack,
        successors: &[PrefabRef],
    ) -> Result<Vec<Target>, Error> {
        let ledger = self.host.ledger();
        let changed: Vec<_> = (0..)
            .zip(successors)
            .map(|(index, &it)| it != PrefabRef::NONE && !old.same_entry(index, new, it.index))
            .collect();
        let has_changed = |source: Option<PrefabRef>| {
            source.is_some_and(|it| old.name_of(it).is_some() && changed[it.index as usize])
        };
        let (mut targets, mut seen) = (Vec::new(), HashSet::default());
        for scene in ledger
            .scenes
            .iter()
            .filter(|scene| has_changed(scene.source))
        {
            let origin = Origin {
                source: scene.source,
                root_guid: None,
                scene: Some(scene.id),
            };
            seen.insert((scene.source, None));
            targets.push(Target {
                origin,
                handles: None,
                arguments: Vec::new(),
            });
        }
        for (number, batch, entry) in ledger.open_batches() {
            let Origin {
                source, root_guid, ..
            } = batch.origin;
            if has_changed(source) && seen.insert((source, root_guid)) {
                let (handles, arguments) = (
                    root_guid.map(|_| batch.handles.clone()),
                    super::arguments::given(entry, &batch.fills)?,
                );
                targets.push(Target {
                    origin: batch.origin,
                    handles,
                    arguments,
                });
            }
            for (&index, arguments) in batch
                .spawns
                .iter()
                .collect::<std::collections::BTreeMap<_, _>>()
            {
                let Some((instance, root)) = self
                    .instance_at(number, index)
                    .and_then(|it| Some((it.group(), it.instantiator()?)))
                else {
                    continue;
                };
                let origin = Origin {
                    source: instance.prefab(),
                    root_guid: self.guid(root),
                    scene: self.scene_of(root),
                };
                if has_changed(origin.source) && seen.insert((origin.source, origin.root_guid)) {
                    targets.push(Target {
                        origin,
                        handles: None,
                        arguments: arguments.clone(),
                    });
                }
            }
        }
        Ok(targets)
    }

    fn plan_target(
        &mut self,
        target: Target,
        old: &Pack,
        new: &Pack,
        successors: &[PrefabRef],
        first: u32,
    ) -> Result<(Before, Plan), Error> {
        let Target {
            origin,
            handles,
            arguments,
        } = target;
        let index = origin.source.unwrap_or_default().index;
        let scratch = &mut self.host.ledger_mut().scratch;
        let mut before = scratch.plan_of(old, index, origin, 0)?;
        let mut plan = scratch.plan_of(new, successors[index as usize].index, origin, first)?;
        let mut old_rows = HashMap::default();
        for row in 0..before.rows() {
            let guid = before.entry.guid(row, origin.root_guid);
            // Another loaded scene may state the same UUID.
            let is_ours = |&object: &ObjectHandle| self.scene_of(object) == origin.scene;
            let by_guid = || {
                self.host
                    .ledger()
                    .with_guid(guid)
                    .filter(|&it| self.contains(it))
                    .min_by_key(|it| !is_ours(it))
            };
            before.keep(
                row,
                handles
                    .as_ref()
                    .and_then(|handles| self.existing(handles[row as usize]))
                    .or_else(by_guid)
                    .unwrap_or_default(),
            );
            old_rows.insert(guid, row);
        }
        let rows: Vec<_> = (0..plan.rows())
            .map(|row| {
                old_rows
                    .get(&plan.entry.guid(row, origin.root_guid))
                    .copied()
            })
            .collect();
        let root = origin
            .root_guid
            .map(|_| before.handle(before.entry.tables.root));
        let has_home = root.map_or(
            origin.scene.is_some_and(|it| self.scene_name(it).is_some()),
            |root| self.contains(root),
        );
        for (row, old_row) in (0..).zip(&rows) {
            let parent = plan.entry.rows[row as usize].parent;
            let has_parent = if parent == NONE {
                has_home
            } else {
                plan.is_new(parent) || self.contains(plan.handle(parent))
            };
            match old_row {
                Some(old_row) => plan.keep(row, before.handle(*old_row)),
                None if !has_parent => plan.keep(row, ObjectHandle::DEAD),
                None => {}
            }
        }
        if let Some(root) = root.and_then(|root| self.existing(root)) {
            self.place_beside(&mut plan, root);
        }
        for plan in [&mut before, &mut plan] {
            self.take_arguments(plan, false, |given| {
                arguments.iter().try_for_each(|(name, value)| {
                    given
                        .index_of(name)
                        .map_or(Ok(()), |_| given.set_value(name, value))
                })
            })?;
        }
        // The old values name prefabs as the new ones do, so that only a real change shows.
        before.prefabs = Some(
            before
                .entry
                .prefabs
                .iter()
                .map(|prefab| successors[prefab.index as usize])
                .collect(),
        );
        late::bind(
            &self.host,
            std::slice::from_mut(&mut before),
            Surroundings {
                may_miss: &|_, _| true,
                ..Surroundings::STABLE
            },
        )?;
        before.decode(&mut Decoded::default())?;
        Ok((Before { plan: before, rows }, plan))
    }

    /// Places a spawned prefab's top objects relative to where its root is now.
    fn place_beside(&self, plan: &mut Plan, root: ObjectHandle) {
        let (live, entry) = (Live(&self.host), plan.entry.clone());
        let part = self.parent(root).and_then(|parent| live.part_of(parent));
        for row in entry.tops() {
            let relative = entry.pose(row).relative_to(entry.pose(entry.tables.root));
            let parent = if row == entry.tables.root {
                self.parent(root).filter(|&it| !live.is_member(it, root))
            } else {
                part
            };
            let frame = parent.map_or(Pose::IDENTITY, |parent| live.pose(parent));
            let local =
                relative.and_then(|relative| (live.pose(root) * relative).relative_to(frame));
            plan.buffers.tops.push((
                row,
                parent,
                local.map_or(entry.look(row).transform, |local| local.approximate()),
            ));
        }
    }

    /// The live objects that the new pack no longer has.
    fn leaving(&self, befores: &[Before], plans: &[Plan]) -> HashSet<ObjectHandle> {
        let staying: HashSet<_> = plans
            .iter()
            .flat_map(|plan| &plan.buffers.handles)
            .collect();
        let old = befores
            .iter()
            .flat_map(|before| &before.plan.buffers.handles);
        old.copied()
            .filter(|object| self.contains(*object) && !staying.contains(object))
            .collect()
    }

    fn check_reloaded_keys(
        &self,
        befores: &[Before],
        plans: &[Plan],
        leaving: &HashSet<ObjectHandle>,
    ) -> Result<(), Error> {
        let key = |plan: &'_ Plan, row: u32| plan.entry.text(plan.entry.look(row).key).clone();
        let mut rekeyed = HashMap::default();
        for (before, plan) in befores.iter().zip(plans) {
            let changed = self
                .survivors(before, plan)
                .into_iter()
                .filter(|&(_, old, new)| key(&before.plan, old) != key(plan, new));
            rekeyed.extend(changed.map(|(object, _, new)| (object, key(plan, new))));
        }
        let claims = plans
            .iter()
            .flat_map(Plan::new_keys)
            .map(|(_, key)| key)
            .chain(rekeyed.values());
        self.check_keys(claims.map(|key| &**key), &|holder| {
            leaving.contains(&holder) || rekeyed.contains_key(&holder)
        })
    }

    /// The live objects that both packs have, each with its old and its new row.
    fn survivors(&self, before: &Before, plan: &Plan) -> Vec<(ObjectHandle, u32, u32)> {
        (0..)
            .zip(&before.rows)
            .filter_map(|(new, &old)| Some((self.existing(plan.handle(new))?, old?, new)))
            .collect()
    }

    /// Makes all that named the old pack name the new one.
    fn retire(&mut self, old: &Pack, new: &Pack, successors: Vec<PrefabRef>) {
        let ledger = self.host.ledger_mut();
        ledger.library.replace(old, new, successors);
        let library = &ledger.library;
        for scene in &mut ledger.scenes {
            scene.source = scene.source.and_then(|source| library.current(source));
            scene
                .source
                .and_then(|source| library.lasting_name(source))
                .into_iter()
                .for_each(|it| scene.name = it.name);
        }
        for batch in &mut ledger.batches {
            batch.origin.source = batch
                .origin
                .source
                .map(|source| library.current(source).unwrap_or_default());
        }
        let groups = std::mem::take(&mut ledger.group_properties).into_iter();
        ledger.group_properties = groups
            .filter_map(|(prefab, properties)| Some((library.current(prefab)?, properties)))
            .collect();
    }

    fn follow_records(&mut self, before: &Before, plan: &Plan) {
        let survivors = self.survivors(before, plan);
        let (old_entry, entry) = (&before.plan.entry, &plan.entry);
        for &(object, old, new) in &survivors {
            let spawned = |plan: &Plan, row: u32| {
                let instance =
                    Some(plan.entry.instantiating[row as usize]).filter(|&it| it != NONE)?;
                let batch = self.host.ledger().batches.get(plan.batch as usize);
                spawned_properties(
                    &plan.entry,
                    batch.map_or(&plan.buffers.fills, |it| &it.fills),
                    &plan.buffers.handles,
                    instance,
                )
                .ok()
            };
            let current = self
                .instantiating(object)
                .and_then(|instance| instance.properties().ok());
            if let (Some(mut current), Some(old), Some(mut properties)) =
                (current, spawned(&before.plan, old), spawned(plan, new))
            {
                // What the game wrote stays, unless the source changed that property too.
                current.retain(|it| {
                    !old.contains(it)
                        && old
                            .iter()
                            .all(|was| was.0 != it.0 || properties.contains(was))
                });
                if !current.is_empty() {
                    current
                        .into_iter()
                        .for_each(|(name, value)| set(&mut properties, &name, value));
                    self.host.ledger_mut().batches[plan.batch as usize]
                        .properties
                        .insert(entry.instantiating[new as usize], properties);
                }
            }
        }
        for (object, old, new) in survivors {
            let (was, is, top_level) = (
                old_entry.look(old),
                entry.look(new),
                self.parent(object).is_none(),
            );
            let ledger = self.host.ledger_mut();
            if old_entry.text(was.key) != entry.text(is.key) {
                ledger.set_key(object, entry.text(is.key));
            }
            let details = ledger.edit(object);
            follow(
                &mut details.tag,
                old_entry.text(was.tag),
                entry.text(is.tag),
            );
            follow(&mut details.layer, &was.layer, &is.layer);
            follow(&mut details.part, &was.part, &is.part);
            follow(&mut details.persistent, &was.persistent, &is.persistent);
            ledger.transfer(object, plan.batch, new, top_level);
        }
    }

    fn follow_objects(&mut self, before: &mut Before, plan: &mut Plan) {
        let (old_entry, entry, survivors) = (
            before.plan.entry.clone(),
            plan.entry.clone(),
            self.survivors(before, plan),
        );
        let parent = |plan: &Plan, row: u32| {
            Some(plan.entry.rows[row as usize].parent)
                .filter(|&it| it != NONE)
                .map(|it| plan.handle(it))
        };
        for &(object, old, new) in &survivors {
            if !self.contains(object) {
                continue;
            }
            let (was, is) = (old_entry.look(old), entry.look(new));
            let mut transform = self.host.transform(object);
            if parent(&before.plan, old) != parent(plan, new)
                && self.reparent(object, plan.place(new).0)
            {
                transform = plan.place(new).1;
            } else {
                // A detached member of a spawned prefab is placed relative to its root, which the game may have moved.
                let is_detached = plan.origin.root_guid.is_some() && new != entry.tables.root;
                let placed = if is_detached {
                    plan.place(new).1
                } else {
                    is.transform
                };
                follow_to(
                    &mut transform.position,
                    was.transform.position != is.transform.position,
                    placed.position,
                );
                follow_to(
                    &mut transform.rotation,
                    was.transform.rotation != is.transform.rotation,
                    placed.rotation,
                );
                follow_to(
                    &mut transform.scale,
                    was.transform.scale != is.transform.scale,
                    placed.scale,
                );
            }
            if self
                .transform(object)
                .is_some_and(|current| current != transform)
            {
                self.host.set_transform(object, transform);
            }
            if before.plan.name(old) != plan.name(new) {
                let _ = self.set_name(object, plan.name(new));
            }
            if was.active != is.active {
                let _ = self.set_active(object, is.active);
            }
        }
        let reordered = reordered_parents(before, plan);
        self.arrange(plan, |parent| reordered.contains(&parent.unwrap_or(NONE)));
        for (object, old, new) in survivors {
            self.follow_components(
                object,
                before.plan.take_components(old),
                plan.take_components(new),
                true,
            );
        }
    }
}

fn follow<T: PartialEq + Clone>(live: &mut T, old: &T, new: &T) {
    follow_to(live, old != new, new.clone());
}

fn follow_to<T>(live: &mut T, changed: bool, new: T) {
    if changed {
        *live = new;
    }
}

/// The rows, or `NONE` for the top level, whose children are not in the order that they had.
fn reordered_parents(before: &Before, plan: &Plan) -> HashSet<u32> {
    let (mut last, mut reordered) = (HashMap::default(), HashSet::default());
    for (row, &old) in plan.entry.rows.iter().zip(&before.rows) {
        let old_parent = old.map(|old| before.plan.entry.rows[old as usize].parent);
        let stayed = old_parent
            == if row.parent == NONE {
                Some(NONE)
            } else {
                before.rows[row.parent as usize]
            };
        if !stayed
            || old.is_none()
            || last
                .insert(row.parent, old)
                .is_some_and(|earlier| earlier > old)
        {
            reordered.insert(row.parent);
        }
    }
    reordered
}
