//! What differs between two states of an object.

use scenebake_core::codec::RAW_LINKS;
use scenebake_core::format::{Aspects, Entry};
use scenebake_core::index::Row;
use scenebake_core::schema::{Body, Schema, Style, Type};
use scenebake_core::transform::Pose;
use scenebake_core::value::{Dynamic, merge_keyed, split_fields};

use crate::spawn::Plan;
use crate::{ObjectHandle, ReadError, Reader, Stage, Transform, TypeIndex, View};

/// The fields that an object has beside its components and its place in the hierarchy.
pub(crate) struct OwnFields<'a> {
    name: &'a str,
    key: &'a str,
    tag: &'a str,
    layer: i32,
    active: bool,
    persistent: bool,
    part: bool,
    transform: Transform,
}

impl<'a> OwnFields<'a> {
    /// What each is called in a report.
    pub const NAMES: [(Aspects, &'static str); 11] = [
        (Aspects::PARENT, "parent"),
        (Aspects::POSITION, "position"),
        (Aspects::ROTATION, "rotation"),
        (Aspects::SCALE, "scale"),
        (Aspects::NAME, "name"),
        (Aspects::KEY, "key"),
        (Aspects::TAG, "tag"),
        (Aspects::LAYER, "layer"),
        (Aspects::ACTIVE, "active"),
        (Aspects::PERSISTENT, "persistent"),
        (Aspects::PART, "part"),
    ];

    #[inline]
    pub fn of(entry: &'a Entry, row: Row) -> Self {
        let header = entry.header(row);
        Self {
            name: entry.text(header.name),
            key: entry.text(header.key),
            tag: entry.text(header.tag),
            layer: header.layer,
            active: header.active,
            persistent: header.persistent,
            part: header.part,
            transform: header.transform,
        }
    }

    /// A row as a plan places it. The game has placed a spawned prefab, so that is as its entry has it.
    #[inline]
    pub fn planned(plan: &'a Plan, row: Row) -> Self {
        let mut fields = Self::of(plan.entry(), row);
        if !plan.is_prefab() {
            fields.transform = *plan.transform(row);
        }
        fields
    }

    /// The same for a top object of a scene that was loaded into a frame.
    pub fn within(self, frame: Option<Transform>) -> Self {
        let placed =
            frame.and_then(|frame| (Pose::from(frame) * Pose::from(self.transform)).exact());
        Self {
            transform: placed.unwrap_or(self.transform),
            ..self
        }
    }

    #[inline]
    pub fn differences(&self, other: &OwnFields<'_>) -> Aspects {
        Aspects::POSITION.only_if(self.transform.position != other.transform.position)
            | Aspects::ROTATION.only_if(self.transform.rotation != other.transform.rotation)
            | Aspects::SCALE.only_if(self.transform.scale != other.transform.scale)
            | Aspects::NAME.only_if(self.name != other.name)
            | Aspects::KEY.only_if(self.key != other.key)
            | Aspects::TAG.only_if(self.tag != other.tag)
            | Aspects::LAYER.only_if(self.layer != other.layer)
            | Aspects::ACTIVE.only_if(self.active != other.active)
            | Aspects::PERSISTENT.only_if(self.persistent != other.persistent)
            | Aspects::PART.only_if(self.part != other.part)
    }

    /// How a live object differs from these.
    pub fn differences_of<H: View>(&self, stage: &Stage<H>, object: ObjectHandle) -> Aspects {
        let Some(details) = stage.details(object) else {
            return Aspects::NONE;
        };
        self.differences(&OwnFields {
            name: &stage.host.name(object),
            key: stage.key(object).unwrap_or_default(),
            tag: details.tag,
            layer: details.layer,
            active: stage.host.is_active(object),
            persistent: details.persistent && stage.host.parent(object).is_none(),
            part: details.part,
            transform: stage.host.transform(object),
        })
    }
}

/// The paths of the fields that `new` and `live` have both changed from `old`, and not alike. They are
/// compared as their bytes, as a long list would take dozens of times its size as a value.
pub(super) fn conflicts(
    schema: &Schema,
    ty: TypeIndex,
    all @ [old, new, live]: [&[u8]; 3],
) -> Result<Vec<String>, ReadError> {
    if old == new || old == live || new == live {
        return Ok(Vec::new());
    }
    let whole = vec![String::new()];
    if schema.is_keyed(ty) {
        let read = |bytes| Dynamic::new(schema).read(ty, &mut Reader::new(bytes, RAW_LINKS));
        let merged = merge_keyed(&read(live)?, &read(old)?, &read(new)?);
        return Ok(if merged.is_some_and(|merged| !merged.has_conflict) {
            Vec::new()
        } else {
            whole
        });
    }
    let fields = match (&schema[ty], all) {
        (Type::Option(inner), [[1, old @ ..], [1, new @ ..], [1, live @ ..]]) => {
            return conflicts(schema, *inner, [old, new, live]);
        }
        (Type::Named(definition), _) if let Body::Struct(fields) = &definition.body => fields,
        _ => return Ok(whole),
    };
    if fields.style != Style::Named && fields.newtype().is_none() {
        return Ok(whole);
    }

    let split = |bytes| split_fields(schema, fields, bytes, RAW_LINKS);
    let (old, new, live) = (split(old)?, split(new)?, split(live)?);
    let mut paths = Vec::new();
    for (place, field) in fields.list.iter().enumerate() {
        let (Some(old), Some(new), Some(live)) = (old[place], new[place], live[place]) else {
            continue;
        };
        let name = &field.names.name;
        for inner in conflicts(schema, field.ty, [old, new, live])? {
            paths.push(match fields.newtype() {
                Some(_) => inner,
                None if inner.is_empty() => name.clone(),
                None => format!("{name}.{inner}"),
            });
        }
    }
    Ok(paths)
}
