//! What a world must do for a [`Stage`] to work on it.

use std::ops::{ControlFlow, Deref};

use super::{Ledger, Plan, Stage};
use crate::registry::Registration;
use crate::{AnyComponent, Error, ObjectHandle, Transform};
use scenebake_core::rules::Visitor;

/// A world that can be read. Its methods are for scenebake's own adapters; use the trait as a bound only.
pub trait View {
    /// How it lends out a name.
    type Name<'a>: Deref<Target = str>
    where
        Self: 'a;

    #[doc(hidden)]
    fn ledger(&self) -> &Ledger;
    #[doc(hidden)]
    fn contains(&self, object: ObjectHandle) -> bool;
    /// Like the methods below, it is asked about live objects only.
    #[doc(hidden)]
    fn name(&self, object: ObjectHandle) -> Self::Name<'_>;
    #[doc(hidden)]
    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle>;
    #[doc(hidden)]
    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle>;
    /// Orders the children of one parent.
    #[doc(hidden)]
    fn sibling_rank(&self, object: ObjectHandle, parent: ObjectHandle) -> u64 {
        self.children(parent)
            .iter()
            .position(|&child| child == object)
            .unwrap_or(0) as u64
    }
    #[doc(hidden)]
    fn transform(&self, object: ObjectHandle) -> Transform;
    #[doc(hidden)]
    fn is_active(&self, object: ObjectHandle) -> bool;
    #[doc(hidden)]
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool;
    #[doc(hidden)]
    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent));
    #[doc(hidden)]
    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()>;

    /// The type of a component that [`each_component`](Self::each_component) misses because a callback holds it.
    #[doc(hidden)]
    fn lent_component(&self, _object: ObjectHandle) -> Option<&'static str> {
        None
    }

    /// How many objects have a name, if an index knows.
    #[doc(hidden)]
    fn count_named(&self, _name: &str) -> Option<usize> {
        None
    }

    /// Visits an object and its descendants in scene order.
    #[doc(hidden)]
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

/// A world that can be changed. Its methods are for scenebake's own adapters; use the trait as a bound only.
///
/// Those that take the whole stage may run the game's hooks.
pub trait Host: View + Sized {
    /// Whether handles exist only after [`insert`](Self::insert), so that values are decoded with placeholders.
    #[doc(hidden)]
    const LATE_HANDLES: bool = false;
    /// Whether objects are incomplete until [`finish`](Self::finish) returns.
    #[doc(hidden)]
    const FINISH_FILLS: bool = false;

    #[doc(hidden)]
    fn ledger_mut(&mut self) -> &mut Ledger;

    /// Fails if one object cannot have these components.
    #[doc(hidden)]
    fn admit(
        &self,
        _components: &mut dyn Iterator<Item = &'static Registration>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Whether an object can have several components of a type.
    #[doc(hidden)]
    const REPEATS_COMPONENTS: bool = false;

    /// Replaces each placeholder with the handle of an object that does not exist yet.
    #[doc(hidden)]
    fn reserve(&mut self, handles: &mut [ObjectHandle]);
    /// Takes back a reserved handle.
    #[doc(hidden)]
    fn release(&mut self, handle: ObjectHandle);
    /// The part of a spawn before the ledger knows of it. No hook may run.
    #[doc(hidden)]
    fn insert(&mut self, plan: &mut Plan);
    /// The part after. `map` turns placeholders into handles.
    #[doc(hidden)]
    fn finish(
        stage: &mut Stage<Self>,
        plan: &mut Plan,
        map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
    );

    #[doc(hidden)]
    fn create(&mut self) -> ObjectHandle;
    /// Removes a subtree, and has the ledger forget it.
    #[doc(hidden)]
    fn despawn(stage: &mut Stage<Self>, object: ObjectHandle);
    #[doc(hidden)]
    fn set_name(&mut self, object: ObjectHandle, name: &str);
    /// Makes an object the last child of `parent`.
    #[doc(hidden)]
    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>);
    #[doc(hidden)]
    fn set_transform(&mut self, object: ObjectHandle, transform: Transform);
    #[doc(hidden)]
    fn set_active(&mut self, object: ObjectHandle, active: bool);
    #[doc(hidden)]
    fn add_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: Box<dyn AnyComponent>,
    );
    #[doc(hidden)]
    fn remove_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
    );
    #[doc(hidden)]
    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
        edit: &mut dyn FnMut(&mut dyn AnyComponent),
    );
}
