//! What the end-to-end tests share, and the manual's examples as doctests.

pub mod components;
pub mod dumped;
pub mod levels;
mod snapshot;
pub mod untrusted;

use std::path::{Path, PathBuf};

use scenebake::{Host, ObjectHandle, Pack, Report, Stage, View, World};
use scenebake_compiler::{Config, Diagnostic};

pub use snapshot::{Snapshot, snapshot};

scenebake::include_assets!(pub assets);

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/manual.md"))]
struct Manual;

/// What the manual's examples take the reader's game to have.
pub mod game {
    pub use crate::assets;
    pub use crate::components::{Aim, Health};
}

/// An asset folder that is removed when it is dropped.
pub struct Project(tempfile::TempDir);

impl Project {
    /// Each pair is a file's name and text. A name without a dot gets the extension that its text
    /// asks for.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// Adds or replaces a file.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let extension = if name.contains('.') {
            ""
        } else if text.contains("Scene(") {
            ".scene.ron"
        } else {
            ".prefab.ron"
        };
        let path = self.root().join(format!("{name}{extension}"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    /// Bakes it with the tests' components.
    pub fn config(&self) -> Config {
        Config::new(self.root())
            .components(concat!(env!("CARGO_MANIFEST_DIR"), "/src/components.rs"))
    }

    /// Its pack.
    pub fn pack(&self) -> Pack {
        Pack::from_bytes(self.config().bake().unwrap().pack).unwrap()
    }

    /// Its errors and warnings.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match self.config().bake() {
            Ok(baked) => baked.warnings,
            Err(error) => error.diagnostics,
        }
    }
}

/// The pack of some documents.
pub fn bake(files: &[(&str, &str)]) -> Pack {
    Project::new(files).pack()
}

/// A world with a pack, in which the entry `main` is spawned if there is one.
pub fn world_of(pack: &Pack) -> World {
    let mut world = World::new();
    start(&mut world, pack);
    world
}

/// Like [`world_of`], for any world.
pub fn start<H: Host>(stage: &mut Stage<H>, pack: &Pack) {
    stage.add_pack(pack).unwrap();
    if let Some(main) = pack.find("main") {
        stage.spawn(main).unwrap();
    }
}

/// The object at a path from the top.
pub fn at<H: View>(stage: &Stage<H>, path: &str) -> ObjectHandle {
    stage
        .search(None, path)
        .unwrap()
        .unwrap_or_else(|| panic!("nothing is at {path}"))
}

/// The hierarchy as text, such as `a(b c) d`.
pub fn outline<H: View>(stage: &Stage<H>) -> String {
    outline_of(stage, stage.roots())
}

fn outline_of<H: View>(stage: &Stage<H>, siblings: Vec<ObjectHandle>) -> String {
    let mut outlines = Vec::new();
    for object in siblings {
        let mut text = stage.name(object).unwrap().to_string();
        let children = outline_of(stage, stage.children(object));
        if !children.is_empty() {
            text += &format!("({children})");
        }
        outlines.push(text);
    }
    outlines.join(" ")
}

/// A pack whose one entry is the scene `main`, with these objects.
pub fn level(objects: &str) -> Pack {
    bake(&[("main", &format!("Scene(objects: [{objects}])"))])
}

/// Each loss of a report, as `object/component/field`.
pub fn losses(report: &Report) -> Vec<String> {
    let mut all = Vec::new();
    for loss in &report.losses {
        all.push(format!("{}/{}/{}", loss.object, loss.component, loss.field));
    }
    all
}
