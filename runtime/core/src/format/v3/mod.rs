//! Version 3 of an entry, which is the one that is written. Older ones are read into its [`Tables`].
//! The directory, the schema and the values are those of [`v1`](super::v1).

mod batching;
mod block;
mod check;
mod headers;
mod instances;
mod lanes;
mod live_tables;
mod rows;
mod save;
mod tables;
mod terms;

pub use batching::{RowBatch, RowOrder, RowSorter, RowTraits, RunWriter};
pub use block::{Block, CodedTables};
pub use lanes::Lane;
pub(super) use rows::{DerivationWriter, Derivations, Rows, linked};
pub use rows::{NONE, RowWriter, StoredRow, derivations};
pub use save::write_assets;
pub(super) use save::{Head, read_assets};
pub use tables::{OpenField, StoredBatch, Tables};
pub use terms::Term;
