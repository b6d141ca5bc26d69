//! The three-way merge, as the manual states it.

use std::collections::{BTreeMap, BTreeSet};

use scenebake::{Guid, Report};

use crate::source::Given;
use crate::state::{Component, Object, State};

pub struct Merge<'a> {
    pub base: &'a State,
    pub source: &'a Given,
    pub game: &'a State,
    /// Whether the game wins where both have changed something.
    pub is_save: bool,
    /// Whether each of the game's components counts as changed, in every field.
    pub has_whole_components: bool,
}

/// Where an object goes.
struct Place {
    parent: Option<Guid>,
    is_away: bool,
    /// `None` if one side has moved it and the other has given it a parent. Tests of their own
    /// cover that.
    x: Option<i32>,
}

impl<'a> Merge<'a> {
    pub fn of_save(
        base: &'a State,
        source: &'a Given,
        game: &'a State,
        has_whole_components: bool,
    ) -> Self {
        Self {
            base,
            source,
            game,
            is_save: true,
            has_whole_components,
        }
    }

    /// Checks the world that a merge has left, and its report.
    pub fn check(&self, world: &State, report: &Report) -> Result<(), String> {
        let existing = self.existing();
        if world.guids() != existing {
            return Err(format!("these should exist: {existing:?}"));
        }
        let mut expected = State::default();
        for actual in &world.objects {
            let place = self.place(actual.guid, &existing, world);
            let x = place.x.unwrap_or(actual.x);
            expected.objects.push(Object {
                parent: place.parent,
                is_away: place.is_away && place.parent.is_none(),
                x,
                ..self.fields(actual.guid)
            });
        }
        let mut expected = expected.with_keys_of(&existing);

        // The two sides may have put objects under each other.
        let is_tangled = existing
            .iter()
            .any(|&guid| expected.lineage(guid).len() > existing.len());
        if is_tangled && report.is_empty() {
            return Err("a cycle should be reported".to_owned());
        }
        for (expected, actual) in expected.objects.iter_mut().zip(&world.objects) {
            if is_tangled {
                (expected.parent, expected.is_away, expected.x) =
                    (actual.parent, actual.is_away, actual.x);
            }
            if expected != actual {
                return Err(format!("expected {expected:?}\nfound {actual:?}"));
            }
        }
        if !is_tangled {
            self.check_order(world)?;
        }
        self.check_report(world, report)
    }

    fn existing(&self) -> BTreeSet<Guid> {
        let mut existing = self.game.guids();
        existing.retain(|&guid| self.source.state.has(guid) || !self.base.has(guid));
        for added in self
            .source
            .state
            .objects
            .iter()
            .filter(|object| !self.base.has(object.guid))
        {
            let has_parent = added
                .parent
                .is_some_and(|parent| existing.contains(&parent));
            let instantiator = self.source.instantiators.get(&added.guid);
            if has_parent || instantiator.is_none_or(|root| existing.contains(root)) {
                existing.insert(added.guid);
            }
        }
        existing
    }

    /// The base, the side that gives way and the side that wins.
    fn sides(&self) -> [&State; 3] {
        if self.is_save {
            [self.base, &self.source.state, self.game]
        } else {
            [self.base, self.game, &self.source.state]
        }
    }

    fn fields(&self, guid: Guid) -> Object {
        let [Some(base), Some(weak), Some(strong)] = self.sides().map(|side| side.get(guid)) else {
            let [_, weak, strong] = self.sides();
            return strong.get(guid).or(weak.get(guid)).unwrap().clone();
        };
        let mut components = BTreeMap::new();
        for &name in weak.components.keys().chain(strong.components.keys()) {
            let merged = self.component([base, weak, strong].map(|side| side.components.get(name)));
            components.extend(merged.map(|merged| (name, merged)));
        }
        Object {
            name: pick([base, weak, strong].map(|side| side.name.clone())),
            tag: pick([base, weak, strong].map(|side| side.tag.clone())),
            active: pick([base, weak, strong].map(|side| side.active)),
            components,
            ..strong.clone()
        }
    }

    fn component(&self, sides: [Option<&Component>; 3]) -> Option<Component> {
        match sides {
            [_, _, Some(strong)] if self.has_whole_components => Some(strong.clone()),
            [Some(_), None, _] | [Some(_), _, None] => None,
            [
                Some(Component::Numbers(base)),
                Some(Component::Numbers(weak)),
                Some(Component::Numbers(strong)),
            ] => {
                Some(Component::Numbers([0, 1].map(|field| {
                    pick([base[field], weak[field], strong[field]])
                })))
            }
            _ => pick(sides).cloned(),
        }
    }

    fn place(&self, guid: Guid, existing: &BTreeSet<Guid>, world: &State) -> Place {
        let [base, weak, strong] = self.sides();
        let (side, x) = match [base, weak, strong].map(|side| side.get(guid)) {
            [Some(was), Some(weaker), Some(stronger)] => {
                let has_left =
                    |object: &Object| object.parent != was.parent || object.is_away != was.is_away;
                // If the new parent has gone to the same scene, it may go under that or stay on top.
                let has_both = |object: &Object| {
                    let mut ancestors = weak.lineage(guid).into_iter().skip(1);
                    let parent = ancestors.find(|ancestor| existing.contains(&ancestor.guid));
                    parent.is_some_and(|parent| {
                        world.is_away(parent.guid) == object.is_away
                            && world.get(guid).unwrap().parent.is_some()
                    })
                };
                if stronger.parent != was.parent {
                    let is_untouched = weaker.x == was.x && weaker.parent == was.parent;
                    (strong, (self.is_save || is_untouched).then_some(stronger.x))
                } else if weaker.parent != was.parent && (!has_left(stronger) || has_both(stronger))
                {
                    (weak, (stronger.x == was.x).then_some(weaker.x))
                } else if weaker.parent != was.parent {
                    (strong, None)
                } else {
                    // The side that has kept the parent, if one has not, says where that was.
                    let has_kept = |side: &State| was.parent.is_none_or(|parent| side.has(parent));
                    let side = if has_left(stronger) || !has_kept(weak) {
                        strong
                    } else {
                        weak
                    };
                    (side, Some(pick([was.x, weaker.x, stronger.x])))
                }
            }
            [_, _, Some(only)] => (strong, Some(only.x)),
            [_, only, _] => (weak, Some(only.unwrap().x)),
        };

        // A prefab has no scene of its own, so what is left of a spawn stays where the game has it.
        let top = side.lineage(guid).last().unwrap().guid;
        let has_outlived_origin = std::ptr::eq(side, &self.source.state)
            && self.source.spawns.contains(&top)
            && self.game.has(guid);
        let mut place = Place {
            parent: None,
            is_away: if has_outlived_origin { self.game } else { side }.is_away(guid),
            x,
        };
        for ancestor in side.lineage(guid).into_iter().skip(1) {
            if existing.contains(&ancestor.guid) {
                place.parent = Some(ancestor.guid);
                break;
            }
            place.x = place.x.map(|x| x + ancestor.x);
        }
        place
    }

    /// Where one side has left the order of some siblings alone, they are in that of the other.
    fn check_order(&self, world: &State) -> Result<(), String> {
        let [base, weak, strong] = self.sides();
        for parent in world.guids().into_iter().map(Some).chain([None]) {
            let family = |side: &State, other: &State| {
                let mut children = side.children(parent);
                children.retain(|child| other.children(parent).contains(child));
                children
            };
            for (quiet, deciding) in [(weak, strong), (strong, weak)] {
                let unordered = self.unordered(parent, quiet, deciding, world);
                let [mut expected, mut found] = [family(deciding, world), family(world, deciding)];
                expected.retain(|child| !unordered.contains(child));
                found.retain(|child| !unordered.contains(child));
                if family(quiet, base) == family(base, quiet) && found != expected {
                    return Err(format!(
                        "under {parent:?}, the order should be {expected:?}"
                    ));
                }
            }
        }
        Ok(())
    }

    /// The children whose order is not the deciding side's to say.
    fn unordered(
        &self,
        parent: Option<Guid>,
        quiet: &State,
        deciding: &State,
        world: &State,
    ) -> Vec<Guid> {
        let mut children = deciding.children(parent);
        let parent_in = |side: &State, child| side.get(child).map(|object| object.parent);
        let mut unordered = children.clone();
        unordered.retain(|&child| parent_in(quiet, child) != parent_in(self.base, child));

        if std::ptr::eq(deciding, &self.source.state) {
            unordered.extend(&self.source.spawns);
        } else if self.is_save && !self.has_whole_components {
            // A save of changes knows an object's place by the sibling after it.
            let is_regrouped = |child| parent_in(quiet, child) != parent_in(self.base, child);
            let last_gone = children.iter().rposition(|&child| {
                parent_in(world, child) != Some(parent)
                    || (self.base.has(child) && is_regrouped(child))
            });
            children.truncate(last_gone.unwrap_or_default());
            unordered.extend(children);
        }
        unordered
    }

    /// Each change of the game's is in the world, or its object is in the report.
    fn check_report(&self, world: &State, report: &Report) -> Result<(), String> {
        for played in &self.game.objects {
            let Some(was) = self.base.get(played.guid) else {
                continue;
            };
            let is = world.get(played.guid);
            let is_lost = |part: &dyn Fn(&Object) -> String| {
                part(played) != part(was) && is.map(part) != Some(part(played))
            };
            let mut has_loss =
                is_lost(&|object| object.name.clone()) || is_lost(&|object| object.tag.clone());
            for (name, field) in [("Stats", 0), ("Stats", 1), ("Glow", 0), ("Glow", 1)] {
                let number = |object: &Object| match object.components.get(name) {
                    Some(Component::Numbers(numbers)) => numbers[field].to_string(),
                    _ => String::new(),
                };
                has_loss |= is_lost(&number);
            }
            if has_loss
                && report
                    .losses
                    .iter()
                    .all(|loss| loss.guid != Some(played.guid))
            {
                return Err(format!("the report should have {played:?}"));
            }
        }
        Ok(())
    }
}

/// Of the base, the side that gives way and the side that wins.
fn pick<T: PartialEq>([base, weak, strong]: [T; 3]) -> T {
    if strong == base { weak } else { strong }
}
