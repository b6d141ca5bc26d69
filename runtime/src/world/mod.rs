//! The runtime's own world.

mod components;
mod hooks;
mod native;
mod nodes;
mod spawning;
mod storage;
mod traits;

pub use native::Native;
pub use traits::{Casts, Implementation};

use crate::{Error, ObjectHandle, Stage, Transform};

/// In place of an object's slot or a store's number: there is none.
const NONE: u32 = u32::MAX;

/// A complete object model that needs no engine: a hierarchy of named objects with components.
///
/// Its methods are those of [`Stage`], and the ones below for components and the update cycle.
pub type World = Stage<Native>;

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many objects there are.
    pub fn len(&self) -> usize {
        self.host.nodes.alive
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An object's transform, relative to its parent, to change.
    pub fn transform_mut(&mut self, object: impl Into<ObjectHandle>) -> Option<&mut Transform> {
        let object = self.existing(object)?;
        Some(&mut self.host.nodes.transforms[object.index as usize])
    }

    /// Has an object and its descendants despawned by the next [`end_update`](Self::end_update).
    /// Until then they work as before.
    pub fn mark_for_deletion(&mut self, object: impl Into<ObjectHandle>) -> Result<(), Error> {
        for object in self.subtree(self.alive(object)?) {
            let node = &mut self.host.nodes[object.index];
            if !node.marked {
                node.marked = true;
                self.host.marked.push(object);
            }
        }
        Ok(())
    }

    /// Whether the next [`end_update`](Self::end_update) will despawn an object.
    pub fn is_marked_for_deletion(&self, object: impl Into<ObjectHandle>) -> bool {
        std::iter::successors(self.existing(object), |&object| self.parent(object))
            .any(|object| self.host.nodes[object.index].marked)
    }

    /// Ends an update: despawns what was marked for deletion, and what detach hooks mark meanwhile.
    pub fn end_update(&mut self) {
        // Hooks may add to the list while it is walked.
        let mut next = 0;
        while let Some(&object) = self.host.marked.get(next) {
            // A load may have spared it.
            if self.contains(object) && self.host.nodes[object.index].marked {
                self.despawn_if_alive(object);
            }
            next += 1;
        }
        self.host.marked.clear();
    }
}

/// An unoptimised game takes the copies of generic functions that its dependencies have made. So these are built once,
/// beside the compiler, and not by each crate after the build script.
#[cfg(all(debug_assertions, not(any(feature = "bevy", feature = "hecs"))))]
pub fn build_ahead(world: &mut World, pack: &crate::Pack, name: &str) -> Result<(), Error> {
    world.add_pack(pack)?;
    world.load_scene(name)?;
    world.spawn(name).map(drop)
}
