//! Forms: other ways to write a type. Any crate adds them with [`forms!`](crate::forms!).

#[cfg(feature = "media")]
mod bevys;
mod component;
#[cfg(feature = "shapes")]
pub(crate) mod shapes;
mod spelling;

use std::any::TypeId;
use std::sync::LazyLock;

use bevy_asset::{Asset, Assets};
use bevy_ecs::prelude::*;
use bevy_math::Rot2;
use bevy_reflect::{
    FromReflect, GetTypeRegistration, Reflect, TypeInfo, TypePath, TypeRegistry, Typed,
};
use scenebake::SchemaBuilder;
use scenebake::internal::inventory;
use scenebake_core::engines::bevy::ReflectedType;
use scenebake_core::engines::bevy::conversions::{Conversion, Conversions, Role};
use scenebake_core::schema::Type;
use scenebake_core::schema::reflected::Shorthand;

use crate::assets::Content;

/// Adds forms to the program. Write it anywhere among a module's items, and export the schema again.
///
/// ```
/// use bevy_reflect::Reflect;
///
/// #[derive(Reflect)]
/// struct Damage {
///     least: u32,
///     most: u32,
/// }
///
/// #[derive(Reflect)]
/// struct Dice(u32, u32);
///
/// scenebake_bevy::forms!(|forms| {
///     forms.constant("SCRATCH", Damage { least: 1, most: 1 });
///     forms.constructor(|Dice(count, sides)| Damage { least: count, most: count * sides });
/// });
/// ```
#[macro_export]
macro_rules! forms {
    ($add:expr) => {
        ::scenebake::internal::inventory::submit! { $crate::AddForms($add) }
    };
}

/// What [`forms!`] submits.
#[doc(hidden)]
pub struct AddForms(pub fn(&mut Forms));

inventory::collect!(AddForms);

/// A type that derives `Reflect`.
pub trait Writable: FromReflect + Typed + TypePath + GetTypeRegistration {}

impl<T: FromReflect + Typed + TypePath + GetTypeRegistration> Writable for T {}

/// A list of forms, which [`forms!`] lends to its closure.
#[derive(Default)]
pub struct Forms {
    conversions: Vec<Conversion>,
    shorthands: Vec<Written>,
    assets: Vec<AssetForm>,
    components: Vec<component::ComponentForm>,
}

/// A type's description may ask for the forms, so it is not looked at while those are being collected.
type Lazy = fn() -> &'static ReflectedType;

/// A form that the bake replaces with a text.
struct Written {
    of: Lazy,
    name: &'static str,
    /// A tuple.
    takes: Lazy,
    text: Box<dyn Fn() -> String + Send + Sync>,
}

/// A type that a document may write where a handle is wanted.
pub(crate) struct AssetForm {
    pub source: Lazy,
    source_path: &'static str,
    asset_path: &'static str,
    pub is_set_up: fn(&World) -> bool,
    pub make: Box<dyn Fn(Box<dyn Reflect>) -> Content + Send + Sync>,
}

fn take<T: Reflect>(value: Box<dyn Reflect>) -> T {
    value.take().expect("a form is found by its type")
}

fn cast<T: Reflect>(value: &dyn Reflect) -> &T {
    value.downcast_ref().expect("a form is found by its type")
}

impl Forms {
    /// Gives a value a name, such as `LOOP`. A document may state some fields anew after it: `LOOP(speed: 2)`.
    pub fn constant<T: Writable>(&mut self, name: &'static str, value: T) -> &mut Self {
        let text = move || spelling::spell(ReflectedType::of::<T>(), &value);
        self.written::<T, ()>(name, text)
    }

    /// Has `name(a, b)` stand for a `text` in RON, in which the arguments are `_0` and `_1`. `Takes` is the tuple of
    /// their types. With an empty name, the argument is written alone, as Rust's `From` allows.
    pub fn shorthand<T: Writable, Takes: Writable>(
        &mut self,
        name: &'static str,
        text: impl Into<String>,
    ) -> &mut Self {
        let text = text.into();
        self.written::<T, Takes>(name, move || text.clone())
    }

    fn written<T: Writable, Takes: Writable>(
        &mut self,
        name: &'static str,
        text: impl Fn() -> String + Send + Sync + 'static,
    ) -> &mut Self {
        self.shorthands.push(Written {
            of: ReflectedType::of::<T>,
            name,
            takes: ReflectedType::of::<Takes>,
            text: Box::new(text),
        });
        self
    }

    /// Lets a document write a `Source` by its name where a `T` is wanted. The game converts it as it loads.
    ///
    /// # Panics
    /// Unless `T` is an enum, or a struct with named fields. Give any other type a [stand-in](Self::stand_in).
    pub fn constructor<Source: Writable, T: Writable>(
        &mut self,
        make: fn(Source) -> T,
    ) -> &mut Self {
        let name = Source::type_ident().unwrap_or_default();
        match T::type_info() {
            TypeInfo::Struct(fields) if fields.field_len() > 0 => {
                _ = self.shorthand::<T, ()>(name, format!("({name}: _)"));
            }
            TypeInfo::Enum(_) => {}
            _ => panic!(
                "`{}` has neither named fields nor variants, so it cannot have a constructor",
                T::type_path()
            ),
        }
        self.convert::<Source, T>(Role::Constructor(Box::new(move |source| {
            Ok(Box::new(make(take(source))))
        })))
    }

    /// Has documents and saves hold a `T`, which reflection cannot see into, with the fields of a `Source`.
    pub fn stand_in<Source: Writable, T: Reflect>(
        &mut self,
        make: fn(Source) -> T,
        get: fn(&T) -> Source,
    ) -> &mut Self {
        self.fallible_stand_in(move |source| Ok(make(source)), get)
    }

    pub(crate) fn fallible_stand_in<Source: Writable, T: Reflect>(
        &mut self,
        make: impl Fn(Source) -> Result<T, String> + Send + Sync + 'static,
        get: fn(&T) -> Source,
    ) -> &mut Self {
        self.convert::<Source, T>(Role::StandIn(
            Box::new(move |source| Ok(Box::new(make(take(source))?))),
            Box::new(move |value| Box::new(get(cast(value)))),
        ))
    }

    /// Has documents and saves hold a field of a struct that reflection ignores, as a `Source`.
    pub fn field<Source: Writable, T: Reflect>(
        &mut self,
        name: &'static str,
        get: fn(&T) -> Source,
        set: fn(&mut T, Source),
    ) -> &mut Self {
        self.convert::<Source, T>(Role::Field(
            name,
            Box::new(move |value| Box::new(get(cast(value)))),
            Box::new(move |value, source| {
                set(
                    value.downcast_mut().expect("a form is found by its type"),
                    take(source),
                );
            }),
        ))
    }

    fn convert<Source: Writable, T: Reflect>(&mut self, role: Role) -> &mut Self {
        self.conversions.push(Conversion {
            target: TypeId::of::<T>(),
            source: Source::type_info(),
            register: TypeRegistry::register::<Source>,
            role,
        });
        self
    }

    /// Lets a document write a `Source` by its name where a `Handle<A>` is wanted, as it does a `Cuboid` for a mesh.
    pub fn asset<Source: Writable, A: Asset>(&mut self, make: fn(Source) -> A) -> &mut Self {
        self.asset_content::<Source, A>(move |source| Content::of(make(source)))
    }

    pub(crate) fn asset_content<Source: Writable, A: Asset>(
        &mut self,
        make: impl Fn(Source) -> Content + Send + Sync + 'static,
    ) -> &mut Self {
        self.assets.push(AssetForm {
            source: ReflectedType::of::<Source>,
            source_path: Source::type_path(),
            asset_path: A::type_path(),
            is_set_up: World::contains_resource::<Assets<A>>,
            make: Box::new(move |source| make(take(source))),
        });
        self
    }

    /// Lets a document state a component that has no reflection, with a `Source` in its parentheses. Saves hold that source.
    pub fn component<Source: Writable + Clone, C: Component>(
        &mut self,
        make: fn(Source) -> Option<C>,
    ) -> &mut Self {
        self.components.push(component::ComponentForm::new(make));
        self
    }

    /// Adds what a schema file says of these forms.
    pub(crate) fn describe(&self, builder: &mut SchemaBuilder) {
        for written in &self.shorthands {
            let (of, takes) = (
                (written.of)().describe(builder),
                (written.takes)().describe(builder),
            );
            let Type::Tuple(takes) = builder.schema[takes].clone() else {
                panic!("the shorthand `{}` takes no tuple", written.name);
            };
            builder.shorthands.push(Shorthand {
                of,
                name: written.name.to_owned(),
                takes,
                text: (written.text)(),
            });
        }
        for form in &self.assets {
            let source = (form.source)().describe(builder);
            builder.traits.entry(source).or_default().makes = Some(form.asset_path.to_owned());
        }
    }

    /// Adds the types that these forms give other fields, which a game's file must have even if they are Bevy's.
    pub(crate) fn describe_converted(&self, registry: &TypeRegistry, builder: &mut SchemaBuilder) {
        for ty in self
            .conversions
            .iter()
            .filter_map(|it| ReflectedType::in_registry(registry, it.target))
        {
            ty.describe(builder);
        }
    }
}

/// The adapter's own, which the schema that ships with the compiler has.
pub(crate) static SHIPPED: LazyLock<Forms> = LazyLock::new(|| {
    #[derive(Reflect)]
    struct Degrees(f32);

    let mut forms = Forms::default();
    forms.constructor(|Degrees(angle)| Rot2::degrees(angle));
    crate::observers::add_forms(&mut forms);
    #[cfg(feature = "animation")]
    crate::animation::add_forms(&mut forms);
    #[cfg(feature = "media")]
    bevys::add(&mut forms);
    #[cfg(feature = "shapes")]
    shapes::add(&mut forms);
    forms
});

/// Those of the game and of its other crates.
pub(crate) static ADDED: LazyLock<Forms> = LazyLock::new(|| {
    let mut forms = Forms::default();
    for add in inventory::iter::<AddForms> {
        add.0(&mut forms);
    }
    forms
});

inventory::submit!(Conversions(|| &SHIPPED.conversions));
inventory::submit!(Conversions(|| &ADDED.conversions));

/// The form of an asset that is written as the type with a path.
pub(crate) fn asset_form(source_path: &str) -> Option<&'static AssetForm> {
    ADDED
        .assets
        .iter()
        .chain(&SHIPPED.assets)
        .find(|form| form.source_path == source_path)
}

/// Registers the components that documents can state and that no plugin registers.
pub(crate) fn register_types(registry: &mut TypeRegistry) {
    registry.register::<crate::Observers>();
    #[cfg(feature = "animation")]
    registry.register::<crate::PlayAnimation>();
    #[cfg(feature = "media")]
    crate::optional::register_types(registry);
    #[cfg(feature = "models")]
    registry.register::<crate::Materials>();
    for form in &ADDED.components {
        (form.register)(registry);
    }
    for register in inventory::iter::<scenebake::internal::RegisterReflected> {
        register.0(registry);
    }
}
