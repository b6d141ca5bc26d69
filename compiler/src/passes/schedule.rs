//! Finds which documents need which, before anything is expanded.
//!
//! It needs the parsed documents and the catalog. It leaves an order in which each prefab comes
//! before what places it, except in a cycle, which is reported. What is scheduled stays within the
//! `objects` and `instance_depth` limits, so its rows fit their index type.

use std::collections::BTreeMap;

use scenebake_core::Limits;
use scenebake_core::sorting;

use crate::diagnostics::{Code, DocumentId, Problems, Span};
use crate::import::DocumentKind;
use crate::model::catalog::Catalog;
use crate::model::document::{Document, Field, Role, Statement};
use crate::model::graph::depth_first;
use crate::model::grid::Grid;
use crate::syntax::Node;

/// How many cycles are reported.
const CYCLES_SHOWN: usize = 100;

/// How many of a cycle's steps get a note.
const STEPS_SHOWN: usize = 8;

/// What a document places, and the layers that it lists.
#[derive(Clone, Default)]
pub struct Needs {
    pub documents: BTreeMap<DocumentId, Usage>,
    /// How many objects it writes that place no prefab.
    pub own_objects: u64,
    /// In order, and each once.
    pub combinations: Vec<Combination>,
    pub has_repeats: bool,
}

/// What an object with mixins places.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Combination {
    pub prefab: Option<DocumentId>,
    pub mixins: Vec<DocumentId>,
}

/// How a document uses another.
#[derive(Clone, Copy)]
pub struct Usage {
    /// How often it places it, which is 0 for a layer.
    pub placements: u64,
    /// Where it first names it.
    pub span: Span,
}

impl Needs {
    /// Names that find nothing are left for flattening to report.
    pub fn of<'a>(document: &'a Document<'a>, id: DocumentId, catalog: &Catalog) -> Self {
        let mut needs = Self::default();
        if catalog[id].kind.is_scene()
            && let Some(layers) = document.params_or_layers()
        {
            for node in layers.items() {
                if let Some(layer) = catalog.find(node)
                    && catalog[layer].kind.is_scene()
                {
                    needs.usage(layer, node);
                }
            }
        }
        let times = repetitions(document, catalog);
        needs.has_repeats = !times.is_empty();
        let mut last = ("", None);
        for (place, statement) in document.all().enumerate() {
            if statement.written.role != Role::Object {
                continue;
            }
            let times = if needs.has_repeats { times[place] } else { 1 };
            let node = statement.get(Field::Prefab);
            if place == 0
                && let Some(earlier) = catalog.earlier(id)
            {
                last = ("", Some(earlier));
            } else if let Some(node) = node
                // Neighbours often place the same prefab.
                && node.text() != last.0
            {
                last = (node.text(), catalog.find(node));
            }
            if let (Some(node), Some(prefab)) = (node, last.1) {
                needs.usage(prefab, node).add(times);
                // A scene has no root of its own.
                needs.own_objects = needs
                    .own_objects
                    .saturating_add(times * u64::from(catalog[prefab].kind.is_scene()));
            } else {
                needs.own_objects = needs.own_objects.saturating_add(times);
            }
            if let Some(list) = statement.get(Field::Mixins) {
                needs.mix(node.and(last.1), list, times, catalog);
            }
        }
        sorting::ascending(&mut needs.combinations);
        needs.combinations.dedup();
        needs.combinations.shrink_to_fit();
        needs
    }

    fn mix(&mut self, prefab: Option<DocumentId>, list: Node<'_>, times: u64, catalog: &Catalog) {
        let mut mixins = Vec::new();
        for node in list.items() {
            if let Some(mixin) = catalog.find(node) {
                self.usage(mixin, node).add(times);
                mixins.push(mixin);
            }
        }
        self.combinations.push(Combination { prefab, mixins });
    }

    /// The prefabs that it places, in order.
    pub fn placed(&self) -> impl Iterator<Item = DocumentId> {
        let placed = self
            .documents
            .iter()
            .filter(|(_, usage)| usage.placements > 0);
        placed.map(|(&prefab, _)| prefab)
    }

    /// Notes that a node names a document.
    fn usage(&mut self, document: DocumentId, node: Node<'_>) -> &mut Usage {
        self.documents.entry(document).or_insert(Usage {
            placements: 0,
            span: node.span(),
        })
    }
}

impl Usage {
    fn add(&mut self, placements: u64) {
        self.placements = self.placements.saturating_add(placements);
    }
}

/// How often each of a document's statements is laid. It is empty if there is no `Repeat`.
fn repetitions<'a>(document: &'a Document<'a>, catalog: &'a Catalog) -> Vec<u64> {
    /// Past so many copies, each is counted as all that it may be, which spares a long wait for a refusal.
    const MOST_COPIES: u64 = 1 << 25;
    let is_repeat = |statement: Statement<'_>| statement.written.role == Role::Repeat;
    if !document.all().any(is_repeat) {
        return Vec::new();
    }
    let (mut times, mut copies) = (vec![1u64; document.all().len()], 0u64);
    for (place, statement) in document.all().enumerate() {
        let own = times[place];
        let below = &mut times[statement.written.below()];
        below.fill(own);
        if is_repeat(statement)
            && own > 0
            && let Ok(grid) =
                Grid::read(statement.node(), &mut |node| catalog.constants.end_of(node))
        {
            copies = copies.saturating_add(grid.size());
            if below.len() < 2 || copies > MOST_COPIES {
                below.fill(own.saturating_mul(grid.size()));
                continue;
            }
            below.fill(0);
            for place in grid.places() {
                let picked = &mut below[grid.pick(place, below.len())];
                *picked = picked.saturating_add(own);
            }
        }
    }
    times
}

/// How documents are flattened.
#[derive(Default)]
pub struct Schedule {
    /// Those of one level need only earlier ones.
    pub levels: Vec<Vec<DocumentId>>,
    /// By document: its objects, had nothing been removed.
    pub sizes: Vec<u64>,
}

impl Schedule {
    /// The size of a document whose prefabs have theirs.
    fn size_of(&self, needs: &Needs) -> u64 {
        let mut size = needs.own_objects;
        for (prefab, usage) in &needs.documents {
            let placed = self.sizes[prefab.place()].saturating_mul(usage.placements);
            size = size.saturating_add(placed);
        }
        size
    }
}

/// Orders the documents that `wanted` reach. Past a limit, nothing is to be flattened.
pub fn schedule<'n>(
    wanted: &[DocumentId],
    needs: &dyn Fn(DocumentId) -> &'n Needs,
    catalog: &Catalog,
    limits: &Limits,
    problems: &mut Problems,
) -> Schedule {
    let count = catalog.listing.documents.len();
    let needed_by = |document| needs(document).documents.keys().copied().collect();
    let walk = depth_first(count, wanted.iter().copied(), needed_by);
    for cycle in walk.cycles.into_iter().take(CYCLES_SHOWN) {
        report_cycle(cycle, needs, catalog, problems);
    }

    let mut schedule = Schedule {
        levels: Vec::new(),
        sizes: vec![0; count],
    };
    // By document: how many levels it and its prefabs take.
    let mut heights = vec![0; count];
    let mut total = 0u64;
    for document in walk.order {
        let needs = needs(document);
        let size = schedule.size_of(needs);
        schedule.sizes[document.place()] = size;
        total = total.saturating_add(size);
        let deepest = needs.placed().max_by_key(|prefab| heights[prefab.place()]);
        let level: usize = deepest.map_or(0, |prefab| heights[prefab.place()]);
        heights[document.place()] = level + 1;

        if let Some(message) = exceeded_limit(limits, total, level) {
            let span = match deepest {
                Some(prefab) => needs.documents[&prefab].span,
                None => Span {
                    file: document,
                    start: 0,
                    end: 0,
                },
            };
            problems.add(Code::Limit, span, message);
            schedule.levels.clear();
            break;
        }
        if level == schedule.levels.len() {
            schedule.levels.push(Vec::new());
        }
        schedule.levels[level].push(document);
    }
    schedule
}

/// The message for a bake of so many objects, with prefabs nested so deep, if that is too much.
fn exceeded_limit(limits: &Limits, objects: u64, depth: usize) -> Option<String> {
    // Rows are 31 bits.
    let most_objects = limits.objects.min(i32::MAX as u64);
    let most_depth = limits.instance_depth;
    if objects > most_objects {
        Some(format!(
            "with this document the bake has more than the `objects` limit of {most_objects}"
        ))
    } else if depth as u64 > most_depth {
        Some(format!(
            "prefabs nest deeper than the `instance_depth` limit of {most_depth}"
        ))
    } else {
        None
    }
}

fn report_cycle<'n>(
    mut cycle: Vec<DocumentId>,
    needs: &dyn Fn(DocumentId) -> &'n Needs,
    catalog: &Catalog,
    problems: &mut Problems,
) {
    // Told from its first document by name, a cycle reads the same wherever the walk entered it.
    let first = (0..cycle.len()).min_by_key(|&place| cycle[place]);
    cycle.rotate_left(first.expect("a cycle has a vertex"));
    cycle.push(cycle[0]);
    let names: Vec<_> = cycle
        .iter()
        .map(|&document| catalog[document].name.as_str())
        .collect();
    let span_of = |step: usize| needs(cycle[step]).documents[&cycle[step + 1]].span;

    let is_placed = |step: &[DocumentId]| needs(step[0]).documents[&step[1]].placements > 0;
    let what = match catalog[cycle[0]].kind {
        DocumentKind::Data => "entries of data have each other as their base",
        _ if !cycle.windows(2).any(is_placed) => "scenes list each other as layers",
        DocumentKind::Scene => "documents place each other",
        _ => "prefabs place each other",
    };
    let last_step = cycle.len() - 2;
    let message = format!("{what}: {}", names.join(" → "));
    let problem = problems.add(Code::Cycle, span_of(last_step), message);
    for step in 0..last_step.min(STEPS_SHOWN) {
        let note = format!("`{}` names `{}` here", names[step], names[step + 1]);
        problem.note(span_of(step), note);
    }
}
