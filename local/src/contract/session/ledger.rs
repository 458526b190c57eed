//! The record of what one check may have made. It calls no handler.
//!
//! A resource is booked as soon as a call may have made it, even a call that failed. One that cannot be
//! named, or may be somebody else's, is never deleted: the report lists it as perhaps left behind.

use std::collections::BTreeMap;

use cfn_schema::Schema;
use serde_json::Value;

use crate::{Action, ErrorCode, Event, Fault, Status};

/// What one check has to remove.
pub(super) struct Ledger<'s> {
    schema: &'s Schema,
    /// The models of what may exist, by physical id.
    pub made: BTreeMap<String, Value>,
    /// The report's lines for what may exist, but has no known identifier or may not be ours.
    pub doubtful: Vec<String>,
    /// Likewise, but each with a model, and reported only if READ does not rule it out.
    pub suspects: Vec<(String, Value)>,
}

/// What is known of one operation while it runs.
#[derive(Clone)]
pub(super) struct Attempt {
    action: Action,
    /// The properties of its first call.
    asked: Value,
    /// Whether nothing had the name before, so that whatever has it now is this operation's.
    was_free: bool,
    /// The physical ids that this operation has put in the ledger.
    noted: Vec<String>,
    /// How many of its calls have been booked.
    calls: usize,
    /// Whether the check can do without this resource, so that the service is free to refuse it.
    pub is_optional: bool,
    /// Whether a call was made again, so that the name may be taken by what the earlier one has made.
    pub was_repeated: bool,
}

impl Attempt {
    pub fn new(action: Action, asked: &Value, was_free: bool) -> Self {
        Self {
            action,
            asked: asked.clone(),
            was_free,
            noted: Vec::new(),
            calls: 0,
            is_optional: false,
            was_repeated: false,
        }
    }

    /// A CREATE that has begun, and has not said what it is making, must go on: nothing could remove it otherwise.
    pub fn is_interruptible(&self) -> bool {
        self.action != Action::Create || self.calls == 0 || !self.noted.is_empty()
    }

    /// Whether a call with this outcome may have left a resource that is this operation's.
    fn may_have_made(&self, outcome: &Result<Event, Fault>) -> bool {
        if matches!(outcome, Err(Fault::Start(_))) {
            return false;
        }
        let has_succeeded = outcome.as_ref().is_ok_and(|event| event.status() == Status::Success);
        match self.action {
            Action::Create => self.was_free || has_succeeded,
            // An UPDATE that succeeds for a resource that is gone has made it again.
            Action::Update => has_succeeded,
            Action::Read | Action::Delete | Action::List => false,
        }
    }

    /// Whether `event`, the answer to the latest call, turned the operation down before it made anything.
    fn is_refused_by(&self, event: &Event) -> bool {
        let is_optional_and_failed = self.is_optional && event.status() == Status::Failed;
        self.calls == 1 && (event.is_refusal() || is_optional_and_failed)
    }
}

impl<'s> Ledger<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        Self { schema, made: BTreeMap::new(), doubtful: Vec::new(), suspects: Vec::new() }
    }

    /// Books what one call may have made. `sent` is the model of its request.
    pub fn book(&mut self, attempt: &mut Attempt, sent: &Value, outcome: &Result<Event, Fault>) {
        attempt.calls += 1;
        if !attempt.may_have_made(outcome) {
            return;
        }

        let event = outcome.as_ref().ok();
        // The returned model names the resource best. The requested name counts only once the operation has
        // ended, since until then the handler may still give the resource another.
        let has_ended = event.is_none_or(|event| event.status() != Status::InProgress);
        let mut models = Vec::from_iter(event.and_then(Event::model));
        if has_ended {
            models.extend([sent, &attempt.asked]);
        }
        if let Some(model) =
            models.into_iter().find(|model| self.schema.physical_id(model).is_some()).cloned()
        {
            return self.note(attempt, &model);
        }

        let is_refused = event.is_some_and(|event| attempt.is_refused_by(event));
        if has_ended && attempt.noted.is_empty() && !is_refused {
            let doubt = format!("perhaps a resource whose {} ended without naming it", attempt.action);
            self.doubtful.push(doubt);
        }
    }

    /// Books a call that has failed, and is about to be made again. The last try settles the rest.
    ///
    /// Returns whether the call may have made a resource that nobody can name.
    pub fn book_before_retry(&mut self, attempt: &mut Attempt, event: &Event) -> bool {
        if !attempt.was_free {
            return false;
        }
        if let Some(model) = event.model() {
            self.note(attempt, model);
        }

        // Throttling and a conflict turn a request away. The other two codes leave open what became of it.
        let is_open = event.failed_with(ErrorCode::NetworkFailure)
            || event.failed_with(ErrorCode::ServiceInternalError);
        attempt.was_repeated |= is_open;
        is_open && attempt.noted.is_empty() && self.schema.physical_id(&attempt.asked).is_none()
    }

    /// Enters the resource that `model` names, if it names one.
    fn note(&mut self, attempt: &mut Attempt, model: &Value) {
        let Some(id) = self.schema.physical_id(model) else { return };
        let is_new = self.made.insert(id.clone(), model.clone()).is_none();
        if is_new {
            attempt.noted.push(id);
        }
    }

    /// Books a call that answered AlreadyExists, by taking back what its operation has booked. The resource
    /// that earlier answers named may be the one that already existed, and so somebody else's.
    ///
    /// Returns the requested name if somebody else has it, which is so unless this check made that resource.
    pub fn disown(&mut self, attempt: &mut Attempt) -> Option<String> {
        attempt.calls += 1;
        let requested = self.schema.physical_id(&attempt.asked);
        for id in attempt.noted.drain(..) {
            let model = self.made.remove(&id);
            // An identifier that the handler came up with may well stand for something that it made.
            if Some(&id) != requested.as_ref() {
                let doubt = format!("perhaps {id}, which CREATE named before it answered AlreadyExists");
                match model {
                    // The suite has asked for this refusal, so it is no sign of trouble by itself.
                    Some(model) if attempt.is_optional => self.suspects.push((doubt, model)),
                    _ => self.doubtful.push(doubt),
                }
            }
        }

        let is_ours = requested.as_ref().is_some_and(|id| self.made.contains_key(id));
        // An optional CREATE without a name of its own runs into the check's first resource.
        let was_bound_to_fail = attempt.is_optional && requested.is_none();
        if attempt.was_repeated && attempt.was_free && !is_ours && !was_bound_to_fail {
            let name = requested.as_deref().unwrap_or("a resource");
            self.doubtful
                .push(format!("perhaps {name}, if an earlier try made what CREATE then found to exist"));
        }
        requested.filter(|_| !is_ours)
    }
}
