//! Makes a scene of a fragment that has had a root, so that it could be amended as a prefab is.

use bumpalo::Bump;
use scenebake_core::index::{InstanceIndex, Row};

use crate::model::fragment::{Attach, Fragment, Object, Placement, Shifts};
use crate::model::rows::Objects;
use crate::model::value::{Fill, Target};

/// `None` for the root.
fn moved(row: Row) -> Option<Row> {
    row.get().checked_sub(1).map(Row::new)
}

/// What was on the root is blamed on the first object.
fn move_up(row: &mut Row) {
    *row = moved(*row).unwrap_or(Row::FIRST);
}

fn moved_instance(instance: InstanceIndex) -> Option<InstanceIndex> {
    instance.get().checked_sub(1).map(InstanceIndex::new)
}

impl<'a> Fragment<'a> {
    pub fn drop_root(&mut self, arena: &'a Bump) {
        let mut objects = Objects::with_capacity(self.objects.len(), self.objects.len());
        for object in self.rows().skip(1).map(|row| self.object(row)) {
            objects.push(Object {
                base: object.base.and_then(moved),
                parent: object.parent.and_then(moved),
                end: Row::new(object.end.get() - 1),
                instance: object.instance.and_then(moved_instance),
                ..object
            });
        }
        self.objects = objects;
        self.instances.remove(0);
        for instance in &mut self.instances {
            move_up(&mut instance.row);
            instance.outer = instance.outer.and_then(moved_instance);
            if let Attach::CarriedBy(carrier) = &mut instance.attach {
                move_up(carrier);
            }
        }
        self.move_up_references();
        self.move_up_placements(arena);
        for (row, _) in &mut self.ids.owners {
            *row = row.and_then(moved);
        }
        (self.is_scene, self.is_placed_scene, self.is_variant) = (true, false, false);
        self.search = Default::default();
    }

    fn move_up_references(&mut self) {
        let in_resources = self.resources.iter_mut().flat_map(|(_, fills)| fills);
        for fill in self
            .fills
            .iter_mut()
            .chain(&mut self.argument_fills)
            .chain(in_resources)
        {
            if let Fill::Reference { holder, target, .. } = fill {
                move_up(holder);
                if let Target::Row(row) = target {
                    move_up(row);
                }
            }
        }
        for row in self
            .lists
            .iter_mut()
            .flatten()
            .chain(self.keys.values_mut())
            .chain(&mut self.opaque)
        {
            move_up(row);
        }
    }

    fn move_up_placements(&mut self, arena: &'a Bump) {
        for placement in &mut self.placements {
            let Placement { prefab, .. } = *placement;
            let rows = arena.alloc_slice_fill_with(prefab.objects.len(), |row| {
                placement.map(Row::at(row)).and_then(moved)
            });
            placement.shifts = Some(arena.alloc(Shifts {
                rows,
                replaced: placement.replaced(),
            }));
            move_up(&mut placement.row);
        }
        self.amended.earlier = Some(self.placements.remove(0));
    }
}
