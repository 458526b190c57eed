//! The AWS SDK, set up with the credentials that a protocol hands it and with no others.
//!
//! The default credential chain is never used, so a registered type cannot act as the function that hosts it.

mod codes;
mod dialler;
mod errors;
pub(crate) mod http;
#[cfg(any(feature = "custom", feature = "delivery"))]
pub(crate) mod plain;

use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_async::time::SystemTimeSource;
use aws_smithy_runtime_api::client::behavior_version::BehaviorVersion;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::region::Region;
use aws_types::sdk_config::{self, SdkConfig};

use crate::Credentials;
use crate::transport::{CONNECT_TIME, REQUEST_TIME};

/// The config for a handler's own calls, with retries and timeouts that fit into one call of the handler.
pub(crate) fn handler_config(credentials: &Credentials, region: &str) -> SdkConfig {
    // One attempt has no limit of its own. The SDK would send a slow call again while it is still running.
    let timeouts =
        TimeoutConfig::builder().connect_timeout(CONNECT_TIME).operation_timeout(REQUEST_TIME).build();
    let mut config = base_config(FromRequest(credentials.clone()), region);
    config.set_endpoint_url(endpoint_override(None));
    config.retry_config(RetryConfig::standard()).timeout_config(timeouts).build()
}

/// The endpoint that the environment names for a service, or for all of them.
pub(crate) fn endpoint_override(service_variable: Option<&str>) -> Option<String> {
    let variables = service_variable.into_iter().chain(["AWS_ENDPOINT_URL"]);
    variables.filter_map(|name| std::env::var(name).ok()).find(|url| !url.is_empty())
}

/// A request's credentials in the SDK's type.
pub(crate) fn sdk_credentials(credentials: &Credentials) -> aws_credential_types::Credentials {
    let id = credentials.access_key_id();
    let secret = credentials.secret_access_key();
    let token = credentials.session_token().map(String::from);
    aws_credential_types::Credentials::new(id, secret, token, None, "CloudFormation")
}

/// Provides a request's credentials. The SDK's own type could do so too, but would show the key id in
/// the `Debug` output of a config or client.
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

/// What every client of this process shares: the connections, and the clock and timers of tokio.
pub(crate) fn base_config(
    credentials: impl ProvideCredentials + 'static,
    region: &str,
) -> sdk_config::Builder {
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .region(Region::new(region.to_owned()))
        .http_client(http::Connections)
        .sleep_impl(TokioSleep::new())
        .time_source(SystemTimeSource::new())
}
