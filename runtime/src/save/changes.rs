//! Saves that hold only what the game did to what was baked.

use std::collections::BTreeMap;

use foldhash::HashSet;
use scenebake_core::format::{Aspects, ChangedComponent};
use scenebake_core::rules::Hierarchy;

use super::places::Places;
use super::survey::{Extent, Follower, Survey};
use crate::merge::ranked;
use crate::spawn::{Decoded, Plan};
use crate::{Error, Host, ObjectHandle, Save, SceneId, Stage};

impl<H: Host> Stage<H> {
    /// Saves what the game did to the loaded scenes, and the prefabs that it spawned as their
    /// arguments and changes. Its size follows those changes.
    ///
    /// It is loaded with the packs that the game has then, and each field that the game had not
    /// changed has the value that they give it. [`load`](Self::load) loads its scenes too.
    pub fn save_changes(&mut self) -> Result<Save, Error> {
        self.save_changes_of(&self.roots(), Survey::new(Extent::World, self.scenes()))
    }

    /// Like [`save_changes`](Self::save_changes), for one scene with its layers.
    ///
    /// It does not hold persistent objects, and loading it touches neither those nor what is in
    /// other scenes by then. An object that has left the scene is not made there again.
    ///
    /// # Errors
    /// [`Error::NestedScene`] if it was loaded under an object, whose scene its objects are in.
    pub fn save_scene_changes(&mut self, scene: SceneId) -> Result<Save, Error> {
        let loaded = &self.ledger().scenes;
        let scenes = loaded.with_layers(self.loaded_scene(scene)?);
        if loaded
            .get(scene)
            .is_some_and(|scene| scene.placement.parent.is_some())
        {
            return Err(Error::NestedScene);
        }
        let mut tops = self.roots();
        tops.retain(|&top| {
            !self.is_persistent(top)
                && self
                    .scene_of(top)
                    .is_some_and(|scene| scenes.contains(&scene))
        });
        self.save_changes_of(&tops, Survey::new(Extent::Scenes, scenes))
    }

    fn save_changes_of(
        &mut self,
        tops: &[ObjectHandle],
        mut survey: Survey,
    ) -> Result<Save, Error> {
        survey.is_changes = true;
        let mut survey = self.survey(tops, survey)?;
        for (number, (occurrence, _)) in (0..).zip(&survey.origins) {
            let mut given = self.plan_as_it_was(occurrence)?;
            // What a late reference finds depends on the moment, so whatever it has now is to count as a
            // change, even nothing. It does not find an object of its own entry, or it would not be late.
            let own = occurrence
                .rows()
                .find_map(|row| self.existing(occurrence.handle(row)));
            given.fill_lates_with(own.unwrap_or(ObjectHandle::DEAD));
            given.decode(&mut Decoded::default(), &self.host.assets())?;
            self.compare_with(&mut given, number, &survey.objects, &mut survey.followers)?;
            self.recycle(given);
        }

        let needed = self.needed_objects(&survey);
        survey.retain(&needed);
        Save::new(self.capture(survey)?)
    }

    /// Finds the changed components and properties of the objects that follow one origin.
    fn compare_with(
        &self,
        given: &mut Plan,
        origin: u32,
        objects: &Places,
        followers: &mut [Option<Follower>],
    ) -> Result<(), Error> {
        for row in given.rows() {
            let object = given.handle(row);
            let Some(follower) = objects
                .get(object)
                .and_then(|place| followers[place].as_mut())
                .filter(|follower| follower.changes.origin == Some(origin))
            else {
                continue;
            };

            let mut bases: BTreeMap<_, _> = ranked(given.take_components(row)).collect();
            for (rank, live) in ranked(self.copy_components(object)?) {
                let base = bases.remove(&rank);
                let is_changed = base
                    .as_ref()
                    .is_none_or(|base| self.is_changed(object, &**base, &*live));
                if is_changed && self.saves(live.component_type()) {
                    let changed = ChangedComponent {
                        nth: rank.nth as u32,
                        has_base: base.is_some(),
                    };
                    follower.changes.components.push(changed);
                    follower.values.extend(base.into_iter().chain([live]));
                }
            }
            for removed in bases
                .values()
                .filter(|base| self.saves(base.component_type()))
            {
                follower
                    .changes
                    .removed
                    .push(removed.type_name().to_owned());
            }
            follower.changes.removed.sort();

            if let Some(instance) = self.instantiating(object) {
                let given = given.properties(row).unwrap_or_default();
                follower.properties = instance.properties()?;
                follower
                    .properties
                    .retain(|property| !given.contains(property));
            }
        }
        Ok(())
    }

    /// The objects that the game has made or changed, with the ancestors and the neighbours that say
    /// where those are.
    fn needed_objects(&self, survey: &Survey) -> HashSet<ObjectHandle> {
        let mut changed = Vec::new();
        for siblings in self.families(survey.objects.all()).into_values() {
            let mut follows_displaced = false;
            for object in siblings {
                let follower = survey.follower(object);
                if follows_displaced
                    || follower.is_none_or(|follower| self.has_state(object, follower))
                {
                    changed.push(object);
                }
                follows_displaced =
                    follower.is_none_or(|follower| follower.changes.aspects.has(Aspects::ORDER));
            }
        }

        let mut needed = HashSet::default();
        for object in changed {
            for above in self.live().lineage(object) {
                if !needed.insert(above) {
                    break;
                }
            }
        }
        needed
    }

    fn has_state(&self, object: ObjectHandle, follower: &Follower) -> bool {
        let details = self.details(object).expect("it is alive");
        follower.is_stray
            || follower.is_remnant
            || !follower.changes.is_empty()
            || !follower.properties.is_empty()
            || details.owner.is_some()
            || details.prefab_type.is_some()
    }
}
