//! Which documents need which: the order of flattening, cycles, and sizes before anything is expanded.

use std::collections::BTreeMap;

use scenebake_core::Limits;

use super::graph::{Walk, depth_first};
use crate::diagnostics::DocumentId;
use crate::diagnostics::{Code, Problems, Span};
use crate::model::catalog::Catalog;
use crate::model::document::{Document, Field, Role};
use crate::syntax::Node;

/// What a document places, and the layers that it lists.
#[derive(Clone, Default)]
pub struct Needs {
    /// Each with how often it is placed, which is 0 for a layer, and where it is first named.
    pub documents: BTreeMap<DocumentId, (u64, Span)>,
    pub own_objects: u64,
}

impl Needs {
    /// The prefabs that it places, in order.
    pub fn placed(&self) -> impl Iterator<Item = DocumentId> {
        let placed = self.documents.iter().filter(|(_, (count, _))| *count > 0);
        placed.map(|(&prefab, _)| prefab)
    }

    /// Names that find nothing are left for flattening to report.
    pub fn of<'a>(document: &'a Document<'a>, is_scene: bool, catalog: &Catalog) -> Self {
        let mut needs = Self::default();
        let mut add = |node: Node<'_>, is_layer: bool| {
            let found = catalog
                .find(node)
                .filter(|&found| catalog[found].is_scene == is_layer);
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
pub struct Schedule {
    /// Those of one level need only earlier ones.
    pub levels: Vec<Vec<DocumentId>>,
    /// By document: its objects, had nothing been removed.
    pub sizes: Vec<u64>,
}

/// Orders the documents that `wanted` reach. Past a limit, nothing is to be flattened.
pub fn schedule<'n>(
    wanted: &[DocumentId],
    needs: &dyn Fn(DocumentId) -> &'n Needs,
    catalog: &Catalog,
    limits: &Limits,
    problems: &mut Problems,
) -> Schedule {
    let Walk { order, cycles } = depth_first(
        catalog.listing.documents.len(),
        wanted.iter().copied(),
        |it| needs(it).documents.keys().copied().collect(),
    );
    for mut cycle in cycles.into_iter().take(100) {
        let first = (0..cycle.len())
            .min_by_key(|&position| cycle[position])
            .unwrap_or(0);
        cycle.rotate_left(first);
        let next = |position: usize| cycle[(position + 1) % cycle.len()];
        let span = |position: usize| needs(cycle[position]).documents[&next(position)].1;
        let chain: Vec<_> = cycle
            .iter()
            .chain(&cycle[..1])
            .map(|&it| catalog[it].name.as_str())
            .collect();
        let what = if catalog[cycle[0]].is_scene {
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
        sizes: vec![0; catalog.listing.documents.len()],
    };
    let (mut depths, mut total) = (vec![0u64; catalog.listing.documents.len()], 0u64);
    // Rows are 32 bits.
    let most_objects = limits.objects.min(u64::from(u32::MAX) - 1);
    for document in order {
        let Needs {
            documents,
            own_objects,
        } = needs(document);
        let placed = documents.iter().filter(|(_, (count, _))| *count > 0);
        let size = placed.clone().fold(*own_objects, |sum, (&it, (count, _))| {
            sum.saturating_add(schedule.sizes[it.place()].saturating_mul(*count))
        });
        let deepest = placed.max_by_key(|(it, _)| depths[it.place()]);
        let depth = deepest.map_or(0, |(&it, _)| depths[it.place()]) + 1;
        (
            schedule.sizes[document.place()],
            depths[document.place()],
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
