//! What reaches CloudWatch while a handler runs. The handler blocks until the test has seen what it waits for.

use std::time::Duration;

use cfn_local::{Fault as HostFault, Invocation};
use tempfile::TempDir;

use crate::cloudwatch::{CloudWatch, Fault, Spell, State};
use crate::process::{Shelf, misbehave};

/// What the handler that is named `wait` logs, in order.
const LINES: [&str; 4] =
    ["CREATE Example::Storage::Shelf", "working on wait", "done waiting", "CREATE succeeded"];

struct HeldShelf {
    shelf: Shelf,
    /// The handler waits for as long as this exists.
    hold: TempDir,
}

impl HeldShelf {
    async fn start(level: &str) -> Self {
        let hold = tempfile::tempdir().unwrap();
        let env = [("HOLD_FILE", hold.path().to_str().unwrap()), ("RUST_LOG", level)];
        Self { shelf: Shelf::start_with(&env, Duration::from_secs(120)).await, hold }
    }

    /// Runs the handler with this name, and lets it go on once `meanwhile` is done.
    async fn run(&self, name: &str, meanwhile: impl AsyncFnOnce(&CloudWatch)) -> Invocation {
        let invocation = self.shelf.handler.invoke(misbehave(name, 1).to_string().into());
        let release = async {
            meanwhile(&self.shelf.cloudwatch).await;
            std::fs::remove_dir(self.hold.path()).unwrap();
        };
        tokio::join!(invocation, release).0
    }

    /// For each of [`LINES`], how often it has arrived.
    fn counts(&self) -> [usize; 4] {
        let text = self.shelf.cloudwatch.take_text();
        LINES.map(|line| text.matches(line).count())
    }
}

async fn until(cloudwatch: &CloudWatch, condition: impl Fn(&State) -> bool) {
    let poll = async {
        while !condition(&cloudwatch.state()) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(50), poll).await.expect("it did not happen during the call");
}

fn has_the_handlers_line(state: &State) -> bool {
    state.lines.iter().any(|line| line.text.contains("working on"))
}

#[tokio::test]
async fn after_a_slow_handler_one_round_trip_is_left_even_for_a_new_group() {
    let held = HeldShelf::start("").await;
    held.run("wait", async |cloudwatch| {
        until(cloudwatch, |state| has_the_handlers_line(state) && state.connections == 2).await;
        cloudwatch.state().calls.clear();
    })
    .await;
    assert_eq!(held.counts(), [1; 4]);
    let state = held.shelf.cloudwatch.state();
    assert_eq!(state.count("CreateLogStream") + state.count("CreateLogGroup"), 0);
    assert_eq!(state.count("PutMetricData"), 1);
}

#[tokio::test]
async fn the_stream_is_made_before_there_is_a_line_to_write() {
    let held = HeldShelf::start("warn").await;
    held.run("wait", async |cloudwatch| until(cloudwatch, |state| state.count("CreateLogStream") == 2).await)
        .await;
    assert_eq!(held.shelf.cloudwatch.state().count("PutLogEvents"), 0);
}

#[tokio::test]
async fn a_crash_does_not_lose_the_lines_before_it() {
    let held = HeldShelf::start("").await;
    let invocation =
        held.run("crash", async |cloudwatch| until(cloudwatch, has_the_handlers_line).await).await;
    assert!(matches!(invocation.response, Err(HostFault::Exited(_))));
    assert!(held.shelf.cloudwatch.take_text().contains("working on crash"));
}

#[tokio::test]
async fn an_early_batch_that_is_refused_hangs_or_lags_arrives_once() {
    let faults =
        [Fault::Refuse(400, "AccessDeniedException"), Fault::Hang, Fault::Lag(Duration::from_millis(200))];
    for fault in faults {
        let held = HeldShelf::start("").await;
        let spell = Spell { fault, operation: "PutLogEvents", min_bytes: 0, times: 1 };
        held.shelf.cloudwatch.state().spells.push(spell);
        let invocation = held
            .run("wait", async |cloudwatch| until(cloudwatch, |state| state.count("PutLogEvents") > 0).await)
            .await;
        assert_eq!(held.counts(), [1; 4], "{fault:?}\n{}", invocation.log);
        assert!(!invocation.log.contains("not delivered"), "{}", invocation.log);
    }
}

#[tokio::test]
async fn a_connection_that_the_server_has_closed_meanwhile_costs_no_metric() {
    let held = HeldShelf::start("").await;
    held.run("wait", async |cloudwatch| {
        until(cloudwatch, |state| has_the_handlers_line(state) && state.connections == 2).await;
        // The answer to the batch must be out before its connection is closed.
        tokio::time::sleep(Duration::from_millis(100)).await;
        cloudwatch.hang_up().await;
        tokio::time::sleep(Duration::from_millis(100)).await;
    })
    .await;
    assert_eq!(held.shelf.cloudwatch.state().metrics.len(), 1);
}

#[tokio::test]
async fn what_the_sdk_logs_of_delivery_is_not_delivered() {
    let held = HeldShelf::start("debug").await;
    let invocation =
        held.run("wait", async |cloudwatch| until(cloudwatch, has_the_handlers_line).await).await;
    assert!(invocation.log.contains("aws_smithy"));
    assert!(!held.shelf.cloudwatch.take_text().contains("aws_smithy"));
}
