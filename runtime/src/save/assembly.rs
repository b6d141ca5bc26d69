//! Writes components of the game's types into an entry's tables.

use scenebake_core::codec::WriteLinks;
use scenebake_core::format::{TablesBuilder, v3};

use crate::registry::Registration;
use crate::{AnyComponent, Error, Writer};

/// Tables in the making, with a column for each component type that was written.
#[derive(Default)]
pub(super) struct Assembly {
    pub tables: TablesBuilder,
    /// The type of each column.
    types: Vec<&'static Registration>,
}

impl Assembly {
    /// Gives the next object a component, if `write` says that it wrote one.
    pub fn component(
        &mut self,
        component: &'static Registration,
        links: &mut dyn WriteLinks,
        write: impl FnOnce(&mut Writer<'_>) -> bool,
    ) -> Result<(), Error> {
        let column = self.column_of(component);
        let mut writer = Writer::new(self.tables.column_bytes(column), links);
        if write(&mut writer) {
            writer.finish()?;
            self.tables.claim_value(column);
        }
        Ok(())
    }

    /// Gives the next object a copy of a component.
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

    /// Gives the next object a component that has been written.
    pub fn add_encoded(&mut self, component: &'static Registration, bytes: &[u8]) {
        let column = self.column_of(component);
        self.tables.column_bytes(column).extend_from_slice(bytes);
        self.tables.claim_value(column);
    }

    pub fn column_of(&mut self, component: &'static Registration) -> usize {
        if let Some(column) = self.types.iter().position(|&ty| ty == component) {
            return column;
        }
        self.types.push(component);
        self.tables.add_column()
    }

    /// The tables, and the type of each column.
    pub fn finish(self) -> (v3::Tables, Vec<&'static Registration>) {
        (self.tables.finish(), self.types)
    }
}
