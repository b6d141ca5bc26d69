//! Notes what a save of changes must know of its sources, to be loaded after they have changed.

use foldhash::HashSet;
use scenebake_core::format::{History, Listing, NestedScene, Properties, SavedVariant};

use super::survey::{Extent, Survey};
use crate::merge::Baseline;
use crate::query::Occurrence;
use crate::state::Scene;
use crate::{ObjectHandle, Stage, Transform, View};

/// All but the variants, which are noted as their sources are decoded.
pub(super) fn history_of<H: View>(stage: &Stage<H>, survey: &Survey) -> History {
    let ledger = stage.ledger();
    let mut history = History::default();
    let scenes = || survey.scenes.iter().filter_map(|&id| ledger.scenes.get(id));
    let mut known: HashSet<_> = scenes().filter_map(|scene| scene.source).collect();
    for (number, scene) in (0..).zip(scenes()) {
        if let Some(source) = scene.source.and_then(|source| ledger.packs.source(source)) {
            let file = source.pack.file();
            for &layer in &file.listing(source.index).layers {
                if known.insert(file.reference(layer)) {
                    history.absent_layers.push(file.lasting_name(layer));
                }
            }
        }
        if let Some((parent, frame)) = nesting_of(survey, scene) {
            history.nested_scenes.push(NestedScene {
                scene: number,
                parent: stage.guid(parent).expect("it is saved"),
                frame,
            });
        }
    }

    // A save of scenes says of each persistent object that it is not there.
    for (occurrence, origin) in &survey.origins {
        let entry = occurrence.entry();
        if survey.extent != Extent::Scenes || !origin.is_whole || !entry.has_persistent() {
            continue;
        }
        for row in entry.rows() {
            let top = entry.lineage(row).last().unwrap_or(row);
            if entry.header(top).persistent && !stage.contains(occurrence.handle(row)) {
                history.dead_persistent.push(entry.guid(row, origin.root));
            }
        }
    }
    history
}

/// The object that a scene was loaded under and its frame there, if a load can put it there again.
pub(super) fn nesting_of(survey: &Survey, scene: &Scene) -> Option<(ObjectHandle, Transform)> {
    let parent = scene.placement.parent?;
    let is_saved =
        survey.is_changes && survey.extent == Extent::World && survey.objects.contains(parent);
    is_saved.then(|| (parent, scene.placement.over(Transform::IDENTITY)))
}

/// For a spawn of a `With`: notes its prefab, and returns the arguments that the `With` gives that.
pub(super) fn note_variant(
    history: &mut History,
    origin: u32,
    occurrence: &Occurrence,
    given: &Baseline,
) -> Option<Properties> {
    let source = occurrence.source();
    let (file, name) = (source.pack.file(), source.name());
    let base = file.base_of(name)?;
    let root = occurrence.entry().tables.root;
    let mut arguments = given.properties(root)?;
    // The others have the prefab's defaults, and go on following those.
    arguments.retain(|(parameter, _)| name.contains(&format!("\"{parameter}\": ")));

    history.variants.push(SavedVariant {
        origin,
        base: file.lasting_name(base.index),
        identity: occurrence.entry().tables.identity,
    });
    if !history.variant_names.iter().any(|known| known == name) {
        let rivals = file.listings().iter().map(|listing| &listing.name);
        let rivals = rivals.filter(|rival| Listing::have_one_base(rival, name));
        history.variant_names.extend(rivals.cloned());
    }
    Some(arguments)
}
