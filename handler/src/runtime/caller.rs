//! On whose behalf a handler function runs, and how long it may take. Nothing here knows a model.

use std::sync::Arc;
use std::time::Duration;

use cfn_schema::Partition;

use super::budget::Budget;
use super::invocation::Invocation;
use super::logs::{self, Journal};
use crate::Credentials;

/// Who sent a request, as far as the request says.
#[derive(Default)]
pub(crate) struct Origin {
    pub account_id: Option<String>,
    pub region: Option<String>,
    /// For the handler's own calls to AWS.
    pub credentials: Option<Credentials>,
}

/// The request's region, or else the function's.
pub(crate) fn region_or_default(of_request: Option<String>) -> String {
    of_request.or_else(|| std::env::var("AWS_REGION").ok()).unwrap_or_else(|| "us-east-1".into())
}

/// The account, region, credentials and deadline of one call of a handler function.
#[derive(Clone)]
pub(crate) struct Caller {
    account_id: String,
    region: String,
    credentials: Option<Credentials>,
    budget: Budget,
    journal: Arc<Journal>,
}

impl Caller {
    /// A call that starts now. It has the time `allowed`, or less if the invocation is cut off sooner.
    pub fn new(origin: Origin, allowed: Duration, invocation: Invocation) -> Self {
        Self {
            account_id: origin.account_id.unwrap_or_default(),
            region: region_or_default(origin.region),
            credentials: origin.credentials,
            budget: Budget::new(allowed, invocation.cutoff),
            journal: invocation.journal,
        }
    }

    /// Empty if the request names no account.
    pub fn account_id(&self) -> &str {
        &self.account_id
    }

    pub fn region(&self) -> &str {
        &self.region
    }

    pub fn partition(&self) -> &'static str {
        Partition::of(&self.region).name
    }

    pub fn credentials(&self) -> Option<&Credentials> {
        self.credentials.as_ref()
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Masks `secret` from now on, in this invocation and in the later ones of this process.
    pub fn add_secret(&self, secret: &str) {
        logs::add_secret(&self.journal, secret);
    }

    /// Masks text for the user before it is cut or reworded, after which a secret might not be recognised.
    #[cfg(feature = "http")]
    pub fn mask(&self, text: String) -> String {
        logs::mask(&self.journal, text)
    }

    /// A config for SDK clients that act as the caller. The error for missing credentials names `type_name`.
    #[cfg(feature = "aws")]
    pub fn aws_config(&self, type_name: &str) -> crate::Result<aws_types::SdkConfig> {
        let Some(credentials) = &self.credentials else {
            let message = format!(
                "The request has no credentials. Register or activate {type_name} with an execution role"
            );
            return Err(crate::Error::new(crate::ErrorCode::InvalidCredentials, message));
        };
        Ok(crate::aws::handler_config(credentials, &self.region))
    }
}
