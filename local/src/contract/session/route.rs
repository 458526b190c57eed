//! Finds out whether the handler can be tested as a custom resource, and switches a check over to that.
//!
//! The function runs in a process of its own. The check's READs and its clean-up go to that process too, since a
//! handler may keep its resources in memory.

use serde_json::json;

use super::custom::RESOURCE_TYPE;
use super::{LOGICAL_ID, Manner, Session};
use crate::ResourceType;
use crate::contract::early_end::{EarlyEnd, skip_unless};
use crate::custom::{NOT_SERVED, NoAnswer, Request};

/// How long a handler that neither answers nor ends can hold the run up.
const PROBE_SECONDS: u64 = 20;

impl Session<'_> {
    /// The first step of each check of this protocol. It skips the check if the handler does not speak it.
    pub async fn switch_to_custom(&mut self) -> Result<(), EarlyEnd> {
        // A closure would take its credentials from the environment of the test, where they may be real ones.
        skip_unless(
            self.handler().is_process(),
            "the handler is a closure; `cargo cfn test` runs it as a process",
        )?;
        let fields = self.schema[self.schema.model].fields();
        skip_unless(
            !fields.iter().any(|field| field.name == "ServiceToken" || field.name == "ServiceTimeout"),
            "in a custom resource, ServiceToken and ServiceTimeout are CloudFormation's own properties",
        )?;
        self.end_if_interrupted()?;

        let setup = self.setup;
        let route = setup.custom_route.get_or_init(|| self.probe()).await;
        let resource = route.as_ref().map_err(|reason| EarlyEnd::Skipped(reason.clone()))?;
        skip_unless(!setup.resource.custom_function().needs_real_lambda().await, NOT_SERVED)?;

        self.resource = resource;
        self.manner = Manner::Production;
        Ok(())
    }

    /// Sends a Delete that can name nothing: its id is random, and it has no properties. Any upload will do.
    async fn probe(&self) -> Result<ResourceType, String> {
        let function = self.setup.resource.custom_function();
        let properties = json!({ "ServiceTimeout": PROBE_SECONDS });
        let request = Request::delete(RESOURCE_TYPE, &self.invented_id(), properties);
        let request = request.in_stack(&self.stack_id, LOGICAL_ID);

        match request.send(function, self.setup.settings).await.outcome {
            Err(not_sent @ NoAnswer::NotSent(_)) => Err(not_sent.to_string()),
            Err(NoAnswer::Missing { .. } | NoAnswer::TimedOut(_)) => {
                Err("the handler does not answer the requests of a Custom:: resource".into())
            }
            _ => {
                let handler =
                    function.handler(self.setup.settings).await.map_err(|error| error.to_string())?;
                Ok(self.setup.resource.with_handler(handler))
            }
        }
    }

    /// Turns a failure into a skip if the function's process could not reach Lambda, which is not its fault.
    ///
    /// The clean-up then goes to the usual process, which can.
    pub async fn excuse_missing_lambda(&mut self, outcome: Result<(), EarlyEnd>) -> Result<(), EarlyEnd> {
        let has_switched = !std::ptr::eq(self.resource, self.setup.resource);
        if !has_switched || !self.setup.resource.custom_function().needs_real_lambda().await {
            return outcome;
        }

        self.resource = self.setup.resource;
        match outcome {
            Err(EarlyEnd::Failed(_)) => Err(EarlyEnd::Skipped(NOT_SERVED.into())),
            other => other,
        }
    }
}
