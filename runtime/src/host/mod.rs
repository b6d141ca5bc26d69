//! What an adapter needs to make an engine's world a [`Stage`](crate::Stage).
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
//! 1. **Map ids to handles.** An [`ObjectHandle`](crate::ObjectHandle) is a `u32` `index` and a `u32` `generation`. The
//!    ledger has a table by index, so keep indices dense, and change the generation when one is
//!    used again. Neither may be `u32::MAX`, which marks dead handles and placeholders.
//! 2. **Keep one [`Ledger`] for each world**, in it or beside it.
//! 3. **Implement the parts of [`View`]** for a type that borrows both, and **those of [`Host`]**
//!    for one that borrows them mutably. The traits for assets, resources and streaming may be
//!    left empty. Hand the game a `Stage { host }`, which then has every method.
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
//! | [`admit`](ComponentsMut::admit) | Refuses sets of components that an object cannot have |
//! | [`reserve`](Spawning::reserve) | Picks the handles, which the components are then decoded with |
//! | [`release`](Spawning::release) | Only if decoding fails: takes the handles back |
//! | [`insert`](Spawning::insert) | Makes the new objects, and runs none of the game's code |
//! | [`finish`](Spawning::finish) | Completes them, now that the ledger knows them, and runs hooks |
//!
//! The simplest host reserves nothing, and has these two as its `insert` and `finish`:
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
//! A fast one takes the entry's [batches](Entry::batches), and moves whole [columns](Plan::column).
//!
//! # Streaming
//!
//! [`Stage::stream`](crate::Stage::stream) works with any host, but leaves all of `insert` and `finish` to its last step
//! unless the host does a part of them ahead: off the world in [`build_apart`](Streaming::build_apart),
//! or in it and out of sight in [`hide`](Streaming::hide).
//!
//! # Testing it
//!
//! `tests/tests/engines/conformance.rs` in scenebake's repository, and `reload.rs` beside it, are
//! functions that take any `&mut Stage<impl Host>`. In a checkout, add your adapter to
//! `tests/Cargo.toml`, and to the macro `on_every_world!` in `tests/tests/engines/main.rs` a test
//! that passes an empty world of yours. Then run `cargo test -p scenebake-tests --test engines`.
//!
//! One of the tests expects a host with [`FINISH_FILLS`](Spawning::FINISH_FILLS) to convert the
//! components that have `#[bake(into = …)]`.

mod assets;
mod components;
mod resources;
mod spawning;
mod tree;

pub use assets::{Assets, AssetsMut};
pub use components::{Components, ComponentsMut, Outline};
pub use resources::{Resources, ResourcesMut};
pub use scenebake_core::assets::{AssetLinks, AssetSource, SharedAsset};
pub use scenebake_core::format::{Batch, BatchRow, Entry, RowValues, SavedAsset};
pub use scenebake_core::index::Row;
pub use scenebake_core::rules::Visitor;
pub use spawning::{HandleMap, Spawning, Streaming};
pub use tree::{Tree, TreeMut};

pub use crate::column::{Column, KEPT_CAPACITY};
pub use crate::data::DataType;
pub use crate::registry::{ComponentType, Registration};
pub use crate::spawn::Plan;
pub use crate::state::{Ledger, Maker, Site};
pub use crate::value_types::{AnyValue, ValueType};

/// How Bevy and hecs hold each component type, and the checks that such engines share.
pub mod engines {
    pub use crate::engines::*;
}

/// A world that can be read. A game uses it as a bound, and an [adapter](self) implements its parts.
pub trait View: Tree + Components + Resources + Assets {}

impl<H: Tree + Components + Resources + Assets> View for H {}

/// A world that can be changed. A game uses it as a bound, and an [adapter](self) implements its
/// parts.
pub trait Host: View + TreeMut + ComponentsMut + ResourcesMut + AssetsMut + Streaming {}

impl<H: View + TreeMut + ComponentsMut + ResourcesMut + AssetsMut + Streaming> Host for H {}
