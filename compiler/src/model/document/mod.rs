//! The structure of a document: which node is which field of which object. Values are checked
//! later, with their types.

mod amend;
mod reader;

pub use reader::misplaced_fields;

use std::ops::Range;

use reader::StatementReader;

use scenebake_core::Guid;

use crate::diagnostics::{Code, DocumentId, Problems};
use crate::import::data::DataPart;
use crate::import::inline::Site;
use crate::import::source::Source;
pub use crate::syntax::fields::Field;
use crate::syntax::fields::{DATA_HEADER, FIELDS, PREFAB_HEADER, SCENE_HEADER};
use crate::syntax::reading::{NodeIndex, expected, read_fields};
use crate::syntax::{Kind, Node, Syntax};

/// The kinds of statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Object,
    Patch,
    Remove,
    /// Its one child is its `with`.
    Replace,
    /// Its children are what it repeats.
    Repeat,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Object => "Object",
            Self::Patch => "Patch",
            Self::Remove => "Remove",
            Self::Replace => "Replace",
            Self::Repeat => "Repeat",
        }
    }
}

/// An object or an override, as its document keeps it.
pub struct Written {
    pub role: Role,
    /// Whether something in it could not be read, so that it may lack a name or children.
    pub is_flawed: bool,
    node: NodeIndex,
    /// A bit for each [`Field`] that it states.
    stated: u32,
    /// Where the values of those start in [`Document::values`].
    first_value: u32,
    /// Where its children start in [`Document::statements`], where its overrides do, and where those end.
    below: [u32; 3],
}

/// The value of each [`Field`].
type Values = [Option<NodeIndex>; FIELDS.len()];

/// A prefab, a scene or data as it is written. One that could not be read at all is the default.
#[derive(Default)]
pub struct Document<'a> {
    syntax: Syntax<'a>,
    pub is_readable: bool,
    /// The index of its outermost node.
    whole: u32,
    pub id: Option<Guid>,
    id_node: Option<NodeIndex>,
    params_or_layers: Option<NodeIndex>,
    properties_or_keys: Option<NodeIndex>,
    resources: Option<NodeIndex>,
    /// Whether it can only be mixed in.
    pub is_mixin: bool,
    /// The root that a scene has where it is placed, with the scene's objects as its children.
    placed_root: Option<Written>,
    /// Breadth-first, so that siblings are neighbours.
    statements: Vec<Written>,
    /// Those of the fields of all statements.
    values: Vec<NodeIndex>,
    /// How many of the first statements are at the top.
    tops: u32,
}

/// An object or an override, with its document.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    document: &'a Document<'a>,
    pub written: &'a Written,
}

impl<'a> Statement<'a> {
    pub fn node(self) -> Node<'a> {
        self.written.node.node(&self.document.syntax)
    }

    /// A field's value, if it is stated and belongs there.
    #[inline(always)]
    pub fn get(self, field: Field) -> Option<Node<'a>> {
        if !self.written.states(field) {
            return None;
        }
        Some(
            self.written
                .value(field, &self.document.values)
                .node(&self.document.syntax),
        )
    }

    /// Its `prefab`, or else its `mixins`.
    pub fn placed(self) -> Option<Node<'a>> {
        self.get(Field::Prefab).or_else(|| self.get(Field::Mixins))
    }

    pub fn children(self) -> impl ExactSizeIterator<Item = Statement<'a>> {
        self.document
            .range(self.written.below[0]..self.written.below[1])
    }

    pub fn overrides(self) -> impl ExactSizeIterator<Item = Statement<'a>> {
        self.document
            .range(self.written.below[1]..self.written.below[2])
    }
}

impl Written {
    /// One with nothing below it so far.
    fn of(role: Role, node: Node<'_>, stated: &[Field], first_value: usize) -> Self {
        Self {
            role,
            is_flawed: false,
            node: NodeIndex::new(node.index),
            stated: bits_of(stated),
            first_value: first_value as u32,
            below: [0; 3],
        }
    }

    /// The places of its children and its overrides among [all](Document::all).
    pub fn below(&self) -> Range<usize> {
        self.below[0] as usize..self.below[2] as usize
    }

    #[inline(always)]
    pub fn states(&self, field: Field) -> bool {
        self.stated >> field as u32 & 1 == 1
    }

    #[inline(always)]
    fn value(&self, field: Field, values: &[NodeIndex]) -> NodeIndex {
        let earlier = self.stated & ((1 << field as u32) - 1);
        values[(self.first_value + earlier.count_ones()) as usize]
    }
}

impl<'a> Document<'a> {
    /// `None` if it has no structure to go on with.
    pub fn read(source: &'a Source, file: DocumentId, problems: &mut Problems) -> Option<Self> {
        let syntax = source.syntax(file)?;
        if let Some(amends) = &source.amends {
            return Self::of_amend(syntax, source, amends, problems);
        }
        match (&source.site, &source.data) {
            (Some(site), _) => Self::of_inline_variant(syntax, site, problems),
            (_, Some(part)) => Self::of_data(syntax, part, problems),
            _ => Self::of_file(syntax, source, problems),
        }
    }

    /// A prefab or a scene.
    fn of_file(syntax: Syntax<'a>, source: &Source, problems: &mut Problems) -> Option<Self> {
        let is_scene = source.kind.is_scene();
        let (kind, names) = if is_scene {
            ("Scene", SCENE_HEADER)
        } else {
            ("Prefab", PREFAB_HEADER)
        };
        let outermost = read_fields(syntax.node(0), kind, &names, problems)?;
        let [
            id_node,
            params_or_layers,
            properties_or_keys,
            resources_or_mixin,
            content,
        ] = outermost.values;
        // The unknown field may have been meant for the content.
        if content.is_none() && outermost.has_unknown {
            return None;
        }

        let mut reader = StatementReader {
            statements: Vec::new(),
            values: Vec::new(),
            most: source.limits.objects,
            problems,
        };
        if is_scene {
            if let Some(objects) = content {
                reader.list(objects.node(&syntax), Field::Children, false);
            }
        } else if let Some(root) = content {
            reader.statement(root.node(&syntax), Role::Object, false)?;
        } else {
            let span = syntax.node(0).head();
            problems.add(Code::MissingField, span, "a prefab needs a `root`");
            return None;
        }
        let tops = reader.statements.len() as u32;
        let (statements, values) = reader.descend(&syntax)?;
        let mut placed_root = Written::of(Role::Object, syntax.node(0), &[], 0);
        placed_root.below = [0, tops, tops];
        Some(Self {
            id: id_node.and_then(|id| read_id(id.node(&syntax), problems)),
            resources: resources_or_mixin.filter(|_| is_scene),
            is_mixin: !is_scene
                && resources_or_mixin.is_some_and(|flag| read_flag(flag.node(&syntax), problems)),
            placed_root: Some(placed_root).filter(|_| is_scene),
            syntax,
            is_readable: true,
            whole: 0,
            id_node,
            params_or_layers,
            properties_or_keys,
            statements,
            values,
            tops,
        })
    }

    /// A `With` is the root of a variant, and all that there is of it.
    fn of_inline_variant(syntax: Syntax<'a>, site: &Site, problems: &mut Problems) -> Option<Self> {
        let with = syntax.node(site.node);
        // It shares the text of its host, and of that text's faults it has those within it.
        problems
            .list
            .retain(|problem| with.span().contains(problem.span));
        let stated = read_fields(with, "With", &["prefab", "args"], problems)?;
        let [prefab, args] = stated.values;
        if prefab.is_none() && !stated.has_unknown {
            problems.add(Code::MissingField, with.head(), "a `With` needs a `prefab`");
        }

        let values: Vec<_> = [prefab?].into_iter().chain(args).collect();
        let fields = &[Field::Prefab, Field::Args][..values.len()];
        let mut root = Written::of(Role::Object, with, fields, 0);
        root.is_flawed = stated.has_unknown;
        Some(Self {
            syntax,
            is_readable: true,
            id: Some(site.id),
            whole: site.node,
            statements: vec![root],
            values,
            tops: 1,
            ..Self::default()
        })
    }

    /// Data is a root whose `components` is its one value, and whose `prefab` is its base.
    fn of_data(syntax: Syntax<'a>, part: &DataPart, problems: &mut Problems) -> Option<Self> {
        let whole = syntax.node(part.node);
        if part.is_row() {
            problems
                .list
                .retain(|problem| whole.span().contains(problem.span));
        }
        let mut fields = [None, None, Some(NodeIndex::new(part.node))];
        if part.is_wrapped {
            fields = read_fields(whole, "Data", &DATA_HEADER, problems)
                .filter(|stated| !stated.has_unknown)?
                .values;
        }
        let [id_node, base, Some(value)] = fields else {
            problems.add(Code::MissingField, whole.head(), "a `Data` needs a `value`");
            return None;
        };
        let values: Vec<_> = [value].into_iter().chain(base).collect();
        Some(Self {
            id: id_node.and_then(|id| read_id(id.node(&syntax), problems)),
            statements: vec![Written::of(
                Role::Object,
                whole,
                &[Field::Components, Field::Prefab][..values.len()],
                0,
            )],
            syntax,
            is_readable: true,
            whole: part.node,
            id_node,
            values,
            tops: 1,
            ..Self::default()
        })
    }

    /// How many bytes its statements take.
    pub fn size(&self) -> usize {
        size_of_val(&self.statements[..]) + size_of_val(&self.values[..])
    }

    /// The node that starts at a byte.
    pub fn node_at(&'a self, start: u32) -> Node<'a> {
        self.syntax.node_at(start)
    }

    /// `Scene(…)`, `Prefab(…)`, or all that is written of data.
    pub fn whole(&'a self) -> Option<Node<'a>> {
        self.is_readable.then(|| self.syntax.node(self.whole))
    }

    pub fn id_node(&'a self) -> Option<Node<'a>> {
        self.node(self.id_node)
    }

    /// A prefab's `params` or a scene's `layers`.
    pub fn params_or_layers(&'a self) -> Option<Node<'a>> {
        self.node(self.params_or_layers)
    }

    /// A prefab's `properties` or a scene's `extern_keys`.
    pub fn properties_or_keys(&'a self) -> Option<Node<'a>> {
        self.node(self.properties_or_keys)
    }

    /// A scene's `resources`.
    pub fn resources(&'a self) -> Option<Node<'a>> {
        self.node(self.resources)
    }

    /// A prefab's root, or the one that a scene has where it is placed.
    pub fn root(&'a self) -> Statement<'a> {
        Statement {
            document: self,
            written: self
                .placed_root
                .as_ref()
                .unwrap_or_else(|| &self.statements[0]),
        }
    }

    /// A prefab's root, or a scene's top-level objects.
    pub fn tops(&'a self) -> impl ExactSizeIterator<Item = Statement<'a>> {
        self.range(0..self.tops)
    }

    /// Every object and override, each after the one that it is in.
    pub fn all(&'a self) -> impl ExactSizeIterator<Item = Statement<'a>> {
        self.range(0..self.statements.len() as u32)
    }

    #[expect(
        clippy::manual_map,
        reason = "it is hot, and `map` is two more calls in a `build.rs`"
    )]
    fn node(&'a self, index: Option<NodeIndex>) -> Option<Node<'a>> {
        match index {
            Some(index) => Some(index.node(&self.syntax)),
            None => None,
        }
    }

    fn range(&'a self, range: Range<u32>) -> impl ExactSizeIterator<Item = Statement<'a>> {
        let statements = &self.statements[range.start as usize..range.end as usize];
        statements.iter().map(|written| Statement {
            document: self,
            written,
        })
    }
}

/// A bit for each field.
const fn bits_of(mut fields: &[Field]) -> u32 {
    let mut bits = 0;
    while let [first, rest @ ..] = fields {
        (bits, fields) = (bits | 1 << *first as u32, rest);
    }
    bits
}

fn read_id(node: Node<'_>, problems: &mut Problems) -> Option<Guid> {
    let id = node.string().and_then(|text| Guid::parse(&text));
    if id.is_none() && node.kind() != Kind::Error {
        problems.add(Code::Id, node.span(), "a document's `id` must be a UUID");
    }
    id
}

fn read_flag(node: Node<'_>, problems: &mut Problems) -> bool {
    if node.bool().is_none() {
        expected(problems, node, "`true` or `false`");
    }
    node.bool() == Some(true)
}
