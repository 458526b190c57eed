//! Where resources differ from what their stack expects.

use std::fmt;

use cfn_local::ResourceType;
use cfn_schema::{Difference, PropertyPath};
use serde::Serialize;
use serde_json::Value;

use crate::plan::missing_handlers;
use crate::run::{Run, Site};
use crate::secrets::Secrets;
use crate::state::{Backing, now};
use crate::{Engine, Error, Status, types};

/// An item of `StackResourceDrifts`, from `DescribeStackResourceDrifts`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Drift {
    /// The stack that holds the resource, which may be a nested one.
    pub stack_id: String,
    /// The name in the template.
    pub logical_resource_id: String,
    /// The primary identifier.
    pub physical_resource_id: String,
    /// The type's name.
    pub resource_type: String,
    /// The template's properties as JSON text, without write-only ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_properties: Option<String>,
    /// What READ returned as JSON text, without read-only properties.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual_properties: Option<String>,
    /// Where the two differ. A property that the template does not set never does.
    pub property_differences: Vec<PropertyDifference>,
    /// The verdict.
    pub stack_resource_drift_status: DriftStatus,
    /// Why there is no verdict, or what it leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift_status_reason: Option<String>,
    /// When it was checked.
    pub timestamp: String,
}

/// The verdict on one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum DriftStatus {
    /// It has every expected value.
    InSync,
    /// It does not.
    Modified,
    /// READ does not find it.
    Deleted,
    /// It is mocked, or was never created whole.
    NotChecked,
    /// READ failed.
    Unknown,
}

/// One value that has drifted. A string is given as it is, anything else as JSON, and none as `null`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct PropertyDifference {
    /// A JSON pointer into the properties.
    pub property_path: String,
    /// The template's value.
    pub expected_value: String,
    /// The resource's value.
    pub actual_value: String,
    /// How they differ.
    pub difference_type: DifferenceType,
}

/// The kind of a [`PropertyDifference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum DifferenceType {
    /// The resource has an array item that the template does not.
    Add,
    /// The resource lacks the value.
    Remove,
    /// The resource has another value.
    NotEqual,
}

impl fmt::Display for DriftStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for DifferenceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub(crate) async fn detect(engine: &Engine, run: &Run<'_>, stack_id: &str) -> Result<Vec<Drift>, Error> {
    let (tree, secrets) = (&run.journal.tree, &run.evaluator.secrets);
    if tree.stacks[stack_id].status == Status::DeleteComplete {
        return Err(Error::NotFound(format!("Stack with id {stack_id} does not exist")));
    }
    let (mut pending, mut resources) = (vec![&tree.stacks[stack_id]], Vec::new());
    while let Some(stack) = pending.pop() {
        for (id, instance) in stack.resources.keys().filter_map(|id| Some((id, stack.current(id)?))) {
            match tree.nested(instance) {
                Some(nested) => pending.push(nested),
                None => resources.push((&stack.id, id, instance)),
            }
        }
    }
    let problems = missing_handlers(engine, resources.iter().map(|(_, id, instance)| (*id, *instance)));
    if !problems.is_empty() {
        return Err(Error::Invalid(problems));
    }
    let mut drifts = Vec::new();
    for (stack, id, instance) in resources {
        let mut drift = Drift {
            stack_id: stack.clone(),
            logical_resource_id: id.clone(),
            physical_resource_id: secrets.mask_no_echo(instance.physical_id.as_deref().unwrap_or_default()),
            resource_type: instance.type_name.clone(),
            expected_properties: None,
            actual_properties: None,
            property_differences: Vec::new(),
            stack_resource_drift_status: DriftStatus::NotChecked,
            drift_status_reason: None,
            timestamp: now(),
        };
        match engine.types.get(&instance.type_name).filter(|_| instance.backing == Backing::Handler) {
            None => drift.drift_status_reason = Some("The resource is mocked".into()),
            Some(_) if !instance.is_usable() => {
                drift.drift_status_reason = Some("Its creation or deletion did not finish".into())
            }
            Some(kind) => {
                let site = Site {
                    stack: stack.clone(),
                    path: String::new(),
                    id: id.clone(),
                    type_name: instance.type_name.clone(),
                };
                let actual = run.read(&site, kind, &instance.identifier, &instance.tags).await;
                let own_tags = kind.schema().tags(&instance.properties);
                let is_from_stack =
                    |key: &str| instance.tags.contains_key(key) && !own_tags.contains_key(key);
                let actual = actual
                    .map(|found| found.map(|model| kind.schema().without_stack_tags(&model, is_from_stack)));
                drift.judge(kind, secrets, &instance.properties, actual);
            }
        }
        drifts.push(drift);
    }
    Ok(drifts)
}

impl Drift {
    fn judge(
        &mut self,
        kind: &ResourceType,
        secrets: &Secrets,
        expected: &Value,
        actual: Result<Option<Value>, String>,
    ) {
        let schema = kind.schema();
        let show = |model| Some(secrets.show(&types::observable(schema, model)));
        self.expected_properties = show(expected);
        self.stack_resource_drift_status = match &actual {
            Ok(Some(actual)) => {
                let differences = types::unmet(schema, expected, actual);
                self.actual_properties = show(actual);
                self.property_differences =
                    differences.iter().map(|found| PropertyDifference::new(secrets, found)).collect();
                self.drift_status_reason = unevaluated_transforms(kind, expected);
                if differences.is_empty() { DriftStatus::InSync } else { DriftStatus::Modified }
            }
            Ok(None) => DriftStatus::Deleted,
            Err(reason) => {
                self.drift_status_reason = Some(reason.clone());
                DriftStatus::Unknown
            }
        };
    }
}

impl PropertyDifference {
    fn new(secrets: &Secrets, Difference { pointer, before, after, .. }: &Difference) -> Self {
        let show = |side: &Option<Value>| side.as_ref().map_or("null".into(), |value| secrets.show(value));
        let difference_type = match (before, after) {
            (None, _) => DifferenceType::Add,
            (_, None) => DifferenceType::Remove,
            _ => DifferenceType::NotEqual,
        };
        Self {
            property_path: secrets.mask(pointer),
            expected_value: show(before),
            actual_value: show(after),
            difference_type,
        }
    }
}

fn unevaluated_transforms(kind: &ResourceType, expected: &Value) -> Option<String> {
    let pointers = kind.provider().document()["propertyTransform"].as_object()?.keys();
    let paths = pointers.filter_map(|pointer| pointer.strip_prefix("/properties")).filter(|pointer| {
        let path = PropertyPath::new(pointer);
        expected.get(&path.segments()[0]).is_some()
    });
    let paths = paths.collect::<Vec<_>>().join(", ");
    (!paths.is_empty()).then(|| {
        format!("propertyTransform is not evaluated for {paths}, so a difference there may not be drift")
    })
}
