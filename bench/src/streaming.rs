//! Town over several steps, in each world.

use std::time::{Duration, Instant};

use scenebake::Pack;

use crate::components::Aim;
use crate::loads::load;
use crate::measure::{Target, minima, ratio, row, time};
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

pub fn compare<W: AnyWorld>(town: &'static [u8], instances: usize, rounds: usize) {
    let what = "… town streamed, with a budget of 2 ms";
    compare_in(what, W::default, town, instances, rounds);
    if W::with_gradual_streams().is_some() {
        let new_world = || W::with_gradual_streams().unwrap();
        let what = "… the same `with_gradual_streams`";
        compare_in(what, new_world, town, instances, rounds);
    }
}

fn compare_in<W: AnyWorld>(
    what: &str,
    new_world: impl Fn() -> W,
    town: &'static [u8],
    instances: usize,
    rounds: usize,
) {
    let mut steps = Steps::default();
    let check = |world: &mut W, ()| assert_eq!(count::<Aim>(world), instances);
    let [streamed, plain] = minima(
        rounds * 5,
        [
            &mut || time(new_world(), |world| steps.stream(world, town), check),
            &mut || {
                time(
                    W::default(),
                    |world| world.with(|stage| load(stage, town)),
                    check,
                )
            },
        ],
    );
    ratio(what, streamed, plain, Target::AtMost(1.5));
    let figures = format!(
        "{} steps in {} loads",
        steps.before_last.len(),
        steps.last.len()
    );
    let slow = percentile(&mut steps.before_last, 0.99);
    row(
        "… 99 of 100 steps before the last",
        &figures,
        slow,
        " ms",
        Target::AtMost(3.0),
    );
    let last = percentile(&mut steps.last, 0.5);
    row("… the last step", "the median", last, " ms", Target::None);
}
