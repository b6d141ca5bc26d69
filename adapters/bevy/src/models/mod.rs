//! Draws placed models. Their nodes are objects from the start, and when Bevy's loader has read the
//! file, each gets what the loader has made of its node. So all that the loader and its extensions
//! know is drawn, and nothing here depends on the renderer.

mod copy;
mod materials;

use std::collections::BTreeSet;

use crate::host::Part;
use bevy_asset::{AssetEvent, AssetId, AssetServer, Assets, Handle, UntypedHandle};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use bevy_world_serialization::{DynamicWorldRoot, WorldAsset, WorldAssetRoot};
use foldhash::HashMap;
pub use materials::Materials;
use scenebake::host::Plan;
use scenebake::{Error, GltfModelNode, ObjectHandle, Pack, SceneId, Value};
use scenebake_core::inspect;

use crate::WorldScenes;
use crate::reflected::Authored;

/// Triggered when the nodes of a model have got their primitives, skins and animation targets, and
/// again whenever those are renewed, as after a hot reload. Textures may still be on their way.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ModelDrawn {
    /// The object that places the model; for a scene, one of its nodes.
    pub entity: Entity,
}

/// What a node is drawn from.
#[derive(Component)]
pub(crate) struct Source {
    /// What the loader makes of its file.
    handle: Handle<WorldAsset>,
    /// These three tell an edit from a mere touch, such as all components get when an object is enabled.
    node: GltfModelNode,
    authored: Authored,
    materials: Option<Materials>,
}

/// Marks a node whose model is to be drawn, or drawn again, once its file is there.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Outdated;

/// The components that a node has from the loader.
#[derive(Component, Default)]
pub(crate) struct Copied(pub Vec<ComponentId>);

/// Marks a node that is not drawn yet. Bevy says so with a `WorldAssetRoot` that has no instance, and crates that work on a
/// model's meshes wait for that. Bevy's spawner passes over an entity that has both kinds of root.
#[derive(Component)]
struct Pending;

type PendingMarks = (Pending, WorldAssetRoot, DynamicWorldRoot);

/// Marks a plan's roots of models, and the other nodes that a document has given components.
#[inline]
pub(crate) fn mark_pending(world: &mut World, plan: &Plan) {
    let has_nodes = plan
        .types()
        .iter()
        .any(|component| component.name == "GltfModelNode");
    if !has_nodes || !world.contains_resource::<Assets<WorldAsset>>() {
        return;
    }
    for object in plan.new_rows().map(|row| plan.handle(row)) {
        if let Ok(mut entity) = world.get_entity_mut(Entity::from(object))
            && let Some(node) = entity.get::<GltfModelNode>()
            && (node.model == Some(object) || entity.contains::<Authored>())
            && !(entity.contains::<WorldAssetRoot>() || entity.contains::<DynamicWorldRoot>())
        {
            entity.insert((
                Pending,
                WorldAssetRoot::default(),
                DynamicWorldRoot::default(),
            ));
        }
    }
}

fn unmark_pending(world: &mut World, node: Entity) {
    if world.get::<Pending>(node).is_some() {
        world.entity_mut(node).remove::<PendingMarks>();
    }
}

/// A node that loses a component may have the loader's in its place.
pub(crate) fn note_removal(entity: &mut EntityWorldMut<'_>) {
    if entity.contains::<Copied>() {
        entity.insert(Outdated);
    }
}

pub(crate) fn each_part_below(top: &mut EntityWorldMut<'_>, visit: fn(&mut EntityWorldMut<'_>)) {
    let below = top.world().scenes().subtree(top.id());
    top.world_scope(|world| {
        for entity in below {
            if let Ok(mut entity) = world.get_entity_mut(Entity::from(entity))
                && entity.contains::<Part>()
            {
                visit(&mut entity);
            }
        }
    });
}

/// Has what was made of a model's old parts made of its new ones, by the components on its nodes and above its root.
fn consume_again(world: &mut World, root: Entity, nodes: &[Entity]) {
    let above =
        std::iter::successors(Some(root), |&entity| world.get(entity).map(ChildOf::parent)).skip(1);
    let holders: Vec<_> = above.chain(nodes.iter().copied()).collect();
    for holder in holders {
        if let Ok(mut holder) = world.get_entity_mut(holder) {
            crate::consumed::give_again(&mut holder);
        }
    }
}

/// What the nodes of one placed model have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Placed {
    source: AssetId<WorldAsset>,
    root: Option<ObjectHandle>,
    /// For nodes without a root.
    scene: Option<SceneId>,
}

impl Placed {
    fn of(world: &World, entity: Entity, node: &GltfModelNode, source: &Source) -> Self {
        Self {
            source: source.handle.id(),
            root: node.model,
            scene: match node.model {
                Some(_) => None,
                None => world.scenes().scene_of(entity),
            },
        }
    }
}

/// A game that cannot load models, such as a server, has only their objects.
pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (
        load_files,
        notice_new_files,
        undraw_removed,
        materials::notice_changes,
        draw_outdated,
    )
        .chain()
        .run_if(resource_exists::<Assets<WorldAsset>>)
}

fn load(server: &AssetServer, file: &str, scene: u32) -> Handle<WorldAsset> {
    let path = bevy_asset::AssetPath::from(std::path::PathBuf::from(file));
    server.load(path.with_label(format!("Scene{scene}")))
}

type Edited = (
    Or<(
        Changed<GltfModelNode>,
        Changed<Authored>,
        Changed<Materials>,
    )>,
    Allow<Disabled>,
);

type EditedNode<'w> = (
    Entity,
    &'w GltfModelNode,
    Option<&'w Authored>,
    Option<&'w Materials>,
);

fn load_files(
    nodes: Query<EditedNode<'_>, Edited>,
    sources: Query<&Source, Allow<Disabled>>,
    server: Res<AssetServer>,
    mut commands: Commands,
) {
    let mut loaded = HashMap::default();
    for (entity, node, authored, materials) in &nodes {
        let authored = authored.cloned().unwrap_or_default();
        if let Ok(source) = sources.get(entity)
            && source.node == *node
            && source.authored.0 == authored.0
            && source.materials.as_ref() == materials
        {
            continue;
        }
        let file = node.file.as_str();
        let handle = loaded
            .entry((file, node.scene))
            .or_insert_with(|| load(&server, file, node.scene));
        let source = Source {
            handle: handle.clone(),
            node: node.clone(),
            authored,
            materials: materials.cloned(),
        };
        commands.entity(entity).try_insert((source, Outdated));
    }
}

fn notice_new_files(
    mut events: MessageReader<AssetEvent<WorldAsset>>,
    nodes: Query<(Entity, &Source), Allow<Disabled>>,
    mut commands: Commands,
) {
    for event in events.read() {
        let AssetEvent::Modified { id } = event else {
            continue;
        };
        for (entity, _) in nodes.iter().filter(|(_, source)| source.handle.id() == *id) {
            commands.entity(entity).try_insert(Outdated);
        }
    }
}

type Untied = (With<Source>, Without<GltfModelNode>, Allow<Disabled>);

fn undraw_removed(nodes: Query<Entity, Untied>, mut commands: Commands) {
    for entity in &nodes {
        commands.queue(move |world: &mut World| copy::undraw(world, entity));
    }
}

type Nodes<Filter> =
    QueryState<(Entity, &'static GltfModelNode, &'static Source), (Filter, Allow<Disabled>)>;

/// A skin names other nodes, so a model is always drawn as a whole.
fn draw_outdated(world: &mut World, outdated: &mut Nodes<With<Outdated>>, all: &mut Nodes<()>) {
    let files = world.resource::<Assets<WorldAsset>>();
    let mut numbers = HashMap::default();
    let mut models = Vec::new();
    for (entity, node, source) in outdated.iter(world) {
        if files.contains(&source.handle) {
            let placed = Placed::of(world, entity, node, source);
            let number = *numbers.entry(placed).or_insert_with(|| {
                models.push((placed, Vec::new()));
                models.len() - 1
            });
            models[number].1.push(entity);
        }
    }

    // A fresh spawn is outdated in all its nodes, and costs no pass over those of other models.
    numbers.retain(|placed, _| {
        let root = placed
            .root
            .and_then(|root| world.get_entity(Entity::from(root)).ok());
        !root.is_some_and(|root| root.contains::<Outdated>() && !root.contains::<Copied>())
    });
    if !numbers.is_empty() {
        for (entity, node, source) in all.iter(world) {
            if let Some(&number) = numbers.get(&Placed::of(world, entity, node, source))
                && world.get::<Outdated>(entity).is_none()
            {
                models[number].1.push(entity);
            }
        }
    }

    for (placed, nodes) in models {
        world.resource_scope(|world, files: Mut<Assets<WorldAsset>>| {
            if let Some(file) = files.get(placed.source) {
                copy::draw(world, &file.world, &nodes);
            }
        });
        let entity = placed.root.map_or(nodes[0], Entity::from);
        consume_again(world, entity, &nodes);
        if world.entities().contains_spawned(entity) {
            world.trigger(ModelDrawn { entity });
        }
    }
}

/// The components of a node that come back by themselves after a load.
pub(crate) fn remade_components(world: &World, entity: EntityRef<'_>) -> Vec<ComponentId> {
    let copied = entity.get::<Copied>();
    let mut ids = copied.map_or(Vec::new(), |copied| copied.0.clone());
    ids.extend(world.component_id::<Source>());
    ids.extend(world.component_id::<Outdated>());
    if entity.contains::<Pending>() {
        let marks = [
            world.component_id::<Pending>(),
            world.component_id::<WorldAssetRoot>(),
            world.component_id::<DynamicWorldRoot>(),
        ];
        ids.extend(marks.into_iter().flatten());
    }
    ids.extend(world.component_id::<Copied>());
    ids.extend(world.component_id::<materials::Shared>());
    ids
}

/// The models that some entries place: each file, with the number of its scene.
pub(crate) struct Files(BTreeSet<(String, u32)>);

impl Files {
    pub fn of(pack: &Pack, entries: &[u32]) -> Result<Self, Error> {
        let mut scenes = BTreeSet::new();
        for &index in entries {
            let contents = inspect::entry(pack.file(), pack.file().reference(index))?;
            for (name, node) in contents
                .objects
                .iter()
                .flat_map(|object| &object.components)
            {
                if name == "GltfModelNode"
                    && let Some(Value::String(file)) = node.field("file")
                    && let Some(scene) = node.field("scene")
                {
                    scenes.insert((file.clone(), scene.to()?));
                }
            }
        }
        Ok(Self(scenes))
    }

    pub fn load(&self, world: &World) -> Vec<UntypedHandle> {
        if !world.contains_resource::<Assets<WorldAsset>>() {
            return Vec::new();
        }
        let load = |(file, scene): &(String, u32)| load(world.resource(), file, *scene).untyped();
        self.0.iter().map(load).collect()
    }
}
