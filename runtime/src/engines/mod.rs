//! The part of the engine adapters that the orphan rule keeps here: trait impls, and what each component registers.
//!
//! A derive cannot see its neighbours, so `__engine_support!` finds out by autoref specialisation whether a type is an
//! engine's component.

#[cfg(feature = "bevy")]
pub mod bevy;
#[cfg(feature = "hecs")]
pub mod hecs;

use std::marker::PhantomData;

/// How each engine that is compiled in holds a component.
#[derive(Clone, Copy)]
pub struct EngineSupport {
    /// `None` if the type is no Bevy component.
    #[cfg(feature = "bevy")]
    pub bevy: Option<bevy::Support>,
    /// hecs takes any type.
    #[cfg(feature = "hecs")]
    pub hecs: hecs::Support,
}

/// A component `T` that is inserted as itself.
pub struct Direct<T>(pub PhantomData<T>);

/// A component `T` that is inserted as a `Target`.
pub struct Converted<T, Target>(pub PhantomData<(T, Target)>);

/// The value that an `into` component was made from. It stays on the entity, for saves and hot reload.
pub struct Source<T>(pub T);

/// What Bevy support is when the type has none, or the feature is off.
pub trait NotBevy {
    /// Nothing.
    fn bevy(&self) -> BevySupport {
        None
    }
}

#[cfg(feature = "bevy")]
type BevySupport = Option<bevy::Support>;
#[cfg(not(feature = "bevy"))]
type BevySupport = Option<std::convert::Infallible>;

/// What method lookup finds first, if the type is a Bevy component.
pub trait IsBevy {
    /// How Bevy holds it.
    fn bevy(&self) -> BevySupport;
}

impl<T> NotBevy for &Direct<T> {}
impl<T, Target> NotBevy for &Converted<T, Target> {}

impl<T: crate::SceneComponent> Direct<T> {
    /// Puts the engines' support together.
    pub fn support(&self, _bevy: BevySupport) -> EngineSupport {
        EngineSupport {
            #[cfg(feature = "bevy")]
            bevy: _bevy,
            #[cfg(feature = "hecs")]
            hecs: hecs::Support::direct::<T>(),
        }
    }
}

impl<T: crate::SceneComponent, Target: From<T> + Send + Sync + 'static> Converted<T, Target> {
    /// Puts the engines' support together.
    pub fn support(&self, _bevy: BevySupport) -> EngineSupport {
        EngineSupport {
            #[cfg(feature = "bevy")]
            bevy: _bevy,
            #[cfg(feature = "hecs")]
            hecs: hecs::Support::converted::<T, Target>(),
        }
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __engine_support {
    (@ $probe:expr) => {{
        #[allow(unused_imports)]
        use $crate::internal::engines::{IsBevy as _, NotBevy as _};
        let probe = &$probe;
        probe.support(probe.bevy())
    }};
    ($component:ty) => {
        $crate::__engine_support!(@ $crate::internal::engines::Direct::<$component>(::core::marker::PhantomData))
    };
    ($component:ty, $target:ty) => {
        $crate::__engine_support!(@ $crate::internal::engines::Converted::<$component, $target>(::core::marker::PhantomData))
    };
}
