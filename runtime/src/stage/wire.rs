//! One object's state in a fixed byte layout, for a network.

use std::cell::Cell;

use super::{Host, Loss, Report, Stage, View};
use crate::{
    AnyComponent, Error, Guid, ObjectHandle, PrefabRef, ReadError, Reader, SceneValue, Writer,
    registry,
};
use scenebake_core::codec::{
    Lookup, PrefabName, ReadLinks, StoredObject, StoredPrefab, WriteLinks,
};

/// Stores references by GUID and by name, which mean the same in another process.
pub(super) struct Lasting<'a, H>(pub &'a Stage<H>);

impl<H: View> WriteLinks for Lasting<'_, H> {
    fn object(&mut self, handle: ObjectHandle) -> StoredObject {
        // An entity without a GUID gets one that finds nothing, so that the loss is reported.
        self.0
            .existing(handle)
            .map_or(StoredObject::Dead, |object| {
                StoredObject::Guid(self.0.guid(object).unwrap_or_default())
            })
    }

    fn prefab(&mut self, prefab: PrefabRef) -> StoredPrefab {
        StoredPrefab::Named(
            self.0
                .host
                .ledger()
                .library
                .lasting_name(prefab)
                .unwrap_or_default(),
        )
    }
}

/// A component unless its type is unknown, and what there is to report.
type Payload = (Option<Box<dyn AnyComponent>>, Option<String>);

struct Receiver<'a, H> {
    stage: &'a Stage<H>,
    missed: Cell<usize>,
}

impl<H> Receiver<'_, H> {
    fn or_missed<T: Default>(&self, found: Option<T>) -> Result<T, ReadError> {
        self.missed
            .set(self.missed.get() + usize::from(found.is_none()));
        Ok(found.unwrap_or_default())
    }
}

impl<H: View> Lookup for Receiver<'_, H> {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        self.or_missed(self.stage.by_guid(guid))
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        self.or_missed(self.stage.host.ledger().library.recall(&name))
    }
}

fn short(length: usize, name: &'static str) -> Result<[u8; 2], Error> {
    u16::try_from(length)
        .map(u16::to_le_bytes)
        .map_err(|_| Error::limit(name, u16::MAX.into()))
}

fn put_text(out: &mut Vec<u8>, text: &str, what: &'static str) -> Result<(), Error> {
    out.extend(short(text.len(), what)?);
    out.extend(text.as_bytes());
    Ok(())
}

fn read_text<'a>(reader: &mut Reader<'a>) -> Result<&'a str, Error> {
    let length = u16::from_le_bytes(reader.read_array()?);
    str::from_utf8(reader.read_bytes(length.into())?)
        .map_err(|_| Error::damaged("text that is not UTF-8"))
}

impl<H: View> Stage<H> {
    /// Appends an object's name, tag, active flag, layer and components to `out`, little-endian:
    ///
    /// ```text
    /// u16 length, name | u16 length, tag | u8 active | i32 layer | u16 component count
    /// for each component: u16 length, type name | u32 length, payload
    /// ```
    ///
    /// References in a payload are GUIDs. Both sides must have the same definitions of the components.
    ///
    /// # Errors
    /// [`Error::Limit`] if something is too long for its length. `out` is then unchanged.
    pub fn serialize(
        &self,
        object: impl Into<ObjectHandle>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (object, start) = (self.alive(object)?, out.len());
        self.put_object(object, out)
            .inspect_err(|_| out.truncate(start))
    }

    fn put_object(&self, object: ObjectHandle, out: &mut Vec<u8>) -> Result<(), Error> {
        let details = self.details(object).unwrap_or_default();
        put_text(out, &self.host.name(object), "serialized name length")?;
        put_text(out, details.tag, "serialized tag length")?;
        out.push(self.host.is_active(object).into());
        out.extend(details.layer.to_le_bytes());
        let (count_at, mut count) = (out.len(), 0);
        out.extend([0; 2]);
        self.try_each_component(object, |component| {
            self.put_component(component, out).map(|()| count += 1)
        })?;
        out[count_at..count_at + 2].copy_from_slice(&short(count, "serialized component count")?);
        Ok(())
    }

    fn put_component(&self, component: &dyn AnyComponent, out: &mut Vec<u8>) -> Result<(), Error> {
        put_text(out, component.type_name(), "serialized type name length")?;
        out.extend([0; 4]);
        let (start, mut links) = (out.len(), Lasting(self));
        let mut writer = Writer::new(out, &mut links);
        component.write_erased(&mut writer);
        writer.finish()?;
        let too_long = |_| Error::limit("serialized payload length", u32::MAX.into());
        let length = u32::try_from(out.len() - start).map_err(too_long)?;
        out[start - 4..start].copy_from_slice(&length.to_le_bytes());
        Ok(())
    }
}

impl<H: Host> Stage<H> {
    /// Applies what [`serialize`](Self::serialize) wrote, from `offset` on, and moves `offset` past it.
    ///
    /// The n-th payload of a type goes into the object's n-th component of that type, which keeps its `skip` fields,
    /// or else becomes a new one. A type that this program lacks is skipped, and a reference that finds nothing is
    /// dead; both are in the report. After an error, the object and `offset` are unchanged.
    pub fn deserialize(
        &mut self,
        object: impl Into<ObjectHandle>,
        data: &[u8],
        offset: &mut usize,
    ) -> Result<Report, Error> {
        let object = self.alive(object)?;
        let mut reader = Reader::new(data.get(*offset..).unwrap_or_default(), ReadLinks::NONE);
        let (name, tag) = (read_text(&mut reader)?, read_text(&mut reader)?);
        let (active, layer) = (
            bool::read(&mut reader)?,
            i32::from_le_bytes(reader.read_array()?),
        );
        let (mut components, mut report) = (Vec::new(), Report::default());
        for _ in 0..u16::from_le_bytes(reader.read_array()?) {
            let component = read_text(&mut reader)?;
            let length = u32::from_le_bytes(reader.read_array()?);
            let (value, problem) =
                self.read_payload(component, reader.read_bytes(length as usize)?)?;
            components.extend(value);
            report.losses.extend(problem.map(|problem| Loss {
                guid: self.guid(object),
                object: name.to_owned(),
                component: component.to_owned(),
                field: String::new(),
                problem,
            }));
        }
        self.host.admit(
            &mut components
                .iter()
                .map(|component| component.component_type()),
        )?;
        let mut current = self.copy_components(object)?;
        current.retain(|old| {
            components
                .iter()
                .any(|new| new.component_type() == old.component_type())
        });

        *offset = data.len() - reader.rest.len();
        let details = self.edit(object)?;
        (details.tag, details.layer) = (tag.into(), layer);
        self.host.set_name(object, name.trim());
        self.host.set_active(object, active);
        self.follow_components(object, current, components, false);
        Ok(report)
    }

    fn read_payload(&self, name: &str, payload: &[u8]) -> Result<Payload, Error> {
        let component = match registry::named_or_renamed(name)[..] {
            [only] => only,
            [] => return Ok((None, Some("the game has no such component".to_owned()))),
            _ => {
                return Ok((
                    None,
                    Some("the game has several components of this name".to_owned()),
                ));
            }
        };
        let receiver = Receiver {
            stage: self,
            missed: Cell::new(0),
        };
        let mut reader = Reader::new(
            payload,
            ReadLinks {
                lookup: &receiver,
                ..ReadLinks::NONE
            },
        );
        let read = (component.read)(&mut reader).and_then(|value| reader.finish().map(|()| value));
        let value = read.map_err(|error| Error::from(error).within(format_args!("`{name}`")))?;
        let missed = receiver.missed.get();
        Ok((
            Some(value),
            (missed > 0).then(|| format!("{missed} of its references find nothing here")),
        ))
    }
}
