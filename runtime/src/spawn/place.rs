//! Decides where the top objects of an entry go.

use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;

use super::{Placement, Plan};
use crate::state::Site;
use crate::{Error, Stage, Transform, View};

pub(crate) fn place_plan<H: View>(
    stage: &Stage<H>,
    plan: &mut Plan,
    placement: &Placement,
) -> Result<(), Error> {
    if *placement == Placement::default() {
        return Ok(());
    }
    let parent = placement.parent;
    if let Some(parent) = parent {
        stage.alive(parent)?;
        if plan.entry.has_persistent() {
            return Err(Error::PersistentChild);
        }
    }
    if !plan.is_prefab() {
        return place_scene(plan, placement);
    }
    if !plan.entry.tables.moved.is_empty() {
        return place_with_detached(stage, plan, placement);
    }
    let root = plan.entry.tables.root;
    let transform = placement.over(plan.entry.header(root).transform);
    plan.set_site(root, Site { parent, transform });
    Ok(())
}

/// Detached members keep their pose relative to the root, and go where `attach` puts them in a
/// scene.
fn place_with_detached<H: View>(
    stage: &Stage<H>,
    plan: &mut Plan,
    placement: &Placement,
) -> Result<(), Error> {
    let live = stage.live();
    let entry = &plan.entry;
    let baked = entry.pose(entry.tables.root);
    let root = Site {
        parent: placement.parent,
        transform: placement.over(baked.approximate()),
    };
    let root_pose = live.frame(root.parent) * Pose::from(root.transform);
    let part = root.parent.and_then(|parent| live.part_of(parent));
    let part_pose = live.frame(part);
    for row in entry.tops() {
        let site = if row == entry.tables.root {
            root
        } else {
            let relative = entry.pose(row).relative_to(baked).ok_or(Error::Shear)?;
            let local = (root_pose * relative).relative_to(part_pose);
            let transform = local.and_then(|local| local.exact()).ok_or(Error::Shear)?;
            Site {
                parent: part,
                transform,
            }
        };
        plan.buffers.tops.push((row, site));
    }
    Ok(())
}

/// A scene's placement is a frame around all its top objects.
fn place_scene(plan: &mut Plan, placement: &Placement) -> Result<(), Error> {
    let frame = Pose::from(placement.over(Transform::IDENTITY));
    for row in plan.entry.tops() {
        let transform = (frame * Pose::from(plan.entry.header(row).transform))
            .exact()
            .ok_or(Error::Shear)?;
        let site = Site {
            parent: placement.parent,
            transform,
        };
        plan.buffers.tops.push((row, site));
    }
    Ok(())
}
