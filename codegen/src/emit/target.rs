//! Prints the types of a hook's target. They have the names that a resource type's would have.
//!
//! Unlike those, each value is a `Property`, which may be absent or unresolved. So nothing is ever required, and
//! decoding cannot fail.

use cfn_schema::{Provider, Schema, Shape, ShapeId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::emitter::Emitter;
use super::enums::kind_variant;
use crate::docs;
use crate::input::Input;
use crate::layout::{Layout, reachable};
use crate::names::{self, Claim};

/// The content of a target's module: the model, and then the types that it uses by name.
pub(super) fn items(provider: &Provider) -> TokenStream {
    let input = Input::Target(provider);
    let layout = Layout::new(input);
    let emitter = Emitter::new(input, &layout);
    let schema = provider.schema();

    let typed_children =
        |shape: &Shape| if is_untyped(schema, shape) { Vec::new() } else { shape.children() };
    let used = reachable(schema, [schema.model], typed_children);
    let is_printed = |id: &ShapeId| used.contains(id) && !is_untyped(schema, &schema[*id]);
    let mut named: Vec<_> = layout.names.iter().filter(|(id, _)| is_printed(id)).collect();
    named.sort_by_cached_key(|(id, name)| (**id != schema.model, name.to_string()));
    let types = named.into_iter().map(|(id, name)| emitter.target_type(*id, name));

    let type_name = &schema.type_name;
    quote! {
        use ::cfn_handler::__private::{self as rt, hook};
        impl ::cfn_handler::hook::Target for ResourceModel {
            const TYPE_NAME: &'static str = #type_name;
        }
        #(#types)*
    }
}

/// Whether a value of this shape is an `Untyped`, whose readers recast.
///
/// That includes a union of several scalars. A stack sends each of them as a string, so a rule that matched on
/// the variant for a boolean would never see one.
fn is_untyped(schema: &Schema, shape: &Shape) -> bool {
    match shape {
        Shape::Any | Shape::AnyObject => true,
        Shape::Nullable(inner) => is_untyped(schema, &schema[*inner]),
        Shape::Kinds(members) => {
            let members = members.iter().map(|member| &schema[*member]);
            let scalars = members.clone().filter(|member| kind_test(member).is_none());
            scalars.count() > 1 || members.into_iter().any(|member| is_untyped(schema, member))
        }
        _ => false,
    }
}

/// The runtime's function that says whether a value is of this shape's kind. `None` for a scalar.
fn kind_test(shape: &Shape) -> Option<TokenStream> {
    match shape {
        Shape::Array(_) => Some(quote!(hook::is_list)),
        Shape::AnyObject | Shape::Choice(_) | Shape::Map(_) | Shape::Object(_) => {
            Some(quote!(hook::is_object))
        }
        _ => None,
    }
}

impl Emitter<'_> {
    /// The type of a field, an item or a map's value.
    fn slot_type(&self, id: ShapeId) -> TokenStream {
        if is_untyped(self.schema, &self.schema[id]) {
            return quote!(hook::Untyped);
        }
        let known = self.known_type(id);
        quote!(hook::Property<#known>)
    }

    /// The type of a value that is present and resolved.
    fn known_type(&self, id: ShapeId) -> TokenStream {
        match self.layout.names.get(&id) {
            Some(name) => quote!(#name),
            None => self.written_out_type(id),
        }
    }

    fn written_out_type(&self, id: ShapeId) -> TokenStream {
        match &self.schema[id] {
            Shape::Array(array) => {
                let vec = self.prelude(quote!(vec), "Vec");
                let items = self.slot_type(array.items);
                quote!(#vec<#items>)
            }
            Shape::Map(values) => self.map_of_slots(*values),
            // To CloudFormation, `null` is absence.
            Shape::Nullable(inner) => self.known_type(*inner),
            _ => self.structural_type(id),
        }
    }

    fn map_of_slots(&self, values: ShapeId) -> TokenStream {
        let string = self.string();
        let values = self.slot_type(values);
        quote!(::std::collections::BTreeMap<#string, #values>)
    }

    /// The declaration of one named type, and how it is decoded.
    fn target_type(&self, id: ShapeId, name: &Ident) -> TokenStream {
        let docs = self.type_docs(id);
        let string = self.string();
        let (declaration, decoding) = match &self.schema[id] {
            Shape::Object(_) | Shape::Choice(_) => self.target_struct(id, name),
            Shape::Kinds(members) => self.target_union(name, members),
            Shape::Enum(values) => {
                let decoding = quote!(<#string as hook::Decode>::decode(found).map(|text| text.into()));
                (self.string_enum(name, values), decoding)
            }
            _ => {
                let inner = self.written_out_type(id);
                let declaration = quote! { #[derive(Clone, Debug)] pub struct #name(pub #inner); };
                (declaration, quote!(hook::Decode::decode(found).map(Self)))
            }
        };
        let option = self.option();
        quote! {
            #docs
            #declaration
            impl hook::Decode for #name {
                fn decode(found: &mut hook::Untyped) -> #option<Self> { #decoding }
            }
        }
    }

    /// A choice of one key is a struct too, since an unresolved value may hide which key it is.
    fn target_struct(&self, id: ShapeId, name: &Ident) -> (TokenStream, TokenStream) {
        let shape = &self.schema[id];
        let others = shape.parts().pop();
        let mut claims: Vec<_> = shape.fields().iter().map(|field| Claim::for_field(&field.name)).collect();
        claims.extend(others.map(|_| Claim::for_others()));
        let names = names::allocate(&claims, &[]);

        let mut declarations = Vec::new();
        let mut values = Vec::new();
        for (field, name) in shape.fields().iter().zip(&names) {
            let docs = self.field_docs(id, field);
            let slot = self.slot_type(field.shape);
            let key = &field.name;
            let take = if field.secret { quote!(hook::take_secret) } else { quote!(hook::take) };
            declarations.push(quote! { #docs pub #name: #slot, });
            values.push(quote!(#name: #take(found, #key)));
        }
        if let Some((others, name)) = others.zip(names.last()) {
            let map = self.map_of_slots(others);
            declarations.push(quote! {
                /// The properties that the schema admits without declaring them.
                pub #name: hook::Property<#map>,
            });
            values.push(quote!(#name: hook::take_rest(found)));
        }
        let declaration = quote! { #[derive(Clone, Debug)] pub struct #name { #(#declarations)* } };
        // Clippy wants no closure around a value that costs nothing.
        let if_object = if values.is_empty() {
            quote!(then_some(Self {}))
        } else {
            quote!(then(|| Self { #(#values),* }))
        };
        (declaration, quote!(hook::is_object(found).#if_object))
    }

    /// A union with at most one scalar, so that the kind of a value picks its variant.
    fn target_union(&self, name: &Ident, members: &[ShapeId]) -> (TokenStream, TokenStream) {
        let mut declarations = Vec::new();
        let mut containers = Vec::new();
        let mut last_resort = self.prelude(quote!(option::Option), "None");
        for &member in members {
            let variant = kind_variant(&self.schema[member]);
            let docs = docs::note(format!("A JSON {}.", variant.to_string().to_lowercase()));
            // A struct holds its fields on the heap, so this needs no box even if it leads back here.
            let held = self.known_type(member);
            declarations.push(quote! { #docs #variant(#held), });

            let decoding = quote!(hook::Decode::decode(found).map(Self::#variant));
            match kind_test(&self.schema[member]) {
                Some(test) => containers.push(quote! { if #test(found) { return #decoding; } }),
                None => last_resort = decoding,
            }
        }
        let declaration = quote! { #[derive(Clone, Debug)] pub enum #name { #(#declarations)* } };
        (declaration, quote! { #(#containers)* #last_resort })
    }
}
