//! Component types, known at run time without anybody keeping a list.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::column::Column;
use crate::engines::EngineSupport;
use crate::generic::Instantiation;
use crate::{Error, ReadError, Reader, SceneValue, SchemaBuilder, TypeIndex, Value, Writer};
use scenebake_core::codec::ReadLinks;
use scenebake_core::format::Outside;
use scenebake_core::schema::{Schema, Type};
use scenebake_core::sorting;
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

/// What can be done with a component type that is known only at run time.
pub trait ComponentType: Any + Sync {
    /// The Rust path of the type.
    fn path(&self) -> &'static str;
    /// Adds it to a schema.
    fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex;
    /// An empty column of it. `component` is its own registration.
    fn new_column(&self, component: &'static Registration) -> Box<dyn Column>;
    /// How many bytes a value takes in a world, as far as that is known.
    fn size(&self) -> usize {
        0
    }
    /// Decodes a value.
    fn read(
        &self,
        component: &'static Registration,
        reader: &mut Reader<'_>,
    ) -> Result<Box<dyn AnyComponent>, ReadError>;
}

struct Derived<T>(PhantomData<fn() -> T>);

impl<T: SceneComponent> ComponentType for Derived<T> {
    fn path(&self) -> &'static str {
        std::any::type_name::<T>()
    }

    fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex {
        T::describe(schema)
    }

    fn new_column(&self, _: &'static Registration) -> Box<dyn Column> {
        Box::new(Vec::<Option<T>>::new())
    }

    fn size(&self) -> usize {
        size_of::<T>()
    }

    fn read(
        &self,
        _: &'static Registration,
        reader: &mut Reader<'_>,
    ) -> Result<Box<dyn AnyComponent>, ReadError> {
        Ok(Box::new(T::read(reader)?))
    }
}

/// What the runtime knows of one component type.
pub struct Registration {
    /// Its name in documents.
    pub name: &'static str,
    methods: &'static dyn ComponentType,
    /// `None` for a reflected type.
    engines: Option<fn() -> EngineSupport>,
    index: OnceLock<usize>,
    schema: OnceLock<(Arc<Schema>, TypeIndex)>,
    has_references: OnceLock<bool>,
}

impl Registration {
    /// For the derive.
    pub const fn new<T: SceneComponent>(
        name: &'static str,
        engines: fn() -> EngineSupport,
    ) -> Self {
        Self::with_methods(name, const { &Derived::<T>(PhantomData) }, Some(engines))
    }

    /// That of a type which an engine describes at run time.
    pub const fn of_described(name: &'static str, methods: &'static dyn ComponentType) -> Self {
        Self::with_methods(name, methods, None)
    }

    /// What was given to [`of_described`](Self::of_described), if that is a `T`.
    #[inline]
    pub fn described<T: ComponentType>(&self) -> Option<&'static T> {
        (self.methods as &dyn Any).downcast_ref()
    }

    const fn with_methods(
        name: &'static str,
        methods: &'static dyn ComponentType,
        engines: Option<fn() -> EngineSupport>,
    ) -> Self {
        Self {
            name,
            methods,
            engines,
            index: OnceLock::new(),
            schema: OnceLock::new(),
            has_references: OnceLock::new(),
        }
    }

    /// Adds the type to a schema.
    pub fn describe(&self, schema: &mut SchemaBuilder) -> TypeIndex {
        self.methods.describe(schema)
    }

    pub(crate) fn size(&self) -> usize {
        self.methods.size()
    }

    pub(crate) fn new_column(&'static self) -> Box<dyn Column> {
        self.methods.new_column(self)
    }

    pub(crate) fn read(
        &'static self,
        reader: &mut Reader<'_>,
    ) -> Result<Box<dyn AnyComponent>, ReadError> {
        self.methods.read(self, reader)
    }

    /// The value that `write` writes, read back.
    pub(crate) fn copy_of(
        &'static self,
        write: &dyn Fn(&mut Writer<'_>),
    ) -> Result<Box<dyn AnyComponent>, Error> {
        let mut bytes = Vec::new();
        let mut outside = Outside::default();
        let mut writer = Writer::copying(&mut bytes, &mut outside);
        write(&mut writer);
        writer.finish()?;
        Ok(self.read(&mut Reader::new(&bytes, outside.add_to(ReadLinks::NONE)))?)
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
    ///
    /// # Panics
    /// If it is a reflected type, which only the host that [made it known](crate::host::Components::reflected) meets.
    pub fn engines(&self) -> EngineSupport {
        self.engines.expect("a derived type")()
    }

    /// Whether an engine holds it as another type, by `into`.
    pub(crate) fn is_converted(&self) -> bool {
        self.engines.is_some_and(|engines| engines().is_converted)
    }

    /// The Rust path of the type.
    pub(crate) fn path(&self) -> &'static str {
        self.methods.path()
    }

    /// A schema of this type alone, and the type's place in it.
    pub(crate) fn schema(&self) -> (&Arc<Schema>, TypeIndex) {
        let (schema, ty) = self.schema.get_or_init(|| {
            let mut builder = SchemaBuilder::default();
            let ty = self.describe(&mut builder);
            (builder.schema.into(), ty)
        });
        (schema, *ty)
    }

    /// Whether a value of the type can hold a reference to an object.
    #[inline]
    pub fn has_references(&self) -> bool {
        *self.has_references.get_or_init(|| {
            let (schema, _) = self.schema();
            schema.types.iter().any(|ty| matches!(ty, Type::Object(_)))
        })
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

/// Every derived component in the program, by name.
pub fn all() -> &'static [&'static Registration] {
    static ALL: OnceLock<Vec<&'static Registration>> = OnceLock::new();
    ALL.get_or_init(|| {
        crate::platform::run_constructors();
        let mut all: Vec<_> = inventory::iter::<Registered>()
            .map(|registered| registered.0)
            .collect();
        for instantiation in inventory::iter::<Instantiation>() {
            all.push((instantiation.registration)());
        }
        sorting::by_key(&mut all, |component| (component.name, component.path()));
        // An instantiation may have been given several names.
        all.dedup();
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

/// The types that a stored component may be. `path` is its full path, if it was a reflected one.
pub(crate) fn stored_as(
    host: &impl crate::View,
    name: &str,
    path: Option<&str>,
) -> Vec<&'static Registration> {
    if let Some(reflected) = path.and_then(|path| host.reflected(path)) {
        return vec![reflected];
    }
    let mut found = named_or_renamed(name);
    if found.is_empty() {
        found.extend(host.reflected(name));
    }
    found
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

    #[inline]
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
    #[doc(hidden)]
    pub fn into_registered<T: 'static>(self: Box<Self>) -> T {
        self.downcast()
            .expect("a component is handled through the registration of its type")
    }

    /// A copy of its stored fields.
    #[doc(hidden)]
    pub fn duplicate(&self) -> Result<Box<dyn AnyComponent>, Error> {
        self.component_type()
            .copy_of(&|writer| self.write_erased(writer))
    }
}
