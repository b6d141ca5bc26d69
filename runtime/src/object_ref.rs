//! A reference that knows what its target must have.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

#[cfg(feature = "bevy")]
use scenebake_core::engines::bevy::ReflectSceneValue;

use crate::{ObjectHandle, SceneComponent, SceneValue};

/// A handle to an object that had a `T` when the reference was bound.
#[cfg_attr(feature = "bevy", derive(bevy_reflect::Reflect), reflect(opaque, type_path = false, no_field_bounds, no_auto_register, Clone, Debug, PartialEq, Hash, SceneValue, where T: SceneComponent))]
pub struct ObjectRef<T> {
    pub(crate) handle: ObjectHandle,
    component: PhantomData<fn() -> T>,
}

impl<T> ObjectRef<T> {
    /// Wraps a handle without looking at its object;
    /// [`Stage::object_ref`](crate::Stage::object_ref) looks.
    pub const fn new(handle: ObjectHandle) -> Self {
        Self {
            handle,
            component: PhantomData,
        }
    }

    /// The object.
    pub const fn handle(self) -> ObjectHandle {
        self.handle
    }
}

impl<T> From<ObjectRef<T>> for ObjectHandle {
    fn from(reference: ObjectRef<T>) -> Self {
        reference.handle
    }
}

// Written out because a derive would ask the same of `T`.
impl<T> Clone for ObjectRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ObjectRef<T> {}

impl<T> Default for ObjectRef<T> {
    fn default() -> Self {
        Self::new(ObjectHandle::DEAD)
    }
}

impl<T> PartialEq for ObjectRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl<T> Eq for ObjectRef<T> {}

impl<T> PartialOrd for ObjectRef<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for ObjectRef<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.handle.cmp(&other.handle)
    }
}

impl<T> Hash for ObjectRef<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.handle.hash(state);
    }
}

impl<T> fmt::Debug for ObjectRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.handle.fmt(f)
    }
}

impl<T: SceneComponent> SceneValue for ObjectRef<T> {
    scenebake_core::reference_methods!(Some(T::registration().name.to_owned()), ObjectRef::new);
}
