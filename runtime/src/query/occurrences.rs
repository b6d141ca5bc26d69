//! Which scenes and prefabs a world's objects come from, whether a spawn made them or a save.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Entry, Properties};
use scenebake_core::index::Row;

use super::instances::given_arguments;
use crate::arguments::entry_with;
use crate::pack::Listed;
use crate::state::{Cohort, Provenance};
use crate::{Error, Guid, ObjectHandle, Pack, PrefabRef, SceneId, Stage, View};

/// A loaded scene, a spawned prefab, or what has outlived one.
pub(crate) struct Occurrence {
    pack: Pack,
    index: u32,
    entry: Arc<Entry>,
    /// It has a scene only if it is a scene that is still loaded.
    pub provenance: Provenance,
    /// The rows that were looked up, in order, unless all were.
    only: Option<Vec<Row>>,
    /// For each of those.
    handles: Vec<ObjectHandle>,
    pub arguments: Properties,
}

impl Occurrence {
    pub fn source(&self) -> Listed<'_> {
        self.pack.listed(self.index)
    }

    /// As its arguments make it.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// The rows that were looked up.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.handles.len()).map(|place| {
            self.only
                .as_ref()
                .map_or(Row::at(place), |only| only[place])
        })
    }

    /// The objects of those rows.
    pub fn handles(&self) -> &[ObjectHandle] {
        &self.handles
    }

    /// A row's object. It is [gone](ObjectHandle::gone) if it has none, or was not looked up.
    #[inline]
    pub fn handle(&self, row: Row) -> ObjectHandle {
        let place = self
            .only
            .as_ref()
            .map_or(Ok(row.place()), |only| only.binary_search(&row));
        place.map_or(ObjectHandle::gone(row.get()), |place| self.handles[place])
    }
}

/// Collects occurrences, each once. A load can leave the objects of one in several cohorts.
struct Finder<'a, H> {
    stage: &'a Stage<H>,
    is_wanted: &'a dyn Fn(&Provenance) -> bool,
    only: Option<&'a HashSet<Guid>>,
    seen: HashSet<((u64, u32), Option<Guid>)>,
    found: Vec<Occurrence>,
}

impl<H: View> Stage<H> {
    /// The occurrences that `is_wanted` accepts: the loaded scenes in order, and then the others.
    pub(crate) fn occurrences(
        &self,
        is_wanted: &dyn Fn(&Provenance) -> bool,
    ) -> Result<Vec<Occurrence>, Error> {
        let cohorts = self.ledger().objects.cohorts().iter();
        let cohorts: Vec<_> = cohorts.map(|(_, cohort)| cohort).collect();
        self.occurrences_in(&self.scenes(), &cohorts, is_wanted, None)
    }

    /// Like [`occurrences`](Self::occurrences), with only some scenes, and what some cohorts have. With
    /// `only`, of a scene just the rows with those GUIDs are looked up, and their parents.
    pub(crate) fn occurrences_in(
        &self,
        scenes: &[SceneId],
        cohorts: &[&Cohort],
        is_wanted: &dyn Fn(&Provenance) -> bool,
        only: Option<&HashSet<Guid>>,
    ) -> Result<Vec<Occurrence>, Error> {
        let mut finder = Finder {
            stage: self,
            is_wanted,
            only,
            seen: HashSet::default(),
            found: Vec::new(),
        };
        // By scene: the cohort that has loaded it, unless several have.
        let mut loads = HashMap::default();
        for &cohort in cohorts
            .iter()
            .filter(|cohort| self.is_load_of_scene(cohort))
        {
            let only = loads.entry(cohort.provenance().scene);
            only.and_modify(|only| *only = None).or_insert(Some(cohort));
        }
        for scene in scenes
            .iter()
            .filter_map(|&scene| self.ledger().scenes.get(scene))
        {
            let provenance = Provenance {
                source: scene.source,
                scene: Some(scene.id),
                ..Provenance::default()
            };
            if is_wanted(&provenance) {
                let load = loads.get(&provenance.scene).copied().flatten();
                finder.add(provenance, load, || Ok(Vec::new()))?;
            }
        }
        for cohort in cohorts {
            let provenance = Provenance {
                scene: None,
                ..*cohort.provenance()
            };
            let spawned = provenance.root_guid.map(|_| *cohort);
            finder.add(provenance, spawned, || {
                given_arguments(cohort.entry(), cohort.fills())
            })?;

            for origin in &cohort.instances().origins {
                let provenance = Provenance {
                    source: Some(origin.source),
                    root_guid: origin.root_guid,
                    ..Provenance::default()
                };
                finder.add(provenance, None, || Ok(origin.arguments.clone()))?;
            }
        }
        Ok(finder.found)
    }

    /// Whether a cohort is the load of a scene that is still there, from the entry that it follows now.
    pub(crate) fn is_load_of_scene(&self, cohort: &Cohort) -> bool {
        let (ledger, of) = (self.ledger(), cohort.provenance());
        let scene = of
            .scene
            .filter(|_| of.root_guid.is_none())
            .and_then(|scene| ledger.scenes.get(scene));
        let source = scene.and_then(|scene| ledger.packs.source(scene.source?));
        let entry = source.and_then(|source| source.entry().ok());
        entry.is_some_and(|entry| std::ptr::eq(cohort.entry(), &**entry))
    }

    /// Whether an object with a GUID of a scene's entry may be alive, apart from those of `own`.
    /// Mostly none can be, and then no GUID has to be derived or looked up.
    pub(crate) fn may_have_survivors(
        &self,
        source: Option<PrefabRef>,
        entry: &Entry,
        own: Option<&Cohort>,
    ) -> bool {
        let mut cohorts = self.ledger().objects.cohorts().iter();
        cohorts.any(|(_, cohort)| {
            // A save, which has no source, may hold objects of any scene.
            let other = cohort.provenance().source;
            let is_shared = entry.has_persistent() && cohort.entry().has_persistent();
            (other.is_none() || other == source || is_shared)
                && !own.is_some_and(|own| std::ptr::eq(own, cohort))
        })
    }

    /// The object that has a GUID of an occurrence, of those that `is_free` accepts. Another scene
    /// may state the same UUID, and shares the object only if that is persistent.
    pub(crate) fn object_of(
        &self,
        occurrence: &Provenance,
        guid: Guid,
        is_free: impl Fn(ObjectHandle) -> bool,
    ) -> Option<ObjectHandle> {
        let may_be_ours = |&object: &ObjectHandle| {
            let row = self.ledger().objects.row_of(object);
            let source = row.and_then(|row| row.cohort.provenance().source);
            let is_shared = || self.top_details(object).is_some_and(|top| top.persistent);
            is_free(object) && (source.is_none() || source == occurrence.source || is_shared())
        };
        let mut candidates = self.all_with_guid(guid).filter(may_be_ours).peekable();
        let first = candidates.next()?;
        if candidates.peek().is_none() {
            return Some(first);
        }
        let in_our_scene = candidates.find(|&object| self.scene_of(object) == occurrence.scene);
        in_our_scene.or(Some(first))
    }
}

/// The rows of a scene that have some GUIDs, and their parents, in order.
fn rows_around(scene: &Entry, guids: &HashSet<Guid>) -> Vec<Row> {
    let mut rows = Vec::new();
    for row in guids.iter().filter_map(|&guid| scene.with_guid(guid)) {
        rows.push(row);
        rows.extend(scene.parent(row));
    }
    rows.sort_unstable();
    rows.dedup();
    rows
}

impl<H: View> Finder<'_, H> {
    /// The handles of `spawned` may spare a search by GUID.
    fn add(
        &mut self,
        provenance: Provenance,
        spawned: Option<&Cohort>,
        arguments: impl FnOnce() -> Result<Properties, Error>,
    ) -> Result<(), Error> {
        let stage = self.stage;
        let Some(source) = provenance
            .source
            .and_then(|source| stage.ledger().packs.source(source))
        else {
            return Ok(());
        };
        let key = (PrefabRef::place(source.reference()), provenance.root_guid);
        let is_loaded = || {
            stage
                .ledger()
                .scenes
                .with_source(source.reference())
                .is_some()
        };
        let is_taken_as_loaded = provenance.scene.is_none() && source.is_scene() && is_loaded();
        if is_taken_as_loaded || !self.seen.insert(key) || !(self.is_wanted)(&provenance) {
            return Ok(());
        }

        let entry = source.entry()?;
        let only = self
            .only
            .filter(|_| source.is_scene())
            .map(|guids| rows_around(entry, guids));
        let count = only.as_ref().map_or(entry.rows().len(), Vec::len);
        let mut handles = Vec::with_capacity(count);
        let mut exists = provenance.scene.is_some();
        let mut has_survivors = None;
        for place in 0..count {
            let row = only.as_ref().map_or(Row::at(place), |only| only[place]);
            let by_guid = || {
                let may_exist = || stage.may_have_survivors(provenance.source, entry, spawned);
                if source.is_scene() && !*has_survivors.get_or_insert_with(may_exist) {
                    return None;
                }
                stage.object_of(&provenance, entry.guid(row, provenance.root_guid), |_| true)
            };
            let known =
                spawned.and_then(|cohort| stage.existing(*cohort.handles().get(row.place())?));
            let object = known.or_else(by_guid);
            exists |= object.is_some();
            handles.push(object.unwrap_or(ObjectHandle::gone(row.get())));
        }
        if exists {
            let arguments = arguments()?;
            self.found.push(Occurrence {
                entry: entry_with(source, &arguments)?,
                pack: source.pack.clone(),
                index: source.index,
                provenance,
                only,
                handles,
                arguments,
            });
        }
        Ok(())
    }
}
