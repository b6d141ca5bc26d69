//! A game with items and weather, and a random history of updates to it.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use scenebake::{DataRef, Pack, SceneComponent, SceneValue};
use scenebake_tests::Project;

pub const SCENES: [&str; 3] = ["moor", "cave", "peak"];

#[derive(SceneValue)]
pub struct Ware {
    pub number: u8,
    pub worth: u32,
    pub better: Option<DataRef<Ware>>,
}

#[derive(SceneComponent, Component, Default)]
#[bake(default)]
pub struct Pouch(pub BTreeMap<DataRef<Ware>, u8>);

#[derive(SceneValue, Resource)]
pub struct Weather {
    pub wind: u32,
    pub rain: u32,
}

#[derive(Clone, Default)]
pub struct Source {
    /// By number, which its id and its value have: each one's name and worth.
    pub wares: BTreeMap<u8, (String, u32)>,
    /// Of each scene.
    pub weather: [Option<[u32; 2]>; 3],
}

pub struct Version {
    pub source: Source,
    pub pack: Pack,
}

pub fn history(seed: u64) -> Vec<Version> {
    let (mut random, mut source) = (Rng::with_seed(seed), Source::default());
    let mut versions = Vec::new();
    for version in 0..6 {
        for number in [2 * version, 2 * version + 1] {
            source.wares.insert(number, (new_name(&mut random), 1));
        }
        for _ in 0..5 {
            source.edit(&mut random);
        }
        versions.push(Version {
            pack: source.bake(),
            source: source.clone(),
        });
    }
    versions
}

fn new_name(random: &mut Rng) -> String {
    format!("wares/{}", random.u32(..))
}

impl Source {
    fn edit(&mut self, random: &mut Rng) {
        let number = *random.choice(self.wares.keys()).unwrap();
        let (is_last, weather) = (self.wares.len() == 1, &mut self.weather[random.usize(..3)]);
        let (name, worth) = self.wares.get_mut(&number).unwrap();
        match random.u8(..9) {
            0 | 1 => *worth += 1,
            2 | 3 => *name = new_name(random),
            4 if !is_last => _ = self.wares.remove(&number),
            5 => *weather = None,
            _ => weather.get_or_insert_default()[random.usize(..2)] += 1,
        }
    }

    /// Each ware refers to the next, and the last to the first.
    pub fn better_than(&self, number: u8) -> u8 {
        *self
            .wares
            .keys()
            .find(|&&other| other > number)
            .or(self.wares.keys().next())
            .unwrap()
    }

    fn bake(&self) -> Pack {
        let mut rows = Vec::new();
        for (&number, (name, worth)) in &self.wares {
            let (row, better) = (
                &name["wares/".len()..],
                &self.wares[&self.better_than(number)].0,
            );
            rows.push(format!(
                r#""{row}": Data(id: "00000000-0000-4000-8000-0000000001{number:02}", value: Ware(number: {number}, worth: {worth}, better: "{better}"))"#
            ));
        }
        let project = Project::new(&[
            (
                "wares.data.ron",
                &format!("Table(rows: {{{}}})", rows.join(",\n")),
            ),
            (
                "home",
                r#"Scene(objects: [(id: "hero", name: "hero", components: [Pouch({})])])"#,
            ),
        ]);
        for (scene, weather) in SCENES.iter().zip(self.weather) {
            let resource = weather.map_or(String::new(), |[wind, rain]| {
                format!("Weather(wind: {wind}, rain: {rain})")
            });
            project.write(
                scene,
                &format!(r#"Scene(resources: [{resource}], objects: [(name: "ground")])"#),
            );
        }
        let own = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/model/balance/content.rs"
        );
        Pack::from_bytes(project.config().components(own).bake().unwrap().pack).unwrap()
    }
}
