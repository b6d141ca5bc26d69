//! Works out what a save is to hold: which objects, where they come from, and what the game has
//! changed of their own fields and their places.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{Aspects, Changes, History, Properties, SavedOrigin, Unpinned};
use scenebake_core::index::Row;

use super::history::nesting_of;
use super::places::Places;
use super::rules::is_kept_out;
use super::scan::Scans;
use super::walk::{Block, walk};
use crate::merge::{OwnFields, displaced, has_home_in, has_place};
use crate::query::Occurrence;
use crate::registry::Registration;
use crate::state::{Provenance, Scene};
use crate::{AnyComponent, Error, ObjectHandle, SceneId, Stage, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    World,
    /// All of some scenes, but for what is persistent.
    Scenes,
    Part,
    /// No objects, and the resources that are settings.
    Settings,
    /// A part that stays in this world, so that what it refers to needs no GUID. It takes no keys
    /// along.
    Clone,
}

pub(super) struct Survey {
    pub extent: Extent,
    /// Whether the objects that have an origin are saved as their changes only.
    pub is_changes: bool,
    pub scenes: Vec<SceneId>,
    /// Where each is in that list.
    scene_numbers: HashMap<SceneId, u32>,
    pub scans: Scans,
    /// In scene order, without those in blocks.
    pub objects: Places,
    pub blocks: Vec<Block>,
    /// By scan and row: whether a block has it.
    is_in_block: Vec<Vec<bool>>,
    pub origins: Vec<(Occurrence, SavedOrigin)>,
    /// By an object's place, for those that follow a source.
    pub followers: Vec<Option<Follower>>,
    pub history: History,
    /// By the history's variants.
    pub variant_arguments: Vec<Properties>,
    /// The components with `into` whose changes the host cannot see.
    pub unwatched: Vec<&'static Registration>,
}

pub(super) struct Follower {
    /// Its row in its origin.
    pub row: Row,
    pub changes: Changes,
    /// Whether its row has no parent.
    pub is_top: bool,
    /// In a save of changes: its changed components.
    pub values: Vec<ChangedValue>,
    /// In a save of changes: the properties that the game has set.
    pub properties: Properties,
    /// Whether a load would not make it unless the save has it.
    pub needs_saving: bool,
    /// Whether it has outlived its instance or its scene, so that the save would need it if an update
    /// regrouped it.
    pub has_outlived_origin: bool,
}

/// A component that the game has changed or added.
pub(super) struct ChangedValue {
    /// Which of its type it is.
    pub nth: u32,
    /// What its source gave, if any.
    pub given: Option<Box<dyn AnyComponent>>,
    /// The same with other rolls of its defaults, if that differs.
    pub rerolled: Option<Box<dyn AnyComponent>>,
    pub live: Box<dyn AnyComponent>,
}

impl Survey {
    pub fn new(extent: Extent, scenes: Vec<SceneId>) -> Self {
        Self {
            extent,
            is_changes: false,
            scene_numbers: scenes.iter().copied().zip(0..).collect(),
            scenes,
            scans: Scans::default(),
            objects: Places::default(),
            blocks: Vec::new(),
            is_in_block: Vec::new(),
            origins: Vec::new(),
            followers: Vec::new(),
            history: History::default(),
            variant_arguments: Vec::new(),
            unwatched: Vec::new(),
        }
    }

    pub fn follower(&self, object: ObjectHandle) -> Option<&Follower> {
        self.followers[self.objects.get(object)?].as_ref()
    }

    /// Whether the save speaks for an object.
    pub fn holds<H: View>(&self, stage: &Stage<H>, object: ObjectHandle) -> bool {
        let is_in_block = |(scan, row): (usize, Row)| self.is_in_block[scan][row.place()];
        self.objects.contains(object) || self.scans.locate(stage, object).is_some_and(is_in_block)
    }

    /// What says the same of the objects of an occurrence's rows.
    fn holds_rows_of<'a>(&'a self, occurrence: &'a Occurrence) -> impl Fn(Row) -> bool {
        let scan = self.scans.number_of(occurrence.provenance.scene);
        let is_in_block = scan.map_or(&[][..], |scan| &self.is_in_block[scan]);
        move |row| {
            is_in_block.get(row.place()) == Some(&true)
                || self.objects.contains(occurrence.handle(row))
        }
    }

    /// Leaves out all but some objects.
    pub fn retain(&mut self, kept: &HashSet<ObjectHandle>) {
        self.blocks.clear();
        let mut objects = self.objects.all().iter();
        self.followers
            .retain(|_| objects.next().is_some_and(|object| kept.contains(object)));
        let objects = self.objects.all().iter().copied();
        self.objects = Places::of(objects.filter(|object| kept.contains(object)).collect());
    }

    pub fn scene_number(&self, scene: Option<SceneId>) -> Option<u32> {
        self.scene_numbers.get(&scene?).copied()
    }
}

/// Fills a new survey with some objects and their descendants.
pub(super) fn take_survey<H: View>(
    stage: &Stage<H>,
    tops: &[ObjectHandle],
    mut survey: Survey,
) -> Result<Survey, Error> {
    for scan in &mut survey.scans.all {
        scan.find_subtrees(scan.cohort_in(stage).entry());
        survey.is_in_block.push(vec![false; scan.is_alike.len()]);
    }
    let (objects, blocks) = walk(stage, &survey.scans, tops, survey.extent == Extent::Clone);
    for block in &blocks {
        survey.is_in_block[block.scan][block.rows.clone()].fill(true);
    }
    (survey.objects, survey.blocks) = (Places::of(objects), blocks);
    survey
        .followers
        .resize_with(survey.objects.all().len(), || None);
    for occurrence in occurrences_to_save(stage, &survey)? {
        let origin = saved_origin(stage, &survey, &occurrence);
        if !origin.is_whole && !occurrence.rows().any(survey.holds_rows_of(&occurrence)) {
            continue;
        }
        // A whole save holds all of a spawned prefab, and so needs no comparison.
        if survey.is_changes || origin.scene.is_some() {
            add_followers(stage, &mut survey, &occurrence, origin.is_whole);
        }
        survey.origins.push((occurrence, origin));
    }
    find_displaced(stage, &mut survey);
    Ok(survey)
}

fn find_displaced<H: View>(stage: &Stage<H>, survey: &mut Survey) {
    // Most families are as their source has them, which one pass shows.
    let objects = survey.objects.all();
    let mut last_places = vec![None; objects.len()];
    let mut is_in_order = vec![true; objects.len()];
    let mut parents = Vec::with_capacity(objects.len());
    for (&object, follower) in objects.iter().zip(&survey.followers) {
        let parent = stage
            .host
            .parent(object)
            .and_then(|parent| survey.objects.get(parent));
        parents.push(parent);
        if let Some(parent) = parent {
            let place = place_in_source(follower.as_ref());
            is_in_order[parent] &= place > std::mem::replace(&mut last_places[parent], place);
        }
    }
    let mut doubtful = Vec::new();
    for (&object, parent) in objects.iter().zip(parents) {
        if parent.is_none_or(|parent| !is_in_order[parent]) {
            doubtful.push(object);
        }
    }

    for siblings in by_parent(stage, &doubtful).into_values() {
        let places: Vec<_> = siblings
            .iter()
            .map(|&object| place_in_source(survey.follower(object)))
            .collect();
        for (object, is_displaced) in siblings.into_iter().zip(displaced(&places)) {
            if is_displaced
                && let Some(place) = survey.objects.get(object)
                && let Some(follower) = &mut survey.followers[place]
            {
                follower.changes.aspects |= Aspects::ORDER;
            }
        }
    }
}

fn occurrences_to_save<H: View>(
    stage: &Stage<H>,
    survey: &Survey,
) -> Result<Vec<Occurrence>, Error> {
    match survey.extent {
        Extent::World => return stage.occurrences(&|_| true),
        Extent::Settings => return Ok(Vec::new()),
        Extent::Scenes | Extent::Part | Extent::Clone => {}
    }
    let saved = survey.objects.all();
    let mut cohorts = BTreeMap::new();
    for member in saved
        .iter()
        .filter_map(|&object| stage.ledger().objects.row_of(object))
    {
        cohorts.insert(member.cohort_index, member.cohort);
    }
    cohorts.extend(
        survey
            .scans
            .all
            .iter()
            .map(|scan| (scan.cohort, scan.cohort_in(stage))),
    );
    let cohorts: Vec<_> = cohorts.into_values().collect();
    let guids: HashSet<_> = saved
        .iter()
        .filter_map(|&object| stage.guid(object))
        .collect();
    // The other loaded scenes have no object here, and may be large.
    let (mut scenes, loaded) = (survey.scenes.clone(), &stage.ledger().scenes);
    for cohort in &cohorts {
        let origins = cohort
            .instances()
            .origins
            .iter()
            .map(|origin| origin.source);
        scenes.extend(
            origins
                .chain(cohort.provenance().source)
                .filter_map(|source| loaded.with_source(source)),
        );
    }
    loaded.sort(&mut scenes);
    scenes.dedup();
    let is_wanted = |of: &Provenance| match of.root_guid {
        _ if survey.is_changes => true,
        Some(root) => guids.contains(&root),
        // A clone is never compared with its scene.
        None => survey.extent != Extent::Clone,
    };
    // A part says nothing of the rest of its scene, however large that is.
    let only = (survey.extent == Extent::Part).then_some(&guids);
    stage.occurrences_in(&scenes, &cohorts, &is_wanted, only)
}

fn saved_origin<H: View>(
    stage: &Stage<H>,
    survey: &Survey,
    occurrence: &Occurrence,
) -> SavedOrigin {
    let entry = occurrence.entry();
    let provenance = &occurrence.provenance;
    let is_saved = &survey.holds_rows_of(occurrence);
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

    for row in occurrence.rows().filter(|&row| !is_saved(row)) {
        let has_saved_parent = entry.parent(row).is_some_and(is_saved);
        let guid = entry.guid(row, provenance.root_guid);
        let object = stage.existing(occurrence.handle(row));
        if !(origin.is_whole || (survey.is_changes && has_saved_parent))
            || object.is_some_and(|object| is_kept_out(stage, object))
            || stage.ledger().saving.is_never_made(provenance, guid)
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
                likeness: entry.likeness(row),
            });
        }
    }
    origin
}

/// Compares the saved objects of the next origin with their rows.
fn add_followers<H: View>(
    stage: &Stage<H>,
    survey: &mut Survey,
    occurrence: &Occurrence,
    is_whole: bool,
) {
    let entry = occurrence.entry();
    let is_saved = survey.holds_rows_of(occurrence);
    let scene = occurrence
        .provenance
        .scene
        .filter(|&scene| survey.scene_number(Some(scene)).is_some());
    let has_home = scene.is_some();
    let mut followers = Vec::new();
    for row in occurrence.rows() {
        // Two scenes may share a persistent object, which then follows the first.
        let place = survey.objects.get(occurrence.handle(row));
        let Some(place) = place.filter(|&place| survey.followers[place].is_none()) else {
            continue;
        };
        let changes = Changes {
            origin: Some(survey.origins.len() as u32),
            aspects: changed_aspects(stage, survey, occurrence, row, scene),
            // Whoever looks at its components says which are gone.
            removed: Vec::new(),
            components: Vec::new(),
            likeness: Some(entry.likeness(row)),
        };
        let needs_saving = !has_place(entry, row, has_home, &is_saved);
        let follower = Follower {
            row,
            is_top: entry.parent(row).is_none(),
            changes,
            values: Vec::new(),
            properties: Vec::new(),
            needs_saving,
            has_outlived_origin: !has_home_in(entry, row, is_whole, &is_saved),
        };
        followers.push((place, follower));
    }
    drop(is_saved);
    for (place, follower) in followers {
        survey.followers[place] = Some(follower);
    }
}

/// What the game has changed of a row's object, which a load puts into `scene` by itself.
fn changed_aspects<H: View>(
    stage: &Stage<H>,
    survey: &Survey,
    occurrence: &Occurrence,
    row: Row,
    scene: Option<SceneId>,
) -> Aspects {
    let entry = occurrence.entry();
    let object = occurrence.handle(row);
    let parent = stage.host.parent(object);
    let loaded = scene
        .filter(|_| entry.parent(row).is_none())
        .and_then(|scene| stage.ledger().scenes.get(scene));
    let (holder, frame) = loaded
        .and_then(|scene| nesting_of(stage, survey, scene))
        .unzip();
    let own = OwnFields::of(entry, row)
        .within(frame.or(loaded.and_then(Scene::frame)))
        .differences_of(stage, object);
    let place = Aspects::PARENT | Aspects::SCENE;

    let given = entry
        .parent(row)
        .map(|parent| occurrence.handle(parent))
        .or(holder);
    if given.is_none() && occurrence.provenance.root_guid.is_some() {
        // The game has placed a spawned prefab, whose root may still have the prefab's scale.
        own | place | Aspects::TRANSFORM.only_if(row != entry.tables.root)
    } else if parent != given {
        own | place | Aspects::TRANSFORM
    } else {
        own | Aspects::SCENE.only_if(parent.is_none() && stage.scene_of(object) != scene)
    }
}

/// Objects in scene order, by their parents.
pub(super) fn by_parent<H: View>(
    stage: &Stage<H>,
    objects: &[ObjectHandle],
) -> HashMap<Option<ObjectHandle>, Vec<ObjectHandle>> {
    let mut families = HashMap::<_, Vec<_>>::default();
    for &object in objects {
        families
            .entry(stage.host.parent(object))
            .or_default()
            .push(object);
    }
    families
}

/// Where an object would be among its siblings if the game had not reordered them.
fn place_in_source(follower: Option<&Follower>) -> Option<(bool, Option<u32>, Row)> {
    let follower = follower?;
    let has_stayed = !follower
        .changes
        .aspects
        .has(Aspects::PARENT | Aspects::ORDER)
        && !follower.needs_saving;
    // A load puts a scene's tops after the other children of the object that it is under.
    has_stayed.then_some((follower.is_top, follower.changes.origin, follower.row))
}
