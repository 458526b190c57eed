//! What ties the model to the runtime: `Identifier` and the `Resource` implementation.

use cfn_schema::Shape;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, derives, serde_derives};
use crate::docs;
use crate::names::{self, Claim};

impl Emitter<'_> {
    pub(super) fn identifier(&self) -> TokenStream {
        let paths = &self.schema.primary_identifier;
        let claims: Vec<_> = paths.iter().map(|path| Claim::for_field(&path.segments().join("/"))).collect();
        let fields = paths.iter().zip(names::allocate(&claims, &[])).map(|(path, name)| {
            let key = &path.to_string()[1..];
            let docs = docs::comment(None, &[format!("{}.", docs::code(key))]);
            let held = self.schema.shape_at(path).map(|id| match self.schema[id] {
                Shape::Nullable(inner) => self.rust_type(inner),
                _ => self.rust_type(id),
            });
            quote! { #docs #[serde(rename = #key)] pub #name: #held, }
        });
        let (derives, serde, from) =
            (derives(true, false), serde_derives(quote!()), self.prelude(quote!(convert), "From"));
        let is_ordered = |id| {
            matches!(
                self.schema[id],
                Shape::Boolean | Shape::Integer | Shape::Number | Shape::String | Shape::Enum(_)
            )
        };
        let order = paths
            .iter()
            .all(|path| self.schema.shape_at(path).is_some_and(is_ordered))
            .then(|| quote!(#[derive(PartialOrd, Ord)]));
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

    /// The types that are there for every schema, even one that does not describe them.
    pub(super) fn stand_ins(&self) -> TokenStream {
        let (derives, serde) = (derives(true, true), serde_derives(quote!()));
        let configuration = self.schema.configuration.is_none().then(|| {
            quote! {
                /// The schema declares no `typeConfiguration`.
                #derives
                #serde
                pub struct TypeConfiguration {}
            }
        });
        let list_filter = self.schema.list_filter.is_none().then(|| {
            quote! {
                /// The schema declares no `handlerSchema` for LIST, so any property may be a filter.
                pub type ListFilter = ResourceModel;
            }
        });
        quote! { #configuration #list_filter }
    }

    pub(super) fn resource_impl(&self) -> TokenStream {
        let type_name = &self.schema.type_name;
        let shapes = serde_json::to_string(self.schema).unwrap_or_default();
        let mut constraints = self.provider.constraints().clone();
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
