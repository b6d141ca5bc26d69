//! What must not allocate, under an allocator that counts.
#![allow(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use scenebake::glam::Vec3;
use scenebake::{ObjectHandle, World};
use scenebake_tests::{assets, world_of};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: all is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

/// `turrets` is empty, and has room for a hundred roots, each with its muzzle.
fn spawn_find_and_despawn(
    world: &mut World,
    hero: ObjectHandle,
    turrets: &mut Vec<[ObjectHandle; 2]>,
) {
    for team in 0..100 {
        let request = assets::prefabs::TURRET.args(team).range(3.0).target(hero);
        let turret = world.spawn_at(request, Vec3::X).unwrap();
        turrets.push([turret.root(), turret.muzzle]);
    }
    let [first, _] = turrets[0];
    let [root, muzzle] = turrets[7];
    assert_eq!(world.named(" muzzle").from(root).find(), Some(muzzle));
    assert_eq!(
        world.named("Hero").from(muzzle).nearest().find(),
        Some(hero)
    );
    assert_eq!(world.named("Turret").find(), Some(first));
    assert_eq!(world.named("flag").matching(&|_| true).count(), 101);
    for [root, _] in turrets.drain(..) {
        world.despawn(root).unwrap();
    }
}

#[test]
fn lookups_and_warm_spawns_allocate_nothing() {
    let mut world = world_of(&assets::pack().unwrap());
    let yard = world.load_scene(assets::scenes::YARD).unwrap();
    assert!(allocations(|| assert_eq!(world.named("muzzle").count(), 1)) > 0);
    let mut turrets = Vec::with_capacity(100);
    // The first rounds grow the world's buffers.
    for _ in 0..3 {
        spawn_find_and_despawn(&mut world, yard.hero, &mut turrets);
    }
    let round = || spawn_find_and_despawn(&mut world, yard.hero, &mut turrets);
    assert_eq!(allocations(round), 0);
}
