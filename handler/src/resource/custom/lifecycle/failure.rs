//! What a failure leads to, and which physical id it is answered with.
//!
//! CloudFormation deletes the id of a failed Create, so that names what was half made and nothing else. A failed
//! Update or Delete must keep its id, so what a replacement has half made is discarded before the answer.

use super::{Lifecycle, Next};
use crate::resource::action::Action;
use crate::resource::custom::answer::{Answer, Verdict, cut, reason_of};
use crate::resource::custom::course::{Course, Made, Step};
use crate::resource::custom::physical_id;
use crate::resource::custom::request::Kind;
use crate::runtime::Failure;
use crate::{Error, ErrorCode};

/// The most that a note quotes of an id, and of a reason.
const QUOTED_BYTES: usize = 600;

impl Lifecycle<'_> {
    /// What follows when the handler has failed the current step, and will not be asked again.
    pub fn after_failure(&self, course: &mut Course, failure: &Failure) -> Next {
        let next = match (&course.step, failure.code) {
            (Step::Delete | Step::Confirm | Step::DeleteDoubtful, ErrorCode::NotFound) => {
                Ok(Some(self.deleted()))
            }
            // READ may object to something else than the identifier, so DELETE has the last word.
            (Step::Confirm, ErrorCode::InvalidRequest) => {
                Ok(Some(Next::Step(Step::DeleteDoubtful, course.model.clone())))
            }
            (Step::DeleteDoubtful, ErrorCode::InvalidRequest) => Ok(Some(self.not_ours())),
            (Step::Discard { .. }, ErrorCode::NotFound) => Ok(Some(self.discarded(course))),
            (Step::Inspect { .. }, ErrorCode::NotFound) => {
                course.is_current_gone = true;
                Ok(Some(self.create()))
            }
            // A second refusal is final, or READ and UPDATE could take turns until the time is up.
            (Step::Update { previous }, ErrorCode::NotUpdatable) if !course.was_not_updatable => {
                course.was_not_updatable = true;
                self.after_not_updatable(previous)
            }
            (Step::Create, ErrorCode::AlreadyExists) => {
                // What IN_PROGRESS named may be the very resource that was there before.
                course.made.take_if(|made| !made.is_certain);
                Ok(None)
            }
            _ => Ok(None),
        };
        match next {
            Ok(Some(next)) => next,
            Ok(None) => self.fail(course, failure),
            Err(error) => self.fail_with(course, error),
        }
    }

    /// Fails the request with an error of the runtime's own.
    pub fn fail_with(&self, course: &Course, error: Error) -> Next {
        self.fail(course, &self.invocation.fail(error))
    }

    fn fail(&self, course: &Course, failure: &Failure) -> Next {
        let reason = reason_of(failure);
        let may_discard = self.routes.has(Action::Delete) && !matches!(course.step, Step::Discard { .. });
        if let Some(made) = &course.made
            && may_discard
            && self.id_for_rollback(made).is_none()
        {
            return Next::Step(Step::Discard { reason }, self.model_to_delete(&made.identifier));
        }

        let mut answer = self.give_up(course, reason);
        if course.retries == 0 && course.callback_context.is_null() && is_refusal(failure.code) {
            // A first call that is turned down has made nothing, unless it says so.
            answer.note.take_if(|_| course.made.is_none());
        }
        Next::Answer(answer)
    }

    /// The failure that a discard was for, now that nothing is left of the resource.
    pub(super) fn discarded(&self, course: &Course) -> Next {
        let reason = match &course.step {
            Step::Discard { reason } => reason.clone(),
            _ => String::new(),
        };
        Next::Answer(self.failed(self.id_of_nothing_new(), reason, None))
    }

    /// The answer of a request that fails for this reason, and can make no further call.
    pub fn give_up(&self, course: &Course, reason: String) -> Answer {
        let Some(made) = &course.made else {
            let is_creating = matches!(course.step, Step::Create);
            let note =
                is_creating.then(|| "CREATE named no resource, so any that it made is left behind".into());
            return self.failed(self.id_of_nothing_new(), reason, note);
        };
        if let Some(id) = self.id_for_rollback(made) {
            return self.failed(id, reason, None);
        }

        let id = self.invocation.message_for_user(physical_id::write(self.schema(), &made.identifier));
        let note = format!("The new resource {} may be left behind", cut(&id, QUOTED_BYTES));
        match &course.step {
            Step::Discard { reason: first_reason } => {
                let note = format!("{note}. Its deletion failed with {}", cut(&reason, QUOTED_BYTES));
                self.failed(self.id_of_nothing_new(), first_reason.clone(), Some(note))
            }
            _ => self.failed(self.id_of_nothing_new(), reason, Some(note)),
        }
    }

    /// The id with which a failure can have CloudFormation delete `made`, if there is such an id.
    fn id_for_rollback(&self, made: &Made) -> Option<String> {
        // CDK's framework takes no id with a failure, and skips the Delete that follows.
        if self.request.kind != Some(Kind::Create) || self.routes.returns_custom_answer {
            return None;
        }
        Some(physical_id::write(self.schema(), &made.identifier)).filter(|id| physical_id::fits(id))
    }

    /// The id of a failure after which the stack has just what it had before.
    fn id_of_nothing_new(&self) -> String {
        let id = &self.request.physical_id;
        let has_none = self.request.kind == Some(Kind::Create) || id.is_empty();
        if has_none { physical_id::NOTHING_CREATED.into() } else { id.clone() }
    }

    fn failed(&self, physical_id: String, reason: String, note: Option<String>) -> Answer {
        Answer { physical_id, verdict: Verdict::Failed { reason }, note }
    }
}

/// Whether this code turns a request down, as against one that may strike half way.
fn is_refusal(code: ErrorCode) -> bool {
    matches!(
        code,
        ErrorCode::AlreadyExists
            | ErrorCode::InvalidCredentials
            | ErrorCode::InvalidRequest
            | ErrorCode::InvalidTypeConfiguration
            | ErrorCode::ServiceLimitExceeded
    )
}
