//! Decides which of the five functions a request needs next, and what it answers in the end.
//!
//! | Request | Steps |
//! |---|---|
//! | Create | `Create`, `Describe` |
//! | Update | `Update`, `Describe` |
//! | Update of what cannot change | `Inspect`; then `Create`, `Describe`, unless it only undoes a failed replacement |
//! | Delete | `Confirm` if the id may not be ours; `Delete` or `DeleteDoubtful` |
//!
//! Two rules hold throughout. An existing resource is named by the physical id and never by the properties. And
//! what a request has made ends up in its answer's id, or is discarded, or is named as left behind.

mod delete;
mod failure;
mod update;

use cfn_schema::{OnViolation, Schema};
use serde_json::Value;

use super::answer::{self, Answer, Verdict};
use super::course::{Course, Made, Step};
use super::request::{Kind, Request};
use super::{attributes, physical_id};
use crate::resource::action::Action;
use crate::resource::model::copy_identifier;
use crate::resource::routes::Routes;
use crate::runtime::Invocation;
use crate::{Error, Result};

/// The rules for one request. It makes no call itself.
#[derive(Clone, Copy)]
pub(super) struct Lifecycle<'l> {
    pub request: &'l Request,
    pub routes: &'l Routes,
    pub invocation: &'l Invocation,
}

/// What follows the end of a step.
pub(super) enum Next {
    /// This step, with these properties.
    Step(Step, Value),
    Answer(Answer),
}

impl Lifecycle<'_> {
    fn schema(&self) -> &'static Schema {
        self.routes.schema()
    }

    /// The first step. It fails if the request is refused before any call.
    pub fn begin(&self) -> Result<Next> {
        match self.request.kind {
            Some(Kind::Update) => self.begin_update(),
            Some(Kind::Delete) => self.begin_delete(),
            _ => Ok(self.create()),
        }
    }

    /// What follows when the current step has succeeded with `model`.
    pub fn after_success(&self, course: &mut Course, model: Value) -> Next {
        let next = match course.step {
            Step::Begin => self.begin(),
            Step::Create => self.after_create(course, &model),
            Step::Update { .. } => self.describe(None, &model),
            Step::Inspect { is_conditional } => self.after_inspection(&model, is_conditional),
            Step::Describe => self.succeed(course.made.as_ref(), &model),
            Step::Confirm => Ok(self.delete(&course.model)),
            Step::Delete | Step::DeleteDoubtful => Ok(self.deleted()),
            Step::Discard { .. } => Ok(self.discarded(course)),
        };
        next.unwrap_or_else(|error| self.fail_with(course, error))
    }

    /// Notes the resource that `model` names, if the current step is CREATE and that resource is a new one.
    pub fn note_made(&self, course: &mut Course, model: &Value, is_certain: bool) {
        if !matches!(course.step, Step::Create) {
            return;
        }
        let Some(identifier) = self.identifier_in(model) else { return };
        if self.is_current(&identifier) {
            return;
        }
        let mut made = Made { identifier, is_certain };
        match course.made.take() {
            Some(earlier) if earlier.identifier == made.identifier => made.is_certain |= earlier.is_certain,
            Some(earlier) => {
                let id = physical_id::write(self.schema(), &earlier.identifier);
                tracing::warn!("CREATE now names another resource, so {id} may be left behind");
            }
            None => {}
        }
        course.made = Some(made);
    }

    fn create(&self) -> Next {
        Next::Step(Step::Create, self.request.properties.clone())
    }

    fn after_create(&self, course: &mut Course, model: &Value) -> Result<Next> {
        if self.is_current(model) && !course.is_current_gone {
            // CloudFormation would take the same id for an update in place, and never learn of the mistake.
            return Err(Error::invalid_request(
                "The resource must be replaced, but CREATE gave the new one the identifier of the old one",
            ));
        }
        self.note_made(course, model, true);
        if !physical_id::fits(&physical_id::write(self.schema(), model)) {
            return Err(Error::invalid_request(format!(
                "The identifier is longer than the {} bytes of a custom resource's physical id",
                physical_id::MAX_BYTES
            )));
        }
        self.describe(course.made.as_ref(), model)
    }

    /// Gets the attributes of a resource that is ready. As in the registry, they come from READ.
    fn describe(&self, made: Option<&Made>, model: &Value) -> Result<Next> {
        let schema = self.schema();
        let has_more_to_read = schema.read_only.iter().any(|path| !schema.primary_identifier.contains(path));
        match schema.identifier_model(model) {
            Some(identifier) if has_more_to_read && self.routes.has(Action::Read) => {
                Ok(Next::Step(Step::Describe, identifier))
            }
            _ => self.succeed(made, model),
        }
    }

    /// The success of a Create or an Update, unless its attributes are too large to be sent.
    fn succeed(&self, made: Option<&Made>, model: &Value) -> Result<Next> {
        let physical_id = match made {
            Some(made) => physical_id::write(self.schema(), &made.identifier),
            // Any other spelling of the same identifier would have CloudFormation delete the resource.
            None => self.request.physical_id.clone(),
        };
        let data = attributes::of(self.schema(), model);
        let is_secret = data.values().any(|attribute| self.has_secret(attribute));
        let largest =
            data.iter().max_by_key(|(_, value)| value.to_string().len()).map(|(name, _)| name.clone());
        let mut answer = Answer { physical_id, verdict: Verdict::Success { data, is_secret }, note: None };

        let size = answer.size(&self.request.ids);
        if size > answer::MAX_BYTES {
            return Err(Error::internal(format!(
                "The read-only properties are too large: the answer would have {size} bytes, and a custom \
                 resource's may have {}. The largest is {}",
                answer::MAX_BYTES,
                largest.unwrap_or_default()
            )));
        }
        if made.is_none() {
            answer.note = self.doubt_about_keeping()?;
        }
        Ok(Next::Answer(answer))
    }

    fn has_secret(&self, attribute: &Value) -> bool {
        match attribute {
            Value::Array(items) => items.iter().any(|item| self.has_secret(item)),
            text => text.as_str().is_some_and(|text| self.invocation.is_secret(text)),
        }
    }

    /// The identifier that the request's physical id stands for. `None` if it stands for no resource of ours.
    fn current(&self) -> Result<Option<Value>> {
        if self.request.kind == Some(Kind::Create) {
            return Ok(None);
        }
        physical_id::read(self.schema(), &self.request.physical_id)
    }

    /// Whether `model` names the resource that the stack has at present.
    fn is_current(&self, model: &Value) -> bool {
        let schema = self.schema();
        match (self.current(), self.identifier_in(model)) {
            (Ok(Some(current)), Some(named)) => {
                !schema.differs_at_any(&schema.primary_identifier, &current, &named)
            }
            _ => false,
        }
    }

    /// The primary identifier of a model, in the schema's types.
    fn identifier_in(&self, model: &Value) -> Option<Value> {
        let schema = self.schema();
        let mut identifier = schema.identifier_model(model)?;
        schema.recast(schema.model, &mut identifier, OnViolation::Drop);
        schema.identifier_model(&identifier)
    }

    /// `properties` with this identifier in place of whichever they have.
    fn identified(&self, properties: &Value, identifier: &Value) -> Value {
        let mut model = properties.clone();
        copy_identifier(self.schema(), identifier, &mut model);
        model
    }
}
