//! The template that deploys a handler as a `Custom::` resource, filled in from `templates/custom.yml.in`.
//!
//! This file only returns text. The same schema always gives the same text.

use cfn_schema::{Provider, Schema};

use super::properties::{Properties, RESERVED, overlap};
use super::yaml::{self, Names, indented};
use super::{Template, outputs, role};
use crate::configuration::has_required_settings;
use crate::project::custom_package_name;

/// The logical ids that the template has whatever the schema. Parameters and resources may not share one.
const OWN_NAMES: [&str; 6] = [
    "HandlerFunction",
    "HandlerInvocations",
    "HandlerLogGroup",
    "HandlerRole",
    "HandlerSelfInvocation",
    "TypeConfiguration",
];

/// A custom resource is never listed.
const HANDLERS: [&str; 4] = ["create", "read", "update", "delete"];

/// CloudFormation's limit on what follows `Custom::`.
const LONGEST_TYPE: usize = 60;
/// CloudFormation's limit on `ServiceTimeout`.
const MOST_MINUTES: u64 = 60;

const TYPE_CONFIGURATION_PARAMETER: &str = "  TypeConfiguration:
    Description: The type configuration, as JSON.
    Type: String
    NoEcho: true";

pub const TYPE_CONFIGURATION_VARIABLE: &str =
    "      # Whoever may read the function's configuration can read this.
      Environment:
        Variables:
          CFN_TYPE_CONFIGURATION: !Ref TypeConfiguration
";

const RETAIN_WHEN_REPLACED: &str =
    "    # A change of a write-only value can replace this resource, and READ cannot see such a value. So the
    # rollback of a failed replacement may look like another replacement, after which CloudFormation would
    # delete the original. Retain prevents that. In return, delete each replaced resource yourself.
    UpdateReplacePolicy: Retain
    DeletionPolicy: Delete
";

pub fn template(provider: &Provider) -> Template {
    let schema = provider.schema();
    let type_name = &schema.type_name;
    let last_part = type_name.rsplit("::").next().unwrap_or_default();
    let custom_name: String = last_part.chars().take(LONGEST_TYPE).collect();

    let mut names = Names::besides(&OWN_NAMES);
    let logical_id = names.take(last_part);
    let properties = Properties::required_by(provider, &mut names);
    let mut warnings = warnings(provider, &properties);
    let actions = role::actions(provider, &HANDLERS, &mut warnings);

    let text = format!(
        include_str!("../../templates/custom.yml.in"),
        type_name = type_name,
        zip = custom_package_name(type_name),
        parameters = parameters(schema, &properties),
        // IAM refuses a statement without actions.
        permissions = if actions.is_empty() { String::new() } else { role::statement(&actions) },
        environment = if schema.configuration.is_some() { TYPE_CONFIGURATION_VARIABLE } else { "" },
        seconds = service_timeout(provider),
        logical_id = yaml::string(&logical_id),
        custom_name = custom_name,
        policies = if can_be_replaced_unseen(provider) { RETAIN_WHEN_REPLACED } else { "" },
        properties = property_lines(&properties),
        outputs = outputs::lines(schema, &logical_id).join("\n"),
    );
    Template { text, warnings }
}

fn warnings(provider: &Provider, properties: &Properties) -> Vec<String> {
    let schema = provider.schema();
    let mut warnings = Vec::new();
    if !properties.is_complete {
        warnings
            .push("no valid properties could be made up for this schema, so complete them yourself".into());
    }
    for name in RESERVED {
        if schema[schema.model].field(name).is_some() {
            warnings
                .push(format!("/properties/{name} never reaches the handler: CloudFormation uses that name"));
        }
    }
    if provider.deletes_before_replacing() {
        warnings
            .push("/replacementStrategy has no effect: a custom resource's replacement creates first".into());
    }
    warnings
}

/// The section `Parameters` and the empty line after it, or nothing if it would be empty.
fn parameters(schema: &Schema, properties: &Properties) -> String {
    let mut lines = Vec::new();
    if schema.configuration.is_some() {
        lines.push(TYPE_CONFIGURATION_PARAMETER.to_owned());
        let may_be_empty = !has_required_settings(schema);
        if may_be_empty {
            lines.push("    Default: \"{}\"".into());
        }
    }
    for parameter in &properties.parameters {
        lines.push(format!("  {}:", yaml::string(&parameter.name)));
        lines.push("    Type: String".into());
        if parameter.is_secret {
            lines.push("    NoEcho: true".into());
        }
    }

    if lines.is_empty() { String::new() } else { format!("Parameters:\n{}\n\n", lines.join("\n")) }
}

fn property_lines(properties: &Properties) -> String {
    let mut lines = Vec::new();
    if !properties.is_complete {
        lines.push("# Add whatever else the schema requires.".to_owned());
    } else if !properties.values.is_empty() {
        lines.push("# What the schema requires. The values are made up, so put in your own.".to_owned());
    }
    lines.extend(yaml::sorted_entries(&properties.values));
    indented(6, &lines)
}

/// In seconds: what the slowest handler may take, and a minute for the READ and the answer.
fn service_timeout(provider: &Provider) -> u64 {
    let changing = ["create", "update", "delete"].into_iter().filter(|handler| provider.may_call(handler));
    let slowest = changing.map(|handler| provider.timeout_minutes(handler)).max().unwrap_or(MOST_MINUTES);
    slowest.saturating_add(1).min(MOST_MINUTES) * 60
}

/// Whether a change that READ cannot see may cause a replacement.
fn can_be_replaced_unseen(provider: &Provider) -> bool {
    let schema = provider.schema();
    // Without an update handler, every change is a replacement.
    if !provider.may_call("update") {
        return !schema.write_only.is_empty();
    }
    let mut replacing = schema.create_only.iter();
    replacing.any(|path| schema.write_only.iter().any(|unseen| overlap(path.segments(), unseen.segments())))
}
