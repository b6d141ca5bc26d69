//! Turns a fragment without errors into an entry's tables. Nothing in them depends on the rest of the pack.

mod values;

use std::hash::Hash;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::codec::Bytes;
use scenebake_core::format::v1::{
    self, Late, Look, StoredColumn, StoredGroup, StoredInstance, Stream, Tables,
};
use scenebake_core::format::{self, NONE, RowWriter};
use scenebake_core::index::Row;

use crate::diagnostics::DocumentId;
use crate::diagnostics::{Code, Problems, Span};
use crate::model::fragment::{Fragment, Header, Seed};
use crate::model::value::{Fill, ListIndex, Target};
use crate::passes::attach::{Arrangement, EntryRow};
use crate::passes::context::Context;

/// An entry, with what its own numbers for types and prefabs stand for.
#[derive(Default)]
pub struct Emitted {
    pub block: Vec<u8>,
    pub types: Vec<TypeIndex>,
    pub components: Vec<TypeIndex>,
    pub prefabs: Vec<DocumentId>,
}

/// Numbers things in order of first use.
struct Numbering<T> {
    numbers: HashMap<T, u32>,
    items: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self {
            numbers: HashMap::default(),
            items: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn of(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

struct Emitter<'e, 'a> {
    context: &'e Context<'a>,
    tree: &'e Fragment<'a>,
    arrangement: &'e Arrangement,
    problems: &'e mut Problems,
    strings: Numbering<&'a str>,
    /// Strings that were written lately, by address: instances repeat their prefab's, and then need no hashing.
    recent_strings: [(&'a str, u32); 64],
    types: Numbering<TypeIndex>,
    columns: Numbering<TypeIndex>,
    layouts: Numbering<Vec<u32>>,
    prefabs: Numbering<DocumentId>,
    lists: Numbering<ListIndex>,
    lates: Numbering<Late>,
    /// For each late path from a key, its first holder.
    key_holders: HashMap<u32, u32>,
    /// The entry's number for each of the fragment's parameters.
    parameters: Vec<u32>,
    /// The place that references count from, unless the value is a default, which has no one holder.
    holder: Option<u32>,
    default_of: Option<u32>,
    /// For each map being written: its keys so far, and where the current one starts.
    maps: Vec<(foldhash::HashSet<Vec<u8>>, usize)>,
}

/// `None` after an error.
pub fn emit<'a>(
    context: &Context<'a>,
    tree: &Fragment<'a>,
    problems: &mut Problems,
) -> Option<Emitted> {
    let arrangement = &Arrangement::of(tree, problems);
    let limit = context.config.limits.decompressed_size.min(u32::MAX.into());
    let too_large = |problems: &mut Problems| {
        let message = format!(
            "this document expands to more than the `decompressed_size` limit of {limit} bytes"
        );
        problems.add(
            Code::Limit,
            Span {
                file: tree.document,
                start: 0,
                end: 0,
            },
            message,
        );
        None
    };
    if expanded_size(tree) > limit {
        return too_large(problems);
    }
    let (strings, types, columns, layouts, prefabs, lists, lates, key_holders, parameters, maps) =
        Default::default();
    let (holder, default_of) = (None, None);
    let mut emitter = Emitter {
        context,
        tree,
        arrangement,
        problems,
        strings,
        recent_strings: [("", 0); 64],
        types,
        columns,
        layouts,
        prefabs,
        lists,
        lates,
        key_holders,
        parameters,
        holder,
        default_of,
        maps,
    };
    emitter.strings.numbers.reserve(tree.ids.len());
    emitter.strings.of("");
    let mut tables = Tables {
        identity: tree.identity,
        ..Tables::default()
    };
    let values = || {
        emitter.parameters(&mut tables);
        emitter.objects(&mut tables);
        emitter.instances(&mut tables);
    };
    let ((), (derivations, seeds, labels)) = rayon::join(values, || identities(tree, arrangement));
    tables.derivations = derivations;
    emitter.rest(&mut tables, seeds, labels);
    let (types, components, prefabs) = (
        emitter.types.items,
        emitter.columns.items,
        emitter.prefabs.items,
    );
    let bytes = scenebake_core::codec::encode(&tables);
    drop(tables);
    if bytes.len() as u64 > limit {
        return too_large(problems);
    }
    (!problems.has_errors()).then(|| Emitted {
        block: format::compress(&bytes),
        types,
        components,
        prefabs,
    })
}

/// The part of an entry that needs no strings, so that another thread can do it: derivations, seeds and sorted labels.
fn identities<'a>(
    tree: &Fragment<'a>,
    arrangement: &Arrangement,
) -> (Bytes, Vec<&'a Seed<'a>>, Vec<(&'a str, u32)>) {
    let mut seeds = Numbering::default();
    let objects = EntryRow::all(tree.objects.len())
        .map(|place| &tree.objects[arrangement.row_at(place).place()]);
    let derivations = format::derivations(objects.map(|object| {
        (
            object
                .base
                .map_or(NONE, |base| arrangement.entry_row(base).get()),
            seeds.of(object.seed),
        )
    }));
    let mut labels: Vec<_> = tree
        .labels()
        .map(|(label, row, _)| (label, arrangement.entry_row(row).get()))
        .collect();
    labels.sort_unstable();
    (derivations, seeds.items, labels)
}

/// At least what a spawn decodes: arguments, strings and lists count each time that they are used.
fn expanded_size(tree: &Fragment<'_>) -> u64 {
    let size = |fill: &Fill<'_>, arguments: &[u64]| match *fill {
        Fill::Argument(index) => arguments[index.place()],
        Fill::Reference {
            target: Target::List(list),
            ..
        } => 5 * tree.lists[list.place()].len() as u64,
        _ => 0,
    };
    // An argument holds only earlier ones.
    let mut arguments = Vec::with_capacity(tree.arguments.len());
    for &argument in &tree.arguments {
        arguments.push(
            tree.fills_of(argument)
                .iter()
                .fold(argument.value.size, |sum, fill| {
                    sum.saturating_add(size(fill, &arguments))
                }),
        );
    }
    let fills = tree.fills.iter().map(|&fill| {
        size(
            &tree.argument_of(fill).map_or(fill, Fill::Argument),
            &arguments,
        )
    });
    fills
        .chain(tree.objects.iter().map(|object| object.header.size))
        .fold(0, u64::saturating_add)
}

impl<'a> Emitter<'_, 'a> {
    fn ty(&mut self, ty: TypeIndex) -> u32 {
        self.types.of(self.context.types.canonical(ty))
    }

    fn parameters(&mut self, tables: &mut Tables) {
        let (tree, order) = (self.tree, self.tree.parameter_order().0);
        self.parameters = vec![0; order.len()];
        for (number, index) in (0..).zip(order) {
            let parameter = &tree.parameters[index.place()];
            (self.parameters[index.place()], self.default_of) = (number, Some(number));
            let default = parameter.default.map(|default| {
                let mut stream = Stream::default();
                self.fill_hole(parameter.ty, 0, Fill::Argument(default), &mut stream);
                stream
            });
            tables.parameters.push(v1::Parameter {
                name: self.strings.of(parameter.name),
                ty: self.ty(parameter.ty),
                default,
            });
        }
        self.default_of = None;
    }

    fn objects(&mut self, tables: &mut Tables) {
        let tree = self.tree;
        let mut rows = RowWriter::default();
        // Copies that no patch touched share their fields, so an address finds their look.
        let mut looks = HashMap::<*const Header<'_>, u32>::default();
        for place in 0..tree.objects.len() as u32 {
            let row = self.arrangement.row_at(EntryRow::new(place));
            let (object, moved) = (
                &tree.objects[row.place()],
                self.arrangement.moved.get(&row).copied(),
            );
            let is_shared = moved.is_none() && object.header.span.file != tree.document;
            let look = is_shared
                .then(|| looks.get(&std::ptr::from_ref(object.header)).copied())
                .flatten()
                .unwrap_or_else(|| {
                    let (look, number) = (self.look(object.header), tables.looks.len() as u32);
                    tables.looks.push(moved.map_or(look, |it| Look {
                        transform: it.transform.into(),
                        persistent: it.persistent,
                        ..look
                    }));
                    looks.extend(is_shared.then_some((std::ptr::from_ref(object.header), number)));
                    number
                });
            let parent = moved
                .map_or(object.parent, |moved| moved.parent)
                .map_or(NONE, |parent| self.arrangement.entry_row(parent).get());
            rows.push(format::Row {
                parent,
                look,
                instance: object.instance.map_or(NONE, |it| it.get()),
            });

            tables
                .columns
                .resize_with(self.columns.items.len(), StoredColumn::default);
            let (layout, mut fills) = (
                tables.looks[look as usize].layout as usize,
                &tree.fills[object.first_fill as usize..],
            );
            self.holder = Some(place);
            for (position, component) in object.header.components.iter().enumerate() {
                let column = self.layouts.items[layout][position];
                self.value(
                    &component.value,
                    0,
                    &mut fills,
                    &mut tables.columns[column as usize].values,
                );
            }
        }
        (tables.row_count, tables.rows) = rows.finish();
        for (column, ty) in tables.columns.iter_mut().zip(self.columns.items.clone()) {
            column.ty = self.ty(ty);
        }
    }

    fn look(&mut self, fields: &Header<'a>) -> Look {
        let layout = self.layouts.of(fields
            .components
            .iter()
            .map(|component| self.columns.of(component.ty))
            .collect());
        let [name, key, tag] = [fields.name, fields.key, fields.tag].map(|text| {
            if text.is_empty() {
                0
            } else {
                self.strings.of(text)
            }
        });
        let Header {
            layer,
            inactive,
            persistent,
            part,
            transform,
            ..
        } = *fields;
        Look {
            name,
            key,
            tag,
            layer,
            active: !inactive,
            persistent,
            part,
            layout,
            transform: transform.into(),
        }
    }

    fn instances(&mut self, tables: &mut Tables) {
        let (tree, context, mut groups) = (self.tree, self.context, Numbering::default());
        let mut parameters_by_group = Vec::new();
        for instance in &tree.instances {
            let row = self.arrangement.entry_row(instance.row).get();
            self.holder = Some(row);
            for (parameter, &fill) in tree
                .parameters_of(instance)
                .iter()
                .zip(&tree.fills[instance.first_fill as usize..])
            {
                self.fill_hole(parameter.ty, 0, fill, &mut tables.properties);
            }
            let (outer, properties_end) = (
                instance.outer.map(|it| it.get()),
                tables.properties.bytes.0.len() as u32,
            );
            let group = groups.of(instance.prefab);
            if group as usize == parameters_by_group.len() {
                parameters_by_group.push(tree.parameters_of(instance));
            }
            tables.instances.push(StoredInstance {
                row: Some(row),
                outer,
                group,
                properties_end,
            });
        }
        for (prefab, parameters) in groups.items.into_iter().zip(parameters_by_group) {
            let parameters = parameters
                .iter()
                .map(|it| (self.strings.of(it.name), self.ty(it.ty)))
                .collect();
            tables.groups.push(StoredGroup {
                name: self.strings.of(&context.catalog[prefab].name),
                prefab: self.prefabs.of(prefab),
                parameters,
            });
        }
    }

    fn rest(&mut self, tables: &mut Tables, seeds: Vec<&Seed<'a>>, labels: Vec<(&'a str, u32)>) {
        let stored = |seed: &Seed<'a>| match *seed {
            Seed::Fixed(guid) => v1::Seed::Fixed(guid),
            Seed::Member(guid) => v1::Seed::Member(guid),
            Seed::Label(label) => v1::Seed::Label(self.strings.of(label)),
            Seed::Name(name, rank) => v1::Seed::Name(self.strings.of(name), rank),
        };
        tables.seeds = seeds.into_iter().map(stored).collect();
        let tree = self.tree;
        for (name, value) in &tree.group_properties {
            let mut stream = Stream::default();
            self.value(value, 0, &mut &[][..], &mut stream);
            tables
                .group_properties
                .push((self.strings.of(name), stream));
        }
        tables.labels = labels
            .into_iter()
            .map(|(label, row)| (self.strings.of(label), row))
            .collect();
        let place = |row: Row| self.arrangement.entry_row(row).get();
        if !self.context.catalog[tree.document].is_scene {
            let parent = |row: Row| tree.objects[row.place()].parent.map(place);
            (tables.root, tables.moved) = (
                place(Row::FIRST),
                self.arrangement
                    .moved
                    .keys()
                    .map(|&row| (place(row), parent(row)))
                    .collect(),
            );
            tables.moved.sort_unstable();
        }
        tables.lists = self
            .lists
            .items
            .iter()
            .map(|&list| {
                tree.lists[list.place()]
                    .iter()
                    .map(|&row| place(row))
                    .collect()
            })
            .collect();
        tables.lates = std::mem::take(&mut self.lates.items);
        tables.layouts = std::mem::take(&mut self.layouts.items);
        tables.strings = self.strings.items.iter().map(|&text| text.into()).collect();
    }
}
