//! Village's objects, and code that spawns them into Bevy by hand. Its hundreds of bundle types take
//! a while to compile, so it is a crate of its own that does not depend on scenebake.

mod combinations;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
pub use combinations::combination;

/// One object in so many is at the top, and the next ones are its children.
pub const FAMILY: usize = 10;

/// One object.
pub struct Villager {
    pub name: &'static str,
    pub position: [f32; 2],
    pub combination: u64,
    /// An amount and a count for each type of its combination.
    pub values: [(f32, u32); 4],
    pub link: Option<usize>,
}

/// One in five has a link. The order of the random draws is a part of the workload.
pub fn villagers(count: usize) -> Vec<Villager> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut all = Vec::new();
    for number in 0..count {
        let position = [(); 2].map(|()| random.u32(..200_000) as f32 / 100.0);
        let chosen = random.u64(..combinations::COMBINATIONS);
        let mut values = [(0.0, 0); 4];
        for value in &mut values[..combination(chosen).len()] {
            *value = (random.f32(), random.u16(..1000).into());
        }
        all.push(Villager {
            name: format!("n{number}").leak(),
            position,
            combination: chosen,
            values,
            link: (number % 5 == 0).then(|| random.usize(..count)),
        });
    }
    all
}

#[derive(Component)]
pub struct Kind<const N: usize> {
    pub amount: f32,
    pub count: u32,
}

#[derive(Component)]
pub struct Link(pub Entity);

trait Combination: Bundle {
    fn of(values: &[(f32, u32); 4]) -> Self;
}

macro_rules! combination {
    ($($kind:ident $place:literal),*) => {
        impl<$(const $kind: usize),*> Combination for ($(Kind<$kind>,)*) {
            fn of(values: &[(f32, u32); 4]) -> Self {
                ($(Kind { amount: values[$place].0, count: values[$place].1 },)*)
            }
        }
    };
}

combination!(A 0);
combination!(A 0, B 1);
combination!(A 0, B 1, C 2);
combination!(A 0, B 1, C 2, D 3);

/// Spawns the objects of one combination. Each top object has a link.
struct Spawner {
    top: for<'w> fn(&'w mut World, &Villager) -> EntityWorldMut<'w>,
    child: fn(&mut ChildSpawner<'_>, &Villager) -> Entity,
}

impl Spawner {
    const fn of<C: Combination>() -> Self {
        Self {
            top: |world, villager| world.spawn((own::<C>(villager), Link(Entity::PLACEHOLDER))),
            child: |parent, villager| match villager.link {
                Some(_) => parent
                    .spawn((own::<C>(villager), Link(Entity::PLACEHOLDER)))
                    .id(),
                None => parent.spawn(own::<C>(villager)).id(),
            },
        }
    }
}

fn own<C: Combination>(villager: &Villager) -> (Name, Transform, C) {
    let [x, z] = villager.position;
    let transform = Transform::from_xyz(x, 0.0, z);
    (Name::new(villager.name), transform, C::of(&villager.values))
}

static SPAWNERS: [Spawner; combinations::COMBINATIONS as usize] =
    include!(concat!(env!("OUT_DIR"), "/spawners.rs"));

/// With `with_children`. The links are patched afterwards.
pub fn by_hand(world: &mut World, villagers: &[Villager]) {
    let spawner = |villager: &Villager| &SPAWNERS[villager.combination as usize];
    let mut entities = Vec::with_capacity(villagers.len());
    for family in villagers.chunks(FAMILY) {
        let mut top = (spawner(&family[0]).top)(world, &family[0]);
        entities.push(top.id());
        top.with_children(|parent| {
            for child in &family[1..] {
                entities.push((spawner(child).child)(parent, child));
            }
        });
    }
    for (villager, &entity) in villagers.iter().zip(&entities) {
        if let Some(target) = villager.link {
            world.get_mut::<Link>(entity).unwrap().0 = entities[target];
        }
    }
}
