//! The checks of what CloudFormation does and `cfn test` does not.
//!
//! Scalars go as strings, requests carry a stack tag, and READ and DELETE get only an identifier, except
//! where a check passes the whole model so that it fails for its own rule alone.

use cfn_schema::{PropertyPath, Schema};
use serde_json::{Value, json};

use super::check::checks;
use super::early_end::{EarlyEnd, skip_unless};
use super::removal::{update_empty_arrays, update_removes_properties};
use super::session::{Manner, Session};
use crate::{Action, ErrorCode, Status};

checks! {
    stringified_scalars []: "Numbers and booleans arrive as strings, with stack tags and a log group, and come back typed",
    read_identifier_only []: "READ needs nothing but the identifier, and returns the attributes that CREATE returned",
    delete_identifier_only []: "DELETE needs nothing but the identifier",
    read_for_import []: "Another stack can READ a resource by any of its identifiers, and gets all its properties",
    fresh_process []: "Each callback may run in a new process",
    create_repeated []: "A CREATE that is repeated with the same token neither fails nor makes a second resource",
    update_removes_properties [Update]: "A property that an UPDATE leaves out is removed, or goes back to its default",
    update_empty_arrays [Update]: "An UPDATE to an empty array empties it",
    list_paging [List]: "LIST's pages end, and have each resource",
}

async fn stringified_scalars(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create_like_production().await?;
    session.expect_match("CREATE", &session.inputs.create, &created)?;
    let read = session.expect_model(session.operation(Action::Read, &created)).await?;
    session.expect_match("READ", &session.inputs.create, &read)?;

    if session.provider().has_handler("update") {
        let updated =
            session.expect_model(session.update_operation(&created, &session.inputs.update)).await?;
        session.expect_match("UPDATE", &session.inputs.update, &updated)?;
        let read = session.expect_model(session.operation(Action::Read, &updated)).await?;
        session.expect_match("READ after UPDATE", &session.inputs.update, &read)?;
    }
    Ok(())
}

async fn read_identifier_only(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create_like_production().await?;
    let read = session.read(&created).await?;
    session.expect_match("READ", &session.inputs.create, &read)?;

    let mut lost = Vec::new();
    for path in &session.schema.read_only {
        if !path.select(&created).is_empty() && path.select(&read).is_empty() {
            lost.push(format!("{path}: returned by CREATE, but not by READ"));
        }
    }
    session.require_no_differences("Fn::GetAtt takes its values from READ, which lacks some:", lost)
}

async fn delete_identifier_only(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create_like_production().await?;
    session.delete(&created).await?;
    session.expect_failure(session.operation(Action::Read, &created), ErrorCode::NotFound).await
}

async fn read_for_import(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let schema = session.schema;
    let created = session.create_like_production().await?;

    for paths in std::iter::once(&schema.primary_identifier).chain(&schema.additional_identifiers) {
        let Some(identifier) = only_values_at(paths, &created) else { continue };
        let read = session.expect_model(session.foreign_operation(Action::Read, &identifier)).await?;
        session.expect_match("READ in another stack", &session.inputs.create, &read)?;
        session.require(
            schema.physical_id(&read) == schema.physical_id(&created),
            "READ in another stack found another resource.",
        )?;
    }
    Ok(())
}

/// A model with nothing but the values at `paths`. `None` if `model` lacks one of them.
fn only_values_at(paths: &[PropertyPath], model: &Value) -> Option<Value> {
    let mut part = json!({});
    for path in paths {
        path.set(&mut part, path.get(model)?.clone());
    }
    Some(part)
}

async fn fresh_process(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    skip_unless(
        session.handler().is_process(),
        "the handler is a closure; `cargo cfn test` runs it as a process",
    )?;
    session.restarts_before_callbacks = true;

    let created = session.create_like_production().await?;
    session.expect_match("CREATE", &session.inputs.create, &created)?;
    if session.provider().has_handler("update") {
        session.expect_model(session.update_operation(&created, &session.inputs.update)).await?;
    }
    session.expect_success(session.operation(Action::Delete, &created)).await?;

    skip_unless(session.callbacks > 0, "no operation answered IN_PROGRESS")
}

async fn create_repeated(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.manner = Manner::Production;
    let repeated = session.create_with_lost_answers().await?;
    let last_event = &repeated.last_event;
    let remedy = "\"A repeated CREATE\" in the toolkit's docs/steps.md has the remedies.";
    let message =
        format!("With each call sent twice, CREATE should succeed, but answered {last_event}. {remedy}");
    session.require(last_event.status() == Status::Success, &message)?;

    let created = session.identified_model(Action::Create, last_event)?;
    let Some(other) = repeated.second_id else { return Ok(()) };
    let id = session.schema.physical_id(&created).unwrap_or_default();
    let message = format!("The repeated CREATE made {id} beside {other}. {remedy}");
    Err(EarlyEnd::Failed(Box::new(session.failure(&message, Vec::new()))))
}

async fn list_paging(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let schema = session.schema;
    let first = session.create_like_production().await?;
    let mut expected_ids = Vec::from_iter(schema.physical_id(&first));

    // More resources make more pages. A service may well refuse them, which is no fault.
    for suffix in ['x', 'y', 'z'] {
        let sibling = renamed(schema, &session.inputs.create, suffix);
        if session.is_valid(&sibling)
            && let Some(created) = session.create_if_possible(&sibling).await?
        {
            expected_ids.extend(schema.physical_id(&created));
        }
    }

    // A required filter may name a parent, and only the first resource is sure to belong to that parent.
    if !session.required_list_filters().is_empty() {
        expected_ids.truncate(1);
    }

    let listed = session.list(&first).await?;
    let missing: Vec<_> = expected_ids.into_iter().filter(|id| !listed.contains(id)).collect();
    session.require(missing.is_empty(), &format!("No page of LIST has {}.", missing.join(", ")))
}

/// `properties` with `suffix` after the last part of the primary identifier that they give as a string.
/// If they give none, they stay as they are, and the handler is left to generate another identifier.
fn renamed(schema: &Schema, properties: &Value, suffix: char) -> Value {
    let mut renamed = properties.clone();
    for path in schema.primary_identifier.iter().rev() {
        if let Some(name) = path.get(properties).and_then(Value::as_str) {
            path.set(&mut renamed, format!("{name}{suffix}").into());
            break;
        }
    }
    renamed
}
