//! What an adapter needs to make an engine's world a [`Stage`].
//!
//! A game needs nothing here but [`Host`] and [`View`] as bounds. The rest may change between
//! minor releases, so an adapter should depend on one minor version of `scenebake`.
//!
//! # Writing an adapter
//!
//! The engine stores each object's name, parent, children, transform, active flag and components.
//! All else (packs, scenes, GUIDs, keys, tags, instances) is in a [`Ledger`]. `scenebake-hecs` is
//! the shorter of the two adapters to read along.
//!
//! 1. **Map ids to handles.** An [`ObjectHandle`] is a `u32` `index` and a `u32` `generation`. The
//!    ledger has a table by index, so keep indices dense, and change the generation when one is
//!    used again. Neither may be `u32::MAX`, which marks dead handles and placeholders.
//! 2. **Keep one [`Ledger`] for each world**, in it or beside it.
//! 3. **Implement [`View`]** for a type that borrows both, and **[`Host`]** for one that borrows
//!    them mutably. Hand the game a `Stage { host }`, which then has every method.
//! 4. **Store components.** They arrive as `Box<dyn AnyComponent>`, whose `component_type()` is a
//!    [`Registration`], and an adapter can keep them so, or downcast those of types that the game
//!    has told it of. The typed functions in [`engines`] exist for Bevy and hecs only, as the
//!    derive has to generate them.
//!
//! # A spawn, step by step
//!
//! A spawn is one [`Plan`] for each entry. Loading a save and a hot reload use plans too, in which
//! only some rows [are new](Plan::is_new).
//!
//! | step | what the host does |
//! |---|---|
//! | [`admit`](Host::admit) | Refuses sets of components that an object cannot have |
//! | [`reserve`](Host::reserve) | Picks the handles, which the components are then decoded with |
//! | [`release`](Host::release) | Only if decoding fails: takes the handles back |
//! | [`insert`](Host::insert) | Makes the new objects, and runs none of the game's code |
//! | [`finish`](Host::finish) | Completes them, now that the ledger knows them, and runs hooks |
//!
//! The simplest host sets [`LATE_HANDLES`](Host::LATE_HANDLES), does nothing in `reserve` and
//! `release`, and has these two as its `insert` and `finish`:
//!
//! ```
//! use scenebake::Stage;
//! use scenebake::host::{Host, Plan};
//!
//! fn insert(host: &mut impl Host, plan: &mut Plan) {
//!     for row in plan.rows() {
//!         if !plan.is_new(row) {
//!             continue;
//!         }
//!         let object = host.create();
//!         plan.set_handle(row, object);
//!         // A parent comes before its children, so it has its handle by now.
//!         let site = plan.site(row);
//!         host.set_parent(object, site.parent.filter(|&parent| host.contains(parent)));
//!         host.set_transform(object, site.transform);
//!         host.set_name(object, plan.name(row));
//!         host.set_active(object, plan.is_active(row));
//!     }
//! }
//!
//! fn finish<H: Host>(stage: &mut Stage<H>, plan: &mut Plan) {
//!     for row in plan.rows() {
//!         if !plan.is_new(row) {
//!             continue;
//!         }
//!         // The components that are still in the plan have their final references.
//!         for component in plan.take_components(row) {
//!             if stage.contains(plan.handle(row)) {
//!                 H::add_component(stage, plan.handle(row), component);
//!             }
//!         }
//!     }
//! }
//! ```
//!
//! A fast one moves whole [columns](Plan::column), and groups objects by their [`Layouts`].
//!
//! # Streaming
//!
//! [`Stage::stream`] works with any host, but leaves all of `insert` and `finish` to its last step
//! unless the host does a part of them ahead: off the world in [`build_apart`](Host::build_apart),
//! or in it and out of sight in [`hide`](Host::hide).
//!
//! # Testing it
//!
//! `tests/tests/engines/conformance.rs` in scenebake's repository, and `reload.rs` beside it, are
//! functions that take any `&mut Stage<impl Host>`. In a checkout, add your adapter to
//! `tests/Cargo.toml`, and to the macro `on_every_world!` in `tests/tests/engines/main.rs` a test
//! that passes an empty world of yours. Then run `cargo test -p scenebake-tests --test engines`.
//!
//! One of the tests expects a host with [`FINISH_FILLS`](Host::FINISH_FILLS) to convert the
//! components that have `#[bake(into = …)]`.

use std::ops::{ControlFlow, Deref, Range};

pub use scenebake_core::assets::{AssetLinks, AssetSource};
pub use scenebake_core::index::Row;
pub use scenebake_core::rules::Visitor;

pub use crate::column::Column;
pub use crate::registry::Registration;
pub use crate::spawn::{Layouts, Plan};
pub use crate::state::{Ledger, Site};
use crate::{AnyComponent, Error, ObjectHandle, Pack, Stage, Transform};

/// How Bevy and hecs hold each component type, and the checks that such engines share.
pub mod engines {
    pub use crate::engines::*;
}

/// A world that can be read. A game uses it as a bound, and an [adapter](self) implements it.
///
/// An object here is any entity of the engine, whether scenebake made it or not. A method is asked
/// about objects that [`contains`](Self::contains) has just accepted, but it should not panic for
/// another: an engine's hook may despawn one between two calls.
pub trait View {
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

    /// Whether an object has a component of a type.
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool;

    /// Visits an object's scene components, in an order that is the same in every run.
    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent));

    /// Visits the objects with a name, inactive ones too, in any order, until `visit` breaks.
    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()>;

    /// The type of a component that [`each_component`](Self::each_component) misses because a
    /// callback holds it. Saving that object then fails, rather than losing the component.
    fn lent_component(&self, _object: ObjectHandle) -> Option<&'static str> {
        None
    }

    /// Whether an object is about to be despawned, so that a save leaves it out.
    fn is_doomed(&self, _object: ObjectHandle) -> bool {
        false
    }

    /// Whether the game has changed what a component with `into` became; `None` if nothing tells.
    fn has_diverged(&self, _object: ObjectHandle, _component: &Registration) -> Option<bool> {
        Some(false)
    }

    /// Whether the host makes an entity again after a load, so that a save loses nothing without it.
    fn is_remade(&self, _object: ObjectHandle) -> bool {
        false
    }

    /// Visits what an object has that no save holds, each with its name and the reason.
    fn each_unsaved(&self, _object: ObjectHandle, _visit: &mut dyn FnMut(&str, &str)) {}

    /// Visits the resources that a save of the whole world holds, in an order that is the same in
    /// every run.
    fn each_resource(&self, _visit: &mut dyn FnMut(&dyn AnyComponent)) {}

    /// The names of the resources that saves hold, and that the world does not have now.
    fn absent_resources(&self) -> Vec<String> {
        Vec::new()
    }

    /// Visits every object that has a name, for the index that a game may turn on. A host with
    /// [an index of its own](Self::count_named) need not.
    fn each_name(&self, _visit: &mut dyn FnMut(ObjectHandle, &str)) {}

    /// The component that the engine knows by reflection under a full path or a short name.
    fn reflected(&self, _name: &str) -> Option<&'static Registration> {
        None
    }

    /// Fails if a saved asset can no longer be made, which a load then reports as lost.
    fn check_asset(&self, _source: &AssetSource) -> Result<(), Error> {
        Ok(())
    }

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

/// A world that can be changed. A game uses it as a bound, and an [adapter](self) implements it.
///
/// The methods that take the whole stage may run the game's hooks.
pub trait Host: View + Sized {
    /// Whether handles exist only after [`insert`](Self::insert), so that values are decoded with
    /// placeholders.
    const LATE_HANDLES: bool = false;

    /// Whether objects are incomplete until [`finish`](Self::finish) returns. If so, a spawn that
    /// panics there despawns them again.
    const FINISH_FILLS: bool = false;

    /// Whether an object can have several components of a type. If so, [`admit`](Self::admit) is
    /// not asked about spawns.
    const REPEATS_COMPONENTS: bool = false;

    /// The world's ledger.
    fn ledger_mut(&mut self) -> &mut Ledger;

    /// Fails if one object cannot have these components. [`engines::admit`] does the usual checks.
    fn admit(
        &self,
        _components: &mut dyn Iterator<Item = &'static Registration>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Fails if the engine lacks something that a pack uses, beyond the components' types.
    fn admit_pack(&self, _pack: &Pack) -> Result<(), Error> {
        Ok(())
    }

    /// What loads and makes the assets that values name.
    fn assets(&mut self) -> impl AssetLinks {
        scenebake_core::assets::NoAssets
    }

    /// Is told of a hot reload before its values are decoded.
    fn begin_reload(&mut self, _old: &Pack, _new: &Pack) -> Result<(), Error> {
        Ok(())
    }

    /// Is told how the reload that it let begin has ended.
    fn end_reload(&mut self, _has_succeeded: bool) {}

    /// Is told that a prefab, or a scene with all its layers, is complete.
    fn spawned(&mut self, _plan: &Plan) {}

    /// Replaces each placeholder, which is a handle with a `placeholder_number()`, with the handle
    /// of an object that does not exist yet. With [`LATE_HANDLES`](Self::LATE_HANDLES) it does
    /// nothing.
    fn reserve(&mut self, handles: &mut [ObjectHandle]);

    /// Takes back what [`reserve`](Self::reserve) gave for a spawn that failed.
    fn release(&mut self, handle: ObjectHandle);

    /// Like [`reserve`](Self::reserve), for a stream. The game makes other objects before these.
    fn reserve_ahead(&mut self, handles: &mut [ObjectHandle]) {
        self.reserve(handles);
    }

    /// On another thread, [builds](Plan::keep_built) what it can of a streamed plan without the world.
    fn build_apart(_plan: &mut Plan) {}

    /// Makes the objects of a streamed plan's next rows, where the game cannot see them and with none
    /// of its hooks. [`insert`](Self::insert) and [`finish`](Self::finish) then complete them.
    fn hide(&mut self, _plan: &mut Plan, _rows: Range<usize>) {}

    /// Takes back the last rows that were given to [`hide`](Self::hide), with their handles.
    fn discard(&mut self, plan: &mut Plan, rows: Range<usize>) {
        for row in plan.new_rows_in(rows) {
            self.release(plan.handle(row));
        }
    }

    /// The part of a spawn before the ledger knows of it. No hook may run.
    ///
    /// On return each new row must be an object that exists, and have its final handle.
    fn insert(&mut self, plan: &mut Plan);

    /// The part of a spawn after the ledger knows of it. All its plans are inserted by then.
    ///
    /// `map` turns placeholders into handles, for the components that [`insert`](Self::insert) took
    /// out of the plan. It has been applied to those that are left.
    fn finish(
        stage: &mut Stage<Self>,
        plan: &mut Plan,
        map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle,
    );

    /// Makes an active top-level object with no name, no components and the identity transform.
    fn create(&mut self) -> ObjectHandle;

    /// Is told that the ledger is about to record an entity that the engine made.
    fn enrol(&mut self, _object: ObjectHandle) {}

    /// Makes an object that a load has restored no longer [doomed](View::is_doomed).
    fn spare(&mut self, _object: ObjectHandle) {}

    /// Puts an object's components in the order of these types, and any others after them, if the
    /// host keeps an order.
    fn order_components(&mut self, _object: ObjectHandle, _types: &[&'static Registration]) {}

    /// Removes a resource that saves hold, if the world has one of that name.
    fn remove_resource(&mut self, _name: &str) {}

    /// Puts an object's children into another order, in which the first `staying` are already.
    fn order_children(&mut self, parent: ObjectHandle, children: &[ObjectHandle], staying: usize) {
        for &child in &children[staying..] {
            // A hook may have moved it.
            if self.contains(child) && self.parent(child) == Some(parent) {
                self.set_parent(child, Some(parent));
            }
        }
    }

    /// Gives a resource its saved value. Returns false if saves are not meant to hold it.
    fn restore_resource(&mut self, _value: Box<dyn AnyComponent>) -> bool {
        false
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

    /// Adds a component after the others. Without
    /// [`REPEATS_COMPONENTS`](Self::REPEATS_COMPONENTS), it replaces one of its type.
    fn add_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: Box<dyn AnyComponent>,
    );

    /// Removes an object's n-th component of a type, counting from 0, if it has that many.
    fn remove_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
    );

    /// Calls `edit` on an object's n-th component of a type, if it has that many.
    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
        edit: &mut dyn FnMut(&mut dyn AnyComponent),
    );

    /// Does to an object's n-th component of their type what turns `old` into `new`.
    fn follow_component(
        &mut self,
        object: ObjectHandle,
        nth: usize,
        old: &dyn AnyComponent,
        new: &mut dyn AnyComponent,
    ) {
        let follow = &mut |live: &mut dyn AnyComponent| live.follow_erased(old, new);
        self.edit_component(object, old.component_type(), nth, follow);
    }
}
