//! Asks the hooks about a deployment that has only been planned.

use cfn_local::hook::HookAction;
use cfn_schema::CHANGE_SET;
use serde_json::{Value, json};

use super::before::ResourceChange;
use super::question::Question;
use crate::caller::Caller;
use crate::error::Error;
use crate::progress::{Observer, Progress};
use crate::secrets::Secrets;

/// What the planner expects to happen to one stack.
pub(crate) struct Outlook {
    /// Made up for a nested stack that does not exist yet.
    pub stack_id: String,
    /// As it is written.
    pub template: String,
    pub previous_template: Option<Value>,
    /// In the order of the deployment, and then the removals.
    pub changes: Vec<ResourceChange>,
}

impl Outlook {
    fn change_set(&self) -> Question {
        let changes: Value = self.changes.iter().map(ResourceChange::in_change_set).collect();
        Question {
            stack_id: self.stack_id.clone(),
            logical_id: None,
            target_name: CHANGE_SET.into(),
            action: HookAction::Create,
            model: json!({ "template": self.template, "changedResources": changes }),
        }
    }

    /// What the deployment will ask. The clean-up that removes a resource calls no hook.
    fn later_questions(&self) -> Vec<Question> {
        let of_stack =
            Question::of_deployment(&self.stack_id, &self.template, self.previous_template.as_ref());
        let kept = self.changes.iter().filter(|change| change.action != HookAction::Delete);
        [of_stack].into_iter().chain(kept.map(|change| change.question(&self.stack_id))).collect()
    }
}

/// What comes before a deployment, as before one by `aws cloudformation deploy`.
pub(crate) async fn judge_change_sets(
    caller: &Caller<'_>,
    observer: &Observer,
    outlooks: &[Outlook],
    secrets: &Secrets,
) -> Result<(), Error> {
    judge(caller, observer, outlooks.iter().map(Outlook::change_set).collect(), secrets).await
}

/// All that a deployment would ask. It goes on after a refusal, so that the user sees every finding at once.
pub(crate) async fn judge_everything(
    caller: &Caller<'_>,
    observer: &Observer,
    outlooks: &[Outlook],
    secrets: &Secrets,
) -> Result<(), Error> {
    let mut questions: Vec<_> = outlooks.iter().map(Outlook::change_set).collect();
    questions.extend(outlooks.iter().flat_map(Outlook::later_questions));
    judge(caller, observer, questions, secrets).await
}

async fn judge(
    caller: &Caller<'_>,
    observer: &Observer,
    questions: Vec<Question>,
    secrets: &Secrets,
) -> Result<(), Error> {
    let mut refusals = Vec::new();
    for question in &questions {
        for hook in question.hooks(caller.types) {
            let result = question.ask(caller, hook, Question::announce(hook), secrets).await;
            observer.notify(Progress::Hook(&result));
            let has_failed = result.verdict.hook_status.is_failed();
            if result.stops_the_stack() || (has_failed && caller.options.is_strict) {
                refusals.push(result);
            } else if has_failed {
                observer.warn(secrets, &result.to_string());
            }
        }
    }
    if refusals.is_empty() { Ok(()) } else { Err(Error::Refused(refusals)) }
}
