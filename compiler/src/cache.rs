//! Baked entries, each with what it was made from. A bake keeps those that are still true, and redoes the rest.

use std::path::Path;

use scenebake_core::codec::{Bytes, decode, encode};
use scenebake_core::{Guid, SceneValue, TypeIndex};
use twox_hash::XxHash3_128;

use crate::codegen::Interface;
use crate::config::Config;
use crate::context::Catalog;
use crate::diagnostics::Diagnostic;
use crate::sources::{DocumentId, Sources};
use crate::types::Types;

/// One document, baked.
#[derive(SceneValue, Default)]
pub(crate) struct Record {
    pub name: String,
    pub is_scene: bool,
    pub text_hash: u128,
    pub id: Option<Guid>,
    /// A hash of its text and of the keys of what it needs.
    pub key: u128,
    /// The prefabs that it places and its layers, with the keys that they had.
    pub needs: Vec<(String, u128)>,
    /// Every document that it names: whether that was a scene, and the id if it was named by that.
    pub named: Vec<(String, bool, Option<Guid>)>,
    pub files: Vec<String>,
    /// What it counts for against the limit, and how many objects it has.
    pub size: u64,
    pub objects: u64,
    pub warnings: Vec<Diagnostic>,
    pub block: Bytes,
    pub types: Vec<TypeIndex>,
    pub components: Vec<TypeIndex>,
    pub prefabs: Vec<String>,
    pub layers: Vec<String>,
    pub interface: Interface,
}

/// By document.
pub(crate) type Records = Vec<Option<Record>>;

/// A hash of all that every record depends on. A cache with another is foreign.
pub(crate) fn foundation(config: &Config, types: &Types) -> u128 {
    // Builds of one version from different commits differ in size.
    let program = std::env::current_exe()
        .and_then(std::fs::metadata)
        .map_or(0, |it| it.len());
    let settings = (
        env!("CARGO_PKG_VERSION"),
        program,
        &config.assets,
        config.engine,
        config.limits,
        config.generates_code,
    );
    XxHash3_128::oneshot(&[types.fingerprint(), format!("{settings:?}").into_bytes()].concat())
}

/// The records in a file, with the foundation that they were made on. A file that is missing or damaged has none.
pub(crate) fn read(path: &Path) -> Option<(u128, Records)> {
    let bytes = std::fs::read(path).ok()?;
    let (body, checksum) = bytes.split_last_chunk()?;
    let (records, foundation) = body
        .split_last_chunk()
        .filter(|_| *checksum == XxHash3_128::oneshot(body).to_le_bytes())?;
    Some((u128::from_le_bytes(*foundation), decode(records).ok()?))
}

/// The stored records whose foundation and whose own text are unchanged.
pub(crate) fn by_document(
    stored: Option<(u128, Records)>,
    foundation: u128,
    sources: &Sources,
) -> Records {
    let stored = stored
        .filter(|(made_on, _)| *made_on == foundation)
        .map(|(_, records)| records);
    let mut records: Records = sources.documents.iter().map(|_| None).collect();
    for record in stored.into_iter().flatten().flatten() {
        let is_same = |&it: &DocumentId| {
            sources[it].is_readable
                && (sources[it].hash, sources[it].is_scene) == (record.text_hash, record.is_scene)
        };
        if let Some(document) = sources.find(&record.name).filter(is_same) {
            records[document as usize] = Some(record);
        }
    }
    records
}

/// A cache that cannot be written costs only time, so that is no error.
pub(crate) fn write(path: &Path, foundation: u128, records: &Records) {
    let mut bytes = encode(records);
    bytes.extend(foundation.to_le_bytes());
    bytes.extend(XxHash3_128::oneshot(&bytes).to_le_bytes());
    let _ = crate::output::replace(path, &bytes);
}

/// Drops the records that something else has made untrue.
pub(crate) fn retain_current(records: &mut Records, catalog: &Catalog<'_>) {
    let sources = catalog.sources;
    let needs = |record: &Record| {
        record
            .needs
            .iter()
            .map(|(name, key)| (sources.find(name), *key))
            .collect::<Vec<_>>()
    };
    let edges = |document: u32| {
        records[document as usize]
            .iter()
            .flat_map(needs)
            .filter_map(|(need, _)| need)
            .collect()
    };
    for document in crate::graph::depth_first(records.len(), 0..records.len() as u32, edges).0 {
        let is_current = |record: &Record| {
            let is_unchanged = |(need, key): (Option<u32>, u128)| {
                need.and_then(|it| records[it as usize].as_ref())
                    .is_some_and(|it| it.key == key)
            };
            let is_there = |(name, is_scene, id): &(String, bool, Option<Guid>)| {
                sources.find(name).is_some_and(|found| {
                    sources[found].is_scene == *is_scene
                        && id.is_none_or(|id| catalog.ids.get(&id) == Some(&found))
                })
            };
            needs(record).into_iter().all(is_unchanged)
                && record.named.iter().all(is_there)
                && record.files.iter().all(|it| sources.has_file(it))
        };
        if !records[document as usize].as_ref().is_some_and(is_current) {
            records[document as usize] = None;
        }
    }
}

/// The key of a record whose needs are set.
pub(crate) fn key(record: &Record) -> u128 {
    XxHash3_128::oneshot(
        &[
            encode(&record.text_hash),
            encode(&record.needs),
            encode(&record.named),
        ]
        .concat(),
    )
}
