//! What a schema file holds.

use std::collections::BTreeMap;

use scenebake_core::schema::Names;
use scenebake_core::schema::reflected::{Held, Traits};
use serde::Deserialize;

use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};
use crate::types::forms::ident_of;

// The names of these types are in serde's messages, and may be in a file.

#[derive(Deserialize)]
#[serde(rename = "Schema")]
pub(super) struct Contents {
    version: u32,
    pub types: Vec<Exported>,
    #[serde(default)]
    pub shorthands: Vec<ExportedShorthand>,
}

#[derive(Deserialize)]
pub(super) struct ExportedShorthand {
    pub of: String,
    pub name: String,
    pub takes: Vec<Expression>,
    pub text: String,
}

#[derive(Deserialize)]
pub(super) struct Exported {
    pub path: String,
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub component: bool,
    /// These and the rest but the body are the [`Traits`] of a reflected type.
    #[serde(default)]
    pub opaque: bool,
    #[serde(default)]
    pub computed: bool,
    #[serde(default)]
    pub asset: bool,
    #[serde(default)]
    pub makes: Option<String>,
    #[serde(default)]
    exclusive: bool,
    #[serde(default)]
    ui: bool,
    #[serde(default)]
    pub resource: bool,
    #[serde(default)]
    default: Option<StatedHeld>,
    pub body: Body,
}

#[derive(Deserialize)]
pub(super) enum Body {
    Struct(Fields),
    Enum(Vec<Variant>),
}

#[derive(Deserialize)]
pub(super) struct Variant {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub fields: Fields,
}

#[derive(Deserialize)]
pub(super) enum Fields {
    Named(Vec<Field>),
    Tuple(Vec<Field>),
    Unit(Vec<Field>),
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub r#type: Expression,
    pub default: bool,
    pub skip_owner: bool,
    pub inside_only: bool,
    pub nearest: bool,
}

#[derive(Deserialize, Default)]
pub(super) enum Expression {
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
    Data(String),
    Any,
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

pub(super) fn parse(source: SourceText) -> Result<Contents, Box<Diagnostic>> {
    let message = match ron::from_str::<Contents>(&source.text) {
        Ok(contents @ Contents { version: 1..=3, .. }) => return Ok(contents),
        Ok(Contents { version, .. }) => {
            format!("the schema file has version {version}, from a newer scenebake")
        }
        Err(error) => format!("the schema file cannot be read: {error}"),
    };
    Err(Diagnostic::in_file(Code::Settings, &source.path, message)
        .hint("export the schema again")
        .into())
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct StatedHeld {
    variant: String,
    parts: BTreeMap<String, StatedHeld>,
}

impl StatedHeld {
    fn to_held(&self) -> Held {
        let parts = self
            .parts
            .iter()
            .map(|(name, part)| (name.clone(), part.to_held()));
        Held {
            variant: self.variant.clone(),
            parts: parts.collect(),
        }
    }
}

impl Exported {
    /// The name that Rust source calls it by. Empty for a generic type, which a name alone does
    /// not tell.
    pub fn ident(&self) -> &str {
        if self.path.contains('<') {
            ""
        } else {
            ident_of(&self.path)
        }
    }

    pub fn names(&self) -> Names {
        names(&self.name, &self.aliases)
    }

    /// Its full path, if it is reflected.
    pub fn reflected_path(&self) -> Option<&str> {
        self.aliases
            .last()
            .map(String::as_str)
            .filter(|last| last.contains("::"))
    }

    pub fn traits(&self) -> Traits {
        Traits {
            default: self.default.as_ref().map(StatedHeld::to_held),
            is_opaque: self.opaque,
            is_computed: self.computed,
            is_asset: self.asset,
            makes: self.makes.clone(),
            is_exclusive: self.exclusive,
            is_ui: self.ui,
            is_resource: self.resource,
        }
    }
}

pub(super) fn names(name: &str, aliases: &[String]) -> Names {
    Names {
        name: name.to_owned(),
        aliases: aliases.to_vec(),
    }
}
