//! Tiled's worlds, which give maps their places.

use scenebake_core::glam::Vec2;

use super::json::{Members, open};
use crate::import::levels::reading::Reading;

/// The files of a world's maps, each with its place.
pub fn maps_of(reading: &mut Reading<'_, '_>, file: &str) -> Result<Vec<(String, Vec2)>, String> {
    let world = open(reading, file)?;
    let mut maps = Vec::new();
    for map in world.list("maps") {
        maps.push((
            reading.beside(file, map.text("fileName"))?,
            map.vector("x", "y"),
        ));
    }
    let folder = &file[..file.rfind('/').map_or(0, |slash| slash + 1)];
    for pattern in world.list("patterns") {
        let expression = regex_lite::Regex::new(pattern.text("regexp"))
            .map_err(|cause| format!("a pattern cannot be read: {cause}"))?;
        let step = Vec2::new(
            pattern.number_or("multiplierX", 1.0),
            pattern.number_or("multiplierY", 1.0),
        );
        for map in reading.import.listing() {
            let name = map.strip_prefix(folder).filter(|name| !name.contains('/'));
            if let Some(found) = name.and_then(|name| expression.captures(name))
                && let [Some(x), Some(y)] =
                    [1, 2].map(|group| found.get(group)?.as_str().parse::<i32>().ok())
            {
                maps.push((
                    map.clone(),
                    Vec2::new(x as f32, y as f32) * step + pattern.vector("offsetX", "offsetY"),
                ));
            }
        }
    }
    if maps.is_empty() {
        reading.warn("", format!("the world `{file}` has no maps"));
    }
    Ok(maps)
}
