//! Puts the impls together.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use scenebake_shape::{Body, Derive, Field, Fields, Shape, Variant};
use syn::spanned::Spanned;
use syn::{DeriveInput, parse_quote};

use crate::{codec, describe, visit, witness};

pub(crate) fn derive(input: &DeriveInput, derive: Derive) -> TokenStream {
    let shape = match Shape::read(input, derive) {
        Ok(shape) => shape,
        Err(error) => return refusal(input, derive, &error),
    };
    let methods = [
        describe::method(
            &shape,
            derive == Derive::Component && !input.generics.params.is_empty(),
        ),
        codec::methods(&shape),
        visit::methods(&shape),
    ];
    let component = (derive == Derive::Component).then(|| component_impl(input, &shape));
    if !input.generics.params.is_empty() {
        let value = value_impl(input, Some(&shape), &quote!(#(#methods)*));
        return quote!(#value #component);
    }
    // These are constants outside the impl, which could not name its type parameters.
    let checks = name_rule_checks(&shape);
    let (kind, witness) = witness::items(input, &shape);
    let value = value_impl(input, Some(&shape), &quote!(#kind #(#methods)*));
    let (ident, name) = (&input.ident, &shape.names.name);
    quote!(#value #checks #component ::scenebake::__register_value!(#ident, #name, #witness);)
}

/// The errors, with impls that keep them from causing more.
fn refusal(input: &DeriveInput, derive: Derive, error: &syn::Error) -> TokenStream {
    let ident = &input.ident;
    let errors = error.to_compile_error();
    // `SceneValue` needs `'static`, so an impl would be one more error.
    if input.generics.lifetimes().next().is_some() {
        return errors;
    }
    let methods = quote! {
        fn describe(_: &mut ::scenebake::SchemaBuilder) -> ::scenebake::TypeIndex { ::core::unreachable!() }
        fn write(&self, _: &mut ::scenebake::Writer<'_>) {}
        fn read(_: &mut ::scenebake::Reader<'_>) -> ::core::result::Result<Self, ::scenebake::ReadError> {
            ::core::unreachable!()
        }
    };
    let value = value_impl(input, None, &methods);
    let component = (derive == Derive::Component && input.generics.params.is_empty()).then(|| {
        quote! {
            impl ::scenebake::SceneComponent for #ident {
                fn registration() -> &'static ::scenebake::internal::Registration { ::core::unreachable!() }
            }
        }
    });
    quote!(#errors #value #component)
}

fn value_impl(input: &DeriveInput, shape: Option<&Shape>, methods: &TokenStream) -> TokenStream {
    let ident = &input.ident;
    let mut generics = input.generics.clone();
    for param in generics.type_params_mut() {
        // One that only marks the type, as in a `PhantomData`, can be anything.
        if shape.is_none_or(|shape| is_stored(shape, &param.ident)) {
            param.bounds.push(parse_quote!(::scenebake::SceneValue));
        } else {
            param.bounds.push(parse_quote!('static));
        }
    }
    let (params, arguments, bounds) = generics.split_for_impl();
    let imports = imports();
    quote! {
        const _: () = {
            #imports

            #[automatically_derived]
            #[allow(clippy::needless_borrow, clippy::unnecessary_fallible_conversions, clippy::useless_conversion)]
            impl #params ::scenebake::SceneValue for #ident #arguments #bounds { #methods }
        };
    }
}

/// Whether a stored field's type mentions a type parameter.
fn is_stored(shape: &Shape, param: &syn::Ident) -> bool {
    let mut pending = Vec::new();
    for (_, fields) in forms(shape) {
        for field in fields.stored() {
            pending.extend(field.stored_type().to_token_stream());
        }
    }
    while let Some(token) = pending.pop() {
        match token {
            TokenTree::Ident(ident) if ident == *param => return true,
            TokenTree::Group(group) => pending.extend(group.stream()),
            _ => {}
        }
    }
    false
}

/// A generic component has no static of its own. Each instantiation that documents name is
/// registered by `register_component!`.
fn generic_component_impl(input: &DeriveInput) -> TokenStream {
    let ident = &input.ident;
    let mut generics = input.generics.clone();
    let bound =
        parse_quote!(Self: ::scenebake::SceneValue + ::core::marker::Send + ::core::marker::Sync);
    generics.make_where_clause().predicates.push(bound);
    let (params, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #params ::scenebake::SceneComponent for #ident #arguments #bounds {
            fn registration() -> &'static ::scenebake::internal::Registration {
                ::scenebake::internal::Registration::of_instantiation::<Self>(|| ::scenebake::__engine_support!(Self))
            }
        }
    }
}

fn component_impl(input: &DeriveInput, shape: &Shape) -> TokenStream {
    if !input.generics.params.is_empty() {
        return generic_component_impl(input);
    }
    let ident = &input.ident;
    let name = &shape.names.name;
    let into = shape.into.iter();
    quote! {
        const _: () = {
            static __REGISTRATION: ::scenebake::internal::Registration = ::scenebake::internal::Registration::new::<#ident>(
                #name,
                || ::scenebake::__engine_support!(#ident #(, #into)*),
            );
            ::scenebake::internal::inventory::submit! { ::scenebake::internal::Registered(&__REGISTRATION) }
            #[automatically_derived]
            impl ::scenebake::SceneComponent for #ident {
                #[inline]
                fn registration() -> &'static ::scenebake::internal::Registration { &__REGISTRATION }
            }
        };
    }
}

/// Only the type system knows what a field's type is, so it checks where the name attributes stand.
fn name_rule_checks(shape: &Shape) -> TokenStream {
    let fields = forms(shape)
        .into_iter()
        .flat_map(|(_, fields)| fields.stored());
    let checks = fields.filter_map(|field| {
        let span = field.skip_owner.or(field.inside_only).or(field.nearest)?;
        let stored = field.stored_type();
        Some(quote_spanned! {span=>
            const _: () = ::core::assert!(<#stored as ::scenebake::SceneValue>::MAY_REFER, "this attribute is for a field that holds references");
        })
    });
    quote!(#(#checks)*)
}

/// The path and the fields of a struct, or of each variant.
pub(crate) fn forms(shape: &Shape) -> Vec<(TokenStream, &Fields)> {
    match &shape.body {
        Body::Struct(fields) => vec![(quote!(Self), fields)],
        Body::Enum(variants) => variants
            .iter()
            .map(|Variant { ident, fields, .. }| (quote!(Self::#ident), fields))
            .collect(),
    }
}

/// A pattern that binds each stored field, and the names it binds.
pub(crate) fn pattern(
    path: &TokenStream,
    fields: &Fields,
    prefix: &str,
) -> (TokenStream, Vec<syn::Ident>) {
    let names: Vec<_> = (0..fields.stored().count())
        .map(|index| format_ident!("__{prefix}{index}"))
        .collect();
    let members = fields.stored().map(|field| &field.member);
    (quote!(#path { #(#members: #names,)* .. }), names)
}

/// Brings into scope the traits among which [`codec_of`] chooses.
fn imports() -> TokenStream {
    quote! {
        #[allow(unused_imports)]
        use ::scenebake::internal::field::{Codec as _, Debugs as _, Displays as _, IsMute as _, IsNeither as _, IsReflected as _, IsSceneValue as _};
    }
}

/// What reads and writes a field. If nothing can, its type gets the blame.
pub(crate) fn codec_of(field: &Field) -> TokenStream {
    let stored = field.stored_type();
    let codec = quote_spanned!(stored.span()=> (&&&::scenebake::internal::field::Probe::<#stored>::NEW).codec());
    if field.stored_as.is_none() {
        return codec;
    }
    let ty = &field.ty;
    let name = &field.names.name;
    let reason = quote!(|__error| (&&&::scenebake::internal::field::Failure(__error)).reason());
    quote_spanned! {stored.span()=>
        (::scenebake::internal::field::Converted::<#ty, #stored, _> {
            field: #name,
            codec: #codec,
            store: |__value| {
                let __value = <#ty as ::core::clone::Clone>::clone(__value);
                <#stored as ::core::convert::TryFrom<#ty>>::try_from(__value).map_err(#reason)
            },
            restore: |__stored| <#ty as ::core::convert::TryFrom<#stored>>::try_from(__stored).map_err(#reason),
        })
    }
}
