//! The statuses of stacks and resources. Their spelling is part of the JSON output and of the stored state.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The status of a stack or a resource. It prints and serialises as the service spells it.
///
/// ```
/// use cfn_stack::Status;
///
/// assert_eq!(Status::UpdateRollbackFailed.to_string(), "UPDATE_ROLLBACK_FAILED");
/// assert!(Status::UpdateRollbackFailed.is_failed());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the service's status of that name")]
pub enum Status {
    CreateInProgress,
    CreateComplete,
    CreateFailed,
    DeleteInProgress,
    DeleteComplete,
    DeleteFailed,
    DeleteSkipped,
    ImportInProgress,
    ImportComplete,
    ImportFailed,
    RollbackInProgress,
    RollbackComplete,
    RollbackFailed,
    UpdateInProgress,
    UpdateCompleteCleanupInProgress,
    UpdateComplete,
    UpdateFailed,
    UpdateRollbackInProgress,
    UpdateRollbackCompleteCleanupInProgress,
    UpdateRollbackComplete,
    UpdateRollbackFailed,
}

impl Status {
    /// Whether the status ends in `_FAILED`.
    pub fn is_failed(self) -> bool {
        self.to_string().ends_with("_FAILED")
    }

    /// Whether the status ends in `_IN_PROGRESS`.
    pub fn is_in_progress(self) -> bool {
        self.to_string().ends_with("_IN_PROGRESS")
    }

    /// Whether a stack matches its deployed template, with nothing left to finish.
    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::CreateComplete | Self::UpdateComplete | Self::UpdateRollbackComplete)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
