//! Values as nodes, in which Blender's Data-Block properties are references to nodes.

use foldhash::HashMap;
use serde_json::Value;

use super::file::Root;
use crate::syntax::plain::PICKED;
use crate::syntax::{Builder, Kind};

/// Finds the node that a picked object has become. A collection instance makes a node of each of
/// its objects, so several can have its name.
#[derive(Default)]
pub(super) struct Picks<'r> {
    /// By node: its place in depth-first order, the place after its descendants, and its parent.
    places: HashMap<usize, (usize, usize, Option<usize>)>,
    /// Each node with its place, in order.
    named: HashMap<&'r str, Vec<(usize, usize)>>,
}

/// The name and the kind of the data-block that a value is.
pub(super) fn data_block(value: &Value) -> Option<(&str, &str)> {
    let kind = value["type"]
        .as_str()
        .filter(|kind| matches!(*kind, "Object" | "Collection"))?;
    (value.as_object()?.len() == 2).then_some((value["name"].as_str()?, kind))
}

pub(super) fn has_pick(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_pick),
        Value::Object(members) => data_block(value).is_some() || members.values().any(has_pick),
        _ => false,
    }
}

impl<'r> Picks<'r> {
    pub fn of(root: &'r Root) -> Self {
        let mut picks = Self::default();
        let tops = root
            .scenes
            .get(root.scene)
            .into_iter()
            .flat_map(|scene| &scene.nodes);
        let mut pending: Vec<_> = tops.map(|top| (*top, None)).collect();
        let mut order = Vec::new();
        while let Some((number, parent)) = pending.pop() {
            let Some(node) = root
                .nodes
                .get(number)
                .filter(|_| !picks.places.contains_key(&number))
            else {
                continue;
            };
            picks
                .places
                .insert(number, (order.len(), order.len() + 1, parent));
            let namesakes = picks.named.entry(node.name.as_deref().unwrap_or_default());
            namesakes.or_default().push((order.len(), number));
            order.push(number);
            pending.extend(node.children().iter().map(|&child| (child, Some(number))));
        }
        for number in order.iter().rev() {
            let (_, end, parent) = picks.places[number];
            if let Some((_, outer_end, _)) = parent.and_then(|parent| picks.places.get_mut(&parent))
            {
                *outer_end = end.max(*outer_end);
            }
        }
        picks
    }

    /// Whether a node is in the scene that is read.
    pub fn has(&self, node: usize) -> bool {
        self.places.contains_key(&node)
    }

    /// Of the nodes with a name, the one in the smallest subtree around the holder.
    fn find(&self, name: &str, mut holder: Option<usize>) -> Option<usize> {
        let namesakes = self.named.get(name)?;
        while let Some(&(start, end, parent)) = holder.and_then(|node| self.places.get(&node)) {
            let first = namesakes.partition_point(|&(place, _)| place < start);
            if let Some(&(_, number)) = namesakes.get(first).filter(|(place, _)| *place < end) {
                return Some(number);
            }
            holder = parent;
        }
        // An instance's copies are deeper than the object itself.
        let depth = |node| std::iter::successors(Some(node), |it| self.places[it].2).count();
        namesakes
            .iter()
            .map(|&(_, number)| number)
            .min_by_key(|&number| depth(number))
    }

    /// Adds a value that stands on the node `holder`, or on the scene.
    pub fn build(&self, out: &mut Builder, value: &Value, holder: Option<usize>) {
        match (value, data_block(value)) {
            (_, Some((name, "Object"))) => {
                let id = match self.find(name, holder) {
                    Some(number) => format!("{PICKED}{name} #{number}"),
                    None => format!("{PICKED}{name}, which is not in this file"),
                };
                out.open(Kind::Tuple, "Id").string(&id).close()
            }
            (_, Some((name, _))) => out.string(name),
            (Value::String(text), _) => out.string(text),
            (Value::Array(items), _) => {
                out.open(Kind::List, "");
                for item in items {
                    self.build(out, item, holder);
                }
                out.close()
            }
            (Value::Object(members), _) => {
                out.open(Kind::Map, "");
                for (name, member) in members {
                    self.build(out.string(name), member, holder);
                }
                out.close()
            }
            (Value::Number(number), _) => out.digits(&number.to_string()),
            (Value::Bool(flag), _) => out.bool(*flag),
            (Value::Null, _) => out.word("null"),
        };
    }
}
