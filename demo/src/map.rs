//! Draws the world as text.

use scenebake::prelude::*;

use crate::components::Glyph;
use crate::systems::position;

const WIDTH: usize = 36;
const HEIGHT: usize = 7;

pub fn draw(world: &World) {
    let mut cells = [['.'; WIDTH]; HEIGHT];
    for (object, glyph) in world
        .iter::<Glyph>()
        .filter(|(object, _)| world.is_active_in_world(*object))
    {
        let Some(at) = position(world, object)
            .map(|at| at.round())
            .filter(|at| at.min_element() >= 0.0)
        else {
            continue;
        };
        if let Some(cell) = cells
            .get_mut(at.y as usize)
            .and_then(|row| row.get_mut(at.x as usize))
        {
            *cell = glyph.0;
        }
    }
    cells
        .iter()
        .for_each(|row| println!("    {}", String::from_iter(row)));
}
