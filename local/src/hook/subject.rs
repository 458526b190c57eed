//! What a request runs against: a hook's schema, its handler, and how the account has set it up.

use std::fmt;
use std::path::Path;

use cfn_schema::{HookAction, HookSchema, LoadError, Provider, Schema, Secrets};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::activation::{Activation, FailureMode, operation_of};
use crate::resolved::ResolvedConfiguration;
use crate::{Handler, Settings, check_type_configuration};

/// A hook's schema and the handler that implements it. It starts out enabled, in the mode FAIL.
pub struct Hook {
    schema: HookSchema,
    handler: Handler,
    activation: Activation,
    /// They say which values of a target to mask.
    targets: Vec<Provider>,
    is_lambda_hook: bool,
}

/// Whether a name in `targetNames` covers a target. No wildcard stands for STACK or CHANGE_SET.
pub(crate) fn covers(pattern: &str, target: &str) -> bool {
    pattern == target || (operation_of(target) == "RESOURCE" && WildMatch::new(pattern).matches(target))
}

impl Hook {
    /// Pairs a schema with its handler.
    pub fn new(schema: HookSchema, handler: Handler) -> Self {
        // A hook in another language need not have schemas that load. Nothing but masking depends on them.
        let targets = schema.target_schemas().unwrap_or_default();
        Self { schema, handler, activation: Activation::default(), targets, is_lambda_hook: false }
    }

    /// Reads a schema file and pairs it with its handler.
    pub fn load(schema: impl AsRef<Path>, handler: Handler) -> Result<Self, LoadError> {
        Ok(Self::new(HookSchema::load(schema)?, handler))
    }

    /// Takes what `SetTypeConfiguration` takes, with its failure mode and its filters, or only the `Properties`
    /// in that. The error says what is wrong.
    pub fn with_configuration(mut self, configuration: Value) -> Result<Self, String> {
        self.activation = Activation::read(configuration)?;
        check_type_configuration(self.schema.provider(), &self.activation.properties)?;
        Ok(self)
    }

    /// The same program as a Lambda hook. Its requests have no credentials and no configuration, and a process
    /// finds those in its environment. So give it its configuration first.
    #[must_use]
    pub fn into_lambda_hook(mut self, settings: &Settings) -> Self {
        if let Some(bootstrap) = self.handler.bootstrap() {
            let mut bootstrap = bootstrap.clone().log_sink(false);
            for (name, value) in settings.variables(Some(&self.configuration(settings).value)) {
                bootstrap = bootstrap.default_env(name, &value);
            }
            self.handler = Handler::process(bootstrap);
        }
        Self { is_lambda_hook: true, ..self }
    }

    /// The schema file.
    pub fn schema(&self) -> &HookSchema {
        &self.schema
    }

    /// What a stack does if the hook fails.
    pub fn failure_mode(&self) -> FailureMode {
        self.activation.failure_mode
    }

    /// Whether a stack of this name calls the hook for an action on a target: the schema names it, and the
    /// configuration does not filter it out.
    pub fn applies_to(&self, action: HookAction, target_name: &str, stack_name: &str) -> bool {
        let is_named = self.schema.targets(action).iter().any(|pattern| covers(pattern, target_name));
        is_named && self.activation.admits(action, target_name, stack_name)
    }

    /// What every request gives the hook and must not be shown: the credentials and the configuration.
    pub fn secrets(&self, settings: &Settings) -> Secrets {
        let ResolvedConfiguration { value, mut secrets } = self.configuration(settings);
        secrets.leave_open(&settings.region);
        secrets.leave_open(&settings.account_id);
        secrets.add_all(&json!(settings.credentials));
        secrets.add_configuration(self.schema.provider().schema(), &value);
        secrets
    }

    /// The `Properties` that the hook gets.
    pub(crate) fn configuration(&self, settings: &Settings) -> ResolvedConfiguration {
        ResolvedConfiguration::new(&self.activation.properties, settings)
    }

    pub(super) fn handler(&self) -> &Handler {
        &self.handler
    }

    pub(super) fn is_lambda_hook(&self) -> bool {
        self.is_lambda_hook
    }

    /// The schema of a resource type, if the hook has it in `target-schemas/`.
    pub fn schema_of_target(&self, type_name: &str) -> Option<&Schema> {
        self.targets.iter().map(Provider::schema).find(|schema| schema.type_name == type_name)
    }
}

/// Leaves out the configuration, which may hold secrets.
impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hook").field(&self.schema.type_name()).field(&self.handler).finish()
    }
}
