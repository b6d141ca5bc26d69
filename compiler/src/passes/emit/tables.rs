//! Writes each of an entry's tables, but for those of its objects.

use scenebake_core::codec::Bytes;
use scenebake_core::format::v1::{self, StoredGroup, StoredInstance, Stream};
use scenebake_core::format::v3::Tables;
use scenebake_core::index::{InstanceIndex, Row};
use scenebake_core::sorting;

use super::Emitter;
use super::terms::TermNumbers;
use crate::diagnostics::DocumentId;
use crate::model::fragment::{Id, Parameter, Seed};
use crate::model::graph::parameter_order;
use crate::model::numbering::Numbering;
use crate::model::value::Fill;

impl<'a> Emitter<'_, 'a> {
    /// The entry's number for a row of the fragment.
    pub(super) fn row(&self, row: Row) -> u32 {
        self.arrangement.entry_row(row).get()
    }

    /// They are numbered so that a default uses only earlier ones.
    pub(super) fn parameters(&mut self, tables: &mut Tables) {
        let tree = self.tree;
        self.parameter_numbers = vec![0; tree.parameters.len()];
        for (number, index) in (0..).zip(parameter_order(tree).order) {
            let parameter = &tree.parameters[index.place()];
            self.parameter_numbers[index.place()] = number;
            self.default_of = Some(number);
            let mut default = None;
            if let Some(argument) = parameter.default {
                let stream = default.insert(Stream::default());
                self.fill_hole(parameter.ty, 0, Fill::Argument(argument), stream);
            }
            tables.parameters.push(v1::Parameter {
                name: self.string(parameter.name),
                ty: self.ty(parameter.ty),
                default,
            });
        }
        self.default_of = None;
    }

    pub(super) fn resources(&mut self, tables: &mut Tables) {
        self.holder = None;
        for (resource, fills) in &self.tree.resources {
            let mut values = Stream::default();
            self.value(&resource.value, 0, &mut &fills[..], &mut values);
            tables.resources.push(v1::StoredColumn {
                ty: self.ty(resource.ty),
                values,
            });
        }
    }

    /// The instances, their properties, and a group for each prefab. Mixins may give a prefab more parameters, and so
    /// another group.
    pub(super) fn instances(&mut self, tables: &mut Tables) {
        let tree = self.tree;
        let mut groups = Numbering::default();
        let mut parameters_by_group = Vec::new();

        for instance in &tree.instances {
            let row = self.arrangement.entry_row(instance.row);
            let parameters = tree.parameters_of(instance);
            self.holder = Some(row);
            for (parameter, &fill) in parameters.iter().zip(tree.property_fills(instance)) {
                self.paying(&mut tables.properties, |emitter, stream| {
                    emitter.fill_hole(parameter.ty, 0, fill, stream);
                });
            }
            let group = groups.of((instance.prefab, parameters.first().map(std::ptr::from_ref)));
            if group as usize == parameters_by_group.len() {
                parameters_by_group.push(parameters);
            }
            self.coded.instances.push(&StoredInstance {
                row: Some(row.get()),
                outer: instance.outer.map(InstanceIndex::get),
                group,
                properties_end: tables.properties.bytes.0.len() as u32,
            });
        }
        for ((prefab, _), parameters) in groups.items.into_iter().zip(parameters_by_group) {
            tables.groups.push(self.group(prefab, parameters));
        }
    }

    fn group(&mut self, prefab: DocumentId, parameters: &[Parameter<'a>]) -> StoredGroup {
        let mut stored = Vec::with_capacity(parameters.len());
        for parameter in parameters {
            stored.push((self.string(parameter.name), self.ty(parameter.ty)));
        }
        StoredGroup {
            name: self.string(&self.context.catalog[prefab].name),
            prefab: self.prefabs.of(prefab),
            parameters: stored,
        }
    }

    pub(super) fn seeds(&mut self, tables: &mut Tables, seeds: Vec<&Seed<'a>>) {
        let mut numbers = TermNumbers::expecting(seeds.len().min(1 << 12));

        for &seed in seeds {
            let (stored, term) = match seed {
                Seed::Fixed(guid) => (v1::Seed::Fixed(guid), None),
                Seed::Member(term) => (
                    v1::Seed::Member(term.guid),
                    Some(self.term(term, &mut numbers, tables)),
                ),
                Seed::Label(label) => (v1::Seed::Label(self.string(label)), None),
                Seed::Name(name, rank) => (v1::Seed::Name(self.string(name), rank), None),
            };
            self.coded.seeds.push(stored, term);
        }
    }

    pub(super) fn group_properties(&mut self, tables: &mut Tables) {
        for (name, value) in &self.tree.group_properties {
            let mut stream = Stream::default();
            self.value(value, 0, &mut &[][..], &mut stream);
            tables.group_properties.push((self.string(name), stream));
        }
    }

    /// `sorted` has the numbers of their ids.
    pub(super) fn labels(&mut self, tables: &mut Tables, sorted: &[u32]) {
        let ids = &self.tree.ids;
        tables.labels.reserve_exact(sorted.len());
        for &number in sorted {
            if let (Id::Label(label), (Some(row), _)) =
                (ids.all()[number as usize], ids.owners[number as usize])
            {
                tables.labels.push((self.string(label), self.row(row)));
            }
        }
    }

    /// Where `attach` has put a prefab's root, and the parents that it took objects from.
    pub(super) fn moves(&self, tables: &mut Tables) {
        tables.root = self.row(Row::FIRST);
        for &row in self.arrangement.moved.keys() {
            let written_parent = self.tree.object(row).parent;
            tables
                .moved
                .push((self.row(row), written_parent.map(|parent| self.row(parent))));
        }
        sorting::ascending(&mut tables.moved);
    }

    /// What the other steps have numbered. It must come last.
    pub(super) fn numbered(&mut self, tables: &mut Tables) {
        for &list in &self.lists.items {
            let rows = self.tree.list(list).iter().map(|&row| self.row(row));
            tables.lists.push(rows.collect());
        }
        tables.shared = self.shared.items.drain(..).map(Bytes).collect();
        tables.lates = std::mem::take(&mut self.lates.items);
        tables.layouts = std::mem::take(&mut self.layouts.items);
    }
}
