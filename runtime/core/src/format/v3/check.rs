//! Checks every index in stored tables once, so that the live ones can be indexed freely.

use super::{OpenField, Tables};
use crate::format::v1::{Fill, Seed, Stream};

impl Tables {
    /// Whether every index is in range, in an entry that names so many types and prefabs.
    pub(crate) fn indices_fit(&self, types: usize, prefabs: usize) -> bool {
        let bounds = Bounds {
            tables: self,
            types,
            prefabs,
        };
        bounds.objects_fit()
            && bounds.columns_fit()
            && bounds.instances_fit()
            && bounds.groups_fit()
            && bounds.fills_fit()
            && bounds.rows_fit()
            && bounds.open_fields_fit()
    }
}

struct Bounds<'a> {
    tables: &'a Tables,
    types: usize,
    prefabs: usize,
}

fn below(index: u32, count: usize) -> bool {
    (index as usize) < count
}

impl Bounds<'_> {
    fn is_string(&self, index: u32) -> bool {
        below(index, self.tables.strings.len())
    }

    fn is_type(&self, index: u32) -> bool {
        below(index, self.types)
    }

    fn is_row(&self, index: u32) -> bool {
        index < self.tables.row_count
    }

    /// The stream's holes may name the first `parameters` parameters.
    fn stream_fits(&self, stream: &Stream, parameters: usize) -> bool {
        let fill_fits = |fill| match fill {
            Fill::Parameter(index) => below(index, parameters),
            Fill::Late(index) => below(index, self.tables.lates.len()),
            Fill::List(index) => below(index, self.tables.lists.len()),
            Fill::Shared(index) => below(index, self.tables.shared.len()),
        };
        stream.holes.is_sorted_by(|a, b| a.offset < b.offset)
            && stream.holes.iter().all(|hole| {
                fill_fits(hole.fill)
                    && self.is_type(hole.ty)
                    && below(hole.offset, stream.bytes.0.len())
            })
    }

    fn objects_fit(&self) -> bool {
        let tables = self.tables;
        let headers_fit = tables.headers.iter().all(|header| {
            self.is_string(header.name.max(header.key).max(header.tag))
                && below(header.layout, tables.layouts.len())
        });
        let seeds_fit = tables.seeds.iter().all(|seed| match *seed {
            Seed::Label(text) | Seed::Name(text, _) => self.is_string(text),
            Seed::Fixed(_) | Seed::Member(_) => true,
        });
        tables.strings.first().is_some_and(|first| first.is_empty()) && headers_fit && seeds_fit
    }

    fn columns_fit(&self) -> bool {
        let tables = self.tables;
        let mut used = tables.layouts.iter().flatten();
        used.all(|&column| below(column, tables.columns.len()))
            && tables
                .columns
                .iter()
                .chain(&tables.resources)
                .all(|column| {
                    self.is_type(column.ty)
                        && self.stream_fits(&column.values, tables.parameters.len())
                })
    }

    fn instances_fit(&self) -> bool {
        let tables = self.tables;
        let instances = &tables.instances;
        // An outer instance comes earlier, which rules out cycles.
        let links_fit = instances.iter().enumerate().all(|(index, instance)| {
            instance.row.is_none_or(|row| self.is_row(row))
                && instance.outer.is_none_or(|outer| below(outer, index))
                && below(instance.group, tables.groups.len())
        });
        let end = tables.properties.bytes.0.len();
        links_fit
            && instances.is_sorted_by_key(|instance| instance.properties_end)
            && instances
                .last()
                .is_none_or(|last| last.properties_end as usize == end)
            && self.stream_fits(&tables.properties, tables.parameters.len())
    }

    fn groups_fit(&self) -> bool {
        let groups_fit = self.tables.groups.iter().all(|group| {
            let mut parameters = group.parameters.iter();
            self.is_string(group.name)
                && below(group.prefab, self.prefabs)
                && parameters.all(|&(name, ty)| self.is_string(name) && self.is_type(ty))
        });
        let mut properties = self.tables.group_properties.iter();
        groups_fit
            && properties.all(|(name, value)| self.is_string(*name) && value.holes.is_empty())
    }

    fn fills_fit(&self) -> bool {
        let tables = self.tables;
        // A default names earlier parameters only, which rules out cycles.
        let parameters_fit = tables
            .parameters
            .iter()
            .enumerate()
            .all(|(index, parameter)| {
                let default = parameter.default.as_ref();
                self.is_string(parameter.name)
                    && self.is_type(parameter.ty)
                    && default.is_none_or(|default| self.stream_fits(default, index))
            });
        let lates_fit = tables.lates.iter().all(|late| {
            self.is_row(late.holder)
                && self.is_string(late.text.max(late.component))
                && late
                    .default_of
                    .is_none_or(|parameter| below(parameter, tables.parameters.len()))
        });
        parameters_fit && lates_fit && tables.lists.iter().flatten().all(|&row| self.is_row(row))
    }

    fn open_fields_fit(&self) -> bool {
        let parameters = self.tables.parameters.len();
        let fits =
            |open: &OpenField| self.is_row(open.row) && self.stream_fits(&open.value, parameters);
        let all = &self.tables.open_fields;
        all.is_sorted_by_key(|open| open.row) && all.iter().all(fits)
    }

    fn rows_fit(&self) -> bool {
        let Tables {
            labels,
            root,
            moved,
            ..
        } = self.tables;
        // An empty scene has the root 0.
        (*root == 0 || self.is_row(*root))
            && labels
                .iter()
                .all(|&(text, row)| self.is_string(text) && self.is_row(row))
            && moved.is_sorted_by(|(a, _), (b, _)| a < b)
            && moved.iter().all(|&(row, parent)| {
                self.is_row(row) && parent.is_none_or(|parent| self.is_row(parent))
            })
    }
}
