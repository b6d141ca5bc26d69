//! The derives of scenebake. Use them through the `scenebake` crate.

mod codec;
mod describe;
mod expand;
mod visit;
mod witness;

use proc_macro::TokenStream;
use scenebake_shape::Derive;

/// Makes a struct or an enum a component that documents can place on objects, and registers it.
///
/// It takes the attributes of [`SceneValue`], and `#[bake(into = Type)]`: engine adapters then
/// insert `Type::from(it)`.
#[proc_macro_derive(SceneComponent, attributes(bake))]
pub fn derive_scene_component(input: TokenStream) -> TokenStream {
    expand::derive(&syn::parse_macro_input!(input), Derive::Component).into()
}

/// Makes a struct or an enum usable as the field of a component, as data and as a resource.
///
/// | `#[bake(…)]` | on | meaning |
/// |---|---|---|
/// | `default`, `default = EXPR` | field | The value when a document omits it |
/// | `default` | struct | Omitted fields come from the struct's `Default` |
/// | `name = "…"` | type, variant, field | Its name in documents |
/// | `alias = "…"` | type, variant, field | A former name, for documents and saves |
/// | `skip` | field | Never in a document, a pack or a save |
/// | `as = Type` | field | Stored as `Type`, converted both ways with `From` or `TryFrom`; the field must be `Clone` |
/// | `skip_owner`, `inside_only`, `nearest` | field | How names in its references are looked up |
#[proc_macro_derive(SceneValue, attributes(bake))]
pub fn derive_scene_value(input: TokenStream) -> TokenStream {
    expand::derive(&syn::parse_macro_input!(input), Derive::Value).into()
}

/// Lets documents attach a function to an object as an observer, by its name: `Observers([play])`. The function is an
/// observer of one of Bevy's entity events, and stands directly in a module.
#[proc_macro_attribute]
pub fn scene_observer(arguments: TokenStream, function: TokenStream) -> TokenStream {
    syn::parse_macro_input!(arguments as syn::parse::Nothing);
    let function = syn::parse_macro_input!(function as syn::ItemFn);
    let ident = &function.sig.ident;
    let name = syn::ext::IdentExt::unraw(ident).to_string();
    quote::quote! {
        #function

        ::scenebake::internal::inventory::submit! {
            ::scenebake::internal::RegisteredObserver {
                name: #name,
                make: |entity| ::scenebake::internal::observer_of(#ident, entity),
            }
        }
    }
    .into()
}
