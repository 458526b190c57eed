//! `cargo cfn invoke --custom`: sends one request of a `Custom::` resource, and shows its answer.
//!
//! It sends nothing after that. The Delete that a stack would send after a replacement is only mentioned.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cfn_local::Action;
use cfn_local::custom::Request;
use cfn_schema::Schema;
use serde_json::{Value, json};

use super::{Input, Invoker};
use crate::call;
use crate::output::{self, Format, PLAIN, paint};

/// Refuses what this protocol does not have, before anything is built.
pub(super) fn check_arguments(action: Action, physical_id: Option<&str>) -> Result<()> {
    match (action, physical_id) {
        (Action::Read | Action::List, _) => {
            bail!("CloudFormation never sends {action} to a custom resource; leave out --custom")
        }
        (Action::Create, Some(_)) => bail!("CREATE takes no --physical-id, since its answer gives the id"),
        (_, Some("")) => bail!("--physical-id must not be empty"),
        _ => Ok(()),
    }
}

pub(super) async fn run(
    invoker: &Invoker,
    action: Action,
    given_id: Option<String>,
    input: Input,
) -> Result<ExitCode> {
    let schema = invoker.resource.schema();
    let name = schema.type_name.rsplit("::").next().unwrap_or_default();
    let resource_type = format!("Custom::{name}");

    let sent_id = match given_id {
        None if action != Action::Create => Some(id_in(schema, &input.properties)?),
        given_id => given_id,
    };
    let request = match (&sent_id, action, input.previous) {
        (None, ..) => Request::create(&resource_type, input.properties),
        (Some(id), Action::Delete, _) => Request::delete(&resource_type, id, input.properties),
        (Some(id), _, Some(previous)) => Request::update(&resource_type, id, previous, input.properties),
        (Some(id), _, None) => {
            let previous = read_previous(invoker, id, &input.properties).await?;
            Request::update(&resource_type, id, previous, input.properties)
        }
    };

    invoker.announce(&format!("{action} {resource_type}"));
    let exchange = request.send(invoker.resource.custom_function(), &invoker.settings).await;
    call::print_exchange(&exchange, invoker.format.progress());
    let Ok(answer) = exchange.outcome else { return Ok(ExitCode::FAILURE) };

    print_result(&answer.masked(), invoker.format);
    if sent_id.is_some_and(|id| id != answer.physical_id()) {
        output::warning("the physical id has changed, so a stack would go on to delete the old one");
    }
    Ok(if answer.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The physical id of the resource that the properties name.
fn id_in(schema: &Schema, properties: &Value) -> Result<String> {
    let id = schema.physical_id(properties).context(
        "the properties lack the primary identifier; give the id that CREATE answered with --physical-id ID",
    )?;
    ensure!(
        identifier_of(schema, &id).is_some(),
        "a part of the identifier has a `|`; give the id that CREATE answered with --physical-id ID"
    );
    Ok(id)
}

/// A model with the identifier that a physical id stands for, unless the id has the wrong number of parts.
fn identifier_of(schema: &Schema, id: &str) -> Option<Value> {
    let paths = &schema.primary_identifier;
    let parts = if paths.len() == 1 { vec![id] } else { id.split('|').collect() };
    if parts.len() != paths.len() {
        return None;
    }

    let mut identifier = json!({});
    for (path, part) in paths.iter().zip(parts) {
        path.set(&mut identifier, part.into());
    }
    Some(identifier)
}

/// What the template may have said before it said `desired`, going by a READ through the registry's protocol.
async fn read_previous(invoker: &Invoker, id: &str, desired: &Value) -> Result<Value> {
    let schema = invoker.resource.schema();
    let identifier = identifier_of(schema, id).context(super::NO_PREVIOUS)?;
    let mut previous = invoker.read(identifier, desired).await?;

    for path in &schema.read_only {
        path.remove(&mut previous);
    }
    // READ adds defaults and hides secrets. Neither is a change, and it must not cause a replacement.
    for path in schema.create_only.iter().chain(&schema.primary_identifier) {
        if path.select(desired).is_empty() {
            path.remove(&mut previous);
        } else if let (None, Some(value)) = (path.get(&previous), path.get(desired)) {
            path.set(&mut previous, value.clone());
        }
    }
    Ok(previous)
}

/// Prints the whole answer as JSON, or else just what `Ref` and `Fn::GetAtt` would give.
fn print_result(answer: &Value, format: Format) {
    match format {
        Format::Json => output::json(answer),
        Format::Text => {
            let result =
                json!({ "Data": answer["Data"], "PhysicalResourceId": answer["PhysicalResourceId"] });
            output::line(paint(PLAIN, format_args!("{result:#}")));
        }
    }
}
