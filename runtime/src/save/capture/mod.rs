//! Takes objects out of a world, for a save or a clone.

mod blocks;
mod instances;
mod resources;

use foldhash::{HashMap, HashSet};
use scenebake_core::assets::AssetSource;
use scenebake_core::codec::ReadLinks;
use scenebake_core::format::{
    ChangedComponent, Header, SaveHead, SavedLoss, SavedObject, SavedScene, SavedState, Scope,
    SnapshotParts, Unbound, v3,
};
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::rules::Hierarchy;
use scenebake_core::sorting;

use super::assembly::Assembly;
use super::history::history_of;
use super::links::CaptureLinks;
use super::places::Places;
use super::rules::{DIVERGED, UNWATCHED, is_saved_type, note_unwatched};
use super::scan::Scans;
use super::survey::{ChangedValue, Extent, Follower, Survey, take_survey};
use super::unchanged::Versions;
use crate::merge;
use crate::query::Occurrence;
use crate::registry::Registration;
use crate::state::Details;
use crate::{
    AnyComponent, Error, InstanceId, Loss, ObjectHandle, PrefabRef, Report, Save, SchemaBuilder,
    Stage, View, Writer,
};

/// Objects that have been taken out of a world.
pub(super) struct Captured {
    pub parts: SnapshotParts,
    /// What they lack.
    report: Report,
}

impl Captured {
    pub fn into_save(self) -> Result<Save, Error> {
        Save::seal(self.parts, self.report)
    }
}

struct Capture<'a, H> {
    stage: &'a Stage<H>,
    survey: Survey,
    schema: SchemaBuilder,
    links: CaptureLinks<'a, H>,
    assembly: Assembly,
    head: SaveHead,
    state: SavedState,
    report: Report,

    instances: HashMap<InstanceId, InstanceIndex>,
    groups: HashMap<(Option<PrefabRef>, &'a str), u32>,
    /// By origin.
    occurrences: Vec<Occurrence>,
    /// Those of the components that were added last.
    types: Vec<&'static Registration>,
}

pub(crate) fn save_world<H: View>(stage: &Stage<H>) -> Result<Save, Error> {
    let mut survey = Survey::new(Extent::World, stage.scenes());
    survey.scans = Scans::of(stage, &survey.scenes);
    let tops = survey
        .scans
        .tops_among(stage, stage.ledger().objects.handles());
    capture_whole(stage, &tops, survey)?.into_save()
}

pub(crate) fn save_settings<H: View>(stage: &Stage<H>) -> Result<Save, Error> {
    capture_whole(stage, &[], Survey::new(Extent::Settings, Vec::new()))?.into_save()
}

pub(crate) fn save_objects<H: View>(
    stage: &Stage<H>,
    objects: impl IntoIterator<Item = impl Into<ObjectHandle>>,
) -> Result<Save, Error> {
    let objects = objects.into_iter().map(|object| stage.alive(object));
    let tops = with_members(stage, objects.collect::<Result<_, _>>()?);
    capture_part(stage, &tops, Extent::Part)?.into_save()
}

pub(super) fn capture_part<H: View>(
    stage: &Stage<H>,
    tops: &[ObjectHandle],
    extent: Extent,
) -> Result<Captured, Error> {
    let used: HashSet<_> = tops.iter().filter_map(|&top| stage.scene_of(top)).collect();
    let mut scenes = Vec::from_iter(used);
    stage.ledger().scenes.sort(&mut scenes);
    capture_whole(stage, tops, Survey::new(extent, scenes))
}

fn capture_whole<H: View>(
    stage: &Stage<H>,
    tops: &[ObjectHandle],
    survey: Survey,
) -> Result<Captured, Error> {
    let mut survey = take_survey(stage, tops, survey)?;
    if survey.extent != Extent::Clone {
        survey.history = history_of(stage, &survey);
    }
    capture_surveyed(stage, survey)
}

/// The topmost of the objects and of the members that have left their subtrees, in scene order.
pub(super) fn with_members<H: View>(
    stage: &Stage<H>,
    mut pending: Vec<ObjectHandle>,
) -> Vec<ObjectHandle> {
    let mut all = HashSet::default();
    let mut tops = Vec::new();
    while let Some(top) = pending.pop() {
        if all.contains(&top) {
            continue;
        }
        tops.push(top);
        for object in stage.subtree(top) {
            if all.insert(object)
                && let Some(instance) = stage.instantiating(object)
            {
                pending.extend(instance.members());
            }
        }
    }
    tops.retain(|&top| {
        stage
            .parent(top)
            .is_none_or(|parent| !all.contains(&parent))
    });
    sorting::by(&mut tops, |&a, &b| stage.live().scene_order(a, b));
    tops
}

/// Writes out what a survey has found.
pub(super) fn capture_surveyed<H: View>(
    stage: &Stage<H>,
    mut survey: Survey,
) -> Result<Captured, Error> {
    let mut capture = Capture {
        stage,
        schema: SchemaBuilder::default(),
        links: CaptureLinks::new(
            stage,
            all_rows(stage, &survey),
            survey.extent,
            &survey.scenes,
        ),
        assembly: Assembly::default(),
        head: SaveHead {
            scope: match survey.extent {
                Extent::World => Scope::World,
                Extent::Scenes => Scope::Scenes,
                Extent::Part | Extent::Clone | Extent::Settings => Scope::Part,
            },
            is_changes: survey.is_changes,
            history: std::mem::take(&mut survey.history),
            ..SaveHead::default()
        },
        state: SavedState::default(),
        report: Report::default(),
        instances: HashMap::default(),
        groups: HashMap::default(),
        occurrences: Vec::new(),
        types: Vec::new(),
        survey,
    };
    capture.add_sources();
    capture.add_objects()?;
    if matches!(capture.survey.extent, Extent::World | Extent::Scenes) {
        capture.add_scene_resources()?;
    }
    match capture.survey.extent {
        Extent::World => capture.add_world_state()?,
        Extent::Settings => capture.add_resources(H::each_setting)?,
        Extent::Scenes | Extent::Part | Extent::Clone => {}
    }
    capture.finish()
}

/// A survey's objects, with those of its blocks among them.
fn all_rows<H: View>(stage: &Stage<H>, survey: &Survey) -> Places {
    let objects = survey.objects.all();
    let in_blocks: usize = survey.blocks.iter().map(|block| block.rows.len()).sum();
    let (mut all, mut done) = (Vec::with_capacity(objects.len() + in_blocks), 0);
    for block in &survey.blocks {
        all.extend_from_slice(&objects[done..block.after]);
        all.extend_from_slice(
            &survey.scans.all[block.scan].cohort_in(stage).handles()[block.rows.clone()],
        );
        done = block.after;
    }
    all.extend_from_slice(&objects[done..]);
    Places::of(all)
}

impl<H: View> Capture<'_, H> {
    fn add_objects(&mut self) -> Result<(), Error> {
        let blocks = std::mem::take(&mut self.survey.blocks);
        let mut scenes = Vec::new();
        if !blocks.is_empty() {
            let origins: HashMap<_, _> = self
                .occurrences
                .iter()
                .map(|occurrence| occurrence.provenance.scene)
                .zip(0..)
                .collect();
            let scans = self.survey.scans.all.iter();
            scenes.extend(
                scans
                    .clone()
                    .map(|scan| self.start_copying(scan, origins.get(&Some(scan.scene)).copied())),
            );
            let largest = scans
                .max_by_key(|scan| scan.is_alike.len())
                .expect("a block has a scan");
            self.assembly
                .tables
                .set_identity(largest.cohort_in(self.stage).entry().tables.identity);
        }

        let mut done = 0;
        for block in blocks {
            for place in done..block.after {
                self.add_object(place)?;
            }
            self.add_block(&mut scenes[block.scan], block.rows)?;
            done = block.after;
        }
        for place in done..self.survey.objects.all().len() {
            self.add_object(place)?;
        }
        Ok(())
    }

    fn next_row(&self) -> Row {
        Row::at(self.head.record_numbers.len())
    }

    fn add_sources(&mut self) {
        let ledger = self.stage.ledger();
        for &scene in &self.survey.scenes {
            let scene = ledger.scenes.get(scene).expect("it is loaded");
            self.head.scenes.push(SavedScene {
                name: scene.name.clone(),
                frame: scene.frame(),
                source: scene
                    .source
                    .and_then(|source| ledger.packs.lasting_name(source)),
            });
        }
        self.head.active_scene = self.survey.scene_number(ledger.scenes.active());
        let mut described = HashSet::default();
        for (mut occurrence, origin) in self.survey.origins.drain(..) {
            // A migration has to know how the types of the arguments were defined.
            let source = occurrence.source();
            if !occurrence.arguments.is_empty() && described.insert(source.reference()) {
                let entry = occurrence.entry();
                for column in &entry.tables.columns {
                    if let Some(component) = source.pack.bindings()[entry.ty(column.ty).0 as usize]
                    {
                        component.describe(&mut self.schema);
                    }
                }
            }
            self.head.origins.push(origin);
            self.state
                .arguments
                .push(std::mem::take(&mut occurrence.arguments));
            self.occurrences.push(occurrence);
        }
        self.state
            .arguments
            .append(&mut self.survey.variant_arguments);
    }

    /// Adds the object at a place in the survey.
    fn add_object(&mut self, place: usize) -> Result<(), Error> {
        let (stage, row) = (self.stage, self.next_row());
        let object = self.survey.objects.all()[place];
        let details = stage.details(object).expect("it is alive");
        let guid = stage.guid(object).expect("only those with one are taken");
        let mut follower = self.survey.followers[place].take();
        let member_of = match &mut follower {
            Some(follower) if self.survey.is_changes => {
                self.add_changes(object, row, follower)?;
                None
            }
            Some(follower) => {
                let member_of = self.add_contents(object, row)?;
                follower.changes.removed = self.removed_types(follower);
                member_of
            }
            None => self.add_contents(object, row)?,
        };

        let header = self.header(object, &details);
        let parent = self.parent_row(object, row);
        let is_top = parent.is_none();
        let outside_parent = stage.parent(object).filter(|_| is_top);
        self.head
            .record_numbers
            .push(self.head.records.len() as u32);
        self.head.records.push(SavedObject {
            scene: self
                .survey
                .scene_number(is_top.then(|| stage.scene_of(object)).flatten()),
            owner: details.owner,
            prefab_type: details.prefab_type.map(str::to_owned),
            frame: outside_parent.and_then(|parent| stage.world_transform(parent)),
            changes: follower.map(|follower| follower.changes),
        });
        self.assembly
            .tables
            .add_object(&header, guid, parent, member_of);
        Ok(())
    }

    /// Adds all of an object's components and its instances, and returns the one that made it.
    fn add_contents(
        &mut self,
        object: ObjectHandle,
        row: Row,
    ) -> Result<Option<InstanceIndex>, Error> {
        let stage = self.stage;
        self.types.clear();
        stage.try_each_component(object, |component| {
            if self.survey.extent != Extent::Clone
                && !is_saved_type(stage, component.component_type())
            {
                return Ok(());
            }
            self.types.push(component.component_type());
            self.note_divergence(object, row, component);
            note_unwatched(
                stage,
                object,
                component.component_type(),
                &mut self.survey.unwatched,
            );
            self.assembly.copy_component(component, &mut self.links)
        })?;
        let member_of = self.add_instance(stage.instance(object))?;
        if let Some(own) = self.add_instance(stage.instantiating(object))? {
            self.assembly.tables.set_instantiator(own, row);
        }
        Ok(member_of)
    }

    /// The types of which the object that was added last has fewer than its source gave it.
    fn removed_types(&mut self, follower: &Follower) -> Vec<String> {
        let origin = follower.changes.origin.expect("a follower has an origin");
        let occurrence = &self.occurrences[origin as usize];
        let entry = occurrence.entry();
        let bindings = occurrence.source().pack.bindings();
        let mut removed = Vec::new();
        for &column in entry.layout(follower.row) {
            let Some(given) = bindings[entry.column_type(column).0 as usize] else {
                continue;
            };
            // Each live component accounts for one of the row's.
            if let Some(found) = self.types.iter().position(|&live| live == given) {
                self.types.swap_remove(found);
            } else if is_saved_type(self.stage, given) {
                removed.push(given.name.to_owned());
            }
        }
        removed
    }

    fn add_changes(
        &mut self,
        object: ObjectHandle,
        row: Row,
        follower: &mut Follower,
    ) -> Result<(), Error> {
        for value in &follower.values {
            self.note_divergence(object, row, &*value.live);
            let has_base = self.add_changed_value(value)?;
            follower.changes.components.push(ChangedComponent {
                nth: value.nth,
                has_base,
            });
        }
        if !follower.properties.is_empty() {
            let properties = std::mem::take(&mut follower.properties);
            self.state.changed_properties.push((row, properties));
        }
        Ok(())
    }

    /// Adds a component as it is. Returns whether what its source gave goes before that.
    fn add_changed_value(&mut self, value: &ChangedValue) -> Result<bool, Error> {
        let Some(given) = &value.given else {
            self.assembly
                .copy_component(&*value.live, &mut self.links)?;
            return Ok(false);
        };
        let (given, live) = (self.encode(&**given)?, self.encode(&*value.live)?);
        let rerolled = value
            .rerolled
            .as_ref()
            .map(|rerolled| self.encode(&**rerolled))
            .transpose()?;
        let versions = Versions {
            given: &given,
            rerolled: rerolled.as_ref().unwrap_or(&given),
            live: &live,
        };

        let component = value.live.component_type();
        let (schema, ty) = component.schema();
        let links = ReadLinks {
            rows: self.links.rows.all(),
            lookup: &Unbound,
            ..ReadLinks::NONE
        };
        let kept = versions.trim(schema, ty, links)?;
        for bytes in kept.given.iter().chain(&kept.live) {
            self.assembly.add_encoded(component, bytes);
        }
        Ok(kept.given.is_some())
    }

    fn encode(&mut self, value: &dyn AnyComponent) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, &mut self.links);
        value.write_erased(&mut writer);
        writer.finish()?;
        Ok(bytes)
    }

    fn note_divergence(&mut self, object: ObjectHandle, row: Row, component: &dyn AnyComponent) {
        let is_noted = |loss: &SavedLoss| {
            loss.row == Some(row.get()) && loss.component == component.type_name()
        };
        if self
            .stage
            .host
            .has_diverged(object, component.component_type())
            == Some(true)
            && !self.head.losses.last().is_some_and(is_noted)
        {
            self.head.losses.push(SavedLoss {
                row: Some(row.get()),
                component: component.type_name().to_owned(),
                problem: DIVERGED.to_owned(),
            });
            let loss = merge::loss_of(self.stage, object, DIVERGED);
            self.report.losses.push(loss.of(component.type_name(), ""));
        }
    }

    fn header(&mut self, object: ObjectHandle, details: &Details<&str>) -> Header {
        let host = &self.stage.host;
        let mut key = self.stage.key(object).expect("it is alive");
        // A hook may save in mid-load, while an object that is about to go has lost its key.
        if self.survey.extent == Extent::Clone
            || (!key.is_empty() && self.stage.by_key(key) != Some(object))
        {
            key = "";
        }
        let tables = &mut self.assembly.tables;
        Header {
            name: tables.string(&host.name(object)),
            key: tables.string(key),
            tag: tables.string(details.tag),
            layer: details.layer,
            active: host.is_active(object),
            persistent: details.persistent && host.parent(object).is_none(),
            part: details.part,
            layout: 0,
            transform: host.transform(object),
        }
    }

    /// The row of an object's parent. A parent that is not taken along is noted in the state.
    fn parent_row(&mut self, object: ObjectHandle, row: Row) -> Option<Row> {
        let parent = self.stage.host.parent(object)?;
        let parent_row = self.links.rows.get(parent).map(Row::at);
        if parent_row.is_none() {
            self.state.parents.push((row, parent));
        }
        parent_row
    }

    fn add_world_state(&mut self) -> Result<(), Error> {
        let ledger = self.stage.ledger();
        for (prefab, properties) in ledger.groups.iter() {
            if let Some(name) = ledger.packs.lasting_name(*prefab) {
                self.state.group_properties.push((name, properties.clone()));
            }
        }
        self.state.current_part = self.stage.current_part();

        self.head.absent_resources = self.stage.host.absent_resources();
        self.add_resources(H::each_resource)
    }

    /// Adds the assets that the game has made, and for whole scenes those that it has changed.
    fn add_assets(&mut self) -> Result<(), Error> {
        let mut assets = self
            .stage
            .host
            .saved_assets(&std::mem::take(&mut self.links.made_assets));
        if !matches!(self.survey.extent, Extent::World | Extent::Scenes) {
            assets.retain(|asset| {
                matches!(
                    AssetSource::from_value(&asset.source),
                    Some(AssetSource::Made(_))
                )
            });
        }
        if !assets.is_empty() {
            self.head.assets = v3::write_assets(assets, &mut self.links)?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Captured, Error> {
        for component in &self.survey.unwatched {
            self.head.losses.push(SavedLoss {
                row: None,
                component: component.name.to_owned(),
                problem: UNWATCHED.to_owned(),
            });
            let loss = Loss {
                problem: UNWATCHED.to_owned(),
                ..Loss::default()
            };
            self.report.losses.push(loss.of(component.name, ""));
        }
        let state = std::mem::take(&mut self.state).encode(&mut self.links)?;
        if self.survey.extent != Extent::Clone {
            self.add_assets()?;
        }
        let mut awaited = self.links.awaited;
        awaited.extend(&self.head.history.awaited);
        self.head.history.awaited = awaited.into_iter().collect();

        let packs = self.stage.packs().iter();
        self.head.history.mods = packs.flat_map(|pack| pack.file().mods()).cloned().collect();

        let (tables, components) = self.assembly.finish();
        let types = components
            .iter()
            .map(|component| component.describe(&mut self.schema))
            .collect();
        let parts = SnapshotParts {
            head: self.head,
            schema: self.schema.schema,
            types,
            state,
            tables,
            outside: self.links.outside.unwrap_or_default(),
        };
        Ok(Captured {
            parts,
            report: self.report,
        })
    }
}
