//! Finds the objects of an entry that draw something in 2D, and where they draw it.

use foldhash::HashMap;
use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::syntax::Node;
use scenebake_core::glam::{Vec2, Vec3};
use scenebake_core::index::Row;
use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;
use scenebake_core::{Transform, TypeIndex};
use serde::Serialize;
use serde_json::Value as Json;

use super::decoded::Encoded;
use super::picture::Picture;
use crate::analysis::Analysis;
use crate::levels::{is_from_levels, says};
use crate::tree::Tree;

#[derive(Default, Serialize)]
pub(super) struct Drawing {
    /// Each is stored once, however many objects draw it.
    pub pictures: Vec<Picture>,
    drawn: Vec<Drawn>,
}

#[derive(Serialize)]
struct Drawn {
    object: u32,
    /// One of `pictures`.
    picture: usize,
    /// Where the object's x axis and y axis point in the world's x and y.
    axes: [[f32; 2]; 2],
}

/// A component's type and value.
type Component = (TypeIndex, Encoded);

/// The components that a picture is made from.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Tiles(Component),
    Sprite {
        sprite: Component,
        anchor: Option<Component>,
    },
}

impl Drawing {
    pub fn of<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>) -> Self {
        let mut drawing = Self::default();
        if let Some(picture) = background(analysis, tree) {
            drawing.pictures.push(picture);
            drawing.add(tree, Row::FIRST, 0);
        }
        let mut known = HashMap::default();
        for row in tree.rows() {
            for subject in subjects(analysis, tree, row) {
                let number = known.entry(subject).or_insert_with_key(|subject| {
                    drawing.pictures.push(subject.picture(analysis)?);
                    Some(drawing.pictures.len() - 1)
                });
                if let Some(number) = *number {
                    drawing.add(tree, row, number);
                }
            }
        }
        drawing
    }

    fn add(&mut self, tree: &Tree<'_>, row: Row, picture: usize) {
        let fragment = tree.fragment;
        if fragment.lineage(row).any(|it| fragment.header(it).inactive) {
            return;
        }
        let pose = fragment.pose(row);
        let axis = |position| {
            let step = Pose::from(Transform {
                position,
                ..Transform::IDENTITY
            });
            let direction = (pose * step).position() - pose.position();
            direction.as_vec3().truncate().to_array()
        };
        self.drawn.push(Drawn {
            object: tree.index(row),
            picture,
            axes: [Vec3::X, Vec3::Y].map(axis),
        });
    }
}

fn subjects<'a>(analysis: &Analysis<'a>, tree: &Tree<'a>, row: Row) -> Vec<Subject> {
    let component = |name: &str| {
        let (types, fragment) = (analysis.types, tree.fragment);
        let mut fills = fragment.component_fills(fragment.object(row));
        for component in fragment.header(row).components {
            let own_fills = component.value.take_fills(&mut fills);
            if types.name(component.ty) == name {
                let value = Encoded::of(types, fragment, &component.value, own_fills)?;
                return Some((component.ty, value));
            }
        }
        None
    };
    let mut all = Vec::from_iter(component("LevelTiles").map(Subject::Tiles));
    if let Some(sprite) = component("Sprite") {
        let anchor = component("Anchor");
        all.push(Subject::Sprite { sprite, anchor });
    }
    all
}

impl Subject {
    /// `None` for a game's own component that only has the name of one that is drawn.
    fn picture(&self, analysis: &Analysis<'_>) -> Option<Picture> {
        let json = |(ty, value): &Component| value.to_json(analysis.types, *ty);
        match self {
            Self::Tiles(tiles) => Picture::of_tiles(&json(tiles)?),
            Self::Sprite { sprite, anchor } => {
                let anchor = anchor.as_ref().and_then(json).unwrap_or(Json::Null);
                Picture::of_sprite(&json(sprite)?, &anchor)
            }
        }
    }
}

/// A level's background colour is not in its scene, but in the `LevelMap`, whose name its own starts with.
fn background(analysis: &Analysis<'_>, tree: &Tree<'_>) -> Option<Picture> {
    if !tree.is_scene || !is_from_levels(&analysis.sources[tree.fragment.document]) {
        return None;
    }
    let folders = tree
        .name
        .rmatch_indices('/')
        .map(|(at, _)| &tree.name[..at]);
    let mut maps = folders.filter_map(|name| analysis.catalog.listing.named(name));
    let place = maps.find_map(|map| place_in(analysis, map, tree.name))?;
    let origin = tree.fragment.position(Row::FIRST).as_vec3().truncate();
    let corner = |name| Some(Vec2::from(numbers(place.field(name)?)?) - origin);
    let colour = numbers(place.field("background")?)?;
    Some(Picture::of_rectangle(
        colour,
        corner("min")?,
        corner("max")?,
    ))
}

/// What a `LevelMap` says of one level.
fn place_in<'a>(analysis: &Analysis<'a>, map: DocumentId, scene: &str) -> Option<Node<'a>> {
    let whole = analysis.tree(map)?.document.whole()?;
    let levels = whole.field("value").unwrap_or(whole).field("levels")?;
    let mut places = levels.items();
    places.find(|place| place.field("scene").is_some_and(|name| says(name, scene)))
}

fn numbers<const N: usize>(list: Node<'_>) -> Option<[f32; N]> {
    let numbers = list.items().filter_map(Node::number);
    Vec::from_iter(numbers.map(|it| it.to_floats().0))
        .try_into()
        .ok()
}
