//! The name rule. It first narrows a name down to a [`Selection`], which many holders may share,
//! and then picks.

use std::ops::ControlFlow;

use glam::DVec3;

use super::{Hierarchy, Scope, Visitor};
use crate::schema::NameRule;
use crate::sorting;

/// Who asks.
#[derive(Clone, Copy)]
pub enum Asker<Id> {
    /// An object.
    Holder(Id),
    /// Nobody: the search starts from the current part.
    Part(Option<Id>),
}

/// The objects that the rule leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selection<'a, Id> {
    /// Their name.
    pub name: &'a str,
    /// Where they are.
    pub scope: Scope<Id>,
    /// An object whose scene they are in, if that hides others.
    pub beside: Option<Id>,
    /// The part that they are in, if that hides others. `Some(None)` is outside all parts.
    pub part: Option<Option<Id>>,
    /// Whether only the local player's are left.
    pub local: bool,
    /// The one that never matches.
    pub except: Option<Id>,
}

/// Finds the first scope with a match, and hides what the rule hides there. `any` says whether a
/// selection has a match.
pub fn select<'a, H: Hierarchy>(
    tree: &H,
    name: &'a str,
    asker: Asker<H::Id>,
    rule: NameRule,
    any: &mut dyn FnMut(&Selection<'a, H::Id>) -> bool,
) -> Option<Selection<'a, H::Id>> {
    let mut everywhere = Selection::every(name);
    let start = match asker {
        Asker::Holder(holder) => {
            // Only a holder that could match is named, so that the others share one selection.
            if rule.skip_owner && tree.is_named(holder, everywhere.name) {
                everywhere.except = Some(holder);
            }
            let inside = Selection {
                scope: Scope::Subtree(holder),
                ..everywhere
            };
            if any(&inside) {
                return Some(inside);
            }
            if rule.inside_only {
                return None;
            }
            Some(holder)
        }
        Asker::Part(part) => part,
    };
    let scopes = start
        .into_iter()
        .flat_map(|start| scopes_around(tree, start));
    let own_scene = Selection {
        beside: start,
        ..everywhere
    };
    let mut found = scopes
        .map(|scope| Selection {
            scope,
            ..everywhere
        })
        .chain((start.is_some() && tree.has_several_scenes()).then_some(own_scene))
        .chain([everywhere])
        .find(|selection| any(selection))?;

    // Matches in the asker's own part hide those in other parts.
    let own_part = Selection {
        part: Some(start.and_then(|start| tree.part_of(start))),
        ..found
    };
    if any(&own_part) {
        found = own_part;
    }

    // The local player's hide the rest, unless distance decides.
    let local = Selection {
        local: true,
        ..found
    };
    if !rule.nearest && any(&local) {
        found = local;
    }
    Some(found)
}

/// The instances and parts around an object, innermost first.
fn scopes_around<H: Hierarchy>(tree: &H, start: H::Id) -> impl Iterator<Item = Scope<H::Id>> {
    tree.lineage(start).flat_map(move |id| {
        let instances = instances_left(tree, id).map(Scope::Instance);
        own_scope(tree, id).into_iter().chain(instances)
    })
}

/// The scope that an object is the root of.
fn own_scope<H: Hierarchy>(tree: &H, id: H::Id) -> Option<Scope<H::Id>> {
    if tree.is_instantiator(id) {
        Some(Scope::Instance(id))
    } else if tree.is_part(id) {
        Some(Scope::Subtree(id))
    } else {
        None
    }
}

/// The instantiators of the instances that made an object and that its parent is not in, innermost
/// first. A member that has left its instantiator's subtree is still in that instance.
fn instances_left<H: Hierarchy>(tree: &H, id: H::Id) -> impl Iterator<Item = H::Id> {
    let parent = tree.parent(id);
    let has_parent =
        move |root| parent.is_some_and(|parent| parent == root || tree.is_member(parent, root));
    std::iter::successors(tree.instantiator(id), move |&id| tree.instantiator(id))
        .take_while(move |&root| !has_parent(root))
}

impl<'a, Id: Copy + Eq> Selection<'a, Id> {
    /// Every object with a name.
    pub fn every(name: &'a str) -> Self {
        Self {
            name: name.trim(),
            scope: Scope::Everywhere,
            beside: None,
            part: None,
            local: false,
            except: None,
        }
    }

    /// Visits the objects that `accept` lets through, in any order.
    pub fn each<H: Hierarchy<Id = Id>>(
        &self,
        tree: &H,
        accept: &dyn Fn(Id) -> bool,
        visit: Visitor<'_, Id>,
    ) -> ControlFlow<()> {
        if self.name.is_empty() {
            return ControlFlow::Continue(());
        }
        tree.each_named(self.name, self.scope, &mut |id| {
            let is_left = Some(id) != self.except
                && (!self.local || tree.is_local(id))
                && self.beside.is_none_or(|other| tree.share_scene(id, other))
                && self.part.is_none_or(|part| tree.part_of(id) == part);
            if is_left && accept(id) {
                visit(id)
            } else {
                ControlFlow::Continue(())
            }
        })
    }

    /// Whether there is one.
    pub fn any<H: Hierarchy<Id = Id>>(&self, tree: &H, accept: &dyn Fn(Id) -> bool) -> bool {
        self.each(tree, accept, &mut |_| ControlFlow::Break(()))
            .is_break()
    }

    /// Folds over the objects, in any order.
    pub fn fold<H: Hierarchy<Id = Id>, T: Copy>(
        &self,
        tree: &H,
        accept: &dyn Fn(Id) -> bool,
        mut state: T,
        step: impl Fn(T, Id) -> T,
    ) -> T {
        let _ = self.each(tree, accept, &mut |id| {
            state = step(state, id);
            ControlFlow::Continue(())
        });
        state
    }

    /// All of them, in scene order.
    pub fn all<H: Hierarchy<Id = Id>>(&self, tree: &H, accept: &dyn Fn(Id) -> bool) -> Vec<Id> {
        let mut all = Vec::new();
        let _ = self.each(tree, accept, &mut |id| {
            all.push(id);
            ControlFlow::Continue(())
        });
        sorting::by(&mut all, |&a, &b| tree.scene_order(a, b));
        all
    }

    /// The nearest to a point, if one is given, and of those the first in scene order.
    pub fn best<H: Hierarchy<Id = Id>>(
        &self,
        tree: &H,
        accept: &dyn Fn(Id) -> bool,
        near: Option<DVec3>,
    ) -> Option<Id> {
        let best = self.fold(tree, accept, None, |best, id| {
            let distance = near.map_or(0.0, |point| tree.position(id).distance_squared(point));
            let candidate = (distance, id);
            Some(best.map_or(candidate, |best| nearer(tree, best, candidate)))
        });
        best.map(|(_, id)| id)
    }
}

/// Of two objects with their squared distances, the one that `Nearest` prefers.
pub fn nearer<H: Hierarchy>(tree: &H, a: (f64, H::Id), b: (f64, H::Id)) -> (f64, H::Id) {
    let (distance_a, id_a) = a;
    let (distance_b, id_b) = b;
    let order = distance_a
        .total_cmp(&distance_b)
        .then_with(|| tree.scene_order(id_a, id_b));
    if order.is_le() { a } else { b }
}
