//! One log stream, which is created when it turns out to be missing.
//!
//! Writing to a stream that exists takes one call. The SDK client is shared between invocations, but each
//! call is signed with the credentials of its own request.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_sdk_cloudwatchlogs::Client;
use aws_sdk_cloudwatchlogs::config::{IdentityCache, StalledStreamProtectionConfig};
use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use futures_util::FutureExt;
use futures_util::future::maybe_done;
use tokio::time::{Instant, timeout};

use super::attempts::{Patience, SHORTEST_SILENCE, Undelivered};
use super::cloudwatch::{CloudWatch, LogDestination};
use crate::transport::CONNECT_TIME;
use crate::{Credentials, Result, ResultExt, aws};

/// The service's code for a group or stream that does not exist.
const MISSING: &str = "ResourceNotFoundException";
/// The service's code for creating one that does.
const EXISTS: &str = "ResourceAlreadyExistsException";

tokio::task_local! {
    /// The credentials of the delivery that is being polled. The client outlives them, and keeps none.
    static CREDENTIALS: Credentials;
}

/// The client for the last region. Building one costs as much as the rest of a warm invocation.
static CLIENT: Mutex<Option<(String, Client)>> = Mutex::new(None);

/// How many streams are remembered. One process serves the resources of a stack in turns.
const MAX_KNOWN: usize = 64;

/// The streams that were lately made or written to, oldest first. One that is gone all the same is made again.
fn known() -> MutexGuard<'static, VecDeque<LogDestination>> {
    static KNOWN: Mutex<VecDeque<LogDestination>> = Mutex::new(VecDeque::new());
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stream that one invocation writes to.
pub(super) struct Stream<'a> {
    client: Client,
    credentials: &'a Credentials,
    destination: &'a LogDestination,
    /// For creating the group and the stream, whichever batch finds them missing.
    creation: Patience,
}

impl<'a> Stream<'a> {
    pub fn new(
        cloudwatch: &'a CloudWatch,
        destination: &'a LogDestination,
        creation: Patience,
    ) -> Result<Self> {
        Ok(Self { client: client(cloudwatch)?, credentials: &cloudwatch.credentials, destination, creation })
    }

    /// Writes one batch, and returns how long the call that was accepted took.
    pub async fn put(&self, batch: &[InputLogEvent], patience: Patience) -> Result<Duration, Undelivered> {
        let work = self.put_or_create(batch, patience);
        let duration = CREDENTIALS.scope(self.credentials.clone(), work).await?;
        self.remember();
        Ok(duration)
    }

    /// Makes the stream before there is anything to write.
    pub async fn prepare(&self) -> Result<(), Undelivered> {
        CREDENTIALS.scope(self.credentials.clone(), self.create()).await?;
        self.remember();
        Ok(())
    }

    /// Whether this process has seen the stream exist.
    pub fn is_known(&self) -> bool {
        known().contains(self.destination)
    }

    fn remember(&self) {
        if self.is_known() {
            return;
        }
        let mut known = known();
        if known.len() == MAX_KNOWN {
            known.pop_front();
        }
        known.push_back(self.destination.clone());
    }

    async fn put_or_create(
        &self,
        batch: &[InputLogEvent],
        patience: Patience,
    ) -> Result<Duration, Undelivered> {
        let put = || self.put_once(batch);
        // Writing comes first, since the stream is usually there.
        let mut first = pin!(patience.retry(put));
        let first_outcome = match timeout(SHORTEST_SILENCE, &mut first).await {
            Ok(outcome) => outcome,
            // The stream is known to exist, so a slow answer is only waited for.
            Err(_) if self.is_known() => first.await,
            Err(_) => return self.put_while_creating(first, batch, patience).await,
        };
        if !first_outcome.as_ref().is_err_and(is_missing) {
            return first_outcome;
        }
        self.create().await?;
        patience.retry(put).await
    }

    /// For a slow CloudWatch, which leaves no time for five calls in a row: makes the group and the
    /// stream at once, before the `first` write has said whether they are missing.
    async fn put_while_creating(
        &self,
        first: impl Future<Output = Result<Duration, Undelivered>>,
        batch: &[InputLogEvent],
        patience: Patience,
    ) -> Result<Duration, Undelivered> {
        let mut creation = pin!(maybe_done(async {
            let create_stream = || self.creation.retry(|| self.create_stream());
            let create_group = self.creation.retry(|| self.create_group());
            match tokio::join!(create_group, create_stream()) {
                // The call for the stream overtook the one for its group, which exists by now.
                (Ok(()), Err(failure)) if is_missing(&failure) => create_stream().await,
                // The stream lacks its group, so the group's failure is the cause to report.
                (Err(of_group), Err(failure)) if is_missing(&failure) => Err(of_group),
                (_, outcome) => outcome,
            }
        }));
        let mut first = pin!(first);
        // Both make progress, but only the write is waited for: it may show that nothing was missing.
        let first_outcome = tokio::select! {
            outcome = &mut first => outcome,
            () = &mut creation => first.await,
        };
        if !first_outcome.as_ref().is_err_and(is_missing) {
            return first_outcome;
        }
        creation.as_mut().await;
        creation.take_output().transpose()?;
        // Here silence is no sign of a dead connection, and a second call would only repeat the lines.
        Patience { hedges: false, ..patience }.retry(|| self.put_once(batch)).await
    }

    async fn put_once(&self, batch: &[InputLogEvent]) -> Result<Duration> {
        let started = Instant::now();
        let LogDestination { group, stream } = self.destination;
        let put = self.client.put_log_events().log_group_name(group).log_stream_name(stream);
        // The SDK's futures are large, and each future that awaits one unboxed holds a copy of its size.
        put.set_log_events(Some(batch.to_vec())).send().boxed().await?;
        Ok(started.elapsed())
    }

    /// Creates the stream, and its group first if that is missing too.
    async fn create(&self) -> Result<(), Undelivered> {
        match self.creation.retry(|| self.create_stream()).await {
            Err(failure) if is_missing(&failure) => self.creation.retry(|| self.create_group()).await?,
            outcome => return outcome,
        }
        self.creation.retry(|| self.create_stream()).await
    }

    async fn create_group(&self) -> Result<()> {
        let create = self.client.create_log_group().log_group_name(&self.destination.group);
        create.send().boxed().await.allow_code(EXISTS)?;
        Ok(())
    }

    async fn create_stream(&self) -> Result<()> {
        let LogDestination { group, stream } = self.destination;
        let create = self.client.create_log_stream().log_group_name(group).log_stream_name(stream);
        create.send().boxed().await.allow_code(EXISTS)?;
        Ok(())
    }
}

fn is_missing(failure: &Undelivered) -> bool {
    matches!(failure, Undelivered::Refused(error) if error.service_code() == Some(MISSING))
}

/// The client for the request's region, which is built only if the last request had another.
fn client(cloudwatch: &CloudWatch) -> Result<Client> {
    let mut slot = CLIENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((region, client)) = slot.as_ref()
        && *region == cloudwatch.region
    {
        return Ok(client.clone());
    }
    let credentials =
        provide_credentials_fn(|| std::future::ready(Ok(CREDENTIALS.with(aws::sdk_credentials))));
    // Connections are shared with the clients that have the same limit on connecting.
    let timeouts = TimeoutConfig::disabled().into_builder().connect_timeout(CONNECT_TIME).build();
    let shared = aws::base_config(credentials, &cloudwatch.region)
        .endpoint_url(cloudwatch.logs_endpoint()?)
        .identity_cache(IdentityCache::no_cache())
        // `Patience` does the retrying, and limits the whole call.
        .retry_config(RetryConfig::disabled())
        .timeout_config(timeouts)
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
    let client = Client::new(&shared.build());
    *slot = Some((cloudwatch.region.clone(), client.clone()));
    Ok(client)
}
