//! Which names the suite may use.
//!
//! The inputs may name a resource that is somebody's. So a name is used only once READ has answered
//! NotFound for it: any other answer leaves open whether it is free.

use std::collections::HashMap;

use serde_json::Value;

use super::Session;
use super::retries::Retries;
use crate::contract::early_end::EarlyEnd;
use crate::{Action, Call, ErrorCode, Event, Status};

/// What READ says of a resource.
#[derive(Clone, PartialEq)]
pub(super) enum Presence {
    Absent,
    Present,
    /// READ failed, with this outcome.
    Unknown(String),
}

/// What READ first said of each identifier in the inputs. It lasts for the whole run.
pub(super) type FirstSightings = HashMap<String, Presence>;

impl Session<'_> {
    /// Fails unless the name in `properties` is the suite's to use, and nothing has it at present.
    pub async fn require_absent(&mut self, properties: &Value) -> Result<(), EarlyEnd> {
        match self.claim(properties).await? {
            Presence::Absent => Ok(()),
            presence => Err(self.not_free(&presence)),
        }
    }

    /// Fails unless the name in `properties` is the suite's to use, and says whether a resource has it at present.
    pub(super) async fn claim(&mut self, properties: &Value) -> Result<Presence, EarlyEnd> {
        if !self.schema.is_identified(properties) {
            return Ok(Presence::Absent);
        }

        let name = self.name_in(properties);
        match self.findings.first_sightings.get(&name) {
            None => self.claim_for_the_first_time(name, properties).await,
            // A name that was free at first is the suite's for the whole run, even if a later READ fails.
            Some(Presence::Absent) => match self.presence(properties).await {
                Presence::Present => Ok(Presence::Present),
                Presence::Absent | Presence::Unknown(_) => Ok(Presence::Absent),
            },
            Some(first_sighting) => Err(self.not_free(first_sighting)),
        }
    }

    async fn claim_for_the_first_time(
        &mut self,
        name: String,
        properties: &Value,
    ) -> Result<Presence, EarlyEnd> {
        let call = self.read_with_retries(properties).await;

        // Not every handler can search by an additional identifier, and InvalidRequest is how it says so.
        let code = call.outcome.as_ref().ok().and_then(Event::code);
        let cannot_search =
            self.schema.physical_id(properties).is_none() && code == Some(ErrorCode::InvalidRequest);
        let presence = match self.presence_from(&call) {
            Presence::Unknown(_) if cannot_search => Presence::Absent,
            presence => presence,
        };
        self.findings.first_sightings.insert(name, presence.clone());

        match presence {
            Presence::Absent => Ok(presence),
            // The call stays off the record: somebody's resource is no evidence against the handler.
            Presence::Present => Err(self.not_free(&presence)),
            Presence::Unknown(_) => {
                self.put_on_record(Action::Read, call);
                Err(self.not_free(&presence))
            }
        }
    }

    /// The primary identifier as text, or else the additional ones.
    fn name_in(&self, properties: &Value) -> String {
        self.schema.physical_id(properties).unwrap_or_else(|| {
            let paths = self.schema.additional_identifiers.iter().flatten();
            Value::from_iter(paths.map(|path| path.get(properties).cloned())).to_string()
        })
    }

    /// The failure of a check whose inputs name a resource that the suite must not touch.
    fn not_free(&self, presence: &Presence) -> EarlyEnd {
        match presence {
            Presence::Unknown(outcome) => self.fail(&format!(
                "The resource of the inputs may be somebody's, so it is left alone. Only NotFound says \
                 that it does not exist, and READ gave: {outcome}"
            )),
            _ => self.fail(
                "READ finds the resource of the inputs, which was never created. It is left alone: \
                 delete it or give the inputs another name. If it does not exist, READ must fail with NotFound.",
            ),
        }
    }

    /// Asks READ whether a resource exists. This is the suite's own book-keeping, which no rule judges.
    pub(super) async fn presence(&self, properties: &Value) -> Presence {
        let call = self.read_with_retries(properties).await;
        self.presence_from(&call)
    }

    fn presence_from(&self, read: &Call) -> Presence {
        match &read.outcome {
            Ok(event) if event.status() == Status::Success => Presence::Present,
            Ok(event) if event.code() == Some(ErrorCode::NotFound) => Presence::Absent,
            Ok(event) => Presence::Unknown(format!("{event}{}", self.hint_for(event))),
            Err(fault) => Presence::Unknown(fault.to_string()),
        }
    }

    /// A READ that stays off the record.
    async fn read_with_retries(&self, properties: &Value) -> Call {
        let mut read = self.operation(Action::Read, properties);
        let mut retries = Retries::default();
        loop {
            let call = read.call(self.resource, self.setup.settings).await;
            match retries.backoff_after(&call) {
                Some(backoff) => self.setup.settings.pause(backoff).await,
                None => return call,
            }
        }
    }
}
