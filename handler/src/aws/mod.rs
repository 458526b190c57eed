//! The AWS SDK, set up from a request and from nothing else.

mod errors;
pub(crate) mod http;

use std::time::Duration;

use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_async::time::SystemTimeSource;
use aws_smithy_runtime_api::client::behavior_version::BehaviorVersion;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::region::Region;
use aws_types::sdk_config::{self, SdkConfig};

use crate::{Context, Credentials, Error, ErrorCode, Resource, Result};

impl<M: Resource> Context<M> {
    /// A config for any AWS SDK client, with the caller's credentials and the request's region.
    ///
    /// A call is tried three times, for at most 10 seconds each and 25 in all. Connections are shared
    /// between requests. `AWS_ENDPOINT_URL` redirects the calls, for tests. It fails with
    /// InvalidCredentials if the type was registered without an execution role.
    pub fn aws_config(&self) -> Result<SdkConfig> {
        let credentials = self.credentials().ok_or_else(|| {
            let message = format!(
                "The request has no credentials. Register or activate {} with an execution role",
                M::TYPE_NAME
            );
            Error::new(ErrorCode::InvalidCredentials, message)
        })?;
        let timeouts = TimeoutConfig::builder()
            .operation_attempt_timeout(Duration::from_secs(10))
            .operation_timeout(Duration::from_secs(25));
        let mut config = config(FromRequest(credentials.clone()), self.region());
        config.set_endpoint_url(endpoint_override(None));
        Ok(config.retry_config(RetryConfig::standard()).timeout_config(timeouts.build()).build())
    }
}

/// The endpoint that the environment names for a service, or for all of them.
pub(crate) fn endpoint_override(service_variable: Option<&str>) -> Option<String> {
    let variables = service_variable.into_iter().chain(["AWS_ENDPOINT_URL"]);
    variables.filter_map(|name| std::env::var(name).ok()).find(|url| !url.is_empty())
}

pub(crate) fn sdk_credentials(credentials: &Credentials) -> aws_credential_types::Credentials {
    let (id, secret, token) =
        (credentials.access_key_id(), credentials.secret_access_key(), credentials.session_token());
    aws_credential_types::Credentials::new(id, secret, token.map(String::from), None, "CloudFormation")
}

/// The SDK's own credentials would show their key id in the `Debug` output of a config or client.
#[derive(Debug)]
struct FromRequest(Credentials);

impl ProvideCredentials for FromRequest {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::ready(Ok(sdk_credentials(&self.0)))
    }
}

pub(crate) fn config(credentials: impl ProvideCredentials + 'static, region: &str) -> sdk_config::Builder {
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .region(Region::new(region.to_owned()))
        .http_client(http::Connections)
        .sleep_impl(TokioSleep::new())
        .time_source(SystemTimeSource::new())
}
