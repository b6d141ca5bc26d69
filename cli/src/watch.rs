//! `watch`. It polls what the last bake read, which works on every file system and with every editor's way of saving.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::bake;
use crate::options::{Input, Output};

const INTERVAL: Duration = Duration::from_millis(100);

/// A file's time and size, or a folder's visible names: the bake's own temporary files change a folder's time.
#[derive(PartialEq)]
enum Stamp {
    Missing,
    File(Option<SystemTime>, u64),
    Folder(Vec<std::ffi::OsString>),
}

fn stamp(path: &Path) -> Stamp {
    match std::fs::metadata(path) {
        Err(_) => Stamp::Missing,
        Ok(file) if file.is_file() => Stamp::File(file.modified().ok(), file.len()),
        Ok(_) => {
            let names = std::fs::read_dir(path)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name());
            let mut names: Vec<_> = names
                .filter(|name| !name.as_encoded_bytes().starts_with(b"."))
                .collect();
            names.sort();
            Stamp::Folder(names)
        }
    }
}

pub fn run(input: &Input, output: &Output) -> ! {
    let mut stamps = BTreeMap::<PathBuf, Stamp>::new();
    loop {
        // Stamps are taken before the bake, so that an edit during it is not missed.
        stamps
            .iter_mut()
            .for_each(|(path, seen)| *seen = stamp(path));
        let start = SystemTime::now();
        let inputs = bake::run(input, Some(output)).inputs;
        let is_recent = |path: &Path| {
            std::fs::metadata(path)
                .and_then(|it| it.modified())
                .is_ok_and(|it| it + INTERVAL >= start)
        };
        // A file that was not watched yet may have changed after the bake read it.
        let first = |path: &Path| {
            if is_recent(path) {
                Stamp::Missing
            } else {
                stamp(path)
            }
        };
        let inputs = std::collections::BTreeSet::from_iter(inputs);
        stamps = inputs
            .into_iter()
            .map(|path| (stamps.remove(&path).unwrap_or_else(|| first(&path)), path))
            .map(|(seen, path)| (path, seen))
            .collect();
        loop {
            std::thread::sleep(INTERVAL);
            if stamps.iter().any(|(path, seen)| stamp(path) != *seen) {
                break;
            }
        }
    }
}
