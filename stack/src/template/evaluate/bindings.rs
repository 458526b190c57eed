//! What the names in a template stand for in one stack: parameters, conditions and resources.
//!
//! A name that is absent here is not known yet.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use cfn_schema::Partition;
use serde_json::{Value, json};

use super::gap::{Gap, refuse};
use crate::mocks::REFERENCE;
use crate::stack_id::{home_of, name_of};
use crate::state::OutputState;
use crate::template::expression::Reference;
use crate::template::parameters::declaration;
use crate::template::parsed::Template;

/// What `Ref` and `Fn::GetAtt` see of a resource.
pub(crate) struct Exposed {
    /// `None` while it is not known.
    pub reference: Option<String>,
    /// An object, or null for none.
    pub attributes: Value,
    /// Whether an attribute that is missing may still come, as it may in a plan.
    pub may_gain_attributes: bool,
    /// Whether the attributes are the `Data` of a custom resource, in which a name is never a path.
    pub is_custom: bool,
}

impl Exposed {
    /// What a plan expects, which need not be all that the resource will have.
    pub fn predicted(reference: Option<String>, attributes: Value) -> Self {
        Self { reference, attributes, may_gain_attributes: true, is_custom: false }
    }

    /// What a plan expects of a mock with these values.
    pub fn predicted_mock(values: &Value) -> Self {
        let reference = values[REFERENCE].as_str().map(String::from);
        Self::predicted(reference, values.clone())
    }

    /// What a plan expects of a custom resource with this id and this `Data`.
    pub fn predicted_custom(reference: Option<String>, data: Value) -> Self {
        Self { is_custom: true, ..Self::predicted(reference, data) }
    }

    /// The attributes of a nested stack with these outputs.
    pub fn attributes_of_outputs(outputs: &[OutputState]) -> Value {
        outputs.iter().map(|output| (format!("Outputs.{}", output.key), output.value.as_str())).collect()
    }

    /// A name with dots is first tried as one key, as mocks and nested stacks have it, and then as a path.
    fn attribute(&self, name: &str) -> Option<&Value> {
        let follow_path = || name.split('.').try_fold(&self.attributes, |value, key| value.get(key));
        let found = match self.attributes.get(name) {
            None if !self.is_custom => follow_path(),
            as_one_key => as_one_key,
        };
        found.filter(|value| !value.is_null())
    }
}

/// The values of the names in one stack's template.
pub(in crate::template) struct Bindings {
    pub template: Arc<Template>,
    /// The id of the root stack, which has the region and the account.
    pub root_id: String,
    /// `None` for a nested stack that is only planned.
    pub stack_id: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub conditions: HashMap<String, bool>,
    pub resources: HashMap<String, Exposed>,
}

impl Bindings {
    /// Whether the condition of this name holds, if that is known.
    pub fn holds(&self, condition: &str) -> Option<bool> {
        self.conditions.get(condition).copied()
    }

    /// Whether a resource or an output with this `Condition` is part of the stack, if that is known.
    pub fn includes(&self, condition: &Option<String>) -> Option<bool> {
        match condition {
            Some(name) => self.holds(name),
            None => Some(true),
        }
    }

    /// The value of a parameter or a pseudo parameter, other than `AWS::NoValue`.
    pub(super) fn parameter(&self, name: &str) -> Result<Value, Gap> {
        let home = home_of(&self.root_id);
        let stack_id = || self.stack_id.as_deref().ok_or(Gap::Unknown);
        let value = match name {
            "AWS::AccountId" => home.account.into(),
            "AWS::NotificationARNs" => json!([]),
            "AWS::Partition" => Partition::of(home.region).name.into(),
            "AWS::Region" => home.region.into(),
            "AWS::StackId" => stack_id()?.into(),
            "AWS::StackName" => name_of(stack_id()?).into(),
            "AWS::URLSuffix" => Partition::of(home.region).url_suffix.into(),
            _ => {
                let text = self.parameters.get(name).ok_or(Gap::Unknown)?;
                match declaration::items(&self.template.value["Parameters"][name], text) {
                    Some(items) => items.into(),
                    None => text.as_str().into(),
                }
            }
        };
        Ok(value)
    }

    /// The value of a `Ref` to a resource, or of an `Fn::GetAtt`.
    pub(super) fn resource(
        &self,
        Reference { target, attribute, pointer }: &Reference,
    ) -> Result<Value, Gap> {
        let exposed = self.resources.get(target).ok_or(Gap::Unknown)?;
        let Some(name) = attribute else {
            return exposed.reference.clone().map(Value::from).ok_or(Gap::Unknown);
        };
        match exposed.attribute(name) {
            Some(value) => Ok(value.clone()),
            None if exposed.may_gain_attributes => Err(Gap::Unknown),
            None if exposed.is_custom => refuse(
                pointer,
                format!(
                    "CustomResource attribute error: Vendor response doesn't contain {name} key in {target}"
                ),
            ),
            None => refuse(
                pointer,
                format!("Unable to retrieve {name} attribute for {target}: it returned no such value"),
            ),
        }
    }
}
