//! A template with its parameters bound: which resources it has, in what order, with what values.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use cfn_schema::{child_pointer, scalar_text};
use serde_json::{Value, json};

use super::expression::{Expression, Section, unresolved};
use super::{Declaration, Evaluator, Flaw, Reference, Template, UNKNOWN, order};
use crate::deployment::tag_faults;
use crate::mocks::{Mocks, REFERENCE};
use crate::state::{Definition, OutputState, Placement, Policy, Tags};

/// What `Ref` and `Fn::GetAtt` see of a resource.
pub(crate) struct Exposed {
    pub reference: Option<String>,
    pub attributes: Value,
    /// Whether an attribute that is missing may still come.
    pub is_partial: bool,
}

impl Exposed {
    pub fn mock(values: &Value) -> Self {
        Self {
            reference: values[REFERENCE].as_str().map(String::from),
            attributes: values.clone(),
            is_partial: true,
        }
    }
}

/// The attributes of a nested stack with these outputs.
pub(crate) fn output_attributes(outputs: &[OutputState]) -> Value {
    outputs.iter().map(|output| (format!("Outputs.{}", output.key), output.value.as_str())).collect()
}

/// A resource that the conditions do not leave out.
pub(crate) struct Step {
    pub id: String,
    /// False if its condition depends on a value that is not known yet.
    pub is_certain: bool,
    depends_on: BTreeSet<String>,
    position: usize,
}

/// The properties of a nested stack.
pub(crate) struct Nesting {
    pub url: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub tags: Tags,
}

pub(crate) struct Scope {
    pub template: Arc<Template>,
    pub(super) root_id: String,
    pub(super) stack_id: String,
    pub(super) parameters: BTreeMap<String, String>,
    given: BTreeSet<String>,
    conditions: HashMap<String, bool>,
    pub exposed: HashMap<String, Exposed>,
}

impl Scope {
    pub fn new(
        template: Arc<Template>,
        root_id: &str,
        stack_id: &str,
        given: &BTreeMap<String, String>,
        evaluator: &mut Evaluator,
    ) -> Self {
        let mut scope = Self {
            parameters: template.bind(given, evaluator),
            template,
            root_id: root_id.into(),
            stack_id: stack_id.into(),
            given: given.keys().cloned().collect(),
            conditions: HashMap::new(),
            exposed: HashMap::new(),
        };
        scope.decide_conditions(evaluator);
        scope
    }

    pub fn definition(&self, tags: &Tags, mocks: &Mocks) -> Definition {
        Definition {
            template: self.template.value.clone(),
            order: self.template.order.clone(),
            parameters: self.parameters.clone(),
            given: self.given.clone(),
            tags: tags.clone(),
            mocks: mocks.clone(),
        }
    }

    fn decide_conditions(&mut self, evaluator: &mut Evaluator) {
        let template = self.template.clone();
        let names: Vec<_> = template.conditions.keys().collect();
        let needs = |condition: &Expression| {
            let mut needed = BTreeSet::new();
            for branch in [true, false] {
                condition.walk(&|_| Some(branch), &mut |inner| {
                    if let Expression::Condition(name) | Expression::If(name, _) = inner {
                        needed.extend(names.binary_search(&name));
                    }
                });
            }
            needed
        };
        let (sorted, cycles) = order::sort(&template.conditions.values().map(needs).collect::<Vec<_>>());
        evaluator.flaws.extend(cycles.iter().map(|cycle| circular("Conditions", &names, cycle)));
        for name in sorted.into_iter().map(|index| names[index]) {
            if let Some(Value::Bool(holds)) = evaluator.value(self, &template.conditions[name]) {
                self.conditions.insert(name.clone(), holds);
            }
        }
    }

    pub(super) fn holds(&self, condition: &str) -> Option<bool> {
        self.conditions.get(condition).copied()
    }

    fn includes(&self, condition: &Option<String>) -> Option<bool> {
        condition.as_ref().map_or(Some(true), |name| self.holds(name))
    }

    fn references_in<'e>(&self, expressions: impl IntoIterator<Item = &'e Expression>) -> Vec<&'e Reference> {
        let mut found = Vec::new();
        for expression in expressions {
            expression.walk(&|name| self.holds(name), &mut |inner| {
                if let Expression::Resource(reference) = inner {
                    found.push(reference);
                }
            });
        }
        found
    }

    /// The resources in dependency order, and each `Ref` and `Fn::GetAtt` that will be evaluated.
    pub fn steps(&self, flaws: &mut Vec<Flaw>) -> (Vec<Step>, Vec<Reference>) {
        let Template { resources, outputs, .. } = &*self.template;
        let mut ids: Vec<_> =
            resources.keys().filter(|id| self.includes(&resources[*id].condition) != Some(false)).collect();
        self.template.order.arrange(&mut ids);
        let indices: HashMap<_, _> = ids.iter().enumerate().map(|(index, id)| (*id, index)).collect();
        let mut resolve = |reference: &Reference, section| {
            let index = indices.get(&reference.target).copied();
            if index.is_none() {
                let message = format!("{}: its condition is false", unresolved(&reference.target, section));
                flaws.push(Flaw::new(&reference.pointer, message));
            }
            index
        };
        let (mut used, mut needs) = (Vec::new(), Vec::new());
        for declared in ids.iter().map(|id| &resources[*id]) {
            let own = self.references_in([
                &declared.properties,
                &declared.deletion_policy,
                &declared.replace_policy,
            ]);
            let all = own.iter().copied().chain(&declared.depends_on);
            needs.push(match self.includes(&declared.condition) {
                Some(_) => all.filter_map(|reference| resolve(reference, Section::Resources)).collect(),
                None => all
                    .filter_map(|reference| indices.get(&reference.target).copied())
                    .collect::<BTreeSet<_>>(),
            });
            used.extend(own);
        }
        for output in outputs.values().filter(|output| self.includes(&output.condition) == Some(true)) {
            let own = self.references_in(output.export.iter().chain([&output.value]));
            used.extend(own.into_iter().filter(|reference| resolve(reference, Section::Outputs).is_some()));
        }
        let (sorted, cycles) = order::sort(&needs);
        flaws.extend(cycles.iter().map(|cycle| circular("Resources", &ids, cycle)));
        let step = |(position, index): (usize, usize)| Step {
            id: ids[index].clone(),
            is_certain: self.includes(&resources[ids[index]].condition).is_some(),
            depends_on: needs[index].iter().map(|needed| ids[*needed].clone()).collect(),
            position,
        };
        (sorted.into_iter().enumerate().map(step).collect(), used.into_iter().cloned().collect())
    }

    pub fn properties(&self, declared: &Declaration, evaluator: &mut Evaluator) -> Value {
        let properties = evaluator.value(self, &declared.properties).unwrap_or(json!({}));
        if !properties.is_object() && properties != UNKNOWN {
            let pointer = child_pointer(&declared.pointer, "Properties");
            evaluator.flaws.push(Flaw::new(pointer, "Template format error: Properties must be an object"));
            return UNKNOWN.into();
        }
        properties
    }

    pub fn placement(&self, step: &Step, pass: usize, evaluator: &mut Evaluator) -> Placement {
        let declared = &self.template.resources[&step.id];
        let mut policy = |key, expression| {
            let value = evaluator.value(self, expression).unwrap_or("Delete".into());
            match value.as_str() {
                Some("Delete" | UNKNOWN) => Policy::Delete,
                Some("Retain") => Policy::Retain,
                Some("RetainExceptOnCreate") if key == "DeletionPolicy" => Policy::RetainExceptOnCreate,
                _ => {
                    let message = format!("the {key} {value} is not supported in local stacks");
                    evaluator.flaws.push(Flaw::new(child_pointer(&declared.pointer, key), message));
                    Policy::Retain
                }
            }
        };
        Placement {
            deletion_policy: policy("DeletionPolicy", &declared.deletion_policy),
            replace_policy: policy("UpdateReplacePolicy", &declared.replace_policy),
            depends_on: step.depends_on.clone(),
            pass,
            position: step.position,
        }
    }

    /// A nested stack has its parent's tags besides its own.
    pub fn nesting(
        declared: &Declaration,
        properties: &Value,
        tags: &Tags,
        flaws: &mut Vec<Flaw>,
    ) -> Nesting {
        let mut nesting = Nesting { url: None, parameters: BTreeMap::new(), tags: tags.clone() };
        let pointer = child_pointer(&declared.pointer, "Properties");
        let mut flaw =
            |key: &str, message: String| flaws.push(Flaw::new(child_pointer(&pointer, key), message));
        for (key, value) in properties.as_object().into_iter().flatten() {
            match (key.as_str(), value) {
                ("TemplateURL", Value::String(url)) if url != UNKNOWN => nesting.url = Some(url.clone()),
                ("TemplateURL", _) => {}
                ("Parameters" | "Tags", _) if value == UNKNOWN => {}
                ("Parameters", Value::Object(entries)) => {
                    for (name, value) in entries {
                        let text = scalar_text(value).unwrap_or_else(|| {
                            flaw(
                                key,
                                format!("the value of {name} must be a string; Fn::Join makes one of a list"),
                            );
                            UNKNOWN.into()
                        });
                        nesting.parameters.insert(name.clone(), text.into());
                    }
                }
                ("Tags", Value::Array(items)) => {
                    for item in items.iter().filter(|item| *item != UNKNOWN) {
                        match scalar_text(&item["Key"]).zip(scalar_text(&item["Value"])) {
                            Some((key, value)) => drop(nesting.tags.insert(key.into(), value.into())),
                            None => flaw(key, "each tag needs a Key and a Value".into()),
                        }
                    }
                    tag_faults(&nesting.tags).into_iter().for_each(|fault| flaw(key, fault));
                }
                ("Parameters", _) => flaw(key, "Parameters must be an object".into()),
                ("Tags", _) => flaw(key, "Tags must be a list".into()),
                _ => flaw(key, format!("{key} is not supported in a local nested stack")),
            }
        }
        if properties.is_object() && !properties["TemplateURL"].is_string() {
            flaw("TemplateURL", "a nested stack needs a TemplateURL with the path of a local file".into());
        }
        nesting
    }

    pub fn outputs(&self, evaluator: &mut Evaluator) -> Vec<OutputState> {
        let mut outputs = Vec::new();
        for (key, declared) in &self.template.outputs {
            let mut text = |expression| {
                let value = evaluator.value(self, expression)?;
                let text = scalar_text(&value).map(String::from);
                if text.is_none() {
                    let message = "Template format error: The Value field of every Outputs \
                         member must evaluate to a String.";
                    evaluator.flaws.push(Flaw::new(&declared.pointer, message));
                }
                text
            };
            let (value, export) = match self.includes(&declared.condition) {
                Some(true) => (text(&declared.value), declared.export.as_ref().and_then(text)),
                Some(false) => continue,
                None => (Some(UNKNOWN.into()), None),
            };
            let description = declared.description.clone();
            outputs.extend(value.map(|value| OutputState { key: key.clone(), value, description, export }));
        }
        outputs
    }
}

fn circular(section: &str, names: &[&String], cycle: &[usize]) -> Flaw {
    let members: Vec<_> = cycle.iter().map(|index| names[*index].as_str()).collect();
    let message = format!("Circular dependency between {}: [{}]", section.to_lowercase(), members.join(", "));
    Flaw::new(child_pointer(&format!("/{section}"), members[0]), message)
}
