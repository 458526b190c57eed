//! What every printed item needs: how a shape is spelled as a Rust type, and the docs of types and fields.
//!
//! A spelling is right whatever the schema calls its own types, even `Option` or `String`.

use cfn_schema::{Field, PropertyPath, Schema, Shape, ShapeId};
use proc_macro2::TokenStream;
use quote::quote;

use crate::input::Input;
use crate::layout::Layout;
use crate::{docs, names};

/// One schema that is being printed. The modules beside this one add a method for each kind of item.
pub(super) struct Emitter<'p> {
    input: Input<'p>,
    pub schema: &'p Schema,
    pub layout: &'p Layout,
}

impl<'p> Emitter<'p> {
    pub fn new(input: Input<'p>, layout: &'p Layout) -> Self {
        Self { input, schema: input.schema(), layout }
    }

    /// A name of the prelude: short, unless one of the schema's types has taken it.
    pub fn prelude(&self, module: TokenStream, name: &str) -> TokenStream {
        let ident = names::ident(name);
        if self.layout.declares(name) { quote!(::std::#module::#ident) } else { quote!(#ident) }
    }

    fn is_target(&self) -> bool {
        matches!(self.input, Input::Target(_))
    }

    pub fn option(&self) -> TokenStream {
        self.prelude(quote!(option), "Option")
    }

    pub fn string(&self) -> TokenStream {
        self.prelude(quote!(string), "String")
    }

    /// The type of a map from strings to this shape.
    pub fn map(&self, values: ShapeId) -> TokenStream {
        let string = self.string();
        let values = self.rust_type(values);
        quote!(::std::collections::BTreeMap<#string, #values>)
    }

    /// The type of a shape: its name, if it has one.
    pub fn rust_type(&self, id: ShapeId) -> TokenStream {
        match self.layout.names.get(&id) {
            Some(name) => quote!(#name),
            None => self.structural_type(id),
        }
    }

    /// The type of a shape that is no struct or enum, written out even if it has a name.
    pub fn structural_type(&self, id: ShapeId) -> TokenStream {
        match &self.schema[id] {
            Shape::Boolean => quote!(bool),
            Shape::Integer => quote!(i64),
            Shape::Number => quote!(::cfn_handler::Number),
            Shape::String => self.string(),
            Shape::Array(array) => {
                let vec = self.prelude(quote!(vec), "Vec");
                let items = self.rust_type(array.items);
                quote!(#vec<#items>)
            }
            Shape::Map(values) => self.map(*values),
            Shape::Nullable(inner) => {
                let option = self.option();
                let inner = self.rust_type(*inner);
                quote!(#option<#inner>)
            }
            _ => quote!(::cfn_handler::serde_json::Value),
        }
    }

    /// The type with which `owner` holds a value: in a `Box`, if that leads back to the owner.
    pub fn held_type(&self, owner: ShapeId, held: ShapeId) -> TokenStream {
        match &self.schema[held] {
            Shape::Nullable(inner) => {
                let option = self.option();
                let inner = self.held_type(owner, *inner);
                quote!(#option<#inner>)
            }
            _ if self.layout.needs_box(owner, held) => {
                let boxed = self.prelude(quote!(boxed), "Box");
                let held = self.rust_type(held);
                quote!(#boxed<#held>)
            }
            _ => self.rust_type(held),
        }
    }

    /// A type's description, and its place in the schema.
    pub fn type_docs(&self, id: ShapeId) -> TokenStream {
        let origin = self.input.origin(id);
        let description = origin.and_then(|origin| origin.description.as_deref());
        let note = match origin {
            Some(origin) if !origin.pointer.is_empty() => {
                format!("{} in the schema.", docs::code(&origin.pointer))
            }
            _ => format!("The properties of {}.", docs::code(&self.schema.type_name)),
        };
        docs::comment(docs::informative(description), &[note])
    }

    /// A field's description and its roles. With neither, its key stands in, so that no field lacks docs.
    pub fn field_docs(&self, owner: ShapeId, field: &Field) -> TokenStream {
        let description = docs::informative(field.description.as_deref());
        let key = docs::code(&field.name);
        let roles = self.roles(owner, field);
        let mut notes = Vec::new();
        if !roles.is_empty() {
            notes.push(format!("{key}: {}.", roles.join(", ")));
        } else if description.is_none() {
            notes.push(format!("{key}."));
        }
        docs::comment(description, &notes)
    }

    /// What the schema says of a field that its Rust type does not show.
    fn roles(&self, owner: ShapeId, field: &Field) -> Vec<&'static str> {
        let schema = self.schema;
        // A nested type may be used at several paths, so only the model's own fields are looked up.
        let is_listed = |paths: &[PropertyPath]| {
            owner == schema.model && paths.iter().any(|path| path.segments() == [field.name.as_str()])
        };
        let is_variant = matches!(schema[owner], Shape::Choice(_));
        let secrecy = match self.input {
            Input::Definitions(_) => "hidden in `Debug`",
            _ => "write-only",
        };
        let roles = [
            (field.required && (!field.always || self.is_target()) && !is_variant, "required on input"),
            (is_listed(&schema.primary_identifier), "identifier"),
            (is_listed(&schema.read_only), "read-only"),
            (is_listed(&schema.create_only), "create-only"),
            (field.secret, secrecy),
        ];
        roles.into_iter().filter(|(applies, _)| *applies).map(|(_, role)| role).collect()
    }
}
