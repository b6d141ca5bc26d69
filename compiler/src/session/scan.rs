//! The game's types, scanned again only when Rust source, a manifest or the schema file changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostics::Diagnostic;
use crate::import::FileName;
use crate::input::config::Config;
use crate::input::files::{Files, Stamp, each_once};
use crate::types::{SourceFiles, Types};

#[derive(Default)]
pub struct Scan {
    pub types: Arc<Types>,
    pub diagnostics: Vec<Diagnostic>,
    sources: SourceFiles,
    /// `None` if a scan is due, whatever the disk says.
    stamps: Option<Vec<(PathBuf, Stamp)>>,
}

impl Scan {
    /// Takes note of an unsaved file. A new one changes the time of no folder.
    pub fn notice(&mut self, path: &Path) {
        let name = path.to_string_lossy();
        if FileName::parse(&name)
            .or(FileName::of_constant(&name))
            .is_none()
        {
            self.stamps = None;
        }
    }

    /// Brings the types up to date. Returns whether that took a scan.
    pub fn refresh(&mut self, config: &Config, files: &Files) -> bool {
        if self
            .stamps
            .as_ref()
            .is_some_and(|stamps| files.are_unchanged(stamps))
        {
            return false;
        }
        let started = std::time::Instant::now();
        let (types, diagnostics) = Types::scan(config, files, &mut self.sources);

        // What was read is known only now. The stamp of a file that changed meanwhile is unsettled,
        // unless the scan took long. A file that could not be read is not listed at all.
        let is_trusted = diagnostics.is_empty() && started.elapsed() < Files::SETTLING_TIME / 3;
        self.stamps = is_trusted.then(|| stamp_with_folders(&types.inputs, files));
        self.types = types.into();
        self.diagnostics = diagnostics;
        true
    }
}

/// A new module or binary shows in the time of its folder.
fn stamp_with_folders(inputs: &[PathBuf], files: &Files) -> Vec<(PathBuf, Stamp)> {
    let mut paths = Vec::new();
    for input in inputs {
        paths.push(input.clone());
        let folder = input.parent().unwrap_or(input);
        if input.ends_with("Cargo.toml") {
            for inner in ["src", "src/bin", "examples", "tests", "benches"] {
                paths.push(folder.join(inner));
            }
        } else if input.extension().is_some_and(|extension| extension == "rs") {
            paths.push(folder.to_owned());
        }
    }
    let mut stamps = Vec::new();
    for path in each_once(paths) {
        let stamp = files.stamp(&path);
        stamps.push((path, stamp));
    }
    stamps
}
