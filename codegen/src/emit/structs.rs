//! Structs: the model, the type configuration and nested objects.

use cfn_schema::{Field, Object, PropertyPath, Shape, ShapeId, child_pointer};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use super::{Emitter, debug_impl, derives, serde_derives};
use crate::docs;
use crate::names::{self, Claim};

/// Trait methods that an accessor of the same name would hide.
const TRAIT_METHODS: &str = "clone clone_from default deserialize eq fmt from from_properties hash identifier into ne \
    serialize to_owned try_from try_into";

struct Member<'s> {
    field: &'s Field,
    name: Ident,
    /// The type without the `Option` of an optional field.
    held: TokenStream,
}

impl Emitter<'_> {
    pub(super) fn object(&self, id: ShapeId, name: &Ident, object: &Object) -> TokenStream {
        let claims = object.fields.iter().map(|field| Claim::for_field(&field.name));
        let mut idents = names::allocate(
            &claims.chain(object.others.map(|_| Claim::for_others())).collect::<Vec<_>>(),
            &[],
        );
        let others = object.others.and_then(|values| Some((idents.pop()?, self.map(values))));

        let members: Vec<_> = object
            .fields
            .iter()
            .zip(idents)
            .map(|(field, name)| Member { field, name, held: self.held_type(id, field.shape) })
            .collect();
        let others_name = others.as_ref().map(|(name, _)| name);

        let fields = members.iter().map(|member| self.field(id, member));
        let others_field = others.iter().map(|(name, map)| {
            quote! {
                /// The properties that the schema admits without declaring them.
                #[serde(flatten)]
                pub #name: #map,
            }
        });
        let has_required = members.iter().any(|member| member.field.always);
        let debug = self.struct_debug(id, name, &members, others_name);
        let derives = derives(debug.is_none(), !has_required);
        let serde = serde_derives(if others.is_none() { quote!(, deny_unknown_fields) } else { quote!() });
        let methods = if has_required {
            vec![self.constructor(id, &members, others_name)]
        } else {
            self.accessors(id, &members)
        };
        let methods = (!methods.is_empty()).then(|| quote! { impl #name { #(#methods)* } });
        quote! {
            #derives
            #serde
            pub struct #name { #(#fields)* #(#others_field)* }
            #methods
            #debug
        }
    }

    pub(super) fn newtype(&self, id: ShapeId, name: &Ident) -> TokenStream {
        let debug = self.layout.secret.contains(&id).then(|| debug_impl(name, &quote!(rt::Hidden.fmt(f))));
        let (derives, serde) = (derives(debug.is_none(), true), serde_derives(quote!(, transparent)));
        let inner = self.structural_type(id);
        quote! { #derives #serde pub struct #name(pub #inner); #debug }
    }

    fn field(&self, owner: ShapeId, member: &Member) -> TokenStream {
        let Member { field, name, held } = member;
        let (key, docs) = (&field.name, self.field_docs(owner, field));
        if field.always {
            return quote! { #docs #[serde(rename = #key)] pub #name: #held, };
        }
        let option = self.option();
        let is_none = format!("{}::is_none", option.to_string().replace(' ', ""));
        // Where `null` is a value, serde must not take it for absence.
        let keeps_null = matches!(self.schema[field.shape], Shape::Any | Shape::Nullable(_));
        let present = keeps_null.then(|| quote!(#[serde(default, deserialize_with = "rt::present")]));
        quote! { #docs #[serde(rename = #key, skip_serializing_if = #is_none)] #present pub #name: #option<#held>, }
    }

    pub(super) fn field_docs(&self, owner: ShapeId, field: &Field) -> TokenStream {
        let schema = self.schema;
        let is_listed = |paths: &[PropertyPath]| {
            owner == schema.model && paths.iter().any(|path| path.segments() == [field.name.as_str()])
        };
        let roles = [
            (
                field.required && !field.always && !matches!(schema[owner], Shape::Choice(_)),
                "required on input",
            ),
            (is_listed(&schema.primary_identifier), "identifier"),
            (is_listed(&schema.read_only), "read-only"),
            (is_listed(&schema.create_only), "create-only"),
            (field.secret, "write-only"),
        ];
        let roles: Vec<_> = roles.into_iter().filter(|(applies, _)| *applies).map(|(_, role)| role).collect();
        let description = field.description.as_deref().filter(|text| text.contains(char::is_alphanumeric));
        let note = match (roles.is_empty(), description) {
            (true, Some(_)) => None,
            (true, None) => Some(format!("{}.", docs::code(&field.name))),
            (false, _) => Some(format!("{}: {}.", docs::code(&field.name), roles.join(", "))),
        };
        docs::comment(description, note.as_slice())
    }

    fn constructor(&self, id: ShapeId, members: &[Member], others: Option<&Ident>) -> TokenStream {
        let (into, none) =
            (self.prelude(quote!(convert), "Into"), self.prelude(quote!(option::Option), "None"));
        let (mut parameters, mut values) = (Vec::new(), Vec::new());
        for Member { field, name, held } in members {
            let converts = matches!(self.schema[field.shape], Shape::String | Shape::Number)
                || self.layout.needs_box(id, field.shape);
            if !field.always {
                values.push(quote!(#name: #none));
            } else if converts {
                parameters.push(quote!(#name: impl #into<#held>));
                values.push(quote!(#name: #name.into()));
            } else {
                parameters.push(quote!(#name: #held));
                values.push(quote!(#name));
            }
        }
        values.extend(others.map(|name| quote!(#name: ::std::collections::BTreeMap::new())));
        quote! {
            /// The required properties, in alphabetical order, and no others.
            #[must_use]
            pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
        }
    }

    fn accessors(&self, id: ShapeId, members: &[Member]) -> Vec<TokenStream> {
        let (require, code) = match id {
            _ if id == self.schema.model || Some(id) == self.schema.list_filter => {
                (quote!(rt::required), "InvalidRequest")
            }
            _ if Some(id) == self.schema.configuration => {
                (quote!(rt::configured), "InvalidTypeConfiguration")
            }
            _ => return Vec::new(),
        };
        let accessor = |Member { field, name, held }: &Member| {
            let is_taken = TRAIT_METHODS.split(' ').any(|method| name.unraw() == method);
            let method = if is_taken { format_ident!("{name}_") } else { name.clone() };
            let pointer = child_pointer("", &field.name);
            let docs =
                docs::comment(None, &[format!("{}, or `{code}` if it is absent.", docs::code(&field.name))]);
            quote! { #docs pub fn #method(&self) -> ::cfn_handler::Result<&#held> { #require(&self.#name, #pointer) } }
        };
        members.iter().filter(|member| member.field.required).map(accessor).collect()
    }

    /// A `Debug` that hides secrets, where the derived one would not do.
    fn struct_debug(
        &self,
        id: ShapeId,
        name: &Ident,
        members: &[Member],
        others: Option<&Ident>,
    ) -> Option<TokenStream> {
        let (is_secret, is_model) = (self.layout.secret.contains(&id), id == self.schema.model);
        if !is_secret && !is_model && !members.iter().any(|member| member.field.secret) {
            return None;
        }
        let members = members.iter().map(|member| (&member.name, member.field.secret, member.field.always));
        let fields = members.chain(others.map(|name| (name, false, true))).map(|(name, secret, always)| {
            let label = name.unraw().to_string();
            match (is_secret || secret, always) {
                (true, true) => quote!(out.field(#label, &rt::Hidden);),
                (true, false) => quote!(out.field(#label, &rt::hidden(&self.#name));),
                (false, _) if is_model => quote!(out.field(#label, &rt::Unsigned(&self.#name));),
                (false, _) => quote!(out.field(#label, &self.#name);),
            }
        });
        let label = name.to_string();
        Some(debug_impl(name, &quote! { let mut out = f.debug_struct(#label); #(#fields)* out.finish() }))
    }
}
