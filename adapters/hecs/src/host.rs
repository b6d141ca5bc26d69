//! A hecs world as a host.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::ops::{ControlFlow, Deref};
use std::sync::{Arc, LazyLock};

use hecs::{Archetype, Entity, EntityRef, World};
use scenebake::host::engines::{self, ChildLists, Edit, StoredTypes};
use scenebake::host::{
    Assets, AssetsMut, Components, ComponentsMut, Resources, ResourcesMut, Tree, TreeMut,
};
use scenebake::host::{Ledger, Outline, Registration, Visitor};
use scenebake::{AnyComponent, Error, ObjectHandle, Stage, Transform};

use crate::{Children, Enrolled, Inactive, Name, Parent};

pub(crate) static TYPES: LazyLock<StoredTypes> =
    LazyLock::new(|| StoredTypes::new(|component| Some(component.engines().hecs.identity)));

/// A hecs world with its [`Scenes`](crate::Scenes), lent to a [`Stage`].
pub struct Hecs<W, L> {
    pub(crate) world: W,
    pub(crate) ledger: L,
    /// Whether every record is of an entity that is gone, though another may have its id.
    pub(crate) is_cleared: bool,
}

impl<W: Deref<Target = World>, L: Deref<Target = Ledger>> Tree for Hecs<W, L> {
    type Name<'a>
        = Arc<str>
    where
        Self: 'a;

    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn contains(&self, object: ObjectHandle) -> bool {
        self.world.contains(object.into()) && !(self.is_cleared && self.ledger.knows(object))
    }

    fn name(&self, object: ObjectHandle) -> Arc<str> {
        self.world
            .get::<&Name>(object.into())
            .map(|name| name.0.clone())
            .unwrap_or_default()
    }

    fn parent(&self, object: ObjectHandle) -> Option<ObjectHandle> {
        let parent = self.world.get::<&Parent>(object.into()).ok()?.get().into();
        self.contains(parent).then_some(parent)
    }

    fn children(&self, object: ObjectHandle) -> Vec<ObjectHandle> {
        let Ok(children) = self.world.get::<&Children>(object.into()) else {
            return Vec::new();
        };
        let handles = children.iter().map(|&child| child.into());
        handles.filter(|&child| self.contains(child)).collect()
    }

    fn sibling_rank(&self, object: ObjectHandle, parent: ObjectHandle) -> u64 {
        self.place_among_siblings(object, parent)
    }

    fn each_in_subtree(
        &self,
        root: ObjectHandle,
        visit: Visitor<'_, ObjectHandle>,
    ) -> ControlFlow<()> {
        self.walk(root, visit)
    }

    fn transform(&self, object: ObjectHandle) -> Transform {
        self.world
            .get::<&Transform>(object.into())
            .map(|transform| *transform)
            .unwrap_or_default()
    }

    fn is_active(&self, object: ObjectHandle) -> bool {
        self.world.get::<&Inactive>(object.into()).is_err()
    }

    fn each_name(&self, visit: &mut dyn FnMut(ObjectHandle, &str)) {
        for (entity, Name(name)) in &mut self.world.query::<(Entity, &Name)>() {
            visit(entity.into(), name);
        }
    }

    fn each_named(&self, name: &str, visit: Visitor<'_, ObjectHandle>) -> ControlFlow<()> {
        for (entity, Name(own)) in &mut self.world.query::<(Entity, &Name)>() {
            if **own == *name && self.contains(entity.into()) {
                visit(entity.into())?;
            }
        }
        ControlFlow::Continue(())
    }
}

impl<W: Deref<Target = World>, L: Deref<Target = Ledger>> Components for Hecs<W, L> {
    fn has(&self, object: ObjectHandle, component: &Registration) -> bool {
        let inserted = component.engines().hecs.identity.inserted;
        self.world
            .entity(object.into())
            .is_ok_and(|entity| entity.component_types().any(|ty| ty == inserted))
    }

    fn each_component(&self, object: ObjectHandle, visit: &mut dyn FnMut(&dyn AnyComponent)) {
        if let Ok(entity) = self.world.entity(object.into()) {
            for component in TYPES.among(entity.component_types()) {
                visit_current(entity, component, visit);
            }
        }
    }

    fn each_outline(&self, objects: &[ObjectHandle], visit: impl FnMut(usize, Outline<'_>)) {
        if !self.is_cleared {
            crate::outline::each(&self.world, objects, visit);
        }
    }

    fn each_value(
        &self,
        component: &'static Registration,
        objects: impl Iterator<Item = ObjectHandle>,
        mut visit: impl FnMut(Option<&dyn AnyComponent>),
    ) {
        (component.engines().hecs.visit_each)(
            &self.world,
            &mut objects.map(Entity::from),
            &mut visit,
        );
    }

    fn each_referring(&self, visit: &mut dyn FnMut(ObjectHandle, &dyn AnyComponent)) {
        let in_use = self
            .world
            .archetypes()
            .filter(|archetype| !archetype.is_empty());
        let types: BTreeSet<_> = in_use.flat_map(Archetype::component_types).collect();
        for component in TYPES
            .among(types.into_iter())
            .into_iter()
            .filter(|component| component.has_references())
        {
            let support = component.engines();
            let holders = (support.hecs.holders)(&self.world);
            if !support.is_converted {
                let mut objects = holders.iter().map(|&holder| holder.into());
                self.each_value(component, objects.clone(), |value| {
                    if let Some((object, value)) = objects.next().zip(value) {
                        visit(object, value);
                    }
                });
                continue;
            }
            for entity in holders
                .into_iter()
                .filter_map(|holder| self.world.entity(holder).ok())
            {
                visit_current(entity, component, &mut |value| {
                    visit(entity.entity().into(), value);
                });
            }
        }
    }

    fn has_diverged(&self, object: ObjectHandle, component: &Registration) -> Option<bool> {
        let (support, mut has_diverged) = (component.engines(), Some(false));
        let entity = self.world.entity(object.into()).ok()?;
        (support.hecs.visit_both)(entity, &mut |source, inserted| {
            has_diverged = support.has_diverged(source, inserted);
        });
        has_diverged
    }

    fn each_unsaved(&self, object: ObjectHandle, visit: &mut dyn FnMut(&str, &str)) {
        let Ok(entity) = self.world.entity(object.into()) else {
            return;
        };
        let mut others: Vec<_> = entity.component_types().collect();
        others.retain(|ty| {
            !built_in().contains(ty)
                && ![TypeId::of::<Enrolled>(), TypeId::of::<Inactive>()].contains(ty)
        });
        for component in TYPES.among(entity.component_types()) {
            let identity = component.engines().hecs.identity;
            others.retain(|&ty| ty != identity.stored && ty != identity.inserted);
        }
        // hecs does not keep the names of types.
        if !others.is_empty() {
            visit(
                "",
                &format!("{} of its components are no scene components", others.len()),
            );
        }
    }
}

/// What converting an `into` component back gives, if the game has changed what that became.
fn converted_back(
    entity: EntityRef<'_>,
    component: &Registration,
) -> Option<Box<dyn AnyComponent>> {
    let (support, mut newer) = (component.engines(), None);
    let back = support.converts_back?;
    (support.hecs.visit_both)(entity, &mut |source, inserted| {
        newer = back(source, inserted);
    });
    newer
}

fn visit_current(
    entity: EntityRef<'_>,
    component: &Registration,
    visit: &mut dyn FnMut(&dyn AnyComponent),
) {
    match converted_back(entity, component) {
        Some(newer) => visit(&*newer),
        None => (component.engines().hecs.visit)(entity, visit),
    }
}

impl<W: Deref<Target = World>, L: Deref<Target = Ledger>> Resources for Hecs<W, L> {}

impl<W: Deref<Target = World>, L: Deref<Target = Ledger>> Assets for Hecs<W, L> {}

impl<W: Deref<Target = World>, L: Deref<Target = Ledger>> ChildLists for Hecs<W, L> {
    fn child_at(&self, parent: ObjectHandle, place: usize) -> Option<ObjectHandle> {
        let children = self.world.get::<&Children>(parent.into()).ok()?;
        children.get(place).map(|&child| child.into())
    }
}

/// The components that hold an object's name, transform and place in the hierarchy.
fn built_in() -> [TypeId; 4] {
    [
        TypeId::of::<Name>(),
        TypeId::of::<Transform>(),
        TypeId::of::<Parent>(),
        TypeId::of::<Children>(),
    ]
}

impl Hecs<&mut World, &mut Ledger> {
    /// Adds or replaces a component. hecs has no hooks, so an object that the stage found is there.
    fn set(&mut self, object: ObjectHandle, component: impl hecs::Component) {
        self.world
            .insert_one(object.into(), component)
            .expect("the stage changes live objects only");
    }
}

impl TreeMut for Hecs<&mut World, &mut Ledger> {
    fn ledger_mut(&mut self) -> &mut Ledger {
        self.ledger
    }

    fn create(&mut self) -> ObjectHandle {
        self.world
            .spawn((Name::default(), Transform::IDENTITY, Enrolled))
            .into()
    }

    fn enrol(&mut self, object: ObjectHandle) {
        self.set(object, Enrolled);
    }

    fn despawn(stage: &mut Stage<Self>, object: ObjectHandle) {
        stage.host.set_parent(object, None);
        for object in stage.subtree(object) {
            // A game that moves `Children` between entities can have one listed twice.
            let _ = stage.host.world.despawn(object.into());
            stage.host.ledger.forget(object);
        }
    }

    fn set_name(&mut self, object: ObjectHandle, name: &str) {
        self.set(object, Name(name.into()));
    }

    fn set_parent(&mut self, object: ObjectHandle, parent: Option<ObjectHandle>) {
        let child = Entity::from(object);
        if let Ok(Parent(old)) = self.world.remove_one::<Parent>(child)
            && let Ok(siblings) = self.world.query_one_mut::<&mut Children>(old)
        {
            siblings.remove(child);
        }
        if let Some(parent) = parent {
            crate::insert::adopt(self.world, parent.into(), child);
        }
    }

    fn order_children(&mut self, parent: ObjectHandle, children: &[ObjectHandle], _: usize) {
        if let Ok(listed) = self.world.query_one_mut::<&mut Children>(parent.into()) {
            *listed = Children::of(children.iter().map(|&child| child.into()).collect());
        }
    }

    fn set_transform(&mut self, object: ObjectHandle, transform: Transform) {
        self.set(object, transform);
    }

    fn set_active(&mut self, object: ObjectHandle, active: bool) {
        if active {
            // It may be active already.
            let _ = self.world.remove_one::<Inactive>(object.into());
        } else {
            self.set(object, Inactive);
        }
    }
}

impl ComponentsMut for Hecs<&mut World, &mut Ledger> {
    fn admit(
        &self,
        components: &mut dyn Iterator<Item = &'static Registration>,
    ) -> Result<(), Error> {
        engines::admit(components, &built_in(), |component| {
            Ok(component.engines().hecs.identity)
        })
    }

    fn add_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: Box<dyn AnyComponent>,
    ) {
        (component.component_type().engines().hecs.insert)(
            stage.host.world,
            object.into(),
            component,
        );
    }

    fn remove_component(
        stage: &mut Stage<Self>,
        object: ObjectHandle,
        component: &'static Registration,
        _: usize,
    ) {
        (component.engines().hecs.remove)(stage.host.world, object.into());
    }

    fn edit_component(
        &mut self,
        object: ObjectHandle,
        component: &'static Registration,
        _: usize,
        edit: Edit<'_>,
    ) {
        let mut newer = self
            .world
            .entity(object.into())
            .ok()
            .and_then(|entity| converted_back(entity, component));
        (component.engines().hecs.edit)(self.world, object.into(), &mut |value| {
            engines::catch_up(value, newer.take());
            edit(value);
        });
    }
}

impl ResourcesMut for Hecs<&mut World, &mut Ledger> {}

impl AssetsMut for Hecs<&mut World, &mut Ledger> {}
