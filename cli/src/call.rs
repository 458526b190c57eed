//! Shows one call of a handler, for `invoke` and `serve`: its log, and then how it ended.
//!
//! `cfn-local` has masked the call's secrets before it gets here.

use std::time::Duration;

use cfn_local::custom::Exchange;
use cfn_local::{Call, Status, hook};
use serde_json::Value;

use crate::output::{self, BAD, FAINT, GOOD, NOTICE, PLAIN, Stream, paint};

pub fn print(call: &Call, stream: Stream) {
    let ending = match &call.outcome {
        Ok(event) if event.status() == Status::Success => paint(GOOD, event),
        Ok(event) if event.status() == Status::Failed => paint(BAD, event),
        Ok(event) => paint(NOTICE, format_args!("{event}, callback in {:?}", event.callback_delay())),
        Err(fault) => paint(BAD, fault),
    };
    print_log_and_ending(&call.log, &ending, call.elapsed, stream);
}

/// The same for a hook. Its annotations follow its answer.
pub fn print_hook(call: &hook::Call, stream: Stream) {
    let ending = match &call.outcome {
        Ok(answer) if answer.status() == Status::Success => paint(GOOD, answer),
        Ok(answer) if answer.status() == Status::Failed => paint(BAD, answer),
        Ok(answer) => paint(NOTICE, format_args!("{answer}, callback in {:?}", answer.callback_delay())),
        Err(fault) => paint(BAD, fault),
    };
    print_log_and_ending(&call.log, &ending, call.elapsed, stream);
    if let Ok(answer) = &call.outcome {
        stream.lines(answer.annotations().iter().map(annotation));
    }
}

/// One indented line. Whatever of it a hook has left out takes no room.
pub fn annotation(annotation: &Value) -> String {
    let text = |key: &str| annotation[key].as_str();
    let label = text("severityLevel").filter(|_| text("status") == Some("FAILED")).or(text("status"));
    let statement = text("statusMessage").or(text("annotationName"));
    let parts: Vec<_> =
        [statement, text("remediationMessage"), text("remediationLink")].into_iter().flatten().collect();
    let line = format!("    {}  {}", label.unwrap_or_default(), parts.join(" | "));
    // A line break could pass for a verdict of its own.
    paint(PLAIN, line.replace('\n', "\\n"))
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
