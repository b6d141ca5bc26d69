//! Finds what a world has of the entries that a new bake changed.

use foldhash::HashSet;
use scenebake_core::format::Properties;

use super::Succession;
use crate::query::given_arguments;
use crate::state::{Batch, BatchIndex, Provenance};
use crate::{Error, ObjectHandle, Stage, View};

/// A loaded scene or a spawned prefab.
pub(super) struct Occurrence {
    pub provenance: Provenance,
    /// By the old entry's rows, if its batch is still the one that spawned it.
    pub handles: Option<Vec<ObjectHandle>>,
    pub arguments: Properties,
}

impl<H: View> Stage<H> {
    /// The occurrences of the changed entries: the scenes first, and each once.
    pub(super) fn changed_occurrences(
        &self,
        succession: &Succession<'_>,
    ) -> Result<Vec<Occurrence>, Error> {
        let mut found = Vec::new();
        // A load of a save can leave the objects of one occurrence in several batches.
        let mut seen = HashSet::default();
        for scene in self.ledger().scenes.all() {
            if succession.has_changed(scene.source) {
                seen.insert((scene.source, None));
                let provenance = Provenance {
                    source: scene.source,
                    root_guid: None,
                    scene: Some(scene.id),
                };
                found.push(Occurrence {
                    provenance,
                    handles: None,
                    arguments: Vec::new(),
                });
            }
        }
        let mut is_wanted = |provenance: &Provenance| {
            succession.has_changed(provenance.source)
                && seen.insert((provenance.source, provenance.root_guid))
        };
        for (index, batch) in self.ledger().objects.batches().iter() {
            let provenance = *batch.provenance();
            if is_wanted(&provenance) {
                found.push(Occurrence {
                    provenance,
                    handles: provenance
                        .root_guid
                        .is_some()
                        .then(|| batch.handles().to_vec()),
                    arguments: given_arguments(batch.entry(), batch.fills())?,
                });
            }
            for (provenance, arguments) in self.saved_spawns(index, batch) {
                if is_wanted(&provenance) {
                    found.push(Occurrence {
                        provenance,
                        handles: None,
                        arguments: arguments.clone(),
                    });
                }
            }
        }
        Ok(found)
    }

    /// In a batch from a save: the prefabs that the game had spawned, and that have their roots.
    fn saved_spawns<'a>(
        &self,
        index: BatchIndex,
        batch: &'a Batch,
    ) -> Vec<(Provenance, &'a Properties)> {
        let mut spawns = Vec::new();
        for (instance, arguments) in batch.instances().spawns() {
            if let Some(instance) = self.instance_at(index, instance)
                && let Some(root) = instance.instantiator()
            {
                let provenance = Provenance {
                    source: instance.group().prefab(),
                    root_guid: self.guid(root),
                    scene: self.scene_of(root),
                };
                spawns.push((provenance, arguments));
            }
        }
        spawns
    }
}
