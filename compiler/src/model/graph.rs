//! Walks a graph without recursion.

use crate::diagnostics::DocumentId;
use crate::model::fragment::Fragment;
use crate::model::value::{Fill, ParameterIndex};

/// An index that names a vertex of a graph.
pub trait Vertex: Copy {
    /// Its number, which is below the count of vertices.
    fn place(self) -> usize;
}

impl Vertex for DocumentId {
    fn place(self) -> usize {
        DocumentId::place(self)
    }
}

impl Vertex for ParameterIndex {
    fn place(self) -> usize {
        ParameterIndex::place(self)
    }
}

/// What a walk has found.
pub struct Walk<V> {
    /// The vertices that were reached, each after those that it leads to.
    pub order: Vec<V>,
    /// In each, the last vertex leads to the first.
    pub cycles: Vec<Vec<V>>,
}

#[derive(Clone, Copy)]
enum Progress {
    Unseen,
    /// With its place in the path.
    Open(usize),
    Done,
}

/// Walks from each of `starts` in a graph of `count` vertices.
pub fn depth_first<V: Vertex>(
    count: usize,
    starts: impl IntoIterator<Item = V>,
    mut edges: impl FnMut(V) -> Vec<V>,
) -> Walk<V> {
    let mut walk = Walk {
        order: Vec::new(),
        cycles: Vec::new(),
    };
    let mut progress = vec![Progress::Unseen; count];
    // The open vertices, each with the edges that are still to follow.
    let mut path: Vec<(V, std::vec::IntoIter<V>)> = Vec::new();
    let mut starts = starts.into_iter();
    loop {
        let next = match path.last_mut() {
            Some((_, rest)) => rest.next(),
            None => starts.next(),
        };
        let Some(next) = next else {
            let Some((finished, _)) = path.pop() else {
                return walk;
            };
            progress[finished.place()] = Progress::Done;
            walk.order.push(finished);
            continue;
        };
        match progress[next.place()] {
            Progress::Unseen => {
                progress[next.place()] = Progress::Open(path.len());
                path.push((next, edges(next).into_iter()));
            }
            Progress::Open(place) => {
                let cycle = path[place..].iter().map(|(vertex, _)| *vertex);
                walk.cycles.push(cycle.collect());
            }
            Progress::Done => {}
        }
    }
}

/// Walks from each of a prefab's parameters to those that its default uses.
pub fn parameter_order(prefab: &Fragment<'_>) -> Walk<ParameterIndex> {
    let count = prefab.parameters.len();
    depth_first(count, ParameterIndex::all(count), |index| {
        let mut used = Vec::new();
        if let Some(default) = prefab.parameters[index.place()].default {
            for fill in prefab.fills_of(prefab.arguments[default.place()]) {
                if let Fill::Parameter(other) = *fill {
                    used.push(other);
                }
            }
        }
        used
    })
}
