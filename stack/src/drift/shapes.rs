//! The public description of drift, in the shapes of CloudFormation's API. It holds no secret.

use std::fmt;

use serde::Serialize;

/// An item of `StackResourceDrifts`, from `DescribeStackResourceDrifts`.
///
/// ```
/// use cfn_stack::{Engine, Error};
///
/// async fn print_drift(engine: &Engine) -> Result<(), Error> {
///     for drift in engine.drift("demo").await? {
///         println!("{} is {}", drift.logical_resource_id, drift.stack_resource_drift_status);
///         for difference in &drift.property_differences {
///             println!("  {} is {}", difference.property_path, difference.actual_value);
///         }
///     }
///     Ok(())
/// }
/// ```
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
