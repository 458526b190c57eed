//! How a call ends, in no wire format.
//!
//! An outcome has been held to the contract: no model in it has a write-only value, unless it is the
//! input of the next call.

use cfn_schema::{OnViolation, Schema};
use serde_json::Value;

use super::model_text::ModelText;
use crate::ErrorCode;
use crate::runtime::Failure;

/// The end of one call. Only a failure's message is masked; the others are as the handler wrote them.
pub(super) enum Outcome {
    /// The operation has succeeded.
    Done {
        /// The resource, with its primary identifier. `None` after DELETE.
        model: Option<ModelText>,
        message: Option<String>,
    },
    /// LIST has found these resources, each with its primary identifier.
    Page {
        models: Vec<Value>,
        /// `None` on the last page.
        next_token: Option<String>,
        message: Option<String>,
    },
    /// The operation needs another call.
    Again {
        /// The next call's properties, write-only values included.
        model: Value,
        /// The next call's callback context.
        context: Value,
        /// The least time until that call.
        delay_seconds: u64,
        message: Option<String>,
    },
    /// The operation has failed.
    Failed {
        code: ErrorCode,
        message: String,
        /// What was made before the failure, for a rollback to delete.
        model: Option<Value>,
    },
}

impl Outcome {
    /// The outcome of a failure. `fallback` is its model unless the handler attached one to its error.
    pub fn failed(failure: Failure, fallback: Option<Value>, schema: &Schema) -> Self {
        let mut model = failure.attachment.or(fallback);
        if let Some(model) = &mut model {
            schema.recast(schema.model, model, OnViolation::Drop);
            schema.strip_write_only(model);
        }
        Self::Failed { code: failure.code, message: failure.message, model }
    }
}
