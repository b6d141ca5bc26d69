//! Lays the copies that a `Repeat` makes. Each is laid and filled as if it were written out.

use scenebake_core::format::REPEATED;
use scenebake_core::glam::Vec3;
use scenebake_core::index::Row;

use super::Flattener;
use super::layout::{Ranks, STORED_ROW, Unnamed};
use crate::diagnostics::Code;
use crate::model::document::{Field, Statement};
use crate::model::fragment::Seed;
use crate::model::grid::Grid;
use crate::passes::check::Checker;
use crate::syntax::Node;

impl<'a> Flattener<'_, 'a> {
    pub(super) fn lay_copies(
        &mut self,
        repeat: Statement<'a>,
        parent: Option<Row>,
        ranks: &mut Ranks<'a>,
    ) {
        let choices: Vec<_> = repeat.children().collect();
        let read = self
            .read_grid(repeat.node())
            .filter(|_| !repeat.written.is_flawed && !choices.is_empty());
        let Some((grid, [step, jitter])) = read else {
            // What it would have made is missing.
            self.out.opaque.push(parent.unwrap_or(Row::FIRST));
            self.out.lacks_ids = true;
            return;
        };
        let (name, mut line) = (self.name_of_repeat(repeat.node(), choices[0], ranks), "");
        let name = self.name_of_added(self.check.arena.alloc_str(&name));
        let mut paid = self.out.objects.stored_count();
        self.repeating += 1;
        for place @ [x, y, z] in grid.places() {
            if x == 0 {
                line = self.check.arena.alloc_str(&format!("{name} {y} {z}"));
            }
            self.layout.offsets.push((
                self.out.objects.next_row(),
                grid.offset(place, step, jitter),
            ));
            self.lay_object(
                choices[grid.pick(place, choices.len())],
                parent,
                Unnamed::Repeated(Seed::Name(line, x)),
            );
            let stored = self.out.objects.stored_count();
            if self.repeating == 1
                && !self
                    .check
                    .context
                    .budget
                    .spend((stored - std::mem::replace(&mut paid, stored)) * STORED_ROW)
            {
                break;
            }
        }
        self.repeating -= 1;
    }

    /// With the `step` and the `jitter`.
    fn read_grid(&mut self, repeat: Node<'a>) -> Option<(Grid, [Vec3; 2])> {
        let check = &mut *self.check;
        let vectors = ["step", "jitter"].map(|name| {
            repeat.field(name).map_or(Some(Vec3::ZERO), |node| {
                check.plainly(node, Checker::position)
            })
        });
        let problems_before = check.problems.list.len() + check.problems.located.len();
        let grid = match Grid::read(repeat, &mut |node| {
            check.plainly(node, |_, value| Some(value)).unwrap_or(node)
        }) {
            Ok(grid) => grid,
            Err(_)
                if check.problems.list.len() + check.problems.located.len() > problems_before =>
            {
                return None;
            }
            Err(node) => {
                return check.mismatch(
                    node,
                    "a whole number that is not negative, or for a grid up to three",
                );
            }
        };
        let [step, jitter] = [vectors[0]?, vectors[1]?];
        if grid.axes > 0
            && step.to_array()[grid.axes..]
                .iter()
                .any(|&length| length != 0.0)
        {
            check
                .problems
                .add(
                    Code::Repeat,
                    repeat.field("step")?.span(),
                    "this steps along an axis that has no count",
                )
                .hint("counts are along x, y and z: write `(4, 1, 3)` for a grid on the ground");
            return None;
        }
        Some((grid, [step, jitter]))
    }

    /// What tells a `Repeat` from its siblings: its `id`, or else the name of its first object.
    fn name_of_repeat(
        &mut self,
        repeat: Node<'a>,
        first: Statement<'a>,
        ranks: &mut Ranks<'a>,
    ) -> String {
        let name = match repeat.field("id") {
            Some(id) => self.check.string(id).unwrap_or_default().trim(),
            None => {
                let context = self.check.context;
                let prefab = first
                    .get(Field::Prefab)
                    .and_then(|node| context.fragment(context.catalog.find(node)?));
                self.seed_name(first, prefab)
            }
        };
        let name = &*self.check.arena.alloc_str(&format!("{REPEATED}{name}"));
        let count = ranks.entry(name).or_default();
        *count += 1;
        format!("{name} {}", *count - 1)
    }
}
