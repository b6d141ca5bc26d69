//! How the derive stores a field: as a `SceneValue`, by reflection, or through `as`.
//!
//! A derive cannot see what a field's type implements, so it writes
//! `(&&&Probe::<T>::NEW).codec()`, and method lookup takes the first of these traits that fits.

use std::marker::PhantomData;

use crate::{Error, ObjectHandle, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Writer};

/// The methods of [`SceneValue`], for a type that may not implement it.
#[allow(missing_docs, reason = "the methods are those of `SceneValue`")]
pub trait Codec<T>: Copy {
    fn describe(self, schema: &mut SchemaBuilder) -> TypeIndex;
    fn write(self, value: &T, writer: &mut Writer<'_>);
    fn read(self, reader: &mut Reader<'_>) -> Result<T, ReadError>;
    fn omitted(self) -> Result<T, ReadError>;
    fn map_handles(self, value: &mut T, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle);
    fn follow(self, live: &mut T, old: &T, new: &mut T);
}

/// Stands for a type in method lookup.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    /// The one value.
    pub const NEW: Self = Self(PhantomData);
}

/// The first choice.
pub trait IsSceneValue<T> {
    /// The type's own methods.
    #[inline(always)]
    fn codec(&self) -> impl Codec<T>
    where
        T: SceneValue,
    {
        Own
    }
}

impl<T: SceneValue> IsSceneValue<T> for &&Probe<T> {}

/// The second choice, which only the feature `bevy` implements.
pub trait IsReflected<T> {
    /// What stores the type by reflection.
    type Codec;

    /// That.
    fn codec(&self) -> Self::Codec;
}

/// The last choice. Its bound is what tells the user that the type cannot be baked.
pub trait IsNeither<T> {
    /// The type's own methods, if it had them.
    fn codec(&self) -> impl Codec<T>
    where
        T: SceneValue,
    {
        Own
    }
}

impl<T> IsNeither<T> for Probe<T> {}

#[derive(Clone, Copy)]
struct Own;

impl<T: SceneValue> Codec<T> for Own {
    fn describe(self, schema: &mut SchemaBuilder) -> TypeIndex {
        T::describe(schema)
    }

    #[inline(always)]
    fn write(self, value: &T, writer: &mut Writer<'_>) {
        value.write(writer);
    }

    #[inline(always)]
    fn read(self, reader: &mut Reader<'_>) -> Result<T, ReadError> {
        T::read(reader)
    }

    #[inline(always)]
    fn omitted(self) -> Result<T, ReadError> {
        T::omitted()
    }

    #[inline(always)]
    fn map_handles(self, value: &mut T, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        value.map_handles(map);
    }

    fn follow(self, live: &mut T, old: &T, new: &mut T) {
        live.follow(old, new);
    }
}

/// A field with `as`, which is a `T` in the game and a `Stored` in files.
pub struct Converted<T, Stored, C> {
    /// Such as `Lamp.tint`.
    pub field: &'static str,
    /// That of `Stored`.
    pub codec: C,
    /// Fails with the reason.
    pub store: fn(&T) -> Result<Stored, String>,
    /// Fails with the reason.
    pub restore: fn(Stored) -> Result<T, String>,
}

impl<T, Stored, C: Copy> Clone for Converted<T, Stored, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, Stored, C: Copy> Copy for Converted<T, Stored, C> {}

impl<T, Stored, C: Codec<Stored>> Converted<T, Stored, C> {
    #[cold]
    fn failure(self, why: &str) -> Error {
        Error::WrongType(format!(
            "the field `{}` cannot be converted: {why}",
            self.field
        ))
    }

    fn restored(self, stored: Stored) -> Result<T, ReadError> {
        (self.restore)(stored).map_err(|why| self.failure(&why).into())
    }
}

impl<T, Stored, C: Codec<Stored>> Codec<T> for Converted<T, Stored, C> {
    fn describe(self, schema: &mut SchemaBuilder) -> TypeIndex {
        self.codec.describe(schema)
    }

    fn write(self, value: &T, writer: &mut Writer<'_>) {
        match (self.store)(value) {
            Ok(stored) => self.codec.write(&stored, writer),
            Err(why) => writer.fail(self.failure(&why)),
        }
    }

    fn read(self, reader: &mut Reader<'_>) -> Result<T, ReadError> {
        self.restored(self.codec.read(reader)?)
    }

    fn omitted(self) -> Result<T, ReadError> {
        self.restored(self.codec.omitted()?)
    }

    /// A conversion may lose precision, so it is only undone when a handle has changed. A value that
    /// does not convert has no handles that anything could find.
    fn map_handles(self, value: &mut T, map: &mut dyn FnMut(ObjectHandle) -> ObjectHandle) {
        let Ok(mut stored) = (self.store)(value) else {
            return;
        };
        let mut has_changed = false;
        self.codec.map_handles(&mut stored, &mut |handle| {
            let mapped = map(handle);
            has_changed |= mapped != handle;
            mapped
        });
        if has_changed && let Ok(mapped) = (self.restore)(stored) {
            *value = mapped;
        }
    }

    fn follow(self, live: &mut T, old: &T, new: &mut T) {
        let bytes = |value: &T| super::encode_with(|writer| self.write(value, writer));
        if bytes(old) != bytes(new) {
            std::mem::swap(live, new);
        }
    }
}

/// The error of a conversion. `(&&&Failure(error)).reason()` words it as well as its type allows.
pub struct Failure<E>(pub E);

/// The first choice.
pub trait Displays {
    /// Its message.
    fn reason(&self) -> String;
}

impl<E: std::fmt::Display> Displays for &&Failure<E> {
    fn reason(&self) -> String {
        self.0.to_string()
    }
}

/// The second choice.
pub trait Debugs {
    /// Its debug form.
    fn reason(&self) -> String;
}

impl<E: std::fmt::Debug> Debugs for &Failure<E> {
    fn reason(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// The last choice.
pub trait IsMute {
    /// The name of its type.
    fn reason(&self) -> String;
}

impl<E> IsMute for Failure<E> {
    fn reason(&self) -> String {
        std::any::type_name::<E>().to_owned()
    }
}
