//! The pack format. `docs/pack-format.md` describes it; the field order of the derived types here is part of it.

mod container;
mod entry;
mod fills;
mod rows;
mod tables;

pub use container::{FORMAT_VERSION, FileKind, compress};
pub(crate) use container::{decompress, next_block};
pub use entry::Entry;
pub(crate) use fills::{Fills, Outside};
pub use rows::{NONE, Row, RowWriter, derivations};
pub use tables::*;
