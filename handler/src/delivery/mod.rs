//! Sends an invocation's logs and metrics to the provider's CloudWatch, as best it can.

mod attempts;
mod batches;
mod log_events;
mod metrics;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use cfn_schema::Partition;
use tokio::time::{Instant, timeout_at};

use self::attempts::{Failure, Patience};
use self::metrics::Metric;
use crate::logs::Journal;
use crate::wire::{self, Action};
use crate::{Credentials, Error, ErrorCode, Result, aws};

/// The most that delivery adds to an invocation, with room to spare below two seconds.
const BUDGET: Duration = Duration::from_millis(1900);
/// The end of the budget that the logs may not use, so that their failure can still be counted.
const FAILURE_METRIC_TIME: Duration = Duration::from_millis(200);
/// What posting the answer needs before Lambda's deadline.
const ANSWER_TIME: Duration = Duration::from_millis(150);

/// Everything here is from one request, and ends with it.
pub(crate) struct Delivery {
    credentials: Credentials,
    region: String,
    destination: Option<Destination>,
    journal: Arc<Journal>,
    action: Option<Action>,
    type_name: &'static str,
    started: Instant,
}

/// Where the log goes.
#[derive(Clone, PartialEq)]
struct Destination {
    group: String,
    stream: String,
}

impl Delivery {
    /// `None` without provider credentials.
    pub fn begin(request: &wire::Request, journal: &Arc<Journal>, type_name: &'static str) -> Option<Self> {
        let credentials = request.request_data.provider_credentials.clone()?;
        let region = request.region();
        let group = request.request_data.provider_log_group_name.clone().filter(|group| !group.is_empty());
        let destination = group.map(|group| Destination { group, stream: stream_name(request, &region) });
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

    /// Sends the log and the metrics. What goes wrong is printed, and changes nothing else.
    pub async fn finish(self, error_code: Option<ErrorCode>, deadline: Instant) {
        let until = (Instant::now() + BUDGET).min(deadline - ANSWER_TIME);
        let metrics = Metric::of_invocation(self.started.elapsed(), error_code);
        let lines = self.journal.take_lines();
        tokio::join!(self.send_metrics(&metrics, until), self.send_logs(lines, until));
    }

    async fn send_logs(&self, lines: Vec<(u64, String)>, until: Instant) {
        // Close to Lambda's deadline there is little time, and most of it must go to the logs.
        let kept_back = FAILURE_METRIC_TIME.min(until.saturating_duration_since(Instant::now()) / 8);
        if let Err(failure) = log_events::put(self, lines, until - kept_back).await {
            tracing::warn!("Logs were not delivered: {failure}");
            // The author of a registered type cannot read standard output.
            let metric = [Metric::log_delivery_failure()];
            let patience = Patience { until, hedges: false };
            if let Err(failure) = patience.retry(|| metrics::put(self, &metric)).await {
                tracing::warn!("Metrics were not delivered: {failure}");
            }
        }
    }

    async fn send_metrics(&self, metrics: &[Metric], until: Instant) {
        let failure = match timeout_at(until, metrics::put(self, metrics)).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => Failure::Refused(error),
            Err(_) => Failure::TooSlow,
        };
        tracing::warn!("Metrics were not delivered: {failure}");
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
