//! Hashes the compiler's source, so that it never takes the cache of a build from another commit.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

fn main() {
    let mut hasher = DefaultHasher::new();
    // A packaged compiler has no core beside it, and its version fixes that of the core.
    for folder in ["src", "../runtime/core/src"].map(Path::new) {
        if folder.is_dir() {
            println!("cargo::rerun-if-changed={}", folder.display());
            add_folder(folder, &mut hasher).expect("rustc is about to read these files too");
        }
    }
    println!("cargo::rustc-env=SCENEBAKE_SOURCE_HASH={}", hasher.finish());
}

fn add_folder(folder: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        paths.push(entry?.path());
    }
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_folder(&path, hasher)?;
        } else if path.is_file() {
            hasher.write(&std::fs::read(path)?);
        }
    }
    Ok(())
}
