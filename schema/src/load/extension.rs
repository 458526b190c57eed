//! Loads a schema file that may be of a resource type or of a hook.

use std::path::Path;

use super::document::file;
use super::hook::{HookSchema, is_hook};
use super::{LoadError, Problem, Provider};

/// The schema of something that the registry can hold.
#[derive(Clone, Debug)]
pub struct Extension(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Resource(Box<Provider>),
    Hook(Box<HookSchema>),
}

impl Extension {
    /// Reads a schema and the local files that it refers to. One with a `primaryIdentifier` is never a hook's.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let document = file::read(path.as_ref())?;
        Ok(Self(if is_hook(&document) {
            Kind::Hook(Box::new(HookSchema::from_value(document, path)?))
        } else {
            Kind::Resource(Box::new(Provider::from_value(document, path)?))
        }))
    }

    /// The name, the files and the configuration of either kind, and the model of a resource type.
    pub fn provider(&self) -> &Provider {
        match &self.0 {
            Kind::Resource(provider) => provider,
            Kind::Hook(hook) => hook.provider(),
        }
    }

    /// The hook, if it is one.
    pub fn hook(&self) -> Option<&HookSchema> {
        match &self.0 {
            Kind::Resource(_) => None,
            Kind::Hook(hook) => Some(hook),
        }
    }

    /// Everything that the registry would refuse or that cannot work, by the rules of its kind.
    pub fn lint(&self) -> Vec<Problem> {
        match &self.0 {
            Kind::Resource(provider) => provider.lint(),
            Kind::Hook(hook) => hook.lint(),
        }
    }
}
