//! Calls handlers, and tries again after a passing fault.
//!
//! It writes nothing, so drift detection and planning can use it alone. Only NotFound is ever taken to mean
//! that a resource is absent. Whatever a handler says has its secrets masked before it is passed on.

use std::fmt::Display;
use std::time::Duration;

use cfn_local::{Action, ErrorCode, Event, Fault, Operation, ResourceType, Settings};
use serde_json::Value;

use crate::engine::Options;
use crate::logs::warnings_in;
use crate::progress::{Observer, Progress};
use crate::secrets::Secrets;
use crate::site::Site;
use crate::stack_id::home_of;
use crate::tags::Tags;
use crate::types::{Types, models};

const MAX_RETRIES: u32 = 5;
/// Each later wait is twice as long.
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

/// The way to the handlers, for one tree of stacks.
pub(crate) struct Caller<'e> {
    pub types: &'e Types,
    /// With the region and the account of the tree.
    pub settings: Settings,
    pub options: Options,
    observer: &'e Observer,
}

/// How one call ended: with an event from the handler, or without one.
pub(crate) struct Answer {
    outcome: Result<Event, Fault>,
    /// The token of its request.
    token: String,
}

/// An answer, and whether the same call is to be made again.
pub(crate) struct Attempt {
    pub answer: Answer,
    /// How long to wait before the retry. `None` if the answer stands.
    pub retry_after: Option<Duration>,
}

/// Counts the retries in a row of one operation.
#[derive(Default)]
pub(crate) struct Retries(u32);

/// A resource that READ has found.
pub(crate) struct Existing {
    pub physical_id: String,
    /// It has the primary identifier.
    pub model: Value,
}

impl Answer {
    pub fn event(&self) -> Option<&Event> {
        self.outcome.as_ref().ok()
    }

    /// The event, if it is IN_PROGRESS.
    pub fn in_progress(&self) -> Option<&Event> {
        self.event().filter(|event| event.status() == cfn_local::Status::InProgress)
    }

    pub fn has_succeeded(&self) -> bool {
        self.event().is_some_and(|event| event.status() == cfn_local::Status::Success)
    }

    pub fn failed_with(&self, code: ErrorCode) -> bool {
        self.event().is_some_and(|event| event.failed_with(code))
    }

    /// Whether the handler could not even be started, and so cannot have done anything.
    pub fn never_started(&self) -> bool {
        matches!(self.outcome, Err(Fault::Start(_)))
    }

    /// The reason for a failed status, in the service's words.
    pub fn reason(&self) -> String {
        match &self.outcome {
            Ok(event) => format!(
                "Resource handler returned message: \"{}\" (RequestToken: {}, HandlerErrorCode: {})",
                event.message().unwrap_or("null"),
                self.token,
                event.error_code().map_or(ErrorCode::InternalFailure.to_string(), String::from)
            ),
            Err(fault) => fault.to_string(),
        }
    }
}

impl Retries {
    /// The wait before the next retry, unless they are used up.
    fn next_backoff(&mut self) -> Option<Duration> {
        if self.0 >= MAX_RETRIES {
            return None;
        }
        let backoff = FIRST_BACKOFF * 2u32.pow(self.0);
        self.0 += 1;
        Some(backoff)
    }
}

impl<'e> Caller<'e> {
    /// A stack stays where it was created, so the root's id overrides the region and account of `settings`.
    pub fn new(
        types: &'e Types,
        mut settings: Settings,
        options: Options,
        observer: &'e Observer,
        root_id: &str,
    ) -> Self {
        let home = home_of(root_id);
        settings.region = home.region.into();
        settings.account_id = home.account.into();
        Self { types, settings, options, observer }
    }

    /// Adds what every request carries and a handler might repeat: credentials and type configurations.
    pub fn add_secrets_of_requests(&self, secrets: &mut Secrets) {
        for kind in self.types.all() {
            secrets.add_without_storing(&kind.secrets(&self.settings));
        }
        for function in self.types.functions() {
            secrets.add_without_storing(&function.environment_secrets(&self.settings));
        }
    }

    /// Makes one call of an operation from [`operation`].
    pub async fn call(
        &self,
        site: &Site,
        kind: &ResourceType,
        operation: &mut Operation,
        retries: &mut Retries,
        secrets: &Secrets,
    ) -> Attempt {
        let call = operation.call(kind, &self.settings).await;
        let token = call.request["bearerToken"].as_str().unwrap_or_default().to_owned();
        let answer = Answer { outcome: call.outcome, token };
        let retry_after =
            if answer.event().is_some_and(Event::is_retriable) { retries.next_backoff() } else { None };

        let is_over = retry_after.is_none() && answer.in_progress().is_none();
        // NotFound is often the answer that was hoped for, and its log would only be noise.
        let has_failed = is_over && !answer.has_succeeded() && !answer.failed_with(ErrorCode::NotFound);
        self.show_log(site, &call.log, has_failed);

        if retry_after.is_some() {
            let warning = format!("{site}: trying {} again after: {}", operation.action(), answer.reason());
            self.observer.warn(secrets, &warning);
        } else {
            *retries = Retries::default();
        }
        Attempt { answer, retry_after }
    }

    /// Shows the log of a call, which must be masked already: all of it after a failure or on request, and
    /// otherwise its warnings.
    pub fn show_log(&self, source: &impl Display, log: &str, has_failed: bool) {
        if !has_failed && !self.options.shows_all_logs {
            for line in warnings_in(log) {
                self.observer.notify(Progress::Warning(&format!("{source} logged: {line}")));
            }
        } else if !log.is_empty() {
            self.observer.notify(Progress::Log(log));
        }
    }

    /// READ with nothing but an identifier. `Ok(None)` is NotFound, and the error is a reason.
    pub async fn read(
        &self,
        site: &Site,
        kind: &ResourceType,
        identifier: &Value,
        tags: &Tags,
        secrets: &Secrets,
    ) -> Result<Option<Value>, String> {
        let mut read =
            operation(site, Action::Read, identifier.clone(), secrets).stack_tags(tags.clone(), Tags::new());
        let mut retries = Retries::default();
        let answer = loop {
            let attempt = self.call(site, kind, &mut read, &mut retries, secrets).await;
            match attempt.retry_after {
                Some(backoff) => self.settings.pause(backoff).await,
                None => break attempt.answer,
            }
        };
        if answer.failed_with(ErrorCode::NotFound) {
            return Ok(None);
        }
        if !answer.has_succeeded() {
            return Err(answer.reason());
        }
        let Some(model) = answer.event().and_then(Event::model).filter(|model| model.is_object()) else {
            return Err("READ succeeded without a model; this is a handler bug".into());
        };
        let mut model = models::typed(kind.schema(), model);
        kind.schema().strip_write_only(&mut model);
        Ok(Some(model))
    }

    /// Finds the resource that a template's properties name. The error is a reason.
    ///
    /// `Ok(None)` if READ answers NotFound, and also if the properties have no whole identifier.
    pub async fn look_up(
        &self,
        site: &Site,
        kind: &ResourceType,
        properties: &Value,
        tags: &Tags,
        secrets: &Secrets,
    ) -> Result<Option<Existing>, String> {
        let schema = kind.schema();
        let Some(key) = models::lookup_key(schema, properties) else { return Ok(None) };
        let Some(mut model) = self.read(site, kind, &key, tags, secrets).await? else { return Ok(None) };
        if schema.physical_id(&model).is_none() {
            model = models::with_identifier(schema, &model, &models::typed(schema, &key));
        }
        match schema.physical_id(&model) {
            Some(physical_id) => Ok(Some(Existing { physical_id, model })),
            None => Err("READ succeeded without the primary identifier; this is a handler bug".into()),
        }
    }
}

/// An operation on the resource at `site`, which masks the stack's secrets in all that the handler says.
pub(crate) fn operation(site: &Site, action: Action, model: Value, secrets: &Secrets) -> Operation {
    Operation::new(action, model)
        .in_stack(site.stack(), &site.id)
        .rollback(site.is_rollback())
        .masking(secrets.masker())
}
