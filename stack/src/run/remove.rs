//! Deletes resources, dependants first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::calls::{Until, has_code, has_succeeded};
use super::{Failure, Nested, Run, Site, Step, Stop, attempt, fail, nested_work};
use crate::Status;
use crate::state::{Backing, Instance, Mutation, Policy};

const UNFINISHED: &str = "Its CREATE did not finish, so a resource may be left behind";

impl Run<'_> {
    /// Takes an instance out of the stack: deletes it, unless it is retained or not ours.
    pub(super) async fn dispose(
        &mut self,
        site: &Site,
        mut instance: Instance,
        is_retained: bool,
    ) -> Step<()> {
        // Even a retained resource is identified, so that its event says what was left.
        let mut leftover = None;
        let has_handler = self.engine.types.contains_key(&site.type_name);
        if instance.backing == Backing::Handler && has_handler {
            leftover = match attempt(self.identify(site, &mut instance).await)? {
                Ok(leftover) => leftover,
                Err(_) if is_retained => Some(UNFINISHED.into()),
                Err(failure) => return Err(Stop::Failed(failure)),
            };
        }
        // Only an unfinished CREATE has no physical id. If it was given up, nobody has looked for it.
        let was_not_sought = instance.unfinished.is_none() || !has_handler;
        let is_given_up = is_retained && instance.physical_id.is_none() && was_not_sought;
        let (status, reason) = if leftover.is_some() {
            (Status::DeleteSkipped, leftover)
        } else if is_given_up {
            (Status::DeleteSkipped, Some(UNFINISHED.into()))
        } else if instance.physical_id.is_none() {
            (Status::DeleteComplete, None)
        } else if is_retained {
            (Status::DeleteSkipped, None)
        } else if let Some(obstacle) = self.obstacle_to_deleting(site, &instance)? {
            (Status::DeleteSkipped, Some(obstacle))
        } else {
            self.report(site, Some(&instance), Status::DeleteInProgress, None)?;
            self.delete_instance(site, &mut instance).await?;
            (Status::DeleteComplete, None)
        };
        self.edit(site, |resource| resource.forget(&instance.key));
        Ok(self.report(site, Some(&instance), status, reason.as_deref())?)
    }

    async fn delete_instance(&mut self, site: &Site, instance: &mut Instance) -> Step<()> {
        match instance.backing {
            Backing::Mock => Ok(()),
            Backing::Stack => {
                let stack = instance.physical_id.clone().unwrap_or_default();
                attempt(self.delete_stack(&stack, &site.inner_path(), None).await)?.map_err(|failure| {
                    let reason = format!(
                        "Embedded stack {stack} was not successfully deleted: {}",
                        failure.explanation()
                    );
                    Stop::Failed(Failure { reason, ..failure })
                })
            }
            Backing::Handler => {
                let outcome =
                    self.mutate(site, instance, Mutation::Delete, None, Until::Finished).await?.outcome;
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

    /// Marks all that these stacks hold for these logical ids as to be let go, with no further call.
    /// This is only staged, so that it is saved in one step with the start of the deletion.
    pub(super) fn retain(&mut self, resources: &[(String, String)]) {
        for (stack, id) in resources {
            self.journal.edit(stack, id, |resource| {
                for instance in resource.instances_mut() {
                    instance.placement.deletion_policy = Policy::Retain;
                    instance.unfinished = None;
                }
            });
        }
    }

    /// Disposes of all that a stack holds.
    pub(super) async fn empty(&mut self, stack: &str, path: &str) -> Step<()> {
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
            doomed.extend(resource.instances().map(|instance| (id.clone(), instance.clone())));
        }
        self.sweep(stack, path, doomed).await
    }

    pub(super) fn delete_stack<'r>(
        &'r mut self,
        stack: &'r str,
        path: &'r str,
        reason: Option<&'r str>,
    ) -> Nested<'r, ()> {
        nested_work(async move {
            self.set_status(stack, Status::DeleteInProgress, reason)?;
            if let Err(failure) = attempt(self.empty(stack, path).await)? {
                self.set_status(stack, Status::DeleteFailed, Some(&failure.explanation()))?;
                return Err(Stop::Failed(failure));
            }
            Ok(self.set_status(stack, Status::DeleteComplete, None)?)
        })
    }
}
