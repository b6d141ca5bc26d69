//! The one value that a world has of each type of resource: in its engine, or else in the ledger.

use crate::registry::Registration;
use crate::value_types::{Alone, ValueType};
use crate::{AnyComponent, Error, Host, SceneValue, Stage, View};

/// A resource that a world may lack.
pub(crate) type Slot = Option<Box<dyn AnyComponent>>;

/// Puts a value in the place of a resource, or nothing, and returns what was there.
pub(super) fn swap<H: Host>(stage: &mut Stage<H>, ty: &'static Registration, new: Slot) -> Slot {
    if stage.host.holds_resource(ty) {
        return stage.host.swap_resource(ty, new);
    }
    let kept = &mut stage.ledger_mut().resources.kept;
    match new {
        Some(new) => kept.insert(ty.index(), new),
        None => kept.remove(&ty.index()),
    }
}

pub(super) fn copy<H: View>(stage: &Stage<H>, ty: &'static Registration) -> Result<Slot, Error> {
    if stage.host.holds_resource(ty) {
        return stage.host.copy_resource(ty);
    }
    stage
        .ledger()
        .resources
        .kept
        .get(&ty.index())
        .map(|kept| kept.duplicate())
        .transpose()
}

impl<H: View> Stage<H> {
    /// The resource of a type with one of the derives, which a scene or the game has set.
    pub fn resource<T: SceneValue>(&self) -> Option<&T> {
        let ty = &ValueType::of::<T>()?.registration;
        if self.host.holds_resource(ty) {
            return self.host.resource(ty)?.downcast_ref();
        }
        Some(
            &self
                .ledger()
                .resources
                .kept
                .get(&ty.index())?
                .downcast_ref::<Alone<T>>()?
                .value,
        )
    }
}

impl<H: Host> Stage<H> {
    /// Like [`resource`](Self::resource), to change it. Saves hold the change if a scene has set the resource.
    pub fn resource_mut<T: SceneValue>(&mut self) -> Option<&mut T> {
        let ty = &ValueType::of::<T>()?.registration;
        if self.host.holds_resource(ty) {
            return self.host.resource_mut(ty)?.downcast_mut();
        }
        Some(
            &mut self
                .ledger_mut()
                .resources
                .kept
                .get_mut(&ty.index())?
                .downcast_mut::<Alone<T>>()?
                .value,
        )
    }

    /// Sets a resource. While a scene has set it, this is a change of the scene's, and goes with that.
    ///
    /// # Errors
    /// The type is generic, or has neither derive.
    pub fn insert_resource<T: SceneValue + Send + Sync>(&mut self, value: T) -> Result<(), Error> {
        let Some(ValueType { registration, .. }) = ValueType::of::<T>() else {
            let problem = "a resource derives `SceneValue` or `SceneComponent`, and is not generic";
            return Err(Error::type_mismatch(
                std::any::type_name::<T>().to_owned(),
                problem.to_owned(),
            ));
        };
        swap(
            self,
            registration,
            Some(Box::new(Alone {
                registration,
                value,
            })),
        );
        Ok(())
    }
}
