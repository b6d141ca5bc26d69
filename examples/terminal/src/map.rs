//! Draws the world as text.

use scenebake::prelude::*;

use crate::components::Glyph;
use crate::systems::position;

const WIDTH: usize = 36;
const HEIGHT: usize = 7;

pub fn draw(world: &World) {
    let mut cells = [['.'; WIDTH]; HEIGHT];
    for (object, Glyph(glyph)) in world.iter() {
        let Some(position) = position(world, object) else {
            continue;
        };
        let at = position.round();
        let is_shown = world.is_active_in_world(object) && at.min_element() >= 0.0;
        if !is_shown {
            continue;
        }
        if let Some(cell) = cells
            .get_mut(at.y as usize)
            .and_then(|row| row.get_mut(at.x as usize))
        {
            *cell = *glyph;
        }
    }
    for row in cells {
        println!("    {}", String::from_iter(row));
    }
}
