//! Binds a template to one stack's parameters, and evaluates its conditions, resources and outputs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use cfn_schema::child_pointer;
use serde_json::{Value, json};

use super::schedule::{Schedule, Turn};
use crate::mocks::Mocks;
use crate::state::{Definition, OutputState, Placement, Policy};
use crate::tags::Tags;
use crate::template::evaluate::{Bindings, Evaluator, Exposed};
use crate::template::expression::{Expression, Section};
use crate::template::flaw::Flaw;
use crate::template::order;
use crate::template::parameters::Arguments;
use crate::template::parsed::{Declaration, OutputDeclaration, Template};
use crate::template::partial::{Partial, Text};

/// A template with its parameters bound and its conditions decided, as far as they are known.
pub(crate) struct Scope {
    names: Bindings,
    /// The parameters that were passed, and so do not come from a default.
    given: BTreeSet<String>,
}

impl Scope {
    /// `stack_id` is `None` for a nested stack that is only planned.
    pub fn new(
        template: Arc<Template>,
        root_id: &str,
        stack_id: Option<&str>,
        arguments: &Arguments,
        evaluator: &mut Evaluator,
    ) -> Self {
        let mut names = Bindings {
            parameters: evaluator.bind_parameters(&template.value["Parameters"], arguments),
            template,
            root_id: root_id.into(),
            stack_id: stack_id.map(String::from),
            conditions: HashMap::new(),
            resources: HashMap::new(),
        };
        decide_conditions(&mut names, evaluator);
        Self { names, given: arguments.keys().cloned().collect() }
    }

    pub fn template(&self) -> &Arc<Template> {
        &self.names.template
    }

    /// What a stack must store in order to deploy this again.
    pub fn definition(&self, tags: &Tags, mocks: &Mocks) -> Definition {
        Definition {
            template: self.template().value.clone(),
            order: self.template().order.clone(),
            parameters: self.names.parameters.clone(),
            given: self.given.clone(),
            tags: tags.clone(),
            mocks: mocks.clone(),
        }
    }

    /// The resources that the conditions do not leave out, in dependency order.
    pub fn schedule(&self, flaws: &mut Vec<Flaw>) -> Schedule {
        Schedule::new(&self.names, flaws)
    }

    /// Lets the expressions that are evaluated from now on see a resource.
    pub fn expose(&mut self, id: &str, exposed: Exposed) {
        self.names.resources.insert(id.into(), exposed);
    }

    /// A resource's properties: an object, or else unknown.
    pub fn properties(&self, declared: &Declaration, evaluator: &mut Evaluator) -> Partial {
        match evaluator.value(&self.names, &declared.properties) {
            None => json!({}).into(),
            Some(properties @ (Partial::Object(_) | Partial::Unknown)) => properties,
            Some(Partial::Scalar(_) | Partial::List(_)) => {
                let pointer = child_pointer(&declared.pointer, "Properties");
                let flaw = Flaw::new(pointer, "Template format error: Properties must be an object");
                evaluator.flaws().push(flaw);
                Partial::Unknown
            }
        }
    }

    /// A resource's policies and its place among the others. `pass` is as in [`Placement::pass`].
    pub fn placement(&self, turn: &Turn, pass: usize, evaluator: &mut Evaluator) -> Placement {
        let declared = &self.template().resources[&turn.id];
        let mut policy = |key, expression| self.policy(declared, key, expression, evaluator);
        Placement {
            deletion_policy: policy("DeletionPolicy", &declared.deletion_policy),
            replace_policy: policy("UpdateReplacePolicy", &declared.replace_policy),
            depends_on: turn.depends_on.clone(),
            pass,
            position: turn.position,
        }
    }

    fn policy(
        &self,
        declared: &Declaration,
        key: &str,
        expression: &Expression,
        evaluator: &mut Evaluator,
    ) -> Policy {
        let value = match evaluator.value(&self.names, expression) {
            None | Some(Partial::Unknown) => return Policy::Delete,
            Some(value) => value.in_words(),
        };
        match value.as_str() {
            Some("Delete") => Policy::Delete,
            Some("Retain") => Policy::Retain,
            Some("RetainExceptOnCreate") if key == "DeletionPolicy" => Policy::RetainExceptOnCreate,
            _ => {
                let message = format!("the {key} {value} is not supported in local stacks");
                evaluator.flaws().push(Flaw::new(child_pointer(&declared.pointer, key), message));
                // A policy that is not understood must not be the cause of a deletion.
                Policy::Retain
            }
        }
    }

    /// The outputs whose condition holds and whose value is known.
    pub fn outputs(&self, evaluator: &mut Evaluator) -> Vec<OutputState> {
        let mut outputs = Vec::new();
        for (key, declared) in &self.template().outputs {
            if self.names.includes(&declared.condition) != Some(true) {
                continue;
            }
            let value = self.output_text(declared, &declared.value, evaluator);
            let export =
                declared.export.as_ref().and_then(|name| self.output_text(declared, name, evaluator));
            if let Some(value) = value {
                let description = declared.description.clone();
                outputs.push(OutputState { key: key.clone(), value, description, export });
            }
        }
        outputs
    }

    /// The value or the export name of an output, if it has a known one.
    fn output_text(
        &self,
        declared: &OutputDeclaration,
        expression: &Expression,
        evaluator: &mut Evaluator,
    ) -> Option<String> {
        match evaluator.value(&self.names, expression)?.text() {
            Some(Text::Known(text)) => Some(text),
            Some(Text::Unknown) => None,
            None => {
                let message = "Template format error: The Value field of every Outputs \
                     member must evaluate to a String.";
                evaluator.flaws().push(Flaw::new(&declared.pointer, message));
                None
            }
        }
    }
}

/// Evaluates each condition after those that it names.
fn decide_conditions(names: &mut Bindings, evaluator: &mut Evaluator) {
    let template = names.template.clone();
    let sorted_names: Vec<&String> = template.conditions.keys().collect();
    let needs: Vec<_> =
        template.conditions.values().map(|condition| conditions_in(condition, &sorted_names)).collect();

    for index in order::sort(Section::Conditions, &sorted_names, &needs, evaluator.flaws()) {
        let name = sorted_names[index];
        if let Some(Partial::Scalar(Value::Bool(holds))) = evaluator.value(names, &template.conditions[name])
        {
            names.conditions.insert(name.clone(), holds);
        }
    }
}

/// The indices in `sorted_names` of the conditions that an expression names.
fn conditions_in(expression: &Expression, sorted_names: &[&String]) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    // No condition is decided yet, so an `Fn::If` may go either way.
    for branch in [true, false] {
        expression.walk(&|_| Some(branch), &mut |inner| {
            let name = match inner {
                Expression::Condition(name) => name,
                Expression::If(choice) => &choice.condition,
                _ => return,
            };
            found.extend(sorted_names.binary_search(&name));
        });
    }
    found
}
