//! The game's types, read from its Rust source and from the schema file.
//!
//! `outline` cuts a file into items, and `loader` gathers those into the tree of `modules`.
//! `derived` reads the items that have one of our derives, and `lower` makes schema types of them,
//! asking `resolve` what each path means. What the source does not show comes from `schema_file`.

mod derived;
mod keywords;
mod loader;
mod lower;
mod modules;
mod outline;
mod public_path;
mod resolve;
mod schema_file;

use std::path::PathBuf;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{Definition, Integer, Schema, Type};

use crate::diagnostics::{Diagnostic, Location};
use crate::input::config::Config;
use crate::input::files::Files;
pub use keywords::escape;
use modules::Modules;
use schema_file::SchemaFile;

/// The hint for a type that the scan did not find, or cannot follow.
pub const SCHEMA_HINT: &str = "a type that scanning cannot see (made by a macro, under `cfg`, or in a crate that is \
    not scanned) comes from the schema file: build once with `SCENEBAKE_NO_BAKE=1`, and call \
    `scenebake::export_schema(\"scenebake.schema.ron\")`";

/// The types that literals have, at fixed places.
pub mod literal {
    use scenebake_core::TypeIndex;

    pub const ANY: TypeIndex = TypeIndex(0);
    pub const UNIT: TypeIndex = TypeIndex(1);
    pub const BOOL: TypeIndex = TypeIndex(2);
    pub const INTEGER: TypeIndex = TypeIndex(3);
    pub const FLOAT: TypeIndex = TypeIndex(4);
    pub const STRING: TypeIndex = TypeIndex(5);
    pub const OBJECT: TypeIndex = TypeIndex(6);
    pub const OBJECTS: TypeIndex = TypeIndex(7);
}

/// How generated code writes a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Spelling {
    /// As the schema says.
    Plain,
    /// A path with its arguments.
    Path(String, Vec<TypeIndex>),
    /// A named type that generated code cannot see.
    Private,
}

/// A type that documents can name as a component.
pub struct Component {
    pub name: String,
    /// Its former names.
    pub aliases: Vec<String>,
    /// Its type, or why that is unknown.
    pub ty: Result<TypeIndex, Box<Diagnostic>>,
    /// `None` if it comes from the schema file.
    pub defined_at: Option<Location>,
    /// The dependency that has it, which must be linked for it to register.
    pub from_crate: Option<String>,
}

/// Every type that a bake knows.
#[derive(Default)]
pub struct Types {
    pub schema: Schema,
    /// One for each type of the schema.
    pub spellings: Vec<Spelling>,
    /// For each type, the one that is the same but for its spelling.
    canonical: Vec<TypeIndex>,
    interned: HashMap<(Type, Spelling), TypeIndex>,
    pub components: Vec<Component>,
    /// For each current or former name, the indices of the components that answer to it.
    by_name: HashMap<String, Vec<usize>>,
    /// The names of types that derive only `SceneValue`, for a hint.
    pub value_names: Vec<String>,
    /// The files and folders that were read.
    pub inputs: Vec<PathBuf>,
    /// Whether some source could not be read, which was reported.
    pub is_incomplete: bool,
}

impl Types {
    /// Reads the schema file and the Rust source that the settings name.
    pub fn scan(config: &Config, files: &Files) -> (Self, Vec<Diagnostic>) {
        let mut types = Self::default();
        let mut diagnostics = Vec::new();
        types.add_literal_types();
        let exported = SchemaFile::read(config, files, &mut types.inputs, &mut diagnostics);
        let modules = Modules::load(config, files, &mut diagnostics);
        types.is_incomplete = !diagnostics.is_empty();
        lower::lower(&modules, &exported, &mut types);
        types.inputs.extend(modules.inputs);
        types.index_components();
        (types, diagnostics)
    }

    /// Must come before any other type is added, so that each gets its place in [`literal`].
    fn add_literal_types(&mut self) {
        let integer = Integer {
            signed: true,
            bits: 64,
        };
        for (expected, ty) in [
            (literal::ANY, Type::Any),
            (literal::UNIT, Type::Tuple(Vec::new())),
            (literal::BOOL, Type::Bool),
            (literal::INTEGER, Type::Integer(integer)),
            (literal::FLOAT, Type::F64),
            (literal::STRING, Type::String),
            (literal::OBJECT, Type::Object(None)),
            (literal::OBJECTS, Type::List(literal::OBJECT)),
        ] {
            let index = self.intern(ty, Spelling::Plain);
            debug_assert_eq!(index, expected);
        }
    }

    fn index_components(&mut self) {
        for (index, component) in self.components.iter().enumerate() {
            // A current name hides a former one.
            let aliases = component
                .aliases
                .iter()
                .filter(|alias| self.components.iter().all(|other| other.name != **alias));
            for name in aliases.chain([&component.name]) {
                self.by_name.entry(name.clone()).or_default().push(index);
            }
        }
    }

    /// The components that answer to a name.
    pub fn named(&self, name: &str) -> impl ExactSizeIterator<Item = &Component> {
        self.by_name
            .get(name)
            .map_or(&[][..], Vec::as_slice)
            .iter()
            .map(|&index| &self.components[index])
    }

    /// The type that is the same but for its spelling, by which types are compared.
    pub fn canonical(&self, ty: TypeIndex) -> TypeIndex {
        self.canonical[ty.0 as usize]
    }

    /// A component's current name.
    pub fn name(&self, ty: TypeIndex) -> &str {
        if let Type::Named(definition) = &self.schema[ty] {
            &definition.names.name
        } else {
            ""
        }
    }

    /// Changes whenever a bake could.
    pub fn fingerprint(&self) -> Vec<u8> {
        let components: Vec<_> = self
            .components
            .iter()
            .map(|component| {
                (
                    &component.name,
                    &component.aliases,
                    component.ty.as_ref().ok(),
                )
            })
            .collect();
        let mut bytes = scenebake_core::codec::encode(&self.schema);
        bytes.extend_from_slice(format!("{components:?}{:?}", self.spellings).as_bytes());
        bytes
    }

    /// The index of a type that is known by its structure, which is added if it is new.
    fn intern(&mut self, ty: Type, spelling: Spelling) -> TypeIndex {
        let key = (ty, spelling);
        if let Some(&index) = self.interned.get(&key) {
            return index;
        }
        let (ty, spelling) = &key;
        let mut plain = ty.clone();
        plain.for_each_part(|part| *part = self.canonical(*part));
        let canonical = if plain == *ty && *spelling == Spelling::Plain {
            None
        } else {
            Some(self.intern(plain, Spelling::Plain))
        };
        let index = self.push(ty.clone(), spelling.clone());
        self.canonical[index.0 as usize] = canonical.unwrap_or(index);
        self.interned.insert(key, index);
        index
    }

    /// Gives a named type its index ahead of its fields, which may hold the type itself.
    fn declare(&mut self, spelling: Spelling) -> TypeIndex {
        self.push(Type::Opaque, spelling)
    }

    /// Completes a type that was [declared](Self::declare).
    fn define(&mut self, index: TypeIndex, definition: Definition) {
        self.schema.types[index.0 as usize] = Type::Named(Box::new(definition));
    }

    fn push(&mut self, ty: Type, spelling: Spelling) -> TypeIndex {
        let index = TypeIndex(self.schema.types.len() as u32);
        self.schema.types.push(ty);
        self.spellings.push(spelling);
        self.canonical.push(index);
        index
    }
}
