//! Random play through a campaign of several scenes. It needs no model of the merge: a scene comes back
//! as it was left, and a load gives the game that was saved, also after an update that moves documents.

mod content;
mod engines;
mod play;
mod view;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

pub use engines::Engine;
pub use play::set;
use scenebake::{Error, Host, Pack, Placement, Report, Save, Stage};
use view::View;

/// The documents of the second are in another folder.
static PACKS: LazyLock<[Pack; 2]> = LazyLock::new(|| content::FOLDERS.map(content::pack));

/// All that a save of the whole world has to bring back.
#[derive(Clone, Default)]
struct Expected {
    live: View,
    scenes: Vec<String>,
    /// By scene: its objects as they were left.
    remembered: BTreeMap<String, View>,
    has_cabin: bool,
}

struct Campaign<E> {
    engine: E,
    random: fastrand::Rng,
    /// Which of the packs it has.
    version: usize,
    expected: Expected,
    saved: Option<(Save, Expected)>,
    log: Vec<String>,
}

pub fn run<E: Engine>(seed: u64) {
    content::reset_rolls();
    let mut campaign = Campaign {
        engine: new_game::<E>(0),
        random: fastrand::Rng::with_seed(seed),
        version: 0,
        expected: Expected::default(),
        saved: None,
        log: vec![format!("seed {seed}")],
    };
    campaign.travel(|stage, folder| stage.load_scene(format!("{folder}yard")).map(drop));
    for _ in 0..40 {
        campaign.step();
    }
}

fn new_game<E: Engine>(version: usize) -> E {
    let mut engine = E::with_hooks();
    engine.with(|stage| {
        stage.add_pack(&PACKS[version]).unwrap();
        stage.remember_scenes();
    });
    engine
}

/// Without their folders.
fn loaded_scenes(stage: &Stage<impl Host>) -> Vec<String> {
    stage
        .scenes()
        .into_iter()
        .map(|scene| view::bare(stage.scene_name(scene).unwrap()))
        .collect()
}

impl<E: Engine> Campaign<E> {
    fn step(&mut self) {
        let name = self.random.choice(content::SCENES).unwrap();
        let action = self.random.u8(..20);
        self.log.push(format!("step {action} with {name}"));
        match action {
            0 => self.travel(|stage, folder| stage.load_scene(format!("{folder}{name}")).map(drop)),
            1 => {
                self.travel(|stage, folder| {
                    stage.change_scene(format!("{folder}{name}")).map(drop)
                });
            }
            2 => self.travel(|stage, folder| {
                stage.unload_scene(
                    stage
                        .loaded(format!("{folder}{name}"))
                        .ok_or(Error::StaleScene)?,
                )
            }),
            3 => self.travel(|stage, folder| {
                stage.unload_layer(
                    stage
                        .loaded(format!("{folder}{name}"))
                        .ok_or(Error::StaleScene)?,
                )
            }),
            4 => self.start_stream(name),
            5 => self.finish_streams(),
            6 => self.save(),
            7 => self.load(),
            8 => {
                self.save();
                self.load();
            }
            9 => self.reload(),
            _ => self.play(),
        }
    }

    fn play(&mut self) {
        let (random, expected, folder) = (
            &mut self.random,
            &mut self.expected,
            content::FOLDERS[self.version],
        );
        let deed = self.engine.with(|stage| {
            // A scene that is under an object goes with that one's, and is loaded once.
            if let Some(parent) =
                play::any(stage, random).filter(|_| !expected.has_cabin && random.u8(..8) == 0)
            {
                expected.has_cabin = true;
                stage
                    .spawn_at(format!("{folder}cabin"), Placement::under(parent))
                    .unwrap();
                return format!("the cabin goes under {:?}", stage.guid(parent));
            }
            play::act(stage, random, folder)
        });
        self.log.push(deed);
        self.expected.live = View::of(&mut self.engine);
        self.expected.scenes = self.engine.with(|stage| loaded_scenes(stage));
    }

    /// It gets some way, and is held so that it does not arrive in between.
    fn start_stream(&mut self, name: &str) {
        let scene = format!("{}{name}", content::FOLDERS[self.version]);
        let replaces = self.random.bool();
        self.finish_streams();
        self.engine.with(|stage| {
            let loading = if replaces {
                stage.stream_scene_change(scene)
            } else {
                stage.stream_scene(scene)
            };
            let _hold = loading.unwrap().hold();
            stage.stream(Duration::from_secs(1));
        });
        self.check("a stream is unseen");
    }

    fn finish_streams(&mut self) {
        self.travel(|stage, _| {
            while stage.is_streaming() {
                stage.stream(Duration::from_secs(1));
            }
            Ok(())
        });
    }

    /// Loads or unloads scenes, or fails to.
    fn travel(&mut self, go: impl FnOnce(&mut Stage<E::Host<'_>>, &str) -> Result<(), Error>) {
        let folder = content::FOLDERS[self.version];
        let (old_ids, outcome, ids, scenes, report) = self.engine.with(|stage| {
            let old_ids = stage.scenes();
            let outcome = go(stage, folder);
            (
                old_ids,
                outcome,
                stage.scenes(),
                loaded_scenes(stage),
                stage.take_return_report(),
            )
        });
        let is_refusal = |error: &Error| {
            matches!(
                error,
                Error::StaleScene | Error::AlreadyLoaded(_) | Error::DuplicateKey(_)
            )
        };
        assert!(
            outcome.as_ref().err().is_none_or(is_refusal),
            "{outcome:?} after {:#?}",
            self.log
        );

        let expected = &mut self.expected;
        for (id, name) in old_ids
            .iter()
            .zip(std::mem::replace(&mut expected.scenes, scenes.clone()))
        {
            if !ids.contains(id) {
                expected
                    .remembered
                    .insert(name.clone(), expected.live.take_scene(&name));
            }
        }
        let now = View::of(&mut self.engine);
        expected.live.follow_sceneless(&now);
        for (_, name) in ids
            .iter()
            .zip(&scenes)
            .filter(|(id, _)| !old_ids.contains(id))
        {
            match expected.remembered.remove(name) {
                Some(left) => expected.live.add(left),
                None => expected.live.add_first_visit(&now, name),
            }
        }
        self.take_lost_keys(&report);
        self.check("scenes come back as they were left");
    }

    fn take_lost_keys(&mut self, report: &Report) {
        for loss in &report.losses {
            assert_eq!(loss.field, "key", "{loss} after {:#?}", self.log);
            self.expected.live.clear_key(loss.guid.unwrap());
        }
    }

    fn save(&mut self) {
        let is_whole = self.random.u8(..3) == 0;
        self.log.push(format!("save, whole: {is_whole}"));
        let save = self.engine.with(|stage| {
            if is_whole {
                stage.save()
            } else {
                stage.save_changes()
            }
        });
        self.saved = Some((
            Save::from_bytes(save.unwrap().as_bytes()).unwrap(),
            self.expected.clone(),
        ));
    }

    fn load(&mut self) {
        let Some((save, expected)) = self.saved.clone() else {
            return;
        };
        if self.random.bool() {
            self.version = self.random.usize(self.version..2);
            self.engine = new_game(self.version);
            self.log
                .push(format!("restart with version {}", self.version));
        }
        let report = self.engine.with(|stage| stage.load(&save)).unwrap();
        assert!(report.is_empty(), "{report} after {:#?}", self.log);
        self.expected = expected;
        self.check("a load gives the game that was saved");
    }

    fn reload(&mut self) {
        let report = self
            .engine
            .with(|stage| stage.reload(&PACKS[0], &PACKS[1]))
            .unwrap()
            .report;
        assert!(report.is_empty(), "{report} after {:#?}", self.log);
        self.version = 1;
        self.check("moving documents changes nothing");
    }

    fn check(&mut self, property: &str) {
        let differences = View::of(&mut self.engine).differences(&self.expected.live);
        assert!(
            differences.is_empty(),
            "{property}, but {differences:#?} after {:#?}",
            self.log
        );
        assert_eq!(
            self.engine.with(|stage| loaded_scenes(stage)),
            self.expected.scenes,
            "{:#?}",
            self.log
        );
    }
}
