//! Random changes to a world and to a naive model of it, after each of which every lookup must agree.

use fastrand::Rng;
use scenebake::prelude::*;
use scenebake::{Guid, Save};
use scenebake_tests::{bake, world_of};

const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone)]
struct Node {
    guid: Guid,
    name: &'static str,
    parent: Option<Guid>,
    instantiator: Option<Guid>,
    is_instantiator: bool,
    part: bool,
    persistent: bool,
}

/// Siblings are in the order of the list.
#[derive(Clone, Default)]
struct Model(Vec<Node>);

impl Model {
    fn node(&self, guid: Guid) -> Option<&Node> {
        self.0.iter().find(|node| node.guid == guid)
    }

    fn under(&self, parent: Option<Guid>) -> Vec<Guid> {
        self.0
            .iter()
            .filter(|node| node.parent == parent)
            .flat_map(|node| self.subtree(node.guid))
            .collect()
    }

    fn subtree(&self, root: Guid) -> Vec<Guid> {
        [vec![root], self.under(Some(root))].concat()
    }

    fn lineage(&self, guid: Guid) -> Vec<&Node> {
        std::iter::successors(self.node(guid), |node| self.node(node.parent?)).collect()
    }

    fn remove(&mut self, root: Guid) {
        let gone = self.subtree(root);
        self.0.retain(|node| !gone.contains(&node.guid));
    }

    fn all(&self, holder: Guid, name: &str) -> Vec<Guid> {
        let named = |keep: &dyn Fn(&Node) -> bool| {
            self.under(None)
                .into_iter()
                .filter(|&it| self.node(it).is_some_and(|it| it.name == name && keep(it)))
                .collect::<Vec<_>>()
        };
        let inside = |root: Guid, members: bool| {
            named(&|it| {
                self.subtree(root).contains(&it.guid) || members && it.instantiator == Some(root)
            })
        };
        let mut scopes = vec![inside(holder, false)];
        if !scopes[0].is_empty() {
            return scopes.remove(0);
        }
        for node in self.lineage(holder) {
            scopes.extend(
                (node.is_instantiator || node.part)
                    .then(|| inside(node.guid, node.is_instantiator)),
            );
            let has_left = |root: &Guid| {
                self.node(*root).is_some()
                    && !node.parent.is_some_and(|it| {
                        it == *root || self.node(it).unwrap().instantiator == Some(*root)
                    })
            };
            scopes.extend(
                node.instantiator
                    .filter(has_left)
                    .map(|root| inside(root, true)),
            );
        }
        let found = scopes
            .into_iter()
            .find(|it| !it.is_empty())
            .unwrap_or_else(|| named(&|_| true));
        let part = |guid| {
            self.lineage(guid)
                .iter()
                .find(|it| it.part)
                .map(|it| it.guid)
        };
        let own: Vec<_> = found
            .iter()
            .copied()
            .filter(|&it| part(it) == part(holder))
            .collect();
        if own.is_empty() { found } else { own }
    }

    fn path(&self, holder: Guid, first: &str, last: &str) -> Option<Guid> {
        let named_under = |root, name| {
            self.under(Some(root))
                .into_iter()
                .filter(move |&it| self.node(it).unwrap().name == name)
        };
        let matches: Vec<_> = named_under(holder, first)
            .flat_map(|middle| named_under(middle, last))
            .collect();
        self.under(None)
            .into_iter()
            .filter(|it| matches.contains(it))
            .min_by_key(|&it| self.lineage(it).len())
    }

    /// Notes an `a(b c)` that was just spawned.
    fn spawned(
        &mut self,
        world: &World,
        root: ObjectHandle,
        parent: Option<Guid>,
        is_instance: bool,
    ) {
        let guids: Vec<_> = world
            .subtree(root)
            .into_iter()
            .map(|it| world.guid(it).unwrap())
            .collect();
        for (index, name) in NAMES.into_iter().enumerate() {
            let root = (index > 0).then_some(guids[0]);
            let (instantiator, is_instantiator) =
                (root.filter(|_| is_instance), is_instance && index == 0);
            self.0.push(Node {
                guid: guids[index],
                name,
                parent: root.or(parent),
                instantiator,
                is_instantiator,
                part: false,
                persistent: false,
            });
        }
    }
}

fn step(
    random: &mut Rng,
    world: &mut World,
    model: &mut Model,
    saved: &mut Option<(Save, Model)>,
    scenes: &mut std::ops::RangeFrom<usize>,
) {
    let mut pick = || {
        random
            .choice(&model.0)
            .map(|node| (node.guid, world.by_guid(node.guid).unwrap()))
    };
    let (subject, other) = (pick(), pick());
    let place = |model: &Model, guid| model.0.iter().position(|node| node.guid == guid).unwrap();
    match (random.u8(..20), subject, other) {
        (0..3, _, parent) | (_, None, parent) => {
            let root = world
                .spawn_at(
                    "thing",
                    parent.map_or(Placement::default(), |it| Placement::under(it.1)),
                )
                .unwrap()
                .root();
            model.spawned(world, root, parent.map(|it| it.0), true);
        }
        (3..6, Some((guid, object)), _) => {
            let (name, index) = (NAMES[random.usize(..3)], place(model, guid));
            world.set_name(object, name).unwrap();
            model.0[index].name = name;
        }
        (6..11, Some((guid, object)), Some((parent, to))) => {
            let is_allowed =
                !model.subtree(guid).contains(&parent) && !model.node(guid).unwrap().persistent;
            assert_eq!(world.set_parent(object, to).is_ok(), is_allowed);
            if is_allowed {
                let node = model.0.remove(place(model, guid));
                model.0.push(Node {
                    parent: Some(parent),
                    ..node
                });
            }
        }
        (11..13, Some((guid, object)), _) if model.node(guid).unwrap().parent.is_some() => {
            let (node, persistent) = (model.0.remove(place(model, guid)), random.bool());
            world
                .detach(object)
                .and_then(|()| world.set_persistent(object, persistent))
                .unwrap();
            model.0.push(Node {
                parent: None,
                persistent,
                ..node
            });
        }
        (13 | 14, Some((guid, object)), _) => {
            world.despawn(object).unwrap();
            model.remove(guid);
        }
        (15, ..) => {
            let root = world
                .change_scene(&*format!("level{}", scenes.next().unwrap()))
                .unwrap()
                .root();
            model
                .0
                .clone()
                .iter()
                .filter(|it| it.parent.is_none() && !it.persistent)
                .for_each(|it| model.remove(it.guid));
            model.spawned(world, root, None, false);
        }
        (16, ..) => {
            *saved = Some((
                Save::from_bytes(world.save().unwrap().as_bytes()).unwrap(),
                model.clone(),
            ))
        }
        (17, ..) if let Some((save, then)) = saved => {
            if random.bool() {
                *world = world_of(&world.packs()[0].clone());
            }
            assert_eq!(world.load(save).unwrap().to_string(), "");
            *model = then.clone();
        }
        (_, Some((guid, object)), _) => {
            let index = place(model, guid);
            model.0[index].part ^= true;
            world.set_part(object, model.0[index].part).unwrap();
        }
    }
}

#[test]
fn every_lookup_agrees_with_a_naive_model() {
    let tree = r#"Object(name: "a", children: [Object(name: "b"), Object(name: "c")])"#;
    let levels: Vec<_> = (0..30)
        .map(|number| {
            (
                format!("level{number}"),
                format!("Scene(objects: [{tree}])"),
            )
        })
        .chain([("thing".into(), format!("Prefab(root: {tree})"))])
        .collect();
    let pack = bake(
        &levels
            .iter()
            .map(|(name, text)| (&**name, &**text))
            .collect::<Vec<_>>(),
    );
    for seed in 0..40 {
        let (mut random, mut world, mut model, mut saved, mut scenes) = (
            Rng::with_seed(seed),
            world_of(&pack),
            Model::default(),
            None,
            0..,
        );
        for turn in 0..80 {
            step(&mut random, &mut world, &mut model, &mut saved, &mut scenes);
            let guids = |objects: Vec<ObjectHandle>| {
                objects
                    .into_iter()
                    .map(|it| world.guid(it).unwrap())
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                guids(world.objects()),
                model.under(None),
                "seed {seed}, turn {turn}"
            );
            for node in random.choose_multiple(&model.0, 3) {
                let (object, name, first) = (
                    world.by_guid(node.guid).unwrap(),
                    NAMES[random.usize(..3)],
                    NAMES[random.usize(..3)],
                );
                let all = model.all(node.guid, name);
                assert_eq!(
                    guids(world.named(name).from(object).all()),
                    all,
                    "seed {seed}, turn {turn}"
                );
                assert_eq!(
                    guids(Vec::from_iter(world.named(name).from(object).find())).first(),
                    all.first()
                );
                assert_eq!(
                    world.named(name).count(),
                    model.0.iter().filter(|it| it.name == name).count()
                );
                assert_eq!(
                    world
                        .search(object, &format!("{first}/{name}"))
                        .unwrap()
                        .and_then(|it| world.guid(it)),
                    model.path(node.guid, first, name)
                );
                assert_eq!(
                    world
                        .instance(object)
                        .and_then(|it| world.guid(it.instantiator()?)),
                    node.instantiator.filter(|&it| model.node(it).is_some())
                );
            }
        }
    }
}
