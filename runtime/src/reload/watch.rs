//! Notices that a pack was baked again.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::reload_pack;
use crate::{Error, Host, Pack, Reloaded, Stage};

/// Follows the bakes of a pack. Polling costs one `stat` at most, so it can be done every frame.
#[derive(Debug)]
pub struct PackWatcher {
    current: Pack,
    feed: Feed,
}

/// Where newer bakes come from, each with what was last seen of it.
#[derive(Debug)]
enum Feed {
    File(PathBuf, Option<(SystemTime, u64)>),
    Sources(Pack),
}

impl PackWatcher {
    /// Watches the file that `scenebake watch` writes, for newer bakes of `current`, which may be an
    /// embedded pack. The file need not exist yet, and one that is there already counts only once
    /// it changes, as it may be older than `current`.
    pub fn new(path: impl Into<PathBuf>, current: &Pack) -> Self {
        let path = path.into();
        let seen = stamp(&path);
        Self {
            current: current.clone(),
            feed: Feed::File(path, seen),
        }
    }

    /// Follows the sources of what the generated `pack()` gave, with the feature `dev` and in the
    /// dev profile. In any other build there is never a change.
    pub fn of_sources(current: &Pack) -> Self {
        Self {
            current: current.clone(),
            feed: Feed::Sources(current.clone()),
        }
    }

    /// If there is a new bake, [reloads](Stage::reload) it. An error is returned once, and changes
    /// nothing.
    pub fn poll<H: Host>(&mut self, stage: &mut Stage<H>) -> Result<Option<Reloaded>, Error> {
        let Some(mut new) = self.unseen()? else {
            return Ok(None);
        };
        // Mods may have been turned on or off meanwhile.
        if !stage.packs().contains(&self.current)
            && let Some(namesake) = stage.packs().iter().find(|pack| pack.name() == new.name())
        {
            self.current = namesake.clone();
        }
        if let Some(rebake) = self.current.rebake().get() {
            new = rebake()?;
            new.rebake().get_or_init(|| rebake.clone());
        }
        let reloaded = reload_pack(stage, &self.current, &new)?;
        self.current = new;
        Ok(Some(reloaded))
    }

    fn unseen(&mut self) -> Result<Option<Pack>, Error> {
        match &mut self.feed {
            Feed::File(path, seen) => {
                let stamp = stamp(path);
                let earlier = std::mem::replace(seen, stamp);
                if stamp.is_none() || stamp == earlier {
                    return Ok(None);
                }
                let bytes = std::fs::read(&path).map_err(|cause| Error::io(&*path, cause))?;
                Pack::with_limits(bytes, self.current.file().limits()).map(Some)
            }
            Feed::Sources(seen) => {
                let unseen = seen.newest().filter(|newest| newest != seen);
                if let Some(newest) = &unseen {
                    seen.clone_from(newest);
                }
                Ok(unseen)
            }
        }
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

/// The last good bake of some sources, which each of its earlier bakes can reach.
pub(crate) struct Newest(Mutex<Pack>);

impl Newest {
    /// The sources are followed for as long as the game runs.
    #[cfg(feature = "dev")]
    pub fn leak(first: Pack) -> &'static Self {
        let newest = Box::leak(Box::new(Self(Mutex::new(first.clone()))));
        first.be_followed_by(newest);
        newest
    }

    #[cfg(feature = "dev")]
    pub fn set(&'static self, pack: Pack) {
        pack.be_followed_by(self);
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = pack;
    }

    pub fn get(&self) -> Pack {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}
