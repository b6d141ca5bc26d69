//! A level and a prefab that an author edits at random, and what each version bakes to.

use std::collections::BTreeMap;

use fastrand::Rng;
use scenebake::{Guid, Host, Pack, Stage};
use scenebake_bevy::WorldScenes;
use scenebake_compiler::Engine;
use scenebake_tests::Project;

use crate::components::bevy_world;
use crate::state::State;

#[derive(Clone, Default)]
struct Node {
    id: u32,
    parent: Option<u32>,
    name: u8,
    tag: u8,
    x: u8,
    is_placement: bool,
    /// By the name of their type.
    numbers: BTreeMap<&'static str, [u8; 2]>,
    grudges: Option<Vec<u32>>,
}

/// Siblings are in the order of the list. A prefab's root has the id 0.
#[derive(Clone, Default)]
struct Document {
    nodes: Vec<Node>,
    is_prefab: bool,
    last_id: u32,
}

impl Document {
    fn is_within(&self, id: u32, root: u32) -> bool {
        let parent = |id: &u32| self.nodes.iter().find(|node| node.id == *id)?.parent;
        std::iter::successors(Some(id), parent).any(|above| above == root)
    }

    fn any_parent(&self, random: &mut Rng) -> Option<u32> {
        let parent = random.choice(&self.nodes).map(|node| node.id);
        parent.filter(|_| self.is_prefab || random.bool())
    }

    fn add(&mut self, random: &mut Rng, types: &[&'static str]) {
        self.last_id += 1;
        let mut node = Node {
            id: self.last_id,
            parent: self.any_parent(random),
            x: random.u8(..9),
            is_placement: !self.is_prefab && random.u8(..4) == 0,
            ..Node::default()
        };
        self.retune(&mut node, random, types);
        self.nodes.insert(random.usize(..=self.nodes.len()), node);
    }

    fn retune(&self, node: &mut Node, random: &mut Rng, types: &[&'static str]) {
        let ty = types[random.usize(..types.len())];
        match random.u8(..8) {
            _ if node.is_placement => node.tag += 1,
            0 => node.tag += 1,
            1 => drop(node.numbers.remove(ty)),
            2 | 3 => {
                let targets = random.choose_multiple(&self.nodes, 2);
                node.grudges = Some(targets.iter().map(|target| target.id).collect());
            }
            _ => node.numbers.entry(ty).or_default()[random.usize(..2)] = random.u8(..100),
        }
    }

    fn edit(&mut self, random: &mut Rng, types: &[&'static str]) {
        if self.nodes.is_empty() {
            return self.add(random, types);
        }
        let place = random.usize(..self.nodes.len());
        let mut node = self.nodes[place].clone();
        match random.u8(..10) {
            0 | 1 => return self.add(random, types),
            2 if node.id != 0 => return self.remove(node.id),
            3 => node.name += 1,
            4 | 5 if node.id != 0 => {
                let parent = self.any_parent(random);
                if parent.is_none_or(|parent| !self.is_within(parent, node.id)) {
                    node.parent = parent;
                }
            }
            6 => {
                self.nodes.remove(place);
                return self.nodes.insert(random.usize(..=self.nodes.len()), node);
            }
            7 if node.id != 0 => node.x = random.u8(..9),
            _ => self.retune(&mut node, random, types),
        }
        self.nodes[place] = node;
    }

    fn remove(&mut self, root: u32) {
        let before = self.clone();
        self.nodes.retain(|node| !before.is_within(node.id, root));
        for targets in self
            .nodes
            .iter_mut()
            .filter_map(|node| node.grudges.as_mut())
        {
            targets.retain(|&target| !before.is_within(target, root));
        }
    }

    fn objects_under(&self, parent: Option<u32>) -> String {
        let mut text = String::new();
        for node in self.nodes.iter().filter(|node| node.parent == parent) {
            let Node {
                id, name, tag, x, ..
            } = node;
            text += &format!(
                r#"(id: "o{id}", name: "n{id}.{name}", tag: "t{tag}", position: ({x}, 0, 0), "#
            );
            if node.is_placement {
                text += r#"prefab: "thing", "#;
            }
            text += "components: [";
            for (ty, [a, b]) in &node.numbers {
                text += &format!("{ty}(a: {a}, b: {b}), ");
            }
            if let Some(targets) = &node.grudges {
                let pairs = targets
                    .iter()
                    .map(|target| format!(r#"Id("o{target}"): {target}"#));
                text += &format!("Grudges({{{}}})", pairs.collect::<Vec<_>>().join(", "));
            }
            text += &format!("], children: [{}]), ", self.objects_under(Some(*id)));
        }
        text
    }
}

/// What some sources give, before the game has touched it.
#[derive(Clone, Default)]
pub struct Given {
    pub state: State,
    /// By member.
    pub instantiators: BTreeMap<Guid, Guid>,
    /// The roots of spawned prefabs, which no source puts in order.
    pub spawns: Vec<Guid>,
}

impl Given {
    fn of(stage: &mut Stage<impl Host>, pack: &Pack, entry: &str) -> Option<Self> {
        stage.add_pack(pack).unwrap();
        if entry == "thing" {
            stage.create_scene("level");
        }
        stage.spawn(pack.find(entry)?).unwrap();
        let mut instantiators = BTreeMap::new();
        for object in stage.objects() {
            if let Some(root) = stage
                .instance(object)
                .and_then(|instance| instance.instantiator())
            {
                instantiators.insert(stage.guid(object)?, stage.guid(root)?);
            }
        }
        Some(Self {
            state: State::of(stage),
            instantiators,
            spawns: Vec::new(),
        })
    }

    pub fn extend(&mut self, other: Self) {
        self.state.objects.extend(other.state.objects);
        self.instantiators.extend(other.instantiators);
        self.spawns.extend(other.spawns);
    }
}

pub struct Version {
    pub pack: Pack,
    /// `None` if its file is gone.
    pub level: Option<Given>,
    thing: Given,
}

impl Version {
    /// What a spawn of the prefab gives, if its root has this GUID.
    pub fn spawn(&self, root: Guid) -> Given {
        let file = self.pack.file();
        let entry = file.entry(file.find("thing").unwrap().index).unwrap();
        let sample = Some(self.thing.state.objects[0].guid);
        let guids: BTreeMap<_, _> = entry
            .rows()
            .map(|row| (entry.guid(row, sample), entry.guid(row, Some(root))))
            .collect();

        let mut state = self.thing.state.clone();
        for object in &mut state.objects {
            object.guid = guids[&object.guid];
            object.parent = object.parent.map(|parent| guids[&parent]);
            if let Some(crate::state::Component::Grudges(grudges)) =
                object.components.get_mut("Grudges")
            {
                *grudges = grudges
                    .iter()
                    .map(|(key, &number)| (guids[key], number))
                    .collect();
            }
        }
        let members = state.objects[1..].iter();
        Given {
            instantiators: members.map(|member| (member.guid, root)).collect(),
            spawns: vec![root],
            state,
        }
    }
}

pub struct History {
    pub versions: Vec<Version>,
    /// The components that are two numbers.
    pub types: &'static [&'static str],
}

impl History {
    pub fn new(seed: u64, is_reflected: bool) -> Self {
        let types: &[_] = if is_reflected {
            &["Stats", "Glow"]
        } else {
            &["Stats"]
        };
        let mut random = Rng::with_seed(seed);
        let mut level = Document::default();
        let mut thing = Document {
            nodes: vec![Node::default()],
            is_prefab: true,
            last_id: 0,
        };
        for _ in 0..6 {
            level.add(&mut random, types);
        }
        thing.add(&mut random, types);

        let mut versions = vec![bake(Some(&level), &thing)];
        for _ in 0..6 {
            for _ in 0..random.u8(1..5) {
                let document = if random.u8(..3) == 0 {
                    &mut thing
                } else {
                    &mut level
                };
                document.edit(&mut random, types);
            }
            let is_gone = random.u8(..6) == 0;
            versions.push(bake((!is_gone).then_some(&level), &thing));
        }
        Self { versions, types }
    }
}

fn bake(level: Option<&Document>, thing: &Document) -> Version {
    let project = Project::new(&[(
        "thing",
        &format!("Prefab(root: {})", thing.objects_under(None)),
    )]);
    if let Some(level) = level {
        project.write(
            "level",
            &format!("Scene(objects: [{}])", level.objects_under(None)),
        );
    }
    let schema = project.write(
        "game.schema.ron",
        &scenebake_bevy::schema_text(&bevy_world()),
    );
    let config = scenebake_compiler::Config::new(project.root()).schema(schema);
    let baked = config.name("game").engine(Engine::Bevy).bake().unwrap();
    let pack = Pack::from_bytes(baked.pack).unwrap();
    let given = |entry| Given::of(&mut bevy_world().scenes_mut(), &pack, entry);
    Version {
        level: given("level"),
        thing: given("thing").unwrap(),
        pack,
    }
}
