//! Lets one function serve both the registry and `Custom::` resources, by the look of each request.
//!
//! Whatever is not clearly a custom resource's request goes to the registry's protocol, which explains it.

use serde_json::value::RawValue;

use super::custom::{self, Custom};
use super::outcome::Outcome;
use super::registry::{self, Registry};
use super::routes::Routes;
use crate::Result;
use crate::runtime::{Failure, Invocation, Opened, Payload, Protocol, Response};

/// Both protocols, for the same functions.
#[derive(Clone)]
pub(super) struct Either {
    registry: Registry,
    custom: Custom,
}

/// Something of one protocol or of the other.
pub(super) enum OneOf<R, C> {
    Registry(R),
    Custom(C),
}

impl Either {
    pub fn new(routes: Routes) -> Self {
        Self { registry: Registry::new(routes.clone()), custom: Custom::new(routes) }
    }
}

impl Protocol for Either {
    type Work = OneOf<registry::Exchange, custom::Exchange>;
    type Outcome = OneOf<Outcome, custom::Ending>;

    fn prepare(&self) {
        self.registry.prepare();
    }

    fn open(&self, payload: Payload) -> Opened<Self::Work> {
        let message = custom::sns_message(&payload).filter(|message| self.custom.recognises(message));
        let payload = message.unwrap_or(payload);
        if self.custom.recognises(&payload) {
            self.custom.open(payload).map(OneOf::Custom)
        } else {
            self.registry.open(payload).map(OneOf::Registry)
        }
    }

    async fn run(&self, work: &mut Self::Work, invocation: &Invocation) -> Result<Self::Outcome> {
        match work {
            OneOf::Registry(work) => self.registry.run(work, invocation).await.map(OneOf::Registry),
            // Boxed, so that a request from the registry does not carry this much larger future.
            OneOf::Custom(work) => Box::pin(self.custom.run(work, invocation)).await.map(OneOf::Custom),
        }
    }

    fn stand_in(&self, work: &Self::Work) -> Self::Work {
        match work {
            OneOf::Registry(work) => OneOf::Registry(self.registry.stand_in(work)),
            OneOf::Custom(work) => OneOf::Custom(self.custom.stand_in(work)),
        }
    }

    async fn finish(
        &self,
        work: Self::Work,
        outcome: Result<Self::Outcome, Failure>,
        invocation: &Invocation,
    ) -> Response {
        match (work, outcome) {
            (OneOf::Registry(work), Ok(OneOf::Registry(outcome))) => {
                self.registry.finish(work, Ok(outcome), invocation).await
            }
            (OneOf::Registry(work), Err(failure)) => {
                self.registry.finish(work, Err(failure), invocation).await
            }
            (OneOf::Custom(work), Ok(OneOf::Custom(ending))) => {
                Box::pin(self.custom.finish(work, Ok(ending), invocation)).await
            }
            (OneOf::Custom(work), Err(failure)) => {
                Box::pin(self.custom.finish(work, Err(failure), invocation)).await
            }
            (_, Ok(_)) => unreachable!("`run` gives the outcome of the work's own protocol"),
        }
    }

    fn last_resort(message: &str) -> Box<RawValue> {
        Registry::last_resort(message)
    }
}
