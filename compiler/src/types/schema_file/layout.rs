//! What a schema file holds.

use scenebake_core::schema::reflected::Traits;
use scenebake_core::schema::{NameRule, Names, Style, Type};

use crate::types::forms::ident_of;

pub(super) struct Contents {
    pub types: Vec<Exported>,
    pub shorthands: Vec<ExportedShorthand>,
}

pub(super) struct ExportedShorthand {
    pub of: String,
    pub name: String,
    pub takes: Vec<Expression>,
    pub text: String,
}

pub(super) struct Exported {
    pub path: String,
    pub names: Names,
    pub component: bool,
    /// They count only if it is reflected.
    pub traits: Traits,
    pub body: Body,
}

pub(super) enum Body {
    Struct(Fields),
    Enum(Vec<(Names, Fields)>),
}

pub(super) type Fields = (Style, Vec<Field>);

pub(super) struct Field {
    pub names: Names,
    pub ty: Expression,
    pub has_default: bool,
    pub rule: NameRule,
}

pub(super) enum Expression {
    /// One that has no other in it.
    Plain(Type),
    Option(Box<Expression>),
    List(Box<Expression>),
    Array(Box<Expression>, u32),
    Tuple(Vec<Expression>),
    Map(Box<Expression>, Box<Expression>),
    Named(String),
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

    /// Its full path, if it is reflected.
    pub fn reflected_path(&self) -> Option<&str> {
        self.names
            .aliases
            .last()
            .map(String::as_str)
            .filter(|last| last.contains("::"))
    }
}
