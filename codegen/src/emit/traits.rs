//! The derives and the `Debug` implementation that generated types have in common.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The traits that only some generated types derive.
#[derive(Clone, Copy)]
pub(super) struct Derives {
    /// False where a `Debug` that hides secrets is written out instead.
    pub debug: bool,
    pub default: bool,
}

impl Derives {
    /// The attribute for these, and for the traits that every generated type derives.
    pub fn attribute(self) -> TokenStream {
        let debug = self.debug.then(|| quote!(Debug,));
        let default = self.default.then(|| quote!(Default,));
        quote! { #[derive(Clone, #debug #default PartialEq, Eq, Hash)] }
    }
}

/// Derives both of serde's traits, with one further `option` for the container, such as `transparent`.
pub(super) fn serde_derives(option: Option<TokenStream>) -> TokenStream {
    let option = option.map(|option| quote!(, #option));
    // The author's crate need not depend on serde, so the derives use the runtime's.
    quote! {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(crate = "self::serde" #option)]
    }
}

/// An implementation of `Debug` whose `body` writes to `f`.
pub(super) fn debug_impl(name: &Ident, body: &TokenStream) -> TokenStream {
    quote! {
        impl ::std::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result { #body }
        }
    }
}
