//! The headers of an entry, without what most of them leave at its default.
//!
//! They are four runs of bytes: a mask for each, followed by its rare fields if it has any; the names;
//! the layouts; and the numbers of the transforms.

use super::block::Steps;
use crate::codec::{Bytes, ReadLinks, put_varint};
use crate::format::v1::StoredHeader;
use crate::glam::{Quat, Vec3};
use crate::{ReadError, Reader, SceneValue, Transform, Writer};

/// The low bits of a mask say which of a transform's numbers differ from these.
const IDENTITY: [f32; 10] = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];
/// The first number of the scale.
const SCALE: usize = 7;
/// That stands for the other two as well.
const UNIFORM_SCALE: u64 = 1 << 10;
const RARE_FIELDS: u64 = 1 << 11;

/// The key, the tag and the layer; and whether it is inactive, persistent and a part.
type Rare = (u32, u32, i32, [bool; 3]);

/// Codes headers as they come.
#[derive(Default)]
pub struct HeaderWriter {
    count: usize,
    masks: Vec<u8>,
    names: Vec<u8>,
    new_names: Steps,
    layouts: Vec<u8>,
    floats: Vec<u8>,
}

impl HeaderWriter {
    /// How many it has.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Adds one.
    pub fn push(&mut self, header: &StoredHeader) {
        let mask = put_transform(header.transform.into(), &mut self.floats);
        let rare: Rare = (
            header.key,
            header.tag,
            header.layer,
            [!header.active, header.persistent, header.part],
        );
        if matches!(rare, (0, 0, 0, [false, false, false])) {
            put_varint(&mut self.masks, mask);
        } else {
            put_varint(&mut self.masks, mask | RARE_FIELDS);
            self.masks.extend(crate::codec::encode(&rare));
        }
        self.new_names.put_growing(&mut self.names, header.name);
        put_varint(&mut self.layouts, header.layout);
        self.count += 1;
    }

    pub(super) fn write(self, writer: &mut Writer<'_>) {
        self.count.write(writer);
        for run in [self.masks, self.names, self.layouts, self.floats] {
            Bytes(run).write(writer);
        }
    }
}

/// Returns its mask. Numbers are compared by their bits, so that a zero keeps its sign.
fn put_transform(transform: Transform, out: &mut Vec<u8>) -> u64 {
    let Transform {
        position,
        rotation,
        scale,
    } = transform;
    let [x, y, z, w] = rotation.to_array();
    let mut numbers = [
        position.x, position.y, position.z, x, y, z, w, scale.x, scale.y, scale.z,
    ];
    let (mut mask, mut place) = (0, 0);
    let factor = scale.x.to_bits();
    if scale.x != 1.0 && scale.y.to_bits() == factor && scale.z.to_bits() == factor {
        mask |= UNIFORM_SCALE;
        numbers[SCALE + 1..].fill(1.0);
    }
    while place < numbers.len() {
        if numbers[place].to_bits() != IDENTITY[place].to_bits() {
            mask |= 1 << place;
            out.extend_from_slice(&numbers[place].to_le_bytes());
        }
        place += 1;
    }
    mask
}

/// There are at most as many as rows.
pub(super) fn read(
    reader: &mut Reader<'_>,
    row_count: u32,
) -> Result<Vec<StoredHeader>, ReadError> {
    let count = reader.read_count()?;
    if count > row_count as usize {
        return Err(ReadError::new("more headers than objects"));
    }
    let mut run = || {
        let length = reader.read_count()?;
        Ok::<_, ReadError>(Reader::new(reader.read_bytes(length)?, ReadLinks::NONE))
    };
    let (mut masks, mut names, mut layouts, mut floats) = (run()?, run()?, run()?, run()?);
    let mut new_names = Steps::default();
    let mut headers = Vec::with_capacity(count);
    for _ in 0..count {
        let mask = masks.read_varint()?;
        let mut rare = Rare::default();
        if mask & RARE_FIELDS != 0 {
            rare = Rare::read(&mut masks)?;
        }
        let (key, tag, layer, [is_inactive, persistent, part]) = rare;
        headers.push(StoredHeader {
            name: new_names.read_growing(&mut names)?,
            key,
            tag,
            layer,
            active: !is_inactive,
            persistent,
            part,
            layout: u32::read(&mut layouts)?,
            transform: read_transform(mask, &mut floats)?.into(),
        });
    }
    for run in [masks, names, layouts, floats] {
        run.finish()?;
    }
    Ok(headers)
}

#[inline]
fn read_transform(mask: u64, floats: &mut Reader<'_>) -> Result<Transform, ReadError> {
    let mut numbers = IDENTITY;
    for (place, number) in numbers.iter_mut().enumerate() {
        if mask & 1 << place != 0 {
            *number = f32::from_le_bytes(floats.read_array()?);
        }
    }
    let mut scale = Vec3::from_slice(&numbers[SCALE..]);
    if mask & UNIFORM_SCALE != 0 {
        scale = Vec3::splat(scale.x);
    }
    Ok(Transform {
        position: Vec3::from_slice(&numbers[..3]),
        rotation: Quat::from_slice(&numbers[3..SCALE]),
        scale,
    })
}
