//! Hot reload, and binding late references again.

use crate::{Error, Host, Pack, Reloaded, Report, Stage, reload};

impl<H: Host> Stage<H> {
    /// Replaces a pack with a new bake of it, and carries the differences into the running game.
    ///
    /// Objects are matched by GUID, and only what changed in the source is touched. Handles stay
    /// valid; what the game moved, added or despawned stays so. Prefabs that the game spawned
    /// follow too. What is lost on the way is in the result's [`report`](Reloaded::report).
    ///
    /// # Errors
    /// The new pack does not fit the game's types, or a change cannot be made. Nothing has changed
    /// then.
    pub fn reload(&mut self, old: &Pack, new: &Pack) -> Result<Reloaded, Error> {
        reload::reload_pack(self, old, new)
    }

    /// Searches again for the late references that find nothing now, as after a layer was unloaded
    /// and is back. One whose target exists is left alone. The report has those that need a target
    /// and still have none.
    pub fn rebind(&mut self) -> Result<Report, Error> {
        reload::rebind(self)
    }
}
