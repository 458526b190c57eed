//! The outputs of a custom resource: its `Ref`, and its read-only properties through `Fn::GetAtt`.
//!
//! An output of an attribute that the resource lacks fails the stack. A nested value is often absent, so
//! those are only named in a comment.

use std::collections::BTreeSet;

use cfn_schema::{PropertyPath, Schema, Shape};

use super::properties::{is_scalar, is_within};
use super::yaml::{self, Names};

/// The output that has the `Ref`.
const REF_OUTPUT: &str = "PhysicalId";
/// A template may have 200 outputs.
const MOST_ATTRIBUTES: usize = 199;

/// The lines under `Outputs`, for the resource with this logical id.
pub fn lines(schema: &Schema, logical_id: &str) -> Vec<String> {
    let resource = yaml::string(logical_id);
    let mut names = Names::besides(&[REF_OUTPUT]);
    let mut outputs = Vec::new();
    let mut others = Vec::new();

    let read_only: BTreeSet<_> = schema.read_only.iter().collect();
    for path in read_only {
        // READ never returns a write-only value.
        if is_within(path.segments(), &schema.write_only) {
            continue;
        }
        let attribute = path.segments().join(".");
        match expression(schema, path, &resource) {
            Some(value) if outputs.len() < MOST_ATTRIBUTES => outputs.push((names.take(&attribute), value)),
            _ if yaml::is_literal_key(&attribute) => {
                others.push(format!("  #   {}", yaml::string(&attribute)))
            }
            _ => {}
        }
    }

    let mut lines = vec![format!("  {REF_OUTPUT}:"), format!("    Value: !Ref {resource}")];
    if !outputs.is_empty() {
        lines.push(
            "  # Remove any of these that READ may leave out: a missing attribute fails the stack.".into(),
        );
    }
    for (name, value) in outputs {
        lines.push(format!("  {}:", yaml::string(&name)));
        lines.push(format!("    Value: {value}"));
    }
    if !others.is_empty() {
        lines.push("  # Fn::GetAtt also gives the values at or within these, as in A.B or A.0.B:".into());
        lines.extend(others);
    }
    lines
}

/// The text of a top-level property, if that is a scalar or a list of scalars.
fn expression(schema: &Schema, path: &PropertyPath, resource: &str) -> Option<String> {
    let [name] = path.segments() else { return None };
    let field = schema[schema.model].field(name).filter(|_| yaml::is_literal_key(name))?;

    let attribute = format!("!GetAtt [{resource}, {}]", yaml::string(name));
    match &schema[field.shape] {
        // The value of an output must be a string.
        Shape::Array(array) if is_scalar(&schema[array.items]) => Some(format!("!Join [\",\", {attribute}]")),
        shape => is_scalar(shape).then_some(attribute),
    }
}
