//! Carries out `attach`, once for each entry.
//!
//! It needs a fragment whose references are bound, since paths see the tree as it is written. It
//! leaves the fragment as it is, and says where each object ends up: in scene order again, and with
//! its world pose kept or a problem reported.

use foldhash::HashMap;
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;
use scenebake_core::{Transform, index_type};

use crate::diagnostics::{Code, Problems};
use crate::model::fragment::{Attach, Fragment, Instance, Object};

index_type! {
    /// An object's row in the entry, which `attach` can make differ from its [`Row`] in the
    /// fragment.
    pub struct EntryRow;
}

/// Where a fragment's objects end up. All is empty if nothing moves.
#[derive(Default)]
pub struct Arrangement {
    /// The fragment's rows in the final scene order.
    order: Vec<Row>,
    /// The inverse of `order`.
    entry_rows: Vec<EntryRow>,
    pub moved: HashMap<Row, Moved>,
}

/// An object that has another parent in the entry.
#[derive(Clone, Copy)]
pub struct Moved {
    pub parent: Option<Row>,
    pub transform: Transform,
    /// What leaves a persistent object for the top level survives with it.
    pub persistent: bool,
}

impl Arrangement {
    pub fn of(tree: &Fragment<'_>, problems: &mut Problems) -> Self {
        let mut arrangement = Self::default();
        for (index, instance) in tree.instances.iter().enumerate() {
            if instance.attach != Attach::Children {
                arrangement.take_apart(tree, InstanceIndex::at(index), problems);
            }
        }
        if !arrangement.moved.is_empty() {
            arrangement.reorder(tree);
        }
        arrangement
    }

    /// The fragment's row for one of the entry.
    pub fn row_at(&self, row: EntryRow) -> Row {
        if self.order.is_empty() {
            return Row::new(row.get());
        }
        self.order[row.place()]
    }

    /// The entry's row for one of the fragment.
    pub fn entry_row(&self, row: Row) -> EntryRow {
        if self.entry_rows.is_empty() {
            return EntryRow::new(row.get());
        }
        self.entry_rows[row.place()]
    }

    /// The object in a row of the entry, and where it was moved.
    #[inline(always)]
    pub fn object_at<'a>(
        &self,
        tree: &Fragment<'a>,
        row: EntryRow,
    ) -> (Object<'a>, Option<&Moved>) {
        let row = self.row_at(row);
        (
            tree.object(row),
            if self.order.is_empty() {
                None
            } else {
                self.moved.get(&row)
            },
        )
    }

    /// The parent that an object has in the end.
    pub fn parent(&self, tree: &Fragment<'_>, row: Row) -> Option<Row> {
        match self.moved.get(&row) {
            Some(moved) => moved.parent,
            None => tree.parent(row),
        }
    }

    /// Moves an instance's top members to the part around it, and its root to its carrier.
    fn take_apart(&mut self, tree: &Fragment<'_>, index: InstanceIndex, problems: &mut Problems) {
        let instance = &tree.instances[index.place()];
        let root = instance.row;
        // A part that is carried cannot enclose its carrier.
        let first = match instance.attach {
            Attach::Detached => Some(root),
            _ => self.parent(tree, root),
        };
        let part = std::iter::successors(first, |&row| self.parent(tree, row))
            .find(|&row| tree.is_part(row));

        if part != Some(root) {
            let mut child = Row::new(root.get() + 1);
            while child < tree.object(root).end {
                let object = tree.object(child);
                if object.instance == Some(index) {
                    self.reparent(tree, instance, child, part, problems);
                }
                child = object.end;
            }
        }
        if let Attach::CarriedBy(carrier) = instance.attach {
            self.reparent(tree, instance, root, Some(carrier), problems);
        }
    }

    /// Gives one of an instance's objects another parent, and keeps its world pose.
    fn reparent(
        &mut self,
        tree: &Fragment<'_>,
        instance: &Instance<'_>,
        row: Row,
        parent: Option<Row>,
        problems: &mut Problems,
    ) {
        let frame = parent.map_or(Pose::IDENTITY, |parent| tree.pose(parent));
        let transform = tree
            .pose(row)
            .relative_to(frame)
            .and_then(|pose| pose.exact());
        let span = instance.attach_span;
        if transform.is_none() && problems.is_first(Code::Attach, span) {
            let name = tree.header(row).name;
            let message = format!("`{name}` cannot keep its world pose without shear");
            let problem = problems.add(Code::Attach, span, message);
            problem.hint("an uneven scale above a rotation shears, and so does a scale of zero");
            tree.trace(problem, instance.row, span.file);
        }

        let is_persistent = |top| tree.header(top).persistent;
        let moved = Moved {
            parent,
            transform: transform.unwrap_or_default(),
            persistent: parent.is_none()
                && tree.lineage(instance.row).last().is_some_and(is_persistent),
        };
        self.moved.insert(row, moved);
    }

    /// Walks the new tree, with siblings in their earlier order.
    fn reorder(&mut self, tree: &Fragment<'_>) {
        let count = tree.objects.len();
        let mut first_top = None;
        let mut first_child = vec![None; count];
        let mut next_sibling = vec![None; count];
        for row in tree.rows().rev() {
            let first = match self.parent(tree, row) {
                Some(parent) => &mut first_child[parent.place()],
                None => &mut first_top,
            };
            next_sibling[row.place()] = first.replace(row);
        }

        self.entry_rows = vec![EntryRow::FIRST; count];
        let mut pending = vec![first_top];
        while let Some(next) = pending.pop() {
            let Some(row) = next else { continue };
            self.entry_rows[row.place()] = EntryRow::at(self.order.len());
            self.order.push(row);
            pending.push(next_sibling[row.place()]);
            pending.push(first_child[row.place()]);
        }
        debug_assert_eq!(self.order.len(), count, "no object ends up below itself");
    }
}
