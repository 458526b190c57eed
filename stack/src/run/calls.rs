//! Calls to handlers: callbacks, retries, and what is written down between them.

use std::time::Duration;

use cfn_local::{Action, Event, Fault, Operation, ResourceType, Status as Answer};
use cfn_schema::Schema;
use serde_json::Value;

use super::{Run, Site, Step, fail, new_token};
use crate::state::{Instance, Mutation, Phase, Tags, Unfinished};
use crate::{Progress, Status, types};

const RETRIES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

pub(super) type Outcome = Result<Event, Fault>;

pub(super) fn has_succeeded(outcome: &Outcome) -> bool {
    outcome.as_ref().is_ok_and(|event| event.status() == Answer::Success)
}

pub(super) fn has_code(outcome: &Outcome, code: &str) -> bool {
    outcome.as_ref().is_ok_and(|event| event.status() == Answer::Failed && event.error_code() == Some(code))
}

/// How an operation ended.
pub(super) struct Ending {
    pub outcome: Outcome,
    /// Whether no call went before it: no retry, no callback, and no earlier command.
    pub is_first_answer: bool,
}

/// How far to follow an operation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Until {
    Finished,
    Identified,
}

impl Run<'_> {
    /// The operation has masked the handler's words.
    pub(super) fn reason_of(&self, outcome: &Outcome) -> String {
        match outcome {
            Ok(event) => format!(
                "Resource handler returned message: \"{}\" (HandlerErrorCode: {})",
                event.message().unwrap_or("null"),
                event.error_code().unwrap_or("InternalFailure")
            ),
            Err(fault) => fault.to_string(),
        }
    }

    fn operation(&self, site: &Site, action: Action, properties: Value) -> Operation {
        Operation::new(action, properties)
            .in_stack(&site.stack, &site.id)
            .rollback(self.rolling_back)
            .masking(self.evaluator.secrets.masker())
    }

    /// Makes one call. If it is worth trying again, also returns how long to wait before that.
    async fn call(
        &self,
        site: &Site,
        kind: &ResourceType,
        operation: &mut Operation,
        retries: &mut u32,
    ) -> (Outcome, Option<Duration>) {
        let call = operation.call(kind, &self.settings).await;
        if *retries < RETRIES && call.outcome.as_ref().is_ok_and(Event::is_retriable) {
            let reason = self.reason_of(&call.outcome);
            self.warn(&format!("{site}: trying {} again after: {reason}", operation.action()));
            let backoff = FIRST_BACKOFF * 2u32.pow(*retries);
            *retries += 1;
            return (call.outcome, Some(backoff));
        }
        *retries = 0;
        let has_failed = call.outcome.as_ref().map_or(true, |event| event.status() == Answer::Failed);
        if has_failed && !has_code(&call.outcome, "NotFound") && !call.log.is_empty() {
            self.engine.notify(Progress::Log(&call.log));
        }
        (call.outcome, None)
    }

    /// READ with nothing but an identifier. `Ok(None)` is NotFound, and the error is a reason.
    pub(crate) async fn read(
        &self,
        site: &Site,
        kind: &ResourceType,
        key: &Value,
        tags: &Tags,
    ) -> Result<Option<Value>, String> {
        let mut operation =
            self.operation(site, Action::Read, key.clone()).stack_tags(tags.clone(), Tags::new());
        let mut retries = 0;
        let outcome = loop {
            match self.call(site, kind, &mut operation, &mut retries).await {
                (_, Some(backoff)) => self.settings.pause(backoff).await,
                (outcome, None) => break outcome,
            }
        };
        match outcome {
            outcome if has_code(&outcome, "NotFound") => Ok(None),
            Ok(event) if event.status() == Answer::Success => {
                let model = event.model().filter(|model| model.is_object());
                let mut model = types::typed(
                    kind.schema(),
                    model.ok_or("READ succeeded without a model; this is a handler bug")?,
                );
                kind.schema().strip_write_only(&mut model);
                Ok(Some(model))
            }
            outcome => Err(self.reason_of(&outcome)),
        }
    }

    /// Runs a CREATE, UPDATE or DELETE, or takes up the one that `instance` is in the middle of.
    /// `before` is the previous properties and tags of an UPDATE.
    ///
    /// The end is not saved: the caller saves it in one step with what follows from it.
    pub(super) async fn mutate(
        &mut self,
        site: &Site,
        instance: &mut Instance,
        mutation: Mutation,
        before: Option<(Value, Tags)>,
        until: Until,
    ) -> Step<Ending> {
        let kind = self.kind(site)?;
        let schema = kind.schema();
        let token = if mutation == Mutation::Create { instance.key.clone() } else { new_token() };
        let resumed = instance.unfinished.take().filter(|unfinished| unfinished.mutation == mutation);
        let mut is_first_call = resumed.is_none();
        let mut unfinished = resumed.unwrap_or(Unfinished { mutation, token, model: None, context: None });
        let (properties, tags) = match (&instance.phase, mutation) {
            (Phase::Updating { properties, tags }, Mutation::Update) => (properties, tags),
            _ => (&instance.properties, &instance.tags),
        };
        let (action, model) = match mutation {
            Mutation::Create => (Action::Create, properties.clone()),
            Mutation::Update => {
                (Action::Update, types::with_identifier(schema, properties, &instance.identifier))
            }
            Mutation::Delete => {
                (Action::Delete, types::with_identifier(schema, properties, &instance.identifier))
            }
        };
        let (previous, previous_tags) = before.unzip();
        let mut operation = self
            .operation(site, action, unfinished.model.clone().unwrap_or(model))
            .token(&unfinished.token)
            .callback_context(unfinished.context.clone())
            .stack_tags(tags.clone(), previous_tags.unwrap_or_default());
        if let Some(previous) = previous {
            operation = operation.previous(types::with_identifier(schema, &previous, &instance.identifier));
        }

        let mut delay = Duration::ZERO;
        let mut retries = 0;
        loop {
            instance.unfinished = Some(unfinished.clone());
            self.put(site, instance);
            self.save()?;
            self.settings.pause(delay).await;
            let (outcome, backoff) = self.call(site, kind, &mut operation, &mut retries).await;
            let ending = Ending { outcome, is_first_answer: std::mem::take(&mut is_first_call) };
            let was_unnamed = instance.physical_id.is_none();
            let event = ending.outcome.as_ref().ok();
            if let Some(model) = event.and_then(Event::model) {
                let model = types::typed(schema, model);
                self.evaluator.secrets.add_write_only(schema, &model);
                // A call that is tried again may only have echoed the name, which the retry will settle.
                let is_echo = backoff.is_some() && schema.physical_id(&instance.properties).is_some();
                if let Some(identifier) = schema.identifier_model(&model).filter(|_| !is_echo) {
                    self.take_identifier(site, schema, instance, mutation, identifier);
                }
            }
            if let Some(backoff) = backoff {
                delay = backoff;
                continue;
            }
            let Some(event) = event.filter(|event| event.status() == Answer::InProgress) else {
                instance.unfinished = None;
                return Ok(ending);
            };
            unfinished.model = event.model().cloned().or(unfinished.model);
            unfinished.context = event.callback_context().cloned();
            delay = event.callback_delay();
            if was_unnamed && instance.physical_id.is_some() {
                instance.unfinished = Some(unfinished.clone());
                self.put(site, instance);
                if until == Until::Identified {
                    return Ok(ending);
                }
                let status = if self.held(site).replaced.is_some() {
                    Status::UpdateInProgress
                } else {
                    Status::CreateInProgress
                };
                self.report(site, None, status, Some("Resource creation Initiated"))?;
            }
        }
    }

    /// Takes in the identifier of an answer. Of two different ones, the one that is dropped is named.
    fn take_identifier(
        &self,
        site: &Site,
        schema: &Schema,
        instance: &mut Instance,
        mutation: Mutation,
        identifier: Value,
    ) {
        let named = schema.physical_id(&identifier);
        match mutation {
            Mutation::Create => {
                if let Some(earlier) = instance.physical_id.as_ref().filter(|_| named != instance.physical_id)
                {
                    self.warn(&format!(
                        "{site}: CREATE named a second resource, which is a handler bug. The stack keeps \
                         that one, so {earlier} may be left behind"
                    ));
                }
                instance.physical_id = named;
                instance.identifier = identifier;
            }
            Mutation::Update if named != instance.physical_id => self.warn(&format!(
                "{site}: UPDATE answered with another identifier, which is a handler bug. The stack keeps \
                 the old one, so {} may be left behind",
                named.unwrap_or_default()
            )),
            Mutation::Update | Mutation::Delete => {}
        }
    }

    /// Fetches what `Fn::GetAtt` needs, unless it is known.
    pub(super) async fn read_attributes(&mut self, site: &Site, instance: &mut Instance) -> Step<()> {
        if instance.attributes.is_none() {
            let found = self.read(site, self.kind(site)?, &instance.identifier, &instance.tags).await;
            match found
                .and_then(|found| found.ok_or("READ did not find it (HandlerErrorCode: NotFound)".into()))
            {
                Ok(model) => instance.attributes = Some(model),
                Err(reason) => {
                    return fail(format!("Unable to retrieve the attributes of {}: {reason}", site.id));
                }
            }
        }
        Ok(())
    }
}
