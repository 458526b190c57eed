//! Named steps: what is kept, what is tried again, and when an answer names the resource.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cfn_handler::{Backoff, CreateRequest, DeleteRequest, Error, ErrorCode, ProgressEvent, ReadRequest};
use cfn_handler::{Result, ResultExt, Router, UpdateRequest};
use cfn_local::contract::{Suite, checks_and_rules};
use cfn_local::{Handler, ResourceType};
use cfn_tests::shelf::{Identifier, ResourceModel};
use serde_json::{Value, json};

use crate::{answer, assert_failed, called_back, follow, sample};

type Answer = Result<ProgressEvent<ResourceModel>>;

const MINUTE: Backoff = Backoff::for_at_most(Duration::from_secs(60));

/// A service that notes each call, and fails the next ones as planned.
#[derive(Clone, Default)]
struct Workshop(Arc<Mutex<Books>>);

#[derive(Default)]
struct Books {
    calls: Vec<&'static str>,
    faults: VecDeque<(&'static str, Error)>,
    has_shelf: bool,
}

impl Workshop {
    fn plan(&self, call: &'static str, times: usize, fault: impl Fn() -> Error) {
        self.0.lock().unwrap().faults.extend((0..times).map(|_| (call, fault())));
    }

    /// Returns how often this call has been made.
    async fn call(&self, call: &'static str) -> Result<usize> {
        let mut books = self.0.lock().unwrap();
        books.calls.push(call);
        match books.faults.pop_front_if(|(planned, _)| *planned == call) {
            Some((_, fault)) => Err(fault),
            None => Ok(books.calls.iter().filter(|made| **made == call).count()),
        }
    }

    async fn has_shelf(&self) -> Result<bool> {
        self.call("look").await?;
        Ok(self.0.lock().unwrap().has_shelf)
    }

    async fn make_shelf(&self) -> Result<()> {
        self.call("make").await?;
        let was_there = std::mem::replace(&mut self.0.lock().unwrap().has_shelf, true);
        if was_there { Err(Error::already_exists("taken")) } else { Ok(()) }
    }

    fn calls(&self) -> String {
        self.0.lock().unwrap().calls.join(" ")
    }

    fn router<F>(
        &self,
        create: impl Fn(Self, CreateRequest<ResourceModel>) -> F + Send + Sync + 'static,
    ) -> Router<ResourceModel>
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let workshop = self.clone();
        Router::new().create(move |request| create(workshop.clone(), request))
    }
}

fn pantry() -> Identifier {
    Identifier { name: "pantry".into() }
}

fn throttled(seconds: u64) -> Error {
    Error::new(ErrorCode::Throttling, "slow down").with_retry_after(Duration::from_secs(seconds))
}

fn column(responses: &[Value], pointer: &str) -> Value {
    responses.iter().map(|response| response.pointer(pointer).cloned()).collect()
}

/// The user names the shelf, and it must dry before it is painted.
async fn build(workshop: Workshop, request: CreateRequest<ResourceModel>) -> Answer {
    let identifier = Identifier { name: request.desired().name()?.clone() };
    let mut steps = request.steps();
    steps.create_named("make", identifier, || workshop.has_shelf(), || workshop.make_shelf()).await?;
    let boards = steps.once("count", async || Ok(workshop.call("count").await? + 6)).await?;
    steps.until("dry", MINUTE, async || Ok(workshop.call("dry").await? >= 3)).await?;
    let coats = steps
        .wait_for("paint", MINUTE, async || Ok(Some(workshop.call("paint").await?).filter(|n| *n > 1)))
        .await?;
    let arn = Some(format!("{boards} boards, {coats} coats"));
    Ok(ProgressEvent::success(ResourceModel { arn, ..request.into_desired() }))
}

#[tokio::test]
async fn each_step_runs_once_and_each_wait_backs_off_by_itself() {
    let workshop = Workshop::default();
    let responses = follow(&workshop.router(build), sample("create")).await;
    assert_eq!(workshop.calls(), "look make count dry dry dry paint paint");
    assert_eq!(column(&responses, "/callbackDelaySeconds"), json!([0, 1, 2, 1, null]));
    assert_eq!(column(&responses, "/resourceModel/Name"), json!(vec!["pantry"; 5]));
    assert_eq!(responses[3]["resourceModel"]["Passphrase"], "fake-passphrase");
    assert_eq!(responses[4]["resourceModel"]["Arn"], "7 boards, 2 coats");
}

#[tokio::test]
async fn a_wait_that_never_ends_names_its_step_and_the_resource() {
    let router = Workshop::default().router(async |_, request| {
        let mut steps = request.steps();
        steps.identify(pantry());
        steps.until("dry", MINUTE, async || Ok(false)).await?;
        unreachable!()
    });
    let last = follow(&router, sample("create")).await.pop().unwrap();
    assert_failed(&last, "NotStabilized", "The step `dry` was not ready after 60 s and 7 checks");
    assert_eq!(last["resourceModel"], json!({ "Name": "pantry" }));
}

#[tokio::test]
async fn passing_faults_become_callbacks_with_the_delay_that_they_carry() {
    let workshop = Workshop::default();
    workshop.plan("count", 1, || Error::new(ErrorCode::ServiceInternalError, "oops"));
    workshop.plan("count", 1, || throttled(40));
    workshop.plan("dry", 1, || throttled(0));
    let responses = follow(&workshop.router(build), sample("create")).await;
    assert_eq!(column(&responses, "/callbackDelaySeconds"), json!([0, 1, 40, 1, 1, 1, null]));
    assert_eq!(responses[2]["message"], "The step `count` is tried again: slow down");
    assert_eq!(responses[6]["status"], "SUCCESS");
}

#[tokio::test]
async fn faults_that_do_not_pass_end_with_their_own_code() {
    let cases: [(fn() -> Error, _, _); 3] = [
        (|| throttled(0), "Throttling", "The step `count` was given up after 300 s, at try 15: slow down"),
        (|| throttled(u64::MAX), "Throttling", "at try 1, with a delay of"),
        (|| Error::invalid_request("no"), "InvalidRequest", "The step `count` failed: no"),
    ];
    for (fault, code, reason) in cases {
        let workshop = Workshop::default();
        workshop.plan("count", 40, fault);
        let last = follow(&workshop.router(build), sample("create")).await.pop().unwrap();
        assert_failed(&last, code, reason);
        assert_eq!(last["resourceModel"], json!({ "Name": "pantry" }));
    }
}

#[tokio::test(start_paused = true)]
async fn no_answer_names_a_resource_that_is_somebody_elses() {
    let workshop = Workshop::default();
    workshop.0.lock().unwrap().has_shelf = true;
    workshop.plan("look", 2, || throttled(40));
    let responses = follow(&workshop.router(build), sample("create")).await;
    assert_eq!(column(&responses, "/resourceModel/Name"), json!([null, null, null]));
    assert_failed(&responses[2], "AlreadyExists", "Example::Storage::Shelf pantry already exists");
    assert_eq!(workshop.calls(), "look look look");
}

#[tokio::test]
async fn a_name_that_is_held_by_something_unseen_is_no_success() {
    let workshop = Workshop::default();
    workshop.plan("make", 40, || Error::already_exists("taken"));
    let last = follow(&workshop.router(build), sample("create")).await.pop().unwrap();
    assert_failed(&last, "ResourceConflict", "The name is taken, but the resource is not found: taken");
}

#[tokio::test(start_paused = true)]
async fn a_short_delay_before_the_identifier_is_waited_out_in_the_call() {
    let workshop = Workshop::default();
    workshop.plan("look", 2, || throttled(3));
    let started = tokio::time::Instant::now();
    let first = answer(&workshop.router(build), sample("create")).await;
    assert_eq!(first["resourceModel"]["Name"], "pantry");
    assert_eq!(
        started.elapsed(),
        Duration::from_secs(6),
        "the clock is paused, so this is what was asked for"
    );
}

#[tokio::test]
async fn the_suite_accepts_a_create_that_checks_the_name_first() {
    let workshop = Workshop::default();
    let for_read = workshop.clone();
    let for_delete = workshop.clone();
    let router = workshop
        .router(build)
        .read(move |request: ReadRequest<ResourceModel>| {
            let model = for_read.0.lock().unwrap().has_shelf.then(|| request.model().clone());
            async { model.map(ProgressEvent::success).ok_or(Error::not_found("gone")) }
        })
        .delete(move |_: DeleteRequest<ResourceModel>| {
            for_delete.0.lock().unwrap().has_shelf = false;
            async { Ok(ProgressEvent::success(())) }
        });
    let resource =
        ResourceType::load("example-storage-shelf.json", Handler::function(router.into_fn())).unwrap();
    let mut suite = Suite::new(&resource).inputs("inputs").max_delay(Duration::ZERO);
    for (name, _) in checks_and_rules() {
        if !["create_repeated", "create_create", "identifier_returned"].contains(&name) {
            suite = suite.skip(name);
        }
    }
    let report = suite.run().await.unwrap();
    assert!(report.to_string().contains("3 passed, 0 failed"), "{report}");
    assert!(workshop.calls().contains("look look make count dry paint make look"), "{}", workshop.calls());
}

#[tokio::test]
async fn every_ending_after_identify_has_the_identifier() {
    let router = Workshop::default().router(async |_, request| {
        request.steps().identify(Identifier { name: "given".into() });
        match request.desired().capacity {
            Some(1) => panic!("dropped"),
            Some(2) => Err(Error::invalid_request("outside any step")),
            Some(3) => Ok(ProgressEvent::success(request.into_desired())),
            _ => Ok(ProgressEvent::success(ResourceModel::default())),
        }
    });
    for (capacity, status) in [(1, "FAILED"), (2, "FAILED"), (3, "FAILED"), (4, "SUCCESS")] {
        let response = answer(&router, crate::create_with(json!({ "Capacity": capacity }))).await;
        assert_eq!(response["status"], status);
        assert_eq!(response["resourceModel"], json!({ "Name": "given" }));
    }
}

#[tokio::test(start_paused = true)]
async fn steps_yield_before_the_time_runs_out() {
    let workshop = Workshop::default();
    let router = workshop.router(async |workshop, request| {
        let mut steps = request.steps();
        steps.identify(pantry());
        for name in ["saw", "sand", "glue", "hang"] {
            let work = async || {
                let hangs = workshop.call(name).await? == 1 && name == "hang";
                tokio::time::sleep(Duration::from_secs(if hangs { 600 } else { 20 })).await;
                Ok(())
            };
            steps.once(name, work).await?;
        }
        Ok(ProgressEvent::success(request.into_desired()))
    });
    let responses = follow(&router, sample("create")).await;
    assert_eq!(workshop.calls(), "saw sand glue hang hang");
    let hung = "The step `hang` is tried again: It was still running at the end of the call";
    assert_eq!(column(&responses, "/message"), json!(["The step `glue` is next", hung, null]));
}

#[tokio::test]
async fn a_pause_holds_even_if_its_error_is_dropped_or_wrapped() {
    let workshop = Workshop::default();
    let router = workshop.router(async |workshop, request| {
        let mut steps = request.steps();
        let waited = steps.until("dry", MINUTE, async || Ok(false)).await;
        assert!(waited.unwrap_err().is_pause());
        steps.once("paint", || workshop.call("paint")).await.or_fail(ErrorCode::NotFound, "wrapped")?;
        unreachable!()
    });
    assert_eq!(answer(&router, sample("create")).await["message"], "Waiting in the step `dry`");
    assert_eq!(workshop.calls(), "");
}

#[tokio::test]
async fn two_steps_of_one_name_are_the_handlers_bug() {
    let router = Workshop::default().router(async |workshop, request| {
        let mut steps = request.steps();
        loop {
            steps.once("nail", || workshop.call("nail")).await?;
        }
    });
    assert_failed(&answer(&router, sample("create")).await, "InternalFailure", "Two steps are named `nail`");
}

#[tokio::test]
async fn update_and_delete_keep_their_models_through_their_steps() {
    let router = Router::new()
        .update(async |request: UpdateRequest<ResourceModel>| {
            request.steps().until("moved", MINUTE, async || Ok(request.attempt() > 1)).await?;
            Ok(ProgressEvent::success(request.into_desired()))
        })
        .delete(async |request: DeleteRequest<ResourceModel>| {
            request.steps().until("gone", MINUTE, async || Ok(request.attempt() > 1)).await?;
            Ok(ProgressEvent::success(()))
        });
    for action in ["update", "delete"] {
        let responses = follow(&router, sample(action)).await;
        assert_eq!(column(&responses, "/status"), json!(["IN_PROGRESS", "SUCCESS"]));
        assert_eq!(responses[0]["resourceModel"]["Name"], "pantry");
    }
}

#[tokio::test]
async fn steps_and_a_state_of_ones_own_carry_each_other_along() {
    let router = Router::new().create(async |request: CreateRequest<ResourceModel, u8>| {
        let mut steps = request.steps();
        let first = steps.once("first", async || Ok(request.attempt())).await?;
        let Some(state) = request.state() else {
            return Ok(ProgressEvent::in_progress(request.desired().clone(), 9));
        };
        steps.until("later", MINUTE, async || Ok(request.attempt() > 2)).await?;
        Err(Error::internal(format!("{first} and {state}")))
    });
    let responses = follow(&router, sample("create")).await;
    assert_eq!(responses[1]["resourceModel"]["Name"], "pantry", "the first answer has named it already");
    assert_failed(&responses[2], "InternalFailure", "1 and 9");
}

/// The request that follows the stored answer.
fn in_flight() -> Value {
    let stored = serde_json::from_str(include_str!("../../stored/callback-steps-v1.json")).unwrap();
    called_back(sample("create"), &stored)
}

#[tokio::test]
async fn stored_steps_of_version_1_open_in_a_release_that_adds_and_reorders_steps() {
    let workshop = Workshop::default();
    let router = workshop.router(async |workshop, request| {
        let mut steps = request.steps();
        steps.once("new", || workshop.call("new")).await?;
        let boards: usize = steps.once("count", || workshop.call("count")).await?;
        steps.once("sweep", async || workshop.call("sweep").await.map(drop)).await?;
        assert_eq!((boards, request.desired().name()?.as_str()), (7, "pantry"));
        steps.create_named("make", pantry(), || workshop.has_shelf(), || workshop.make_shelf()).await?;
        steps.until("dry", MINUTE, async || Ok(false)).await?;
        unreachable!()
    });
    assert_failed(&answer(&router, in_flight()).await, "NotStabilized", "s and 3 checks");
    assert_eq!(workshop.calls(), "new make");

    workshop.plan("make", 1, || throttled(0));
    assert_failed(&answer(&router, in_flight()).await, "Throttling", "at try 2");
}

#[tokio::test]
async fn steps_that_cannot_be_read_fail_and_are_not_run_again() {
    let router = Workshop::default().router(async |_, request| {
        let _: String = request.steps().once("count", async || unreachable!()).await?;
        unreachable!()
    });
    assert_failed(&answer(&router, in_flight()).await, "InternalFailure", "step `count` does not decode as");

    for (steps, cause) in [(r#"{"version":2,"record":[]}"#, "later release"), ("{", "damaged")] {
        let mut request = in_flight();
        request["callbackContext"]["steps"] = steps.into();
        assert_failed(&answer(&router, request).await, "InternalFailure", cause);
    }
}
