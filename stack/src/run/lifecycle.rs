//! The phases of a root stack: deploy, commit, clean up, roll back, delete.

use std::cmp::Reverse;
use std::sync::Arc;

use super::converge::Target;
use super::{Failure, Nested, Run, Stop, attempt, nested_work};
use crate::plan::Draft;
use crate::state::{Entry, Instance, Resource, now};
use crate::template::Template;
use crate::{Deployment, Error, OnFailure, Status};

const USER_INITIATED: &str = "User Initiated";
const UNDELETED: &str = "One or more resources could not be deleted; the next deploy or delete tries again.";

impl Run<'_> {
    pub(crate) async fn deploy(&mut self, deployment: &Deployment, draft: Draft) -> Result<(), Error> {
        let root = self.journal.tree.root.clone();
        if self.journal.tree.stacks.is_empty() {
            self.journal.stage(Entry::Opened { stack: root.clone(), parent: None, time: now() });
        }
        (self.loader, self.mocks, self.import_existing) =
            (draft.loader, deployment.mocks.clone(), deployment.import_existing);
        self.start_pass(false);
        let is_update = self.stack(&root).deployed.is_some();
        let begun = if is_update { Status::UpdateInProgress } else { Status::CreateInProgress };
        let target = Target {
            stack: root.clone(),
            path: String::new(),
            template: draft.template,
            parameters: draft.parameters,
            tags: draft.tags,
        };
        let Err(failure) = attempt(self.converge(target, Some((begun, Some(USER_INITIATED)))).await)? else {
            self.commit(&root);
            self.set_status(
                &root,
                if is_update { Status::UpdateCompleteCleanupInProgress } else { Status::CreateComplete },
                None,
            )?;
            return attempt(self.clean_up(&root, "").await).map(drop);
        };
        let reason = failure.explanation();
        let handled = match (deployment.on_failure, is_update) {
            (OnFailure::Keep, true) => Ok(self.set_status(&root, Status::UpdateFailed, Some(&reason))?),
            (OnFailure::Keep, false) => Ok(self.set_status(&root, Status::CreateFailed, Some(&reason))?),
            (_, true) => self.roll_back_update(&root, &reason).await,
            (OnFailure::Rollback, false) => self.roll_back_creation(&root, &reason).await,
            (OnFailure::Delete, false) => {
                self.rolling_back = true;
                self.delete_stack(&root, "", Some(&reason)).await
            }
        };
        let later = attempt(handled)?.err();
        Err(self.failed(&root, &failure, later))
    }

    /// Finishes a rollback, a clean-up or a deletion that failed or was cut short. Returns whether
    /// there was one.
    pub(crate) async fn resume(&mut self) -> Result<bool, Error> {
        let root = self.journal.tree.root.clone();
        let Some(stack) = self.journal.tree.stacks.get(&root) else { return Ok(false) };
        let began = stack.events.iter().rfind(|event| {
            event.logical_id.is_none()
                && matches!(event.status, Status::RollbackInProgress | Status::UpdateRollbackInProgress)
        });
        let reason = began.and_then(|event| event.reason.clone()).unwrap_or_default();
        let outcome = match stack.status {
            Status::RollbackInProgress | Status::RollbackFailed => {
                self.roll_back_creation(&root, &reason).await
            }
            Status::UpdateRollbackInProgress | Status::UpdateRollbackFailed => {
                self.roll_back_update(&root, &reason).await
            }
            Status::UpdateCompleteCleanupInProgress | Status::UpdateRollbackCompleteCleanupInProgress => {
                self.rolling_back = stack.status == Status::UpdateRollbackCompleteCleanupInProgress;
                self.clean_up(&root, "").await
            }
            Status::DeleteInProgress => self.delete_stack(&root, "", Some(USER_INITIATED)).await,
            // The clean-up after a creation has no status of its own, and nor has one that failed.
            status if status.is_settled() && self.needs_clean_up(&root) => {
                self.rolling_back = status == Status::UpdateRollbackComplete;
                self.clean_up(&root, "").await
            }
            _ => return Ok(false),
        };
        attempt(outcome)?.map(|()| true).map_err(|failure| self.failed(&root, &failure, None))
    }

    /// `retained` has the stack id and the logical id of each resource that is to stay.
    pub(crate) async fn delete(&mut self, stack: &str, retained: &[(String, String)]) -> Result<(), Error> {
        self.retain(retained);
        let outcome = attempt(self.delete_stack(stack, "", Some(USER_INITIATED)).await)?;
        outcome.map_err(|failure| self.failed(stack, &failure, None))
    }

    fn failed(&self, stack: &str, first: &Failure, later: Option<Failure>) -> Error {
        let mask = |failure: &Failure| self.evaluator.secrets.mask_no_echo(failure.cause());
        Error::Failed {
            stack_id: stack.into(),
            status: self.stack(stack).status,
            cause: mask(first),
            later: later.iter().map(mask).collect(),
        }
    }

    fn start_pass(&mut self, rolling_back: bool) {
        self.rolling_back = rolling_back;
        self.converged.clear();
        self.evaluator.start_pass();
    }

    async fn roll_back_creation(&mut self, root: &str, reason: &str) -> Result<(), Stop> {
        self.start_pass(true);
        self.set_status(root, Status::RollbackInProgress, Some(reason))?;
        if let Err(failure) = attempt(self.empty(root, "").await)? {
            self.set_status(root, Status::RollbackFailed, Some(&failure.explanation()))?;
            return Err(Stop::Failed(failure));
        }
        Ok(self.set_status(root, Status::RollbackComplete, Some(reason))?)
    }

    async fn roll_back_update(&mut self, root: &str, reason: &str) -> Result<(), Stop> {
        self.start_pass(true);
        let mut deployed = self.stack(root).deployed.clone().unwrap_or_default();
        deployed.parameters.retain(|name, _| deployed.given.contains(name));
        let template = Arc::new(Template::stored(&deployed));
        self.mocks = deployed.mocks;
        let target = Target {
            stack: root.into(),
            path: String::new(),
            template,
            parameters: deployed.parameters,
            tags: deployed.tags,
        };
        if let Err(failure) =
            attempt(self.converge(target, Some((Status::UpdateRollbackInProgress, Some(reason)))).await)?
        {
            self.set_status(root, Status::UpdateRollbackFailed, Some(&failure.explanation()))?;
            return Err(Stop::Failed(failure));
        }
        self.commit(root);
        self.set_status(root, Status::UpdateRollbackCompleteCleanupInProgress, Some(reason))?;
        self.clean_up(root, "").await
    }

    /// Makes the pass final for a stack and those nested in it, and retires what it left behind.
    /// This is only staged, so that it is saved in one step with the root's next status.
    fn commit(&mut self, stack: &str) {
        let Some(kept) = self.converged.remove(stack) else { return };
        self.journal.stage(Entry::Committed { stack: stack.into() });
        for (id, mut resource) in self.stack(stack).resources.clone() {
            if !kept.contains(&id) {
                resource.retired.extend(resource.current.take().into_iter().chain(resource.replaced.take()));
            } else if let Some(current) = &mut resource.current {
                if let Some(nested) = self.journal.tree.nested(current).map(|nested| nested.id.clone()) {
                    self.commit(&nested);
                }
                if current.committed && resource.replaced.is_none() {
                    continue;
                }
                current.committed = true;
                let (policy, replaced) = (current.placement.replace_policy, resource.replaced.take());
                resource.retire(replaced, policy);
            }
            self.journal.edit(stack, &id, |held| *held = resource);
        }
    }

    fn needs_clean_up(&self, root: &str) -> bool {
        let mut pending = vec![self.stack(root)];
        while let Some(stack) = pending.pop() {
            if stack.resources.values().any(Resource::is_untidy) {
                return true;
            }
            pending.extend(stack.instances().filter_map(|(_, instance)| self.journal.tree.nested(instance)));
        }
        false
    }

    /// Deletes what is retired. As in the service, a failure here does not undo the update.
    fn clean_up<'r>(&'r mut self, stack: &'r str, path: &'r str) -> Nested<'r, ()> {
        nested_work(async move {
            let (mut retired, mut nested) = (Vec::new(), Vec::new());
            for (id, resource) in &self.stack(stack).resources {
                retired.extend(resource.retired.iter().map(|instance| (id.clone(), instance.clone())));
                if let Some((instance, inner)) =
                    resource.current.as_ref().and_then(|one| Some((one, self.journal.tree.nested(one)?)))
                {
                    nested.push((Reverse(instance.placement.position), id.clone(), inner.id.clone()));
                }
            }
            nested.sort();
            let mut leftover = None;
            for (_, id, inner) in nested {
                let dependants = take_dependants(&mut retired, &id);
                leftover = leftover.or(attempt(self.sweep(stack, path, dependants).await)?.err());
                self.clean_up(&inner, &format!("{path}{id}/")).await?;
            }
            leftover = leftover.or(attempt(self.sweep(stack, path, retired).await)?.err());

            let gone = self
                .stack(stack)
                .resources
                .iter()
                .filter(|(_, resource)| resource.instances().next().is_none());
            for id in gone.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
                self.journal.stage(Entry::Resource { stack: stack.into(), id, resource: None });
            }
            let warning = leftover.map(|failure| format!("{UNDELETED} {}", failure.cause()));
            warning.iter().for_each(|warning| self.warn(warning));
            let state = self.stack(stack);
            let is_reason_stale = warning.is_none()
                && state.reason.as_ref().is_some_and(|reason| reason.starts_with(UNDELETED));
            let reason = warning.or(state.reason.clone());
            match state.status {
                Status::UpdateCompleteCleanupInProgress => {
                    self.set_status(stack, Status::UpdateComplete, reason.as_deref())?
                }
                Status::UpdateRollbackCompleteCleanupInProgress => {
                    self.set_status(stack, Status::UpdateRollbackComplete, reason.as_deref())?
                }
                status if is_reason_stale => self.set_status(stack, status, None)?,
                _ => self.save()?,
            }
            Ok(())
        })
    }
}

/// Takes out the instances that depend on `id`, directly or through one another.
fn take_dependants(retired: &mut Vec<(String, Instance)>, id: &str) -> Vec<(String, Instance)> {
    let (mut taken, mut pending) = (Vec::new(), vec![id.to_owned()]);
    while let Some(needed) = pending.pop() {
        for dependant in
            retired.extract_if(.., |(_, instance)| instance.placement.depends_on.contains(&needed))
        {
            pending.push(dependant.0.clone());
            taken.push(dependant);
        }
    }
    taken
}
