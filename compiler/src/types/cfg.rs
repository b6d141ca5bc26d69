//! Applies `cfg` and `cfg_attr` to an item, as rustc does before a derive sees it.

use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use crate::input::target::{Conditions, Predicate};

/// The conditions in one crate.
#[derive(Clone, Copy)]
pub(super) struct Cfg<'a> {
    pub conditions: &'a Conditions,
    pub features: Option<&'a [String]>,
}

/// Attributes with their conditions applied.
pub(super) struct Applied {
    /// Whether what they stand on is there. `None` if that is not known.
    pub is_present: Option<bool>,
    /// Those in a `cfg_attr` that may or may not hold.
    pub undecided: Vec<Meta>,
}

fn parse_cfg_attr(input: ParseStream<'_>) -> syn::Result<(Predicate, Vec<Meta>)> {
    let predicate = input.parse()?;
    input.parse::<Token![,]>()?;
    let attributes = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
    Ok((predicate, attributes.into_iter().collect()))
}

/// Whether one of some attributes is a `bake(…)` that has a word.
fn bake_has(attributes: &[Attribute], word: &str) -> bool {
    for attribute in attributes {
        if let Meta::List(list) = &attribute.meta
            && list.path.is_ident("bake")
            && list
                .tokens
                .clone()
                .into_iter()
                .any(|token| token.to_string() == word)
        {
            return true;
        }
    }
    false
}

impl Applied {
    pub fn may_have(&self, name: &str) -> bool {
        self.undecided.iter().any(|meta| meta.path().is_ident(name))
    }
}

impl Cfg<'_> {
    /// Replaces each `cfg_attr` with what it gives. One that does not parse is rustc's to report.
    pub fn apply(self, attributes: &mut Vec<Attribute>) -> Applied {
        let mut applied = Applied {
            is_present: Some(true),
            undecided: Vec::new(),
        };
        let mut pending = std::mem::take(attributes);
        pending.reverse();
        while let Some(attribute) = pending.pop() {
            if attribute.path().is_ident("cfg") {
                let list = attribute.parse_args_with(Punctuated::<_, Token![,]>::parse_terminated);
                let all = list.map(|list| Predicate::All(list.into_iter().collect()));
                match all
                    .ok()
                    .and_then(|all| self.conditions.holds(&all, self.features))
                {
                    Some(true) => {}
                    outcome if applied.is_present != Some(false) => applied.is_present = outcome,
                    _ => {}
                }
            } else if !attribute.path().is_ident("cfg_attr") {
                attributes.push(attribute);
            } else if let Ok((predicate, inner)) = attribute.parse_args_with(parse_cfg_attr) {
                match self.conditions.holds(&predicate, self.features) {
                    Some(true) => pending.extend(inner.into_iter().rev().map(|meta| Attribute {
                        meta,
                        ..attribute.clone()
                    })),
                    Some(false) => {}
                    None => applied.undecided.extend(inner),
                }
            }
        }
        if applied.may_have("cfg") && applied.is_present == Some(true) {
            applied.is_present = None;
        }
        applied
    }

    /// What the text of an item's attributes says: whether the item is there, and its `#[path]`.
    pub fn read(self, text: &str) -> (Option<bool>, Option<String>) {
        // Most are docs and derives, which are not worth syn's time.
        if !text.contains("cfg") && !text.contains("path") {
            return (Some(true), None);
        }
        let mut attributes = parse_attributes.parse_str(text).unwrap_or_default();
        let mut applied = self.apply(&mut attributes);
        if applied.may_have("path") && applied.is_present == Some(true) {
            applied.is_present = None;
        }
        for attribute in attributes {
            if let Meta::NameValue(pair) = attribute.meta
                && pair.path.is_ident("path")
                && let syn::Expr::Lit(literal) = pair.value
                && let syn::Lit::Str(path) = literal.lit
            {
                return (applied.is_present, Some(path.value()));
            }
        }
        (applied.is_present, None)
    }

    /// Drops the fields and the variants that are not there. Returns whether what is stored is
    /// known.
    pub fn strip(self, data: &mut syn::Data) -> bool {
        let variants = match data {
            syn::Data::Struct(data) => return self.strip_fields(&mut data.fields),
            syn::Data::Enum(data) => &mut data.variants,
            syn::Data::Union(_) => return true,
        };
        let mut is_known = true;
        for mut variant in std::mem::take(variants) {
            let applied = self.apply(&mut variant.attrs);
            if applied.is_present != Some(false) {
                is_known &= applied.is_present.is_some() && !applied.may_have("bake");
                is_known &= self.strip_fields(&mut variant.fields);
                variants.push(variant);
            }
        }
        is_known
    }

    fn strip_fields(self, fields: &mut syn::Fields) -> bool {
        let (fields, are_named) = match fields {
            syn::Fields::Named(fields) => (&mut fields.named, true),
            syn::Fields::Unnamed(fields) => (&mut fields.unnamed, false),
            syn::Fields::Unit => return true,
        };
        let mut is_known = true;
        let count = fields.len();
        for (place, mut field) in std::mem::take(fields).into_iter().enumerate() {
            let applied = self.apply(&mut field.attrs);
            if applied.is_present == Some(false) {
                continue;
            }
            // Without a name, it shifts the fields that follow.
            let is_idle = bake_has(&field.attrs, "skip") && (are_named || place + 1 == count);
            is_known &= is_idle || (applied.is_present.is_some() && !applied.may_have("bake"));
            fields.push(field);
        }
        is_known
    }
}

fn parse_attributes(input: ParseStream<'_>) -> syn::Result<Vec<Attribute>> {
    let mut attributes = Attribute::parse_inner(input)?;
    attributes.extend(Attribute::parse_outer(input)?);
    Ok(attributes)
}
