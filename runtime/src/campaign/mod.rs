//! Scenes that come and go: those that leave are remembered if the game wants that, those that come
//! are as they were left, and references between them wait.

mod leaving;

pub(crate) use leaving::{unload_layer, unload_scene};

use scenebake_core::sorting;

use crate::save::Arrival;
use crate::spawn::{Existing, Labelled, SceneLoad};
use crate::state::Remembered;
use crate::{
    Error, Host, Labels, Pack, Placement, Save, SceneId, Spawnable, Stage, merge, save, spawn,
};

pub(crate) fn spawn_at<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    asset: S,
    placement: Placement,
) -> Result<S::Objects, Error> {
    let (pack, index) = spawn::locate(stage, &asset)?;
    let listed = pack.listed(index);
    if !listed.is_scene() {
        return spawn::spawn_prefab(stage, asset, listed, placement, None);
    }
    let entries = pack.file().with_layers(index);
    load_at_once(
        stage,
        asset,
        &SceneLoad {
            pack,
            entries,
            placement,
            existing: Existing::Stay,
        },
    )
}

pub(crate) fn load_layer<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    layer: S,
) -> Result<S::Objects, Error> {
    let (pack, index) = locate_scene(stage, &layer)?;
    let load = SceneLoad {
        pack,
        entries: vec![index],
        placement: Placement::default(),
        existing: Existing::Stay,
    };
    load_at_once(stage, layer, &load)
}

pub(crate) fn change_scene<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    scene: S,
) -> Result<S::Objects, Error> {
    let (pack, index) = locate_scene(stage, &scene)?;
    let entries = pack.file().with_layers(index);
    let load = SceneLoad {
        pack,
        entries,
        placement: Placement::default(),
        existing: Existing::Replaced,
    };
    load_at_once(stage, scene, &load)
}

fn locate_scene<H: Host>(stage: &Stage<H>, scene: &impl Spawnable) -> Result<(Pack, u32), Error> {
    let (pack, index) = spawn::locate(stage, scene)?;
    pack.listed(index).expect_scene()?;
    Ok((pack, index))
}

fn load_at_once<H: Host, S: Spawnable>(
    stage: &mut Stage<H>,
    scene: S,
    load: &SceneLoad,
) -> Result<S::Objects, Error> {
    spawn::refuse_arguments(load.pack.listed(load.entries[0]), &scene)?;
    let from_sources = |stage: &mut Stage<H>| spawn::load_scenes(stage, scene, load).map(Some);
    let objects = arrive(stage, load, from_sources, |labels| {
        S::Objects::collect(&labels.found())
    })?;
    Ok(objects.expect("only a stream has to start again"))
}

/// Makes what a stream has built appear, or gives `None` to start again.
type Commit<'a, H> = &'a mut dyn FnMut(&mut Stage<H>) -> Result<Option<Labels>, Error>;

/// The last step of a stream.
pub(crate) fn end_stream<H: Host>(
    stage: &mut Stage<H>,
    load: &SceneLoad,
    commit: Commit<'_, H>,
) -> Result<Option<Labels>, Error> {
    arrive(stage, load, commit, std::convert::identity)
}

/// Brings scenes: from memory if any is remembered, and else by `from_sources`. If nothing comes,
/// nothing has changed.
fn arrive<H: Host, Objects>(
    stage: &mut Stage<H>,
    load: &SceneLoad,
    from_sources: impl FnOnce(&mut Stage<H>) -> Result<Option<Objects>, Error>,
    collect: impl FnOnce(Labels) -> Objects,
) -> Result<Option<Objects>, Error> {
    let mut earlier = None;
    if load.existing == Existing::Replaced {
        earlier = Some(stage.ledger().memory.all().to_vec());
        leaving::prepare_change(stage)?;
    }
    let arrived = if is_remembered(stage, load) {
        bring_back(stage, load).map(|labels| Some(collect(labels)))
    } else {
        from_sources(stage)
    };
    if let Some(earlier) = earlier.filter(|_| !matches!(arrived, Ok(Some(_)))) {
        stage.ledger_mut().memory.replace(earlier);
    }
    merge::bind_awaited(stage);
    arrived
}

/// Whether a load takes anything from memory. That of a scene which is loaded fails, or fills it anew.
fn is_remembered<H: Host>(stage: &Stage<H>, load: &SceneLoad) -> bool {
    let (ledger, file) = (stage.ledger(), load.pack.file());
    let is_loaded = ledger
        .scenes
        .with_source(file.reference(load.entries[0]))
        .is_some();
    (load.existing == Existing::Replaced || !is_loaded)
        && load
            .entries
            .iter()
            .any(|&entry| ledger.memory.has(&ledger.packs, file.reference(entry)))
}

fn bring_back<H: Host>(stage: &mut Stage<H>, load: &SceneLoad) -> Result<Labels, Error> {
    if let Some(parent) = load.placement.parent {
        stage.alive(parent)?;
    }
    let (ledger, file) = (stage.ledger(), load.pack.file());
    let is_absent = |&entry: &u32| {
        load.existing == Existing::Replaced
            || ledger.scenes.with_source(file.reference(entry)).is_none()
    };
    let absent: Vec<_> = load.entries.iter().copied().filter(is_absent).collect();
    let mut fresh = absent.clone();
    fresh.retain(|&entry| !ledger.memory.has(&ledger.packs, file.reference(entry)));

    let mut saves = Vec::new();
    for kept in ledger.memory.all() {
        let number_of = |&entry: &u32| kept.number_of(&ledger.packs, file.reference(entry));
        let numbers: Vec<_> = absent.iter().filter_map(number_of).collect();
        if !numbers.is_empty() {
            saves.push((
                number_of(&load.entries[0]).is_some(),
                kept.save.clone(),
                numbers,
            ));
        }
    }
    // The scene that the game has named comes last, so that its spawn is complete with it.
    sorting::by_key(&mut saves, |&(is_named, ..)| is_named);

    let mut named = None;
    for (place, (_, save, numbers)) in saves.iter().enumerate() {
        let arrival = Arrival {
            load,
            existing: if place == 0 {
                load.existing
            } else {
                Existing::Stay
            },
            fresh: if place + 1 == saves.len() {
                &fresh
            } else {
                &[]
            },
        };
        let (mut report, labels) = save::bring_back(stage, save, numbers, &arrival)?;
        stage
            .ledger_mut()
            .memory
            .report
            .losses
            .append(&mut report.losses);
        named = labels;
    }

    let scene_of = |&entry: &u32| stage.ledger().scenes.with_source(file.reference(entry));
    let arrived: Vec<_> = absent.iter().filter_map(scene_of).collect();
    put_in_order(stage, &arrived);
    for scene in arrived {
        put_under_parent(stage, scene, load.placement);
    }
    named.ok_or_else(|| Error::damaged("a remembered save lacks its scene"))
}

/// Scenes that come from several saves get the order that a plain load gives them.
fn put_in_order<H: Host>(stage: &mut Stage<H>, scenes: &[SceneId]) {
    let mut as_they_came = scenes.to_vec();
    stage.ledger().scenes.sort(&mut as_they_came);
    for &layer in scenes.iter().skip(1).filter(|_| as_they_came != scenes) {
        stage.ledger_mut().scenes.move_to_end(layer);
        let mut tops = stage.tops_of(&[layer]);
        stage.sort_tops(&mut tops);
        for top in tops {
            merge::make_last_top(stage, top);
        }
    }
}

fn put_under_parent<H: Host>(stage: &mut Stage<H>, scene: SceneId, placement: Placement) {
    let Some(parent) = placement.parent else {
        return;
    };
    stage.ledger_mut().scenes.set_placement(scene, placement);
    let mut tops = stage.tops_of(&[scene]);
    stage.sort_tops(&mut tops);
    for top in tops {
        // It fails only if a hook has despawned one of the two, or has put the parent below it.
        let _ = stage.set_parent(top, parent);
    }
}

pub(crate) fn forget_scene<H: Host>(
    stage: &mut Stage<H>,
    scene: &impl Spawnable,
) -> Result<(), Error> {
    let (pack, index) = locate_scene(stage, scene)?;
    let ledger = stage.ledger_mut();
    for entry in pack.file().with_layers(index) {
        ledger
            .memory
            .forget(&ledger.packs, pack.file().reference(entry));
    }
    Ok(())
}

pub(crate) fn remember_save<H: Host>(stage: &mut Stage<H>, save: &Save) -> Result<(), Error> {
    save.expect_scenes()?;
    let ledger = stage.ledger_mut();
    let is_unloaded = |(_, name): &(u32, _)| {
        let source = ledger.packs.recall_source(name);
        source.is_none_or(|source| ledger.scenes.with_source(source.reference()).is_none())
    };
    let scenes: Vec<_> = save.sources().filter(is_unloaded).collect();
    if scenes.is_empty()
        && let Some(name) = save.scenes().next()
    {
        return Err(Error::AlreadyLoaded(name.to_owned()));
    }
    ledger.memory.add(
        &ledger.packs,
        Remembered {
            save: save.clone(),
            scenes,
        },
    );
    Ok(())
}
