//! Answers from another thread when the work blocks its own, which the guard cannot interrupt.
//!
//! While a request is served there is always a plan: what to answer, and when, if nothing more is heard. The work
//! replaces it as it goes. Once a plan is carried out the process ends, since nothing else can stop blocked work.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use lambda_runtime_api_client::{BoxError, PooledClient, build_request};
use serde_json::json;
use tokio::time::Instant;

use super::invocation::LambdaCall;
use super::logs;
use super::protocol::Response;

/// The most that the guard may be late before its thread counts as blocked.
const LONGEST_GRACE: Duration = Duration::from_millis(500);

static WATCH: Mutex<Watch> = Mutex::new(Watch { plan: None, next_look: None, has_taken_over: false });
/// Wakes the watchdog for a plan that is due before its next look.
static SOONER: Condvar = Condvar::new();

thread_local! {
    static IS_WATCHDOG: Cell<bool> = const { Cell::new(false) };
}

struct Watch {
    plan: Option<Plan>,
    /// When the watchdog wakes up by itself. Most plans are due later, so making them costs no system call.
    next_look: Option<Instant>,
    has_taken_over: bool,
}

struct Plan {
    due: Instant,
    request_id: String,
    last_words: BoxFuture<'static, Response>,
}

fn watch() -> MutexGuard<'static, Watch> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the thread. Until then no plan is carried out.
pub(super) fn start() {
    let keep_watch = || {
        IS_WATCHDOG.set(true);
        carry_out(wait_for_due_plan())
    };
    if let Err(error) = std::thread::Builder::new().name("cfn-watchdog".into()).spawn(keep_watch) {
        tracing::warn!("A handler that blocks its thread will get no answer: {error}");
    }
}

/// When work that the guard should end at `cutoff` counts as blocked.
pub(super) fn after_grace(call: &LambdaCall, cutoff: Instant) -> Instant {
    let cutoff = cutoff.max(Instant::now());
    cutoff + LONGEST_GRACE.min(call.deadline.saturating_duration_since(cutoff) / 3)
}

/// Has Lambda get the response of `last_words` at `due`, unless the plan is replaced or dropped before.
pub(super) fn plan(call: &LambdaCall, due: Instant, last_words: BoxFuture<'static, Response>) {
    replace(Some(Plan { due, request_id: call.request_id.clone(), last_words }));
}

/// Drops the plan, since Lambda has its answer.
pub(super) fn stand_down() {
    replace(None);
}

/// Never returns if the work has come back too late, so that it neither does nor logs anything more.
pub(crate) fn halt_if_taken_over() {
    drop(watch_unless_taken_over());
}

fn watch_unless_taken_over() -> MutexGuard<'static, Watch> {
    let watch = watch();
    if !watch.has_taken_over {
        return watch;
    }
    drop(watch);
    // The request is being answered, and the process is about to end.
    loop {
        std::thread::park();
    }
}

fn replace(plan: Option<Plan>) {
    // Last words run the same code as any answer, and need no plan of their own.
    if IS_WATCHDOG.get() {
        return;
    }
    let mut watch = watch_unless_taken_over();
    if let Some(Plan { due, .. }) = plan
        && watch.next_look.is_none_or(|next_look| due < next_look)
    {
        watch.next_look = Some(due);
        SOONER.notify_one();
    }
    watch.plan = plan;
}

fn wait_for_due_plan() -> Plan {
    let mut watch = watch();
    loop {
        let now = Instant::now();
        if let Some(plan) = watch.plan.take_if(|plan| plan.due <= now) {
            watch.has_taken_over = true;
            return plan;
        }
        if watch.next_look.is_some_and(|next_look| next_look <= now) {
            watch.next_look = watch.plan.as_ref().map(|plan| plan.due);
        }
        let pause = watch.next_look.map_or(Duration::MAX, |next_look| next_look - now);
        (watch, _) = SOONER.wait_timeout(watch, pause).unwrap_or_else(PoisonError::into_inner);
    }
}

fn carry_out(plan: Plan) -> ! {
    logs::avoid_standard_output();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    // The runtime is only borrowed, since dropping it would delay the exit.
    let is_answered = runtime.as_ref().is_ok_and(|runtime| runtime.block_on(answer(plan)).is_ok());
    std::process::exit(if is_answered { 0 } else { 1 })
}

async fn answer(Plan { request_id, last_words, .. }: Plan) -> Result<(), BoxError> {
    let (ending, body) = match last_words.await.body {
        Ok(json) => ("response", json.to_string()),
        Err(error) => ("error", json!(error).to_string()),
    };
    let path = format!("/2018-06-01/runtime/invocation/{request_id}/{ending}");
    let request = build_request().method("POST").uri(path).body(body.into())?;
    PooledClient::builder().build().call(request).await?;
    Ok(())
}
