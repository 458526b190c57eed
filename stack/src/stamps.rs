//! The time and the random tokens with which events, instances and calls are stamped.

/// The time as the service writes it: RFC 3339, in UTC, with milliseconds.
pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// A UUID, which is never given out twice.
pub(crate) fn new_token() -> String {
    uuid::Uuid::new_v4().to_string()
}
