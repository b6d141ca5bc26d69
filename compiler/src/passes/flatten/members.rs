//! Lays an instance: its prefab's rows and instances, less those that are removed, with the objects
//! that its overrides add or put in their places.

use foldhash::HashSet;
use scenebake_core::index::{InstanceIndex, Row};

use super::layout::{Ranks, STORED_ROW, Unnamed};
use super::overrides::{Override, removal_of};
use super::{Flattener, Overrides, Pending};
use crate::diagnostics::Code;
use crate::model::document::{Role, Statement};
use crate::model::fragment::{Fragment, Instance, Object, Placement, Shifts};

/// About how many bytes a member takes that is not stored, one of its fills, and an instance.
const MEMBER_ROW: usize = 24;
const FILL: usize = 40;
const INSTANCE: usize = 200;

/// A placement whose members are being laid.
struct Laying<'a> {
    placement: Placement<'a>,
    /// Its place among the placements.
    number: usize,
    /// As in [`Shifts`], like `replaced`. It is empty if nothing shifts.
    rows: Vec<Option<Row>>,
    replaced: Vec<Row>,
    /// The patches whose children follow their member's last descendant, innermost last.
    open: Vec<(Override<'a>, Ranks<'a>)>,
    /// The members that later rows may be below, innermost last.
    unended: Vec<Row>,
    /// The nodes of the children that go before a member.
    inserted: HashSet<u32>,
}

impl<'a> Laying<'a> {
    fn new(
        placement: Placement<'a>,
        number: usize,
        instantiator: Statement<'a>,
        insertions: &[(Row, Statement<'a>)],
        shifts: bool,
    ) -> Self {
        let mut rows = Vec::new();
        if shifts {
            rows.resize(placement.prefab.objects.len(), None);
            rows[0] = Some(placement.row);
        }
        Self {
            placement,
            number,
            rows,
            replaced: Vec::new(),
            open: vec![(Override::of_root(instantiator), Ranks::default())],
            unended: Vec::new(),
            inserted: insertions
                .iter()
                .map(|(_, child)| child.node().index)
                .collect(),
        }
    }

    /// Where a row of the prefab went that is laid already.
    fn row_of(&self, source: Row) -> Row {
        let row = if self.rows.is_empty() {
            self.placement.map(source)
        } else {
            self.rows[source.place()]
        };
        row.expect("what is below a removed member is removed")
    }

    fn parent_of(&self, source: Row) -> Row {
        let parent = self.placement.prefab.object(source).parent;
        self.row_of(parent.expect("a member is below the root"))
    }
}

impl<'a> Flattener<'_, 'a> {
    /// Copies a prefab's members after its instantiator, whose row `root` is the last so far.
    pub(super) fn lay_instance(
        &mut self,
        instantiator: Statement<'a>,
        root: Row,
        prefab: &'a Fragment<'a>,
    ) {
        let overrides = self.resolve_overrides(instantiator, root, prefab);
        let pending = Pending {
            instantiator,
            overrides: self.kept(&overrides),
            instances: self.layout.instance_map.len(),
        };
        let insertions = self.resolve_insertions(&pending, prefab);
        let shifts = !insertions.is_empty() || overrides.iter().any(Override::shifts_rows);
        if !self.pays_for(prefab, shifts) {
            return;
        }

        if self.out.is_prefab_root(root) {
            self.inherit_ids(prefab);
        }
        // Added children may place prefabs too, and those must come later in both lists.
        let number = self.layout.pending.len();
        let mut placement = Placement {
            row: root,
            prefab,
            shifts: None,
            first_fill: self.layout.member_fills as u32,
            first_instance: self.out.instances.len() as u32,
        };
        self.layout.member_fills += prefab.member_fills[prefab.objects.len()] as usize;
        self.layout.pending.push(pending);
        self.out.placements.push(placement);
        self.lay_nested_instances(&pending, root, prefab);
        if shifts || !self.out.is_scene {
            placement = self.lay_members(number, &overrides, insertions, shifts);
        } else {
            self.out
                .objects
                .push_members(number, prefab.objects.len() - 1);
            self.lay_siblings(instantiator.children(), Some(root));
        }

        self.finish_placement(number, placement);
    }

    fn kept(&self, overrides: &[Override<'a>]) -> &'a Overrides<'a> {
        if overrides.is_empty() {
            return &Overrides {
                patches: &[],
                removals: &[],
            };
        }
        let arena = self.check.arena;
        let (patches, removals): (Vec<_>, Vec<_>) = overrides
            .iter()
            .copied()
            .partition(|found| found.statement.written.role == Role::Patch);
        arena.alloc(Overrides {
            patches: arena.alloc_slice_copy(&patches),
            removals: arena.alloc_slice_copy(&removals),
        })
    }

    /// Returns whether the budget has room for an instance.
    fn pays_for(&self, prefab: &Fragment<'a>, shifts: bool) -> bool {
        let row_size = if !self.out.is_scene {
            2 * STORED_ROW
        } else if shifts {
            STORED_ROW / 2
        } else {
            MEMBER_ROW
        };
        let fills = prefab.fills.len() + prefab.argument_fills.len();
        self.check.context.budget.spend(
            prefab.objects.len() * row_size + fills * FILL + prefab.instances.len() * INSTANCE,
        )
    }

    /// Carries over what names rows of the prefab, now that it is known where those went.
    fn finish_placement(&mut self, number: usize, placement: Placement<'a>) {
        let Placement {
            row: root, prefab, ..
        } = placement;
        for (instance, index) in prefab
            .instances
            .iter()
            .zip(&self.layout.instance_map[self.layout.pending[number].instances..])
        {
            if let Some(index) = index {
                let row = placement
                    .map(instance.row)
                    .expect("the instance is not removed");
                self.out.instances[index.place()].row = row;
            }
        }
        let opaque = prefab.opaque.iter().filter_map(|&row| placement.map(row));
        self.out.opaque.extend(opaque);
        self.out.amended.add_losses(&prefab.amended.losses);
        self.out.is_faulty |= prefab.is_faulty;
        self.has_keys |= prefab.has_open_headers || !prefab.keys.is_empty();
        self.out.has_open_headers |= prefab.has_open_headers;
        if self.out.is_prefab_root(root) {
            self.relocate_inherited_ids(&placement);
        }
        self.out.placements[number] = placement;
    }

    /// Lays the members of a placement that are not removed, with what its overrides add. Returns the
    /// placement with where each member went.
    fn lay_members(
        &mut self,
        number: usize,
        overrides: &[Override<'a>],
        insertions: Vec<(Row, Statement<'a>)>,
        shifts: bool,
    ) -> Placement<'a> {
        let placement = self.out.placements[number];
        let prefab = placement.prefab;
        let Pending {
            instantiator,
            overrides: &Overrides { removals, .. },
            ..
        } = self.layout.pending[number];
        let replaces = u32::from(
            removals
                .iter()
                .any(|removal| removal.replacement().is_some()),
        );
        self.replacing += replaces;
        let mut laying = Laying::new(placement, number, instantiator, &insertions, shifts);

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
                if removal_of(removals, prefab, source).is_some() {
                    if let Some(replacement) = found.and_then(Override::replacement) {
                        self.lay_replacement(&mut laying, source, replacement);
                    }
                    continue;
                }
                laying.rows[source.place()] = Some(self.out.objects.next_row());
                laying
                    .open
                    .extend(found.map(|&patch| (patch, Ranks::default())));
                laying.unended.push(source);
            }
            self.out.objects.push(self.copy_of(&laying, source));
        }
        self.close_patches(&mut laying, Row::at(prefab.objects.len()));

        self.replacing -= replaces;
        let arena = self.check.arena;
        let shifts = shifts.then(|| {
            &*arena.alloc(Shifts {
                rows: arena.alloc_slice_copy(&laying.rows),
                replaced: arena.alloc_slice_copy(&laying.replaced),
            })
        });
        Placement {
            shifts,
            ..placement
        }
    }

    /// A member as the next row.
    fn copy_of(&self, laying: &Laying<'a>, source: Row) -> Object<'a> {
        let Placement {
            row: root, prefab, ..
        } = laying.placement;
        let instance = prefab
            .object(source)
            .instance
            .expect("a member has an instance");
        let member = laying.placement.member(source);
        let (base, seed) = if self.is_amended_root(root) {
            let (base, seed) = self.seed_in_place(prefab, source);
            (base.map(|base| laying.row_of(base)), seed)
        } else {
            // A variant's members keep their GUIDs when its root is renamed.
            (
                member.base.filter(|&root| !self.out.is_prefab_root(root)),
                member.seed,
            )
        };
        Object {
            base,
            seed,
            parent: Some(laying.parent_of(source)),
            instance: self.layout.instance_map
                [self.layout.pending[laying.number].instances + instance.place()],
            ..member
        }
    }

    /// Ends the members that end before a row of the prefab, each after the children that its patch adds.
    fn close_patches(&mut self, laying: &mut Laying<'a>, next: Row) {
        let prefab = laying.placement.prefab;
        while let Some(source) = laying
            .unended
            .pop_if(|source| prefab.object(*source).end <= next)
        {
            self.append_children(laying, source);
            self.out.object_mut(laying.row_of(source)).end = self.out.objects.next_row();
        }
        if next.place() == prefab.objects.len() {
            self.append_children(laying, Row::FIRST);
        }
    }

    fn append_children(&mut self, laying: &mut Laying<'a>, source: Row) {
        let Some((patch, mut ranks)) = laying.open.pop_if(|(patch, _)| patch.row == source) else {
            return;
        };
        for child in patch.statement.children() {
            if !laying.inserted.contains(&child.node().index) {
                self.lay_object(
                    child,
                    Some(laying.row_of(source)),
                    Unnamed::Ranked(&mut ranks),
                );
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
        laying.rows[source.place()] = Some(self.out.objects.next_row());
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
        for (id, (row, span)) in base.ids.iter() {
            if let Some((_, own)) = self.out.ids.insert(id, (row, span)) {
                self.check
                    .problems
                    .add(Code::Redeclared, own, "the base has this id already")
                    .note(span, "on this object");
            }
        }
    }

    fn relocate_inherited_ids(&mut self, base: &Placement<'a>) {
        for (row, span) in &mut self.out.ids.owners {
            if span.file != self.out.document {
                *row = row.and_then(|row| base.map(row));
            }
        }
    }

    /// Copies a prefab's instances, still with the prefab's rows.
    fn lay_nested_instances(&mut self, pending: &Pending<'a>, root: Row, prefab: &'a Fragment<'a>) {
        let Pending {
            instantiator,
            overrides: &Overrides { removals, .. },
            instances: first,
        } = *pending;
        let site = instantiator.placed().map(|node| node.span());
        for instance in &prefab.instances {
            if removal_of(removals, prefab, instance.row).is_some() {
                self.layout.instance_map.push(None);
                continue;
            }
            let outer = match instance.outer {
                Some(outer) => self.layout.instance_map[first + outer.place()],
                // A base's own instance becomes the variant's own.
                None if self.out.is_prefab_root(root) => {
                    self.layout.instance_map.push(self.surrounding);
                    continue;
                }
                None => self.surrounding,
            };
            let index = InstanceIndex::at(self.out.instances.len());
            self.layout.instance_map.push(Some(index));
            self.out.instances.push(Instance {
                outer,
                site: instance.site.or(site),
                placed: instance.placed.or(Some(prefab)),
                ..*instance
            });
        }
    }
}
