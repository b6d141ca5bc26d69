//! Bevy's types as values, and any reflected type as one.

mod build;
pub mod conversions;
mod describe;
mod entity;
mod leaves;
mod reflected;
mod show;
mod types;

pub use leaves::ReflectSceneValue;
pub use reflected::ReflectedType;
pub use types::{ReflectedArgument, field_types, names};
