//! What the suite may touch, and what it has to remove.
//!
//! The inputs may name a resource that is somebody's. So a name is used only once READ has answered
//! NotFound for it: any other answer leaves open whether it is free.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde_json::Value;

use super::session::{Session, Stop};
use crate::{Action, Call, ErrorCode, Event, Fault, Status};

const READ_RETRIES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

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

/// What one check has to remove.
#[derive(Default)]
pub(super) struct Ledger {
    /// The models of what may exist, by physical id.
    made: BTreeMap<String, Value>,
    /// What may exist, but has no known identifier or may not be ours.
    doubtful: Vec<String>,
}

/// What is known of one operation while it runs.
pub(super) struct Attempt {
    action: Action,
    /// The properties of its first call.
    asked: Value,
    /// Whether nothing had the name before, so that whatever has it now is this operation's.
    was_free: bool,
    /// The physical ids that this operation has put in the ledger.
    noted: Vec<String>,
    is_first_call: bool,
    /// Whether the check can do without this resource, so that the service is free to refuse it.
    pub is_optional: bool,
}

impl Attempt {
    /// A CREATE that has not said what it is making must go on, or nothing could remove it.
    pub fn is_stoppable(&self) -> bool {
        self.action != Action::Create || self.is_first_call || !self.noted.is_empty()
    }
}

impl Session<'_> {
    /// Begins an operation. A CREATE fails here if it could overwrite somebody's resource.
    pub(super) async fn begin(&mut self, action: Action, properties: &Value) -> Result<Attempt, Stop> {
        let was_free = action == Action::Create && self.claim(properties).await? == Presence::Absent;
        Ok(Attempt {
            action,
            asked: properties.clone(),
            was_free,
            noted: Vec::new(),
            is_first_call: true,
            is_optional: false,
        })
    }

    /// Says whether the resource that `properties` name exists now, and fails unless the name is ours to use.
    pub(super) async fn claim(&mut self, properties: &Value) -> Result<Presence, Stop> {
        if !self.schema.is_identified(properties) {
            return Ok(Presence::Absent);
        }
        let name = self.name_in(properties);
        let first_sighting = self.first_sightings.get(&name).cloned();
        if let Some(presence) = first_sighting.as_ref().filter(|first| **first != Presence::Absent) {
            return Err(self.not_free(presence));
        }
        let (presence, call) = self.look_for(properties).await;
        // Not every handler can search by an additional identifier, and InvalidRequest is how it says so.
        let cannot_search = self.schema.physical_id(properties).is_none()
            && call.outcome.as_ref().is_ok_and(|event| event.code() == Some(ErrorCode::InvalidRequest));
        let presence = match presence {
            // A name that was free at first is ours for the whole run.
            Presence::Unknown(_) if cannot_search || first_sighting.is_some() => Presence::Absent,
            presence => presence,
        };
        self.first_sightings.entry(name).or_insert(presence.clone());
        if presence == Presence::Absent || first_sighting.is_some() {
            return Ok(presence);
        }
        // Somebody's resource is no evidence against the handler, but a READ that fails is.
        if presence != Presence::Present {
            self.put_on_record(Action::Read, call);
        }
        Err(self.not_free(&presence))
    }

    /// The primary identifier as text, or else the additional ones.
    fn name_in(&self, properties: &Value) -> String {
        self.schema.physical_id(properties).unwrap_or_else(|| {
            let paths = self.schema.additional_identifiers.iter().flatten();
            Value::from_iter(paths.map(|path| path.get(properties).cloned())).to_string()
        })
    }

    pub(super) fn not_free(&self, presence: &Presence) -> Stop {
        self.fail(match presence {
            Presence::Unknown(outcome) => format!(
                "The resource of the inputs may be somebody's, so it is left alone. Only NotFound says \
                 that it does not exist, and READ gave: {outcome}"
            ),
            _ => "READ finds the resource of the inputs, which was never created. It is left alone: \
                  delete it or give the inputs another name. If it does not exist, READ must fail with NotFound."
                .into(),
        })
    }

    /// A READ for the suite's own book-keeping, which no rule judges.
    async fn look_for(&self, properties: &Value) -> (Presence, Call) {
        let mut tried = 0;
        loop {
            let call = self.operation(Action::Read, properties).call(self.resource, self.settings).await;
            let presence = match &call.outcome {
                Ok(event) if event.status() == Status::Success => Presence::Present,
                Ok(event) if event.code() == Some(ErrorCode::NotFound) => Presence::Absent,
                Ok(event) if event.is_retriable() && tried < READ_RETRIES => {
                    self.settings.pause(FIRST_BACKOFF * 2u32.pow(tried)).await;
                    tried += 1;
                    continue;
                }
                Ok(event) => Presence::Unknown(format!("{event}{}", self.hint_for(event))),
                Err(fault) => Presence::Unknown(fault.to_string()),
            };
            return (presence, call);
        }
    }

    /// Books what one call may have made. `sent` is the model of its request.
    pub(super) fn book(&mut self, attempt: &mut Attempt, sent: &Value, outcome: &Result<Event, Fault>) {
        let is_first_call = std::mem::replace(&mut attempt.is_first_call, false);
        let event = outcome.as_ref().ok();
        let status = event.map(Event::status);
        if event.and_then(Event::code) == Some(ErrorCode::AlreadyExists) {
            return self.disown(attempt);
        }
        let may_have_made = match attempt.action {
            _ if matches!(outcome, Err(Fault::Start(_))) => false,
            Action::Create => attempt.was_free || status == Some(Status::Success),
            // An UPDATE that succeeds for a resource that is gone has made it again.
            Action::Update => status == Some(Status::Success),
            _ => false,
        };
        if !may_have_made {
            return;
        }

        // Until the operation has ended, it may still turn out to give the resource another name.
        let has_ended = status != Some(Status::InProgress);
        let requested = [sent, &attempt.asked].into_iter().filter(|_| has_ended);
        let mut models = event.and_then(Event::model).into_iter().chain(requested);
        if let Some((id, model)) = models.find_map(|model| Some((self.schema.physical_id(model)?, model))) {
            if self.ledger.made.insert(id.clone(), model.clone()).is_none() {
                attempt.noted.push(id);
            }
            return;
        }
        let is_refused = is_first_call
            && event.is_some_and(|event| {
                event.is_refusal() || (attempt.is_optional && status == Some(Status::Failed))
            });
        if has_ended && attempt.noted.is_empty() && !is_refused {
            self.ledger
                .doubtful
                .push(format!("perhaps a resource whose {} ended without naming it", attempt.action));
        }
    }

    /// What AlreadyExists is about may not be this operation's, whatever it has said before.
    fn disown(&mut self, attempt: &mut Attempt) {
        let requested = self.schema.physical_id(&attempt.asked);
        for id in attempt.noted.drain(..) {
            self.ledger.made.remove(&id);
            // An identifier that the handler came up with may well stand for something that it made.
            if Some(&id) != requested.as_ref() {
                let doubt = format!("perhaps {id}, which CREATE named before it answered AlreadyExists");
                self.ledger.doubtful.push(doubt);
            }
        }
        // Somebody has taken the name since the run began.
        if let Some(id) = requested.filter(|id| !self.ledger.made.contains_key(id)) {
            self.first_sightings.remove(&id);
        }
    }

    /// Deletes what the check made, and says what could not be deleted.
    pub(super) async fn clean_up(mut self) -> Vec<String> {
        self.ignore_interruptions();
        self.restarts = false;
        let Ledger { made, doubtful: mut left } = std::mem::take(&mut self.ledger);
        for (id, model) in made {
            // With the whole model, and also after the check's own DELETE, which may only have claimed to work.
            let reason = match self.finish(self.operation(Action::Delete, &model)).await {
                Ok(event)
                    if event.status() == Status::Success || event.code() == Some(ErrorCode::NotFound) =>
                {
                    continue;
                }
                Ok(event) => format!("DELETE answered {event}"),
                Err(Stop::Fail(failure)) => failure.message,
                Err(_) => "DELETE did not end".into(),
            };
            if self.look_for(&model).await.0 != Presence::Absent {
                left.push(format!("{id}: {reason}"));
            }
        }
        left
    }
}
