//! Turns scanned definitions into schema types. What cannot be followed is noted on the component, and is an error
//! only if a document uses it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{
    Body, Definition, Field, Fields, Integer, NameRule, Names, Style, Type, Variant,
};
use scenebake_shape::{self as shape, Derive};
use syn::spanned::Spanned;

use super::derived::Derived;
use super::modules::{ItemKind, Modules};
use super::resolve::{Meaning, segments};
use super::schema_file::SchemaFile;
use super::{Component, SCHEMA_HINT, Spelling, Types};
use crate::diagnostics::Diagnostic;

type Lowered<T> = Result<T, Box<Diagnostic>>;

/// The item whose text is being lowered, with the types that its parameters stand for.
struct Scope {
    item: usize,
    arguments: Vec<(String, TypeIndex)>,
}

struct Lowering<'a> {
    modules: &'a Modules,
    derived: &'a BTreeMap<usize, Derived>,
    exported: &'a SchemaFile,
    types: &'a mut Types,
    instances: HashMap<(usize, Vec<TypeIndex>), TypeIndex>,
    depth: u32,
}

pub(super) fn lower(modules: &Modules, exported: &SchemaFile, types: &mut Types) {
    let derived: BTreeMap<_, _> = (0..modules.items.len())
        .filter_map(|item| Some((item, Derived::read(modules, item)?)))
        .collect();
    let mut lowering = Lowering {
        modules,
        derived: &derived,
        exported,
        types,
        instances: HashMap::default(),
        depth: 0,
    };
    for (&item, found) in &derived {
        let source = &modules.items[item];
        let Names { name, aliases } = found
            .shape
            .as_ref()
            .map_or(Names::new(&source.name, &[]), |shape| names(&shape.names));
        if found.derive == Derive::Value {
            lowering.types.value_names.push(name);
            continue;
        }
        let ty = lowering.instance(item, Vec::new());
        let is_twin =
            |other: &Component| other.name == name && other.ty.is_err() && source.is_conditional;
        if (ty.is_ok() || !exported.has_component(&name))
            && !lowering.types.components.iter().any(is_twin)
        {
            let from_crate = modules
                .crate_path(modules.modules[source.module].krate)
                .filter(|path| path.starts_with("::"));
            lowering.types.components.push(Component {
                name,
                aliases,
                ty,
                defined_at: found.location.clone(),
                from_crate,
            });
        }
    }
    exported.add_missing_components(lowering.types);
}

impl Lowering<'_> {
    fn instance(&mut self, item: usize, arguments: Vec<TypeIndex>) -> Lowered<TypeIndex> {
        if let Some(&known) = self.instances.get(&(item, arguments.clone())) {
            return Ok(known);
        }
        let derived = &self.derived[&item];
        let shape = derived.shape.as_ref().map_err(Clone::clone)?;
        let spelling = self
            .modules
            .public_path(item)
            .map_or(Spelling::Private, |path| {
                Spelling::Path(path, arguments.clone())
            });
        let index = self.types.push(Type::Opaque, spelling);
        self.instances.insert((item, arguments.clone()), index);
        let arguments = derived
            .parameters
            .iter()
            .cloned()
            .zip(arguments)
            .chain([("Self".to_owned(), index)])
            .collect();
        let scope = Scope { item, arguments };
        let body = match &shape.body {
            shape::Body::Struct(fields) => {
                self.fields(fields, shape.default, &scope).map(Body::Struct)
            }
            shape::Body::Enum(variants) => {
                let lower = |it: &shape::Variant| {
                    Ok(Variant {
                        names: names(&it.names),
                        fields: self.fields(&it.fields, false, &scope)?,
                    })
                };
                variants
                    .iter()
                    .map(lower)
                    .collect::<Lowered<_>>()
                    .map(Body::Enum)
            }
        };
        // Types made along the way may hold the one that failed.
        let body = body.inspect_err(|_| self.instances.retain(|_, made| *made < index))?;
        self.types.schema.types[index.0 as usize] = Type::Named(Box::new(Definition {
            names: names(&shape.names),
            body,
        }));
        Ok(index)
    }

    fn fields(
        &mut self,
        fields: &shape::Fields,
        struct_default: bool,
        scope: &Scope,
    ) -> Lowered<Fields> {
        let lower = |field: &shape::Field| {
            let [skip_owner, inside_only, nearest] =
                [field.skip_owner, field.inside_only, field.nearest].map(|it| it.is_some());
            let (has_default, rule) = (
                struct_default || field.default.is_some(),
                NameRule {
                    skip_owner,
                    inside_only,
                    nearest,
                },
            );
            Ok(Field {
                names: names(&field.names),
                ty: self.ty(field.stored_type(), scope)?,
                has_default,
                rule,
            })
        };
        let style = match fields.style {
            shape::Style::Named => Style::Named,
            shape::Style::Tuple => Style::Tuple,
            shape::Style::Unit => Style::Unit,
        };
        Ok(Fields {
            style,
            list: fields.stored().map(lower).collect::<Lowered<_>>()?,
        })
    }

    fn unknown(&self, scope: &Scope, span: proc_macro2::Span, message: &str) -> Box<Diagnostic> {
        self.modules
            .error(scope.item, span, message)
            .hint(SCHEMA_HINT)
            .into()
    }

    fn ty(&mut self, ty: &syn::Type, scope: &Scope) -> Lowered<TypeIndex> {
        if self.depth > 200 {
            return Err(self
                .modules
                .error(
                    scope.item,
                    ty.span(),
                    "this type expands beyond the limit of 200 levels",
                )
                .into());
        }
        self.depth += 1;
        let lowered = match ty {
            syn::Type::Paren(inner) => self.ty(&inner.elem, scope),
            syn::Type::Tuple(tuple) => {
                let items = tuple
                    .elems
                    .iter()
                    .map(|item| self.ty(item, scope))
                    .collect::<Lowered<_>>();
                items.map(|items| self.types.intern(Type::Tuple(items), Spelling::Plain))
            }
            syn::Type::Array(array) => self.ty(&array.elem, scope).and_then(|item| {
                let length = self.length(&array.len, self.modules.items[scope.item].module, 64);
                let length = length.ok_or_else(|| {
                    self.unknown(scope, array.len.span(), "cannot work out this length")
                })?;
                Ok(self
                    .types
                    .intern(Type::Array(item, length), Spelling::Plain))
            }),
            syn::Type::Path(path) if path.qself.is_none() => self.path(&path.path, scope),
            _ => Err(self.unknown(scope, ty.span(), "the compiler cannot follow this type")),
        };
        self.depth -= 1;
        lowered
    }

    fn length(&self, expression: &syn::Expr, module: usize, budget: u32) -> Option<u32> {
        let budget = budget.checked_sub(1)?;
        match expression {
            syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Int(number),
                ..
            }) => number.base10_parse().ok(),
            syn::Expr::Paren(inner) => self.length(&inner.expr, module, budget),
            syn::Expr::Binary(binary) => {
                let (a, b) = (
                    self.length(&binary.left, module, budget / 2)?,
                    self.length(&binary.right, module, budget / 2)?,
                );
                match binary.op {
                    syn::BinOp::Add(_) => a.checked_add(b),
                    syn::BinOp::Sub(_) => a.checked_sub(b),
                    syn::BinOp::Mul(_) => a.checked_mul(b),
                    syn::BinOp::Div(_) => a.checked_div(b),
                    _ => None,
                }
            }
            syn::Expr::Path(path) => {
                let Meaning::Item(item) = self.modules.resolve(module, &segments(&path.path))
                else {
                    return None;
                };
                let constant = syn::parse_str::<syn::ItemConst>(self.modules.text(item)).ok();
                self.length(
                    &constant
                        .filter(|_| !self.modules.items[item].is_conditional)?
                        .expr,
                    self.modules.items[item].module,
                    budget,
                )
            }
            _ => None,
        }
    }

    fn path(&mut self, path: &syn::Path, scope: &Scope) -> Lowered<TypeIndex> {
        let (items, written) = (&self.modules.items, segments(path));
        if let Some((_, argument)) = scope
            .arguments
            .iter()
            .find(|(name, _)| std::slice::from_ref(name) == written)
        {
            return Ok(*argument);
        }
        let mut arguments = Vec::new();
        if let Some(syn::PathArguments::AngleBracketed(list)) =
            path.segments.last().map(|last| &last.arguments)
        {
            arguments.extend(list.args.iter().filter_map(|it| {
                if let syn::GenericArgument::Type(ty) = it {
                    Some(ty)
                } else {
                    None
                }
            }));
        }
        let found = match self.meaning(scope.item, &written) {
            Meaning::Item(item)
                if self.derived.contains_key(&item)
                    || items[item].kind == ItemKind::Alias && !items[item].is_conditional =>
            {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.ty(argument, scope))
                    .collect::<Lowered<Vec<_>>>()?;
                let lowered = if self.derived.contains_key(&item) {
                    self.instance(item, arguments)
                } else {
                    self.alias(item, arguments)
                };
                return lowered.or_else(|failure| {
                    self.exported
                        .import_by_name(&items[item].name, self.types)
                        .ok_or(failure)
                });
            }
            Meaning::External(external) => {
                let (krate, name) = (
                    external[0].as_str(),
                    external.last().map_or("", String::as_str),
                );
                let is_known = external.len() == 1
                    || ["std", "core", "alloc", "glam", "hecs"].contains(&krate)
                    || krate.starts_with("bevy");
                let builtin = self.builtin(name, &arguments, scope)?;
                builtin
                    .filter(|_| is_known)
                    .or_else(|| self.exported.import_by_name(name, self.types))
                    .or(builtin)
            }
            _ => None,
        };
        let message = || {
            format!(
                "`{}` is no type that the compiler knows to be a `SceneValue`",
                written.join("::")
            )
        };
        found.ok_or_else(|| self.unknown(scope, path.span(), &message()))
    }

    /// Loose files have no tree of modules around them, so a name that one cannot resolve may be any other's.
    fn meaning(&self, item: usize, path: &[String]) -> Meaning {
        let (modules, module) = (self.modules, self.modules.items[item].module);
        let meaning = modules.resolve(module, path);
        let Meaning::External(external) = &meaning else {
            return meaning;
        };
        if !modules.crates[modules.modules[module].krate]
            .description
            .is_loose
            || !["crate", "super"].contains(&external[0].as_str()) && external.len() > 1
        {
            return meaning;
        }
        let is_candidate = |other: &usize| {
            self.derived.contains_key(other) || modules.items[*other].kind == ItemKind::Alias
        };
        let mut named = (0..modules.items.len())
            .filter(|&other| Some(&modules.items[other].name) == external.last())
            .filter(is_candidate);
        let is_glams = vector(&external[0]).is_some() || external[0] == "Quat";
        named
            .next()
            .filter(|_| named.next().is_none() && !is_glams)
            .map_or(meaning.clone(), Meaning::Item)
    }

    fn alias(&mut self, item: usize, arguments: Vec<TypeIndex>) -> Lowered<TypeIndex> {
        let parsed = syn::parse_str::<syn::ItemType>(self.modules.text(item));
        let alias =
            parsed.map_err(|cause| self.modules.error(item, cause.span(), cause.to_string()))?;
        let arguments = alias
            .generics
            .type_params()
            .map(|parameter| parameter.ident.to_string())
            .zip(arguments)
            .collect();
        self.ty(&alias.ty, &Scope { item, arguments })
    }

    fn builtin(
        &mut self,
        name: &str,
        arguments: &[&syn::Type],
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let mut spelling = Spelling::Plain;
        let ty = match (name, arguments, scalar(name), vector(name)) {
            ("String", [], ..) => Type::String,
            ("Arc" | "Box", [syn::Type::Path(inner)], ..) if inner.path.is_ident("str") => {
                Type::String
            }
            ("Box", [inner], ..) => return self.ty(inner, scope).map(Some),
            ("Option", [inner], ..) => Type::Option(self.ty(inner, scope)?),
            ("Vec", [item], ..) => Type::List(self.ty(item, scope)?),
            ("HashMap" | "BTreeMap", [key, value, ..], ..) => {
                let (key, value) = (self.ty(key, scope)?, self.ty(value, scope)?);
                spelling = Spelling::Path(format!("::std::collections::{name}"), vec![key, value]);
                Type::Map(key, value)
            }
            ("ObjectHandle" | "Entity", [], ..) => Type::Object(None),
            ("ObjectRef", [syn::Type::Path(target)], ..) => {
                Type::Object(Some(self.component_name(&target.path, scope.item, 16)))
            }
            ("PrefabRef", [], ..) => Type::Prefab,
            ("AssetPath", [], ..) => Type::Asset,
            ("Guid", [], ..) => Type::Opaque,
            ("Quat", [], ..) => Type::Quat,
            (_, [], Some(scalar), _) => {
                spelling = if name.ends_with("size") {
                    Spelling::Path(name.to_owned(), Vec::new())
                } else {
                    spelling
                };
                scalar
            }
            (_, [], _, Some((item, length))) => {
                spelling = Spelling::Path(format!("::scenebake::glam::{name}"), Vec::new());
                Type::Array(self.types.intern(item, Spelling::Plain), length)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.types.intern(ty, spelling)))
    }

    /// What documents call the `T` of an `ObjectRef<T>`.
    fn component_name(&self, path: &syn::Path, within: usize, budget: u32) -> String {
        let written = segments(path);
        let item = match self.meaning(within, &written) {
            _ if written == ["Self"] => within,
            Meaning::Item(item) => item,
            Meaning::External(path) => {
                return self
                    .exported
                    .current_name(path.last().map_or("", String::as_str));
            }
            Meaning::Module(_) => return written.join("::"),
        };
        if let Some(Ok(shape)) = self.derived.get(&item).map(|it| &it.shape) {
            return shape.names.name.clone();
        }
        match syn::parse_str::<syn::ItemType>(self.modules.text(item)).map(|alias| *alias.ty) {
            Ok(syn::Type::Path(aliased)) if budget > 0 => {
                self.component_name(&aliased.path, item, budget - 1)
            }
            _ => self.exported.current_name(&self.modules.items[item].name),
        }
    }
}

fn names(names: &shape::Names) -> Names {
    Names {
        name: names.name.clone(),
        aliases: names.aliases.clone(),
    }
}

fn scalar(name: &str) -> Option<Type> {
    let bits = match name {
        "bool" => return Some(Type::Bool),
        "f32" => return Some(Type::F32),
        "f64" => return Some(Type::F64),
        "char" => return Some(Type::Char),
        "usize" | "isize" => 64,
        _ => name
            .strip_prefix(['u', 'i'])?
            .parse()
            .ok()
            .filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
    };
    Some(Type::Integer(Integer {
        signed: name.starts_with('i'),
        bits,
    }))
}

/// The item type and the length of one of glam's vectors.
fn vector(name: &str) -> Option<(Type, u32)> {
    let (prefix, length) = if name == "Vec3A" {
        ("", "3")
    } else {
        name.split_once("Vec")?
    };
    let item = match prefix {
        "" => Type::F32,
        "D" => Type::F64,
        "B" => Type::Bool,
        "I" | "U" => scalar(&format!("{}32", prefix.to_lowercase()))?,
        _ => scalar(&prefix.to_lowercase())?,
    };
    Some((
        item,
        length
            .parse()
            .ok()
            .filter(|length| (2..=4).contains(length))?,
    ))
}
