//! The world as it is about to be, as a hierarchy that the path and name rules search.

use std::ops::ControlFlow;

use scenebake_core::format::Entry;
use scenebake_core::glam::DVec3;
use scenebake_core::index::Row;
use scenebake_core::rules::{Hierarchy, Scope, Visitor};
use scenebake_core::transform::Pose;

use super::Plan;
use crate::query::Live;
use crate::{ObjectHandle, SceneId, View};

/// Planned objects sort after all live ones.
const FIRST_PLANNED_RANK: u64 = 1 << 63;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Node {
    Live(ObjectHandle),
    /// The number of a plan, and a row.
    New(usize, Row),
}

/// The live objects and the planned ones. The planned ones stand as they did before `attach`.
pub(super) struct Future<'a, H> {
    live: Live<'a, H>,
    plans: &'a [Plan],
    /// The plan that is searched from, and in order those that it sees besides.
    own: usize,
    shared: &'a [usize],
    is_leaving: &'a dyn Fn(ObjectHandle) -> bool,
}

impl<'a, H: View> Future<'a, H> {
    pub fn new(
        host: &'a H,
        plans: &'a [Plan],
        own: usize,
        shared: &'a [usize],
        is_leaving: &'a dyn Fn(ObjectHandle) -> bool,
    ) -> Self {
        Self {
            live: Live::new(host),
            plans,
            own,
            shared,
            is_leaving,
        }
    }

    fn seen_plans(&self) -> impl Iterator<Item = (usize, &'a Plan)> {
        let others = self
            .shared
            .iter()
            .copied()
            .filter(|&number| number != self.own);
        others
            .chain([self.own])
            .map(|number| (number, &self.plans[number]))
    }

    pub fn entry(&self, plan: usize) -> &'a Entry {
        &self.plans[plan].entry
    }

    /// A row's object, unless it is kept and dead.
    pub fn node(&self, plan: usize, row: Row) -> Option<Node> {
        if self.plans[plan].is_new(row) {
            Some(Node::New(plan, row))
        } else {
            self.alive(self.plans[plan].handle(row))
        }
    }

    fn alive(&self, object: ObjectHandle) -> Option<Node> {
        self.live.contains(object).then_some(Node::Live(object))
    }

    pub fn handle(&self, node: Node) -> ObjectHandle {
        match node {
            Node::Live(object) => object,
            Node::New(plan, row) => self.plans[plan].handle(row),
        }
    }

    pub fn has(&self, node: Node, component: &str) -> bool {
        match node {
            Node::Live(object) => self.live.has_named(object, component),
            Node::New(plan, row) => {
                let types = self.plans[plan].types();
                let layout = self.entry(plan).layout(row);
                layout
                    .iter()
                    .any(|&column| types[column as usize].name == component)
            }
        }
    }

    fn scene(&self, node: Node) -> Option<SceneId> {
        let mut scene = None;
        for node in self.lineage(node) {
            match node {
                Node::Live(object) => return self.live.top_details(object)?.scene,
                Node::New(plan, _) => scene = self.plans[plan].provenance.scene,
            }
        }
        scene
    }

    fn planned_parent(&self, plan: usize, row: Row) -> Option<Node> {
        if let Some(parent) = self.entry(plan).unmoved_parent(row) {
            return self.node(plan, parent);
        }
        // A carried root takes the place that its carrier was given.
        let top = self.entry(plan).lineage(row).last()?;
        self.alive(self.plans[plan].site(top).parent?)
    }

    fn planned_pose(&self, plan: &Plan, mut row: Row) -> Pose {
        let mut pose = Pose::IDENTITY;
        loop {
            let site = plan.site(row);
            pose = Pose::from(site.transform) * pose;
            if let Some(parent) = plan.new_parent(row) {
                row = parent;
                continue;
            }
            return match site.parent {
                Some(parent) if self.live.contains(parent) => self.live.pose(parent) * pose,
                _ => pose,
            };
        }
    }
}

impl<H: View> Hierarchy for Future<'_, H> {
    type Id = Node;

    fn parent(&self, id: Node) -> Option<Node> {
        match id {
            Node::Live(object) => self.live.parent(object).map(Node::Live),
            Node::New(plan, row) => self.planned_parent(plan, row),
        }
    }

    fn is_named(&self, id: Node, name: &str) -> bool {
        match id {
            Node::Live(object) => self.live.is_named(object, name),
            Node::New(plan, row) => **self.plans[plan].name(row) == *name,
        }
    }

    fn by_key(&self, key: &str) -> Option<Node> {
        for (number, plan) in self.seen_plans() {
            if let Some(row) = plan.entry.with_key(key)
                && plan.is_new(row)
            {
                return Some(Node::New(number, row));
            }
        }
        let object = self.live.by_key(key)?;
        (!(self.is_leaving)(object)).then_some(Node::Live(object))
    }

    fn is_part(&self, id: Node) -> bool {
        match id {
            Node::Live(object) => self.live.is_part(object),
            Node::New(plan, row) => self.entry(plan).header(row).part,
        }
    }

    fn is_instantiator(&self, id: Node) -> bool {
        match id {
            Node::Live(object) => self.live.is_instantiator(object),
            Node::New(plan, row) => self.entry(plan).instantiating(row).is_some(),
        }
    }

    fn instantiator(&self, id: Node) -> Option<Node> {
        match id {
            Node::Live(object) => self.live.instantiator(object).map(Node::Live),
            Node::New(plan, row) => {
                let entry = self.entry(plan);
                self.node(plan, entry.instance(entry.member_of(row)?).row?)
            }
        }
    }

    fn rank(&self, id: Node) -> u64 {
        match id {
            Node::Live(object) => self.live.rank(object),
            Node::New(plan, row) => {
                FIRST_PLANNED_RANK + u64::from(self.plans[plan].first) + u64::from(row.get())
            }
        }
    }

    fn position(&self, id: Node) -> DVec3 {
        match id {
            Node::Live(object) => self.live.position(object),
            Node::New(plan, row) => self.planned_pose(&self.plans[plan], row).position(),
        }
    }

    fn is_local(&self, id: Node) -> bool {
        // A planned object has no owner of its own, so its nearest live ancestor decides.
        for node in self.lineage(id) {
            if let Node::Live(object) = node {
                return self.live.is_local(object);
            }
        }
        false
    }

    fn has_several_scenes(&self) -> bool {
        self.live.has_several_scenes()
    }

    fn share_scene(&self, a: Node, b: Node) -> bool {
        self.live.are_together(self.scene(a), self.scene(b))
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
            Scope::Subtree(Node::New(..)) | Scope::Instance(Node::New(..)) => None,
        };
        if let Some(scope) = live_scope {
            self.live.each_named(name, scope, &mut |object| {
                if (self.is_leaving)(object) {
                    return ControlFlow::Continue(());
                }
                visit(Node::Live(object))
            })?;
        }
        for (number, plan) in self.seen_plans() {
            for &row in plan.entry.named(name) {
                let node = Node::New(number, row);
                if plan.is_new(row) && self.is_within(node, scope) {
                    visit(node)?;
                }
            }
        }
        ControlFlow::Continue(())
    }
}
