//! One pass over a template: each resource in dependency order, and then the outputs.
//!
//! A pass stops at its first failure. It deletes nothing that the template has merely dropped, since a
//! rollback may still need that. The commit and the clean-up see to it afterwards.
//!
//! For a nested stack the pass goes on in `nested`, which comes back here for that stack's template.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::commit::Converged;
use super::custom;
use super::failure::{Failure, StepError, StepResult, catch, fail};
use super::parts::Run;
use super::provision::provision;
use super::stand_in::stand_in;
use super::wanted::{Provisioned, Wanted};
use crate::error::Error;
use crate::mocks::Mocks;
use crate::recursion::{Recursive, recursive};
use crate::site::{Place, Site};
use crate::state::{Backing, Entry, Instance, Policy};
use crate::status::Status;
use crate::tags::Tags;
use crate::template::{Arguments, Evaluations, Evaluator, Exposed, Loader, Nesting, Scope, Template, Turn};
use crate::types::{self, Backer};

pub(super) const UNRESOLVED: &str = "a value in the properties could not be resolved";

/// What a stack is to become.
pub(super) struct Target {
    pub place: Place,
    pub template: Arc<Template>,
    pub arguments: Arguments,
    pub tags: Tags,
}

/// One pass over a root's template and its nested ones. A rollback is a pass of its own.
pub(super) struct Pass<'p, 'e> {
    pub run: &'p mut Run<'e>,
    pub loader: &'p mut Loader,
    mocks: &'p Mocks,
    may_import: bool,
    evaluations: Evaluations,
    /// The templates from the root down to the one that is being gone through.
    pub ancestors: Vec<Arc<Template>>,
    converged: Converged,
}

/// One stack, while a pass is in it.
struct Level<'l> {
    target: &'l Target,
    scope: Scope,
    /// As in [`Placement::pass`](crate::state::Placement::pass).
    pass_number: usize,
    /// The logical ids that `Fn::GetAtt` asks about.
    ids_with_attributes: HashSet<&'l String>,
}

impl<'p, 'e> Pass<'p, 'e> {
    pub fn new(run: &'p mut Run<'e>, loader: &'p mut Loader, mocks: &'p Mocks, may_import: bool) -> Self {
        Self {
            run,
            loader,
            mocks,
            may_import,
            evaluations: Evaluations::default(),
            ancestors: Vec::new(),
            converged: HashMap::new(),
        }
    }

    /// Makes the pass. The root gets the status `begun`, and keeps it whatever comes of the pass.
    pub async fn converge_root(
        mut self,
        target: Target,
        begun: Status,
        reason: &str,
    ) -> StepResult<Converged> {
        self.converge_stack(target, begun, Some(reason)).await?;
        Ok(self.converged)
    }

    /// Brings the root or a nested stack in line with its template.
    pub fn converge_stack<'r>(
        &'r mut self,
        target: Target,
        begun: Status,
        reason: Option<&'r str>,
    ) -> Recursive<'r, StepResult<()>> {
        recursive(async move {
            let stack = &target.place.stack;
            let root_id = self.run.recorder.tree().root.clone();
            let template = target.template.clone();
            let scope = Scope::new(template, &root_id, Some(stack), &target.arguments, &mut self.evaluator());
            let definition = scope.definition(&target.tags, self.mocks);
            self.run.recorder.stage(Entry::Defined { stack: stack.clone(), definition });
            self.run.recorder.set_status(stack, begun, reason)?;

            self.ancestors.push(target.template.clone());
            let result = self.converge_contents(&target, scope).await;
            self.ancestors.pop();
            result
        })
    }

    fn evaluator(&mut self) -> Evaluator<'_> {
        self.evaluations.evaluator(&mut self.run.recorder.secrets)
    }

    /// Fails with the flaws that the evaluations have found since the last check, if there are any.
    fn check_evaluations(&mut self) -> StepResult<()> {
        let flaws: Vec<String> = self.evaluations.flaws.drain(..).map(|flaw| flaw.to_string()).collect();
        if flaws.is_empty() { Ok(()) } else { fail(self.run.recorder.secrets.mask(&flaws.join("; "))) }
    }

    async fn converge_contents(&mut self, target: &Target, scope: Scope) -> StepResult<()> {
        let stack = &target.place.stack;
        let schedule = scope.schedule(&mut self.evaluations.flaws);
        // A rollback's template has been deployed. A stricter check of a later release must not block it.
        if !target.place.is_rollback() {
            self.evaluations.flaws.extend(target.template.flaws.iter().cloned());
        }
        self.check_evaluations()?;

        let get_atts = schedule.references.iter().filter(|reference| reference.attribute.is_some());
        let mut level = Level {
            target,
            scope,
            // Every pass adds an event, so their count only grows.
            pass_number: self.run.recorder.stack(stack).events.len(),
            ids_with_attributes: get_atts.map(|reference| &reference.target).collect(),
        };
        self.save_retaining_policies(&level, &schedule.turns)?;
        for turn in &schedule.turns {
            let exposed = self.take_turn(&level, turn).await?;
            level.scope.expose(&turn.id, exposed);
        }

        let outputs = level.scope.outputs(&mut self.evaluator());
        self.check_evaluations()?;
        self.run.recorder.stage(Entry::Outputs { stack: stack.clone(), outputs });
        let ids: BTreeSet<String> = schedule.turns.iter().map(|turn| turn.id.clone()).collect();
        self.converged.insert(stack.clone(), ids);
        Ok(())
    }

    /// Saves each new `DeletionPolicy` that retains, before any call. If the deployment is then killed and
    /// the stack deleted, those resources stay. A rollback puts the earlier policies back.
    fn save_retaining_policies(&mut self, level: &Level, turns: &[Turn]) -> Result<(), Error> {
        let stack = &level.target.place.stack;
        for turn in turns {
            let current = self.run.recorder.stack(stack).current(&turn.id);
            if !current.is_some_and(|current| current.placement.deletion_policy == Policy::Delete) {
                continue;
            }
            let policy =
                level.scope.placement(turn, level.pass_number, &mut self.evaluator()).deletion_policy;
            // A flaw in a policy is found again, and reported, in this resource's turn.
            self.evaluations.flaws.clear();
            if policy != Policy::Delete {
                self.run.recorder.edit(stack, &turn.id, |resource| {
                    if let Some(current) = &mut resource.current {
                        current.placement.deletion_policy = policy;
                    }
                });
            }
        }
        self.run.recorder.save()
    }

    /// Converges one resource, and gives it a failed status if that does not succeed.
    async fn take_turn(&mut self, level: &Level<'_>, turn: &Turn) -> StepResult<Exposed> {
        let site = level.target.place.site(&turn.id, &level.target.template.resources[&turn.id].type_name);
        let has_existed = |instance: &Instance| instance.committed || instance.is_usable();
        let is_update = site.is_rollback() || self.run.recorder.held(&site).instances().any(has_existed);

        let failure = match catch(self.converge_resource(level, turn, &site).await)? {
            Ok(exposed) => return Ok(exposed),
            Err(failure) => failure,
        };
        let (status, verb) = match self.run.recorder.held(&site).status() {
            _ if is_update => (Status::UpdateFailed, "update"),
            Some(Status::ImportInProgress) => (Status::ImportFailed, "import"),
            _ => (Status::CreateFailed, "create"),
        };
        let cause = self.run.recorder.report_failure(&site, None, status, failure)?;
        let reason = format!("The following resource(s) failed to {verb}: [{}].", turn.id);
        Err(StepError::Failed(Failure { reason, cause: Some(cause) }))
    }

    /// Evaluates a resource, and hands it to whatever stands behind it.
    async fn converge_resource(
        &mut self,
        level: &Level<'_>,
        turn: &Turn,
        site: &Site,
    ) -> StepResult<Exposed> {
        let declared = &level.target.template.resources[&turn.id];
        let tags = &level.target.tags;
        let properties = level.scope.properties(declared, &mut self.evaluator());
        let placement = level.scope.placement(turn, level.pass_number, &mut self.evaluator());
        let backer =
            self.run.caller.types.backer(&site.type_name, self.mocks.find(&site.place.path, &site.id));
        // A nested stack's properties are read now, so that their flaws are reported with the others.
        let nesting = matches!(backer, Some(Backer::Stack))
            .then(|| Nesting::read(declared, &properties, tags.into(), &mut self.evaluations.flaws));
        // A rollback's properties have been deployed, and nothing may block the way back to them.
        if matches!(backer, Some(Backer::Custom)) && !site.is_rollback() {
            let old = self.run.recorder.held(site).current.filter(Instance::is_usable);
            self.evaluations.flaws.extend(types::custom::flaws(declared, &properties, old.as_ref()));
        }
        self.check_evaluations()?;
        let Some(properties) = properties.known() else { return fail(UNRESOLVED) };

        let mut wanted = Wanted { properties, tags: tags.clone(), placement };
        let mut provisioned = if let Some(nesting) = nesting {
            self.converge_nested(site, &wanted, nesting).await?
        } else if let Some(Backer::Mock(values)) = backer {
            wanted.properties = values.clone();
            stand_in(&mut self.run.recorder, site, &wanted)?
        } else if let Some(Backer::Custom) = backer {
            custom::provision(self.run, site, &wanted).await?
        } else {
            let kind = self.run.kind(site)?;
            provision(self.run, site, kind, &wanted, self.may_import).await?
        };
        if provisioned.instance.backing == Backing::Handler && level.ids_with_attributes.contains(&turn.id) {
            self.read_attributes(site, &mut provisioned.instance).await?;
        }
        Ok(self.finish_resource(site, provisioned, wanted)?)
    }

    /// Fetches what `Fn::GetAtt` needs, unless it is known.
    async fn read_attributes(&self, site: &Site, instance: &mut Instance) -> StepResult<()> {
        if instance.attributes.is_some() {
            return Ok(());
        }
        let kind = self.run.kind(site)?;
        let secrets = &self.run.recorder.secrets;
        let reason =
            match self.run.caller.read(site, kind, &instance.identifier, &instance.tags, secrets).await {
                Ok(Some(model)) => {
                    instance.attributes = Some(model);
                    return Ok(());
                }
                Ok(None) => "READ did not find it (HandlerErrorCode: NotFound)".into(),
                Err(reason) => reason,
            };
        fail(format!("Unable to retrieve the attributes of {}: {reason}", site.id))
    }

    /// Records a resource that is as wanted, and returns what the rest of the template sees of it.
    fn finish_resource(
        &mut self,
        site: &Site,
        provisioned: Provisioned,
        wanted: Wanted,
    ) -> Result<Exposed, Error> {
        let recorder = &mut self.run.recorder;
        let Provisioned { mut instance, status, reason } = provisioned;
        if let Some(attributes) = &instance.attributes {
            recorder.secrets.store_those_in(attributes);
        }
        instance.properties = wanted.properties;
        instance.placement = wanted.placement;
        recorder.put(site, &instance);
        if let Some(status) = status.or_else(|| overdue_status(recorder.held(site).status()?)) {
            recorder.report(site, status, reason.as_deref())?;
        }

        let attributes = match recorder.tree().nested(&instance) {
            Some(nested) => Exposed::attributes_of_outputs(&nested.outputs),
            None if instance.backing == Backing::Mock => instance.properties,
            None => instance.attributes.unwrap_or_default(),
        };
        Ok(Exposed {
            reference: instance.physical_id,
            attributes,
            may_gain_attributes: false,
            is_custom: instance.backing == Backing::Custom,
        })
    }
}

/// The status that a resource which needed no work is still owed, if its `latest` one is not a good end.
///
/// That happens when an earlier attempt was killed, or failed, between the work and its event.
fn overdue_status(latest: Status) -> Option<Status> {
    match latest {
        Status::CreateInProgress | Status::CreateFailed => Some(Status::CreateComplete),
        Status::ImportInProgress => Some(Status::ImportComplete),
        _ if latest.is_failed() || latest.is_in_progress() => Some(Status::UpdateComplete),
        _ => None,
    }
}
