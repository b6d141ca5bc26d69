//! Takes objects out of a world, for a save or a clone.

use foldhash::{HashMap, HashSet};
use scenebake_core::codec::{PrefabName, ReadLinks};
use scenebake_core::format::{
    EntryInstance, Header, Outside, SaveHead, SavedLoss, SavedObject, SavedScene, SavedState,
    SnapshotParts, Unbound,
};
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::rules::Hierarchy;

use super::assembly::Assembly;
use super::links::CaptureLinks;
use super::rules::is_saved_type;
use super::rules::{DIVERGED, UNWATCHED, note_unwatched};
use super::survey::take_survey;
use super::survey::{Extent, Follower, Survey};
use super::unchanged::{LARGE, without_shared_fields};
use crate::merge::Lasting;
use crate::query::Occurrence;
use crate::registry::Registration;
use crate::state::Details;
use crate::{
    AnyComponent, Error, Group, Instance, InstanceId, ObjectHandle, PrefabRef, Save, SchemaBuilder,
    Stage, View, Writer,
};

struct Capture<'a, H> {
    stage: &'a Stage<H>,
    survey: Survey,
    schema: SchemaBuilder,
    links: CaptureLinks<'a, H>,
    assembly: Assembly,
    head: SaveHead,
    state: SavedState,

    instances: HashMap<InstanceId, InstanceIndex>,
    groups: HashMap<(Option<PrefabRef>, &'a str), u32>,
    /// By origin.
    occurrences: Vec<Occurrence>,
    /// Those of the components that were added last.
    types: Vec<&'static Registration>,
}

pub(crate) fn save_world<H: View>(stage: &Stage<H>) -> Result<Save, Error> {
    let survey = take_survey(
        stage,
        &stage.roots(),
        Survey::new(Extent::World, stage.scenes()),
    )?;
    Save::new(capture_surveyed(stage, survey)?)
}

pub(crate) fn save_objects<H: View>(
    stage: &Stage<H>,
    objects: impl IntoIterator<Item = impl Into<ObjectHandle>>,
) -> Result<Save, Error> {
    let objects = objects.into_iter().map(|object| stage.alive(object));
    let tops = with_members(stage, objects.collect::<Result<_, _>>()?);
    Save::new(capture_part(stage, &tops, Extent::Part)?)
}

pub(super) fn capture_part<H: View>(
    stage: &Stage<H>,
    tops: &[ObjectHandle],
    extent: Extent,
) -> Result<SnapshotParts, Error> {
    let used: HashSet<_> = tops.iter().filter_map(|&top| stage.scene_of(top)).collect();
    let mut scenes = stage.scenes();
    scenes.retain(|scene| used.contains(scene));
    capture_surveyed(
        stage,
        take_survey(stage, tops, Survey::new(extent, scenes))?,
    )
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
    tops.sort_by(|&a, &b| stage.live().scene_order(a, b));
    tops
}

/// Writes out what a survey has found.
pub(super) fn capture_surveyed<H: View>(
    stage: &Stage<H>,
    mut survey: Survey,
) -> Result<SnapshotParts, Error> {
    let rows = Row::all(survey.objects.all().len());
    let mut capture = Capture {
        stage,
        schema: SchemaBuilder::default(),
        links: CaptureLinks {
            rows: std::mem::take(&mut survey.objects),
            lasting: Lasting { stage },
            outside: (survey.extent == Extent::Clone).then(Outside::default),
        },
        assembly: Assembly::default(),
        head: SaveHead {
            whole: survey.extent == Extent::World,
            is_changes: survey.is_changes,
            history: Some(std::mem::take(&mut survey.history)),
            ..SaveHead::default()
        },
        state: SavedState::default(),
        instances: HashMap::default(),
        groups: HashMap::default(),
        occurrences: Vec::new(),
        types: Vec::new(),
        survey,
    };
    capture.add_sources();
    capture.head.objects.reserve_exact(rows.len());
    capture.assembly.tables.reserve(rows.len());
    for row in rows {
        capture.add_object(row)?;
    }
    if capture.head.whole {
        capture.add_world_state()?;
    }
    capture.finish()
}

impl<'a, H: View> Capture<'a, H> {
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

    fn add_object(&mut self, row: Row) -> Result<(), Error> {
        let stage = self.stage;
        let object = self.links.rows.all()[row.place()];
        let details = stage.details(object).expect("it is alive");
        let guid = stage.guid(object).expect("only those with one are taken");
        let mut follower = self.survey.followers[row.place()].take();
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
        self.head.objects.push(SavedObject {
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
        let mut values = follower.values.iter();
        for changed in &follower.changes.components {
            let base = changed.has_base.then(|| values.next()).flatten();
            let value = values.next().expect("each change has a value");
            self.note_divergence(object, row, &**value);
            match base {
                Some(base) => self.add_difference([&**base, &**value])?,
                None => self.assembly.copy_component(&**value, &mut self.links)?,
            }
        }
        if !follower.properties.is_empty() {
            let properties = std::mem::take(&mut follower.properties);
            self.state.changed_properties.push((row, properties));
        }
        Ok(())
    }

    /// Adds a component as its source gave it and as it is.
    fn add_difference(&mut self, both: [&dyn AnyComponent; 2]) -> Result<(), Error> {
        let mut encoded = [Vec::new(), Vec::new()];
        for (component, bytes) in both.iter().zip(&mut encoded) {
            let mut writer = Writer::new(bytes, &mut self.links);
            component.write_erased(&mut writer);
            writer.finish()?;
        }
        let component = both[0].component_type();
        if encoded.iter().all(|bytes| bytes.len() >= LARGE) {
            let (schema, ty) = component.schema();
            let links = ReadLinks {
                rows: self.links.rows.all(),
                lookup: &Unbound,
                ..ReadLinks::NONE
            };
            encoded = without_shared_fields(
                &schema.clone().into(),
                ty,
                [&encoded[0], &encoded[1]],
                links,
            )?;
        }
        for bytes in encoded {
            self.assembly.add_encoded(component, &bytes);
        }
        Ok(())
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
        }
    }

    fn header(&mut self, object: ObjectHandle, details: &Details<&str>) -> Header {
        let host = &self.stage.host;
        let key = match self.survey.extent {
            Extent::Clone => "",
            _ => self.stage.key(object).expect("it is alive"),
        };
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

    /// Adds an instance and those around it, unless they are there, and returns its index. A clone
    /// is a member only of instances that are cloned along.
    fn add_instance(
        &mut self,
        instance: Option<Instance<'a, H>>,
    ) -> Result<Option<InstanceIndex>, Error> {
        let is_taken = |instance: &Instance<'a, H>| {
            self.survey.extent != Extent::Clone
                || instance
                    .instantiator()
                    .is_some_and(|root| self.links.rows.contains(root))
        };
        let Some(innermost) = &instance else {
            return Ok(None);
        };
        // One that is there was added with those around it.
        if let Some(&index) = self.instances.get(&innermost.id()) {
            return Ok(Some(index));
        }
        let chain: Vec<_> = std::iter::successors(instance, Instance::outer)
            .take_while(is_taken)
            .collect();
        let mut outer = None;
        for instance in chain.iter().rev() {
            outer = Some(match self.instances.get(&instance.id()) {
                Some(&index) => index,
                None => self.add_new_instance(instance, outer)?,
            });
        }
        Ok(outer)
    }

    fn add_new_instance(
        &mut self,
        instance: &Instance<'a, H>,
        outer: Option<InstanceIndex>,
    ) -> Result<InstanceIndex, Error> {
        let group = self.add_group(&instance.group());
        // A save has its properties in the state, and none in the tables.
        let index = self.assembly.tables.add_instance(EntryInstance {
            row: None,
            outer,
            group,
            properties_end: 0,
        });
        self.instances.insert(instance.id(), index);
        self.state.properties.push(instance.properties()?);

        Ok(index)
    }

    fn add_group(&mut self, group: &Group<'a, H>) -> u32 {
        let key = (group.prefab(), group.name());
        if let Some(&number) = self.groups.get(&key) {
            return number;
        }
        let packs = &self.stage.ledger().packs;
        let lasting = group.prefab().and_then(|prefab| packs.lasting_name(prefab));
        let prefab = self.head.prefabs.len() as u32;
        self.head
            .prefabs
            .push(lasting.unwrap_or_else(|| PrefabName {
                name: group.name().to_owned(),
                ..PrefabName::default()
            }));
        let name = self.assembly.tables.string(group.name());
        let number = self.assembly.tables.add_group(name, prefab);
        self.groups.insert(key, number);
        number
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
        let mut outcome = Ok(());
        self.stage.host.each_resource(&mut |resource| {
            let mut bytes = Vec::new();
            let mut writer = Writer::new(&mut bytes, &mut self.links);
            resource.write_erased(&mut writer);
            if let Err(error) = writer.finish() {
                outcome = Err(error.within(format_args!("`{}`", resource.type_name())));
            }
            let ty = resource.component_type().describe(&mut self.schema);
            self.head.resources.push((ty, bytes));
        });
        outcome
    }

    fn finish(mut self) -> Result<SnapshotParts, Error> {
        for component in &self.survey.unwatched {
            self.head.losses.push(SavedLoss {
                row: None,
                component: component.name.to_owned(),
                problem: UNWATCHED.to_owned(),
            });
        }
        let state = self.state.encode(&mut self.links)?;
        let (tables, components) = self.assembly.finish();

        let types = components
            .iter()
            .map(|component| component.describe(&mut self.schema))
            .collect();
        Ok(SnapshotParts {
            head: self.head,
            schema: self.schema.schema,
            types,
            state,
            tables,
            outside: self.links.outside.unwrap_or_default(),
        })
    }
}
