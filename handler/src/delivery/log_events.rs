//! PutLogEvents, within its limits.

use std::time::Duration;

use aws_sdk_cloudwatchlogs::config::{IdentityCache, StalledStreamProtectionConfig};
use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use aws_sdk_cloudwatchlogs::{Client, config};
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;

use super::Delivery;
use crate::{Result, ResultExt, aws};

/// Under the 256 KB of the older limit, with room for the number of a part.
const MAX_EVENT_BYTES: usize = 255_000;
const MAX_BATCH_BYTES: usize = 1_048_576;
const MAX_BATCH_EVENTS: usize = 10_000;
/// What the service counts for each event besides its text.
const EVENT_OVERHEAD: usize = 26;

const MISSING: &str = "ResourceNotFoundException";
const EXISTS: &str = "ResourceAlreadyExistsException";

pub(super) async fn put(delivery: &Delivery, lines: Vec<(u64, String)>) -> Result<()> {
    let Some((group, stream)) = delivery.destination.as_ref().filter(|_| !lines.is_empty()) else {
        return Ok(());
    };
    let client = client(delivery);
    for batch in batches(lines)? {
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
    }
    Ok(())
}

fn client(delivery: &Delivery) -> Client {
    let endpoint = aws::endpoint_override(Some("AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"));
    let retries = RetryConfig::standard().with_initial_backoff(Duration::from_millis(50));
    // The caller's budget is the timeout.
    let shared =
        aws::config(&delivery.credentials, &delivery.region, endpoint, retries, TimeoutConfig::disabled());
    let config = config::Builder::from(&shared).identity_cache(IdentityCache::no_cache());
    Client::from_conf(config.stalled_stream_protection(StalledStreamProtectionConfig::disabled()).build())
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
    let (mut starts, mut size) = (vec![0], 0);
    for (index, c) in line.char_indices() {
        let escaped = match c {
            '"' | '\\' => 2,
            '\0'..' ' => 6,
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
