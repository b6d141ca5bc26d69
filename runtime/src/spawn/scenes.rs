//! Loading scenes and layers.

use foldhash::HashSet;
use scenebake_core::format::Entry;

use super::{Labelled, Placement, Plan, Spawnable, Surroundings};
use crate::state::{Provenance, Scene};
use crate::{Error, Host, ObjectHandle, Pack, Stage};

/// What a load does to the scenes that are loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Existing {
    Stay,
    Replaced,
}

impl<H: Host> Stage<H> {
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
        let (pack, index) = self.locate_scene(&layer)?;
        self.load_scenes(layer, &pack, &[index], Placement::default(), Existing::Stay)
    }

    /// Replaces every object that is not persistent with a scene and its layers. If that fails,
    /// the old ones stay.
    pub fn change_scene<S: Spawnable>(&mut self, scene: S) -> Result<S::Objects, Error> {
        let (pack, index) = self.locate_scene(&scene)?;
        let entries = pack.file().with_layers(index);
        self.load_scenes(
            scene,
            &pack,
            &entries,
            Placement::default(),
            Existing::Replaced,
        )
    }

    fn locate_scene<S: Spawnable>(&self, asset: &S) -> Result<(Pack, u32), Error> {
        let (pack, index) = self.locate(asset)?;
        pack.listed(index).expect_scene()?;
        Ok((pack, index))
    }

    /// Loads entries together. The first is the one that `asset` names.
    pub(super) fn load_scenes<S: Spawnable>(
        &mut self,
        mut asset: S,
        pack: &Pack,
        entries: &[u32],
        placement: Placement,
        existing: Existing,
    ) -> Result<S::Objects, Error> {
        let leaving = self.leaving_with(existing);
        let is_leaving = &|object| leaving.contains(&object);
        let mut plans = self.plan_scenes(pack, entries, &placement, existing, &|_, object| {
            is_leaving(object)
        })?;
        self.take_arguments(&mut plans[0], &asset)?;
        self.check_keys(plans.iter().flat_map(Plan::new_keys), is_leaving)?;
        let surroundings = Surroundings {
            is_leaving,
            ..Surroundings::STABLE
        };
        self.reserve_and_decode(&mut plans, surroundings, &mut asset.take_decoded())?;

        Ok(self.commit_scenes(plans, &mut [], pack, placement, existing))
    }

    /// The objects that a load takes away.
    pub(super) fn leaving_with(&self, existing: Existing) -> HashSet<ObjectHandle> {
        match existing {
            Existing::Stay => HashSet::default(),
            Existing::Replaced => self
                .recorded()
                .filter(|&object| !self.outlives_scene(object))
                .collect(),
        }
    }

    /// The part of a load that cannot fail. `built` is what a stream has built of each plan.
    pub(super) fn commit_scenes<Objects: Labelled>(
        &mut self,
        mut plans: Vec<Plan>,
        built: &mut [H::Built],
        pack: &Pack,
        placement: Placement,
        existing: Existing,
    ) -> Objects {
        if existing == Existing::Replaced {
            self.unload(&|_| true);
        }
        for plan in &plans {
            let id = plan
                .provenance
                .scene
                .expect("a scene is planned with an id");
            let ledger = self.ledger_mut();
            ledger
                .saving
                .set_unborn(&plan.provenance, HashSet::default());
            let source = plan
                .provenance
                .source
                .expect("a scene is an entry of a pack");
            ledger
                .scenes
                .add(Scene::of(id, pack.listed(source.index), placement));
        }
        self.commit_or_undo(&mut plans, built);
        let objects = plans[0].objects();
        for plan in plans {
            self.recycle(plan);
        }
        objects
    }

    /// A plan for each entry but the layers that stay loaded.
    pub(super) fn plan_scenes(
        &mut self,
        pack: &Pack,
        entries: &[u32],
        placement: &Placement,
        existing: Existing,
        is_leaving: &dyn Fn(&Self, ObjectHandle) -> bool,
    ) -> Result<Vec<Plan>, Error> {
        let mut plans = Vec::new();
        let mut first = 0;
        let mut is_again = false;
        for &index in entries {
            let listed = pack.listed(index);
            let scenes = &self.ledger().scenes;
            let loaded = scenes
                .with_source(listed.reference())
                .filter(|_| existing == Existing::Stay);
            // An emptied layer comes back only with an emptied scene that lists it.
            if plans.is_empty() {
                is_again = loaded.is_some();
            }
            if loaded.is_some() && !(is_again && self.is_emptied(listed.entry()?)) {
                if plans.is_empty() {
                    return Err(Error::AlreadyLoaded(listed.name().to_owned()));
                }
                continue;
            }
            let ledger = self.ledger_mut();
            let provenance = Provenance {
                scene: Some(loaded.unwrap_or_else(|| ledger.scenes.new_id())),
                ..Provenance::default()
            };
            let mut plan = Plan::of_listed(&mut ledger.scratch, listed, provenance, first)?;
            first = plan.end_of_placeholders(&pack.file().limits())?;
            self.keep_survivors(&mut plan, &|object| is_leaving(self, object));
            self.place(&mut plan, placement)?;
            plans.push(plan);
        }
        Ok(plans)
    }

    /// Whether all that a scene made is gone again, but for what is persistent. An engine does that by
    /// itself, as when a state ends.
    fn is_emptied(&self, entry: &Entry) -> bool {
        let mut is_any_gone = false;
        for row in entry.rows() {
            let mut alive = self.all_with_guid(entry.guid(row, None)).peekable();
            is_any_gone |= alive.peek().is_none();
            if alive.any(|object| !self.outlives_scene(object)) {
                return false;
            }
        }
        is_any_gone
    }

    pub(super) fn outlives_scene(&self, object: ObjectHandle) -> bool {
        self.top_details(object).is_none_or(|top| top.persistent)
    }

    /// Uses the objects that are still alive from an earlier load, so that none is there twice.
    fn keep_survivors(&self, plan: &mut Plan, is_leaving: &dyn Fn(ObjectHandle) -> bool) {
        let objects = &self.ledger().objects;
        let entry = plan.entry.clone();
        let source = plan.provenance.source;
        // A save, which has no source, may hold objects of any scene.
        let may_be_earlier_load =
            |other: &Provenance| other.source.is_none() || other.source == source;
        // Most loads can have no survivors, and so need no GUIDs.
        let may_have_survivors = objects.cohorts().iter().any(|(_, cohort)| {
            may_be_earlier_load(cohort.provenance())
                || (entry.has_persistent() && cohort.entry().has_persistent())
        });
        if !may_have_survivors {
            return;
        }
        for row in entry.rows() {
            let goes_with_parent = entry.parent(row).is_some_and(|parent| !plan.is_new(parent));
            // Otherwise the GUID is a UUID that another scene states too.
            let is_same = |object| {
                goes_with_parent
                    || entry.header(row).persistent
                    || objects
                        .row_of(object)
                        .is_some_and(|other| may_be_earlier_load(other.cohort.provenance()))
            };
            let mut candidates = self.all_with_guid(entry.guid(row, None));
            match candidates.find(|&object| is_same(object) && !is_leaving(object)) {
                Some(object) => plan.keep(row, object),
                None if goes_with_parent => plan.keep_gone(row),
                None => {}
            }
        }
    }
}
