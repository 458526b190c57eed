//! What generated code embeds of a hook's schema, and the configuration that is made with it.

use std::fmt::Debug;
use std::sync::OnceLock;

use cfn_schema::{Defaults, OnViolation, Schema, Secrets, Violation, ViolationKind};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::Action;
use crate::{Error, ErrorCode, Result};

/// A hook's generated `TypeConfiguration`. Only generated code implements this, and it may gain items and bounds.
pub trait Configuration: Clone + Debug + DeserializeOwned + Send + Sync + 'static {
    /// The hook's name: `Organization::Service::Hook`.
    const TYPE_NAME: &'static str;

    #[doc(hidden)]
    fn __tables() -> &'static Tables;
}

/// The name of a type with write-only properties, and the JSON of its shapes.
type Secretive = (&'static str, &'static str);

/// Each part is read when it is first needed.
pub struct Tables {
    /// The JSON of `schema`.
    shapes: &'static str,
    /// The JSON of the configuration's defaults.
    defaults: &'static str,
    /// The `targetNames` of each action.
    targets: [&'static [&'static str]; Action::ALL.len()],
    secretive: &'static [Secretive],
    schema: OnceLock<(Schema, Defaults)>,
    /// For each of `secretive`.
    target_schemas: OnceLock<Vec<OnceLock<Schema>>>,
}

fn embedded<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("cfn-codegen and cfn-handler have the same version")
}

/// Whether a name in `targetNames`, or a function's pattern, covers a target. No wildcard stands for STACK or
/// CHANGE_SET, which are no types.
pub(super) fn covers(pattern: &str, target: &str) -> bool {
    let is_type = ![cfn_schema::STACK, cfn_schema::CHANGE_SET].contains(&target);
    pattern == target || (is_type && WildMatch::new(pattern).matches(target))
}

impl Tables {
    /// Takes the parts as `cfn-codegen` prints them.
    pub const fn new(
        shapes: &'static str,
        defaults: &'static str,
        targets: [&'static [&'static str]; 3],
        secretive: &'static [Secretive],
    ) -> Self {
        Self {
            shapes,
            defaults,
            targets,
            secretive,
            schema: OnceLock::new(),
            target_schemas: OnceLock::new(),
        }
    }

    fn parsed(&self) -> &(Schema, Defaults) {
        self.schema.get_or_init(|| (embedded(self.shapes), embedded(self.defaults)))
    }

    pub(super) fn schema(&self) -> &Schema {
        &self.parsed().0
    }

    /// Whether the schema has this target under this action's handler.
    pub(super) fn names(&self, target: &str, action: Action) -> bool {
        self.targets[action as usize].iter().any(|pattern| covers(pattern, target))
    }

    /// Whether the schema has this target under other actions only. A registered hook is then not called, and
    /// the same binary must not judge it just because it comes by another way.
    pub(super) fn exempts(&self, target: &str, action: Action) -> bool {
        !self.names(target, action) && Action::ALL.into_iter().any(|other| self.names(target, other))
    }

    /// Adds the write-only values in the properties of a resource, if its type has a schema here.
    pub(super) fn add_write_only(&self, type_name: &str, properties: &Value, secrets: &mut Secrets) {
        let Some(index) = self.secretive.iter().position(|(name, _)| *name == type_name) else { return };
        let schemas = self.target_schemas.get_or_init(|| vec![OnceLock::new(); self.secretive.len()]);
        secrets.add_write_only(schemas[index].get_or_init(|| embedded(self.secretive[index].1)), properties);
    }

    /// Recasts a configuration, fills in its defaults and decodes it.
    pub(super) fn configuration<C: Configuration>(&self, mut json: Value) -> Result<C> {
        let (schema, defaults) = self.parsed();
        if let Some(shape) = schema.configuration {
            // The first pass takes out `null` and the like, so that their defaults apply.
            schema.recast(shape, &mut json, OnViolation::Keep);
            defaults.fill(schema, &mut json);
            let dropped = schema.recast(shape, &mut json, OnViolation::Drop);
            // One configuration serves every version of a hook, so an unknown key is never fatal.
            let (ignored, fatal): (Vec<_>, Vec<_>) =
                dropped.into_iter().partition(|violation| violation.kind == ViolationKind::Undeclared);
            if !fatal.is_empty() {
                let message = format!(
                    "The configuration does not fit the schema of {}: {}",
                    C::TYPE_NAME,
                    Violation::list(&fatal)
                );
                return Err(Error::new(ErrorCode::InvalidTypeConfiguration, message));
            }
            if !ignored.is_empty() {
                tracing::warn!("Ignoring part of the configuration: {}", Violation::list(&ignored));
            }
        } else {
            json = json!({});
        }
        // serde's own message would quote the value.
        serde_json::from_value(json).map_err(|_| {
            Error::internal("A recast configuration does not decode; this is a bug in cfn-handler")
        })
    }
}
