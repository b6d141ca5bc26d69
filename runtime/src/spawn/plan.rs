//! One entry on its way into a world: its handles, its decoded components, and where its top
//! objects go.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use scenebake_core::codec::Rolls;
use scenebake_core::format::{BatchRow, Entry, Fills, Outside};
use scenebake_core::index::Row;

use super::{Fate, Found, Labelled, Spawned};
use crate::column::Column;
use crate::pack::Listed;
use crate::registry::Registration;
use crate::state::{Buffers, CohortIndex, InstanceState, Ledger, Provenance, Scratch, Site};
use crate::{AnyComponent, Error, Limits, ObjectHandle, SceneId, Transform};

/// An entry that is about to be inserted: a row for each object, in scene order, and a column of
/// decoded components for each type.
pub struct Plan {
    /// Those that the load of a scene sets, before any hook runs.
    pub(super) resources: crate::resources::Given,
    pub(super) entry: Arc<Entry>,
    pub(super) provenance: Provenance,
    /// The number of its first placeholder.
    pub(super) first: u32,
    pub(super) buffers: Box<Buffers>,
    /// The rows whose objects an earlier plan makes, each with its placeholder there.
    pub(super) aliases: Vec<(Row, ObjectHandle)>,
    /// The new rows that do not take their keys, as a save has others for them or they are taken.
    keyless: HashSet<Row>,
    /// What a save has to put into the cohort.
    pub(crate) instances: InstanceState,
    pub(super) cohort: Option<CohortIndex>,
    /// By row, for those that are not new: whether their values are decoded. All are if it is empty.
    pub(super) is_compared: Vec<bool>,
    /// What the defaults that are rolled give to those rows.
    pub(crate) rolls: Rolls,
    /// Whether one has been used.
    pub(crate) has_rolled: bool,
    /// About how many bytes its objects take, with what their values have allocated so far. While it is decoded with
    /// other plans, theirs count too.
    pub(super) memory: u64,
}

impl Plan {
    /// How many rows there are.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.buffers.handles.len()
    }

    /// All rows. A parent comes before its children, and siblings are in order.
    #[inline]
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row> + ExactSizeIterator + Clone + use<> {
        self.entry.rows()
    }

    /// The rows that are objects to make.
    #[inline]
    pub fn new_rows(&self) -> impl DoubleEndedIterator<Item = Row> + Clone {
        self.rows().filter(|&row| self.is_new(row))
    }

    /// Those of them that have some places.
    #[inline]
    pub fn new_rows_in(&self, places: Range<usize>) -> impl DoubleEndedIterator<Item = Row> {
        places.map(Row::at).filter(|&row| self.is_new(row))
    }

    /// Whether every row is an object to make.
    #[inline]
    pub fn is_all_new(&self) -> bool {
        self.buffers.kept.is_empty()
    }

    /// Whether any is.
    #[inline]
    pub(crate) fn has_new_rows(&self) -> bool {
        self.is_all_new() || self.buffers.kept.contains(&false)
    }

    /// Whether a row is an object to make. The components of the others must stay in their columns.
    #[inline]
    pub fn is_new(&self, row: Row) -> bool {
        self.buffers.kept.get(row.place()) != Some(&true)
    }

    /// A row's object.
    #[inline]
    pub fn handle(&self, row: Row) -> ObjectHandle {
        self.buffers.handles[row.place()]
    }

    /// Whether a row is an object to make that has no handle yet.
    #[inline]
    pub fn lacks_handle(&self, row: Row) -> bool {
        self.handle(row).placeholder_number().is_some()
    }

    /// Replaces a row's placeholder.
    #[inline]
    pub fn set_handle(&mut self, row: Row, handle: ObjectHandle) {
        self.buffers.handles[row.place()] = handle;
    }

    /// A row's parent, if that is made along with it.
    #[inline]
    pub fn new_parent(&self, row: Row) -> Option<Row> {
        self.entry.parent(row).filter(|&parent| self.is_new(parent))
    }

    /// A row's parent, which a hook may have despawned by now, and its transform.
    #[inline]
    pub fn site(&self, row: Row) -> Site {
        let (parent, &transform) = self.place_in_world(self.entry.row(row));
        Site { parent, transform }
    }

    /// The parent of a row's [site](Self::site).
    #[inline]
    pub fn parent(&self, row: Row) -> Option<ObjectHandle> {
        let (parent, _) = self.place_in_world(self.entry.row(row));
        parent
    }

    /// The transform of a row's [site](Self::site).
    #[inline]
    pub fn transform(&self, row: Row) -> &Transform {
        let (_, transform) = self.place_in_world(self.entry.row(row));
        transform
    }

    /// Where a row without a parent goes, unless that is as its entry has it.
    #[inline]
    fn top_site(&self, row: Row) -> Option<&Site> {
        let tops = &self.buffers.tops;
        let found = tops.binary_search_by_key(&row, |&(top, _)| top).ok()?;
        Some(&tops[found].1)
    }

    /// The children that a row is made with, in order.
    #[inline]
    pub fn new_children(&self, row: Row) -> impl Iterator<Item = Row> + Clone {
        let children = self.entry.children().of(row).iter().copied();
        children.filter(|&child| self.is_new(child))
    }

    /// Whether there are any of those.
    #[inline(always)]
    pub fn has_new_children(&self, row: Row) -> bool {
        self.entry.children().is_parent(row)
            && (self.is_all_new() || self.new_children(row).next().is_some())
    }

    /// How many those are.
    #[inline]
    pub fn count_new_children(&self, row: Row) -> usize {
        if self.is_all_new() {
            return self.entry.children().of(row).len();
        }
        self.new_children(row).count()
    }

    /// Like [`site`](Self::site), for a row that a [batch](Entry::batches) has given.
    #[inline(always)]
    pub fn place_in_world<'a>(
        &'a self,
        row: BatchRow<'a>,
    ) -> (Option<ObjectHandle>, &'a Transform) {
        let transform = &row.header.transform;
        match row.parent {
            Some(parent) => (Some(self.handle(parent)), transform),
            None => self
                .top_site(row.row)
                .map_or((None, transform), |site| (site.parent, &site.transform)),
        }
    }

    /// The new row that made an object, once the ledger knows of the plan.
    #[inline]
    pub fn new_row_of(&self, ledger: &Ledger, object: ObjectHandle) -> Option<Row> {
        let member = ledger.objects.row_of(object)?;
        (Some(member.cohort_index) == self.cohort && self.is_new(member.row)).then_some(member.row)
    }

    /// A row's name.
    #[inline]
    pub fn name(&self, row: Row) -> &Arc<str> {
        self.entry.name_of(row)
    }

    /// A row's own flag.
    #[inline]
    pub fn is_active(&self, row: Row) -> bool {
        self.entry.header(row).active
    }

    /// The type of each column.
    #[inline]
    pub fn types(&self) -> &[&'static Registration] {
        &self.buffers.types
    }

    /// A column's values, in the order of the entry's [holders](Entry::holders).
    #[inline]
    pub fn column(&mut self, column: usize) -> &mut dyn Column {
        &mut *self.buffers.columns[column]
    }

    /// Moves a row's components out, in order. Moving whole [columns](Self::column) is faster.
    pub fn take_components(&mut self, row: Row) -> Vec<Box<dyn AnyComponent>> {
        let mut components = Vec::new();
        for (column, index) in self.entry.values_of(row).iter() {
            let values = &mut self.buffers.columns[column];
            components.extend(
                (index < values.places())
                    .then(|| values.take(index))
                    .flatten(),
            );
        }
        components
    }
}

impl Plan {
    /// A plan in which every row is new, and has no components yet.
    fn new(scratch: &mut Scratch, entry: Arc<Entry>, provenance: Provenance, first: u32) -> Self {
        let mut buffers = scratch.take_buffers();
        let placeholders = (first..first + entry.row_count()).map(ObjectHandle::placeholder);
        buffers.handles.extend(placeholders);
        buffers
            .fills
            .arguments
            .resize(entry.tables.parameters.len(), None);
        buffers.fills.lates.resize(entry.tables.lates.len(), None);
        Self {
            resources: Vec::new(),
            entry,
            provenance,
            first,
            buffers,
            aliases: Vec::new(),
            keyless: HashSet::default(),
            instances: InstanceState::default(),
            cohort: None,
            is_compared: Vec::new(),
            rolls: Rolls::First,
            has_rolled: false,
            memory: 0,
        }
    }

    /// A plan for an entry of a pack, which becomes its source. Its placeholders start at `first`.
    pub(crate) fn of_listed(
        scratch: &mut Scratch,
        listed: Listed<'_>,
        mut provenance: Provenance,
        first: u32,
    ) -> Result<Self, Error> {
        listed.expect_objects()?;
        let entry = listed.entry()?;
        let bindings = listed.pack.bindings();
        provenance.source = Some(listed.reference());
        let mut plan = Self::new(scratch, entry.clone(), provenance, first);
        for column in &entry.tables.columns {
            let Some(component) = bindings[entry.ty(column.ty).0 as usize] else {
                return Err(Error::damaged("a column of something else than components"));
            };
            plan.add_column(scratch, component);
        }
        plan.memory = super::memory::of_objects(&plan);
        super::memory::check(&plan, plan.memory)?;
        Ok(plan)
    }

    /// A plan for what a save holds, whose columns have these types and refer to `outside`.
    pub(crate) fn of_saved(
        scratch: &mut Scratch,
        entry: Entry,
        types: &[&'static Registration],
        outside: Outside,
        provenance: Provenance,
        first: u32,
    ) -> Self {
        debug_assert_eq!(types.len(), entry.tables.columns.len());
        let mut plan = Self::new(scratch, entry.into(), provenance, first);
        for component in types {
            plan.add_column(scratch, component);
        }
        plan.buffers.fills.outside = outside;
        plan.memory = super::memory::of_objects(&plan);
        plan
    }

    fn add_column(&mut self, scratch: &mut Scratch, component: &'static Registration) {
        self.buffers.columns.push(scratch.take_column(component));
        self.buffers.types.push(component);
    }

    /// Its objects as they are stored. A clone can be read while the columns are borrowed.
    #[inline]
    pub fn entry(&self) -> &Arc<Entry> {
        &self.entry
    }

    /// Whether it is an entry of a pack, rather than a save or a clone.
    #[inline]
    pub fn is_baked(&self) -> bool {
        self.provenance.source.is_some()
    }

    /// Whether it is a prefab that the game spawns, rather than a scene or a save.
    #[inline]
    pub fn is_prefab(&self) -> bool {
        self.provenance.root_guid.is_some()
    }

    /// The objects, by row.
    #[inline]
    pub fn handles(&self) -> &[ObjectHandle] {
        &self.buffers.handles
    }

    #[inline]
    pub(crate) fn fills(&self) -> &Fills {
        &self.buffers.fills
    }

    pub(crate) fn cohort(&self) -> CohortIndex {
        self.cohort.expect("the plan was committed")
    }

    /// The object of the row's parent in the entry, or the one that its scene is loaded under.
    pub(crate) fn parent_handle(&self, row: Row) -> Option<ObjectHandle> {
        if self.is_prefab() {
            self.entry.parent(row).map(|parent| self.handle(parent))
        } else {
            self.parent(row)
        }
    }

    /// The column of the n-th of a row's components of a type, and its index there.
    pub(crate) fn place_of(
        &self,
        row: Row,
        ty: &Registration,
        nth: usize,
    ) -> Option<(usize, usize)> {
        let values = self.entry.values_of(row);
        let mut of_type = values
            .iter()
            .filter(|&(column, _)| self.types()[column] == ty);
        of_type.nth(nth)
    }

    /// Gives a top row another transform.
    pub(crate) fn move_top(&mut self, row: Row, transform: Transform) {
        let site = Site {
            transform,
            ..self.site(row)
        };
        match self
            .buffers
            .tops
            .binary_search_by_key(&row, |&(top, _)| top)
        {
            Ok(place) => self.buffers.tops[place] = (row, site),
            Err(place) => self.buffers.tops.insert(place, (row, site)),
        }
    }

    /// Which of some plans makes the object of a placeholder, and as which row.
    pub(crate) fn maker(plans: &[Plan], handle: ObjectHandle) -> Option<(usize, Row)> {
        let number = handle.placeholder_number()?;
        let plan = plans
            .partition_point(|plan| plan.first as usize <= number)
            .checked_sub(1)?;
        let place = number - plans[plan].first as usize;
        (place < plans[plan].row_count()).then(|| (plan, Row::at(place)))
    }

    /// The keys that its new objects take.
    pub(crate) fn new_keys(&self) -> impl Iterator<Item = &str> {
        self.newly_keyed().map(|row| &**self.entry.key_of(row))
    }

    /// The rows of those objects.
    pub fn newly_keyed(&self) -> impl Iterator<Item = Row> {
        let keyed = self.entry.keyed().iter().copied();
        keyed.filter(|row| self.is_new(*row) && !self.keyless.contains(row))
    }

    /// Has a new row's object not take its key.
    pub(crate) fn withhold_key(&mut self, row: Row) {
        self.keyless.insert(row);
    }

    /// The first placeholder of the plan after it. All plans together count against the limit.
    pub(crate) fn end_of_placeholders(&self, limits: &Limits) -> Result<u32, Error> {
        // Higher numbers are left for what late references do not find.
        let limit = limits.objects.min(u64::from(u32::MAX / 4));
        let end = u64::from(self.first) + u64::from(self.entry.row_count());
        if end > limit {
            return Err(Error::limit("objects", limit));
        }
        Ok(end as u32)
    }

    pub(crate) fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// Makes no object for a row, so that references to it find nothing.
    pub(crate) fn keep_gone(&mut self, row: Row) {
        self.keep(row, ObjectHandle::gone(row.get()));
    }

    /// Has a row made, kept or left out.
    #[inline]
    pub(crate) fn follow_fate(&mut self, row: Row, fate: Fate) {
        match fate {
            Fate::Make => {}
            Fate::Update(object) | Fate::Leave(object) => self.keep(row, object),
            Fate::Remove(_) | Fate::Omit => self.keep_gone(row),
        }
    }

    /// Uses these objects for all rows.
    pub(crate) fn keep_all(&mut self, objects: &[ObjectHandle]) {
        self.buffers.handles.copy_from_slice(objects);
        self.buffers.kept.clear();
        self.buffers.kept.resize(objects.len(), true);
    }

    /// Of the rows that are not new, has only some get their values. `is_compared` is by row.
    pub(crate) fn decode_only(&mut self, is_compared: Vec<bool>) {
        self.is_compared = is_compared;
    }

    /// Like [`decode_only`](Self::decode_only), for values that those objects will get.
    pub(crate) fn decode_for_use(&mut self, is_used: Vec<bool>) {
        self.decode_only(is_used);
        self.rolls = Rolls::Fresh;
    }

    /// Uses for a row the object that an earlier plan makes.
    pub(crate) fn alias(&mut self, row: Row, placeholder: ObjectHandle) {
        self.keep_gone(row);
        self.aliases.push((row, placeholder));
    }

    /// What a placeholder of one of these plans stands for by now. Any other handle stays.
    pub(crate) fn resolve(plans: &[Plan], handle: ObjectHandle) -> ObjectHandle {
        Self::maker(plans, handle).map_or(handle, |(plan, row)| plans[plan].handle(row))
    }

    /// Uses an object that exists for a row.
    pub(crate) fn keep(&mut self, row: Row, object: ObjectHandle) {
        self.buffers.kept.resize(self.row_count(), false);
        self.buffers.kept[row.place()] = true;
        self.set_handle(row, object);
    }

    /// Says where a top row goes. Rows are given in order.
    #[inline]
    pub(crate) fn set_site(&mut self, row: Row, site: Site) {
        debug_assert!(self.buffers.tops.last().is_none_or(|&(last, _)| last < row));
        self.buffers.tops.push((row, site));
    }

    /// Whether what it holds was decoded with placeholders. A save's properties are read before its
    /// handles are reserved, whatever the host.
    pub(super) fn has_placeholders(&self) -> bool {
        !self.is_baked()
            || (self.has_new_rows()
                && self
                    .new_rows()
                    .next_back()
                    .is_some_and(|row| self.lacks_handle(row)))
    }

    /// Rewrites the handles in all that the plan still holds.
    pub(super) fn map_handles(&mut self, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        for object in &mut self.buffers.fills.outside.objects {
            *object = map(*object);
        }
        for (column, component) in self.buffers.columns.iter_mut().zip(&self.buffers.types) {
            if component.has_references() {
                column.map_handles(map);
            }
        }
        self.instances.map_handles(map);
    }

    /// A prefab's root, or a scene's first object. An empty scene has none.
    pub fn root(&self) -> Option<ObjectHandle> {
        self.handles().get(self.entry.tables.root.place()).copied()
    }

    /// What the spawn returns.
    pub(crate) fn objects<Objects: Labelled>(&self) -> Objects {
        // An empty scene has no root.
        let root = self.handles().get(self.entry.tables.root.place());
        let spawned = Spawned {
            root: root.copied().unwrap_or(ObjectHandle::DEAD),
            scene: self.provenance.scene.unwrap_or(SceneId::NONE),
            is_scene: !self.is_prefab(),
        };
        Objects::collect(&Found {
            spawned,
            entry: &self.entry,
            handles: self.handles(),
        })
    }
}
