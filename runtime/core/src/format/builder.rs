//! Writes an entry's tables row by row: for a save, and for what is loaded from one.

use std::sync::Arc;

use foldhash::HashMap;

use super::v3::{DerivationWriter, NONE, RowWriter, StoredRow, Tables};
use super::{Entry, EntryInstance, Header, Seed, v1};
use crate::Guid;
use crate::index::{InstanceIndex, Row, StringIndex};

/// Tables in the making. All their rows are loose.
pub struct TablesBuilder {
    tables: Tables,
    strings: HashMap<Arc<str>, StringIndex>,
    layouts: HashMap<Vec<u32>, u32>,
    /// The columns of the next object's components.
    next_layout: Vec<u32>,
    rows: RowWriter,
    derivations: DerivationWriter,
}

/// A scene's entry whose rows are being copied, with the numbers that its items have got so far.
pub struct RowSource<'a> {
    entry: &'a Entry,
    /// By row: the base and the seed of its GUID.
    derivations: Vec<(Option<Row>, u32)>,
    strings: Vec<u32>,
    headers: Vec<u32>,
    seeds: Vec<u32>,
}

impl<'a> RowSource<'a> {
    /// One of which nothing has been copied.
    pub fn new(entry: &'a Entry) -> Self {
        Self {
            entry,
            derivations: entry.derivations.by_row(entry.stored_order()),
            strings: vec![NONE; entry.tables.strings.len()],
            headers: vec![NONE; entry.tables.headers.len()],
            seeds: vec![NONE; entry.tables.seeds.len()],
        }
    }
}

/// Where a copied row goes.
pub struct CopiedRow {
    /// The number of its layout.
    pub layout: u32,
    /// Its parent.
    pub parent: Option<Row>,
    /// The instance that it is a member of.
    pub member_of: Option<InstanceIndex>,
}

impl Default for TablesBuilder {
    fn default() -> Self {
        let mut builder = Self {
            tables: Tables::default(),
            strings: HashMap::default(),
            layouts: HashMap::default(),
            next_layout: Vec::new(),
            rows: RowWriter::default(),
            derivations: DerivationWriter::default(),
        };
        // The format wants the empty string first.
        builder.tables.strings.push(Arc::default());
        builder
    }
}

impl TablesBuilder {
    /// Says which document's rows can be copied without spelling out their GUIDs.
    pub fn set_identity(&mut self, identity: Guid) {
        self.tables.identity = identity;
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

    /// The number of the layout that has the values claimed since the last object or layout.
    pub fn take_layout(&mut self) -> u32 {
        let known = self.layouts.get(&self.next_layout).copied();
        let layout = known.unwrap_or_else(|| {
            let number = self.tables.layouts.len() as u32;
            self.tables.layouts.push(self.next_layout.clone());
            self.layouts.insert(self.next_layout.clone(), number);
            number
        });
        self.next_layout.clear();
        layout
    }

    /// Adds an object with the values claimed since the last one. Its header's layout is ignored.
    pub fn add_object(
        &mut self,
        header: &Header,
        guid: Guid,
        parent: Option<Row>,
        member_of: Option<InstanceIndex>,
    ) {
        let layout = self.take_layout();
        let header = self.add_header(&Header { layout, ..*header });
        let seed = self.add_seed(v1::Seed::Fixed(guid));
        self.add_row(header, (NONE, seed), parent, member_of);
    }

    /// Adds an object that has the own fields and the GUID of a scene's row. `copy_of` says which
    /// row another one of that scene is here, if any.
    #[inline]
    pub fn copy_row(
        &mut self,
        source: &mut RowSource<'_>,
        row: Row,
        to: CopiedRow,
        copy_of: impl Fn(Row) -> Option<Row>,
    ) {
        let entry = source.entry;
        let number = entry.header_number(row);
        if source.headers[number] == NONE {
            let header = &entry.tables.headers[number];
            let header = Header {
                name: self.copy_string(source, header.name),
                key: self.copy_string(source, header.key),
                tag: self.copy_string(source, header.tag),
                layout: to.layout,
                ..*header
            };
            source.headers[number] = self.add_header(&header);
        }

        let (base, seed) = source.derivations[row.place()];
        let base = match base {
            Some(base) => copy_of(base).map(Row::get),
            None => (entry.tables.identity == self.tables.identity).then_some(NONE),
        };
        let derivation = match base {
            Some(base) => (base, self.copy_seed(source, seed as usize)),
            None => (NONE, self.add_seed(v1::Seed::Fixed(entry.guid(row, None)))),
        };
        self.add_row(source.headers[number], derivation, to.parent, to.member_of);
    }

    /// A source has each of its strings once, so they are not looked up.
    #[inline]
    fn copy_string(&mut self, source: &mut RowSource<'_>, index: StringIndex) -> StringIndex {
        let copy = &mut source.strings[index.place()];
        if *copy == NONE && index == StringIndex::FIRST {
            *copy = 0;
        } else if *copy == NONE {
            *copy = self.tables.strings.len() as u32;
            self.tables.strings.push(source.entry.text(index).clone());
        }
        StringIndex::new(*copy)
    }

    #[inline]
    fn copy_seed(&mut self, source: &mut RowSource<'_>, number: usize) -> u32 {
        if source.seeds[number] == NONE {
            let seed = match source.entry.tables.seeds[number] {
                Seed::Fixed(guid) => v1::Seed::Fixed(guid),
                Seed::Member(guid) => v1::Seed::Member(guid),
                Seed::Label(text) => v1::Seed::Label(self.copy_string(source, text).get()),
                Seed::Name(text, rank) => {
                    v1::Seed::Name(self.copy_string(source, text).get(), rank)
                }
            };
            source.seeds[number] = self.add_seed(seed);
        }
        source.seeds[number]
    }

    fn add_seed(&mut self, seed: v1::Seed) -> u32 {
        self.tables.seeds.push(seed);
        self.tables.seeds.len() as u32 - 1
    }

    fn add_header(&mut self, header: &Header) -> u32 {
        self.tables.headers.push(v1::StoredHeader {
            name: header.name.get(),
            key: header.key.get(),
            tag: header.tag.get(),
            layer: header.layer,
            active: header.active,
            persistent: header.persistent,
            part: header.part,
            layout: header.layout,
            transform: header.transform.into(),
        });
        self.tables.headers.len() as u32 - 1
    }

    #[inline]
    fn add_row(
        &mut self,
        header: u32,
        (base, seed): (u32, u32),
        parent: Option<Row>,
        member_of: Option<InstanceIndex>,
    ) {
        self.derivations.push_at(self.tables.row_count, base, seed);
        self.tables.row_count += 1;
        self.rows.push(StoredRow {
            parent: parent.map_or(NONE, Row::get),
            header,
            instance: member_of.map_or(NONE, InstanceIndex::get),
        });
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
        let (_, rows) = self.rows.finish();
        Tables {
            rows,
            derivations: self.derivations.finish(),
            ..self.tables
        }
    }
}
