//! What an inherited hole stands for.

use scenebake_core::TypeIndex;
use scenebake_core::limits::VALUE_DEPTH;
use scenebake_core::schema::Type;

use super::{Edit, Filled, Joiner, Merger, PatchedFill};
use crate::diagnostics::Code;
use crate::model::value::{Body, Fill, Splice, Target, Value};
use crate::passes::check::Surroundings;

impl<'a> Merger<'_, 'a> {
    /// The fill of a value that is nothing but a hole.
    pub(super) fn lone_fill(&self, filled: &Filled<'a>, ty: TypeIndex) -> Option<PatchedFill<'a>> {
        let types = self.check.context.types;
        match filled.value.body {
            Body::Encoded([], [(_, Splice::Hole(hole, _))])
                if types.canonical(*hole) == types.canonical(ty) =>
            {
                Some(filled.fills[0])
            }
            _ => None,
        }
    }

    /// An argument is a value like any other by now. Outside a `Merge`, that holds only for one that
    /// was given further in.
    pub(super) fn opened(
        &self,
        old: Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        self.following(old, ty, around, &|fill| {
            let is_closed =
                self.level > 0 || !matches!(fill, PatchedFill::Inherited(Fill::Parameter(_)));
            if let (PatchedFill::Inherited(fill), Some(given), true) =
                (fill, self.from.given, is_closed)
            {
                given.note_merged(fill);
            }
            self.argument_in(fill).filter(|_| is_closed)
        })
    }

    /// The same for a value that is only compared, and so keeps its argument.
    pub(super) fn peeked(
        &self,
        old: Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Filled<'a> {
        self.following(old, ty, around, &|fill| self.argument_in(fill))
    }

    /// What a value would be without the patch, with defaults for the parameters that are open.
    pub(super) fn unpatched(&self, old: Filled<'a>, ty: TypeIndex) -> Filled<'a> {
        self.following(old, ty, Surroundings::default(), &|fill| {
            self.argument_in(fill).or_else(|| {
                let PatchedFill::Inherited(fill) = fill else {
                    return None;
                };
                let default = self.from.placement.prefab.argument_of(fill)?;
                self.argument_in(PatchedFill::Inherited(Fill::Argument(default)))
            })
        })
    }

    /// The argument that stands in a fill, with its type.
    fn argument_in(&self, fill: PatchedFill<'a>) -> Option<(TypeIndex, Filled<'a>)> {
        let prefab = self.from.placement.prefab;
        let (argument, fills, wrap): (_, &[_], fn(_) -> _) = match fill {
            PatchedFill::Inherited(fill)
                if let Some(given) = self.from.given.and_then(|given| given.given_for(fill)) =>
            {
                return Some(given);
            }
            PatchedFill::Inherited(Fill::Argument(index)) => (
                prefab.arguments[index.place()],
                &prefab.argument_fills,
                PatchedFill::Inherited,
            ),
            PatchedFill::Stated(Fill::Argument(index)) => (
                self.from.arguments[index.place()],
                self.from.argument_fills,
                PatchedFill::Stated,
            ),
            _ => return None,
        };
        let fills = fills[argument.first_fill as usize..][..argument.shared.holes as usize]
            .iter()
            .copied()
            .map(wrap)
            .collect();
        Some((
            argument.ty,
            Filled {
                value: argument.value(),
                fills,
            },
        ))
    }

    /// Puts in the place of a lone hole what `content` gives for it, for as long as that goes.
    fn following(
        &self,
        mut old: Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
        content: &dyn Fn(PatchedFill<'a>) -> Option<(TypeIndex, Filled<'a>)>,
    ) -> Filled<'a> {
        let schema = &self.check.context.types.schema;
        // What reaches no field has no parts, and its type is not in its bytes yet.
        while !matches!(schema[ty], Type::Any)
            && let Some((own_type, inner)) = self.lone_fill(&old, ty).and_then(content)
        {
            let [(_, wanted), (_, present)] = [ty, own_type].map(|ty| schema.without_options(ty));
            let options = wanted.saturating_sub(present);
            old = Filled {
                value: self.lowered(inner.value, around.depth + options),
                ..inner
            };
            for _ in 0..options {
                let mut joiner = Joiner::new(self.check);
                joiner.number(1);
                joiner.part(&old);
                old = joiner.finish(old.value.span);
            }
        }
        old
    }

    /// An outermost value, as it is when it stands some levels deep.
    fn lowered(&self, mut value: Value<'a>, levels: u32) -> Value<'a> {
        let arena = self.check.arena;
        match &mut value.body {
            _ if value.holes == 0 => {}
            Body::Fields(_, fields) => {
                let lowered: Vec<_> = fields
                    .iter()
                    .map(|&(number, field)| (number, self.lowered(field, levels)))
                    .collect();
                *fields = arena.alloc_slice_copy(&lowered);
            }
            Body::Encoded(_, splices) => {
                let lowered = arena.alloc_slice_copy(splices);
                for (_, splice) in lowered.iter_mut() {
                    if let Splice::Hole(_, depth) = splice {
                        *depth += levels;
                    }
                }
                *splices = lowered;
            }
            Body::Flawed | Body::Edits(_) => {}
        }
        value
    }

    /// Reports an opened value that would nest too deep in its place.
    pub(super) fn fitting(
        &mut self,
        old: Filled<'a>,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        if around.depth + old.value.depth > VALUE_DEPTH {
            let message = format!(
                "where it is used, this nests deeper than the `value depth` limit of {VALUE_DEPTH}"
            );
            self.check
                .problems
                .add(Code::Limit, old.value.span, message);
            return None;
        }
        Some(old)
    }

    /// An opened value, unless the bake does not know what is in it.
    pub(super) fn known(
        &mut self,
        edit: &Edit<'a>,
        old: Filled<'a>,
        ty: TypeIndex,
        around: Surroundings<'a>,
    ) -> Option<Filled<'a>> {
        let what = match self.lone_fill(&old, ty) {
            None => return self.fitting(old, around),
            Some(PatchedFill::Inherited(fill) | PatchedFill::Stated(fill)) => {
                match (fill, &self.check.context.types.schema[ty]) {
                    (Fill::Missing, _) => return None,
                    (
                        Fill::Reference {
                            reference,
                            holder,
                            target: Target::List(list),
                        },
                        Type::List(item),
                    ) => {
                        let hole = self
                            .check
                            .arena
                            .alloc([(0, Splice::Hole(*item, around.depth + 1))]);
                        let value = Value::encoded(old.value.span, 0, &[], hole);
                        let rows = self.from.placement.prefab.list(list);
                        let mut joiner = Joiner::new(self.check);
                        joiner.number(rows.len());
                        for &row in rows {
                            joiner.part(&Filled::inherited(
                                value,
                                &[Fill::Reference {
                                    reference,
                                    holder,
                                    target: Target::Row(row),
                                }],
                            ));
                        }
                        return Some(joiner.finish(old.value.span));
                    }
                    (Fill::Reference { .. }, Type::List(_)) => {
                        "a list that is searched for outside the prefab"
                    }
                    (Fill::Reference { .. }, _) => "a reference",
                    (Fill::Parameter(_) | Fill::Argument(_), _) => "an open `Param`",
                }
            }
        };

        let problem = self.report(edit.node, format!("`Merge` cannot edit {what}"));
        problem.note(old.value.span, "the inherited value is here");
        problem.hint(if what.contains("Param") {
            "no argument is given for it here: write the `Merge` in `args`"
        } else {
            "state the whole value"
        });
        None
    }
}
