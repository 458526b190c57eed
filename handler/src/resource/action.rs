//! The five things that CloudFormation can ask of a resource type.

use std::fmt;
use std::time::Duration;

// The doc comment is published in `docs/schemas/request.json`.
/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "UPPERCASE"))]
pub(super) enum Action {
    Create,
    Read,
    Update,
    Delete,
    List,
}

impl Action {
    pub const ALL: [Self; 5] = [Self::Create, Self::Read, Self::Update, Self::Delete, Self::List];

    /// The name in requests, messages and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Read => "READ",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::List => "LIST",
        }
    }

    /// The time that the contract gives one call.
    pub fn time_allowed(self) -> Duration {
        match self {
            Self::Create | Self::Update | Self::Delete => Duration::from_secs(60),
            Self::Read | Self::List => Duration::from_secs(30),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
