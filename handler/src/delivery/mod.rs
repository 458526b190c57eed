//! Sends an invocation's logs and metrics to the provider's CloudWatch, as best it can.

mod log_events;
mod metrics;

use std::sync::Arc;
use std::time::Duration;

use cfn_schema::Partition;
use tokio::time::{Instant, timeout_at};

use crate::logs::Journal;
use crate::wire::{self, Action};
use crate::{Credentials, Error, ErrorCode, Result, aws};

/// The most that delivery adds to an invocation, with room to spare below two seconds.
const BUDGET: Duration = Duration::from_millis(1800);
/// What posting the answer needs before Lambda's deadline.
const ANSWER_TIME: Duration = Duration::from_millis(150);

/// Everything here is from one request, and ends with it.
pub(crate) struct Delivery {
    credentials: Credentials,
    region: String,
    /// The log group and the stream.
    destination: Option<(String, String)>,
    journal: Arc<Journal>,
    action: Option<Action>,
    type_name: &'static str,
    started: Instant,
}

impl Delivery {
    /// `None` without provider credentials.
    pub fn begin(request: &wire::Request, journal: &Arc<Journal>, type_name: &'static str) -> Option<Self> {
        let credentials = request.request_data.provider_credentials.clone()?;
        let region = request.region();
        let group = request.request_data.provider_log_group_name.clone().filter(|group| !group.is_empty());
        let destination = group.map(|group| (group, stream_name(request, &region)));
        if destination.is_some() {
            journal.start_keeping();
        }
        Some(Self {
            credentials,
            region,
            destination,
            journal: journal.clone(),
            action: request.action,
            type_name,
            started: Instant::now(),
        })
    }

    /// The URL of a service, unless the environment names another in `variable`.
    fn endpoint(&self, service: &str, variable: &str) -> Result<String> {
        let region = &self.region;
        // It becomes part of a host name.
        if !region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(Error::invalid_request("the request's region is not a region"));
        }
        let usual = || format!("https://{service}.{region}.{}", Partition::of(region).url_suffix);
        Ok(aws::endpoint_override(Some(variable)).unwrap_or_else(usual))
    }

    pub async fn finish(self, error_code: Option<ErrorCode>, deadline: Instant) {
        let (until, duration) =
            ((Instant::now() + BUDGET).min(deadline - ANSWER_TIME), self.started.elapsed());
        let lines = self.journal.take_lines();
        tokio::join!(
            best_effort("Metrics", until, metrics::put(&self, duration, error_code)),
            best_effort("Logs", until, log_events::put(&self, lines, until)),
        );
    }
}

async fn best_effort(what: &str, until: Instant, work: impl Future<Output = Result<()>>) {
    if let Err(error) = timeout_at(until, work)
        .await
        .unwrap_or_else(|_| Err(Error::internal("CloudWatch did not answer in time")))
    {
        tracing::warn!("{what} were not delivered: {error}");
    }
}

/// The name that AWS's Python and TypeScript plugins use, within the rules for a stream's name.
fn stream_name(request: &wire::Request, region: &str) -> String {
    let name = match (&request.stack_id, &request.request_data.logical_resource_id) {
        (Some(stack), Some(logical_id)) => format!("{stack}/{logical_id}"),
        _ => format!("{}-{region}", request.aws_account_id.as_deref().unwrap_or("unknown")),
    };
    name.replace(':', "__").replace('*', "_").chars().take(512).collect()
}
