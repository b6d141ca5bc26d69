//! Documents against Bevy's own components. One program, as each takes a while to link.

mod assets;
mod behaviour;
mod conventions;
mod data;
mod every;
mod forms;
mod gallery;
mod levels;
mod mistakes;
mod models;
mod pictures;
mod running;
mod sample;
mod scenes;
mod schemas;
mod support;
