//! Finds what has become of a save's scenes and prefabs in today's packs.

use foldhash::HashMap;
use scenebake_core::Guid;
use scenebake_core::codec::PrefabName;
use scenebake_core::format::{
    Listing, NestedScene, Properties, SaveHead, SavedOrigin, SavedVariant,
};

use super::matching::Matching;
use super::{Losses, Mode};
use crate::pack::Listed;
use crate::state::{Packs, Scene, set_property};
use crate::{Host, Placement, Stage};

/// A save's origins, in today's terms.
#[derive(Default)]
pub(super) struct Origins {
    /// Those of the save, and then the layers that its scenes have gained.
    pub all: Vec<SavedOrigin>,
    /// The scenes that were loaded under an object, with the layers that they have gained.
    pub nested: Vec<NestedScene>,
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
        if let Some(history) = &head.history {
            origins.nested.clone_from(&history.nested_scenes);
            for (number, variant) in history.variants.iter().enumerate() {
                if origins.unfold(packs, variant, &history.variant_names) {
                    origins.unfolded.push(number);
                }
            }
        }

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

    /// Turns the arguments of a save's state into one list for each origin.
    pub fn arrange_arguments(&self, head: &SaveHead, arguments: &mut Vec<Properties>) {
        let mut of_variants = arguments.split_off(head.origins.len());
        for &number in &self.unfolded {
            let history = head.history.as_ref().expect("it has variants");
            let given = &mut arguments[history.variants[number].origin as usize];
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
    let head = &matching.snapshot.head;
    // The list grows, as a new layer may have layers.
    let mut number = 0;
    while let Some(origin) = matching.origins.all.get(number).cloned() {
        number += 1;
        let Some(scene) = origin.scene else {
            continue;
        };
        for layer in unknown_layers(&stage.ledger().packs, matching, &origin.source) {
            if head.history.is_some() {
                let source = PrefabName {
                    checksum: origin.source.checksum,
                    ..layer
                };
                add_layer(stage, matching, scene, source);
            } else if matching.mode == Mode::Load {
                // An older save does not say whether the game had unloaded it.
                let problem = format!(
                    "the layer `{}` is not in the save, and so is not loaded",
                    layer.name
                );
                losses.of_object(None, &problem);
            }
        }
    }
}

/// The layers that a scene lists after an update, and of which the save knows nothing.
fn unknown_layers(packs: &Packs, matching: &Matching<'_>, scene: &PrefabName) -> Vec<PrefabName> {
    let source = packs.recall_source(scene);
    let Some(source) = source.filter(|source| source.pack.file().checksum() != scene.checksum)
    else {
        return Vec::new();
    };
    let file = source.pack.file();
    let history = matching.snapshot.head.history.iter();
    let loaded = matching
        .origins
        .all
        .iter()
        .filter(|origin| origin.scene.is_some());
    let known = loaded
        .map(|origin| &origin.source)
        .chain(history.flat_map(|history| &history.absent_layers));

    let mut layers = file.listing(source.index).layers.clone();
    layers.retain(|&layer| {
        let is_it = |name| {
            packs
                .recall(name)
                .is_some_and(|known| known == file.reference(layer))
        };
        !known.clone().any(is_it)
    });
    layers
        .into_iter()
        .map(|layer| file.lasting_name(layer))
        .collect()
}

/// A new layer goes where the scene that lists it is. `owner` is that one's number in the save.
fn add_layer<H: Host>(
    stage: &mut Stage<H>,
    matching: &mut Matching<'_>,
    owner: u32,
    source: PrefabName,
) {
    let Some(owner_id) = matching.scenes[owner as usize] else {
        return;
    };
    let frame = matching.frame(stage, owner_id);
    let ledger = stage.ledger_mut();
    let Some(listed) = ledger.packs.recall_source(&source) else {
        return;
    };
    let id = match ledger.scenes.with_source(listed.reference()) {
        Some(loaded) => loaded,
        None if matching.mode == Mode::Load => {
            let id = ledger.scenes.new_id();
            let placement = frame.map_or(Placement::default(), Placement::from);
            matching.new_scenes.push(Scene::of(id, listed, placement));
            id
        }
        None => return,
    };

    let scene = matching.scenes.len() as u32;
    matching.scenes.push(Some(id));
    let origins = &mut matching.origins;
    if let Some(&nested) = origins.nested.iter().find(|nested| nested.scene == owner) {
        origins.nested.push(NestedScene { scene, ..nested });
    }
    origins.all.push(SavedOrigin {
        source,
        root: None,
        scene: Some(scene),
        is_whole: true,
        despawned: Vec::new(),
        unpinned: Vec::new(),
    });
}
