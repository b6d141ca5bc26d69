//! The pack format. `docs/pack-format.md` describes it; the field order of the derived types here is part of it.

mod container;
mod entry;
mod fills;
mod rows;
mod tables;
pub mod v1;

pub use container::{FORMAT_VERSION, FileKind, compress};
pub use container::{decompress, next_block};
pub use entry::Entry;
pub use fills::{Fills, Outside};
pub use rows::{NONE, Row, RowWriter, derivations};
pub use tables::*;
