//! Binds late references in the world as it is about to be, before anything in it changes.

use scenebake_core::format::{Fills, Late};
use scenebake_core::rules::Search;
use scenebake_core::rules::decide::{Absence, Decision, Reference, Seeker, decide};
use scenebake_core::rules::path::{Path, linked_by};

use super::Plan;
use super::future::{Future, Node};
use crate::{Error, ObjectHandle, SceneValue, View, Writer};

/// What is known of the objects that exist.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    /// Whether an object will be gone when the spawn is done.
    pub is_leaving: &'a dyn Fn(ObjectHandle) -> bool,
    /// Whether a reference, by the number of its plan, may find nothing even if it is no `Option`.
    pub may_miss: &'a dyn Fn(usize, &Late) -> bool,
}

impl Surroundings<'_> {
    pub const STABLE: Self = Self {
        is_leaving: &|_| false,
        may_miss: &|_, _| false,
    };
}

/// What a late reference finds.
enum Finding {
    One(ObjectHandle),
    List(Vec<ObjectHandle>),
    Nothing,
    /// A `Name` has so many matches.
    Ambiguous(usize),
}

/// Seeks objects that have a component, or any object if none is named.
struct Having<'s, 'a, H> {
    world: &'s Future<'a, H>,
    component: &'s str,
}

impl<'a, H: View> Seeker<'_, Future<'a, H>> for Having<'_, 'a, H> {
    fn accepts(&self, node: Node) -> bool {
        self.component.is_empty() || self.world.has(node, self.component)
    }
}

/// Finds the fill of each late reference in the plans.
pub(crate) fn bind_lates<H: View>(
    host: &H,
    plans: &mut [Plan],
    surroundings: Surroundings<'_>,
) -> Result<(), Error> {
    // Among thousands of spawns that are made again, each sees only those that have a key.
    let is_shared = |&number: &usize| {
        plans.len() > 1 && (!plans[number].is_prefab() || !plans[number].entry.keyed().is_empty())
    };
    let shared: Vec<_> = (0..plans.len()).filter(is_shared).collect();
    for number in 0..plans.len() {
        for index in 0..plans[number].entry.tables.lates.len() {
            let plan = &plans[number];
            let late = plan.entry.tables.lates[index];
            // A default is not needed if its parameter has an argument.
            let arguments = &plan.fills().arguments;
            if late
                .default_of
                .is_some_and(|parameter| arguments[parameter as usize].is_some())
            {
                continue;
            }
            let future = Future::new(host, plans, number, &shared, surroundings.is_leaving);
            let mut outcome = search(&future, number, &late)?;
            if let (Finding::Nothing, Some(target)) =
                (&outcome, linked_by(plan.entry.text(late.text)))
                && let Some(waiting) = host.ledger().awaited.waiting_for(target)
            {
                outcome = Finding::One(waiting);
            }
            if let Some(matches) = failure(&late, &outcome)
                && !(surroundings.may_miss)(number, &late)
            {
                let holder = plan.name(late.holder).to_string();
                let reference = late.search.spell(plan.entry.text(late.text));
                return Err(Error::unresolved(
                    plan.entry.name.clone(),
                    holder,
                    reference,
                    matches,
                ));
            }
            put_fill(&mut plans[number].buffers.fills, index, &late, outcome);
        }
    }
    Ok(())
}

impl Plan {
    /// Has each late reference find the object that `target` gives for its number, if it gives one.
    pub(crate) fn fill_lates_with(
        &mut self,
        target: impl Fn(usize, &Late) -> Option<ObjectHandle>,
    ) {
        for (index, late) in self.entry.tables.lates.iter().enumerate() {
            let outcome = match target(index, late) {
                Some(object) if late.search.is_list() => Finding::List(vec![object]),
                Some(object) => Finding::One(object),
                None => Finding::Nothing,
            };
            put_fill(&mut self.buffers.fills, index, late, outcome);
        }
    }

    /// Has each late reference find nothing.
    pub(crate) fn unbind_lates(&mut self) {
        self.fill_lates_with(|_, _| None);
    }
}

fn search<H: View>(future: &Future<'_, H>, plan: usize, late: &Late) -> Result<Finding, Error> {
    let entry = future.entry(plan);
    let reference = Reference {
        search: late.search,
        text: entry.text(late.text),
        rule: late.rule,
    };
    let holder = future.node(plan, late.holder);
    // A holder that is gone can still ask for a key, which means the same to everyone.
    let starts_at_key = late.search == Search::Path && Path::parse(reference.text)?.key.is_some();
    if holder.is_none() && !starts_at_key {
        return Ok(Finding::Nothing);
    }

    let mut seeker = Having {
        world: future,
        component: entry.text(late.component),
    };
    let decision = decide(future, reference, holder, &mut seeker);
    let accepts = &|node| seeker.accepts(node);
    Ok(match decision {
        Decision::Bound(target) | Decision::Tied { target, .. } => {
            Finding::One(future.handle(target))
        }
        Decision::List(Some(selection)) => {
            let targets = selection.all(future, accepts).into_iter();
            Finding::List(targets.map(|target| future.handle(target)).collect())
        }
        Decision::Ambiguous(selection) => Finding::Ambiguous(selection.all(future, accepts).len()),
        Decision::Missing(Absence::Syntax(error)) => return Err(error.into()),
        Decision::List(None) | Decision::Missing(_) => Finding::Nothing,
        Decision::Late => unreachable!("nothing lies beyond a world"),
    })
}

/// How many matches there are, if the reference's field cannot take the outcome.
fn failure(late: &Late, outcome: &Finding) -> Option<usize> {
    match *outcome {
        Finding::Nothing if !late.optional && !late.search.is_list() => Some(0),
        Finding::Ambiguous(matches) => Some(matches),
        Finding::One(_) | Finding::List(_) | Finding::Nothing => None,
    }
}

/// Encodes an outcome as the type of the reference's field.
fn put_fill(fills: &mut Fills, index: usize, late: &Late, outcome: Finding) {
    let start = fills.bytes.len();
    let writer = &mut Writer::new(&mut fills.bytes, &mut fills.outside);
    match outcome {
        Finding::List(targets) => targets.write(writer),
        Finding::One(target) if late.optional => Some(target).write(writer),
        Finding::One(target) => target.write(writer),
        _ if late.search.is_list() => Vec::<ObjectHandle>::new().write(writer),
        _ if late.optional => None::<ObjectHandle>.write(writer),
        // It differs from what each row and each other reference would be, in case it is a key.
        _ => ObjectHandle::gone(u32::MAX / 4 + index as u32).write(writer),
    }
    fills.lates[index] = Some(start..fills.bytes.len());
}
