//! What a check can do: run operations, compare models, and have its resources removed afterwards.

use std::collections::{BTreeMap, HashSet};

use cfn_schema::{OnViolation, Schema, Secrets, Validator, stringify};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Failure;
use super::inputs::Inputs;
use super::responses::Responses;
use crate::{Action, Call, Event, Operation, ResourceType, Settings, Status};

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
    settings: &'s Settings,
    validator: &'s Validator,
    responses: &'s mut Responses,
    interrupted: watch::Receiver<bool>,
    stack_id: String,
    secrets: Secrets,
    /// The models of what may exist, by physical id.
    made: BTreeMap<String, Value>,
    /// What may exist, but has no known identifier.
    untraceable: Vec<String>,
    last_call: Option<Call>,
    log: String,
}

impl<'s> Session<'s> {
    pub fn new(
        resource: &'s ResourceType,
        settings: &'s Settings,
        validator: &'s Validator,
        inputs: &'s Inputs,
        responses: &'s mut Responses,
        interrupted: watch::Receiver<bool>,
    ) -> Self {
        let (schema, mut secrets) = (resource.schema(), settings.secrets());
        [&inputs.create, &inputs.update].into_iter().for_each(|model| secrets.add_write_only(schema, model));
        Self {
            resource,
            schema,
            inputs,
            like_production: false,
            restarts: false,
            callbacks: 0,
            settings,
            validator,
            responses,
            interrupted,
            stack_id: settings.new_stack_id("contract-test"),
            secrets,
            made: BTreeMap::new(),
            untraceable: Vec::new(),
            last_call: None,
            log: String::new(),
        }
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
        let failure = evidence(self.schema, &self.secrets, self.last_call.as_ref(), &self.log, message);
        Stop::Fail(Box::new(Failure { differences, ..failure }))
    }

    pub fn operation(&self, action: Action, properties: &Value) -> Operation {
        let tags = BTreeMap::from_iter(self.like_production.then(|| (STACK_TAG.into(), "on".into())));
        let operation = Operation::new(action, properties.clone()).native_scalars(!self.like_production);
        operation.in_stack(&self.stack_id, "Resource").stack_tags(tags.clone(), tags)
    }

    /// An operation from another stack, which knows nothing of the first.
    pub fn foreign_operation(&self, action: Action, properties: &Value) -> Operation {
        self.operation(action, properties).in_stack(self.settings.new_stack_id("importer"), "Imported")
    }

    /// Follows an operation to its last event.
    pub async fn finish(&mut self, mut operation: Operation) -> Result<Event, Stop> {
        let (action, input) = (operation.action(), operation.properties().clone());
        let known: HashSet<_> = self.made.keys().cloned().collect();
        // The inputs may name somebody's resource, which a failed CREATE must not make ours to delete.
        let is_taken = action == Action::Create && self.exists(&input).await;
        self.log.clear();
        let mut is_stoppable = true;
        loop {
            if is_stoppable && *self.interrupted.borrow() {
                return Err(Stop::Interrupted);
            }
            let sent = operation.properties().clone();
            let call = operation.call(self.resource, self.settings).await;
            self.log += &call.log;
            self.responses.judge(self.schema, action, &call, |message| {
                evidence(self.schema, &self.secrets, Some(&call), &self.log, message)
            });
            let outcome = self.last_call.insert(call).outcome.clone();

            let event = outcome.as_ref().ok();
            let is_success = event.is_some_and(|event| event.status() == Status::Success);
            let is_refusal = event.is_some_and(|event| event.error_code() == Some("AlreadyExists"));
            let mut is_noted = false;
            if is_refusal {
                self.made.retain(|id, _| known.contains(id));
            } else if (action == Action::Create && !is_taken)
                || (is_success && matches!(action, Action::Create | Action::Update))
            {
                let mut models = event
                    .and_then(Event::model)
                    .into_iter()
                    .chain((is_success || event.is_none()).then_some(&sent));
                is_noted = models.any(|model| self.note(model));
                if !is_noted && (is_success || event.is_none()) {
                    self.untraceable
                        .push(format!("perhaps a resource whose {action} ended without naming it"));
                }
            }

            let event = outcome.map_err(|fault| self.fail(format!("{action} failed: {fault}.")))?;
            if event.status() != Status::InProgress {
                return Ok(event);
            }
            self.callbacks += 1;
            if self.restarts {
                self.resource.handler().restart().await;
            }
            // A CREATE that has not said what it is making must go on, or nothing could remove it.
            is_stoppable = action != Action::Create || is_noted;
            let mut interrupted = self.interrupted.clone();
            tokio::select! {
                () = self.settings.pause(event.callback_delay()) => {}
                true = async { interrupted.wait_for(|stop| *stop).await.is_ok() }, if is_stoppable => {}
            }
        }
    }

    /// Whether `properties` name a resource that READ finds.
    pub async fn exists(&self, properties: &Value) -> bool {
        self.schema.is_identified(properties)
            && self.peek(properties).await.is_some_and(|event| event.status() == Status::Success)
    }

    /// A READ for the suite's own book-keeping, which no rule judges.
    async fn peek(&self, properties: &Value) -> Option<Event> {
        self.operation(Action::Read, properties).run(self.resource, self.settings, |_| ()).await.ok()
    }

    /// Marks a resource for the clean-up. Returns whether the model names one.
    fn note(&mut self, model: &Value) -> bool {
        self.schema.physical_id(model).map(|id| self.made.insert(id, model.clone())).is_some()
    }

    /// Deletes what the check made, and says what could not be deleted.
    pub async fn clean_up(mut self) -> Vec<String> {
        (self.interrupted, self.restarts) = (watch::channel(false).1, false);
        let mut left = std::mem::take(&mut self.untraceable);
        for (id, model) in std::mem::take(&mut self.made) {
            // With the whole model, and also after the check's own DELETE, which may only have claimed to work.
            let reason = match self.finish(self.operation(Action::Delete, &model)).await {
                Ok(event) if event.status() == Status::Success || event.error_code() == Some("NotFound") => {
                    continue;
                }
                Ok(event) => format!("DELETE answered {event}"),
                Err(Stop::Fail(failure)) => failure.message,
                Err(_) => continue,
            };
            if self.peek(&model).await.is_none_or(|event| event.error_code() != Some("NotFound")) {
                left.push(format!("{id}: {reason}"));
            }
        }
        left
    }

    pub async fn succeed(&mut self, operation: Operation) -> Result<Event, Stop> {
        let (action, event) = (operation.action(), self.finish(operation).await?);
        let lacks_configuration = event.error_code() == Some("InvalidTypeConfiguration")
            && self.settings.type_configuration.is_none();
        let hint = if lacks_configuration {
            "\nGive one with --type-configuration FILE, or Suite::type_configuration."
        } else {
            ""
        };
        self.require(
            event.status() == Status::Success,
            &format!("{action} should succeed, but answered {event}{hint}"),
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

    pub async fn expect_failure(&mut self, operation: Operation, code: &str) -> Result<(), Stop> {
        let (action, event) = (operation.action(), self.finish(operation).await?);
        let is_expected = event.status() == Status::Failed && event.error_code() == Some(code);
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
        self.schema.without_stack_tags(model, |key| key == STACK_TAG)
    }

    /// Checks that `actual` has all of `input` that a handler must give back.
    pub fn expect_match(&self, source: &str, input: &Value, actual: &Value) -> Result<(), Stop> {
        let mut expected = input.clone();
        if self.like_production {
            stringify(&mut expected);
            self.schema.recast(self.schema.model, &mut expected, OnViolation::Keep);
        }
        let mut actual = self.own(actual);
        for path in self.schema.read_only.iter().chain(&self.schema.write_only) {
            path.remove(&mut expected);
            path.remove(&mut actual);
        }
        let show = |value: &Option<Value>| value.as_ref().map_or("nothing".into(), Value::to_string);
        let mut unmet = self.schema.unmet(&expected, &actual);
        if unmet.is_empty() && !self.like_production {
            // `cfn test` allows no added key in an item of an unordered array.
            unmet = self.schema.differences(&expected, &actual);
            unmet.retain(|difference| difference.before.is_some());
        }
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

fn evidence(schema: &Schema, secrets: &Secrets, call: Option<&Call>, log: &str, message: String) -> Failure {
    let event = call.and_then(|call| call.outcome.clone().ok());
    let response = event.map(|event| event.with_masked_message(secrets).masked(schema));
    let request = call.map(|call| call.request.clone());
    Failure {
        message: secrets.mask(message),
        differences: Vec::new(),
        request,
        response,
        log: secrets.mask(log.into()),
    }
}
