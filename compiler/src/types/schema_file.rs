//! The schema file that `scenebake::export_schema` writes, and the runtime's own types, which are
//! known the same way.

use std::cell::RefCell;
use std::path::PathBuf;

use foldhash::HashMap;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{self, Definition, Integer, NameRule, Names, Style, Type};
use serde::Deserialize;

use super::{Component, Spelling, Types};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};
use crate::input::config::Config;
use crate::input::files::Files;

/// The exported types. One is imported into [`Types`] when it is first needed.
pub(super) struct SchemaFile {
    types: Vec<Exported>,
    /// By path.
    imported: RefCell<HashMap<String, TypeIndex>>,
}

// The file's layout. The names of these types are in serde's messages, and may be in a file.

#[derive(Deserialize)]
#[serde(rename = "Schema")]
struct Contents {
    version: u32,
    types: Vec<Exported>,
}

#[derive(Deserialize)]
struct Exported {
    path: String,
    name: String,
    #[serde(default)]
    aliases: Vec<String>,
    component: bool,
    body: Body,
}

#[derive(Deserialize)]
enum Body {
    Struct(Fields),
    Enum(Vec<Variant>),
}

#[derive(Deserialize)]
struct Variant {
    name: String,
    #[serde(default)]
    aliases: Vec<String>,
    fields: Fields,
}

#[derive(Deserialize)]
enum Fields {
    Named(Vec<Field>),
    Tuple(Vec<Field>),
    Unit(Vec<Field>),
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Field {
    name: String,
    aliases: Vec<String>,
    r#type: Expression,
    default: bool,
    skip_owner: bool,
    inside_only: bool,
    nearest: bool,
}

#[derive(Deserialize, Default)]
enum Expression {
    Bool,
    Signed(u8),
    Unsigned(u8),
    F32,
    F64,
    Char,
    String,
    Quat,
    Asset,
    Prefab,
    #[default]
    Opaque,
    Object(Option<String>),
    Option(Box<Expression>),
    List(Box<Expression>),
    Array(Box<Expression>, u32),
    Tuple(Vec<Expression>),
    Map(Box<Expression>, Box<Expression>),
    Named(String),
}

fn parse(source: SourceText) -> Result<Vec<Exported>, Box<Diagnostic>> {
    let message = match ron::from_str::<Contents>(&source.text) {
        Ok(Contents { version: 1, types }) => return Ok(types),
        Ok(Contents { version, .. }) => {
            format!("the schema file has version {version}, from a newer scenebake")
        }
        Err(error) => format!("the schema file cannot be read: {error}"),
    };
    Err(Diagnostic::in_file(Code::Settings, &source.path, message)
        .hint("export the schema again")
        .into())
}

impl Exported {
    /// The name that Rust source calls it by. Empty for a generic type, which a name alone does
    /// not tell.
    fn ident(&self) -> &str {
        if self.path.contains('<') {
            return "";
        }
        self.path.rsplit("::").next().unwrap_or_default()
    }
}

impl SchemaFile {
    /// Reads the runtime's own types, and over them those of the file that the settings name.
    pub fn read(
        config: &Config,
        files: &Files,
        inputs: &mut Vec<PathBuf>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let builtin = include_str!("builtin.schema.ron").to_owned();
        let mut types = parse(SourceText::new("scenebake".as_ref(), builtin))
            .expect("the built-in schema is valid");
        if let Some(path) = &config.schema {
            inputs.push(path.clone());
            match files.read_text(path, &config.limits).and_then(parse) {
                Ok(exported) => {
                    types.retain(|own| exported.iter().all(|other| other.path != own.path));
                    types.extend(exported);
                }
                Err(diagnostic) => diagnostics.push(*diagnostic),
            }
        }
        Self {
            types,
            imported: RefCell::default(),
        }
    }

    /// Whether it has a component that documents, or Rust source, call by a name.
    pub fn has_component(&self, name: &str) -> bool {
        self.types
            .iter()
            .any(|ty| ty.component && (ty.name == name || ty.ident() == name))
    }

    /// What documents call the type with a Rust name.
    pub fn current_name(&self, ident: &str) -> String {
        match self.types.iter().find(|ty| ty.ident() == ident) {
            Some(exported) => exported.name.clone(),
            None => ident.to_owned(),
        }
    }

    /// The one exported type with a Rust name.
    pub fn import_by_name(&self, ident: &str, types: &mut Types) -> Option<TypeIndex> {
        let mut named = self.types.iter().filter(|ty| ty.ident() == ident);
        let first = named.next()?;
        if named.next().is_some() {
            return None;
        }
        Some(self.import(&first.path, types))
    }

    /// Adds the components that scanning did not find.
    pub fn add_missing_components(&self, types: &mut Types) {
        let scanned = types.components.len();
        for exported in self.types.iter().filter(|ty| ty.component) {
            let is_scanned = types.components[..scanned]
                .iter()
                .any(|known| known.name == exported.name || known.aliases.contains(&exported.name));
            if is_scanned {
                continue;
            }
            let ty = self.import(&exported.path, types);
            types.components.push(Component {
                name: exported.name.clone(),
                aliases: exported.aliases.clone(),
                ty: Ok(ty),
                defined_at: None,
                from_crate: None,
            });
        }
    }

    /// The type at a path. It is opaque if the file names it, but does not define it.
    fn import(&self, path: &str, types: &mut Types) -> TypeIndex {
        if let Some(&known) = self.imported.borrow().get(path) {
            return known;
        }
        // Where the type really is, and how visible, is unknown, so generated code takes any value
        // that fits.
        let index = types.declare(Spelling::Plain);
        self.imported.borrow_mut().insert(path.to_owned(), index);
        if let Some(exported) = self.types.iter().find(|ty| ty.path == path) {
            let names = names(&exported.name, &exported.aliases);
            let body = self.body(&exported.body, types);
            types.define(index, Definition { names, body });
        }
        index
    }

    fn body(&self, body: &Body, types: &mut Types) -> schema::Body {
        match body {
            Body::Struct(fields) => schema::Body::Struct(self.fields(fields, types)),
            Body::Enum(variants) => {
                let variants = variants.iter().map(|variant| schema::Variant {
                    names: names(&variant.name, &variant.aliases),
                    fields: self.fields(&variant.fields, types),
                });
                schema::Body::Enum(variants.collect())
            }
        }
    }

    fn fields(&self, fields: &Fields, types: &mut Types) -> schema::Fields {
        let (style, exported) = match fields {
            Fields::Named(list) => (Style::Named, list),
            Fields::Tuple(list) => (Style::Tuple, list),
            Fields::Unit(list) => (Style::Unit, list),
        };
        let mut list = Vec::with_capacity(exported.len());
        for field in exported {
            list.push(schema::Field {
                names: names(&field.name, &field.aliases),
                ty: self.expression(&field.r#type, types),
                has_default: field.default,
                rule: NameRule {
                    skip_owner: field.skip_owner,
                    inside_only: field.inside_only,
                    nearest: field.nearest,
                },
            });
        }
        schema::Fields { style, list }
    }

    fn expression(&self, expression: &Expression, types: &mut Types) -> TypeIndex {
        let mut part = |part: &Expression| self.expression(part, types);
        let ty = match expression {
            Expression::Bool => Type::Bool,
            Expression::Signed(bits) => Type::Integer(Integer {
                signed: true,
                bits: *bits,
            }),
            Expression::Unsigned(bits) => Type::Integer(Integer {
                signed: false,
                bits: *bits,
            }),
            Expression::F32 => Type::F32,
            Expression::F64 => Type::F64,
            Expression::Char => Type::Char,
            Expression::String => Type::String,
            Expression::Quat => Type::Quat,
            Expression::Asset => Type::Asset,
            Expression::Prefab => Type::Prefab,
            Expression::Opaque => Type::Opaque,
            Expression::Object(component) => Type::Object(component.clone()),
            Expression::Option(inner) => Type::Option(part(inner)),
            Expression::List(item) => Type::List(part(item)),
            Expression::Array(item, length) => Type::Array(part(item), *length),
            Expression::Tuple(items) => Type::Tuple(items.iter().map(part).collect()),
            Expression::Map(key, value) => Type::Map(part(key), part(value)),
            Expression::Named(path) => return self.import(path, types),
        };
        types.intern(ty, Spelling::Plain)
    }
}

fn names(name: &str, aliases: &[String]) -> Names {
    Names {
        name: name.to_owned(),
        aliases: aliases.to_vec(),
    }
}
