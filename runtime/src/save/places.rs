//! Finds objects in a list.

use foldhash::HashMap;

use crate::ObjectHandle;

/// Some objects in order, each of which is found in constant time.
#[derive(Default)]
pub(super) struct Places {
    objects: Vec<ObjectHandle>,
    /// By a handle's index, if the list has a good part of its world.
    dense: Vec<u32>,
    /// Otherwise.
    sparse: HashMap<u32, u32>,
}

impl Places {
    /// The objects are alive, so no two have one index.
    pub fn of(objects: Vec<ObjectHandle>) -> Self {
        /// A table by index is quicker than hashing unless it has more than so many places an object.
        const MOST_SPREAD: usize = 16;
        let end = objects
            .iter()
            .map(|object| object.index as usize + 1)
            .max()
            .unwrap_or(0);
        let mut places = Self::default();
        if end <= objects.len() * MOST_SPREAD {
            places.dense = vec![0; end];
            for (place, object) in (0..).zip(&objects) {
                places.dense[object.index as usize] = place;
            }
        } else {
            places.sparse = objects.iter().map(|object| object.index).zip(0..).collect();
        }
        places.objects = objects;
        places
    }

    pub fn all(&self) -> &[ObjectHandle] {
        &self.objects
    }

    #[inline]
    pub fn get(&self, object: ObjectHandle) -> Option<usize> {
        let found = self.dense.get(object.index as usize);
        let place = *found.or_else(|| self.sparse.get(&object.index))? as usize;
        (self.objects[place] == object).then_some(place)
    }

    #[inline]
    pub fn contains(&self, object: ObjectHandle) -> bool {
        self.get(object).is_some()
    }
}
