//! The components of a `World`: a column for each type, and for each object a list through them
//! that keeps the order.
//!
//! A removal leaves a gap, so places stay valid while hooks and updates run. Gaps are closed when
//! they are the majority.

use std::ops::Range;

use super::NONE;
use super::hooks::Hook;
use super::nodes::Nodes;
use crate::column::Column;
use crate::registry::Registration;
use crate::{AnyComponent, SceneComponent};

/// Where a component is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Link {
    /// The index of its type.
    pub store: u32,
    /// Its place in that store.
    pub index: u32,
}

impl Link {
    /// Ends an object's list.
    pub const END: Self = Self {
        store: NONE,
        index: NONE,
    };
}

/// What a store keeps beside each value.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The object's slot, or `NONE` in a gap.
    pub owner: u32,
    /// The object's next component.
    pub next: Link,
    /// Whether its detach hooks have started.
    pub detached: bool,
}

/// The components of one type. `values` and `places` have the same indices.
pub(super) struct Store {
    pub component: &'static Registration,
    pub values: Box<dyn Column>,
    pub places: Vec<Place>,
    gaps: usize,
    pub on_attach: Vec<Hook>,
    pub on_detach: Vec<Hook>,
}

impl Store {
    fn new(component: &'static Registration) -> Self {
        Self {
            component,
            values: component.new_column(),
            places: Vec::new(),
            gaps: 0,
            on_attach: Vec::new(),
            on_detach: Vec::new(),
        }
    }

    /// By slot: the place of an object's value if it has just one, and else `NONE`.
    pub fn sole_places(&self, slots: usize) -> Vec<u32> {
        let mut sole = vec![NONE; slots];
        let mut repeaters = Vec::new();
        for (index, place) in (0..)
            .zip(&self.places)
            .filter(|(_, place)| place.owner != NONE)
        {
            if std::mem::replace(&mut sole[place.owner as usize], index) != NONE {
                repeaters.push(place.owner);
            }
        }
        for owner in repeaters {
            sole[owner as usize] = NONE;
        }
        sole
    }
}

#[derive(Default)]
pub(super) struct Storage {
    /// By [`Registration::index`].
    stores: Vec<Option<Store>>,
    /// How many callers hold links. Nothing moves while one does.
    pub pins: u32,
    /// The components that hooks and updates have in hand.
    pub lent: Vec<Link>,
    pub has_hooks: bool,
    /// Whether a removal has left a gap while links were held.
    has_waiting_gaps: bool,
}

impl std::ops::Index<u32> for Storage {
    type Output = Store;

    #[inline]
    fn index(&self, store: u32) -> &Store {
        self.stores[store as usize]
            .as_ref()
            .expect("a link names a store that exists")
    }
}

impl std::ops::IndexMut<u32> for Storage {
    #[inline]
    fn index_mut(&mut self, store: u32) -> &mut Store {
        self.stores[store as usize]
            .as_mut()
            .expect("a link names a store that exists")
    }
}

impl Storage {
    pub fn store(&self, component: &Registration) -> Option<&Store> {
        self.stores.get(component.index())?.as_ref()
    }

    pub fn stores(&self) -> impl Iterator<Item = &Store> {
        self.stores.iter().flatten()
    }

    /// The number of a type's store, which is made if need be.
    pub fn open(&mut self, component: &'static Registration) -> u32 {
        let index = component.index();
        if self.stores.len() <= index {
            self.stores.resize_with(index + 1, || None);
        }
        self.stores[index].get_or_insert_with(|| Store::new(component));
        index as u32
    }

    #[inline]
    pub fn place(&mut self, link: Link) -> &mut Place {
        &mut self[link.store].places[link.index as usize]
    }

    /// An object's components, from its first link.
    #[inline]
    pub fn links(&self, first: Link) -> impl Iterator<Item = Link> {
        let existing = |link: Link| (link.store != NONE).then_some(link);
        std::iter::successors(existing(first), move |link| {
            existing(self[link.store].places[link.index as usize].next)
        })
    }

    #[inline]
    pub fn get(&self, link: Link) -> Option<&dyn AnyComponent> {
        self[link.store].values.get(link.index as usize)
    }

    pub fn get_mut(&mut self, link: Link) -> Option<&mut dyn AnyComponent> {
        self[link.store].values.get_mut(link.index as usize)
    }

    /// The component at a link into the store of `T`, unless it is lent out.
    #[inline]
    pub fn value<T: SceneComponent>(&self, link: Link) -> Option<&T> {
        self[link.store].values.values()[link.index as usize].as_ref()
    }

    /// Like [`value`](Self::value), to change.
    #[inline]
    pub fn value_mut<T: SceneComponent>(&mut self, link: Link) -> Option<&mut T> {
        self[link.store].values.values_mut()[link.index as usize].as_mut()
    }

    /// Two components to change. `None` if they are one, or if either is lent out.
    pub fn pair_mut<A: SceneComponent, B: SceneComponent>(
        &mut self,
        a: Link,
        b: Link,
    ) -> Option<(&mut A, &mut B)> {
        if a.store == b.store {
            let values = self[a.store].values.values_mut::<A>();
            let [first, second] = values
                .get_disjoint_mut([a.index as usize, b.index as usize])
                .ok()?;
            // `A` is `B` here, which only a downcast can show.
            let second: &mut dyn AnyComponent = second.as_mut()?;
            return Some((first.as_mut()?, second.downcast_mut()?));
        }
        let [first, second] = self
            .stores
            .get_disjoint_mut([a.store as usize, b.store as usize])
            .ok()?;
        let first = &mut first.as_mut()?.values.values_mut()[a.index as usize];
        let second = &mut second.as_mut()?.values.values_mut()[b.index as usize];
        Some((first.as_mut()?, second.as_mut()?))
    }

    /// Adds a component at the end of an object's list.
    pub fn push(
        &mut self,
        nodes: &mut Nodes,
        owner: u32,
        component: Box<dyn AnyComponent>,
    ) -> Link {
        let store = self.open(component.component_type());
        let link = Link {
            store,
            index: self[store].places.len() as u32,
        };
        self[store].values.put(link.index as usize, component);
        self[store].places.push(Place {
            owner,
            next: Link::END,
            detached: false,
        });
        *self.pointer_to(nodes, owner, Link::END) = link;
        link
    }

    /// Takes a component out of its object's list. Its value is the caller's to take or discard.
    pub fn unlink(&mut self, nodes: &mut Nodes, link: Link) {
        let Place { owner, next, .. } = *self.place(link);
        *self.pointer_to(nodes, owner, link) = next;
        self.place(link).owner = NONE;
        self[link.store].gaps += 1;
        self.has_waiting_gaps |= self.pins > 0;
    }

    /// What holds `link` in an object's list.
    fn pointer_to<'a>(&'a mut self, nodes: &'a mut Nodes, owner: u32, link: Link) -> &'a mut Link {
        let earlier = self
            .links(nodes[owner].first_component)
            .take_while(|&other| other != link);
        match earlier.last() {
            Some(before) => &mut self.place(before).next,
            None => &mut nodes[owner].first_component,
        }
    }

    /// Makes gaps of places that have no values. No live object's list has them, and the storage is
    /// pinned.
    pub fn make_gaps(&mut self, store: u32, places: Range<usize>) {
        self.has_waiting_gaps = true;
        let store = &mut self[store];
        store.gaps += places.len();
        for place in &mut store.places[places] {
            place.owner = NONE;
        }
    }

    /// Takes back a pin, and tidies the stores that had to wait once nobody holds a link.
    pub fn unpin(&mut self, nodes: &mut Nodes) {
        self.pins -= 1;
        if self.pins > 0 || !std::mem::take(&mut self.has_waiting_gaps) {
            return;
        }
        for store in 0..self.stores.len() {
            if self.stores[store].is_some() {
                self.tidy(nodes, store as u32);
            }
        }
    }

    /// Closes a store's gaps, if there are many and nobody holds a link.
    pub fn tidy(&mut self, nodes: &mut Nodes, store: u32) {
        if self.pins > 0 || self[store].gaps * 2 <= self[store].places.len() {
            return;
        }
        let mut kept = 0;
        for index in 0..self[store].places.len() as u32 {
            let from = Link { store, index };
            let place = *self.place(from);
            if place.owner == NONE {
                self[store].values.discard(index as usize);
                continue;
            }
            let to = Link { store, index: kept };
            *self.pointer_to(nodes, place.owner, from) = to;
            *self.place(to) = place;
            kept += 1;
        }
        let store = &mut self[store];
        store.places.truncate(kept as usize);
        store.values.compact();
        store.gaps = 0;
    }
}
