//! Resources that exist already: those to import, and those that a killed CREATE left behind.

use std::time::Duration;

use cfn_local::{Fault, ResourceType};
use cfn_schema::Difference;
use serde_json::Value;

use super::calls::{Until, has_code};
use super::provision::{Provisioned, Wanted};
use super::{Run, Site, Step, fail};
use crate::plan::Draft;
use crate::state::{Backing, Instance, Mutation, Phase, Tags};
use crate::template::is_unknown;
use crate::{ChangeAction, Error, Problem, Status, types};

/// No stack can have this name.
const IMPORT_LOCK: &str = "_import";

/// The differences with the resource's value first and the template's second.
fn towards_template(kind: &ResourceType, properties: &Value, actual: &Value) -> Vec<Difference> {
    let mut differences = types::unmet(kind.schema(), properties, actual);
    differences.iter_mut().for_each(|found| std::mem::swap(&mut found.before, &mut found.after));
    differences
}

impl Run<'_> {
    pub(super) fn owner(
        &mut self,
        kind: &ResourceType,
        physical_id: &str,
        asker: &str,
    ) -> Result<Option<String>, Error> {
        let found = self.owners.find(&self.engine.store, &self.journal, kind.schema(), physical_id, asker)?;
        Ok(found.map(|(stack, id)| format!("{physical_id} already exists in stack {stack} as {id}")))
    }

    /// The resource that `properties` name, with its identifier filled in. The error is a reason.
    async fn look_up(
        &self,
        site: &Site,
        kind: &ResourceType,
        properties: &Value,
        tags: &Tags,
    ) -> Result<Option<(String, Value)>, String> {
        let schema = kind.schema();
        let Some(key) = types::lookup_key(schema, properties).filter(|key| !is_unknown(key)) else {
            return Ok(None);
        };
        let Some(model) = self.read(site, kind, &key, tags).await? else { return Ok(None) };
        let model = if schema.physical_id(&model).is_some() {
            model
        } else {
            types::with_identifier(schema, &model, &types::typed(schema, &key))
        };
        let physical_id = schema
            .physical_id(&model)
            .ok_or("READ succeeded without the primary identifier; this is a handler bug")?;
        Ok(Some((physical_id, model)))
    }

    /// Turns additions into imports where READ finds the resource, and refuses those with an owner.
    pub(crate) async fn predict_imports(&mut self, draft: &mut Draft) -> Result<(), Error> {
        let mut problems = Vec::new();
        for predicted in &mut draft.changes {
            let change = &mut predicted.change;
            let (Some(properties), Some(kind)) =
                (&predicted.added, self.engine.types.get(&change.resource_type))
            else {
                continue;
            };
            let site = Site {
                stack: self.journal.tree.root.clone(),
                path: format!("{}/", change.stack_path),
                id: change.logical_resource_id.clone(),
                type_name: change.resource_type.clone(),
            };
            let started = self
                .journal
                .tree
                .instances()
                .find(|(_, id, instance)| **id == site.id && instance.phase == Phase::Creating);
            if started.is_some() {
                continue;
            }
            match self.look_up(&site, kind, properties, &draft.tags).await {
                Ok(None) => {}
                Ok(Some((physical_id, model))) => {
                    if let Some(owner) = self.owner(kind, &physical_id, "")? {
                        let message = format!(
                            "{site} cannot be imported: {owner}; retain it and remove it there first"
                        );
                        problems.push(Problem::general(self.evaluator.secrets.mask(&message)));
                    }
                    (change.action, change.physical_resource_id) = (ChangeAction::Import, Some(physical_id));
                    predicted.add_differences(towards_template(kind, properties, &model));
                }
                Err(reason) => {
                    draft.warnings.push(format!("cannot tell whether {site} would be imported: {reason}"))
                }
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(Error::Invalid(problems)) }
    }

    /// Adopts the resource if this deployment imports and it exists. It is not changed.
    pub(super) async fn import(&mut self, site: &Site, wanted: &Wanted) -> Step<Option<Provisioned>> {
        if !self.import_existing || self.rolling_back {
            return Ok(None);
        }
        let kind = self.kind(site)?;
        let (physical_id, model) = match self.look_up(site, kind, &wanted.properties, &wanted.tags).await {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(None),
            Err(reason) => return fail(format!("Unable to tell whether the resource exists: {reason}")),
        };
        self.report(site, None, Status::ImportInProgress, None)?;
        // Two stacks must not both find the resource free.
        let _lock = loop {
            match self.engine.store.try_lock(IMPORT_LOCK)? {
                Some(lock) => break lock,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        };
        if let Some(owner) = self.owner(kind, &physical_id, "")? {
            return fail(owner);
        }
        let secrets = &self.evaluator.secrets;
        let show = |side: &Option<Value>| side.as_ref().map_or("absent".into(), |value| secrets.show(value));
        let describe = |found: &Difference| {
            format!("{} is {} and not {}", found.pointer, show(&found.before), show(&found.after))
        };
        let differences: Vec<_> =
            towards_template(kind, &wanted.properties, &model).iter().map(describe).collect();
        let reason = (!differences.is_empty())
            .then(|| format!("The resource differs from the template: {}", differences.join("; ")));
        let instance = Instance {
            physical_id: Some(physical_id),
            identifier: kind.schema().identifier_model(&model).unwrap_or_default(),
            attributes: Some(model),
            phase: Phase::Ready,
            imported: true,
            ..self.new_instance(site, Backing::Handler, wanted)
        };
        self.put(site, &instance);
        self.save()?;
        Ok(Some((instance, Some((Status::ImportComplete, reason)))))
    }

    /// After a kill in a CREATE that had not answered: takes the resource with the requested name for
    /// ours if it has all the requested properties and no other owner. Returns whether one may exist.
    pub(super) async fn identify_by_name(&mut self, site: &Site, instance: &mut Instance) -> Step<bool> {
        let kind = self.kind(site)?;
        if instance.physical_id.is_some() || types::lookup_key(kind.schema(), &instance.properties).is_none()
        {
            return Ok(true);
        }
        match self.look_up(site, kind, &instance.properties, &instance.tags).await {
            Ok(None) => return Ok(instance.unfinished.as_ref().is_some_and(|call| call.context.is_some())),
            Ok(Some((physical_id, model))) => {
                let is_as_requested = types::unmet(kind.schema(), &instance.properties, &model).is_empty();
                if is_as_requested && self.owner(kind, &physical_id, &instance.key)?.is_none() {
                    instance.identifier = kind.schema().identifier_model(&model).unwrap_or_default();
                    instance.physical_id = Some(physical_id);
                }
            }
            Err(_) => {}
        }
        Ok(true)
    }

    /// Learns the identifier of an interrupted CREATE, if need be by repeating it with its token.
    pub(super) async fn identify(&mut self, site: &Site, instance: &mut Instance) -> Step<()> {
        if !instance.is_in_the_middle_of(Mutation::Create)
            || !self.identify_by_name(site, instance).await?
            || instance.physical_id.is_some()
        {
            return Ok(());
        }
        let outcome = self.mutate(site, instance, Mutation::Create, None, Until::Identified).await?;
        if matches!(outcome, Err(Fault::Start(_))) {
            return fail(self.reason_of(&outcome));
        }
        if has_code(&outcome, "AlreadyExists") {
            instance.physical_id = None;
        }
        if instance.physical_id.is_none() {
            self.warn(&format!(
                "{site}: nothing is deleted for the interrupted CREATE, which now answers: {}",
                self.reason_of(&outcome)
            ));
        }
        Ok(())
    }
}
