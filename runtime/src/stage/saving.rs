//! Saves, clones and the wire.

use crate::{Error, Host, ObjectHandle, Report, Save, SceneId, Stage, View, save};

impl<H: Host> Stage<H> {
    /// Saves what the game did to the loaded scenes, and the prefabs that it spawned as their
    /// arguments and changes. Its size follows those changes.
    ///
    /// It is loaded with the packs that the game has then, and each field that the game had not
    /// changed has the value that they give it. [`load`](Self::load) loads its scenes too.
    pub fn save_changes(&mut self) -> Result<Save, Error> {
        save::save_changes(self)
    }

    /// Like [`save_changes`](Self::save_changes), for one scene with its layers.
    ///
    /// It does not hold persistent objects, and loading it touches neither those nor what is in
    /// other scenes by then. An object that has left the scene is not made there again.
    ///
    /// # Errors
    /// [`Error::NestedScene`] if it was loaded under an object, whose scene its objects are in.
    pub fn save_scene_changes(&mut self, scene: SceneId) -> Result<Save, Error> {
        save::save_scene_changes(self, scene)
    }

    /// Makes the saved objects exist as they were saved, whatever the packs' scenes now say.
    ///
    /// An object that is alive keeps its handle and gets the saved fields and components. After a
    /// save of the whole world, all other objects go. Fields and variants are matched by name and
    /// `alias`; what does not fit is in the report.
    ///
    /// A [save of changes](Self::save_changes) is loaded onto its scenes and prefabs as the packs
    /// have them now, which are loaded and spawned if need be.
    pub fn load(&mut self, save: &Save) -> Result<Report, Error> {
        save::load_save(self, save)
    }

    /// Puts saved state onto a level that is loaded, and that may have been rearranged since the
    /// save.
    ///
    /// Its objects, matched by GUID, get their saved components, and keep the level's parent,
    /// transform and name unless the game had changed those. Objects that the game had spawned are
    /// made again, and those it had despawned go. State that matches no object is in the report.
    pub fn apply_save(&mut self, save: &Save) -> Result<Report, Error> {
        save::apply_save(self, save)
    }

    /// Copies an object and its descendants, with the detached members of their instances, under
    /// the same parent.
    ///
    /// References among the copies point to the copies, and the others keep their targets. The
    /// copies have fresh GUIDs and no keys, and their `skip` fields start anew.
    pub fn clone_subtree(
        &mut self,
        object: impl Into<ObjectHandle>,
    ) -> Result<ObjectHandle, Error> {
        save::clone_subtree(self, object)
    }

    /// Applies what [`serialize`](Self::serialize) wrote, from `offset` on, and moves `offset` past
    /// it.
    ///
    /// The n-th payload of a type goes into the object's n-th component of that type, which keeps
    /// its `skip` fields, or else becomes a new one. A type that this program lacks is skipped, and
    /// a reference that finds nothing is dead; both are in the report. After an error, the object
    /// and `offset` are unchanged.
    pub fn deserialize(
        &mut self,
        object: impl Into<ObjectHandle>,
        data: &[u8],
        offset: &mut usize,
    ) -> Result<Report, Error> {
        save::deserialize(self, object, data, offset)
    }
}

impl<H: View> Stage<H> {
    /// Saves every object, with the loaded scenes, the group properties and the current part.
    ///
    /// In an engine it saves the objects that scenebake made or [adopted](Self::adopt), and their
    /// scene components.
    pub fn save(&self) -> Result<Save, Error> {
        save::save_world(self)
    }

    /// Saves some objects with their descendants, and the members of their instances wherever
    /// those are.
    pub fn save_objects(
        &self,
        objects: impl IntoIterator<Item = impl Into<ObjectHandle>>,
    ) -> Result<Save, Error> {
        save::save_objects(self, objects)
    }

    /// Saves the resources that the game has chosen as settings, and nothing else.
    /// [`load`](Self::load) restores them.
    pub fn save_settings(&self) -> Result<Save, Error> {
        save::save_settings(self)
    }

    /// Whether saves hold an object: it has a GUID, and neither it nor an ancestor is kept out.
    pub fn is_saved(&self, object: impl Into<ObjectHandle>) -> bool {
        save::is_saved(self, object)
    }

    /// What a save made now would leave out of the objects and their descendants, and why.
    pub fn unsaved(&self) -> Report {
        save::unsaved(self)
    }

    /// Appends an object's name, tag, active flag, layer and components to `out`, little-endian:
    ///
    /// ```text
    /// u16 length, name | u16 length, tag | u8 active | i32 layer | u16 component count
    /// for each component: u16 length, type name | u32 length, payload
    /// ```
    ///
    /// References in a payload are GUIDs. Both sides must have the same definitions of the
    /// components.
    ///
    /// # Errors
    /// [`Error::Limit`] if something is too long for its length. `out` is then unchanged.
    pub fn serialize(
        &self,
        object: impl Into<ObjectHandle>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        save::serialize(self, object, out)
    }
}
