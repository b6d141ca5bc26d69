//! The data that the passes hand on: documents as they are written, and as they are flattened.

pub mod catalog;
pub mod constants;
pub mod document;
pub mod explain;
pub mod fragment;
pub mod graph;
pub mod grid;
pub mod header;
mod ids;
pub mod lookups;
pub mod numbering;
pub mod rows;
pub mod search;
pub mod settings;
pub mod value;
