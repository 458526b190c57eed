//! The checks of what CloudFormation does and `cfn test` does not.
//!
//! Scalars go as strings, requests carry a stack tag, and READ and DELETE get only an identifier, except
//! where a check passes the whole model so that it fails for its own rule alone.

use cfn_schema::PropertyPath;
use serde_json::{Value, json};

use super::check::checks;
use super::creation::{create_repeated, create_taken_name};
use super::early_end::{EarlyEnd, skip_unless};
use super::listing::{list_items_readable, list_paging};
use super::removal::{update_empty_arrays, update_removes_properties, update_without_write_only};
use super::session::Session;
use crate::Action;

checks! {
    stringified_scalars []: "Numbers and booleans arrive as strings, with stack tags and a log group, and come back typed",
    read_identifier_only []: "READ needs nothing but the identifier, and returns the attributes that CREATE returned",
    delete_identifier_only []: "DELETE needs nothing but the identifier",
    read_for_import []: "Another stack can READ a resource by any of its identifiers, and gets all its properties",
    fresh_process []: "Each callback may run in a new process",
    create_repeated []: "A CREATE that is repeated with the same token neither fails nor makes a second resource",
    create_taken_name []: "No IN_PROGRESS names a resource that later proves to be somebody else's",
    update_removes_properties [Update]: "A property that an UPDATE leaves out is removed, or goes back to its default",
    update_empty_arrays [Update]: "An UPDATE to an empty array empties it",
    update_without_write_only [Update]: "UPDATE copes without the write-only values, as Cloud Control sends it",
    list_paging [List]: "LIST's pages end, and have each resource",
    list_items_readable [List]: "The other items that LIST returns can be read by their identifiers",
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
    session.expect_not_found(session.operation(Action::Read, &created)).await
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
