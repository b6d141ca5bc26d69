//! `SceneValue::map_handles` and `SceneValue::follow`: the methods that change a value in place.

use proc_macro2::TokenStream;
use quote::quote;
use scenebake_shape::{Field, Shape};
use syn::Ident;

use crate::expand::{codec_of, forms, pattern};

pub(crate) fn methods(shape: &Shape) -> TokenStream {
    let map_handles = map_handles(shape);
    let follow = follow(shape);
    quote! {
        #[inline]
        fn map_handles(
            &mut self,
            __map: &mut dyn ::core::ops::FnMut(::scenebake::ObjectHandle) -> ::scenebake::ObjectHandle,
        ) {
            #map_handles
        }

        #[inline]
        fn follow(&mut self, __old: &Self, __new: &mut Self) {
            #follow
        }
    }
}

fn map_handles(shape: &Shape) -> TokenStream {
    let mut arms = Vec::new();
    for (path, fields) in forms(shape) {
        let (pattern, places) = pattern(&path, fields, "field");
        let steps = fields
            .stored()
            .zip(&places)
            .map(|(field, place)| map_field(field, place));
        arms.push(quote!(#pattern => { #(#steps)* }));
    }
    quote!(match self { #(#arms)* })
}

fn map_field(field: &Field, place: &Ident) -> TokenStream {
    let codec = codec_of(field);
    quote!(#codec.map_handles(#place, __map);)
}

fn follow(shape: &Shape) -> TokenStream {
    let mut arms = Vec::new();
    for (path, fields) in forms(shape) {
        let (live_pattern, live) = pattern(&path, fields, "live");
        let (old_pattern, old) = pattern(&path, fields, "old");
        let (new_pattern, new) = pattern(&path, fields, "new");
        let steps = fields
            .stored()
            .enumerate()
            .map(|(index, field)| follow_field(field, &live[index], &old[index], &new[index]));
        arms.push(quote!((#live_pattern, #old_pattern, #new_pattern) => { #(#steps)* }));
    }
    // Values that are not all of one variant change as a whole.
    if arms.len() > 1 {
        arms.push(quote! {
            (__live, __old, __new) => ::scenebake::internal::replace_if_changed(__live, __old, __new),
        });
    }
    quote!(match (self, __old, __new) { #(#arms)* })
}

fn follow_field(field: &Field, live: &Ident, old: &Ident, new: &Ident) -> TokenStream {
    let codec = codec_of(field);
    quote!(#codec.follow(#live, #old, #new);)
}
