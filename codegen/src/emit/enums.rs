//! Prints enums: for listed strings, for one key of several, and for one JSON kind of several.
//!
//! Each encodes a value as the JSON that it was decoded from.

use cfn_schema::{Field, Shape, ShapeId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::emitter::Emitter;
use super::traits::{Derives, debug_impl, serde_derives};
use crate::docs;
use crate::names::{self, Claim, UNLISTED};

impl Emitter<'_> {
    /// An enum for the listed strings, with one more variant for any other.
    pub(super) fn string_enum(&self, name: &Ident, values: &[String]) -> TokenStream {
        let claims: Vec<_> = values.iter().map(|value| Claim::for_variant(value)).collect();
        let variants = names::allocate(&claims, &["Self", UNLISTED]);
        let unlisted = names::ident(UNLISTED);
        let docs = values.iter().map(|value| docs::note(docs::code(value)));
        let derives = Derives { debug: true, default: false }.attribute();
        let string = self.string();
        let from = self.prelude(quote!(convert), "From");
        quote! {
            #derives
            #[derive(PartialOrd, Ord)]
            pub enum #name {
                #(#docs #variants,)*
                /// A value that the schema does not list. New input never has one, but a service may.
                #unlisted(#string),
            }
            impl #name {
                /// The value as it is written in JSON.
                #[must_use]
                pub fn as_str(&self) -> &str {
                    match self { #(Self::#variants => #values,)* Self::#unlisted(value) => value }
                }
            }
            impl #from<&str> for #name {
                fn from(value: &str) -> Self {
                    match value { #(#values => Self::#variants,)* _ => Self::#unlisted(value.into()) }
                }
            }
            rt::string_enum_traits!(#name);
        }
    }

    /// An enum for an object with exactly one of these keys, which is how serde tags variants by default.
    pub(super) fn choice(&self, id: ShapeId, name: &Ident, fields: &[Field]) -> TokenStream {
        let claims: Vec<_> = fields.iter().map(|field| Claim::for_variant(&field.name)).collect();
        let mut variants = Vec::new();
        let mut declarations = Vec::new();
        for (field, variant) in fields.iter().zip(names::allocate(&claims, &["Self"])) {
            let key = &field.name;
            let docs = self.field_docs(id, field);
            let held = self.held_type(id, field.shape);
            declarations.push(quote! { #docs #[serde(rename = #key)] #variant(#held), });
            variants.push(Variant { name: variant, is_secret: field.secret || self.layout.is_secret(id) });
        }
        let debug = hiding_debug(name, &variants);
        let derives = Derives { debug: debug.is_none(), default: false }.attribute();
        let serde = serde_derives(None);
        quote! { #derives #serde pub enum #name { #(#declarations)* } #debug }
    }

    /// An enum for a value of several JSON kinds.
    ///
    /// Its `Deserialize` picks the variant by the kind of the value. serde's `untagged` would try each in
    /// turn, and lose the reason why the right one failed.
    pub(super) fn kinds(&self, id: ShapeId, name: &Ident, members: &[ShapeId]) -> TokenStream {
        let mut variants = Vec::new();
        let mut declarations = Vec::new();
        let mut arms = Vec::new();
        for &member in members {
            let variant = kind_variant(&self.schema[member]);
            let json_kind = match self.schema[member] {
                Shape::Boolean => names::ident("Bool"),
                Shape::Integer => names::ident("Number"),
                _ => variant.clone(),
            };
            let docs = docs::note(format!("A JSON {}.", variant.to_string().to_lowercase()));
            let held = self.member_type(id, member);
            declarations.push(quote! { #docs #variant(#held), });
            arms.push(quote! { rt::Value::#json_kind(_) => rt::decode(value).map(Self::#variant), });
            variants.push(Variant { name: variant, is_secret: self.layout.is_secret(id) });
        }
        let debug = hiding_debug(name, &variants);
        let derives = Derives { debug: debug.is_none(), default: false }.attribute();
        let label = name.to_string();
        quote! {
            #derives
            #[derive(serde::Serialize)]
            #[serde(crate = "self::serde", untagged)]
            pub enum #name { #(#declarations)* }
            impl<'de> serde::Deserialize<'de> for #name {
                fn deserialize<D: serde::Deserializer<'de>>(input: D) -> ::std::result::Result<Self, D::Error> {
                    let value = <rt::Value as serde::Deserialize>::deserialize(input)?;
                    match value { #(#arms)* _ => rt::wrong_kind(#label) }
                }
            }
            #debug
        }
    }

    /// What the variant for `member` holds, in the enum for the `union` of kinds.
    pub(super) fn member_type(&self, union: ShapeId, member: ShapeId) -> TokenStream {
        if self.schema[member] != Shape::AnyObject {
            return self.held_type(union, member);
        }
        // This is a `Map`, because a `Value` would also match the JSON of the other variants.
        let string = self.string();
        quote!(::cfn_handler::serde_json::Map<#string, ::cfn_handler::serde_json::Value>)
    }
}

/// The variant for a member of a union of kinds.
pub(super) fn kind_variant(member: &Shape) -> Ident {
    names::ident(match member {
        Shape::Array(_) => "Array",
        Shape::Boolean => "Boolean",
        Shape::Integer => "Integer",
        Shape::Number => "Number",
        Shape::String | Shape::Enum(_) => "String",
        _ => "Object",
    })
}

/// A variant that holds one value.
struct Variant {
    name: Ident,
    is_secret: bool,
}

/// A `Debug` that hides the secret variants' values; `None` if there are none, and the derived one will do.
fn hiding_debug(name: &Ident, variants: &[Variant]) -> Option<TokenStream> {
    if !variants.iter().any(|variant| variant.is_secret) {
        return None;
    }
    let arms = variants.iter().map(|Variant { name, is_secret }| {
        let label = name.to_string();
        if *is_secret {
            quote! { Self::#name(_) => f.debug_tuple(#label).field(&rt::Hidden).finish(), }
        } else {
            quote! { Self::#name(value) => f.debug_tuple(#label).field(value).finish(), }
        }
    });
    Some(debug_impl(name, &quote! { match self { #(#arms)* } }))
}
