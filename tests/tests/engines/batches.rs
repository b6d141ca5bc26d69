//! Scenes that are large enough to be stored in batches give the objects that their documents state,
//! in every world and by every way.

use bevy_ecs::bundle::BundleScratch;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use fastrand::Rng;
use scenebake::internal::inspect;
use scenebake::{Host, ObjectHandle, Pack, SceneValue, Stage, Value, View};
use scenebake_bevy::{Arriving, InactiveAncestor, WorldScenes};
use scenebake_tests::bake;
use scenebake_tests::components::{Faction, Health, Many, To};

use crate::streams::finish;

const UNIT: &str = r#"Prefab(params: {"hp": 1, "foe": Required}, root: (
    name: "unit", components: [Health(hp: Param("hp")), To(Param("foe"))], children: [
        (name: "arm", components: [To("../off/below"), Faction(Guild("arms"))]),
        (name: "off", active: false, children: [(name: "below", components: [Many(All("arm"))])]),
        (components: [Health(hp: 5)])]))"#;

/// What a document says of one object. References are places in scene order.
#[derive(Clone, Default)]
struct Stated {
    name: String,
    parent: Option<usize>,
    is_inactive: bool,
    x: f32,
    hp: Option<i32>,
    guild: Option<String>,
    to: Option<usize>,
    many: Option<Vec<usize>>,
}

/// A random scene of units and of objects that are written out, at three depths.
struct Level {
    objects: Vec<Stated>,
    text: String,
    random: Rng,
}

/// So many top objects can be named by a reference. Each is the first of its group.
const GROUPS: usize = 200;

impl Level {
    /// With the seed 0, it is so large that the objects that are written out are in batches too.
    fn generate(seed: u64) -> (Pack, Vec<Stated>) {
        let mut level = Self {
            objects: Vec::new(),
            text: String::new(),
            random: Rng::with_seed(seed),
        };
        let mut groups = Vec::new();
        for group in 0..if seed == 0 { GROUPS * 5 } else { GROUPS } {
            groups.push(level.objects.len());
            level.add_plain(None, &format!("id: \"g{group}\","), 2);
        }
        // Until now, a reference to a group has counted down from the greatest number.
        for to in level
            .objects
            .iter_mut()
            .filter_map(|object| object.to.as_mut())
        {
            *to = groups.get(usize::MAX - *to).copied().unwrap_or(*to);
        }
        assert!(seed > 0 || level.objects.len() > 16_384);
        let scene = format!("Scene(objects: [{}])", level.text);
        (bake(&[("unit", UNIT), ("level", &scene)]), level.objects)
    }

    fn add_plain(&mut self, parent: Option<usize>, id: &str, depth: usize) {
        let place = self.objects.len();
        let group = self.random.usize(..GROUPS);
        let object = Stated {
            name: ["", "post", &format!("o{place}")][self.random.usize(..3)].to_owned(),
            parent,
            is_inactive: self.random.u8(..20) == 0,
            x: f32::from(self.random.u8(..)),
            hp: (self.random.u8(..10) > 0).then(|| self.random.i32(..100_000)),
            guild: (self.random.u8(..10) == 0).then(|| format!("guild {}", self.random.u8(..))),
            to: self.random.bool().then_some(usize::MAX - group),
            many: None,
        };
        let components: String = [
            object.hp.map(|hp| format!("Health(hp: {hp}),")),
            object
                .guild
                .as_ref()
                .map(|guild| format!("Faction(Guild({guild:?})),")),
            object.to.map(|_| format!("To(Id(\"g{group}\")),")),
        ]
        .into_iter()
        .flatten()
        .collect();
        self.text += &format!(
            "({id} name: {:?}, active: {}, position: ({}, 0, 0), components: [{components}], children: [",
            object.name, !object.is_inactive, object.x
        );
        self.objects.push(object);
        for _ in 0..self.random.usize(..=depth * 3) {
            if self.random.bool() {
                self.add_unit(place);
            } else {
                self.add_plain(Some(place), "", depth - 1);
            }
        }
        self.text += "]),";
    }

    fn add_unit(&mut self, parent: usize) {
        let (hp, group) = (self.random.i32(..3), self.random.usize(..GROUPS));
        self.text += &format!(r#"(prefab: "unit", args: {{"hp": {hp}, "foe": Id("g{group}")}}),"#);
        let root = self.objects.len();
        let named = |name: &str, parent| Stated {
            name: name.to_owned(),
            parent: Some(parent),
            ..Stated::default()
        };
        self.objects.extend([
            Stated {
                hp: Some(hp),
                to: Some(usize::MAX - group),
                ..named("unit", parent)
            },
            Stated {
                to: Some(root + 3),
                guild: Some("arms".to_owned()),
                ..named("arm", root)
            },
            Stated {
                is_inactive: true,
                ..named("off", root)
            },
            Stated {
                many: Some(vec![root + 1]),
                ..named("below", root + 2)
            },
            Stated {
                hp: Some(5),
                ..named("", root)
            },
        ]);
    }
}

impl Stated {
    fn health(&self) -> Option<Health> {
        self.hp.map(|hp| Health {
            hp,
            max: 100,
            hits: 0,
        })
    }

    /// Its components as data, sorted by name, in a world that has these objects.
    fn components(&self, all: &[ObjectHandle]) -> Vec<(&'static str, Value)> {
        fn of<T: SceneValue>(
            name: &'static str,
            value: Option<T>,
        ) -> Option<(&'static str, Value)> {
            Some((name, Value::of(&value?).unwrap()))
        }
        let many = self
            .many
            .as_ref()
            .map(|many| many.iter().map(|&place| all[place]).collect());
        let components = [
            of("Faction", self.guild.clone().map(Faction::Guild)),
            of("Health", self.health()),
            of("Many", many.map(Many)),
            of("To", self.to.map(|to| To(all[to]))),
        ];
        components.into_iter().flatten().collect()
    }
}

fn assert_is_as_stated(stage: &Stage<impl View>, stated: &[Stated]) {
    let all = stage.objects();
    assert_eq!(all.len(), stated.len());
    for (&object, stated) in all.iter().zip(stated) {
        assert_eq!(*stage.name(object).unwrap(), *stated.name);
        assert_eq!(
            stage.parent(object),
            stated.parent.map(|parent| all[parent])
        );
        assert_eq!(stage.is_active(object), !stated.is_inactive);
        assert_eq!(stage.transform(object).unwrap().position.x, stated.x);
        assert_eq!(stage.by_guid(stage.guid(object).unwrap()), Some(object));
        let mut components = stage.component_values(object).unwrap();
        components.sort_by_key(|&(name, _)| name);
        assert_eq!(components, stated.components(&all));
    }
}

pub fn a_large_scene_is_as_stated_by_every_way<H: Host>(stage: &mut Stage<H>) {
    for seed in 0..2 {
        let (pack, stated) = Level::generate(seed);
        let level = pack.find("level").unwrap();
        let parts = inspect::size(&pack, level).unwrap().parts;
        assert!(parts.iter().any(|(name, _)| name == "(batches)"));
        stage.add_pack(&pack).unwrap();

        stage.change_scene(level).unwrap();
        assert_is_as_stated(stage, &stated);
        stage.change_scene(pack.prepare(level).unwrap()).unwrap();
        assert_is_as_stated(stage, &stated);
        let loading = stage.stream_scene_change(level).unwrap();
        finish(stage, &loading, |_| {});
        assert_is_as_stated(stage, &stated);

        for save in [stage.save().unwrap(), stage.save_changes().unwrap()] {
            stage.unload_scene(stage.scenes()[0]).unwrap();
            assert!(stage.load(&save).unwrap().is_empty());
            assert_is_as_stated(stage, &stated);
        }
    }
}

#[test]
fn a_world_keeps_components_in_scene_order() {
    let (pack, stated) = Level::generate(7);
    let mut world = scenebake_tests::world_of(&pack);
    world.load_scene("level").unwrap();
    let seen: Vec<_> = world
        .iter::<Health>()
        .map(|(_, health)| health.hp)
        .collect();
    assert_eq!(
        seen,
        Vec::from_iter(stated.iter().filter_map(|object| object.hp))
    );
}

/// Spawns what the documents state one by one, through Bevy's own `BundleWriter` and hooks.
#[allow(unsafe_code, reason = "`BundleWriter` has no safe methods")]
fn write_bundles(world: &mut World, stated: &[Stated]) -> Vec<Entity> {
    let all: Vec<_> = stated.iter().map(|_| world.spawn_empty().id()).collect();
    let mut scratch = BundleScratch::default();
    for (&entity, object) in all.iter().zip(stated) {
        let parent = object.parent.map(|parent| all[parent]);
        let is_held = parent.is_some_and(|parent| world.get::<Disabled>(parent).is_some());
        let many = object
            .many
            .as_ref()
            .map(|many| many.iter().map(|&place| all[place].into()).collect());
        let mut writer = scratch.writer();
        macro_rules! push {
            ($($component:expr),*) => {$(
                if let Some(component) = $component {
                    // SAFETY: the writer is used with this world alone.
                    unsafe { writer.push_component(&mut world.components_registrator(), component) };
                }
            )*};
        }
        push!(
            Some(Name::new(object.name.clone())).filter(|name| !name.is_empty()),
            Some(Transform::from_xyz(object.x, 0.0, 0.0)),
            parent.map(ChildOf),
            (is_held || object.is_inactive).then_some(Disabled),
            (is_held && !object.is_inactive).then_some(InactiveAncestor),
            object.health(),
            object.guild.clone().map(Faction::Guild),
            object.to.map(|to| To(all[to].into())),
            many.map(Many)
        );
        // SAFETY: as above.
        unsafe { writer.write(&mut world.entity_mut(entity)) };
    }
    all
}

/// Each entity as Bevy has it, with other entities as their places.
fn described(world: &World, all: &[Entity]) -> Vec<String> {
    let places: std::collections::HashMap<_, _> = all.iter().copied().zip(0..).collect();
    let place = |object: ObjectHandle| places[&Entity::from(object)];
    let describe = |&entity: &Entity| {
        let entity = world.entity(entity);
        let children = entity
            .get::<Children>()
            .map(|children| Vec::from_iter(children.iter().map(|child| places[&child])));
        let links = (
            entity.get::<ChildOf>().map(|child_of| places[&child_of.0]),
            entity.get::<To>().map(|to| place(to.0)),
            entity
                .get::<Many>()
                .map(|many| Vec::from_iter(many.0.iter().copied().map(place))),
        );
        let marks = [
            entity.contains::<Disabled>(),
            entity.contains::<InactiveAncestor>(),
            entity.contains::<Arriving>(),
            entity.contains::<bevy_transform::components::GlobalTransform>(),
        ];
        let values = (
            entity.get::<Name>(),
            entity.get::<Transform>(),
            entity.get::<Health>(),
            entity.get::<Faction>(),
        );
        format!("{children:?} {links:?} {marks:?} {values:?}")
    };
    all.iter().map(describe).collect()
}

#[test]
fn slots_give_the_world_that_a_bundle_writer_gives() {
    let setups: [fn(&mut World); 4] = [
        |_| {},
        // Something watches, so children are listed one by one.
        |world| {
            world.add_observer(|_: On<Add<Health>>| {});
        },
        // A hierarchy exists, so `ChildOf` keeps Bevy's own hook.
        |world| {
            world.spawn_empty().with_child(());
        },
        |world| world.register_disabling_component::<Arriving>(),
    ];
    for seed in 0..4 {
        let (pack, stated) = Level::generate(seed);
        let mut oracle = World::new();
        let written = write_bundles(&mut oracle, &stated);
        let expected = described(&oracle, &written);
        for (number, setup) in setups.iter().enumerate() {
            let mut world = World::new();
            setup(&mut world);
            let mut stage = world.scenes_mut();
            stage.add_pack(&pack).unwrap();
            let loading = stage.stream_scene("level").unwrap();
            finish(&mut stage, &loading, |_| {});
            let loaded: Vec<_> = stage.objects().into_iter().map(Entity::from).collect();
            assert!(
                described(&world, &loaded) == expected,
                "seed {seed}, setup {number}"
            );
        }
    }
}
