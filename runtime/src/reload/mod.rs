//! Hot reload: does to the live objects what turned the old pack into the new one.

mod follow;
mod occurrences;
mod plans;
mod watch;

pub use watch::PackWatcher;

use crate::{Error, Host, Pack, PrefabRef, Stage};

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

/// Two bakes of a pack, and what became of each old entry.
struct Succession<'a> {
    old: &'a Pack,
    new: &'a Pack,
    /// By old entry. It names nothing for one that is gone, or that changed between scene and
    /// prefab.
    successors: Vec<PrefabRef>,
    /// By old entry: whether it has a successor with other objects.
    changed: Vec<bool>,
}

impl<'a> Succession<'a> {
    fn new(old: &'a Pack, new: &'a Pack) -> Self {
        let mut successors = Vec::new();
        let mut changed = Vec::new();
        for index in 0..old.entries().len() as u32 {
            let listed = old.listed(index);
            let successor = new
                .file()
                .successor(&listed.lasting_name())
                .filter(|next| new.listed(next.index).is_scene() == listed.is_scene());
            successors.push(successor.unwrap_or(PrefabRef::NONE));
            changed.push(
                successor.is_some_and(|next| !old.file().same_entry(index, new.file(), next.index)),
            );
        }
        Self {
            old,
            new,
            successors,
            changed,
        }
    }

    /// What an entry of the old pack is now.
    fn of(&self, old: PrefabRef) -> PrefabRef {
        self.successors[old.index as usize]
    }

    /// Whether a source, which may be of any pack, is an old entry that has changed.
    fn has_changed(&self, source: Option<PrefabRef>) -> bool {
        source.is_some_and(|source| {
            self.old.name_of(source).is_some() && self.changed[source.index as usize]
        })
    }
}

impl<H: Host> Stage<H> {
    /// Replaces a pack with a new bake of it, and carries the differences into the running game.
    ///
    /// Objects are matched by GUID, and only what changed in the source is touched. Handles stay
    /// valid; what the game moved, added or despawned stays so. Prefabs that the game spawned
    /// follow too.
    ///
    /// # Errors
    /// The new pack does not fit the game's types, or a change cannot be made. Nothing has changed
    /// then.
    pub fn reload(&mut self, old: &Pack, new: &Pack) -> Result<Reloaded, Error> {
        if old == new || !self.packs().contains(old) {
            self.add_pack(new)?;
            return Ok(Reloaded::default());
        }
        self.check_pack(new)?;
        self.host.begin_reload(old, new)?;
        let reloaded = self.reload_objects(old, new);
        self.host.end_reload(reloaded.is_ok());
        reloaded
    }

    fn reload_objects(&mut self, old: &Pack, new: &Pack) -> Result<Reloaded, Error> {
        let succession = Succession::new(old, new);
        let mut befores = Vec::new();
        let mut plans = Vec::new();
        let mut first = 0;
        for occurrence in self.changed_occurrences(&succession)? {
            let (before, plan) = self.plan_occurrence(&occurrence, &succession, first)?;
            first += plan.entry().row_count();
            befores.push(before);
            plans.push(plan);
        }
        let leaving = self.leaving(&befores, &plans);
        self.check_reloaded_keys(&befores, &plans, &leaving)?;
        self.decode_reloaded(&befores, &mut plans, &leaving)?;

        // Nothing can fail from here on.
        let reloaded = Reloaded {
            updated: plans.len(),
            added: plans.iter().map(|plan| plan.new_rows().count()).sum(),
            removed: leaving.len(),
        };
        self.ledger_mut()
            .replace_pack(old, new, succession.successors);
        self.commit(&mut plans, |stage, plans| {
            for (before, plan) in befores.iter().zip(plans) {
                stage.follow_records(before, plan);
            }
        });
        for (before, plan) in befores.iter_mut().zip(&mut plans) {
            self.follow_objects(before, plan);
        }
        // Only now has each object that stays left the subtrees of those that go.
        self.despawn_all(&leaving);
        for plan in befores.into_iter().map(|before| before.plan).chain(plans) {
            self.recycle(plan);
        }
        Ok(reloaded)
    }
}
