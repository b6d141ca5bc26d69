//! Random play with data and resources, through updates that rebalance, rename and remove entries.

mod content;

use std::collections::BTreeMap;

pub use content::history;
use content::{Pouch, SCENES, Source, Version, Ware, Weather};
use fastrand::Rng;
use scenebake::{Host, Save, Stage};
use scenebake_tests::at;

use crate::campaign::{Engine, set};

/// The weather that the game sets before it loads anything.
const CALM: [u32; 2] = [70, 80];

#[derive(Clone)]
struct Model {
    version: usize,
    /// How many of each ware the hero has.
    pouch: BTreeMap<u8, u8>,
    /// In the order of their loads, each with its weather by now.
    scenes: Vec<(usize, Option<[u32; 2]>)>,
    /// The weather without any scene.
    own_weather: [u32; 2],
}

impl Model {
    fn weather(&mut self) -> &mut [u32; 2] {
        let last = self
            .scenes
            .iter_mut()
            .rev()
            .find_map(|(_, weather)| weather.as_mut());
        last.unwrap_or(&mut self.own_weather)
    }

    /// Where the game and the source have both changed a field, a reload takes the source's and a load the game's.
    fn update(&mut self, old: &Source, new: &Source, source_wins: bool) {
        for (scene, live) in &mut self.scenes {
            *live = match (old.weather[*scene], *live, new.weather[*scene]) {
                (Some(old), Some(live), Some(new)) => Some([0, 1].map(|field| {
                    let follows =
                        live[field] == old[field] || (source_wins && new[field] != old[field]);
                    if follows { new[field] } else { live[field] }
                })),
                (.., new) => new,
            };
        }
    }
}

struct Game<'h, E> {
    engine: E,
    history: &'h [Version],
    random: Rng,
    model: Model,
    saved: Option<(Save, Model)>,
}

pub fn run<E: Engine>(history: &[Version], seed: u64) {
    let mut game = Game {
        engine: start::<E>(&history[0]),
        history,
        random: Rng::with_seed(seed),
        model: Model {
            version: 0,
            pouch: BTreeMap::new(),
            scenes: Vec::new(),
            own_weather: CALM,
        },
        saved: None,
    };
    game.engine.with(|stage| stage.load_scene("home").unwrap());
    let mut log = Vec::new();
    for _ in 0..40 {
        let action = game.random.u8(..10);
        log.push(action);
        match action {
            0 | 1 => game.pick_up(),
            2 | 3 => game.change_weather(),
            4..=6 => game.travel(),
            7 => game.reload(),
            8 => {
                game.saved = Some((
                    game.engine.with(|stage| stage.save_changes().unwrap()),
                    game.model.clone(),
                ));
            }
            _ => game.load(),
        }
        let source = &history[game.model.version].source;
        game.engine
            .with(|stage| check(stage, &mut game.model, source, &log));
    }
}

fn start<E: Engine>(version: &Version) -> E {
    let mut engine = E::with_hooks();
    engine.with(|stage| {
        stage.add_pack(&version.pack).unwrap();
        stage
            .insert_resource(Weather {
                wind: CALM[0],
                rain: CALM[1],
            })
            .unwrap();
    });
    engine
}

fn pouch_of(stage: &Stage<impl Host>) -> Pouch {
    let values = stage.component_values(at(stage, "hero")).unwrap();
    values[0].1.to().unwrap()
}

impl<E: Engine> Game<'_, E> {
    fn pick_up(&mut self) {
        let wares = &self.history[self.model.version].source.wares;
        let (&number, (name, _)) = self.random.choice(wares).unwrap();
        *self.model.pouch.entry(number).or_default() += 1;
        self.engine.with(|stage| {
            let (hero, mut pouch) = (at(stage, "hero"), pouch_of(stage));
            *pouch.0.entry(stage.data().find(name).unwrap()).or_default() += 1;
            set(stage, hero, pouch);
        });
    }

    fn change_weather(&mut self) {
        let weather = self.model.weather();
        weather[self.random.usize(..2)] = self.random.u32(100..);
        let [wind, rain] = *weather;
        self.engine
            .with(|stage| stage.insert_resource(Weather { wind, rain }))
            .unwrap();
    }

    fn travel(&mut self) {
        let (scene, scenes) = (self.random.usize(..3), &mut self.model.scenes);
        self.engine.with(|stage| {
            if let Some(loaded) = stage.loaded(SCENES[scene]) {
                stage.unload_scene(loaded).unwrap();
                scenes.retain(|&(other, _)| other != scene);
            } else {
                stage.load_scene(SCENES[scene]).unwrap();
                scenes.push((
                    scene,
                    self.history[self.model.version].source.weather[scene],
                ));
            }
        });
    }

    fn reload(&mut self) {
        let Some([old, new]) = self.history[self.model.version..].first_chunk() else {
            return;
        };
        let reloaded = self
            .engine
            .with(|stage| stage.reload(&old.pack, &new.pack))
            .unwrap();
        let described = |source: &Source, number| {
            Some((
                source.wares.get(number)?.clone(),
                source.wares[&source.better_than(*number)].0.clone(),
                source.better_than(*number),
            ))
        };
        for (number, (name, _)) in &new.source.wares {
            let has_changed = described(&old.source, number) != described(&new.source, number);
            assert_eq!(reloaded.data.contains(name), has_changed, "{name}");
        }
        self.model.update(&old.source, &new.source, true);
        self.model.version += 1;
    }

    /// In a new run, of this version or a later one.
    fn load(&mut self) {
        let Some((save, mut model)) = self.saved.clone() else {
            return;
        };
        let version = self
            .random
            .usize(self.model.version..self.history.len().min(self.model.version + 2));
        let (old, new) = (
            &self.history[model.version].source,
            &self.history[version].source,
        );
        self.engine = start(&self.history[version]);
        let report = self
            .engine
            .with(|stage| stage.load(&Save::from_bytes(save.as_bytes()).unwrap()))
            .unwrap();

        let held = model.pouch.len();
        model
            .pouch
            .retain(|number, _| new.wares.contains_key(number));
        assert_eq!(
            report.losses.iter().any(|loss| loss.component == "Pouch"),
            model.pouch.len() < held,
            "{report}"
        );
        model.update(old, new, false);
        self.model = Model {
            version,
            own_weather: CALM,
            ..model
        };
    }
}

fn check(stage: &Stage<impl Host>, model: &mut Model, source: &Source, log: &[u8]) {
    let weather = stage.resource::<Weather>().unwrap();
    assert_eq!([weather.wind, weather.rain], *model.weather(), "{log:?}");

    let wares = stage.data::<Ware>();
    let describe = |entry| {
        (
            wares[entry].number,
            (wares.name(entry).unwrap().to_owned(), wares[entry].worth),
        )
    };
    assert_eq!(
        wares.all().map(describe).collect::<BTreeMap<_, _>>(),
        source.wares,
        "{log:?}"
    );
    let mut pouch = BTreeMap::new();
    for (entry, count) in pouch_of(stage).0 {
        // One that a reload has removed stays readable.
        let (number, now) = describe(entry);
        pouch.insert(number, count);
        if let Some(stated) = source.wares.get(&number) {
            assert_eq!(&now, stated, "{log:?}");
            assert_eq!(
                wares[wares[entry].better.unwrap()].number,
                source.better_than(number),
                "{log:?}"
            );
        }
    }
    assert_eq!(pouch, model.pouch, "{log:?}");
}
