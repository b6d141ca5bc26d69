//! Moving objects, in space and in the hierarchy.

use scenebake_core::rules::{Hierarchy, Scope};
use scenebake_core::transform::Pose;

use crate::{Error, Host, ObjectHandle, Stage, Transform};

impl<H: Host> Stage<H> {
    /// Changes an object's transform, relative to its parent.
    pub fn set_transform(
        &mut self,
        object: impl Into<ObjectHandle>,
        transform: Transform,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        self.host.set_transform(object, transform);
        Ok(())
    }

    /// Moves an object to a place in the world. Fails if its parent's scale would shear it.
    pub fn set_world_transform(
        &mut self,
        object: impl Into<ObjectHandle>,
        transform: Transform,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        let local = self.local(transform.into(), self.host.parent(object))?;
        self.set_transform(object, local)
    }

    /// Makes an object the last child of `parent`. It keeps its local transform.
    pub fn set_parent(
        &mut self,
        object: impl Into<ObjectHandle>,
        parent: impl Into<ObjectHandle>,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        let parent = self.alive(parent)?;
        if self.live().is_within(parent, Scope::Subtree(object)) {
            return Err(Error::Cycle);
        }
        if self.is_persistent(object) {
            return Err(Error::PersistentChild);
        }
        self.host.set_parent(object, Some(parent));
        Ok(())
    }

    /// Makes a child the last top-level object of its scene. It keeps its local transform.
    pub fn detach(&mut self, object: impl Into<ObjectHandle>) -> Result<(), Error> {
        let object = self.alive(object)?;
        if self.host.parent(object).is_none() {
            return Ok(());
        }
        let scene = self.scene_of(object).or(self.active_scene());
        let order = self.ledger_mut().objects.take_orders(1);
        let details = self.edit(object)?;
        details.scene = scene;
        details.order = order;
        self.host.set_parent(object, None);
        Ok(())
    }

    /// Like [`set_parent`](Self::set_parent) or [`detach`](Self::detach), but the object stays
    /// where it is in the world.
    pub fn set_parent_in_place(
        &mut self,
        object: impl Into<ObjectHandle>,
        parent: Option<ObjectHandle>,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        if let Some(parent) = parent {
            self.alive(parent)?;
        }
        let transform = self.local(self.live().pose(object), parent)?;
        match parent {
            Some(parent) => self.set_parent(object, parent)?,
            None => self.detach(object)?,
        }
        self.set_transform(object, transform)
    }

    /// The transform that gives a child of `parent` a pose in the world.
    fn local(&self, pose: Pose, parent: Option<ObjectHandle>) -> Result<Transform, Error> {
        let local = pose.relative_to(self.live().frame(parent));
        local.and_then(|local| local.exact()).ok_or(Error::Shear)
    }
}
