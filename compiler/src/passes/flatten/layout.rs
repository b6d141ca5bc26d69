//! Gives every object its row, its parent, its instance and the seed of its GUID. Fields come later.

use foldhash::HashMap;
use scenebake_core::index::{InstanceIndex, Row};

use super::{Flattener, Pending};
use crate::diagnostics::{Code, Span};
use crate::model::document::{Field, Role, Statement};
use crate::model::fragment::{self, Attach, Fragment, Header, Id, Instance, Placement, Seed};

impl<'a> Flattener<'a> {
    pub(super) fn lay_out(&mut self) {
        self.out.ids.reserve(
            self.document
                .all()
                .filter(|object| object.get(Field::Id).is_some())
                .count(),
        );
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
        self.lay_siblings(
            self.document.tops(),
            None,
            self.check.arena.alloc(Header::default()),
        );
        let objects = &mut self.out.objects;
        for row in (0..objects.len()).rev() {
            let fragment::Object { parent, end, .. } = objects[row];
            parent
                .map(|parent| &mut objects[parent.place()])
                .into_iter()
                .for_each(|parent| parent.end = parent.end.max(end));
        }
        self.out.opaque.sort_unstable();
        if !self.is_scene {
            self.out.member_seeds = self
                .check
                .arena
                .alloc_slice_fill_iter(self.out.guids().into_iter().map(Seed::Member));
        }
    }

    /// `blank` stands for an object's fields until it has some.
    fn lay_siblings(
        &mut self,
        siblings: impl Iterator<Item = Statement<'a>>,
        parent: Option<Row>,
        blank: &'a Header<'a>,
    ) {
        let mut ranks = HashMap::<&str, u32>::default();
        for object in siblings {
            let (row, context) = (Row::at(self.out.objects.len()), self.check.context);
            let prefab = object
                .get(Field::Prefab)
                .map(|node| context.fragment(self.check.document(node, Some(false))?));
            let (base, seed) = match self.declare_id(object, row) {
                Some(Id::Uuid(guid)) => (None, Seed::Fixed(guid)),
                Some(Id::Label(label)) => (None, Seed::Label(label)),
                None => {
                    let stated = object
                        .get(Field::Name)
                        .filter(|node| node.string().is_some())
                        .and_then(|node| self.check.string(node));
                    let name = self
                        .node_name(object)
                        .or(stated)
                        .map(str::trim)
                        .or(prefab
                            .flatten()
                            .map(|prefab| prefab.header(Row::FIRST).name))
                        .unwrap_or_default();
                    (
                        parent,
                        Seed::Name(
                            name,
                            *ranks.entry(name).and_modify(|rank| *rank += 1).or_default(),
                        ),
                    )
                }
            };
            let instance = if self.is_scene || row == Row::FIRST {
                None
            } else {
                Some(InstanceIndex::FIRST)
            };
            let seed = self.check.arena.alloc(seed);
            self.out.objects.push(fragment::Object {
                header: blank,
                seed,
                base,
                parent,
                end: Row::new(row.get() + 1),
                instance,
                first_fill: 0,
            });
            if object.written.is_flawed || matches!(prefab, Some(None)) {
                self.out.opaque.push(row);
                self.out.lacks_ids |= object.written.is_flawed
                    || object.overrides().next().is_some()
                    || !self.is_scene && row == Row::FIRST;
            }
            match prefab.flatten() {
                Some(prefab) => self.lay_instance(object, prefab, blank),
                None => {
                    self.plain.push((row, object));
                    self.lay_siblings(object.children(), Some(row), blank);
                }
            }
        }
    }

    /// An imported object's own name. Copies that a property names alike still differ in it, so their
    /// GUIDs do not go by rank.
    fn node_name(&self, object: Statement<'a>) -> Option<&'a str> {
        self.check
            .context
            .source
            .text
            .imported_name_at(object.node().span().start as usize)
    }

    fn declare_id(&mut self, object: Statement<'a>, row: Row) -> Option<Id<'a>> {
        let node = object.get(Field::Id)?;
        let (text, span) = (self.check.string(node)?, node.span());
        let (id, problems) = (Id::new(text), &mut self.check.problems);
        if text.trim().is_empty() || text.contains('/') {
            problems.add(
                Code::Id,
                span,
                "an `id` is a UUID, or a label that is not empty and has no `/`",
            );
        } else if let Some(&(_, first)) = self.out.ids.get(&id) {
            let code = if first.file == span.file {
                Code::Id
            } else {
                Code::Redeclared
            };
            problems
                .add(code, span, format!("the id `{text}` is taken"))
                .note(first, "by this object");
        } else {
            self.out.ids.insert(id, (Some(row), span));
            return Some(id);
        }
        None
    }

    /// Copies a prefab's members after its instantiator, which is the last row.
    fn lay_instance(
        &mut self,
        instantiator: Statement<'a>,
        prefab: &'a Fragment<'a>,
        blank: &'a Header<'a>,
    ) {
        let (root, number) = (Row::at(self.out.objects.len() - 1), self.pending.len());
        let is_variant = !self.is_scene && root == Row::FIRST;
        let overrides = self.resolve_overrides(instantiator, prefab);
        let removed: Vec<_> = overrides
            .iter()
            .filter(|(_, it)| it.written.role == Role::Remove)
            .map(|&(row, _)| row..prefab.objects[row.place()].end)
            .collect();
        let is_removed = |row: Row| {
            removed[..removed.partition_point(|range| range.start <= row)]
                .last()
                .is_some_and(|range| range.contains(&row))
        };
        if is_variant {
            self.inherit_ids(prefab);
        }
        let first_instance =
            self.lay_nested_instances(instantiator, prefab, is_variant, &is_removed);
        let patches = [(Row::FIRST, instantiator)]
            .into_iter()
            .chain(
                overrides
                    .iter()
                    .copied()
                    .filter(|(_, it)| it.written.role == Role::Patch),
            )
            .collect();
        let removals = overrides
            .iter()
            .filter(|(_, it)| it.written.role == Role::Remove)
            .map(|&(row, it)| (row, it.node().span()))
            .collect();
        self.pending.push(Pending {
            instantiator,
            patches,
            removals,
            instances: first_instance..self.instance_map.len(),
        });
        self.out.placements.push(Placement {
            row: root,
            prefab,
            rows: Vec::new(),
        });

        let shifts = overrides
            .iter()
            .any(|(_, it)| it.written.role == Role::Remove || it.children().next().is_some());
        let mut placement = Placement {
            row: root,
            prefab,
            rows: if shifts { vec![Some(root)] } else { Vec::new() },
        };
        // The patches whose children follow their target's last descendant, innermost last.
        let mut open = vec![(Row::FIRST, instantiator)];
        let mut overrides = overrides.into_iter().peekable();
        for row in (1..=prefab.objects.len()).map(Row::at) {
            while let Some((target, patch)) =
                open.pop_if(|(target, _)| prefab.objects[target.place()].end <= row)
            {
                self.lay_siblings(
                    patch.children(),
                    placement.map(target).or(Some(root)),
                    blank,
                );
            }
            let Some(member) = prefab.objects.get(row.place()) else {
                break;
            };
            let (patch, here) = (
                overrides.next_if(|(target, _)| *target == row),
                Row::at(self.out.objects.len()),
            );
            if shifts {
                placement
                    .rows
                    .push(if is_removed(row) { None } else { Some(here) });
            }
            if shifts && is_removed(row) {
                continue;
            }
            open.extend(patch);
            // A variant's members keep their GUIDs when its root is renamed.
            let (base, seed) = (
                if is_variant { None } else { Some(root) },
                &prefab.member_seeds[row.place()],
            );
            let (parent, instance) = (
                member
                    .parent
                    .and_then(|parent| placement.map(parent))
                    .or(Some(root)),
                self.instance_map
                    [first_instance + member.instance.expect("a member has an instance").place()],
            );
            self.out.objects.push(fragment::Object {
                base,
                seed,
                parent,
                instance,
                end: Row::new(here.get() + 1),
                ..*member
            });
        }
        for (instance, index) in prefab
            .instances
            .iter()
            .zip(&self.instance_map[first_instance..])
            .filter_map(|(instance, index)| Some((instance, (*index)?)))
        {
            self.out.instances[index.place()].row = placement.map(instance.row).unwrap_or(root);
        }
        self.out
            .opaque
            .extend(prefab.opaque.iter().filter_map(|&row| placement.map(row)));
        self.out.is_faulty |= prefab.is_faulty;
        if is_variant {
            let inherited = self
                .out
                .ids
                .values_mut()
                .filter(|(_, span)| span.file != self.out.document);
            inherited.for_each(|(row, _)| *row = row.and_then(|row| placement.map(row)));
        }
        self.out.placements[number] = placement;
    }

    /// Takes over a base's ids, still with the base's rows.
    fn inherit_ids(&mut self, base: &'a Fragment<'a>) {
        self.out.is_variant = true;
        self.out.lacks_ids |= base.lacks_ids;
        for (&id, &inherited) in &base.ids {
            if let Some((_, own)) = self.out.ids.insert(id, inherited) {
                self.check
                    .problems
                    .add(Code::Redeclared, own, "the base has this id already")
                    .note(inherited.1, "on this object");
            }
        }
    }

    /// Numbers the copies of a prefab's instances, and returns where their map starts. A variant's is its own.
    fn lay_nested_instances(
        &mut self,
        instantiator: Statement<'a>,
        prefab: &'a Fragment<'a>,
        is_variant: bool,
        is_removed: &dyn Fn(Row) -> bool,
    ) -> usize {
        let first = self.instance_map.len();
        for instance in &prefab.instances {
            let is_own = instance.outer.is_none();
            if is_own && is_variant || is_removed(instance.row) {
                self.instance_map
                    .push(is_own.then_some(InstanceIndex::FIRST));
                continue;
            }
            let outer = match instance.outer {
                None => (!self.is_scene).then_some(InstanceIndex::FIRST),
                Some(outer) => self.instance_map[first + outer.place()],
            };
            self.instance_map
                .push(Some(InstanceIndex::at(self.out.instances.len())));
            self.out.instances.push(Instance {
                outer,
                site: instance
                    .site
                    .or(instantiator.get(Field::Prefab).map(|node| node.span())),
                parameters: prefab.parameters_of(instance),
                ..*instance
            });
        }
        first
    }
}
