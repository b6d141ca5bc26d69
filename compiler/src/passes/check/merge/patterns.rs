//! Finds the items of an inherited list that `without` and `matching` name by value.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{self, Definition, Style, Type};

use super::keys::Identity;
use super::{Filled, Merger};
use crate::model::value::Body;
use crate::passes::check::{Checker, Surroundings};
use crate::syntax::{Kind, Node};

/// What an item must be like.
enum Pattern<'a> {
    /// It is of this variant, and has these fields, each with its number.
    Fields(
        &'a Definition,
        Option<usize>,
        Vec<(usize, TypeIndex, Pattern<'a>)>,
    ),
    /// It is an `Option` that has such a value.
    Some(TypeIndex, Box<Pattern<'a>>),
    Equal(Identity<'a>),
}

/// A pattern, the index of its item, and what that becomes unless it is removed.
type Found<'a> = (Node<'a>, usize, Option<Node<'a>>);

impl<'a> Merger<'_, 'a> {
    /// What `without` and `matching` do to a list with items of a type.
    pub(super) fn edits_by_value(
        &mut self,
        [without, matching]: [Option<Node<'a>>; 2],
        ty: TypeIndex,
        list: &Filled<'a>,
        inside: Surroundings<'a>,
    ) -> Option<Vec<Found<'a>>> {
        let mut stated: Vec<_> = self
            .listed(without)?
            .into_iter()
            .map(|pattern| (pattern, None))
            .collect();
        for pair in self.listed(matching)? {
            match Vec::from_iter(pair.items())[..] {
                [pattern, edit] if pair.is_sequence() => stated.push((pattern, Some(edit))),
                _ => {
                    return self.check.mismatch(
                        pair,
                        "a pattern with its edit, such as `(Coins(count: 3), Merge(count: 50))`",
                    );
                }
            }
        }
        if stated.is_empty() {
            return Some(Vec::new());
        }

        let mut splitter = self.check.splitter(list)?;
        let count = splitter.number()?;
        let items = splitter.entries(count, ty, None, &|_, _| true)?.open;
        let mut found = Vec::new();
        for (node, edit) in stated {
            let pattern = self.pattern(node, ty, inside)?;
            let mut matches = items
                .iter()
                .filter(|(_, (item, _))| self.matches(&pattern, item, ty, inside) == Some(true));
            let (message, hint) = match (matches.next(), matches.next()) {
                (Some((&index, _)), None) => {
                    found.push((node, index, edit));
                    continue;
                }
                (Some((first, _)), Some((second, _))) => (
                    format!(
                        "several items of the inherited list match this, such as those at {first} and {second}"
                    ),
                    "state more of its fields, or edit it by index",
                ),
                (None, _) => (
                    "no item of the inherited list matches this".to_owned(),
                    "a field that the prefab leaves to its default, or to an open `Param`, equals nothing",
                ),
            };
            self.report(node, message)
                .note(list.value.span, "the inherited value is here")
                .hint(hint);
            return None;
        }
        Some(found)
    }

    fn pattern(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<Pattern<'a>> {
        if self.check.is_constant(node, Some(ty)) {
            let content = self.check.content_of(node)?;
            return self.pattern(content, ty, around);
        }
        let types = self.check.context.types;
        match &types.schema[ty] {
            Type::Option(content)
                if !node.is_word("None")
                    && node.argument_of("Param").is_none()
                    && self.has_fields(*content) =>
            {
                let inside = self.check.deeper(node, around)?;
                let inner =
                    self.pattern(node.argument_of("Some").unwrap_or(node), *content, inside)?;
                return Some(Pattern::Some(*content, inner.into()));
            }
            Type::Named(definition)
                if let Some((variant, fields)) = self.written_by_fields(node, ty, definition) =>
            {
                let inside = self.check.deeper(node, around)?;
                let name = variant.map_or(&*definition.names.name, |_| node.name());
                let (mut stated, mut given) = (Vec::new(), self.check.given(node, name, fields)?);
                for (number, value) in std::mem::take(&mut given.nodes) {
                    let field = &fields.list[number];
                    stated.push((
                        number,
                        field.ty,
                        self.pattern(value, field.ty, inside.within(field))?,
                    ));
                }
                return (!given.has_unknown)
                    .then_some(Pattern::Fields(definition, variant, stated));
            }
            _ => {}
        }
        let whole = self.check.whole(node, ty, around);
        self.note_meanings(&whole);
        self.identity(&whole, ty).map(Pattern::Equal)
    }

    fn has_fields(&self, ty: TypeIndex) -> bool {
        matches!(
            self.check.context.types.schema[ty],
            Type::Named(_) | Type::Option(_)
        )
    }

    /// The variant and its fields, if a node writes some of those, and is in no form of its own.
    fn written_by_fields(
        &self,
        node: Node<'a>,
        ty: TypeIndex,
        definition: &'a Definition,
    ) -> Option<(Option<usize>, &'a schema::Fields)> {
        let types = self.check.context.types;
        let is_short = types
            .form(ty)
            .is_some_and(|form| Checker::is_in_form(node, form, definition))
            || types.shorthand(ty, node.name(), node.kind()).is_some();
        let (variant, fields) = match &definition.body {
            _ if is_short => return None,
            schema::Body::Struct(fields)
                if definition.names.answers_to(node.name())
                    || (node.name().is_empty() && node.kind() == Kind::Struct) =>
            {
                (None, fields)
            }
            schema::Body::Struct(_) => return None,
            schema::Body::Enum(all) => {
                let number = all
                    .iter()
                    .position(|variant| variant.names.answers_to(node.name()))?;
                (Some(number), &all[number].fields)
            }
        };
        // A newtype that states the fields of its struct directly is compared whole.
        (fields.style != Style::Tuple || node.kind() != Kind::Struct).then_some((variant, fields))
    }

    /// `None` is no match either.
    fn matches(
        &self,
        pattern: &Pattern<'a>,
        item: &Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<bool> {
        let item = self.peeked(item.clone(), ty, around);
        if let Pattern::Equal(identity) = pattern {
            return Some(self.identity(&item, ty)? == *identity);
        }
        if item.value.is_hole() || matches!(item.value.body, Body::Flawed) {
            return None;
        }
        match pattern {
            Pattern::Some(content, inner) => {
                let mut splitter = self.check.splitter(&item)?;
                splitter.number().filter(|&is_full| is_full > 0)?;
                self.matches(inner, &splitter.part(*content)?, *content, around)
            }
            Pattern::Fields(definition, variant, fields) => {
                let mut parts = self
                    .check
                    .named_parts(&item, definition)
                    .filter(|parts| parts.variant == *variant)?;
                let has = |(number, ty, field): &(usize, TypeIndex, Pattern<'a>)| match parts
                    .take(*number)
                {
                    Some(value) => self.matches(field, &value, *ty, around) == Some(true),
                    None => false,
                };
                Some(fields.iter().all(has))
            }
            Pattern::Equal(_) => None,
        }
    }
}
