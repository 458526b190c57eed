//! Shows one call of a handler, for `invoke` and `serve`: its log, and then how it ended.
//!
//! `cfn-local` has masked the call's secrets before it gets here.

use std::time::Duration;

use cfn_local::custom::Exchange;
use cfn_local::{Call, Status};

use crate::output::{self, BAD, FAINT, GOOD, NOTICE, Stream, paint};

pub fn print(call: &Call, stream: Stream) {
    let ending = match &call.outcome {
        Ok(event) if event.status() == Status::Success => paint(GOOD, event),
        Ok(event) if event.status() == Status::Failed => paint(BAD, event),
        Ok(event) => paint(NOTICE, format_args!("{event}, callback in {:?}", event.callback_delay())),
        Err(fault) => paint(BAD, fault),
    };
    print_log_and_ending(&call.log, &ending, call.elapsed, stream);
}

/// The same for a request to a custom resource, with its warnings.
pub fn print_exchange(exchange: &Exchange, stream: Stream) {
    let ending = match &exchange.outcome {
        Ok(answer) if answer.is_success() => paint(GOOD, answer),
        Ok(answer) => paint(BAD, answer),
        Err(no_answer) => paint(BAD, no_answer),
    };
    print_log_and_ending(&exchange.log, &ending, exchange.elapsed, stream);
    for warning in &exchange.warnings {
        output::warning(warning);
    }
}

fn print_log_and_ending(log: &str, ending: &str, elapsed: Duration, stream: Stream) {
    let duration = paint(FAINT, format_args!("[{} ms]", elapsed.as_millis()));
    stream.lines(output::quoted_log(log));
    stream.line(format_args!("{ending} {duration}"));
}
