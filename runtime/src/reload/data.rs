//! What a hot reload does beside objects: to data, and to the resources of scenes.

use foldhash::HashSet;

use scenebake_core::sorting;

use super::Succession;
use super::layers::LayerChanges;
use crate::pack::Listed;
use crate::resources::{self, Given};
use crate::{Error, Host, Loss, Pack, PrefabRef, Report, SceneId, Stage};

/// The entries of data that differ between two bakes.
#[derive(Default)]
pub(super) struct Changed {
    /// Those whose values are to be decoded anew.
    pub entries: Vec<PrefabRef>,
    pub names: Vec<String>,
}

impl Changed {
    pub fn of(old: &Pack, new: &Pack, succession: &Succession, report: &mut Report) -> Self {
        let (mut changed, mut unchanged) = (Self::default(), HashSet::default());
        for was in data_in(old) {
            match succession.of(was.reference()) {
                Some(is) if is == was.reference() && !succession.has_changed(Some(is)) => {
                    _ = unchanged.insert(is);
                }
                Some(_) => changed.entries.push(was.reference()),
                None => {
                    let problem = "the new bake does not have it, so what refers to it reads its old value until it is back";
                    report.losses.push(Loss {
                        object: was.name().to_owned(),
                        problem: problem.to_owned(),
                        ..Loss::default()
                    });
                    changed.names.push(was.name().to_owned());
                }
            }
        }
        for is in data_in(new).filter(|is| !unchanged.contains(&is.reference())) {
            changed.entries.push(is.reference());
            changed.names.push(is.name().to_owned());
        }
        sorting::ascending(&mut changed.names);
        changed.names.dedup();
        changed
    }
}

fn data_in(pack: &Pack) -> impl Iterator<Item = Listed<'_>> {
    let all = (0..pack.entries().len() as u32).map(|index| pack.listed(index));
    all.filter(|listed| listed.reference().is_data())
}

/// The resources that the new bake gives the scenes that it changes or adds.
pub(super) fn read_resources<'p, H: Host>(
    stage: &mut Stage<H>,
    succession: &Succession,
    layers: &LayerChanges,
    new: &'p Pack,
) -> Result<Vec<(SceneId, Listed<'p>, Given)>, Error> {
    let changed =
        stage.ledger().scenes.all().filter(|scene| {
            succession.has_changed(scene.source) && !layers.is_dropped(Some(scene.id))
        });
    let mut scenes: Vec<_> = changed
        .filter_map(|scene| Some((scene.id, succession.of(scene.source?)?)))
        .collect();
    scenes.extend(
        layers
            .added
            .iter()
            .filter_map(|layer| Some((layer.id, layer.source?))),
    );
    let mut all = Vec::new();
    for (scene, source) in scenes {
        let source = new.listed(source.index);
        all.push((scene, source, resources::read(stage, source)?));
    }
    Ok(all)
}

/// The objects are as the new bake has them by now.
pub(super) fn follow_resources<H: Host>(
    stage: &mut Stage<H>,
    all: Vec<(SceneId, Listed<'_>, Given)>,
    report: &mut Report,
) {
    for (scene, source, mut given) in all {
        resources::bind_by_guid(stage, &mut given, scene, source);
        resources::reload(stage, scene, given, report);
    }
    resources::release_unloaded(stage);
}
