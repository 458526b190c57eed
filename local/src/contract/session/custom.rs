//! The steps of the protocol of `Custom::` resources: Create, Update and Delete, with READ as the witness.
//!
//! Each request claims its name and is booked in the ledger, as an operation of the registry's protocol is. An
//! interruption takes effect between requests, since a function names its resource only when it has ended.

use serde_json::{Value, json};

use super::claims::Presence;
use super::ledger::Attempt;
use super::{LOGICAL_ID, Session};
use crate::contract::early_end::{EarlyEnd, skip_unless};
use crate::contract::physical_id::identifier_of;
use crate::custom::{Answer, MAX_BYTES, MAX_ID_BYTES, NoAnswer, Request, invented_id};
use crate::{Action, Event, Fault};

pub(super) const RESOURCE_TYPE: &str = "Custom::ContractTest";

/// A custom resource that the check's stack holds.
pub(in crate::contract) struct Held {
    /// The answer that named it.
    pub answer: Answer,
    /// The model with which READ finds it.
    pub identifier: Value,
}

impl Held {
    pub fn id(&self) -> &str {
        self.answer.physical_id()
    }
}

impl Session<'_> {
    /// Creates the resource of the inputs as a custom resource.
    pub async fn create_custom(&mut self) -> Result<Held, EarlyEnd> {
        let answer = self.send_create(&self.inputs.create).await?;
        self.expect_held("Create", answer).await
    }

    /// Sends a Create, which may fail.
    pub async fn send_create(&mut self, properties: &Value) -> Result<Answer, EarlyEnd> {
        let attempt = self.begin(Action::Create, properties).await?;
        self.send(Request::create(RESOURCE_TYPE, properties.clone()), attempt, properties).await
    }

    /// Sends a Create that the service is free to refuse. It skips the check if the name is not free.
    pub async fn send_optional_create(&mut self, properties: &Value) -> Result<Answer, EarlyEnd> {
        let attempt = self.begin_optional(properties).await?;
        self.send(Request::create(RESOURCE_TYPE, properties.clone()), attempt, properties).await
    }

    /// Sends an Update that is not meant to make a resource. It may fail.
    pub async fn send_update(&mut self, id: &str, old: &Value, new: &Value) -> Result<Answer, EarlyEnd> {
        let attempt = self.begin(Action::Update, new).await?;
        self.send(Request::update(RESOURCE_TYPE, id, old.clone(), new.clone()), attempt, new).await
    }

    /// Sends an Update from the create inputs that needs a replacement, which the service is free to refuse.
    pub async fn send_replacement(&mut self, id: &str, new: &Value) -> Result<Answer, EarlyEnd> {
        let attempt = self.begin_optional(new).await?;
        let request = Request::update(RESOURCE_TYPE, id, self.inputs.create.clone(), new.clone());
        self.send(request, attempt, new).await
    }

    /// Sends a Delete, which may fail.
    pub async fn send_delete(&mut self, id: &str, properties: &Value) -> Result<Answer, EarlyEnd> {
        let attempt = self.begin(Action::Delete, properties).await?;
        self.send(Request::delete(RESOURCE_TYPE, id, properties.clone()), attempt, properties).await
    }

    /// An id such as CloudFormation makes up for the check's resource.
    pub fn invented_id(&self) -> String {
        invented_id(&self.stack_id, LOGICAL_ID)
    }

    /// Fails unless the answer is a success. `request` says what it answers.
    pub fn expect_accepted(&self, request: &str, answer: &Answer) -> Result<(), EarlyEnd> {
        self.require(answer.is_success(), &format!("{request} should succeed, but answered {answer}"))
    }

    /// Fails unless the answer is a success whose id READ finds.
    pub async fn expect_held(&mut self, request: &str, answer: Answer) -> Result<Held, EarlyEnd> {
        self.expect_accepted(request, &answer)?;
        let problem = format!("{request} answered with a physical id that is not its resource's identifier.");
        let identifier =
            identifier_of(self.schema, answer.physical_id()).ok_or_else(|| self.fail(&problem))?;

        let held = Held { answer, identifier };
        self.expect_present(&held, &problem).await?;
        Ok(held)
    }

    /// Fails with `problem` if READ does not find the resource.
    pub async fn expect_present(&self, held: &Held, problem: &str) -> Result<(), EarlyEnd> {
        self.expect_presence(held, Presence::Present, problem).await
    }

    /// Fails with `problem` if READ still finds the resource.
    pub async fn expect_absent(&self, held: &Held, problem: &str) -> Result<(), EarlyEnd> {
        self.expect_presence(held, Presence::Absent, problem).await
    }

    /// The READ stays off the record, so that the evidence is the request that is to blame.
    async fn expect_presence(&self, held: &Held, expected: Presence, problem: &str) -> Result<(), EarlyEnd> {
        match self.presence(&held.identifier).await {
            Presence::Unknown(outcome) => Err(self.fail(&format!("READ after this request gave: {outcome}"))),
            presence => self.require(presence == expected, problem),
        }
    }

    /// What READ gives for an id, if that is neither a resource nor NotFound.
    pub async fn trouble_reading(&self, id: &str) -> Option<String> {
        match self.presence(&identifier_of(self.schema, id)?).await {
            Presence::Unknown(outcome) => Some(outcome),
            Presence::Present | Presence::Absent => None,
        }
    }

    pub fn end_if_interrupted(&self) -> Result<(), EarlyEnd> {
        if *self.interrupted.borrow() { Err(EarlyEnd::Interrupted) } else { Ok(()) }
    }

    async fn begin_optional(&mut self, properties: &Value) -> Result<Attempt, EarlyEnd> {
        let Ok(mut attempt) = self.begin(Action::Create, properties).await else {
            return Err(EarlyEnd::Skipped("the name for a second resource may be somebody's".into()));
        };
        attempt.is_optional = true;
        Ok(attempt)
    }

    /// Sends a request, and books what it may have made. Anything but one valid answer ends the check.
    async fn send(
        &mut self,
        request: Request,
        mut attempt: Attempt,
        properties: &Value,
    ) -> Result<Answer, EarlyEnd> {
        self.end_if_interrupted()?;
        let request = request.in_stack(&self.stack_id, LOGICAL_ID).masking(&self.findings.secrets);
        let exchange = request.send(self.setup.resource.custom_function(), self.setup.settings).await;
        let outcome = exchange.outcome.clone();
        let is_contradicted = exchange.is_contradicted();

        let mut event = self.as_event(&outcome, &exchange.request["PhysicalResourceId"], properties);
        if let Some(stranger) = self.stranger_in(&event, properties) {
            if self.presence(&stranger).await != Presence::Absent {
                let id = self.schema.physical_id(&stranger).unwrap_or_default();
                self.ledger
                    .doubtful
                    .push(format!("perhaps {id}, with which a request for another name answered"));
            }
            // An outcome that names nothing has the ledger book the name that was asked for.
            event = Err(Fault::Malformed("the answer names another resource".into()));
        }
        self.book(&mut attempt, properties, &event);
        self.last_exchange = Some(exchange);

        let answer = match outcome {
            Ok(answer) => answer,
            Err(too_large @ NoAnswer::TooLarge { .. }) => {
                return Err(EarlyEnd::Skipped(too_large.to_string()));
            }
            Err(no_answer) => return Err(self.fail(&format!("The request failed: {no_answer}."))),
        };
        self.require(!is_contradicted, "The function uploaded two different answers to one request.")?;

        if !answer.is_success() {
            let reason = answer.reason().unwrap_or_default();
            // cfn-handler says so when it could not remove the new resource of a failed replacement.
            if reason.contains("may be left behind") {
                self.ledger.doubtful.push(format!("perhaps a resource of a request that answered {answer}"));
            }
            skip_unless(
                !names_a_limit(reason),
                &format!("the type does not fit a custom resource: {reason}"),
            )?;
        }
        Ok(answer)
    }

    /// The resource that `event` names, if the properties name another and the check has not made it. Nobody
    /// has claimed its name, so it may be somebody else's.
    fn stranger_in(&self, event: &Result<Event, Fault>, properties: &Value) -> Option<Value> {
        let asked = self.schema.physical_id(properties)?;
        let model = event.as_ref().ok()?.model()?;
        let named = self.schema.physical_id(model)?;
        let is_stranger = named != asked && !self.ledger.made.contains_key(&named);
        self.schema.identifier_model(model).filter(|_| is_stranger)
    }

    /// The outcome as the ledger knows it. Its model is the resource that the answer names, if that is another
    /// than the request's.
    fn as_event(
        &self,
        outcome: &Result<Answer, NoAnswer>,
        sent_id: &Value,
        properties: &Value,
    ) -> Result<Event, Fault> {
        let mut event = json!({ "status": "FAILED" });
        let id = match outcome {
            Ok(answer) => {
                if answer.is_success() {
                    event["status"] = "SUCCESS".into();
                } else if let Some((code, _)) = answer.reason().and_then(|reason| reason.split_once(':')) {
                    event["errorCode"] = code.into();
                }
                answer.physical_id()
            }
            Err(NoAnswer::NotSent(cause)) => return Err(Fault::Start(cause.clone())),
            Err(refused) => refused.physical_id().ok_or_else(|| Fault::Malformed(refused.to_string()))?,
        };

        // A failure echoes the request's id, which says nothing of what it has made.
        let is_echo = event["status"] == "FAILED" && sent_id == id;
        if let Some(identifier) = identifier_of(self.schema, id).filter(|_| !is_echo) {
            event["resourceModel"] = self.with_identifier_of(&identifier, properties);
        }
        Event::parse(event.to_string().as_bytes())
    }
}

/// Whether a failure is about a limit that only custom resources have: on size, or on time.
fn names_a_limit(reason: &str) -> bool {
    let names_a_size = [MAX_BYTES, MAX_ID_BYTES].iter().any(|limit| reason.contains(&limit.to_string()));
    let names_the_time = reason.contains("ServiceTimeout") || reason.contains("invocations that one request");
    (names_a_size && reason.contains(" bytes")) || names_the_time
}
