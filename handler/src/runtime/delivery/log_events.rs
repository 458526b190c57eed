//! Sends the end of an invocation's log. If time is short, it drops earlier lines to save those that say how it ended.
//!
//! The outcome is among the last lines. These form a small batch, the tail, for which the last third
//! of the time is kept. It is sent whatever became of the batches before it, and says what they lost.

use std::time::Duration;

use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use tokio::time::Instant;

use super::attempts::{Patience, Undelivered, most_of_the_time};
use super::batches::{self, Batch};
use super::cloudwatch::{CloudWatch, LogDestination};
use super::stream::Stream;
use crate::{Error, Result};

/// Fails unless CloudWatch has accepted every line by `until`.
pub(super) async fn put(
    cloudwatch: &CloudWatch,
    destination: &LogDestination,
    mut events: Vec<InputLogEvent>,
    until: Instant,
) -> Result<(), Undelivered> {
    if events.is_empty() {
        return Ok(());
    }
    let for_the_tail = Patience { until, hedges: true };
    let for_the_rest = Patience { until: Instant::now() + most_of_the_time(until), hedges: false };
    // The tail needs the stream too, so creating it goes on when the time for the rest is up.
    let stream = Stream::new(cloudwatch, destination, for_the_tail)?;

    let start_of_tail = batches::start_of_tail(&events);
    let mut losses = Losses::default();
    let mut tail;
    if start_of_tail > 0 && batches::fit_in_one(&events) {
        // One call will usually do, and the tail is sent by itself only if it does not.
        match stream.put(&events, for_the_rest).await {
            Ok(_) => return Ok(()),
            Err(failure) => losses.add(start_of_tail, failure),
        }
        tail = events.split_off(start_of_tail);
    } else {
        tail = events.split_off(start_of_tail);
        put_in_order(&stream, batches::pack(events), for_the_rest, &mut losses).await;
    }

    let notices = losses.notices();
    let time = tail.last().map_or(0, |event| event.timestamp);
    for notice in &notices {
        let event = InputLogEvent::builder().timestamp(time).message(format!("WARN cfn_handler: {notice}"));
        tail.push(event.build().map_err(Error::from)?);
    }
    stream.put(&tail, for_the_tail).await?;
    if notices.is_empty() { Ok(()) } else { Err(Error::internal(notices.join("; ")).into()) }
}

/// Sends one batch after the other, and counts those that do not arrive in `losses`.
async fn put_in_order(stream: &Stream<'_>, batches: Vec<Batch>, patience: Patience, losses: &mut Losses) {
    let mut last_duration = Duration::ZERO;
    for batch in batches {
        // A batch that is cut short may or may not arrive, so none is begun that is unlikely to finish.
        let has_time = Instant::now() + last_duration < patience.until;
        let outcome = if has_time { stream.put(&batch, patience).await } else { Err(Undelivered::TooSlow) };
        match outcome {
            Ok(duration) => last_duration = duration,
            Err(failure) => losses.add(batch.len(), failure),
        }
    }
}

/// The lines before the tail that CloudWatch has not accepted.
#[derive(Default)]
struct Losses {
    too_slow: usize,
    refused: usize,
    last_refusal: Option<Error>,
}

impl Losses {
    fn add(&mut self, lines: usize, failure: Undelivered) {
        match failure {
            Undelivered::TooSlow => self.too_slow += lines,
            Undelivered::Refused(error) => {
                self.refused += lines;
                self.last_refusal = Some(error);
            }
        }
    }

    /// One sentence for each kind of loss, to end the log with.
    fn notices(&self) -> Vec<String> {
        let Self { too_slow, refused, last_refusal } = self;
        let mut notices = Vec::new();
        if *too_slow > 0 {
            notices.push(format!("dropped {too_slow} lines, since CloudWatch was too slow to take them all"));
        }
        if let Some(error) = last_refusal {
            // Only the code, since these notices are not masked and a message may quote the request.
            let code = error.service_code().map_or_else(|| error.code().to_string(), str::to_owned);
            notices.push(format!("dropped {refused} lines, since CloudWatch refused them with {code:.100}"));
        }
        notices
    }
}
