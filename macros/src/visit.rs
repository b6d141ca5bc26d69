//! `SceneValue::map_handles` and `SceneValue::follow`: the methods that change a value in place.

use proc_macro2::TokenStream;
use quote::quote;
use scenebake_shape::Shape;

use crate::expand::{forms, from_stored, pattern, stored_value, to_stored};

pub(crate) fn methods(shape: &Shape) -> TokenStream {
    let (map_handles, follow) = (map_handles(shape), follow(shape));
    quote! {
        fn map_handles(
            &mut self,
            __map: &mut dyn ::core::ops::FnMut(::scenebake::ObjectHandle) -> ::scenebake::ObjectHandle,
        ) {
            #map_handles
        }

        fn follow(&mut self, __old: &Self, __new: &mut Self) {
            #follow
        }
    }
}

fn map_handles(shape: &Shape) -> TokenStream {
    let arms = forms(shape).into_iter().map(|(path, fields)| {
        let (pattern, places) = pattern(&path, fields, "field");
        let steps = fields.stored().zip(&places).map(|(field, place)| {
            let (ty, value) = (&field.ty, stored_value(field));
            let Some(stored) = &field.stored_as else {
                return quote!(#value::map_handles(#place, __map););
            };
            let back = from_stored(field, quote!(__stored));
            // A conversion may lose precision, so it is only undone when a handle changed.
            quote! {
                if let ::core::option::Option::Some(__stored) =
                    ::scenebake::internal::map_converted::<#ty, #stored>(#place, __map)
                {
                    *#place = #back;
                }
            }
        });
        quote!(#pattern => { #(#steps)* })
    });
    quote!(match self { #(#arms)* })
}

fn follow(shape: &Shape) -> TokenStream {
    let forms = forms(shape);
    let arms = forms.iter().map(|(path, fields)| {
        let [(live, lives), (old, olds), (new, news)] = ["live", "old", "new"].map(|name| pattern(path, fields, name));
        let steps = fields.stored().enumerate().map(|(index, field)| {
            let (live, old, new) = (&lives[index], &olds[index], &news[index]);
            let value = stored_value(field);
            if field.stored_as.is_none() {
                return quote!(#value::follow(#live, #old, #new););
            }
            let (before, after) = (to_stored(field, old), to_stored(field, new));
            quote!(if ::scenebake::internal::differ(#before, #after) { ::core::mem::swap(#live, #new); })
        });
        quote!((#live, #old, #new) => { #(#steps)* })
    });
    let other_variant = (forms.len() > 1)
        .then(|| quote!((__live, __old, __new) => ::scenebake::internal::replace_if_changed(__live, __old, __new),));
    quote!(match (self, __old, __new) { #(#arms)* #other_variant })
}
