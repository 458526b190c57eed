//! Shows one call of a handler, for `invoke` and `serve`: its log, and then how it ended.
//!
//! `cfn-local` has masked the call's secrets before it gets here.

use cfn_local::{Call, Status};

use crate::output::{self, BAD, FAINT, GOOD, NOTICE, Stream, paint};

pub fn print(call: &Call, stream: Stream) {
    let ending = match &call.outcome {
        Ok(event) if event.status() == Status::Success => paint(GOOD, event),
        Ok(event) if event.status() == Status::Failed => paint(BAD, event),
        Ok(event) => paint(NOTICE, format_args!("{event}, callback in {:?}", event.callback_delay())),
        Err(fault) => paint(BAD, fault),
    };
    let duration = paint(FAINT, format_args!("[{} ms]", call.elapsed.as_millis()));

    stream.lines(output::quoted_log(&call.log));
    stream.line(format_args!("{ending} {duration}"));
}
