//! One resource's turn in a pass: evaluates it, and hands it to whatever stands behind it.

use serde_json::Value;

use super::baton::lock;
use super::converge::{FailedTurn, Level, Pass};
use super::custom;
use super::failure::{StepResult, catch, fail};
use super::parts::Run;
use super::provision::provision;
use super::recorder::Recorder;
use super::stand_in::stand_in;
use super::wanted::{Provisioned, Wanted};
use crate::error::Error;
use crate::plan::obstacle_to_import;
use crate::site::Site;
use crate::state::{Backing, Instance};
use crate::status::Status;
use crate::template::{Exposed, Nesting, Turn};
use crate::types::{self, Backer, conformance};

pub(super) const UNRESOLVED: &str = "a value in the properties could not be resolved";

impl Pass<'_> {
    /// Converges one resource, and gives it a failed status if that does not succeed.
    pub(super) async fn take_turn(
        &self,
        run: &mut Run<'_>,
        level: &Level<'_>,
        turn: &Turn,
    ) -> Result<Result<Exposed, FailedTurn>, Error> {
        let site = level.target.place.site(&turn.id, &level.template.resources[&turn.id].type_name);
        let has_existed = |instance: &Instance| instance.committed || instance.is_usable();
        let is_update = site.is_rollback() || run.recorder.held(&site).instances().any(has_existed);

        let begun = if is_update { Status::UpdateInProgress } else { Status::CreateInProgress };
        let result = async {
            self.ask_resource_hooks(run, level, &site, begun).await?;
            match backer(&run.recorder, level, &site) {
                Some(Backer::Mock { values, may_invent }) => {
                    self.converge_mock(run, level, turn, &site, values, may_invent).await
                }
                Some(backer) => self.converge_resource(run, level, turn, &site, backer).await,
                None => fail(format!("there is no handler for {}", site.type_name)),
            }
        };
        let failure = match catch(result.await)? {
            Ok(exposed) => return Ok(Ok(exposed)),
            Err(failure) => failure,
        };
        let (status, verb) = match run.recorder.held(&site).status() {
            _ if is_update => (Status::UpdateFailed, "update"),
            Some(Status::ImportInProgress) => (Status::ImportFailed, "import"),
            _ => (Status::CreateFailed, "create"),
        };
        let cause = run.recorder.report_failure(&site, None, status, failure)?;
        Ok(Err(FailedTurn { id: turn.id.clone(), verb, cause }))
    }

    async fn converge_mock(
        &self,
        run: &mut Run<'_>,
        level: &Level<'_>,
        turn: &Turn,
        site: &Site,
        values: &Value,
        may_invent: bool,
    ) -> StepResult<Exposed> {
        let (placement, notes) = self.evaluate(run, |evaluator| {
            lock(&level.scope).placement_of_mock(turn, level.pass_number, evaluator)
        });
        self.check_and_record(run, level, notes).await?;

        let wanted = Wanted { properties: values.clone(), tags: level.target.tags.clone(), placement };
        let provisioned = stand_in(&mut run.recorder, site, &wanted, may_invent)?;
        let instance = finish(&mut run.recorder, site, provisioned, wanted)?;
        let exposed = Exposed::mock(site.path(), values, may_invent);
        Ok(Exposed { reference: instance.physical_id, may_gain_attributes: false, ..exposed })
    }

    async fn converge_resource(
        &self,
        run: &mut Run<'_>,
        level: &Level<'_>,
        turn: &Turn,
        site: &Site,
        backer: Backer<'_>,
    ) -> StepResult<Exposed> {
        let declared = &level.template.resources[&turn.id];
        let tags = &level.target.tags;
        let ((properties, placement), mut notes) = self.evaluate(run, |evaluator| {
            let scope = lock(&level.scope);
            (
                scope.properties(declared, backer.schema(), evaluator),
                scope.placement(turn, level.pass_number, evaluator),
            )
        });
        let mut nesting = None;
        match backer {
            // A nested stack's properties are read now, so that their flaws are reported with the others.
            Backer::Stack => {
                nesting = Some(Nesting::read(declared, &properties, tags.into(), &mut notes.flaws))
            }
            // A rollback's properties have been deployed, and nothing may block the way back to them.
            _ if site.is_rollback() => {}
            Backer::Handler(kind) => {
                let inventor = &lock(&self.evaluations).outside.inventor;
                notes.flaws.extend(conformance::flaws(
                    run.caller.types,
                    kind,
                    declared,
                    &properties,
                    inventor,
                ));
            }
            _ => {
                let old = run.recorder.held(site).current.filter(Instance::is_usable);
                notes.flaws.extend(types::custom::flaws(declared, &properties, old.as_ref()));
            }
        }
        self.check_and_record(run, level, notes).await?;
        let Some(properties) = properties.known() else { return fail(UNRESOLVED) };

        let wanted = Wanted { properties, tags: tags.clone(), placement };
        let mut provisioned = match (backer, nesting) {
            (_, Some(nesting)) => self.converge_nested(run, level.target, site, &wanted, nesting).await?,
            (Backer::Handler(kind), _) => provision(run, site, kind, &wanted, self.may_import).await?,
            _ => custom::provision(run, site, &wanted).await?,
        };
        if provisioned.status == Some(Status::ImportComplete) {
            level.check(run, Vec::from_iter(obstacle_to_import(declared)))?;
        }
        if provisioned.instance.backing == Backing::Handler && level.ids_with_attributes.contains(&turn.id) {
            read_attributes(run, site, &mut provisioned.instance).await?;
        }
        let instance = finish(&mut run.recorder, site, provisioned, wanted)?;
        Ok(Exposed::of_instance(run.recorder.tree(), instance))
    }
}

/// What stands behind a resource. The checks have not seen the template of a rollback, so what the stack holds
/// decides: a mock is never handed to a handler, and a real resource is never written over by a mock.
fn backer<'l>(recorder: &Recorder, level: &Level<'l>, site: &Site) -> Option<Backer<'l>> {
    let chosen = level.backers.get(&site.id);
    let held = recorder.held(site);
    let was_mocked = held.current.or(held.replaced).map(|instance| instance.backing == Backing::Mock);
    match (was_mocked, level.backers.is_mocked(&site.id)) {
        (Some(true), false) => Some(Backer::invented()),
        (Some(false), true) => None,
        _ => chosen,
    }
}

/// Fetches what `Fn::GetAtt` needs, unless it is known.
async fn read_attributes(run: &mut Run<'_>, site: &Site, instance: &mut Instance) -> StepResult<()> {
    if instance.attributes.is_some() {
        return Ok(());
    }
    let reason = match run.read(site, instance).await? {
        Ok(Some(model)) => {
            instance.attributes = Some(model);
            return Ok(());
        }
        Ok(None) => "READ did not find it (HandlerErrorCode: NotFound)".into(),
        Err(reason) => reason,
    };
    fail(format!("Unable to retrieve the attributes of {}: {reason}", site.id))
}

/// Records a resource that is as wanted, and returns its instance.
fn finish(
    recorder: &mut Recorder,
    site: &Site,
    provisioned: Provisioned,
    wanted: Wanted,
) -> Result<Instance, Error> {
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
    Ok(instance)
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
