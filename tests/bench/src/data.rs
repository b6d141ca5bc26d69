//! Reading data beside a `Vec`, and a `Repeat` beside the same placements written out.

use std::fmt::Write;
use std::hint::black_box;

use scenebake::prelude::*;
use scenebake_compiler::Config;
use tempfile::TempDir;

use crate::Size;
use crate::measure::{Target, minima, ratio, row, time};

#[derive(SceneValue, Clone)]
pub struct Ware {
    pub name: String,
    pub worth: u64,
}

#[derive(SceneComponent)]
pub struct Sturdy(pub u32);

/// The folder has to outlive its settings.
fn project(files: &[(&str, &str)]) -> (TempDir, Config) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let config =
        Config::new(folder.path()).components(concat!(env!("CARGO_MANIFEST_DIR"), "/src/data.rs"));
    (folder, config)
}

fn opened(bytes: Vec<u8>) -> World {
    let mut world = World::new();
    world.add_pack(&Pack::from_bytes(bytes).unwrap()).unwrap();
    world
}

pub fn run(size: &Size) {
    reads(size);
    repeats(size);
}

fn reads(size: &Size) {
    let mut rows = String::new();
    for number in 0..size.town {
        writeln!(
            rows,
            r#""{number}": Ware(name: "ware {number}", worth: {number}),"#
        )
        .unwrap();
    }
    let (_folder, config) = project(&[("wares.data.ron", &format!("Table(rows: {{{rows}}})"))]);
    let bytes = config.bake().unwrap().pack;
    let has_all =
        |_: &mut (), world: World| assert_eq!(world.data::<Ware>().all().count(), size.town);
    let [opening] = minima(
        size.rounds,
        [&mut || time((), |()| opened(bytes.clone()), has_all)],
    );
    row(
        &format!("Opening a pack with {} entries of data", size.town),
        "none is decoded",
        opening,
        " ms",
        Target::None,
    );

    random_reads(size, &opened(bytes));
}

fn random_reads(size: &Size, world: &World) {
    let wares = world.data::<Ware>();
    let all: Vec<_> = wares.all().collect();
    let plain: Vec<_> = all.iter().map(|&ware| wares[ware].clone()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let indices: Vec<_> = (0..size.town * 100)
        .map(|_| random.usize(..all.len()))
        .collect();
    let references: Vec<_> = indices.iter().map(|&index| all[index]).collect();
    let total: u64 = indices.iter().map(|&index| plain[index].worth).sum();
    let is_total = |_: &mut (), sum: u64| assert_eq!(sum, total);
    let [ours, peer] = minima(
        size.rounds * 3,
        [
            &mut || {
                time(
                    (),
                    |()| {
                        black_box(&references)
                            .iter()
                            .map(|&ware| wares[ware].worth)
                            .sum()
                    },
                    is_total,
                )
            },
            &mut || {
                time(
                    (),
                    |()| {
                        black_box(&indices)
                            .iter()
                            .map(|&index| plain[index].worth)
                            .sum()
                    },
                    is_total,
                )
            },
        ],
    );
    ratio(
        "Random reads through a `DataRef` / of a `Vec`",
        ours,
        peer,
        Target::AtMost(1.0),
    );
}

fn repeats(size: &Size) {
    let count = size.town * 10;
    let mut posts = String::new();
    for number in 0..count {
        writeln!(
            posts,
            r#"(prefab: "post", position: ({}, 0, 0)),"#,
            number * 2
        )
        .unwrap();
    }
    let repeat = format!(r#"Repeat(count: {count}, step: (2, 0, 0), of: [(prefab: "post")])"#);
    let [repeated, written] = [repeat, posts].map(|objects| {
        let post = r#"Prefab(root: (name: "post", components: [Sturdy(3)]))"#;
        project(&[
            ("post.prefab.ron", post),
            ("fence.scene.ron", &format!("Scene(objects: [{objects}])")),
        ])
    });

    let bake = |config: &Config| time((), |()| config.bake(), |(), baked| assert!(baked.is_ok()));
    let [ours, peer] = minima(
        size.rounds * 2,
        [&mut || bake(&repeated.1), &mut || bake(&written.1)],
    );
    ratio(
        &format!("Baking a `Repeat` of {count} / the same written out"),
        ours,
        peer,
        Target::AtMost(1.0),
    );

    let [repeated, written] =
        [repeated, written].map(|(_folder, config)| config.bake().unwrap().pack);
    let load = |bytes: &Vec<u8>| {
        time(
            opened(bytes.clone()),
            |world| world.load_scene("fence").unwrap(),
            |world, _| assert_eq!(world.iter::<Sturdy>().count(), count),
        )
    };
    let [ours, peer] = minima(
        size.rounds * 3,
        [&mut || load(&repeated), &mut || load(&written)],
    );
    ratio("… loading it into `World`", ours, peer, Target::AtMost(1.0));
}
