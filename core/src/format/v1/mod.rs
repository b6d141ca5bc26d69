//! Version 1 of the formats. These structs are frozen: their fields, in this order, are the bytes
//! that a release wrote.

mod tables;

pub use tables::*;
