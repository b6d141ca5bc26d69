//! Works out what a save is to hold: which objects, where they come from, and what the game has
//! changed of their own fields and their places.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Aspects, Changes, Properties, SavedOrigin, Unpinned};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;

use crate::merge::{Components, OwnFields, displaced, has_home_in, has_place};
use crate::query::Occurrence;
use crate::state::{Provenance, Scene};
use crate::{Error, ObjectHandle, SceneId, Stage, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    World,
    /// All of some scenes, but for what is persistent.
    Scenes,
    Part,
    /// A part that stays in this world, so that what it refers to needs no GUID. It takes no keys
    /// along.
    Clone,
}

pub(super) struct Survey {
    pub extent: Extent,
    /// Whether the objects that have an origin are saved as their changes only.
    pub is_changes: bool,
    pub scenes: Vec<SceneId>,
    /// In scene order.
    pub objects: Vec<ObjectHandle>,
    pub origins: Vec<(Occurrence, SavedOrigin)>,
    /// The objects that follow a source.
    pub followers: HashMap<ObjectHandle, Follower>,
}

pub(super) struct Follower {
    /// Its row in its origin.
    pub row: Row,
    pub changes: Changes,
    /// In a save of changes: what its changed components were and are.
    pub values: Components,
    /// In a save of changes: the properties that the game has set.
    pub properties: Properties,
    /// Whether a load would not make it unless the save has it.
    pub is_stray: bool,
    /// Whether it has outlived its instance or its scene, so that it would be stray if an update
    /// regrouped it.
    pub is_remnant: bool,
}

impl Survey {
    pub fn new(extent: Extent, scenes: Vec<SceneId>) -> Self {
        Self {
            extent,
            is_changes: false,
            scenes,
            objects: Vec::new(),
            origins: Vec::new(),
            followers: HashMap::default(),
        }
    }

    pub fn scene_number(&self, scene: Option<SceneId>) -> Option<u32> {
        let number = self.scenes.iter().position(|&saved| Some(saved) == scene)?;
        Some(number as u32)
    }
}

impl<H: View> Stage<H> {
    /// Fills a new survey with some objects and their descendants.
    pub(super) fn survey(
        &self,
        tops: &[ObjectHandle],
        mut survey: Survey,
    ) -> Result<Survey, Error> {
        survey.objects = self.objects_to_save(tops, survey.extent);
        let saved: HashSet<_> = survey.objects.iter().copied().collect();
        for occurrence in self.occurrences_to_save(&survey, &saved)? {
            let origin = self.origin(&survey, &occurrence, &saved);
            if !origin.is_whole
                && !occurrence
                    .handles
                    .iter()
                    .any(|object| saved.contains(object))
            {
                continue;
            }
            // A whole save holds all of a spawned prefab, and so needs no comparison.
            if survey.is_changes || origin.scene.is_some() {
                self.add_followers(&mut survey, &occurrence, origin.is_whole, &saved);
            }
            survey.origins.push((occurrence, origin));
        }

        for siblings in self.families(&survey.objects).values() {
            let places: Vec<_> = siblings
                .iter()
                .map(|object| place_in_source(&survey, object))
                .collect();
            for (object, is_displaced) in siblings.iter().zip(displaced(&places)) {
                if is_displaced && let Some(follower) = survey.followers.get_mut(object) {
                    follower.changes.aspects |= Aspects::ORDER;
                }
            }
        }
        Ok(survey)
    }

    fn objects_to_save(&self, tops: &[ObjectHandle], extent: Extent) -> Vec<ObjectHandle> {
        let is_left_out = |object| {
            extent != Extent::Clone
                && (self.keeps_itself_out(object) || self.host.is_doomed(object))
        };
        let mut pending: Vec<_> = tops.iter().rev().copied().collect();
        pending.retain(|&top| !self.live().lineage(top).skip(1).any(is_left_out));

        let mut objects = Vec::new();
        while let Some(object) = pending.pop() {
            if is_left_out(object) {
                continue;
            }
            if self.ledger().knows(object) {
                objects.push(object);
            }
            pending.extend(self.host.children(object).into_iter().rev());
        }
        objects
    }

    fn occurrences_to_save(
        &self,
        survey: &Survey,
        saved: &HashSet<ObjectHandle>,
    ) -> Result<Vec<Occurrence>, Error> {
        if survey.extent == Extent::World {
            return self.occurrences(&|_| true);
        }
        let mut batches = BTreeMap::new();
        for member in saved
            .iter()
            .filter_map(|&object| self.ledger().objects.row_of(object))
        {
            batches.insert(member.batch_index, member.batch);
        }
        let guids: HashSet<_> = saved
            .iter()
            .filter_map(|&object| self.guid(object))
            .collect();
        let is_wanted = |of: &Provenance| match of.root_guid {
            _ if survey.is_changes => true,
            Some(root) => guids.contains(&root),
            // A clone is never compared with its scene.
            None => survey.extent != Extent::Clone,
        };
        self.occurrences_in(batches.into_values(), &is_wanted)
    }

    fn origin(
        &self,
        survey: &Survey,
        occurrence: &Occurrence,
        saved: &HashSet<ObjectHandle>,
    ) -> SavedOrigin {
        let entry = occurrence.entry();
        let provenance = &occurrence.provenance;
        let is_saved = |row: Row| saved.contains(&occurrence.handles[row.place()]);
        let scene = survey.scene_number(provenance.scene);
        let mut origin = SavedOrigin {
            source: occurrence.source().lasting_name(),
            root: provenance.root_guid,
            scene,
            is_whole: match provenance.root_guid {
                Some(_) => is_saved(entry.tables.root),
                None => scene.is_some() && survey.extent != Extent::Part,
            },
            despawned: Vec::new(),
            unpinned: Vec::new(),
        };

        for row in entry.rows().filter(|&row| !is_saved(row)) {
            let has_saved_parent = entry.parent(row).is_some_and(is_saved);
            let guid = entry.guid(row, provenance.root_guid);
            let object = self.existing(occurrence.handles[row.place()]);
            if !(origin.is_whole || (survey.is_changes && has_saved_parent))
                || object.is_some_and(|object| self.is_kept_out(object))
                || self.ledger().saving.is_unborn(provenance, guid)
            {
                continue;
            }
            origin.despawned.push(guid);
            let is_topmost = has_saved_parent || entry.parent(row).is_none();
            if is_topmost && entry.is_unpinned(occurrence.source().pack.file(), row) {
                let name = entry.name_of(row).to_string();
                origin.unpinned.push(Unpinned {
                    guid,
                    name,
                    kin: entry.kin(row),
                });
            }
        }
        origin
    }

    /// Compares the saved objects of the next origin with their rows.
    fn add_followers(
        &self,
        survey: &mut Survey,
        occurrence: &Occurrence,
        is_whole: bool,
        saved: &HashSet<ObjectHandle>,
    ) {
        let entry = occurrence.entry();
        let is_saved = |row: Row| saved.contains(&occurrence.handles[row.place()]);
        let scene = occurrence
            .provenance
            .scene
            .filter(|scene| survey.scenes.contains(scene));
        let has_home = scene.is_some();
        for row in entry.rows().filter(|&row| is_saved(row)) {
            let object = occurrence.handles[row.place()];
            let changes = Changes {
                origin: Some(survey.origins.len() as u32),
                aspects: self.changed_aspects(occurrence, row, scene),
                removed: if survey.is_changes {
                    Vec::new()
                } else {
                    self.removed_types(occurrence, row)
                },
                components: Vec::new(),
                kin: Some(entry.kin(row)),
            };
            let is_stray = !has_place(entry, row, has_home, &is_saved);
            let follower = Follower {
                row,
                changes,
                values: Vec::new(),
                properties: Vec::new(),
                is_stray,
                is_remnant: !has_home_in(entry, row, is_whole, &is_saved),
            };
            // Two scenes may share a persistent object, which then follows the first.
            survey.followers.entry(object).or_insert(follower);
        }
    }

    /// What the game has changed of a row's object, which a load puts into `scene` by itself.
    fn changed_aspects(
        &self,
        occurrence: &Occurrence,
        row: Row,
        scene: Option<SceneId>,
    ) -> Aspects {
        let entry = occurrence.entry();
        let object = occurrence.handles[row.place()];
        let parent = self.host.parent(object);
        let loaded = scene
            .filter(|_| entry.parent(row).is_none())
            .and_then(|scene| self.ledger().scenes.get(scene));
        let own = OwnFields::of(entry, row)
            .within(loaded.and_then(Scene::frame))
            .differences_of(self, object);
        let place = Aspects::PARENT | Aspects::SCENE;

        let given = entry
            .parent(row)
            .map(|parent| occurrence.handles[parent.place()]);
        if given.is_none() && occurrence.provenance.root_guid.is_some() {
            // The game has placed a spawned prefab, whose root may still have the prefab's scale.
            own | place | Aspects::TRANSFORM.only_if(row != entry.tables.root)
        } else if parent != given {
            own | place | Aspects::TRANSFORM
        } else {
            own | Aspects::SCENE.only_if(parent.is_none() && self.scene_of(object) != scene)
        }
    }

    /// The types of which a row's object has fewer than the row.
    fn removed_types(&self, occurrence: &Occurrence, row: Row) -> Vec<String> {
        let entry = occurrence.entry();
        let bindings = occurrence.source().pack.bindings();
        let columns = entry.layout(row).iter();
        let mut given: Vec<_> = columns
            .filter_map(|&column| bindings[entry.column_type(column).0 as usize])
            .collect();
        given.retain(|component| self.saves(component));
        self.host
            .each_component(occurrence.handles[row.place()], &mut |live| {
                // Each live component accounts for one of the row's.
                if let Some(found) = given.iter().position(|&ty| ty == live.component_type()) {
                    given.swap_remove(found);
                }
            });
        given
            .into_iter()
            .map(|component| component.name.to_owned())
            .collect()
    }

    /// Objects in scene order, by their parents.
    pub(super) fn families(
        &self,
        objects: &[ObjectHandle],
    ) -> HashMap<Option<ObjectHandle>, Vec<ObjectHandle>> {
        let mut families = HashMap::<_, Vec<_>>::default();
        for &object in objects {
            families
                .entry(self.host.parent(object))
                .or_default()
                .push(object);
        }
        families
    }
}

/// Where an object would be among its siblings if the game had not reordered them.
fn place_in_source(survey: &Survey, object: &ObjectHandle) -> Option<(Option<u32>, Row)> {
    let follower = survey.followers.get(object)?;
    let has_stayed = !follower.changes.aspects.has(Aspects::PARENT) && !follower.is_stray;
    has_stayed.then_some((follower.changes.origin, follower.row))
}
