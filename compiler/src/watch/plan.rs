//! Which folders to watch, and which of the events in them call for a bake.
//!
//! Only folders are watched, never files: many editors save by replacing the file, which would end
//! a watch on it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use notify::event::ModifyKind;
use notify::{Event, EventKind};

/// Ends a loop of links. Linux gives up at the same count.
const MOST_LINKS: usize = 40;

/// Its paths are absolute and lead through no link, like those of the events.
#[derive(Default, PartialEq)]
pub struct Plan {
    /// Those to watch, each without its subfolders.
    folders: BTreeSet<PathBuf>,
    /// The inputs, and the links on the way to them. For one that does not exist, the first name
    /// on the way that is missing.
    inputs: BTreeSet<PathBuf>,
    /// What the bake itself writes, or the first name on the way to it that is missing.
    outputs: BTreeSet<PathBuf>,
    pack: Option<PathBuf>,
}

impl Plan {
    /// The first of `outputs` is a pack, which is baked again if it is deleted.
    pub fn new(inputs: &[&Path], outputs: &[&Path]) -> Self {
        let mut plan = Self::default();
        let here = Path::new(".").canonicalize().unwrap_or_default();
        for input in inputs {
            let route = Route::to(&here, input);
            if route.end.is_dir() {
                plan.folders.insert(route.end.clone());
            }
            for path in route.links.into_iter().chain([route.end]) {
                plan.watch_folder_of(&path);
                plan.inputs.insert(path);
            }
        }
        for file in outputs {
            plan.outputs.insert(Route::to(&here, file).end);
        }
        if let Some(pack) = outputs.first() {
            let pack = Route::to(&here, pack).end;
            plan.watch_folder_of(&pack);
            plan.pack = Some(pack);
        }
        plan
    }

    fn watch_folder_of(&mut self, path: &Path) {
        if let Some(folder) = path.parent() {
            self.folders.insert(folder.to_owned());
        }
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter()
    }

    pub fn calls_for_a_bake(&self, event: &Event) -> bool {
        // The system has dropped events.
        if event.need_rescan() {
            return true;
        }
        let mut paths = event.paths.iter();
        match event.kind {
            EventKind::Access(_) => false,
            EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)) => {
                // A folder is modified by each file that is made in it, the bake's own too.
                paths.any(|path| self.inputs.contains(path) && !path.is_dir())
            }
            _ => paths.any(|path| self.minds_coming_or_going(path)),
        }
    }

    fn minds_coming_or_going(&self, path: &Path) -> bool {
        // The folder that an output lacks may be one for assets too.
        if self.outputs.contains(path) && !path.is_dir() {
            return self.pack.as_deref() == Some(path) && !path.exists();
        }
        if self.inputs.contains(path) || self.folders.contains(path) {
            return true;
        }
        // The bake's temporary files are hidden, like most of those of editors.
        let name = path.file_name().unwrap_or_default();
        let is_hidden = name.as_encoded_bytes().starts_with(b".");
        let folder = path.parent().unwrap_or(path);
        self.inputs.contains(folder) && !is_hidden
    }
}

/// Where a path leads. Unlike `canonicalize`, it tells of the links, and the path need not exist.
struct Route {
    links: Vec<PathBuf>,
    /// The file or folder itself, or the first name on the way that is missing.
    end: PathBuf,
}

impl Route {
    fn to(start: &Path, path: &Path) -> Self {
        let mut route = Self {
            links: Vec::new(),
            end: start.to_owned(),
        };
        route.follow(path);
        route
    }

    /// Goes on from the end. Returns whether all of `path` exists.
    fn follow(&mut self, path: &Path) -> bool {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    self.end.pop();
                }
                Component::Prefix(_) | Component::RootDir => self.end.push(component),
                Component::Normal(name) => {
                    self.end.push(name);
                    if !self.follow_link() {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// Goes to where the end leads, if it is a link. Returns whether that exists.
    fn follow_link(&mut self) -> bool {
        let Ok(destination) = self.end.read_link() else {
            return self.end.exists();
        };
        if self.links.len() >= MOST_LINKS {
            return false;
        }
        self.links.push(self.end.clone());
        self.end.pop();
        self.follow(&destination)
    }
}
