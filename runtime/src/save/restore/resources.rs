//! Restores resources: those that the scenes of a save set, and those that the game has chosen.

use std::mem::take;

use scenebake_core::format::Scope;
use scenebake_core::value::Bulk;

use super::matching::Matching;
use super::merging::Restoration;
use super::migrate::Deferred;
use super::{Losses, Mode};
use crate::save::values::{Fitting, PresentType, build_fitted, build_resource};
use crate::spawn::Plan;
use crate::{Host, SceneId, SceneValue, Stage, Value, resources};

/// A [`SavedResource`](scenebake_core::format::SavedResource), read.
pub(super) struct ResourceChange {
    pub scene: u32,
    pub ty: PresentType,
    pub base: Option<Value>,
    pub value: Option<Value>,
}

/// Sets the resources of the scenes as their sources have them now, with what the save has of those. No hook has run yet.
pub(super) fn restore_of_scenes<H: Host>(
    stage: &mut Stage<H>,
    matching: &Matching<'_>,
    plans: &[Plan],
    deferred: &mut Deferred,
    losses: &mut Losses<'_>,
) {
    let scope = matching.snapshot.head.scope;
    if scope == Scope::Part || !matching.turn.is_first() {
        return;
    }
    // The order of the saved scenes decides which has its way.
    if scope == Scope::World && matching.mode == Mode::Load {
        resources::release(stage, |_, _| true);
    }
    for &scene in matching.scenes.by_number.iter().flatten() {
        set_from_source(stage, scene, losses);
    }
    for mut change in take(&mut deferred.scene_resources) {
        let Some(scene) = matching.scenes.by_number[change.scene as usize] else {
            continue;
        };
        let Some(place) = stage.ledger().resources.find(scene, change.ty.component) else {
            losses.add(
                None,
                change.ty.component.name,
                "",
                "its scene no longer sets this resource",
            );
            continue;
        };
        change
            .base
            .map_handles(&mut |handle| Plan::resolve(plans, handle));
        change
            .value
            .map_handles(&mut |handle| Plan::resolve(plans, handle));
        change.make(stage, place, &deferred.bulk, losses);
    }
}

fn set_from_source<H: Host>(
    stage: &mut Stage<H>,
    scene: SceneId,
    losses: &mut Losses<'_>,
) -> Option<()> {
    let source = stage
        .ledger()
        .packs
        .source(stage.ledger().scenes.get(scene)?.source?)?;
    let (pack, index) = (source.pack.clone(), source.index);
    match resources::read(stage, pack.listed(index)) {
        Ok(mut given) => {
            resources::bind_by_guid(stage, &mut given, scene, pack.listed(index));
            resources::set(stage, scene, given);
        }
        Err(error) => losses.of_object(None, &format!("a scene's resources are not set: {error}")),
    }
    Some(())
}

impl ResourceChange {
    /// Changes the resource of a claim, which has its scene's value.
    fn make<H: Host>(
        &self,
        stage: &mut Stage<H>,
        place: usize,
        bulk: &Bulk,
        losses: &mut Losses<'_>,
    ) -> Option<()> {
        let Some(value) = &self.value else {
            return resources::replace(stage, place, None).map(drop);
        };
        let given = resources::current(stage, place).ok()??;
        let fitting = |value| Fitting {
            ty: self.ty,
            value,
            current: Some(&*given),
            bulk,
        };
        let mut misfits = Vec::new();
        let saved = build_resource(stage, fitting(value), &mut misfits);
        losses.of_fields(None, self.ty.component.name, misfits);
        let base = self
            .base
            .as_ref()
            .and_then(|base| build_resource(stage, fitting(base), &mut Vec::new()));
        resources::follow(
            stage,
            place,
            base.as_deref().unwrap_or(&*given),
            &mut *saved?,
        );
        Some(())
    }
}

impl Restoration<'_> {
    pub fn restore_resources<H: Host>(&mut self, stage: &mut Stage<H>) {
        if !self.matching.turn.is_first() {
            return;
        }
        for name in &self.matching.snapshot.head.absent_resources {
            stage.host.remove_resource(name);
        }
        for (ty, mut value) in take(&mut self.deferred.resources) {
            value.map_handles(&mut |handle| Plan::resolve(&self.plans, handle));
            let mut misfits = Vec::new();
            let fitting = Fitting {
                ty,
                value: &value,
                current: None,
                bulk: &self.deferred.bulk,
            };
            let resource = build_fitted(stage, fitting, &mut misfits);
            self.losses.of_fields(None, ty.component.name, misfits);
            if resource.is_some_and(|resource| !stage.host.restore_resource(resource)) {
                self.losses.add(
                    None,
                    ty.component.name,
                    "",
                    "the game has not chosen this resource for its saves",
                );
            }
        }
    }
}
