//! Loading scenes and layers.

use foldhash::HashSet;
use scenebake_core::format::Entry;

use super::commit::commit_or_undo;
use super::commit::recycle;
use super::commit::reserve_and_decode;
use super::place::place_plan;
use super::{Facts, Labelled, Placement, Plan, Spawnable, Surroundings};
use crate::pack::Listed;
use crate::state::{Provenance, Scene};
use crate::{Error, Host, ObjectHandle, Pack, Stage};

/// What a load does to the scenes that are loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Existing {
    Stay,
    Replaced,
}

/// Scenes that are to be loaded together.
pub(crate) struct SceneLoad {
    pub pack: Pack,
    /// The one that the game has named, and then its layers.
    pub entries: Vec<u32>,
    pub placement: Placement,
    pub existing: Existing,
}

/// Fails if the game has given a scene an argument.
pub(crate) fn refuse_arguments(listed: Listed<'_>, scene: &impl Spawnable) -> Result<(), Error> {
    let Some(parameter) = scene.first_argument() else {
        return Ok(());
    };
    let problem = "a scene has no parameters".to_owned();
    Err(Error::argument(
        listed.name().to_owned(),
        parameter.to_owned(),
        problem,
    ))
}

/// Loads scenes as their sources have them.
pub(crate) fn load_scenes<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    mut asset: S,
    load: &SceneLoad,
) -> Result<S::Objects, Error> {
    let leaving = leaving_with(stage, load.existing);
    let is_leaving = &|object| leaving.contains(&object);
    let mut plans = plan_scenes(stage, load, &|_, object| is_leaving(object))?;
    stage.check_keys(plans.iter().flat_map(Plan::new_keys), is_leaving)?;
    let surroundings = Surroundings {
        is_leaving,
        ..Surroundings::STABLE
    };
    reserve_and_decode(stage, &mut plans, surroundings, &mut asset.take_decoded())?;
    Ok(commit_scenes(stage, plans, &mut [], load))
}

/// The objects that a load takes away.
pub(crate) fn leaving_with<H: Host>(stage: &Stage<H>, existing: Existing) -> HashSet<ObjectHandle> {
    match existing {
        Existing::Stay => HashSet::default(),
        Existing::Replaced => stage
            .recorded()
            .filter(|&object| !outlives_scene(stage, object))
            .collect(),
    }
}

/// The part of a load that cannot fail. `built` is what a stream has built of each plan.
pub(super) fn commit_scenes<H: Host, Objects: Labelled>(
    stage: &mut Stage<H>,
    mut plans: Vec<Plan>,
    built: &mut [H::Built],
    load: &SceneLoad,
) -> Objects {
    if load.existing == Existing::Replaced {
        stage.unload_all();
    }
    for plan in &plans {
        let id = plan
            .provenance
            .scene
            .expect("a scene is planned with an id");
        let ledger = stage.ledger_mut();
        ledger
            .saving
            .set_never_made(&plan.provenance, HashSet::default());
        let source = plan
            .provenance
            .source
            .expect("a scene is an entry of a pack");
        ledger.scenes.add(Scene::of(
            id,
            load.pack.listed(source.index),
            load.placement,
        ));
    }
    commit_or_undo(stage, &mut plans, built);
    let objects = plans[0].objects();
    for plan in plans {
        recycle(stage, plan);
    }
    objects
}

/// A plan for each entry but the layers that stay loaded.
pub(super) fn plan_scenes<H: Host>(
    stage: &mut Stage<H>,
    load: &SceneLoad,
    is_leaving: &dyn Fn(&Stage<H>, ObjectHandle) -> bool,
) -> Result<Vec<Plan>, Error> {
    let SceneLoad {
        pack,
        entries,
        placement,
        existing,
    } = load;
    let mut plans = Vec::new();
    let mut first = 0;
    let mut is_again = false;
    for &index in entries {
        let listed = pack.listed(index);
        let scenes = &stage.ledger().scenes;
        let loaded = scenes
            .with_source(listed.reference())
            .filter(|_| *existing == Existing::Stay);
        // An emptied layer comes back only with an emptied scene that lists it.
        if plans.is_empty() {
            is_again = loaded.is_some();
        }
        if loaded.is_some() && !(is_again && is_emptied(stage, listed.entry()?)) {
            if plans.is_empty() {
                return Err(Error::AlreadyLoaded(listed.name().to_owned()));
            }
            continue;
        }
        let ledger = stage.ledger_mut();
        let provenance = Provenance {
            scene: Some(loaded.unwrap_or_else(|| ledger.scenes.new_id())),
            ..Provenance::default()
        };
        let mut plan = Plan::of_listed(&mut ledger.scratch, listed, provenance, first)?;
        first = plan.end_of_placeholders(&pack.file().limits())?;
        plan.resources = crate::resources::read(stage, listed)?;
        keep_survivors(stage, &mut plan, &|object| is_leaving(stage, object));
        place_plan(stage, &mut plan, placement)?;
        plans.push(plan);
    }
    Ok(plans)
}

/// Whether all that a scene made is gone again, but for what is persistent. An engine does that by
/// itself, as when a state ends.
fn is_emptied<H: Host>(stage: &Stage<H>, entry: &Entry) -> bool {
    let mut is_any_gone = false;
    for row in entry.rows() {
        let mut alive = stage.all_with_guid(entry.guid(row, None)).peekable();
        is_any_gone |= alive.peek().is_none();
        if alive.any(|object| !outlives_scene(stage, object)) {
            return false;
        }
    }
    is_any_gone
}

pub(super) fn outlives_scene<H: Host>(stage: &Stage<H>, object: ObjectHandle) -> bool {
    stage.top_details(object).is_none_or(|top| top.persistent)
}

/// Uses the objects that are still alive from an earlier load, so that none is there twice.
fn keep_survivors<H: Host>(
    stage: &Stage<H>,
    plan: &mut Plan,
    is_leaving: &dyn Fn(ObjectHandle) -> bool,
) {
    let objects = &stage.ledger().objects;
    let entry = plan.entry.clone();
    let source = plan.provenance.source;
    if !stage.may_have_survivors(source, &entry, None) {
        return;
    }
    let may_be_earlier_load = |other: &Provenance| other.source.is_none() || other.source == source;
    for row in entry.rows() {
        let goes_with_parent = entry.parent(row).is_some_and(|parent| !plan.is_new(parent));
        // Otherwise the GUID is a UUID that another scene states too.
        let is_same = |object| {
            goes_with_parent
                || entry.header(row).persistent
                || objects
                    .row_of(object)
                    .is_some_and(|other| may_be_earlier_load(other.cohort.provenance()))
        };
        let mut candidates = stage.all_with_guid(entry.guid(row, None));
        let facts = Facts {
            live: candidates.find(|&object| is_same(object) && !is_leaving(object)),
            is_out_of_reach: true,
            belongs: true,
            is_due: !goes_with_parent,
        };
        plan.follow_fate(row, facts.fate());
    }
}
