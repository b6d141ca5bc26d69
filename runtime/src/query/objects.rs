//! An object's own fields, and its place in the hierarchy.

use std::ops::ControlFlow;

use scenebake_core::rules::Hierarchy;

use crate::state::Details;
use crate::{
    AnyComponent, Error, Guid, ObjectHandle, ObjectRef, SceneComponent, Stage, Transform, Value,
    View,
};

impl<H: View> Stage<H> {
    /// The handle, or an error if its object is dead.
    pub(crate) fn alive(&self, object: impl Into<ObjectHandle>) -> Result<ObjectHandle, Error> {
        let object = object.into();
        if !self.host.contains(object) {
            return Err(Error::StaleHandle(object));
        }
        Ok(object)
    }

    /// `None` for a dead object, which costs no error value.
    pub(crate) fn existing(&self, object: impl Into<ObjectHandle>) -> Option<ObjectHandle> {
        let object = object.into();
        self.host.contains(object).then_some(object)
    }

    /// The details of a live object. An engine's own entity has the default ones.
    pub(crate) fn details(&self, object: impl Into<ObjectHandle>) -> Option<Details<&str>> {
        let details = self.ledger().objects.details(self.existing(object)?);
        Some(details.unwrap_or_default())
    }

    /// The live objects that scenebake knows of, in no order.
    pub(crate) fn recorded(&self) -> impl Iterator<Item = ObjectHandle> {
        self.ledger()
            .objects
            .handles()
            .filter(|&object| self.host.contains(object))
    }

    /// Fails if a key is claimed twice, or is held by an object that does not give it up.
    pub(crate) fn check_keys<'k>(
        &self,
        claims: impl Iterator<Item = &'k str>,
        gives_up: &dyn Fn(ObjectHandle) -> bool,
    ) -> Result<(), Error> {
        // The first key stays out of the set, so that a spawn with one key allocates nothing.
        let mut first = None;
        let mut others = foldhash::HashSet::default();
        for key in claims.filter(|key| !key.is_empty()) {
            let is_repeated = first.is_some_and(|first| first == key || !others.insert(key));
            if is_repeated || self.by_key(key).is_some_and(|object| !gives_up(object)) {
                return Err(Error::DuplicateKey(key.to_owned()));
            }
            first.get_or_insert(key);
        }
        Ok(())
    }

    /// The live objects with a GUID, which several loaded scenes may state.
    pub(crate) fn all_with_guid(&self, guid: Guid) -> impl Iterator<Item = ObjectHandle> {
        self.ledger()
            .objects
            .with_guid(guid)
            .filter(|&object| self.host.contains(object))
    }

    /// Whether the handle's object exists.
    pub fn contains(&self, object: impl Into<ObjectHandle>) -> bool {
        self.host.contains(object.into())
    }

    /// An object's GUID. An engine's own entity has none until it is [adopted](Self::adopt).
    pub fn guid(&self, object: impl Into<ObjectHandle>) -> Option<Guid> {
        self.ledger().objects.guid(self.existing(object)?)
    }

    /// The object with a GUID.
    pub fn by_guid(&self, guid: Guid) -> Option<ObjectHandle> {
        self.all_with_guid(guid).next()
    }

    /// An object's name, which is empty if it has none.
    pub fn name(&self, object: impl Into<ObjectHandle>) -> Option<H::Name<'_>> {
        Some(self.host.name(self.existing(object)?))
    }

    /// An object's global key, which is empty if it has none.
    pub fn key(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        let key = self.ledger().objects.key(self.existing(object)?);
        Some(key.map_or("", |key| key))
    }

    /// The object with a global key.
    pub fn by_key(&self, key: &str) -> Option<ObjectHandle> {
        self.live().by_key(key.trim())
    }

    /// An object's tag.
    pub fn tag(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        Some(self.details(object)?.tag)
    }

    /// An object's layer: a number for the game's own use, unrelated to a scene's layers.
    pub fn layer(&self, object: impl Into<ObjectHandle>) -> Option<i32> {
        Some(self.details(object)?.layer)
    }

    /// What kind of thing an object is: unless the game has set it, the name of the prefab that it
    /// instantiates, or empty.
    pub fn prefab_type(&self, object: impl Into<ObjectHandle>) -> Option<&str> {
        let object = object.into();
        if let Some(set) = self.details(object)?.prefab_type {
            return Some(set);
        }
        let instance = self.instantiating(object);
        Some(instance.map_or("", |instance| instance.group().name()))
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
            let all_active = || {
                self.live()
                    .lineage(object)
                    .all(|above| self.host.is_active(above))
            };
            self.host.is_enabled(object).unwrap_or_else(all_active)
        })
    }

    /// An object's transform, relative to its parent.
    pub fn transform(&self, object: impl Into<ObjectHandle>) -> Option<Transform> {
        Some(self.host.transform(self.existing(object)?))
    }

    /// An object's transform in the world. The position is exact; shear, which a transform cannot
    /// hold, is left out.
    pub fn world_transform(&self, object: impl Into<ObjectHandle>) -> Option<Transform> {
        Some(self.live().pose(self.existing(object)?).approximate())
    }

    /// An object's parent.
    pub fn parent(&self, object: impl Into<ObjectHandle>) -> Option<ObjectHandle> {
        self.host.parent(self.existing(object)?)
    }

    /// An object's children, in order. The list is a copy, so the world can change while it is
    /// walked.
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
        self.sort_tops(&mut roots);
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
        let object = object.into();
        self.has::<T>(object).then(|| ObjectRef::new(object))
    }

    /// An object's components as data, each with its type's name. In an engine they are sorted by
    /// that name.
    pub fn component_values(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> Result<Vec<(&'static str, Value)>, Error> {
        let mut values = Vec::new();
        self.try_each_component(self.alive(object)?, |component| {
            values.push((component.type_name(), component.to_value()?));
            Ok(())
        })?;
        Ok(values)
    }

    /// Visits all of a live object's components, up to the first failure.
    pub(crate) fn try_each_component(
        &self,
        object: ObjectHandle,
        mut visit: impl FnMut(&dyn AnyComponent) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(component) = self.host.lent_component(object) {
            return Err(Error::InUse(component));
        }
        let mut result = Ok(());
        self.host.each_component(object, &mut |component| {
            if result.is_ok() {
                result = visit(component);
            }
        });
        result
    }
}
