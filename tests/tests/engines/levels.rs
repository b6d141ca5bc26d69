//! Levels that refer to each other, and that come and go.

use std::time::Duration;

use scenebake::glam::Vec2;
use scenebake::level::LevelStreamer;
use scenebake::{Host, ObjectHandle, Stage};
use scenebake_tests::components::Maybe;
use scenebake_tests::{at, levels};

fn foe_of(stage: &Stage<impl Host>, path: &str) -> ObjectHandle {
    let values = stage.component_values(at(stage, path)).unwrap();
    let (_, foe) = values.iter().find(|(name, _)| *name == "Maybe").unwrap();
    foe.to::<Maybe>().unwrap().0.unwrap()
}

pub fn a_reference_into_another_level_waits_for_it(stage: &mut Stage<impl Host>) {
    stage.add_pack(&levels::project().pack()).unwrap();
    stage.load_scene("all/hall").unwrap();
    assert!(!stage.contains(foe_of(stage, "hall/Mob")));
    for save in [stage.save().unwrap(), stage.save_changes().unwrap()] {
        assert!(stage.load(&save).unwrap().is_empty());
        for _ in 0..2 {
            let vault = stage.load_scene("all/vault").unwrap().scene();
            assert_eq!(foe_of(stage, "hall/Mob"), at(stage, "vault/Mob"));
            stage.unload_scene(vault).unwrap();
        }
    }
    stage.load_scene("all/yard").unwrap();
    assert_eq!(foe_of(stage, "bat"), at(stage, "hall/Mob"));
}

pub fn levels_are_streamed_around_a_point(stage: &mut Stage<impl Host>) {
    stage.add_pack(&levels::project().pack()).unwrap();
    let mut streamer = LevelStreamer::new(stage.data().find("all").unwrap(), 10.0);
    // The hall is from 200 to 216, and the vault goes on to 232.
    for (x, at_once, in_the_end) in [
        (180.0, "", ""),
        (195.0, "", "hall"),
        (230.0, "hall vault", "hall vault"),
        (240.0, "vault", "vault"),
        (210.0, "vault hall", "vault hall"),
    ] {
        streamer.follow(stage, Vec2::new(x, -40.0)).unwrap();
        for expected in [at_once, in_the_end] {
            let names: Vec<_> = stage
                .roots()
                .into_iter()
                .map(|root| stage.name(root).unwrap().to_string())
                .collect();
            assert_eq!(names.join(" "), expected, "at {x}");
            while stage.is_streaming() {
                stage.stream(Duration::from_secs(1));
            }
        }
    }
    assert_eq!(foe_of(stage, "hall/Mob"), at(stage, "vault/Mob"));
}
