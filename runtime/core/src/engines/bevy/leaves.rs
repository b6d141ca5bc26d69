//! The types at which reflection stops, because they are `SceneValue`s themselves.

use std::any::TypeId;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use bevy_reflect::{CreateTypeData, Reflect};
use foldhash::HashMap;
use glam::*;

use crate::{
    AssetPath, Error, Guid, ObjectHandle, PrefabRef, SceneValue, SchemaBuilder, TypeIndex, Value,
};

/// Has a reflected type stored as the `SceneValue` that it is, wherever reflection comes upon it.
#[derive(Clone, Copy)]
pub struct ReflectSceneValue {
    pub(super) describe: fn(&mut SchemaBuilder) -> TypeIndex,
    pub(super) show: fn(&dyn Reflect) -> Result<Value, Error>,
    pub(super) build: fn(&Value) -> Result<Box<dyn Reflect>, Error>,
}

impl<T: SceneValue + Reflect> CreateTypeData<T> for ReflectSceneValue {
    fn create_type_data((): ()) -> Self {
        Self {
            describe: T::describe,
            show: |value| Value::of(downcast::<T>(value)),
            build: |value| Ok(Box::new(value.to::<T>()?)),
        }
    }
}

fn downcast<T: Reflect>(value: &dyn Reflect) -> &T {
    value
        .downcast_ref()
        .expect("a leaf is found by the id of its type")
}

/// How a type that Bevy reflects is stored, if that is not by its fields.
pub(super) fn built_in(id: TypeId) -> Option<ReflectSceneValue> {
    static ALL: LazyLock<HashMap<TypeId, ReflectSceneValue>> = LazyLock::new(all);
    ALL.get(&id).copied()
}

fn all() -> HashMap<TypeId, ReflectSceneValue> {
    let mut all = HashMap::default();
    macro_rules! add {
        ($($ty:ty),*) => {$(
            all.insert(TypeId::of::<$ty>(), <ReflectSceneValue as CreateTypeData<$ty>>::create_type_data(()));
        )*};
    }
    macro_rules! add_integers {
        ($($ty:ty),*) => { add!($($ty, NonZero<$ty>, Range<$ty>, RangeInclusive<$ty>),*) };
    }
    add!(
        bool,
        char,
        f32,
        f64,
        u128,
        i128,
        String,
        Arc<str>,
        Cow<'static, str>
    );
    add_integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
    add!(
        Range<f32>,
        Range<f64>,
        RangeInclusive<f32>,
        RangeInclusive<f64>
    );
    add!(std::path::PathBuf, std::time::Duration);
    add!(
        Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, BVec2, BVec3, BVec4, Quat
    );
    add!(IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
    add!(
        I8Vec2, I8Vec3, I8Vec4, U8Vec2, U8Vec3, U8Vec4, I16Vec2, I16Vec3, I16Vec4
    );
    add!(
        U16Vec2, U16Vec3, U16Vec4, I64Vec2, I64Vec3, I64Vec4, U64Vec2, U64Vec3, U64Vec4
    );
    add!(Mat2, Mat3, Mat3A, Mat4, DMat2, DMat3, DMat4);
    add!(bevy_ecs::entity::Entity, ObjectHandle, PrefabRef, AssetPath);
    add_converted(&mut all);
    all
}

fn add_converted(all: &mut HashMap<TypeId, ReflectSceneValue>) {
    // A type that is stored as another, with the conversions to that and back.
    macro_rules! add_as {
        ($ty:ty, $stored:ty, $store:expr, $restore:expr) => {
            let leaf = ReflectSceneValue {
                describe: <$stored>::describe,
                show: |value| Value::of::<$stored>(&$store(downcast::<$ty>(value))),
                build: |value| Ok(Box::<$ty>::new($restore(value.to::<$stored>()?))),
            };
            all.insert(TypeId::of::<$ty>(), leaf);
        };
    }

    add_as!(
        &'static str,
        String,
        |text: &&str| (*text).to_owned(),
        intern
    );
    add_as!(
        smol_str::SmolStr,
        String,
        ToString::to_string,
        smol_str::SmolStr::new
    );
    add_as!(
        uuid::Uuid,
        Guid,
        |id: &uuid::Uuid| Guid::from_bytes(id.into_bytes()),
        |id: Guid| uuid::Uuid::from_bytes(id.to_bytes())
    );
}

/// A text that lives for ever. Each distinct one is kept once.
fn intern(text: String) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = texts.get(text.as_str()) {
        return known;
    }
    let kept = &*text.leak();
    texts.insert(kept);
    kept
}
