//! The game's types, read from its Rust source and from the schema file.
//!
//! `outline` cuts a file into items, `source_file` keeps those that matter, and `loader` gathers
//! the ones that `cfg` leaves into the tree of `modules`.
//! `derived` reads the items that have one of our derives, and `lower` makes schema types of them,
//! asking `resolve` what each path means. What the source does not show comes from `schema_file`.
//! `forms` and `refused` hold what the compiler knows of particular types of `std` and of Bevy.

mod cfg;
mod derived;
mod foreign;
mod forms;
mod globs;
mod homes;
mod keywords;
mod loader;
mod lower;
mod modules;
mod notes;
mod outline;
mod refused;
mod resolve;
mod schema_file;
mod shorthands;
mod source_file;
#[cfg(feature = "mods")]
mod stored;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use scenebake_core::TypeIndex;
use scenebake_core::schema::reflected::{Shorthand, Traits};
use scenebake_core::schema::{Body, Definition, Fields, Integer, Schema, Type};

use crate::diagnostics::{Diagnostic, Location};
use crate::import::data::OwnWords;
use crate::input::config::Config;
use crate::input::crates::Role;
use crate::input::files::Files;
pub use foreign::describe_reflected;
pub use forms::Form;
pub use homes::Home;
pub use keywords::escape;
use modules::Modules;
pub use notes::{Claim, Description, KnownDefault, Part};
pub use refused::Refusal;
use schema_file::SchemaFile;
pub use schema_file::is_bevy_component;
pub use source_file::SourceFiles;

/// The hint for a type that the scan did not find, or cannot follow.
pub const SCHEMA_HINT: &str = "a type that scanning cannot see (made by a macro, under a `cfg` that a build script \
    sets, or in a crate that is not scanned) comes from the schema file: build once with `SCENEBAKE_EXPORT=1`, and call \
    `scenebake::export_schema(\"scenebake.schema.ron\")`";

/// The same for a Bevy game, whose file has the reflected types too.
pub const EXPORT_HINT: &str = "a reflected type that is not Bevy's, or one that scanning cannot see, comes from the \
    schema file: run the game once with `SCENEBAKE_EXPORT=1`";

/// The types that literals and objects' own fields have, at fixed places.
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
    pub const F32: TypeIndex = TypeIndex(8);
    pub const QUAT: TypeIndex = TypeIndex(9);
    pub const I32: TypeIndex = TypeIndex(10);
    pub(super) const THREE_F32: TypeIndex = TypeIndex(11);
    pub const VEC3: TypeIndex = TypeIndex(12);
}

/// How generated code writes a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Spelling {
    /// As the schema says.
    Plain,
    /// A path with its arguments.
    Path(String, Vec<TypeIndex>),
    /// A scanned type with its arguments. It has a path for each home that can see it.
    Scanned(Vec<Option<String>>, Vec<TypeIndex>),
    /// A named type that generated code cannot see.
    Private,
    /// One that is known by reflection, whose path generated code does not know.
    Reflected,
}

/// Where a component's name comes from. A name of an earlier kind hides one of a later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "mods", derive(scenebake_core::SceneValue))]
pub enum Precedence {
    /// The derive, as the scan or the schema file shows it.
    Derived,
    /// A `type` item for a reflected type.
    Alias,
    /// The schema file, for a reflected type.
    Exported,
    Bevy,
    /// The derive, in a dependency that the settings do not name.
    Unlisted,
    /// The derive, in an example, a test or a benchmark.
    Example,
}

/// A name for an instantiation of a generic component, which generated code registers.
pub struct Instantiation {
    pub name: String,
    /// That of its `type` item, for each home that can see it.
    pub paths: Vec<Option<String>>,
}

/// A type that documents can name: as a component, or if it is among the `values` as data or as a resource.
pub struct Component {
    pub name: String,
    /// Its former names.
    pub aliases: Vec<String>,
    /// Its type, or why that is unknown.
    pub ty: Result<TypeIndex, Box<Diagnostic>>,
    /// `None` if it comes from the schema file.
    pub defined_at: Option<Location>,
    /// The binaries, examples and tests that have it. Empty if a library does, or if that is unknown.
    pub programs: Vec<usize>,
    pub precedence: Precedence,
    /// Why no document may state it, if none may.
    pub refusal: Option<Refusal>,
}

/// A function that documents can name in `Observers`.
pub struct Observer {
    pub name: String,
    pub description: Description,
    /// The binary, example or test that has it. `None` for a library.
    pub program: Option<usize>,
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
    /// By canonical type.
    forms: HashMap<TypeIndex, Form>,
    /// By type.
    shorthands: Vec<Vec<Shorthand>>,
    /// The functions with `#[scene_observer]`.
    pub observers: Vec<Observer>,
    /// The scanned relationships whose targets take only one source.
    exclusive: HashSet<TypeIndex>,
    /// By type, whether `passes::bevy` looks at it.
    pub inspected: OnceLock<Vec<bool>>,
    /// The named types that are no components. Data and resources may have those too.
    pub values: Vec<Component>,
    /// For each current or former name, the indices of the values that answer to it.
    values_by_name: HashMap<String, Vec<usize>>,
    /// The game's reflected types that are no components, each with a path for each home that can see it.
    pub reflected_paths: HashMap<TypeIndex, Vec<Option<String>>>,
    /// Those of each reflected type.
    traits: HashMap<TypeIndex, Traits>,
    /// The crate of each scanned type.
    crates: HashMap<TypeIndex, (usize, Role)>,
    pub claims: HashMap<TypeIndex, Claim>,
    pub defaults: BTreeMap<Part, KnownDefault>,
    /// Only for the tools.
    pub descriptions: BTreeMap<Part, Description>,
    /// The game's is first.
    pub homes: Vec<Home>,
    /// The names of all of the package's crates.
    pub own_crates: Vec<String>,
    pub instantiations: Vec<Instantiation>,
    /// The items that generated code registers with Bevy if they are reflected, each with a path for each home that can see it.
    pub maybe_reflected: Vec<Vec<Option<String>>>,
    pub components: Vec<Component>,
    /// For each current or former name, the indices of the components that answer to it.
    by_name: HashMap<String, Vec<usize>>,
    /// The files and folders that were read.
    pub inputs: Vec<PathBuf>,
    /// Whether some source could not be read, which was reported.
    pub is_incomplete: bool,
}

impl Types {
    /// Reads the schema file and the Rust source that the settings name.
    pub fn scan(
        config: &Config,
        files: &Files,
        sources: &mut SourceFiles,
    ) -> (Self, Vec<Diagnostic>) {
        #[cfg(feature = "mods")]
        if let Some(kit) = &config.kit {
            return (Self::of_kit(kit), Vec::new());
        }
        let mut types = Self::default();
        let mut diagnostics = Vec::new();
        types.add_literal_types();
        let exported = SchemaFile::read(config, files, &mut types.inputs, &mut diagnostics);
        let modules = Modules::load(config, files, sources, &mut diagnostics);
        types.is_incomplete = !diagnostics.is_empty();
        lower::lower(&modules, &exported, config.keeps_meanings, &mut types);
        // Each parse has left its text with the thread.
        proc_macro2::extra::invalidate_current_thread_spans();
        types.inputs.extend(modules.inputs);
        for krate in modules.crates {
            if matches!(
                krate.description.role,
                Role::Library | Role::Binary | Role::Example
            ) {
                types.own_crates.push(krate.description.name);
            }
        }
        types.index_components();
        types.index_values();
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
            (literal::F32, Type::F32),
            (literal::QUAT, Type::Quat),
            (
                literal::I32,
                Type::Integer(Integer {
                    bits: 32,
                    ..integer
                }),
            ),
            (literal::THREE_F32, Type::Array(literal::F32, 3)),
        ] {
            let index = self.intern(ty, Spelling::Plain);
            debug_assert_eq!(index, expected);
        }
        let spelling = Spelling::Path("::scenebake::glam::Vec3".to_owned(), Vec::new());
        let index = self.intern(Type::Array(literal::F32, 3), spelling);
        debug_assert_eq!(index, literal::VEC3);
    }

    fn index_components(&mut self) {
        let is_ranked = |component: &&Component| component.precedence < Precedence::Unlisted;
        let ranked = self.components.iter().filter(is_ranked);
        let current: HashSet<_> = ranked.map(|component| &component.name).collect();
        for (index, component) in self.components.iter().enumerate() {
            // A current name hides a former one.
            let aliases = component
                .aliases
                .iter()
                .filter(|alias| !current.contains(alias));
            for name in aliases.chain([&component.name]) {
                self.by_name.entry(name.clone()).or_default().push(index);
            }
            // A generic reflected type also goes by its name with its arguments.
            if let (Precedence::Exported | Precedence::Bevy, Ok(ty)) =
                (component.precedence, &component.ty)
                && self.name(*ty) != component.name
            {
                let full_name = self.name(*ty).to_owned();
                self.by_name.entry(full_name).or_default().push(index);
            }
        }

        for indices in self.by_name.values_mut() {
            let first = indices
                .iter()
                .map(|&index| self.components[index].precedence)
                .min();
            // The game's instantiations of a generic type stand beside Bevy's.
            let is_generic = |component: &Component| {
                component
                    .ty
                    .as_ref()
                    .is_ok_and(|&ty| self.schema.spell(ty).contains('<'))
            };
            indices.retain(|&index| {
                let component = &self.components[index];
                Some(component.precedence) == first
                    || (first == Some(Precedence::Exported) && is_generic(component))
            });
        }
    }

    fn index_values(&mut self) {
        for (index, value) in self.values.iter().enumerate() {
            for name in value.aliases.iter().chain([&value.name]) {
                self.values_by_name
                    .entry(name.clone())
                    .or_default()
                    .push(index);
            }
        }
    }

    /// The types, components or not, that data or a resource may mean by a name.
    pub fn value_types(&self, name: &str) -> Vec<&Component> {
        let values = self
            .values_by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|&index| &self.values[index]);
        // An instantiation of a generic type is known to the game only as a component.
        let is_generic =
            |known: &Component| self.instantiations.iter().any(|it| it.name == known.name);
        let mut found: Vec<_> = self
            .named(name)
            .filter(|known| !is_generic(known))
            .chain(values)
            .collect();
        // A current name hides a former one.
        let rank = |known: &Component| (known.precedence, known.name != name);
        let first = found.iter().map(|known| rank(known)).min();
        found.retain(|known| Some(rank(known)) == first);
        found
    }

    pub fn own_words(&self) -> OwnWords {
        let is_own = |word| {
            self.value_types(word)
                .iter()
                .any(|known| known.precedence < Precedence::Bevy)
        };
        OwnWords {
            table: is_own("Table"),
            data: is_own("Data"),
        }
    }

    /// The crate that a scanned type is in.
    pub fn crate_of(&self, ty: TypeIndex) -> Option<usize> {
        self.crates.get(&ty).map(|&(krate, _)| krate)
    }

    /// Whether a type is defined by an example, a test, a benchmark or an unlisted dependency.
    pub fn is_of_example(&self, ty: TypeIndex) -> bool {
        matches!(
            self.crates.get(&ty),
            Some((_, Role::Example | Role::Unlisted | Role::ForTests))
        )
    }

    /// How documents write a type, if not just by its fields.
    pub fn form(&self, ty: TypeIndex) -> Option<&Form> {
        self.forms.get(&self.canonical(ty))
    }

    /// `None` unless the type is reflected.
    pub fn traits(&self, ty: TypeIndex) -> Option<&Traits> {
        self.traits.get(&ty)
    }

    /// Whether a component is a relationship whose target takes only one source.
    pub fn is_exclusive(&self, ty: TypeIndex) -> bool {
        self.exclusive.contains(&ty) || self.traits(ty).is_some_and(|traits| traits.is_exclusive)
    }

    /// Whether a named type has a name, or had it once.
    pub fn answers_to(&self, ty: TypeIndex, name: &str) -> bool {
        matches!(&self.schema[ty], Type::Named(definition) if definition.names.answers_to(name))
    }

    /// The components that answer to a name.
    pub fn named(&self, name: &str) -> impl ExactSizeIterator<Item = &Component> + Clone {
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

    /// The fields of a type that is known to be a struct.
    pub fn struct_fields(&self, ty: TypeIndex) -> &Fields {
        match &self.schema[ty] {
            Type::Named(definition) if let Body::Struct(fields) = &definition.body => fields,
            _ => unreachable!("only a named struct is kept as fields"),
        }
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
            .chain(&self.values)
            .map(|component| {
                (
                    &component.name,
                    &component.aliases,
                    component.ty.as_ref().ok(),
                    component.precedence,
                )
            })
            .collect();
        let mut bytes = scenebake_core::codec::encode(&self.schema);
        bytes.extend_from_slice(
            format!("{components:?}{:?}{:?}", self.spellings, self.defaults).as_bytes(),
        );
        for ty in (0..self.schema.types.len() as u32).map(TypeIndex) {
            bytes.push(self.is_exclusive(ty).into());
            if let Some(traits) = self.traits(ty) {
                bytes.extend_from_slice(format!("{traits:?}{:?}", self.shorthands(ty)).as_bytes());
            }
        }
        for Observer { name, program, .. } in &self.observers {
            bytes.extend_from_slice(format!("{name} {program:?}").as_bytes());
        }
        bytes
    }

    /// A named type that is known by its structure, with the form that it is written in.
    fn standard(&mut self, definition: Definition, form: Form, spelling: Spelling) -> TypeIndex {
        let index = self.intern(Type::Named(Box::new(definition)), spelling);
        self.forms.insert(self.canonical(index), form);
        index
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
