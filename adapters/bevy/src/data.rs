//! Data in systems, and data of reflected types.

use std::sync::Arc;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{
    ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use scenebake::host::DataType;
use scenebake_core::engines::bevy::ReflectedType;

use crate::host::Records;

/// The data of one type, as a system's parameter. It has the methods of [`scenebake::Data`], and is indexed by a
/// [`DataRef`](scenebake::DataRef).
pub struct Data<'w, T>(scenebake::Data<'w, T>);

impl<'w, T> std::ops::Deref for Data<'w, T> {
    type Target = scenebake::Data<'w, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// What the parameter is made from.
type Source<'w> = Option<Res<'w, Records>>;

#[allow(
    unsafe_code,
    reason = "a derived parameter could not look its type up once for all reads"
)]
// SAFETY: it registers the access of `Source`, and reaches the world through that alone.
unsafe impl<T: Send + Sync + 'static> SystemParam for Data<'_, T> {
    type State = bevy_ecs::component::ComponentId;
    type Item<'w, 's> = Data<'w, T>;

    fn init_state(world: &mut World) -> Self::State {
        Source::init_state(world)
    }

    fn init_access(
        state: &Self::State,
        system: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Source::init_access(state, system, access, world);
    }

    unsafe fn get_param<'w>(
        state: &mut Self::State,
        system: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Data<'w, T>, SystemParamValidationError> {
        // SAFETY: the caller vouches for the access that was registered, which is that of `Source`.
        let records = unsafe { Source::get_param(state, system, world, tick) }?;
        Ok(Data(scenebake::Data::of(Records::ledger_of(
            records.map(Res::into_inner),
        ))))
    }
}

#[allow(unsafe_code, reason = "Bevy's marker is an unsafe trait")]
// SAFETY: `Source` only reads.
unsafe impl<T: Send + Sync + 'static> ReadOnlySystemParam for Data<'_, T> {}

/// The reflected type with a full path.
pub(crate) fn reflected_type(world: &World, path: &str) -> Option<DataType> {
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    let id = registry.get_with_type_path(path)?.type_id();
    let ty = ReflectedType::in_registry(&registry, id)?;
    Some(DataType {
        id,
        read: Arc::new(|reader| Ok(ty.read(reader)?)),
    })
}
