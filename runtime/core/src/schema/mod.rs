//! Types as data. Packs and saves carry their schema, so tools read them without the game's code.

mod compare;
mod export;
pub mod reflected;
pub mod standard;

use std::any::TypeId;

pub use compare::{difference, difference_in_layout};
pub use export::file_text;
use foldhash::HashMap;

use crate::SceneValue;
use crate::codec::{put_signed, put_varint};
use crate::limits::VALUE_DEPTH;

/// A type's place in a schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeIndex(#[doc(hidden)] pub u32);

impl SceneValue for TypeIndex {
    fn describe(schema: &mut SchemaBuilder) -> TypeIndex {
        u32::describe(schema)
    }

    fn write(&self, writer: &mut crate::Writer<'_>) {
        self.0.write(writer);
    }

    fn read(reader: &mut crate::Reader<'_>) -> Result<Self, crate::ReadError> {
        u32::read(reader).map(Self)
    }
}

/// One type.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `bool`
    Bool,
    /// Any integer.
    Integer(Integer),
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `char`
    Char,
    /// Text.
    String,
    /// `Quat`
    Quat,
    /// `AssetPath`
    Asset,
    /// `PrefabRef`
    Prefab,
    /// A reference, with the component that its target must have.
    Object(Option<String>),
    /// The value of a parameter that reaches no field, which brings its type along.
    Any,
    /// 16 bytes of a GUID, or another part of the format's own tables. No document can write it.
    Opaque,
    /// `Option`
    Option(TypeIndex),
    /// `Vec`
    List(TypeIndex),
    /// An array or a vector.
    Array(TypeIndex, u32),
    /// A tuple.
    Tuple(Vec<TypeIndex>),
    /// A map.
    Map(TypeIndex, TypeIndex),
    /// A struct or an enum.
    Named(Box<Definition>),
    /// `DataRef`, with the name of its entry's type.
    Data(String),
}

/// The range of an integer.
#[derive(SceneValue, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    /// Whether it can be negative.
    pub signed: bool,
    /// 8 to 128.
    pub bits: u8,
}

impl Integer {
    /// The largest value, and the magnitude of the smallest.
    pub fn bounds(self) -> (u128, u128) {
        let all = u128::MAX >> (128 - self.bits.clamp(1, 128));
        if self.signed {
            (all >> 1, (all >> 1) + 1)
        } else {
            (all, 0)
        }
    }

    /// Appends the number, unless it is out of range.
    pub fn put(self, out: &mut Vec<u8>, negative: bool, magnitude: u128) -> bool {
        let (above, below) = self.bounds();
        let bound = if negative { below } else { above };
        if magnitude > bound {
            return false;
        }
        if !self.signed {
            put_varint(out, magnitude);
        } else if negative {
            // The magnitude of `i128::MIN` wraps to itself.
            put_signed(out, (magnitude as i128).wrapping_neg());
        } else {
            put_signed(out, magnitude as i128);
        }
        true
    }
}

/// A struct or an enum.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    /// What it is called.
    pub names: Names,
    /// What it holds.
    pub body: Body,
}

/// A name, with the former ones.
#[derive(SceneValue, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Names {
    /// The current name.
    pub name: String,
    /// Former names.
    pub aliases: Vec<String>,
}

impl Names {
    /// From generated code.
    pub fn new(name: &str, aliases: &[&str]) -> Self {
        Self {
            name: name.to_owned(),
            aliases: aliases.iter().map(|&alias| alias.to_owned()).collect(),
        }
    }

    /// Whether `name` is its current or a former name.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }
}

/// What a named type holds.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    /// A struct's fields.
    Struct(Fields),
    /// An enum's variants.
    Enum(Vec<Variant>),
}

/// One variant of an enum.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// What it is called.
    pub names: Names,
    /// What it holds.
    pub fields: Fields,
}

/// The stored fields of a struct or a variant.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fields {
    /// How they are written.
    pub style: Style,
    /// In the order in which they are stored.
    pub list: Vec<Field>,
}

impl Fields {
    /// The one field of a newtype.
    pub fn newtype(&self) -> Option<&Field> {
        match self.list.as_slice() {
            [only] if self.style == Style::Tuple => Some(only),
            _ => None,
        }
    }

    /// Appends the mask that says which fields are present.
    pub fn put_mask(&self, out: &mut Vec<u8>, present: impl Iterator<Item = usize>) {
        let start = out.len();
        out.resize(start + self.list.len().div_ceil(8).max(1), 0);
        for field in present {
            out[start + field / 8] |= 1 << (field % 8);
        }
    }
}

/// How fields are written.
#[derive(SceneValue, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// By name.
    Named,
    /// By position.
    Tuple,
    /// Not at all.
    Unit,
}

/// One stored field.
#[derive(SceneValue, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// What it is called.
    pub names: Names,
    /// Its stored type.
    pub ty: TypeIndex,
    /// Whether it, or its struct, has `#[bake(default)]`.
    pub has_default: bool,
    /// How names in it are looked up.
    pub rule: NameRule,
}

/// The attributes that adjust the name rule.
#[derive(SceneValue, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NameRule {
    /// The holder never matches.
    pub skip_owner: bool,
    /// Only the holder's subtree is searched.
    pub inside_only: bool,
    /// Of several matches, the nearest wins.
    pub nearest: bool,
}

impl std::ops::BitOr for NameRule {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            skip_owner: self.skip_owner | other.skip_owner,
            inside_only: self.inside_only | other.inside_only,
            nearest: self.nearest | other.nearest,
        }
    }
}

impl Type {
    /// Calls `visit` on the index of each type that this one holds.
    pub fn for_each_part(&mut self, mut visit: impl FnMut(&mut TypeIndex)) {
        match self {
            Type::Option(inner) | Type::List(inner) | Type::Array(inner, _) => visit(inner),
            Type::Tuple(items) => {
                for item in items {
                    visit(item);
                }
            }
            Type::Map(key, value) => {
                visit(key);
                visit(value);
            }
            Type::Named(definition) => match &mut definition.body {
                Body::Struct(fields) => {
                    for field in &mut fields.list {
                        visit(&mut field.ty);
                    }
                }
                Body::Enum(variants) => {
                    for variant in variants {
                        for field in &mut variant.fields.list {
                            visit(&mut field.ty);
                        }
                    }
                }
            },
            _ => {}
        }
    }
}

/// A table of types that refer to each other by index.
#[derive(SceneValue, Clone, Debug, Default)]
pub struct Schema {
    /// The types.
    pub types: Vec<Type>,
}

impl std::ops::Index<TypeIndex> for Schema {
    type Output = Type;

    fn index(&self, index: TypeIndex) -> &Type {
        &self.types[index.0 as usize]
    }
}

impl Schema {
    /// The schema of one Rust type, and that type's place in it.
    pub fn of<T: SceneValue>() -> (Schema, TypeIndex) {
        let mut builder = SchemaBuilder::default();
        let index = T::describe(&mut builder);
        (builder.schema, index)
    }

    /// Whether every index is in range.
    pub fn is_closed(&mut self) -> bool {
        let count = self.types.len();
        let mut closed = true;
        for ty in &mut self.types {
            ty.for_each_part(|part| closed &= (part.0 as usize) < count);
        }
        closed
    }

    /// Whether a document or a save may leave the field out. A bare reference must be given,
    /// default or not.
    pub fn may_omit(&self, field: &Field) -> bool {
        match self[field.ty] {
            Type::Option(_) => true,
            Type::Object(_) | Type::Prefab | Type::Data(_) => false,
            _ => field.has_default,
        }
    }

    /// Whether a type holds no reference, prefab or untyped value.
    pub fn is_plain(&self, ty: TypeIndex) -> bool {
        self.all_within(ty, &|part| {
            !matches!(
                self[part],
                Type::Object(_) | Type::Prefab | Type::Data(_) | Type::Any
            )
        })
    }

    /// The fields of a struct that has names for them.
    pub fn named_fields(&self, ty: TypeIndex) -> Option<&Fields> {
        let Type::Named(definition) = &self[ty] else {
            return None;
        };
        match &definition.body {
            Body::Struct(fields) if fields.style == Style::Named => Some(fields),
            _ => None,
        }
    }

    /// Whether a type is a map or a set.
    pub fn is_keyed(&self, ty: TypeIndex) -> bool {
        match &self[ty] {
            Type::Map(..) => true,
            Type::Named(definition) => definition.is_set(),
            _ => false,
        }
    }

    /// Whether `test` holds for a type, and for each that it holds at any depth.
    pub fn all_within(&self, ty: TypeIndex, test: &dyn Fn(TypeIndex) -> bool) -> bool {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![ty];
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            if !test(next) {
                return false;
            }
            self[next].clone().for_each_part(|part| pending.push(*part));
        }
        true
    }

    /// The type without its `Option`s, and how many those were.
    pub fn without_options(&self, mut ty: TypeIndex) -> (TypeIndex, u32) {
        let mut count = 0;
        // A forged `Option` may hold itself.
        while let Type::Option(inner) = self[ty]
            && count < VALUE_DEPTH
        {
            ty = inner;
            count += 1;
        }
        (ty, count)
    }

    /// The type as Rust would write it, for messages.
    pub fn spell(&self, ty: TypeIndex) -> String {
        self.spell_within(ty, &mut 32)
    }

    /// `budget` ends the spelling of a forged type that holds itself.
    fn spell_within(&self, ty: TypeIndex, budget: &mut u32) -> String {
        if *budget == 0 {
            return "…".to_owned();
        }
        *budget -= 1;
        let mut spell = |part: &TypeIndex| self.spell_within(*part, budget);
        match &self[ty] {
            Type::Bool => "bool".to_owned(),
            Type::Integer(Integer { signed, bits }) => {
                format!("{}{bits}", if *signed { 'i' } else { 'u' })
            }
            Type::F32 => "f32".to_owned(),
            Type::F64 => "f64".to_owned(),
            Type::Char => "char".to_owned(),
            Type::String => "String".to_owned(),
            Type::Quat => "Quat".to_owned(),
            Type::Asset => "AssetPath".to_owned(),
            Type::Prefab => "PrefabRef".to_owned(),
            Type::Data(name) => format!("DataRef<{name}>"),
            Type::Object(None) => "ObjectHandle".to_owned(),
            Type::Object(Some(component)) => format!("ObjectRef<{component}>"),
            Type::Any => "Value".to_owned(),
            Type::Opaque => "Guid".to_owned(),
            Type::Option(inner) => format!("Option<{}>", spell(inner)),
            Type::List(item) => format!("Vec<{}>", spell(item)),
            Type::Array(item, length) => format!("[{}; {length}]", spell(item)),
            Type::Tuple(items) => format!(
                "({})",
                items.iter().map(spell).collect::<Vec<_>>().join(", ")
            ),
            Type::Map(key, value) => format!("Map<{}, {}>", spell(key), spell(value)),
            Type::Named(definition) => definition.names.name.clone(),
        }
    }
}

/// Collects the types that [`SceneValue::describe`] reaches.
#[derive(Default)]
pub struct SchemaBuilder {
    /// The types so far.
    #[doc(hidden)]
    pub schema: Schema,
    anonymous: HashMap<Type, TypeIndex>,
    named: HashMap<TypeId, TypeIndex>,
    /// The types that [`define_at`](Self::define_at) added.
    by_path: HashMap<String, TypeIndex>,
    /// Those of the reflected types.
    #[doc(hidden)]
    pub traits: HashMap<TypeIndex, reflected::Traits>,
    /// For a schema file.
    #[doc(hidden)]
    pub shorthands: Vec<reflected::Shorthand>,
    /// The Rust path of each named type.
    paths: HashMap<TypeIndex, String>,
}

impl SchemaBuilder {
    /// Adds a type without a name, once.
    #[doc(hidden)]
    pub fn intern(&mut self, ty: Type) -> TypeIndex {
        *self.anonymous.entry(ty).or_insert_with_key(|ty| {
            self.schema.types.push(ty.clone());
            TypeIndex(self.schema.types.len() as u32 - 1)
        })
    }

    /// Adds a named type once. Its index is known before its fields are, so it may hold itself.
    #[doc(hidden)]
    pub fn define<T: 'static>(&mut self, definition: fn(&mut Self) -> Definition) -> TypeIndex {
        self.define_erased(TypeId::of::<T>(), std::any::type_name::<T>(), definition)
    }

    fn define_erased(
        &mut self,
        id: TypeId,
        path: &str,
        definition: fn(&mut Self) -> Definition,
    ) -> TypeIndex {
        if let Some(&index) = self.named.get(&id) {
            return index;
        }
        let index = self.reserve(path);
        self.named.insert(id, index);
        self.schema.types[index.0 as usize] = Type::Named(Box::new(definition(self)));
        index
    }

    /// Like [`define`](Self::define), for a type that is known by its path.
    #[doc(hidden)]
    pub fn define_at(
        &mut self,
        path: &str,
        definition: impl FnOnce(&mut Self) -> Definition,
    ) -> TypeIndex {
        if let Some(&index) = self.by_path.get(path) {
            return index;
        }
        let index = self.reserve(path);
        self.by_path.insert(path.to_owned(), index);
        self.schema.types[index.0 as usize] = Type::Named(Box::new(definition(self)));
        index
    }

    fn reserve(&mut self, path: &str) -> TypeIndex {
        let index = TypeIndex(self.schema.types.len() as u32);
        self.schema.types.push(Type::Opaque);
        // Schema files know this crate's types by the crate that re-exports them.
        self.paths
            .insert(index, path.replace("scenebake_core::", "scenebake::"));
        index
    }
}
