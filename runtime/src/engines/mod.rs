//! The part of the engine adapters that the orphan rule keeps here: trait impls, and what each
//! component registers.
//!
//! A derive cannot see its neighbours, so `__engine_support!` finds out by autoref specialisation
//! whether a type is an engine's component.

#[cfg(feature = "bevy")]
pub mod bevy;
#[cfg(feature = "bevy")]
pub(crate) mod bevy_registrations;
#[cfg(feature = "bevy")]
pub mod bevy_resources;
mod children;
#[cfg(feature = "hecs")]
pub mod hecs;

use std::any::{Any, TypeId};
use std::marker::PhantomData;

pub use children::ChildLists;

use crate::registry::Registration;
use crate::{AnyComponent, Error, SceneComponent};

/// How each engine that is compiled in holds a component.
#[derive(Clone, Copy)]
pub struct EngineSupport {
    /// Whether the type has `into`.
    pub is_converted: bool,
    /// Whether what a value becomes equals a component, if that type has `PartialEq`.
    pub converts_to: Option<Comparison>,
    /// Brings a value up to date with what it became, if its type has `From` for a reference to that.
    pub converts_back: Option<Reversal>,
    /// `None` if the type is no Bevy component.
    #[cfg(feature = "bevy")]
    pub bevy: Option<bevy::Support>,
    /// hecs takes any type.
    #[cfg(feature = "hecs")]
    pub hecs: hecs::Support,
}

/// A component `T` that is inserted as itself.
pub struct Direct<T>(pub PhantomData<T>);

/// A component `T` that is inserted as an `Inserted`.
pub struct Converted<T, Inserted>(pub PhantomData<(T, Inserted)>);

/// The value that an `into` component was made from. It stays on the entity, for saves and hot
/// reload.
pub struct Source<T>(pub T);

/// The Rust types that stand for a component on an entity. They differ for one with `into`.
#[derive(Clone, Copy)]
pub struct Identity {
    /// What holds its stored fields.
    pub stored: TypeId,
    /// What the game's systems see.
    pub inserted: TypeId,
}

/// Whether the first converts to the second. Both have the types that its registration says.
pub type Comparison = fn(&dyn AnyComponent, &dyn Any) -> bool;

/// The first with the changes that the second has had since it was converted, unless there are none.
pub type Reversal = fn(&dyn AnyComponent, &dyn Any) -> Option<Box<dyn AnyComponent>>;

impl EngineSupport {
    /// Whether `inserted` has a change that `source` cannot be given; `None` if nothing tells.
    pub fn has_diverged(&self, source: &dyn AnyComponent, inserted: &dyn Any) -> Option<bool> {
        let is_same = self
            .converts_to
            .map(|converts_to| converts_to(source, inserted));
        match self.converts_back {
            // There and back again may round, so a change that arrives is taken to be all.
            Some(back) => Some(is_same == Some(false) && back(source, inserted).is_none()),
            None => is_same.map(|is_same| !is_same),
        }
    }
}

/// Gives the source of an `into` component what [converting back](Reversal) has found, if anything.
pub fn catch_up(source: &mut dyn AnyComponent, newer: Option<Box<dyn AnyComponent>>) {
    if let Some(mut newer) = newer
        && let Ok(old) = source.duplicate()
    {
        source.follow_erased(&*old, &mut *newer);
    }
}

/// Changes a component.
pub type Edit<'a> = &'a mut dyn FnMut(&mut dyn AnyComponent);

/// What an `into` component becomes. `From` consumes, so it gets a copy.
///
/// # Panics
/// If the value, which was read a moment ago, cannot be written and read again. The conversions of
/// one of its fields then disagree with each other.
pub fn convert<T: SceneComponent, Inserted: From<T>>(value: &T) -> Inserted {
    let copy = (value as &dyn AnyComponent).duplicate();
    let name = T::registration().name;
    let copy = copy.unwrap_or_else(|error| panic!("a `{name}` cannot be stored again: {error}"));
    Inserted::from(copy.into_registered::<T>())
}

/// Checks that an entity can hold these components beside `built_in`. `identity` fails with why a
/// type cannot be held.
pub fn admit(
    components: &mut dyn Iterator<Item = &'static Registration>,
    built_in: &[TypeId],
    identity: impl Fn(&'static Registration) -> Result<Identity, &'static str>,
) -> Result<(), Error> {
    let mut seen = Vec::new();
    for component in components {
        let refuse = |problem: &str| Error::engine(component.name.to_owned(), problem.to_owned());
        let inserted = identity(component).map_err(refuse)?.inserted;
        if built_in.contains(&inserted) {
            return Err(refuse(
                "it would replace the object's own name, transform or place in the hierarchy",
            ));
        }
        if seen.contains(&inserted) {
            return Err(refuse(
                "an object has two, and an entity holds one of a type",
            ));
        }
        seen.push(inserted);
    }
    Ok(())
}

/// Finds components by the types that hold their stored fields.
pub struct StoredTypes(foldhash::HashMap<TypeId, &'static Registration>);

impl StoredTypes {
    /// Indexes all components that an engine can hold.
    pub fn new(identity: impl Fn(&Registration) -> Option<Identity>) -> Self {
        let by_type = crate::registry::all()
            .iter()
            .filter_map(|&component| Some((identity(component)?.stored, component)));
        Self(by_type.collect())
    }

    /// Whether a type holds the stored fields of a component.
    pub fn contains(&self, ty: TypeId) -> bool {
        self.0.contains_key(&ty)
    }

    /// The components among an entity's types, sorted by name.
    pub fn among(&self, types: impl Iterator<Item = TypeId>) -> Vec<&'static Registration> {
        let mut found: Vec<_> = types.filter_map(|ty| self.0.get(&ty).copied()).collect();
        found.sort_by_key(|component| component.name);
        found
    }
}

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

/// What method lookup finds first, if the type of an `into` has `PartialEq`.
pub trait IsComparable {
    /// That, for any component.
    fn comparison(&self) -> Option<Comparison>;
}

/// What it finds otherwise.
pub trait NotComparable {
    /// Nothing.
    fn comparison(&self) -> Option<Comparison> {
        None
    }
}

impl<T: SceneComponent, Inserted: From<T> + PartialEq + 'static> IsComparable
    for Converted<T, Inserted>
{
    fn comparison(&self) -> Option<Comparison> {
        Some(|source, inserted| {
            let converted = source.downcast_ref().map(convert::<T, Inserted>);
            converted.as_ref() == inserted.downcast_ref()
        })
    }
}

/// What method lookup finds first, if a component can be made from the type of its `into`.
pub trait IsReversible {
    /// That, for any component.
    fn reversal(&self) -> Option<Reversal>;
}

/// What it finds otherwise.
pub trait NotReversible {
    /// Nothing.
    fn reversal(&self) -> Option<Reversal> {
        None
    }
}

impl<T, Inserted> IsReversible for Converted<T, Inserted>
where
    T: SceneComponent + for<'a> From<&'a Inserted>,
    Inserted: From<T> + 'static,
{
    /// Only the fields that come back otherwise than they did at first are taken.
    fn reversal(&self) -> Option<Reversal> {
        Some(|source, inserted| {
            let source = source.downcast_ref::<T>()?;
            let at_first = <T as From<&Inserted>>::from(&convert::<T, Inserted>(source));
            let mut now = <T as From<&Inserted>>::from(inserted.downcast_ref::<Inserted>()?);
            if !at_first.differs(&now) {
                return None;
            }
            let mut newer = convert::<T, T>(source);
            newer.follow(&at_first, &mut now);
            Some(Box::new(newer))
        })
    }
}

impl<T> NotReversible for &Direct<T> {}
impl<T, Inserted> NotReversible for &Converted<T, Inserted> {}
impl<T> NotComparable for &Direct<T> {}
impl<T, Inserted> NotComparable for &Converted<T, Inserted> {}
impl<T> NotBevy for &Direct<T> {}
impl<T, Inserted> NotBevy for &Converted<T, Inserted> {}

impl<T: SceneComponent> Direct<T> {
    /// Puts the engines' support together.
    pub fn support(
        &self,
        _bevy: BevySupport,
        converts_to: Option<Comparison>,
        converts_back: Option<Reversal>,
    ) -> EngineSupport {
        EngineSupport {
            is_converted: false,
            converts_to,
            converts_back,
            #[cfg(feature = "bevy")]
            bevy: _bevy,
            #[cfg(feature = "hecs")]
            hecs: hecs::Support::direct::<T>(),
        }
    }
}

impl<T: SceneComponent, Inserted: From<T> + Send + Sync + 'static> Converted<T, Inserted> {
    /// Puts the engines' support together.
    pub fn support(
        &self,
        _bevy: BevySupport,
        converts_to: Option<Comparison>,
        converts_back: Option<Reversal>,
    ) -> EngineSupport {
        EngineSupport {
            is_converted: true,
            converts_to,
            converts_back,
            #[cfg(feature = "bevy")]
            bevy: _bevy,
            #[cfg(feature = "hecs")]
            hecs: hecs::Support::converted::<T, Inserted>(),
        }
    }
}

/// The [`EngineSupport`] of a component type, which may be followed by its `into` type.
#[doc(hidden)]
#[macro_export]
macro_rules! __engine_support {
    (@ $probe:expr) => {{
        #[allow(unused_imports)]
        use $crate::internal::engines::{IsBevy as _, IsComparable as _, IsReversible as _};
        #[allow(unused_imports)]
        use $crate::internal::engines::{NotBevy as _, NotComparable as _, NotReversible as _};
        let probe = &$probe;
        probe.support(probe.bevy(), probe.comparison(), probe.reversal())
    }};
    ($component:ty) => {
        $crate::__engine_support!(@ $crate::internal::engines::Direct::<$component>(::core::marker::PhantomData))
    };
    ($component:ty, $inserted:ty) => {
        $crate::__engine_support!(@ $crate::internal::engines::Converted::<$component, $inserted>(::core::marker::PhantomData))
    };
}
