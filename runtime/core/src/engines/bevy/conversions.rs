//! The conversions that let a reflected type be written and stored by way of another type. The adapter collects them
//! from the whole program, as a derived component's field is decoded with no world at hand.

use std::any::TypeId;
use std::sync::LazyLock;

use bevy_reflect::{Reflect, TypeInfo, TypeRegistry};
use foldhash::HashMap;

/// Makes a value from its source, or says why it cannot.
pub type Make = Box<dyn Fn(Box<dyn Reflect>) -> Result<Box<dyn Reflect>, String> + Send + Sync>;

/// Gives the source for a value.
pub type Get = Box<dyn Fn(&dyn Reflect) -> Box<dyn Reflect> + Send + Sync>;

/// Puts a source into a value.
pub type Set = Box<dyn Fn(&mut dyn Reflect, Box<dyn Reflect>) + Send + Sync>;

/// How one type, the source, stands for another or for a part of it.
pub struct Conversion {
    /// The type that is made.
    pub target: TypeId,
    /// The type that is written.
    pub source: &'static TypeInfo,
    /// Registers the source.
    pub register: fn(&mut TypeRegistry),
    /// What the source stands for.
    pub role: Role,
}

/// What a source stands for.
pub enum Role {
    /// All of the target, everywhere: the target has the source's fields in place of its own.
    StandIn(Make, Get),
    /// All of the target, where a document names the source. It is stored as one more variant of an enum, or as one
    /// more field of a struct, which the other fields are laid over.
    Constructor(Make),
    /// A field that reflection passes over.
    Field(&'static str, Get, Set),
}

/// A list of conversions that a crate has.
pub struct Conversions(pub fn() -> &'static [Conversion]);

inventory::collect!(Conversions);

/// Those that make a type.
pub(super) fn of(target: TypeId) -> &'static [&'static Conversion] {
    static ALL: LazyLock<HashMap<TypeId, Vec<&'static Conversion>>> = LazyLock::new(|| {
        let mut all = HashMap::<_, Vec<_>>::default();
        for conversion in inventory::iter::<Conversions>().flat_map(|list| list.0()) {
            all.entry(conversion.target).or_default().push(conversion);
        }
        // The order of linking must not reach a schema.
        for conversions in all.values_mut() {
            conversions.sort_by_key(|conversion| conversion.name());
        }
        all
    });
    ALL.get(&target).map_or(&[], Vec::as_slice)
}

impl Conversion {
    /// The field or the variant that it adds to its target. A stand-in adds none.
    pub fn name(&self) -> Option<&'static str> {
        match self.role {
            Role::StandIn(..) => None,
            Role::Constructor(_) => self.source.type_path_table().ident(),
            Role::Field(name, ..) => Some(name),
        }
    }
}
