//! What a custom resource or a Lambda hook takes from its function's environment, since its requests do not carry it.

use std::time::Duration;

use cfn_schema::{Schema, Secrets};
use serde_json::Value;

use crate::{Credentials, Error, ErrorCode, Result};

/// Holds the type configuration, as a JSON object.
pub(crate) const CONFIGURATION_VARIABLE: &str = "CFN_TYPE_CONFIGURATION";
/// Holds the longest wait in seconds. It is for tests.
const MAX_DELAY_VARIABLE: &str = "CFN_MAX_DELAY";

/// The environment, as it was when a request arrived.
#[derive(Clone)]
pub(crate) struct Environment {
    /// Those of the function's own role.
    pub credentials: Option<Credentials>,
    #[cfg_attr(not(feature = "custom"), expect(dead_code, reason = "a hook never waits by itself"))]
    pub max_delay: Duration,
    /// The text of the type configuration; empty if there is none.
    configuration: String,
}

fn variable(name: &str) -> String {
    std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()
}

impl Environment {
    pub fn read() -> Self {
        let seconds = variable(MAX_DELAY_VARIABLE).parse().ok();
        let max_delay = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self {
            credentials: Credentials::new(
                &variable("AWS_ACCESS_KEY_ID"),
                &variable("AWS_SECRET_ACCESS_KEY"),
                &variable("AWS_SESSION_TOKEN"),
            ),
            max_delay: max_delay.unwrap_or(Duration::MAX),
            configuration: variable(CONFIGURATION_VARIABLE),
        }
    }

    /// The type configuration, or `null` if the variable is empty or the type takes none.
    pub fn type_configuration(&self, schema: &Schema) -> Result<Value> {
        if schema.configuration.is_none() || self.configuration.trim().is_empty() {
            return Ok(Value::Null);
        }
        let fault = match serde_json::from_str(&self.configuration) {
            Ok(configuration @ Value::Object(_)) => return Ok(configuration),
            Ok(_) => "is not a JSON object".to_owned(),
            Err(error) => format!("is not valid JSON ({error})"),
        };
        Err(Error::new(ErrorCode::InvalidTypeConfiguration, format!("The type configuration {fault}")))
    }

    /// Has the credentials and the type configuration masked.
    pub fn add_secrets(&self, schema: &Schema, secrets: &mut Secrets) {
        if let Some(credentials) = &self.credentials {
            credentials.add_to(secrets);
        }
        // One that does not parse never reaches a handler.
        if let Ok(configuration) = self.type_configuration(schema) {
            secrets.add_configuration(schema, &configuration);
        }
    }
}
