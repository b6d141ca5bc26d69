//! The list of an object's children.

use hecs::{Entity, World};

/// An object's children, in order. One that was despawned through hecs, not through the stage,
/// stays in the list until that is full or the world has shrunk by half.
#[derive(Default)]
pub struct Children {
    list: Vec<Entity>,
    /// So many places at the front are unused, as a removal closes its gap from the nearer end.
    start: u32,
    /// Where the last one was removed. A game that removes many mostly goes through them in order.
    last_removal: u32,
}

impl Children {
    #[inline]
    pub(crate) fn of(list: Vec<Entity>) -> Self {
        Self {
            list,
            start: 0,
            last_removal: 0,
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, child: Entity) {
        self.list.push(child);
    }

    pub(crate) fn is_full(&self) -> bool {
        self.list.len() == self.list.capacity()
    }

    pub(crate) fn remove(&mut self, child: Entity) {
        let (near, count) = (self.last_removal as usize, self.len());
        let mut outwards = (0..=count.max(near))
            .flat_map(|distance| [near + distance, near.wrapping_sub(distance + 1)]);
        let Some(place) = outwards.find(|&place| self.get(place) == Some(&child)) else {
            return;
        };
        let start = self.start as usize;
        if place < count / 2 {
            self.list.copy_within(start..start + place, start + 1);
            self.start += 1;
        } else {
            self.list.remove(start + place);
        }
        self.last_removal = place as u32;
    }

    /// Drops the dead ones, and leaves room for as many as are left.
    pub(crate) fn sweep(&mut self, world: &World) {
        self.list.drain(..std::mem::take(&mut self.start) as usize);
        self.list.retain(|&child| world.contains(child));
        self.list.shrink_to(self.list.len() * 2);
        self.list.reserve_exact(self.list.len());
    }
}

impl std::ops::Deref for Children {
    type Target = [Entity];

    #[inline]
    fn deref(&self) -> &[Entity] {
        &self.list[self.start as usize..]
    }
}

impl PartialEq for Children {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Children {}

impl std::fmt::Debug for Children {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Children").field(&&**self).finish()
    }
}
