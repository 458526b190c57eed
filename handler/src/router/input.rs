//! Prepares a request's JSON for decoding: strict on new input, lenient on old.
//!
//! A rollback sends rejected properties back, as the previous state or in a DELETE. If that call
//! failed too, the stack would be stuck. But lenient is never silent: what was dropped still counts as
//! a change, and an identifier that cannot be read does not pass for one that is absent.

use std::sync::Arc;

use cfn_schema::{OnViolation, PropertyPath, Schema, Violation, ViolationKind};
use serde_json::Value;
use tokio::time::Instant;

use crate::callback::{Progress, is_first_call};
use crate::logs::Journal;
use crate::resource::{Tables, decode, reject};
use crate::wire::{self, Action};
use crate::{Context, Error, ErrorCode, Resource, Result};

/// How many changes of one UPDATE are logged.
const MAX_LOGGED_CHANGES: usize = 200;

pub(super) struct Input {
    pub action: Action,
    pub wire: wire::Request,
    pub tables: &'static Tables,
    pub cutoff: Option<Instant>,
    pub journal: Arc<Journal>,
    pub log_changed_values: bool,
}

/// The properties of an UPDATE.
pub(super) struct Change {
    pub desired: Value,
    /// Recast, and without what does not decode.
    pub previous: Value,
    pub previous_as_sent: Value,
    /// Whether nothing had to be dropped from `previous`.
    pub is_previous_whole: bool,
}

impl Input {
    pub fn schema(&self) -> &'static Schema {
        self.tables.schema()
    }

    fn is_new(&self) -> bool {
        matches!(self.action, Action::Create | Action::Update) && is_first_call(&self.wire.callback_context)
    }

    /// Recasts a model in place, and returns what it had to drop.
    fn lenient(&self, model: &mut Value, what: &str) -> Vec<Violation> {
        let dropped = self.schema().recast(self.schema().model, model, OnViolation::Drop);
        warn_of(&dropped, what);
        dropped
    }

    /// The properties of CREATE, and those of the first call of UPDATE.
    pub fn desired(&mut self) -> Result<Value> {
        let schema = self.schema();
        let mut json = self.wire.request_data.resource_properties.take();
        if self.is_new() {
            reject(&schema.type_name, &self.tables.validator()?.check(schema, &mut json))?;
        } else {
            self.lenient(&mut json, "the properties");
        }
        Ok(json)
    }

    /// The properties of READ or DELETE, and those of a later call of UPDATE.
    pub fn existing(&mut self) -> Result<Value> {
        let mut json = self.wire.request_data.resource_properties.take();
        let sent_identifiers = identifiers_in(self.schema(), &json);
        if !self.lenient(&mut json, "the properties").is_empty() {
            self.require_readable_identifier(&json, sent_identifiers)?;
        }
        self.require_identifier(&json)?;
        Ok(json)
    }

    pub fn change(&mut self) -> Result<Change> {
        // Without an identifier, the answer is about that and not about the other properties.
        let is_identified = self.schema().is_identified(&self.wire.request_data.resource_properties);
        let desired = if self.is_new() && is_identified { self.desired()? } else { self.existing()? };
        let previous_as_sent = self.wire.request_data.previous_resource_properties.take();
        let mut previous = previous_as_sent.clone();
        let is_previous_whole = self.lenient(&mut previous, "the previous properties").is_empty();
        let change = Change { desired, previous, previous_as_sent, is_previous_whole };
        if self.is_new() && tracing::enabled!(tracing::Level::INFO) {
            self.log_changes(&change);
        }
        Ok(change)
    }

    pub fn filter(&mut self) -> Value {
        let (schema, mut json) = (self.schema(), self.wire.request_data.resource_properties.take());
        let mut dropped =
            schema.recast(schema.list_filter.unwrap_or(schema.model), &mut json, OnViolation::Drop);
        // `cfn test` sends a whole model where a `handlerSchema` names only a few properties.
        dropped
            .retain(|violation| schema.list_filter.is_none() || violation.kind != ViolationKind::Undeclared);
        warn_of(&dropped, "the filter");
        json
    }

    pub fn into_context<M: Resource>(mut self, progress: Progress) -> Result<Context<M>> {
        let mut configuration = M::TypeConfiguration::default();
        if let Some(shape) = self.schema().configuration {
            let mut json = self.wire.request_data.type_configuration.take();
            // One configuration serves every version of a type, so an unknown key is never fatal.
            let dropped = self.schema().recast(shape, &mut json, OnViolation::Drop).into_iter();
            let (fatal, ignored): (Vec<_>, Vec<_>) =
                dropped.partition(|v| self.is_new() && v.kind != ViolationKind::Undeclared);
            if !fatal.is_empty() {
                let message = format!(
                    "The type configuration does not fit the schema of {}: {}",
                    M::TYPE_NAME,
                    Violation::list(&fatal)
                );
                return Err(Error::new(ErrorCode::InvalidTypeConfiguration, message));
            }
            warn_of(&ignored, "the type configuration");
            configuration = decode(json)?;
        }
        Ok(Context::new(self.wire, configuration, progress, self.cutoff, self.journal))
    }

    /// `json` has been recast, and `sent_identifiers` has not.
    fn require_readable_identifier(&self, json: &Value, mut sent_identifiers: Value) -> Result<()> {
        let schema = self.schema();
        // On their own, since the list for the whole model is cut short if much else is wrong.
        let mut dropped = schema.recast(schema.model, &mut sent_identifiers, OnViolation::Drop);
        let is_identified = schema.is_identified(json);
        // An additional identifier matters only if there is nothing else to go by.
        let additional = schema.additional_identifiers.iter().flatten().filter(|_| !is_identified);
        let parts: Vec<_> = schema.primary_identifier.iter().chain(additional).collect();
        dropped.retain(|violation| parts.iter().any(|part| overlaps(part, &violation.pointer)));
        if !dropped.is_empty() {
            // NotFound would tell a stack that the resource is gone, though nobody has looked for it.
            return Err(Error::invalid_request(format!(
                "The identifier of the {} cannot be read: {}",
                schema.type_name,
                Violation::list(&dropped)
            )));
        }
        Ok(())
    }

    fn require_identifier(&self, json: &Value) -> Result<()> {
        let schema = self.schema();
        if schema.is_identified(json) {
            return Ok(());
        }
        let (action, missing) = (self.action, super::output::missing_parts(schema, json));
        Err(Error::not_found(format!(
            "The {} was not found: {action} came without its identifier {missing}",
            schema.type_name
        )))
    }

    fn log_changes(&self, change: &Change) {
        let schema = self.schema();
        let mut desired = change.desired.clone();
        let mut previous = change.previous_as_sent.clone();
        schema.recast(schema.model, &mut previous, OnViolation::Keep);
        // Either side may or may not carry read-only values, and no user changed them.
        for path in &schema.read_only {
            path.remove(&mut previous);
            path.remove(&mut desired);
        }
        // What today's schema does not admit may have been write-only in an earlier one.
        let shows_values = self.log_changed_values && change.is_previous_whole;
        let changes = schema.differences(&previous, &desired);
        for change in changes.iter().take(MAX_LOGGED_CHANGES) {
            match (&change.before, &change.after) {
                _ if shows_values => tracing::info!("UPDATE changes {change}"),
                (None, _) => tracing::info!("UPDATE adds {}", change.pointer),
                (_, None) => tracing::info!("UPDATE removes {}", change.pointer),
                _ => tracing::info!("UPDATE changes {}", change.pointer),
            }
        }
        match changes.len() {
            0 => tracing::info!("UPDATE changes no property"),
            count if count > MAX_LOGGED_CHANGES => {
                tracing::info!("UPDATE makes {} more changes", count - MAX_LOGGED_CHANGES)
            }
            _ => {}
        }
    }
}

/// A copy of `model` with only its identifiers, or with whatever stands in their way.
fn identifiers_in(schema: &Schema, model: &Value) -> Value {
    let paths = schema.primary_identifier.iter().chain(schema.additional_identifiers.iter().flatten());
    let mut copy = Value::Null;
    for path in paths {
        let mut source = model;
        let mut target = &mut copy;
        for key in path.segments() {
            if source.is_object() {
                source = &source[key];
                target = &mut target[key];
            }
        }
        target.clone_from(source);
    }
    copy
}

/// Whether the value at `pointer` is the one at `path`, holds it, or is a part of it.
fn overlaps(path: &PropertyPath, pointer: &str) -> bool {
    pointer.is_empty()
        || PropertyPath::new(pointer).segments().iter().zip(path.segments()).all(|(a, b)| a == b)
}

fn warn_of(dropped: &[Violation], what: &str) {
    if !dropped.is_empty() {
        tracing::warn!("Ignoring part of {what}: {}", Violation::list(dropped));
    }
}
