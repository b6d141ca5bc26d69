//! Hot reload: does to the live objects what turned the old pack into the new one.

mod checks;
mod data;
mod edits;
mod follow;
mod layers;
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

use crate::data::Delivery;
use crate::state::Provenance;
use crate::{Error, Host, Loss, Pack, PrefabRef, Report, Stage};
use crate::{merge, spawn};
use checks::{check_reloaded_keys, decode_reloaded, find_leaving};
use follow::follow_source;
use layers::LayerChanges;
use plans::Plans;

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
    /// The names of the entries of data that are new, changed or gone, sorted.
    pub data: Vec<String>,
    /// What it could not carry over: changes of the game's that gave way to the source's, and objects
    /// that it could not tell from their namesakes.
    pub report: Report,
}

/// What becomes of the entries of a pack, and of its retired bakes, in a new bake.
struct Succession {
    /// By an entry's place. One that is gone, or that is another sort of thing by now, has none.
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
            for index in 0..old.file().count() {
                let listed = old.listed(index);
                let successor = new.file().successor(&listed.lasting_name());
                let is_alike = |next: &PrefabRef| {
                    let earlier = old.file().listings().iter().map(|listing| &*listing.name);
                    new.listed(next.index).sort() == listed.sort()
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
    let mut layers = LayerChanges::of(stage, &succession, new);
    let mut report = report_orphans(stage, old, &succession, &layers)?;
    let mut plans = plan_reload(stage, &succession, &layers, new, &mut report)?;
    let delivery = Delivery::of(stage, new)?;
    let changed = data::Changed::of(old, new, &succession, &mut report);
    let resources = data::read_resources(stage, &succession, &layers, new)?;
    let leaving = find_leaving(stage, &mut plans, &mut report);
    check_reloaded_keys(stage, &plans, &leaving)?;
    decode_reloaded(stage, &mut plans, &leaving)?;

    // Nothing can fail from here on.
    let updated = plans.baselines.len() + layers.added.len();
    let with_new_rows = plans.new.iter().filter(|plan| plan.has_new_rows());
    let added = with_new_rows.map(|plan| plan.new_rows().count()).sum();
    keep_spare_arguments(stage, &mut plans);
    let ledger = stage.ledger_mut();
    for baseline in &plans.baselines {
        ledger
            .saving
            .set_never_made(baseline.provenance(), HashSet::default());
    }
    ledger.replace_pack(old, new, &|source| succession.of(source));
    for layer in layers.added.drain(..) {
        ledger.scenes.add(layer);
    }
    delivery.stock(stage, &changed.entries);
    follow_source(stage, &mut plans, &leaving, &mut report);
    layers.close_dropped(stage);
    data::follow_resources(stage, resources, &mut report);
    for baseline in plans.baselines {
        baseline.recycle(stage);
    }
    for plan in plans.new {
        spawn::recycle(stage, plan);
    }
    merge::bind_awaited(stage);
    Ok(Reloaded {
        updated,
        added,
        removed: leaving.len(),
        data: changed.names,
        report,
    })
}

fn plan_reload<H: Host>(
    stage: &mut Stage<H>,
    succession: &Succession,
    layers: &LayerChanges,
    new: &Pack,
    report: &mut Report,
) -> Result<Plans, Error> {
    let mut occurrences = Vec::new();
    let mut lookups = 0;
    for occurrence in
        stage.occurrences(&|of| succession.has_changed(of.source) || layers.is_dropped(of.scene))?
    {
        lookups += occurrence.entry().tables.lates.len();
        let successor = succession
            .of(occurrence.source().reference())
            .filter(|_| !layers.is_dropped(occurrence.provenance.scene));
        occurrences.push((
            occurrence,
            successor.map(|successor| new.listed(successor.index)),
        ));
    }
    let added = layers
        .added
        .iter()
        .filter_map(|layer| Some((layer, new.listed(layer.source?.index))));
    let added: Vec<_> = added.collect();
    stage.with_names_indexed(lookups, |stage| {
        Plans::of(stage, &occurrences, &added, report)
    })
}

/// Keeps the arguments whose parameters the new bake lacks, for when the author undoes that.
fn keep_spare_arguments<H: Host>(stage: &mut Stage<H>, plans: &mut Plans) {
    let mut spare = std::mem::take(&mut stage.ledger_mut().saving.spare_arguments);
    for (edit, plan) in plans.edits.iter_mut().zip(&plans.new) {
        if let Some(root) = plan.provenance().root_guid {
            spare.insert(root, std::mem::take(&mut edit.spare_arguments));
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
    layers: &LayerChanges,
) -> Result<Report, Error> {
    let is_dropped = |source| old.name_of(source).is_some() && succession.of(source).is_none();
    let mut report = Report::default();
    let is_orphan =
        |of: &Provenance| of.source.is_some_and(is_dropped) && !layers.is_dropped(of.scene);
    for occurrence in stage.occurrences(&is_orphan)? {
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
