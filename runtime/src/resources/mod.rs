//! The resources that scenes set. The scene that was loaded last has its way, and each keeps what it has displaced.

mod slots;

use foldhash::HashMap;
use scenebake_core::index::Row;
pub(crate) use slots::Slot;

use crate::merge::redirected;
use crate::pack::Listed;
use crate::registry::Registration;
use crate::state::Provenance;
use crate::{AnyComponent, Error, Host, Loss, ObjectHandle, Report, SceneId, Stage, View};

/// The resources that a scene states.
pub(crate) type Given = Vec<Box<dyn AnyComponent>>;

#[derive(Default)]
pub(crate) struct Claims {
    /// The resources that no engine holds, by the indices of their types.
    kept: HashMap<usize, Box<dyn AnyComponent>>,
    /// Of those for one type, the last has the world's value, and each other has what the next has displaced.
    all: Vec<Claim>,
}

/// One resource of a loaded scene.
pub(crate) struct Claim {
    pub scene: SceneId,
    /// What the scene's source states.
    pub given: Box<dyn AnyComponent>,
    displaced: Slot,
}

impl Claims {
    pub fn all(&self) -> &[Claim] {
        &self.all
    }

    pub fn find(&self, scene: SceneId, ty: &Registration) -> Option<usize> {
        self.all
            .iter()
            .position(|claim| claim.scene == scene && claim.given.component_type() == ty)
    }

    /// The first claim for a type from a place on.
    fn next_for(&self, ty: &Registration, from: usize) -> Option<usize> {
        (from..self.all.len()).find(|&place| self.all[place].given.component_type() == ty)
    }
}

/// Decodes the resources of a scene. Its references are placeholders for rows.
pub(crate) fn read<H: Host>(stage: &mut Stage<H>, scene: Listed<'_>) -> Result<Given, Error> {
    let mut given = Given::new();
    if scene.pack.file().resources().is_empty() {
        return Ok(given);
    }
    let (entry, mut rows) = (scene.entry()?, Vec::new());
    for resource in &entry.tables.resources {
        let ty = scene.pack.resource_type(entry.ty(resource.ty));
        let ty = ty.filter(|&ty| given.iter().all(|other| other.component_type() != ty));
        let ty = ty.ok_or_else(|| {
            Error::damaged("a scene sets a resource twice, or something that is none")
        })?;
        if ty.has_references() && rows.is_empty() {
            rows.extend((0..entry.row_count()).map(ObjectHandle::placeholder));
        }
        given.push(
            entry.read_alone(resource, &rows, &stage.host.assets(), |reader| {
                ty.read(reader)
            })?,
        );
    }
    Ok(given)
}

/// Gives what was [read] the objects of its rows.
pub(crate) fn bind(given: &mut Given, mut object_of: impl FnMut(Row) -> ObjectHandle) {
    let mut map = |handle: ObjectHandle| {
        handle
            .placeholder_number()
            .map_or(handle, |row| object_of(Row::at(row)))
    };
    for value in given {
        if let Some(bound) = redirected(&**value, &mut map) {
            *value = bound;
        }
    }
}

/// Like [`bind`], with the objects that a loaded scene has by now.
pub(crate) fn bind_by_guid<H: Host>(
    stage: &mut Stage<H>,
    given: &mut Given,
    scene: SceneId,
    source: Listed<'_>,
) {
    let provenance = Provenance {
        source: Some(source.reference()),
        scene: Some(scene),
        ..Provenance::default()
    };
    bind(given, |row| {
        let guid = source.entry().map(|entry| entry.guid(row, None));
        let object = guid.ok().and_then(|guid| {
            // In the middle of a load, the engine may not have made it yet.
            for object in Vec::from_iter(stage.ledger().objects.with_guid(guid)) {
                stage.host.make_early(object);
            }
            stage.object_of(&provenance, guid, |_| true)
        });
        object.unwrap_or(ObjectHandle::gone(row.get()))
    });
}

/// Gives the world a scene's resources, whatever has become of them since an earlier load.
pub(crate) fn set<H: Host>(stage: &mut Stage<H>, scene: SceneId, given: Given) {
    for given in given {
        match stage.ledger().resources.find(scene, given.component_type()) {
            Some(place) => {
                replace(stage, place, given.duplicate().ok());
                stage.ledger_mut().resources.all[place].given = given;
            }
            None => claim(stage, stage.ledger().resources.all.len(), scene, given),
        }
    }
}

fn claim<H: Host>(
    stage: &mut Stage<H>,
    place: usize,
    scene: SceneId,
    given: Box<dyn AnyComponent>,
) {
    // The world gets what was decoded, as a copy has lost the rolls of its skipped fields.
    let baseline = given
        .duplicate()
        .expect("a value that has just been read can be written");
    stage.ledger_mut().resources.all.insert(
        place,
        Claim {
            scene,
            given: baseline,
            displaced: None,
        },
    );
    stage.ledger_mut().resources.all[place].displaced = replace(stage, place, Some(given));
}

/// Gives the resource of a claim another value, and returns the one that it had.
pub(crate) fn replace<H: Host>(stage: &mut Stage<H>, place: usize, new: Slot) -> Slot {
    let claims = &mut stage.ledger_mut().resources;
    let ty = claims.all[place].given.component_type();
    match claims.next_for(ty, place + 1) {
        Some(next) => std::mem::replace(&mut claims.all[next].displaced, new),
        None => slots::swap(stage, ty, new),
    }
}

/// A copy of what the resource of a claim is by now.
pub(crate) fn current<H: View>(stage: &Stage<H>, place: usize) -> Result<Slot, Error> {
    let claims = &stage.ledger().resources;
    let ty = claims.all[place].given.component_type();
    match claims.next_for(ty, place + 1) {
        Some(next) => claims.all[next]
            .displaced
            .as_ref()
            .map(|value| value.duplicate())
            .transpose(),
        None => slots::copy(stage, ty),
    }
}

/// Does to the resource of a claim what turns `old` into `new`. It keeps the fields that are not stored.
pub(crate) fn follow<H: Host>(
    stage: &mut Stage<H>,
    place: usize,
    old: &dyn AnyComponent,
    new: &mut dyn AnyComponent,
) {
    // With a stand-in meanwhile, the engine does not see it go and come.
    if let Ok(Some(stand_in)) = current(stage, place)
        && let Some(mut live) = replace(stage, place, Some(stand_in))
    {
        live.follow_erased(old, new);
        replace(stage, place, Some(live));
    }
}

/// Gives up the claims that `goes` accepts. Each resource is then what it would be without them.
pub(crate) fn release<H: Host>(stage: &mut Stage<H>, goes: impl Fn(&Stage<H>, &Claim) -> bool) {
    while let Some(place) = stage
        .ledger()
        .resources
        .all
        .iter()
        .rposition(|claim| goes(stage, claim))
    {
        let claims = &mut stage.ledger_mut().resources;
        let Claim {
            given, displaced, ..
        } = claims.all.remove(place);
        match claims.next_for(given.component_type(), place) {
            Some(next) => claims.all[next].displaced = displaced,
            None => _ = slots::swap(stage, given.component_type(), displaced),
        }
    }
}

/// Gives up the claims of the scenes that are no longer loaded.
pub(crate) fn release_unloaded<H: Host>(stage: &mut Stage<H>) {
    release(stage, |stage, claim| {
        stage.ledger().scenes.get(claim.scene).is_none()
    });
}

/// Carries into the world what a new bake has changed of a scene's resources.
pub(crate) fn reload<H: Host>(
    stage: &mut Stage<H>,
    scene: SceneId,
    given: Given,
    report: &mut Report,
) {
    let is_stated = |claim: &Claim| {
        given
            .iter()
            .any(|new| new.component_type() == claim.given.component_type())
    };
    release(stage, |_, claim| claim.scene == scene && !is_stated(claim));
    for mut new in given {
        let Some(place) = stage.ledger().resources.find(scene, new.component_type()) else {
            let scenes = stage.scenes();
            let later = scenes
                .split(|&other| other == scene)
                .nth(1)
                .unwrap_or_default();
            let all = &stage.ledger().resources.all;
            let place = all
                .iter()
                .position(|claim| later.contains(&claim.scene))
                .unwrap_or(all.len());
            claim(stage, place, scene, new);
            continue;
        };
        let Ok(baseline) = new.duplicate() else {
            continue;
        };
        let old = std::mem::replace(&mut stage.ledger_mut().resources.all[place].given, baseline);
        if !old.differs(&*new) {
            continue;
        }
        if has_conflict(stage, place, &*old, &*new) == Some(true) {
            let loss = Loss {
                object: stage.scene_name(scene).unwrap_or_default().to_owned(),
                problem:
                    "the game had changed this resource, and the source's change has replaced that"
                        .to_owned(),
                ..Loss::default()
            };
            report.losses.push(loss.of(new.type_name(), ""));
        }
        follow(stage, place, &*old, &mut *new);
    }
}

/// Whether the game and the source have changed one field in different ways, so that it matters which comes last.
fn has_conflict<H: View>(
    stage: &Stage<H>,
    place: usize,
    old: &dyn AnyComponent,
    new: &dyn AnyComponent,
) -> Option<bool> {
    let mut live = current(stage, place).ok()??;
    let mut game_last = new.duplicate().ok()?;
    game_last.follow_erased(old, &mut *live.duplicate().ok()?);
    live.follow_erased(old, &mut *new.duplicate().ok()?);
    Some(live.differs(&*game_last))
}

/// The claims whose resources can refer to objects, each with a copy of its value.
pub(crate) fn referring<H: View>(stage: &Stage<H>) -> Vec<(usize, Box<dyn AnyComponent>)> {
    let claims = stage.ledger().resources.all.iter().enumerate();
    let referring = claims.filter(|(_, claim)| claim.given.component_type().has_references());
    referring
        .filter_map(|(place, _)| Some((place, current(stage, place).ok()??)))
        .collect()
}
