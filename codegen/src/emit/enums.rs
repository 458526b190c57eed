//! Enums: listed strings, one key of several, and one JSON kind of several.

use cfn_schema::{Field, Shape, ShapeId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Emitter, debug_impl, derives, serde_derives};
use crate::docs;
use crate::names::{self, Claim, UNLISTED};

impl Emitter<'_> {
    pub(super) fn string_enum(&self, name: &Ident, values: &[String]) -> TokenStream {
        let claims: Vec<_> = values.iter().map(|value| Claim::for_variant(value)).collect();
        let (variants, unlisted) = (names::allocate(&claims, &["Self", UNLISTED]), names::ident(UNLISTED));
        let docs = values.iter().map(|value| docs::comment(None, &[docs::code(value)]));
        let (derives, string, from) =
            (derives(true, false), self.string(), self.prelude(quote!(convert), "From"));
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

    pub(super) fn choice(&self, id: ShapeId, name: &Ident, fields: &[Field]) -> TokenStream {
        let claims: Vec<_> = fields.iter().map(|field| Claim::for_variant(&field.name)).collect();
        let variants = names::allocate(&claims, &["Self"]);
        let declarations = fields.iter().zip(&variants).map(|(field, variant)| {
            let (key, docs, held) =
                (&field.name, self.field_docs(id, field), self.held_type(id, field.shape));
            quote! { #docs #[serde(rename = #key)] #variant(#held), }
        });
        let debug = self.enum_debug(id, name, variants.iter().zip(fields.iter().map(|field| field.secret)));
        let (derives, serde) = (derives(debug.is_none(), false), serde_derives(quote!()));
        quote! { #derives #serde pub enum #name { #(#declarations)* } #debug }
    }

    pub(super) fn kinds(&self, id: ShapeId, name: &Ident, members: &[ShapeId]) -> TokenStream {
        let (mut variants, mut declarations, mut arms) = (Vec::new(), Vec::new(), Vec::new());
        for &member in members {
            let (variant, json_kind) = match self.schema[member] {
                Shape::Array(_) => ("Array", "Array"),
                Shape::Boolean => ("Boolean", "Bool"),
                Shape::Integer => ("Integer", "Number"),
                Shape::Number => ("Number", "Number"),
                Shape::String | Shape::Enum(_) => ("String", "String"),
                _ => ("Object", "Object"),
            };
            let docs = docs::comment(None, &[format!("A JSON {}.", variant.to_lowercase())]);
            let (variant, json_kind, string) =
                (names::ident(variant), names::ident(json_kind), self.string());
            let held = match self.schema[member] {
                Shape::AnyObject => {
                    quote!(::cfn_handler::serde_json::Map<#string, ::cfn_handler::serde_json::Value>)
                }
                _ => self.held_type(id, member),
            };
            declarations.push(quote! { #docs #variant(#held), });
            arms.push(quote! { rt::Value::#json_kind(_) => rt::decode(value).map(Self::#variant), });
            variants.push(variant);
        }
        let debug = self.enum_debug(id, name, variants.iter().map(|variant| (variant, false)));
        let (derives, label) = (derives(debug.is_none(), false), name.to_string());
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

    fn enum_debug<'v>(
        &self,
        id: ShapeId,
        name: &Ident,
        variants: impl Iterator<Item = (&'v Ident, bool)>,
    ) -> Option<TokenStream> {
        let variants: Vec<_> =
            variants.map(|(variant, secret)| (variant, secret || self.layout.secret.contains(&id))).collect();
        let arms = variants.iter().map(|(variant, secret)| {
            let label = variant.to_string();
            match secret {
                true => quote! { Self::#variant(_) => f.debug_tuple(#label).field(&rt::Hidden).finish(), },
                false => quote! { Self::#variant(value) => f.debug_tuple(#label).field(value).finish(), },
            }
        });
        variants
            .iter()
            .any(|(_, secret)| *secret)
            .then(|| debug_impl(name, &quote! { match self { #(#arms)* } }))
    }
}
