//! One object's state in a fixed byte layout, for a network.

use std::cell::Cell;

use scenebake_core::codec::{Lookup, PrefabName, ReadLinks};

use scenebake_core::schema::Type;
use scenebake_core::value::Dynamic;

use super::values::build_without_dead_keys;
use crate::merge;
use crate::merge::{Components, Lasting};
use crate::{
    AnyComponent, Error, Guid, Host, Loss, ObjectHandle, PrefabRef, ReadError, Reader, Report,
    SceneValue, Stage, View, Writer, registry,
};

/// One object, read from the wire.
struct Received<'a> {
    name: &'a str,
    tag: &'a str,
    active: bool,
    layer: i32,
    components: Components,
    report: Report,
}

/// One component, read from the wire.
struct Payload {
    /// `None` if its type is unknown.
    component: Option<Box<dyn AnyComponent>>,
    /// What there is to report.
    problem: Option<String>,
}

impl Payload {
    /// A component, of whose references some may have found nothing.
    fn of(component: Box<dyn AnyComponent>, missed: usize) -> Self {
        Self {
            component: Some(component),
            problem: (missed > 0).then(|| format!("{missed} of its references find nothing here")),
        }
    }
}

/// Finds the targets of received references, and counts those that have none here.
struct Receiver<'a, H> {
    stage: &'a Stage<H>,
    missed: Cell<usize>,
}

impl<H> Receiver<'_, H> {
    fn or_missed<T: Default>(&self, found: Option<T>) -> T {
        if found.is_none() {
            self.missed.set(self.missed.get() + 1);
        }
        found.unwrap_or_default()
    }
}

impl<H: View> Lookup for Receiver<'_, H> {
    fn object(&self, guid: Guid) -> Result<ObjectHandle, ReadError> {
        Ok(self.or_missed(self.stage.by_guid(guid)))
    }

    fn prefab(&self, name: PrefabName) -> Result<PrefabRef, ReadError> {
        Ok(self.or_missed(self.stage.ledger().packs.recall(&name)))
    }
}

/// A length as a `u16`. `name` is that of the limit which a longer one breaks.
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

pub(crate) fn serialize<H: View>(
    stage: &Stage<H>,
    object: impl Into<ObjectHandle>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let object = stage.alive(object)?;
    let start = out.len();
    put_object(stage, object, out).inspect_err(|_| out.truncate(start))
}

fn put_object<H: View>(
    stage: &Stage<H>,
    object: ObjectHandle,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let details = stage.details(object).expect("it is alive");
    put_text(out, &stage.host.name(object), "serialized name length")?;
    put_text(out, details.tag, "serialized tag length")?;
    out.push(stage.host.is_active(object).into());
    out.extend(details.layer.to_le_bytes());
    // The count is written once it is known.
    let count_at = out.len();
    out.extend([0; 2]);
    let mut count = 0;
    stage.try_each_component(object, |component| {
        count += 1;
        put_component(stage, component, out)
    })?;
    out[count_at..count_at + 2].copy_from_slice(&short(count, "serialized component count")?);
    Ok(())
}

fn put_component<H: View>(
    stage: &Stage<H>,
    component: &dyn AnyComponent,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    // A reflected type goes by its path, as a derived one may have its name.
    let ty = component.component_type();
    let (schema, index) = ty.schema();
    let name = schema.reflected_path(index).unwrap_or(ty.name);
    put_text(out, name, "serialized type name length")?;
    out.extend([0; 4]);
    let start = out.len();
    let mut links = Lasting { stage };
    let mut writer = Writer::new(out, &mut links);
    component.write_erased(&mut writer);
    writer.finish()?;
    let too_long = |_| Error::limit("serialized payload length", u32::MAX.into());
    let length = u32::try_from(out.len() - start).map_err(too_long)?;
    out[start - 4..start].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

pub(crate) fn deserialize<H: Host>(
    stage: &mut Stage<H>,
    object: impl Into<ObjectHandle>,
    data: &[u8],
    offset: &mut usize,
) -> Result<Report, Error> {
    let object = stage.alive(object)?;
    let mut reader = Reader::new(data.get(*offset..).unwrap_or_default(), ReadLinks::NONE);
    let received = read_object(stage, object, &mut reader)?;
    let types = || {
        received
            .components
            .iter()
            .map(|component| component.component_type())
    };
    stage.host.admit(&mut types())?;
    let steps = merge::steps_to(stage, object, received.components, &|_| true, false)?;

    // Nothing can fail from here on.
    *offset = data.len() - reader.rest.len();
    let details = stage.edit(object)?;
    details.tag = received.tag.into();
    details.layer = received.layer;
    stage.rename(object, received.name);
    stage.host.set_active(object, received.active);
    merge::take_steps(stage, object, steps);
    Ok(received.report)
}

/// Reads what is meant for `object`.
fn read_object<'a, H: Host>(
    stage: &mut Stage<H>,
    object: ObjectHandle,
    reader: &mut Reader<'a>,
) -> Result<Received<'a>, Error> {
    let mut received = Received {
        name: read_text(reader)?,
        tag: read_text(reader)?,
        active: bool::read(reader)?,
        layer: i32::from_le_bytes(reader.read_array()?),
        components: Vec::new(),
        report: Report::default(),
    };
    for _ in 0..u16::from_le_bytes(reader.read_array()?) {
        let type_name = read_text(reader)?;
        let length = u32::from_le_bytes(reader.read_array()?);
        let payload = read_payload(stage, type_name, reader.read_bytes(length as usize)?)?;
        if let Some(component) = payload.component {
            received.components.push(component);
        }
        if let Some(problem) = payload.problem {
            received.report.losses.push(Loss {
                guid: stage.guid(object),
                object: received.name.to_owned(),
                component: type_name.to_owned(),
                field: String::new(),
                problem,
            });
        }
    }
    Ok(received)
}

fn read_payload<H: Host>(stage: &mut Stage<H>, name: &str, bytes: &[u8]) -> Result<Payload, Error> {
    let skipped = |problem: &str| Payload {
        component: None,
        problem: Some(problem.to_owned()),
    };
    let component = match registry::stored_as(&stage.host, name, None)[..] {
        [only] => only,
        [] => return Ok(skipped("the game has no such component")),
        _ => return Ok(skipped("the game has several components of this name")),
    };
    let within = |error| Error::from(error).within(format_args!("`{name}`"));
    let receiver = Receiver {
        stage,
        missed: Cell::new(0),
    };
    let links = ReadLinks {
        lookup: &receiver,
        ..ReadLinks::NONE
    };
    let mut reader = Reader::new(bytes, links);
    let (schema, ty) = component.schema();
    let has_dying_keys = |ty: &Type| matches!(ty, Type::Map(key, _) if !schema.is_plain(*key));
    // Finding references reads the world and making assets changes it, so they take turns. And all
    // keys that find nothing would be one key.
    if schema.has_assets() || schema.types.iter().any(has_dying_keys) {
        let data = Dynamic::new(schema).read(ty, &mut reader).map_err(within)?;
        reader.finish().map_err(within)?;
        let missed = receiver.missed.get();
        let (built, losses) = build_without_dead_keys(stage, component, &data)?;
        let mut payload = Payload::of(built, missed);
        payload.problem = payload
            .problem
            .or(losses.into_iter().next().map(|loss| loss.problem));
        return Ok(payload);
    }
    let value = component.read(&mut reader).map_err(within)?;
    reader.finish().map_err(within)?;
    Ok(Payload::of(value, receiver.missed.get()))
}
