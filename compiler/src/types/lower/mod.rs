//! Turns scanned definitions into schema types. What cannot be followed is noted on the component,
//! and is an error only if a document uses it.

mod builtin;

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{
    Body, Definition, Field, Fields, NameRule, Names, Style, Type, Variant,
};
use scenebake_shape::{self as shape, Derive, Shape};
use syn::spanned::Spanned;

use super::derived::{Derived, type_parameters};
use super::modules::{ItemKind, Modules};
use super::resolve::{Meaning, segments};
use super::schema_file::SchemaFile;
use super::{Component, SCHEMA_HINT, Spelling, Types};
use crate::diagnostics::Diagnostic;

/// How deep a type may expand. An alias or a generic type can do so without end.
const MAX_DEPTH: u32 = 200;
/// How much work the length of an array may take. Constants can name each other in a cycle.
const LENGTH_BUDGET: u32 = 64;

type Lowered<T> = Result<T, Box<Diagnostic>>;

/// The item whose text is being lowered, with the types that its parameters stand for.
struct Scope {
    item: usize,
    arguments: Vec<(String, TypeIndex)>,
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
    depth: u32,
}

/// Adds every component to `types`, with the types that it holds.
pub(super) fn lower(modules: &Modules, exported: &SchemaFile, types: &mut Types) {
    let derived: BTreeMap<_, _> = (0..modules.items.len())
        .filter_map(|item| Some((item, Derived::read(modules, item)?)))
        .collect();
    let mut lowering = Lowering {
        modules,
        derived: &derived,
        exported,
        types,
        made: HashMap::default(),
        depth: 0,
    };
    for (&item, found) in &derived {
        let names = match &found.shape {
            Ok(shape) => names(&shape.names),
            Err(_) => Names::new(&modules.items[item].name, &[]),
        };
        if found.derive == Derive::Value {
            // It is lowered when a component turns out to hold it.
            lowering.types.value_names.push(names.name);
        } else {
            lowering.add_component(item, names);
        }
    }
    exported.add_missing_components(types);
}

impl Lowering<'_> {
    fn add_component(&mut self, item: usize, Names { name, aliases }: Names) {
        let source = &self.modules.items[item];
        let ty = self.derived_type(item, Vec::new());
        // The schema file's component takes its place.
        if ty.is_err() && self.exported.has_component(&name) {
            return;
        }
        // The forms that one type has under several `cfg`s are one component, not a clash.
        let is_twin = |other: &Component| other.name == name && other.ty.is_err();
        if source.is_conditional && self.types.components.iter().any(is_twin) {
            return;
        }
        let crate_path = self
            .modules
            .crate_path(self.modules.modules[source.module].krate);
        self.types.components.push(Component {
            name,
            aliases,
            ty,
            defined_at: self.derived[&item].location.clone(),
            from_crate: crate_path.filter(|path| path.starts_with("::")),
        });
    }

    /// The type of a derived item with some type arguments.
    fn derived_type(&mut self, item: usize, arguments: Vec<TypeIndex>) -> Lowered<TypeIndex> {
        let key = (item, arguments.clone());
        if let Some(&known) = self.made.get(&key) {
            return Ok(known);
        }
        let derived = &self.derived[&item];
        let shape = derived.shape.as_ref().map_err(Clone::clone)?;
        let spelling = match self.modules.public_path(item) {
            Some(path) => Spelling::Path(path, arguments.clone()),
            None => Spelling::Private,
        };
        let index = self.types.declare(spelling);
        self.made.insert(key, index);

        let mut arguments: Vec<_> = derived.parameters.iter().cloned().zip(arguments).collect();
        arguments.push(("Self".to_owned(), index));
        match self.body(shape, &Scope { item, arguments }) {
            Ok(body) => {
                let names = names(&shape.names);
                self.types.define(index, Definition { names, body });
                Ok(index)
            }
            Err(why) => {
                // Types made along the way may hold the one that failed.
                self.made.retain(|_, made| *made < index);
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
            _ => Err(self.unknown(scope, ty.span(), "the compiler cannot follow this type")),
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
        let module = self.modules.items[scope.item].module;
        let Some(length) = self.length(&array.len, module, LENGTH_BUDGET) else {
            return Err(self.unknown(scope, array.len.span(), "cannot work out this length"));
        };
        Ok(self
            .types
            .intern(Type::Array(item, length), Spelling::Plain))
    }

    /// Works out integers, constants and their arithmetic.
    fn length(&self, expression: &syn::Expr, module: usize, budget: u32) -> Option<u32> {
        let budget = budget.checked_sub(1)?;
        match expression {
            syn::Expr::Lit(literal) => match &literal.lit {
                syn::Lit::Int(number) => number.base10_parse().ok(),
                _ => None,
            },
            syn::Expr::Paren(inner) => self.length(&inner.expr, module, budget),
            syn::Expr::Binary(binary) => {
                let left = self.length(&binary.left, module, budget / 2)?;
                let right = self.length(&binary.right, module, budget / 2)?;
                match binary.op {
                    syn::BinOp::Add(_) => left.checked_add(right),
                    syn::BinOp::Sub(_) => left.checked_sub(right),
                    syn::BinOp::Mul(_) => left.checked_mul(right),
                    syn::BinOp::Div(_) => left.checked_div(right),
                    _ => None,
                }
            }
            syn::Expr::Path(path) => {
                let Meaning::Item(item) = self.modules.resolve(module, &segments(&path.path))
                else {
                    return None;
                };
                if self.modules.items[item].is_conditional {
                    return None;
                }
                let constant: syn::ItemConst = syn::parse_str(self.modules.text(item)).ok()?;
                self.length(&constant.expr, self.modules.items[item].module, budget)
            }
            _ => None,
        }
    }

    fn path(&mut self, path: &syn::Path, scope: &Scope) -> Lowered<TypeIndex> {
        let written = segments(path);
        if let Some(argument) = scope.argument(&written) {
            return Ok(argument);
        }
        let arguments = type_arguments(path);
        let found = match self.meaning(scope.item, &written) {
            Meaning::Item(item) => self.scanned(item, &arguments, scope)?,
            Meaning::External(external) => self.external(&external, &arguments, scope)?,
            Meaning::Module(_) => None,
        };
        found.ok_or_else(|| {
            let written = written.join("::");
            let message =
                format!("`{written}` is no type that the compiler knows to be a `SceneValue`");
            self.unknown(scope, path.span(), &message)
        })
    }

    /// The type of a scanned item. `None` unless it is derived, or an alias that is not under `cfg`.
    fn scanned(
        &mut self,
        item: usize,
        arguments: &[&syn::Type],
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let source = &self.modules.items[item];
        let is_derived = self.derived.contains_key(&item);
        let is_alias = source.kind == ItemKind::Alias && !source.is_conditional;
        if !is_derived && !is_alias {
            return Ok(None);
        }
        let arguments = self.all(arguments.iter().copied(), scope)?;
        let lowered = if is_derived {
            self.derived_type(item, arguments)
        } else {
            self.alias(item, arguments)
        };
        // The schema file may have what the source does not show.
        lowered
            .or_else(|why| {
                self.exported
                    .import_by_name(&source.name, self.types)
                    .ok_or(why)
            })
            .map(Some)
    }

    /// The type at a path that leads to no scanned crate: a built-in one, or the schema file's.
    fn external(
        &mut self,
        path: &[String],
        arguments: &[&syn::Type],
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let name = path.last().expect("a path has a segment");
        let builtin = self.builtin(name, arguments, scope)?;
        if builtin.is_some() && (path.len() == 1 || builtin::is_known_crate(&path[0])) {
            return Ok(builtin);
        }
        // Any other crate may have its own type of that name, or re-export the built-in one.
        Ok(self.exported.import_by_name(name, self.types).or(builtin))
    }

    fn alias(&mut self, item: usize, arguments: Vec<TypeIndex>) -> Lowered<TypeIndex> {
        let alias: syn::ItemType = syn::parse_str(self.modules.text(item))
            .map_err(|cause| self.modules.error(item, cause.span(), cause.to_string()))?;
        let parameters = type_parameters(&alias.generics);
        let arguments = parameters.into_iter().zip(arguments).collect();
        self.ty(&alias.ty, &Scope { item, arguments })
    }

    /// What a path means when it is written in an item.
    fn meaning(&self, item: usize, path: &[String]) -> Meaning {
        let module = self.modules.items[item].module;
        let meaning = self.modules.resolve(module, path);
        if let Meaning::External(unresolved) = &meaning
            && self.modules.crate_of(module).description.is_loose
            && let Some(other) = self.find_in_any_file(unresolved)
        {
            return Meaning::Item(other);
        }
        meaning
    }

    /// Loose files have no tree of modules around them, so a name that one cannot resolve may be
    /// any other's. Finds the only type or alias that has it.
    fn find_in_any_file(&self, path: &[String]) -> Option<usize> {
        let name = match path {
            [name] if !builtin::is_glam_type(name) => name,
            [first, .., name] if first == "crate" || first == "super" => name,
            _ => return None,
        };
        let items = &self.modules.items;
        let mut named = (0..items.len())
            .filter(|&item| items[item].name == *name)
            .filter(|&item| {
                self.derived.contains_key(&item) || items[item].kind == ItemKind::Alias
            });
        let first = named.next()?;
        named.next().is_none().then_some(first)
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
