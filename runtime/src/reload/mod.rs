//! Hot reload: does to the live objects what turned the old pack into the new one.

mod follow;
mod plans;
mod rebind;
#[cfg(feature = "dev")]
mod sources;
mod watch;

pub(crate) use rebind::rebind;
#[cfg(feature = "dev")]
pub use sources::pack_of_sources;
pub(crate) use watch::Newest;
pub use watch::PackWatcher;

use foldhash::{HashMap, HashSet};

use crate::spawn;
use crate::{Error, Host, Loss, Pack, PrefabRef, Report, Stage};
use follow::follow_source;
use plans::Before;
use plans::check_reloaded_keys;
use plans::decode_reloaded;
use plans::find_leaving;
use plans::plan_occurrence;

/// What a hot reload did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reloaded {
    /// Loaded scenes and spawned prefabs whose source had changed.
    pub updated: usize,
    /// Objects that it made.
    pub added: usize,
    /// Objects that it despawned.
    pub removed: usize,
    /// What it could not carry over: changes of the game's that gave way to the source's, and objects
    /// that it could not tell from their namesakes.
    pub report: Report,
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
                let is_alike = |next: &PrefabRef| {
                    let earlier = old.file().listings().iter().map(|listing| &*listing.name);
                    new.listed(next.index).is_scene() == listed.is_scene()
                        && new.file().is_plainly(next.index, listed.name(), earlier)
                };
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

pub(crate) fn reload_pack<H: Host>(
    stage: &mut Stage<H>,
    old: &Pack,
    new: &Pack,
) -> Result<Reloaded, Error> {
    if old == new || !stage.packs().contains(old) {
        spawn::add_pack(stage, new)?;
        return Ok(Reloaded::default());
    }
    spawn::check_pack(stage, new)?;
    stage.host.begin_reload(old, new)?;
    let reloaded = reload_objects(stage, old, new);
    stage.host.end_reload(reloaded.is_ok());
    reloaded
}

fn reload_objects<H: Host>(
    stage: &mut Stage<H>,
    old: &Pack,
    new: &Pack,
) -> Result<Reloaded, Error> {
    let retired = stage.ledger().packs.retired().iter();
    let earlier = retired
        .filter(|pack| pack.name() == new.name())
        .chain([old]);
    let succession = Succession::new(earlier, new);
    let mut report = report_orphans(stage, old, &succession)?;

    let mut befores = Vec::new();
    let mut plans = Vec::new();
    let occurrences = stage.occurrences(&|of| succession.has_changed(of.source))?;
    let lookups = occurrences
        .iter()
        .map(|occurrence| occurrence.entry().tables.lates.len())
        .sum();
    stage.with_names_indexed(lookups, |stage| {
        let mut first = 0;
        for occurrence in occurrences {
            let successor = succession.of(occurrence.source().reference());
            let successor = new.listed(successor.expect("it has changed").index);
            let (before, plan) =
                plan_occurrence(stage, &occurrence, successor, first, &mut report)?;
            first = plan.end_of_placeholders(&new.file().limits())?;
            befores.push(before);
            plans.push(plan);
        }
        Ok::<_, Error>(())
    })?;
    let leaving = find_leaving(stage, &mut befores, &plans, &mut report);
    check_reloaded_keys(stage, &befores, &plans, &leaving)?;
    decode_reloaded(stage, &befores, &mut plans, &leaving)?;

    // Nothing can fail from here on.
    let updated = plans.len();
    let added = plans.iter().map(|plan| plan.new_rows().count()).sum();
    keep_spare_arguments(stage, &mut befores);
    let ledger = stage.ledger_mut();
    for before in &befores {
        ledger
            .saving
            .set_unborn(before.plan.provenance(), HashSet::default());
    }
    ledger.replace_pack(old, new, &|source| succession.of(source));
    follow_source(stage, &mut befores, &mut plans, &leaving, &mut report);
    for before in befores {
        before.plan.recycle(stage);
    }
    for plan in plans {
        spawn::recycle(stage, plan);
    }
    Ok(Reloaded {
        updated,
        added,
        removed: leaving.len(),
        report,
    })
}

/// Keeps the arguments whose parameters the new bake lacks, for when the author undoes that.
fn keep_spare_arguments<H: Host>(stage: &mut Stage<H>, befores: &mut [Before]) {
    let mut spare = std::mem::take(&mut stage.ledger_mut().saving.spare_arguments);
    for before in befores {
        if let Some(root) = before.plan.provenance().root_guid {
            spare.insert(root, std::mem::take(&mut before.spare_arguments));
        }
    }
    spare.retain(|&root, arguments| !arguments.is_empty() && stage.by_guid(root).is_some());
    stage.ledger_mut().saving.spare_arguments = spare;
}

/// Reports, once each, the scenes and prefabs in the world that the new bake has dropped.
fn report_orphans<H: Host>(
    stage: &Stage<H>,
    old: &Pack,
    succession: &Succession,
) -> Result<Report, Error> {
    let is_dropped = |source| old.name_of(source).is_some() && succession.of(source).is_none();
    let mut report = Report::default();
    for occurrence in stage.occurrences(&|of| of.source.is_some_and(is_dropped))? {
        let loss = Loss {
            object: occurrence.source().name().to_owned(),
            problem:
                "the new bake does not have it, so its objects stay as they are until it is back"
                    .to_owned(),
            ..Loss::default()
        };
        if !report.losses.contains(&loss) {
            report.losses.push(loss);
        }
    }
    Ok(report)
}
