//! Puts the impls together.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use scenebake_shape::{Body, Derive, Field, Fields, Shape, Variant};
use syn::spanned::Spanned;
use syn::{DeriveInput, parse_quote};

use crate::{codec, describe, visit};

pub(crate) fn derive(input: &DeriveInput, derive: Derive) -> TokenStream {
    let shape = match Shape::read(input, derive) {
        Ok(shape) => shape,
        Err(error) => return refusal(input, derive, &error),
    };
    let methods = [
        describe::method(&shape),
        codec::methods(&shape),
        visit::methods(&shape),
    ];
    let value = value_impl(input, &quote!(#(#methods)*));
    // The checks are constants outside the impl, which cannot name its type parameters.
    let checks = input
        .generics
        .params
        .is_empty()
        .then(|| name_rule_checks(&shape));
    let component = (derive == Derive::Component).then(|| component_impl(&input.ident, &shape));
    quote!(#value #checks #component)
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
    let value = value_impl(input, &methods);
    let component = (derive == Derive::Component && input.generics.params.is_empty()).then(|| {
        quote! {
            impl ::scenebake::SceneComponent for #ident {
                fn registration() -> &'static ::scenebake::internal::Registration { ::core::unreachable!() }
            }
        }
    });
    quote!(#errors #value #component)
}

fn value_impl(input: &DeriveInput, methods: &TokenStream) -> TokenStream {
    let ident = &input.ident;
    let mut generics = input.generics.clone();
    for param in generics.type_params_mut() {
        param.bounds.push(parse_quote!(::scenebake::SceneValue));
    }
    let (params, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #params ::scenebake::SceneValue for #ident #arguments #bounds { #methods }
    }
}

fn component_impl(ident: &syn::Ident, shape: &Shape) -> TokenStream {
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
        let value = stored_value(field);
        Some(quote_spanned! {span=>
            const _: () = ::core::assert!(#value::MAY_REFER, "this attribute is for a field that holds references");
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

/// `<T as SceneValue>` for a field, blaming its type if that is no `SceneValue`.
pub(crate) fn stored_value(field: &Field) -> TokenStream {
    let ty = field.stored_type();
    quote_spanned!(ty.span()=> <#ty as ::scenebake::SceneValue>)
}

/// A reference to a field's value in its stored type.
pub(crate) fn to_stored(field: &Field, place: &syn::Ident) -> TokenStream {
    let ty = &field.ty;
    match &field.stored_as {
        Some(stored) => {
            quote_spanned!(stored.span()=> &::scenebake::internal::convert::<#ty, #stored>(#place))
        }
        None => quote!(#place),
    }
}

/// A field's value, from an expression of its stored type.
pub(crate) fn from_stored(field: &Field, value: TokenStream) -> TokenStream {
    let ty = &field.ty;
    match &field.stored_as {
        Some(stored) => {
            quote_spanned!(stored.span()=> <#ty as ::core::convert::From<#stored>>::from(#value))
        }
        None => value,
    }
}
