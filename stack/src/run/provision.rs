//! Brings one resource of a handler's type in line with its properties.

use serde_json::Value;

use super::calls::{Until, has_code, has_succeeded};
use super::{Run, Site, Step, Stop, attempt, fail, new_token};
use crate::Status;
use crate::state::{Backing, Instance, Mutation, Phase, Placement, Policy, Tags};
use crate::types::{self, Need};

const REPLACING: &str =
    "Requested update requires the creation of a new physical resource; hence creating one.";

/// What a template asks of a resource.
pub(super) struct Wanted {
    pub properties: Value,
    pub tags: Tags,
    pub placement: Placement,
}

/// An instance as it is now, and the status and reason to report if anything was done.
pub(super) type Provisioned = (Instance, Option<(Status, Option<String>)>);

impl Run<'_> {
    pub(super) fn new_instance(&self, site: &Site, backing: Backing, wanted: &Wanted) -> Instance {
        Instance {
            key: new_token(),
            type_name: site.type_name.clone(),
            backing,
            physical_id: None,
            identifier: Value::Null,
            properties: wanted.properties.clone(),
            tags: wanted.tags.clone(),
            attributes: None,
            phase: Phase::Creating,
            unfinished: None,
            placement: wanted.placement.clone(),
            imported: false,
            // Nothing undoes a rollback.
            committed: self.rolling_back,
        }
    }

    pub(super) async fn provision(&mut self, site: &Site, wanted: &Wanted) -> Step<Provisioned> {
        let kind = self.kind(site)?;
        self.evaluator.secrets.add_write_only(kind.schema(), &wanted.properties);
        let held = self.held(site);
        let is_new =
            held.replaced.is_none() && held.current.as_ref().is_none_or(|current| !current.committed);
        let (begun, done) = match is_new && !self.rolling_back {
            true => (Status::CreateInProgress, Status::CreateComplete),
            false => (Status::UpdateInProgress, Status::UpdateComplete),
        };
        if let Some(broken) = held.current.filter(|current| !current.is_usable()) {
            let is_same = broken.properties == wanted.properties && broken.tags == wanted.tags;
            if is_same && broken.is_in_the_middle_of(Mutation::Create) && !self.rolling_back {
                self.report(site, None, begun, Some("Resuming an interrupted creation"))?;
                return Ok((self.resume_creation(site, broken).await?, Some((done, None))));
            }
            if self.rolling_back && held.replaced.is_some() {
                self.edit(site, |resource| {
                    let failed = resource.current.take();
                    resource.retire(failed, Policy::Delete);
                });
            } else {
                self.dispose(site, broken, false).await?;
            }
        }

        let held = self.held(site);
        let need = |instance: &Instance| types::need(kind, instance, &wanted.properties, &wanted.tags);
        let will_not_do = held
            .current
            .as_ref()
            .is_none_or(|current| self.rolling_back || need(current) == Need::Replacement);
        let is_reinstated = held.replaced.is_some() && will_not_do;
        if is_reinstated {
            self.edit(site, |resource| {
                let successor = std::mem::replace(&mut resource.current, resource.replaced.take());
                resource.retire(successor, Policy::Delete);
            });
            self.report(
                site,
                None,
                Status::UpdateInProgress,
                Some("Returning to the resource that was replaced"),
            )?;
        }

        let Some(mut current) = self.held(site).current else {
            if let Some(imported) = self.import(site, wanted).await? {
                return Ok(imported);
            }
            self.report(site, None, begun, None)?;
            let instance = self.new_instance(site, Backing::Handler, wanted);
            return Ok((self.create(site, instance).await?, Some((done, None))));
        };
        let updated = Some((Status::UpdateComplete, None));
        match need(&current) {
            Need::Nothing => return Ok((current, updated.filter(|_| is_reinstated))),
            Need::Replacement => {}
            need => {
                if self.update(site, &mut current, wanted, need).await? {
                    return Ok((current, updated));
                }
            }
        }
        Ok((self.replace(site, current, wanted).await?, updated))
    }

    /// Returns false if the handler asks for a replacement instead.
    async fn update(
        &mut self,
        site: &Site,
        instance: &mut Instance,
        wanted: &Wanted,
        need: Need,
    ) -> Step<bool> {
        self.report(site, None, Status::UpdateInProgress, None)?;
        let target = Phase::Updating { properties: wanted.properties.clone(), tags: wanted.tags.clone() };
        let untouched = instance.clone();
        let before = match std::mem::replace(&mut instance.phase, target.clone()) {
            // As in the service, undoing a failed update names the rejected properties as previous.
            Phase::Updating { properties, tags } if untouched.phase != target => {
                instance.unfinished = None;
                (properties, tags)
            }
            _ => (instance.properties.clone(), instance.tags.clone()),
        };
        instance.attributes = None;
        let outcome =
            self.mutate(site, instance, Mutation::Update, Some(before), Until::Finished).await?.outcome;
        if need == Need::UpdateOrReplacement && has_code(&outcome, "NotUpdatable") {
            *instance = Instance { unfinished: None, ..untouched };
            self.put(site, instance);
            return Ok(false);
        }
        if has_succeeded(&outcome) {
            (instance.properties, instance.tags, instance.phase) =
                (wanted.properties.clone(), wanted.tags.clone(), Phase::Ready);
        }
        self.put(site, instance);
        if !has_succeeded(&outcome) {
            return fail(self.reason_of(&outcome));
        }
        self.save()?;
        Ok(true)
    }

    /// Deletes a resource before its replacement is created.
    async fn make_way(&mut self, site: &Site, old: Instance) -> Step<()> {
        let is_borrowed = old.imported && !old.committed;
        let Err(failure) = attempt(self.dispose(site, old.clone(), is_borrowed).await)? else {
            return Ok(());
        };
        // A DELETE may fail after it has taken effect. The rollback must then create the resource again.
        if self.read(site, self.kind(site)?, &old.identifier, &old.tags).await == Ok(None) {
            self.edit(site, |resource| resource.forget(&old.key));
        }
        Err(Stop::Failed(failure))
    }

    async fn replace(&mut self, site: &Site, old: Instance, wanted: &Wanted) -> Step<Instance> {
        let kind = self.kind(site)?;
        let schema = kind.schema();
        let policy = if old.committed { wanted.placement.replace_policy } else { Policy::Delete };
        self.report(site, None, Status::UpdateInProgress, Some(REPLACING))?;
        let new = self.new_instance(site, Backing::Handler, wanted);
        // This is known before anything is deleted to make way.
        if let Some(obstacle) = self.obstacle_to_name(site, &new)? {
            return fail(obstacle);
        }
        if types::deletes_first(kind) && policy == Policy::Delete {
            self.make_way(site, old).await?;
        } else if let Some(name) =
            types::requested_name(schema, &wanted.properties).filter(|name| old.is(&site.type_name, name))
        {
            return fail(format!(
                "CloudFormation cannot update a stack when a custom-named resource requires \
                 replacing. Rename {name} and update the stack again."
            ));
        } else {
            let can_return = old.committed && !self.rolling_back;
            self.edit(site, |resource| match resource.current.take() {
                old if can_return => resource.replaced = old,
                old => resource.retire(old, policy),
            });
        }
        self.create(site, new).await
    }
}
