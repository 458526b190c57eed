//! Deletes resources, dependants first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::calls::{Until, has_code, has_succeeded};
use super::{Failure, Nested, Run, Site, Step, Stop, attempt, fail, nested_work};
use crate::Status;
use crate::state::{Backing, Instance, Mutation, Phase, Policy};

impl Run<'_> {
    /// Takes an instance out of the stack: deletes it, unless it is retained or not ours.
    pub(super) async fn dispose(
        &mut self,
        site: &Site,
        mut instance: Instance,
        is_retained: bool,
    ) -> Step<()> {
        // Even a retained resource is identified, so that its event says what was left.
        if instance.backing == Backing::Handler && self.engine.types.contains_key(&site.type_name) {
            self.identify(site, &mut instance).await?;
        }
        let skipped = match instance.physical_id {
            None => None,
            Some(_) if is_retained => Some(None),
            Some(_) => self.other_holder(site, &instance)?.map(Some),
        };
        if skipped.is_none() && instance.physical_id.is_some() {
            self.report(site, Some(&instance), Status::DeleteInProgress, None)?;
            self.delete_instance(site, &mut instance).await?;
        }
        self.edit(site, |resource| resource.forget(&instance.key));
        let status = if skipped.is_some() { Status::DeleteSkipped } else { Status::DeleteComplete };
        Ok(self.report(site, Some(&instance), status, skipped.flatten().as_deref())?)
    }

    /// Says who else holds the same physical resource, which deleting would take from them.
    fn other_holder(&mut self, site: &Site, instance: &Instance) -> Step<Option<String>> {
        let Some(physical_id) =
            instance.physical_id.as_ref().filter(|_| instance.backing == Backing::Handler)
        else {
            return Ok(None);
        };
        // A failed CREATE may only have echoed the name that it was given.
        if instance.phase == Phase::Creating {
            return Ok(self.owner(self.kind(site)?, physical_id, &instance.key)?);
        }
        let mut all = self.journal.tree.instances();
        let holder = all.find(|(_, _, other)| {
            other.is(&site.type_name, physical_id) && other.key != instance.key && other.is_usable()
        });
        Ok(holder.map(|(_, id, _)| format!("{id} has the same identifier")))
    }

    async fn delete_instance(&mut self, site: &Site, instance: &mut Instance) -> Step<()> {
        match instance.backing {
            Backing::Mock => Ok(()),
            Backing::Stack => {
                let stack = instance.physical_id.clone().unwrap_or_default();
                attempt(self.delete_stack(&stack, &site.inner_path(), None, &[]).await)?.map_err(|failure| {
                    let reason = format!(
                        "Embedded stack {stack} was not successfully deleted: {}",
                        failure.explanation()
                    );
                    Stop::Failed(Failure { reason, ..failure })
                })
            }
            Backing::Handler => {
                let outcome = self.mutate(site, instance, Mutation::Delete, None, Until::Finished).await?;
                if has_succeeded(&outcome) || has_code(&outcome, "NotFound") {
                    return Ok(());
                }
                self.put(site, instance);
                fail(self.reason_of(&outcome))
            }
        }
    }

    /// Disposes of instances. A failure spares what that resource depends on, and no more.
    pub(super) async fn sweep(
        &mut self,
        stack: &str,
        path: &str,
        mut doomed: Vec<(String, Instance)>,
    ) -> Step<()> {
        // What an earlier pass placed can depend on what a later one placed, but not the reverse.
        doomed.sort_by_key(|(_, instance)| (instance.placement.pass, Reverse(instance.placement.position)));
        let (mut spared, mut failed, mut cause) = (BTreeSet::new(), Vec::new(), None);
        for (id, instance) in doomed {
            let depends_on = instance.placement.depends_on.clone();
            if !spared.contains(&id) {
                let site = Site {
                    stack: stack.into(),
                    path: path.into(),
                    id,
                    type_name: instance.type_name.clone(),
                };
                let Err(failure) =
                    attempt(self.dispose(&site, instance.clone(), instance.is_retained()).await)?
                else {
                    continue;
                };
                let reported = self.report_failure(&site, Some(&instance), Status::DeleteFailed, failure)?;
                cause.get_or_insert(reported);
                failed.push(site.id);
            }
            spared.extend(depends_on);
        }
        if failed.is_empty() {
            return Ok(());
        }
        let reason = format!("The following resource(s) failed to delete: [{}].", failed.join(", "));
        Err(Stop::Failed(Failure { reason, cause }))
    }

    /// Disposes of all that a stack holds, except that the logical ids in `retain` are only let go.
    pub(super) async fn empty(&mut self, stack: &str, path: &str, retain: &[&str]) -> Step<()> {
        let mut doomed = Vec::new();
        for (id, resource) in self.stack(stack).resources.clone() {
            let is_gone = |status| matches!(status, Status::DeleteComplete | Status::DeleteSkipped);
            let is_empty = resource.instances().next().is_none();
            if let Some(latest) =
                resource.latest.as_ref().filter(|latest| is_empty && !is_gone(latest.status))
            {
                let site = Site {
                    stack: stack.into(),
                    path: path.into(),
                    id: id.clone(),
                    type_name: latest.type_name.clone(),
                };
                self.report(&site, None, Status::DeleteComplete, None)?;
            }
            for mut instance in resource.instances().cloned() {
                if retain.contains(&id.as_str()) {
                    (instance.placement.deletion_policy, instance.unfinished) = (Policy::Retain, None);
                }
                doomed.push((id.clone(), instance));
            }
        }
        self.sweep(stack, path, doomed).await
    }

    pub(super) fn delete_stack<'r>(
        &'r mut self,
        stack: &'r str,
        path: &'r str,
        reason: Option<&'r str>,
        retain: &'r [&str],
    ) -> Nested<'r, ()> {
        nested_work(async move {
            self.set_status(stack, Status::DeleteInProgress, reason)?;
            if let Err(failure) = attempt(self.empty(stack, path, retain).await)? {
                self.set_status(stack, Status::DeleteFailed, Some(&failure.explanation()))?;
                return Err(Stop::Failed(failure));
            }
            Ok(self.set_status(stack, Status::DeleteComplete, None)?)
        })
    }
}
