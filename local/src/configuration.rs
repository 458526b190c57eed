//! Holds a type configuration to its schema, and makes up one to start from.
//!
//! A handler ignores a key that it does not know, and falls back on its default. So a mistyped `ApiUrl` would
//! send a local run to the real service. CloudFormation refuses such a configuration when it is set.

use cfn_schema::{Provider, Validator, Violation, ViolationKind, child_pointer};
use serde_json::{Value, json};

use crate::references::has_reference;
use crate::{Instances, Style};

/// Stands for each text in a skeleton, where the schema allows it.
const TO_FILL_IN: &str = "FILL-IN";

/// Fails with what is wrong in a type configuration, and quotes no value. A schema that declares none
/// accepts any.
///
/// A value that still has a dynamic reference is not judged, since it is not yet what the handler gets.
///
/// ```
/// use serde_json::json;
///
/// let document = json!({
///     "typeName": "Example::Storage::Shelf",
///     "properties": { "Name": { "type": "string" } },
///     "primaryIdentifier": ["/properties/Name"],
///     "typeConfiguration": { "properties": { "ApiUrl": { "type": "string" } }, "additionalProperties": false },
/// });
/// let provider = cfn_schema::Provider::from_value(document, "shelf.json")?;
/// let fault = cfn_local::check_type_configuration(&provider, &json!({ "ApiURL": "http://127.0.0.1" }));
/// assert!(fault.unwrap_err().ends_with("/ApiURL: the schema has no such property. It declares ApiUrl"));
/// # Ok::<(), cfn_schema::LoadError>(())
/// ```
pub fn check_type_configuration(provider: &Provider, configuration: &Value) -> Result<(), String> {
    let schema = provider.schema();
    let (Some(shape), Some(constraints)) = (schema.configuration, provider.configuration_constraints())
    else {
        return Ok(());
    };
    let mut violations =
        Validator::from_value(constraints)?.check_as(schema, shape, &mut configuration.clone());
    violations.retain(|violation| !may_be_due_to_a_reference(violation, configuration));
    if violations.is_empty() {
        return Ok(());
    }

    let mut fault = format!(
        "the type configuration does not fit the schema of {}: {}",
        schema.type_name,
        Violation::list(&violations)
    );
    let is_unknown_at_top = |violation: &Violation| {
        violation.kind == ViolationKind::Undeclared && violation.pointer.matches('/').count() == 1
    };
    if violations.iter().any(is_unknown_at_top) {
        let declared: Vec<_> = schema[shape].fields().iter().map(|field| field.name.as_str()).collect();
        let declared = if declared.is_empty() { "no setting".into() } else { declared.join(", ") };
        fault += &format!(". It declares {declared}");
    }
    Err(fault)
}

/// A reference may lie below the violation's pointer, since a union is reported at the object that fits no branch.
fn may_be_due_to_a_reference(violation: &Violation, configuration: &Value) -> bool {
    violation.kind == ViolationKind::Invalid
        && configuration.pointer(&violation.pointer).is_some_and(has_reference)
}

/// A type configuration with the keys that the schema declares, for an author to fill in. `None` if it
/// declares no configuration.
///
/// The values are made up. No `default` is taken, since that of a URL is likely to be the real service.
pub fn sample_type_configuration(provider: &Provider) -> Option<Value> {
    // The seed is fixed, so that one schema always gives the same skeleton.
    const SEED: u64 = 1;
    let constraints = provider.configuration_constraints()?;
    let instances = Instances::of_constraints(&constraints).ok();
    let mut skeleton =
        instances.and_then(|instances| instances.generate(Style::Full, SEED)).unwrap_or(json!({}));

    let schema = provider.schema();
    let shape = schema.configuration?;
    let Ok(validator) = Validator::new(&constraints) else { return Some(skeleton) };
    for pointer in pointers_of_texts("", &skeleton) {
        let mut trial = skeleton.clone();
        *trial.pointer_mut(&pointer)? = TO_FILL_IN.into();
        if validator.check_as(schema, shape, &mut trial).is_empty() {
            skeleton = trial;
        }
    }
    Some(skeleton)
}

/// The pointer of each string in `value`, which is itself at `pointer`. Lists are left as they are.
fn pointers_of_texts(pointer: &str, value: &Value) -> Vec<String> {
    match value {
        Value::String(_) => vec![pointer.into()],
        Value::Object(entries) => entries
            .iter()
            .flat_map(|(key, child)| pointers_of_texts(&child_pointer(pointer, key), child))
            .collect(),
        _ => Vec::new(),
    }
}
