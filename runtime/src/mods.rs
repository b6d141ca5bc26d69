//! Mods, which the running game bakes together with its own documents.

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use scenebake_compiler::Diagnostic;
use scenebake_compiler::mods::{Baker, KitFile, Verdict};
#[doc(inline)]
pub use scenebake_compiler::mods::{LeftOut, Mod};

use crate::data::Delivery;
use crate::reload::reload_pack;
use crate::{Error, Host, Pack, Reloaded, Stage, spawn};

/// Turns mods on and off, and knows what became of them. The generated `assets::mods()` gives one.
#[derive(Clone)]
#[must_use]
pub struct Mods {
    baker: Baker,
    /// The game's own pack, once a world was seen to have it.
    base: Option<Pack>,
    verdict: Verdict,
}

#[doc(hidden)]
pub fn mods_of_build(kit: &'static [u8]) -> Mods {
    Mods::of(KitFile::built_in(kit))
}

impl Mods {
    fn of(kit: KitFile) -> Self {
        let own: String = kit
            .name()
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            .collect();
        let cache = dirs::cache_dir().map(|folder| folder.join("scenebake").join(own));
        Self {
            baker: Baker {
                kit,
                assets: None,
                cache,
            },
            base: None,
            verdict: Verdict::default(),
        }
    }

    /// For a game without generated code, from the folder that `scenebake kit` has written.
    pub fn of_kit(folder: impl AsRef<Path>) -> Result<Self, Error> {
        KitFile::open(folder.as_ref())
            .map(Self::of)
            .map_err(|error| Error::Bake(error.to_string()))
    }

    /// Says where the game's documents are. By default that is its asset root: in its package under `cargo run`, and
    /// otherwise beside the program.
    pub fn assets(mut self, folder: impl Into<PathBuf>) -> Self {
        self.baker.assets = Some(folder.into());
        self
    }

    /// Says in which folder bakes are kept. By default that is one in the user's cache folder.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.baker.cache = Some(folder.into());
        self
    }

    /// The mods directly in a folder, in order of name. There are none if the folder is missing.
    pub fn folders_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
        scenebake_compiler::mods::folders_in(folder.as_ref())
    }

    /// Has a world use just the mods in these folders. It [reloads](Stage::reload) the game's pack, or adds it if the
    /// world has none. A mod that cannot be used is [left out](Self::left_out), which is no error.
    ///
    /// # Errors
    /// The reload is refused, or the world has no pack and the game's own documents do not bake. Nothing has changed then.
    pub fn apply<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        folders: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Reloaded, Error> {
        let folders = folders.into_iter().map(Into::into).collect();
        self.apply_with(stage, folders, &mut |_| {})
            .map(|(_, reloaded)| reloaded)
    }

    /// For an engine that starts to load files during the reload. `serve` is told beforehand which there are, and again
    /// if the reload fails.
    #[doc(hidden)]
    pub fn apply_with<H: Host>(
        &mut self,
        stage: &mut Stage<H>,
        folders: Vec<PathBuf>,
        serve: &mut dyn FnMut(&Self),
    ) -> Result<(Pack, Reloaded), Error> {
        let old = stage
            .packs()
            .iter()
            .find(|pack| pack.name() == self.baker.kit.name())
            .cloned();
        if let Some(old) = old.as_ref().filter(|old| old.mods().len() == 0) {
            self.base = Some(old.clone());
        }
        let (new, verdict) = self.bake(stage, &folders)?;
        let earlier = std::mem::replace(&mut self.verdict, verdict);
        serve(self);
        let reloaded =
            reload_pack(stage, old.as_ref().unwrap_or(&new), &new).inspect_err(|_| {
                self.verdict = earlier;
                serve(self);
            })?;
        Ok((new, reloaded))
    }

    fn bake<H: Host>(
        &self,
        stage: &mut Stage<H>,
        folders: &[PathBuf],
    ) -> Result<(Pack, Verdict), Error> {
        let base = self
            .base
            .as_ref()
            .map(|base| base.newest().unwrap_or(base.clone()));
        if let Some(base) = base.clone().filter(|_| folders.is_empty()) {
            return Ok((base, Verdict::default()));
        }
        // A mod may name one of Bevy's types that this game lacks.
        let mut open = |bytes, limits| {
            let pack = Pack::with_limits(bytes, limits)?;
            spawn::check_pack(stage, &pack)?;
            Delivery::of(stage, &pack).map(|_| pack)
        };
        let baked = self.baker.bake(folders, &mut |bytes, limits| {
            open(bytes, limits).map_err(|error: Error| error.to_string())
        });
        match (baked, base) {
            (Ok((_, verdict)), Some(base)) if verdict.on.is_empty() => Ok((base, verdict)),
            (Ok((pack, verdict)), _) => {
                self.let_watchers_rebake(&pack, &verdict);
                Ok((pack, verdict))
            }
            (Err(error), Some(base)) => Ok((base, Verdict::of_failure(folders, &error))),
            (Err(error), None) => Err(Error::Bake(error.to_string())),
        }
    }

    /// An edit of the game's documents must not turn the mods off.
    fn let_watchers_rebake(&self, pack: &Pack, verdict: &Verdict) {
        let (baker, folders) = (
            self.baker.clone(),
            Vec::from_iter(verdict.on.iter().map(|it| it.folder.clone())),
        );
        let rebake = move || {
            let baked = baker.bake(&folders, &mut |bytes, limits| {
                Pack::with_limits(bytes, limits).map_err(|error| error.to_string())
            });
            let (pack, verdict) = baked.map_err(|error| Error::Bake(error.to_string()))?;
            verdict
                .left_out
                .first()
                .map_or(Ok(pack), |first| Err(Error::Bake(first.to_string())))
        };
        pack.rebake().get_or_init(|| Arc::new(rebake));
    }

    /// The mods that are on, in the order in which they apply.
    pub fn on(&self) -> &[Mod] {
        &self.verdict.on
    }

    /// The mods that were asked for and are not on, each with why.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.verdict.left_out
    }

    /// The conflicts between the mods that are on, and their other warnings.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.verdict.warnings
    }

    /// The asset path and the place of each file that those mods add or replace, sorted.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.verdict
            .files
            .iter()
            .map(|(file, path)| (file.as_str(), path.as_path()))
    }
}

impl std::fmt::Debug for Mods {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.verdict.fmt(f)
    }
}
