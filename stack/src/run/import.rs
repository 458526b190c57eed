//! Adopts resources that exist already.

use cfn_local::ResourceType;
use cfn_schema::Difference;
use serde_json::Value;

use super::provision::{Provisioned, Wanted};
use super::{Run, Site, Step, fail};
use crate::plan::Draft;
use crate::state::{Backing, Instance, Phase, Tags};
use crate::template::is_unknown;
use crate::{ChangeAction, Error, Problem, Status, types};

/// The differences with the resource's value first and the template's second.
fn towards_template(kind: &ResourceType, properties: &Value, actual: &Value) -> Vec<Difference> {
    let mut differences = types::unmet(kind.schema(), properties, actual);
    differences.iter_mut().for_each(|found| std::mem::swap(&mut found.before, &mut found.after));
    differences
}

impl Run<'_> {
    /// The resource that `properties` name, with its identifier filled in. The error is a reason.
    pub(super) async fn look_up(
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
                    if let Some(owner) = self.holder(kind, &physical_id, |_| true)? {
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
        let _lock = self.lock_claims().await?;
        if let Some(owner) = self.holder(kind, &physical_id, |_| true)? {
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
}
