//! What a path or a name means. The compiler, the tools and every world answer through this code.

pub mod decide;
pub mod names;
pub mod path;

use std::ops::ControlFlow;

use glam::DVec3;

/// Where to look for objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope<Id> {
    /// An object and its descendants.
    Subtree(Id),
    /// An instantiator's subtree, and the members of its instance wherever they are now.
    Instance(Id),
    /// All objects.
    Everywhere,
}

/// Receives objects until it breaks.
pub type Visitor<'a, Id> = &'a mut dyn FnMut(Id) -> ControlFlow<()>;

/// A tree of named objects.
pub trait Hierarchy {
    /// Names an object.
    type Id: Copy + Eq;

    /// An object's parent.
    fn parent(&self, id: Self::Id) -> Option<Self::Id>;
    /// Whether an object has a name, which is trimmed.
    fn is_named(&self, id: Self::Id, name: &str) -> bool;
    /// The object with a global key.
    fn by_key(&self, key: &str) -> Option<Self::Id>;
    /// Whether an object's subtree is a part.
    fn is_part(&self, id: Self::Id) -> bool;
    /// Whether an object is the root of an instance.
    fn is_instantiator(&self, id: Self::Id) -> bool;
    /// The instantiator of the innermost instance that made an object.
    fn instantiator(&self, id: Self::Id) -> Option<Self::Id>;
    /// Orders siblings.
    fn rank(&self, id: Self::Id) -> u64;
    /// Where an object is in the world.
    fn position(&self, id: Self::Id) -> DVec3;
    /// Visits the objects in `scope` that have a name, each once, in any order.
    fn each_named(
        &self,
        name: &str,
        scope: Scope<Self::Id>,
        visit: Visitor<'_, Self::Id>,
    ) -> ControlFlow<()>;

    /// Whether an object belongs to this machine's player.
    fn is_local(&self, _id: Self::Id) -> bool {
        false
    }

    /// Whether its objects may be in scenes that have nothing to do with each other.
    fn has_several_scenes(&self) -> bool {
        false
    }

    /// Whether two objects are in one scene, counting that with its layers.
    fn share_scene(&self, _a: Self::Id, _b: Self::Id) -> bool {
        true
    }

    /// An object, then its parent, and so on.
    fn lineage(&self, id: Self::Id) -> impl Iterator<Item = Self::Id> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    /// How many ancestors an object has.
    fn depth(&self, id: Self::Id) -> usize {
        self.lineage(id).count() - 1
    }

    /// The innermost part that an object is in.
    fn part_of(&self, id: Self::Id) -> Option<Self::Id> {
        self.lineage(id).find(|&id| self.is_part(id))
    }

    /// Whether an instance, or one nested in it, made an object.
    fn is_member(&self, id: Self::Id, instantiator: Self::Id) -> bool {
        std::iter::successors(self.instantiator(id), |&id| self.instantiator(id))
            .any(|id| id == instantiator)
    }

    /// Whether an object is in a scope.
    fn is_within(&self, id: Self::Id, scope: Scope<Self::Id>) -> bool {
        match scope {
            Scope::Subtree(root) => self.lineage(id).any(|id| id == root),
            Scope::Instance(root) => {
                self.lineage(id).any(|id| id == root) || self.is_member(id, root)
            }
            Scope::Everywhere => true,
        }
    }

    /// Compares two objects by scene order: depth-first, parent first.
    fn scene_order(&self, a: Self::Id, b: Self::Id) -> std::cmp::Ordering {
        let depth_a = self.depth(a);
        let depth_b = self.depth(b);
        let level = depth_a.min(depth_b);
        let pairs = self
            .lineage(a)
            .skip(depth_a - level)
            .zip(self.lineage(b).skip(depth_b - level));
        // The last pair that differs are siblings. Without one, an object is above the other.
        match pairs.take_while(|(a, b)| a != b).last() {
            Some((a, b)) => self.rank(a).cmp(&self.rank(b)),
            None => depth_a.cmp(&depth_b),
        }
    }
}

/// The ways to search for objects.
#[derive(crate::SceneValue, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Search {
    /// By path.
    Path,
    /// The one object that the name rule leaves.
    Name,
    /// The first that it leaves.
    First,
    /// The nearest that it leaves.
    Nearest,
    /// All that it leaves.
    All,
    /// Every object with the name.
    Every,
}

impl Search {
    /// Whether it finds a list.
    pub fn is_list(self) -> bool {
        matches!(self, Self::All | Self::Every)
    }

    /// The reference as an author writes it; a path stands bare.
    pub fn spell(self, text: &str) -> String {
        if self == Self::Path {
            text.to_owned()
        } else {
            format!("{self:?}({text:?})")
        }
    }
}
