//! Packs and saves as plain data, read by their own schema, for tools.

mod holes;
mod reflected;
mod size;

use std::cell::RefCell;

use holes::HoleReader;
pub use reflected::{Use, each_reflected};
pub use size::{Size, size};

use crate::codec::{Lookup, PrefabName};
use crate::format::{Entry, PackFile, Properties, Snapshot};
use crate::index::{InstanceIndex, Row};
use crate::value::Dynamic;
use crate::{Error, Guid, ObjectHandle, PrefabRef, ReadError, Reader, Transform, TypeIndex, Value};

/// The objects of an entry or a save.
///
/// In its values, a reference is a one-field struct: `object` (an index), `guid`, `prefab`, `data`,
/// `late` or `param`.
#[derive(Default)]
pub struct Contents {
    /// The document's `id`.
    pub id: Option<Guid>,
    /// The names of a scene's layers, or of a save's scenes.
    pub layers: Vec<String>,
    /// A prefab's group properties.
    pub group_properties: Properties,
    /// A scene's resources, or those that the scenes of a save set.
    pub resources: Vec<(String, Value)>,
    /// The type and the value of data, which has no objects.
    pub data: Option<(String, Value)>,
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
    pub instantiating: Option<(String, Properties)>,
    pub instantiator: Option<u32>,
    pub components: Vec<(String, Value)>,
}

/// Reads one of a pack's entries.
pub fn entry(pack: &PackFile, prefab: PrefabRef) -> Result<Contents, Error> {
    read_entry(pack, prefab, &by_index)
}

/// Like [`entry`], but a reference is its target's `guid`, which means the same in another bake.
pub fn entry_by_guid(pack: &PackFile, prefab: PrefabRef) -> Result<Contents, Error> {
    let entry = pack.entry(prefab.index)?;
    read_entry(pack, prefab, &|row| by_guid(entry.guid(row, None)))
}

/// Reads a save.
pub fn save(snapshot: &Snapshot) -> Result<Contents, Error> {
    let entry = &snapshot.entry;
    let rows = placeholders(entry);
    let unresolved = Unresolved::default();
    let mut columns = snapshot.column_readers(&rows, &unresolved);
    let properties = snapshot.state(&rows, &unresolved)?.properties;
    let mut objects = read_objects(entry, properties, |column, _, ty| {
        Dynamic::new(&entry.schema).read(ty, &mut columns[column])
    })?;

    let mut resources = Vec::new();
    for saved in &snapshot.head.scene_resources {
        if let Some(bytes) = &saved.value {
            let reader = &mut snapshot.reader(bytes, &rows, &unresolved);
            resources.push((
                entry.schema.spell(saved.ty),
                Dynamic::new(&entry.schema).read(saved.ty, reader)?,
            ));
        }
    }

    let prefabs = unresolved.prefabs.borrow();
    let spelling = Spelling {
        row: &by_index,
        outside: &unresolved.guids.borrow(),
        prefab_name: &|prefab| prefabs.get(prefab.index as usize).cloned(),
    };
    spelling.apply(&mut objects, &mut resources);
    let scenes = snapshot.head.scenes.iter();
    Ok(Contents {
        layers: scenes.map(|scene| scene.name.clone()).collect(),
        objects,
        resources,
        ..Contents::default()
    })
}

fn read_entry(
    pack: &PackFile,
    prefab: PrefabRef,
    spell_row: &dyn Fn(Row) -> Value,
) -> Result<Contents, Error> {
    let entry = pack.entry(prefab.index)?;
    let rows = placeholders(entry);
    let properties = instance_properties(entry, &rows)?;
    let mut columns = Vec::new();
    for column in 0..entry.tables.columns.len() {
        let mut values = Vec::new();
        holes::each_value(entry, column, &rows, &mut |_, value| values.push(value))?;
        columns.push(values);
    }
    let mut objects = read_objects(entry, properties, |column, index, _| {
        Ok(std::mem::replace(&mut columns[column][index], Value::None))
    })?;

    let spelling = Spelling {
        row: spell_row,
        outside: &[],
        prefab_name: &|prefab| pack.name_of(prefab).map(str::to_owned),
    };
    let mut resources = Vec::new();
    for (ty, value) in holes::resources(entry, &rows)? {
        resources.push((entry.schema.spell(ty), value));
    }
    spelling.apply(&mut objects, &mut resources);
    let listing = pack.listing(prefab.index);
    let layers = listing.layers.iter();
    Ok(Contents {
        data: objects
            .pop_if(|_| prefab.is_data())
            .and_then(|mut holder| holder.components.pop()),
        id: listing.id,
        layers: layers
            .map(|&layer| pack.listing(layer).name.clone())
            .collect(),
        group_properties: entry.group_properties()?,
        resources,
        objects,
    })
}

fn placeholders(entry: &Entry) -> Vec<ObjectHandle> {
    (0..entry.row_count())
        .map(ObjectHandle::placeholder)
        .collect()
}

/// The properties of each instance in a pack's entry.
fn instance_properties(entry: &Entry, rows: &[ObjectHandle]) -> Result<Vec<Properties>, Error> {
    let properties = holes::written_out(entry, &entry.tables.properties)?;
    let mut reader = HoleReader::new(entry, &properties, rows);
    let mut all = Vec::new();
    for instance in InstanceIndex::all(entry.tables.instances.len()) {
        let holder = entry.instance(instance).row.unwrap_or(Row::FIRST);
        let mut properties = Vec::new();
        for &(name, ty) in &entry.group_of(instance).parameters {
            let name = entry.text(name);
            reader.expand(name.len())?;
            properties.push((name.to_string(), reader.read(entry.ty(ty), holder)?));
        }
        all.push(properties);
    }
    Ok(all)
}

/// `properties` is by instance. `read` gives the value at a column's index, and is told its type.
fn read_objects(
    entry: &Entry,
    mut properties: Vec<Properties>,
    mut read: impl FnMut(usize, usize, TypeIndex) -> Result<Value, ReadError>,
) -> Result<Vec<Object>, Error> {
    // A string is stored once and copied for each object, so the copies count against the limit.
    let mut budget = Reader::new(&[], entry.links(&[]));
    let mut copy = |text: &str| budget.expand(text.len()).map(|()| text.to_owned());
    let mut objects = Vec::new();
    for row in entry.rows() {
        let mut components = Vec::new();
        for (column, index) in entry.values_of(row).iter() {
            let ty = entry.column_type(column as u32);
            let name = copy(&entry.schema.spell(ty))?;
            components.push((name, read(column, index, ty)?));
        }
        let mut instantiating = None;
        if let Some(instance) = entry.instantiating(row) {
            let prefab = copy(entry.text(entry.group_of(instance).name))?;
            instantiating = Some((prefab, std::mem::take(&mut properties[instance.place()])));
        }
        let instantiator = entry
            .member_of(row)
            .and_then(|instance| entry.instance(instance).row);
        let header = entry.header(row);
        objects.push(Object {
            guid: entry.guid(row, None),
            name: copy(entry.text(header.name))?,
            parent: entry.parent(row).map(Row::get),
            key: copy(entry.text(header.key))?,
            tag: copy(entry.text(header.tag))?,
            layer: header.layer,
            active: header.active,
            part: header.part,
            persistent: header.persistent,
            transform: header.transform,
            instantiating,
            instantiator: instantiator.map(Row::get),
            components,
        });
    }
    Ok(objects)
}

fn tagged(tag: &str, value: impl Into<Value>) -> Value {
    Value::Struct(vec![(tag.to_owned(), value.into())])
}

fn by_index(row: Row) -> Value {
    tagged("object", row.get())
}

fn by_guid(guid: Guid) -> Value {
    tagged("guid", guid.to_string())
}

/// How the handles and prefab references in values are shown.
struct Spelling<'a> {
    row: &'a dyn Fn(Row) -> Value,
    /// The GUIDs that [`Unresolved`] gave handles for.
    outside: &'a [Guid],
    prefab_name: &'a dyn Fn(PrefabRef) -> Option<String>,
}

impl Spelling<'_> {
    fn apply(&self, objects: &mut [Object], resources: &mut [(String, Value)]) {
        for (_, value) in resources {
            value.for_each_leaf(&mut |leaf| self.spell(leaf));
        }
        for object in objects {
            let properties = object
                .instantiating
                .iter_mut()
                .flat_map(|(_, properties)| properties);
            for (_, value) in object.components.iter_mut().chain(properties) {
                value.for_each_leaf(&mut |leaf| self.spell(leaf));
            }
        }
    }

    fn spell(&self, leaf: &mut Value) {
        let spelled = match *leaf {
            Value::Object(handle) => match handle.placeholder_number() {
                Some(row) => Some((self.row)(Row::at(row))),
                None => self
                    .outside
                    .get(handle.index as usize)
                    .copied()
                    .map(by_guid),
            },
            Value::Prefab(prefab) => (self.prefab_name)(prefab)
                .map(|name| tagged(if prefab.is_data() { "data" } else { "prefab" }, name)),
            _ => return,
        };
        *leaf = spelled.unwrap_or(Value::None);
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
            index: self.prefabs.borrow().len() as u32 - 1,
            identity: u64::MAX,
            ..PrefabRef::NONE
        })
    }
}
