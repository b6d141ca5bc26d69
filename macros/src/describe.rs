//! `SceneValue::describe`: the type's schema, built from its fields' impls and never from their
//! spelling.

use proc_macro2::TokenStream;
use quote::quote;
use scenebake_shape::{Body, Fields, Names, Shape, Style};

use crate::expand::codec_of;

/// A generic component goes by the name that its instantiation is registered under.
pub(crate) fn method(shape: &Shape, is_generic_component: bool) -> TokenStream {
    let body = match &shape.body {
        Body::Struct(fields) => {
            let fields = describe_fields(fields, shape.default);
            quote!(::scenebake::internal::Body::Struct(#fields))
        }
        Body::Enum(variants) => {
            let names = variants
                .iter()
                .map(|variant| describe_names(&variant.names));
            let fields = variants
                .iter()
                .map(|variant| describe_fields(&variant.fields, false));
            quote! {
                ::scenebake::internal::Body::Enum(::std::vec![
                    #(::scenebake::internal::Variant { names: #names, fields: #fields }),*
                ])
            }
        }
    };
    let names = if is_generic_component {
        quote!(::scenebake::internal::Names::new(
            ::scenebake::internal::Registration::name_of::<Self>(),
            &[]
        ))
    } else {
        describe_names(&shape.names)
    };
    quote! {
        #[inline]
        fn describe(__schema: &mut ::scenebake::SchemaBuilder) -> ::scenebake::TypeIndex {
            __schema.define::<Self>(|__schema| ::scenebake::internal::Definition { names: #names, body: #body })
        }
    }
}

fn describe_names(Names { name, aliases }: &Names) -> TokenStream {
    quote!(::scenebake::internal::Names::new(#name, &[#(#aliases),*]))
}

fn describe_fields(fields: &Fields, struct_default: bool) -> TokenStream {
    let style = match fields.style {
        Style::Named => quote!(Named),
        Style::Tuple => quote!(Tuple),
        Style::Unit => quote!(Unit),
    };
    let list = fields.stored().map(|field| {
        let names = describe_names(&field.names);
        let codec = codec_of(field);
        let has_default = struct_default || field.default.is_some();
        let skip_owner = field.skip_owner.is_some();
        let inside_only = field.inside_only.is_some();
        let nearest = field.nearest.is_some();
        quote! {
            ::scenebake::internal::Field {
                names: #names,
                ty: #codec.describe(__schema),
                has_default: #has_default,
                rule: ::scenebake::internal::NameRule {
                    skip_owner: #skip_owner, inside_only: #inside_only, nearest: #nearest,
                },
            }
        }
    });
    quote!(::scenebake::internal::Fields { style: ::scenebake::internal::Style::#style, list: ::std::vec![#(#list),*] })
}
