//! The file that carries records from one process to the next.

use std::path::Path;

use scenebake_core::codec::{decode, encode, put_varint};
use twox_hash::XxHash3_128;

use crate::input::config::Config;
use crate::passes::record::Record;
use crate::types::Types;

/// What a cache file holds.
pub struct Cache {
    /// The [`fingerprint`] that its records were made with. With another, they are of no use.
    pub fingerprint: u128,
    pub records: Vec<Record>,
}

/// A hash of all that every record depends on.
pub fn fingerprint(config: &Config, types: &Types) -> u128 {
    let settings = (
        env!("CARGO_PKG_VERSION"),
        env!("SCENEBAKE_SOURCE_HASH"),
        &config.assets,
        config.engine,
        config.limits,
        config.generates_code,
        config.kit.is_some(),
    );
    XxHash3_128::oneshot(&[types.fingerprint(), format!("{settings:?}").into_bytes()].concat())
}

/// `None` if the file is missing or damaged.
pub fn read(path: &Path) -> Option<Cache> {
    let bytes = std::fs::read(path).ok()?;
    let (body, checksum) = bytes.split_last_chunk()?;
    if *checksum != XxHash3_128::oneshot(body).to_le_bytes() {
        return None;
    }
    let (records, fingerprint) = body.split_last_chunk()?;
    Some(Cache {
        fingerprint: u128::from_le_bytes(*fingerprint),
        records: decode(records).ok()?,
    })
}

pub fn write(path: &Path, fingerprint: u128, records: &[&Record]) {
    let mut bytes = Vec::new();
    put_varint(&mut bytes, records.len() as u64);
    for &record in records {
        bytes.extend(encode(record));
    }
    bytes.extend(fingerprint.to_le_bytes());
    bytes.extend(XxHash3_128::oneshot(&bytes).to_le_bytes());
    // A cache that cannot be written costs only time, so that is no error.
    let _ = super::baked::replace(path, &bytes);
}
