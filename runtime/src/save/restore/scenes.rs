//! Works out which scenes of the world stand for those of a save.

use foldhash::{HashMap, HashSet};
use scenebake_core::format::{SavedScene, Scope, Snapshot};

use super::{Mode, Request};
use crate::state::{Ledger, Scene};
use crate::{Host, Placement, Save, SceneId, Stage};

/// The scenes that a restore works on.
#[derive(Default)]
pub(super) struct SceneMatch {
    /// The scene that stands for each saved one, unless the world has none and gets none.
    pub by_number: Vec<Option<SceneId>>,
    /// Those of them that have to be added.
    pub new: HashMap<SceneId, Scene>,
    all: HashSet<SceneId>,
}

impl SceneMatch {
    pub fn of(ledger: &mut Ledger, snapshot: &Snapshot, request: Request<'_>) -> Self {
        let head = &snapshot.head;
        let mut scenes = Self::default();
        for (number, saved) in (0..).zip(&head.scenes) {
            if request.left_out.contains(&number) {
                scenes.by_number.push(None);
                continue;
            }
            let loaded = scenes
                .find_loaded(ledger, saved)
                .filter(|_| !request.replaces_scenes());
            // A part brings no scenes along, and applying a save brings back no level.
            let is_brought =
                head.scope != Scope::Part && (request.mode == Mode::Load || saved.source.is_none());
            if loaded.is_some() || !is_brought {
                scenes.push(loaded);
                continue;
            }

            let id = ledger.scenes.new_id();
            let source = saved
                .source
                .as_ref()
                .and_then(|source| ledger.packs.recall_source(source));
            let placement = request
                .placement()
                .unwrap_or(saved.frame.map_or(Placement::default(), Placement::from));
            scenes.push_new(match source.filter(|source| source.is_scene()) {
                Some(source) => Scene::of(id, source, placement),
                None => Scene::empty(id, &saved.name),
            });
        }
        scenes
    }

    fn find_loaded(&self, ledger: &Ledger, saved: &SavedScene) -> Option<SceneId> {
        let is_free = |id: &SceneId| !self.all.contains(id);
        let source = saved
            .source
            .as_ref()
            .and_then(|source| ledger.packs.recall_source(source));
        if let Some(source) = source.filter(|source| source.is_scene()) {
            return ledger
                .scenes
                .with_source(source.reference())
                .filter(is_free);
        }
        let namesakes = ledger
            .scenes
            .all()
            .filter(|scene| scene.source.is_none() && scene.name == saved.name);
        namesakes.map(|scene| scene.id).find(is_free)
    }

    /// Returns its number.
    pub fn push(&mut self, scene: Option<SceneId>) -> u32 {
        self.all.extend(scene);
        self.by_number.push(scene);
        self.by_number.len() as u32 - 1
    }

    /// Like [`push`](Self::push), for one that has to be added.
    pub fn push_new(&mut self, scene: Scene) -> u32 {
        let id = scene.id;
        self.new.insert(id, scene);
        self.push(Some(id))
    }

    pub fn contains(&self, scene: Option<SceneId>) -> bool {
        scene.is_some_and(|scene| self.all.contains(&scene))
    }

    pub fn add_to(&mut self, ledger: &mut Ledger) {
        for id in self.by_number.iter().flatten() {
            if let Some(scene) = self.new.remove(id) {
                ledger.scenes.add(scene);
            }
        }
    }
}

impl Request<'_> {
    /// Where the game wants scenes that come back. They go under their parent when they are complete.
    pub(super) fn placement(&self) -> Option<Placement> {
        let mut placement = self.arrival?.load.placement;
        placement.parent = None;
        Some(placement)
    }
}

/// The numbers of a scene's saved layers that have stayed while it was away, and are further on by now.
pub(super) fn outliving_layers<H: Host>(stage: &Stage<H>, save: &Save) -> Vec<u32> {
    let ledger = stage.ledger();
    let has_outlived = |layer: SceneId, scene| {
        ledger
            .scenes
            .get(layer)
            .filter(|_| ledger.scenes.get(scene).is_none())
    };
    let mut numbers = Vec::new();
    let mut mark = None;
    for saved in &ledger.saving.layers {
        if let Some(source) = has_outlived(saved.layer, saved.scene).and_then(|layer| layer.source)
            && *mark.get_or_insert_with(|| save.mark()) == saved.mark
        {
            numbers.extend(
                save.sources()
                    .filter(|(_, name)| ledger.packs.means(name, source))
                    .map(|(number, _)| number),
            );
        }
    }
    numbers
}
