//! A world and its model, which get the same reloads, saves and loads.

use std::collections::BTreeSet;

use fastrand::Rng;
use scenebake::{Guid, Host, Report, Save, SceneId, Stage};

use crate::merge::Merge;
use crate::source::{Given, History};
use crate::state::State;

#[derive(Clone, Default)]
pub struct Model {
    pub state: State,
    /// The roots of the prefabs that the game has spawned.
    pub spawns: Vec<Guid>,
    /// What the sources have, and a loaded save had never had.
    never_made: BTreeSet<Guid>,
}

struct Saved {
    save: Save,
    is_changes: bool,
    model: Model,
    /// What the level gave then, and what the spawns did.
    bases: [State; 2],
}

pub struct Game<'a, H> {
    pub stage: &'a mut Stage<H>,
    pub history: &'a History,
    pub random: Rng,
    pub model: Model,
    pub version: usize,
    /// The last version that had the level.
    level_version: usize,
    saved: Option<Saved>,
    pub log: Vec<String>,
}

impl<'a, H: Host> Game<'a, H> {
    pub fn new(stage: &'a mut Stage<H>, history: &'a History, seed: u64) -> Self {
        stage.add_pack(&history.versions[0].pack).unwrap();
        let log = vec![format!("seed {seed}")];
        let mut game = Self {
            stage,
            history,
            random: Rng::with_seed(seed),
            model: Model::default(),
            version: 0,
            level_version: 0,
            saved: None,
            log,
        };
        game.start_level();
        game.model.state = game.level().state;
        game
    }

    pub fn step(&mut self) {
        // While its file is gone, the level cannot be loaded.
        let has_level = self.level_version == self.version;
        match self.random.u8(..20) {
            0..3 if self.version + 1 < self.history.versions.len() => self.reload(),
            3 | 4 => self.save(),
            5..7 if has_level && self.saved.is_some() => self.restore(),
            7 if has_level => self.leave_and_return(),
            8 => self.save_and_load_part(),
            _ => self.play(),
        }
        let world = State::of(self.stage);
        let expected = self.model.state.tidied();
        self.require(if world == expected {
            Ok(())
        } else {
            Err(format!(
                "expected {}\nfound {}",
                listed(&expected),
                listed(&world)
            ))
        });
    }

    fn require(&self, outcome: Result<(), String>) {
        if let Err(problem) = outcome {
            panic!("{}\n{problem}", self.log.join("\n"));
        }
    }

    pub fn scene(&self, is_away: bool) -> SceneId {
        let mut scenes = self.stage.scenes().into_iter();
        scenes
            .find(|&scene| (self.stage.scene_name(scene) == Some("away")) == is_away)
            .unwrap()
    }

    fn start_level(&mut self) {
        self.stage.load_scene("level").unwrap();
        self.stage.create_scene("away");
    }

    fn level(&self) -> Given {
        self.history.versions[self.level_version]
            .level
            .clone()
            .unwrap()
    }

    /// What the prefab gives now for some spawns.
    fn spawns(&self, roots: &[Guid]) -> Given {
        let mut all = Given::default();
        for &root in roots {
            all.extend(self.history.versions[self.version].spawn(root));
        }
        all
    }

    fn sources(&self, roots: &[Guid]) -> Given {
        let mut all = self.level();
        all.extend(self.spawns(roots));
        all
    }

    /// What the level gives the game, and what its spawns do.
    fn bases(&mut self) -> [State; 2] {
        let mut spawns = self.model.spawns.clone();
        spawns.retain(|&root| {
            !self
                .spawns(&[root])
                .state
                .guids()
                .is_disjoint(&self.model.state.guids())
        });
        self.model.spawns = spawns;
        [self.level(), self.spawns(&self.model.spawns)].map(|Given { mut state, .. }| {
            state
                .objects
                .retain(|object| !self.model.never_made.contains(&object.guid));
            state
        })
    }

    /// Checks a merge, and gives the model what the world has then.
    fn check(&mut self, merge: &Merge<'_>, report: &Report) {
        let world = State::of(self.stage);
        let sides = [merge.base, &merge.source.state, merge.game, &world].map(listed);
        let [base, source, game, found] = &sides;
        let outcome = merge.check(&world, report);
        self.require(outcome.map_err(|problem| {
            format!("base {base}source {source}game {game}world {found}{report}{problem}")
        }));
        self.model.state = world;
    }

    fn reload(&mut self) {
        self.log.push("reload".to_owned());
        let [level, spawns] = self.bases();
        let [old, new] =
            [self.version, self.version + 1].map(|version| &self.history.versions[version]);
        let old_level = self.level_version;
        let report = self.stage.reload(&old.pack, &new.pack).unwrap().report;
        self.version += 1;
        if new.level.is_some() {
            self.level_version = self.version;
        }
        assert!(new.level.is_some() || old.level.is_none() || !report.is_empty());

        // What a save never had is made by the next change of its source.
        let mut source = self.sources(&self.model.spawns);
        let has_changed = |version: usize, entry| {
            let [old, new] =
                [&self.history.versions[version].pack, &new.pack].map(scenebake::Pack::file);
            new.find(entry).is_some_and(|found| {
                !old.same_entry(old.find(entry).unwrap().index, new, found.index)
            })
        };
        let (level_has_changed, thing_has_changed) = (
            has_changed(old_level, "level"),
            has_changed(self.version - 1, "thing"),
        );
        let of_level = self.history.versions[old_level]
            .level
            .as_ref()
            .unwrap()
            .state
            .guids();
        self.model.never_made.retain(|guid| {
            !(if of_level.contains(guid) {
                level_has_changed
            } else {
                thing_has_changed
            })
        });
        source
            .state
            .objects
            .retain(|object| !self.model.never_made.contains(&object.guid));

        let base = State {
            objects: [level.objects, spawns.objects].concat(),
        };
        let game = self.model.state.clone();
        self.check(
            &Merge {
                base: &base,
                source: &source,
                game: &game,
                is_save: false,
                has_whole_components: false,
            },
            &report,
        );
    }

    fn save(&mut self) {
        let is_changes = self.random.bool();
        self.log.push(format!("save, of changes: {is_changes}"));
        let save = if is_changes {
            self.stage.save_changes()
        } else {
            self.stage.save()
        };
        let bases = self.bases();
        self.saved = Some(Saved {
            save: as_file(&save.unwrap()),
            is_changes,
            model: self.model.clone(),
            bases,
        });
    }

    fn clear(&mut self) {
        for scene in self.stage.scenes() {
            self.stage.unload_scene(scene).unwrap();
        }
        assert!(self.stage.objects().is_empty());
    }

    /// Loads the save into the played world or an empty one, or applies it to the level.
    fn restore(&mut self) {
        let saved = self.saved.take().unwrap();
        let way = self.random.u8(..3);
        self.log.push(format!("restore in way {way}"));
        if way > 0 {
            self.clear();
        }
        let is_applied = way == 2;
        if is_applied {
            self.start_level();
        }
        let report = if is_applied {
            self.stage.apply_save(&saved.save)
        } else {
            self.stage.load(&saved.save)
        };
        let report = report.unwrap();

        self.model = saved.model.clone();
        let alive = saved.model.state.guids();
        let [level, spawns] = saved.bases.clone();
        let never_had =
            |source: Given, base: &State| &(&source.state.guids() - &base.guids()) - &alive;
        let never_made_of_spawns = never_had(self.spawns(&self.model.spawns), &spawns);
        let game = saved.model.state.clone().with_keys_of(&alive);
        if saved.is_changes {
            let source = self.sources(&self.model.spawns);
            let base = State {
                objects: [level.objects, spawns.objects].concat(),
            };
            // A save cannot tell apart the keys that are gone, nor those that will be.
            let lasting = &alive - &(&base.guids() - &source.state.guids());
            let (base, game) = (base.with_keys_of(&lasting), game.with_keys_of(&lasting));
            self.check(&Merge::of_save(&base, &source, &game, false), &report);
            self.model.never_made.clear();
        } else if is_applied {
            self.check(&Merge::of_save(&level, &self.level(), &game, true), &report);
            self.model.never_made = never_made_of_spawns;
        } else {
            self.require_only_dead_keys(&report);
            self.model.state = game;
            self.model.never_made = &never_had(self.level(), &level) | &never_made_of_spawns;
        }
        self.forget_ended_spawns();
        self.saved = Some(saved);
    }

    fn require_only_dead_keys(&self, report: &Report) {
        let is_clean = report
            .losses
            .iter()
            .all(|loss| loss.problem.contains("keys name something that is gone"));
        self.require(if is_clean {
            Ok(())
        } else {
            Err(report.to_string())
        });
    }

    /// Unloads the level and enters it again. What is in the other scene stays.
    fn leave_and_return(&mut self) {
        let is_applied = self.random.bool();
        self.log
            .push(format!("leave and return, applying: {is_applied}"));
        // Entering the level makes what it has gained, and ends the references into it.
        let is_away = |guid: &Guid| self.model.state.is_away(*guid);
        let has_grudges = self
            .model
            .state
            .objects
            .iter()
            .any(|object| is_away(&object.guid) && object.components.contains_key("Grudges"));
        if has_grudges || !self.model.never_made.is_empty() {
            return;
        }

        let save = as_file(&self.stage.save_scene_changes(self.scene(false)).unwrap());
        self.stage.unload_scene(self.scene(false)).unwrap();
        let report = if is_applied {
            self.stage.load_scene("level").unwrap();
            self.stage.apply_save(&save)
        } else {
            self.stage.load(&save)
        };
        self.require_only_dead_keys(&report.unwrap());
        self.stage.set_active_scene(self.scene(false)).unwrap();

        // The two scenes have no order between them, but each keeps its own.
        let world = State::of(self.stage);
        let tops = |state: &State| {
            [false, true].map(|is_away| {
                state
                    .children(None)
                    .into_iter()
                    .filter(|&top| state.is_away(top) == is_away)
                    .collect::<Vec<_>>()
            })
        };
        self.require(if tops(&world) == tops(&self.model.state) {
            Ok(())
        } else {
            Err(format!(
                "expected {}found {}",
                listed(&self.model.state),
                listed(&world)
            ))
        });
        self.model.state.order_tops_as(&world);
    }

    /// Saves a subtree, changes it, and loads it.
    fn save_and_load_part(&mut self) {
        let Some(guid) = self.any() else {
            return;
        };
        self.log.push(format!("save and load {guid}"));
        let save = as_file(&self.stage.save_objects([self.handle(guid)]).unwrap());
        for object in self.stage.subtree(self.handle(guid)) {
            self.stage.set_name(object, "changed").unwrap();
            self.stage
                .set_transform(object, scenebake::Transform::IDENTITY)
                .unwrap();
            H::remove_component(
                self.stage,
                object,
                <crate::components::Stats as scenebake::SceneComponent>::registration(),
                0,
            );
        }
        let report = self.stage.load(&save).unwrap();
        self.require_only_dead_keys(&report);
        self.forget_ended_spawns();
    }

    /// After any load, all that is missing of a spawn whose root is gone counts as despawned.
    fn forget_ended_spawns(&mut self) {
        let mut ended = self.model.spawns.clone();
        ended.retain(|&root| !self.model.state.has(root));
        self.model.never_made = &self.model.never_made - &self.spawns(&ended).state.guids();
    }
}

fn as_file(save: &Save) -> Save {
    Save::from_bytes(save.as_bytes()).unwrap()
}

fn listed(state: &State) -> String {
    let mut text = "\n".to_owned();
    for object in &state.objects {
        text += &format!("  {object:?}\n");
    }
    text
}
