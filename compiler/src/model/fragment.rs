//! A flattened document, before `attach`. An instance is a copy of its prefab's fragment, with patches.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use foldhash::HashMap;
use scenebake_core::glam::DVec3;
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::rules::path::Miss;
use scenebake_core::rules::{Hierarchy, Scope, Visitor};
use scenebake_core::schema::NameRule;
use scenebake_core::transform::Pose;
use scenebake_core::{Guid, Transform, TypeIndex};

use crate::diagnostics::DocumentId;
use crate::diagnostics::{Problem, Span};
use crate::model::value::{ArgumentIndex, Component, Fill, ListIndex, Value};
use crate::types::Types;

/// An object's fields and components. Copies of an object that no patch touches share them.
#[derive(Clone, Copy, Default)]
pub struct Header<'a> {
    pub span: Span,
    pub name: &'a str,
    pub key: &'a str,
    pub key_span: Span,
    pub tag: &'a str,
    pub layer: i32,
    pub inactive: bool,
    pub persistent: bool,
    pub part: bool,
    /// Whether an error may have cost it components, and whether one may have cost it its name or descendants.
    pub lacks_components: bool,
    pub is_opaque: bool,
    pub transform: Transform,
    pub components: &'a [Component<'a>],
    /// The sums over its components.
    pub holes: u32,
    pub size: u64,
}

impl Header<'_> {
    /// Whether the object has a component, if one is named, or may have had it but for an error.
    pub fn has(&self, types: &Types, component: Option<&str>) -> bool {
        let Some(name) = component else { return true };
        self.lacks_components
            || self
                .components
                .iter()
                .any(|component| types.name(component.ty) == name)
    }
}

/// What a GUID is derived from, as in the pack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Seed<'a> {
    Fixed(Guid),
    Member(Guid),
    Label(&'a str),
    Name(&'a str, u32),
}

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub header: &'a Header<'a>,
    pub seed: &'a Seed<'a>,
    /// The row whose GUID the seed is joined to.
    pub base: Option<Row>,
    pub parent: Option<Row>,
    /// The row after its last descendant.
    pub end: Row,
    /// The instance that it is a member of.
    pub instance: Option<InstanceIndex>,
    /// The first of its components' fills.
    pub first_fill: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attach {
    Children,
    Detached,
    CarriedBy(Row),
}

#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub row: Row,
    pub outer: Option<InstanceIndex>,
    pub prefab: DocumentId,
    /// The first of its properties' fills, one for each of the prefab's parameters.
    pub first_fill: u32,
    /// Where it is placed; `None` for a prefab's own.
    pub site: Option<Span>,
    /// Those of its prefab. A prefab's own instance has the fragment's instead.
    pub parameters: &'a [Parameter<'a>],
    pub attach: Attach,
    pub attach_span: Span,
}

#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub span: Span,
    /// `literal::ANY` while it reaches no field.
    pub ty: TypeIndex,
    pub typed_at: Span,
    pub rule: NameRule,
    pub is_inherited: bool,
    /// An argument; `None` if it is required.
    pub default: Option<ArgumentIndex>,
    pub reaches_component: bool,
    /// Whether the prefab that declares it has an error; `None` until that is flattened.
    pub is_from_faulty: Option<bool>,
}

/// A value for a parameter.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub ty: TypeIndex,
    pub value: &'a Value<'a>,
    /// The first of its fills in [`Fragment::argument_fills`].
    pub first_fill: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Id<'a> {
    Uuid(Guid),
    Label(&'a str),
}

impl<'a> Id<'a> {
    pub fn new(text: &'a str) -> Self {
        Guid::parse(text.trim()).map_or(Id::Label(text.trim()), Id::Uuid)
    }
}

/// An instance that the document itself places.
pub struct Placement<'a> {
    pub row: Row,
    pub prefab: &'a Fragment<'a>,
    /// Where each of the prefab's rows went, or `None`; empty if they follow each other.
    pub rows: Vec<Option<Row>>,
}

impl Placement<'_> {
    pub fn map(&self, row: Row) -> Option<Row> {
        if self.rows.is_empty() {
            Some(Row::new(self.row.get() + row.get()))
        } else {
            self.rows[row.place()]
        }
    }
}

/// Why an id has no object.
pub enum IdMiss<'f, 'a> {
    /// This fragment lacks this piece.
    Unknown(&'f Fragment<'a>, &'f str),
    /// This piece names an object that is no instantiator.
    NoInstance(&'f str),
    Removed,
    /// An earlier error may be why.
    Opaque,
}

#[derive(Default)]
pub struct Fragment<'a> {
    pub document: DocumentId,
    pub identity: Guid,
    /// In scene order.
    pub objects: Vec<Object<'a>>,
    pub fills: Vec<Fill<'a>>,
    /// Outer ones first. A prefab's own is the first.
    pub instances: Vec<Instance<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    pub arguments: Vec<Argument<'a>>,
    pub argument_fills: Vec<Fill<'a>>,
    pub lists: Vec<Vec<Row>>,
    pub group_properties: Vec<(&'a str, Value<'a>)>,
    /// Its own ids and a variant's inherited ones. A removed object's row is `None`.
    pub ids: HashMap<Id<'a>, (Option<Row>, Span)>,
    pub keys: HashMap<&'a str, Row>,
    /// In order of row.
    pub placements: Vec<Placement<'a>>,
    pub is_variant: bool,
    /// For a prefab: the seed of each object as a member.
    pub member_seeds: &'a [Seed<'a>],
    /// The rows that are opaque, in order.
    pub opaque: Vec<Row>,
    /// Whether an error may have cost it an id.
    pub lacks_ids: bool,
    /// Whether it or a prefab in it has an error.
    pub is_faulty: bool,
    pub index: OnceLock<SearchIndex>,
    pub positions: OnceLock<Vec<DVec3>>,
}

/// What searches need, built for the first.
pub struct SearchIndex {
    /// It owns its keys, as a cell that borrowed would tie the fragment to one lifetime.
    named: HashMap<Box<str>, Vec<Row>>,
    /// Each row's depth, innermost part, and whether it is an instantiator.
    rows: Vec<(u32, Option<Row>, bool)>,
}

impl<'a> Fragment<'a> {
    pub fn header(&self, row: Row) -> &'a Header<'a> {
        self.objects[row.place()].header
    }

    /// Its rows, in order.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row> + Clone + use<> {
        Row::all(self.objects.len())
    }

    pub fn list(&self, list: ListIndex) -> &[Row] {
        &self.lists[list.place()]
    }

    pub fn fills_of(&self, argument: Argument<'_>) -> &[Fill<'a>] {
        &self.argument_fills[argument.first_fill as usize..][..argument.value.holes as usize]
    }

    /// One of `fills`, or past those of `argument_fills`.
    pub fn fill_mut(&mut self, index: usize) -> &mut Fill<'a> {
        let count = self.fills.len();
        if index < count {
            &mut self.fills[index]
        } else {
            &mut self.argument_fills[index - count]
        }
    }

    pub fn instances_from(
        &self,
        instance: Option<InstanceIndex>,
    ) -> impl Iterator<Item = &Instance<'a>> {
        let get = |index: Option<InstanceIndex>| Some(&self.instances[index?.place()]);
        std::iter::successors(get(instance), move |inner| get(inner.outer))
    }

    /// By row.
    pub fn guids(&self) -> Vec<Guid> {
        let mut guids: Vec<Guid> = Vec::with_capacity(self.objects.len());
        for object in &self.objects {
            let base = object
                .base
                .map_or(self.identity, |base| guids[base.place()]);
            guids.push(match *object.seed {
                Seed::Fixed(guid) => guid,
                Seed::Member(guid) => base.join(guid),
                Seed::Label(label) => base.join(Guid::of_label(label)),
                Seed::Name(name, rank) => base.join(Guid::of_name(name, rank)),
            });
        }
        guids
    }

    /// The argument that stands in a fill, or its parameter's default.
    pub fn argument_of(&self, fill: Fill<'_>) -> Option<ArgumentIndex> {
        match fill {
            Fill::Argument(argument) => Some(argument),
            Fill::Parameter(index) => self.parameters[index.place()].default,
            Fill::Reference { .. } | Fill::Missing => None,
        }
    }

    pub fn pose(&self, row: Row) -> Pose {
        self.lineage(row).fold(Pose::IDENTITY, |inner, row| {
            Pose::from(self.header(row).transform) * inner
        })
    }

    /// Whether an earlier error may hide objects in a scope.
    pub fn hides_objects(&self, root: Option<Row>) -> bool {
        let Some(root) = root else {
            return !self.opaque.is_empty();
        };
        self.opaque
            .get(self.opaque.partition_point(|&row| row < root))
            .is_some_and(|&row| row < self.objects[root.place()].end)
    }

    /// Whether an earlier error may be why a path misses.
    pub fn may_hide(&self, miss: Miss<Row>) -> bool {
        match miss {
            Miss::Key | Miss::Ancestor => self.hides_objects(None),
            Miss::Names(start) => self.hides_objects(start),
            Miss::Up | Miss::Rejected(_) => false,
        }
    }

    /// The parameters that an instance's properties stand for.
    pub fn parameters_of(&self, instance: &Instance<'a>) -> &[Parameter<'a>] {
        if instance.site.is_some() {
            instance.parameters
        } else {
            &self.parameters
        }
    }

    /// The rows in a scope that have a name, in order.
    pub fn named(&self, name: &str, scope: Scope<Row>) -> &[Row] {
        let rows = self.index().named.get(name).map_or(&[][..], Vec::as_slice);
        let (Scope::Subtree(root) | Scope::Instance(root)) = scope else {
            return rows;
        };
        &rows[rows.partition_point(|&row| row < root)
            ..rows.partition_point(|&row| row < self.objects[root.place()].end)]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.index().named.keys().map(|name| &**name)
    }

    pub fn labels(&self) -> impl Iterator<Item = (&'a str, Row, Span)> {
        self.ids.iter().filter_map(|(id, &(row, span))| {
            if let (Id::Label(label), Some(row)) = (*id, row) {
                Some((label, row, span))
            } else {
                None
            }
        })
    }

    /// The row that an id, or several joined by `/`, means.
    pub fn by_id<'f>(&'f self, text: &'f str) -> Result<Row, IdMiss<'f, 'a>> {
        let (first, rest) = text
            .split_once('/')
            .map_or((text, None), |(first, rest)| (first, Some(rest)));
        let through = |placement: &'f Placement<'a>, text| {
            placement
                .map(placement.prefab.by_id(text)?)
                .ok_or(IdMiss::Removed)
        };
        let ids: &HashMap<Id<'f>, _> = &self.ids;
        let &(row, span) = ids.get(&Id::new(first)).ok_or(if !self.lacks_ids {
            IdMiss::Unknown(self, first)
        } else {
            IdMiss::Opaque
        })?;
        let row = row.ok_or(IdMiss::Removed)?;
        match (
            rest,
            self.placements
                .binary_search_by_key(&row, |placement| placement.row),
        ) {
            (None, _) => Ok(row),
            _ if span.file != self.document => through(&self.placements[0], text),
            (Some(rest), Ok(found)) => through(&self.placements[found], rest),
            _ if self.header(row).is_opaque => Err(IdMiss::Opaque),
            _ => Err(IdMiss::NoInstance(first)),
        }
    }

    /// Adds the chain of instances through which something written in `file` came to stand on a row.
    pub fn trace(&self, problem: &mut Problem, row: Row, file: DocumentId) {
        let own = self
            .instances
            .iter()
            .position(|instance| instance.row == row)
            .map(InstanceIndex::at);
        let sites: Vec<_> = self
            .instances_from(own.or(self.objects[row.place()].instance))
            .filter_map(|it| it.site)
            .collect();
        let outside = sites
            .iter()
            .rposition(|site| site.file == file)
            .map_or(0, |inside| inside + 1);
        sites[outside..]
            .iter()
            .for_each(|&site| _ = problem.note(site, "in the instance that is placed here"));
    }

    /// A row's names from the top, for messages.
    pub fn path_of(&self, row: Row) -> String {
        let mut names: Vec<_> = self
            .lineage(row)
            .take(8)
            .map(|row| self.header(row).name)
            .map(|it| if it.is_empty() { "(unnamed)" } else { it })
            .collect();
        names.extend(self.lineage(row).nth(8).map(|_| "…"));
        names.reverse();
        names.join("/")
    }

    fn index(&self) -> &SearchIndex {
        self.index.get_or_init(|| {
            let mut index = SearchIndex {
                named: HashMap::default(),
                rows: Vec::with_capacity(self.objects.len()),
            };
            for (row, object) in self.rows().zip(&self.objects) {
                match index.named.get_mut(object.header.name) {
                    Some(rows) => rows.push(row),
                    None => {
                        index.named.insert(object.header.name.into(), vec![row]);
                    }
                }
                let (depth, part) = object
                    .parent
                    .map(|parent| &index.rows[parent.place()])
                    .map_or((0, None), |&(depth, part, _)| (depth + 1, part));
                index.rows.push((
                    depth,
                    if object.header.part { Some(row) } else { part },
                    false,
                ));
            }
            self.instances
                .iter()
                .for_each(|instance| index.rows[instance.row.place()].2 = true);
            index
        })
    }
}

impl Hierarchy for Fragment<'_> {
    type Id = Row;

    fn parent(&self, id: Row) -> Option<Row> {
        self.objects[id.place()].parent
    }

    fn is_named(&self, id: Row, name: &str) -> bool {
        self.header(id).name == name
    }

    fn by_key(&self, key: &str) -> Option<Row> {
        self.keys.get(key).copied()
    }

    fn is_part(&self, id: Row) -> bool {
        self.header(id).part
    }

    fn is_instantiator(&self, id: Row) -> bool {
        self.index().rows[id.place()].2
    }

    fn instantiator(&self, id: Row) -> Option<Row> {
        Some(self.instances[self.objects[id.place()].instance?.place()].row)
    }

    fn rank(&self, id: Row) -> u64 {
        id.get().into()
    }

    fn position(&self, id: Row) -> DVec3 {
        let positions = self.positions.get_or_init(|| {
            let mut open: Vec<(Row, Pose)> = Vec::new();
            let place = |(row, object): (Row, &Object<'_>)| {
                open.truncate(
                    open.iter()
                        .rposition(|&(row, _)| Some(row) == object.parent)
                        .map_or(0, |parent| parent + 1),
                );
                let pose = open.last().map_or(Pose::IDENTITY, |&(_, pose)| pose)
                    * Pose::from(object.header.transform);
                open.push((row, pose));
                pose.position()
            };
            self.rows().zip(&self.objects).map(place).collect()
        });
        positions[id.place()]
    }

    fn each_named(
        &self,
        name: &str,
        scope: Scope<Row>,
        visit: Visitor<'_, Row>,
    ) -> ControlFlow<()> {
        self.named(name, scope)
            .iter()
            .try_for_each(|&row| visit(row))
    }

    fn depth(&self, id: Row) -> usize {
        self.index().rows[id.place()].0 as usize
    }

    fn part_of(&self, id: Row) -> Option<Row> {
        self.index().rows[id.place()].1
    }

    fn scene_order(&self, a: Row, b: Row) -> std::cmp::Ordering {
        a.cmp(&b)
    }
}
