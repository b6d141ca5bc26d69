//! Animations that play by themselves, and that saves hold.

use bevy_animation::graph::{AnimationGraph, AnimationGraphHandle, AnimationNodeIndex};
use bevy_animation::{AnimationClip, AnimationPlayer, RepeatAnimation};
use bevy_asset::{AssetId, Assets, Handle};
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_reflect::std_traits::ReflectDefault;
use foldhash::HashMap;
use scenebake::GltfModelNode;
use scenebake::host::Registration;

use crate::forms::Forms;
use crate::reflected::Reflection;

/// Plays a clip on the `AnimationPlayer`s at and below its entity, once they are there. Change it to play another.
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, PartialEq)]
pub struct PlayAnimation {
    /// Such as `"models/fox.glb#Animation1"`.
    pub clip: Handle<AnimationClip>,
    /// Whether it starts again at its end, for ever.
    pub repeat: bool,
    /// At first 1.
    pub speed: f32,
}

impl Default for PlayAnimation {
    fn default() -> Self {
        Self {
            clip: Handle::default(),
            repeat: false,
            speed: 1.0,
        }
    }
}

/// What an entity's players were last told, and those players.
#[derive(Component)]
pub(crate) struct Playing(PlayAnimation, Vec<Entity>);

/// Marks a player whose graph comes from a [`PlayAnimation`].
#[derive(Component)]
struct HasOurGraph;

/// The components of an entity that come back by themselves after a load.
pub(crate) fn remade_components(
    world: &World,
    entity: EntityRef<'_>,
) -> impl Iterator<Item = ComponentId> {
    let graph = world
        .component_id::<AnimationGraphHandle>()
        .filter(|_| entity.contains::<HasOurGraph>());
    [
        world.component_id::<Playing>(),
        world.component_id::<HasOurGraph>(),
        graph,
    ]
    .into_iter()
    .flatten()
}

#[derive(Reflect)]
struct NodeNumber(u32);

pub(crate) fn add_forms(forms: &mut Forms) {
    forms.stand_in(
        |NodeNumber(number)| AnimationNodeIndex::from(number),
        |node| NodeNumber(node.index() as u32),
    );
}

/// The type of an entity's player, if that has anything for a save to hold.
pub(crate) fn busy_player(world: &World, entity: EntityRef<'_>) -> Option<&'static Registration> {
    entity
        .get::<AnimationPlayer>()?
        .playing_animations()
        .next()?;
    let registry = world.get_resource::<AppTypeRegistry>()?.read();
    Registration::of_reflected(
        &registry,
        registry.get(std::any::TypeId::of::<AnimationPlayer>())?,
    )
}

/// The graph of each clip, for as long as a player has it.
type Graphs = HashMap<AssetId<AnimationClip>, (AssetId<AnimationGraph>, AnimationNodeIndex)>;

type Orders = QueryState<(Entity, AnyOf<(&'static PlayAnimation, &'static Playing)>)>;

pub(crate) fn follow_orders(world: &mut World, orders: &mut Orders, mut graphs: Local<Graphs>) {
    let is_new = |(_, (order, playing)): &(_, (Option<&PlayAnimation>, Option<&Playing>))| {
        *order != playing.map(|playing| &playing.0)
    };
    let changed: Vec<_> = orders
        .iter(world)
        .filter(is_new)
        .map(|(entity, (order, _))| (entity, order.cloned()))
        .collect();
    for (entity, order) in changed {
        let last = world.entity_mut(entity).take::<Playing>();
        let Some(order) = order else {
            for player in last.into_iter().flat_map(|Playing(_, players)| players) {
                if let Some(mut player) = world.get_mut::<AnimationPlayer>(player) {
                    player.stop_all();
                }
            }
            continue;
        };
        let players = players_of(world, entity);
        if !players.is_empty() {
            let is_other_clip = last.is_some_and(|Playing(last, _)| last.clip != order.clip);
            play(world, entity, &players, is_other_clip, &mut graphs);
            world.entity_mut(entity).insert(Playing(order, players));
        }
    }
}

/// A model that is held in the hand of another has its own players.
fn players_of(world: &World, top: Entity) -> Vec<Entity> {
    let model = |entity| world.get::<GltfModelNode>(entity).map(|node| node.model);
    let (mut players, mut pending) = (Vec::new(), vec![top]);
    while let Some(entity) = pending.pop() {
        let is_foreign = model(top)
            .zip(model(entity))
            .is_some_and(|(own, other)| own != other);
        if entity == top || !(is_foreign || world.get::<PlayAnimation>(entity).is_some()) {
            players.extend(world.get::<AnimationPlayer>(entity).map(|_| entity));
            pending.extend(world.get::<Children>(entity).into_iter().flatten());
        }
    }
    players
}

fn play(
    world: &mut World,
    entity: Entity,
    players: &[Entity],
    is_other_clip: bool,
    graphs: &mut Graphs,
) -> Option<()> {
    let order = world.entity(entity).get_ref::<PlayAnimation>()?;
    let (ordered_at, order) = (order.last_changed(), PlayAnimation::clone(&order));
    let mut assets = world.get_resource_mut::<Assets<AnimationGraph>>()?;
    let known = graphs
        .get(&order.clip.id())
        .and_then(|&(graph, node)| Some((assets.get_strong_handle(graph)?, node)));
    let (graph, node) = known.unwrap_or_else(|| {
        let (graph, node) = AnimationGraph::from_clip(order.clip.clone());
        (assets.add(graph), node)
    });
    graphs.insert(order.clip.id(), (graph.id(), node));

    for &player in players {
        let mut player = world.entity_mut(player);
        let mut player = player
            .insert((AnimationGraphHandle(graph.clone()), HasOurGraph))
            .get_mut::<AnimationPlayer>()?;
        // A load sets the two at once, and the player then knows how far the clip has come.
        if is_other_clip && player.last_changed() != ordered_at {
            player.stop_all();
        }
        let repeat = if order.repeat {
            RepeatAnimation::Forever
        } else {
            RepeatAnimation::Never
        };
        player.play(node).set_repeat(repeat).set_speed(order.speed);
    }
    Some(())
}
