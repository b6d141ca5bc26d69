//! Makes a plan's objects in a `World`: at once, or ahead of the spawn and out of sight.
//!
//! First each object gets its node, and places for its components in scene order. Then the values
//! move to their places, column by column. A hidden object has a node that is not alive, and places
//! without values, as if those were lent out. The storage is pinned meanwhile, so that the places
//! stay where they are.

use std::ops::Range;

use scenebake_core::index::Row;

use super::World;
use super::hooks::Event;
use super::native::Native;
use super::nodes::Birth;
use super::storage::{Link, Place};
use crate::ObjectHandle;
use crate::column::KEPT_CAPACITY;
use crate::host::{HandleMap, Plan, RowValues, Spawning, Streaming};

/// The places that a plan's values have been given.
#[derive(Default)]
pub struct Placed {
    /// By column. Those past the plan's last are kept for their memory.
    columns: Vec<PlacedColumn>,
    has_hidden_rows: bool,
}

#[derive(Default)]
struct PlacedColumn {
    store: u32,
    /// For each place, the index of its value in the plan's column.
    indices: Vec<u32>,
    /// The places. The game adds its own between the steps of a stream.
    places: Vec<Range<usize>>,
    /// All places of the store, while rows are given theirs.
    in_hand: Vec<Place>,
}

impl Spawning for Native {
    fn reserve(&mut self, plan: &mut Plan, places: Range<usize>) {
        for row in places.map(Row::at) {
            if plan.lacks_handle(row) {
                plan.set_handle(row, self.nodes.reserve());
            }
        }
    }

    fn release(&mut self, handle: ObjectHandle) {
        self.nodes.release(handle.index);
    }

    fn insert(&mut self, plan: &mut Plan) {
        let mut placed = std::mem::take(&mut self.placed);
        self.open_stores(plan, &mut placed);
        self.make_nodes(plan, &mut placed, 0..plan.row_count(), true);
        self.move_values(plan, &placed);
        if plan.row_count() <= KEPT_CAPACITY {
            self.placed = placed;
        }
    }

    fn finish(world: &mut World, plan: &mut Plan, _: HandleMap<'_>) {
        let host = &world.host;
        let mut stores = plan
            .types()
            .iter()
            .filter_map(|component| host.storage.store(component));
        if stores.all(|store| store.on_attach.is_empty()) {
            return;
        }
        let links = plan
            .new_rows()
            .flat_map(|row| host.links(plan.handle(row)))
            .collect();
        world.run_hooks(links, Event::Attach);
    }
}

impl Streaming for Native {
    type Built = Placed;

    /// Otherwise the game's next object, which comes after all these, would have to make their nodes.
    fn reserve_ahead(&mut self, plan: &mut Plan, places: Range<usize>) {
        // Growing step by step would copy them all in one of the steps.
        self.nodes.make_room(plan.row_count() - places.start);
        self.reserve(plan, places);
        self.nodes.make_reserved();
    }

    /// The entry works this out when it is first asked, which should not be in a step.
    fn build_apart(plan: &mut Plan, _: &mut Placed) {
        if let Some(first) = plan.rows().next() {
            plan.entry().values_of(first);
        }
    }

    fn hide(&mut self, plan: &mut Plan, placed: &mut Placed, rows: Range<usize>) {
        if !std::mem::replace(&mut placed.has_hidden_rows, true) {
            self.storage.pins += 1;
            self.open_stores(plan, placed);
            for (number, column) in placed.columns.iter().enumerate() {
                let values = plan.entry().holders(number).len();
                self.storage[column.store].values.reserve(values);
            }
        }
        self.make_nodes(plan, placed, rows, false);
        for column in &placed.columns {
            let store = &mut self.storage[column.store];
            store.values.pad(store.places.len());
        }
    }

    fn discard(&mut self, plan: &Plan, placed: &mut Placed, rows: Range<usize>) {
        for row in plan.new_rows_in(rows.clone()) {
            self.nodes.abandon(plan.handle(row).index);
        }
        if rows.start > 0 {
            return;
        }
        for column in &placed.columns {
            for places in &column.places {
                self.storage.make_gaps(column.store, places.clone());
            }
        }
        self.storage.unpin(&mut self.nodes);
    }

    fn insert_built(&mut self, plan: &mut Plan, placed: &mut Placed) {
        // An empty scene has none.
        if !placed.has_hidden_rows {
            return;
        }
        for row in plan.new_rows() {
            self.nodes.bring_to_life(plan.handle(row).index);
        }
        self.move_values(plan, placed);
        self.storage.unpin(&mut self.nodes);
    }
}

impl Native {
    fn open_stores(&mut self, plan: &Plan, placed: &mut Placed) {
        let count = placed.columns.len().max(plan.types().len());
        placed.columns.resize_with(count, PlacedColumn::default);
        for (number, (column, component)) in placed.columns.iter_mut().zip(plan.types()).enumerate()
        {
            let values = plan.entry().holders(number).len();
            column.store = self.storage.open(component);
            column.places.clear();
            column.indices.clear();
            column.indices.reserve(values);
            self.storage[column.store].places.reserve(values);
        }
    }

    /// Gives the new ones of some rows their nodes and places.
    fn make_nodes(&mut self, plan: &Plan, placed: &mut Placed, rows: Range<usize>, alive: bool) {
        let columns = &mut placed.columns[..plan.types().len()];
        // The places are kept beside their columns meanwhile, which spares a search for each.
        for column in &mut *columns {
            std::mem::swap(&mut column.in_hand, &mut self.storage[column.store].places);
        }
        let (entry, handles) = (&**plan.entry(), plan.handles());
        self.nodes.make_room(0);
        for (stored, values) in entry.rows_in(rows) {
            if !plan.is_new(stored.row) {
                continue;
            }
            let object = handles[stored.row.place()];
            let (parent, transform) = plan.place_in_world(stored);
            let name = entry.text(stored.header.name);
            let birth = Birth {
                name: (!name.is_empty()).then(|| name.clone()),
                active: stored.header.active,
                alive,
                first_component: place_components(object.index, values, columns),
            };
            self.nodes.occupy(object, birth, *transform);
            if let Some(parent) = parent
                && (stored.parent.is_some_and(|parent| plan.is_new(parent))
                    || self.nodes.contains(parent))
            {
                self.nodes.link(object.index, parent.index);
            }
        }
        for column in columns {
            // A store has as many values as places, so those that it lacks are the new ones.
            let store = &mut self.storage[column.store];
            std::mem::swap(&mut column.in_hand, &mut store.places);
            let new = store.values.places()..store.places.len();
            match column.places.last_mut() {
                Some(last) if last.end == new.start => last.end = new.end,
                _ => column.places.push(new),
            }
        }
    }

    /// The last part of an insertion, which also enters the names into their index.
    fn move_values(&mut self, plan: &mut Plan, placed: &Placed) {
        for (number, column) in placed.columns[..plan.types().len()].iter().enumerate() {
            let mut indices = &column.indices[..];
            for places in &column.places {
                let part = indices
                    .split_off(..places.len())
                    .expect("each place has one");
                let values = &mut self.storage[column.store].values;
                values.take_over(places.start, plan.column(number), part);
            }
        }
        if let Some(index) = self.names.get_mut() {
            for row in plan.new_rows().filter(|&row| !plan.name(row).is_empty()) {
                index.insert(plan.name(row), plan.handle(row).index);
            }
        }
    }
}

/// Gives an object's components their places, and returns the first.
#[inline(always)]
fn place_components(owner: u32, values: RowValues<'_>, columns: &mut [PlacedColumn]) -> Link {
    let mut first = Link::END;
    let mut last: Option<(usize, usize)> = None;
    for (number, index) in values.iter() {
        let column = &mut columns[number];
        let place = column.in_hand.len();
        let link = Link {
            store: column.store,
            index: place as u32,
        };
        column.indices.push(index as u32);
        column.in_hand.push(Place {
            owner,
            next: Link::END,
            detached: false,
        });
        match last.replace((number, place)) {
            Some((number, place)) => columns[number].in_hand[place].next = link,
            None => first = link,
        }
    }
    first
}
