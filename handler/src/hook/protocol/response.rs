//! Writes a hook's answer, within the service's limits.
//!
//! Annotations do not show in a stack's events, so the message repeats as many findings as it has room for.

use std::collections::HashMap;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::callback;
use crate::ErrorCode;
use crate::clock::whole_seconds;
use crate::hook::Finding;
use crate::hook::judge::{Judgement, Outcome};
use crate::hook::request::Subject;
use crate::runtime::{Failure, Invocation, Response};

/// An event's reason holds 1,024 characters, and CloudFormation puts some words of its own before the message.
const MAX_MESSAGE: usize = 990;
/// What the message keeps free in order to say how many findings it leaves out.
const ROOM_FOR_COUNT: usize = 50;
const MAX_ANNOTATION_NAME: usize = 1000;
/// The service states no limit. This many of the longest kind still fit into Lambda's.
const MAX_ANNOTATIONS: usize = 200;

/// What a response must know of its request.
#[derive(Clone)]
pub(super) struct Addressee {
    pub token: String,
    pub is_lambda_hook: bool,
    pub subject: Option<Subject>,
}

impl Addressee {
    pub fn answer(
        self,
        outcome: Result<Outcome, Failure>,
        hook_name: &str,
        invocation: &Invocation,
    ) -> Response {
        let subject = self.subject.as_ref().map(Subject::to_string).unwrap_or_default();
        let (mut body, error_code) = match outcome {
            Err(failure) => (self.failed(&failure.code.to_string(), &failure.message), Some(failure.code)),
            Ok(Outcome::Unsupported(target)) => {
                let message =
                    format!("{target} cannot be checked: {hook_name} has no function for this target");
                tracing::error!("{message}");
                (self.failed("UnsupportedTarget", &message), Some(ErrorCode::InvalidRequest))
            }
            Ok(Outcome::Exempt) => {
                (passed(&format!("{subject}: the hook's schema does not check this action")), None)
            }
            Ok(Outcome::Judged(judgement)) => (judged(&subject, judgement, invocation), None),
        };
        body["clientRequestToken"] = self.token.into();
        Response { body: Ok(raw(&body)), error_code }
    }

    fn failed(&self, code: &str, message: &str) -> Value {
        // A Lambda hook has no other code for a failure of its own.
        failed(if self.is_lambda_hook { "InternalFailure" } else { code }, message)
    }
}

pub(super) fn internal_failure(message: &str) -> Box<RawValue> {
    raw(&failed("InternalFailure", message))
}

fn raw(body: &Value) -> Box<RawValue> {
    to_raw_value(body).expect("a value is JSON")
}

fn passed(message: &str) -> Value {
    json!({ "hookStatus": "SUCCESS", "message": cut(message, MAX_MESSAGE) })
}

fn failed(code: &str, message: &str) -> Value {
    json!({ "hookStatus": "FAILED", "errorCode": code, "message": cut(message, MAX_MESSAGE) })
}

fn judged(subject: &str, judgement: Judgement, invocation: &Invocation) -> Value {
    let Judgement { findings, states, delay, count, unseen } = judgement;
    if !findings.is_empty() {
        let masked = findings.into_iter().map(|(subject, finding)| (subject, masked(finding, invocation)));
        return refused(&masked.collect::<Vec<_>>());
    }
    if !states.is_empty() {
        return json!({
            "hookStatus": "IN_PROGRESS",
            "callbackContext": callback::seal(&states, count),
            "callbackDelaySeconds": whole_seconds(delay),
        });
    }

    tracing::info!("{subject} passed");
    if unseen.is_empty() {
        return passed(&format!("{subject} passed"));
    }
    let skipped = |(name, reason): &(String, &str)| {
        let message = format!("{} was not checked: {reason}", cut(name, MAX_ANNOTATION_NAME));
        json!({ "annotationName": cut(name, MAX_ANNOTATION_NAME), "status": "SKIPPED", "statusMessage": message })
    };
    let names: Vec<_> = unseen.iter().map(|(name, _)| name.as_str()).collect();
    let mut body = passed(&format!("{subject} passed, but these could not be checked: {}", names.join(", ")));
    body["annotations"] = unseen.iter().take(MAX_ANNOTATIONS).map(skipped).collect();
    body
}

/// Masks and shortens what the author has written. The resource's name is left alone, since a write-only
/// `!Ref Volume` must not hide it.
fn masked(finding: Finding, invocation: &Invocation) -> Finding {
    let mask = |text| invocation.message_for_user(text);
    let Finding { path, message, severity, remedy, link } = finding;
    let message = if message.trim().is_empty() { "the hook gave no reason".into() } else { mask(message) };
    Finding { path: mask(path), message, severity, remedy: remedy.map(mask), link: link.map(mask) }
}

fn refused(findings: &[(Subject, Finding)]) -> Value {
    let lines: Vec<String> =
        findings.iter().map(|(subject, finding)| format!("{subject}: {finding}")).collect();
    for line in &lines {
        tracing::info!("Refused {line}");
    }

    let mut uses_of_name = HashMap::new();
    let mut annotations = Vec::new();
    for (subject, finding) in findings.iter().take(MAX_ANNOTATIONS) {
        let name = cut(&format!("{}{}", subject.logical_id, finding.path), MAX_ANNOTATION_NAME);
        let uses = uses_of_name.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        let mut annotation = json!({
            "annotationName": if *uses == 1 { name } else { format!("{name} ({uses})") },
            "status": "FAILED",
            "statusMessage": format!("{}: {}", cut(&subject.to_string(), MAX_ANNOTATION_NAME), finding.statement()),
            "severityLevel": finding.severity,
        });
        for (key, text) in [("remediationMessage", &finding.remedy), ("remediationLink", &finding.link)] {
            if let Some(text) = text {
                annotation[key] = text.as_str().into();
            }
        }
        annotations.push(annotation);
    }

    let mut body = failed("NonCompliant", &summary(&lines));
    body["annotations"] = annotations.into();
    body
}

/// As many whole lines as fit, and at least the beginning of the first.
fn summary(lines: &[String]) -> String {
    let room = MAX_MESSAGE - ROOM_FOR_COUNT;
    let mut message = cut(&lines[0], room);
    for (shown, line) in lines.iter().enumerate().skip(1) {
        let longer = format!("{}; {line}", message.trim_end_matches('.'));
        if longer.chars().count() > room {
            return format!("{message}; and {} more findings", lines.len() - shown);
        }
        message = longer;
    }
    message
}

/// The text with at most `limit` characters.
fn cut(text: &str, limit: usize) -> String {
    const ELLIPSIS: &str = "...";
    if text.chars().count() <= limit {
        return text.into();
    }
    text.chars().take(limit - ELLIPSIS.len()).chain(ELLIPSIS.chars()).collect()
}
