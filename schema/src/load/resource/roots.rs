//! The three places at which a resource schema describes a whole object.

use crate::load::document::Root;

/// The resource model, which the document itself describes.
pub(super) const MODEL: Root = Root { pointer: "", word: None };

/// The settings that an account gives the type.
pub(super) const CONFIGURATION: Root =
    Root { pointer: "/typeConfiguration", word: Some("TypeConfiguration") };

/// The input of LIST.
pub(super) const LIST_FILTER: Root =
    Root { pointer: "/handlers/list/handlerSchema", word: Some("ListFilter") };

/// Their order decides the names of imported definitions, and so of generated types. It must never change.
pub(super) const ALL: &[Root] = &[MODEL, CONFIGURATION, LIST_FILTER];
