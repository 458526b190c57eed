//! Sends each call of a CREATE twice, as CloudFormation does when it has lost the first answer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Session;
use super::claims::Presence;
use crate::capped::CappedLog;
use crate::contract::early_end::EarlyEnd;
use crate::{Action, Event, Status};

/// How many lost answers that name no resource are followed up. A slow job may give hundreds.
const MAX_FOLLOWED: usize = 8;

/// What came of a CREATE whose calls were all repeated.
pub(in crate::contract) struct Repeated {
    pub last_event: Event,
    /// The physical id of another resource, which a lost answer has led to.
    pub second_id: Option<String>,
}

impl Session<'_> {
    pub async fn create_with_lost_answers(&mut self) -> Result<Repeated, EarlyEnd> {
        let mut operation = self.operation(Action::Create, &self.inputs.create);
        let mut attempt = self.begin(Action::Create, operation.properties()).await?;
        // It is booked apart, so that AlreadyExists from a repeat does not disown what the lost call has made.
        let mut lost_attempt = attempt.clone();
        let mut named = BTreeMap::new();
        let mut unnamed = Vec::new();

        self.log = CappedLog::default();
        let last_event = loop {
            // The lost call comes first, so it is the one that books the resource.
            if lost_attempt.is_interruptible() && *self.interrupted.borrow() {
                return Err(EarlyEnd::Interrupted);
            }

            // A clone has the same token and context.
            let mut lost_operation = operation.clone();
            let lost = self.call(&mut lost_operation, &mut lost_attempt).await?;
            match self.resource_named_by(&lost) {
                None if lost.status() == Status::InProgress => unnamed.push(lost_operation),
                resource => named.extend(resource),
            }

            let event = self.call(&mut operation, &mut attempt).await?;
            if event.status() != Status::InProgress {
                break event;
            }
            self.wait_for_callback(event.callback_delay(), &lost_attempt).await;
        };

        // Only the end of such an operation shows whether it has begun a resource of its own.
        let evidence = (self.last_call.clone(), self.log.clone());
        for operation in unnamed.into_iter().take(MAX_FOLLOWED) {
            let event = self.finish(operation).await?;
            named.extend(self.resource_named_by(&event));
        }
        (self.last_call, self.log) = evidence;

        if let Some((own_id, _)) = self.resource_named_by(&last_event) {
            named.remove(&own_id);
        }
        let second_id = self.first_that_may_exist(named).await;
        Ok(Repeated { last_event, second_id })
    }

    /// The physical id and the model in an answer that is no failure.
    fn resource_named_by(&self, event: &Event) -> Option<(String, Value)> {
        let model = event.model().filter(|_| event.status() != Status::Failed)?;
        Some((self.schema.physical_id(model)?, model.clone()))
    }

    /// A lost answer may only have chosen a name, for a call that never came.
    async fn first_that_may_exist(&self, models: BTreeMap<String, Value>) -> Option<String> {
        for (id, model) in models {
            if self.presence(&model).await != Presence::Absent {
                return Some(id);
            }
        }
        None
    }
}
