//! The five actions of the resource protocol, with their names on the wire and in a schema.

use std::fmt;
use std::str::FromStr;

/// What a request asks for. It displays as it is written on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// `CREATE`.
    Create,
    /// `READ`.
    Read,
    /// `UPDATE`.
    Update,
    /// `DELETE`.
    Delete,
    /// `LIST`.
    List,
}

impl Action {
    /// The key under `handlers` in a schema.
    pub fn handler_name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::List => "list",
        }
    }

    /// Whether the action changes nothing. Such an action must finish in one call, and has less time.
    pub(crate) fn only_reads(self) -> bool {
        matches!(self, Self::Read | Self::List)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.handler_name().to_uppercase())
    }
}

impl FromStr for Action {
    type Err = String;

    /// Takes the name in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Self::Create, Self::Read, Self::Update, Self::Delete, Self::List];
        let found = all.into_iter().find(|action| action.handler_name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| "the actions are CREATE, READ, UPDATE, DELETE and LIST".into())
    }
}
