//! The structure of a document: which node is which field of which object. Values are checked
//! later, with their types.

use std::ops::Range;

use scenebake_core::{Guid, index_type};

use crate::diagnostics::{Code, DocumentId, Problem, Problems, Span};
use crate::import::inline::Site;
use crate::import::source::Source;
pub use crate::syntax::fields::Field;
use crate::syntax::fields::{FIELDS, PREFAB_HEADER, SCENE_HEADER};
use crate::syntax::{Kind, Node, Syntax};

index_type! {
    /// A node's place in its document's syntax. Unlike a [`Node`], it can be kept next to that.
    struct NodeIndex;
}

impl NodeIndex {
    fn node<'a>(self, syntax: &'a Syntax<'a>) -> Node<'a> {
        syntax.node(self.get())
    }

    /// Where the field that has this value is named. A key is the node before its value.
    fn key_span(self, syntax: &Syntax<'_>) -> Span {
        syntax.node(self.get() - 1).span()
    }
}

/// The kinds of statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Object,
    Patch,
    Remove,
    /// Its one child is its `with`.
    Replace,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Object => "Object",
            Self::Patch => "Patch",
            Self::Remove => "Remove",
            Self::Replace => "Replace",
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

/// A prefab or a scene as it is written. One that could not be read at all is the default.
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
        if let Some(site) = &source.site {
            return Self::of_inline_variant(syntax, site, problems);
        }
        let is_scene = source.kind.is_scene();
        let (kind, names) = if is_scene {
            ("Scene", SCENE_HEADER)
        } else {
            ("Prefab", PREFAB_HEADER)
        };
        let outermost = read_fields(syntax.node(0), kind, &names, problems)?;
        let [id_node, params_or_layers, properties_or_keys, content] = outermost.values;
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
        let id = id_node.and_then(|id| read_id(id.node(&syntax), problems));
        Some(Self {
            syntax,
            is_readable: true,
            whole: 0,
            id,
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
        let root = Written {
            role: Role::Object,
            is_flawed: stated.has_unknown,
            node: NodeIndex::new(site.node),
            stated: 1 << Field::Prefab as u32 | u32::from(args.is_some()) << Field::Args as u32,
            first_value: 0,
            below: [0; 3],
        };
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

    /// How many bytes its statements take.
    pub fn size(&self) -> usize {
        size_of_val(&self.statements[..]) + size_of_val(&self.values[..])
    }

    /// The node that starts at a byte.
    pub fn node_at(&'a self, start: u32) -> Node<'a> {
        self.syntax.node_at(start)
    }

    /// `Scene(…)` or `Prefab(…)`.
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

    /// A prefab's root, or a scene's top-level objects.
    pub fn tops(&'a self) -> impl ExactSizeIterator<Item = Statement<'a>> {
        self.range(0..self.tops)
    }

    /// Every object and override, in no order.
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

/// Reports that a node is not what it should be, unless it is an error already.
pub fn expected<'p>(
    problems: &'p mut Problems,
    node: Node<'_>,
    what: &str,
) -> Option<&'p mut Problem> {
    if node.kind() == Kind::Error {
        return None;
    }
    let message = format!("expected {what}, found {}", node.describe());
    Some(problems.add(Code::WrongType, node.head(), message))
}

/// The items of a list that may be omitted. What is no list is reported, and has none.
pub fn list_items<'a>(
    problems: &mut Problems,
    mut list: Option<Node<'a>>,
) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
    if let Some(node) = list
        && node.kind() != Kind::List
    {
        expected(problems, node, "a list");
        list = None;
    }
    list.into_iter().flat_map(Node::items)
}

fn read_id(node: Node<'_>, problems: &mut Problems) -> Option<Guid> {
    let id = node.string().and_then(|text| Guid::parse(&text));
    if id.is_none() && node.kind() != Kind::Error {
        problems.add(Code::Id, node.span(), "a document's `id` must be a UUID");
    }
    id
}

/// The values of a struct whose name is `kind`, in the order of `names`. `None` if it has others.
pub fn named_values<'a, const N: usize>(
    node: Node<'a>,
    kind: &str,
    names: &[&str; N],
    problems: &mut Problems,
) -> Option<[Option<Node<'a>>; N]> {
    let stated = read_fields(node, kind, names, problems).filter(|stated| !stated.has_unknown)?;
    Some(stated.values.map(|value| Some(value?.node(node.syntax))))
}

/// The fields that a node states.
struct StatedFields<const N: usize> {
    /// In the order of the names that were asked for.
    values: [Option<NodeIndex>; N],
    has_unknown: bool,
}

/// Reads a struct whose name, which may be left out, is `kind`.
fn read_fields<const N: usize>(
    node: Node<'_>,
    kind: &str,
    names: &[&str; N],
    problems: &mut Problems,
) -> Option<StatedFields<N>> {
    let has_fields = node.kind() == Kind::Struct || node.is_empty_tuple() || node.is_word(kind);
    if !has_fields || !(node.name().is_empty() || node.name() == kind) {
        let problem = expected(problems, node, &format!("`{kind}(…)`"))?;
        if let ("Scene", "Prefab") | ("Prefab", "Scene") = (kind, node.name()) {
            let noun = kind.to_lowercase();
            problem.hint(format!("the file's name says that it is a {noun}"));
        }
        return None;
    }

    let mut stated = StatedFields {
        values: [None::<NodeIndex>; N],
        has_unknown: false,
    };
    for (key, value) in node.pairs() {
        let name = key.name();
        let Some(field) = names.iter().position(|&known| known == name) else {
            let hint = problems.suggest_or_list(name, "fields", names.iter().copied());
            let message = format!("`{kind}` has no field `{name}`");
            problems
                .add(Code::UnknownField, key.span(), message)
                .maybe_hint(hint);
            stated.has_unknown = true;
            continue;
        };
        if let Some(first) = stated.values[field] {
            let message = format!("`{name}` is given twice");
            problems
                .add(Code::Repeated, key.span(), message)
                .note(first.key_span(node.syntax), "first here");
        } else {
            stated.values[field] = Some(NodeIndex::new(value.index));
        }
    }
    Some(stated)
}

struct StatementReader<'p> {
    statements: Vec<Written>,
    values: Vec<NodeIndex>,
    /// The `objects` limit, past which none is read.
    most: u64,
    problems: &'p mut Problems,
}

impl StatementReader<'_> {
    /// Reads all that is below the statements so far, level by level.
    fn descend(mut self, syntax: &Syntax<'_>) -> Option<(Vec<Written>, Vec<NodeIndex>)> {
        let mut next = 0;
        while next < self.statements.len() {
            let start = self.statements.len() as u32;
            let [middle, end] =
                [Field::Children, Field::Overrides].map(|field| self.list_in(next, field, syntax));
            self.statements[next].below = [start, middle, end];
            next += 1;
        }
        if next as u64 > self.most {
            let message = format!(
                "this document has more than the `objects` limit of {}",
                self.most
            );
            self.problems.add(
                Code::Limit,
                Span {
                    start: 0,
                    end: 0,
                    ..syntax.node(0).span()
                },
                message,
            );
            return None;
        }
        Some((self.statements, self.values))
    }

    /// Reads the `children` or `overrides` of a statement, and returns where they end.
    fn list_in(&mut self, owner: usize, field: Field, syntax: &Syntax<'_>) -> u32 {
        let written = &self.statements[owner];
        let is_whole = if written.states(field) {
            let is_patch =
                written.role == Role::Patch || written.is_flawed || written.states(Field::Prefab);
            self.list(
                written.value(field, &self.values).node(syntax),
                field,
                is_patch,
            )
        } else if written.states(Field::With) && field == Field::Children {
            self.statement(
                written.value(Field::With, &self.values).node(syntax),
                Role::Object,
                false,
            )
            .is_some()
        } else {
            true
        };
        self.statements[owner].is_flawed |= !is_whole;
        self.statements.len() as u32
    }

    /// Returns whether every item could be read.
    fn list(&mut self, list: Node<'_>, field: Field, is_in_patch: bool) -> bool {
        let mut is_whole = list.kind() == Kind::List;
        for item in list_items(self.problems, Some(list)) {
            if self.statements.len() as u64 > self.most {
                break;
            }
            let role = match (field, item.name()) {
                (Field::Children, _) => Role::Object,
                (_, "Patch") => Role::Patch,
                (_, "Remove") => Role::Remove,
                (_, "Replace") => Role::Replace,
                _ => {
                    expected(
                        self.problems,
                        item,
                        "`Patch(…)`, `Remove(…)` or `Replace(…)`",
                    );
                    is_whole = false;
                    continue;
                }
            };
            is_whole &= self.statement(item, role, is_in_patch).is_some();
        }
        is_whole
    }

    /// Adds a statement, unless the node is none. What is below it is read later.
    fn statement(&mut self, node: Node<'_>, role: Role, is_in_patch: bool) -> Option<()> {
        let StatedFields {
            values,
            has_unknown,
        } = read_fields(node, role.name(), &FIELDS, self.problems)?;
        let mut written = Written {
            role,
            is_flawed: has_unknown,
            node: NodeIndex::new(node.index),
            stated: 0,
            first_value: self.values.len() as u32,
            below: [0; 3],
        };
        self.keep_fields(&mut written, &values, node.syntax, is_in_patch);
        let needed: &[_] = match role {
            Role::Object => &[],
            Role::Patch | Role::Remove => &[(Field::At, "an `at`")],
            Role::Replace => &[(Field::At, "an `at`"), (Field::With, "a `with`")],
        };
        for &(field, noun) in needed {
            // An unknown field may have been meant for it.
            if !written.states(field) && !written.is_flawed {
                let message = format!("a `{}` needs {noun}", role.name());
                self.problems.add(Code::MissingField, node.head(), message);
                written.is_flawed = true;
            }
        }
        self.statements.push(written);
        Some(())
    }

    /// Keeps the fields that a statement of its kind can have, and reports the others.
    fn keep_fields(
        &mut self,
        written: &mut Written,
        values: &Values,
        syntax: &Syntax<'_>,
        is_in_patch: bool,
    ) {
        let role = written.role;
        // An unknown field may have been meant for `prefab`.
        let may_place = values[Field::Prefab as usize].is_some() || written.is_flawed;
        for number in 0..FIELDS.len() {
            let Some(value) = values[number] else {
                continue;
            };
            let is_unanchored = number == Field::Before as usize && !is_in_patch;
            if !is_unanchored && !is_misplaced(number, role, may_place) {
                written.stated |= 1 << number;
                self.values.push(value);
                continue;
            }
            let message = match (role, FIELDS[number]) {
                (Role::Object, "at") => {
                    "`at` belongs in a `Patch`, a `Remove` or a `Replace`".to_owned()
                }
                (Role::Object, "with") => "`with` belongs in a `Replace`".to_owned(),
                (Role::Object, "before") => {
                    "`before` is for a child that a `Patch` or an instance adds".to_owned()
                }
                (Role::Object, name) => format!("`{name}` needs a `prefab` on the same object"),
                (_, name) => format!("a `{}` cannot state `{name}`", role.name()),
            };
            self.problems
                .add(Code::Misplaced, value.key_span(syntax), message);
        }
    }
}

/// `field` is the number of a [`Field`].
pub fn is_misplaced(field: usize, role: Role, may_place: bool) -> bool {
    let forbidden: &[Field] = match role {
        Role::Object if may_place => &[Field::At, Field::With],
        Role::Object => &[
            Field::At,
            Field::With,
            Field::Args,
            Field::Overrides,
            Field::AddComponents,
            Field::RemoveComponents,
        ],
        Role::Patch => &[
            Field::Id,
            Field::Prefab,
            Field::Overrides,
            Field::Before,
            Field::With,
        ],
        Role::Remove => return field != Field::At as usize,
        Role::Replace => return field != Field::At as usize && field != Field::With as usize,
    };
    forbidden.iter().any(|&other| other as usize == field)
}
