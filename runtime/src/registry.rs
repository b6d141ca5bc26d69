//! Component types, known at run time without anybody keeping a list.

use std::any::Any;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::column::{Column, new_column};
use crate::engines::EngineSupport;
use crate::{Error, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Value, Writer};
use scenebake_core::format::Outside;
use scenebake_core::schema::{Schema, Type};
use scenebake_core::value::Dynamic;

/// A type that documents can place on objects. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scene component",
    note = "derive `SceneComponent` for it"
)]
pub trait SceneComponent: SceneValue + Send + Sync {
    /// What the runtime knows of the type.
    #[doc(hidden)]
    fn registration() -> &'static Registration;
}

/// What the runtime knows of one component type.
pub struct Registration {
    /// Its name in documents.
    pub name: &'static str,
    pub(crate) describe: fn(&mut SchemaBuilder) -> TypeIndex,
    pub(crate) new_column: fn() -> Box<dyn Column>,
    pub(crate) read: fn(&mut Reader<'_>) -> Result<Box<dyn AnyComponent>, ReadError>,
    path: fn() -> &'static str,
    engines: fn() -> EngineSupport,
    index: OnceLock<usize>,
    schema: OnceLock<(Schema, TypeIndex)>,
}

impl Registration {
    /// For the derive.
    pub const fn new<T: SceneComponent>(
        name: &'static str,
        engines: fn() -> EngineSupport,
    ) -> Self {
        Self {
            name,
            describe: T::describe,
            new_column: new_column::<T>,
            read: |reader| Ok(Box::new(T::read(reader)?)),
            path: std::any::type_name::<T>,
            engines,
            index: OnceLock::new(),
            schema: OnceLock::new(),
        }
    }

    /// A small number that no other type has in this process.
    #[inline]
    pub fn index(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        *self
            .index
            .get_or_init(|| NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// How engines hold it.
    pub fn engines(&self) -> EngineSupport {
        (self.engines)()
    }

    /// The Rust path of the type.
    pub(crate) fn path(&self) -> &'static str {
        (self.path)()
    }

    /// A schema of this type alone, and the type's place in it.
    pub(crate) fn schema(&self) -> (&Schema, TypeIndex) {
        let (schema, ty) = self.schema.get_or_init(|| {
            let mut builder = SchemaBuilder::default();
            let ty = (self.describe)(&mut builder);
            (builder.schema, ty)
        });
        (schema, *ty)
    }

    /// Whether a value of the type can hold a reference to an object.
    pub fn has_references(&self) -> bool {
        let (schema, _) = self.schema();
        schema.types.iter().any(|ty| matches!(ty, Type::Object(_)))
    }
}

impl PartialEq for Registration {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// What the derive submits.
pub struct Registered(pub &'static Registration);

inventory::collect!(Registered);

/// Every component in the program, by name.
pub(crate) fn all() -> &'static [&'static Registration] {
    static ALL: OnceLock<Vec<&'static Registration>> = OnceLock::new();
    ALL.get_or_init(|| {
        let mut all: Vec<_> = inventory::iter::<Registered>()
            .map(|registered| registered.0)
            .collect();
        all.sort_by_key(|component| (component.name, component.path()));
        all
    })
}

/// The components with this name: more than one if modules or crates share it.
pub(crate) fn named(name: &str) -> &'static [&'static Registration] {
    let all = all();
    let start = all.partition_point(|component| component.name < name);
    let end = all.partition_point(|component| component.name <= name);
    &all[start..end]
}

/// The components with this name, or else those that had it once.
pub(crate) fn named_or_renamed(name: &str) -> Vec<&'static Registration> {
    let had_name = |component: &&Registration| {
        let (schema, ty) = component.schema();
        matches!(&schema[ty], Type::Named(definition) if definition.names.answers_to(name))
    };
    match named(name) {
        [] => all().iter().copied().filter(had_name).collect(),
        current => current.to_vec(),
    }
}

/// A component of any type. `downcast_ref` gets the type back.
pub trait AnyComponent: Any + Send + Sync {
    /// Its type's name in documents.
    fn type_name(&self) -> &'static str {
        self.component_type().name
    }

    /// Its stored fields, as data.
    fn to_value(&self) -> Result<Value, Error> {
        let (schema, ty) = self.component_type().schema();
        Outside::pass(
            |writer| {
                self.write_erased(writer);
                Ok(())
            },
            |reader| Ok(Dynamic::new(schema).read(ty, reader)?),
        )
    }

    /// What the runtime knows of its type.
    #[doc(hidden)]
    fn component_type(&self) -> &'static Registration;

    /// [`SceneValue::write`].
    #[doc(hidden)]
    fn write_erased(&self, writer: &mut Writer<'_>);

    /// Whether `other` has another type or is stored differently.
    #[doc(hidden)]
    fn differs(&self, other: &dyn AnyComponent) -> bool;

    /// [`SceneValue::follow`], if all three have one type.
    #[doc(hidden)]
    fn follow_erased(&mut self, old: &dyn AnyComponent, new: &mut dyn AnyComponent);
}

impl<T: SceneComponent> AnyComponent for T {
    fn component_type(&self) -> &'static Registration {
        T::registration()
    }

    fn write_erased(&self, writer: &mut Writer<'_>) {
        self.write(writer);
    }

    fn differs(&self, other: &dyn AnyComponent) -> bool {
        other
            .downcast_ref()
            .is_none_or(|other| scenebake_core::codec::differ(self, other))
    }

    fn follow_erased(&mut self, old: &dyn AnyComponent, new: &mut dyn AnyComponent) {
        if let (Some(old), Some(new)) = (old.downcast_ref(), new.downcast_mut()) {
            self.follow(old, new);
        }
    }
}

impl dyn AnyComponent {
    /// The component, if it is a `T`.
    pub fn downcast_ref<T: 'static>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// The component, if it is a `T`.
    pub fn downcast_mut<T: 'static>(&mut self) -> Option<&mut T> {
        (self as &mut dyn Any).downcast_mut()
    }

    pub(crate) fn downcast<T: 'static>(self: Box<Self>) -> Option<T> {
        (self as Box<dyn Any>).downcast().ok().map(|boxed| *boxed)
    }

    /// The component, for code that was reached through the registration of its type.
    pub(crate) fn into_registered<T: 'static>(self: Box<Self>) -> T {
        self.downcast()
            .expect("a component is handled through the registration of its type")
    }

    /// A copy of its stored fields.
    #[doc(hidden)]
    pub fn duplicate(&self) -> Result<Box<dyn AnyComponent>, Error> {
        Outside::pass(
            |writer| {
                self.write_erased(writer);
                Ok(())
            },
            |reader| Ok((self.component_type().read)(reader)?),
        )
    }
}
