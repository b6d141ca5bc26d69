//! Handles as hecs entities.

use hecs::Entity;

use crate::{ObjectHandle, SceneValue};

/// hecs has no generation 0, and a handle of another world may. This one, which hecs does not
/// reach, stands for it.
const ZERO: u32 = u32::MAX - 1;

impl From<Entity> for ObjectHandle {
    #[inline]
    fn from(entity: Entity) -> Self {
        let generation = (entity.to_bits().get() >> 32) as u32;
        Self {
            index: entity.id(),
            generation: if generation == ZERO { 0 } else { generation },
        }
    }
}

/// A dead handle is `Entity::DANGLING`.
impl From<ObjectHandle> for Entity {
    #[inline]
    fn from(handle: ObjectHandle) -> Self {
        let generation = if handle.generation == 0 {
            ZERO
        } else {
            handle.generation
        };
        Self::from_bits(u64::from(generation) << 32 | u64::from(handle.index))
            .unwrap_or(Self::DANGLING)
    }
}

impl SceneValue for Entity {
    crate::reference_methods!(None, Self::from);
}
