//! What a check can do: run operations and compare models.

use std::collections::{BTreeMap, HashSet};

use cfn_schema::{Schema, Secrets, Validator};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Failure;
use super::inputs::Inputs;
use super::ledger::{Attempt, FirstSightings, Ledger};
use super::responses::Responses;
use crate::capped::CappedLog;
use crate::comparison::Strictness;
use crate::{Action, Call, Comparison, ErrorCode, Event, Operation, ResourceType, Settings, Status};

const STACK_TAG: &str = "contract-test-stack-tag";
const MAX_PAGES: usize = 1000;

/// Why a check ends early.
pub(super) enum Stop {
    Skip(String),
    Fail(Box<Failure>),
    Interrupted,
}

pub(super) fn skip_unless(applies: bool, reason: &str) -> Result<(), Stop> {
    if applies { Ok(()) } else { Err(Stop::Skip(reason.into())) }
}

pub(super) struct Session<'s> {
    pub resource: &'s ResourceType,
    pub schema: &'s Schema,
    pub inputs: &'s Inputs,
    /// Whether scalars go as strings, with stack tags; otherwise they go as `cfn test` sends them.
    pub like_production: bool,
    /// Whether the process is ended after each IN_PROGRESS.
    pub restarts: bool,
    pub callbacks: usize,
    pub settings: &'s Settings,
    pub first_sightings: &'s mut FirstSightings,
    pub ledger: Ledger,
    validator: &'s Validator,
    responses: &'s mut Responses,
    interrupted: watch::Receiver<bool>,
    stack_id: String,
    secrets: &'s mut Secrets,
    last_call: Option<Call>,
    log: CappedLog,
}

/// What the checks of a run hand on to each other.
pub(super) struct Findings {
    pub responses: Responses,
    pub first_sightings: FirstSightings,
    /// A handler may repeat a secret in a later check than the one that told it.
    pub secrets: Secrets,
}

impl<'s> Session<'s> {
    pub fn new(
        resource: &'s ResourceType,
        settings: &'s Settings,
        validator: &'s Validator,
        inputs: &'s Inputs,
        findings: &'s mut Findings,
        interrupted: watch::Receiver<bool>,
    ) -> Self {
        let schema = resource.schema();
        let Findings { responses, first_sightings, secrets } = findings;
        secrets.add_write_only(schema, &inputs.create);
        secrets.add_write_only(schema, &inputs.update);
        Self {
            resource,
            schema,
            inputs,
            like_production: false,
            restarts: false,
            callbacks: 0,
            settings,
            first_sightings,
            ledger: Ledger::default(),
            validator,
            responses,
            interrupted,
            stack_id: settings.new_stack_id("contract-test"),
            secrets,
            last_call: None,
            log: CappedLog::default(),
        }
    }

    pub fn ignore_interruptions(&mut self) {
        self.interrupted = watch::channel(false).1;
    }

    pub fn is_valid(&self, model: &Value) -> bool {
        self.validator.check(self.schema, &mut model.clone()).is_empty()
    }

    pub fn fail(&self, message: impl Into<String>) -> Stop {
        self.fail_with(message.into(), Vec::new())
    }

    pub fn require(&self, holds: bool, message: &str) -> Result<(), Stop> {
        if holds { Ok(()) } else { Err(self.fail(message)) }
    }

    pub fn fail_with(&self, message: String, differences: Vec<String>) -> Stop {
        let differences = differences.into_iter().map(|difference| self.secrets.mask(difference)).collect();
        let failure = evidence(self.schema, self.secrets, self.last_call.as_ref(), &self.log, message);
        Stop::Fail(Box::new(Failure { differences, ..failure }))
    }

    pub fn operation(&self, action: Action, properties: &Value) -> Operation {
        let tags = BTreeMap::from_iter(self.like_production.then(|| (STACK_TAG.into(), "on".into())));
        let operation = Operation::new(action, properties.clone()).native_scalars(!self.like_production);
        operation.in_stack(&self.stack_id, "Resource").stack_tags(tags.clone(), tags).masking(self.secrets)
    }

    /// An operation from another stack, which knows nothing of the first.
    pub fn foreign_operation(&self, action: Action, properties: &Value) -> Operation {
        self.operation(action, properties).in_stack(self.settings.new_stack_id("importer"), "Imported")
    }

    /// Follows an operation to its last event.
    pub async fn finish(&mut self, operation: Operation) -> Result<Event, Stop> {
        let attempt = self.begin(operation.action(), operation.properties()).await?;
        self.follow(operation, attempt).await
    }

    /// Creates a resource that the check can do without. `None` if its name is taken or it is refused.
    pub async fn create_if_possible(&mut self, properties: &Value) -> Result<Option<Value>, Stop> {
        let Ok(mut attempt) = self.begin(Action::Create, properties).await else { return Ok(None) };
        attempt.is_optional = true;
        let event = self.follow(self.operation(Action::Create, properties), attempt).await?;
        Ok(event.model().filter(|_| event.status() == Status::Success).cloned())
    }

    async fn follow(&mut self, mut operation: Operation, mut attempt: Attempt) -> Result<Event, Stop> {
        let action = operation.action();
        self.log = CappedLog::default();
        loop {
            if attempt.is_stoppable() && *self.interrupted.borrow() {
                return Err(Stop::Interrupted);
            }
            let sent = operation.properties().clone();
            let call = operation.call(self.resource, self.settings).await;
            self.secrets.include(operation.secrets());
            let outcome = call.outcome.clone();
            self.put_on_record(action, call);
            self.book(&mut attempt, &sent, &outcome);

            let event = outcome.map_err(|fault| self.fail(format!("{action} failed: {fault}.")))?;
            if event.status() != Status::InProgress {
                return Ok(event);
            }
            self.callbacks += 1;
            if self.restarts {
                self.resource.handler().restart().await;
            }
            let mut interrupted = self.interrupted.clone();
            tokio::select! {
                () = self.settings.pause(event.callback_delay()) => {}
                true = async { interrupted.wait_for(|stop| *stop).await.is_ok() }, if attempt.is_stoppable() => {}
            }
        }
    }

    /// Holds a call to the rules for all responses, and makes it the evidence for the next failure.
    pub fn put_on_record(&mut self, action: Action, call: Call) {
        self.log.push(call.log.as_bytes());
        self.responses.judge(self.schema, action, &call, |message| {
            evidence(self.schema, self.secrets, Some(&call), &self.log, message)
        });
        self.last_call = Some(call);
    }

    /// What to do about a failure, if that is known.
    pub fn hint_for(&self, event: &Event) -> &'static str {
        let lacks_configuration = event.code() == Some(ErrorCode::InvalidTypeConfiguration)
            && self.resource.type_configuration(self.settings).is_none();
        if lacks_configuration {
            "\nGive one with --type-configuration FILE, or Suite::type_configuration."
        } else {
            ""
        }
    }

    pub async fn succeed(&mut self, operation: Operation) -> Result<Event, Stop> {
        let action = operation.action();
        let event = self.finish(operation).await?;
        self.require(
            event.status() == Status::Success,
            &format!("{action} should succeed, but answered {event}{}", self.hint_for(&event)),
        )?;
        Ok(event)
    }

    /// The model of an operation that must succeed with an identifier.
    pub async fn model(&mut self, operation: Operation) -> Result<Value, Stop> {
        let (action, event) = (operation.action(), self.succeed(operation).await?);
        let model = event.model().filter(|model| self.schema.missing_identifier(model).is_empty());
        model.cloned().ok_or_else(|| {
            self.fail(format!("{action} succeeded without a model that has the primary identifier."))
        })
    }

    pub async fn expect_failure(&mut self, operation: Operation, code: ErrorCode) -> Result<(), Stop> {
        let (action, event) = (operation.action(), self.finish(operation).await?);
        let is_expected = event.failed_with(code);
        self.require(is_expected, &format!("{action} should fail with {code}, but answered {event}"))
    }

    pub async fn create(&mut self) -> Result<Value, Stop> {
        self.model(self.operation(Action::Create, &self.inputs.create)).await
    }

    /// What READ, DELETE and UPDATE are told of a resource.
    pub fn reference(&self, model: &Value) -> Value {
        self.schema.identifier_model(model).filter(|_| self.like_production).unwrap_or_else(|| model.clone())
    }

    pub async fn read(&mut self, model: &Value) -> Result<Value, Stop> {
        self.model(self.operation(Action::Read, &self.reference(model))).await
    }

    pub async fn delete(&mut self, model: &Value) -> Result<(), Stop> {
        self.succeed(self.operation(Action::Delete, &self.reference(model))).await.map(drop)
    }

    pub fn update_operation(&self, created: &Value, desired: &Value) -> Operation {
        let identified = |properties: &Value| {
            let mut properties = properties.clone();
            for path in &self.schema.primary_identifier {
                path.get(created).into_iter().for_each(|value| path.set(&mut properties, value.clone()));
            }
            properties
        };
        let previous = if self.like_production { identified(&self.inputs.create) } else { created.clone() };
        self.operation(Action::Update, &identified(desired)).previous(previous)
    }

    /// Updates, and checks that both the answer and a READ have the desired properties.
    pub async fn update(&mut self, created: &Value, desired: &Value) -> Result<Value, Stop> {
        let updated = self.model(self.update_operation(created, desired)).await?;
        self.require(
            self.schema.physical_id(&updated) == self.schema.physical_id(created),
            "UPDATE changed the primary identifier.",
        )?;
        self.expect_match("UPDATE", desired, &updated)?;
        let read = self.read(&updated).await?;
        self.expect_match("READ after UPDATE", desired, &read)?;
        Ok(read)
    }

    /// The physical ids on all pages.
    pub async fn list(&mut self, model: &Value) -> Result<Vec<String>, Stop> {
        let mut filter = if self.like_production { json!({}) } else { model.clone() };
        if let Some(shape) = self.schema.list_filter.filter(|_| self.like_production) {
            let required = self.schema[shape].fields().iter().filter(|field| field.required);
            filter = required
                .filter_map(|field| Some((field.name.clone(), model.get(&field.name)?.clone())))
                .collect();
        }
        let (mut ids, mut tokens, mut token) = (Vec::new(), HashSet::new(), None);
        for _ in 0..MAX_PAGES {
            let page = self.succeed(self.operation(Action::List, &filter).next_token(token)).await?;
            ids.extend(page.models().iter().filter_map(|model| self.schema.physical_id(model)));
            token = page.next_token().map(String::from);
            let Some(token) = &token else { return Ok(ids) };
            self.require(
                tokens.insert(token.clone()),
                "LIST repeated a nextToken, so its paging never ends.",
            )?;
        }
        Err(self.fail(format!("LIST had not ended after {MAX_PAGES} pages.")))
    }

    pub async fn is_listed(&mut self, model: &Value) -> Result<bool, Stop> {
        let ids = self.list(model).await?;
        Ok(self.schema.physical_id(model).is_some_and(|id| ids.contains(&id)))
    }

    /// A returned model without the tags that came from the stack.
    pub fn own(&self, model: &Value) -> Value {
        self.comparison().with_own_tags_only(model)
    }

    fn comparison(&self) -> Comparison<'s> {
        let strictness =
            if self.like_production { Strictness::StringifiedInput } else { Strictness::NativeInput };
        Comparison::new(self.resource).strictness(strictness).without_stack_tags([STACK_TAG.into()].into())
    }

    /// Checks that `actual` has all of `input` that a handler must give back.
    pub fn expect_match(&self, source: &str, input: &Value, actual: &Value) -> Result<(), Stop> {
        let show = |value: &Option<Value>| value.as_ref().map_or("nothing".into(), Value::to_string);
        let unmet = self.comparison().unmet(input, actual);
        let lines: Vec<_> = unmet
            .iter()
            .map(|at| format!("{}: expected {}, got {}", at.pointer, show(&at.before), show(&at.after)))
            .collect();
        if lines.is_empty() {
            Ok(())
        } else {
            Err(self.fail_with(format!("The model from {source} is not what was asked for:"), lines))
        }
    }
}

/// The call and the log have been masked already.
fn evidence(
    schema: &Schema,
    secrets: &Secrets,
    call: Option<&Call>,
    log: &CappedLog,
    message: String,
) -> Failure {
    Failure {
        message: secrets.mask(message),
        differences: Vec::new(),
        request: call.map(|call| call.request.clone()),
        response: call.and_then(|call| call.outcome.as_ref().ok()).map(|event| event.masked(schema)),
        log: log.text(),
    }
}
