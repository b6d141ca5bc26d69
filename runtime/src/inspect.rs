//! Packs and saves as plain data, read by their own schema, for tools.

use std::cell::RefCell;

use crate::{
    Error, Guid, ObjectHandle, Pack, PrefabRef, ReadError, Reader, Save, Transform, TypeIndex,
    Value,
};
use scenebake_core::codec::{Lookup, PrefabName, encode};
use scenebake_core::format::{Entry, Fill, Fills, Hole, NONE, Stream};
use scenebake_core::value::Dynamic;

/// The objects of an entry or a save.
///
/// In its values, a reference is a one-field struct: `object` (an index), `guid`, `prefab`, `late` or `param`.
#[derive(Default)]
pub struct Contents {
    /// The document's `id`.
    pub id: Option<Guid>,
    /// The names of a scene's layers, or of a save's scenes.
    pub layers: Vec<String>,
    /// A prefab's group properties.
    pub group_properties: Vec<(String, Value)>,
    /// In scene order.
    pub objects: Vec<Object>,
}

/// One object.
#[allow(missing_docs, reason = "the fields are those of a document's object")]
pub struct Object {
    pub guid: Guid,
    pub name: String,
    pub parent: Option<u32>,
    pub key: String,
    pub tag: String,
    pub layer: i32,
    pub active: bool,
    pub part: bool,
    pub persistent: bool,
    pub transform: Transform,
    /// The prefab that it instantiates, and the instance's properties.
    pub instantiating: Option<(String, Vec<(String, Value)>)>,
    pub instantiator: Option<u32>,
    pub components: Vec<(String, Value)>,
}

/// Reads one of a pack's entries.
pub fn entry(pack: &Pack, prefab: PrefabRef) -> Result<Contents, Error> {
    read_entry(pack, prefab, &|row| tagged("object", row as u64))
}

/// Like [`entry`], but a reference is its target's `guid`, which means the same in another bake.
pub fn entry_by_guid(pack: &Pack, prefab: PrefabRef) -> Result<Contents, Error> {
    let entry = pack.entry(prefab.index)?;
    read_entry(pack, prefab, &|row| {
        tagged("guid", entry.guid(row as u32, None).to_string())
    })
}

fn read_entry(
    pack: &Pack,
    prefab: PrefabRef,
    spell_row: &dyn Fn(usize) -> Value,
) -> Result<Contents, Error> {
    let entry = pack.entry(prefab.index)?;
    let rows = placeholders(entry);
    let mut columns: Vec<_> = entry
        .tables
        .columns
        .iter()
        .map(|column| Cursor::new(entry, &column.values, &rows))
        .collect();
    let mut cursor = Cursor::new(entry, &entry.tables.properties, &rows);
    let mut properties = Vec::new();
    for instance in &entry.tables.instances {
        let parameters = entry.tables.groups[instance.group as usize]
            .parameters
            .iter();
        let values = parameters.map(|&(name, ty)| {
            cursor.reader.expand(entry.text(name).len())?;
            Ok((
                entry.text(name).to_string(),
                cursor.read(entry.ty(ty), instance.row.unwrap_or(0))?,
            ))
        });
        properties.push(values.collect::<Result<_, Error>>()?);
    }
    let mut objects = objects(entry, properties, |column, ty, row| {
        columns[column].read(ty, row)
    })?;
    spell_references(&mut objects, spell_row, &[], &|prefab| {
        pack.name_of(prefab).map(str::to_owned)
    });
    let layers = pack
        .listing(prefab.index)
        .layers
        .iter()
        .map(|&layer| pack.listing(layer).name.clone())
        .collect();
    Ok(Contents {
        id: pack.listing(prefab.index).id,
        layers,
        group_properties: group_properties(entry)?,
        objects,
    })
}

/// What an entry takes in its pack.
pub struct Size {
    /// The bytes of its block.
    pub stored: usize,
    /// Its bytes before compression: those of each component type, and of each other kind of data.
    pub parts: Vec<(String, usize)>,
}

/// Measures one of a pack's entries.
pub fn size(pack: &Pack, prefab: PrefabRef) -> Result<Size, Error> {
    let entry = pack.entry(prefab.index)?;
    let tables = &entry.tables;
    let columns = tables
        .columns
        .iter()
        .map(|it| (entry.schema.spell(entry.ty(it.ty)), encode(it).len()));
    let others = [
        ("(strings)", encode(&tables.strings).len()),
        ("(transforms and flags)", encode(&tables.looks).len()),
        ("(hierarchy)", tables.rows.0.len()),
        (
            "(GUIDs)",
            encode(&tables.seeds).len() + tables.derivations.0.len(),
        ),
        (
            "(instances)",
            encode(&tables.instances).len() + encode(&tables.properties).len(),
        ),
    ];
    let mut parts: Vec<_> = columns
        .chain(others.map(|(name, bytes)| (name.to_owned(), bytes)))
        .collect();
    parts.push((
        "(other)".to_owned(),
        encode(tables)
            .len()
            .saturating_sub(parts.iter().map(|it| it.1).sum()),
    ));
    Ok(Size {
        stored: pack.block(prefab.index).len(),
        parts,
    })
}

/// Reads a save.
pub fn save(save: &Save) -> Result<Contents, Error> {
    let (snapshot, entry) = (&save.snapshot, &save.snapshot.entry);
    let (rows, names) = (placeholders(entry), Unresolved::default());
    let mut columns: Vec<_> = entry
        .tables
        .columns
        .iter()
        .map(|it| snapshot.reader(&it.values.bytes.0, &rows, &names))
        .collect();
    let properties = snapshot.state(&rows, &names)?.properties;
    let mut objects = objects(entry, properties, |column, ty, _| {
        Dynamic::new(&entry.schema).read(ty, &mut columns[column])
    })?;
    spell_references(
        &mut objects,
        &|row| tagged("object", row as u64),
        &names.guids.borrow(),
        &|prefab| names.prefabs.borrow().get(prefab.index as usize).cloned(),
    );
    Ok(Contents {
        id: None,
        layers: save.scenes().map(str::to_owned).collect(),
        group_properties: Vec::new(),
        objects,
    })
}

pub(crate) fn group_properties(entry: &Entry) -> Result<Vec<(String, Value)>, Error> {
    let schema = &entry.schema;
    let read = |(name, stream): &(u32, Stream)| {
        let mut reader = Reader::new(&stream.bytes.0, entry.links(&[]));
        let ty = reader
            .read_type()?
            .ok_or_else(|| Error::damaged("a group property without a type"))?;
        Ok((
            entry.text(*name).to_string(),
            Dynamic::new(schema).read(ty, &mut reader)?,
        ))
    };
    entry.tables.group_properties.iter().map(read).collect()
}

fn placeholders(entry: &Entry) -> Vec<ObjectHandle> {
    (0..entry.len()).map(ObjectHandle::placeholder).collect()
}

fn objects(
    entry: &Entry,
    mut properties: Vec<Vec<(String, Value)>>,
    mut read: impl FnMut(usize, TypeIndex, u32) -> Result<Value, ReadError>,
) -> Result<Vec<Object>, Error> {
    let mut budget = Reader::new(&[], entry.links(&[]));
    let mut object = |row: u32| {
        let (look, stored, tables) = (entry.look(row), entry.rows[row as usize], &entry.tables);
        let mut text = |text: &str| budget.expand(text.len()).map(|()| text.to_owned());
        let mut components = Vec::new();
        for &column in entry.layout(row) {
            let ty = entry.ty(tables.columns[column as usize].ty);
            components.push((
                text(&entry.schema.spell(ty))?,
                read(column as usize, ty, row)?,
            ));
        }
        let own = entry.instantiating[row as usize] as usize;
        let group = tables
            .instances
            .get(own)
            .map(|it| text(entry.text(tables.groups[it.group as usize].name)))
            .transpose()?;
        Ok(Object {
            guid: entry.guid(row, None),
            name: text(entry.text(look.name))?,
            parent: Some(stored.parent).filter(|&parent| parent != NONE),
            key: text(entry.text(look.key))?,
            tag: text(entry.text(look.tag))?,
            layer: look.layer,
            active: look.active,
            part: look.part,
            persistent: look.persistent,
            transform: look.transform,
            instantiating: group.map(|group| (group, std::mem::take(&mut properties[own]))),
            instantiator: tables
                .instances
                .get(stored.instance as usize)
                .and_then(|instance| instance.row),
            components,
        })
    };
    (0..entry.len()).map(&mut object).collect()
}

fn tagged(tag: &str, value: impl Into<Value>) -> Value {
    Value::Struct(vec![(tag.to_owned(), value.into())])
}

fn spell_references(
    objects: &mut [Object],
    spell_row: &dyn Fn(usize) -> Value,
    guids: &[Guid],
    prefab_name: &dyn Fn(PrefabRef) -> Option<String>,
) {
    let mut spell = |leaf: &mut Value| match *leaf {
        Value::Object(handle) => {
            let by_guid = || {
                guids
                    .get(handle.index as usize)
                    .map_or(Value::None, |guid| tagged("guid", guid.to_string()))
            };
            *leaf = handle.placeholder_number().map_or_else(by_guid, spell_row);
        }
        Value::Prefab(prefab) => {
            *leaf = prefab_name(prefab).map_or(Value::None, |name| tagged("prefab", name))
        }
        _ => {}
    };
    for object in objects {
        let properties = object
            .instantiating
            .iter_mut()
            .flat_map(|(_, properties)| properties);
        object
            .components
            .iter_mut()
            .chain(properties)
            .for_each(|(_, value)| value.for_each_leaf(&mut spell));
    }
}

/// Notes what a save names outside itself, and gives each a number.
#[derive(Default)]
struct Unresolved {
    guids: RefCell<Vec<Guid>>,
    prefabs: RefCell<Vec<String>>,
}

impl Lookup for Unresolved {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        self.guids.borrow_mut().push(guid);
        Ok(ObjectHandle {
            index: self.guids.borrow().len() as u32 - 1,
            generation: 0,
        })
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        self.prefabs.borrow_mut().push(name.name);
        Ok(PrefabRef {
            pack: 0,
            index: self.prefabs.borrow().len() as u32 - 1,
        })
    }
}

/// Reads a stream's values one by one, showing its holes rather than filling them.
struct Cursor<'a> {
    entry: &'a Entry,
    stream: &'a Stream,
    reader: Reader<'a>,
}

impl<'a> Cursor<'a> {
    fn new(entry: &'a Entry, stream: &'a Stream, rows: &'a [ObjectHandle]) -> Self {
        Self {
            entry,
            stream,
            reader: Reader::new(&stream.bytes.0, entry.links(rows)),
        }
    }

    fn read(&mut self, ty: TypeIndex, holder: u32) -> Result<Value, ReadError> {
        self.reader.holder = holder;
        read_with_holes(self.entry, self.stream, ty, &mut self.reader)
    }
}

fn read_with_holes(
    entry: &Entry,
    stream: &Stream,
    ty: TypeIndex,
    reader: &mut Reader<'_>,
) -> Result<Value, ReadError> {
    let mut holes = |ty: TypeIndex, reader: &mut Reader<'_>| {
        let offset = (stream.bytes.0.len() - reader.rest.len()) as u32;
        let hole = stream
            .holes
            .binary_search_by_key(&offset, |hole| hole.offset)
            .ok()
            .map(|found| stream.holes[found]);
        hole.filter(|hole| entry.ty(hole.ty) == ty)
            .map(|hole| show_hole(entry, hole, reader))
            .transpose()
    };
    Dynamic::with_holes(&entry.schema, &mut holes).read(ty, reader)
}

fn show_hole(entry: &Entry, hole: Hole, outer: &mut Reader<'_>) -> Result<Value, ReadError> {
    outer.read_bytes(1)?;
    let mut list = Stream::default();
    let (stream, ty) = match hole.fill {
        Fill::Late(index) => {
            let late = &entry.tables.lates[index as usize];
            outer.expand(entry.text(late.text).len())?;
            return Ok(tagged("late", late.search.spell(entry.text(late.text))));
        }
        Fill::Parameter(index) => match &entry.tables.parameters[index as usize] {
            scenebake_core::format::Parameter {
                default: Some(default),
                ty,
                ..
            } => (default, *ty),
            required => {
                return outer
                    .expand(entry.text(required.name).len())
                    .map(|()| tagged("param", &**entry.text(required.name)));
            }
        },
        Fill::List(_) => {
            Fills::default()
                .put(entry, hole.fill, &mut list.bytes.0, 0)
                .map_err(ReadError::from)?;
            (&list, hole.ty)
        }
    };
    // As data, each byte may become a whole value.
    outer.expand(stream.bytes.0.len() * size_of::<Value>())?;
    let mut reader = outer.fork(&stream.bytes.0)?;
    let value = read_with_holes(entry, stream, entry.ty(ty), &mut reader);
    outer.expanded = reader.expanded;
    value
}
