//! Turns scanned definitions into schema types. What cannot be followed is noted on the component,
//! and is an error only if a document uses it.

mod aliases;
mod behaviour;
mod builtin;
mod claims;
mod lengths;
mod notes;
mod paths;
mod standard;

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{
    Body, Definition, Field, Fields, NameRule, Names, Style, Type, Variant,
};
use scenebake_shape::{self as shape, Derive, Shape};
use syn::spanned::Spanned;

use super::derived::{Derived, names_of_derives};
use super::homes::Reach;
use super::modules::Modules;
use super::schema_file::SchemaFile;
use super::{Component, Precedence, SCHEMA_HINT, Spelling, Types};
use crate::diagnostics::{Diagnostic, Location};
use crate::input::crates::Role;
use crate::input::files::identity;

/// How deep a type may expand. An alias or a generic type can do so without end.
const MAX_DEPTH: u32 = 200;

type Lowered<T> = Result<T, Box<Diagnostic>>;

/// The item whose text is being lowered, with the types that its parameters stand for.
struct Scope {
    item: usize,
    arguments: Vec<(String, TypeIndex)>,
    /// The names of its const parameters, whose values are not followed.
    constants: Vec<String>,
}

impl Scope {
    /// The type that a path stands for, if it is a parameter or `Self`.
    fn argument(&self, path: &[String]) -> Option<TypeIndex> {
        let [written] = path else {
            return None;
        };
        let (_, ty) = self.arguments.iter().find(|(name, _)| name == written)?;
        Some(*ty)
    }
}

struct Lowering<'a> {
    modules: &'a Modules,
    /// By item.
    derived: &'a BTreeMap<usize, Derived>,
    exported: &'a SchemaFile,
    types: &'a mut Types,
    /// The type that was made for an item with some type arguments.
    made: HashMap<(usize, Vec<TypeIndex>), TypeIndex>,
    /// The keys of `made`, oldest first.
    made_in_order: Vec<(usize, Vec<TypeIndex>)>,
    /// One for each home.
    reaches: Vec<Reach>,
    /// The component that each definition has become. A file may be a module of several crates.
    components_at: HashMap<(std::path::PathBuf, Location, String), usize>,
    /// Whether to note doc comments and places.
    describes: bool,
    /// Type arguments that cannot be baked, each with why. That matters only if a stored field has one.
    markers: Vec<Marker>,
    depth: u32,
}

/// A type argument that cannot be baked, as in `Pool<Enemy>`.
struct Marker {
    short_path: String,
    ty: TypeIndex,
    why: Box<Diagnostic>,
}

/// Adds every derived type to `types`, with the types that it holds.
pub(super) fn lower(modules: &Modules, exported: &SchemaFile, describes: bool, types: &mut Types) {
    let derives = names_of_derives(modules);
    let mut derived = BTreeMap::new();
    for item in 0..modules.items.len() {
        derived.extend(Derived::read(modules, item, &derives).map(|found| (item, found)));
    }
    types.homes = modules.homes();
    let mut lowering = Lowering {
        modules,
        derived: &derived,
        exported,
        reaches: types.homes.iter().map(|home| modules.reach(home)).collect(),
        types,
        made: HashMap::default(),
        made_in_order: Vec::new(),
        components_at: HashMap::default(),
        describes,
        markers: Vec::new(),
        depth: 0,
    };
    let (mut generic, mut values) = (Vec::new(), Vec::new());
    for (&item, found) in &derived {
        let names = lowering.names_of(item);
        if found.derive == Derive::Value {
            values.extend(found.generics.params.is_empty().then_some((item, names)));
        } else if found.generics.type_params().next().is_none() {
            lowering.add_component(item, names);
        } else {
            generic.push(item);
        }
    }
    lowering.add_aliases(&generic);
    for (item, names) in values {
        lowering.add_value(item, names);
    }
    lowering.add_observers();
    if exported.has_reflected_components() {
        lowering.add_assets();
    }
    exported.add_missing_components(lowering.types);
    exported.add_missing_values(lowering.types);
    lowering.find_reflected_values();
}

impl Lowering<'_> {
    fn names_of(&self, item: usize) -> Names {
        match &self.derived[&item].shape {
            Ok(shape) => names(&shape.names),
            Err(_) => Names::new(&self.modules.items[item].name, &[]),
        }
    }

    fn add_component(&mut self, item: usize, names: Names) {
        let source = &self.modules.items[item];
        let ty = self.derived_type(item, Vec::new());
        // The schema file's component takes its place.
        if ty.is_err() && self.exported.has_component(&names.name) {
            return;
        }
        // The forms that one type has under several `cfg`s are one component, not a clash.
        let is_twin = |other: &Component| other.name == names.name && other.ty.is_err();
        if source.is_conditional && self.types.components.iter().any(is_twin) {
            return;
        }
        self.push_component(item, names, ty);
    }

    fn add_value(&mut self, item: usize, names: Names) {
        let ty = self.derived_type(item, Vec::new());
        // The schema file's type takes its place.
        if ty.is_ok() || !self.exported.has_value(&names.name) {
            self.push_component(item, names, ty);
        }
    }

    /// Notes how generated code names the reflected types that the game defines.
    fn find_reflected_values(&mut self) {
        let mut wanted = HashMap::default();
        for value in self
            .types
            .values
            .iter()
            .filter(|value| value.precedence == Precedence::Exported)
        {
            if let Ok(ty) = value.ty {
                wanted.extend(
                    self.types
                        .schema
                        .reflected_path(ty)
                        .map(|path| (path.to_owned(), ty)),
                );
            }
        }
        for (index, item) in self
            .modules
            .items
            .iter()
            .enumerate()
            .take_while(|_| !wanted.is_empty())
        {
            if let Some(&ty) = wanted.get(&format!(
                "{}::{}",
                self.modules.modules[item.module].path, item.name
            )) {
                self.types.reflected_paths.insert(ty, self.paths_to(index));
            }
        }
    }

    fn push_component(
        &mut self,
        item: usize,
        Names { name, aliases }: Names,
        ty: Lowered<TypeIndex>,
    ) {
        let source = &self.modules.items[item];
        let role = self.modules.crate_of(source.module).description.role;
        let program = matches!(role, Role::Binary | Role::Example | Role::ForTests)
            .then(|| self.modules.krate(item));
        let defined_at = self.derived[&item].location.clone();
        let mut place = defined_at.clone().unwrap_or_default();
        let file = identity(std::mem::take(&mut place.file).as_ref());
        let list = match self.derived[&item].derive {
            Derive::Component => &mut self.types.components,
            Derive::Value => &mut self.types.values,
        };
        let next = list.len();
        let index = *self
            .components_at
            .entry((file, place, name.clone()))
            .or_insert(next);
        if let Some(known) = list.get_mut(index) {
            if !known.programs.is_empty() {
                known.programs.extend(program);
            }
            return;
        }
        list.push(Component {
            name,
            aliases,
            ty,
            defined_at,
            programs: program.into_iter().collect(),
            precedence: match role {
                Role::Unlisted => Precedence::Unlisted,
                Role::Example | Role::ForTests => Precedence::Example,
                _ => Precedence::Derived,
            },
            refusal: None,
        });
    }

    /// The path to an item from each home.
    fn paths_to(&self, item: usize) -> Vec<Option<String>> {
        let reaches = self.reaches.iter();
        reaches
            .map(|reach| self.modules.public_path(reach, item))
            .collect()
    }

    /// Gives an item's parameters their arguments, or else their defaults.
    fn scope(&mut self, item: usize, generics: &syn::Generics, arguments: &[TypeIndex]) -> Scope {
        let mut scope = Scope {
            item,
            arguments: Vec::new(),
            constants: generics
                .const_params()
                .map(|it| it.ident.to_string())
                .collect(),
        };
        for (place, parameter) in generics.type_params().enumerate() {
            let ty = match (arguments.get(place), &parameter.default) {
                (Some(&given), _) => given,
                (None, Some((_, default))) => self.argument(default, &scope),
                (None, None) => break,
            };
            scope.arguments.push((parameter.ident.to_string(), ty));
        }
        scope
    }

    /// The type of a derived item with some type arguments.
    fn derived_type(&mut self, item: usize, arguments: Vec<TypeIndex>) -> Lowered<TypeIndex> {
        let derived = &self.derived[&item];
        let shape = derived.shape.as_ref().map_err(Clone::clone)?;
        let mut scope = self.scope(item, &derived.generics, &arguments);
        let key = (item, scope.arguments.iter().map(|&(_, ty)| ty).collect());
        if let Some(&known) = self.made.get(&key) {
            return Ok(known);
        }
        let index = self
            .types
            .declare(Spelling::Scanned(self.paths_to(item), arguments));
        let older = self.made_in_order.len();
        self.made.insert(key.clone(), index);
        self.made_in_order.push(key);

        scope.arguments.push(("Self".to_owned(), index));
        match self.body(shape, &scope) {
            Ok(body) => {
                let names = names(&shape.names);
                self.types.define(index, Definition { names, body });
                let krate = self.modules.krate(item);
                let role = self.modules.crates[krate].description.role;
                self.types.crates.insert(index, (krate, role));
                self.take_notes(item, shape, index);
                self.note_relationship(item, index);
                if derived.generics.params.is_empty() {
                    self.claim(item, index, scenebake_core::witness::hash(&shape.outline()));
                }
                Ok(index)
            }
            Err(why) => {
                // Types made along the way may hold the one that failed.
                for key in self.made_in_order.drain(older..) {
                    self.made.remove(&key);
                }
                Err(why)
            }
        }
    }

    fn body(&mut self, shape: &Shape, scope: &Scope) -> Lowered<Body> {
        match &shape.body {
            shape::Body::Struct(fields) => {
                self.fields(fields, shape.default, scope).map(Body::Struct)
            }
            shape::Body::Enum(variants) => {
                let mut lowered = Vec::new();
                for variant in variants {
                    lowered.push(Variant {
                        names: names(&variant.names),
                        fields: self.fields(&variant.fields, false, scope)?,
                    });
                }
                Ok(Body::Enum(lowered))
            }
        }
    }

    fn fields(
        &mut self,
        fields: &shape::Fields,
        struct_default: bool,
        scope: &Scope,
    ) -> Lowered<Fields> {
        let mut list = Vec::new();
        for field in fields.stored() {
            list.push(Field {
                names: names(&field.names),
                ty: self.ty(field.stored_type(), scope)?,
                has_default: struct_default || field.default.is_some(),
                rule: NameRule {
                    skip_owner: field.skip_owner.is_some(),
                    inside_only: field.inside_only.is_some(),
                    nearest: field.nearest.is_some(),
                },
            });
        }
        let style = match fields.style {
            shape::Style::Named => Style::Named,
            shape::Style::Tuple => Style::Tuple,
            shape::Style::Unit => Style::Unit,
        };
        Ok(Fields { style, list })
    }

    fn unknown(&self, scope: &Scope, span: proc_macro2::Span, message: &str) -> Box<Diagnostic> {
        self.modules
            .error(scope.item, span, message)
            .hint(SCHEMA_HINT)
            .into()
    }

    /// The error for a field's type that nothing knows.
    fn unbakeable(&self, scope: &Scope, span: proc_macro2::Span, message: &str) -> Box<Diagnostic> {
        let export = if self.exported.has_reflected_components() {
            super::EXPORT_HINT
        } else {
            SCHEMA_HINT
        };
        let hint = format!(
            "derive `SceneValue` for it; or store the field as another type with `#[bake(as = …)]`, \
             leave it out with `#[bake(skip)]`, or bake a simpler component that converts with \
             `#[bake(into = …)]`; {export}"
        );

        self.modules
            .error(scope.item, span, message)
            .hint(hint)
            .into()
    }

    fn ty(&mut self, ty: &syn::Type, scope: &Scope) -> Lowered<TypeIndex> {
        if self.depth > MAX_DEPTH {
            let message = format!("this type expands beyond the limit of {MAX_DEPTH} levels");
            return Err(self.modules.error(scope.item, ty.span(), message).into());
        }
        self.depth += 1;
        let lowered = match ty {
            syn::Type::Paren(inner) => self.ty(&inner.elem, scope),
            syn::Type::Tuple(tuple) => self.tuple(tuple, scope),
            syn::Type::Array(array) => self.array(array, scope),
            syn::Type::Path(path) if path.qself.is_none() => self.path(&path.path, scope),
            _ => Err(self.unbakeable(scope, ty.span(), "the compiler cannot follow this type")),
        };
        self.depth -= 1;
        lowered
    }

    fn all<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t syn::Type>,
        scope: &Scope,
    ) -> Lowered<Vec<TypeIndex>> {
        types.into_iter().map(|ty| self.ty(ty, scope)).collect()
    }

    fn tuple(&mut self, tuple: &syn::TypeTuple, scope: &Scope) -> Lowered<TypeIndex> {
        let items = self.all(&tuple.elems, scope)?;
        Ok(self.types.intern(Type::Tuple(items), Spelling::Plain))
    }

    fn array(&mut self, array: &syn::TypeArray, scope: &Scope) -> Lowered<TypeIndex> {
        let item = self.ty(&array.elem, scope)?;
        let Some(length) = lengths::length(self.modules, &array.len, scope.item, &scope.constants)
        else {
            return Err(self.unknown(scope, array.len.span(), "cannot work out this length"));
        };
        Ok(self
            .types
            .intern(Type::Array(item, length), Spelling::Plain))
    }
}

/// The types between the `<` and the `>` at a path's end.
fn type_arguments(path: &syn::Path) -> Vec<&syn::Type> {
    let mut types = Vec::new();
    if let Some(last) = path.segments.last()
        && let syn::PathArguments::AngleBracketed(list) = &last.arguments
    {
        for argument in &list.args {
            if let syn::GenericArgument::Type(ty) = argument {
                types.push(ty);
            }
        }
    }
    types
}

fn names(names: &shape::Names) -> Names {
    Names {
        name: names.name.clone(),
        aliases: names.aliases.clone(),
    }
}
