//! The hook protocol: the request of a registered hook or of a Lambda hook, and the answer to either.
//!
//! `docs/hooks.md` describes both. The only way to SUCCESS is a judgement without findings, or an action that the
//! schema exempts.

mod callback;
mod download;
mod envelope;
#[cfg(feature = "delivery")]
mod reporting;
mod response;

use std::sync::Arc;
use std::time::Duration;

use serde_json::value::RawValue;

pub(super) use self::callback::Waiting;
use self::envelope::Envelope;
pub(super) use self::envelope::{entry, has_key};
use self::response::Addressee;
use super::Configuration;
use super::functions::Functions;
use super::judge::{Judge, Outcome, is_supported};
use super::request::{Context, Subject};
use crate::Result;
use crate::runtime::{Caller, Failure, Invocation, Opened, Origin, Payload, Protocol, Response, Tenant};

/// CloudFormation gives a call up after this, and tries again.
const TIME_ALLOWED: Duration = Duration::from_secs(30);

/// Serves a hook's functions to CloudFormation.
#[derive(Clone)]
pub(super) struct HookProtocol<C> {
    functions: Arc<Functions<C>>,
}

/// A request on its way to its response.
pub(super) struct Exchange {
    addressee: Addressee,
    /// The request and its subject, or why it cannot be served. `run` takes it.
    pending: Option<Result<(Subject, Envelope)>>,
}

impl<C> HookProtocol<C> {
    pub fn new(functions: Functions<C>) -> Self {
        Self { functions: Arc::new(functions) }
    }
}

impl<C: Configuration> Protocol for HookProtocol<C> {
    type Work = Exchange;
    type Outcome = Outcome;

    fn prepare(&self) {
        C::__tables().schema();
    }

    fn open(&self, payload: Payload) -> Opened<Exchange> {
        let schema = C::__tables().schema();
        let (envelope, subject) = match payload {
            Ok(json) => {
                let subject = envelope::subject(&json);
                (Envelope::read(json, schema), subject)
            }
            Err(unreadable) => (Envelope::read(unreadable.remains, schema), Err(unreadable.error)),
        };
        let addressee = Addressee {
            token: envelope.token.clone(),
            is_lambda_hook: envelope.environment.is_some(),
            subject: subject.as_ref().ok().cloned(),
        };
        Opened {
            name: "The hook",
            secrets: envelope.secrets(schema),
            tenant: Tenant { account_id: envelope.account_id.clone(), log_group: envelope.log_group.clone() },
            time_allowed: Some(TIME_ALLOWED),
            #[cfg(feature = "delivery")]
            cloudwatch: reporting::cloudwatch(&envelope, addressee.subject.as_ref(), C::TYPE_NAME),
            work: Exchange { addressee, pending: Some(subject.map(|subject| (subject, envelope))) },
        }
    }

    async fn run(&self, exchange: &mut Exchange, invocation: &Invocation) -> Result<Outcome> {
        let (mut subject, mut envelope) =
            exchange.pending.take().expect("the shell runs each request once")?;
        // A registered hook's deletion can have the same form as a creation.
        if envelope.lacks_action && envelope.environment.is_none() {
            return Err(envelope::lacks(envelope::POINT));
        }
        let tables = C::__tables();
        let waiting = Waiting::open(&envelope.callback_context)?;
        let remark = if matches!(waiting, Waiting::None) { "" } else { ", called back" };
        tracing::info!(logical_id = subject.logical_id, "{} {}{remark}", subject.action, subject.target_name);

        if !is_supported(&self.functions, &subject.target_name) {
            return Ok(Outcome::Unsupported(subject));
        }
        let is_exempt = |subject: &Subject| tables.exempts(&subject.target_name, subject.action);
        if !envelope.lacks_action && is_exempt(&subject) {
            return Ok(Outcome::Exempt);
        }

        let origin = Origin {
            account_id: envelope.account_id.take(),
            region: None,
            credentials: envelope.credentials(),
        };
        let context = Context {
            caller: Caller::new(origin, TIME_ALLOWED, invocation.clone()),
            has_sealed_credentials: envelope.has_sealed_credentials,
            configuration: tables.configuration(envelope.configuration(tables.schema())?)?,
            stack_id: envelope.stack_id,
            change_set_id: envelope.change_set_id,
            token: envelope.token,
            attempt: envelope.attempt,
        };
        let model = match envelope.payload_url {
            Some(url) if envelope::is_empty(&envelope.target_model) => {
                let downloaded = download::payload(&url).await;
                downloaded.map_err(|error| error.within(format_args!("{subject} cannot be read")))?
            }
            _ => envelope.target_model,
        };
        if envelope.lacks_action {
            subject.action = envelope::action_by_form(&subject.target_name, &model)?;
            if is_exempt(&subject) {
                return Ok(Outcome::Exempt);
            }
        }
        Judge::new(&self.functions, context, waiting, invocation).judge(&subject, model).await
    }

    fn stand_in(&self, exchange: &Exchange) -> Exchange {
        Exchange { addressee: exchange.addressee.clone(), pending: None }
    }

    async fn finish(
        &self,
        exchange: Exchange,
        outcome: Result<Outcome, Failure>,
        invocation: &Invocation,
    ) -> Response {
        exchange.addressee.answer(outcome, C::TYPE_NAME, invocation)
    }

    fn last_resort(message: &str) -> Box<RawValue> {
        response::internal_failure(message)
    }
}
