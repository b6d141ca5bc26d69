//! Builds the model and checks the rules that span attributes.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, GenericParam};

use crate::attributes::{Attributes, Place};
use crate::{Body, Derive, Field, Fields, Names, Shape, Style, Variant};

impl Shape {
    /// Reads an item.
    ///
    /// # Errors
    /// Every misuse in the item, each on its own tokens.
    pub fn read(input: &DeriveInput, derive: Derive) -> syn::Result<Shape> {
        let mut errors = Vec::new();
        let place = if matches!(input.data, Data::Enum(_)) {
            Place::Enum
        } else {
            Place::Struct
        };
        let attributes = Attributes::read(&input.attrs, place, &mut errors);
        if let (Some(span), Derive::Value) = (attributes.span_of("into"), derive) {
            errors.push(Error::new(
                span,
                "`into` is for components; a field converts with `as`",
            ));
        }
        check_generics(input, &attributes, &mut errors);
        let mut siblings = Siblings {
            taken: Vec::new(),
            reserved: derive == Derive::Component,
        };
        let names = siblings.claim(&input.ident, &attributes, &mut errors);
        let body = match &input.data {
            Data::Struct(data) => Body::Struct(read_fields(&data.fields, &mut errors)),
            Data::Enum(data) => Body::Enum(read_variants(&input.ident, data, &mut errors)),
            Data::Union(data) => {
                return Err(Error::new(data.union_token.span, "a union cannot be baked"));
            }
        };
        let combined = errors.into_iter().reduce(|mut all, next| {
            all.combine(next);
            all
        });
        match combined {
            Some(error) => Err(error),
            None => Ok(Shape {
                names,
                default: attributes.default.is_some(),
                into: attributes.into,
                body,
            }),
        }
    }
}

fn check_generics(input: &DeriveInput, attributes: &Attributes, errors: &mut Vec<Error>) {
    for param in &input.generics.params {
        let message = match param {
            GenericParam::Lifetime(_) => {
                "a baked value owns its data, so it cannot have a lifetime"
            }

            GenericParam::Const(_) => "a baked value cannot have a const parameter",
            GenericParam::Type(_) if attributes.into.is_some() => {
                "a component with `into` cannot be generic"
            }
            GenericParam::Type(_) => continue,
        };
        errors.push(Error::new_spanned(param, message));
    }
}

/// A `PhantomData` holds nothing, so it is never stored.
fn is_phantom(ty: &syn::Type) -> bool {
    matches!(ty, syn::Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"))
}

fn read_variants(
    ident: &syn::Ident,
    data: &syn::DataEnum,
    errors: &mut Vec<Error>,
) -> Vec<Variant> {
    if data.variants.is_empty() {
        errors.push(Error::new(
            ident.span(),
            "an enum without variants has no value to bake",
        ));
    }
    let mut siblings = Siblings {
        taken: Vec::new(),
        reserved: true,
    };
    let mut variants = Vec::new();
    for variant in &data.variants {
        let attributes = Attributes::read(&variant.attrs, Place::Variant, errors);
        variants.push(Variant {
            ident: variant.ident.clone(),
            names: siblings.claim(&variant.ident, &attributes, errors),
            fields: read_fields(&variant.fields, errors),
        });
    }
    variants
}

fn check_skipped(attributes: &Attributes, errors: &mut Vec<Error>) {
    for (word, span) in &attributes.words {
        if word != "skip" && word != "default" {
            let message = format!("`{word}` has no meaning on a field with `skip`");
            errors.push(Error::new(*span, message));
        }
    }
}

fn read_fields(fields: &syn::Fields, errors: &mut Vec<Error>) -> Fields {
    let (style, place) = match fields {
        syn::Fields::Named(_) => (Style::Named, Place::NamedField),
        syn::Fields::Unnamed(_) => (Style::Tuple, Place::TupleField),
        syn::Fields::Unit => (Style::Unit, Place::TupleField),
    };
    let mut siblings = Siblings {
        taken: Vec::new(),
        reserved: false,
    };
    let mut all: Vec<Field> = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let attributes = Attributes::read(&field.attrs, place, errors);
        let is_marker = attributes.stored_as.is_none() && is_phantom(&field.ty);
        let skip = is_marker || attributes.span_of("skip").is_some();
        if skip {
            check_skipped(&attributes, errors);
        }
        let names = match &field.ident {
            Some(ident) if !skip => siblings.claim(ident, &attributes, errors),
            // Documents never name a skipped field, so its name stays free.
            Some(ident) => Names {
                name: ident.unraw().to_string(),
                aliases: Vec::new(),
            },
            None => Names {
                name: all.iter().filter(|field| !field.skip).count().to_string(),
                aliases: Vec::new(),
            },
        };
        all.push(Field {
            member,
            names,
            ty: field.ty.clone(),
            skip,
            skip_owner: attributes.span_of("skip_owner"),
            inside_only: attributes.span_of("inside_only"),
            nearest: attributes.span_of("nearest"),
            stored_as: attributes.stored_as,
            default: attributes.default,
        });
    }
    Fields { style, all }
}

/// Names that must differ from each other.
struct Siblings {
    taken: Vec<String>,
    /// Whether they stand where the language's own words can.
    reserved: bool,
}

impl Siblings {
    /// The name and the aliases of one sibling, which no later one may have.
    fn claim(
        &mut self,
        ident: &syn::Ident,
        attributes: &Attributes,
        errors: &mut Vec<Error>,
    ) -> Names {
        let name = match &attributes.name {
            Some(name) => self.take(name.value(), name.span(), errors),
            None => self.take(ident.unraw().to_string(), ident.span(), errors),
        };
        let aliases = attributes
            .aliases
            .iter()
            .map(|alias| self.take(alias.value(), alias.span(), errors))
            .collect();
        Names { name, aliases }
    }

    fn take(&mut self, name: String, span: Span, errors: &mut Vec<Error>) -> String {
        if self.reserved && (name == "Param" || name == "Required") {
            let message = format!(
                "`{name}` is reserved in documents; choose another with `#[bake(name = \"…\")]`"
            );
            errors.push(Error::new(span, message));
        } else if self.taken.contains(&name) {
            errors.push(Error::new(span, format!("the name `{name}` is used twice")));
        }
        self.taken.push(name.clone());
        name
    }
}
