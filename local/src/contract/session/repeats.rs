//! Sends each call of a CREATE twice, as CloudFormation does when it has lost the first answer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Session;
use super::claims::Presence;
use crate::capped::CappedLog;
use crate::contract::early_end::EarlyEnd;
use crate::{Action, Event, Status};

/// How many lost answers are followed to their end. A slow job may give hundreds.
const MAX_FOLLOWED: usize = 8;

/// What came of a CREATE whose calls were all repeated.
pub(in crate::contract) struct Repeated {
    pub last_event: Event,
    /// The physical ids of the resources that exist because of it, with that of `last_event` first.
    pub ids: Vec<String>,
}

impl Session<'_> {
    pub async fn create_with_lost_answers(&mut self) -> Result<Repeated, EarlyEnd> {
        let mut operation = self.operation(Action::Create, &self.inputs.create);
        let mut attempt = self.begin(Action::Create, operation.properties()).await?;
        // It is booked apart, so that AlreadyExists from a repeat does not disown what the lost call has made.
        let mut lost_attempt = attempt.clone();
        let mut named = BTreeMap::new();
        let mut unfinished = Vec::new();

        self.log = CappedLog::default();
        let last_event = loop {
            // The lost call comes first, so it is the one that books the resource.
            if lost_attempt.is_interruptible() && *self.interrupted.borrow() {
                return Err(EarlyEnd::Interrupted);
            }

            // A clone has the same token and context.
            let mut lost_operation = operation.clone();
            let lost = self.call(&mut lost_operation, &mut lost_attempt).await?;
            if lost.status() == Status::Failed && self.callbacks == 0 {
                return Err(self.fail(&format!("CREATE should succeed, but answered {lost}")));
            }
            let resource = self.resource_named_by(&lost);
            let event = self.call(&mut operation, &mut attempt).await?;

            // Only its end shows whether it has begun a resource of its own. And if the repeat has failed, what
            // it has begun may not be fit to delete before then.
            if lost.status() == Status::InProgress && (resource.is_none() || event.status() == Status::Failed)
            {
                unfinished.push(lost_operation);
            }
            named.extend(resource);
            if event.status() != Status::InProgress {
                break event;
            }
            self.callbacks += 1;
            lost_attempt.was_repeated = true;
            self.wait_for_callback(event.callback_delay(), &lost_attempt).await;
        };

        let evidence = (self.last_call.clone(), self.log.clone());
        for operation in unfinished.into_iter().take(MAX_FOLLOWED) {
            let event = self.finish(operation).await?;
            named.extend(self.resource_named_by(&event));
        }
        (self.last_call, self.log) = evidence;

        // A failure may name what its call has made, or else somebody's resource. So that is never deleted.
        if last_event.status() == Status::Failed
            && let Some(model) = last_event.model()
            && let Some(id) = self.schema.physical_id(model)
            && !named.contains_key(&id)
            && !self.ledger.made.contains_key(&id)
        {
            self.ledger.suspects.push((format!("perhaps {id}, which a failed CREATE named"), model.clone()));
            named.insert(id, model.clone());
        }

        let mut ids = Vec::from_iter(self.resource_named_by(&last_event).map(|(id, _)| id));
        for (id, model) in named {
            // A lost answer may only have chosen a name, for a call that never came.
            if !ids.contains(&id) && self.presence(&model).await != Presence::Absent {
                ids.push(id);
            }
        }
        Ok(Repeated { last_event, ids })
    }

    /// The physical id and the model in an answer that is no failure.
    fn resource_named_by(&self, event: &Event) -> Option<(String, Value)> {
        let model = event.model().filter(|_| event.status() != Status::Failed)?;
        Some((self.schema.physical_id(model)?, model.clone()))
    }
}
