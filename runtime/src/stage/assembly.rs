//! Builds an entry's tables at run time, object by object: for a save, and for what is loaded from one.

use std::sync::Arc;

use foldhash::HashMap;

use crate::registry::Registration;
use crate::{AnyComponent, Error, Guid, Writer};
use scenebake_core::codec::WriteLinks;
use scenebake_core::format::{Look, NONE, Row, RowWriter, Seed, StoredColumn, Tables};

pub(super) struct Assembly {
    pub tables: Tables,
    /// The type of each column.
    pub types: Vec<&'static Registration>,
    strings: HashMap<Arc<str>, u32>,
    layouts: HashMap<Vec<u32>, u32>,
    /// The columns of the next object's components.
    layout: Vec<u32>,
    rows: RowWriter,
}

impl Assembly {
    pub fn new() -> Self {
        let (tables, types, strings, layouts, layout, rows) = Default::default();
        let mut assembly = Self {
            tables,
            types,
            strings,
            layouts,
            layout,
            rows,
        };
        assembly.string("");
        assembly
    }

    pub fn string(&mut self, text: &str) -> u32 {
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        let (text, index) = (Arc::<str>::from(text), self.tables.strings.len() as u32);
        self.tables.strings.push(text.clone());
        self.strings.insert(text, index);
        index
    }

    /// Gives the next object a component, if `write` says that it wrote one.
    pub fn component(
        &mut self,
        component: &'static Registration,
        links: &mut dyn WriteLinks,
        write: impl FnOnce(&mut Writer<'_>) -> bool,
    ) -> Result<(), Error> {
        let column = self
            .types
            .iter()
            .position(|&ty| ty == component)
            .unwrap_or_else(|| {
                self.tables.columns.push(StoredColumn {
                    ty: self.types.len() as u32,
                    ..StoredColumn::default()
                });
                self.types.push(component);
                self.types.len() - 1
            });
        let mut writer = Writer::new(&mut self.tables.columns[column].values.bytes.0, links);
        if write(&mut writer) {
            self.layout.push(column as u32);
            writer.finish()?;
        }
        Ok(())
    }

    pub fn copy_component(
        &mut self,
        component: &dyn AnyComponent,
        links: &mut dyn WriteLinks,
    ) -> Result<(), Error> {
        self.component(component.component_type(), links, |writer| {
            component.write_erased(writer);
            true
        })
    }

    /// Adds an object with the components given since the last one.
    pub fn object(&mut self, look: Look, guid: Guid, parent: u32, instance: u32) {
        let layout = *self
            .layouts
            .entry(std::mem::take(&mut self.layout))
            .or_insert_with_key(|layout| {
                self.tables.layouts.push(layout.clone());
                self.tables.layouts.len() as u32 - 1
            });
        let row = self.tables.looks.len() as u32;
        self.tables.looks.push(Look { layout, ..look });
        self.tables.seeds.push(Seed::Fixed(guid));
        self.rows.push(Row {
            parent,
            look: row,
            instance,
        });
    }

    pub fn finish(mut self) -> (Tables, Vec<&'static Registration>) {
        (self.tables.row_count, self.tables.rows) = self.rows.finish();
        self.tables.derivations =
            scenebake_core::format::derivations((0..self.tables.row_count).map(|row| (NONE, row)));
        (self.tables, self.types)
    }
}
