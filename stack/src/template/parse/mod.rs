//! Parses a template, and checks all that needs no parameter's value: its form and its names.
//!
//! Parsing never fails. What cannot be understood is a flaw of the [`Template`] that comes out.

mod conditions;
mod functions;
mod parser;
mod sections;
mod sub;

use std::path::PathBuf;

use cfn_local::Document;

pub(crate) use self::sections::from_value;
use super::flaw::Flaw;
use super::parsed::Template;
use crate::state::{Definition, WrittenOrder};

/// Parses a template that was read from a file.
pub(super) fn from_document(document: Document, file: PathBuf) -> Template {
    let mut template = from_value(document.value());
    for (pointer, line) in document.duplicates() {
        let message = format!("Template format error: duplicate key, repeated at line {line}");
        template.flaws.push(Flaw::new(pointer, message));
    }
    let ids = document.keys("/Resources").into_iter().map(String::from).collect();
    Template { document: Some(document), file, order: WrittenOrder { ids }, ..template }
}

/// Parses a template from the stored state, which has neither a file nor lines.
pub(crate) fn from_definition(definition: &Definition) -> Template {
    Template { order: definition.order.clone(), ..from_value(&definition.template) }
}
