//! Follows an invocation's log while the handler runs, so that one round trip is left when it returns.
//!
//! Whatever goes wrong meanwhile loses nothing: the lines wait for the end, when `log_events` sends what is left.

use std::pin::pin;
use std::time::Duration;

use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use tokio::time::{Instant, timeout};

use super::attempts::{Patience, SHORTEST_SILENCE, Undelivered, most_of_the_time};
use super::batches::{self, Batch};
use super::cloudwatch::{CloudWatch, LogDestination};
use super::ending::AwaitedEnding;
use super::log_events;
use super::stream::Stream;
use crate::runtime::logs::Journal;

/// A handler that returns within this time has its log sent in one call, with none to prepare the stream.
const HEAD_START: Duration = Duration::from_millis(10);
/// The pause before each batch. It bounds what a crash can lose.
const INTERVAL: Duration = Duration::from_millis(250);
/// How long a batch, or the making of the stream, is tried while the handler runs.
const LONGEST_EFFORT: Duration = Duration::from_secs(5);

/// One invocation's log on its way to its stream.
pub(super) struct Follower<'a> {
    pub cloudwatch: &'a CloudWatch,
    pub destination: &'a LogDestination,
    pub journal: &'a Journal,
    pub ending: &'a AwaitedEnding,
}

fn unhurried() -> Patience {
    Patience { until: Instant::now() + LONGEST_EFFORT, hedges: false }
}

impl Follower<'_> {
    /// Fails unless CloudWatch has accepted every line in the time that the ending allows.
    pub async fn run(&self) -> Result<(), Undelivered> {
        self.prepare_stream().await?;
        // Taken from the journal, and not yet accepted.
        let mut waiting = Vec::new();
        let mut is_following = true;
        while is_following && !self.ending.comes_within(INTERVAL).await {
            waiting.extend(batches::events(self.journal.take_new_lines())?);
            while is_following && !waiting.is_empty() {
                let batch = batches::take_first(&mut waiting);
                let stream = Stream::new(self.cloudwatch, self.destination, unhurried())?;
                let mut call = pin!(stream.put(&batch, unhurried()));
                match self.ending.unless_first(&mut call).await {
                    Ok(Ok(_)) => {}
                    // CloudWatch is in trouble, and gets no more calls until the end.
                    Ok(Err(_)) => {
                        waiting.splice(..0, batch.iter().cloned());
                        is_following = false;
                    }
                    Err(_) => return self.finish_beside(call, &batch, waiting).await,
                }
            }
        }
        let until = self.time_limit().await;
        // The metrics are ready sooner, and this lets them leave while the SDK builds its request.
        tokio::task::yield_now().await;
        waiting.extend(batches::events(self.journal.take_last_lines())?);
        self.put(waiting, until).await
    }

    /// Makes the stream and its group, unless the handler is quick or they are known to exist.
    async fn prepare_stream(&self) -> Result<(), Undelivered> {
        let stream = Stream::new(self.cloudwatch, self.destination, unhurried())?;
        if stream.is_known() || self.ending.comes_within(HEAD_START).await {
            return Ok(());
        }
        // A failure is not reported from here, since the first write meets it again.
        let mut creation = pin!(stream.prepare());
        if let Err(ending) = self.ending.unless_first(&mut creation).await {
            // With a slow CloudWatch, writing first and creating beside it is the quicker way.
            let _ = timeout(SHORTEST_SILENCE.min(most_of_the_time(ending.until) / 3), creation).await;
        }
        Ok(())
    }

    /// Sends the rest of the log, when the `call` for `batch` is still under way.
    async fn finish_beside(
        &self,
        call: impl Future<Output = Result<Duration, Undelivered>>,
        batch: &Batch,
        mut rest: Vec<InputLogEvent>,
    ) -> Result<(), Undelivered> {
        let until = self.time_limit().await;
        rest.extend(batches::events(self.journal.take_last_lines())?);
        let unsent_after = async |patience| match timeout(patience, call).await {
            Ok(Ok(_)) => Vec::new(),
            _ => batch.clone(),
        };
        // The rest would overtake a large batch, so it waits for that one, though not for long.
        if !batches::is_small(batch) {
            let unsent = unsent_after(most_of_the_time(until) / 2).await;
            return self.put([unsent, rest].concat(), until).await;
        }
        let (unsent, of_rest) = tokio::join!(unsent_after(most_of_the_time(until)), self.put(rest, until));
        let of_batch = self.put(unsent, until).await;
        of_rest.and(of_batch)
    }

    /// Waits for the ending, and says when the log must be sent by.
    async fn time_limit(&self) -> Instant {
        /// The end of the time that the log may not use, so that its failure can still be counted.
        const FAILURE_METRIC_TIME: Duration = Duration::from_millis(200);
        let until = self.ending.wait().await.until;
        // Close to Lambda's deadline there is little time, and most of it must go to the log.
        until - FAILURE_METRIC_TIME.min(until.saturating_duration_since(Instant::now()) / 8)
    }

    async fn put(&self, events: Vec<InputLogEvent>, until: Instant) -> Result<(), Undelivered> {
        log_events::put(self.cloudwatch, self.destination, events, until).await
    }
}
