//! Lays what a patch states over an inherited value. Named structs merge field by field, `Merge`
//! edits any value that has parts, and all else replaces the whole.
//!
//! What a `Merge` may state depends on the inherited variant, so it is checked as it is carried out.

mod collections;
mod inherited;
mod keys;
mod mixins;
mod named;
mod parts;
mod patterns;
mod reading;
mod resets;

use scenebake_core::TypeIndex;
use scenebake_core::index::Row;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::reflected::Shorthand;
use scenebake_core::schema::{self, Type};

use super::{Checker, Surroundings};
use crate::diagnostics::{Code, Problem};
use crate::model::fragment::{Argument, Fragment, Placement};
use crate::model::value::{Body, Fill};
use crate::syntax::{Kind, Node};
use crate::types::{Form, literal};
use parts::Joiner;
pub use parts::{Filled, PatchedFill};
pub use reading::Stated;

/// Where an inherited value comes from.
#[derive(Clone, Copy)]
pub struct Inheritance<'i, 'a> {
    /// The fragment that is being made, with its layout only.
    pub tree: &'i Fragment<'a>,
    /// Those that the stated fills refer to.
    pub arguments: &'i [Argument<'a>],
    pub argument_fills: &'i [Fill<'a>],
    pub placement: Placement<'a>,
    /// The row in the prefab that holds the value.
    pub source: Row,
    pub given: Option<&'i dyn GivenArguments<'a>>,
}

/// What the placing document gives for a prefab's parameters, and for those of the instances in it.
pub trait GivenArguments<'a> {
    /// The value that takes the place of one of the prefab's fills, with its type, if one does.
    fn given_for(&self, fill: Fill<'a>) -> Option<(TypeIndex, Filled<'a>)>;

    /// Notes that a patch has merged into that value, which therefore reaches a field.
    fn note_merged(&self, fill: Fill<'a>);
}

/// One `Merge`.
struct Edit<'a> {
    node: Node<'a>,
    /// The variants that are written around it, each after its enum.
    variants: Vec<(TypeIndex, usize)>,
}

struct Merger<'m, 'a> {
    check: &'m mut Checker<'a>,
    from: Inheritance<'m, 'a>,
    /// How many `Merge`s the node at hand is in.
    level: u32,
}

impl<'a> Checker<'a> {
    /// A value that inherits nothing.
    pub fn filled(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        let value = self.value(node, ty, around);
        Filled {
            value,
            fills: self.take_fills(),
        }
    }

    /// A component that inherits nothing, and that nothing will be merged into.
    pub fn finished(&mut self, node: Node<'a>, ty: TypeIndex) -> Filled<'a> {
        let mut filled = self.whole(node, ty, Surroundings::default());
        if node.kind() == Kind::Struct {
            filled.value.span = node.head();
        }
        filled
    }

    fn whole(&mut self, node: Node<'a>, ty: TypeIndex, around: Surroundings<'a>) -> Filled<'a> {
        Filled {
            value: self.whole_value(node, ty, around),
            fills: self.take_fills(),
        }
    }

    fn take_fills(&mut self) -> Vec<PatchedFill<'a>> {
        // Most values have none, and iterators are slow where they are not optimised.
        if self.fills.is_empty() {
            return Vec::new();
        }
        self.fills.drain(..).map(PatchedFill::Stated).collect()
    }

    /// What a patch's node makes of an inherited value. Its named structs may still lack fields.
    pub fn patched(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Filled<'a>,
        from: Inheritance<'_, 'a>,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        self.merger(from).patch(node, ty, Some(old), around)
    }

    /// What an argument makes of the one that it takes the place of: only a `Merge` keeps any of that.
    pub fn patched_argument(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Filled<'a>,
        from: Inheritance<'_, 'a>,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        self.merger(from).patch_item(node, ty, old, around)
    }

    /// What `(x, y)` makes of an inherited position, which keeps its z.
    pub fn patched_pair(
        &mut self,
        node: Node<'a>,
        old: Filled<'a>,
        from: Inheritance<'_, 'a>,
    ) -> Filled<'a> {
        let mut merger = self.merger(from);
        let patched = merger
            .check
            .plainly(node, |_, pair| Some(pair))
            .and_then(|pair| {
                merger.carry_out(
                    &Edit {
                        node: pair,
                        variants: Vec::new(),
                    },
                    literal::VEC3,
                    Some(old),
                    Surroundings::default(),
                )
            });
        patched.unwrap_or(Filled::flawed(node.span()))
    }

    fn merger<'m>(&'m mut self, from: Inheritance<'m, 'a>) -> Merger<'m, 'a> {
        Merger {
            check: self,
            from,
            level: 0,
        }
    }

    /// Whether a node is a `Merge`, or a constant that is one.
    pub fn is_merge(&self, node: Node<'a>, ty: TypeIndex) -> bool {
        self.edit_in(self.context.catalog.constants.end_of(node), ty)
            .is_some()
    }

    /// The `Merge` that a node is, or holds within the names of variants, newtypes and `Some`.
    fn edit_in(&self, mut node: Node<'a>, mut ty: TypeIndex) -> Option<Edit<'a>> {
        let types = self.context.types;
        let mut variants = Vec::new();
        // A newtype may hold itself.
        for _ in 0..VALUE_DEPTH {
            if node.is_named("Merge") && self.is_free_word(node, ty) {
                return (node.kind() == Kind::Struct || node.is_empty_tuple())
                    .then_some(Edit { node, variants });
            }
            let inner = node.only_item()?;
            let definition = match &types.schema[ty] {
                Type::Option(content) => {
                    (node, ty) = (node.argument_of("Some").unwrap_or(node), *content);
                    continue;
                }
                Type::Named(definition) => definition,
                _ => return None,
            };

            let is_constant = |it: &Shorthand| it.takes.is_empty() && it.name == node.name();
            let is_named =
                self.is_named(node, definition) || types.shorthands(ty).iter().any(is_constant);
            (node, ty) = match (&definition.body, types.form(ty)) {
                (_, Some(Form::Handle { inline, .. })) => {
                    inline
                        .iter()
                        .find(|&&asset| types.answers_to(asset, node.name()))?;
                    (inner, ty)
                }
                (schema::Body::Enum(all), _) => match all
                    .iter()
                    .position(|variant| variant.names.answers_to(node.name()))
                {
                    Some(number) => {
                        variants.push((ty, number));
                        (
                            inner,
                            all[number].fields.newtype().map_or(ty, |only| only.ty),
                        )
                    }
                    None if is_named => (inner, ty),
                    None => return None,
                },
                (schema::Body::Struct(fields), _) => match fields.newtype() {
                    Some(only) => (if is_named { inner } else { node }, only.ty),
                    None if is_named => (inner, ty),
                    None => return None,
                },
            };
        }
        None
    }

    /// Reports a `Merge` where a value is read that inherits nothing.
    pub(super) fn report_stray_merge(&mut self, node: Node<'a>) -> Option<()> {
        if node.kind() == Kind::Tuple && !node.is_empty_tuple() {
            return self.mismatch(
                node,
                "`Merge` with its parts by name, such as `Merge(y: 1)`",
            );
        }
        self.problems.add(Code::Merge, node.head(), "`Merge` edits an inherited value, and none reaches this place").hint(
            "it stands in a patch of what the prefab has, or in `args` over a default, and each value around it is a \
             named struct or a `Merge`",
        );
        None
    }
}

impl<'a> Merger<'_, 'a> {
    /// `old` is `None` where the inherited value leaves the field to Rust's default.
    fn patch(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Option<Filled<'a>>,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        let patched = if let Some(waiting) = self.patch_waiting(node, ty, old.as_ref()) {
            Some(waiting)
        } else if self.check.is_constant(node, Some(ty)) {
            self.in_constant(node, |merger, content| {
                merger.patch(content, ty, old, around)
            })
        } else if let Some(edit) = self.check.edit_in(node, ty) {
            self.carry_out(&edit, ty, old, around)
        } else if !self.check.context.types.shorthands(ty).is_empty()
            && let Some(expanded) = self.check.expanded(node, ty)
        {
            let old = old.filter(|_| !expanded.is_constructed);
            let value = expanded.node.zip(self.check.after_shorthand(node, around));
            value.map(|(value, around)| self.patch(value, ty, old, around))
        } else if let Some((definition, _)) = self.check.written_struct(node, ty) {
            self.patch_struct(node, ty, definition, old, around)
        } else {
            Some(self.replace(node, ty, old, around))
        };
        patched.unwrap_or(Filled::flawed(node.span()))
    }

    fn in_constant(
        &mut self,
        node: Node<'a>,
        read: impl FnOnce(&mut Self, Node<'a>) -> Filled<'a>,
    ) -> Option<Filled<'a>> {
        let content = self.check.content_of(node)?;
        let problems_before = self.check.problems.list.len();
        let filled = read(self, content);
        self.check.note_use(node, problems_before);
        Some(filled)
    }

    /// A value that is stated whole.
    fn replace(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Option<Filled<'a>>,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        let problems_before = self.check.problems.list.len();
        let new = self.check.filled(node, ty, around);
        if let Some(old) = old {
            self.warn_of_reset(node, ty, old, &new);
            let problems = self.check.problems.list[problems_before..].iter_mut();
            for problem in problems.filter(|problem| {
                problem.code == Code::MissingField && problem.span.start == node.span().start
            }) {
                problem.hint("this replaces the whole value; `Merge(…)` would inherit the variant and its other fields");
            }
        }
        new
    }

    /// An item of a list or a map, which only a `Merge` does not replace whole.
    fn patch_item(
        &mut self,
        node: Node<'a>,
        ty: TypeIndex,
        old: Filled<'a>,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        let item = if self.check.is_merge(node, ty) {
            self.patch(node, ty, Some(old), around)
        } else {
            self.replace(node, ty, Some(old), around)
        };
        self.check.require_complete_in(&item.value, around);
        item
    }

    fn carry_out(
        &mut self,
        edit: &Edit<'a>,
        ty: TypeIndex,
        old: Option<Filled<'a>>,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        self.level += 1;
        let old = old.map(|old| self.opened(old, ty, around));
        let inherited = old.as_ref().map(|old| old.value);
        let was_faulty = self.from.placement.prefab.is_faulty;

        let defers_merges = std::mem::take(&mut self.check.defers_merges);
        let merged = self.merge(edit, ty, old, around);
        self.check.defers_merges = defers_merges;
        self.level -= 1;
        if merged.is_none() && !was_faulty && !self.check.problems.has_errors() {
            self.report(
                edit.node,
                "the inherited value cannot be taken apart".to_owned(),
            );
        }

        let mut merged = merged?;
        if let Some(inherited) = inherited
            && matches!(merged.value.body, Body::Encoded(..))
            && self.check.context.config.keeps_meanings
        {
            merged.value.inherited = Some(self.check.arena.alloc(inherited));
        }
        Some(merged)
    }

    /// Edits a value, or the one that it wraps.
    fn merge(
        &mut self,
        edit: &Edit<'a>,
        ty: TypeIndex,
        old: Option<Filled<'a>>,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let old = match old {
            Some(old) => Some(self.known(edit, self.opened(old, ty, around), ty, around)?),
            None => None,
        };
        let inside = self.check.deeper(edit.node, around)?;
        let schema = &self.check.context.types.schema;
        match (&schema[ty], old) {
            (Type::Named(definition), old) => self.merge_named(edit, ty, definition, old, inside),
            (Type::Option(content), old) => self.merge_option(edit, *content, old, inside),
            (Type::List(item), Some(old)) => {
                self.merge_list(edit.node, *item, &old, inside.holding(None))
            }
            (Type::Map(key, value), Some(old)) => {
                self.merge_map(edit.node, [*key, *value], &old, inside.holding(None))
            }
            (Type::Array(item, length @ 1..), Some(old)) => {
                self.merge_array(edit.node, *item, *length as usize, &old, inside)
            }
            (Type::Tuple(items), Some(old)) if !items.is_empty() => {
                self.merge_tuple(edit.node, items, &old, inside)
            }
            (Type::List(_) | Type::Map(..) | Type::Array(..) | Type::Tuple(_), None) => {
                self.report_default(edit)
            }
            _ => self.report_no_parts(edit, &format!("`{}`", schema.spell(ty))),
        }
    }

    fn merge_option(
        &mut self,
        edit: &Edit<'a>,
        ty: TypeIndex,
        old: Option<Filled<'a>>,
        inside: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let held = inside.held.filter(|held| held.variant == "Some");
        let mut content = None;
        if let Some(old) = &old {
            let mut splitter = self.check.splitter(old)?;
            if splitter.number()? == 0 {
                self.report(edit.node, "`Merge` cannot edit `None`".to_owned())
                    .note(old.value.span, "the inherited value is here")
                    .hint("state the whole value");
                return None;
            }
            content = Some(splitter.part(ty)?);
        } else if held.is_none() {
            return self.report_default(edit);
        }

        let around = inside.holding(held).at("0");
        let content = self.merge(edit, ty, content, around)?;
        self.check.require_complete_in(&content.value, around);
        let mut joiner = Joiner::new(self.check);
        joiner.number(1);
        joiner.part(&content);
        Some(joiner.finish(edit.node.span()))
    }

    fn report(&mut self, node: Node<'a>, message: String) -> &mut Problem {
        self.check.problems.add(Code::Merge, node.head(), message)
    }

    fn report_default<T>(&mut self, edit: &Edit<'a>) -> Option<T> {
        let message =
            "the prefab leaves this value to Rust's default, which the bake cannot see into";
        self.report(edit.node, message.to_owned())
            .hint("state the whole value, here or in the prefab");
        None
    }

    fn report_no_parts<T>(&mut self, edit: &Edit<'a>, what: &str) -> Option<T> {
        self.report(
            edit.node,
            format!("{what} has no parts that `Merge` could edit"),
        )
        .hint("state the whole value");
        None
    }
}
