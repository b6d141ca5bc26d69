//! What a spawn returns.

use std::sync::Arc;

use scenebake_core::format::Entry;

use crate::{ObjectHandle, SceneId};

/// What a spawn made. It converts to its [root](Self::root), as a handle or an entity, and so does
/// the result that has labelled objects as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawned {
    pub(crate) root: ObjectHandle,
    pub(crate) scene: SceneId,
    pub(crate) is_scene: bool,
}

impl Spawned {
    /// A prefab's root, or a scene's first object. It is dead if the scene is empty.
    pub fn root(&self) -> ObjectHandle {
        self.root
    }

    /// The scene that was loaded, or that the prefab went into. It names no loaded scene if the
    /// world had none.
    pub fn scene(&self) -> SceneId {
        self.scene
    }
}

/// Lets what a spawn returns convert to its root, as a handle or as an engine's entity.
#[doc(hidden)]
#[macro_export]
macro_rules! __root_conversions {
    ($objects:ty) => {
        $crate::__root_conversions!($objects => $crate::ObjectHandle);
        $crate::__bevy_root_conversion!($objects);
        $crate::__hecs_root_conversion!($objects);
    };
    ($objects:ty => $root:ty) => {
        impl ::core::convert::From<$objects> for $root {
            fn from(objects: $objects) -> Self {
                ::core::convert::From::from(objects.root())
            }
        }
    };
}

#[cfg(feature = "bevy")]
#[doc(hidden)]
#[macro_export]
macro_rules! __bevy_root_conversion {
    ($objects:ty) => {
        $crate::__root_conversions!($objects => $crate::internal::BevyEntity);
    };
}

#[cfg(not(feature = "bevy"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __bevy_root_conversion {
    ($objects:ty) => {};
}

#[cfg(feature = "hecs")]
#[doc(hidden)]
#[macro_export]
macro_rules! __hecs_root_conversion {
    ($objects:ty) => {
        $crate::__root_conversions!($objects => $crate::internal::HecsEntity);
    };
}

#[cfg(not(feature = "hecs"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __hecs_root_conversion {
    ($objects:ty) => {};
}

__root_conversions!(Spawned);
__root_conversions!(Labels);

/// The objects of a spawn that has just ended.
pub struct Found<'a> {
    pub(crate) spawned: Spawned,
    pub(crate) entry: &'a Arc<Entry>,
    pub(crate) handles: &'a [ObjectHandle],
}

impl Found<'_> {
    /// What every spawn returns.
    pub fn spawned(&self) -> Spawned {
        self.spawned
    }

    /// The object with one of [`Labelled::LABELS`].
    pub fn labelled(&self, label: &str) -> ObjectHandle {
        self.entry
            .labelled(label)
            .map_or(ObjectHandle::DEAD, |row| self.handles[row.place()])
    }
}

/// What a spawn can return: [`Spawned`], or a generated struct that has a field for each label as
/// well.
pub trait Labelled: 'static {
    /// The spawn fails beforehand unless the entry has all of these.
    #[doc(hidden)]
    const LABELS: &'static [&'static str] = &[];

    #[doc(hidden)]
    fn collect(found: &Found<'_>) -> Self;
}

impl Labelled for Spawned {
    fn collect(found: &Found<'_>) -> Self {
        found.spawned
    }
}

/// What a spawn returns for an entry with too many labels to give each a field.
#[derive(Clone)]
pub struct Labels {
    spawned: Spawned,
    entry: Arc<Entry>,
    handles: Vec<ObjectHandle>,
}

impl Labels {
    pub(crate) fn found(&self) -> Found<'_> {
        Found {
            spawned: self.spawned,
            entry: &self.entry,
            handles: &self.handles,
        }
    }

    /// The object with a label.
    pub fn get(&self, label: &str) -> Option<ObjectHandle> {
        self.entry
            .labelled(label)
            .map(|row| self.handles[row.place()])
    }
}

impl Labelled for Labels {
    fn collect(found: &Found<'_>) -> Self {
        Self {
            spawned: found.spawned,
            entry: found.entry.clone(),
            handles: found.handles.to_vec(),
        }
    }
}

impl std::ops::Deref for Labels {
    type Target = Spawned;

    fn deref(&self) -> &Spawned {
        &self.spawned
    }
}

impl std::fmt::Debug for Labels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.spawned.fmt(f)
    }
}
