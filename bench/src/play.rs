//! What a running game does beside a plain load, in each world: other content, saves and reloads.

use scenebake::host::Ledger;
use scenebake::prelude::*;
use scenebake::{Host, Native, Save, Stage};
use scenebake_bevy::WorldScenes;

use crate::components::{Aim, Link};
use crate::loads::{baked_town, load};
use crate::measure::{Target, minima, ratio, row, time};
use crate::{Size, village, workloads};

pub trait AnyWorld: Default {
    const NAME: &str;
    type Host<'a>: Host;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T;
}

impl AnyWorld for World {
    const NAME: &str = "`World`";
    type Host<'a> = Native;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(self)
    }
}

impl AnyWorld for bevy_ecs::world::World {
    const NAME: &str = "Bevy";
    type Host<'a> = scenebake_bevy::Bevy<&'a mut Self>;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(&mut self.scenes_mut())
    }
}

impl AnyWorld for (hecs::World, scenebake_hecs::Scenes) {
    const NAME: &str = "hecs";
    type Host<'a> = scenebake_hecs::Hecs<&'a mut hecs::World, &'a mut Ledger>;

    fn with<T>(&mut self, work: impl FnOnce(&mut Stage<Self::Host<'_>>) -> T) -> T {
        work(&mut self.1.on(&mut self.0))
    }
}

struct Packs {
    instances: usize,
    town: &'static [u8],
    /// Town, in which one instance has another layer.
    edited: &'static [u8],
    /// A tenth of town.
    hamlet: &'static [u8],
    /// A scene of a hundred objects.
    camp: Pack,
    /// Two bakes of a prefab that finds an object by its name.
    seekers: [Pack; 2],
    village: &'static [u8],
    of_first_kind: usize,
}

pub fn run(size: &Size) {
    let baked = |config: scenebake_compiler::Config| &*config.bake().unwrap().pack.leak();
    let edited = workloads::town(size.town);
    let file = edited.path().join("town.scene.ron");
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(file, text.replacen("id:", "layer: 1, id:", 1)).unwrap();
    let camp = tempfile::tempdir().unwrap();
    let tents = "(components: [Health(hp: 1, max: 1)]),".repeat(100);
    std::fs::write(
        camp.path().join("camp.scene.ron"),
        format!("Scene(objects: [{tents}])"),
    )
    .unwrap();
    let village = village::write(size.town * 10);
    let packs = Packs {
        instances: size.town,
        town: baked_town(size.town),
        edited: baked(workloads::config(edited.path())),
        hamlet: baked_town(size.town / 10),
        camp: Pack::from_bytes(baked(workloads::config(camp.path()))).unwrap(),
        seekers: [1, 2].map(|layer| {
            let folder = tempfile::tempdir().unwrap();
            let text = format!(r#"Prefab(root: (name: "seeker", layer: {layer}, components: [Link(to: Name("beacon"))]))"#);
            std::fs::write(folder.path().join("seeker.prefab.ron"), text).unwrap();
            Pack::from_bytes(baked(workloads::config(folder.path()))).unwrap()
        }),
        village: baked(village::config(village.folder.path())),
        of_first_kind: village.of_first_kind,
    };
    packs.compare::<World>(size.rounds);
    packs.compare::<bevy_ecs::world::World>(size.rounds);
    packs.compare::<(hecs::World, scenebake_hecs::Scenes)>(size.rounds);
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

fn loaded<W: AnyWorld>(pack: &'static [u8]) -> W {
    let mut world = W::default();
    world.with(|stage| load(stage, pack));
    world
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

impl Packs {
    fn compare<W: AnyWorld>(&self, rounds: usize) {
        let save = loaded::<W>(self.town).with(|stage| stage.save().unwrap());
        let [town, village, played, saving, restoring, reloading] = minima(
            rounds.div_ceil(2),
            [
                &mut || self.time_town(W::default()),
                &mut || self.time_village::<W>(),
                &mut || self.time_town(played::<W>(self.instances * 10)),
                &mut || self.time_save::<W>(&save),
                &mut || self.time_restore::<W>(save.as_bytes()),
                &mut || self.time_reload::<W>(),
            ],
        );
        for (what, figure, bound) in [
            (
                &*format!("In {}: village / loading town", W::NAME),
                village,
                1.5,
            ),
            ("… town into a played world", played, 1.5),
            ("… a whole save", saving, 2.0),
            ("… loading that", restoring, 3.0),
            ("… a reload of one field", reloading, 1.0),
        ] {
            ratio(what, figure, town, Target::AtMost(bound));
        }

        let [many, few] = [self.instances, self.instances / 10]
            .map(|spawns| minima(1, [&mut || self.time_late_reload::<W>(spawns)])[0]);
        let what = format!(
            "… a reload of {} spawns with a late `Name` / a tenth",
            self.instances
        );
        ratio(&what, many, few, Target::AtMost(12.0));

        let [large, small] =
            [self.town, self.hamlet].map(|pack| self.time_small_things::<W>(pack, rounds));
        for (what, large, small) in [
            ("saving one object", large[0], small[0]),
            ("loading and unloading 100 objects", large[1], small[1]),
        ] {
            let figures = format!("{large:.3} / {small:.3} ms");
            row(
                &format!("… {what}, in town / in a tenth of it"),
                &figures,
                large / small,
                "×",
                Target::AtMost(1.5),
            );
        }
    }

    fn time_town<W: AnyWorld>(&self, world: W) -> f64 {
        let work = |world: &mut W| world.with(|stage| load(stage, self.town));
        time(world, work, |world, ()| {
            assert_eq!(count::<Aim>(world), self.instances);
        })
    }

    fn time_village<W: AnyWorld>(&self) -> f64 {
        let work = |world: &mut W| {
            world.with(|stage| {
                stage
                    .add_pack(&Pack::from_bytes(self.village).unwrap())
                    .unwrap();
                stage.load_scene("village").unwrap();
            });
        };
        time(W::default(), work, |world, ()| {
            assert_eq!(count::<Link>(world), self.instances * 2);
            assert_eq!(count::<village::K0>(world), self.of_first_kind);
        })
    }

    fn time_save<W: AnyWorld>(&self, expected: &Save) -> f64 {
        let work = |world: &mut W| world.with(|stage| stage.save().unwrap());
        time(loaded(self.town), work, |_, save| {
            assert!(save.as_bytes() == expected.as_bytes());
        })
    }

    fn time_restore<W: AnyWorld>(&self, save: &[u8]) -> f64 {
        let work = |world: &mut W| {
            world.with(|stage| {
                stage
                    .add_pack(&Pack::from_bytes(self.town).unwrap())
                    .unwrap();
                stage.load(&Save::from_bytes(save).unwrap()).unwrap()
            })
        };
        time(W::default(), work, |world, report| {
            assert!(report.losses.is_empty());
            assert_eq!(count::<Aim>(world), self.instances);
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
        time(loaded(self.town), work, |world, ()| {
            assert_eq!(world.with(|stage| stage.layer(stage.roots()[0])), Some(1));
        })
    }

    fn time_late_reload<W: AnyWorld>(&self, spawns: usize) -> f64 {
        let [old, new] = &self.seekers;
        let mut world = W::default();
        world.with(|stage| {
            stage.add_pack(old).unwrap();
            stage.create("beacon");
            for _ in 0..spawns {
                stage.spawn("seeker").unwrap();
            }
        });
        let work = |world: &mut W| world.with(|stage| stage.reload(old, new).unwrap());
        time(world, work, |_, reloaded| {
            assert_eq!(reloaded.updated, spawns);
        })
    }

    /// Saving one object, and loading and unloading a small scene.
    fn time_small_things<W: AnyWorld>(&self, level: &'static [u8], rounds: usize) -> [f64; 2] {
        loaded::<W>(level).with(|stage| {
            stage.add_pack(&self.camp).unwrap();
            let leaf = *stage.objects().last().unwrap();
            let stage = std::cell::RefCell::new(stage);
            let save = |(): &mut ()| stage.borrow().save_objects([leaf]).unwrap();
            let visit = |(): &mut ()| {
                let mut stage = stage.borrow_mut();
                let camp = stage.load_scene("camp").unwrap();
                stage.unload_scene(camp.scene()).unwrap();
                camp.root()
            };
            minima(
                rounds * 3,
                [
                    &mut || time((), save, |(), save| assert!(save.scenes().eq(["town"]))),
                    &mut || {
                        time((), visit, |(), tent| {
                            assert!(!stage.borrow().contains(tent));
                        })
                    },
                ],
            )
        })
    }
}
