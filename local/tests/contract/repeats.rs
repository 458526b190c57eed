//! `create_repeated`, against a handler whose CREATE starts a job and names the resource only at its end.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use cfn_local::{Handler, ResourceType};
use serde_json::{Value, json};

use crate::service::{provider, wrapped};
use crate::{assert_mentions, full_inputs, only};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    /// No flaw either: the first call chooses a new name, and makes nothing.
    ChoosesTwoNames,
    StartsTwoJobs,
    CallbackWorksOnlyOnce,
    CallbackFindsItsOwnWork,
    StartsTwoJobsAndFindsItsOwnWork,
}

#[derive(Default)]
struct Jobs {
    started: usize,
    finished: BTreeSet<String>,
    live: BTreeSet<String>,
}

impl Jobs {
    fn answer(&mut self, flaw: Flaw, request: &Value) -> Value {
        let failed = |code| json!({ "status": "FAILED", "errorCode": code, "message": "no" });
        let name = request["requestData"]["resourceProperties"]["Name"].as_str().unwrap_or_default();
        match (request["action"].as_str().unwrap(), request["callbackContext"]["job"].as_str()) {
            ("CREATE", None) if flaw == Flaw::ChoosesTwoNames => {
                self.started += 1;
                let job = format!("job-{}", self.started);
                json!({ "status": "IN_PROGRESS", "resourceModel": { "Name": job }, "callbackContext": { "job": job } })
            }
            ("CREATE", None) => {
                self.started += 1;
                let starts_two = matches!(flaw, Flaw::StartsTwoJobs | Flaw::StartsTwoJobsAndFindsItsOwnWork);
                let job = format!("job-{}", if starts_two { self.started } else { 1 });
                self.live.insert(job.clone());
                json!({ "status": "IN_PROGRESS", "resourceModel": {}, "callbackContext": { "job": job } })
            }
            ("CREATE", Some(job)) => {
                self.live.insert(job.into());
                let is_first = self.finished.insert(job.into());
                match flaw {
                    Flaw::CallbackWorksOnlyOnce if !is_first => failed("InvalidRequest"),
                    Flaw::CallbackFindsItsOwnWork | Flaw::StartsTwoJobsAndFindsItsOwnWork if !is_first => {
                        failed("AlreadyExists")
                    }
                    _ => json!({ "status": "SUCCESS", "resourceModel": { "Name": job } }),
                }
            }
            ("READ", _) if self.live.contains(name) => {
                json!({ "status": "SUCCESS", "resourceModel": { "Name": name } })
            }
            ("DELETE", _) if self.live.remove(name) => json!({ "status": "SUCCESS" }),
            _ => failed("NotFound"),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn each_call_is_repeated_and_what_a_lost_one_began_is_deleted() {
    let cases = [
        (Flaw::None, "1 passed, 0 failed"),
        (Flaw::ChoosesTwoNames, "1 passed, 0 failed"),
        (Flaw::StartsTwoJobs, "The repeated CREATE made job-2 beside job-1"),
        (Flaw::CallbackWorksOnlyOnce, "With each call sent twice, CREATE should succeed"),
        (Flaw::CallbackFindsItsOwnWork, "1 passed, 0 failed, 0 skipped, 1 warning"),
        (Flaw::StartsTwoJobsAndFindsItsOwnWork, "The repeated CREATE made job-1 beside job-2"),
    ];
    for (flaw, verdict) in cases {
        let jobs = Arc::new(Mutex::new(Jobs::default()));
        let shared = jobs.clone();
        let handler = Handler::function(move |request| {
            std::future::ready(shared.lock().unwrap().answer(flaw, &request))
        });
        let resource = ResourceType::new(provider(), handler);

        let suite = only(&resource, "create_repeated").skip("identifier_returned");
        let report = suite.inputs(full_inputs().path()).run().await.unwrap();

        assert!(report.to_string().contains(verdict), "{report}");
        assert_eq!(jobs.lock().unwrap().live, BTreeSet::new());
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_resource_that_only_the_failure_names_is_found_and_reported() {
    let (resource, store) = wrapped(provider(), |request, sound| {
        let mut read = request.clone();
        read["action"] = "READ".into();
        if request["action"] != "CREATE" || sound(&read)["status"] == "FAILED" {
            return sound(request);
        }
        let mut second = request.clone();
        second["requestData"]["resourceProperties"]["Name"] = "two".into();
        sound(&second);
        json!({ "status": "FAILED", "errorCode": "AlreadyExists", "message": "no", "resourceModel": { "Name": "two" } })
    });
    let report = only(&resource, "create_repeated").inputs(full_inputs().path()).run().await.unwrap();
    assert_mentions(report, &["made one beside two", "Left behind: perhaps two"]);
    assert_eq!(Vec::from_iter(store.lock().unwrap().live.keys()), ["two"]);
}
