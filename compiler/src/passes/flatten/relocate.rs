//! Turns a prefab's fills into those of the fragment that places it. Nothing is searched again.
//!
//! What a fill refers to is copied when it is first needed, so what is patched away cannot fail. An
//! argument is added after those that it holds.

use foldhash::HashMap;
use scenebake_core::index::Row;

use super::arguments::GivenArgument;
use super::overrides::removal_of;
use super::{Flattener, Pending};
use crate::diagnostics::{Code, Span};
use crate::model::fragment::{Argument, Placement};
use crate::model::value::{ArgumentIndex, Fill, ListIndex, ParameterIndex, Reference, Target};

/// What a prefab's parameters, arguments and lists have become in one placement.
pub(super) struct Relocation<'p, 'a> {
    pub placement: &'p Placement<'a>,
    pub pending: &'p Pending<'a>,
    /// One for each of the prefab's parameters.
    pub parameters: Vec<StandIn<'a>>,
    arguments: HashMap<ArgumentIndex, ArgumentIndex>,
    lists: HashMap<ListIndex, ListIndex>,
}

/// What stands for one of the prefab's parameters.
pub(super) struct StandIn<'a> {
    /// `None` for a default that has not been copied yet.
    fill: Option<Fill<'a>>,
    pub is_needed: bool,
}

impl<'p, 'a> Relocation<'p, 'a> {
    pub fn new(
        placement: &'p Placement<'a>,
        pending: &'p Pending<'a>,
        given: &[Option<GivenArgument<'a>>],
        is_base: bool,
    ) -> Self {
        let mut parameters = Vec::with_capacity(given.len());
        for (place, given) in given.iter().enumerate() {
            // A variant's first parameters are its base's.
            let fill = if is_base {
                Some(Fill::Parameter(ParameterIndex::at(place)))
            } else {
                given.map(|given| given.fill)
            };
            parameters.push(StandIn {
                fill,
                is_needed: false,
            });
        }
        Self {
            placement,
            pending,
            parameters,
            arguments: HashMap::default(),
            lists: HashMap::default(),
        }
    }

    /// The `Remove` that drops a row of the prefab.
    pub fn removal(&self, row: Row) -> Span {
        let removal = removal_of(&self.pending.removals, self.placement.prefab, row);
        removal.expect("only a `Remove` drops a row").node().span()
    }
}

impl<'a> Flattener<'a> {
    pub(super) fn push_relocated(&mut self, fill: Fill<'a>, relocation: &mut Relocation<'_, 'a>) {
        let fill = self.relocate(fill, relocation);
        self.out.fills.push(fill);
    }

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

    fn relocate_parameter(
        &mut self,
        index: ParameterIndex,
        relocation: &mut Relocation<'_, 'a>,
    ) -> Fill<'a> {
        let default = relocation.placement.prefab.parameters[index.place()].default;
        let fill = match (relocation.parameters[index.place()].fill, default) {
            (Some(fill), _) => fill,
            (None, Some(default)) => Fill::Argument(self.relocate_argument(default, relocation)),
            // The missing argument is reported.
            (None, None) => Fill::Missing,
        };
        relocation.parameters[index.place()] = StandIn {
            fill: Some(fill),
            is_needed: true,
        };
        fill
    }

    fn relocate_argument(
        &mut self,
        index: ArgumentIndex,
        relocation: &mut Relocation<'_, 'a>,
    ) -> ArgumentIndex {
        if let Some(&copy) = relocation.arguments.get(&index) {
            return copy;
        }
        let prefab = relocation.placement.prefab;
        let argument = prefab.arguments[index.place()];
        // Relocating these can add other arguments, whose fills must not come between them.
        let mut fills = Vec::with_capacity(argument.value.holes as usize);
        for &fill in prefab.fills_of(argument) {
            fills.push(self.relocate(fill, relocation));
        }

        let copy = ArgumentIndex::at(self.out.arguments.len());
        self.out.arguments.push(Argument {
            first_fill: self.out.argument_fills.len() as u32,
            ..argument
        });
        self.out.argument_fills.extend(fills);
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
        if self.out.opaque.binary_search(&placement.row).is_ok() {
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
