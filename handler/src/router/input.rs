//! Prepares a request's JSON for decoding: strict on new input, lenient on old.
//!
//! A rollback sends rejected properties back, as the previous state or in a DELETE. If that call
//! failed too, the stack would be stuck.

use cfn_schema::{OnViolation, Schema, ShapeId, Violation, ViolationKind};
use serde_json::Value;
use tokio::time::Instant;

use crate::callback::{Progress, is_first_call};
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
    pub log_changed_values: bool,
}

impl Input {
    pub fn schema(&self) -> &'static Schema {
        self.tables.schema()
    }

    fn is_new(&self) -> bool {
        matches!(self.action, Action::Create | Action::Update) && is_first_call(&self.wire.callback_context)
    }

    fn lenient(&self, shape: ShapeId, mut json: Value, what: &str) -> Value {
        warn_of(&self.schema().recast(shape, &mut json, OnViolation::Drop), what);
        json
    }

    /// The properties of CREATE or UPDATE.
    pub fn desired(&mut self) -> Result<Value> {
        let (schema, mut json) = (self.schema(), self.wire.request_data.resource_properties.take());
        if !self.is_new() {
            return Ok(self.lenient(schema.model, json, "the properties"));
        }
        reject(&schema.type_name, &self.tables.validator()?.check(schema, &mut json))?;
        Ok(json)
    }

    /// The properties of READ or DELETE.
    pub fn existing(&mut self) -> Result<Value> {
        let json = self.wire.request_data.resource_properties.take();
        let json = self.lenient(self.schema().model, json, "the properties");
        self.require_identifier(&json)?;
        Ok(json)
    }

    /// The previous and the desired properties of UPDATE.
    pub fn change(&mut self) -> Result<(Value, Value)> {
        self.require_identifier(&self.wire.request_data.resource_properties)?;
        let (desired, previous) =
            (self.desired()?, self.wire.request_data.previous_resource_properties.take());
        let previous = self.lenient(self.schema().model, previous, "the previous properties");
        if self.is_new() && tracing::enabled!(tracing::Level::INFO) {
            self.log_changes(&previous, &desired);
        }
        Ok((previous, desired))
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
        Ok(Context::new(self.wire, configuration, progress, self.cutoff))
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

    fn log_changes(&self, previous: &Value, desired: &Value) {
        let schema = self.schema();
        // Either side may or may not carry read-only values, and no user changed them.
        let [previous, desired] = [previous, desired].map(|model| {
            let mut model = model.clone();
            schema.read_only.iter().for_each(|path| path.remove(&mut model));
            model
        });
        let changes = schema.differences(&previous, &desired);
        for change in changes.iter().take(MAX_LOGGED_CHANGES) {
            match (&change.before, &change.after) {
                _ if self.log_changed_values => tracing::info!("UPDATE changes {change}"),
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

fn warn_of(dropped: &[Violation], what: &str) {
    if !dropped.is_empty() {
        tracing::warn!("Ignoring part of {what}: {}", Violation::list(dropped));
    }
}
