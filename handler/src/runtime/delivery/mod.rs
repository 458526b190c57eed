//! Sends an invocation's logs and metrics to the provider's CloudWatch, as best it can.
//!
//! It begins with the invocation, on a thread of its own. After the work it takes less than two seconds, and ends
//! before Lambda's deadline. What goes wrong is printed, and never changes the response.

mod attempts;
mod batches;
mod cloudwatch;
mod connections;
mod courier;
mod ending;
mod follow;
mod log_events;
mod metrics;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use self::attempts::{Patience, Undelivered};
pub(crate) use self::cloudwatch::{CloudWatch, LogDestination, MetricLabels};
use self::ending::{AwaitedEnding, Ending};
use self::follow::Follower;
use self::metrics::Metric;
use super::logs::Journal;
use crate::ErrorCode;

/// The most that delivery adds to an invocation, with room to spare below two seconds.
const BUDGET: Duration = Duration::from_millis(1900);
/// What posting the answer needs before the deadline.
const ANSWER_TIME: Duration = Duration::from_millis(150);
/// How long past its own limit the courier is waited for.
const COURIER_GRACE: Duration = Duration::from_millis(25);

/// The logs and metrics of one invocation, from its start until they are sent.
pub(super) struct Delivery {
    started: Instant,
    /// That of the response.
    deadline: Instant,
    /// The courier drops its side of this when it is done.
    ending: watch::Sender<Option<Ending>>,
}

impl Delivery {
    /// Starts to time the invocation, and to send its lines if they have somewhere to go.
    pub fn begin(cloudwatch: CloudWatch, journal: &Arc<Journal>, deadline: Instant) -> Self {
        if cloudwatch.log_destination.is_some() {
            journal.start_keeping();
        }
        let (ending, awaited) = watch::channel(None);
        courier::send(Box::pin(deliver(cloudwatch, journal.clone(), AwaitedEnding(awaited))));
        Self { started: Instant::now(), deadline, ending }
    }

    /// Waits until the rest of the log and the metrics are sent.
    pub async fn finish(&self, error_code: Option<ErrorCode>) {
        let until = (Instant::now() + BUDGET).min(self.deadline - ANSWER_TIME);
        self.ending.send_replace(Some(Ending { duration: self.started.elapsed(), error_code, until }));
        let _ = timeout_at(until + COURIER_GRACE, self.ending.closed()).await;
    }
}

/// The courier's errand for one invocation.
async fn deliver(cloudwatch: CloudWatch, journal: Arc<Journal>, ending: AwaitedEnding) {
    connections::open(&cloudwatch).await;
    tokio::join!(
        send_logs(&cloudwatch, &journal, &ending),
        send_metrics(&cloudwatch, &ending),
        connections::keep_open(&cloudwatch, &ending),
    );
    connections::note_use(&cloudwatch);
}

async fn send_logs(cloudwatch: &CloudWatch, journal: &Journal, ending: &AwaitedEnding) {
    let Some(destination) = &cloudwatch.log_destination else { return };
    let Err(failure) = (Follower { cloudwatch, destination, journal, ending }).run().await else { return };
    let patience = Patience { until: ending.wait().await.until, hedges: false };
    tracing::warn!("Logs were not delivered: {failure}");
    // The author of a registered type cannot read standard output, so a metric tells of the loss too.
    let metric = [Metric::log_delivery_failure()];
    if let Err(failure) = patience.retry(|| metrics::put(cloudwatch, &metric)).await {
        tracing::warn!("Metrics were not delivered: {failure}");
    }
}

async fn send_metrics(cloudwatch: &CloudWatch, ending: &AwaitedEnding) {
    let Ending { duration, error_code, until } = ending.wait().await;
    let metrics = Metric::of_invocation(duration, error_code);
    let failure = match timeout_at(until, metrics::put(cloudwatch, &metrics)).await {
        Ok(Ok(())) => return,
        Ok(Err(error)) => Undelivered::Refused(error),
        Err(_) => Undelivered::TooSlow,
    };
    tracing::warn!("Metrics were not delivered: {failure}");
}
