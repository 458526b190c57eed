//! Logs and metrics on their way to CloudWatch.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cloudwatch::{Fault, Spell};
use crate::process::{Shelf, misbehave, without_provider};
use crate::{assert_failed, create_with, sample};

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn group_and_stream_are_made_once_and_a_warm_call_makes_two_calls() {
    let mut shelf = Shelf::start().await;
    shelf.send(sample("create")).await;
    assert!(
        shelf.cloudwatch.state().lines[0]
            .stream
            .ends_with("__stack/kitchen/00000000-0000-4000-8000-0000000000aa/Pantry")
    );
    assert!(shelf.cloudwatch.take_text().contains("INFO misbehaving_shelf: working on pantry\n"));
    shelf.cloudwatch.state().calls.clear();

    for _ in 0..10 {
        shelf.send(sample("create")).await;
    }
    let state = shelf.cloudwatch.state();
    let count = |operation: &str| {
        state.calls.iter().filter(|call| **call == (operation.into(), "FAKEPROVIDERKEYID".into())).count()
    };
    assert_eq!((count("PutLogEvents"), count("PutMetricData"), state.calls.len()), (10, 10, 20));
    assert!(state.connections < 6, "connections are not kept: {}", state.connections);
}

#[tokio::test]
async fn a_failure_is_logged_and_counted_even_before_the_model_is_decoded() {
    let mut shelf = Shelf::start().await;
    shelf.send(create_with(json!({ "Locked": "perhaps" }))).await;
    assert!(shelf.cloudwatch.take_text().contains("/Locked: expected true or false"));
    let metrics = shelf.cloudwatch.state().metrics.remove(0);
    let field = |name: &str| metrics[&format!("MetricData.member.{name}")].as_str();
    assert_eq!(metrics["Namespace"], "AWS/CloudFormation/Example/Storage/Shelf");
    assert_eq!(
        ["1.MetricName", "2.MetricName", "3.MetricName"].map(field),
        ["HandlerInvocationCount", "HandlerInvocationDuration", "HandlerException"]
    );
    assert_eq!(
        ["1.Dimensions.member.1.Value", "3.Dimensions.member.4.Value"].map(field),
        ["CREATE", "InvalidRequest"]
    );
}

fn of_other_account(mut request: Value) -> Value {
    request["requestData"]["providerCredentials"]["accessKeyId"] = "OTHERKEY".into();
    request["requestData"]["providerLogGroupName"] = "other-logs".into();
    request["stackId"].take();
    request
}

#[tokio::test]
async fn nothing_of_one_invocation_reaches_the_next() {
    let mut shelf = Shelf::start().await;
    shelf.send(misbehave("straggle", 1)).await;
    shelf.cloudwatch.state().calls.clear();
    shelf.send(without_provider(misbehave("anonymous", 1))).await;
    assert_eq!(shelf.cloudwatch.state().calls, []);
    shelf.cloudwatch.take_text();

    shelf.send(of_other_account(misbehave("slow", 1))).await;
    assert!(shelf.printed.contains("straggling"));
    for line in &shelf.cloudwatch.state().lines {
        assert_eq!(
            [&line.access_key, &line.group, &line.stream],
            ["OTHERKEY", "other-logs", "123456789012-us-east-1"]
        );
    }
    let text = shelf.cloudwatch.take_text();
    assert!(
        text.contains("working on slow") && !text.contains("straggl") && !text.contains("anonymous"),
        "{text}"
    );
}

#[tokio::test]
async fn a_task_that_the_handler_spawns_logs_to_its_stream() {
    let mut shelf = Shelf::start().await;
    shelf.send(misbehave("spawn", 1)).await;
    assert!(shelf.cloudwatch.take_text().contains("from a task"));
}

#[tokio::test]
async fn many_lines_arrive_in_order_and_a_long_one_in_numbered_parts() {
    let mut shelf = Shelf::start().await;
    shelf.send(misbehave("many-lines", 10_500)).await;
    let text = shelf.cloudwatch.take_text();
    assert!(
        text.lines().filter_map(|line| line.split_once(": line ")?.1.parse::<usize>().ok()).eq(0..10_500)
    );

    shelf.send(misbehave("long-line", 150_000)).await;
    let text = shelf.cloudwatch.take_text();
    let parts: Vec<_> = text.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] ")).collect();
    assert!(parts.iter().enumerate().all(|(index, (number, _))| *number == format!("{}/3", index + 1)));
    assert!(
        parts.iter().map(|(_, part)| *part).collect::<String>()
            == format!("INFO misbehaving_shelf: {}", "é\"".repeat(150_000))
    );
}

#[tokio::test]
async fn past_the_buffers_limit_a_line_says_what_was_dropped() {
    let mut shelf = Shelf::start().await;
    shelf.send(misbehave("flood", 1200)).await;
    let text = shelf.cloudwatch.take_text();
    // A busy machine may not send them all in time, and then says so too.
    let unsent = text
        .lines()
        .find_map(|line| line.strip_prefix("WARN cfn_handler: dropped ")?.split_once(" lines, since"));
    let kept = text.len() + 10_000 * unsent.map_or(0, |(count, _)| count.parse::<usize>().unwrap());
    assert!(kept > 8 << 20, "only {kept} bytes were kept");
    assert!(text.contains("bytes of 154 lines, past the limit") && text.contains("after the flood"));
}

#[tokio::test]
async fn a_slow_cloudwatch_still_gets_the_cause_of_a_failure() {
    let mut shelf = Shelf::start().await;
    shelf.send(sample("create")).await;
    shelf.cloudwatch.state().slowness = Duration::from_millis(250);
    shelf.send(misbehave("flood", 937)).await;
    let text = shelf.cloudwatch.take_text();
    let last: Vec<_> = text.lines().rev().take(2).collect();
    assert!(last[0].contains("too slow") && last[1].ends_with("after the flood"), "{:.200}", last[0]);
}

const THROTTLE: Fault = Fault::Refuse(400, "ThrottlingException");
const ALWAYS: usize = usize::MAX;
/// More than the tail of a log, and less than a full batch.
const LARGE: usize = 100_000;
/// The lines of a flood that needs two batches before its tail.
const LONG_FLOOD: usize = 130;
/// The lines of a flood that fits in a single call.
const SHORT_FLOOD: usize = 20;

/// A fault for the next `times` calls of PutLogEvents that have at least `min_bytes`.
fn on_puts(fault: Fault, min_bytes: usize, times: usize) -> Spell {
    Spell { fault, operation: "PutLogEvents", min_bytes, times }
}

/// What CloudWatch has after a CREATE that logs lines of 10 KB and then fails.
struct Flood {
    lines: Vec<String>,
    /// How long the handler took, by the last metric that says so.
    handler_ms: f64,
    /// The number of calls of PutLogEvents.
    puts: usize,
    /// The calls of PutMetricData that reported `LogDeliveryFailure`.
    failure_metrics: Vec<BTreeMap<String, String>>,
}

impl Flood {
    /// Runs a flood after an earlier invocation has made the stream, and has it all sent at the end.
    async fn warm(lines: usize, spells: Vec<Spell>) -> Self {
        // On a busy machine the handler may be so slow that sending begins while it runs. That is another case.
        const BEFORE_FIRST_BATCH_MS: f64 = 200.0;
        for _ in 0..20 {
            let mut shelf = Shelf::start().await;
            shelf.send(sample("create")).await;
            shelf.cloudwatch.take_text();
            shelf.cloudwatch.state().calls.clear();
            let flood = Self::run(shelf, lines, spells.clone()).await;
            if flood.handler_ms < BEFORE_FIRST_BATCH_MS {
                return flood;
            }
        }
        panic!("the machine is too busy to log a flood in one go");
    }

    async fn run(mut shelf: Shelf, lines: usize, spells: Vec<Spell>) -> Self {
        shelf.cloudwatch.state().spells = spells;
        assert_failed(&shelf.send(misbehave("flood", lines)).await, "InternalFailure", "after the flood");
        let lines = shelf.cloudwatch.take_text().lines().map(String::from).collect();
        let state = shelf.cloudwatch.state();
        let is_failure = |form: &&BTreeMap<_, _>| form.values().any(|value| value == "LogDeliveryFailure");
        let failure_metrics = state.metrics.iter().filter(is_failure).cloned().collect();
        let duration = state.metrics.iter().rev().find_map(|form| form.get("MetricData.member.2.Value"));
        let handler_ms = duration.map_or(0.0, |millis| millis.parse().unwrap());
        Self { lines, handler_ms, puts: state.count("PutLogEvents"), failure_metrics }
    }

    /// The lines that follow the outcome, which must be there.
    #[track_caller]
    fn notices(&self) -> &[String] {
        let outcome = self.lines.iter().rposition(|line| line.ends_with("after the flood"));
        &self.lines[outcome.expect("the outcome is missing") + 1..]
    }

    /// Asserts that each line of the flood, and the two before it, has arrived or is counted in a notice.
    #[track_caller]
    fn assert_accounts_for(&self, flood_lines: usize) {
        let count = |notice: &String| {
            let rest = notice.strip_prefix("WARN cfn_handler: dropped ").unwrap();
            rest.split_once(" lines, since").unwrap().0.parse::<usize>().unwrap()
        };
        let dropped: usize = self.notices().iter().map(count).sum();
        let before_the_outcome = self.lines.len() - self.notices().len() - 1;
        assert_eq!(before_the_outcome + dropped, flood_lines + 2, "{:?}", self.notices());
        assert_eq!(self.failure_metrics.len(), usize::from(dropped > 0));
    }
}

#[tokio::test]
async fn a_log_that_fits_in_one_batch_takes_one_call() {
    let flood = Flood::warm(SHORT_FLOOD, vec![]).await;
    flood.assert_accounts_for(SHORT_FLOOD);
    assert_eq!(flood.puts, 1);
}

#[tokio::test]
async fn errors_that_pass_cost_no_line() {
    let faults = [THROTTLE, Fault::Refuse(503, "ServiceUnavailableException")];
    for (fault, lines) in faults.into_iter().zip([1, SHORT_FLOOD]) {
        let flood = Flood::warm(lines, vec![on_puts(fault, 0, 4)]).await;
        flood.assert_accounts_for(lines);
        assert_eq!(flood.notices(), [""; 0]);
        assert_eq!(flood.puts, 5);
    }
}

#[tokio::test]
async fn the_outcome_arrives_when_every_large_batch_is_throttled() {
    for lines in [SHORT_FLOOD, LONG_FLOOD] {
        let flood = Flood::warm(lines, vec![on_puts(THROTTLE, LARGE, ALWAYS)]).await;
        flood.assert_accounts_for(lines);
        assert!(!flood.notices().is_empty());
    }
}

#[tokio::test]
async fn the_outcome_arrives_when_the_first_batch_hangs() {
    for lines in [SHORT_FLOOD, LONG_FLOOD] {
        let flood = Flood::warm(lines, vec![on_puts(Fault::Hang, LARGE, 1)]).await;
        flood.assert_accounts_for(lines);
        assert!(flood.notices()[0].contains("since CloudWatch was too slow"), "{:?}", flood.notices());
    }
}

#[tokio::test]
async fn a_batch_that_is_refused_for_good_does_not_stop_the_next() {
    let refusal = Fault::Refuse(400, "InvalidParameterException");
    let flood = Flood::warm(LONG_FLOOD, vec![on_puts(refusal, LARGE, 1)]).await;
    flood.assert_accounts_for(LONG_FLOOD);
    let notice = "dropped 106 lines, since CloudWatch refused them with InvalidParameterException";
    assert_eq!(flood.notices(), [format!("WARN cfn_handler: {notice}")]);
    assert_eq!(flood.puts, 3);
}

#[tokio::test]
async fn an_outcome_whose_call_hangs_is_sent_once_more() {
    let flood = Flood::warm(1, vec![on_puts(Fault::Hang, 0, 1)]).await;
    flood.assert_accounts_for(1);
    assert_eq!(flood.puts, 2);

    let flood = Flood::warm(1, vec![on_puts(Fault::Hang, 0, ALWAYS)]).await;
    assert_eq!(flood.puts, 2);
    assert_eq!(flood.failure_metrics.len(), 1);
}

#[tokio::test]
async fn creating_the_stream_outlasts_the_time_for_the_earlier_lines() {
    let shelf = Shelf::start().await;
    let spells = vec![
        Spell { fault: THROTTLE, operation: "CreateLogStream", min_bytes: 0, times: 1 },
        Spell { fault: Fault::Hang, operation: "CreateLogGroup", min_bytes: 0, times: 1 },
    ];
    let flood = Flood::run(shelf, SHORT_FLOOD, spells).await;
    flood.assert_accounts_for(SHORT_FLOOD);
    // One put found the stream missing. The other is the tail, which did not have to find that out again.
    assert_eq!(flood.puts, 2);
}

#[tokio::test]
async fn a_slow_first_write_does_not_hold_up_the_making_of_the_stream() {
    let lag = Fault::Lag(Duration::from_millis(800));
    let flood = Flood::run(Shelf::start().await, 1, vec![on_puts(lag, 0, 1)]).await;
    flood.assert_accounts_for(1);

    // No put ever answers here, so delivery must make the stream without hearing that it is missing.
    let mut shelf = Shelf::start().await;
    shelf.cloudwatch.state().spells = vec![on_puts(Fault::Hang, 0, ALWAYS)];
    shelf.send(sample("create")).await;
    assert_eq!(shelf.cloudwatch.state().count("CreateLogGroup"), 1);
}

#[tokio::test]
async fn the_metric_for_a_lost_log_is_tried_again() {
    let throttled = Spell { fault: THROTTLE, operation: "PutMetricData", min_bytes: 0, times: 2 };
    let denied = on_puts(Fault::Refuse(400, "AccessDeniedException"), 0, ALWAYS);
    assert_eq!(Flood::warm(1, vec![denied, throttled]).await.failure_metrics.len(), 1);
}

#[tokio::test]
async fn the_outcome_is_sent_even_if_no_answer_comes_in_time() {
    let flood = Flood::warm(LONG_FLOOD, vec![on_puts(Fault::Lag(MINUTE), 0, ALWAYS)]).await;
    assert!(flood.notices()[0].contains("too slow"), "{:?}", flood.notices());
}

#[tokio::test]
async fn a_log_that_is_denied_is_counted_in_a_metric_and_not_tried_again() {
    let denial = Fault::Refuse(400, "AccessDeniedException");
    let flood = Flood::warm(1, vec![on_puts(denial, 0, ALWAYS)]).await;
    assert_eq!(flood.puts, 1);
    let [metric] = &flood.failure_metrics[..] else { panic!("{:?}", flood.failure_metrics) };
    let field = |name: &str| metric[&format!("MetricData.member.1.{name}")].as_str();
    assert_eq!(metric["Namespace"], "AWS/CloudFormation/Example/Storage/Shelf");
    assert_eq!(
        ["MetricName", "Value", "Dimensions.member.1.Value", "Dimensions.member.2.Value"].map(field),
        ["LogDeliveryFailure", "1", "CREATE", "Example::Storage::Shelf"]
    );
}

#[tokio::test]
async fn a_cloudwatch_that_fails_or_hangs_changes_no_outcome() {
    let mut shelf = Shelf::start().await;
    let faults = [
        Fault::Refuse(500, "ServiceUnavailableException"),
        Fault::Refuse(400, "ThrottlingException"),
        Fault::Refuse(400, "AccessDeniedException"),
        Fault::Hang,
    ];
    for fault in faults {
        shelf.cloudwatch.state().fault = Some(fault);
        assert_eq!(shelf.send(sample("create")).await["status"], "SUCCESS", "{fault:?}");
        assert!(
            shelf.printed.contains("Logs were not delivered")
                && shelf.printed.contains("Metrics were not delivered"),
            "{}",
            shelf.printed
        );
    }
    shelf.cloudwatch.state().fault = None;
    shelf.send(misbehave("recovered", 1)).await;
    let text = shelf.cloudwatch.take_text();
    assert!(text.contains("recovered") && !text.contains("pantry"), "{text}");
}

#[tokio::test]
async fn rust_log_sets_the_level() {
    for (level, has_info, has_debug) in [("", true, false), ("debug", true, true), ("warn", false, false)] {
        let mut shelf = Shelf::start_with(&[("RUST_LOG", level)], MINUTE).await;
        shelf.send(misbehave("verbose", 1)).await;
        let text = shelf.cloudwatch.take_text();
        assert_eq!(
            (text.contains("working on"), text.contains("a detail")),
            (has_info, has_debug),
            "{level}"
        );
    }
}

#[tokio::test]
async fn an_authors_subscriber_delivers_with_our_layer_and_is_told_if_it_lacks_it() {
    for (subscriber, expected) in
        [("with-layer", "working on pantry"), ("bare", "lacks cfn_handler::LogLayer")]
    {
        let mut shelf = Shelf::start_with(&[("OWN_SUBSCRIBER", subscriber)], MINUTE).await;
        shelf.send(sample("create")).await;
        assert!(shelf.cloudwatch.take_text().contains(expected), "{subscriber}");
    }
}

#[tokio::test]
async fn an_update_logs_its_paths_and_only_on_request_its_values() {
    let mut request = sample("update");
    let tags = json!([{ "Key": "a", "Value": "1" }, { "Key": "b", "Value": "2" }]);
    request["requestData"]["previousResourceProperties"]["Tags"] = json!([tags[1], tags[0]]);
    request["requestData"]["resourceProperties"]["Tags"] = tags;
    request["requestData"]["resourceProperties"]["Passphrase"] = "another-passphrase".into();
    let paths = ["changes /Capacity", "changes /Locked", "removes /MaxLoadKg", "changes /Passphrase"];
    let values = [
        "changes /Capacity: 12 -> 20",
        "changes /Locked: true -> false",
        "changes /MaxLoadKg: 40.5 -> (absent)",
        r#"changes /Passphrase: "****" -> "****""#,
    ];
    for (env, expected) in [(&[][..], paths), (&[("LOG_VALUES", "1")], values)] {
        let mut shelf = Shelf::start_with(env, MINUTE).await;
        shelf.send(request.clone()).await;
        let text = shelf.cloudwatch.take_text();
        let changes: Vec<_> = text
            .lines()
            .filter_map(|line| line.split_once("UPDATE "))
            .map(|(_, rest)| rest)
            .filter(|rest| rest.contains('/'))
            .collect();
        assert_eq!(changes, expected);
    }
}

#[tokio::test]
async fn no_secret_is_shown_even_at_trace() {
    let mut shelf = Shelf::start_with(&[("RUST_LOG", "trace")], MINUTE).await;
    for (name, code) in [("leak", "InternalFailure"), ("panic", "InternalFailure"), ("sdk", "NotFound")] {
        let mut request = create_with(json!({ "Name": name, "Passphrase": "a \"quoted\"\nfake-passphrase" }));
        request["requestData"]["typeConfiguration"] = json!({ "ApiKey": "fake-api-key" });
        let response = shelf.send(request).await;
        assert_failed(&response, code, "");
        let delivered = shelf.cloudwatch.take_text();
        let printed = &shelf.printed;
        assert!(delivered.contains("working on"));
        for secret in ["fake-", "FAKE", "quoted", "signed-secret"] {
            assert!(
                !format!("{response}{delivered}{printed}").contains(secret),
                "{secret} in {response}{delivered}{printed}"
            );
        }
    }
}
