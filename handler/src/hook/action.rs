//! What CloudFormation is about to do.

use std::fmt;

use cfn_schema::HookAction;

/// What CloudFormation is about to do to a target. It displays as `CREATE`, `UPDATE` or `DELETE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Make it.
    Create,
    /// Change or replace it.
    Update,
    /// Delete it, or take it out of its stack.
    Delete,
}

impl Action {
    pub(super) const ALL: [Self; 3] = [Self::Create, Self::Update, Self::Delete];

    /// Its name in a request, such as `CREATE_PRE_PROVISION`.
    pub(super) fn invocation_point(self) -> &'static str {
        self.in_schema().invocation_point()
    }

    fn in_schema(self) -> HookAction {
        match self {
            Self::Create => HookAction::Create,
            Self::Update => HookAction::Update,
            Self::Delete => HookAction::Delete,
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.in_schema().fmt(f)
    }
}
