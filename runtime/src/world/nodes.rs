//! The objects of a `World`: generational slots, linked into a tree.

use std::ops::{ControlFlow, Index, IndexMut};
use std::sync::Arc;

use super::NONE;
use super::storage::Link;
use crate::{ObjectHandle, Transform};

use scenebake_core::rules::Visitor;

/// What a slot holds. Its relatives are slots as well, or `NONE`.
#[derive(Clone)]
pub(super) struct Node {
    pub name: Option<Arc<str>>,
    /// Grows along the list of siblings.
    pub rank: u64,
    pub generation: u32,
    pub parent: u32,
    first_child: u32,
    next: u32,
    /// The first child's is the last child.
    previous: u32,
    pub first_component: Link,
    pub alive: bool,
    pub active: bool,
    /// Whether it is marked for deletion.
    pub marked: bool,
}

/// What a new node is given.
pub(super) struct Birth {
    pub name: Option<Arc<str>>,
    pub active: bool,
    /// A stream makes its nodes before their objects exist.
    pub alive: bool,
    pub first_component: Link,
}

impl Node {
    const VACANT: Self = Self {
        name: None,
        rank: 0,
        generation: 0,
        parent: NONE,
        first_child: NONE,
        next: NONE,
        previous: NONE,
        first_component: Link::END,
        alive: false,
        active: true,
        marked: false,
    };
}

#[derive(Default)]
pub(super) struct Nodes {
    nodes: Vec<Node>,
    /// By slot.
    pub transforms: Vec<Transform>,
    /// Slots that were handed out. Those past the end of `nodes` are reserved, and are written only
    /// once.
    slots: u32,
    /// A bit for each free slot. Taking the lowest first keeps a load's writes in order after
    /// random despawns.
    free: Vec<u64>,
    free_count: usize,
    /// No earlier word of `free` has a bit set.
    first_free_word: usize,
    /// How many objects there are.
    pub alive: usize,
}

impl Index<u32> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }
}

impl IndexMut<u32> for Nodes {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut Node {
        &mut self.nodes[index as usize]
    }
}

impl Nodes {
    /// How many there are, vacant or not.
    pub fn slots(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn contains(&self, object: ObjectHandle) -> bool {
        self.nodes
            .get(object.index as usize)
            .is_some_and(|node| node.alive && node.generation == object.generation)
    }

    #[inline]
    pub fn handle(&self, index: u32) -> ObjectHandle {
        // A slot that is only reserved may have no node yet.
        let generation = self
            .nodes
            .get(index as usize)
            .map_or(0, |node| node.generation);
        ObjectHandle { index, generation }
    }

    /// The slot and the name of each object that has one.
    pub fn named(&self) -> impl Iterator<Item = (u32, &Arc<str>)> {
        (0..)
            .zip(&self.nodes)
            .filter(|(_, node)| node.alive)
            .filter_map(|(index, node)| Some((index, node.name.as_ref()?)))
    }

    /// Hands out a slot, to be occupied or released.
    #[inline]
    pub fn reserve(&mut self) -> ObjectHandle {
        if self.free_count == 0 {
            self.slots += 1;
            return ObjectHandle {
                index: self.slots - 1,
                generation: 0,
            };
        }
        while self.free[self.first_free_word] == 0 {
            self.first_free_word += 1;
        }
        let word = &mut self.free[self.first_free_word];
        let index = self.first_free_word as u32 * 64 + word.trailing_zeros();
        // Clears the lowest bit that is set.
        *word &= *word - 1;
        self.free_count -= 1;
        self.handle(index)
    }

    /// Makes a slot without an object free for the next.
    pub fn release(&mut self, index: u32) {
        let word = index as usize / 64;
        if self.free.len() <= word {
            self.free.resize(word + 1, 0);
        }
        self.free[word] |= 1 << (index % 64);
        self.free_count += 1;
        self.first_free_word = self.first_free_word.min(word);
    }

    /// Gives each reserved slot a vacant node.
    pub fn make_reserved(&mut self) {
        self.nodes.resize(self.slots as usize, Node::VACANT);
        self.transforms
            .resize(self.slots as usize, Transform::IDENTITY);
    }

    /// Has memory for the nodes of all reserved slots, and of so many that will be reserved.
    pub fn make_room(&mut self, coming: usize) {
        let more = self.slots as usize - self.nodes.len() + coming.saturating_sub(self.free_count);
        self.nodes.reserve(more);
        self.transforms.reserve(more);
    }

    /// Makes a reserved slot a top-level object.
    #[inline(always)]
    pub fn occupy(&mut self, object: ObjectHandle, birth: Birth, transform: Transform) {
        self.alive += usize::from(birth.alive);
        let index = object.index as usize;
        let node = Node {
            name: birth.name,
            active: birth.active,
            first_component: birth.first_component,
            generation: object.generation,
            alive: birth.alive,
            ..Node::VACANT
        };
        // A load mostly takes the slots at the end, in order, which are then written only once.
        if index == self.nodes.len() {
            self.nodes.push(node);
            self.transforms.push(transform);
            return;
        }
        if index > self.nodes.len() {
            self.make_reserved();
        }
        debug_assert!(!self.nodes[index].alive && self.nodes[index].first_child == NONE);
        self.nodes[index] = node;
        self.transforms[index] = transform;
    }

    /// Has the object of a node that a stream made exist.
    #[inline]
    pub fn bring_to_life(&mut self, index: u32) {
        self[index].alive = true;
        self.alive += 1;
    }

    /// Frees a slot whose node a stream has made, and whose object never existed.
    pub fn abandon(&mut self, index: u32) {
        self[index] = Node {
            generation: self[index].generation,
            ..Node::VACANT
        };
        self.release(index);
    }

    /// Ends the object in a slot, which makes its handles stale.
    pub fn vacate(&mut self, index: u32) {
        let generation = self[index].generation + 1;
        self[index] = Node {
            generation,
            ..Node::VACANT
        };
        self.alive -= 1;
        // The last generation marks placeholders, so a slot that reaches it is never used again.
        if generation < u32::MAX {
            self.release(index);
        }
    }

    /// Makes a top-level object the last child of another.
    #[inline]
    pub fn link(&mut self, child: u32, parent: u32) {
        let first = self[parent].first_child;
        if first == NONE {
            self[parent].first_child = child;
            self[child].previous = child;
            self[child].rank = 0;
        } else {
            let last = self[first].previous;
            self[first].previous = child;
            self[last].next = child;
            self[child].previous = last;
            self[child].rank = self[last].rank + 1;
        }
        let node = &mut self[child];
        node.parent = parent;
        node.next = NONE;
    }

    /// Makes an object top-level.
    pub fn unlink(&mut self, child: u32) {
        let Node {
            parent,
            previous,
            next,
            ..
        } = self[child];
        if parent == NONE {
            return;
        }
        let first = self[parent].first_child;
        // The `previous` links form a ring.
        let follower = if next == NONE { first } else { next };
        self[follower].previous = previous;
        if first == child {
            self[parent].first_child = next;
        } else {
            self[previous].next = next;
        }
        let node = &mut self[child];
        node.parent = NONE;
        node.previous = NONE;
        node.next = NONE;
    }

    #[inline]
    pub fn children(&self, parent: u32) -> impl Iterator<Item = ObjectHandle> {
        let existing = |index: u32| (index != NONE).then_some(index);
        let first = existing(self[parent].first_child);
        std::iter::successors(first, move |&child| existing(self[child].next))
            .map(|child| self.handle(child))
    }

    /// Walks a subtree in scene order, with no stack.
    pub fn walk(&self, root: u32, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        let mut at = root;
        loop {
            visit(self.handle(at))?;
            if self[at].first_child != NONE {
                at = self[at].first_child;
                continue;
            }
            while at != root && self[at].next == NONE {
                at = self[at].parent;
            }
            if at == root {
                return ControlFlow::Continue(());
            }
            at = self[at].next;
        }
    }
}
