//! Brings one custom resource in line with its template.
//!
//! It first deals with whatever an earlier attempt has left, and then sends at most one new Create or Update.
//! So the same steps serve a deployment, its rollback, and the command after a kill.

use super::create::create;
use super::update::{interrupted_update, update};
use crate::run::failure::{StepResult, catch};
use crate::run::parts::Run;
use crate::run::remove::dispose;
use crate::run::replace::reinstate;
use crate::run::wanted::{Provisioned, Statuses, Wanted};
use crate::site::Site;
use crate::state::{Backing, Instance, Mutation};
use crate::status::Status;
use crate::types::custom::{are_same, needs_update};

pub(in crate::run) async fn provision(
    run: &mut Run<'_>,
    site: &Site,
    wanted: &Wanted,
) -> StepResult<Provisioned> {
    for kind in run.caller.types.namesakes(&site.type_name) {
        run.recorder.secrets.add_write_only(kind.schema(), &wanted.properties);
    }
    let creation = Statuses::of_creation(site, &run.recorder.held(site));

    if let Some(mut current) = run.recorder.held(site).current {
        let is_wanted_creation = current.is_in_the_middle_of(Mutation::Create)
            && are_same(&current.properties, &wanted.properties);
        if is_wanted_creation {
            run.recorder.report(site, creation.begun, Some("Resuming an interrupted creation"))?;
            create(run, site, &mut current).await?;
            return Ok(Provisioned::changed(current, creation.done));
        }
        if current.is_usable() {
            finish_interrupted_update(run, site, current, wanted).await?;
        } else {
            let is_retained = false;
            dispose(run, site, current, is_retained).await?;
        }
    }

    // A rollback sends nothing to the resource that was replaced. The clean-up deletes the new one.
    let held = run.recorder.held(site);
    if held.replaced.is_some() && (site.is_rollback() || held.current.is_none()) {
        reinstate(&mut run.recorder, site)?;
    }

    match run.recorder.held(site).current {
        Some(instance) if needs_update(&instance, &wanted.properties) => {
            run.recorder.report(site, Status::UpdateInProgress, None)?;
            let may_be_undone = !site.is_rollback();
            let instance = update(run, site, instance, wanted, may_be_undone).await?;
            Ok(Provisioned::changed(instance, Status::UpdateComplete))
        }
        // If a step above has reported work on it, the pass adds the status that ends that.
        Some(instance) => Ok(Provisioned::unchanged(instance)),
        None => {
            run.recorder.report(site, creation.begun, None)?;
            let mut instance = wanted.new_instance(site, Backing::Custom);
            create(run, site, &mut instance).await?;
            Ok(Provisioned::changed(instance, creation.done))
        }
    }
}

/// Repeats an interrupted Update, if there is one. That holds even if its properties are no longer wanted,
/// since only its answer tells whether it made a replacement.
async fn finish_interrupted_update(
    run: &mut Run<'_>,
    site: &Site,
    instance: Instance,
    wanted: &Wanted,
) -> StepResult<()> {
    let Some(asked) = interrupted_update(&instance) else { return Ok(()) };
    run.recorder.report(site, Status::UpdateInProgress, Some("Resuming an interrupted update"))?;
    if are_same(&asked.properties, &wanted.properties) {
        let may_be_undone = !site.is_rollback();
        update(run, site, instance, wanted, may_be_undone).await?;
        return Ok(());
    }

    let may_be_undone = true;
    let Err(failure) = catch(update(run, site, instance, &asked, may_be_undone).await)? else {
        return Ok(());
    };
    // The failure of an Update that nobody wants any more only matters if it leaves the question open.
    let current = run.recorder.held(site).current;
    let is_open = current.is_some_and(|current| current.is_in_the_middle_of(Mutation::Update));
    if is_open { Err(failure.into()) } else { Ok(()) }
}
