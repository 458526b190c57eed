//! Has a connection to each of the two services ready by the time that the handler returns.

use std::cell::RefCell;

use tokio::time::Instant;

use super::cloudwatch::CloudWatch;
use super::ending::AwaitedEnding;
use crate::aws::plain;
use crate::transport::IDLE_TIME;

thread_local! {
    /// The region to which the courier has connections, and when they were last opened or used.
    static LAST_USE: RefCell<Option<(String, Instant)>> = const { RefCell::new(None) };
}

pub(super) fn note_use(cloudwatch: &CloudWatch) {
    LAST_USE.set(Some((cloudwatch.region.clone(), Instant::now())));
}

/// When the connections to this region are closed for being idle.
fn expiry(cloudwatch: &CloudWatch) -> Instant {
    LAST_USE.with_borrow(|last_use| match last_use {
        Some((region, time)) if *region == cloudwatch.region => *time + IDLE_TIME,
        _ => Instant::now(),
    })
}

/// Begins to connect, unless an earlier invocation has left its connections.
pub(super) async fn open(cloudwatch: &CloudWatch) {
    if expiry(cloudwatch) > Instant::now() {
        return;
    }
    note_use(cloudwatch);
    let of_logs = cloudwatch.log_destination.as_ref().map(|_| cloudwatch.logs_endpoint());
    // An endpoint that is faulty is reported by the call that needs it.
    for url in of_logs.into_iter().chain([cloudwatch.metrics_endpoint()]).flatten() {
        plain::connect_ahead(&url);
    }
    // One turn to connect and one to greet the server, which then works while the SDK's client is built.
    tokio::task::yield_now().await;
    tokio::task::yield_now().await;
}

/// Replaces the connections as they expire during a long call.
pub(super) async fn keep_open(cloudwatch: &CloudWatch, ending: &AwaitedEnding) {
    while !ending.comes_within(expiry(cloudwatch).saturating_duration_since(Instant::now())).await {
        open(cloudwatch).await;
    }
}
