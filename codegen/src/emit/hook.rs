//! Prints the file for a hook: its configuration, what ties that to the runtime, and a module for each target.

use cfn_schema::{HookAction, HookSchema, Provider};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{append, closed, open_source, target};
use crate::docs;
use crate::error::Error;
use crate::input::Input;
use crate::names;
use crate::sharing::SharedFile;

/// The whole file.
pub(crate) fn hook_source(
    hook: &HookSchema,
    targets: &[Provider],
    shared_files: &[SharedFile],
) -> Result<String, Error> {
    let filled = hook.filled_schema();
    let mut source = open_source(Input::Hook(hook.provider(), &filled), shared_files)?;
    append(&mut source, aliases())?;
    for provider in targets {
        let type_name = &provider.schema().type_name;
        let name = module_name(type_name);
        let docs = docs::note(format!("The target {}.", docs::code(type_name)));
        let items = target::items(provider);
        append(&mut source, quote! { #docs pub mod #name { #items } })?;
    }

    let type_name = hook.type_name();
    let shapes = serde_json::to_string(&filled).unwrap_or_default();
    let defaults = serde_json::to_string(hook.defaults()).unwrap_or_default();
    let lists = HookAction::all().map(|action| hook.targets(action)).map(|names| quote!(&[#(#names),*]));
    let secretive = targets.iter().filter_map(shapes_for_masking);
    let tables = quote! {
        impl ::cfn_handler::hook::Configuration for TypeConfiguration {
            const TYPE_NAME: &'static str = #type_name;
            fn __tables() -> &'static rt::hook::Tables { &TABLES }
        }
        static TABLES: rt::hook::Tables = rt::hook::Tables::new(#shapes, #defaults, [#(#lists),*], &[#(#secretive),*]);
    };
    append(&mut source, tables)?;
    Ok(closed(source))
}

/// These spare the author the configuration's type in every signature.
fn aliases() -> TokenStream {
    quote! {
        /// The functions of this hook.
        pub type Hook = ::cfn_handler::hook::Hook<TypeConfiguration>;
        /// What one of them gets. `T` is its target, and `S` its state between calls.
        pub type Request<T, S = ::cfn_handler::NoState> = ::cfn_handler::hook::Request<T, TypeConfiguration, S>;
    }
}

/// `aws_ec2_volume` for `AWS::EC2::Volume`. The loader has seen to it that no two targets get the same.
fn module_name(type_name: &str) -> Ident {
    let name = type_name.to_lowercase().replace("::", "_");
    let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    names::ident(&format!("{prefix}{name}"))
}

/// A target's name and its shapes, if it has write-only values. The runtime needs them only to mask those.
fn shapes_for_masking(target: &Provider) -> Option<TokenStream> {
    let schema = target.schema();
    let type_name = &schema.type_name;
    let shapes = serde_json::to_string(schema).ok().filter(|_| !schema.write_only.is_empty())?;
    Some(quote!((#type_name, #shapes)))
}
