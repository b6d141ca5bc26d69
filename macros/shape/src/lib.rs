//! A Rust item and its `#[bake]` attributes, as a checked model.
//!
//! The derive and the compiler's scanner both read types through [`Shape::read`], so they cannot
//! disagree. This crate is an implementation detail of scenebake and makes no promise of stability.

mod attributes;
mod read;

/// Which derive an item has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derive {
    /// `SceneComponent`.
    Component,
    /// `SceneValue`.
    Value,
}

/// A struct or an enum.
pub struct Shape {
    /// What documents call it.
    pub names: Names,
    /// Whether omitted fields come from the type's `Default`.
    pub default: bool,
    /// What engine adapters insert for it.
    pub into: Option<syn::Type>,
    /// Its fields or variants.
    pub body: Body,
}

impl Shape {
    /// All that decides how it is stored but for the types of its fields, as text.
    pub fn outline(&self) -> String {
        let forms = match &self.body {
            Body::Struct(fields) => vec![("", fields)],
            Body::Enum(variants) => variants
                .iter()
                .map(|it| (&*it.names.name, &it.fields))
                .collect(),
        };
        let mut text = self.names.name.clone();
        for (variant, fields) in forms {
            text += &format!("|{variant}");
            for field in fields.stored() {
                let rule = [field.skip_owner, field.inside_only, field.nearest];
                let [owner, inside, nearest] = rule.map(|span| u8::from(span.is_some()));
                let default = u8::from(self.default || field.default.is_some());
                text += &format!(",{}:{default}{owner}{inside}{nearest}", field.names.name);
            }
        }
        text
    }
}

/// A number for a type's Rust name, which few other names share.
pub fn name_number(name: &str) -> u64 {
    name.bytes().fold(0, |number, byte| {
        number.wrapping_mul(131).wrapping_add(byte.into())
    })
}

/// A name in documents, with the former ones.
pub struct Names {
    /// The current name.
    pub name: String,
    /// Former names.
    pub aliases: Vec<String>,
}

/// What a type holds.
pub enum Body {
    /// A struct's fields.
    Struct(Fields),
    /// An enum's variants.
    Enum(Vec<Variant>),
}

/// One variant of an enum.
pub struct Variant {
    /// Its Rust name.
    pub ident: syn::Ident,
    /// What documents call it.
    pub names: Names,
    /// What it holds.
    pub fields: Fields,
}

/// How fields are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `{ a: A }`
    Named,
    /// `(A)`
    Tuple,
    /// No fields and no brackets.
    Unit,
}

/// The fields of a struct or a variant.
pub struct Fields {
    /// How they are written.
    pub style: Style,
    /// All of them, the skipped ones too.
    pub all: Vec<Field>,
}

impl Fields {
    /// The fields that documents, packs and saves hold.
    pub fn stored(&self) -> impl Iterator<Item = &Field> {
        self.all.iter().filter(|field| !field.skip)
    }

    /// The fields with `skip`.
    pub fn skipped(&self) -> impl Iterator<Item = &Field> {
        self.all.iter().filter(|field| field.skip)
    }
}

/// One field.
pub struct Field {
    /// Its Rust name or position.
    pub member: syn::Member,
    /// What documents call it. A tuple field's name is its position among the stored ones.
    pub names: Names,
    /// Its Rust type.
    pub ty: syn::Type,
    /// The type given by `as`.
    pub stored_as: Option<syn::Type>,
    /// Where its value comes from when it is omitted.
    pub default: Option<FieldDefault>,
    /// Whether it is never stored.
    pub skip: bool,
    /// `skip_owner`, where it is written.
    pub skip_owner: Option<proc_macro2::Span>,
    /// `inside_only`, where it is written.
    pub inside_only: Option<proc_macro2::Span>,
    /// `nearest`, where it is written.
    pub nearest: Option<proc_macro2::Span>,
}

impl Field {
    /// The type that is read and written.
    pub fn stored_type(&self) -> &syn::Type {
        self.stored_as.as_ref().unwrap_or(&self.ty)
    }
}

/// A field's own default.
pub enum FieldDefault {
    /// `#[bake(default)]`
    Trait,
    /// `#[bake(default = EXPR)]`
    Expr(Box<syn::Expr>),
}
