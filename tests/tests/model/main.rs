//! Random play, edits of the source, reloads, saves and loads, in each world and in a naive model, and
//! random [campaigns](campaign), and random updates of [data and resources](balance).
//!
//! `SCENEBAKE_SEQUENCES` says how many sequences each world runs, and `SCENEBAKE_FIRST` the seed of
//! the first.

mod balance;
mod campaign;
mod components;
mod game;
mod merge;
mod play;
mod source;
mod state;

use std::panic::{AssertUnwindSafe, catch_unwind};

use game::Game;
use scenebake::{Host, Stage};
use scenebake_bevy::WorldScenes;
use source::History;

/// So many sequences share a history of the source, which is baked once.
const PER_HISTORY: u64 = 25;

/// Runs the sequences, each with what `prepare` gives for the first seed of its history.
fn each_sequence<T>(prepare: impl Fn(u64) -> T, run: impl Fn(&T, u64)) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let count = setting("SCENEBAKE_SEQUENCES", 200);
    let start = setting("SCENEBAKE_FIRST", 0);
    let mut failed = Vec::new();
    for first in (start - start % PER_HISTORY..start + count).step_by(PER_HISTORY as usize) {
        let prepared = prepare(first);
        for seed in first.max(start)..(first + PER_HISTORY).min(start + count) {
            let outcome = catch_unwind(AssertUnwindSafe(|| run(&prepared, seed)));
            if outcome.is_err() {
                failed.push(seed);
            }
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

fn run(stage: &mut Stage<impl Host>, history: &History, seed: u64) {
    let mut game = Game::new(stage, history, seed);
    for _ in 0..40 {
        game.step();
    }
}

#[test]
fn world_agrees_with_the_model() {
    each_sequence(
        |first| History::new(first, false),
        |history, seed| {
            run(&mut scenebake::World::new(), history, seed);
        },
    );
}

#[test]
fn bevy_agrees_with_the_model() {
    each_sequence(
        |first| History::new(first, true),
        |history, seed| {
            run(&mut components::bevy_world().scenes_mut(), history, seed);
        },
    );
}

#[test]
fn hecs_agrees_with_the_model() {
    each_sequence(
        |first| History::new(first, false),
        |history, seed| {
            run(
                &mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()),
                history,
                seed,
            );
        },
    );
}

#[test]
fn world_keeps_a_campaign() {
    each_sequence(drop, |(), seed| campaign::run::<scenebake::World>(seed));
}

#[test]
fn bevy_keeps_a_campaign() {
    each_sequence(drop, |(), seed| {
        campaign::run::<bevy_ecs::world::World>(seed);
    });
}

#[test]
fn hecs_keeps_a_campaign() {
    each_sequence(drop, |(), seed| {
        campaign::run::<(hecs::World, scenebake_hecs::Scenes)>(seed);
    });
}

#[test]
fn every_world_follows_updates_of_data_and_resources() {
    each_sequence(balance::history, |history, seed| {
        balance::run::<scenebake::World>(history, seed);
        balance::run::<bevy_ecs::world::World>(history, seed);
        balance::run::<(hecs::World, scenebake_hecs::Scenes)>(history, seed);
    });
}
