//! Random changes to a world and to a naive model of it, after each of which every lookup must
//! agree.

use fastrand::Rng;
use scenebake::prelude::*;
use scenebake::{Guid, Save};
use scenebake_tests::{Project, world_of};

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
struct Model {
    nodes: Vec<Node>,
}

impl Model {
    fn node(&self, guid: Guid) -> Option<&Node> {
        self.nodes.iter().find(|node| node.guid == guid)
    }

    /// The descendants of an object, or all objects, in scene order.
    fn under(&self, parent: Option<Guid>) -> Vec<Guid> {
        self.nodes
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
        self.nodes.retain(|node| !gone.contains(&node.guid));
    }

    fn index_of(&self, guid: Guid) -> usize {
        self.nodes
            .iter()
            .position(|node| node.guid == guid)
            .unwrap()
    }

    /// Takes a node out of the list, so that it can go back in as the last of its siblings.
    fn take(&mut self, guid: Guid) -> Node {
        self.nodes.remove(self.index_of(guid))
    }

    /// All with a name, in scene order.
    fn named(&self, name: &str) -> Vec<Guid> {
        let mut found = self.under(None);
        found.retain(|&guid| self.node(guid).unwrap().name == name);
        found
    }

    fn named_in_subtree(&self, root: Guid, name: &str) -> Vec<Guid> {
        let subtree = self.subtree(root);
        let mut found = self.named(name);
        found.retain(|guid| subtree.contains(guid));
        found
    }

    /// An instance is its instantiator's subtree, and its members wherever they are.
    fn named_in_instance(&self, root: Guid, name: &str) -> Vec<Guid> {
        let subtree = self.subtree(root);
        let is_member = |guid| self.node(guid).unwrap().instantiator == Some(root);
        let mut found = self.named(name);
        found.retain(|&guid| subtree.contains(&guid) || is_member(guid));
        found
    }

    /// The instantiator of a member that is neither under it nor under another of its members.
    fn instantiator_left_by(&self, node: &Node) -> Option<Guid> {
        let root = self.node(node.instantiator?)?.guid;
        let is_inside =
            |parent| parent == root || self.node(parent).unwrap().instantiator == Some(root);
        if node.parent.is_some_and(is_inside) {
            return None;
        }
        Some(root)
    }

    fn part_of(&self, guid: Guid) -> Option<Guid> {
        let part = self.lineage(guid).into_iter().find(|node| node.part)?;
        Some(part.guid)
    }

    /// What the name rule leaves.
    fn all(&self, holder: Guid, name: &str) -> Vec<Guid> {
        let inside = self.named_in_subtree(holder, name);
        if !inside.is_empty() {
            return inside;
        }

        let mut scopes = Vec::new();
        for node in self.lineage(holder) {
            if node.is_instantiator {
                scopes.push(self.named_in_instance(node.guid, name));
            } else if node.part {
                scopes.push(self.named_in_subtree(node.guid, name));
            }
            if let Some(root) = self.instantiator_left_by(node) {
                scopes.push(self.named_in_instance(root, name));
            }
        }
        let innermost = scopes.into_iter().find(|matches| !matches.is_empty());
        let found = innermost.unwrap_or_else(|| self.named(name));

        let mut in_own_part = found.clone();
        in_own_part.retain(|&guid| self.part_of(guid) == self.part_of(holder));
        if in_own_part.is_empty() {
            found
        } else {
            in_own_part
        }
    }

    /// What `first/last` finds: the shallowest match, and of those the first in scene order.
    fn path(&self, holder: Guid, first: &str, last: &str) -> Option<Guid> {
        let named_under = |root, name| {
            let mut found = self.named_in_subtree(root, name);
            found.retain(|&guid| guid != root);
            found
        };
        let mut matches = Vec::new();
        for middle in named_under(holder, first) {
            matches.extend(named_under(middle, last));
        }
        self.under(None)
            .into_iter()
            .filter(|guid| matches.contains(guid))
            .min_by_key(|&guid| self.lineage(guid).len())
    }

    /// Notes an `a(b c)` that was just spawned.
    fn spawned(&mut self, guids: &[Guid], parent: Option<Guid>, is_instance: bool) {
        let root = Node {
            guid: guids[0],
            name: NAMES[0],
            parent,
            instantiator: None,
            is_instantiator: is_instance,
            part: false,
            persistent: false,
        };
        self.nodes.push(root.clone());
        for child in 1..NAMES.len() {
            self.nodes.push(Node {
                guid: guids[child],
                name: NAMES[child],
                parent: Some(root.guid),
                instantiator: is_instance.then_some(root.guid),
                is_instantiator: false,
                ..root
            });
        }
    }
}

/// A world and its model, which get the same changes.
struct Game {
    random: Rng,
    world: World,
    model: Model,
    saved: Option<(Save, Model)>,
    levels_loaded: usize,
}

impl Game {
    fn handle(&self, guid: Guid) -> ObjectHandle {
        self.world.by_guid(guid).unwrap()
    }

    fn guids(&self, objects: Vec<ObjectHandle>) -> Vec<Guid> {
        let guid = |object| self.world.guid(object).unwrap();
        objects.into_iter().map(guid).collect()
    }

    fn pick(&mut self) -> Option<Guid> {
        self.random.choice(&self.model.nodes).map(|node| node.guid)
    }

    fn step(&mut self) {
        let subject = self.pick();
        let other = self.pick();
        let action = self.random.u8(..20);
        let Some((subject, other)) = subject.zip(other) else {
            return self.spawn(None);
        };
        let has_parent = self.model.node(subject).unwrap().parent.is_some();
        match action {
            0..3 => self.spawn(Some(other)),
            3..6 => self.rename(subject),
            6..11 => self.set_parent(subject, other),
            11..13 if has_parent => self.detach(subject),
            13 | 14 => self.despawn(subject),
            15 => self.change_scene(),
            16 => self.save(),
            17 if self.saved.is_some() => self.load(),
            _ => self.toggle_part(subject),
        }
    }

    fn spawn(&mut self, parent: Option<Guid>) {
        let placement = match parent {
            Some(parent) => Placement::under(self.handle(parent)),
            None => Placement::default(),
        };
        let root = self.world.spawn_at("thing", placement).unwrap().root();
        let guids = self.guids(self.world.subtree(root));
        self.model.spawned(&guids, parent, true);
    }

    fn rename(&mut self, guid: Guid) {
        let name = NAMES[self.random.usize(..3)];
        self.world.set_name(self.handle(guid), name).unwrap();
        let index = self.model.index_of(guid);
        self.model.nodes[index].name = name;
    }

    fn set_parent(&mut self, child: Guid, parent: Guid) {
        let is_cycle = self.model.subtree(child).contains(&parent);
        let is_allowed = !is_cycle && !self.model.node(child).unwrap().persistent;
        let moved = self
            .world
            .set_parent(self.handle(child), self.handle(parent));
        assert_eq!(moved.is_ok(), is_allowed);
        if is_allowed {
            let mut node = self.model.take(child);
            node.parent = Some(parent);
            self.model.nodes.push(node);
        }
    }

    fn detach(&mut self, guid: Guid) {
        let mut node = self.model.take(guid);
        node.parent = None;
        node.persistent = self.random.bool();
        let object = self.handle(guid);
        self.world.detach(object).unwrap();
        self.world.set_persistent(object, node.persistent).unwrap();
        self.model.nodes.push(node);
    }

    fn despawn(&mut self, guid: Guid) {
        self.world.despawn(self.handle(guid)).unwrap();
        self.model.remove(guid);
    }

    fn change_scene(&mut self) {
        let level = format!("level{}", self.levels_loaded);
        self.levels_loaded += 1;
        let root = self.world.change_scene(&*level).unwrap().root();
        for node in self.model.nodes.clone() {
            if node.parent.is_none() && !node.persistent {
                self.model.remove(node.guid);
            }
        }
        let guids = self.guids(self.world.subtree(root));
        self.model.spawned(&guids, None, false);
    }

    fn save(&mut self) {
        let save = Save::from_bytes(self.world.save().unwrap().as_bytes()).unwrap();
        self.saved = Some((save, self.model.clone()));
    }

    /// Loads the save into this world or into a new one.
    fn load(&mut self) {
        let (save, model) = self.saved.as_ref().expect("there has been a save");
        if self.random.bool() {
            self.world = world_of(&self.world.packs()[0]);
        }
        assert_eq!(self.world.load(save).unwrap().to_string(), "");
        self.model = model.clone();
    }

    fn toggle_part(&mut self, guid: Guid) {
        let index = self.model.index_of(guid);
        let is_part = !self.model.nodes[index].part;
        self.model.nodes[index].part = is_part;
        self.world.set_part(self.handle(guid), is_part).unwrap();
    }

    fn assert_agreement(&mut self, context: &str) {
        assert_eq!(
            self.guids(self.world.objects()),
            self.model.under(None),
            "{context}"
        );
        for node in self.random.choose_multiple(&self.model.nodes, 3) {
            let name = NAMES[self.random.usize(..3)];
            let first = NAMES[self.random.usize(..3)];
            self.assert_lookups_from(node, first, name, context);
        }
    }

    fn assert_lookups_from(&self, node: &Node, first: &str, name: &str, context: &str) {
        let Self { world, model, .. } = self;
        let holder = self.handle(node.guid);
        let guid = |object: Option<ObjectHandle>| Some(world.guid(object?).unwrap());

        let all = model.all(node.guid, name);
        let search = world.named(name).from(holder);
        assert_eq!(self.guids(search.all()), all, "{context}");
        assert_eq!(guid(search.find()), all.first().copied(), "{context}");
        let namesakes = model.nodes.iter().filter(|other| other.name == name);
        assert_eq!(world.named(name).count(), namesakes.count(), "{context}");

        let by_path = world.search(holder, &format!("{first}/{name}")).unwrap();
        assert_eq!(
            guid(by_path),
            model.path(node.guid, first, name),
            "{context}"
        );

        let instantiator = world
            .instance(holder)
            .and_then(|instance| world.guid(instance.instantiator()?));
        let expected = node.instantiator.filter(|&root| model.node(root).is_some());
        assert_eq!(instantiator, expected, "{context}");
    }
}

#[test]
fn every_lookup_agrees_with_a_naive_model() {
    let tree = r#"Object(name: "a", children: [Object(name: "b"), Object(name: "c")])"#;
    let project = Project::new(&[("thing", &format!("Prefab(root: {tree})"))]);
    for number in 0..30 {
        project.write(
            &format!("level{number}"),
            &format!("Scene(objects: [{tree}])"),
        );
    }
    let pack = project.pack();
    for seed in 0..40 {
        let mut game = Game {
            random: Rng::with_seed(seed),
            world: world_of(&pack),
            model: Model::default(),
            saved: None,
            levels_loaded: 0,
        };
        for turn in 0..80 {
            game.step();
            game.assert_agreement(&format!("seed {seed}, turn {turn}"));
        }
    }
}
