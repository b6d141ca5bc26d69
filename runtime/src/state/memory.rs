//! The scenes that a world remembers.
//!
//! Invariant: each save here still has a scene that has not come back.

use scenebake_core::codec::PrefabName;

use super::Packs;
use crate::{PrefabRef, Report, Save};

/// A save of a scene with its layers.
#[derive(Clone)]
pub(crate) struct Remembered {
    pub save: Save,
    /// Those of its scenes that have not come back, each with its number.
    pub scenes: Vec<(u32, PrefabName)>,
}

impl Remembered {
    /// The number of the scene that comes from an entry.
    pub fn number_of(&self, packs: &Packs, source: PrefabRef) -> Option<u32> {
        let (number, _) = self
            .scenes
            .iter()
            .find(|(_, name)| packs.means(name, source))?;
        Some(*number)
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    /// Whether a scene that is unloaded is kept.
    pub is_on: bool,
    saves: Vec<Remembered>,
    /// What scenes have lost on their way back, until the game takes it.
    pub report: Report,
}

impl Memory {
    /// In the order in which they were left.
    pub fn all(&self) -> &[Remembered] {
        &self.saves
    }

    pub fn has(&self, packs: &Packs, source: PrefabRef) -> bool {
        self.saves
            .iter()
            .any(|kept| kept.number_of(packs, source).is_some())
    }

    /// It replaces what was remembered of its scenes.
    pub fn add(&mut self, packs: &Packs, kept: Remembered) {
        for (_, name) in &kept.scenes {
            if let Some(source) = packs.recall_source(name) {
                self.forget(packs, source.reference());
            }
        }
        self.saves
            .extend(Some(kept).filter(|kept| !kept.scenes.is_empty()));
    }

    pub fn forget(&mut self, packs: &Packs, source: PrefabRef) {
        self.retain(|name| !packs.means(name, source));
    }

    pub fn retain(&mut self, is_kept: impl Fn(&PrefabName) -> bool) {
        self.saves.retain_mut(|kept| {
            kept.scenes.retain(|(_, name)| is_kept(name));
            !kept.scenes.is_empty()
        });
    }

    pub fn replace(&mut self, saves: Vec<Remembered>) {
        self.saves = saves;
        self.retain(|_| true);
    }
}
