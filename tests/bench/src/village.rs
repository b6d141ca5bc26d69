//! Village: objects that are written out, none an instance, with many types in many combinations.

use std::path::Path;

use ::village::{FAMILY, Villager};
use bevy_ecs::prelude::*;
use scenebake::{Pack, SceneComponent};
use scenebake_bevy::WorldScenes;
use scenebake_compiler::Config;
use tempfile::TempDir;

use crate::Size;
use crate::components::Link;
use crate::measure::{Target, minima, ratio, time};

macro_rules! kinds {
    ($($name:ident)*) => {
        $(
            #[derive(SceneComponent, Component)]
            pub struct $name {
                amount: f32,
                count: u32,
            }
        )*
        const KINDS: &[&str] = &[$(stringify!($name)),*];
    };
}

// With `Link`, there are forty.
kinds!(
    K0 K1 K2 K3 K4 K5 K6 K7 K8 K9 K10 K11 K12 K13 K14 K15 K16 K17 K18 K19 K20 K21 K22 K23 K24 K25 K26 K27 K28 K29
    K30 K31 K32 K33 K34 K35 K36 K37 K38
);

pub struct Village {
    pub folder: TempDir,
    villagers: Vec<Villager>,
    /// How many objects have a [`K0`].
    pub of_first_kind: usize,
}

/// A macro makes its types, so they come from a schema file.
pub fn config(assets: &Path) -> Config {
    Config::new(assets).schema(assets.join(".schema"))
}

pub fn write(objects: usize) -> Village {
    let villagers = village::villagers(objects);
    let mut of_first_kind = 0;
    let mut text = String::from("Scene(objects: [\n");
    for (number, villager) in villagers.iter().enumerate() {
        let (name, [x, z]) = (villager.name, villager.position);
        text += &format!("Object(name: {name:?}, position: ({x:?}, 0, {z:?}), components: [");
        let kinds = village::combination(villager.combination);
        for (kind, (amount, count)) in kinds.into_iter().zip(villager.values) {
            text += &format!("{}(amount: {amount:?}, count: {count}), ", KINDS[kind]);
            of_first_kind += usize::from(kind == 0);
        }
        if let Some(target) = villager.link {
            text += &format!("Link(to: Name({:?}))", villagers[target].name);
        }
        text += match number % FAMILY {
            0 => "], children: [\n",
            last if last == FAMILY - 1 => "])]),\n",
            _ => "]),\n",
        };
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("village.scene.ron"), text + "])").unwrap();
    std::fs::write(folder.path().join(".schema"), scenebake::schema_text()).unwrap();
    Village {
        folder,
        villagers,
        of_first_kind,
    }
}

impl Village {
    /// Checks the order of all children, all links, and how many objects have the first kind.
    fn check<First: Component, L: Component>(&self, world: &mut World, target: fn(&L) -> Entity) {
        assert_eq!(
            world.query::<&First>().iter(world).count(),
            self.of_first_kind
        );
        let mut families = world.query::<(Entity, &Children)>();
        assert_eq!(families.iter(world).count() * FAMILY, self.villagers.len());
        let number = |entity| {
            world.get::<Name>(entity).unwrap()[1..]
                .parse::<usize>()
                .unwrap()
        };
        for (top, children) in families.iter(world) {
            for (place, entity) in std::iter::once(top).chain(children.iter()).enumerate() {
                assert_eq!(number(entity), number(top) + place);
                let link = world.get(entity).map(target).map(number);
                assert_eq!(link, self.villagers[number(entity)].link);
            }
        }
    }
}

pub fn run(size: &Size) {
    let village = write(size.town * 10);
    let pack: &[u8] = config(village.folder.path()).bake().unwrap().pack.leak();
    let load = |world: &mut World| {
        let mut stage = world.scenes_mut();
        stage.add_pack(&Pack::from_bytes(pack).unwrap()).unwrap();
        stage.load_scene("village").unwrap();
    };
    let by_hand = |world: &mut World| village::by_hand(world, &village.villagers);
    let [ours, by_hand] = minima(
        size.rounds * 2,
        [
            &mut || {
                time(World::new(), load, |world, ()| {
                    village.check::<K0, Link>(world, |link| link.to);
                })
            },
            &mut || {
                time(World::new(), by_hand, |world, ()| {
                    village.check::<village::Kind<0>, village::Link>(world, |link| link.0);
                })
            },
        ],
    );
    ratio(
        "Village into Bevy / by hand",
        ours,
        by_hand,
        Target::AtMost(0.6),
    );
}
