//! Town as plain `Vec` columns that are decoded from a flat file: the least that any load does.

use std::sync::Arc;

use scenebake::glam::Vec3;

use crate::components::{HEAD, HEALTH, LIGHT, MUZZLE, OFFSET, PARTS, RANGE};
use crate::components::{has_mesh, is_light, mesh_path};

const NONE: u32 = u32::MAX;

/// Each component goes with the id of its object.
type Sparse<T> = (Vec<u32>, Vec<T>);

/// A world of columns. An object's id is its place plus the id of the first.
#[allow(dead_code, reason = "only a part is checked")]
pub struct Columns {
    pub names: Vec<Arc<str>>,
    transforms: Vec<[f32; 10]>,
    pub parents: Vec<u32>,
    first_children: Vec<u32>,
    next_siblings: Vec<u32>,
    healths: Sparse<[u32; 2]>,
    pub aims: Sparse<(u32, u32, f32)>,
    meshes: Sparse<(Arc<str>, u8)>,
    lights: Sparse<[f32; 4]>,
    links: Sparse<u32>,
}

/// The file: its strings, and then each column as a count and so many records of 32-bit words.
pub fn write(positions: &[Vec3]) -> Vec<u8> {
    let mut file = Vec::new();
    let names = PARTS.map(|(name, _)| Arc::from(name));
    let paths = (0..PARTS.len()).map(mesh_path);
    for text in names.into_iter().chain(paths) {
        file.push(text.len() as u8);
        file.extend(text.as_bytes());
    }
    // `record` is given an object's id, its part and its instance.
    let mut column = |has: &dyn Fn(usize) -> bool,
                      record: &dyn Fn(u32, usize, usize) -> Vec<u32>| {
        let objects = (0..positions.len() * PARTS.len()).filter(|id| has(id % PARTS.len()));
        file.extend((objects.clone().count() as u32).to_le_bytes());
        for id in objects {
            let words = record(id as u32, id % PARTS.len(), id / PARTS.len());
            file.extend(words.into_iter().flat_map(u32::to_le_bytes));
        }
    };
    let size = PARTS.len() as u32;
    column(&|_| true, &|_, part, _| vec![part as u32]);
    column(&|_| true, &|_, part, instance| {
        let [x, y, z] = if part == 0 {
            positions[instance]
        } else {
            OFFSET
        }
        .to_array();
        [x, y, z, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]
            .map(f32::to_bits)
            .to_vec()
    });
    column(&|_| true, &|id, part, _| {
        vec![if part == 0 {
            NONE
        } else {
            id - (part - PARTS[part].1) as u32
        }]
    });
    let mut sparse = |has: &dyn Fn(usize) -> bool,
                      record: &dyn Fn(u32, usize, usize) -> Vec<u32>| {
        column(has, &|id, _, _| vec![id]);
        column(has, record);
    };
    sparse(&|part| part == 0, &|_, _, _| {
        vec![HEALTH.hp as u32, HEALTH.max as u32]
    });
    sparse(&|part| part == 0, &|id, _, _| {
        vec![id.saturating_sub(size), id + MUZZLE as u32, RANGE.to_bits()]
    });
    sparse(&has_mesh, &|_, part, _| vec![size + part as u32, 1]);
    sparse(&is_light, &|_, _, _| {
        let numbers = LIGHT.color.into_iter().chain([LIGHT.intensity]);
        numbers.map(f32::to_bits).collect()
    });
    sparse(&|part| part == MUZZLE, &|id, _, _| {
        vec![id - (MUZZLE - HEAD) as u32]
    });
    file
}

struct Decoder<'a> {
    rest: &'a [u8],
    first: u32,
}

impl Decoder<'_> {
    fn column<const WORDS: usize, T>(&mut self, decode: impl Fn([u32; WORDS]) -> T) -> Vec<T> {
        let count = u32::from_le_bytes(self.rest.split_off(..4).unwrap().try_into().unwrap());
        let bytes = self.rest.split_off(..count as usize * WORDS * 4).unwrap();
        let (records, _) = bytes.as_chunks::<4>().0.as_chunks::<WORDS>();
        let words = records.iter().map(|record| record.map(u32::from_le_bytes));
        words.map(decode).collect()
    }

    fn sparse<const WORDS: usize, T>(&mut self, decode: impl Fn([u32; WORDS]) -> T) -> Sparse<T> {
        let first = self.first;
        (self.column(|[id]| first + id), self.column(decode))
    }
}

/// `first` is the id that the first object gets.
pub fn load(mut file: &[u8], first: u32) -> Columns {
    let mut strings = Vec::<Arc<str>>::new();
    for _ in 0..PARTS.len() * 2 {
        let length = *file.split_off_first().unwrap();
        let text = file.split_off(..length.into()).unwrap();
        strings.push(str::from_utf8(text).unwrap().into());
    }
    let text = |index: u32| strings[index as usize].clone();
    let mut decoder = Decoder { rest: file, first };
    let names = decoder.column(|[name]| text(name));
    let transforms = decoder.column(|words| words.map(f32::from_bits));
    let parents = decoder.column(|[parent]| parent.saturating_add(first));
    let mut first_children = vec![NONE; parents.len()];
    let mut next_siblings = vec![NONE; parents.len()];
    for (place, &parent) in parents.iter().enumerate().rev() {
        if parent != NONE {
            let first_child = &mut first_children[(parent - first) as usize];
            next_siblings[place] = std::mem::replace(first_child, first + place as u32);
        }
    }
    Columns {
        names,
        transforms,
        parents,
        first_children,
        next_siblings,
        healths: decoder.sparse(|health| health),
        aims: decoder.sparse(|[target, muzzle, range]| {
            (first + target, first + muzzle, f32::from_bits(range))
        }),
        meshes: decoder.sparse(|[path, lod]| (text(path), lod as u8)),
        lights: decoder.sparse(|words| words.map(f32::from_bits)),
        links: decoder.sparse(|[to]| first + to),
    }
}
