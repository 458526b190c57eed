//! Sends a router the requests of one logical resource, as CloudFormation would.

use std::sync::atomic::{AtomicUsize, Ordering};

use cfn_handler::{Error, ErrorCode, Resource, Router};
use serde_json::{Value, json};

use crate::aws::{Aws, SIGNED_PATH};
use crate::service::{Mishap, Service};

pub const NOTHING_CREATED: &str = "cfn-handler:v1:nothing-created";

/// An id that no other stack has, so that the process remembers nothing of it.
pub fn new_stack_id() -> String {
    static STACKS: AtomicUsize = AtomicUsize::new(0);
    let number = STACKS.fetch_add(1, Ordering::Relaxed);
    format!("arn:aws:cloudformation:eu-west-1:111122223333:stack/my-gym/{number}")
}

/// A request without a physical id, with scalars as strings and the `ServiceToken` among the properties.
pub fn request(aws: &Aws, stack_id: &str, kind: &str, properties: &Value) -> Value {
    json!({
        "RequestType": kind,
        "RequestId": "request-1",
        "StackId": stack_id,
        "LogicalResourceId": "Thing",
        "ResourceType": "Custom::Thing",
        "ResponseURL": format!("{}{SIGNED_PATH}", aws.url),
        "ResourceProperties": as_sent(properties),
    })
}

pub fn as_sent(properties: &Value) -> Value {
    let mut sent = properties.clone();
    sent["ServiceToken"] = json!("arn:aws:lambda:eu-west-1:111122223333:function:things");
    cfn_schema::stringify(&mut sent);
    sent
}

#[track_caller]
pub fn assert_succeeded(answer: &Value, id: &str) {
    assert_eq!(
        (&answer["Status"], &answer["PhysicalResourceId"]),
        (&json!("SUCCESS"), &json!(id)),
        "{answer}"
    );
}

#[track_caller]
pub fn assert_failed(answer: &Value, id: &str, reason: &str) {
    assert_eq!(
        (&answer["Status"], &answer["PhysicalResourceId"]),
        (&json!("FAILED"), &json!(id)),
        "{answer}"
    );
    assert!(answer["Reason"].as_str().unwrap().contains(reason), "{answer}");
}

pub struct Stack<M> {
    pub aws: Aws,
    pub service: Service,
    pub router: Router<M>,
    pub id: String,
}

impl<M: Resource> Stack<M> {
    pub async fn new() -> Self {
        Self::with_actions(&["READ", "UPDATE"]).await
    }

    /// The handler has CREATE, DELETE and these.
    pub async fn with_actions(actions: &[&str]) -> Self {
        let service = Service::default();
        Self { aws: Aws::start().await, router: service.router(actions), service, id: new_stack_id() }
    }

    /// From now on, requests are as new to the process as they would be to another.
    pub fn cold_start(&mut self) {
        self.id = new_stack_id();
    }

    pub fn request(&self, kind: &str, properties: &Value) -> Value {
        request(&self.aws, &self.id, kind, properties)
    }

    pub async fn send(&self, request: Value) -> Value {
        self.router.handle(request.clone()).await;
        self.aws.only_answer(&request)
    }

    pub async fn create(&self, properties: &Value) -> Value {
        self.send(self.request("Create", properties)).await
    }

    pub async fn update(&self, id: &str, old: &Value, new: &Value) -> Value {
        let mut request = self.request("Update", new);
        request["PhysicalResourceId"] = json!(id);
        request["OldResourceProperties"] = as_sent(old);
        self.send(request).await
    }

    pub async fn delete(&self, id: &str, properties: &Value) -> Value {
        let mut request = self.request("Delete", properties);
        request["PhysicalResourceId"] = json!(id);
        self.send(request).await
    }

    pub fn suffer(&self, action: &'static str, mishap: Mishap) {
        self.service.state().mishaps.push_back((action, mishap));
    }

    pub fn refuse(&self, action: &'static str, code: ErrorCode) {
        self.suffer(action, Mishap::Refuse(Error::new(code, "the service says no")));
    }

    /// The calls since the last look, each with its model.
    pub fn take_calls(&self) -> Vec<(&'static str, Value)> {
        std::mem::take(&mut self.service.state().calls)
    }

    /// The actions of the calls since the last look.
    pub fn take_actions(&self) -> Vec<&'static str> {
        self.take_calls().into_iter().map(|(action, _)| action).collect()
    }

    /// The identifiers of all that the service has.
    pub fn existing(&self) -> Vec<String> {
        self.service.state().resources.keys().cloned().collect()
    }
}
