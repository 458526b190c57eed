//! How far a request has come. One invocation hands it to the next, which may run a later release: it is a
//! stored format, with a sample in `tests/stored/custom-continuation-v1.json`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::clock::now_millis;
use crate::resource::action::Action;
use crate::{Error, Result};

/// The key under which a request carries its course.
const KEY: &str = "CfnHandlerContinuation";
const VERSION: &str = "1";

/// One operation of the handler, and the purpose that it has in a request.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Step {
    /// Nothing has been called yet.
    #[default]
    Begin,
    /// CREATE, for a new resource or for a replacement.
    Create,
    /// UPDATE in place.
    Update { previous: Value },
    /// READ, to see whether an Update needs a replacement or only undoes one that failed.
    Inspect {
        /// Whether UPDATE has refused the change of a conditionally create-only property.
        is_conditional: bool,
    },
    /// READ, for the attributes of a resource that is ready.
    Describe,
    /// READ, to see whether an id that looks invented or breaks the schema is a real one after all.
    Confirm,
    /// DELETE of such an id, where READ cannot say. If it is refused as invalid, it is not ours.
    DeleteDoubtful,
    /// DELETE, as CloudFormation asks.
    Delete,
    /// DELETE, of what a failed request has made and cannot name in its answer.
    Discard {
        /// Why the request failed.
        reason: String,
    },
}

impl Step {
    /// `None` for a step that calls nothing.
    pub fn action(&self) -> Option<Action> {
        match self {
            Self::Begin => None,
            Self::Create => Some(Action::Create),
            Self::Update { .. } => Some(Action::Update),
            Self::Inspect { .. } | Self::Describe | Self::Confirm => Some(Action::Read),
            Self::Delete | Self::DeleteDoubtful | Self::Discard { .. } => Some(Action::Delete),
        }
    }
}

/// All that a request must remember between two calls.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Course {
    /// When the request arrived, in milliseconds since the epoch.
    pub started_at: u64,
    /// When the next call is due, likewise.
    pub due_at: u64,
    /// How many invocations the request has had, this one included.
    pub invocations: u32,
    pub step: Step,
    /// The properties of the next call.
    pub model: Value,
    /// The callback envelope of the next call; `null` for the step's first.
    pub callback_context: Value,
    /// How often the next call has been tried and has failed with a retriable code.
    pub retries: u32,
    /// The handler's latest message, masked. It explains a step that runs out of time.
    pub remark: Option<String>,
    /// What this request's CREATE has made, as far as it has said.
    pub made: Option<Made>,
    /// Whether READ has found the stack's resource gone, so that its replacement may have the same identifier.
    pub is_current_gone: bool,
    /// Whether UPDATE has answered NotUpdatable.
    pub was_not_updatable: bool,
}

/// A resource that CREATE has named.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Made {
    /// A model with nothing but the primary identifier.
    pub identifier: Value,
    /// Whether the handler has said that it made this. IN_PROGRESS may name what is yet to be made.
    pub is_certain: bool,
}

impl Course {
    pub fn starting_now() -> Self {
        Self { started_at: now_millis(), invocations: 1, ..Self::default() }
    }

    /// Makes `step` the next one, due at once.
    pub fn begin(&mut self, step: Step, model: Value) {
        self.step = step;
        self.model = model;
        self.callback_context = Value::Null;
        self.due_at = 0;
        self.retries = 0;
        self.remark = None;
    }

    /// `request` with this course in it, as the payload of the next invocation.
    pub fn attached_to(&self, request: &Value) -> String {
        let mut payload = request.clone();
        // As text, the course adds nothing to the depth of the payload, which is limited.
        payload[KEY] = json!({ "version": VERSION, "course": json!(self).to_string() });
        payload.to_string()
    }

    /// The course that an earlier invocation has put in `request`, if it has.
    pub fn carried_by(request: &Value) -> Result<Option<Self>> {
        let Some(continuation) = request.get(KEY) else { return Ok(None) };
        let unreadable = |cause| {
            Error::internal(format!(
                "The operation cannot go on, since its `{KEY}` {cause}. What it had made may be left behind"
            ))
        };
        if continuation["version"] != VERSION {
            return Err(unreadable("is from a later release of cfn-handler"));
        }
        let text = continuation["course"].as_str().unwrap_or_default();
        let mut course: Self = serde_json::from_str(text).map_err(|_| unreadable("is damaged"))?;
        course.invocations = course.invocations.saturating_add(1);
        Ok(Some(course))
    }
}
