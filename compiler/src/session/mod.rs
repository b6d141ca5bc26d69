//! A session outlives a bake. It owns the files, the scanned types and each document's results,
//! and redoes only what an edit reaches, also when the edit is an error.
//!
//! A bake is a session that is used once. `watch` and the tools keep theirs.

mod bake;
mod documents;
mod entity_types;
mod keys;
#[cfg(feature = "mods")]
mod kit;
mod labels;
mod outputs;
mod passes;
mod preview;
mod scan;

use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::diagnostics::{Code, Diagnostic, DocumentId, Error, Problem};
use crate::import::sources::Sources;
use crate::input::budget::Budget;
use crate::input::config::Config;
use crate::input::files::Files;
use crate::model::catalog::Catalog;
use crate::output::baked::Baked;
use crate::passes::compile::Compiled;
use crate::types::Types;
use documents::Documents;
pub use preview::Preview;
use scan::Scan;

/// A project, with all that is known of it since the last bake.
pub struct Session {
    /// Started by the first bake.
    threads: Option<ThreadPool>,
    project: Project,
}

#[derive(Default)]
struct Project {
    config: Arc<Config>,
    files: Files,
    sources: Sources,
    scan: Scan,
    /// That of the records in `documents`, once there has been a bake.
    fingerprint: Option<u128>,
    documents: Documents,
    /// How many searches for a misspelt name this bake has made.
    searches: usize,
    /// By home: the last code that was generated without a fault, after what it shows of the entries.
    code: Mutex<HashMap<usize, (Vec<u8>, String)>>,
    /// What this bake has taken.
    budget: Arc<Budget>,
}

impl Config {
    /// Bakes. It writes nothing but the cache, if one is set.
    ///
    /// # Errors
    /// Every error that was found, with the warnings.
    pub fn bake(&self) -> Result<Baked, Error> {
        Session::new(self.clone()).bake()
    }
}

impl Session {
    pub fn new(config: Config) -> Self {
        Self {
            threads: None,
            project: Project {
                config: config.into(),
                ..Project::default()
            },
        }
    }

    /// A session for the tools. It flattens every document, and notes what each text meant.
    pub fn for_tools(config: Config) -> Self {
        Self::new(Config {
            only: Vec::new(),
            cache: None,
            keeps_meanings: true,
            ..config
        })
    }

    /// Takes other settings. If they are the same but for whom they tell of progress, the results
    /// are kept.
    pub fn configure(&mut self, config: Config) {
        if config == *self.project.config {
            self.project.config = config.into();
        } else {
            let files = std::mem::take(&mut self.project.files);
            *self = Self::new(config);
            self.project.files = files;
        }
    }

    /// Has bakes see these bytes in a file, which need not exist. `None` hides the file.
    pub fn lay_over(&mut self, path: &Path, bytes: Option<Vec<u8>>) {
        self.project.files.lay_over(path, bytes);
        self.project.scan.notice(path);
    }

    /// Has bakes see a file as it is on disk again.
    pub fn uncover(&mut self, path: &Path) {
        self.project.files.uncover(path);
        self.project.scan.notice(path);
    }

    /// Goes back to an earlier copy of [`files`](Self::files).
    pub fn restore_files(&mut self, earlier: Files) {
        for path in self.project.files.restore(earlier) {
            self.project.scan.notice(&path);
        }
    }

    /// Bakes the files as they are now.
    pub fn bake(&mut self) -> Result<Baked, Error> {
        let threads = match &self.threads {
            Some(threads) => threads,
            None => self.threads.insert(start_threads(&self.project.config)?),
        };
        threads.install(|| self.project.bake())
    }

    /// Runs `work` on a stack that is deep enough for whatever the last bake accepted.
    pub fn with_deep_stack<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }

    pub fn config(&self) -> &Config {
        &self.project.config
    }

    pub fn files(&self) -> &Files {
        &self.project.files
    }

    /// As of the last bake, like the methods below.
    pub fn sources(&self) -> &Sources {
        &self.project.sources
    }

    pub fn types(&self) -> &Types {
        &self.project.scan.types
    }

    pub fn catalog(&self) -> &Catalog {
        self.project.documents.catalog()
    }

    /// A flattened document with its problems. A session for the tools has all that can be read.
    pub fn compiled(&self, document: DocumentId) -> Option<(&Compiled, &[Problem])> {
        let results = &self.project.documents[document];
        Some((results.compiled.as_deref()?, &results.problems))
    }
}

/// A compiled document drops the prefabs that only it holds, and they theirs.
impl Drop for Session {
    fn drop(&mut self) {
        let documents = std::mem::take(&mut self.project.documents);
        self.with_deep_stack(|| drop(documents));
    }
}

fn start_threads(config: &Config) -> Result<ThreadPool, Error> {
    // Objects and arguments are walked by recursion, as deep as the limits allow.
    let limits = &config.limits;
    let levels = limits
        .nesting
        .saturating_add(limits.instance_depth.saturating_mul(4));
    let stack_size = (8 << 20) + 4096 * levels.min(1 << 18) as usize;
    let builder = ThreadPoolBuilder::new()
        .num_threads(config.jobs.min(256))
        .stack_size(stack_size);
    builder
        .build()
        .map_err(|cause| Diagnostic::new(Code::Io, format!("cannot start threads: {cause}")).into())
}
