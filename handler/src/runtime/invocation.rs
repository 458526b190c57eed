//! One invocation as its protocol sees it: its name, its time limit, and the masking of what it says.
//!
//! No text leaves this module for the user before it has been masked and cut to length.

use std::sync::Arc;

use cfn_schema::Secrets;
use serde_json::Value;
use tokio::time::Instant;

use super::logs::{self, Journal};
use crate::{Error, ErrorCode};

/// The longest message that a user is shown. The log has the whole text.
const MAX_MESSAGE_BYTES: usize = 4096;
const ELLIPSIS: &str = "...";

/// A request that is being served. A clone shares the log and the secrets.
#[derive(Clone)]
pub(crate) struct Invocation {
    name: &'static str,
    pub(super) journal: Arc<Journal>,
    /// When the work is given up, to leave time for the logs and the answer. `None` outside Lambda.
    pub(super) cutoff: Option<Instant>,
}

/// An [`Error`] that has been logged, in the form in which the user may see it.
pub(crate) struct Failure {
    pub code: ErrorCode,
    /// Masked, within the length limit, and never blank.
    pub message: String,
    /// What the handler attached to its error, untouched. It may hold secrets.
    pub attachment: Option<Value>,
}

impl Invocation {
    pub fn new(name: &'static str, secrets: Secrets, cutoff: Option<Instant>) -> Self {
        Self { name, journal: Arc::new(Journal::new(secrets)), cutoff }
    }

    /// The subject of messages about this invocation, as in "CREATE succeeded".
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Masks a message, and cuts it to length.
    pub fn message_for_user(&self, message: String) -> String {
        // Masking comes first: a cut through a secret would leave a half that nothing recognises.
        let message = logs::mask(&self.journal, message);
        if message.len() <= MAX_MESSAGE_BYTES {
            return message;
        }
        let end = message.floor_char_boundary(MAX_MESSAGE_BYTES - ELLIPSIS.len());
        format!("{}{ELLIPSIS}", &message[..end])
    }

    /// Logs an error with all its causes, and returns what the user may see of it.
    pub fn fail(&self, mut error: Error) -> Failure {
        let name = self.name;
        let code = error.code();
        let explanation = format!("{error:?}");
        tracing::error!("{name} failed with {explanation}");
        // A slow CloudWatch may take only the last few lines, which must still say how the call ended.
        if explanation.len() > MAX_MESSAGE_BYTES {
            tracing::error!("{name} failed with {code}; the line before has the cause");
        }
        let message = if error.message().trim().is_empty() {
            format!("{name} failed with {code}, and the handler gave no reason")
        } else {
            error.message().to_owned()
        };
        Failure { code, message: self.message_for_user(message), attachment: error.take_attachment() }
    }
}
