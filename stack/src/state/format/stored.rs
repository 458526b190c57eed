//! The stored entries, exactly as they are written.
//!
//! Users have files in this format, so no name or type here may change. A field may be added if it has a
//! default and an older release can safely overlook it. Anything else needs a new version.
//! What a later version has added says so, and all else is as in version 1.
//!
//! Each type has a namesake in memory, which documents its fields.

use std::collections::{BTreeMap, BTreeSet};

use cfn_local::hook::FailureMode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

// Statuses and modes are stored in the service's spelling, which the public types are bound to as well.
use crate::hooks::HookStatus;
use crate::status::Status;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    Opened { stack: String, parent: Option<String>, time: String },
    Defined { stack: String, definition: Definition },
    Outputs { stack: String, outputs: Vec<OutputState> },
    Committed { stack: String },
    Event { stack: String, event: EventState },
    Resource { stack: String, id: String, resource: Option<Box<Resource>> },
    Secret { text: String, secrecy: Secrecy },
    // These three are there since version 3.
    Redefined { stack: String, change: Redefinition },
    Used { stack: String, uses: Uses },
    Moved { stack: String, row: Move },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Definition {
    pub template: Value,
    /// The first release did not write it.
    #[serde(default)]
    pub order: Vec<String>,
    pub parameters: BTreeMap<String, String>,
    pub given: BTreeSet<String>,
    pub tags: BTreeMap<String, String>,
    pub mocks: BTreeMap<String, Value>,
    /// Since version 3.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mock_others: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Redefinition {
    /// A JSON Patch, as in RFC 6902.
    pub template: json_patch::Patch,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mocks: Option<Mocks>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mocks {
    pub by_target: BTreeMap<String, Value>,
    pub others: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Uses {
    pub imports: BTreeSet<String>,
    pub exports: BTreeMap<String, String>,
    pub references: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Move {
    pub from: Spot,
    pub to: Spot,
    pub count: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Spot {
    pub pass: usize,
    pub position: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct OutputState {
    pub key: String,
    pub value: String,
    pub description: Option<String>,
    pub export: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EventState {
    pub id: String,
    pub time: String,
    pub logical_id: Option<String>,
    pub type_name: String,
    pub physical_id: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    /// The first release overlooks it, and sees an event that repeats a status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<HookEvent>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct HookEvent {
    pub name: String,
    pub status: HookStatus,
    pub reason: String,
    pub point: String,
    pub mode: FailureMode,
    pub id: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Resource {
    pub latest: Option<EventState>,
    pub current: Option<Instance>,
    pub replaced: Option<Instance>,
    pub retired: Vec<Instance>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Instance {
    pub key: String,
    pub type_name: String,
    pub backing: Backing,
    pub physical_id: Option<String>,
    pub identifier: Value,
    pub properties: Value,
    pub tags: BTreeMap<String, String>,
    pub attributes: Option<Value>,
    pub phase: Phase,
    /// Since version 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejected: Option<Value>,
    pub unfinished: Option<Unfinished>,
    pub placement: Placement,
    pub imported: bool,
    pub committed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Backing {
    Handler,
    Mock,
    Stack,
    /// Since version 2.
    Custom,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    Creating,
    Ready,
    Updating { properties: Value, tags: BTreeMap<String, String> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unfinished {
    pub mutation: Mutation,
    pub token: String,
    pub model: Option<Value>,
    pub context: Option<Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mutation {
    Create,
    Update,
    Delete,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Placement {
    pub depends_on: BTreeSet<String>,
    pub pass: usize,
    pub position: usize,
    pub deletion_policy: Policy,
    pub replace_policy: Policy,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Policy {
    Delete,
    Retain,
    RetainExceptOnCreate,
    /// Since version 3.
    Snapshot,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Secrecy {
    NoEcho,
    WriteOnly,
}
