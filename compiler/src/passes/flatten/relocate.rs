//! Turns a prefab's fills into those of the fragment that places it. Nothing is searched again.
//!
//! What a fill refers to is copied when it is first needed, so what is patched away cannot fail. An
//! argument is added after those that it holds.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use scenebake_core::TypeIndex;
use scenebake_core::index::Row;

use super::arguments::GivenArgument;
use super::overrides::removal_of;
use super::{Filler, Pending};
use crate::diagnostics::{Code, Span};
use crate::model::fragment::Placement;
use crate::model::value::{ArgumentIndex, Fill, ListIndex, ParameterIndex, Reference, Target};
use crate::passes::check::{Filled, GivenArguments, PatchedFill};
use crate::types::literal;

/// What a prefab's parameters, arguments and lists have become in one placement.
pub(super) struct Relocation<'p, 'a> {
    pub placement: Placement<'a>,
    pub pending: &'p Pending<'a>,
    /// What is given for each of the prefab's parameters.
    pub given: Vec<Option<GivenArgument<'a>>>,
    /// What stands for each of them, once that is needed.
    pub parameters: Vec<Option<Fill<'a>>>,
    /// What patches give in place of the prefab's arguments.
    pub replacements: BTreeMap<ArgumentIndex, GivenArgument<'a>>,
    /// Whether the document is a variant of the prefab.
    pub is_base: bool,
    pub arguments: BTreeMap<ArgumentIndex, ArgumentIndex>,
    /// The prefab's arguments that a patch has merged into.
    pub merged: RefCell<BTreeSet<ArgumentIndex>>,
    lists: BTreeMap<ListIndex, ListIndex>,
}

impl<'p, 'a> Relocation<'p, 'a> {
    pub fn new(
        placement: Placement<'a>,
        pending: &'p Pending<'a>,
        given: Vec<Option<GivenArgument<'a>>>,
        replacements: BTreeMap<ArgumentIndex, GivenArgument<'a>>,
        is_base: bool,
    ) -> Self {
        Self {
            placement,
            pending,
            is_base,
            parameters: vec![None; given.len()],
            given,
            replacements,
            arguments: BTreeMap::default(),
            merged: RefCell::default(),
            lists: BTreeMap::default(),
        }
    }

    /// The `Remove` or `Replace` that drops a row of the prefab.
    pub fn removal(&self, row: Row) -> Span {
        let removal = removal_of(self.pending.overrides.removals, self.placement.prefab, row);
        removal.expect("only an override drops a row").node().span()
    }
}

impl<'a> Relocation<'_, 'a> {
    /// What is given in place of a fill.
    fn given(&self, fill: Fill<'a>) -> Option<&GivenArgument<'a>> {
        match fill {
            Fill::Parameter(index) if !self.is_base => self.given[index.place()].as_ref(),
            Fill::Argument(index) => self.replacements.get(&index),
            _ => None,
        }
    }
}

impl<'a> GivenArguments<'a> for Relocation<'_, 'a> {
    fn given_for(&self, fill: Fill<'a>) -> Option<(TypeIndex, Filled<'a>)> {
        let given = self.given(fill)?;
        Some((given.parameter.ty, given.value.clone()?))
    }

    fn note_merged(&self, fill: Fill<'a>) {
        if let Some(given) = self.given(fill) {
            given.is_merged.set(true);
        }
        if let Fill::Argument(index) = fill {
            self.merged.borrow_mut().insert(index);
        }
    }
}

impl<'a> Filler<'_, 'a> {
    pub(super) fn relocate(
        &mut self,
        fill: Fill<'a>,
        relocation: &mut Relocation<'_, 'a>,
    ) -> Fill<'a> {
        match fill {
            Fill::Missing => Fill::Missing,
            Fill::Parameter(index) => self.relocate_parameter(index, relocation),
            Fill::Argument(index) => Fill::Argument(self.relocate_argument(index, relocation)),
            Fill::Reference {
                reference,
                holder,
                target,
            } => {
                let placement = relocation.placement;
                let target = match target {
                    Target::Open => Target::Open,
                    Target::List(list) => Target::List(self.relocate_list(list, relocation)),
                    Target::Row(row) if let Some(row) = placement.map(row) => Target::Row(row),
                    Target::Row(row) => {
                        self.report_removed_target(reference, row, relocation);
                        return Fill::Missing;
                    }
                };
                let holder = placement.map(holder).unwrap_or(placement.row);
                Fill::Reference {
                    reference,
                    holder,
                    target,
                }
            }
        }
    }

    /// A fill of a patched value, as this fragment has it.
    pub(super) fn relocated(
        &mut self,
        fill: PatchedFill<'a>,
        relocation: &mut Relocation<'_, 'a>,
    ) -> Fill<'a> {
        match fill {
            PatchedFill::Inherited(fill) => self.relocate(fill, relocation),
            PatchedFill::Stated(fill) => fill,
        }
    }

    fn relocate_parameter(
        &mut self,
        index: ParameterIndex,
        relocation: &mut Relocation<'_, 'a>,
    ) -> Fill<'a> {
        if let Some(fill) = relocation.parameters[index.place()] {
            return fill;
        }
        let fill = if relocation.is_base {
            // A variant's first parameters are its base's.
            Fill::Parameter(index)
        } else if let Some(id) = self.lone_id(relocation.given[index.place()].as_ref()) {
            id
        } else {
            // A missing argument is reported.
            self.value_of(index, relocation)
                .map_or(Fill::Missing, Fill::Argument)
        };
        relocation.parameters[index.place()] = Some(fill);
        fill
    }

    /// The `Id` that is all that a scene gives for an object's handle. It fills holes by itself, which spares an argument.
    /// Only a prefab's arguments are replaced later, and only the tools look at them.
    fn lone_id(&self, given: Option<&GivenArgument<'a>>) -> Option<Fill<'a>> {
        let (context, given) = (self.check.context, given?);
        let [PatchedFill::Stated(fill @ Fill::Reference { reference, .. })] =
            given.value.as_ref()?.fills[..]
        else {
            return None;
        };
        let is_handle = context.types.canonical(given.parameter.ty) == literal::OBJECT;
        (is_handle
            && reference.search.is_none()
            && self.tree.is_scene
            && !context.config.keeps_meanings)
            .then_some(fill)
    }

    /// Adds the argument that is given for a parameter, or else its default. That is done once.
    pub(super) fn value_of(
        &mut self,
        index: ParameterIndex,
        relocation: &mut Relocation<'_, 'a>,
    ) -> Option<ArgumentIndex> {
        match &relocation.given[index.place()] {
            Some(given) => {
                Some(self.add_given(given.parameter.ty, given.value.clone()?, relocation))
            }
            None => {
                let default = relocation.placement.prefab.parameters[index.place()].default?;
                Some(self.relocate_argument(default, relocation))
            }
        }
    }

    fn add_given(
        &mut self,
        ty: TypeIndex,
        given: Filled<'a>,
        relocation: &mut Relocation<'_, 'a>,
    ) -> ArgumentIndex {
        let fills = given
            .fills
            .iter()
            .map(|&fill| self.relocated(fill, relocation))
            .collect();
        self.add_argument(ty, given.value, fills)
    }

    fn relocate_argument(
        &mut self,
        index: ArgumentIndex,
        relocation: &mut Relocation<'_, 'a>,
    ) -> ArgumentIndex {
        if let Some(&copy) = relocation.arguments.get(&index) {
            return copy;
        }

        let copy = if let Some(given) = relocation.replacements.get(&index)
            && let Some(value) = given.value.clone()
        {
            self.add_given(given.parameter.ty, value, relocation)
        } else {
            let prefab = relocation.placement.prefab;
            let argument = prefab.arguments[index.place()];
            // Relocating these can add other arguments, whose fills must not come between them.
            let fills = prefab
                .fills_of(argument)
                .iter()
                .map(|&fill| self.relocate(fill, relocation))
                .collect();
            self.copy_argument(argument, fills)
        };
        relocation.arguments.insert(index, copy);
        copy
    }

    /// A list loses the objects that are removed.
    fn relocate_list(&mut self, list: ListIndex, relocation: &mut Relocation<'_, 'a>) -> ListIndex {
        if let Some(&copy) = relocation.lists.get(&list) {
            return copy;
        }
        let placement = relocation.placement;
        let rows = placement.prefab.list(list).iter();
        let copy = ListIndex::at(self.out.lists.len());
        self.out
            .lists
            .push(rows.filter_map(|&row| placement.map(row)).collect());
        relocation.lists.insert(list, copy);
        copy
    }

    fn report_removed_target(
        &mut self,
        reference: &Reference<'a>,
        row: Row,
        relocation: &Relocation<'_, 'a>,
    ) {
        let placement = relocation.placement;
        // A patch that failed may have been meant to replace the reference.
        if self.tree.opaque.binary_search(&placement.row).is_ok() {
            return;
        }
        let path = placement.prefab.path_of(row);
        let message = format!("this removes `{path}`, which a reference points to");
        self.check
            .problems
            .add(Code::RemovedTarget, relocation.removal(row), message)
            .note(reference.span, "the reference is here")
            .hint("patch the reference as well");
    }
}
