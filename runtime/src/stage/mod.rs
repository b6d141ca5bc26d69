//! Everything that works the same in every world: spawning, lookups, instances, scenes, saves and hot reload.

mod arguments;
mod assembly;
mod capture;
mod host;
mod instances;
mod late;
mod ledger;
mod library;
mod live;
mod lookup;
mod objects;
mod plan;
mod prepare;
mod reload;
mod report;
mod request;
mod restore;
mod rewrite;
mod save;
mod scenes;
mod spawn;
mod watch;
mod wire;

pub use arguments::Arguments;
pub use host::{Host, View};
pub use instances::{Group, Instance, InstanceId};
pub use ledger::Ledger;
pub use lookup::NameSearch;
pub use plan::Plan;
pub use prepare::Prepared;
pub use reload::Reloaded;
pub use report::{Loss, Report};
pub use request::{Asset, AssetId, Found, Labelled, Labels, Placement, Spawnable, Spawned, With};
pub use save::Save;
pub use scenes::SceneId;
pub use watch::PackWatcher;

/// The objects of a game, and what can be done with them.
///
/// [`World`](crate::World) is a stage with its own storage. The adapters lend out a stage over Bevy's world or hecs's,
/// with the same methods.
#[derive(Default)]
pub struct Stage<H> {
    #[doc(hidden)]
    pub host: H,
}
