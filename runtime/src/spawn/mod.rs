//! Spawning: reserve every handle, bind late references, decode whole columns, and only then
//! change the world.

mod arguments;
mod commit;
mod decode;
mod future;
mod late;
mod place;
mod placement;
mod plan;
mod prepare;
mod request;
mod scenes;
mod spawned;
mod stream;

pub use arguments::Arguments;
pub(crate) use arguments::entry_with;
pub(crate) use late::{Surroundings, bind_lates};
pub use placement::Placement;
pub use plan::Plan;
pub(crate) use prepare::Decoded;
pub use prepare::Prepared;
pub use request::{Asset, Spawnable, With};
use scenes::Existing;
pub use spawned::{Found, Labelled, Labels, Spawned};
pub(crate) use stream::Streams;
pub use stream::{Hold, Loading};

use crate::pack::Listed;
use crate::state::Provenance;
use crate::{Error, Host, ObjectHandle, Pack, Stage};

impl<H: Host> Stage<H> {
    /// Makes a pack's prefabs and scenes available. Adding it again does nothing.
    ///
    /// # Errors
    /// [`Error::TypeMismatch`] if it was baked for other definitions of a component.
    pub fn add_pack(&mut self, pack: &Pack) -> Result<(), Error> {
        self.check_pack(pack)?;
        self.ledger_mut().packs.add(pack);
        Ok(())
    }

    /// Fails if this world cannot hold what a pack has.
    pub(crate) fn check_pack(&self, pack: &Pack) -> Result<(), Error> {
        pack.bind(&|path| self.host.reflected(path))?;
        self.host.admit_pack(pack)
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
        let placement = placement.into();
        let (pack, index) = self.locate(&asset)?;
        let listed = pack.listed(index);
        if listed.is_scene() {
            let entries = pack.file().with_layers(index);
            return self.load_scenes(asset, &pack, &entries, placement, Existing::Stay);
        }
        self.spawn_prefab(asset, listed, placement, None)
    }

    /// Spawns a prefab whose root is an entity that exists already, and is empty.
    #[doc(hidden)]
    pub fn spawn_onto<S: Spawnable>(
        &mut self,
        root: ObjectHandle,
        asset: S,
        placement: Placement,
    ) -> Result<S::Objects, Error> {
        let (pack, index) = self.locate(&asset)?;
        let listed = pack.listed(index);
        if listed.is_scene() {
            return Err(Error::NotAPrefab(listed.name().to_owned()));
        }
        self.spawn_prefab(asset, listed, placement, Some(root))
    }

    fn spawn_prefab<S: Spawnable>(
        &mut self,
        mut asset: S,
        prefab: Listed<'_>,
        placement: Placement,
        root: Option<ObjectHandle>,
    ) -> Result<S::Objects, Error> {
        let scene = match placement.parent {
            Some(parent) => self.scene_of(parent),
            None => self.active_scene(),
        };
        let ledger = self.ledger_mut();
        let provenance = Provenance {
            source: None,
            root_guid: Some(ledger.objects.fresh_guid()),
            scene,
        };
        let mut plan = Plan::of_listed(&mut ledger.scratch, prefab, provenance, 0)?;
        self.take_arguments(&mut plan, &asset)?;
        self.place(&mut plan, &placement)?;
        self.check_keys(plan.new_keys(), &|_| false)?;
        if let Some(root) = root {
            plan.set_handle(plan.entry.tables.root, root);
        }
        let plans = std::slice::from_mut(&mut plan);
        self.reserve_and_decode(plans, Surroundings::STABLE, &mut asset.take_decoded())?;
        self.commit_or_undo(plans, &mut []);
        let objects = plan.objects();
        self.recycle(plan);
        Ok(objects)
    }

    /// Finds an entry, and checks that it has the labels that the caller's code expects.
    fn locate<S: Spawnable>(&self, asset: &S) -> Result<(Pack, u32), Error> {
        let listed = self.ledger().packs.resolve(asset.asset())?;
        listed.expect_labels(S::Objects::LABELS)?;
        Ok((listed.pack.clone(), listed.index))
    }
}
