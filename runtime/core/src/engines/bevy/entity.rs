//! Handles as Bevy entities.

use bevy_ecs::entity::{Entity, EntityGeneration, EntityIndex, EntityMapper, MapEntities};

use crate::{ObjectHandle, SceneValue};

impl From<Entity> for ObjectHandle {
    #[inline]
    fn from(entity: Entity) -> Self {
        if entity == Entity::PLACEHOLDER {
            Self::DEAD
        } else {
            Self {
                index: entity.index_u32(),
                generation: entity.generation().to_bits(),
            }
        }
    }
}

/// A dead handle is `Entity::PLACEHOLDER`.
impl From<ObjectHandle> for Entity {
    #[inline]
    fn from(handle: ObjectHandle) -> Self {
        let generation = EntityGeneration::from_bits(handle.generation);
        EntityIndex::from_raw_u32(handle.index).map_or(Self::PLACEHOLDER, |index| {
            Self::from_index_and_generation(index, generation)
        })
    }
}

impl MapEntities for ObjectHandle {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        if *self != Self::DEAD {
            *self = mapper.get_mapped((*self).into()).into();
        }
    }
}

impl SceneValue for Entity {
    crate::reference_methods!(None, Self::from);
}
