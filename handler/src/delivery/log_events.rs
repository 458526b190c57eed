//! PutLogEvents, within its limits.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_sdk_cloudwatchlogs::Client;
use aws_sdk_cloudwatchlogs::config::{IdentityCache, StalledStreamProtectionConfig};
use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;

use tokio::time::Instant;

use super::Delivery;
use crate::{Credentials, Result, ResultExt, aws};

/// Under the 256 KB of the older limit, with room for the number of a part.
const MAX_EVENT_BYTES: usize = 255_000;
/// The service's limits, less the room for one notice of ours.
const MAX_BATCH_BYTES: usize = 1_048_576 - 200;
const MAX_BATCH_EVENTS: usize = 10_000 - 1;
/// What the service counts for each event besides its text.
const EVENT_OVERHEAD: usize = 26;

const LONGEST_ESCAPE: usize = r"\u0000".len();

const MISSING: &str = "ResourceNotFoundException";
const EXISTS: &str = "ResourceAlreadyExistsException";

tokio::task_local! {
    /// The credentials of the delivery that is being polled. The client outlives them, and keeps none.
    static CREDENTIALS: Credentials;
}

/// The client for the last region. Building one costs as much as the rest of a warm invocation.
static CLIENT: Mutex<Option<(String, Client)>> = Mutex::new(None);

pub(super) async fn put(delivery: &Delivery, lines: Vec<(u64, String)>, until: Instant) -> Result<()> {
    let Some((group, stream)) = delivery.destination.as_ref().filter(|_| !lines.is_empty()) else {
        return Ok(());
    };
    let (client, mut batches) = (client(delivery)?, batches(lines)?);
    let mut last = batches.pop().unwrap_or_default();
    let work = async {
        let (mut batches, mut pace) = (batches.into_iter(), Duration::ZERO);
        // The last batch says how the invocation ended, so time is kept for it.
        while let Some(batch) = (Instant::now() + 3 * pace < until).then(|| batches.next()).flatten() {
            let started = Instant::now();
            put_batch(&client, group, stream, batch).await?;
            pace = started.elapsed();
        }
        if let (skipped @ 1.., Some(latest)) = (batches.flatten().count(), last.last()) {
            let notice = format!(
                "WARN cfn_handler: dropped {skipped} lines, since CloudWatch was too slow to take them all"
            );
            last.push(InputLogEvent::builder().timestamp(latest.timestamp).message(notice).build()?);
        }
        put_batch(&client, group, stream, last).await
    };
    CREDENTIALS.scope(delivery.credentials.clone(), work).await
}

async fn put_batch(client: &Client, group: &str, stream: &str, batch: Vec<InputLogEvent>) -> Result<()> {
    let put =
        client.put_log_events().log_group_name(group).log_stream_name(stream).set_log_events(Some(batch));
    // Writing comes first, since the stream is usually there.
    if put.clone().send().await.allow_code(MISSING)?.is_none() {
        let create_stream = client.create_log_stream().log_group_name(group).log_stream_name(stream);
        if create_stream.clone().send().await.allow_code(EXISTS).allow_code(MISSING)?.is_none() {
            client.create_log_group().log_group_name(group).send().await.allow_code(EXISTS)?;
            create_stream.send().await.allow_code(EXISTS)?;
        }
        put.send().await?;
    }
    Ok(())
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
        .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(50)))
        .identity_cache(IdentityCache::no_cache())
        // The delivery's budget is the only timeout.
        .timeout_config(TimeoutConfig::disabled())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
    Ok(slot.insert((delivery.region.clone(), Client::new(&shared.build()))).1.clone())
}

fn batches(lines: Vec<(u64, String)>) -> Result<Vec<Vec<InputLogEvent>>> {
    let (mut batches, mut bytes) = (Vec::<Vec<_>>::new(), 0);
    for (time, line) in lines {
        for part in split(line) {
            let size = part.len() + EVENT_OVERHEAD;
            let event = InputLogEvent::builder().timestamp(time as i64).message(part).build()?;
            match batches.last_mut() {
                Some(batch) if batch.len() < MAX_BATCH_EVENTS && bytes + size <= MAX_BATCH_BYTES => {
                    batch.push(event);
                    bytes += size;
                }
                _ => {
                    batches.push(vec![event]);
                    bytes = size;
                }
            }
        }
    }
    Ok(batches)
}

/// A long line as numbered parts, each within the limit even once JSON has escaped it.
fn split(line: String) -> Vec<String> {
    if line.len() * LONGEST_ESCAPE <= MAX_EVENT_BYTES {
        return vec![line];
    }
    let (mut starts, mut size) = (vec![0], 0);
    for (index, c) in line.char_indices() {
        let escaped = match c {
            '"' | '\\' => 2,
            '\0'..' ' => LONGEST_ESCAPE,
            _ => c.len_utf8(),
        };
        size += escaped;
        if size > MAX_EVENT_BYTES {
            starts.push(index);
            size = escaped;
        }
    }
    if starts.len() == 1 {
        return vec![line];
    }
    let (count, ends) = (starts.len(), starts.iter().skip(1).copied().chain([line.len()]));
    (1..)
        .zip(starts.iter().zip(ends))
        .map(|(number, (start, end))| format!("[{number}/{count}] {}", &line[*start..end]))
        .collect()
}
