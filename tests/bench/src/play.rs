//! What a running game does beside a plain load, in each world: other content, saves and reloads.

use std::path::Path;

use scenebake::glam::Vec3;
use scenebake::host::Ledger;
use scenebake::prelude::*;
use scenebake::{Error, Host, Native, Save, Stage, Transform};
use scenebake_bevy::WorldScenes;
use scenebake_compiler::Config;

use crate::components::Link;
use crate::loads::{baked_town, load};
use crate::measure::{Target, minima, ratio, row, time, timed};
use crate::{Size, growth, village, workloads};

pub trait AnyWorld: Default {
    const NAME: &str;
    /// The target for a save, as a multiple of the load.
    const SAVING: f64;
    type Host<'a>: Host;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T;
}

impl AnyWorld for World {
    const NAME: &str = "`World`";
    const SAVING: f64 = 2.0;
    type Host<'a> = Native;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(self)
    }
}

impl AnyWorld for bevy_ecs::world::World {
    const NAME: &str = "Bevy";
    const SAVING: f64 = 0.5;
    type Host<'a> = scenebake_bevy::Bevy<&'a mut Self>;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(&mut self.scenes_mut())
    }
}

impl AnyWorld for (hecs::World, scenebake_hecs::Scenes) {
    const NAME: &str = "hecs";
    const SAVING: f64 = 1.0;
    type Host<'a> = scenebake_hecs::Hecs<&'a mut hecs::World, &'a mut Ledger>;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(&mut self.1.on(&mut self.0))
    }
}

/// One of the large scenes.
struct Level {
    name: &'static str,
    pack: &'static [u8],
    /// Another bake, in which the first object has another layer.
    edited: &'static [u8],
    /// How many of its objects have a `Link`.
    links: usize,
}

struct Packs {
    instances: usize,
    town: Level,
    village: Level,
    /// A tenth of town.
    hamlet: &'static [u8],
    /// A scene of a hundred objects.
    camp: Pack,
}

impl Level {
    /// Bakes it twice. `start` is the first field of its first object.
    fn of(
        name: &'static str,
        folder: &Path,
        config: fn(&Path) -> Config,
        start: &str,
        links: usize,
    ) -> Self {
        let bake = || &*config(folder).bake().unwrap().pack.leak();
        let pack = bake();
        let file = folder.join(format!("{name}.scene.ron"));
        let text = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, text.replacen(start, &format!("layer: 1, {start}"), 1)).unwrap();
        Self {
            name,
            pack,
            edited: bake(),
            links,
        }
    }
}

/// `only` names a world.
pub fn run(size: &Size, only: Option<&str>) {
    let tents = "(components: [Health(hp: 1, max: 1)]),".repeat(100);
    let (town, village) = (workloads::town(size.town), village::write(size.town * 10));
    let packs = Packs {
        instances: size.town,
        town: Level::of("town", town.path(), workloads::config, "id:", size.town),
        village: Level::of(
            "village",
            village.folder.path(),
            village::config,
            "name:",
            size.town * 2,
        ),
        hamlet: baked_town(size.town / 10),
        camp: workloads::bake([(
            "camp.scene.ron".to_owned(),
            format!("Scene(objects: [{tents}])"),
        )]),
    };
    let is_wanted = |name| only.is_none_or(|only| only == name);
    if is_wanted("world") {
        packs.compare::<World>(size);
    }
    if is_wanted("bevy") {
        packs.compare::<bevy_ecs::world::World>(size);
    }
    if is_wanted("hecs") {
        packs.compare::<(hecs::World, scenebake_hecs::Scenes)>(size);
    }
}

pub fn count<T: SceneComponent>(world: &mut impl AnyWorld) -> usize {
    world.with(|stage| {
        stage
            .objects()
            .into_iter()
            .filter(|&object| stage.has::<T>(object))
            .count()
    })
}

/// A world in which so many objects were despawned in a random order, and as many are left.
pub fn played<W: AnyWorld>(despawns: usize) -> W {
    let mut world = W::default();
    world.with(|stage| {
        let mut objects: Vec<_> = (0..despawns * 2).map(|_| stage.create("old")).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut objects);
        for &object in &objects[..despawns] {
            stage.despawn(object).unwrap();
        }
    });
    world
}

impl Level {
    fn load<W: AnyWorld>(&self, world: &mut W) {
        world.with(|stage| {
            stage
                .add_pack(&Pack::from_bytes(self.pack).unwrap())
                .unwrap();
            stage.load_scene(self.name).unwrap();
        });
    }

    /// A world with the level, in which one of a hundred objects has moved.
    fn played<W: AnyWorld>(&self) -> W {
        let mut world = W::default();
        self.load(&mut world);
        world.with(|stage| {
            for object in stage.objects().into_iter().step_by(100) {
                stage.set_transform(object, Transform::at(Vec3::X)).unwrap();
            }
        });
        world
    }

    fn compare<W: AnyWorld>(&self, rounds: usize) {
        let [whole, changes] = self
            .played::<W>()
            .with(|stage| [stage.save().unwrap(), stage.save_changes().unwrap()]);
        let [
            loading,
            saving,
            saving_changes,
            restoring,
            restoring_changes,
            reloading,
        ] = minima(
            rounds,
            [
                &mut || self.time_load(W::default()),
                &mut || self.time_save(|world: &mut W| world.with(|stage| stage.save()), &whole),
                &mut || {
                    self.time_save(
                        |world: &mut W| world.with(|stage| stage.save_changes()),
                        &changes,
                    )
                },
                &mut || self.time_restore::<W>(whole.as_bytes()),
                &mut || self.time_restore::<W>(changes.as_bytes()),
                &mut || self.time_reload::<W>(),
            ],
        );
        let first = format!("In {}: a whole save of {} / loading it", W::NAME, self.name);
        ratio(&first, saving, loading, Target::AtMost(W::SAVING));
        ratio(
            "… a save of changes",
            saving_changes,
            loading,
            Target::AtMost(W::SAVING),
        );
        ratio(
            "… loading the whole save",
            restoring,
            loading,
            Target::AtMost(1.25),
        );
        ratio(
            "… loading the save of changes",
            restoring_changes,
            loading,
            Target::None,
        );
        ratio(
            "… a reload of one field",
            reloading,
            loading,
            Target::AtMost(0.1),
        );
    }

    fn time_load<W: AnyWorld>(&self, world: W) -> f64 {
        time(
            world,
            |world| self.load(world),
            |world, ()| {
                assert_eq!(count::<Link>(world), self.links);
            },
        )
    }

    fn time_save<W: AnyWorld>(
        &self,
        save: impl Fn(&mut W) -> Result<Save, Error>,
        expected: &Save,
    ) -> f64 {
        time(self.played(), save, |_, save| {
            assert!(save.unwrap().as_bytes() == expected.as_bytes());
        })
    }

    fn time_restore<W: AnyWorld>(&self, save: &[u8]) -> f64 {
        let work = |world: &mut W| {
            world.with(|stage| {
                stage
                    .add_pack(&Pack::from_bytes(self.pack).unwrap())
                    .unwrap();
                stage.load(&Save::from_bytes(save).unwrap()).unwrap()
            })
        };
        time(W::default(), work, |world, report| {
            assert!(report.losses.is_empty());
            assert_eq!(count::<Link>(world), self.links);
            let first = world.with(|stage| stage.transform(stage.roots()[0]).unwrap().position);
            assert_eq!(first, Vec3::X);
        })
    }

    fn time_reload<W: AnyWorld>(&self) -> f64 {
        let work = |world: &mut W| {
            world.with(|stage| {
                let old = stage.packs()[0].clone();
                stage
                    .reload(&old, &Pack::from_bytes(self.edited).unwrap())
                    .unwrap();
            });
        };
        time(self.played(), work, |world, ()| {
            assert_eq!(world.with(|stage| stage.layer(stage.roots()[0])), Some(1));
        })
    }
}

impl Packs {
    fn compare<W: AnyWorld>(&self, size: &Size) {
        let rounds = size.rounds;
        self.town.compare::<W>(rounds);
        self.village.compare::<W>(rounds);
        let [fresh, old] = minima(
            rounds,
            [&mut || self.town.time_load(W::default()), &mut || {
                self.town.time_load(played::<W>(self.instances * 10))
            }],
        );
        ratio(
            "… town into a played world / into a new one",
            old,
            fresh,
            Target::AtMost(1.5),
        );

        let [large, small] =
            [self.town.pack, self.hamlet].map(|pack| self.time_small_things::<W>(pack, rounds));
        let jobs = [
            "saving one object",
            "saving a scene of 100",
            "applying that save",
            "loading and unloading that scene",
        ];
        for ((what, large), small) in jobs.into_iter().zip(large).zip(small) {
            let figures = format!("{large:.3} / {small:.3} ms");
            row(
                &format!("… {what}, in town / in a tenth of it"),
                &figures,
                large / small,
                "×",
                Target::AtMost(1.5),
            );
        }
        growth::run::<W>(size);
    }

    fn time_small_things<W: AnyWorld>(&self, level: &'static [u8], rounds: usize) -> [f64; 4] {
        let mut world = W::default();
        world.with(|stage| {
            load(stage, level);
            stage.add_pack(&self.camp).unwrap();
            let leaf = *stage.objects().last().unwrap();
            let mut best = [f64::MAX; 4];
            for _ in 0..rounds * 6 {
                for (best, figure) in best.iter_mut().zip(visit_camp(stage, leaf)) {
                    *best = best.min(figure);
                }
            }
            best
        })
    }
}

/// Times the saving of an object and of the camp, applying the latter, and loading and unloading it.
fn visit_camp<H: Host>(stage: &mut Stage<H>, object: ObjectHandle) -> [f64; 4] {
    let (loading, camp) = timed(|| stage.load_scene("camp").unwrap());
    let (saving_one, save) = timed(|| stage.save_objects([object]).unwrap());
    assert!(save.scenes().eq(["town"]));
    stage.set_layer(camp.root(), 1).unwrap();
    let (saving, save) = timed(|| stage.save_scene_changes(camp.scene()).unwrap());
    stage.set_layer(camp.root(), 2).unwrap();
    let (applying, report) = timed(|| stage.apply_save(&save).unwrap());
    assert!(report.is_empty() && stage.layer(camp.root()) == Some(1));
    let (unloading, ()) = timed(|| stage.unload_scene(camp.scene()).unwrap());
    assert!(!stage.contains(camp.root()));
    [saving_one, saving, applying, loading + unloading]
}
