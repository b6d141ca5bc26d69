//! Estimates the memory of a load before it is taken, as one stored byte may stand for a large component of millions of
//! objects. What the values allocate is counted as they are decoded.

use super::Plan;
use crate::Error;

/// So many objects fit any machine, whatever their components.
const FEW_ROWS: u32 = 256;
/// About how many bytes a world takes for an object, and for a component apart from its value.
const OBJECT: u64 = 200;
const COMPONENT: u64 = 24;

pub(super) fn of_objects(plan: &Plan) -> u64 {
    if plan.entry.row_count() <= FEW_ROWS {
        return 0;
    }
    let mut bytes = u64::from(plan.entry.row_count()) * OBJECT;
    for (column, ty) in plan.types().iter().enumerate() {
        // A value is in its decoded column, and then in the world.
        bytes += plan.entry.holders(column).len() as u64 * (2 * ty.size() as u64 + COMPONENT);
    }
    bytes
}

/// Fails if so many bytes are over the limit of a plan's pack or save.
pub(super) fn check(plan: &Plan, bytes: u64) -> Result<(), Error> {
    if bytes > plan.entry.memory_limit {
        return Err(Error::limit("memory", plan.entry.memory_limit));
    }
    Ok(())
}
