//! Asks the hooks before a stack or a resource is touched, with the service's events.
//!
//! Every hook that applies is asked, even after one has refused. Then the work stops if one that failed is in
//! the mode FAIL.

use cfn_local::hook::HookAction;

use super::baton::lock;
use super::converge::{Level, Pass};
use super::failure::{Failure, StepResult};
use super::parts::Run;
use super::replace::{look_again, may_be_deleted};
use crate::error::Error;
use crate::hooks::{Before, Question, names_of_failed};
use crate::site::{Place, Site};
use crate::status::Status;

/// What the hooks will take a stack's resources for. `None` if there are no hooks, and in a rollback.
pub(super) fn before(run: &Run, place: &Place) -> Result<Option<Before>, Error> {
    let types = run.caller.types;
    if !types.has_hooks() || place.is_rollback() {
        return Ok(None);
    }
    let stack = run.recorder.stack(&place.stack);
    Ok(Some(Before::of(types, run.recorder.tree(), stack, &place.path, &run.exports()?)))
}

impl Pass<'_> {
    /// Asks about a resource, unless it stays as it is. Its events have the status `begun`.
    pub(super) async fn ask_resource_hooks(
        &self,
        run: &mut Run<'_>,
        level: &Level<'_>,
        site: &Site,
        begun: Status,
    ) -> StepResult<()> {
        let declared = &level.template.resources[&site.id];
        if !run.caller.types.has_hooks() || declared.is_always_mocked {
            return Ok(());
        }
        // Even a rollback evaluates this, so that the stack remembers the values from outside for later hooks.
        let schema = run.caller.types.schema_for_hooks(&site.type_name);
        let (after, notes) = self
            .evaluate(run, |evaluator| lock(&level.scope).properties_for_hooks(declared, schema, evaluator));
        self.check_and_record(run, level, notes).await?;
        let Some(before) = &level.before else { return Ok(()) };

        // The latest event is all that remembers this doubt, and the hooks add later ones.
        let held = run.recorder.held(site);
        if let Some(current) =
            held.current.as_ref().filter(|current| current.is_usable() && may_be_deleted(&held))
        {
            look_again(run, site, current).await?;
        }

        let exists = run.recorder.held(site).to_go_on_from().is_some();
        match before.change(&site.id, &site.type_name, exists, after, Some(&level.target.tags)) {
            Some(change) => ask_about_resource(run, site, &change.question(site.stack()), begun).await,
            None => Ok(()),
        }
    }
}

pub(super) async fn ask_about_resource(
    run: &mut Run<'_>,
    site: &Site,
    question: &Question,
    begun: Status,
) -> StepResult<()> {
    if question.hooks(run.caller.types).is_empty() {
        return Ok(());
    }
    ask(run, Some(site), question, begun).await?;
    let work = match question.action {
        HookAction::Create => "creation",
        HookAction::Update => "update",
        _ => "deletion",
    };
    // The service has two spaces here.
    Ok(run.recorder.report(
        site,
        begun,
        Some(&format!("Hook invocations complete.  Resource {work} initiated")),
    )?)
}

/// `site` is `None` if the question is about the stack itself.
pub(super) async fn ask(
    run: &mut Run<'_>,
    site: Option<&Site>,
    question: &Question,
    status: Status,
) -> StepResult<()> {
    let mut refusals = Vec::new();
    for hook in question.hooks(run.caller.types) {
        let begun = Question::announce(hook);
        run.recorder.report_hook(&question.stack_id, site, status, begun.clone())?;
        let secrets = run.recorder.secrets.clone();
        let result = run.recorder.put_down_for(question.ask(&run.caller, hook, begun, &secrets)).await;
        run.recorder.report_hook(&question.stack_id, site, status, result.verdict.clone())?;

        if result.stops_the_stack() {
            refusals.push(result);
        } else if result.verdict.hook_status.is_failed() {
            run.recorder.warn_of_hazard(&result.to_string());
        }
    }
    match refusals.first() {
        Some(first) => {
            Err(Failure { reason: names_of_failed(&refusals), cause: Some(first.to_string()) }.into())
        }
        None => Ok(()),
    }
}
