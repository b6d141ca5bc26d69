//! What Rust source says of a type beyond its schema: defaults, doc comments and places.

use quote::ToTokens;
use scenebake_core::TypeIndex;
use scenebake_core::schema::{Body, Type};
use scenebake_shape::{self as shape, FieldDefault, Shape};
use syn::spanned::Spanned;

use super::Lowering;
use crate::types::notes::doc_comment;
use crate::types::{Description, KnownDefault, Part};

impl Lowering<'_> {
    pub(super) fn take_notes(&mut self, item: usize, shape: &Shape, ty: TypeIndex) {
        let derived = &self.derived[&item];
        let (Some(input), Type::Named(definition)) = (&derived.input, &self.types.schema[ty])
        else {
            return;
        };
        let whole = Part::new(ty, "", "");
        let mut described = vec![(whole, &input.attrs, input.ident.span(), None)];
        let mut forms = Vec::new();
        match (&shape.body, &input.data, &definition.body) {
            (shape::Body::Struct(fields), syn::Data::Struct(data), Body::Struct(lowered)) => {
                forms.push(("", fields, &data.fields, lowered));
            }
            (shape::Body::Enum(variants), syn::Data::Enum(data), Body::Enum(lowered)) => {
                for ((variant, written), lowered) in
                    variants.iter().zip(&data.variants).zip(lowered)
                {
                    let name = variant.names.name.as_str();
                    let part = Part::new(ty, name, "");
                    described.push((part, &written.attrs, written.ident.span(), None));
                    forms.push((name, &variant.fields, &written.fields, &lowered.fields));
                }
            }
            _ => {}
        }

        let mut defaults = Vec::new();
        for (variant, fields, written, lowered) in forms {
            let all = fields.all.iter().zip(written);
            let stored = all.filter(|(field, _)| !field.skip);
            for ((field, written), lowered) in stored.zip(&lowered.list) {
                let part = Part::new(ty, variant, &field.names.name);
                let default = match &field.default {
                    None if shape.default && derived.derives_default => Some(&FieldDefault::Trait),
                    stated => stated.as_ref(),
                };
                // With `as`, the default is one of the other type.
                if let Some(default) = default.filter(|_| field.stored_as.is_none())
                    && let Some(known) = known(default, &self.types.schema[lowered.ty])
                {
                    defaults.push((part.clone(), known));
                }
                if self.describes {
                    let span = written
                        .ident
                        .as_ref()
                        .map_or_else(|| written.ty.span(), syn::Ident::span);
                    described.push((part, &written.attrs, span, default));
                }
            }
        }
        self.types.defaults.extend(defaults);
        if !self.describes {
            return;
        }
        for (part, attributes, span, default) in described {
            let description = Description {
                docs: doc_comment(attributes),
                default: default.and_then(source_of),
                location: self.modules.locate(item, span),
            };
            self.types.descriptions.insert(part, description);
        }
    }
}

fn source_of(default: &FieldDefault) -> Option<String> {
    let FieldDefault::Expr(value) = default else {
        return None;
    };
    let text = value.span().source_text();
    Some(text.unwrap_or_else(|| value.to_token_stream().to_string()))
}

/// A default that needs no running code to tell.
fn known(default: &FieldDefault, ty: &Type) -> Option<KnownDefault> {
    let FieldDefault::Expr(value) = default else {
        return match ty {
            Type::Bool => Some(KnownDefault::Bool(false)),
            Type::Integer(_) => Some(KnownDefault::Integer(0)),
            Type::String => Some(KnownDefault::Text(String::new())),
            Type::Option(_) | Type::List(_) => Some(KnownDefault::Empty),
            _ => None,
        };
    };
    let (sign, value) = match &**value {
        syn::Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => (-1, &*unary.expr),
        value => (1, value),
    };
    let syn::Expr::Lit(literal) = value else {
        return None;
    };
    match (&literal.lit, ty) {
        (syn::Lit::Bool(value), Type::Bool) => Some(KnownDefault::Bool(value.value)),
        (syn::Lit::Int(number), Type::Integer(_)) => Some(KnownDefault::Integer(
            sign * number.base10_parse::<i128>().ok()?,
        )),
        (syn::Lit::Str(text), Type::String) => Some(KnownDefault::Text(text.value())),
        _ => None,
    }
}
