//! Lays an instance: its prefab's rows and instances, less those that are removed, with the objects
//! that its overrides add or put in their places.

use std::ops::Range;

use foldhash::HashSet;
use scenebake_core::index::{InstanceIndex, Row};

use super::layout::{Ranks, Unnamed};
use super::overrides::{Override, removal_of};
use super::{Flattener, Pending};
use crate::diagnostics::Code;
use crate::model::document::{Field, Role, Statement};
use crate::model::fragment::{Fragment, Instance, Object, Placement};

/// A placement whose members are being laid.
struct Laying<'a> {
    placement: Placement<'a>,
    /// Its place among the placements.
    number: usize,
    /// As in a [`Placement`], like `replaced`.
    rows: Vec<Option<Row>>,
    replaced: Vec<Row>,
    /// The patches whose children follow their member's last descendant, innermost last.
    open: Vec<(Override<'a>, Ranks<'a>)>,
    /// The nodes of the children that go before a member.
    inserted: HashSet<u32>,
}

impl Laying<'_> {
    /// Where a row of the prefab went that is laid already.
    fn row_of(&self, source: Row) -> Row {
        let placement = Placement {
            rows: &self.rows,
            ..self.placement
        };
        placement
            .map(source)
            .expect("what is below a removed member is removed")
    }

    fn parent_of(&self, source: Row) -> Row {
        let parent = self.placement.prefab.objects[source.place()].parent;
        self.row_of(parent.expect("a member is below the root"))
    }
}

impl<'a> Flattener<'a> {
    /// Copies a prefab's members after its instantiator, whose row `root` is the last so far.
    pub(super) fn lay_instance(
        &mut self,
        instantiator: Statement<'a>,
        root: Row,
        prefab: &'a Fragment<'a>,
    ) {
        let overrides = self.resolve_overrides(instantiator, root, prefab);
        let mut patches = vec![Override::of_root(instantiator)];
        let mut removals = Vec::new();
        for &found in &overrides {
            if found.statement.written.role != Role::Patch {
                removals.push(found);
            } else {
                patches.push(found);
            }
        }
        if self.is_prefab_root(root) {
            self.inherit_ids(prefab);
        }
        let instances = self.lay_nested_instances(instantiator, root, prefab, &removals);

        // Added children may place prefabs too, and those must come later in both lists.
        let number = self.pending.len();
        self.pending.push(Pending {
            instantiator,
            patches,
            removals,
            instances: instances.clone(),
        });
        self.out.placements.push(Placement {
            row: root,
            prefab,
            rows: &[],
            replaced: &[],
        });
        let placement = self.lay_members(number, &overrides);

        for (instance, index) in prefab.instances.iter().zip(&self.instance_map[instances]) {
            if let Some(index) = index {
                let row = placement
                    .map(instance.row)
                    .expect("the instance is not removed");
                self.out.instances[index.place()].row = row;
            }
        }
        let opaque = prefab.opaque.iter().filter_map(|&row| placement.map(row));
        self.out.opaque.extend(opaque);
        self.out.is_faulty |= prefab.is_faulty;
        if self.is_prefab_root(root) {
            self.relocate_inherited_ids(&placement);
        }
        self.out.placements[number] = placement;
    }

    /// Lays the members of a placement that are not removed, with what its overrides add. Returns the
    /// placement with where each member went.
    fn lay_members(&mut self, number: usize, overrides: &[Override<'a>]) -> Placement<'a> {
        let placement = self.out.placements[number];
        let prefab = placement.prefab;
        let insertions = self.resolve_insertions(number);
        let mut laying = Laying {
            placement,
            number,
            rows: Vec::new(),
            replaced: Vec::new(),
            open: vec![(
                Override::of_root(self.pending[number].instantiator),
                Ranks::default(),
            )],
            inserted: insertions
                .iter()
                .map(|(_, child)| child.node().index)
                .collect(),
        };
        let shifts = !insertions.is_empty() || overrides.iter().any(Override::shifts_rows);
        if shifts {
            laying.rows = vec![None; prefab.objects.len()];
            laying.rows[0] = Some(placement.row);
        }

        let mut overrides = overrides.iter().peekable();
        let mut insertions = insertions.into_iter().peekable();
        for source in prefab.rows().skip(1) {
            let found = overrides.next_if(|found| found.row == source);
            if shifts {
                self.close_patches(&mut laying, source);
                while let Some((_, child)) = insertions.next_if(|&(sibling, _)| sibling == source) {
                    let parent = laying.parent_of(source);
                    let (_, ranks) = laying
                        .open
                        .last_mut()
                        .expect("the patch of its parent is open");
                    self.lay_object(child, Some(parent), Unnamed::Ranked(ranks));
                }
                if removal_of(&self.pending[number].removals, prefab, source).is_some() {
                    if let Some(replacement) = found.and_then(Override::replacement) {
                        self.lay_replacement(&mut laying, source, replacement);
                    }
                    continue;
                }
                laying.rows[source.place()] = Some(Row::at(self.out.objects.len()));
                laying
                    .open
                    .extend(found.map(|&patch| (patch, Ranks::default())));
            }
            self.out.objects.push(self.copy_of(&laying, source));
        }
        self.close_patches(&mut laying, Row::at(prefab.objects.len()));

        let arena = self.check.arena;
        Placement {
            rows: arena.alloc_slice_copy(&laying.rows),
            replaced: arena.alloc_slice_copy(&laying.replaced),
            ..placement
        }
    }

    /// A member as the next row.
    fn copy_of(&self, laying: &Laying<'a>, source: Row) -> Object<'a> {
        let Placement {
            row: root, prefab, ..
        } = laying.placement;
        let member = &prefab.objects[source.place()];
        let instance = member.instance.expect("a member has an instance");
        Object {
            // A variant's members keep their GUIDs when its root is renamed.
            base: if self.is_prefab_root(root) {
                None
            } else {
                Some(root)
            },
            seed: &prefab.member_seeds[source.place()],
            parent: Some(laying.parent_of(source)),
            instance: self.instance_map
                [self.pending[laying.number].instances.start + instance.place()],
            end: Row::at(self.out.objects.len() + 1),
            ..*member
        }
    }

    /// Appends the children of the patches whose members end before a row of the prefab.
    fn close_patches(&mut self, laying: &mut Laying<'a>, next: Row) {
        let prefab = laying.placement.prefab;
        while let Some((patch, mut ranks)) = laying
            .open
            .pop_if(|(patch, _)| prefab.objects[patch.row.place()].end <= next)
        {
            for child in patch.statement.children() {
                if !laying.inserted.contains(&child.node().index) {
                    self.lay_object(
                        child,
                        Some(laying.row_of(patch.row)),
                        Unnamed::Ranked(&mut ranks),
                    );
                }
            }
        }
    }

    /// It is a member in the place of the old one, and so is all that is written below it.
    fn lay_replacement(
        &mut self,
        laying: &mut Laying<'a>,
        source: Row,
        replacement: Statement<'a>,
    ) {
        let old = self.copy_of(laying, source);
        laying.rows[source.place()] = Some(Row::at(self.out.objects.len()));
        laying.replaced.push(source);
        self.out.has_replacements = true;
        self.has_removed_components = true;

        let outside = std::mem::replace(&mut self.surrounding, old.instance);
        self.lay_object(
            replacement,
            old.parent,
            Unnamed::Replacing(old.base, *old.seed),
        );
        self.surrounding = outside;
    }

    /// Takes over a base's ids, still with the base's rows.
    fn inherit_ids(&mut self, base: &'a Fragment<'a>) {
        self.out.is_variant = true;
        self.out.lacks_ids |= base.lacks_ids;
        for (&id, &(row, span)) in &base.ids {
            if let Some((_, own)) = self.out.ids.insert(id, (row, span)) {
                self.check
                    .problems
                    .add(Code::Redeclared, own, "the base has this id already")
                    .note(span, "on this object");
            }
        }
    }

    fn relocate_inherited_ids(&mut self, base: &Placement<'a>) {
        for (row, span) in self.out.ids.values_mut() {
            if span.file != self.out.document {
                *row = row.and_then(|row| base.map(row));
            }
        }
    }

    /// Copies a prefab's instances, still with the prefab's rows. Returns their part of
    /// `instance_map`.
    fn lay_nested_instances(
        &mut self,
        instantiator: Statement<'a>,
        root: Row,
        prefab: &'a Fragment<'a>,
        removals: &[Override<'a>],
    ) -> Range<usize> {
        let first = self.instance_map.len();
        let site = instantiator.get(Field::Prefab).map(|node| node.span());
        for instance in &prefab.instances {
            if removal_of(removals, prefab, instance.row).is_some() {
                self.instance_map.push(None);
                continue;
            }
            let outer = match instance.outer {
                Some(outer) => self.instance_map[first + outer.place()],
                // A base's own instance becomes the variant's own.
                None if self.is_prefab_root(root) => {
                    self.instance_map.push(self.surrounding);
                    continue;
                }
                None => self.surrounding,
            };
            let index = InstanceIndex::at(self.out.instances.len());
            self.instance_map.push(Some(index));
            self.out.instances.push(Instance {
                outer,
                site: instance.site.or(site),
                parameters: prefab.parameters_of(instance),
                ..*instance
            });
        }
        first..self.instance_map.len()
    }
}
