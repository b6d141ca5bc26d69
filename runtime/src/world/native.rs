//! The storage behind `World`, as a host like the engines'.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use scenebake_core::format::NONE;

use super::World;
use super::hooks::Event;
use super::nodes::{Birth, Nodes};
use super::spawning::Placed;
use super::storage::{Link, Storage, Store};
use crate::host::{
    Assets, AssetsMut, Components, ComponentsMut, Resources, ResourcesMut, Tree, TreeMut,
};
use crate::host::{Ledger, Outline, Registration, Visitor};
use crate::state::NameIndex;
use crate::{AnyComponent, ObjectHandle, Transform};

/// What a [`World`] keeps its objects and components in.
#[derive(Default)]
pub struct Native {
    ledger: Ledger,
    pub(super) nodes: Nodes,
    pub(super) storage: Storage,
    pub(super) names: OnceLock<NameIndex>,
    pub(super) marked: Vec<ObjectHandle>,
    /// Reused by spawns.
    pub(super) placed: Placed,
    /// Reused by despawns.
    doomed: Vec<ObjectHandle>,
}

impl Native {
    fn names(&self) -> &NameIndex {
        self.names.get_or_init(|| {
            let mut index = NameIndex::default();
            for (slot, name) in self.nodes.named() {
                index.insert(name, slot);
            }
            index
        })
    }

    /// An object's components, in order. A dead one has none.
    #[inline]
    pub(super) fn links(&self, object: ObjectHandle) -> impl Iterator<Item = Link> {
        let first = if self.nodes.contains(object) {
            self.nodes[object.index].first_component
        } else {
            Link::END
        };
        self.storage.links(first)
    }

    #[inline]
    pub(super) fn links_of(
        &self,
        object: ObjectHandle,
        component: &Registration,
    ) -> impl Iterator<Item = Link> {
        let store = component.index() as u32;
        self.links(object).filter(move |link| link.store == store)
    }

    fn remove_subtree(&mut self, root: ObjectHandle) {
        let mut doomed = std::mem::take(&mut self.doomed);
        let _ = self.nodes.walk(root.index, &mut |object| {
            doomed.push(object);
            ControlFlow::Continue(())
        });
        self.nodes.unlink(root.index);
        for object in doomed.drain(..) {
            while self.nodes[object.index].first_component != Link::END {
                let link = self.nodes[object.index].first_component;
                self.storage.unlink(&mut self.nodes, link);
                self.storage[link.store].values.discard(link.index as usize);
                self.storage.tidy(&mut self.nodes, link.store);
            }
            self.set_name(object, "");
            self.ledger.forget(object);
            self.nodes.vacate(object.index);
        }
        self.doomed = doomed;
    }
}

impl Tree for Native {
    type Name<'a> = &'a str;

    #[inline]
    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    #[inline]
    fn contains(&self, object: ObjectHandle) -> bool {
        self.nodes.contains(object)
    }

    #[inline]
    fn name(&self, object: ObjectHandle) -> &str {
        self.nodes[object.index].name.as_deref().unwrap_or_default()
    }

    #[inline]
    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle> {
        let parent = self.nodes[object.index].parent;
        (parent != NONE).then(|| self.nodes.handle(parent))
    }

    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle> {
        self.nodes.children(object.index).collect()
    }

    fn sibling_rank(&self, object: ObjectHandle, _: ObjectHandle) -> u64 {
        self.nodes[object.index].rank
    }

    #[inline]
    fn transform(&self, object: ObjectHandle) -> Transform {
        self.nodes.transforms[object.index as usize]
    }

    fn is_active(&self, object: ObjectHandle) -> bool {
        self.nodes[object.index].active
    }

    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        self.names()
            .get(name)
            .iter()
            .try_for_each(|&slot| visit(self.nodes.handle(slot)))
    }

    #[inline]
    fn is_doomed(&self, object: ObjectHandle) -> bool {
        self.nodes[object.index].marked
    }

    fn count_named(&self, name: &str) -> Option<usize> {
        Some(self.names().get(name).len())
    }

    fn each_in_subtree(
        &self,
        root: ObjectHandle,
        visit: Visitor<'_, ObjectHandle>,
    ) -> ControlFlow<()> {
        self.nodes.walk(root.index, visit)
    }
}

impl Components for Native {
    const KEEPS_ORDER: bool = true;

    fn each_outline(&self, objects: &[ObjectHandle], mut visit: impl FnMut(usize, Outline<'_>)) {
        let (mut children, mut types) = (Vec::new(), Vec::new());
        for (place, &object) in objects.iter().enumerate() {
            if !self.contains(object) || self.is_doomed(object) {
                continue;
            }
            let node = &self.nodes[object.index];
            children.clear();
            children.extend(self.nodes.children(object.index));
            types.clear();
            let links = self.storage.links(node.first_component);
            types.extend(links.map(|link| self.storage[link.store].component));
            let outline = Outline {
                name: self.name(object),
                parent: self.parent(object),
                children: &children,
                transform: self.transform(object),
                is_active: node.active,
                types: &types,
            };
            if self.lent_component(object).is_none() {
                visit(place, outline);
            }
        }
    }

    fn each_value(
        &self,
        component: &'static Registration,
        objects: impl Iterator<Item = ObjectHandle>,
        mut visit: impl FnMut(Option<&dyn AnyComponent>),
    ) {
        // For a good part of a store, a table is quicker than following each object's list.
        let is_many = |store: &&Store| {
            objects.size_hint().0 * 2 > store.places.len().max(self.nodes.slots() / 64)
        };
        let sole = self
            .storage
            .store(component)
            .filter(is_many)
            .map_or(Vec::new(), |store| store.sole_places(self.nodes.slots()));
        for object in objects {
            let link = match sole.get(object.index as usize) {
                Some(&index) if index != NONE && self.contains(object) => Some(Link {
                    store: component.index() as u32,
                    index,
                }),
                _ => self.links_of(object, component).next(),
            };
            visit(link.and_then(|link| self.storage.get(link)));
        }
    }

    fn each_referring(&self, visit: &mut dyn FnMut(ObjectHandle, &dyn AnyComponent)) {
        for store in self
            .storage
            .stores()
            .filter(|store| store.component.has_references())
        {
            for (index, place) in store.places.iter().enumerate() {
                if place.owner != NONE
                    && let Some(value) = store.values.get(index)
                {
                    visit(self.nodes.handle(place.owner), value);
                }
            }
        }
    }

    fn has(&self, object: ObjectHandle, component: &Registration) -> bool {
        self.links_of(object, component).next().is_some()
    }

    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        for link in self.links(object) {
            if let Some(component) = self.storage.get(link) {
                visit(component);
            }
        }
    }

    #[inline]
    fn lent_component(&self, object: ObjectHandle) -> Option<&'static str> {
        let owns = |link: &&Link| {
            self.storage[link.store].places[link.index as usize].owner == object.index
        };
        self.storage
            .lent
            .iter()
            .find(owns)
            .map(|link| self.storage[link.store].component.name)
    }
}

impl Resources for Native {}

impl Assets for Native {}

impl TreeMut for Native {
    fn ledger_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }

    fn create(&mut self) -> ObjectHandle {
        let object = self.nodes.reserve();
        let birth = Birth {
            name: None,
            active: true,
            alive: true,
            first_component: Link::END,
        };
        self.nodes.occupy(object, birth, Transform::IDENTITY);
        object
    }

    fn despawn(world: &mut World, object: ObjectHandle) {
        if world.host.storage.has_hooks {
            let links = world
                .subtree(object)
                .into_iter()
                .flat_map(|object| world.host.links(object))
                .collect();
            world.run_hooks(links, Event::Detach);
        }
        // A hook may have despawned it.
        if world.host.contains(object) {
            world.host.remove_subtree(object);
        }
    }

    fn spare(&mut self, object: ObjectHandle) {
        self.nodes[object.index].marked = false;
    }

    fn set_name(&mut self, object: ObjectHandle, name: &str) {
        let new = (!name.is_empty()).then(|| Arc::<str>::from(name));
        let old = std::mem::replace(&mut self.nodes[object.index].name, new);
        let Some(index) = self.names.get_mut() else {
            return;
        };
        if let Some(old) = &old {
            index.remove(old, object.index);
        }
        if let Some(new) = &self.nodes[object.index].name {
            index.insert(new, object.index);
        }
    }

    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) {
        self.nodes.unlink(object.index);
        if let Some(parent) = parent {
            self.nodes.link(object.index, parent.index);
        }
    }

    fn set_transform(&mut self, object: ObjectHandle, transform: Transform) {
        self.nodes.transforms[object.index as usize] = transform;
    }

    fn set_active(&mut self, object: ObjectHandle, active: bool) {
        self.nodes[object.index].active = active;
    }
}

impl ComponentsMut for Native {
    fn order_components(&mut self, object: ObjectHandle, types: &[&'static Registration]) {
        let stores = types.iter().map(|component| component.index() as u32);
        if self
            .links(object)
            .map(|link| link.store)
            .take(types.len())
            .eq(stores.clone())
        {
            return;
        }
        let mut rest: Vec<_> = self.links(object).collect();
        let mut ordered = Vec::new();
        for store in stores {
            if let Some(found) = rest.iter().position(|link| link.store == store) {
                ordered.push(rest.remove(found));
            }
        }
        ordered.append(&mut rest);

        let mut next = Link::END;
        for link in ordered.into_iter().rev() {
            self.storage.place(link).next = next;
            next = link;
        }
        self.nodes[object.index].first_component = next;
    }

    fn add_component(world: &mut World, object: ObjectHandle, component: Box<dyn AnyComponent>) {
        let link = world
            .host
            .storage
            .push(&mut world.host.nodes, object.index, component);
        if world.host.storage.has_hooks {
            world.run_hooks(vec![link], Event::Attach);
        }
    }

    fn remove_component(
        world: &mut World,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
    ) {
        world.take_component(object, component, nth);
    }

    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        nth: usize,
        edit: &mut dyn FnMut(&mut dyn AnyComponent),
    ) {
        let link = self.links_of(object, component).nth(nth);
        if let Some(value) = link.and_then(|link| self.storage.get_mut(link)) {
            edit(value);
        }
    }
}

impl ResourcesMut for Native {}

impl AssetsMut for Native {}
