//! Which documents need which: the order of flattening, cycles, and sizes before anything is expanded.

use std::collections::BTreeMap;

use scenebake_core::Limits;

use crate::context::Catalog;
use crate::diagnostics::{Code, Problems, Span};
use crate::document::{Document, Field, Role};
use crate::sources::{DocumentId, Sources};
use crate::syntax::Node;

/// The nodes that `starts` reach, each after those it leads to; and each cycle, whose last node leads to its first.
pub(crate) fn depth_first(
    count: usize,
    starts: impl IntoIterator<Item = u32>,
    mut edges: impl FnMut(u32) -> Vec<u32>,
) -> (Vec<u32>, Vec<Vec<u32>>) {
    const UNSEEN: usize = usize::MAX;
    const DONE: usize = usize::MAX - 1;
    // For a node that is open, its place in `path`.
    let mut places = vec![UNSEEN; count];
    let (mut order, mut cycles, mut path) = (
        Vec::new(),
        Vec::new(),
        Vec::<(u32, std::vec::IntoIter<u32>)>::new(),
    );
    let mut starts = starts.into_iter();
    loop {
        match path
            .last_mut()
            .map_or_else(|| starts.next(), |(_, rest)| rest.next())
            .map(|next| (next, places[next as usize]))
        {
            Some((next, UNSEEN)) => {
                places[next as usize] = path.len();
                path.push((next, edges(next).into_iter()));
            }
            Some((_, DONE)) => {}
            Some((_, place)) => cycles.push(path[place..].iter().map(|(node, _)| *node).collect()),
            None => {
                let Some((node, _)) = path.pop() else {
                    return (order, cycles);
                };
                places[node as usize] = DONE;
                order.push(node);
            }
        }
    }
}

/// What a document places, and the layers that it lists.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// Each with how often it is placed, which is 0 for a layer, and where it is first named.
    pub documents: BTreeMap<DocumentId, (u64, Span)>,
    pub own_objects: u64,
}

impl Needs {
    /// Names that find nothing are left for flattening to report.
    pub fn of<'a>(document: &'a Document<'a>, is_scene: bool, catalog: &Catalog<'_>) -> Self {
        let mut needs = Self::default();
        let mut add = |node: Node<'_>, is_layer: bool| {
            let found = catalog
                .find(node)
                .filter(|&found| catalog.sources[found].is_scene == is_layer);
            found
                .map(|found| {
                    needs.documents.entry(found).or_insert((0, node.span())).0 +=
                        u64::from(!is_layer)
                })
                .is_some()
        };
        document
            .params_or_layers()
            .filter(|_| is_scene)
            .into_iter()
            .flat_map(Node::items)
            .for_each(|layer| _ = add(layer, true));
        let objects = document
            .all()
            .filter(|object| object.written.role == Role::Object);
        let plain = objects
            .filter(|object| {
                !object
                    .get(Field::Prefab)
                    .is_some_and(|prefab| add(prefab, false))
            })
            .count();
        Self {
            own_objects: plain as u64,
            ..needs
        }
    }
}

/// How documents are flattened.
#[derive(Default)]
pub(crate) struct Schedule {
    /// Those of one level need only earlier ones.
    pub levels: Vec<Vec<DocumentId>>,
    /// By document: its objects, had nothing been removed.
    pub sizes: Vec<u64>,
}

/// Orders the documents that `wanted` reach. Past a limit, nothing is to be flattened.
pub(crate) fn schedule(
    wanted: &[DocumentId],
    needs: &[Needs],
    sources: &Sources,
    limits: &Limits,
    problems: &mut Problems,
) -> Schedule {
    let (order, cycles) = depth_first(needs.len(), wanted.iter().copied(), |it| {
        needs[it as usize].documents.keys().copied().collect()
    });
    for mut cycle in cycles.into_iter().take(100) {
        let first = (0..cycle.len())
            .min_by_key(|&position| cycle[position])
            .unwrap_or(0);
        cycle.rotate_left(first);
        let next = |position: usize| cycle[(position + 1) % cycle.len()];
        let span = |position: usize| needs[cycle[position] as usize].documents[&next(position)].1;
        let chain: Vec<_> = cycle
            .iter()
            .chain(&cycle[..1])
            .map(|&it| sources[it].name.as_str())
            .collect();
        let what = if sources[cycle[0]].is_scene {
            "scenes list each other as layers"
        } else {
            "prefabs place each other"
        };
        let problem = problems.add(
            Code::Cycle,
            span(cycle.len() - 1),
            format!("{what}: {}", chain.join(" → ")),
        );
        (0..cycle.len() - 1).take(8).for_each(|it| {
            _ = problem.note(
                span(it),
                format!("`{}` names `{}` here", chain[it], chain[it + 1]),
            )
        });
    }
    let mut schedule = Schedule {
        levels: Vec::new(),
        sizes: vec![0; needs.len()],
    };
    let (mut depths, mut total) = (vec![0u64; needs.len()], 0u64);
    // Rows are 32 bits.
    let most_objects = limits.objects.min(u64::from(u32::MAX) - 1);
    for document in order {
        let Needs {
            documents,
            own_objects,
        } = &needs[document as usize];
        let placed = documents.iter().filter(|(_, (count, _))| *count > 0);
        let size = placed.clone().fold(*own_objects, |sum, (&it, (count, _))| {
            sum.saturating_add(schedule.sizes[it as usize].saturating_mul(*count))
        });
        let deepest = placed.max_by_key(|(it, _)| depths[**it as usize]);
        let depth = deepest.map_or(0, |(&it, _)| depths[it as usize]) + 1;
        (
            schedule.sizes[document as usize],
            depths[document as usize],
            total,
        ) = (size, depth, total.saturating_add(size));
        if total > most_objects || depth - 1 > limits.instance_depth {
            let message = match total > most_objects {
                true => format!(
                    "with this document the bake has more than the `objects` limit of {most_objects}"
                ),
                false => format!(
                    "prefabs nest deeper than the `instance_depth` limit of {}",
                    limits.instance_depth
                ),
            };
            problems.add(
                Code::Limit,
                deepest.map_or(
                    Span {
                        file: document,
                        start: 0,
                        end: 0,
                    },
                    |(_, (_, span))| *span,
                ),
                message,
            );
            return Schedule {
                levels: Vec::new(),
                ..schedule
            };
        }
        schedule
            .levels
            .resize_with(schedule.levels.len().max(depth as usize), Vec::new);
        schedule.levels[depth as usize - 1].push(document);
    }
    schedule
}
