//! Keeps the last bake of a running game, so that its next start has only to look at the times of the mods' files.
//!
//! The file has the pack, then a [`Footer`], and then the length and the checksum of that.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::time::SystemTime;

use foldhash::quality::FixedState;
use scenebake_core::codec::{decode, encode};
use scenebake_core::{Limits, SceneValue};
use twox_hash::XxHash3_128;

use super::{Baker, Verdict};
use crate::input::files::{Files, Stamp};

pub struct Memory {
    file: Option<PathBuf>,
    /// A hash of what is asked for.
    request: u64,
}

#[derive(SceneValue)]
struct Footer {
    request: u64,
    inputs: Vec<PathBuf>,
    /// A hash of those of the inputs.
    stamps: u64,
    limits: Limits,
    verdict: Verdict,
}

fn stamps_of(inputs: &[PathBuf]) -> Vec<Stamp> {
    let files = Files::default();
    inputs.iter().map(|input| files.stamp(input)).collect()
}

impl Memory {
    pub fn of(baker: &Baker, folders: &[PathBuf]) -> Self {
        let request = (
            env!("SCENEBAKE_SOURCE_HASH"),
            baker.kit.checksum(),
            &baker.assets,
            folders,
        );
        Self {
            file: baker.cache.as_ref().map(|folder| folder.join("last.cache")),
            request: FixedState::default().hash_one(request),
        }
    }

    /// The pack's own checksum is compared when it is opened.
    pub fn recall(&self) -> Option<(Vec<u8>, Limits, Verdict)> {
        let mut bytes = std::fs::read(self.file.as_ref()?).ok()?;
        let (rest, checksum) = bytes.split_last_chunk()?;
        let (rest, length) = rest.split_last_chunk()?;
        let (pack, footer) = rest.split_at_checked(
            rest.len()
                .checked_sub(u32::from_le_bytes(*length) as usize)?,
        )?;
        if XxHash3_128::oneshot(footer).to_le_bytes() != *checksum {
            return None;
        }
        let footer: Footer = decode(footer).ok()?;
        if footer.request != self.request
            || footer.stamps != FixedState::default().hash_one(stamps_of(&footer.inputs))
        {
            return None;
        }
        bytes.truncate(pack.len());
        Some((bytes, footer.limits, footer.verdict))
    }

    /// It keeps nothing if an input may have changed since the bake `started`.
    pub fn keep(
        self,
        mut pack: Vec<u8>,
        limits: Limits,
        verdict: &Verdict,
        inputs: BTreeSet<PathBuf>,
        started: SystemTime,
    ) {
        let inputs = Vec::from_iter(inputs);
        let stamps = stamps_of(&inputs);
        let is_settled = |stamp: &Stamp| match stamp {
            Stamp::Saved { modified, .. } => *modified < started,
            other => *other == Stamp::Missing,
        };
        // Only text is stored of a path.
        let is_text = inputs.iter().all(|input| input.to_str().is_some());
        let Some(file) = self
            .file
            .filter(|_| is_text && stamps.iter().all(is_settled))
        else {
            return;
        };
        let footer = encode(&Footer {
            request: self.request,
            inputs,
            stamps: FixedState::default().hash_one(stamps),
            limits,
            verdict: verdict.clone(),
        });
        pack.extend_from_slice(&footer);
        pack.extend((footer.len() as u32).to_le_bytes());
        pack.extend(XxHash3_128::oneshot(&footer).to_le_bytes());
        // A cache that cannot be written costs only time.
        let _ = crate::output::baked::replace(&file, &pack);
    }
}
