//! Evaluates the properties and the policies of a resource.

use cfn_schema::{Schema, child_pointer};
use serde_json::{Value, json};

use super::bound::Scope;
use super::schedule::Turn;
use crate::state::{Placement, Policy};
use crate::template::evaluate::{Evaluator, Expected};
use crate::template::expression::{Expression, Function};
use crate::template::flaw::Flaw;
use crate::template::loader::local_path;
use crate::template::parsed::Declaration;
use crate::template::partial::{Partial, Text};

const DYNAMIC_REFERENCE: &str = "{{resolve:";
/// What a change set has for a value that only the deployment will show.
const PENDING: &str = "{{changeSet:KNOWN_AFTER_APPLY}}";

/// Whether a dynamic reference is to a secret, and not to a plain parameter.
pub(super) fn is_secure(name: &str) -> bool {
    !name.starts_with("ssm:")
}

impl Scope {
    /// A resource's properties: an object, or else unknown. `schema` is that of its handler, if it has one.
    pub fn properties(
        &self,
        declared: &Declaration,
        schema: Option<&Schema>,
        evaluator: &mut Evaluator,
    ) -> Partial {
        let pointer = child_pointer(&declared.pointer, "Properties");
        let expected = schema.map_or(Expected::Anything, Expected::model_of);
        let mut properties = match evaluator.value_as(&self.names, &declared.properties, expected) {
            None => json!({}).into(),
            Some(properties @ (Partial::Object(_) | Partial::Unknown)) => properties,
            Some(Partial::Scalar(_) | Partial::List(_)) => {
                evaluator
                    .flaws()
                    .push(Flaw::new(&pointer, "Template format error: Properties must be an object"));
                Partial::Unknown
            }
        };

        let references = self.resolve_references(&mut properties, &pointer, |_| true, evaluator);
        evaluator.fit_invented(&mut properties, expected);
        let secure = references.iter().find(|name| is_secure(name));
        if let Some(name) = secure.filter(|_| declared.is_custom()) {
            let message =
                format!("CloudFormation resolves no secure reference, such as {name}, for a custom resource");
            evaluator.flaws().push(Flaw::new(pointer, message).into_warning());
        }
        properties
    }

    /// A resource's properties as the service shows them to a hook, whether or not it is mocked. A secure reference
    /// stays text, and so does a plain one that was given no value. Nothing here is a flaw.
    pub fn properties_for_hooks(
        &self,
        declared: &Declaration,
        schema: Option<&Schema>,
        evaluator: &mut Evaluator,
    ) -> Value {
        let expected = schema.map_or(Expected::Anything, Expected::model_of);
        let properties =
            evaluator.value_for_hooks(&self.names, &declared.properties, expected, |name| !is_secure(name));
        properties.map_or(json!({}), |properties| properties.with_holes_as(&PENDING.into()))
    }

    /// Resolves the wanted dynamic references in the value at `pointer`, and returns the names of those with a value.
    ///
    /// As in the service this comes after the functions, which may put a reference together.
    pub(super) fn resolve_references(
        &self,
        value: &mut Partial,
        pointer: &str,
        is_wanted: fn(&str) -> bool,
        evaluator: &mut Evaluator,
    ) -> Vec<String> {
        let (resolved, missing): (Vec<_>, Vec<_>) = evaluator
            .resolve_references(value, pointer, is_wanted)
            .into_iter()
            .partition(|(_, has_value)| *has_value);
        // One that comes from a parameter or a handler has always been passed on as text.
        let is_refused = !missing.is_empty() && self.spells_a_reference(pointer);
        for (name, _) in missing {
            let message = format!("the dynamic reference {name} has no value; add --resolve {name}=VALUE");
            let flaw = Flaw::new(pointer, message);
            evaluator.flaws().push(if is_refused { flaw } else { flaw.into_warning() });
        }
        resolved.into_iter().map(|(name, _)| name).collect()
    }

    fn spells_a_reference(&self, pointer: &str) -> bool {
        let written = self.template().value.pointer(&self.template().as_written(pointer));
        written.is_some_and(|written| written.to_string().contains(DYNAMIC_REFERENCE))
    }

    /// Whether a nested stack's `TemplateURL` may be a local file. It is asked before any resource is exposed,
    /// so a URL that is built from one, such as a bucket, is not.
    pub fn may_be_local(&self, declared: &Declaration, evaluator: &mut Evaluator) -> bool {
        let properties = evaluator.quietly(|evaluator| evaluator.value(&self.names, &declared.properties));
        match properties.as_ref().and_then(|properties| properties.get("TemplateURL")?.text()) {
            Some(Text::Known(url)) => {
                local_path(&url).is_some() && !url.contains(DYNAMIC_REFERENCE) && !evaluator.is_invented(&url)
            }
            Some(Text::Unknown) => !self.names.are_parameters_known(),
            None => false,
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

    /// Like [`placement`](Self::placement), for a mock. Of its properties only the imports are evaluated.
    pub fn placement_of_mock(&self, turn: &Turn, pass: usize, evaluator: &mut Evaluator) -> Placement {
        evaluator.quietly(|evaluator| {
            let declared = &self.template().resources[&turn.id];
            for expression in declared.expressions().chain(declared.loose_expressions()) {
                expression.walk(&|condition| self.names.holds(condition), &mut |inner| {
                    if matches!(inner, Expression::Call(call) if call.function == Function::ImportValue) {
                        evaluator.value(&self.names, inner);
                    }
                });
            }
            self.placement(turn, pass, evaluator)
        })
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
        let pointer = child_pointer(&declared.pointer, key);
        match value.as_str() {
            Some("Delete") => Policy::Delete,
            Some("Retain") => Policy::Retain,
            Some("RetainExceptOnCreate") if key == "DeletionPolicy" => Policy::RetainExceptOnCreate,
            Some("Snapshot") => {
                let message = "only a few of AWS's own types take snapshots, so this resource would be deleted without one";
                evaluator.flaws().push(Flaw::new(pointer, message).into_warning());
                Policy::Snapshot
            }
            _ => {
                let message = format!("the {key} {value} is not supported in local stacks");
                evaluator.flaws().push(Flaw::new(pointer, message));
                // A policy that is not understood must not be the cause of a deletion.
                Policy::Retain
            }
        }
    }
}
