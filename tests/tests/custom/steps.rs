//! Steps in a custom resource, whose function follows their callbacks by itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cfn_handler::{CreateRequest, Error, ErrorCode, ProgressEvent, Result, Router};
use cfn_tests::shelf::{Identifier, ResourceModel};
use serde_json::{Value, json};

use crate::stack::{Stack, assert_failed, assert_succeeded};

/// The answer to a Create whose one step makes the shelf, followed by `then`, and how often that step ran.
async fn create(then: fn(&CreateRequest<ResourceModel>) -> Result<()>) -> (Value, usize) {
    let made = Arc::new(AtomicUsize::new(0));
    let counter = made.clone();
    let mut stack = Stack::new().await;
    stack.router = Router::new().create(move |request: CreateRequest<ResourceModel>| {
        let counter = counter.clone();
        async move {
            let mut steps = request.steps();
            steps.once("make", async || Ok(counter.fetch_add(1, Ordering::Relaxed))).await?;
            steps.identify(Identifier { name: "pantry".into() });
            then(&request)?;
            Ok(ProgressEvent::success(request.into_desired()))
        }
    });
    let answer = stack.create(&json!({ "Name": "pantry", "Capacity": 1 })).await;
    (answer, made.load(Ordering::Relaxed))
}

#[tokio::test]
async fn what_a_step_has_made_is_named_for_the_rollback() {
    let (answer, _) = create(|_| panic!("dropped")).await;
    assert_failed(&answer, "pantry", "dropped");
    let (answer, _) = create(|_| Err(Error::already_exists("the alias is taken"))).await;
    assert_failed(&answer, "pantry", "GeneralServiceException: the alias is taken");
}

#[tokio::test]
async fn a_passing_fault_between_steps_does_not_run_them_again() {
    let (answer, made) = create(|request| match request.attempt() {
        1 => Err(Error::new(ErrorCode::Throttling, "slow down")),
        _ => Ok(()),
    })
    .await;
    assert_succeeded(&answer, "pantry");
    assert_eq!(made, 1);
}
