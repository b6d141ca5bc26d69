//! Hot reload: does to the live objects what turned the old pack into the new one.

mod follow;
mod plans;
mod rebind;
#[cfg(feature = "dev")]
mod sources;
mod watch;

pub(crate) use follow::SHIFTED;
#[cfg(feature = "dev")]
pub use sources::pack_of_sources;
pub(crate) use watch::Newest;
pub use watch::PackWatcher;

use foldhash::{HashMap, HashSet};

use crate::{Error, Host, Loss, Pack, PrefabRef, Report, Stage, View};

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

/// What becomes of the entries of a pack, and of its retired bakes, in a new bake.
struct Succession {
    /// By an entry's place. One that is gone, or that changed between scene and prefab, has none.
    successors: HashMap<(u64, u32), Successor>,
}

struct Successor {
    entry: PrefabRef,
    /// Whether it has other objects.
    has_changed: bool,
}

impl Succession {
    fn new<'a>(earlier: impl Iterator<Item = &'a Pack>, new: &Pack) -> Self {
        let mut successors = HashMap::default();
        for old in earlier {
            for index in 0..old.entries().len() as u32 {
                let listed = old.listed(index);
                let successor = new.file().successor(&listed.lasting_name());
                let is_alike =
                    |next: &PrefabRef| new.listed(next.index).is_scene() == listed.is_scene();
                if let Some(entry) = successor.filter(is_alike) {
                    let has_changed = !old.file().same_entry(index, new.file(), entry.index);
                    successors.insert(listed.reference().place(), Successor { entry, has_changed });
                }
            }
        }
        Self { successors }
    }

    /// What an entry of any pack is now.
    fn of(&self, source: PrefabRef) -> Option<PrefabRef> {
        Some(self.successors.get(&source.place())?.entry)
    }

    fn has_changed(&self, source: Option<PrefabRef>) -> bool {
        let successor = source.and_then(|source| self.successors.get(&source.place()));
        successor.is_some_and(|successor| successor.has_changed)
    }
}

impl<H: Host> Stage<H> {
    /// Replaces a pack with a new bake of it, and carries the differences into the running game.
    ///
    /// Objects are matched by GUID, and only what changed in the source is touched. Handles stay
    /// valid; what the game moved, added or despawned stays so. Prefabs that the game spawned
    /// follow too. What is lost on the way is in [`reload_report`](Self::reload_report).
    ///
    /// # Errors
    /// The new pack does not fit the game's types, or a change cannot be made. Nothing has changed
    /// then.
    pub fn reload(&mut self, old: &Pack, new: &Pack) -> Result<Reloaded, Error> {
        if old == new || !self.packs().contains(old) {
            self.add_pack(new)?;
            self.ledger_mut().reload_report = Report::default();
            return Ok(Reloaded::default());
        }
        self.check_pack(new)?;
        self.host.begin_reload(old, new)?;
        let reloaded = self.reload_objects(old, new);
        self.host.end_reload(reloaded.is_ok());
        reloaded
    }

    fn reload_objects(&mut self, old: &Pack, new: &Pack) -> Result<Reloaded, Error> {
        let retired = self.ledger().packs.retired().iter();
        let earlier = retired
            .filter(|pack| pack.name() == new.name())
            .chain([old]);
        let succession = Succession::new(earlier, new);
        let mut report = self.orphans(old, &succession)?;

        let mut befores = Vec::new();
        let mut plans = Vec::new();
        let occurrences = self.occurrences(&|of| succession.has_changed(of.source))?;
        let lookups = occurrences
            .iter()
            .map(|occurrence| occurrence.entry().tables.lates.len())
            .sum();
        self.with_names_indexed(lookups, |stage| {
            let mut first = 0;
            for occurrence in occurrences {
                let successor = succession.of(occurrence.source().reference());
                let successor = new.listed(successor.expect("it has changed").index);
                let (before, plan) =
                    stage.plan_occurrence(&occurrence, successor, first, &mut report)?;
                first = plan.end_of_placeholders(&new.file().limits())?;
                befores.push(before);
                plans.push(plan);
            }
            Ok::<_, Error>(())
        })?;
        let leaving = self.leaving(&mut befores, &plans, &mut report);
        self.check_reloaded_keys(&befores, &plans, &leaving)?;
        self.decode_reloaded(&befores, &mut plans, &leaving)?;

        // Nothing can fail from here on.
        let reloaded = Reloaded {
            updated: plans.len(),
            added: plans.iter().map(|plan| plan.new_rows().count()).sum(),
            removed: leaving.len(),
        };
        let ledger = self.ledger_mut();
        for before in &befores {
            ledger
                .saving
                .set_unborn(before.plan.provenance(), HashSet::default());
        }
        ledger.replace_pack(old, new, &|source| succession.of(source));
        self.follow(&mut befores, &mut plans, &leaving, &mut report);
        let befores = befores.into_iter().map(|before| before.plan);
        for plan in befores.chain(plans) {
            self.recycle(plan);
        }
        self.ledger_mut().reload_report = report;
        Ok(reloaded)
    }

    /// Reports, once each, the scenes and prefabs in the world that the new bake has dropped.
    fn orphans(&self, old: &Pack, succession: &Succession) -> Result<Report, Error> {
        let is_dropped = |source| old.name_of(source).is_some() && succession.of(source).is_none();
        let mut report = Report::default();
        for occurrence in self.occurrences(&|of| of.source.is_some_and(is_dropped))? {
            let loss = Loss {
                object: occurrence.source().name().to_owned(),
                problem: "the new bake does not have it, so its objects stay as they are until it is back".to_owned(),
                ..Loss::default()
            };
            if !report.losses.contains(&loss) {
                report.losses.push(loss);
            }
        }
        Ok(report)
    }
}

impl<H: View> Stage<H> {
    /// What the last [`reload`](Self::reload) could not carry over: changes of the game's that gave
    /// way to the source's, and objects that it could not tell from their namesakes.
    pub fn reload_report(&self) -> &Report {
        &self.ledger().reload_report
    }
}
