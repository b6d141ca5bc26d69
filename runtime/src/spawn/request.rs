//! What to spawn.

use std::borrow::Borrow;
use std::marker::PhantomData;

use super::{Arguments, Decoded, Labelled, Spawned};
use crate::pack::AssetId;
use crate::{Argument, Error, PrefabRef, SceneValue};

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

    /// The parameter of an argument that was added by name.
    #[doc(hidden)]
    fn first_argument(&self) -> Option<&str> {
        None
    }

    #[doc(hidden)]
    fn take_decoded(&mut self) -> Decoded {
        Decoded::default()
    }

    /// The same without borrows, for a spawn that is queued.
    #[doc(hidden)]
    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static;

    /// Adds an argument by name, which is checked at the spawn. Numbers convert when they fit.
    fn with<T: Argument>(self, parameter: &str, value: T) -> With<'_, Self, T> {
        With {
            inner: self,
            parameter,
            value,
        }
    }

    /// Names a copy of a scene, which can be loaded beside the scene and its other copies. Its objects and its layers
    /// have GUIDs of their own, which follow from the number, so saves and hot reloads know it again by that.
    fn copy(self, number: u32) -> SceneCopy<Self> {
        SceneCopy {
            scene: self,
            number,
        }
    }
}

/// One of several copies of a scene. Whatever takes a scene takes this.
#[derive(Clone, Copy, Debug)]
pub struct SceneCopy<S> {
    scene: S,
    number: u32,
}

impl<S: Spawnable> Spawnable for SceneCopy<S> {
    type Objects = S::Objects;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Copy(&self.scene, self.number)
    }

    fn first_argument(&self) -> Option<&str> {
        self.scene.first_argument()
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self.scene.into_owned().copy(self.number)
    }
}

impl Spawnable for PrefabRef {
    type Objects = Spawned;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Reference(*self)
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self
    }
}

impl Spawnable for &str {
    type Objects = Spawned;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Name(self)
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self.to_owned()
    }
}

impl Spawnable for String {
    type Objects = Spawned;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Name(self)
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self
    }
}

impl Spawnable for &String {
    type Objects = Spawned;

    fn asset(&self) -> AssetId<'_> {
        AssetId::Name(self)
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self.clone()
    }
}

/// A prefab with one more argument.
#[derive(Clone, Copy, Debug)]
pub struct With<'a, S, T> {
    inner: S,
    parameter: &'a str,
    value: T,
}

impl<S: Spawnable, T: Argument> Spawnable for With<'_, S, T> {
    type Objects = S::Objects;

    fn asset(&self) -> AssetId<'_> {
        self.inner.asset()
    }

    fn arguments(&self, arguments: &mut Arguments<'_>) -> Result<(), Error> {
        self.inner.arguments(arguments)?;
        arguments.set::<T::Value>(self.parameter, self.value.as_value().borrow())
    }

    fn first_argument(&self) -> Option<&str> {
        Some(self.parameter)
    }

    fn take_decoded(&mut self) -> Decoded {
        self.inner.take_decoded()
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        OwnedWith {
            inner: self.inner.into_owned(),
            parameter: self.parameter.to_owned(),
            value: self.value.into_value(),
        }
    }
}

struct OwnedWith<S, T> {
    inner: S,
    parameter: String,
    value: T,
}

impl<S: Spawnable + Send + 'static, T: SceneValue + Send> Spawnable for OwnedWith<S, T> {
    type Objects = S::Objects;

    fn asset(&self) -> AssetId<'_> {
        self.inner.asset()
    }

    fn arguments(&self, arguments: &mut Arguments<'_>) -> Result<(), Error> {
        self.inner.arguments(arguments)?;
        arguments.set(&self.parameter, &self.value)
    }

    fn first_argument(&self) -> Option<&str> {
        Some(&self.parameter)
    }

    fn take_decoded(&mut self) -> Decoded {
        self.inner.take_decoded()
    }

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self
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

    fn into_owned(self) -> impl Spawnable<Objects = Self::Objects> + Send + 'static {
        self
    }
}
