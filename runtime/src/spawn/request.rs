//! What to spawn, where, and what comes back.

use std::marker::PhantomData;
use std::sync::Arc;

use scenebake_core::format::Entry;
use scenebake_core::glam::{Quat, Vec3};

use super::{Arguments, Decoded};
use crate::pack::AssetId;
use crate::{Error, ObjectHandle, PrefabRef, SceneId, SceneValue, Transform};

/// A prefab or a scene, with any arguments: a generated constant, a [`PrefabRef`] or an asset name.
#[diagnostic::on_unimplemented(
    note = "a prefab with `Required` parameters is spawned as `PREFAB.args(…)`"
)]
pub trait Spawnable: Sized {
    /// What a spawn returns.
    type Objects: Labelled;

    #[doc(hidden)]
    fn asset(&self) -> AssetId<'_>;

    #[doc(hidden)]
    fn arguments(&self, _arguments: &mut Arguments<'_>) -> Result<(), Error> {
        Ok(())
    }

    #[doc(hidden)]
    fn take_decoded(&mut self) -> Decoded {
        Decoded::default()
    }

    /// Adds an argument by name, which is checked at the spawn. Numbers convert when they fit.
    fn with<T: SceneValue>(self, parameter: &str, value: T) -> With<'_, Self, T> {
        With {
            inner: self,
            parameter,
            value,
        }
    }
}

impl Spawnable for PrefabRef {
    type Objects = Spawned;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Reference(*self)
    }
}

impl Spawnable for &str {
    type Objects = Spawned;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Name(self)
    }
}

/// A prefab with one more argument.
#[derive(Clone, Copy, Debug)]
pub struct With<'a, S, T> {
    inner: S,
    parameter: &'a str,
    value: T,
}

impl<S: Spawnable, T: SceneValue> Spawnable for With<'_, S, T> {
    type Objects = S::Objects;

    fn asset(&self) -> AssetId<'_> {
        self.inner.asset()
    }

    fn arguments(&self, arguments: &mut Arguments<'_>) -> Result<(), Error> {
        self.inner.arguments(arguments)?;
        arguments.set(self.parameter, &self.value)
    }

    fn take_decoded(&mut self) -> Decoded {
        self.inner.take_decoded()
    }
}

/// The generated constant of a prefab or a scene. A spawn of it returns an `Objects`.
pub struct Asset<Objects = Spawned> {
    pack: &'static str,
    name: &'static str,
    objects: PhantomData<fn() -> Objects>,
}

impl<Objects> Asset<Objects> {
    #[doc(hidden)]
    pub const fn new(pack: &'static str, name: &'static str) -> Self {
        Self {
            pack,
            name,
            objects: PhantomData,
        }
    }

    /// Its asset name.
    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl<Objects> Clone for Asset<Objects> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Objects> Copy for Asset<Objects> {}

impl<Objects> std::fmt::Debug for Asset<Objects> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Asset").field(&self.name).finish()
    }
}

impl<Objects: Labelled> Spawnable for Asset<Objects> {
    type Objects = Objects;

    fn asset(&self) -> AssetId<'_> {
        AssetId::InPack(self.pack, self.name)
    }
}

/// What a spawn made.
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

impl From<Spawned> for ObjectHandle {
    fn from(spawned: Spawned) -> Self {
        spawned.root
    }
}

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
pub trait Labelled {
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

/// Where a spawn goes. As on an instantiator, what is stated replaces what the prefab's root has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub(crate) parent: Option<ObjectHandle>,
    position: Option<Vec3>,
    rotation: Option<Quat>,
    scale: Option<Vec3>,
}

impl Placement {
    /// As the last child of `parent`.
    pub fn under(parent: impl Into<ObjectHandle>) -> Self {
        Self {
            parent: Some(parent.into()),
            ..Self::default()
        }
    }

    /// With a local position.
    pub fn at(self, position: Vec3) -> Self {
        Self {
            position: Some(position),
            ..self
        }
    }

    /// With a local rotation.
    pub fn rotated(self, rotation: Quat) -> Self {
        Self {
            rotation: Some(rotation),
            ..self
        }
    }

    /// With a local scale.
    pub fn scaled(self, scale: Vec3) -> Self {
        Self {
            scale: Some(scale),
            ..self
        }
    }

    /// `base`, with what is stated in place of its own.
    pub(crate) fn over(&self, base: Transform) -> Transform {
        Transform {
            position: self.position.unwrap_or(base.position),
            rotation: self.rotation.unwrap_or(base.rotation),
            scale: self.scale.unwrap_or(base.scale),
        }
    }
}

impl From<Vec3> for Placement {
    fn from(position: Vec3) -> Self {
        Self::default().at(position)
    }
}

impl From<Transform> for Placement {
    fn from(transform: Transform) -> Self {
        Self::default()
            .at(transform.position)
            .rotated(transform.rotation)
            .scaled(transform.scale)
    }
}
