//! Turns scanned definitions into schema types. What cannot be followed is noted on the component,
//! and is an error only if a document uses it.

mod aliases;
mod builtin;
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

use super::derived::Derived;
use super::modules::Modules;
use super::resolve::{Meaning, segments};
use super::schema_file::SchemaFile;
use super::{Component, Origin, SCHEMA_HINT, Spelling, Types};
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
        markers: Vec::new(),
        depth: 0,
    };
    let mut generic = Vec::new();
    for (&item, found) in &derived {
        let names = lowering.names_of(item);
        if found.derive == Derive::Value {
            // It is lowered when a component turns out to hold it.
            lowering.types.value_names.push(names.name);
        } else if found.parameters.is_empty() {
            lowering.add_component(item, names);
        } else {
            generic.push(item);
        }
    }
    lowering.add_aliases(&generic);
    exported.add_missing_components(types);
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

    fn push_component(
        &mut self,
        item: usize,
        Names { name, aliases }: Names,
        ty: Lowered<TypeIndex>,
    ) {
        let source = &self.modules.items[item];
        let crate_path = self
            .modules
            .crate_path(self.modules.modules[source.module].krate);
        self.types.components.push(Component {
            name,
            aliases,
            ty,
            defined_at: self.derived[&item].location.clone(),
            from_crate: crate_path.filter(|path| path.starts_with("::")),
            origin: Origin::Derived,
            refusal: None,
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
