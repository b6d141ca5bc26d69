//! An engine's objects and their hierarchy.

use std::ops::{ControlFlow, Deref};

use super::{Ledger, Visitor};
use crate::{ObjectHandle, Stage, Transform};

/// Reads the objects, their own fields and their hierarchy.
///
/// An object here is any entity of the engine, whether scenebake made it or not. A method is asked
/// about objects that [`contains`](Self::contains) has just accepted, but it should not panic for
/// another: an engine's hook may despawn one between two calls.
pub trait Tree {
    /// How it lends out a name.
    type Name<'a>: Deref<Target = str>
    where
        Self: 'a;

    /// The world's ledger.
    fn ledger(&self) -> &Ledger;

    /// Whether an object exists. The handle may be dead, stale, a placeholder or only reserved.
    fn contains(&self, object: ObjectHandle) -> bool;

    /// An object's name, trimmed; empty if it has none.
    fn name(&self, object: ObjectHandle) -> Self::Name<'_>;

    /// An object's parent, if that is alive.
    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle>;

    /// An object's live children, in order.
    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle>;

    /// A number that orders the children of one parent. By default it is searched for in
    /// [`children`](Self::children).
    fn sibling_rank(&self, object: ObjectHandle, parent: ObjectHandle) -> u64 {
        let siblings = self.children(parent);
        siblings
            .iter()
            .position(|&child| child == object)
            .unwrap_or(0) as u64
    }

    /// An object's transform, relative to its parent; the identity if it has none.
    fn transform(&self, object: ObjectHandle) -> Transform;

    /// An object's own flag, whatever those of its ancestors are.
    fn is_active(&self, object: ObjectHandle) -> bool;

    /// Visits the objects with a name, inactive ones too, in any order, until `visit` breaks.
    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()>;

    /// Whether an object is about to be despawned, so that a save leaves it out.
    fn is_doomed(&self, _object: ObjectHandle) -> bool {
        false
    }

    /// Whether the host makes an entity again after a load, so that a save loses nothing without it.
    fn is_remade(&self, _object: ObjectHandle) -> bool {
        false
    }

    /// Visits every object that has a name, for the index that a game may turn on. A host with
    /// [an index of its own](Self::count_named) need not.
    fn each_name(&self, _visit: &mut dyn FnMut(ObjectHandle, &str)) {}

    /// Whether an object takes part in the game, if the engine keeps track of that.
    fn is_enabled(&self, _object: ObjectHandle) -> Option<bool> {
        None
    }

    /// How many objects have a name, if an index knows. Lookups choose their way by it.
    fn count_named(&self, _name: &str) -> Option<usize> {
        None
    }

    /// Visits an object and its descendants in scene order, until `visit` breaks.
    fn each_in_subtree(
        &self,
        root: ObjectHandle,
        visit: Visitor<'_, ObjectHandle>,
    ) -> ControlFlow<()> {
        let mut pending = vec![root];
        while let Some(next) = pending.pop() {
            visit(next)?;
            pending.extend(self.children(next).into_iter().rev());
        }
        ControlFlow::Continue(())
    }
}

/// Changes them. A method that takes the whole stage may run the game's hooks.
pub trait TreeMut: Tree + Sized {
    /// The world's ledger.
    fn ledger_mut(&mut self) -> &mut Ledger;

    /// Makes an active top-level object with no name, no components and the identity transform.
    fn create(&mut self) -> ObjectHandle;

    /// Is told that the ledger is about to record an entity that the engine made.
    fn enrol(&mut self, _object: ObjectHandle) {}

    /// Makes an object that a load has restored no longer [doomed](Tree::is_doomed).
    fn spare(&mut self, _object: ObjectHandle) {}

    /// Puts an object's children into another order, in which the first `staying` are already.
    fn order_children(&mut self, parent: ObjectHandle, children: &[ObjectHandle], staying: usize) {
        for &child in &children[staying..] {
            // A hook may have moved it.
            if self.contains(child) && self.parent(child) == Some(parent) {
                self.set_parent(child, Some(parent));
            }
        }
    }

    /// Removes an object and its descendants, and has the ledger [forget](Ledger::forget) each.
    fn despawn(stage: &mut Stage<Self>, object: ObjectHandle);

    /// Renames an object. The empty name means none.
    fn set_name(&mut self, object: ObjectHandle, name: &str);

    /// Makes an object the last child of `parent`, also if it is a child of it already, or a
    /// top-level one. It keeps its local transform. The stage has ruled out cycles.
    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>);

    /// Changes an object's transform, relative to its parent.
    fn set_transform(&mut self, object: ObjectHandle, transform: Transform);

    /// Changes an object's own flag.
    fn set_active(&mut self, object: ObjectHandle, active: bool);
}
