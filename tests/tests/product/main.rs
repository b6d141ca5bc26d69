//! The product through its public interface, one topic a file.

mod cache;
mod damage;
mod diagnostics;
mod field_types;
mod files;
mod fixtures;
mod generated;
mod gltf;
mod gltf_plain;
mod golden;
mod instances;
mod large;
mod levels;
mod model;
mod models;
mod mutations;
mod objects;
mod packages;
mod projects;
mod references;
mod renames;
mod saves;
mod scanning;
mod session;
mod structure;
mod values;
