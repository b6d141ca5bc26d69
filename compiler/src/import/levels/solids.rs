//! Joins the rectangles of cells into larger ones.

use scenebake_core::glam::Vec2;
use scenebake_core::sorting;

use super::level::{Outline, Shape};

/// Rectangles that touch become one, first along rows and then along columns. Other shapes stay as they are.
pub fn merged(outlines: &[Outline]) -> Vec<Outline> {
    let is_plain =
        |outline: &&Outline| outline.shape == Shape::Rectangle && outline.rotation == 0.0;
    let corners = |outline: &Outline| {
        [
            outline.centre - outline.size / 2.0,
            outline.centre + outline.size / 2.0,
        ]
    };
    let mut boxes: Vec<_> = outlines.iter().filter(is_plain).map(corners).collect();
    join_along(&mut boxes, 0);
    join_along(&mut boxes, 1);
    let rectangles = boxes
        .into_iter()
        .map(|[min, max]| Outline::rectangle((min + max) / 2.0, max - min));
    rectangles
        .chain(
            outlines
                .iter()
                .filter(|outline| !is_plain(outline))
                .cloned(),
        )
        .collect()
}

fn join_along(boxes: &mut Vec<[Vec2; 2]>, axis: usize) {
    // Adding zero turns -0 into 0.
    let key = |[min, max]: &[Vec2; 2]| [min[1 - axis] + 0.0, max[1 - axis] + 0.0, min[axis]];
    sorting::by(boxes, |a, b| {
        let mut orders = key(a).into_iter().zip(key(b)).map(|(a, b)| a.total_cmp(&b));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    boxes.dedup_by(|next, kept| {
        let touches = key(next)[..2] == key(kept)[..2] && next[0][axis] <= kept[1][axis];
        if touches {
            kept[1][axis] = kept[1][axis].max(next[1][axis]);
        }
        touches
    });
}
