//! Gives every object its row, its parent, its instance and the seed of its GUID.
//!
//! It leaves the ids, the placements and the opaque rows complete. A written object has a blank
//! header, a member has its prefab's, and none has fills yet.

use std::ops::Range;

use foldhash::HashMap;
use scenebake_core::index::{InstanceIndex, Row};

use super::overrides::{Override, removal_of};
use super::{Flattener, Pending};
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Role, Statement};
use crate::model::fragment::{Attach, Fragment, Id, Instance, Object, Placement, Seed};

impl<'a> Flattener<'a> {
    pub(super) fn lay_out(&mut self) {
        let has_id = |statement: &Statement<'_>| statement.get(Field::Id).is_some();
        self.out
            .ids
            .reserve(self.document.all().filter(has_id).count());
        if !self.is_scene {
            self.out.instances.push(Instance {
                row: Row::FIRST,
                outer: None,
                prefab: self.out.document,
                first_fill: 0,
                site: None,
                parameters: &[],
                attach: Attach::Children,
                attach_span: Span::default(),
            });
        }
        self.lay_siblings(self.document.tops(), None);
        self.close_subtrees();
        self.out.opaque.sort_unstable();
        if !self.is_scene {
            let seeds = self.out.guids().into_iter().map(Seed::Member);
            self.out.member_seeds = self.check.arena.alloc_slice_fill_iter(seeds);
        }
    }

    /// Moves each object's `end` past its descendants.
    fn close_subtrees(&mut self) {
        let objects = &mut self.out.objects;
        for place in (0..objects.len()).rev() {
            let Object { parent, end, .. } = objects[place];
            if let Some(parent) = parent {
                let parent = &mut objects[parent.place()];
                parent.end = parent.end.max(end);
            }
        }
    }

    /// The instance that the document's own objects are members of.
    fn own_instance(&self) -> Option<InstanceIndex> {
        if self.is_scene {
            None
        } else {
            Some(InstanceIndex::FIRST)
        }
    }

    fn lay_siblings(&mut self, siblings: impl Iterator<Item = Statement<'a>>, parent: Option<Row>) {
        // How many of each name have had their GUID from it so far.
        let mut ranks = HashMap::<&str, u32>::default();
        for statement in siblings {
            let row = Row::at(self.out.objects.len());
            let prefab = self.prefab_of(statement);
            let (base, seed) = match self.declare_id(statement, row) {
                Some(Id::Uuid(guid)) => (None, Seed::Fixed(guid)),
                Some(Id::Label(label)) => (None, Seed::Label(label)),
                None => {
                    let name = self.seed_name(statement, prefab);
                    let count = ranks.entry(name).or_default();
                    *count += 1;
                    (parent, Seed::Name(name, *count - 1))
                }
            };
            self.out.objects.push(Object {
                header: self.blank,
                seed: self.check.arena.alloc(seed),
                base,
                parent,
                end: Row::at(row.place() + 1),
                instance: if self.is_prefab_root(row) {
                    None
                } else {
                    self.own_instance()
                },
                first_fill: 0,
            });

            let lacks_prefab = prefab.is_none() && statement.get(Field::Prefab).is_some();
            if statement.written.is_flawed || lacks_prefab {
                self.out.opaque.push(row);
                // Patches may have added objects with ids, and a variant inherits its base's.
                self.out.lacks_ids |= statement.written.is_flawed
                    || statement.overrides().next().is_some()
                    || self.is_prefab_root(row);
            }
            match prefab {
                Some(prefab) => self.lay_instance(statement, row, prefab),
                None => {
                    self.plain.push((row, statement));
                    self.lay_siblings(statement.children(), Some(row));
                }
            }
        }
    }

    /// The prefab that an object places, if it names one that could be flattened.
    fn prefab_of(&mut self, statement: Statement<'a>) -> Option<&'a Fragment<'a>> {
        let document = self
            .check
            .document(statement.get(Field::Prefab)?, Some(false))?;
        self.check.context.fragment(document)
    }

    /// The name that gives an object without an id its GUID.
    fn seed_name(&mut self, statement: Statement<'a>, prefab: Option<&Fragment<'a>>) -> &'a str {
        // An imported object has its node's name. Copies that a property names alike still differ
        // in that, so their GUIDs do not go by rank.
        let start = statement.node().span().start as usize;
        if let Some(name) = self.check.context.source.text.imported_name_at(start) {
            return name.trim();
        }
        // A name that is no string is reported when the header is read.
        if let Some(node) = statement.get(Field::Name)
            && node.string().is_some()
            && let Some(name) = self.check.string(node)
        {
            return name.trim();
        }
        prefab.map_or("", |prefab| prefab.header(Row::FIRST).name)
    }

    /// An object's id, if it states one that is valid and free.
    fn declare_id(&mut self, statement: Statement<'a>, row: Row) -> Option<Id<'a>> {
        let node = statement.get(Field::Id)?;
        let text = self.check.string(node)?;
        let span = node.span();
        if text.trim().is_empty() || text.contains('/') {
            let message = "an `id` is a UUID, or a label that is not empty and has no `/`";
            self.check.problems.add(Code::Id, span, message);
            return None;
        }
        let id = Id::new(text);
        if let Some(&(_, first)) = self.out.ids.get(&id) {
            let is_inherited = first.file != span.file;
            let code = if is_inherited {
                Code::Redeclared
            } else {
                Code::Id
            };
            let message = format!("the id `{text}` is taken");
            self.check
                .problems
                .add(code, span, message)
                .note(first, "by this object");
            return None;
        }
        self.out.ids.insert(id, (Some(row), span));
        Some(id)
    }

    /// Copies a prefab's members after its instantiator, whose row `root` is the last so far.
    fn lay_instance(&mut self, instantiator: Statement<'a>, root: Row, prefab: &'a Fragment<'a>) {
        let overrides = self.resolve_overrides(instantiator, root, prefab);
        let mut patches = vec![Override::of_root(instantiator)];
        let mut removals = Vec::new();
        for &found in &overrides {
            if found.statement.written.role == Role::Remove {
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
            rows: Vec::new(),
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

    /// Lays the members of a placement that are not removed, with the children that its patches
    /// add. Returns the placement with where each member went.
    fn lay_members(&mut self, number: usize, overrides: &[Override<'a>]) -> Placement<'a> {
        const KEPT: &str = "what is below a removed member is removed";
        let Placement {
            row: root, prefab, ..
        } = self.out.placements[number];
        let first_instance = self.pending[number].instances.start;
        let mut placement = Placement {
            row: root,
            prefab,
            rows: Vec::new(),
        };
        let shifts = overrides.iter().any(Override::shifts_rows);
        if shifts {
            placement.rows.push(Some(root));
        }
        // A variant's members keep their GUIDs when its root is renamed.
        let base = if self.is_prefab_root(root) {
            None
        } else {
            Some(root)
        };

        // The patches whose children follow their member's last descendant, innermost last.
        let mut open = vec![Override::of_root(self.pending[number].instantiator)];
        let mut overrides = overrides.iter().peekable();
        // One step past the last member closes the patches that are still open.
        for place in 1..=prefab.objects.len() {
            let source = Row::at(place);
            while let Some(patch) =
                open.pop_if(|patch| prefab.objects[patch.row.place()].end <= source)
            {
                let parent = placement.map(patch.row).expect(KEPT);
                self.lay_siblings(patch.statement.children(), Some(parent));
            }
            let Some(member) = prefab.objects.get(place) else {
                break;
            };
            let patch = overrides.next_if(|found| found.row == source);
            let row = Row::at(self.out.objects.len());
            if shifts {
                if removal_of(&self.pending[number].removals, prefab, source).is_some() {
                    placement.rows.push(None);
                    continue;
                }
                placement.rows.push(Some(row));
            }
            if let Some(&patch) = patch {
                open.push(patch);
            }
            let parent = member.parent.expect("a member is below the root");
            let instance = member.instance.expect("a member has an instance");
            self.out.objects.push(Object {
                base,
                seed: &prefab.member_seeds[place],
                parent: Some(placement.map(parent).expect(KEPT)),
                instance: self.instance_map[first_instance + instance.place()],
                end: Row::at(row.place() + 1),
                ..*member
            });
        }
        placement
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
                    self.instance_map.push(self.own_instance());
                    continue;
                }
                None => self.own_instance(),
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
