//! The bake of a running game, which leaves out the mods that fail.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use scenebake_core::{Limits, SceneValue};

use super::manifest::Manifest;
use super::{KitFile, MANIFEST, Mod, order, remembered};
use crate::diagnostics::{Code, Diagnostic, screenful};
use crate::session::Session;
use crate::{Config, Error};

/// A mod that was asked for, and is not on.
#[derive(SceneValue, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its name, or that of its folder if its `mod.ron` cannot be read.
    pub name: String,
    /// As it was asked for.
    pub folder: PathBuf,
    /// Its first errors.
    pub why: Vec<Diagnostic>,
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the mod `{}` is left out", self.name)?;
        self.why.iter().try_for_each(|error| write!(f, "\n{error}"))
    }
}

/// What has become of a list of mods.
#[derive(SceneValue, Clone, Debug, Default)]
pub struct Verdict {
    pub on: Vec<Mod>,
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<Diagnostic>,
    /// The asset path and the place of each file that a mod adds or replaces, sorted.
    pub files: Vec<(String, PathBuf)>,
}

impl Verdict {
    /// That of any mods if the game's own documents do not bake.
    pub fn of_failure(folders: &[PathBuf], error: &Error) -> Self {
        let left_out = folders
            .iter()
            .map(|folder| LeftOut::in_folder(folder, errors_of(error)));
        Self {
            left_out: left_out.collect(),
            ..Self::default()
        }
    }
}

impl LeftOut {
    pub(super) fn in_folder(folder: &std::path::Path, why: Vec<Diagnostic>) -> Self {
        let name = folder.file_name().unwrap_or_default().display().to_string();
        Self {
            name,
            folder: folder.to_owned(),
            why,
        }
    }
}

#[derive(Clone)]
pub struct Baker {
    pub kit: KitFile,
    /// Takes the place of the usual asset root.
    pub assets: Option<PathBuf>,
    /// A folder.
    pub cache: Option<PathBuf>,
}

/// Opens a pack, or says why the game cannot use it.
type Open<'o, T> = &'o mut dyn FnMut(Vec<u8>, Limits) -> Result<T, String>;

impl Baker {
    /// Fails only if the game's own documents do.
    pub fn bake<T>(&self, folders: &[PathBuf], open: Open<'_, T>) -> Result<(T, Verdict), Error> {
        let memory = remembered::Memory::of(self, folders);
        if let Some((pack, limits, verdict)) = memory.recall()
            && let Ok(opened) = open(pack, limits)
        {
            return Ok((opened, verdict));
        }

        let started = SystemTime::now();
        let mut config = self.kit.config(self.assets.as_deref())?;
        config.cache = self
            .cache
            .as_ref()
            .map(|folder| folder.join("entries.cache"));
        let mut trials = Trials {
            session: Session::new(config.clone()),
            config,
            open,
            inputs: BTreeSet::new(),
        };
        let (opened, pack, verdict) = trials.leave_out_what_fails(folders)?;
        // A game in development reads documents that are newer than its kit.
        if !trials.config.develops {
            trials
                .inputs
                .retain(|input| !input.starts_with(&trials.config.assets));
            trials
                .inputs
                .extend(folders.iter().map(|folder| folder.join(MANIFEST)));
            memory.keep(pack, trials.config.limits, &verdict, trials.inputs, started);
        }
        Ok((opened, verdict))
    }
}

struct Trials<'o, T> {
    config: Config,
    session: Session,
    open: Open<'o, T>,
    /// What any of the bakes has read.
    inputs: BTreeSet<PathBuf>,
}

impl<T> Trials<'_, T> {
    fn leave_out_what_fails(
        &mut self,
        folders: &[PathBuf],
    ) -> Result<(T, Vec<u8>, Verdict), Error> {
        let (mut failed, mut unique) = (Vec::new(), Vec::new());
        for folder in folders {
            if !unique.contains(folder) {
                unique.push(folder.clone());
            }
        }
        let manifests = Manifest::read_all(&unique, &mut failed);
        loop {
            // What a failed mod has kept out by a conflict may be on now.
            let mut left_out = failed.clone();
            let mods = order::arrange(&manifests, &self.config.version, &mut left_out);
            match self.try_with(&mods) {
                Ok((opened, pack, warnings)) => {
                    let files = self.session.sources().roots.in_mods.iter();
                    let files = files
                        .map(|(name, (path, _))| (name.clone(), path.clone()))
                        .collect();
                    let on = mods.iter().map(|it| Mod::clone(it)).collect();
                    return Ok((
                        opened,
                        pack,
                        Verdict {
                            on,
                            left_out,
                            warnings,
                            files,
                        },
                    ));
                }
                Err(error) => failed.push(self.blame(&mods, error)?),
            }
        }
    }

    /// The opened pack, its bytes and the warnings.
    fn try_with(&mut self, mods: &[Arc<Mod>]) -> Result<(T, Vec<u8>, Vec<Diagnostic>), Error> {
        self.config.mods = mods.to_vec();
        self.session.configure(self.config.clone());
        let baked = self
            .session
            .bake()
            .inspect_err(|error| self.inputs.extend(error.inputs.iter().cloned()))?;
        self.inputs.extend(baked.inputs);
        let opened = (self.open)(baked.pack.clone(), self.config.limits)
            .map_err(|why| Diagnostic::new(Code::Engine, why))?;
        Ok((opened, baked.pack, baked.warnings))
    }

    /// The first mod with an error in its own files, or else the one from which on the bake fails.
    fn blame(&mut self, mods: &[Arc<Mod>], mut error: Error) -> Result<LeftOut, Error> {
        error.diagnostics.retain(|it| !it.code.is_warning());
        for suspect in mods {
            let is_its = |error: &Diagnostic| {
                error
                    .location
                    .as_ref()
                    .and_then(|at| self.config.mod_at(at))
                    == Some(suspect)
            };
            if error.diagnostics.iter().any(is_its) {
                error.diagnostics.retain(is_its);
                return Ok(left_out(suspect, &error));
            }
        }
        // The first `failing` mods fail together. Fewer than `fewest` do not.
        let (mut fewest, mut failing) = (0, mods.len());
        while fewest < failing {
            let middle = fewest.midpoint(failing);
            match self.try_with(&mods[..middle]) {
                Ok(_) => fewest = middle + 1,
                Err(earlier) => (failing, error) = (middle, earlier),
            }
        }
        match mods[..failing].last() {
            Some(culprit) => Ok(left_out(culprit, &error)),
            None => Err(error),
        }
    }
}

fn left_out(culprit: &Mod, error: &Error) -> LeftOut {
    LeftOut {
        name: culprit.name.clone(),
        folder: culprit.folder.clone(),
        why: errors_of(error),
    }
}

fn errors_of(error: &Error) -> Vec<Diagnostic> {
    let (shown, _) = screenful(&error.diagnostics);
    shown
        .into_iter()
        .filter(|it| !it.code.is_warning())
        .cloned()
        .collect()
}
