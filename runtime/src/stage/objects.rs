//! An object's own fields, and its place in the hierarchy.

use std::ops::ControlFlow;

use super::ledger::Details;
use super::live::Live;
use super::{Host, Stage, View};
use crate::{Error, Guid, ObjectHandle, ObjectRef, SceneComponent, Transform};
use scenebake_core::rules::{Hierarchy, Scope};
use scenebake_core::transform::Pose;

impl<H: View> Stage<H> {
    pub(crate) fn alive(&self, object: impl Into<ObjectHandle>) -> Result<ObjectHandle, Error> {
        let object = object.into();
        if self.host.contains(object) {
            Ok(object)
        } else {
            Err(Error::StaleHandle(object))
        }
    }

    /// `None` for a dead object, which costs no error value.
    pub(crate) fn existing(&self, object: impl Into<ObjectHandle>) -> Option<ObjectHandle> {
        Some(object.into()).filter(|&object| self.host.contains(object))
    }

    pub(super) fn details(&self, object: impl Into<ObjectHandle>) -> Option<Details<&str>> {
        Some(
            self.host
                .ledger()
                .details(self.existing(object)?)
                .unwrap_or_default(),
        )
    }

    /// Whether the handle's object exists.
    pub fn contains(&self, object: impl Into<ObjectHandle>) -> bool {
        self.host.contains(object.into())
    }

    /// An object's GUID. An engine's own entity has none until it is [adopted](Self::adopt).
    pub fn guid(&self, object: impl Into<ObjectHandle>) -> Option<Guid> {
        self.host.ledger().guid(self.existing(object)?)
    }

    /// The object with a GUID.
    pub fn by_guid(&self, guid: Guid) -> Option<ObjectHandle> {
        self.host
            .ledger()
            .with_guid(guid)
            .find(|&object| self.host.contains(object))
    }

    /// An object's name, which is empty if it has none.
    pub fn name(&self, object: impl Into<ObjectHandle>) -> Option<H::Name<'_>> {
        Some(self.host.name(self.existing(object)?))
    }

    /// An object's global key, which is empty if it has none.
    pub fn key(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        Some(self.details(object)?.key)
    }

    /// The object with a global key.
    pub fn by_key(&self, key: &str) -> Option<ObjectHandle> {
        Live(&self.host).by_key(key.trim())
    }

    /// An object's tag.
    pub fn tag(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        Some(self.details(object)?.tag)
    }

    /// An object's layer: a number for the game's own use, unrelated to a scene's layers.
    pub fn layer(&self, object: impl Into<ObjectHandle>) -> Option<i32> {
        Some(self.details(object)?.layer)
    }

    /// What kind of thing an object is: unless the game has set it, the name of the prefab that it instantiates, or empty.
    pub fn prefab_type(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        let object = object.into();
        let instantiated = || {
            self.instantiating(object)
                .map_or("", |instance| instance.group().name())
        };
        Some(
            self.details(object)?
                .prefab_type
                .unwrap_or_else(instantiated),
        )
    }

    /// Whether an object survives a scene change.
    pub fn is_persistent(&self, object: impl Into<ObjectHandle>) -> bool {
        self.details(object)
            .is_some_and(|details| details.persistent)
    }

    /// An object's own flag.
    pub fn is_active(&self, object: impl Into<ObjectHandle>) -> bool {
        self.existing(object)
            .is_some_and(|object| self.host.is_active(object))
    }

    /// Whether an object and all its ancestors are active.
    pub fn is_active_in_world(&self, object: impl Into<ObjectHandle>) -> bool {
        self.existing(object).is_some_and(|object| {
            Live(&self.host)
                .lineage(object)
                .all(|it| self.host.is_active(it))
        })
    }

    /// An object's transform, relative to its parent.
    pub fn transform(&self, object: impl Into<ObjectHandle>) -> Option<Transform> {
        Some(self.host.transform(self.existing(object)?))
    }

    /// An object's transform in the world. The position is exact; shear, which a transform cannot hold, is left out.
    pub fn world_transform(&self, object: impl Into<ObjectHandle>) -> Option<Transform> {
        Some(Live(&self.host).pose(self.existing(object)?).approximate())
    }

    /// An object's parent.
    pub fn parent(&self, object: impl Into<ObjectHandle>) -> Option<ObjectHandle> {
        self.host.parent(self.existing(object)?)
    }

    /// An object's children, in order. The list is a copy, so the world can change while it is walked.
    pub fn children(&self, object: impl Into<ObjectHandle>) -> Vec<ObjectHandle> {
        self.existing(object)
            .map_or_else(Vec::new, |object| self.host.children(object))
    }

    /// An object and its descendants, in scene order.
    pub fn subtree(&self, object: impl Into<ObjectHandle>) -> Vec<ObjectHandle> {
        let mut all = Vec::new();
        if let Some(root) = self.existing(object) {
            let _ = self.host.each_in_subtree(root, &mut |object| {
                all.push(object);
                ControlFlow::Continue(())
            });
        }
        all
    }

    /// The top-level objects, in scene order.
    pub fn roots(&self) -> Vec<ObjectHandle> {
        let mut roots: Vec<_> = self.tops().collect();
        roots.sort_by_cached_key(|&root| self.details(root).map(|details| details.order));
        roots
    }

    /// All objects, in scene order.
    pub fn objects(&self) -> Vec<ObjectHandle> {
        self.roots()
            .into_iter()
            .flat_map(|root| self.subtree(root))
            .collect()
    }

    /// Whether an object has a `T`.
    pub fn has<T: SceneComponent>(&self, object: impl Into<ObjectHandle>) -> bool {
        self.existing(object)
            .is_some_and(|object| self.host.has(object, T::registration()))
    }

    /// A typed reference to an object, if it has a `T`.
    pub fn object_ref<T: SceneComponent>(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> Option<ObjectRef<T>> {
        Some(object.into())
            .filter(|&object| self.has::<T>(object))
            .map(ObjectRef::new)
    }

    /// An object's components as data, each with its type's name. In an engine they are sorted by that name.
    pub fn component_values(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> Result<Vec<(&'static str, crate::Value)>, Error> {
        let mut values = Vec::new();
        self.try_each_component(self.alive(object)?, |it| {
            it.to_value()
                .map(|value| values.push((it.type_name(), value)))
        })?;
        Ok(values)
    }
}

impl<H: Host> Stage<H> {
    pub(super) fn edit(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Result<&mut Details<std::sync::Arc<str>>, Error> {
        let object = self.alive(object)?;
        Ok(self.host.ledger_mut().edit(object))
    }

    /// Makes an empty top-level object in the active scene.
    pub fn create(&mut self, name: &str) -> ObjectHandle {
        let object = self.host.create();
        self.host.ledger_mut().edit(object);
        self.host.set_name(object, name.trim());
        object
    }

    /// Gives an entity that the engine made a GUID and the active scene, so that it is saved and unloaded like the rest.
    pub fn adopt(&mut self, object: impl Into<ObjectHandle>) -> Result<Guid, Error> {
        let object = self.alive(object)?;
        if self.guid(object).is_none() {
            self.edit(object)?;
        }
        self.guid(object).ok_or(Error::StaleHandle(object))
    }

    /// Removes an object and its descendants, now.
    pub fn despawn(&mut self, object: impl Into<ObjectHandle>) -> Result<(), Error> {
        let object = self.alive(object)?;
        H::despawn(self, object);
        Ok(())
    }

    pub(crate) fn despawn_if_alive(&mut self, object: ObjectHandle) {
        if self.host.contains(object) {
            H::despawn(self, object);
        }
    }

    /// Renames an object. The name is stored trimmed.
    pub fn set_name(&mut self, object: impl Into<ObjectHandle>, name: &str) -> Result<(), Error> {
        self.alive(object)
            .map(|object| self.host.set_name(object, name.trim()))
    }

    /// Changes an object's global key; `""` clears it. Fails if another object has the key.
    pub fn set_key(&mut self, object: impl Into<ObjectHandle>, key: &str) -> Result<(), Error> {
        let (object, key) = (self.alive(object)?, key.trim());
        self.check_keys([key].into_iter(), &|holder| holder == object)?;
        self.host.ledger_mut().set_key(object, key);
        Ok(())
    }

    /// Changes an object's tag.
    pub fn set_tag(&mut self, object: impl Into<ObjectHandle>, tag: &str) -> Result<(), Error> {
        self.edit(object).map(|details| details.tag = tag.into())
    }

    /// Changes an object's layer.
    pub fn set_layer(&mut self, object: impl Into<ObjectHandle>, layer: i32) -> Result<(), Error> {
        self.edit(object).map(|details| details.layer = layer)
    }

    /// Changes what [`prefab_type`](Self::prefab_type) gives.
    pub fn set_prefab_type(
        &mut self,
        object: impl Into<ObjectHandle>,
        prefab_type: &str,
    ) -> Result<(), Error> {
        self.edit(object)
            .map(|details| details.prefab_type = Some(prefab_type.into()))
    }

    /// Says whether a top-level object survives a scene change.
    pub fn set_persistent(
        &mut self,
        object: impl Into<ObjectHandle>,
        persistent: bool,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        if persistent && self.host.parent(object).is_some() {
            return Err(Error::PersistentChild);
        }
        let scene = self.scene_of(object).or(self.active_scene());
        let details = self.edit(object)?;
        details.persistent = persistent;
        if !persistent {
            details.scene = scene;
        }
        Ok(())
    }

    /// Changes an object's own flag.
    pub fn set_active(
        &mut self,
        object: impl Into<ObjectHandle>,
        active: bool,
    ) -> Result<(), Error> {
        self.alive(object)
            .map(|object| self.host.set_active(object, active))
    }

    /// Activates an object with all its ancestors, or deactivates the object.
    pub fn set_active_in_world(
        &mut self,
        object: impl Into<ObjectHandle>,
        active: bool,
    ) -> Result<(), Error> {
        let lineage: Vec<_> = Live(&self.host)
            .lineage(self.alive(object)?)
            .take(if active { usize::MAX } else { 1 })
            .collect();
        lineage
            .into_iter()
            .try_for_each(|object| self.set_active(object, active))
    }

    /// Changes an object's transform, relative to its parent.
    pub fn set_transform(
        &mut self,
        object: impl Into<ObjectHandle>,
        transform: Transform,
    ) -> Result<(), Error> {
        self.alive(object)
            .map(|object| self.host.set_transform(object, transform))
    }

    /// Moves an object to a place in the world. Fails if its parent's scale would shear it.
    pub fn set_world_transform(
        &mut self,
        object: impl Into<ObjectHandle>,
        transform: Transform,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        self.set_transform(
            object,
            self.local(transform.into(), self.host.parent(object))?,
        )
    }

    /// Makes an object the last child of `parent`. It keeps its local transform.
    pub fn set_parent(
        &mut self,
        object: impl Into<ObjectHandle>,
        parent: impl Into<ObjectHandle>,
    ) -> Result<(), Error> {
        let (object, parent) = (self.alive(object)?, self.alive(parent)?);
        if Live(&self.host).is_within(parent, Scope::Subtree(object)) {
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
        if self.host.parent(object).is_some() {
            let (scene, order) = (
                self.scene_of(object).or(self.active_scene()),
                self.host.ledger_mut().take_orders(1),
            );
            let details = self.edit(object)?;
            (details.scene, details.order) = (scene, order);
            self.host.set_parent(object, None);
        }
        Ok(())
    }

    /// Like [`set_parent`](Self::set_parent) or [`detach`](Self::detach), but the object stays where it is in the world.
    pub fn set_parent_in_place(
        &mut self,
        object: impl Into<ObjectHandle>,
        parent: Option<ObjectHandle>,
    ) -> Result<(), Error> {
        let (object, parent) = (
            self.alive(object)?,
            parent.map(|parent| self.alive(parent)).transpose()?,
        );
        let transform = self.local(Live(&self.host).pose(object), parent)?;
        match parent {
            Some(parent) => self.set_parent(object, parent)?,
            None => self.detach(object)?,
        }
        self.set_transform(object, transform)
    }

    fn local(&self, pose: Pose, parent: Option<ObjectHandle>) -> Result<Transform, Error> {
        let parent = parent.map_or(Pose::IDENTITY, |parent| Live(&self.host).pose(parent));
        pose.relative_to(parent)
            .and_then(|local| local.exact())
            .ok_or(Error::Shear)
    }
}
