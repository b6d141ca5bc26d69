//! Reads the objects and the overrides of a document, and checks which fields each has.

use super::{Field, Role, Values, Written, bits_of};
use crate::diagnostics::{Code, Problems, Span};
use crate::syntax::fields::{FIELDS, REPEAT_FIELDS};
use crate::syntax::reading::{NodeIndex, StatedFields, expected, list_items, read_fields};
use crate::syntax::{Kind, Node, Syntax};
use crate::threads;

/// So many items of a long list are read by one thread, and so many such pieces at a time.
const PIECE: usize = 1024;
const WAVE: usize = 16;

pub(super) struct StatementReader<'p> {
    pub statements: Vec<Written>,
    pub values: Vec<NodeIndex>,
    /// The `objects` limit, past which none is read.
    pub most: u64,
    pub problems: &'p mut Problems,
}

impl StatementReader<'_> {
    /// Reads all that is below the statements so far, level by level.
    pub fn descend(mut self, syntax: &Syntax<'_>) -> Option<(Vec<Written>, Vec<NodeIndex>)> {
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
        let is_whole = if written.role == Role::Repeat && written.states(field) {
            self.repeated(written.value(field, &self.values).node(syntax))
        } else if written.states(field) {
            let is_patch = written.role == Role::Patch
                || written.is_flawed
                || written.states(Field::Prefab)
                || written.states(Field::Mixins);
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
    pub fn list(&mut self, list: Node<'_>, field: Field, is_in_patch: bool) -> bool {
        let mut is_whole = list.kind() == Kind::List;
        let mut items = list_items(self.problems, Some(list));
        is_whole &= self.items(items.by_ref().take(PIECE), field, is_in_patch);
        while self.statements.len() as u64 <= self.most
            && let Some(next) = items.next()
        {
            let mut wave = vec![next];
            wave.extend(items.by_ref().take(WAVE * PIECE - 1));
            is_whole &= self.items_side_by_side(&wave, field, is_in_patch);
        }
        is_whole
    }

    fn items_side_by_side(&mut self, items: &[Node<'_>], field: Field, is_in_patch: bool) -> bool {
        let pieces = threads::map(items.chunks(PIECE), |piece| {
            let mut problems = Problems::default();
            problems.elsewhere = self.problems.list.len();
            let mut reader = StatementReader {
                statements: Vec::with_capacity(PIECE),
                values: Vec::new(),
                most: self.most,
                problems: &mut problems,
            };
            let is_whole = reader.items(piece.iter().copied(), field, is_in_patch);
            (is_whole, reader.statements, reader.values, problems)
        });
        let mut are_whole = true;
        for (is_whole, statements, values, problems) in pieces {
            let first = self.values.len() as u32;
            self.statements
                .extend(statements.into_iter().map(|written| Written {
                    first_value: first + written.first_value,
                    ..written
                }));
            self.values.extend_from_slice(&values);
            self.problems.absorb(problems);
            are_whole &= is_whole;
        }
        are_whole
    }

    fn items<'n>(
        &mut self,
        items: impl Iterator<Item = Node<'n>>,
        field: Field,
        is_in_patch: bool,
    ) -> bool {
        let mut is_whole = true;
        for item in items {
            if self.statements.len() as u64 > self.most {
                break;
            }
            let role = match (field, item.name()) {
                (Field::Children, "Repeat") => {
                    is_whole &= self.repeat(item).is_some();
                    continue;
                }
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

    /// Adds a `Repeat`, unless its fields are wrong. What it repeats is read later, as its children.
    fn repeat(&mut self, node: Node<'_>) -> Option<()> {
        let stated = read_fields(node, "Repeat", &REPEAT_FIELDS, self.problems)
            .filter(|stated| !stated.has_unknown)?;
        let [_, Some(_), _, _, _, Some(of)] = stated.values else {
            self.problems.add(
                Code::MissingField,
                node.head(),
                "a `Repeat` needs a `count` and an `of`",
            );
            return None;
        };
        self.statements.push(Written::of(
            Role::Repeat,
            node,
            &[Field::Children],
            self.values.len(),
        ));
        self.values.push(of);
        Some(())
    }

    /// Reads the `of` of a `Repeat`, and returns whether every item could be read.
    fn repeated(&mut self, list: Node<'_>) -> bool {
        let mut is_whole = list.kind() == Kind::List;
        if is_whole && list.items().next().is_none() {
            self.problems.add(
                Code::Repeat,
                list.span(),
                "a `Repeat` needs an object to repeat",
            );
        }
        for item in list_items(self.problems, Some(list)) {
            is_whole &= self.statement(item, Role::Object, false).is_some();
        }
        is_whole
    }

    /// Adds a statement, unless the node is none. What is below it is read later.
    pub fn statement(&mut self, node: Node<'_>, role: Role, is_in_patch: bool) -> Option<()> {
        let StatedFields {
            values,
            has_unknown,
        } = read_fields(node, role.name(), &FIELDS, self.problems)?;
        let mut written = Written::of(role, node, &[], self.values.len());
        written.is_flawed = has_unknown;
        self.keep_fields(&mut written, &values, node.syntax, is_in_patch);
        let needed: &[_] = match role {
            Role::Object | Role::Repeat => &[],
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
    pub fn keep_fields(
        &mut self,
        written: &mut Written,
        values: &Values,
        syntax: &Syntax<'_>,
        is_in_patch: bool,
    ) {
        let (role, mut values) = (written.role, *values);
        values[Field::Mixins as usize].take_if(|list| {
            let mixins = list.node(syntax);
            mixins.kind() == Kind::List && mixins.items().next().is_none()
        });
        // An unknown field may have been meant for `prefab`.
        let may_place = values[Field::Prefab as usize].is_some()
            || values[Field::Mixins as usize].is_some()
            || written.is_flawed;
        let unanchored = u32::from(!is_in_patch) << Field::Before as u32;
        let (misplaced, mut next) = (misplaced_fields(role, may_place) | unanchored, 0);
        while next < FIELDS.len() {
            let number = next;
            next += 1;
            let Some(value) = values[number] else {
                continue;
            };
            if misplaced >> number & 1 == 0 {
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

/// A bit for each [`Field`] that a statement cannot have.
pub fn misplaced_fields(role: Role, may_place: bool) -> u32 {
    use Field::*;
    match role {
        Role::Object if may_place => const { bits_of(&[At, With]) },
        Role::Object => {
            const { bits_of(&[At, With, Args, Overrides, AddComponents, RemoveComponents]) }
        }
        Role::Patch => const { bits_of(&[Id, Prefab, Mixins, Overrides, Before, With]) },
        Role::Repeat => u32::MAX,
        Role::Remove => const { !bits_of(&[At]) },
        Role::Replace => const { !bits_of(&[At, With]) },
    }
}
