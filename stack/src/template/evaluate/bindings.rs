//! What the names in a template stand for in one stack: parameters, conditions and resources.
//!
//! A name that is absent here is not known yet.

use std::collections::HashMap;
use std::sync::Arc;

use cfn_schema::Partition;
use serde_json::{Value, json};

use super::expected::Expected;
use super::gap::{Gap, refuse};
use crate::mocks::{REFERENCE, as_list};
use crate::stack_id::{home_of, name_of};
use crate::state::{Backing, Instance, OutputState, Tree};
use crate::template::expression::Reference;
use crate::template::outside::{Inventor, Subject};
use crate::template::parameters::{Parameters, declaration};
use crate::template::parsed::Template;

/// What `Ref` and `Fn::GetAtt` see of a resource.
pub(crate) struct Exposed {
    /// `None` while it is not known.
    pub reference: Option<String>,
    /// An object, or null for none.
    pub attributes: Value,
    /// Whether an attribute that is missing may still come, as it may in a plan.
    pub may_gain_attributes: bool,
    pub source: Source,
}

/// Where the attributes of a resource come from.
#[derive(PartialEq)]
pub(crate) enum Source {
    /// A handler's model, or a nested stack's outputs.
    Model,
    /// The `Data` of a custom resource, in which a name is never a path.
    Custom,
    /// The values that the user gave. `target` is the resource's path from the root.
    Mock { target: String, may_invent: bool },
}

impl Exposed {
    /// A resource that exists, and is not mocked.
    pub fn of_instance(tree: &Tree, instance: Instance) -> Self {
        let source = if instance.backing == Backing::Custom { Source::Custom } else { Source::Model };
        let attributes = match tree.nested(&instance) {
            Some(nested) => Self::attributes_of_outputs(&nested.outputs),
            None => instance.attributes.unwrap_or_default(),
        };
        Self { reference: instance.physical_id, attributes, may_gain_attributes: false, source }
    }

    /// What a plan expects, which need not be all that the resource will have.
    pub fn predicted(reference: Option<String>, attributes: Value) -> Self {
        Self { reference, attributes, may_gain_attributes: true, source: Source::Model }
    }

    /// A mock with these values. The checks see to it that none is missing, unless it may be invented.
    pub fn mock(target: String, values: &Value, may_invent: bool) -> Self {
        let reference = values[REFERENCE].as_str().map(String::from);
        Self { source: Source::Mock { target, may_invent }, ..Self::predicted(reference, values.clone()) }
    }

    /// What a plan expects of a custom resource with this id and this `Data`.
    pub fn predicted_custom(reference: Option<String>, data: Value) -> Self {
        Self { source: Source::Custom, ..Self::predicted(reference, data) }
    }

    /// The attributes of a nested stack with these outputs.
    pub fn attributes_of_outputs(outputs: &[OutputState]) -> Value {
        outputs.iter().map(|output| (format!("Outputs.{}", output.key), output.value.as_str())).collect()
    }

    /// A name with dots is first tried as one key, as mocks and nested stacks have it, and then as a path.
    fn attribute(&self, name: &str) -> Option<&Value> {
        let follow_path = || name.split('.').try_fold(&self.attributes, |value, key| value.get(key));
        let found = match self.attributes.get(name) {
            None if self.source != Source::Custom => follow_path(),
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
    pub parameters: Parameters,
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

    /// Whether every parameter has its value, the pseudo parameters too.
    pub fn are_parameters_known(&self) -> bool {
        let mut declared = self.template.value["Parameters"].as_object().into_iter().flatten();
        self.stack_id.is_some() && declared.all(|(name, _)| self.parameters.value(name).is_some())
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
                let text = self.parameters.value(name).ok_or(Gap::Unknown)?;
                match declaration::items(&self.template.value["Parameters"][name], text) {
                    Some(items) => items.into(),
                    None => text.into(),
                }
            }
        };
        Ok(value)
    }

    /// The value of a `Ref` to a resource, or of an `Fn::GetAtt`.
    pub(super) fn resource(
        &self,
        Reference { target, attribute, pointer }: &Reference,
        expected: Expected,
        inventor: &mut Inventor,
    ) -> Result<Value, Gap> {
        let exposed = self.resources.get(target).ok_or(Gap::Unknown)?;
        let attribute = attribute.as_deref();
        // `Ref` and the outputs of a stack are strings, whatever their place asks for.
        let may_be_list = attribute.is_some_and(|name| !name.starts_with("Outputs."));
        let expected = if expected.is_list() && !may_be_list { Expected::Anything } else { expected };

        if let Source::Mock { target: path, may_invent } = &exposed.source {
            match exposed.attribute(attribute.unwrap_or(REFERENCE)) {
                Some(Value::String(text)) if expected.is_list() => return Ok(as_list(text)),
                None if *may_invent => {
                    let type_name = &self.template.resources[target].type_name;
                    return Ok(inventor.invent(&Subject::of_mock(path, type_name, attribute), expected));
                }
                _ => {}
            }
        }
        let Some(name) = attribute else {
            return exposed.reference.clone().map(Value::from).ok_or(Gap::Unknown);
        };
        match exposed.attribute(name) {
            Some(value) => Ok(value.clone()),
            None if exposed.may_gain_attributes => Err(Gap::Unknown),
            None if exposed.source == Source::Custom => refuse(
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
