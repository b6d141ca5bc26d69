//! The changes that a game makes to objects, instances and scenes that exist.

mod hierarchy;
mod instances;
mod objects;
mod saving;
mod scenes;
