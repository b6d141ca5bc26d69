//! `SceneValue::write` and `SceneValue::read`: a variant's number, a bit for each field that is
//! present, the fields.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use scenebake_shape::{Body, Field, FieldDefault, Fields, Shape};
use syn::spanned::Spanned;
use syn::{Expr, Type};

use crate::expand::{codec_of, forms, pattern};

pub(crate) fn methods(shape: &Shape) -> TokenStream {
    let write = write(shape);
    let read = read(shape);
    quote! {
        #[inline]
        fn write(&self, __writer: &mut ::scenebake::Writer<'_>) {
            if __writer.enter() {
                #write
                __writer.leave();
            }
        }

        #[inline]
        fn read(__reader: &mut ::scenebake::Reader<'_>) -> ::core::result::Result<Self, ::scenebake::ReadError> {
            __reader.enter()?;
            let __value = #read;
            __reader.leave();
            ::core::result::Result::Ok(__value)
        }
    }
}

fn write(shape: &Shape) -> TokenStream {
    let is_enum = matches!(shape.body, Body::Enum(_));
    let mut arms = Vec::new();
    for ((path, fields), number) in forms(shape).into_iter().zip(0u64..) {
        let (pattern, places) = pattern(&path, fields, "field");
        let count = places.len();
        let variant = is_enum.then(|| quote!(__writer.write_varint(#number);));
        // Every value takes a byte at least. A variant has its number for that, so one without
        // fields needs no mask.
        let mask = (!is_enum || count > 0).then(|| quote!(__writer.write_full_mask(#count);));
        let codecs = fields.stored().map(codec_of);
        arms.push(quote!(#pattern => { #variant #mask #(#codecs.write(#places, __writer);)* }));
    }
    quote!(match self { #(#arms)* })
}

fn read(shape: &Shape) -> TokenStream {
    match &shape.body {
        Body::Struct(fields) if shape.default => read_over_default(fields),
        Body::Struct(fields) => construct(&quote!(Self), fields, true),
        Body::Enum(_) => {
            let mut arms = Vec::new();
            for ((path, fields), number) in forms(shape).into_iter().zip(0u64..) {
                let has_mask = fields.stored().next().is_some();
                let value = construct(&path, fields, has_mask);
                arms.push(quote!(#number => #value,));
            }
            quote! {
                match __reader.read_varint()? {
                    #(#arms)*
                    _ => return ::core::result::Result::Err(::scenebake::ReadError::new("an unknown enum variant")),
                }
            }
        }
    }
}

/// An expression that reads the fields of a struct or a variant, and builds it.
fn construct(path: &TokenStream, fields: &Fields, has_mask: bool) -> TokenStream {
    let count = fields.stored().count();
    let mask = has_mask.then(|| quote!(let __mask = __reader.read_mask(#count)?;));
    let stored = fields.stored().enumerate().map(|(bit, field)| {
        let member = &field.member;
        let given = read_field(field);
        let omitted = stored_default(field).unwrap_or_else(|| {
            let codec = codec_of(field);
            quote!(#codec.omitted()?)
        });
        quote!(#member: if __mask.has(#bit) { #given } else { #omitted })
    });
    let skipped = fields.skipped().map(|field| {
        let member = &field.member;
        let value = own_default(field).unwrap_or_else(|| type_default(field));
        quote!(#member: #value)
    });
    quote!({ #mask #path { #(#stored,)* #(#skipped,)* } })
}

/// Assigns over the struct's `Default`, which also works for a type with `Drop`.
fn read_over_default(fields: &Fields) -> TokenStream {
    let count = fields.stored().count();
    let stored = fields.stored().enumerate().map(|(bit, field)| {
        let member = &field.member;
        let given = read_field(field);
        let omitted = stored_default(field).map(|value| quote!(else { __value.#member = #value; }));
        quote!(if __mask.has(#bit) { __value.#member = #given; } #omitted)
    });
    let skipped = fields.skipped().filter_map(|field| {
        let member = &field.member;
        let value = own_default(field)?;
        Some(quote!(__value.#member = #value;))
    });
    let default = computed(
        &quote!((&&&::scenebake::internal::field::Probe::<Self>::NEW).codec()),
        &quote!(<Self as ::core::default::Default>::default()),
    );
    quote!({
        let __mask = __reader.read_mask(#count)?;
        let mut __value = #default;
        #(#stored)*
        #(#skipped)*
        __value
    })
}

fn read_field(field: &Field) -> TokenStream {
    let codec = codec_of(field);
    quote!(#codec.read(__reader)?)
}

/// Like [`own_default`], for a field that saves hold. Those must know whether it is rolled.
fn stored_default(field: &Field) -> Option<TokenStream> {
    let value = own_default(field)?;
    let is_constant = match &field.default {
        Some(FieldDefault::Expr(expr)) => matches!(**expr, Expr::Lit(_) | Expr::Path(_)),
        _ => is_standard(&field.ty),
    };
    if is_constant {
        return Some(value);
    }
    let ty = &field.ty;
    Some(computed(&codec_of(field), &quote!(-> #ty { #value })))
}

/// Whether a type is one of the usual ones, whose `Default` is zero or empty.
fn is_standard(ty: &Type) -> bool {
    const NAMES: [&str; 16] = [
        "bool", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "f32", "f64",
        "String", "Vec", "Option", "HashMap",
    ];
    let Type::Path(path) = ty else {
        return false;
    };
    let last = path.path.segments.last();
    last.is_some_and(|last| NAMES.iter().any(|name| last.ident == name))
}

/// `body` is what follows the parameters of a closure.
fn computed(codec: &TokenStream, body: &TokenStream) -> TokenStream {
    quote!({
        static __SITE: ::scenebake::internal::DefaultSite = ::scenebake::internal::DefaultSite::new();
        __reader.computed_default(&__SITE, #codec, || #body)
    })
}

/// What `#[bake(default)]` on the field itself gives.
fn own_default(field: &Field) -> Option<TokenStream> {
    field.default.as_ref().map(|default| match default {
        FieldDefault::Trait => type_default(field),
        FieldDefault::Expr(expr) => quote!(#expr),
    })
}

fn type_default(field: &Field) -> TokenStream {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default())
}
