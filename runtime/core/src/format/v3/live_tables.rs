//! Turns stored tables into live ones. Their indices must have been checked.

use super::{OpenField, Tables};
use crate::format as live;
use crate::format::v1::{
    Fill, Hole, Late, Parameter, Seed, StoredColumn, StoredGroup, StoredHeader, StoredInstance,
    Stream, convert_all,
};
use crate::index::{InstanceIndex, Row, StringIndex};

impl Tables {
    /// All but the rows and the batches, which are read on their own.
    pub(crate) fn into_live(self) -> live::Tables {
        let rows = |list: Vec<u32>| list.into_iter().map(Row::new).collect();
        let labels = self.labels.into_iter();
        let moved = self.moved.into_iter();
        let group_properties = self.group_properties.into_iter();
        live::Tables {
            strings: self.strings,
            headers: self.headers.into_iter().map(header).collect(),
            layouts: self.layouts,
            identity: self.identity,
            seeds: self.seeds.into_iter().map(seed).collect(),
            columns: convert_all(self.columns),
            resources: convert_all(self.resources),
            instances: self.instances.into_iter().map(instance).collect(),
            groups: self.groups.into_iter().map(group).collect(),
            properties: self.properties.into(),
            parameters: self.parameters.into_iter().map(parameter).collect(),
            lates: self.lates.into_iter().map(late).collect(),
            lists: self.lists.into_iter().map(rows).collect(),
            labels: labels
                .map(|(text, row)| (StringIndex::new(text), Row::new(row)))
                .collect(),
            shared: self
                .shared
                .into_iter()
                .map(|bytes| live::Stream {
                    bytes: bytes.0,
                    holes: Vec::new(),
                })
                .collect(),
            open_fields: self.open_fields.into_iter().map(open_field).collect(),
            root: Row::new(self.root),
            moved: moved
                .map(|(row, parent)| (Row::new(row), parent.map(Row::new)))
                .collect(),
            group_properties: group_properties
                .map(|(name, value)| (StringIndex::new(name), value.bytes.0))
                .collect(),
        }
    }
}

fn header(stored: StoredHeader) -> live::Header {
    live::Header {
        name: StringIndex::new(stored.name),
        key: StringIndex::new(stored.key),
        tag: StringIndex::new(stored.tag),
        layer: stored.layer,
        active: stored.active,
        persistent: stored.persistent,
        part: stored.part,
        layout: stored.layout,
        transform: stored.transform.into(),
    }
}

fn open_field(stored: OpenField) -> live::OpenField {
    live::OpenField {
        row: Row::new(stored.row),
        field: stored.field,
        value: stored.value.into(),
        fixed: stored.fixed.map(|bytes| bytes.0),
    }
}

fn seed(stored: Seed) -> live::Seed {
    match stored {
        Seed::Fixed(guid) => live::Seed::Fixed(guid),
        Seed::Member(guid) => live::Seed::Member(guid),
        Seed::Label(text) => live::Seed::Label(StringIndex::new(text)),
        Seed::Name(text, rank) => live::Seed::Name(StringIndex::new(text), rank),
    }
}

fn instance(stored: StoredInstance) -> live::EntryInstance {
    live::EntryInstance {
        row: stored.row.map(Row::new),
        outer: stored.outer.map(InstanceIndex::new),
        group: stored.group,
        properties_end: stored.properties_end,
    }
}

fn group(stored: StoredGroup) -> live::EntryGroup {
    let parameters = stored.parameters.into_iter();
    live::EntryGroup {
        name: StringIndex::new(stored.name),
        prefab: stored.prefab,
        parameters: parameters
            .map(|(name, ty)| (StringIndex::new(name), ty))
            .collect(),
    }
}

fn parameter(stored: Parameter) -> live::Parameter {
    live::Parameter {
        name: StringIndex::new(stored.name),
        ty: stored.ty,
        default: stored.default.map(Into::into),
    }
}

fn late(stored: Late) -> live::Late {
    live::Late {
        holder: Row::new(stored.holder),
        search: stored.search.into(),
        text: StringIndex::new(stored.text),
        rule: stored.rule.into(),
        component: StringIndex::new(stored.component),
        optional: stored.optional,
        default_of: stored.default_of,
    }
}

impl From<StoredColumn> for live::EntryColumn {
    fn from(stored: StoredColumn) -> Self {
        Self {
            ty: stored.ty,
            values: stored.values.into(),
        }
    }
}

impl From<Stream> for live::Stream {
    fn from(stored: Stream) -> Self {
        Self {
            bytes: stored.bytes.0,
            holes: convert_all(stored.holes),
        }
    }
}

impl From<Hole> for live::Hole {
    fn from(stored: Hole) -> Self {
        let fill = match stored.fill {
            Fill::Parameter(index) => live::Fill::Parameter(index),
            Fill::Late(index) => live::Fill::Late(index),
            Fill::List(index) => live::Fill::List(index),
            Fill::Shared(index) => live::Fill::Shared(index),
        };
        Self {
            offset: stored.offset,
            ty: stored.ty,
            fill,
        }
    }
}
