//! Reads each resource of a stack, and compares it with the properties that it was deployed with.
//!
//! A READ that fails gives no verdict. Only NotFound makes a resource `DELETED`.

use std::collections::BTreeSet;

use cfn_local::{Comparison, ResourceType};
use cfn_schema::Difference;
use serde_json::Value;

use super::shapes::{DifferenceType, Drift, DriftStatus, PropertyDifference};
use crate::caller::Caller;
use crate::error::Error;
use crate::secrets::Secrets;
use crate::site::{Direction, Place, Site};
use crate::stamps::now;
use crate::state::{Backing, Instance, StackState, Tree};
use crate::status::Status;

/// The drift of each resource of `stack`, and of the stacks nested in it.
pub(crate) async fn detect(
    caller: &Caller<'_>,
    tree: &Tree,
    stack: &StackState,
) -> Result<Vec<Drift>, Error> {
    if stack.status == Status::DeleteComplete {
        return Err(Error::NotFound(format!("Stack with id {} does not exist", stack.id)));
    }
    let resources = current_resources(tree, stack);
    let readable = resources.iter().filter(|(_, instance)| instance.backing == Backing::Handler);
    let problems = caller.types.missing_handlers(readable.map(|(site, instance)| (&site.id, *instance)));
    if !problems.is_empty() {
        return Err(Error::Invalid(problems));
    }

    let mut secrets = tree.secrets.clone();
    caller.add_secrets_of_requests(&mut secrets);
    let mut drifts = Vec::new();
    for (site, instance) in resources {
        drifts.push(check(caller, &site, instance, &secrets).await);
    }
    Ok(drifts)
}

/// The instances that the templates mean. A nested stack is replaced by what it holds.
fn current_resources<'t>(tree: &'t Tree, top: &'t StackState) -> Vec<(Site, &'t Instance)> {
    let mut resources = Vec::new();
    let mut pending = vec![top];
    while let Some(stack) = pending.pop() {
        let place = Place::top(&stack.id, Direction::Forward);
        for (id, resource) in &stack.resources {
            let Some(instance) = &resource.current else { continue };
            match tree.nested(instance) {
                Some(nested) => pending.push(nested),
                None => resources.push((place.site(id, &instance.type_name), instance)),
            }
        }
    }
    resources
}

async fn check(caller: &Caller<'_>, site: &Site, instance: &Instance, secrets: &Secrets) -> Drift {
    let mut drift = Drift {
        stack_id: site.stack().into(),
        logical_resource_id: site.id.clone(),
        physical_resource_id: secrets.mask_no_echo(instance.physical_id.as_deref().unwrap_or_default()),
        resource_type: instance.type_name.clone(),
        expected_properties: None,
        actual_properties: None,
        property_differences: Vec::new(),
        stack_resource_drift_status: DriftStatus::NotChecked,
        drift_status_reason: None,
        timestamp: now(),
    };
    if instance.backing == Backing::Custom {
        drift.drift_status_reason = Some("A custom resource cannot be read".into());
        return drift;
    }
    let handled_by = caller.types.get(&instance.type_name).filter(|_| instance.backing == Backing::Handler);
    let Some(kind) = handled_by else {
        drift.drift_status_reason = Some("The resource is mocked".into());
        return drift;
    };
    if !instance.is_usable() {
        drift.drift_status_reason = Some("Its creation or deletion did not finish".into());
        return drift;
    }

    let comparison = Comparison::new(kind).without_stack_tags(keys_from_the_stack(kind, instance));
    drift.expected_properties = Some(secrets.show(&comparison.expected(&instance.properties)));
    match caller.read(site, kind, &instance.identifier, &instance.tags, secrets).await {
        Ok(Some(model)) => {
            let unmet = comparison.unmet(&instance.properties, &model);
            drift.stack_resource_drift_status =
                if unmet.is_empty() { DriftStatus::InSync } else { DriftStatus::Modified };
            drift.actual_properties = Some(secrets.show(&comparison.actual(&model)));
            drift.property_differences = unmet.iter().map(|found| describe(found, secrets)).collect();
            drift.drift_status_reason = comparison.likely_cause(&instance.properties, &unmet);
        }
        Ok(None) => drift.stack_resource_drift_status = DriftStatus::Deleted,
        Err(reason) => {
            drift.stack_resource_drift_status = DriftStatus::Unknown;
            drift.drift_status_reason = Some(reason);
        }
    }
    drift
}

/// The keys of the stack's tags, but for those that the resource's own properties set as well.
fn keys_from_the_stack(kind: &ResourceType, instance: &Instance) -> BTreeSet<String> {
    let own_tags = kind.schema().tags(&instance.properties);
    instance.tags.keys().filter(|key| !own_tags.contains_key(*key)).cloned().collect()
}

fn describe(difference: &Difference, secrets: &Secrets) -> PropertyDifference {
    let show = |side: &Option<Value>| side.as_ref().map_or("null".into(), |value| secrets.show(value));
    let difference_type = match (&difference.before, &difference.after) {
        (None, _) => DifferenceType::Add,
        (_, None) => DifferenceType::Remove,
        _ => DifferenceType::NotEqual,
    };
    PropertyDifference {
        property_path: secrets.mask(&difference.pointer),
        expected_value: show(&difference.before),
        actual_value: show(&difference.after),
        difference_type,
    }
}
