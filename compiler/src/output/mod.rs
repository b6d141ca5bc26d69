//! What a bake writes: the pack, its depfile, the cache and generated code.

pub mod baked;
pub mod cache;
pub mod codegen;
mod depfile;
