//! Town as hecs's column batches, and in hecs's column format with postcard.

use std::sync::Arc;

use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Entity};
use scenebake::glam::Vec3;
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize};

use crate::components::{
    HEAD, HEALTH, Health, LIGHT, Light, MUZZLE, Mesh, OFFSET, PARTS, RANGE, is_light, mesh,
};

#[derive(Serialize, Deserialize, Clone, Copy)]
pub struct Transform([f32; 3], [f32; 4], [f32; 3]);

#[derive(Serialize, Deserialize, Clone)]
pub struct Aim<Id> {
    pub target: Id,
    pub muzzle: Id,
    range: f32,
}

#[derive(Serialize, Deserialize, Clone)]
struct Link<Id>(Id);

#[derive(Serialize, Deserialize)]
struct Parent(Entity);

struct Children(Vec<Entity>);

/// Each component goes with the index of its object.
#[derive(Clone, Default)]
pub struct Columns {
    names: Vec<Arc<str>>,
    parents: Vec<u32>,
    transforms: Vec<Transform>,
    healths: Vec<(u32, Health)>,
    aims: Vec<(u32, Aim<u32>)>,
    meshes: Vec<(u32, Mesh)>,
    lights: Vec<(u32, Light)>,
    links: Vec<(u32, Link<u32>)>,
}

impl Columns {
    pub fn town(positions: &[Vec3]) -> Self {
        let mut town = Self::default();
        let names = PARTS.map(|(name, _)| Arc::<str>::from(name));
        for (root, &position) in (0u32..).step_by(PARTS.len()).zip(positions) {
            for (part, &(_, parent)) in PARTS.iter().enumerate() {
                let object = root + part as u32;
                town.names.push(names[part].clone());
                town.parents.push(root + parent as u32);
                town.transforms.push(Transform(
                    if part == 0 { position } else { OFFSET }.to_array(),
                    [0.0, 0.0, 0.0, 1.0],
                    [1.0; 3],
                ));
                match part {
                    0 => {
                        town.healths.push((object, HEALTH));
                        town.aims.push((
                            object,
                            Aim {
                                target: root.saturating_sub(PARTS.len() as u32),
                                muzzle: root + MUZZLE as u32,
                                range: RANGE,
                            },
                        ));
                    }
                    MUZZLE => town.links.push((object, Link(root + HEAD as u32))),
                    _ if is_light(part) => town.lights.push((object, LIGHT)),
                    _ => town.meshes.push((object, mesh(part))),
                }
            }
        }
        town
    }

    pub fn into_hecs_format(self) -> Vec<u8> {
        let mut world = hecs::World::new();
        // hecs loads fastest when each archetype's ids follow those of the one before; scattered
        // ones take a second.
        let order = holders(&self.links)
            .chain(holders(&self.aims))
            .chain(holders(&self.meshes))
            .chain(holders(&self.lights));
        let mut entities = vec![Entity::DANGLING; self.names.len()];
        for index in order {
            entities[index] = world.spawn((self.names[index].to_string(), self.transforms[index]));
        }

        let id = |index: u32| entities[index as usize];
        for (child, parent) in (0..).zip(self.parents) {
            if child != parent {
                world.insert_one(id(child), Parent(id(parent))).unwrap();
            }
        }
        for (holder, aim) in self.aims {
            let aim = Aim {
                target: id(aim.target),
                muzzle: id(aim.muzzle),
                range: aim.range,
            };
            world.insert_one(id(holder), aim).unwrap();
        }
        for (holder, Link(to)) in self.links {
            world.insert_one(id(holder), Link(id(to))).unwrap();
        }
        add(&mut world, &entities, self.healths);
        add(&mut world, &entities, self.meshes);
        add(&mut world, &entities, self.lights);
        let mut out = postcard::Serializer {
            output: postcard::ser_flavors::AllocVec::new(),
        };
        column::serialize(&world, &mut Format::default(), &mut out).unwrap();
        postcard::ser_flavors::Flavor::finalize(out.output).unwrap()
    }
}

/// The parts of each archetype, with how many children each has.
const ARCHETYPES: [(&[usize], usize); 5] = [
    (&[0], 3),
    (&[1, 5], 3),
    (&[2, 6, 7, 9], 0),
    (&[4, 8], 0),
    (&[MUZZLE], 0),
];

fn fill<T: hecs::Component>(
    batch: &ColumnBatchBuilder,
    objects: &[usize],
    value: impl Fn(usize) -> T,
) {
    if let Some(mut writer) = batch.writer::<T>() {
        for &object in objects {
            assert!(writer.push(value(object)).is_ok());
        }
    }
}

fn batch_type(part: usize, children: usize) -> ColumnBatchType {
    let mut ty = ColumnBatchType::new();
    ty.add::<Arc<str>>().add::<Transform>();
    match part {
        0 => ty.add::<Health>().add::<Aim<Entity>>(),
        MUZZLE => ty.add::<Parent>().add::<Link<Entity>>(),
        _ if is_light(part) => ty.add::<Parent>().add::<Light>(),
        _ => ty.add::<Parent>().add::<Mesh>(),
    };
    if children > 0 {
        ty.add::<Children>();
    }
    ty
}

/// One batch for each archetype, whose references are patched afterwards.
pub fn by_batches(town: &Columns) -> hecs::World {
    let mut world = hecs::World::new();
    let mut entities = vec![Entity::DANGLING; town.names.len()];
    for (parts, children) in ARCHETYPES {
        let mut objects = Vec::with_capacity(town.aims.len() * parts.len());
        for root in holders(&town.aims) {
            objects.extend(parts.iter().map(|part| root + part));
        }
        let batch = batch_type(parts[0], children).into_batch(objects.len() as u32);
        fill(&batch, &objects, |object| town.names[object].clone());
        fill(&batch, &objects, |object| town.transforms[object]);
        fill(&batch, &objects, |object| mesh(object % PARTS.len()));
        fill(&batch, &objects, |_| HEALTH);
        fill(&batch, &objects, |_| LIGHT);
        fill(&batch, &objects, |_| Parent(Entity::DANGLING));
        fill(&batch, &objects, |_| Children(Vec::with_capacity(children)));
        fill(&batch, &objects, |_| Link(Entity::DANGLING));
        fill(&batch, &objects, |_| Aim {
            target: Entity::DANGLING,
            muzzle: Entity::DANGLING,
            range: RANGE,
        });
        for (object, entity) in objects
            .into_iter()
            .zip(world.spawn_column_batch(batch.build().unwrap()))
        {
            entities[object] = entity;
        }
    }
    patch_references(&world, town, &entities);
    world
}

fn patch_references(world: &hecs::World, town: &Columns, entities: &[Entity]) {
    let id = |index: u32| entities[index as usize];
    let mut parents = world.view::<&mut Parent>();
    let mut children = world.view::<&mut Children>();
    for (child, &parent) in (0..).zip(&town.parents) {
        if child != parent {
            parents.get_mut(id(child)).unwrap().0 = id(parent);
            children.get_mut(id(parent)).unwrap().0.push(id(child));
        }
    }
    let mut aims = world.view::<&mut Aim<Entity>>();
    for (holder, stored) in &town.aims {
        let aim = aims.get_mut(id(*holder)).unwrap();
        (aim.target, aim.muzzle) = (id(stored.target), id(stored.muzzle));
    }
    let mut links = world.view::<&mut Link<Entity>>();
    for (holder, Link(to)) in &town.links {
        links.get_mut(id(*holder)).unwrap().0 = id(*to);
    }
}

fn holders<T>(column: &[(u32, T)]) -> impl Iterator<Item = usize> {
    column.iter().map(|&(holder, _)| holder as usize)
}

fn add<T: hecs::Component>(world: &mut hecs::World, entities: &[Entity], column: Vec<(u32, T)>) {
    for (holder, value) in column {
        world.insert_one(entities[holder as usize], value).unwrap();
    }
}

pub fn load_hecs(bytes: &[u8]) -> hecs::World {
    column::deserialize(
        &mut Format::default(),
        &mut postcard::Deserializer::from_bytes(bytes),
    )
    .unwrap()
}

/// Holds the component ids of the archetype that is being read.
#[derive(Default)]
struct Format(Vec<u8>);

macro_rules! format_of {
    ($($id:literal: $ty:ty),*) => {
        impl SerializeContext for Format {
            fn component_count(&self, archetype: &Archetype) -> usize {
                archetype.component_types().len()
            }

            fn serialize_component_ids<S: SerializeTuple>(&mut self, archetype: &Archetype, mut out: S) -> Result<S::Ok, S::Error> {
                $(column::try_serialize_id::<$ty, u8, _>(archetype, &$id, &mut out)?;)*
                out.end()
            }

            fn serialize_components<S: SerializeTuple>(&mut self, archetype: &Archetype, mut out: S) -> Result<S::Ok, S::Error> {
                $(column::try_serialize::<$ty, _>(archetype, &mut out)?;)*
                out.end()
            }
        }

        impl DeserializeContext for Format {
            fn deserialize_component_ids<'de, A: SeqAccess<'de>>(&mut self, mut ids: A) -> Result<ColumnBatchType, A::Error> {
                let mut batch = ColumnBatchType::new();
                self.0.clear();
                while let Some(id) = ids.next_element()? {
                    $(if id == $id { batch.add::<$ty>(); })*
                    self.0.push(id);
                }
                Ok(batch)
            }

            fn deserialize_components<'de, A: SeqAccess<'de>>(&mut self, count: u32, mut columns: A, batch: &mut ColumnBatchBuilder) -> Result<(), A::Error> {
                for &id in &self.0 {
                    $(if id == $id { column::deserialize_column::<$ty, _>(count, &mut columns, batch)?; })*
                }
                Ok(())
            }
        }
    };
}

format_of!(0: String, 1: Transform, 2: Parent, 3: Health, 4: Aim<Entity>, 5: Mesh, 6: Light, 7: Link<Entity>);
