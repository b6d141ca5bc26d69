//! Packs, spawns, scenes and streams.

use std::time::Duration;

use crate::spawn::{self, Loading, Placement, Spawnable};
use crate::{
    Error, Host, ObjectHandle, Pack, PrefabRef, Report, Save, SceneId, Stage, View, campaign,
};

impl<H: Host> Stage<H> {
    /// Makes a pack's prefabs and scenes available. Adding it again does nothing.
    ///
    /// # Errors
    /// [`Error::TypeMismatch`] if it was baked for other definitions of a component.
    pub fn add_pack(&mut self, pack: &Pack) -> Result<(), Error> {
        spawn::add_pack(self, pack)
    }

    /// Spawns a prefab into the active scene, or loads a scene with its layers. It is complete on
    /// return.
    ///
    /// # Errors
    /// A wrong or missing argument, a late reference that finds nothing, a key that is taken, or a
    /// damaged entry. The world is then unchanged.
    pub fn spawn<S: Spawnable>(&mut self, asset: S) -> Result<S::Objects, Error> {
        self.spawn_at(asset, Placement::default())
    }

    /// Like [`spawn`](Self::spawn), at a position, a [`Transform`](crate::Transform) or a
    /// [`Placement`].
    pub fn spawn_at<S: Spawnable>(
        &mut self,
        asset: S,
        placement: impl Into<Placement>,
    ) -> Result<S::Objects, Error> {
        campaign::spawn_at(self, asset, placement.into())
    }

    /// Spawns a prefab whose root is an entity that exists already, and is empty.
    #[doc(hidden)]
    pub fn spawn_onto<S: Spawnable>(
        &mut self,
        root: ObjectHandle,
        asset: S,
        placement: Placement,
    ) -> Result<S::Objects, Error> {
        spawn::spawn_onto(self, root, asset, placement)
    }

    /// Loads a scene and its layers, beside those that are loaded. A layer that is loaded already
    /// is left alone. A scene whose objects have all been despawned can be loaded again.
    ///
    /// # Errors
    /// As [`spawn`](Self::spawn), and [`Error::AlreadyLoaded`].
    pub fn load_scene<S: Spawnable>(&mut self, scene: S) -> Result<S::Objects, Error> {
        self.spawn(scene)
    }

    /// Loads one scene or layer, without the layers that it lists.
    pub fn load_layer<S: Spawnable>(&mut self, layer: S) -> Result<S::Objects, Error> {
        campaign::load_layer(self, layer)
    }

    /// Replaces every object that is not persistent with a scene and its layers. If that fails,
    /// the old ones stay.
    pub fn change_scene<S: Spawnable>(&mut self, scene: S) -> Result<S::Objects, Error> {
        campaign::change_scene(self, scene)
    }

    /// Despawns the objects of a scene that are not persistent, and those of its layers that no
    /// other scene lists. References to them wait until they are back.
    ///
    /// # Errors
    /// It is not loaded, or it is to be [remembered](Self::remember_scenes) and cannot be saved.
    pub fn unload_scene(&mut self, scene: SceneId) -> Result<(), Error> {
        campaign::unload_scene(self, scene)
    }

    /// Unloads one scene or layer, and leaves the layers that it lists.
    pub fn unload_layer(&mut self, layer: SceneId) -> Result<(), Error> {
        campaign::unload_layer(self, layer)
    }

    /// From now on, keeps each scene that is unloaded as its changes. A load or a stream brings it
    /// back as it was left, and a save of the whole world holds all such scenes.
    pub fn remember_scenes(&mut self) {
        self.ledger_mut().memory.is_on = true;
    }

    /// Forgets what is remembered of a scene and its layers, so that they start again.
    pub fn forget_scene(&mut self, scene: impl Spawnable) -> Result<(), Error> {
        campaign::forget_scene(self, &scene)
    }

    /// Remembers the unloaded scenes of a [save of scenes](Self::save_scene_changes), so that their
    /// next load or stream brings them as they were saved.
    ///
    /// # Errors
    /// It is another kind of save, or all its scenes are loaded.
    pub fn remember_save(&mut self, save: &Save) -> Result<(), Error> {
        campaign::remember_save(self, save)
    }

    /// What remembered scenes have lost on their way back, since the last call.
    pub fn take_return_report(&mut self) -> Report {
        std::mem::take(&mut self.ledger_mut().memory.report)
    }

    /// Starts to load a scene and its layers over several calls of [`stream`](Self::stream). The
    /// game sees none of it until one of those makes all of it appear, as
    /// [`load_scene`](Self::load_scene) would at that moment.
    ///
    /// # Errors
    /// No pack has the scene. Any later failure is the [outcome](Loading::outcome).
    pub fn stream_scene<S: Spawnable>(&mut self, scene: S) -> Result<Loading<S::Objects>, Error> {
        let loading = Loading::pending();
        self.start_stream(&scene, false, &loading)?;
        Ok(loading)
    }

    /// Like [`stream_scene`](Self::stream_scene), with the last step of
    /// [`change_scene`](Self::change_scene): the old scenes are played until then.
    pub fn stream_scene_change<S: Spawnable>(
        &mut self,
        scene: S,
    ) -> Result<Loading<S::Objects>, Error> {
        let loading = Loading::pending();
        self.start_stream(&scene, true, &loading)?;
        Ok(loading)
    }

    /// For an adapter's command, which has handed out its [`Loading`] already.
    #[doc(hidden)]
    pub fn start_stream<S: Spawnable>(
        &mut self,
        scene: &S,
        replaces: bool,
        loading: &Loading<S::Objects>,
    ) -> Result<(), Error> {
        spawn::start_stream(self, scene, replaces, loading)
    }

    /// Works on the scenes that are being streamed, oldest first, for about so long. Call it in
    /// every frame: it does nothing if there are none, and never waits for another thread.
    ///
    /// The step in which a scene appears cannot be divided. If it would not fit into what is left
    /// of the budget, it starts the next call, and takes as long as it must. Scenes appear in the order in which they were started, but one that is
    /// [held](Loading::hold) lets the later ones pass.
    pub fn stream(&mut self, budget: Duration) {
        spawn::advance_streams(self, budget, campaign::end_stream);
    }
}

impl<H: View> Stage<H> {
    /// A prefab or a scene as a reference that a component can hold.
    pub fn prefab_ref(&self, asset: impl Spawnable) -> Result<PrefabRef, Error> {
        Ok(self.ledger().packs.resolve(asset.asset())?.reference())
    }

    /// Whether [`stream`](Self::stream) has a scene to bring, or a cancelled one to take back.
    pub fn is_streaming(&self) -> bool {
        !self.ledger().streams.is_empty()
    }
}
