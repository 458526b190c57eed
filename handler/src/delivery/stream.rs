//! One log stream, which is created when it turns out to be missing.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_sdk_cloudwatchlogs::Client;
use aws_sdk_cloudwatchlogs::config::{IdentityCache, StalledStreamProtectionConfig};
use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use tokio::time::Instant;

use super::attempts::{Failure, Patience};
use super::{Delivery, Destination};
use crate::{Credentials, Result, ResultExt, aws};

const MISSING: &str = "ResourceNotFoundException";
const EXISTS: &str = "ResourceAlreadyExistsException";

tokio::task_local! {
    /// The credentials of the delivery that is being polled. The client outlives them, and keeps none.
    static CREDENTIALS: Credentials;
}

/// The client for the last region. Building one costs as much as the rest of a warm invocation.
static CLIENT: Mutex<Option<(String, Client)>> = Mutex::new(None);

pub(super) struct Stream<'a> {
    client: Client,
    credentials: &'a Credentials,
    destination: &'a Destination,
    /// For creating the group and the stream, whichever batch finds them missing.
    creation: Patience,
}

impl<'a> Stream<'a> {
    pub fn new(delivery: &'a Delivery, destination: &'a Destination, creation: Patience) -> Result<Self> {
        Ok(Self { client: client(delivery)?, credentials: &delivery.credentials, destination, creation })
    }

    /// Writes one batch, and returns how long the call that was accepted took.
    pub async fn put(&self, batch: &[InputLogEvent], patience: Patience) -> Result<Duration, Failure> {
        let work = async {
            // Writing comes first, since the stream is usually there.
            match patience.retry(|| self.put_once(batch)).await {
                Err(failure) if is_missing(&failure) => self.create().await?,
                outcome => return outcome,
            }
            patience.retry(|| self.put_once(batch)).await
        };
        CREDENTIALS.scope(self.credentials.clone(), work).await
    }

    async fn put_once(&self, batch: &[InputLogEvent]) -> Result<Duration> {
        let started = Instant::now();
        let Destination { group, stream } = self.destination;
        let put = self.client.put_log_events().log_group_name(group).log_stream_name(stream);
        put.set_log_events(Some(batch.to_vec())).send().await?;
        Ok(started.elapsed())
    }

    async fn create(&self) -> Result<(), Failure> {
        match self.creation.retry(|| self.create_stream()).await {
            Err(failure) if is_missing(&failure) => self.creation.retry(|| self.create_group()).await?,
            outcome => return outcome,
        }
        self.creation.retry(|| self.create_stream()).await
    }

    async fn create_group(&self) -> Result<()> {
        let create = self.client.create_log_group().log_group_name(&self.destination.group);
        create.send().await.allow_code(EXISTS)?;
        Ok(())
    }

    async fn create_stream(&self) -> Result<()> {
        let Destination { group, stream } = self.destination;
        let create = self.client.create_log_stream().log_group_name(group).log_stream_name(stream);
        create.send().await.allow_code(EXISTS)?;
        Ok(())
    }
}

fn is_missing(failure: &Failure) -> bool {
    matches!(failure, Failure::Refused(error) if error.service_code() == Some(MISSING))
}

fn client(delivery: &Delivery) -> Result<Client> {
    let mut slot = CLIENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, client)) = slot.as_ref().filter(|(region, _)| *region == delivery.region) {
        return Ok(client.clone());
    }
    let credentials =
        provide_credentials_fn(|| std::future::ready(Ok(CREDENTIALS.with(aws::sdk_credentials))));
    let shared = aws::config(credentials, &delivery.region)
        .endpoint_url(delivery.endpoint("logs", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS")?)
        .identity_cache(IdentityCache::no_cache())
        // `Patience` does the retrying, and has the only timeout.
        .retry_config(RetryConfig::disabled())
        .timeout_config(TimeoutConfig::disabled())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
    Ok(slot.insert((delivery.region.clone(), Client::new(&shared.build()))).1.clone())
}
