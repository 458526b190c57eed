//! Logs what an UPDATE changes. It shows values only if the author asks, and never write-only ones.

use cfn_schema::{OnViolation, Schema};
use serde_json::Value;

/// How many changes of one UPDATE are logged.
const MAX_LOGGED_CHANGES: usize = 200;

/// Writes a line for each difference. `desired` has been recast, and `previous_as_sent` has not.
pub(super) fn log(schema: &Schema, previous_as_sent: &Value, desired: &Value, shows_values: bool) {
    let mut desired = desired.clone();
    let mut previous = previous_as_sent.clone();
    schema.recast(schema.model, &mut previous, OnViolation::Keep);
    // Either side may or may not carry read-only values, and no user changed them.
    for path in &schema.read_only {
        path.remove(&mut previous);
        path.remove(&mut desired);
    }
    let changes = schema.differences(&previous, &desired);
    for change in changes.iter().take(MAX_LOGGED_CHANGES) {
        if shows_values {
            tracing::info!("UPDATE changes {change}");
        } else if change.before.is_none() {
            tracing::info!("UPDATE adds {}", change.pointer);
        } else if change.after.is_none() {
            tracing::info!("UPDATE removes {}", change.pointer);
        } else {
            tracing::info!("UPDATE changes {}", change.pointer);
        }
    }
    if changes.is_empty() {
        tracing::info!("UPDATE changes no property");
    } else if changes.len() > MAX_LOGGED_CHANGES {
        tracing::info!("UPDATE makes {} more changes", changes.len() - MAX_LOGGED_CHANGES);
    }
}
