//! Spawning: reserve every handle, bind late references, decode whole columns, and only then
//! change the world.

mod arguments;
mod commit;
mod decode;
mod fate;
mod future;
mod late;
mod memory;
mod place;
mod placement;
mod plan;
mod prepare;
mod request;
mod scenes;
mod spawned;
mod stream;

pub(crate) use commit::{commit_plans, recycle, reserve_and_decode};
pub(crate) use fate::{Facts, Fate};
pub(crate) use late::{Surroundings, bind_lates};
pub(crate) use place::place_plan;
pub use placement::Placement;
pub use plan::Plan;
pub(crate) use prepare::Decoded;
pub use prepare::Prepared;
pub use request::{Asset, SceneCopy, Spawnable, With};
pub(crate) use scenes::{Existing, SceneLoad, leaving_with, load_scenes, refuse_arguments};
pub use spawned::{Found, Labelled, Labels, Spawned};
pub(crate) use stream::Streams;
pub use stream::{Hold, Loading};
pub(crate) use stream::{advance_streams, cancel_streams, start_stream};

use crate::arguments::Arguments;
use crate::pack::Listed;
use crate::state::Provenance;
use crate::{Error, Host, ObjectHandle, Pack, Stage};
use arguments::take_arguments;
use commit::commit_or_undo;

pub(crate) fn add_pack<H: Host>(stage: &mut Stage<H>, pack: &Pack) -> Result<(), Error> {
    check_pack(stage, pack)?;
    if !stage.packs().contains(pack) {
        let delivery = crate::data::Delivery::of(stage, pack)?;
        stage.ledger_mut().packs.add(pack);
        delivery.stock(stage, &[]);
    }
    Ok(())
}

/// Fails if this world cannot hold what a pack has.
pub(crate) fn check_pack<H: Host>(stage: &Stage<H>, pack: &Pack) -> Result<(), Error> {
    pack.bind(&|path| stage.host.reflected(path))?;
    stage.host.admit_pack(pack)
}

pub(crate) fn spawn_onto<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    root: ObjectHandle,
    asset: S,
    placement: Placement,
) -> Result<S::Objects, Error> {
    let (pack, index) = locate(stage, &asset)?;
    let listed = pack.listed(index);
    if listed.is_scene() {
        return Err(Error::NotAPrefab(listed.name().to_owned()));
    }
    spawn_prefab(stage, asset, listed, placement, Some(root))
}

pub(crate) fn spawn_prefab<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    mut asset: S,
    prefab: Listed<'_>,
    placement: Placement,
    root: Option<ObjectHandle>,
) -> Result<S::Objects, Error> {
    let scene = match placement.parent {
        Some(parent) => stage.scene_of(parent),
        None => stage.active_scene(),
    };
    let provenance = Provenance {
        root_guid: Some(stage.new_guid(|| prefab.lasting_name().identity())),
        scene,
        ..Provenance::default()
    };
    let mut plan = Plan::of_listed(&mut stage.ledger_mut().scratch, prefab, provenance, 0)?;
    take_arguments(stage, &mut plan, &asset)?;
    if stage.ledger().maker().get() != ObjectHandle::DEAD {
        keep_surviving_members(stage, &mut plan);
    }
    place_plan(stage, &mut plan, &placement)?;
    stage.check_keys(plan.new_keys(), &|_| false)?;
    if let Some(root) = root {
        plan.set_handle(plan.entry.tables.root, root);
    }
    let plans = std::slice::from_mut(&mut plan);
    reserve_and_decode(
        stage,
        plans,
        Surroundings::STABLE,
        &mut asset.take_decoded(),
    )?;
    commit_or_undo(stage, plans, &mut []);
    let objects = plan.objects();
    recycle(stage, plan);
    Ok(objects)
}

/// What a hook spawns has the same GUIDs each time, and the game may have carried off a member since.
fn keep_surviving_members<H: Host>(stage: &Stage<H>, plan: &mut Plan) {
    let entry = plan.entry.clone();
    for row in entry.rows().filter(|&row| row != entry.tables.root) {
        let facts = Facts {
            live: stage.by_guid(entry.guid(row, plan.provenance.root_guid)),
            is_out_of_reach: true,
            belongs: true,
            is_due: entry.parent(row).is_none_or(|parent| plan.is_new(parent)),
        };
        plan.follow_fate(row, facts.fate());
    }
}

/// Finds an entry, and checks that it has the labels that the caller's code expects.
pub(crate) fn locate<H: Host, S: Spawnable>(
    stage: &Stage<H>,
    asset: &S,
) -> Result<(Pack, u32), Error> {
    let listed = stage.ledger().packs.resolve(asset.asset())?;
    listed.expect_labels(S::Objects::LABELS)?;
    Ok((listed.pack.clone(), listed.index))
}
