//! Making and despawning objects, and changing their own fields.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use scenebake_core::rules::Hierarchy;

use crate::state::Details;
use crate::{Error, Guid, Host, ObjectHandle, Stage};

impl<H: Host> Stage<H> {
    /// The details of an object, to change. Fails if it is dead.
    pub(crate) fn edit(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Result<&mut Details<Arc<str>>, Error> {
        let object = self.alive(object)?;
        if !self.ledger().knows(object) {
            self.host.enrol(object);
            self.give_record(object);
        }
        Ok(self.ledger_mut().details_mut(object))
    }

    /// Gives an object that no entry describes a GUID and the active scene.
    fn give_record(&mut self, object: ObjectHandle) {
        let guid = self.new_guid(Guid::default);
        let ledger = self.ledger_mut();
        ledger.objects.adopt(object, guid, ledger.scenes.active());
    }

    /// A GUID for an object that the game makes. If it does so in a hook, the GUID comes from the
    /// hook's object and from `kind`, which is the identity of the new one's prefab.
    #[inline]
    pub(crate) fn new_guid(&mut self, kind: impl FnOnce() -> Guid) -> Guid {
        let objects = &mut self.ledger_mut().objects;
        match objects.makers.current.get() {
            ObjectHandle::DEAD => objects.fresh_guid(),
            maker => self.guid_in_hook(maker, kind()),
        }
    }

    fn guid_in_hook(&mut self, maker: ObjectHandle, kind: Guid) -> Guid {
        let Some(maker_guid) = self.guid(maker) else {
            return self.ledger_mut().objects.fresh_guid();
        };
        let brood = self.ledger_mut().objects.makers.brood_mut(maker, kind);
        let (number, mut objects) = (brood.count, std::mem::take(&mut brood.objects));
        brood.count = number.wrapping_add(1);
        if objects.len() == objects.capacity() {
            objects.retain(|&(_, earlier)| self.by_guid(earlier).is_some());
            objects.reserve(objects.len());
        }
        let mut guid = self
            .ledger()
            .objects
            .makers
            .guid_for(maker_guid, kind, number);
        // What the hook spawned for an earlier life of its object may have outlived that.
        if self.by_guid(guid).is_some() {
            guid = self.ledger_mut().objects.fresh_guid();
        }
        objects.push((number, guid));
        self.ledger_mut()
            .objects
            .makers
            .brood_mut(maker, kind)
            .objects = objects;
        guid
    }

    /// Makes an empty top-level object in the active scene.
    pub fn create(&mut self, name: &str) -> ObjectHandle {
        let object = self.host.create();
        self.give_record(object);
        self.rename(object, name);
        object
    }

    /// Gives an entity that the engine made a GUID and the active scene, so that it is saved and
    /// unloaded like the rest.
    pub fn adopt(&mut self, object: impl Into<ObjectHandle>) -> Result<Guid, Error> {
        let object = self.alive(object)?;
        if self.guid(object).is_none() {
            self.edit(object)?;
        }
        self.guid(object).ok_or(Error::StaleHandle(object))
    }

    /// Removes an object and its descendants, now.
    pub fn despawn(&mut self, object: impl Into<ObjectHandle>) -> Result<(), Error> {
        let object = self.alive(object)?;
        H::despawn(self, object);
        Ok(())
    }

    pub(crate) fn despawn_if_alive(&mut self, object: ObjectHandle) {
        if self.host.contains(object) {
            H::despawn(self, object);
        }
    }

    /// Renames an object. The name is stored trimmed.
    pub fn set_name(&mut self, object: impl Into<ObjectHandle>, name: &str) -> Result<(), Error> {
        let object = self.alive(object)?;
        self.rename(object, name);
        Ok(())
    }

    /// Renames a live object.
    pub(crate) fn rename(&mut self, object: ObjectHandle, name: &str) {
        self.ledger_mut().note_name(object, name.trim());
        self.host.set_name(object, name.trim());
    }

    /// Makes lookups by name in an engine's world take constant time, or refreshes the index that
    /// does so. A [`World`](crate::World) always has one.
    ///
    /// The index never gives an object that is gone or has another name. It knows at once of what
    /// is spawned or renamed through the stage, and of other names after the next call.
    pub fn index_names(&mut self) {
        if self.host.count_named("").is_some() {
            return;
        }
        let mut hints = self.ledger_mut().names.take().unwrap_or_default();
        hints.retain(|object, name| self.host.contains(object) && *self.host.name(object) == *name);
        self.host
            .each_name(&mut |object, name| hints.note(object, name));
        self.ledger_mut().names = Some(hints);
    }

    /// Runs work that looks up so many names. Each lookup would scan an engine's world, so many get
    /// an index for that long.
    pub(crate) fn with_names_indexed<T>(
        &mut self,
        lookups: usize,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        /// About what making the index costs, in scans.
        const FEW: usize = 32;
        if lookups <= FEW || self.ledger().names.is_some() {
            return work(self);
        }
        self.index_names();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        self.ledger_mut().names = None;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Changes an object's global key; `""` clears it. Fails if another object has the key.
    pub fn set_key(&mut self, object: impl Into<ObjectHandle>, key: &str) -> Result<(), Error> {
        let object = self.alive(object)?;
        let key = key.trim();
        self.check_keys([key].into_iter(), &|other| other == object)?;
        self.edit(object)?;
        self.ledger_mut().set_key(object, key);
        Ok(())
    }

    /// Changes an object's tag.
    pub fn set_tag(&mut self, object: impl Into<ObjectHandle>, tag: &str) -> Result<(), Error> {
        self.edit(object)?.tag = tag.into();
        Ok(())
    }

    /// Changes an object's layer.
    pub fn set_layer(&mut self, object: impl Into<ObjectHandle>, layer: i32) -> Result<(), Error> {
        self.edit(object)?.layer = layer;
        Ok(())
    }

    /// Changes what [`prefab_type`](Self::prefab_type) gives.
    pub fn set_prefab_type(
        &mut self,
        object: impl Into<ObjectHandle>,
        prefab_type: &str,
    ) -> Result<(), Error> {
        self.edit(object)?.prefab_type = Some(prefab_type.into());
        Ok(())
    }

    /// Says whether a top-level object survives a scene change.
    pub fn set_persistent(
        &mut self,
        object: impl Into<ObjectHandle>,
        persistent: bool,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        if persistent && self.host.parent(object).is_some() {
            return Err(Error::PersistentChild);
        }
        let scene = self.scene_of(object).or(self.active_scene());
        let details = self.edit(object)?;
        details.persistent = persistent;
        if !persistent {
            details.scene = scene;
        }
        Ok(())
    }

    /// Changes an object's own flag.
    pub fn set_active(
        &mut self,
        object: impl Into<ObjectHandle>,
        active: bool,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        self.host.set_active(object, active);
        Ok(())
    }

    /// Activates an object with all its ancestors, or deactivates the object.
    pub fn set_active_in_world(
        &mut self,
        object: impl Into<ObjectHandle>,
        active: bool,
    ) -> Result<(), Error> {
        let object = self.alive(object)?;
        if !active {
            return self.set_active(object, false);
        }
        let lineage: Vec<_> = self.live().lineage(object).collect();
        for object in lineage {
            self.set_active(object, true)?;
        }
        Ok(())
    }

    /// Says whether an object's subtree is a part.
    pub fn set_part(&mut self, object: impl Into<ObjectHandle>, part: bool) -> Result<(), Error> {
        self.edit(object)?.part = part;
        Ok(())
    }

    /// Makes the part that an object is in the current one: the minigame that has the screen.
    pub fn set_current_part(
        &mut self,
        object: impl Into<Option<ObjectHandle>>,
    ) -> Result<(), Error> {
        let part = match object.into() {
            Some(object) => self.part_of(self.alive(object)?),
            None => None,
        };
        self.ledger_mut().viewpoint.current_part = part;
        Ok(())
    }

    /// Says who plays on this machine. The name rule prefers that player's objects.
    pub fn set_local_player(&mut self, player: Option<u32>) {
        self.ledger_mut().viewpoint.local_player = player;
    }

    /// Gives an object and its descendants to a player.
    pub fn set_owner(
        &mut self,
        object: impl Into<ObjectHandle>,
        player: Option<u32>,
    ) -> Result<(), Error> {
        self.edit(object)?.owner = player;
        Ok(())
    }
}
