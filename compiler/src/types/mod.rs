//! The game's types, read from its Rust source and from the schema file.

mod derived;
mod keywords;
mod lower;
mod modules;
mod outline;
mod resolve;
mod schema_file;

use std::path::PathBuf;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{Integer, Schema, Type};

use crate::diagnostics::{Diagnostic, Location};
use crate::input::config::Config;
use crate::input::files::Files;
pub use keywords::escape;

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

pub struct Component {
    pub name: String,
    pub aliases: Vec<String>,
    /// Its type, or why that is unknown.
    pub ty: Result<TypeIndex, Box<Diagnostic>>,
    pub defined_at: Option<Location>,
    /// The dependency that has it, which must be linked for it to register.
    pub from_crate: Option<String>,
}

#[derive(Default)]
pub struct Types {
    pub schema: Schema,
    pub spellings: Vec<Spelling>,
    /// For each type, the one that is the same but for its spelling.
    canonical: Vec<TypeIndex>,
    interned: HashMap<(Type, Spelling), TypeIndex>,
    pub components: Vec<Component>,
    by_name: HashMap<String, Vec<usize>>,
    /// The names of types that derive only `SceneValue`, for a hint.
    pub value_names: Vec<String>,
    /// The files and folders that were read.
    pub inputs: Vec<PathBuf>,
    /// Whether some source could not be read, which was reported.
    pub is_incomplete: bool,
}

impl Types {
    pub fn scan(config: &Config, files: &Files) -> (Self, Vec<Diagnostic>) {
        let (mut types, mut diagnostics) = (Self::default(), Vec::new());
        let (unit, integer) = (
            Type::Tuple(Vec::new()),
            Type::Integer(Integer {
                signed: true,
                bits: 64,
            }),
        );
        for ty in [
            Type::Any,
            unit,
            Type::Bool,
            integer,
            Type::F64,
            Type::String,
            Type::Object(None),
            Type::List(literal::OBJECT),
        ] {
            types.intern(ty, Spelling::Plain);
        }
        let exported =
            schema_file::SchemaFile::read(config, files, &mut types.inputs, &mut diagnostics);
        let modules = modules::Modules::load(config, files, &mut diagnostics);
        types.is_incomplete = !diagnostics.is_empty();
        lower::lower(&modules, &exported, &mut types);
        types.inputs.extend(modules.inputs);
        for (index, component) in types.components.iter().enumerate() {
            // A current name hides a former one.
            let aliases = component
                .aliases
                .iter()
                .filter(|alias| types.components.iter().all(|other| other.name != **alias));
            aliases
                .chain([&component.name])
                .for_each(|name| types.by_name.entry(name.clone()).or_default().push(index));
        }
        (types, diagnostics)
    }

    /// The components that answer to a name.
    pub fn named(&self, name: &str) -> impl ExactSizeIterator<Item = &Component> {
        self.by_name
            .get(name)
            .map_or(&[][..], Vec::as_slice)
            .iter()
            .map(|&index| &self.components[index])
    }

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
            .map(|it| (&it.name, &it.aliases, it.ty.as_ref().ok()))
            .collect();
        [
            scenebake_core::codec::encode(&self.schema),
            format!("{components:?}{:?}", self.spellings).into_bytes(),
        ]
        .concat()
    }

    fn intern(&mut self, ty: Type, spelling: Spelling) -> TypeIndex {
        let key = (ty, spelling);
        if let Some(&index) = self.interned.get(&key) {
            return index;
        }
        let mut plain = key.0.clone();
        plain.for_each_part(|part| *part = self.canonical(*part));
        let canonical = (plain != key.0 || key.1 != Spelling::Plain)
            .then(|| self.intern(plain, Spelling::Plain));
        let index = self.push(key.0.clone(), key.1.clone());
        self.canonical[index.0 as usize] = canonical.unwrap_or(index);
        self.interned.insert(key, index);
        index
    }

    fn push(&mut self, ty: Type, spelling: Spelling) -> TypeIndex {
        let index = TypeIndex(self.schema.types.len() as u32);
        self.schema.types.push(ty);
        self.spellings.push(spelling);
        self.canonical.push(index);
        index
    }
}
