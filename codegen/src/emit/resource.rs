//! Prints what ties the model to the runtime: `Identifier` and the `Resource` implementation.
//!
//! Every schema gets the same four names, so the runtime's trait fits each of them.

use cfn_schema::{PropertyPath, Provider, Shape};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::emitter::Emitter;
use super::traits::{Derives, serde_derives};
use crate::docs;
use crate::names::{self, Claim};

impl Emitter<'_> {
    /// A flat struct with a field for each part of the primary identifier.
    pub(super) fn identifier(&self) -> TokenStream {
        let paths = &self.schema.primary_identifier;
        let claims: Vec<_> = paths.iter().map(|path| Claim::for_field(&path.segments().join("/"))).collect();
        let names = names::allocate(&claims, &[]);
        let fields = paths.iter().zip(&names).map(|(path, name)| self.identifier_field(path, name));
        let derives = Derives { debug: true, default: false }.attribute();
        let is_ordered = paths.iter().all(|path| self.is_scalar_at(path));
        let order = is_ordered.then(|| quote!(#[derive(PartialOrd, Ord)]));
        let serde = serde_derives(None);
        let from = self.prelude(quote!(convert), "From");
        quote! {
            /// The primary identifier. It displays as the physical id: its parts, joined by `|`.
            #derives
            #order
            #serde
            pub struct Identifier { #(#fields)* }
            impl ::std::fmt::Display for Identifier {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    f.pad(&rt::physical_id::<ResourceModel>(self))
                }
            }
            impl #from<Identifier> for ResourceModel {
                fn from(identifier: Identifier) -> Self { rt::identified_model(&identifier) }
            }
        }
    }

    /// One part of the identifier. Its key in JSON is its path, without the first slash.
    fn identifier_field(&self, path: &PropertyPath, name: &Ident) -> TokenStream {
        let key = &path.to_string()[1..];
        let docs = docs::note(format!("{}.", docs::code(key)));
        let held = self.schema.shape_at(path).map(|id| match self.schema[id] {
            // `null` identifies nothing.
            Shape::Nullable(inner) => self.rust_type(inner),
            _ => self.rust_type(id),
        });
        quote! { #docs #[serde(rename = #key)] pub #name: #held, }
    }

    fn is_scalar_at(&self, path: &PropertyPath) -> bool {
        let Some(id) = self.schema.shape_at(path) else { return false };
        matches!(
            self.schema[id],
            Shape::Boolean | Shape::Integer | Shape::Number | Shape::String | Shape::Enum(_)
        )
    }

    /// An empty `TypeConfiguration`, unless the schema describes one.
    pub(super) fn configuration_stand_in(&self) -> Option<TokenStream> {
        let derives = Derives { debug: true, default: true }.attribute();
        let serde = serde_derives(None);
        self.schema.configuration.is_none().then(|| {
            quote! {
                /// The schema declares no `typeConfiguration`.
                #derives
                #serde
                pub struct TypeConfiguration {}
            }
        })
    }

    /// The types that are there for every schema, even one that does not describe them.
    pub(super) fn stand_ins(&self) -> TokenStream {
        let configuration = self.configuration_stand_in();
        let list_filter = self.schema.list_filter.is_none().then(|| {
            quote! {
                /// The schema declares no `handlerSchema` for LIST, so any property may be a filter.
                pub type ListFilter = ResourceModel;
            }
        });
        quote! { #configuration #list_filter }
    }

    /// The `Resource` implementation, with the shapes and the constraints as JSON for the runtime to read.
    pub(super) fn resource_impl(&self, provider: &Provider) -> TokenStream {
        let type_name = &self.schema.type_name;
        let shapes = serde_json::to_string(self.schema).unwrap_or_default();
        let mut constraints = provider.constraints().clone();
        // Another crate in the build may have made serde_json keep the order of the file.
        constraints.sort_all_objects();
        let constraints = constraints.to_string();
        quote! {
            impl ::cfn_handler::Resource for ResourceModel {
                const TYPE_NAME: &'static str = #type_name;
                type Identifier = Identifier;
                type TypeConfiguration = TypeConfiguration;
                type ListFilter = ListFilter;
                fn __tables() -> &'static rt::Tables { &TABLES }
            }
            static TABLES: rt::Tables = rt::Tables::new(#shapes, #constraints);
        }
    }
}
