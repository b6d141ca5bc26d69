//! Reads the part of a save that holds references beside its components.

use scenebake_core::format::{Properties, SavedOrigin, SavedState, Snapshot};

use super::Losses;
use super::arguments::migrate_arguments;
use super::matching::{Matching, Surviving};
use crate::spawn::Plan;
use crate::state::{Origin, Provenance};
use crate::{Error, Guid, Host, ObjectHandle, PrefabRef, Stage, Value};

/// References in its properties that find nothing become dead.
pub(super) fn read_state<H: Host>(
    stage: &Stage<H>,
    matching: &Matching<'_>,
    losses: &mut Losses<'_>,
) -> Result<SavedState, Error> {
    let snapshot = matching.snapshot;
    let lookup = Surviving { stage, matching };
    let mut state = snapshot.state(&matching.handles, &lookup)?;
    matching
        .origins
        .arrange_arguments(&snapshot.head, &mut state.arguments);
    for (row, parent) in &mut state.parents {
        if *parent != ObjectHandle::LOST || matching.is_ignored(*row) {
            continue;
        }
        // No save can name an engine's own entity, so an object that is under one stays there.
        let current = matching
            .existing(stage, *row)
            .and_then(|object| stage.parent(object));
        match current.filter(|&current| stage.guid(current).is_none()) {
            Some(current) => *parent = current,
            None => losses.of_object(Some(*row), "its parent was not saved and does not exist"),
        }
    }

    let rows = snapshot
        .entry
        .tables
        .instances
        .iter()
        .map(|instance| instance.row);
    let changed = state
        .changed_properties
        .iter_mut()
        .map(|(row, properties)| (Some(*row), properties));
    let of_groups = state
        .group_properties
        .iter_mut()
        .map(|(_, properties)| (None, properties));
    for (row, properties) in rows
        .zip(&mut state.properties)
        .chain(changed)
        .chain(of_groups)
    {
        clear_lost(properties, |name, problem| {
            losses.of_property(row, name, problem);
        });
    }
    for failure in migrate_state(stage, matching, &mut state) {
        losses.of_object(None, &failure);
    }
    // A spawn's arguments are its properties too, so a whole save has reported them there.
    for arguments in &mut state.arguments {
        clear_lost(arguments, |name, problem| {
            if snapshot.head.is_changes {
                losses.of_property(None, name, problem);
            }
        });
    }
    Ok(state)
}

/// Migrates the arguments and the properties whose prefabs the save names, and returns what failed.
fn migrate_state<H: Host>(
    stage: &Stage<H>,
    matching: &Matching<'_>,
    state: &mut SavedState,
) -> Vec<String> {
    let Snapshot { head, entry, .. } = matching.snapshot;
    let of_spawns = matching.origins.all.iter().map(|origin| &origin.source);
    let of_instances = entry.tables.instances.iter().map(|instance| {
        let group = &entry.tables.groups[instance.group as usize];
        &head.prefabs[group.prefab as usize]
    });
    let of_groups = state.group_properties.iter_mut();
    let all = of_spawns
        .zip(&mut state.arguments)
        .chain(of_instances.zip(&mut state.properties))
        .chain(of_groups.map(|(prefab, properties)| (&*prefab, properties)));
    migrate_arguments(stage, &entry.schema, all)
}

/// The origins that the objects of a whole save can go on following, each with its number.
pub(super) fn lasting_origins<H: Host>(
    stage: &mut Stage<H>,
    saved: &[SavedOrigin],
    arguments: Vec<Properties>,
) -> Vec<(usize, Origin)> {
    let ledger = stage.ledger_mut();
    let mut origins = Vec::new();
    for (number, (saved, arguments)) in saved.iter().zip(arguments).enumerate() {
        let source = ledger.packs.recall_source(&saved.source);
        let Some(source) = source.filter(|source| source.is_scene() == saved.root.is_none()) else {
            continue;
        };
        // A prefab may have gained a required parameter, and then says nothing of this spawn.
        let mut takes_arguments = || {
            let plan = Plan::of_listed(&mut ledger.scratch, source, Provenance::default(), 0);
            plan.and_then(|mut plan| plan.restore_arguments(&arguments))
                .is_ok()
        };
        if source.is_scene()
            || source.pack.file().checksum() == saved.source.checksum
            || takes_arguments()
        {
            origins.push((
                number,
                Origin {
                    source: source.reference(),
                    root_guid: saved.root,
                    arguments,
                },
            ));
        }
    }
    origins
}

/// GUIDs for a clone. Those in a spawned prefab derive from their root's, as a hot reload
/// expects, so the origins get new roots.
pub(super) fn fresh_guids<H: Host>(
    stage: &mut Stage<H>,
    snapshot: &Snapshot,
    origins: &mut [(usize, Origin)],
) -> Result<Vec<Guid>, Error> {
    let ledger = stage.ledger_mut();
    let mut derived = foldhash::HashMap::default();
    for (_, origin) in origins {
        let entry = ledger
            .packs
            .source(origin.source)
            .expect("it was just found")
            .entry()?;
        let old_root = origin.root_guid.replace(ledger.objects.fresh_guid());
        for row in entry.rows() {
            derived.insert(entry.guid(row, old_root), entry.guid(row, origin.root_guid));
        }
    }
    let fresh = |old| {
        derived
            .remove(old)
            .unwrap_or_else(|| ledger.objects.fresh_guid())
    };
    Ok(snapshot.entry.guids().iter().map(fresh).collect())
}

/// Makes the lost references in properties name nothing. `report` gets each one's property and
/// problem.
fn clear_lost(properties: &mut Properties, mut report: impl FnMut(&str, &str)) {
    for (name, value) in properties {
        value.for_each_leaf(&mut |leaf| {
            let Some(problem) = leaf.why_lost() else {
                return;
            };
            report(name, problem);
            *leaf = match leaf {
                Value::Object(_) => ObjectHandle::DEAD.into(),
                _ => PrefabRef::NONE.into(),
            };
        });
    }
}
