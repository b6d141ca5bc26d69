//! The storage behind `World`, as a host like the engines'.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use super::World;
use super::hooks::Event;
use super::names::NameIndex;
use super::nodes::Nodes;
use super::storage::{Link, Place, Storage};
use crate::registry::Registration;
use crate::stage::{Host, Ledger, Plan, View};
use crate::{AnyComponent, ObjectHandle, Transform};
use scenebake_core::format::NONE;
use scenebake_core::rules::Visitor;

/// What a [`World`] keeps its objects and components in.
#[derive(Default)]
pub struct Native {
    ledger: Ledger,
    pub(super) nodes: Nodes,
    pub(super) storage: Storage,
    names: OnceLock<NameIndex>,
    pub(super) marked: Vec<ObjectHandle>,
    /// Reused by spawns: the store of each column.
    stores: Vec<u32>,
    /// Reused by despawns.
    doomed: Vec<ObjectHandle>,
}

impl Native {
    fn names(&self) -> &NameIndex {
        self.names.get_or_init(|| {
            let mut index = NameIndex::default();
            self.nodes
                .named()
                .for_each(|(slot, name)| index.insert(name, slot));
            index
        })
    }

    pub(super) fn links(&self, object: ObjectHandle) -> impl Iterator<Item = Link> {
        self.storage.links(if self.nodes.contains(object) {
            self.nodes[object.index].first_component
        } else {
            Link::END
        })
    }

    pub(super) fn links_of(
        &self,
        object: ObjectHandle,
        component: &Registration,
    ) -> impl Iterator<Item = Link> {
        let store = component.index() as u32;
        self.links(object).filter(move |link| link.store == store)
    }

    /// Gives a row's components their places, for columns that are appended whole.
    #[inline]
    fn place_components(&mut self, owner: u32, layout: &[u32]) -> Link {
        let (mut first, mut last) = (Link::END, Link::END);
        for &column in layout {
            let store = self.stores[column as usize];
            let places = &mut self.storage[store].places;
            let link = Link {
                store,
                index: places.len() as u32,
            };
            places.push(Place {
                owner,
                next: Link::END,
                detached: false,
            });
            *(if first == Link::END {
                &mut first
            } else {
                &mut self.storage.place(last).next
            }) = link;
            last = link;
        }
        first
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

impl View for Native {
    type Name<'a> = &'a str;

    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    #[inline]
    fn contains(&self, object: ObjectHandle) -> bool {
        self.nodes.contains(object)
    }

    fn name(&self, object: ObjectHandle) -> &str {
        self.nodes[object.index].name.as_deref().unwrap_or_default()
    }

    #[inline]
    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle> {
        Some(self.nodes[object.index].parent)
            .filter(|&parent| parent != NONE)
            .map(|parent| self.nodes.handle(parent))
    }

    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle> {
        self.nodes.children(object.index).collect()
    }

    fn sibling_rank(&self, object: ObjectHandle, _: ObjectHandle) -> u64 {
        self.nodes[object.index].rank
    }

    fn transform(&self, object: ObjectHandle) -> Transform {
        self.nodes.transforms[object.index as usize]
    }

    fn is_active(&self, object: ObjectHandle) -> bool {
        self.nodes[object.index].active
    }

    fn has(&self, object: ObjectHandle, component: &Registration) -> bool {
        self.links_of(object, component).next().is_some()
    }

    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        self.links(object)
            .filter_map(|link| self.storage.get(link))
            .for_each(visit);
    }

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

    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        self.names()
            .get(name)
            .iter()
            .try_for_each(|&slot| visit(self.nodes.handle(slot)))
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

impl Host for Native {
    const REPEATS_COMPONENTS: bool = true;

    fn ledger_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }

    fn reserve(&mut self, handles: &mut [ObjectHandle]) {
        handles
            .iter_mut()
            .filter(|handle| handle.placeholder_number().is_some())
            .for_each(|handle| *handle = self.nodes.reserve());
    }

    fn release(&mut self, handle: ObjectHandle) {
        self.nodes.release(handle.index);
    }

    fn insert(&mut self, plan: &mut Plan) {
        let entry = plan.entry.clone();
        self.stores.clear();
        self.stores.extend(
            plan.types()
                .iter()
                .map(|component| self.storage.open(component)),
        );
        // Only a damaged pack has two columns of one type.
        let whole_columns = plan.is_all_new()
            && (1..self.stores.len()).all(|it| !self.stores[..it].contains(&self.stores[it]));
        for (column, &store) in self.stores.iter().enumerate().filter(|_| whole_columns) {
            self.storage[store].values.append(plan.column(column));
            self.storage[store]
                .places
                .reserve(entry.holders[column].len());
        }
        self.nodes.make_room();
        for row in 0..plan.rows() {
            if !plan.is_new(row) {
                continue;
            }
            let (object, look, (parent, transform)) =
                (plan.handle(row), entry.look(row), plan.place(row));
            let name = Some(entry.text(look.name)).filter(|name| !name.is_empty());
            if let (Some(name), Some(index)) = (name, self.names.get_mut()) {
                index.insert(name, object.index);
            }
            let first = if whole_columns {
                self.place_components(object.index, &entry.tables.layouts[look.layout as usize])
            } else {
                Link::END
            };
            self.nodes
                .occupy(object, name.cloned(), look.active, transform, first);
            if let Some(parent) = parent.filter(|&parent| self.nodes.contains(parent)) {
                self.nodes.link(object.index, parent.index);
            }
            if !whole_columns {
                for component in plan.take_components(row) {
                    self.storage.push(&mut self.nodes, object.index, component);
                }
            }
        }
    }

    fn finish(world: &mut World, plan: &mut Plan, _: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let storage = &world.host.storage;
        if plan
            .types()
            .iter()
            .filter_map(|component| storage.store(component))
            .any(|store| !store.on_attach.is_empty())
        {
            let objects = (0..plan.rows())
                .filter(|&row| plan.is_new(row))
                .map(|row| plan.handle(row));
            world.run_hooks(
                objects
                    .flat_map(|object| world.host.links(object))
                    .collect(),
                Event::Attach,
            );
        }
    }

    fn create(&mut self) -> ObjectHandle {
        let object = self.nodes.reserve();
        self.nodes
            .occupy(object, None, true, Transform::IDENTITY, Link::END);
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
        if world.host.contains(object) {
            world.host.remove_subtree(object);
        }
    }

    fn set_name(&mut self, object: ObjectHandle, name: &str) {
        let name = (!name.is_empty()).then(|| Arc::<str>::from(name));
        let old = std::mem::replace(&mut self.nodes[object.index].name, name);
        if let Some(index) = self.names.get_mut() {
            old.iter().for_each(|old| index.remove(old, object.index));
            self.nodes[object.index]
                .name
                .iter()
                .for_each(|name| index.insert(name, object.index));
        }
    }

    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) {
        self.nodes.unlink(object.index);
        parent
            .iter()
            .for_each(|parent| self.nodes.link(object.index, parent.index));
    }

    fn set_transform(&mut self, object: ObjectHandle, transform: Transform) {
        self.nodes.transforms[object.index as usize] = transform;
    }

    fn set_active(&mut self, object: ObjectHandle, active: bool) {
        self.nodes[object.index].active = active;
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
        link.and_then(|link| self.storage.get_mut(link))
            .into_iter()
            .for_each(edit);
    }
}
