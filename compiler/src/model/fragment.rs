//! A flattened document, before `attach`. An instance is a copy of its prefab's fragment, with
//! patches.

use foldhash::HashMap;

use scenebake_core::format::OwnField;
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::rules::Hierarchy;
use scenebake_core::rules::path::Miss;
use scenebake_core::schema::NameRule;
use scenebake_core::transform::Pose;
use scenebake_core::{Guid, TypeIndex};

use crate::diagnostics::{DocumentId, Problem, Span};
use crate::model::document::Field;
use crate::model::header::Header;
pub use crate::model::ids::{IdMiss, Ids};
use crate::model::rows::Objects;
use crate::model::search::SearchCache;
use crate::model::settings::Setting;
use crate::model::value::{ArgumentIndex, Component, Fill, ListIndex, ParameterIndex, Value};
use crate::syntax::trimmed;

/// How many names of a path a message shows.
const NAMES_SHOWN: usize = 8;

/// What a GUID is derived from, as in the pack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Seed<'a> {
    /// The GUID itself.
    Fixed(Guid),
    /// Its GUID in its prefab.
    Member(&'a Term<'a>),
    Label(&'a str),
    /// With its rank among the siblings that have that name and no id.
    Name(&'a str, u32),
}

/// A GUID within a prefab, and how it is derived. Two with one GUID are equal.
pub struct Term<'a> {
    pub guid: Guid,
    /// How many `Member` steps lead to it.
    pub depth: u8,
    pub step: Step<'a>,
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Fixed,
    /// From a document's name.
    Document(&'a str),
    Label(&'a Term<'a>, &'a str),
    Name(&'a Term<'a>, &'a str, u32),
    Member(&'a Term<'a>, &'a Term<'a>),
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.guid == other.guid
    }
}

impl Eq for Term<'_> {}

impl std::hash::Hash for Term<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.guid.hash(state);
    }
}

/// One row.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub header: &'a Header<'a>,
    pub seed: &'a Seed<'a>,
    /// The row whose GUID the seed is joined to, or `None` for the document's identity.
    pub base: Option<Row>,
    pub parent: Option<Row>,
    /// The row after its last descendant.
    pub end: Row,
    /// The instance that it is a member of.
    pub instance: Option<InstanceIndex>,
    /// The first of its components' fills.
    pub first_fill: u32,
}

/// Where an instance's members end up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attach {
    Children,
    Detached,
    CarriedBy(Row),
}

/// An instance of a prefab, however deep in other instances it is.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    /// Its instantiator.
    pub row: Row,
    /// The instance that the instantiator is a member of.
    pub outer: Option<InstanceIndex>,
    pub prefab: DocumentId,
    /// The first of its properties' fills, one for each of the prefab's parameters.
    pub first_fill: u32,
    /// Where it is placed; `None` for a prefab's own.
    pub site: Option<Span>,
    /// The fragment that has its parameters, unless it is a prefab's own.
    pub placed: Option<&'a Fragment<'a>>,
    pub attach: Attach,
    pub attach_span: Span,
}

/// One of a prefab's `params`, or of its base's.
#[derive(Clone, Copy)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub span: Span,
    /// `literal::ANY` while it reaches no field.
    pub ty: TypeIndex,
    /// The use that gave it its type.
    pub typed_at: Span,
    pub rule: NameRule,
    pub vector: VectorForm,
    pub is_inherited: bool,
    /// `None` if it is required.
    pub default: Option<ArgumentIndex>,
    pub reaches_component: bool,
    /// Whether the prefab that declares it has an error; `None` until that is flattened.
    pub is_from_faulty: Option<bool>,
}

/// The short forms that a vector may be written in, by the own fields that it reaches.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum VectorForm {
    #[default]
    Plain,
    Position,
    Scale,
    /// It reaches both, which complete `(x, y)` differently.
    Both,
}

/// A value for a parameter.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub ty: TypeIndex,
    /// Where it is written.
    pub span: Span,
    /// Its value, but for the span: those that are only a hole share this.
    pub shared: &'a Value<'a>,
    /// The first of its fills in [`Fragment::argument_fills`].
    pub first_fill: u32,
    /// Whether a patch has made a value of its own from it, which another argument would not change.
    pub is_merged: bool,
}

impl<'a> Argument<'a> {
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        Value {
            span: self.span,
            ..*self.shared
        }
    }
}

/// An object's `id`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Id<'a> {
    Uuid(Guid),
    Label(&'a str),
}

impl<'a> Id<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = trimmed(text);
        Guid::parse(text).map_or(Id::Label(text), Id::Uuid)
    }
}

/// An id that is a label, with its object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label<'a> {
    pub name: &'a str,
    pub row: Row,
    pub span: Span,
}

/// An instance that the document itself places.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub row: Row,
    pub prefab: &'a Fragment<'a>,
    /// `None` if the prefab's rows follow each other.
    pub shifts: Option<&'a Shifts<'a>>,
    /// Where the copies of the fills of the prefab's members start, and those of its instances.
    pub first_fill: u32,
    pub first_instance: u32,
}

/// What overrides have done to the rows of a placement.
pub struct Shifts<'a> {
    /// Where each of the prefab's rows went, unless it is removed.
    pub rows: &'a [Option<Row>],
    /// The prefab's rows in whose places other objects stand, in order.
    pub replaced: &'a [Row],
}

impl<'a> Placement<'a> {
    /// Where a row of the prefab went, or what replaces it, unless it is removed.
    #[inline(always)]
    pub fn map(&self, row: Row) -> Option<Row> {
        match self.shifts {
            None => Some(Row::new(self.row.get() + row.get())),
            Some(shifts) => shifts.rows[row.place()],
        }
    }

    pub fn replaced(&self) -> &'a [Row] {
        self.shifts.map_or(&[], |shifts| shifts.replaced)
    }

    pub fn replaces(&self, row: Row) -> bool {
        self.shifts.is_some() && self.replaced().binary_search(&row).is_ok()
    }
}

/// The own fields that a prefab's root states or inherits, which apply where it is mixed in.
#[derive(Clone, Copy, Default)]
pub struct RootFields {
    /// A bit for each [`Field`].
    pub stated: u32,
    /// Whether the position is only ever written as `(x, y)`.
    pub lacks_z: bool,
}

impl RootFields {
    pub fn has(self, field: Field) -> bool {
        self.stated >> field as u32 & 1 == 1
    }

    /// Those of a patch, together with those of what it patches.
    pub fn over(self, base: Self) -> Self {
        let has_z = |fields: Self| fields.has(Field::Position) && !fields.lacks_z;
        Self {
            stated: self.stated | base.stated,
            lacks_z: !has_z(self) && !has_z(base),
        }
    }
}

/// What mods have done to a fragment.
#[derive(Default)]
pub struct Amended<'a> {
    pub settings: Vec<Setting>,
    /// For each `Amend` that has removed or renamed an object in it, at any depth: the first such edit.
    pub losses: Vec<Span>,
    /// Of a scene: what it was before its last `Amend`.
    pub earlier: Option<Placement<'a>>,
}

impl Amended<'_> {
    pub fn add_losses(&mut self, losses: &[Span]) {
        for &loss in losses {
            if self.losses.iter().all(|known| known.file != loss.file) {
                self.losses.push(loss);
            }
        }
    }
}

/// A flattened document, or a prefab joined with mixins.
///
/// It must stay covariant in `'a`: a document is compiled with fragments that outlive it.
#[derive(Default)]
pub struct Fragment<'a> {
    pub document: DocumentId,
    /// The document's `id`, or else one from its name.
    pub identity: Guid,
    pub is_scene: bool,
    pub objects: Objects<'a>,
    /// Those of the objects' components and of the instances' properties.
    pub fills: Vec<Fill<'a>>,
    /// Outer ones first. A prefab's own is the first.
    pub instances: Vec<Instance<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    /// Each comes after those that it holds.
    pub arguments: Vec<Argument<'a>>,
    pub argument_fills: Vec<Fill<'a>>,
    /// The results of `All` and `Every`, each in order.
    pub lists: Vec<Vec<Row>>,
    pub group_properties: Vec<(&'a str, Value<'a>)>,
    pub ids: Ids<'a>,
    pub keys: HashMap<&'a str, Row>,
    /// In an imported document, by the number of each node.
    pub nodes: HashMap<usize, Row>,
    /// In order of row.
    pub placements: Vec<Placement<'a>>,
    pub is_variant: bool,
    /// Whether it is a scene with a root before its objects.
    pub is_placed_scene: bool,
    /// If it is joined from a prefab and mixins: those, each with where its rows went.
    pub parts: Vec<Placement<'a>>,
    /// The components of the root of each of those mixins, with their fills.
    pub mixed_in: Vec<(&'a [Component<'a>], Vec<Fill<'a>>)>,
    pub root_fields: RootFields,
    /// Why it cannot be placed, which is reported where it is.
    pub obstacles: Vec<Problem>,
    /// A scene's, each with its fills. Their references have no holder.
    pub resources: Vec<(Component<'a>, Vec<Fill<'a>>)>,
    /// Those that a scene lists.
    pub layers: Vec<DocumentId>,
    pub extern_keys: Vec<&'a str>,
    pub amended: Amended<'a>,
    pub has_replacements: bool,
    /// The own fields that its parameters reach, in order of row.
    pub open_fields: Vec<(Row, OwnField)>,
    /// For a prefab: the seed of each object as a member.
    pub member_seeds: &'a [Seed<'a>],
    /// For a prefab: how many fills the members before each row have, and last how many all have.
    pub member_fills: Vec<u32>,
    /// For a prefab: the members that have fills.
    pub members_with_fills: Vec<Row>,
    /// Whether a `Param` is written for any object's own field.
    pub has_open_headers: bool,
    /// Whether `passes::bevy` has found an object to look at.
    pub is_inspected: bool,
    /// The rows that are opaque, in order.
    pub opaque: Vec<Row>,
    /// Whether an error may have cost it an id.
    pub lacks_ids: bool,
    /// Whether it or a prefab in it has an error.
    pub is_faulty: bool,
    pub search: SearchCache,
}

impl<'a> Fragment<'a> {
    /// Whether a row is a prefab's root. If that places a prefab, the document is a variant of it.
    pub fn is_prefab_root(&self, row: Row) -> bool {
        !self.is_scene && row == Row::FIRST
    }

    /// The document that has a row of a placed fragment, and the row that it is there. The root of a scene has none.
    pub fn in_document(&self, row: Row) -> (DocumentId, Option<Row>) {
        if self.is_placed_scene {
            return (self.document, row.get().checked_sub(1).map(Row::new));
        }
        for part in &self.parts {
            if let Some(shifts) = part.shifts
                && let Ok(own) = shifts.rows.binary_search(&Some(row))
            {
                return part.prefab.in_document(Row::at(own));
            }
        }
        (self.document, Some(row))
    }

    /// Completes a prefab that has its objects and its parameters, with what its placements copy.
    pub fn prepare_for_placing(&mut self) {
        self.member_fills = vec![0, 0];
        for row in self.rows().skip(1) {
            let holes = self.header(row).holes;
            self.member_fills
                .push(self.member_fills[row.place()] + holes);
            if holes > 0 {
                self.members_with_fills.push(row);
            }
        }
        // The properties of its own instance are its parameters.
        self.instances[0].first_fill = self.fills.len() as u32;
        self.fills
            .extend(ParameterIndex::all(self.parameters.len()).map(Fill::Parameter));
    }

    /// Its rows, in order.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row> + Clone + use<> {
        Row::all(self.objects.len())
    }

    pub fn list(&self, list: ListIndex) -> &[Row] {
        &self.lists[list.place()]
    }

    /// The fills of an object's components and open fields, in order.
    pub fn component_fills(&self, object: Object<'_>) -> &[Fill<'a>] {
        let first = object.first_fill as usize;
        &self.fills[first..first + object.header.holes as usize]
    }

    /// The fills of an instance's properties, one for each of its parameters.
    pub fn property_fills(&self, instance: &Instance<'a>) -> &[Fill<'a>] {
        let first = instance.first_fill as usize;
        &self.fills[first..first + self.parameters_of(instance).len()]
    }

    /// The fills of an argument's value.
    pub fn fills_of(&self, argument: Argument<'_>) -> &[Fill<'a>] {
        &self.argument_fills[argument.first_fill as usize..][..argument.shared.holes as usize]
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

    /// An instance, then the one that it is in, and so on.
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
        for row in self.rows() {
            let object = self.object(row);
            let base = object
                .base
                .map_or(self.identity, |base| guids[base.place()]);
            guids.push(match *object.seed {
                Seed::Fixed(guid) => guid,
                Seed::Member(term) => base.join(term.guid),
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

    /// Whether one of its parameters reaches an own field of a row.
    pub fn is_open(&self, row: Row, field: OwnField) -> bool {
        let first = self.open_fields.partition_point(|&(open, _)| open < row);
        let mut of_row = self.open_fields[first..]
            .iter()
            .take_while(|&&(open, _)| open == row);
        of_row.any(|&(_, open)| open == field)
    }

    /// An object's pose in the world.
    pub fn pose(&self, row: Row) -> Pose {
        let mut pose = Pose::IDENTITY;
        for row in self.lineage(row) {
            pose = Pose::from(self.header(row).transform()) * pose;
        }
        pose
    }

    /// Whether an earlier error may hide objects in a scope.
    pub fn hides_objects(&self, root: Option<Row>) -> bool {
        let Some(root) = root else {
            return !self.opaque.is_empty();
        };
        let before = self.opaque.partition_point(|&row| row < root);
        let end = self.object(root).end;
        self.opaque.get(before).is_some_and(|&row| row < end)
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
        &instance.placed.unwrap_or(self).parameters
    }

    /// Adds the chain of instances through which something written in `file` came to stand on a
    /// row.
    pub fn trace(&self, problem: &mut Problem, row: Row, file: DocumentId) {
        let placed_here = self
            .instances
            .iter()
            .position(|instance| instance.row == row);
        let innermost = match placed_here {
            Some(place) => Some(InstanceIndex::at(place)),
            None => self.object(row).instance,
        };
        let mut sites = Vec::new();
        for site in self
            .instances_from(innermost)
            .filter_map(|instance| instance.site)
        {
            // The chain starts outside the file.
            if site.file == file {
                sites.clear();
            } else {
                sites.push(site);
            }
        }
        for site in sites {
            problem.note(site, "in the instance that is placed here");
        }
    }

    /// A row's names from the top, for messages.
    pub fn path_of(&self, row: Row) -> String {
        let mut names = Vec::new();
        for row in self.lineage(row) {
            if names.len() == NAMES_SHOWN {
                names.push("…");
                break;
            }
            let name = self.header(row).name;
            names.push(if name.is_empty() { "(unnamed)" } else { name });
        }
        names.reverse();
        names.join("/")
    }
}
