//! Walking a hierarchy that an engine keeps as lists of children, with no allocation once warm.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use scenebake_core::rules::Visitor;

use crate::ObjectHandle;
use crate::host::Tree;

thread_local! {
    /// By a handle's index: where an object was last seen among its siblings, in any world.
    static RANKS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    /// Kept from one walk to the next. A visitor that walks meanwhile gets a new one.
    static PATH: Cell<Vec<(ObjectHandle, usize)>> = const { Cell::new(Vec::new()) };
}

/// A host that has each object's children in a list, in which some may be dead.
pub trait ChildLists: Tree {
    /// The entry at a place in an object's list.
    fn child_at(&self, parent: ObjectHandle, place: usize) -> Option<ObjectHandle>;

    /// For [`Tree::sibling_rank`]. One search numbers all the siblings, so that comparing many of
    /// them takes linear time.
    fn place_among_siblings(&self, object: ObjectHandle, parent: ObjectHandle) -> u64 {
        RANKS.with_borrow_mut(|ranks| {
            let slot = object.index as usize;
            if ranks
                .get(slot)
                .is_none_or(|&rank| self.child_at(parent, rank as usize) != Some(object))
            {
                let siblings = (0..).map_while(|place| self.child_at(parent, place));
                for (rank, sibling) in (0..)
                    .zip(siblings)
                    .filter(|&(_, sibling)| self.contains(sibling))
                {
                    ranks.resize(ranks.len().max(sibling.index as usize + 1), 0);
                    ranks[sibling.index as usize] = rank;
                }
            }
            ranks.get(slot).map_or(0, |&rank| rank.into())
        })
    }

    /// For [`Tree::each_in_subtree`].
    fn walk(&self, root: ObjectHandle, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        visit(root)?;
        let mut path = PATH.take();
        path.push((root, 0));
        let mut flow = ControlFlow::Continue(());
        while flow.is_continue()
            && let Some((parent, place)) = path.pop()
        {
            let Some(child) = self.child_at(parent, place) else {
                continue;
            };
            path.push((parent, place + 1));
            if self.contains(child) {
                flow = visit(child);
                path.push((child, 0));
            }
        }
        path.clear();
        PATH.set(path);
        flow
    }
}
