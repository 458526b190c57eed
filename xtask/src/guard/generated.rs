//! Generated code may only gain.
//!
//! Today's generator runs on the fixtures of the release, so neither an edited fixture nor an
//! overwritten golden can hide a break. Docs, function bodies and private items are free to change.

use std::fs;

use anyhow::{Context, Result};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Fields, ImplItem, Item, ItemImpl, Token, Visibility};

use super::{Promises, ensure_kept, files_in, released_tree};

pub fn check() -> Result<()> {
    let release = released_tree()?;
    let tests = release.path().join("tests");
    let mut released = Promises::new();
    let mut today = Promises::new();
    for (name, fixture) in files_in(&tests.join("fixtures"))? {
        let golden = fs::read_to_string(tests.join("goldens").join(&name).with_extension("rs"))?;
        let generated =
            cfn_codegen::generate(&fixture).with_context(|| format!("{name} no longer generates"))?;
        released.extend(promises(&name, &golden)?);
        today.extend(promises(&name, &generated)?);
    }
    ensure_kept(&released, &today)
}

/// What a program can rely on in generated source.
fn promises(fixture: &str, source: &str) -> Result<Promises> {
    let mut facts = Vec::new();
    for item in &syn::parse_file(source)?.items {
        facts.extend(of_item(item)?);
    }
    Ok(facts.into_iter().map(|fact| format!("{fixture}: {fact}")).collect())
}

fn text(tokens: impl ToTokens) -> String {
    tokens.into_token_stream().to_string()
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// The facts of a public item, or of all items in a module.
fn of_item(item: &Item) -> Result<Vec<String>> {
    let mut facts = Vec::new();
    match item {
        Item::Mod(module) => {
            for item in module.content.iter().flat_map(|(_, items)| items) {
                facts.extend(of_item(item)?);
            }
        }
        // A new field breaks a struct literal and a new variant breaks a `match`, so for an unchanged
        // schema these lists must stay exactly as they are.
        Item::Struct(item) if is_public(&item.vis) => {
            let name = &item.ident;
            facts.push(format!("{} struct {name} {}", meaningful(&item.attrs), field_list(&item.fields)));
            facts.extend(derives(name, &item.attrs)?);
        }
        Item::Enum(item) if is_public(&item.vis) => {
            let name = &item.ident;
            let variants: Vec<_> = item.variants.iter().map(variant_text).collect();
            facts.push(format!("{} enum {name} {{ {} }}", meaningful(&item.attrs), variants.join(", ")));
            facts.extend(derives(name, &item.attrs)?);
        }
        Item::Type(item) if is_public(&item.vis) => {
            facts.push(format!("type {} = {}", item.ident, text(&item.ty)))
        }
        Item::Use(item) if is_public(&item.vis) => facts.push(format!("pub use {}", text(&item.tree))),
        Item::Fn(item) if is_public(&item.vis) => facts.push(text(&item.sig)),
        Item::Const(item) if is_public(&item.vis) => {
            facts.push(format!("const {}: {}", item.ident, text(&item.ty)))
        }
        Item::Impl(item) => facts.extend(of_impl(item)),
        // The macros of the runtime implement traits.
        Item::Macro(item) => facts.push(text(&item.mac)),
        _ => {}
    }
    Ok(facts.into_iter().map(|fact| fact.trim().to_owned()).collect())
}

/// The attributes that decide how something is serialised, built or matched.
fn meaningful(attributes: &[Attribute]) -> String {
    let matters = |attribute: &&Attribute| {
        ["serde", "non_exhaustive", "cfg"].iter().any(|name| attribute.path().is_ident(name))
    };
    attributes.iter().filter(matters).map(text).collect()
}

fn variant_text(variant: &syn::Variant) -> String {
    format!("{} {} {}", meaningful(&variant.attrs), variant.ident, field_list(&variant.fields))
}

fn field_list(fields: &Fields) -> String {
    let describe = |field: &syn::Field| {
        let syn::Field { vis, ident, colon_token, ty, .. } = field;
        format!("{} {}", meaningful(&field.attrs), quote!(#vis #ident #colon_token #ty))
    };
    format!("({})", fields.iter().map(describe).collect::<Vec<_>>().join(", "))
}

/// A program cannot tell whether a trait is derived or written out, so both make the same fact.
fn implements(type_name: impl ToTokens, path: &syn::Path) -> String {
    let last = path.segments.last();
    let name = last.map(|segment| segment.ident.to_string()).unwrap_or_default();
    let arguments = match last {
        // A derive writes `Deserialize<'de>` without its lifetime, so that is left out here too.
        Some(segment) if name != "Deserialize" => text(&segment.arguments),
        _ => String::new(),
    };
    format!("{} implements {name} {arguments}", text(type_name))
}

fn derives(type_name: &syn::Ident, attributes: &[Attribute]) -> Result<Vec<String>> {
    let mut facts = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        let paths = attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated)?;
        facts.extend(paths.iter().map(|path| implements(type_name, path)));
    }
    Ok(facts)
}

fn of_impl(block: &ItemImpl) -> Vec<String> {
    let owner = text(&block.self_ty);
    let implemented = block.trait_.as_ref().map(|(path, _)| path);
    let mut facts = Vec::new();
    if let Some(path) = implemented {
        facts.push(implements(&block.self_ty, path));
    }
    for member in &block.items {
        match member {
            // A trait's functions are not `pub` and need no fact, since the trait fixes their signatures.
            ImplItem::Fn(function) if is_public(&function.vis) => {
                facts.push(format!("{owner} has {}", text(&function.sig)));
            }
            ImplItem::Type(alias) => facts.push(format!("{owner}::{} = {}", alias.ident, text(&alias.ty))),
            ImplItem::Const(constant) if implemented.is_some() || is_public(&constant.vis) => {
                let syn::ImplItemConst { ident, ty, expr, .. } = constant;
                facts.push(format!("{owner}::{}", quote!(#ident: #ty = #expr)));
            }
            _ => {}
        }
    }
    facts
}

#[cfg(test)]
mod tests {
    use super::*;

    const RELEASED: &str = r#"
        mod generated {
            /// A pot.
            #[derive(Clone, Debug)]
            pub struct Pot { #[serde(rename = "Size")] pub size: Option<i64> }
            pub enum Colour { Red, Unlisted(String) }
            pub type Filter = Pot;
            impl Pot { pub fn new(size: i64) -> Self { old() } }
            impl From<&str> for Colour {}
            impl Resource for Pot { const TYPE_NAME: &str = "A::B::C"; type Identifier = Id; }
            rt::traits!(Colour);
            static TABLES: Tables = Tables::new("old");
        }"#;

    fn is_kept_after(old: &str, new: &str) -> bool {
        assert!(RELEASED.contains(old), "{old}");
        let today = promises("pot", &RELEASED.replace(old, new)).unwrap();
        ensure_kept(&promises("pot", RELEASED).unwrap(), &today).is_ok()
    }

    #[test]
    fn additions_docs_bodies_and_tables_are_free() {
        let edits = [
            ("A pot.", "A vessel."),
            ("Clone, Debug", "Clone, Debug, Hash"),
            ("#[derive(Clone, Debug)]", "impl ::std::fmt::Debug for Pot {} #[derive(Clone)]"),
            ("old() }", "new() } pub fn more() {}"),
            ("\"old\"", "\"new\", 2"),
            ("pub type", "pub struct Lid; pub type"),
        ];
        for (old, new) in edits {
            assert!(is_kept_after(old, new), "{new}");
        }
    }

    #[test]
    fn whatever_breaks_a_program_is_noticed() {
        let edits = [
            ("pub struct Pot", "struct Pot"),
            ("pub struct Pot", "#[non_exhaustive] pub struct Pot"),
            ("Clone, Debug", "Clone"),
            ("pub size", "pub volume"),
            ("Option<i64>", "Option<u64>"),
            ("Option<i64>", "Option<i64>, pub lid: bool"),
            ("\"Size\"", "\"size\""),
            ("Red,", ""),
            ("Red,", "Red, Blue,"),
            ("Filter = Pot", "Filter = Colour"),
            ("size: i64", "size: i32"),
            ("From<&str>", "From<String>"),
            ("A::B::C", "A::B::D"),
            ("= Id", "= Key"),
            ("rt::traits!(Colour);", ""),
        ];
        for (old, new) in edits {
            assert!(!is_kept_after(old, new), "{old} to {new}");
        }
    }
}
