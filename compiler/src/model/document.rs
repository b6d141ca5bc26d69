//! The structure of a document: which node is which field of which object. Values are checked later, with their types.

use std::ops::Range;

use scenebake_core::Guid;

use crate::diagnostics::DocumentId;
use crate::diagnostics::{Code, Problem, Problems};
use crate::import::sources::Source;
pub use crate::syntax::fields::Field;
use crate::syntax::fields::{FIELDS, PREFAB_HEADER, SCENE_HEADER};
use crate::syntax::{self, Kind, Node, Syntax};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Object,
    Patch,
    Remove,
}

/// An object or an override.
pub struct Written {
    pub role: Role,
    /// Whether something in it could not be read, so that it may lack a name or children.
    pub is_flawed: bool,
    node: u32,
    /// The node of each field's value, or 0.
    fields: [u32; FIELDS.len()],
    /// Ranges of [`Document::objects`].
    children: Range<u32>,
    overrides: Range<u32>,
}

/// One that could not be read at all has no objects and no header.
#[derive(Default)]
pub struct Document<'a> {
    syntax: Syntax<'a>,
    pub is_readable: bool,
    pub id: Option<Guid>,
    /// The nodes of `id`, of `params` or `layers`, of `properties` or `extern_keys`, and of `root` or `objects`.
    header: [u32; 4],
    /// Breadth-first, so that siblings are neighbours.
    objects: Vec<Written>,
    tops: u32,
}

/// A written object with its document.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    document: &'a Document<'a>,
    pub written: &'a Written,
}

impl<'a> Statement<'a> {
    pub fn node(self) -> Node<'a> {
        self.document.syntax.node(self.written.node)
    }

    pub fn get(self, field: Field) -> Option<Node<'a>> {
        self.document.node(self.written.fields[field as usize])
    }

    pub fn children(self) -> impl Iterator<Item = Statement<'a>> {
        self.document.range(self.written.children.clone())
    }

    pub fn overrides(self) -> impl Iterator<Item = Statement<'a>> {
        self.document.range(self.written.overrides.clone())
    }
}

impl<'a> Document<'a> {
    fn node(&'a self, index: u32) -> Option<Node<'a>> {
        (index != 0).then(|| self.syntax.node(index))
    }

    fn range(&'a self, range: Range<u32>) -> impl Iterator<Item = Statement<'a>> {
        self.objects[range.start as usize..range.end as usize]
            .iter()
            .map(|written| Statement {
                document: self,
                written,
            })
    }

    pub fn node_at(&'a self, start: u32) -> Node<'a> {
        self.syntax.node_at(start)
    }

    pub fn id_node(&'a self) -> Option<Node<'a>> {
        self.node(self.header[0])
    }

    /// A prefab's `params` or a scene's `layers`.
    pub fn params_or_layers(&'a self) -> Option<Node<'a>> {
        self.node(self.header[1])
    }

    /// A prefab's `properties` or a scene's `extern_keys`.
    pub fn properties_or_keys(&'a self) -> Option<Node<'a>> {
        self.node(self.header[2])
    }

    /// A prefab's root, or a scene's top-level objects.
    pub fn tops(&'a self) -> impl Iterator<Item = Statement<'a>> {
        self.range(0..self.tops)
    }

    /// Every object and override, in no order.
    pub fn all(&'a self) -> impl Iterator<Item = Statement<'a>> {
        self.range(0..self.objects.len() as u32)
    }

    pub fn parse(
        source: &'a Source,
        file: DocumentId,
        nesting: u64,
        problems: &mut Problems,
    ) -> Option<Self> {
        let syntax = syntax::parse(
            source.is_readable.then_some(&source.text.text)?,
            file.get(),
            nesting,
            problems,
        )?;
        let (kind, names) = if source.is_scene {
            ("Scene", SCENE_HEADER)
        } else {
            ("Prefab", PREFAB_HEADER)
        };
        let (header, is_flawed) = read_fields(syntax.node(0), kind, &names, problems)?;
        let mut reader = Reader {
            objects: Vec::new(),
            problems,
        };
        match (header[3], source.is_scene) {
            (0, _) if is_flawed => return None,
            (0, true) => {}
            (0, false) => {
                reader.problems.add(
                    Code::MissingField,
                    syntax.node(0).head(),
                    "a prefab needs a `root`",
                );
                return None;
            }
            (objects, true) => drop(reader.list(syntax.node(objects), false)),
            (root, false) => reader
                .object(syntax.node(root), Role::Object)
                .then_some(())?,
        }
        let tops = reader.objects.len() as u32;
        reader.descend(&syntax);
        let objects = reader.objects;
        let id = (header[0] != 0)
            .then(|| syntax.node(header[0]))
            .and_then(|node| {
                let id = node.string().and_then(|text| Guid::parse(&text));
                if id.is_none() && node.kind() != Kind::Error {
                    problems.add(Code::Id, node.span(), "a document's `id` must be a UUID");
                }
                id
            });
        Some(Self {
            syntax,
            is_readable: true,
            id,
            header,
            objects,
            tops,
        })
    }
}

/// Reports that a node is not what it should be, unless it is an error already.
pub fn expected<'p>(
    problems: &'p mut Problems,
    node: Node<'_>,
    what: &str,
) -> Option<&'p mut Problem> {
    (node.kind() != Kind::Error).then(|| {
        problems.add(
            Code::WrongType,
            node.head(),
            format!("expected {what}, found {}", node.describe()),
        )
    })
}

/// The items of a list that may be omitted.
pub fn list_items<'a>(
    problems: &mut Problems,
    list: Option<Node<'a>>,
) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
    if let Some(other) = list.filter(|list| list.kind() != Kind::List) {
        expected(problems, other, "a list");
    }
    list.filter(|list| list.kind() == Kind::List)
        .into_iter()
        .flat_map(Node::items)
}

/// The value node of each named field, and whether one was unknown.
fn read_fields<const N: usize>(
    node: Node<'_>,
    kind: &str,
    names: &[&str; N],
    problems: &mut Problems,
) -> Option<([u32; N], bool)> {
    let has_fields = node.kind() == Kind::Struct || node.is_empty_tuple() || node.is_word(kind);
    if !has_fields || !(node.name().is_empty() || node.name() == kind) {
        let problem = expected(problems, node, &format!("`{kind}(…)`"))?;
        if matches!(
            (kind, node.name()),
            ("Scene", "Prefab") | ("Prefab", "Scene")
        ) {
            problem.hint(format!(
                "the file's name says that it is a {}",
                kind.to_lowercase()
            ));
        }
        return None;
    }
    let (mut values, mut is_flawed) = ([0; N], false);
    for (key, value) in node.pairs() {
        let name = key.name();
        match names.iter().position(|&known| known == name) {
            Some(field) if values[field] == 0 => values[field] = value.index,
            Some(field) => {
                let first = node.syntax.node(values[field] - 1).span();
                problems
                    .add(
                        Code::Repeated,
                        key.span(),
                        format!("`{name}` is given twice"),
                    )
                    .note(first, "first here");
            }
            None => {
                let hint = problems.suggest_or_list(name, "fields", names.iter().copied());
                problems
                    .add(
                        Code::UnknownField,
                        key.span(),
                        format!("`{kind}` has no field `{name}`"),
                    )
                    .maybe_hint(hint);
                is_flawed = true;
            }
        }
    }
    Some((values, is_flawed))
}

struct Reader<'p> {
    objects: Vec<Written>,
    problems: &'p mut Problems,
}

impl Reader<'_> {
    fn descend(&mut self, syntax: &Syntax<'_>) {
        let mut next = 0;
        while next < self.objects.len() {
            let mut read = |field: Field| {
                let (start, list) = (
                    self.objects.len() as u32,
                    self.objects[next].fields[field as usize],
                );
                if list != 0 && !self.list(syntax.node(list), field == Field::Overrides) {
                    self.objects[next].is_flawed = true;
                }
                start..self.objects.len() as u32
            };
            let (children, overrides) = (read(Field::Children), read(Field::Overrides));
            (self.objects[next].children, self.objects[next].overrides) = (children, overrides);
            next += 1;
        }
    }

    /// Returns whether every item could be read.
    fn list(&mut self, list: Node<'_>, of_overrides: bool) -> bool {
        let mut is_whole = list.kind() == Kind::List;
        for item in list_items(self.problems, Some(list)) {
            is_whole &= match (of_overrides, item.name()) {
                (false, _) => self.object(item, Role::Object),
                (true, "Patch") => self.object(item, Role::Patch),
                (true, "Remove") => self.object(item, Role::Remove),
                (true, _) => {
                    expected(self.problems, item, "`Patch(…)` or `Remove(…)`");
                    false
                }
            };
        }
        is_whole
    }

    fn object(&mut self, node: Node<'_>, role: Role) -> bool {
        let kind = ["Object", "Patch", "Remove"][role as usize];
        let Some((mut fields, mut is_flawed)) = read_fields(node, kind, &FIELDS, self.problems)
        else {
            return false;
        };
        let misplaced: &[Field] = match role {
            Role::Object if fields[Field::Prefab as usize] != 0 || is_flawed => &[Field::At],
            Role::Object => &[
                Field::At,
                Field::Args,
                Field::Overrides,
                Field::AddComponents,
                Field::RemoveComponents,
            ],
            Role::Patch => &[Field::Id, Field::Prefab, Field::Args, Field::Overrides],
            Role::Remove => &[],
        };
        for (field, value) in fields
            .iter_mut()
            .enumerate()
            .filter(|(_, value)| **value != 0)
        {
            if misplaced.iter().any(|&it| it as usize == field)
                || (role == Role::Remove && field != Field::At as usize)
            {
                let message = match (role, FIELDS[field]) {
                    (Role::Object, "at") => "`at` belongs in a `Patch` or a `Remove`".to_owned(),
                    (Role::Object, name) => format!("`{name}` needs a `prefab` on the same object"),
                    (_, name) => format!("a `{kind}` cannot state `{name}`"),
                };
                self.problems.add(
                    Code::Misplaced,
                    node.syntax.node(std::mem::take(value) - 1).span(),
                    message,
                );
            }
        }
        if role != Role::Object
            && fields[Field::At as usize] == 0
            && !std::mem::replace(&mut is_flawed, true)
        {
            self.problems.add(
                Code::MissingField,
                node.head(),
                format!("a `{kind}` needs an `at`"),
            );
        }
        self.objects.push(Written {
            role,
            is_flawed,
            node: node.index,
            fields,
            children: 0..0,
            overrides: 0..0,
        });
        true
    }
}
