//! Notices that a pack file was baked again.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, Host, Pack, Reloaded, Stage};

/// Follows the file that `scenebake watch` writes. Polling costs one `stat`, so it can be done
/// every frame.
#[derive(Debug)]
pub struct PackWatcher {
    path: PathBuf,
    current: Pack,
    seen: Option<(SystemTime, u64)>,
}

impl PackWatcher {
    /// Watches `path` for newer bakes of `current`, which may be an embedded pack. The file need
    /// not exist yet, and one that is there already counts only once it changes, as it may be older
    /// than `current`.
    pub fn new(path: impl Into<PathBuf>, current: &Pack) -> Self {
        let path = path.into();
        Self {
            seen: stamp(&path),
            path,
            current: current.clone(),
        }
    }

    /// If the file has changed, [reloads](Stage::reload) it. An error is returned once, and changes
    /// nothing.
    pub fn poll<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<Option<Reloaded>, Error> {
        let stamp = stamp(&self.path);
        let earlier = std::mem::replace(&mut self.seen, stamp);
        if stamp.is_none() || stamp == earlier {
            return Ok(None);
        }
        let bytes = std::fs::read(&self.path).map_err(|cause| Error::io(&self.path, cause))?;
        let new = Pack::with_limits(bytes, self.current.file().limits())?;
        let reloaded = stage.reload(&self.current, &new)?;
        self.current = new;
        Ok(Some(reloaded))
    }

    /// The pack that was loaded last.
    pub fn pack(&self) -> &Pack {
        &self.current
    }
}

/// When a file was modified, and its length.
fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
