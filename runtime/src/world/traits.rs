//! An object's components, by a trait that they implement.

use std::any::{Any, TypeId};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::World;
use super::storage::Link;
use crate::registry::Registration;
use crate::{AnyComponent, ObjectHandle};

/// Says that components implement a trait, so that [`World::get_dyn`] finds them by it.
///
/// ```
/// use scenebake::prelude::*;
///
/// trait Script { fn line(&self) -> &str; }
///
/// #[derive(SceneComponent)]
/// struct Greeter;
///
/// impl Script for Greeter { fn line(&self) -> &str { "hello" } }
/// scenebake::implements!(dyn Script: Greeter);
///
/// let mut world = World::new();
/// let guard = world.create("guard");
/// world.add(guard, Greeter)?;
/// assert_eq!(world.get_dyn::<dyn Script>(guard).map(Script::line), Some("hello"));
/// # Ok::<(), scenebake::Error>(())
/// ```
#[macro_export]
macro_rules! implements {
    ($object:ty: $($component:ty),+ $(,)?) => {$(
        $crate::internal::inventory::submit! {
            $crate::internal::Implementation {
                component: <$component as $crate::SceneComponent>::registration,
                casts: &$crate::internal::Casts::<$object> {
                    shared: |any| any.downcast_ref::<$component>().map(|value| value as &$object),
                    unique: |any| any.downcast_mut::<$component>().map(|value| value as &mut $object),
                },
            }
        }
    )+};
}

/// How one component type becomes the trait object `D`.
pub struct Casts<D: ?Sized> {
    /// To read.
    pub shared: fn(&dyn AnyComponent) -> Option<&D>,
    /// To change.
    pub unique: fn(&mut dyn AnyComponent) -> Option<&mut D>,
}

/// What [`implements!`] submits.
pub struct Implementation {
    /// The type.
    pub component: fn() -> &'static Registration,
    /// Its [`Casts`].
    pub casts: &'static (dyn Any + Sync),
}

inventory::collect!(Implementation);

/// Each [`Casts`], by its own type and the index of its component type.
type CastTable = HashMap<(TypeId, usize), &'static (dyn Any + Sync)>;

fn collect_casts() -> CastTable {
    let mut table = CastTable::default();
    for implementation in inventory::iter::<Implementation>() {
        let casts_type = (implementation.casts as &dyn Any).type_id();
        let component = (implementation.component)();
        table.insert((casts_type, component.index()), implementation.casts);
    }
    table
}

/// How the component at `link` becomes a `D`, if it implements that trait.
fn casts<D: ?Sized + 'static>(link: Link) -> Option<&'static Casts<D>> {
    static TABLE: OnceLock<CastTable> = OnceLock::new();
    let key = (TypeId::of::<Casts<D>>(), link.store as usize);
    let casts: &dyn Any = *TABLE.get_or_init(collect_casts).get(&key)?;
    casts.downcast_ref()
}

impl World {
    /// An object's first component that [`implements!`](crate::implements) a trait.
    pub fn get_dyn<D: ?Sized + 'static>(&self, object: impl Into<ObjectHandle>) -> Option<&D> {
        self.get_all_dyn(object.into()).next()
    }

    /// Like [`get_dyn`](Self::get_dyn), to change.
    pub fn get_dyn_mut<D: ?Sized + 'static>(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Option<&mut D> {
        let (link, casts) = self
            .host
            .links(object.into())
            .find_map(|link| Some((link, casts::<D>(link)?)))?;
        (casts.unique)(self.host.storage.get_mut(link)?)
    }

    /// All of an object's components that implement a trait, in order.
    pub fn get_all_dyn<D: ?Sized + 'static>(
        &self,
        object: impl Into<ObjectHandle>,
    ) -> impl Iterator<Item = &D> {
        self.host
            .links(object.into())
            .filter_map(|link| (casts::<D>(link)?.shared)(self.host.storage.get(link)?))
    }
}
