//! Reads a document as the schema of a hook: its targets, and its configuration with the defaults.

mod configuration;
mod targets;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::document::file;
use super::document::subschemas::items;
use super::{LoadError, Provider};
use crate::{Defaults, HookAction, Schema};

/// A hook's schema file, read and understood.
///
/// ```
/// use cfn_schema::{HookAction, HookSchema};
/// use serde_json::json;
///
/// let document = json!({
///     "typeName": "Example::Queue::Guard",
///     "typeConfiguration": { "properties": {}, "additionalProperties": false },
///     "handlers": { "preCreate": { "targetNames": ["AWS::SQS::*", "STACK"], "permissions": [] } },
/// });
/// let hook = HookSchema::from_value(document, "example-queue-guard.json")?;
/// assert_eq!(hook.targets(HookAction::Create), ["AWS::SQS::*", "STACK"]);
/// assert!(hook.targets(HookAction::Delete).is_empty());
/// # Ok::<(), cfn_schema::LoadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct HookSchema {
    provider: Provider,
    defaults: Defaults,
}

/// Whether a document is meant as the schema of a hook, however faulty.
pub(super) fn is_hook(document: &Value) -> bool {
    let has = |key| document.get(key).is_some();
    let has_hook_handler =
        HookAction::all().any(|action| document["handlers"].get(action.handler()).is_some());
    let has_only_configuration = has("typeConfiguration") && !has("properties");
    !has("primaryIdentifier") && (has_hook_handler || has_only_configuration || document["type"] == "HOOK")
}

impl HookSchema {
    /// The folder beside a hook's schema that has the schemas of its targets.
    pub const TARGETS_FOLDER: &str = "target-schemas";

    /// Reads a schema and the local files that it refers to.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::from_value(file::read(path.as_ref())?, path)
    }

    /// Takes a parsed schema. `path` names it in errors and anchors its references to other files.
    pub fn from_value(document: Value, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        if !is_hook(&document) {
            let remedy =
                "Give it `typeConfiguration` and `handlers` such as `preCreate`, and no `primaryIdentifier`";
            return Err(LoadError::of_file(path.as_ref(), "is not the schema of a hook".into(), remedy));
        }
        let provider = Provider::without_identifier(document, path.as_ref())?;
        targets::require_readable(&provider)?;
        Ok(Self { defaults: configuration::defaults(&provider), provider })
    }

    /// `Organization::Service::Hook`.
    pub fn type_name(&self) -> &str {
        &self.provider.schema().type_name
    }

    /// The document, the files and the configuration. Its model has no properties and no identifier.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    /// The `targetNames` of an action, as they are written. One may have wildcards.
    pub fn targets(&self, action: HookAction) -> Vec<&str> {
        let names = &self.provider.document()["handlers"][action.handler()]["targetNames"];
        items(names).iter().filter_map(Value::as_str).collect()
    }

    /// The resource types that any action names without a wildcard, sorted and each once.
    pub fn named_types(&self) -> Vec<&str> {
        let mut names: Vec<_> = HookAction::all().flat_map(|action| self.targets(action)).collect();
        names.retain(|name| name.contains("::") && !name.contains(['*', '?']));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The defaults of the configuration.
    pub fn defaults(&self) -> &Defaults {
        &self.defaults
    }

    /// The shapes of the configuration as a hook's functions get it: a property that is required or has a
    /// default is always there.
    pub fn filled_schema(&self) -> Schema {
        configuration::filled(self.provider.schema(), &self.defaults)
    }

    /// Where [`target_schemas`](Self::target_schemas) looks. It need not exist.
    pub fn targets_folder(&self) -> PathBuf {
        self.provider.files()[0].with_file_name(Self::TARGETS_FOLDER)
    }

    /// Reads each resource schema in that folder, sorted by type name. One needs no `primaryIdentifier`.
    pub fn target_schemas(&self) -> Result<Vec<Provider>, LoadError> {
        targets::read_folder(&self.targets_folder())
    }
}
