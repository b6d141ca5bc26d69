//! Puts a snapshot into a world: loading a save, applying one to a level, bringing back a remembered
//! scene, and cloning.

mod ahead;
mod arguments;
mod components;
mod keys;
mod losses;
mod matching;
mod merging;
mod migrate;
mod migrate_objects;
mod origins;
mod planning;
mod records;
mod relationships;
mod resources;
mod scenes;
mod sources;
mod state;
mod turns;

use foldhash::HashSet;
pub(super) use losses::Losses;
use planning::plan_restoration;
use scenebake_core::assets::SharedAsset;
use scenebake_core::format::{SavedAsset, Scope, Snapshot, Unbound};
use turns::Turns;

use super::capture::{capture_part, with_members};
use super::survey::Extent;
use crate::spawn::{Existing, SceneLoad};
use crate::state::Remembered;
use crate::{Error, Host, Labels, Limits, Loss, ObjectHandle, Report, Save, Stage, merge};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Load,
    Apply,
    Clone,
}

/// A load of scenes, of which a save has some.
pub(crate) struct Arrival<'a> {
    pub load: &'a SceneLoad,
    /// What this save does to the loaded scenes. A load may take several saves.
    pub existing: Existing,
    /// The entries that come along as their sources have them.
    pub fresh: &'a [u32],
}

/// What is asked of a restore.
#[derive(Clone, Copy)]
struct Request<'a> {
    mode: Mode,
    /// The numbers of the saved scenes that it leaves as they are, or unloaded.
    left_out: &'a [u32],
    arrival: Option<&'a Arrival<'a>>,
}

impl Request<'_> {
    fn replaces_scenes(&self) -> bool {
        self.arrival
            .is_some_and(|arrival| arrival.existing == Existing::Replaced)
    }
}

/// What a restore did.
struct Restored {
    report: Report,
    /// By row.
    handles: Vec<ObjectHandle>,
    /// For an arrival: the objects of the scene that the game has named, if this has brought it.
    labels: Option<Labels>,
}

pub(crate) fn load_save<H: Host>(stage: &mut Stage<H>, save: &Save) -> Result<Report, Error> {
    restore_on_request(stage, save, Mode::Load)
}

pub(crate) fn apply_save<H: Host>(stage: &mut Stage<H>, save: &Save) -> Result<Report, Error> {
    restore_on_request(stage, save, Mode::Apply)
}

fn restore_on_request<H: Host>(
    stage: &mut Stage<H>,
    save: &Save,
    mode: Mode,
) -> Result<Report, Error> {
    let left_out = scenes::outliving_layers(stage, save);
    let request = Request {
        mode,
        left_out: &left_out,
        arrival: None,
    };
    Ok(restore_save(stage, save, request)?.report)
}

/// Loads the scenes of a save that have these numbers.
pub(crate) fn bring_back<H: Host>(
    stage: &mut Stage<H>,
    save: &Save,
    scenes: &[u32],
    arrival: &Arrival<'_>,
) -> Result<(Report, Option<Labels>), Error> {
    let all = 0..save.scenes().count() as u32;
    let left_out: Vec<_> = all.filter(|number| !scenes.contains(number)).collect();
    let request = Request {
        mode: Mode::Load,
        left_out: &left_out,
        arrival: Some(arrival),
    };
    let restored = restore_save(stage, save, request)?;
    Ok((restored.report, restored.labels))
}

fn restore_save<H: Host>(
    stage: &mut Stage<H>,
    save: &Save,
    request: Request<'_>,
) -> Result<Restored, Error> {
    let snapshot = save.snapshot()?;
    let remembered = open_remembered(snapshot)?;
    let assets = snapshot.assets(&Unbound)?;
    // On a platform without randomness, the run that made a save had this one's fresh GUIDs.
    if cfg!(target_family = "wasm") {
        stage.ledger_mut().objects.avoid_guids_of(save.mark());
    }
    let (_held, mut lost_assets) = remake_assets(stage, &assets);
    let mut restored = restore_in_turns(stage, snapshot, request)?;
    restored.report.losses.append(&mut lost_assets);

    if snapshot.head.scope == Scope::World {
        stage.ledger_mut().memory.replace(remembered);
        stage.host.reset_assets(&assets);
    }
    let ledger = stage.ledger_mut();
    ledger.memory.retain(|name| {
        let source = ledger.packs.recall_source(name);
        source.is_none_or(|source| ledger.scenes.with_source(source.reference()).is_none())
    });
    merge::bind_awaited(stage);
    Ok(restored)
}

fn open_remembered(snapshot: &Snapshot) -> Result<Vec<Remembered>, Error> {
    let mut all = Vec::new();
    for kept in &snapshot.head.history.remembered {
        let save = Save::with_limits(kept.file.clone(), snapshot.limits)?;
        save.expect_scenes()
            .map_err(|_| Error::damaged("a remembered scene is another kind of save"))?;
        let scenes = save
            .sources()
            .filter(|(number, _)| kept.scenes.contains(number))
            .collect();
        all.push(Remembered { save, scenes });
    }
    Ok(all)
}

/// The assets live until their handles have been decoded, as long as the first result does.
fn remake_assets<H: Host>(
    stage: &mut Stage<H>,
    assets: &[SavedAsset],
) -> (Vec<SharedAsset>, Vec<Loss>) {
    let (mut held, mut losses) = (Vec::new(), Vec::new());
    for asset in assets {
        match stage.host.remake_asset(asset) {
            Ok(asset) => held.push(asset),
            Err(why) => losses.push(Loss {
                object: asset.type_path.clone(),
                problem: format!("this asset cannot be made again: {why}"),
                ..Loss::default()
            }),
        }
    }
    (held, losses)
}

/// Only the first turn can fail. It is the only one, unless hooks have spawned some of the objects.
fn restore_in_turns<H: Host>(
    stage: &mut Stage<H>,
    snapshot: &Snapshot,
    request: Request<'_>,
) -> Result<Restored, Error> {
    let mut turns = Turns::default();
    let mut restored =
        plan_restoration(stage, snapshot, request, &mut turns)?.finish(stage, &turns);
    let arrival = request.arrival.map(|arrival| Arrival {
        load: arrival.load,
        existing: Existing::Stay,
        fresh: &[],
    });
    let request = Request {
        arrival: arrival.as_ref(),
        ..request
    };
    while turns.go_on() {
        let later = match plan_restoration(stage, snapshot, request, &mut turns) {
            Ok(restoration) => restoration.finish(stage, &turns).report.losses,
            Err(error) => vec![Loss {
                problem: format!("what hooks had spawned is not restored: {error}"),
                ..Loss::default()
            }],
        };
        let known: HashSet<_> = restored.report.losses.iter().cloned().collect();
        restored
            .report
            .losses
            .extend(later.into_iter().filter(|loss| !known.contains(loss)));
    }
    Ok(restored)
}

pub(crate) fn clone_subtree<H: Host>(
    stage: &mut Stage<H>,
    object: impl Into<ObjectHandle>,
) -> Result<ObjectHandle, Error> {
    let object = stage.alive(object)?;
    let guid = stage.adopt(object)?;
    let captured = capture_part(stage, &with_members(stage, vec![object]), Extent::Clone)?;
    let snapshot = Snapshot::new(captured.parts, &Limits::default())?;
    let row = snapshot
        .entry
        .guids()
        .iter()
        .position(|&saved| saved == guid);
    let row = row.ok_or(Error::StaleHandle(object))?;
    let request = Request {
        mode: Mode::Clone,
        left_out: &[],
        arrival: None,
    };
    Ok(restore_in_turns(stage, &snapshot, request)?.handles[row])
}
