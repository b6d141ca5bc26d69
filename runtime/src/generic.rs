//! Instantiations of generic components, which a derive cannot register as it does not know them.

use std::any::TypeId;
use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::HashMap;

use crate::SceneComponent;
use crate::engines::EngineSupport;
use crate::registry::Registration;

/// Gives an instantiation of a generic component a name in documents, packs and saves.
///
/// The generated code does so for each `type` item that names one. Call it yourself only if the
/// game has no `build.rs`, or for an instantiation that no document uses but a save should hold.
///
/// ```
/// use scenebake::prelude::*;
///
/// #[derive(SceneComponent)]
/// struct Pool<T> {
///     size: T,
/// }
///
/// scenebake::register_component!(Ammo = Pool<u32>);
/// assert!(scenebake::schema_text().contains(r#"name: "Ammo""#));
/// ```
#[macro_export]
macro_rules! register_component {
    ($name:ident = $ty:ty) => {
        $crate::internal::inventory::submit! {
            $crate::internal::Instantiation::new::<$ty>(::core::stringify!($name))
        }
    };
}

/// What [`register_component!`] submits.
pub struct Instantiation {
    name: &'static str,
    id: fn() -> TypeId,
    pub(crate) registration: fn() -> &'static Registration,
}

inventory::collect!(Instantiation);

impl Instantiation {
    /// For the macro.
    pub const fn new<T: SceneComponent>(name: &'static str) -> Self {
        Self {
            name,
            id: TypeId::of::<T>,
            registration: T::registration,
        }
    }
}

impl Registration {
    /// That of an instantiation. A `static` in a generic function is shared by all of them.
    pub fn of_instantiation<T: SceneComponent>(engines: fn() -> EngineSupport) -> &'static Self {
        static KNOWN: LazyLock<RwLock<HashMap<TypeId, &'static Registration>>> =
            LazyLock::new(RwLock::default);

        let id = TypeId::of::<T>();
        if let Some(known) = KNOWN
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&id)
        {
            return known;
        }
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        let make = || &*Box::leak(Box::new(Self::new::<T>(Self::name_of::<T>(), engines)));
        known.entry(id).or_insert_with(make)
    }

    /// The name of an instantiation: the first of those it was given, as the compiler chooses too.
    pub fn name_of<T: 'static>() -> &'static str {
        crate::platform::run_constructors();
        let given = inventory::iter::<Instantiation>()
            .filter(|instantiation| (instantiation.id)() == TypeId::of::<T>())
            .map(|instantiation| instantiation.name);
        given.min().unwrap_or(std::any::type_name::<T>())
    }
}

/// Has Bevy's registry know a type, if that is reflected. Generated code calls it for each `type` item with arguments, and for
/// each of the game's assets.
#[doc(hidden)]
#[cfg(feature = "bevy")]
#[macro_export]
macro_rules! register_if_reflected {
    ($ty:ty) => {
        $crate::internal::inventory::submit! {
            $crate::internal::RegisterReflected(|registry| {
                #[allow(unused_imports)]
                use $crate::internal::NotReflected as _;
                let probe = $crate::internal::MaybeReflected::<$ty>(::core::marker::PhantomData);
                probe.register(registry);
                probe.register_asset(registry);
            })
        }
    };
}

/// Without Bevy there is no registry.
#[doc(hidden)]
#[cfg(not(feature = "bevy"))]
#[macro_export]
macro_rules! register_if_reflected {
    ($ty:ty) => {};
}
