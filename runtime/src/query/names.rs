//! Finding objects by path and by name.

use scenebake_core::glam::{DVec3, Vec3};
use scenebake_core::rules::Hierarchy;
use scenebake_core::rules::names::{self, Asker, Selection};
use scenebake_core::rules::path::Path;
use scenebake_core::schema::NameRule;

use crate::registry::Registration;
use crate::{Error, ObjectHandle, ObjectRef, SceneComponent, SceneId, Stage, View};

impl<H: View> Stage<H> {
    /// The object that a path means, from an object or from none. From none, names are looked for
    /// from the top.
    ///
    /// # Errors
    /// The path breaks the syntax, or `from` is dead.
    pub fn search(
        &self,
        from: impl Into<Option<ObjectHandle>>,
        path: &str,
    ) -> Result<Option<ObjectHandle>, Error> {
        self.search_where(from.into(), path, &|_| true)
    }

    /// Like [`search`](Self::search), but the last step sees only objects that have a `T`.
    pub fn search_with<T: SceneComponent>(
        &self,
        from: impl Into<Option<ObjectHandle>>,
        path: &str,
    ) -> Result<Option<ObjectRef<T>>, Error> {
        let found = self.search_where(from.into(), path, &|object| self.has::<T>(object))?;
        Ok(found.map(ObjectRef::new))
    }

    fn search_where(
        &self,
        from: Option<ObjectHandle>,
        path: &str,
        accept: &dyn Fn(ObjectHandle) -> bool,
    ) -> Result<Option<ObjectHandle>, Error> {
        if let Some(from) = from {
            self.alive(from)?;
        }
        let hit = Path::parse(path)?.search(&self.live(), from, accept);
        Ok(hit.ok().map(|hit| hit.target))
    }

    /// Starts a lookup by the name rule, as in `world.named("Hint").from(lever).find()`.
    pub fn named<'a>(&'a self, name: &'a str) -> NameSearch<'a, H> {
        NameSearch {
            stage: self,
            name,
            holder: None,
            rule: NameRule::default(),
            point: None,
            component: None,
            filter: None,
            scene: None,
            prefers_local: true,
        }
    }

    /// Whether an object answers to a name: trimmed, exact, and not empty.
    pub fn is_named(&self, object: impl Into<ObjectHandle>, name: &str) -> bool {
        !name.trim().is_empty()
            && self
                .existing(object)
                .is_some_and(|object| self.live().is_named(object, name.trim()))
    }

    /// Whether an object's subtree is a part of the scene, such as a minigame.
    pub fn is_part(&self, object: impl Into<ObjectHandle>) -> bool {
        self.details(object).is_some_and(|details| details.part)
    }

    /// The innermost part that an object is in.
    pub fn part_of(&self, object: impl Into<ObjectHandle>) -> Option<ObjectHandle> {
        self.live().part_of(self.existing(object)?)
    }

    /// The part that a lookup without a holder starts from.
    pub fn current_part(&self) -> Option<ObjectHandle> {
        self.ledger()
            .viewpoint
            .current_part
            .filter(|&part| self.is_part(part))
    }

    /// This machine's player.
    pub fn local_player(&self) -> Option<u32> {
        self.ledger().viewpoint.local_player
    }

    /// The player who owns an object, or else its nearest ancestor that has an owner.
    pub fn owner(&self, object: impl Into<ObjectHandle>) -> Option<u32> {
        self.live().owner(self.existing(object)?)
    }
}

/// A lookup by the name rule: the holder's subtree, then each instance or part around it, then its
/// scene with the layers of that, then everything.
///
/// [`find`](Self::find), [`resolve`](Self::resolve) and [`count`](Self::count) allocate nothing
/// once they have run. A [`World`](crate::World) has an index; in an engine they look at every name,
/// unless the game has [turned one on](Stage::index_names).
#[must_use]
pub struct NameSearch<'a, H> {
    stage: &'a Stage<H>,
    name: &'a str,
    holder: Option<ObjectHandle>,
    rule: NameRule,
    point: Option<DVec3>,
    component: Option<&'static Registration>,
    filter: Option<&'a dyn Fn(ObjectHandle) -> bool>,
    scene: Option<SceneId>,
    prefers_local: bool,
}

impl<'a, H: View> NameSearch<'a, H> {
    /// Looks from the object that holds the name. A dead one finds nothing.
    pub fn from(self, holder: impl Into<ObjectHandle>) -> Self {
        Self {
            holder: Some(holder.into()),
            ..self
        }
    }

    /// Never finds the holder itself.
    pub fn skip_owner(mut self) -> Self {
        self.rule.skip_owner = true;
        self
    }

    /// Looks in the holder's subtree only.
    pub fn inside_only(mut self) -> Self {
        self.rule.inside_only = true;
        self
    }

    /// Makes [`find`](Self::find) take the match nearest to the holder, whichever player owns it.
    pub fn nearest(mut self) -> Self {
        self.rule.nearest = true;
        self
    }

    /// Like [`nearest`](Self::nearest), to a point in the world.
    pub fn nearest_to(self, point: Vec3) -> Self {
        Self {
            point: Some(point.as_dvec3()),
            ..self.nearest()
        }
    }

    /// Sees only objects that have a `T`.
    pub fn having<T: SceneComponent>(self) -> Self {
        Self {
            component: Some(T::registration()),
            ..self
        }
    }

    /// Sees only the objects of one scene and its layers.
    pub fn in_scene(self, scene: SceneId) -> Self {
        Self {
            scene: Some(scene),
            ..self
        }
    }

    /// Does not prefer the local player's objects, so that every machine finds the same.
    pub fn ignoring_local_player(self) -> Self {
        Self {
            prefers_local: false,
            ..self
        }
    }

    /// Sees only objects that `filter` accepts.
    pub fn matching(self, filter: &'a dyn Fn(ObjectHandle) -> bool) -> Self {
        Self {
            filter: Some(filter),
            ..self
        }
    }

    /// Of what the rule leaves, the first in scene order, or the nearest.
    pub fn find(&self) -> Option<ObjectHandle> {
        let live = self.stage.live();
        let selection = self.select()?;
        let point = match (self.point, self.holder) {
            (None, Some(holder)) if self.rule.nearest => Some(live.position(holder)),
            (point, _) => point,
        };
        selection.best(&live, &|object| self.accepts(object), point)
    }

    /// All that the rule leaves, in scene order.
    pub fn all(&self) -> Vec<ObjectHandle> {
        let Some(selection) = self.select() else {
            return Vec::new();
        };
        selection.all(&self.stage.live(), &|object| self.accepts(object))
    }

    /// All that the rule leaves if that is more than one, and else nothing.
    pub fn ambiguous(&self) -> Vec<ObjectHandle> {
        let all = self.all();
        if all.len() > 1 { all } else { Vec::new() }
    }

    /// The object that the rule leaves, if it leaves exactly one.
    pub fn resolve(&self) -> Option<ObjectHandle> {
        let tally = |(count, _), object| (count + 1, Some(object));
        let (count, last) = self.select()?.fold(
            &self.stage.live(),
            &|object| self.accepts(object),
            (0usize, None),
            tally,
        );
        if count == 1 { last } else { None }
    }

    /// Every object with the name, wherever it is, in scene order.
    pub fn every(&self) -> Vec<ObjectHandle> {
        self.everywhere()
            .all(&self.stage.live(), &|object| self.accepts(object))
    }

    /// How many objects [`every`](Self::every) gives.
    pub fn count(&self) -> usize {
        self.everywhere().fold(
            &self.stage.live(),
            &|object| self.accepts(object),
            0,
            |count, _| count + 1,
        )
    }

    fn everywhere(&self) -> Selection<'a, ObjectHandle> {
        Selection {
            except: if self.rule.skip_owner {
                self.holder
            } else {
                None
            },
            ..Selection::every(self.name)
        }
    }

    fn accepts(&self, object: ObjectHandle) -> bool {
        self.component
            .is_none_or(|component| self.stage.host.has(object, component))
            && self.scene.is_none_or(|scene| self.is_in(scene, object))
            && self.filter.is_none_or(|filter| filter(object))
    }

    fn is_in(&self, scene: SceneId, object: ObjectHandle) -> bool {
        let scenes = &self.stage.ledger().scenes;
        let own = self.stage.scene_of(object).and_then(|own| scenes.get(own));
        scenes
            .get(scene)
            .zip(own)
            .is_some_and(|(scene, own)| scene.includes(own))
    }

    fn select(&self) -> Option<Selection<'a, ObjectHandle>> {
        let live = self.stage.live();
        let origin = match self.holder {
            Some(holder) => Asker::Holder(self.stage.existing(holder)?),
            None => Asker::Part(self.stage.current_part()),
        };
        let has_players = self.prefers_local && self.stage.local_player().is_some();
        // Without a local player, the steps that want that player's objects need no search.
        let mut any = |step: &Selection<'a, _>| {
            (has_players || !step.local) && step.any(&live, &|object| self.accepts(object))
        };
        names::select(&live, self.name, origin, self.rule, &mut any)
    }
}
