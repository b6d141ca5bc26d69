//! What must not allocate, under an allocator that counts.
#![allow(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use scenebake::glam::Vec3;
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

#[test]
fn lookups_and_warm_spawns_allocate_nothing() {
    let mut world = world_of(&assets::pack().unwrap());
    let yard = world.load_scene(assets::scenes::YARD).unwrap();
    assert!(allocations(|| assert_eq!(world.named("muzzle").count(), 1)) > 0);
    let mut turrets = Vec::with_capacity(100);
    let mut round = || {
        turrets.extend((0..100).map(|team| {
            world
                .spawn_at(
                    assets::prefabs::TURRET
                        .args(team)
                        .range(3.0)
                        .target(yard.hero),
                    Vec3::X,
                )
                .unwrap()
        }));
        assert_eq!(
            world.named(" muzzle").from(turrets[7].root()).find(),
            Some(turrets[7].muzzle)
        );
        assert_eq!(
            world.named("Hero").from(turrets[7].muzzle).nearest().find(),
            Some(yard.hero)
        );
        assert_eq!(
            (
                world.named("Turret").find(),
                world.named("flag").matching(&|_| true).count()
            ),
            (Some(turrets[0].root()), 101)
        );
        turrets
            .drain(..)
            .for_each(|turret| world.despawn(turret.root()).unwrap());
    };
    (0..3).for_each(|_| round());
    assert_eq!(allocations(round), 0);
}
