//! Binds late references in the world as it is about to be, before anything in it changes.

use std::ops::ControlFlow;

use scenebake_core::glam::DVec3;

use super::live::Live;
use super::{Plan, View};
use crate::{Error, ObjectHandle, SceneValue, Writer};
use scenebake_core::format::{Late, NONE};
use scenebake_core::rules::decide::{Absence, Decision, Reference, Seeker, decide};
use scenebake_core::rules::path::Path;
use scenebake_core::rules::{Hierarchy, Scope, Search, Visitor};
use scenebake_core::transform::Pose;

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Node {
    Live(ObjectHandle),
    /// A plan and a row.
    New(usize, u32),
}

/// The live objects and the planned ones. The planned ones stand as they did before `attach`.
struct Future<'a, H> {
    live: Live<'a, H>,
    plans: &'a [Plan],
    is_leaving: &'a dyn Fn(ObjectHandle) -> bool,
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

/// Fills in the late references of all plans.
pub(crate) fn bind<H: View>(
    host: &H,
    plans: &mut [Plan],
    surroundings: Surroundings<'_>,
) -> Result<(), Error> {
    for number in 0..plans.len() {
        for index in 0..plans[number].entry.tables.lates.len() {
            let late = plans[number].entry.tables.lates[index];
            if late.default_of.is_some_and(|parameter| {
                plans[number].buffers.fills.arguments[parameter as usize].is_some()
            }) {
                continue;
            }
            let future = Future {
                live: Live(host),
                plans,
                is_leaving: surroundings.is_leaving,
            };
            let (mut list, mut single) = (Vec::new(), None);
            let matches = future.search(number, &late, &mut list, &mut single)?;
            let tolerated =
                (late.optional && matches == 0) || (surroundings.may_miss)(number, &late);
            if single.is_none() && !late.search.is_list() && !tolerated {
                let (plan, entry) = (&plans[number], &plans[number].entry);
                let (holder, reference) = (
                    plan.name(late.holder).to_string(),
                    late.search.spell(entry.text(late.text)),
                );
                return Err(Error::unresolved(
                    entry.name.clone(),
                    holder,
                    reference,
                    matches,
                ));
            }
            let fills = &mut plans[number].buffers.fills;
            let start = fills.bytes.len();
            let mut writer = Writer::new(&mut fills.bytes, &mut fills.outside);
            match (late.search.is_list(), late.optional) {
                (true, _) => list.write(&mut writer),
                (false, true) => single.write(&mut writer),
                (false, false) => single.unwrap_or_default().write(&mut writer),
            }
            fills.lates[index] = Some(start..fills.bytes.len());
        }
    }
    Ok(())
}

impl<H: View> Future<'_, H> {
    /// Puts the result in `list` or `single`, and returns how many objects an ambiguous `Name` has.
    fn search(
        &self,
        plan: usize,
        late: &Late,
        list: &mut Vec<ObjectHandle>,
        single: &mut Option<ObjectHandle>,
    ) -> Result<usize, Error> {
        let entry = &self.plans[plan].entry;
        let reference = Reference {
            search: late.search,
            text: entry.text(late.text),
            rule: late.rule,
        };
        let holder = self.node(plan, late.holder);
        // A holder that is gone can still ask for a key, which means the same to everyone.
        let starts_at_key =
            late.search == Search::Path && Path::parse(reference.text)?.key.is_some();
        if holder.is_none() && !starts_at_key {
            return Ok(0);
        }

        let mut seeker = Having {
            world: self,
            component: entry.text(late.component),
        };
        let decision = decide(self, reference, holder, &mut seeker);
        let accepts = &|node| seeker.accepts(node);
        match decision {
            Decision::Bound(target) | Decision::Tied { target, .. } => {
                *single = Some(self.handle(target))
            }
            Decision::List(Some(selection)) => {
                for node in selection.all(self, accepts) {
                    list.push(self.handle(node));
                }
            }
            Decision::Ambiguous(selection) => return Ok(selection.all(self, accepts).len()),
            Decision::Missing(Absence::Syntax(error)) => return Err(error.into()),
            Decision::List(None) | Decision::Missing(_) => {}
            Decision::Late => unreachable!("nothing lies beyond a world"),
        }
        Ok(0)
    }

    fn node(&self, plan: usize, row: u32) -> Option<Node> {
        if self.plans[plan].is_new(row) {
            Some(Node::New(plan, row))
        } else {
            self.alive(self.plans[plan].handle(row))
        }
    }

    fn alive(&self, object: ObjectHandle) -> Option<Node> {
        self.live.0.contains(object).then_some(Node::Live(object))
    }

    fn handle(&self, node: Node) -> ObjectHandle {
        match node {
            Node::Live(object) => object,
            Node::New(plan, row) => self.plans[plan].handle(row),
        }
    }

    fn has(&self, node: Node, component: &str) -> bool {
        match node {
            Node::Live(object) => self.live.has_named(object, component),
            Node::New(plan, row) => {
                let plan = &self.plans[plan];
                plan.entry
                    .layout(row)
                    .iter()
                    .any(|&column| plan.types()[column as usize].name == component)
            }
        }
    }
}

impl<H: View> Hierarchy for Future<'_, H> {
    type Id = Node;

    fn parent(&self, id: Node) -> Option<Node> {
        match id {
            Node::Live(object) => self.live.parent(object).map(Node::Live),
            Node::New(plan, row) => match self.plans[plan].entry.unmoved_parent(row) {
                Some(parent) => self.node(plan, parent),
                None => {
                    // A carried root takes the place that its carrier was given.
                    let rows = &self.plans[plan].entry.rows;
                    let top = std::iter::successors(Some(row), |&row| {
                        Some(rows[row as usize].parent).filter(|&it| it != NONE)
                    });
                    self.alive(self.plans[plan].place(top.last()?).0?)
                }
            },
        }
    }

    fn is_named(&self, id: Node, name: &str) -> bool {
        match id {
            Node::Live(object) => self.live.is_named(object, name),
            Node::New(plan, row) => **self.plans[plan].name(row) == *name,
        }
    }

    fn by_key(&self, key: &str) -> Option<Node> {
        let mut plans = self.plans.iter().enumerate();
        let planned = plans.find_map(|(number, plan)| {
            Some(Node::New(
                number,
                plan.entry.with_key(key).filter(|&row| plan.is_new(row))?,
            ))
        });
        planned.or_else(|| {
            self.live
                .by_key(key)
                .filter(|&object| !(self.is_leaving)(object))
                .map(Node::Live)
        })
    }

    fn is_part(&self, id: Node) -> bool {
        match id {
            Node::Live(object) => self.live.is_part(object),
            Node::New(plan, row) => self.plans[plan].entry.look(row).part,
        }
    }

    fn is_instantiator(&self, id: Node) -> bool {
        match id {
            Node::Live(object) => self.live.is_instantiator(object),
            Node::New(plan, row) => self.plans[plan].entry.instantiating[row as usize] != NONE,
        }
    }

    fn instantiator(&self, id: Node) -> Option<Node> {
        match id {
            Node::Live(object) => self.live.instantiator(object).map(Node::Live),
            Node::New(plan, row) => {
                let entry = &self.plans[plan].entry;
                self.node(
                    plan,
                    entry
                        .tables
                        .instances
                        .get(entry.rows[row as usize].instance as usize)?
                        .row?,
                )
            }
        }
    }

    fn rank(&self, id: Node) -> u64 {
        match id {
            Node::Live(object) => self.live.rank(object),
            Node::New(plan, row) => (1 << 63) + u64::from(self.plans[plan].first) + u64::from(row),
        }
    }

    fn position(&self, id: Node) -> DVec3 {
        let (plan, mut row) = match id {
            Node::Live(object) => return self.live.position(object),
            Node::New(plan, row) => (&self.plans[plan], row),
        };
        let mut pose = Pose::IDENTITY;
        loop {
            let (parent, transform) = plan.place(row);
            pose = Pose::from(transform) * pose;
            match plan.new_parent(row) {
                Some(parent) => row = parent,
                None => {
                    return parent
                        .filter(|&it| self.live.0.contains(it))
                        .map_or(pose, |it| self.live.pose(it) * pose)
                        .position();
                }
            }
        }
    }

    fn is_local(&self, id: Node) -> bool {
        let live = self.lineage(id).find_map(|node| {
            if let Node::Live(object) = node {
                Some(object)
            } else {
                None
            }
        });
        live.is_some_and(|object| self.live.is_local(object))
    }

    fn each_named(
        &self,
        name: &str,
        scope: Scope<Node>,
        visit: Visitor<'_, Node>,
    ) -> ControlFlow<()> {
        let live_scope = match scope {
            Scope::Subtree(Node::Live(root)) => Some(Scope::Subtree(root)),
            Scope::Instance(Node::Live(root)) => Some(Scope::Instance(root)),
            Scope::Everywhere => Some(Scope::Everywhere),
            _ => None,
        };
        if let Some(scope) = live_scope {
            let mut visit = |object| {
                if (self.is_leaving)(object) {
                    ControlFlow::Continue(())
                } else {
                    visit(Node::Live(object))
                }
            };
            self.live.each_named(name, scope, &mut visit)?;
        }
        self.plans
            .iter()
            .enumerate()
            .try_for_each(|(number, plan)| {
                let planned = plan
                    .entry
                    .named(name)
                    .iter()
                    .filter(|&&row| plan.is_new(row))
                    .map(|&row| Node::New(number, row));
                planned
                    .filter(|&node| self.is_within(node, scope))
                    .try_for_each(&mut *visit)
            })
    }
}
