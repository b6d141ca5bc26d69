//! Makes a plan's objects in a `World`: at once, or ahead of the spawn and out of sight.
//!
//! A hidden object has a node that is not alive, and places without values, as if those were lent
//! out. The storage is pinned meanwhile, so that the places stay where they are.

use std::ops::Range;

use scenebake_core::index::Row;

use super::NONE;
use super::native::Native;
use super::nodes::Birth;
use super::storage::{Link, Place};
use crate::host::Plan;

/// The places that a stream has made for a plan's values.
struct Hidden {
    /// By column, in order.
    runs: Vec<Vec<Run>>,
}

/// Places of a store, and the values of a column that go there.
struct Run {
    place: usize,
    values: Range<usize>,
}

impl Native {
    pub(super) fn insert_plan(&mut self, plan: &mut Plan) {
        let is_plain = self.open_stores(plan);
        if let Some(hidden) = plan.take_built() {
            return self.reveal(plan, &hidden);
        }
        let has_whole_columns = is_plain && plan.is_all_new();
        if has_whole_columns {
            for (column, &store) in self.stores.iter().enumerate() {
                let store = &mut self.storage[store];
                store.values.append(plan.column(column));
                store.places.reserve(plan.entry().holders(column).len());
            }
        }
        for row in plan.rows() {
            if !plan.is_new(row) {
                continue;
            }
            let slot = plan.handle(row).index;
            if has_whole_columns {
                let first = self.place_components(slot, plan.entry().layout(row));
                self.make_node(plan, row, first, true);
            } else {
                self.make_node(plan, row, Link::END, true);
                for component in plan.take_components(row) {
                    self.storage.push(&mut self.nodes, slot, component);
                }
            }
        }
        self.index_names_of(plan);
    }

    /// Opens the store of each of a plan's columns. Returns false if two have one, as only a damaged
    /// pack's do.
    fn open_stores(&mut self, plan: &Plan) -> bool {
        self.stores.clear();
        for component in plan.types() {
            self.stores.push(self.storage.open(component));
        }
        let stores = &self.stores;
        (1..stores.len()).all(|column| !stores[..column].contains(&stores[column]))
    }

    /// Gives a row's components their places, for columns that are moved whole.
    #[inline(always)]
    fn place_components(&mut self, owner: u32, layout: &[u32]) -> Link {
        let mut first = Link::END;
        let mut last = Link::END;
        for &column in layout {
            let store = self.stores[column as usize];
            let places = &mut self.storage[store].places;
            let link = Link {
                store,
                index: places.len() as u32,
            };
            places.push(Place {
                owner,
                next: Link::END,
                detached: false,
            });
            if first == Link::END {
                first = link;
            } else {
                self.storage.place(last).next = link;
            }
            last = link;
        }
        first
    }

    // Left to the optimiser, this and what it calls stay calls that copy each node twice.
    #[inline(always)]
    fn make_node(&mut self, plan: &Plan, row: Row, first_component: Link, alive: bool) {
        let object = plan.handle(row);
        let entry = plan.entry();
        let header = entry.header(row);
        let birth = Birth {
            name: Some(entry.text(header.name))
                .filter(|name| !name.is_empty())
                .cloned(),
            active: header.active,
            alive,
            first_component,
        };
        self.nodes.occupy(object, birth, *plan.transform(row));
        if let Some(parent) = plan.parent(row)
            && (plan.new_parent(row).is_some() || self.nodes.contains(parent))
        {
            self.nodes.link(object.index, parent.index);
        }
    }

    fn index_names_of(&mut self, plan: &Plan) {
        if let Some(index) = self.names.get_mut() {
            for row in plan.new_rows().filter(|&row| !plan.name(row).is_empty()) {
                index.insert(plan.name(row), plan.handle(row).index);
            }
        }
    }

    pub(super) fn hide_rows(&mut self, plan: &mut Plan, rows: Range<usize>) {
        if !self.open_stores(plan) {
            return;
        }
        let mut hidden = plan.take_built().unwrap_or_else(|| {
            self.storage.pins += 1;
            let runs = plan.types().iter().map(|_| Vec::new()).collect();
            Box::new(Hidden { runs })
        });
        for row in rows.map(Row::at) {
            let layout = plan.entry().layout(row);
            if plan.is_new(row) {
                let first = self.place_components(plan.handle(row).index, layout);
                self.make_node(plan, row, first, false);
            } else {
                self.place_components(NONE, layout);
            }
        }

        // A store has as many values as places, so those that it lacks are the new ones.
        for (runs, &store) in hidden.runs.iter_mut().zip(&self.stores) {
            let store = &mut self.storage[store];
            let places = store.values.pad(store.places.len());
            let done = runs.last().map_or(0, |last| last.values.end);
            match runs.last_mut() {
                Some(last) if last.place + last.values.len() == places.start => {
                    last.values.end += places.len();
                }
                _ => runs.push(Run {
                    place: places.start,
                    values: done..done + places.len(),
                }),
            }
        }
        plan.keep_built(hidden);
    }

    fn reveal(&mut self, plan: &mut Plan, hidden: &Hidden) {
        for (column, runs) in hidden.runs.iter().enumerate() {
            let store = self.stores[column];
            for run in runs {
                let values = &mut self.storage[store].values;
                values.swap_with(run.place, plan.column(column), run.values.clone());
                if !plan.is_all_new() {
                    let places = run.place..run.place + run.values.len();
                    self.storage
                        .make_gaps(store, places, |place| place.owner == NONE);
                }
            }
        }
        for row in plan.new_rows() {
            self.nodes.bring_to_life(plan.handle(row).index);
        }
        self.index_names_of(plan);
        self.storage.unpin(&mut self.nodes);
    }

    /// The rows are the last of those that are hidden.
    pub(super) fn discard_rows(&mut self, plan: &mut Plan, rows: Range<usize>) {
        for row in plan.new_rows_in(rows.clone()) {
            self.nodes.abandon(plan.handle(row).index);
        }
        let Some(hidden) = plan.take_built::<Hidden>() else {
            return;
        };
        if rows.start > 0 {
            return plan.keep_built(hidden);
        }
        self.open_stores(plan);
        for (runs, &store) in hidden.runs.iter().zip(&self.stores) {
            for run in runs {
                self.storage
                    .make_gaps(store, run.place..run.place + run.values.len(), |_| true);
            }
        }
        self.storage.unpin(&mut self.nodes);
    }
}
