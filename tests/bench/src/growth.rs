//! Whether work grows as its input does: each step of a game, at one size and at ten times that.

use scenebake::prelude::*;
use scenebake::{Host, Stage};

use crate::measure::{Target, row, timed};
use crate::play::AnyWorld;
use crate::{Size, workloads};

/// The milliseconds of each step of one run.
#[derive(Default)]
struct Steps(Vec<(&'static str, f64)>);

impl Steps {
    fn time<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let (elapsed, result) = timed(work);
        self.0.push((name, elapsed));
        result
    }
}

/// A game at one size, with two bakes of its documents.
struct Game {
    count: usize,
    old: Pack,
    new: Pack,
}

#[derive(Clone, Copy)]
enum Case {
    ManyScenes,
    /// What each spawn's root has.
    Spawns(&'static str),
    WideTree,
}

const CASES: [(&str, usize, Case); 5] = [
    ("scenes", 100, Case::ManyScenes),
    (
        "spawns",
        1000,
        Case::Spawns(r#"children: [(name: "arm")], components: ["#),
    ),
    (
        "spawns with a late `Name`",
        1000,
        Case::Spawns(r#"components: [Link(to: Name("player")), "#),
    ),
    (
        "detached spawns",
        1000,
        Case::Spawns(r#"attach: Detached, children: [(name: "arm")], components: ["#),
    ),
    ("children of one object", 1500, Case::WideTree),
];

pub fn run<W: AnyWorld>(size: &Size) {
    for (what, count, case) in CASES {
        let count = (count * size.town / 10_000).max(2);
        let [small, large] = [count, count * 10].map(|count| {
            let [old, new] = [1, 2].map(|version| case.bake(count, version));
            case.best_steps::<W>(&Game { count, old, new }, size.rounds * 3)
        });
        let ratios = large
            .0
            .iter()
            .zip(&small.0)
            .map(|(&(step, large), &(_, small))| (step, large, small));
        let (step, large, small) = ratios
            .max_by(|a, b| (a.1 / a.2).total_cmp(&(b.1 / b.2)))
            .unwrap();
        let what = format!("… {} {what} / a tenth, at the worst step", count * 10);
        row(
            &what,
            &format!("{step}: {large:.2} / {small:.2} ms"),
            large / small,
            "×",
            Target::AtMost(12.0),
        );
    }
}

impl Case {
    fn bake(self, count: usize, version: usize) -> Pack {
        let scene = |objects: &str| format!("Scene(objects: [{objects}])");
        let health = format!("Health(hp: {version}, max: 9)");
        let mut documents = Vec::new();
        match self {
            Self::ManyScenes => {
                let trees = scene(&format!(r#"(name: "tree", components: [{health}]),"#).repeat(5));
                documents.extend(
                    (0..count).map(|number| (format!("chunk{number}.scene.ron"), trees.clone())),
                );
            }
            Self::Spawns(fields) => {
                documents.push(("level.scene.ron".to_owned(), scene(r#"(name: "player")"#)));
                documents.push((
                    "npc.prefab.ron".to_owned(),
                    format!(r#"Prefab(root: (name: "npc", {fields}{health}]))"#),
                ));
            }
            Self::WideTree => {
                let mut blades: Vec<_> = (0..count).map(|number| format!(r#"(id: "g{number}", name: "grass", components: [Health(hp: 1, max: 1)]),"#)).collect();
                if version == 2 {
                    blades.reverse();
                }
                documents.push((
                    "level.scene.ron".to_owned(),
                    scene(&format!(
                        r#"(name: "field", children: [{}])"#,
                        blades.concat()
                    )),
                ));
            }
        }
        workloads::bake(documents)
    }

    fn best_steps<W: AnyWorld>(self, game: &Game, rounds: usize) -> Steps {
        let mut best = self.play::<W>(game);
        for _ in 1..rounds {
            for (best, step) in best.0.iter_mut().zip(self.play::<W>(game).0) {
                best.1 = best.1.min(step.1);
            }
        }
        best
    }

    fn play<W: AnyWorld>(self, game: &Game) -> Steps {
        let mut steps = Steps::default();
        let (mut first, mut second) = (W::default(), W::default());
        first.with(|world| {
            second.with(|later| {
                world.add_pack(&game.old).unwrap();
                later.add_pack(&game.old).unwrap();
                match self {
                    Self::ManyScenes => many_scenes(world, later, game, &mut steps),
                    Self::Spawns(_) => many_spawns(world, later, game, &mut steps),
                    Self::WideTree => wide_tree(world, later, game, &mut steps),
                }
            });
        });
        steps
    }
}

fn many_scenes(
    world: &mut Stage<impl Host>,
    later: &mut Stage<impl Host>,
    game: &Game,
    steps: &mut Steps,
) {
    let names: Vec<_> = (0..game.count)
        .map(|number| format!("chunk{number}"))
        .collect();
    let scenes: Vec<_> = steps.time("loading each", || {
        names
            .iter()
            .map(|name| world.load_scene(name.as_str()).unwrap().scene())
            .collect()
    });
    let save = steps.time("saving", || world.save_changes().unwrap());
    steps.time("saving each", || {
        for &scene in &scenes {
            world.save_scene_changes(scene).unwrap();
        }
    });
    assert!(
        steps
            .time("loading the save", || later.load(&save).unwrap())
            .is_empty()
    );
    assert_eq!(later.objects().len(), world.objects().len());
    steps.time("unloading each", || {
        for &scene in &scenes {
            world.unload_scene(scene).unwrap();
        }
    });
    assert!(world.objects().is_empty());
}

fn many_spawns(
    world: &mut Stage<impl Host>,
    later: &mut Stage<impl Host>,
    game: &Game,
    steps: &mut Steps,
) {
    world.load_scene("level").unwrap();
    let roots: Vec<_> = steps.time("spawning", || {
        (0..game.count)
            .map(|_| world.spawn("npc").unwrap().root())
            .collect()
    });
    let save = steps.time("saving", || world.save_changes().unwrap());
    assert!(
        steps
            .time("loading the save", || later.load(&save).unwrap())
            .is_empty()
    );
    assert_eq!(later.objects().len(), world.objects().len());
    assert!(
        steps
            .time("loading it in place", || world.load(&save).unwrap())
            .is_empty()
    );
    let reloaded = steps.time("reloading", || world.reload(&game.old, &game.new).unwrap());
    assert_eq!(reloaded.updated, game.count);
    steps.time("despawning", || {
        for &root in &roots {
            world.despawn(root).unwrap();
        }
    });
}

fn wide_tree(
    world: &mut Stage<impl Host>,
    later: &mut Stage<impl Host>,
    game: &Game,
    steps: &mut Steps,
) {
    let field = world.load_scene("level").unwrap().root();
    later.load_scene("level").unwrap();
    let blades = world.children(field);
    steps.time("despawning half", || {
        for &blade in blades.iter().step_by(2) {
            world.despawn(blade).unwrap();
        }
    });
    let save = steps.time("saving", || world.save_changes().unwrap());
    assert!(
        steps
            .time("applying the save", || later.apply_save(&save).unwrap())
            .is_empty()
    );
    assert_eq!(later.objects().len(), world.objects().len());
    steps.time("reloading them reversed", || {
        world.reload(&game.old, &game.new).unwrap()
    });
    assert_eq!(world.children(field).last(), Some(&blades[1]));
    steps.time("detaching", || {
        for &blade in blades.iter().skip(1).step_by(2) {
            world.detach(blade).unwrap();
        }
    });
    let save = world.save_changes().unwrap();
    assert!(
        steps
            .time("loading the save", || later.load(&save).unwrap())
            .is_empty()
    );
    assert_eq!(later.roots().len(), world.roots().len());
}
