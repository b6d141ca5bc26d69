//! Where the levels of a world are, and loading those around a point.

use crate::glam::Vec2;
use crate::{DataRef, Error, Host, Loading, PrefabRef, SceneValue, Stage};

/// The data that a `NAME.levels.ron` has under its own name.
#[derive(SceneValue, Clone, Debug, PartialEq)]
pub struct LevelMap {
    /// In the order of the editor's files.
    pub levels: Vec<LevelPlace>,
}

/// What is known of a level without loading it.
#[derive(SceneValue, Clone, Debug, PartialEq)]
pub struct LevelPlace {
    /// The level.
    pub scene: PrefabRef,
    /// Its bottom left corner in the world.
    pub min: Vec2,
    /// Its top right corner.
    pub max: Vec2,
    /// The levels that touch or overlap it, if the editor has laid them out in a world.
    pub neighbours: Vec<PrefabRef>,
    /// The editor's colour behind it, in sRGB with alpha. It is not drawn.
    pub background: Option<[f32; 4]>,
}

impl LevelPlace {
    /// How far a point is from the level, which is 0 inside it.
    pub fn distance(&self, point: Vec2) -> f32 {
        point.distance(point.max(self.min).min(self.max))
    }
}

/// Streams in the levels that are near a point, and unloads those that are twice as far.
#[cfg_attr(feature = "bevy", derive(bevy_ecs::resource::Resource))]
pub struct LevelStreamer {
    map: DataRef<LevelMap>,
    reach: f32,
    under_way: Vec<(PrefabRef, Loading)>,
}

impl LevelStreamer {
    /// `reach` is how near a level has to be.
    pub fn new(map: DataRef<LevelMap>, reach: f32) -> Self {
        Self {
            map,
            reach,
            under_way: Vec::new(),
        }
    }

    /// Starts and ends loads for a point, such as the player's position. Call it each frame, and [step](Stage::stream) the streams.
    /// A level that has the point itself is loaded at once, so that the player never stands on nothing.
    ///
    /// # Errors
    /// The world has no such map, or a level has failed to load.
    pub fn follow<H: Host>(&mut self, stage: &mut Stage<H>, point: Vec2) -> Result<(), Error> {
        let ended = self
            .under_way
            .extract_if(.., |(_, loading)| loading.outcome().is_some());
        for (_, loading) in Vec::from_iter(ended) {
            match loading.outcome() {
                Some(Err(Error::Cancelled | Error::AlreadyLoaded(_)) | Ok(_)) | None => {}
                Some(Err(error)) => return Err(error),
            }
        }

        let levels = stage.data().get(self.map)?.levels.iter();
        for (scene, distance) in
            Vec::from_iter(levels.map(|level| (level.scene, level.distance(point))))
        {
            let is_far = distance > 2.0 * self.reach;
            let stream = self.under_way.iter().find(|(other, _)| *other == scene);
            match (stage.loaded(scene), stream) {
                (Some(loaded), _) if is_far => stage.unload_scene(loaded)?,
                (None, Some((_, loading))) if is_far => _ = loading.cancel(),
                (None, _)
                    if distance == 0.0 && stream.is_none_or(|(_, loading)| loading.cancel()) =>
                {
                    _ = stage.load_scene(scene)?;
                }
                (None, None) if distance <= self.reach => self
                    .under_way
                    .push((scene, stage.stream_scene(scene)?.unlabelled())),
                _ => {}
            }
        }
        Ok(())
    }
}
