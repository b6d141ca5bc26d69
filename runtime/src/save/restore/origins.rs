//! Finds what has become of a save's scenes and prefabs in today's packs.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use scenebake_core::Guid;
use scenebake_core::codec::PrefabName;
use scenebake_core::format::{
    Entry, Listing, NestedScene, Properties, SaveHead, SavedOrigin, SavedVariant,
};

use super::matching::Matching;
use super::{Arrival, Losses, Mode};
use crate::pack::Listed;
use crate::state::{Packs, Scene, set_property};
use crate::{Host, Placement, Stage};

/// A save's origins, in today's terms.
#[derive(Default)]
pub(super) struct Origins {
    /// Those of the save, and then the layers that its scenes have gained.
    pub all: Vec<SavedOrigin>,
    /// The numbers of those that come along with a remembered scene, as their sources have them.
    pub fresh: Vec<usize>,
    /// The scenes that were loaded under an object, with the layers that they have gained.
    pub nested: Vec<NestedScene>,
    /// In a save of scenes: their persistent objects that no longer existed.
    pub dead_persistent: HashSet<Guid>,
    /// By saved GUID: that which the object has now, if its document has another identity.
    renamed: HashMap<Guid, Guid>,
    /// Those of the save's variants that are spawned from their bases.
    unfolded: Vec<usize>,
}

impl Origins {
    pub fn of(packs: &Packs, head: &SaveHead) -> Self {
        let mut origins = Self {
            all: head.origins.clone(),
            ..Self::default()
        };
        for origin in &head.origins {
            origins.follow_identity(packs, origin);
        }
        let history = &head.history;
        origins.nested.clone_from(&history.nested_scenes);
        for (number, variant) in history.variants.iter().enumerate() {
            if origins.unfold(packs, variant, &history.variant_names) {
                origins.unfolded.push(number);
            }
        }
        let dead = history.dead_persistent.iter();
        origins.dead_persistent = dead.map(|&guid| origins.guid_now(guid)).collect();

        let Self { all, renamed, .. } = &mut origins;
        for origin in all.iter_mut().filter(|_| !renamed.is_empty()) {
            let unpinned = origin.unpinned.iter_mut().map(|object| &mut object.guid);
            for guid in origin.despawned.iter_mut().chain(unpinned) {
                *guid = *renamed.get(guid).unwrap_or(guid);
            }
        }
        origins
    }

    /// The GUID that a saved object has now.
    pub fn guid_now(&self, saved: Guid) -> Guid {
        self.renamed.get(&saved).copied().unwrap_or(saved)
    }

    /// The same for each row of a save, unless all are as they were.
    pub fn renamed_guids(&self, saved: &Entry) -> Option<Vec<Guid>> {
        let guids = || {
            saved
                .guids()
                .iter()
                .map(|&guid| self.guid_now(guid))
                .collect()
        };
        (!self.renamed.is_empty()).then(guids)
    }

    /// A document that gains or changes its `id` gives its objects other GUIDs.
    fn follow_identity(&mut self, packs: &Packs, origin: &SavedOrigin) {
        let name = &origin.source;
        let source = packs.recall_source(name);
        let updated = source.filter(|source| source.pack.file().checksum() != name.checksum);
        let Some(entry) = updated.and_then(|source| source.entry().ok()) else {
            return;
        };
        if Listing::is_inline(&name.name) || entry.tables.identity == name.identity() {
            return;
        }
        for (row, was) in entry.rows().zip(entry.guids_under(name.identity())) {
            let was = origin.root.map_or(was, |root| root.join(was));
            self.renamed.insert(was, entry.guid(row, origin.root));
        }
    }

    /// Has a spawn of a `With` that is gone come from that one's prefab. Returns whether it does.
    fn unfold(&mut self, packs: &Packs, variant: &SavedVariant, earlier: &[String]) -> bool {
        let origin = &mut self.all[variant.origin as usize];
        let is_same = |source: Listed<'_>| {
            let earlier = earlier.iter().map(String::as_str);
            let file = source.pack.file();
            file.is_plainly(source.index, &origin.source.name, earlier)
        };
        if packs.recall_source(&origin.source).is_some_and(is_same) {
            return false;
        }
        origin.source = variant.base.clone();

        let base = packs.recall_source(&variant.base);
        if let Some(entry) = base.and_then(|base| base.entry().ok())
            && let Some(root) = origin.root
        {
            for (row, was) in entry.rows().zip(entry.guids_under(variant.base.identity())) {
                let was = root.join(variant.identity.join(was));
                self.renamed.insert(was, entry.guid(row, Some(root)));
            }
        }
        true
    }

    /// Makes a new layer an origin, and returns its number. `unloaded` is the number that it has if the
    /// save has objects that had outlived it.
    fn add_layer(&mut self, source: PrefabName, scene: u32, unloaded: Option<usize>) -> usize {
        let number = unloaded.unwrap_or(self.all.len());
        if unloaded.is_none() {
            self.all.push(SavedOrigin {
                source,
                root: None,
                scene: None,
                is_whole: false,
                despawned: Vec::new(),
                unpinned: Vec::new(),
            });
        }
        let origin = &mut self.all[number];
        (origin.scene, origin.is_whole) = (Some(scene), true);
        number
    }

    /// Turns the arguments of a save's state into one list for each origin.
    pub fn arrange_arguments(&self, head: &SaveHead, arguments: &mut Vec<Properties>) {
        let mut of_variants = arguments.split_off(head.origins.len());
        for &number in &self.unfolded {
            let given = &mut arguments[head.history.variants[number].origin as usize];
            for (name, value) in std::mem::replace(given, std::mem::take(&mut of_variants[number]))
            {
                set_property(given, &name, value);
            }
        }
        arguments.resize(self.all.len(), Vec::new());
    }
}

/// Adds to a save of changes the layers that an update has given its scenes, as untouched origins.
pub(super) fn add_new_layers<H: Host>(
    stage: &mut Stage<H>,
    matching: &mut Matching<'_>,
    losses: &mut Losses<'_>,
) {
    if let Some(arrival) = matching.request.arrival {
        return add_fresh_scenes(stage, matching, arrival);
    }
    let packs = &stage.ledger().packs;
    let history = matching.snapshot.head.history.absent_layers.as_ref();
    let place_of = |name| Some(packs.recall_source(name)?.reference().place());
    let absent = history.into_iter().flatten();
    let mut known: HashSet<_> = absent.filter_map(place_of).collect();
    // The scenes that were gone, and of which some object was left.
    let mut unloaded_layers = HashMap::default();
    let mut pending = VecDeque::new();
    for (number, origin) in matching.origins.all.iter().enumerate() {
        match (place_of(&origin.source), origin.root, origin.scene) {
            (Some(place), None, Some(_)) => {
                known.insert(place);
                pending.push_back(number);
            }
            (Some(place), None, None) if matching.snapshot.head.origins[number].scene.is_some() => {
                _ = known.insert(place);
            }
            (Some(place), None, None) => _ = unloaded_layers.insert(place, number),
            _ => {}
        }
    }

    while let Some(number) = pending.pop_front() {
        let origin = &matching.origins.all[number];
        let owner = origin.scene.expect("it is a loaded scene");
        for (place, layer) in layers_after_update(&stage.ledger().packs, &origin.source) {
            if !known.insert(place) {
                continue;
            }
            if history.is_none() {
                // An older save does not say whether the game had unloaded it.
                if matching.mode == Mode::Load {
                    let name = layer.name;
                    let problem =
                        format!("the layer `{name}` is not in the save, and so is not loaded");
                    losses.of_object(None, &problem);
                }
            } else if let Some(scene) = add_scene(stage, matching, owner, &layer) {
                let unloaded = unloaded_layers.get(&place).copied();
                pending.push_back(matching.origins.add_layer(layer, scene, unloaded));
            }
        }
    }
}

/// Adds the scenes of a load that are neither loaded nor remembered, as untouched origins.
fn add_fresh_scenes<H: Host>(
    stage: &mut Stage<H>,
    matching: &mut Matching<'_>,
    arrival: &Arrival<'_>,
) {
    let ledger = stage.ledger_mut();
    for &index in arrival.fresh {
        let listed = arrival.load.pack.listed(index);
        let placement = matching.request.placement().unwrap_or_default();
        let scene = matching
            .scenes
            .push_new(Scene::of(ledger.scenes.new_id(), listed, placement));
        let origins = &mut matching.origins;
        let is_unloaded = |origin: &SavedOrigin| {
            origin.root.is_none() && ledger.packs.means(&origin.source, listed.reference())
        };
        let unloaded = origins.all.iter().position(is_unloaded);
        let number = origins.add_layer(listed.lasting_name(), scene, unloaded);
        // The save has its earlier life, which the game has had forgotten.
        if matching
            .snapshot
            .head
            .origins
            .get(number)
            .is_some_and(|origin| origin.scene.is_some())
        {
            origins.all[number].despawned.clear();
        }
        origins.fresh.push(number);
    }
}

/// The layers of a scene that an update may have changed, each with its place, and named as the save
/// would have.
fn layers_after_update(packs: &Packs, scene: &PrefabName) -> Vec<((u64, u32), PrefabName)> {
    let source = packs.recall_source(scene);
    let Some(source) = source.filter(|source| source.pack.file().checksum() != scene.checksum)
    else {
        return Vec::new();
    };
    let file = source.pack.file();
    let mut layers = Vec::new();
    for &layer in &file.listing(source.index).layers {
        let mut name = file.lasting_name(layer);
        name.checksum = scene.checksum;
        layers.push((file.reference(layer).place(), name));
    }
    layers
}

/// Gives a new layer a scene, which goes where the scene that lists it is, and returns its number.
/// `owner` is the number of that other.
fn add_scene<H: Host>(
    stage: &mut Stage<H>,
    matching: &mut Matching<'_>,
    owner: u32,
    layer: &PrefabName,
) -> Option<u32> {
    let frame = matching.frame(stage, matching.scenes.by_number[owner as usize]?);
    let ledger = stage.ledger_mut();
    let listed = ledger.packs.recall_source(layer)?;
    let scene = match ledger.scenes.with_source(listed.reference()) {
        Some(loaded) => matching.scenes.push(Some(loaded)),
        None if matching.mode == Mode::Load => {
            let placement = frame.map_or(Placement::default(), Placement::from);
            matching
                .scenes
                .push_new(Scene::of(ledger.scenes.new_id(), listed, placement))
        }
        None => return None,
    };

    let nested = &mut matching.origins.nested;
    if let Some(&around) = nested.iter().find(|nested| nested.scene == owner) {
        nested.push(NestedScene { scene, ..around });
    }
    Some(scene)
}
