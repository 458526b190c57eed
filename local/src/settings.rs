//! What the account and the service add to every request.
//!
//! The defaults reach no real account. `Debug` shows neither credentials nor a type configuration.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::DynamicReferences;

/// AWS credentials as a request carries them. `Debug` hides them.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
}

impl Credentials {
    /// Credentials from their three parts. The token is empty for long-lived keys.
    pub fn new(id: impl Into<String>, secret: impl Into<String>, token: impl Into<String>) -> Self {
        Self { access_key_id: id.into(), secret_access_key: secret.into(), session_token: token.into() }
    }

    /// Credentials that no service accepts, which can be told apart by `id`.
    pub(crate) fn dummy(id: &str) -> Self {
        Self::new(id, format!("{id}-secret"), format!("{id}-token"))
    }

    /// The environment variables in which Lambda gives a function its credentials.
    pub(crate) fn variables(&self) -> [(&'static str, String); 3] {
        [
            ("AWS_ACCESS_KEY_ID", self.access_key_id.clone()),
            ("AWS_SECRET_ACCESS_KEY", self.secret_access_key.clone()),
            ("AWS_SESSION_TOKEN", self.session_token.clone()),
        ]
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// The account in which operations pretend to run. Start from `Settings::default()`.
///
/// ```
/// let mut settings = cfn_local::Settings::default();
/// settings.region = "cn-north-1".into();
/// assert!(settings.new_stack_id("shop").starts_with("arn:aws-cn:cloudformation:cn-north-1:"));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The region; `us-east-1` by default.
    pub region: String,
    /// The account id; `123456789012` by default.
    pub account_id: String,
    /// The caller's credentials; dummies by default.
    pub credentials: Credentials,
    /// The type configuration; none by default.
    pub type_configuration: Option<Value>,
    /// The values of dynamic references, in a type configuration and in a local stack's template.
    pub references: DynamicReferences,
    /// Whether a reference in a type configuration gets an invented value if it has none. If not, it stays text.
    pub invents_references: bool,
    /// The longest that a callback is made to wait; by default, as long as the handler asks.
    pub max_delay: Option<Duration>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            region: "us-east-1".into(),
            account_id: "123456789012".into(),
            credentials: Credentials::dummy("DUMMYCALLERKEY"),
            type_configuration: None,
            references: DynamicReferences::default(),
            invents_references: false,
            max_delay: None,
        }
    }
}

impl Settings {
    /// A new, unique ARN for a stack of this name.
    pub fn new_stack_id(&self, name: &str) -> String {
        let Self { region, account_id, .. } = self;
        let partition = cfn_schema::Partition::of(region).name;
        format!("arn:{partition}:cloudformation:{region}:{account_id}:stack/{name}/{}", uuid::Uuid::new_v4())
    }

    /// The environment of a function whose requests carry neither credentials nor a `configuration`.
    pub(crate) fn variables(&self, configuration: Option<&Value>) -> Vec<(&'static str, String)> {
        let mut variables = self.credentials.variables().to_vec();
        variables.push(("AWS_REGION", self.region.clone()));
        variables.push(("AWS_DEFAULT_REGION", self.region.clone()));
        variables
            .extend(configuration.map(|configuration| ("CFN_TYPE_CONFIGURATION", configuration.to_string())));
        variables
    }

    /// Waits for `delay`, or for `max_delay` if that is shorter.
    pub async fn pause(&self, delay: Duration) {
        let delay = delay.min(self.max_delay.unwrap_or(Duration::MAX));
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("region", &self.region)
            .field("account_id", &self.account_id)
            .field("max_delay", &self.max_delay)
            .finish_non_exhaustive()
    }
}
