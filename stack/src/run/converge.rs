//! One pass over a stack's template, in dependency order.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::provision::{Provisioned, Wanted};
use super::{Failure, Nested, Run, Site, Step, Stop, attempt, fail, nested_work, new_token};
use crate::Status;
use crate::mocks::REFERENCE;
use crate::state::{Backing, Entry, Instance, Phase, Policy, SHARED_PREFIX, Tags, name_of, now};
use crate::template::{self, Exposed, Scope, Template, output_attributes};
use crate::types::STACK_TYPE;

/// What a stack is to become.
pub(super) struct Target {
    pub stack: String,
    pub path: String,
    pub template: Arc<Template>,
    pub parameters: BTreeMap<String, String>,
    pub tags: Tags,
}

impl Run<'_> {
    /// Stops at the first failure. What is no longer wanted stays until the commit.
    pub(super) fn converge<'r>(
        &'r mut self,
        target: Target,
        begun: Option<(Status, Option<&'r str>)>,
    ) -> Nested<'r, ()> {
        nested_work(async move {
            let root = self.journal.tree.root.clone();
            let scope = Scope::new(
                target.template.clone(),
                &root,
                &target.stack,
                &target.parameters,
                &mut self.evaluator,
            );
            let definition = scope.definition(&target.tags, &self.mocks);
            self.journal.stage(Entry::Defined { stack: target.stack.clone(), definition });
            if let Some((status, reason)) = begun {
                self.set_status(&target.stack, status, reason)?;
            }
            self.ancestors.push(target.template.clone());
            let outcome = self.converge_resources(&target, scope).await;
            self.ancestors.pop();
            outcome
        })
    }

    /// Fails with whatever the evaluations since the last check found.
    fn check_evaluations(&mut self) -> Step<()> {
        let flaws: Vec<_> = self.evaluator.flaws.drain(..).map(|flaw| flaw.to_string()).collect();
        if flaws.is_empty() { Ok(()) } else { fail(self.evaluator.secrets.mask(&flaws.join("; "))) }
    }

    async fn converge_resources(&mut self, target: &Target, mut scope: Scope) -> Step<()> {
        let (steps, used) = scope.steps(&mut self.evaluator.flaws);
        self.evaluator.flaws.extend(target.template.flaws.iter().filter(|_| !self.rolling_back).cloned());
        self.check_evaluations()?;
        let read: HashSet<_> = used
            .iter()
            .filter(|reference| reference.attribute.is_some())
            .map(|reference| &reference.target)
            .collect();
        let pass = self.stack(&target.stack).events.len();
        self.protect(&target.stack, &scope, &steps)?;
        for step in &steps {
            let type_name = target.template.resources[&step.id].type_name.clone();
            let site = Site {
                stack: target.stack.clone(),
                path: target.path.clone(),
                id: step.id.clone(),
                type_name,
            };
            let existed = self.rolling_back
                || self.held(&site).instances().any(|held| held.committed || held.is_usable());
            let outcome = self
                .converge_resource(&site, &scope, step, &target.tags, pass, read.contains(&step.id))
                .await;
            match attempt(outcome)? {
                Ok(exposed) => scope.exposed.insert(step.id.clone(), exposed),
                Err(failure) => {
                    let latest = self.held(&site).latest.map(|latest| latest.status);
                    let (status, verb) = match existed {
                        true => (Status::UpdateFailed, "update"),
                        false if latest == Some(Status::ImportInProgress) => (Status::ImportFailed, "import"),
                        false => (Status::CreateFailed, "create"),
                    };
                    let cause = Some(self.report_failure(&site, None, status, failure)?);
                    let reason = format!("The following resource(s) failed to {verb}: [{}].", step.id);
                    return Err(Stop::Failed(Failure { reason, cause }));
                }
            };
        }
        let outputs = scope.outputs(&mut self.evaluator);
        self.check_evaluations()?;
        self.journal.stage(Entry::Outputs { stack: target.stack.clone(), outputs });
        self.converged.insert(target.stack.clone(), steps.into_iter().map(|step| step.id).collect());
        Ok(())
    }

    /// Saves each new `DeletionPolicy` that retains, before any call. If the deployment is then killed and
    /// the stack deleted, those resources stay. A rollback puts the earlier policies back.
    fn protect(&mut self, stack: &str, scope: &Scope, steps: &[template::Step]) -> Step<()> {
        for step in steps {
            let held = self.stack(stack).current(&step.id);
            if !held.is_some_and(|held| held.placement.deletion_policy == Policy::Delete) {
                continue;
            }
            let flaws_before = self.evaluator.flaws.len();
            let policy = scope.placement(step, 0, &mut self.evaluator).deletion_policy;
            // They are reported when it is this resource's turn.
            self.evaluator.flaws.truncate(flaws_before);
            if policy != Policy::Delete {
                self.journal.edit(stack, &step.id, |resource| {
                    if let Some(current) = &mut resource.current {
                        current.placement.deletion_policy = policy;
                    }
                });
            }
        }
        Ok(self.save()?)
    }

    async fn converge_resource(
        &mut self,
        site: &Site,
        scope: &Scope,
        step: &template::Step,
        tags: &Tags,
        pass: usize,
        is_read: bool,
    ) -> Step<Exposed> {
        let declared = &scope.template.resources[&site.id];
        let mut wanted = Wanted {
            properties: scope.properties(declared, &mut self.evaluator),
            tags: tags.clone(),
            placement: scope.placement(step, pass, &mut self.evaluator),
        };
        let mock = self.mocks.find(&site.path, &site.id).cloned();
        let is_nested = mock.is_none() && site.type_name == STACK_TYPE;
        let nesting =
            is_nested.then(|| Scope::nesting(declared, &wanted.properties, tags, &mut self.evaluator.flaws));
        self.check_evaluations()?;
        if template::is_unknown(&wanted.properties) {
            return fail("a value in the properties could not be resolved");
        }
        let (mut instance, done) = match (mock, nesting) {
            (Some(values), _) => {
                wanted.properties = values;
                self.stand_in(site, &wanted)?
            }
            (_, Some(nesting)) => self.nest(site, &wanted, nesting).await?,
            _ => self.provision(site, &wanted).await?,
        };
        if is_read && instance.backing == Backing::Handler {
            self.read_attributes(site, &mut instance).await?;
        }
        if let Some(attributes) = &instance.attributes {
            self.evaluator.secrets.store_those_in(attributes);
        }
        (instance.properties, instance.placement) = (wanted.properties, wanted.placement);
        self.put(site, &instance);
        // An earlier attempt may have ended between the work and its event.
        let left_open = self
            .held(site)
            .latest
            .map(|latest| latest.status)
            .filter(|status| status.is_failed() || status.is_in_progress());
        let closing = left_open.map(|status| match status {
            Status::CreateInProgress | Status::CreateFailed => (Status::CreateComplete, None),
            Status::ImportInProgress => (Status::ImportComplete, None),
            _ => (Status::UpdateComplete, None),
        });
        if let Some((status, reason)) = done.or(closing) {
            self.report(site, None, status, reason.as_deref())?;
        }
        let attributes = match self.journal.tree.nested(&instance) {
            Some(nested) => output_attributes(&nested.outputs),
            None if instance.backing == Backing::Mock => instance.properties,
            None => instance.attributes.unwrap_or(Value::Null),
        };
        Ok(Exposed { reference: instance.physical_id, attributes, is_partial: false })
    }

    fn stand_in(&mut self, site: &Site, wanted: &Wanted) -> Step<Provisioned> {
        let (old, (begun, done)) = match self.held(site).current {
            Some(old) if old.properties == wanted.properties => return Ok((old, None)),
            Some(old) => (old, (Status::UpdateInProgress, Status::UpdateComplete)),
            None => (
                self.new_instance(site, Backing::Mock, wanted),
                (Status::CreateInProgress, Status::CreateComplete),
            ),
        };
        self.report(site, None, begun, None)?;
        let physical_id = Some(wanted.properties[REFERENCE].as_str().unwrap_or(&site.id).into());
        Ok((Instance { physical_id, phase: Phase::Ready, ..old }, Some((done, Some("Mocked".into())))))
    }

    async fn nest(&mut self, site: &Site, wanted: &Wanted, nesting: template::Nesting) -> Step<Provisioned> {
        let current = self.held(site).current;
        let existing = current.as_ref().and_then(|instance| self.journal.tree.nested(instance));
        let deployed = existing.and_then(|nested| nested.deployed.as_ref());
        let is_untouched = existing.is_some_and(|nested| nested.status.is_settled());
        let template = match deployed.filter(|_| self.rolling_back) {
            Some(deployed) => Arc::new(Template::stored(deployed)),
            None => {
                self.loader.load_nested(&self.ancestors, &nesting.url.unwrap_or_default()).or_else(fail)?
            }
        };
        let (begun, stack_begun, failed, stack_done, done) = match (deployed, self.rolling_back) {
            (None, _) => (
                Status::CreateInProgress,
                Status::CreateInProgress,
                Status::CreateFailed,
                Status::CreateComplete,
                Status::CreateComplete,
            ),
            (_, false) => (
                Status::UpdateInProgress,
                Status::UpdateInProgress,
                Status::UpdateFailed,
                Status::UpdateCompleteCleanupInProgress,
                Status::UpdateComplete,
            ),
            (_, true) => (
                Status::UpdateInProgress,
                Status::UpdateRollbackInProgress,
                Status::UpdateRollbackFailed,
                Status::UpdateRollbackCompleteCleanupInProgress,
                Status::UpdateComplete,
            ),
        };
        let mut instance = match current {
            Some(old) if self.rolling_back && is_untouched && old.properties == wanted.properties => {
                return Ok((old, None));
            }
            Some(old) => old,
            None => self.open_nested(site, wanted),
        };
        let stack = instance.physical_id.clone().unwrap_or_default();
        self.put(site, &instance);
        self.report(site, None, begun, None)?;
        let target = Target {
            stack: stack.clone(),
            path: site.inner_path(),
            template,
            parameters: nesting.parameters,
            tags: nesting.tags,
        };
        if let Err(failure) = attempt(self.converge(target, Some((stack_begun, None))).await)? {
            self.set_status(&stack, failed, Some(&failure.explanation()))?;
            let verb = if begun == Status::CreateInProgress { "created" } else { "updated" };
            let reason =
                format!("Embedded stack {stack} was not successfully {verb}: {}", failure.explanation());
            return Err(Stop::Failed(Failure { reason, cause: failure.cause }));
        }
        self.set_status(&stack, stack_done, None)?;
        instance.phase = Phase::Ready;
        Ok((instance, Some((done, None))))
    }

    fn open_nested(&mut self, site: &Site, wanted: &Wanted) -> Instance {
        let stem: String =
            format!("{}-{}", name_of(&site.stack), site.id).chars().take(SHARED_PREFIX + 14).collect();
        let suffix: String = new_token().to_uppercase().chars().rev().take(12).collect();
        let stack = self.settings.new_stack_id(&format!("{stem}-{suffix}"));
        self.journal.stage(Entry::Opened {
            stack: stack.clone(),
            parent: Some(site.stack.clone()),
            time: now(),
        });
        Instance { physical_id: Some(stack), ..self.new_instance(site, Backing::Stack, wanted) }
    }
}
