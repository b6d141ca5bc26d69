//! Writes an entry's tables from live values, object by object: for a save, and for what is loaded
//! from one.

use std::sync::Arc;

use foldhash::HashMap;

use super::v3::{NONE, RowWriter, StoredRow, Tables, derivations};
use super::{EntryInstance, Header, v1};
use crate::Guid;
use crate::index::{InstanceIndex, Row, StringIndex};

/// Tables in the making. Each object has a header of its own and a fixed GUID.
pub struct TablesBuilder {
    tables: Tables,
    strings: HashMap<Arc<str>, StringIndex>,
    layouts: HashMap<Vec<u32>, u32>,
    /// The columns of the next object's components.
    next_layout: Vec<u32>,
    rows: RowWriter,
}

impl Default for TablesBuilder {
    fn default() -> Self {
        let mut builder = Self {
            tables: Tables::default(),
            strings: HashMap::default(),
            layouts: HashMap::default(),
            next_layout: Vec::new(),
            rows: RowWriter::default(),
        };
        // The format wants the empty string first.
        builder.tables.strings.push(Arc::default());
        builder
    }
}

impl TablesBuilder {
    /// Makes room for so many more objects.
    pub fn reserve(&mut self, objects: usize) {
        self.tables.looks.reserve_exact(objects);
        self.tables.seeds.reserve_exact(objects);
    }

    /// Adds a string, unless it is there.
    pub fn string(&mut self, text: &str) -> StringIndex {
        // Most keys and tags are empty.
        if text.is_empty() {
            return StringIndex::FIRST;
        }
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        let index = StringIndex::at(self.tables.strings.len());
        let text = Arc::<str>::from(text);
        self.tables.strings.push(text.clone());
        self.strings.insert(text, index);
        index
    }

    /// A string that was added.
    pub fn text(&self, index: StringIndex) -> &Arc<str> {
        &self.tables.strings[index.place()]
    }

    /// Adds a column, whose type number is its own number.
    pub fn add_column(&mut self) -> usize {
        let column = self.tables.columns.len();
        self.tables.columns.push(v1::StoredColumn {
            ty: column as u32,
            values: v1::Stream::default(),
        });
        column
    }

    /// A column's encoded values, to append to.
    pub fn column_bytes(&mut self, column: usize) -> &mut Vec<u8> {
        &mut self.tables.columns[column].values.bytes.0
    }

    /// Gives the next object the value that was just appended to a column.
    pub fn claim_value(&mut self, column: usize) {
        self.next_layout.push(column as u32);
    }

    /// Adds an object with the values claimed since the last one. Its header's layout is ignored.
    pub fn add_object(
        &mut self,
        header: &Header,
        guid: Guid,
        parent: Option<Row>,
        member_of: Option<InstanceIndex>,
    ) {
        let layout = self
            .layouts
            .get(&self.next_layout)
            .copied()
            .unwrap_or_else(|| {
                let number = self.tables.layouts.len() as u32;
                self.tables.layouts.push(self.next_layout.clone());
                self.layouts.insert(self.next_layout.clone(), number);
                number
            });
        self.next_layout.clear();
        self.rows.push(StoredRow {
            parent: parent.map_or(NONE, Row::get),
            look: self.tables.looks.len() as u32,
            instance: member_of.map_or(NONE, InstanceIndex::get),
        });
        self.tables.looks.push(v1::Look {
            name: header.name.get(),
            key: header.key.get(),
            tag: header.tag.get(),
            layer: header.layer,
            active: header.active,
            persistent: header.persistent,
            part: header.part,
            layout,
            transform: header.transform.into(),
        });
        self.tables.seeds.push(v1::Seed::Fixed(guid));
    }

    /// Adds a prefab that is instanced, and returns the group's number.
    pub fn add_group(&mut self, name: StringIndex, prefab: u32) -> u32 {
        self.tables.groups.push(v1::StoredGroup {
            name: name.get(),
            prefab,
            parameters: Vec::new(),
        });
        self.tables.groups.len() as u32 - 1
    }

    /// Adds an instance. Its outer one must be there.
    pub fn add_instance(&mut self, instance: EntryInstance) -> InstanceIndex {
        let index = InstanceIndex::at(self.tables.instances.len());
        debug_assert!(instance.outer < Some(index));
        self.tables.instances.push(v1::StoredInstance {
            row: instance.row.map(Row::get),
            outer: instance.outer.map(InstanceIndex::get),
            group: instance.group,
            properties_end: instance.properties_end,
        });
        index
    }

    /// Says which object is an instance's root.
    pub fn set_instantiator(&mut self, instance: InstanceIndex, row: Row) {
        self.tables.instances[instance.place()].row = Some(row.get());
    }

    /// The tables, as they are stored.
    pub fn finish(self) -> Tables {
        let (row_count, rows) = self.rows.finish();
        Tables {
            row_count,
            rows,
            derivations: derivations((0..row_count).map(|row| (NONE, row))),
            ..self.tables
        }
    }
}
