//! Carries out `attach`, once for each entry, after all references are bound.

use foldhash::HashMap;
use scenebake_core::Transform;
use scenebake_core::format::NONE;
use scenebake_core::rules::Hierarchy;
use scenebake_core::transform::Pose;

use crate::diagnostics::{Code, Problems};
use crate::model::fragment::{Attach, Fragment};

/// Where a fragment's objects end up. All is empty if nothing moves.
#[derive(Default)]
pub struct Arrangement {
    /// The fragment's rows in the final scene order, and the inverse.
    order: Vec<u32>,
    places: Vec<u32>,
    /// By the fragment's row.
    pub moved: HashMap<u32, Moved>,
}

#[derive(Clone, Copy)]
pub struct Moved {
    pub parent: u32,
    pub transform: Transform,
    /// What leaves a persistent object for the top level survives with it.
    pub persistent: bool,
}

impl Arrangement {
    /// The fragment's row that is at a place in the entry.
    pub fn row_at(&self, place: u32) -> u32 {
        self.order.get(place as usize).copied().unwrap_or(place)
    }

    /// The place in the entry of a row of the fragment; `NONE` stays that.
    pub fn place_of(&self, row: u32) -> u32 {
        self.places.get(row as usize).copied().unwrap_or(row)
    }

    pub fn parent(&self, tree: &Fragment<'_>, row: u32) -> u32 {
        self.moved
            .get(&row)
            .map_or(tree.objects[row as usize].parent, |moved| moved.parent)
    }

    pub fn of(tree: &Fragment<'_>, problems: &mut Problems) -> Self {
        let mut arrangement = Self::default();
        for (index, instance) in (0..)
            .zip(&tree.instances)
            .filter(|(_, it)| it.attach.0 != Attach::Children)
        {
            let (root, (attach, span)) = (instance.row, instance.attach);
            let existing = |row: u32| Some(row).filter(|&row| row != NONE);
            let above =
                std::iter::successors(Some(root), |&row| existing(arrangement.parent(tree, row)));
            // A part that is carried cannot enclose its carrier.
            let part = above
                .skip(usize::from(attach != Attach::Detached))
                .find(|&row| tree.is_part(row))
                .unwrap_or(NONE);
            let end = tree.objects[root as usize].end;
            let children = std::iter::successors(Some(root + 1), |&child| {
                tree.objects.get(child as usize).map(|it| it.end)
            })
            .take_while(|&it| it < end);
            let members = children
                .filter(|&child| tree.objects[child as usize].instance == index && part != root)
                .map(|child| (child, part));
            let carried = if let Attach::CarriedBy(carrier) = attach {
                Some((root, carrier))
            } else {
                None
            };
            let persistent = tree
                .lineage(root)
                .last()
                .is_some_and(|top| tree.fields(top).persistent);
            for (row, parent) in members.chain(carried) {
                let frame = existing(parent).map_or(Pose::IDENTITY, |parent| tree.pose(parent));
                let transform = tree
                    .pose(row)
                    .relative_to(frame)
                    .and_then(|pose| pose.exact());
                if transform.is_none() && problems.is_first(Code::Attach, span) {
                    let problem = problems.add(
                        Code::Attach,
                        span,
                        format!(
                            "`{}` cannot keep its world pose without shear",
                            tree.fields(row).name
                        ),
                    );
                    tree.trace(
                        problem.hint(
                            "an uneven scale above a rotation shears, and so does a scale of zero",
                        ),
                        root,
                        span.file,
                    );
                }
                arrangement.moved.insert(
                    row,
                    Moved {
                        parent,
                        transform: transform.unwrap_or_default(),
                        persistent: persistent && parent == NONE,
                    },
                );
            }
        }
        if !arrangement.moved.is_empty() {
            arrangement.reorder(tree);
        }
        arrangement
    }

    /// Walks the new tree, with siblings in their earlier order.
    fn reorder(&mut self, tree: &Fragment<'_>) {
        let count = tree.objects.len();
        // The last first child is that of the top level.
        let (mut first_child, mut next) = (vec![NONE; count + 1], vec![NONE; count]);
        for row in (0..count as u32).rev() {
            let parent = count.min(self.parent(tree, row) as usize);
            next[row as usize] = std::mem::replace(&mut first_child[parent], row);
        }
        self.places = vec![NONE; count];
        let mut pending = vec![first_child[count]];
        while let Some(row) = pending.pop() {
            if row != NONE {
                self.places[row as usize] = self.order.len() as u32;
                self.order.push(row);
                pending.extend([next[row as usize], first_child[row as usize]]);
            }
        }
    }
}
