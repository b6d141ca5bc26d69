//! What the game has said about its saves, and what the last ones it loaded did not have.

use foldhash::{HashMap, HashSet};

use scenebake_core::format::Properties;

use super::{Provenance, SceneId};
use crate::registry::Registration;
use crate::{Error, Guid, PrefabRef, Value};

/// Brings a saved value to the present shape of its type.
pub(crate) type Migration = Box<dyn Fn(&Value) -> Result<Value, Error> + Send + Sync>;

/// Brings the saved components of one object to the present types.
pub(crate) type ObjectMigration = Box<dyn Fn(&mut Properties) -> Result<(), Error> + Send + Sync>;

/// A loaded layer that the last save of a scene holds too.
pub(crate) struct SavedLayer {
    pub layer: SceneId,
    pub scene: SceneId,
    pub scene_name: String,
    /// A hash of that save.
    pub mark: Guid,
}

#[derive(Default)]
pub(crate) struct Saving {
    /// The components that no save holds.
    pub unsaved: Vec<&'static Registration>,
    /// The components whose objects no save holds.
    pub markers: Vec<&'static Registration>,
    /// By the name that a type has in saves.
    pub migrations: HashMap<String, Migration>,
    /// By the name that a component has in saves.
    pub object_migrations: HashMap<String, ObjectMigration>,
    pub layers: Vec<SavedLayer>,
    /// By a spawn's root: the arguments whose parameters a hot reload has taken away.
    pub spare_arguments: HashMap<Guid, Properties>,
    /// By a scene or a spawn that a save brought: the objects of its source that this world has
    /// never had, and that the game has therefore not despawned. No set is empty.
    never_made: HashMap<(Option<PrefabRef>, Option<Guid>), HashSet<Guid>>,
}

impl Saving {
    pub fn has_never_made(&self, of: &Provenance) -> bool {
        self.never_made.contains_key(&(of.source, of.root_guid))
    }

    pub fn is_never_made(&self, of: &Provenance, guid: Guid) -> bool {
        let never_made = self.never_made.get(&(of.source, of.root_guid));
        never_made.is_some_and(|never_made| never_made.contains(&guid))
    }

    pub fn set_never_made(&mut self, of: &Provenance, never_made: HashSet<Guid>) {
        if never_made.is_empty() {
            self.never_made.remove(&(of.source, of.root_guid));
        } else {
            self.never_made
                .insert((of.source, of.root_guid), never_made);
        }
    }

    /// Forgets what was never made of the spawns whose roots are gone.
    pub fn retain_spawns(&mut self, has_root: impl Fn(Guid) -> bool) {
        self.never_made
            .retain(|(_, root), _| root.is_none_or(&has_root));
    }
}
