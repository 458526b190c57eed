//! Sends an invocation's logs and metrics to the provider's CloudWatch, as best it can.
//!
//! It takes less than two seconds and ends before Lambda's deadline. What goes wrong is printed, and
//! never changes the response.

mod attempts;
mod batches;
mod cloudwatch;
mod log_events;
mod metrics;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use self::attempts::{Patience, Undelivered};
pub(crate) use self::cloudwatch::{CloudWatch, LogDestination, MetricLabels};
use self::metrics::Metric;
use super::logs::{Journal, Line};
use crate::ErrorCode;

/// The most that delivery adds to an invocation, with room to spare below two seconds.
const BUDGET: Duration = Duration::from_millis(1900);
/// The end of the budget that the logs may not use, so that their failure can still be counted.
const FAILURE_METRIC_TIME: Duration = Duration::from_millis(200);
/// What posting the answer needs before Lambda's deadline.
const ANSWER_TIME: Duration = Duration::from_millis(150);

/// The logs and metrics of one invocation, from its start until they are sent.
pub(super) struct Delivery {
    cloudwatch: CloudWatch,
    journal: Arc<Journal>,
    started: Instant,
}

impl Delivery {
    /// Starts to time the invocation, and to keep its lines if they have somewhere to go.
    pub fn begin(cloudwatch: CloudWatch, journal: &Arc<Journal>) -> Self {
        if cloudwatch.log_destination.is_some() {
            journal.start_keeping();
        }
        Self { cloudwatch, journal: journal.clone(), started: Instant::now() }
    }

    /// Sends the log and the metrics side by side. `deadline` is that of the response.
    pub async fn finish(self, error_code: Option<ErrorCode>, deadline: Instant) {
        let until = (Instant::now() + BUDGET).min(deadline - ANSWER_TIME);
        let metrics = Metric::of_invocation(self.started.elapsed(), error_code);
        let lines = self.journal.take_lines();
        tokio::join!(self.send_metrics(&metrics, until), self.send_logs(lines, until));
    }

    async fn send_logs(&self, lines: Vec<Line>, until: Instant) {
        // Close to Lambda's deadline there is little time, and most of it must go to the logs.
        let time_left = until.saturating_duration_since(Instant::now());
        let kept_back = FAILURE_METRIC_TIME.min(time_left / 8);
        let Err(failure) = log_events::put(&self.cloudwatch, lines, until - kept_back).await else {
            return;
        };
        tracing::warn!("Logs were not delivered: {failure}");
        // The author of a registered type cannot read standard output, so a metric tells of the loss too.
        let metric = [Metric::log_delivery_failure()];
        let patience = Patience { until, hedges: false };
        if let Err(failure) = patience.retry(|| metrics::put(&self.cloudwatch, &metric)).await {
            tracing::warn!("Metrics were not delivered: {failure}");
        }
    }

    async fn send_metrics(&self, metrics: &[Metric], until: Instant) {
        let failure = match timeout_at(until, metrics::put(&self.cloudwatch, metrics)).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => Undelivered::Refused(error),
            Err(_) => Undelivered::TooSlow,
        };
        tracing::warn!("Metrics were not delivered: {failure}");
    }
}
