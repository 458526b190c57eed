//! What code is generated from: the schema of a resource type, a hook or a target, or shared definitions.

use std::path::PathBuf;

use cfn_schema::{Definitions, Import, Origin, Problem, Provider, Schema, ShapeId};

/// A loaded file of any kind.
#[derive(Clone, Copy)]
pub(crate) enum Input<'i> {
    Resource(&'i Provider),
    Definitions(&'i Definitions),
    /// A hook's own file, and the shapes of its configuration with the defaults filled in.
    Hook(&'i Provider, &'i Schema),
    /// The schema of a resource type that a hook judges.
    Target(&'i Provider),
}

impl<'i> Input<'i> {
    pub fn schema(self) -> &'i Schema {
        match self {
            Self::Resource(provider) | Self::Target(provider) => provider.schema(),
            Self::Hook(_, filled) => filled,
            Self::Definitions(definitions) => definitions.schema(),
        }
    }

    pub fn origin(self, shape: ShapeId) -> Option<&'i Origin> {
        match self {
            Self::Resource(provider) | Self::Hook(provider, _) | Self::Target(provider) => {
                provider.origin(shape)
            }
            Self::Definitions(definitions) => definitions.origin(shape),
        }
    }

    /// The input's own file, then each one that it refers to.
    pub fn files(self) -> &'i [PathBuf] {
        match self {
            Self::Resource(provider) | Self::Hook(provider, _) | Self::Target(provider) => provider.files(),
            Self::Definitions(definitions) => definitions.files(),
        }
    }

    pub fn imports(self) -> &'i [Import] {
        match self {
            Self::Resource(provider) | Self::Hook(provider, _) | Self::Target(provider) => provider.imports(),
            Self::Definitions(definitions) => definitions.imports(),
        }
    }

    pub fn problems(self) -> &'i [Problem] {
        match self {
            Self::Resource(provider) | Self::Hook(provider, _) | Self::Target(provider) => {
                provider.problems()
            }
            Self::Definitions(definitions) => definitions.problems(),
        }
    }
}
