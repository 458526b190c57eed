//! One target for the hooks that apply to it, and the asking of one of them.

use std::collections::BTreeSet;

use cfn_local::Status;
use cfn_local::hook::{Hook, HookAction, Request};
use cfn_schema::{CHANGE_SET, STACK};
use serde_json::{Value, json};

use super::shapes::{HookEvent, HookResult, HookStatus};
use crate::caller::Caller;
use crate::secrets::Secrets;
use crate::stack_id::name_of;
use crate::stamps::new_token;
use crate::types::Types;

/// A target, with nothing masked.
pub(crate) struct Question {
    pub stack_id: String,
    /// `None` for a stack or a change set.
    pub logical_id: Option<String>,
    pub target_name: String,
    pub action: HookAction,
    pub model: Value,
}

impl Question {
    /// About a template. `previous` is the deployed one, without which the stack is being created.
    pub fn of_deployment(stack_id: &str, template: &str, previous: Option<&Value>) -> Self {
        let action = if previous.is_some() { HookAction::Update } else { HookAction::Create };
        let model = json!({ "template": template, "previousTemplate": previous.map(Value::to_string) });
        Self { stack_id: stack_id.into(), logical_id: None, target_name: STACK.into(), action, model }
    }

    /// About a stack's deletion, for which the service sends no template.
    pub fn of_deletion(stack_id: &str) -> Self {
        Self { action: HookAction::Delete, ..Self::of_deployment(stack_id, "", None) }
    }

    pub fn hooks<'t>(&self, types: &'t Types) -> Vec<&'t Hook> {
        types
            .hooks()
            .filter(|hook| hook.applies_to(self.action, &self.target_name, name_of(&self.stack_id)))
            .collect()
    }

    /// The event with which an invocation begins.
    pub fn announce(hook: &Hook) -> HookEvent {
        HookEvent {
            hook_type: hook.schema().type_name().into(),
            hook_status: HookStatus::InProgress,
            hook_status_reason: "Invoking hook".into(),
            hook_invocation_point: "PRE_PROVISION".into(),
            hook_failure_mode: hook.failure_mode(),
            hook_invocation_id: new_token(),
        }
    }

    /// Follows the invocation that `begun` has announced to its end.
    pub async fn ask(
        &self,
        caller: &Caller<'_>,
        hook: &Hook,
        begun: HookEvent,
        secrets: &Secrets,
    ) -> HookResult {
        let request = Request::new(self.action, &self.target_name, self.model.clone())
            .in_stack(&self.stack_id, self.name_in_request())
            .masking(secrets.masker());
        let outcome = request.run(hook, &caller.settings, |call| {
            // A finding is no trouble of the hook's, and its log would only repeat it.
            let has_worked = call
                .outcome
                .as_ref()
                .is_ok_and(|answer| answer.status() != Status::Failed || answer.is_non_compliant());
            caller.show_log(&begun.hook_type, &call.log, !has_worked);
        });

        let (hook_status, hook_status_reason, annotations) = match outcome.await {
            Ok(answer) => {
                let (status, verb) = match answer.status() {
                    Status::Success => (HookStatus::CompleteSucceeded, "succeeded"),
                    _ => (HookStatus::CompleteFailed, "failed"),
                };
                let message = answer.message().unwrap_or("null");
                (status, format!("Hook {verb} with message: {message}"), answer.annotations().to_vec())
            }
            Err(fault) => (HookStatus::Failed, fault.to_string(), Vec::new()),
        };
        HookResult {
            verdict: HookEvent { hook_status, hook_status_reason, ..begun },
            stack_name: name_of(&self.stack_id).into(),
            target_name: self.target_name.clone(),
            logical_resource_id: self.logical_id.clone(),
            action: self.action.to_string(),
            annotations,
        }
    }

    fn name_in_request(&self) -> String {
        match &self.logical_id {
            Some(id) => id.clone(),
            None if self.target_name == CHANGE_SET => self.stack_id.replacen(":stack/", ":changeSet/", 1),
            None => name_of(&self.stack_id).into(),
        }
    }
}

/// The service's sentence for the hooks behind these results.
pub(crate) fn names_of_failed(results: &[HookResult]) -> String {
    let names: BTreeSet<_> = results.iter().map(|result| result.verdict.hook_type.as_str()).collect();
    format!("The following hook(s) failed: [{}]", Vec::from_iter(names).join(", "))
}
