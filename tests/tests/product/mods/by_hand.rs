//! Random mods give what the same edits give when they are made in the game's own documents.

use fastrand::Rng;
use scenebake::{Guid, World};
use scenebake_tests::components::{Health, Many};

use super::Game;

/// Each document places only earlier ones. The last is the scene.
const DOCUMENTS: [&str; 4] = ["p0", "p1", "p2", "main"];
const SCENE: usize = 3;

#[derive(Clone, Default)]
struct Object {
    /// It is in its id if it is a lamp, and else in its name.
    number: u32,
    is_lamp: bool,
    is_added: bool,
    x: u8,
    health: Option<(u8, u8)>,
    sees_lamps: bool,
    prefab: Option<usize>,
    /// A member of its prefab, and the `max` that it gives that.
    patch: Option<(Box<Object>, u8)>,
    children: Vec<Object>,
}

impl Object {
    fn selector(&self) -> String {
        format!(
            "{}(\"o{}\")",
            if self.is_lamp { "Id" } else { "Name" },
            self.number
        )
    }

    fn text(&self, documents: &[Object]) -> String {
        let number = self.number;
        let mut text = if self.is_lamp {
            format!("(id: \"o{number}\", name: \"lamp\"")
        } else {
            format!("(name: \"o{number}\"")
        };
        text += &format!(
            ", position: ({}, 0, 0), tag: \"{}\"",
            self.x,
            if self.is_added { "added" } else { "" }
        );
        if let Some(prefab) = self.prefab {
            text += &format!(", prefab: \"p{prefab}\"");
            let is_there = |(member, _): &&(Box<Object>, u8)| {
                documents[prefab]
                    .all()
                    .iter()
                    .any(|it| it.number == member.number)
            };
            if let Some((member, max)) = self.patch.as_ref().filter(is_there) {
                text += &format!(
                    ", overrides: [Patch(at: {}, components: [Health(hp: 0, max: {max})])]",
                    member.selector()
                );
            }
        }
        let health = self
            .health
            .map(|(hp, max)| format!("Health(hp: {hp}, max: {max}),"));
        let lamps = if self.sees_lamps {
            "Many(All(\"lamp\"))"
        } else {
            ""
        };
        format!(
            "{text}, components: [{}{lamps}], children: [{}])",
            health.unwrap_or_default(),
            self.children_text(documents)
        )
    }

    fn children_text(&self, documents: &[Object]) -> String {
        Vec::from_iter(self.children.iter().map(|child| child.text(documents))).join(",\n")
    }

    fn all(&self) -> Vec<&Object> {
        std::iter::once(self)
            .chain(self.children.iter().flat_map(Self::all))
            .collect()
    }

    fn parent_of(&mut self, number: u32) -> Option<&mut Object> {
        if self.children.iter().any(|child| child.number == number) {
            return Some(self);
        }
        self.children
            .iter_mut()
            .find_map(|child| child.parent_of(number))
    }
}

struct Author {
    random: Rng,
    count: u32,
    /// The root of each. That of the scene only holds its objects.
    documents: Vec<Object>,
}

impl Author {
    fn object(&mut self, document: usize, depth: u8, is_added: bool) -> Object {
        self.count += 1;
        let random = &mut self.random;
        let mut object = Object {
            number: self.count,
            is_lamp: random.u8(..3) == 0,
            is_added,
            x: random.u8(..9),
            health: random.bool().then(|| (random.u8(..), random.u8(..))),
            sees_lamps: random.u8(..4) == 0,
            ..Object::default()
        };
        if document > 0 && random.u8(..3) == 0 {
            let prefab = random.usize(..document);
            let member = random
                .choice(&self.documents[prefab].all()[1..])
                .copied()
                .cloned();
            (object.prefab, object.patch) = (
                Some(prefab),
                member
                    .filter(|_| !is_added)
                    .map(|it| (it.into(), random.u8(..))),
            );
        }
        object.children = (0..self.random.u8(..=depth))
            .map(|_| self.object(document, depth - 1, is_added))
            .collect();
        object
    }

    fn texts(&self) -> Vec<(&'static str, String)> {
        let text = |(place, root): (usize, &Object)| match place {
            SCENE => format!("Scene(objects: [{}])", root.children_text(&self.documents)),
            _ => format!("Prefab(root: {})", root.text(&self.documents)),
        };
        DOCUMENTS
            .into_iter()
            .zip(self.documents.iter().enumerate().map(text))
            .collect()
    }

    /// Edits one object of a document, and returns the override that does the same.
    fn edit(&mut self, document: usize) -> String {
        let Some(target) = self
            .random
            .choice(&self.documents[document].all()[1..])
            .copied()
            .cloned()
        else {
            return String::new();
        };
        let (new, kind, value) = (
            self.object(document, 1, true),
            self.random.u8(..6),
            self.random.u8(..),
        );
        let (at, new_text) = (target.selector(), new.text(&self.documents));
        let siblings = &mut self.documents[document]
            .parent_of(target.number)
            .unwrap()
            .children;
        let place = siblings
            .iter()
            .position(|it| it.number == target.number)
            .unwrap();
        let object = &mut siblings[place];
        match (kind, &mut object.health) {
            (0, _) => {
                siblings.remove(place);
                format!("Remove(at: {at})")
            }
            (1, Some((hp, _))) => {
                *hp = value;
                format!("Patch(at: {at}, components: [Health(hp: {value})])")
            }
            (2, health) => {
                *health = Some((value, 1));
                format!("Patch(at: {at}, components: [Health(hp: {value}, max: 1)])")
            }
            (3, _) => {
                object.x = value;
                format!("Patch(at: {at}, position: Merge(x: {value}))")
            }
            _ => {
                object.children.push(new);
                format!("Patch(at: {at}, children: [{new_text}])")
            }
        }
    }

    fn amend(&mut self, document: usize) -> String {
        let edit = self.edit(document);
        let new = self.object(document, 1, true);
        let (name, list) = (
            DOCUMENTS[document],
            if document == SCENE {
                "objects"
            } else {
                "children"
            },
        );
        let text = format!(
            "Amend(of: {name:?}, overrides: [{edit}], {list}: [{}])",
            new.text(&self.documents)
        );
        self.documents[document].children.push(new);
        text
    }
}

/// All that is known of each object, and its GUID unless it is or is in one that was added.
fn describe(mut world: World) -> Vec<(String, Option<Guid>)> {
    world.load_scene("main").unwrap();
    let (mut all, mut pending) = (Vec::new(), world.roots());
    while let Some(object) = pending.pop() {
        pending.extend(world.children(object));
        all.push(object);
    }
    let place = |object| all.iter().position(|&other| other == object);
    let describe = |&object| {
        let lamps = world
            .get::<Many>(object)
            .map(|lamps| Vec::from_iter(lamps.0.iter().map(|&lamp| place(lamp))));
        let instance = world
            .instance(object)
            .map(|instance| instance.instantiator().map(place));
        let own = (
            world.name(object),
            world.transform(object),
            world.get::<Health>(object),
        );
        let mut lineage = std::iter::successors(Some(object), |&inner| world.parent(inner));
        let is_added = lineage.any(|outer| world.tag(outer) == Some("added"));
        (
            format!(
                "{own:?} {:?} {lamps:?} {instance:?}",
                world.parent(object).map(place)
            ),
            world.guid(object).filter(|_| !is_added),
        )
    };
    all.iter().map(describe).collect()
}

fn game_of(author: &Author) -> Game {
    let texts = author.texts();
    Game::new(&Vec::from_iter(
        texts.iter().map(|(name, text)| (*name, text.as_str())),
    ))
}

#[test]
fn mods_equal_the_same_edits_by_hand() {
    let mut kept_guids = 0;
    for seed in 0..60 {
        let mut author = Author {
            random: Rng::with_seed(seed),
            count: 0,
            documents: Vec::new(),
        };
        for document in 0..DOCUMENTS.len() {
            let children = (0..3).map(|_| author.object(document, 2, false)).collect();
            author.documents.push(Object {
                number: 1000 + document as u32,
                children,
                ..Object::default()
            });
        }
        let (mut game, plain) = (game_of(&author), describe(game_of(&author).world));
        let names = &["a", "b", "c"][..author.random.usize(1..=3)];
        for name in names {
            for file in 0..author.random.u8(1..4) {
                let document = author.random.usize(..DOCUMENTS.len());
                game.write(
                    name,
                    "",
                    &[(&format!("{file}.amend.ron"), &author.amend(document))],
                );
            }
        }
        game.turn_on(names);
        let modded = describe(game.world);
        assert_eq!(modded, describe(game_of(&author).world), "seed {seed}");
        for guid in modded.iter().filter_map(|(_, guid)| *guid) {
            assert!(
                plain.iter().any(|(_, old)| *old == Some(guid)),
                "seed {seed}"
            );
            kept_guids += 1;
        }
    }
    assert!(kept_guids > 1000, "{kept_guids}");
}
