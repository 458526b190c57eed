//! The registry's protocol: each request is one call, and its outcome goes back as a ProgressEvent.
//!
//! `docs/protocol.md` describes both. The response is within Lambda's limit on size, whatever the
//! handler returns.

mod envelope;
mod fields;
#[cfg(test)]
mod published_schemas;
mod read;
#[cfg(feature = "delivery")]
mod reporting;
mod response;
mod secrets;

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use serde_json::value::RawValue;

use self::envelope::Request;
use super::action::Action;
use super::callback::is_first_call;
use super::outcome::Outcome;
use super::routes::Routes;
use crate::Result;
use crate::runtime::{Failure, Invocation, Opened, Payload, Protocol, Response, Tenant};

/// Serves a type's functions to the CloudFormation registry.
#[derive(Clone)]
pub(super) struct Registry {
    routes: Routes,
}

/// A request on its way to its response.
pub(super) struct Exchange {
    /// The request and its action, or why it cannot be served. `run` takes it.
    pending: Option<Result<(Action, Request)>>,
    /// The model for a failure that has none of its own. The stand-in shares it.
    half_made: Arc<OnceLock<Value>>,
}

impl Registry {
    pub fn new(routes: Routes) -> Self {
        Self { routes }
    }

    /// The identifier of what the earlier calls of a CREATE have made. If this call fails, in whatever
    /// way, the rollback needs it to delete the resource.
    fn half_made(
        &self,
        action: Option<Action>,
        callback_context: &Value,
        properties: &Value,
    ) -> Option<Value> {
        if action != Some(Action::Create) || is_first_call(callback_context) {
            return None;
        }
        self.routes.schema().identifier_model(properties)
    }
}

impl Protocol for Registry {
    type Work = Exchange;
    type Outcome = Outcome;

    fn prepare(&self) {
        // A schema that does not compile is reported to the first request that needs the validator.
        let _ = self.routes.tables.validator();
    }

    fn open(&self, payload: Payload) -> Opened<Exchange> {
        let schema = self.routes.schema();
        let (request, action) = match payload {
            Ok(json) => read::request(json),
            Err(unreadable) => (Request::default(), Err(unreadable.error)),
        };
        let properties = &request.request_data.resource_properties;
        let half_made = self.half_made(request.action, &request.callback_context, properties);
        Opened {
            name: request.action.map_or("The request", Action::name),
            secrets: secrets::of_request(&request, schema),
            tenant: Tenant {
                account_id: request.aws_account_id.clone(),
                log_group: request.request_data.provider_log_group_name.clone(),
            },
            // CloudFormation is reported to repeat a call that overruns, while the first still runs.
            time_allowed: request.action.map(Action::time_allowed),
            #[cfg(feature = "delivery")]
            cloudwatch: reporting::cloudwatch(&request, &schema.type_name),
            work: Exchange {
                half_made: Arc::new(half_made.map(OnceLock::from).unwrap_or_default()),
                pending: Some(action.map(|action| (action, request))),
            },
        }
    }

    async fn run(&self, exchange: &mut Exchange, invocation: &Invocation) -> Result<Outcome> {
        let (action, request) = exchange.pending.take().expect("the shell runs each request once")?;
        let mut call = request.into_call(action);
        self.routes.upgrades.apply_to_call(&mut call, self.routes.schema(), invocation)?;
        // The identifier may have come under an old name.
        if let Some(model) = self.half_made(Some(action), &call.callback_context, &call.properties) {
            exchange.half_made.get_or_init(|| model);
        }
        self.routes.start(call, invocation)?.await
    }

    fn stand_in(&self, exchange: &Exchange) -> Exchange {
        Exchange { pending: None, half_made: exchange.half_made.clone() }
    }

    async fn finish(
        &self,
        exchange: Exchange,
        outcome: Result<Outcome, Failure>,
        invocation: &Invocation,
    ) -> Response {
        let schema = self.routes.schema();
        let outcome = outcome
            .unwrap_or_else(|failure| Outcome::failed(failure, exchange.half_made.get().cloned(), schema));
        response::write(outcome, schema, invocation)
    }

    fn last_resort(message: &str) -> Box<RawValue> {
        response::internal_failure(message)
    }
}
