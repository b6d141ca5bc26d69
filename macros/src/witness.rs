//! What lets generated code confirm that the compiler has read a type as rustc does.

use proc_macro2::TokenStream;
use quote::quote;
use scenebake_shape::{Shape, name_number};
use syn::ext::IdentExt;

use crate::expand::forms;

/// The constant for the type's `SceneValue` impl, and the items that stand beside it.
pub(crate) fn items(input: &syn::DeriveInput, shape: &Shape) -> (TokenStream, TokenStream) {
    let ident = &input.ident;
    let name = ident.unraw().to_string();
    let witness = quote!(::scenebake::internal::witness);
    let kind = quote! {
        const KIND: #witness::Kind = #witness::Kind(#witness::site(
            ::core::module_path!(),
            #name,
            ::core::option_env!("CARGO_PKG_VERSION"),
            ::core::option_env!("CARGO_BIN_NAME").is_some(),
        ));
    };
    let number = name_number(&name);
    let outline = shape.outline();
    let fields = forms(shape)
        .into_iter()
        .flat_map(|(_, fields)| fields.stored());
    let types = fields.map(|field| field.stored_type());
    let items = quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #witness::HasNoKind as _;

            // In an impl of the type, `Self` means what it does among the fields.
            trait __Fields { const KINDS: &'static [#witness::Kind]; }
            impl __Fields for #ident {
                const KINDS: &'static [#witness::Kind] = &[#(#witness::KindOf::<#types>::KIND),*];
            }

            // The statics of one module go into one object file.
            static __BESIDE_REGISTRATION: u8 = 0;

            #[doc(hidden)]
            pub struct __Marker;
            #[doc(hidden)]
            impl #witness::Witness<__Marker> for #witness::Site<#number, { <#ident as ::scenebake::SceneValue>::KIND.0 }> {
                const OUTLINE: u64 = #witness::hash(#outline);
                const KINDS: &'static [#witness::Kind] = <#ident as __Fields>::KINDS;
                fn keep() { ::core::hint::black_box(&__BESIDE_REGISTRATION); }
            }
        };
    };
    (kind, items)
}
