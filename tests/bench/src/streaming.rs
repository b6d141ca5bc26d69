//! Town over several steps, in each world.

use std::time::{Duration, Instant};

use bevy_ecs::world::World as BevyWorld;
use scenebake::{Pack, World};

use crate::components::Aim;
use crate::loads::load;
use crate::measure::{Contestant, Target, minima, ratio, row, time};
use crate::play::{AnyWorld, count};

const BUDGET: Duration = Duration::from_millis(2);
/// A step that is shorter has only found that another thread is still at work. Those do not count.
const IDLE: f64 = 0.05;

/// The milliseconds of the steps of many loads.
#[derive(Default)]
struct Steps {
    before_last: Vec<f64>,
    last: Vec<f64>,
}

impl Steps {
    fn stream(&mut self, world: &mut impl AnyWorld, town: &'static [u8]) {
        let loading = world.with(|stage| {
            stage.add_pack(&Pack::from_bytes(town).unwrap()).unwrap();
            stage.stream_scene("town").unwrap()
        });
        loop {
            let start = Instant::now();
            world.with(|stage| stage.stream(BUDGET));
            let step = start.elapsed().as_secs_f64() * 1e3;
            if let Some(outcome) = loading.outcome() {
                outcome.unwrap();
                return self.last.push(step);
            }
            if step > IDLE {
                self.before_last.push(step);
            }
        }
    }
}

fn percentile(times: &mut [f64], share: f64) -> f64 {
    times.sort_by(f64::total_cmp);
    let place = (times.len() as f64 * share) as usize;
    times.get(place).copied().unwrap_or(0.0)
}

/// `by_hand` spawns town into Bevy.
pub fn run(town: &'static [u8], instances: usize, rounds: usize, by_hand: Contestant<'_>) {
    let streamed = Streamed {
        town,
        instances,
        rounds,
    };
    streamed.compare("`World`", World::default, &mut || 0.0);
    streamed.compare(
        "hecs",
        <(hecs::World, scenebake_hecs::Scenes)>::default,
        &mut || 0.0,
    );
    let [last, by_hand] = streamed.compare("Bevy", BevyWorld::default, by_hand);
    ratio(
        "… the quickest last step / town by hand",
        last,
        by_hand,
        Target::AtMost(0.45),
    );
    let gradual = || {
        let mut world = BevyWorld::new();
        world.register_disabling_component::<scenebake_bevy::Arriving>();
        world
    };
    streamed.compare("Bevy `with_gradual_streams`", gradual, &mut || 0.0);
}

struct Streamed {
    town: &'static [u8],
    instances: usize,
    rounds: usize,
}

impl Streamed {
    /// Returns the least times of the last step, and of a peer that is run in between.
    fn compare<W: AnyWorld>(
        &self,
        name: &str,
        new_world: impl Fn() -> W,
        peer: Contestant<'_>,
    ) -> [f64; 2] {
        let mut steps = Steps::default();
        let check = |world: &mut W, ()| assert_eq!(count::<Aim>(world), self.instances);
        let load = |world: &mut W| world.with(|stage| load(stage, self.town));
        let [streamed, plain, peer] = minima(
            self.rounds * 5,
            [
                &mut || time(new_world(), |world| steps.stream(world, self.town), check),
                &mut || time(W::default(), load, check),
                peer,
            ],
        );
        let what = format!("Town streamed into {name}, with a budget of 2 ms / loaded");
        ratio(&what, streamed, plain, Target::None);
        let slow = percentile(&mut steps.before_last, 0.99);
        let what = "… 99 of 100 steps before the last / the budget";
        ratio(what, slow, BUDGET.as_secs_f64() * 1e3, Target::AtMost(1.5));
        let last = percentile(&mut steps.last, 0.5);
        row("… the last step", "the median", last, " ms", Target::None);
        [percentile(&mut steps.last, 0.0), peer]
    }
}
