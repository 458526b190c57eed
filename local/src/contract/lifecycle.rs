//! The checks of `cfn test`, under their names there: native scalars and whole models.
//!
//! Each check makes its own resource, so one that fails or is skipped does not affect the others.

use serde_json::Value;

use super::check::checks;
use super::early_end::{EarlyEnd, skip_unless};
use super::session::Session;
use crate::{Action, ErrorCode};

checks! {
    create_delete []: "CREATE returns what was asked for, with the identifier, and DELETE succeeds",
    create_create []: "A second CREATE of the same resource fails with AlreadyExists",
    create_read []: "READ returns what CREATE was asked for and what it returned",
    create_list [List]: "LIST has a created resource, and what it lists can be read",
    create_taggable []: "The inputs of a taggable type have tags",
    update_read [Update]: "UPDATE keeps the identifier, and both it and READ return what was asked for",
    update_list [Update, List]: "LIST has an updated resource",
    update_tag_updatable [Update]: "The update inputs of a type with updatable tags have tags",
    update_without_create [Update]: "UPDATE of what was never created fails with NotFound",
    delete_read []: "READ of a deleted resource fails with NotFound",
    delete_update [Update]: "UPDATE of a deleted resource fails with NotFound",
    delete_delete []: "DELETE of a deleted resource fails with NotFound",
    delete_list [List]: "LIST does not have a deleted resource",
    delete_create []: "A deleted resource can be created again",
}

async fn create_delete(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create().await?;
    session.expect_match("CREATE", &session.inputs.create, &created)?;
    session.delete(&created).await
}

/// Only if the inputs give the whole identifier do two CREATEs with them ask for the same resource.
pub(super) fn is_named_by_input(session: &Session) -> bool {
    let is_given =
        |path| session.schema.create_only.contains(path) && path.get(&session.inputs.create).is_some();
    session.schema.primary_identifier.iter().all(is_given)
}

fn skip_unless_named_by_input(session: &Session) -> Result<(), EarlyEnd> {
    skip_unless(is_named_by_input(session), "the identifier is not a create-only input")
}

async fn create_create(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    skip_unless_named_by_input(session)?;
    session.create().await?;
    let second_create = session.operation(Action::Create, &session.inputs.create);
    session.expect_failure(second_create, ErrorCode::AlreadyExists).await
}

async fn create_read(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create().await?;
    let read = session.read(&created).await?;
    session.expect_match("READ", &session.inputs.create, &read)?;
    session.expect_match("READ, compared with that from CREATE,", &created, &read)?;
    session.require(
        session.schema.physical_id(&read) == session.schema.physical_id(&created),
        "READ returned another identifier than CREATE.",
    )
}

async fn create_list(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create().await?;
    let is_listed = session.is_listed(&created).await?;
    session.require(is_listed, "The created resource is on no page of LIST.")?;
    session.read(&created).await?;
    Ok(())
}

fn require_tags(session: &Session, input: &Value, action: Action) -> Result<(), EarlyEnd> {
    let has_tags = session.schema.tag_property.as_ref().is_some_and(|path| !path.select(input).is_empty());
    session.require(has_tags, &format!("The inputs for {action} have no tags, so tagging goes untested."))
}

async fn create_taggable(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let tagging = session.provider().tagging();
    skip_unless(tagging.is_declared(), "the schema's `tagging` does not say `taggable`")?;
    require_tags(session, &session.inputs.create, Action::Create)
}

async fn update_tag_updatable(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let tagging = session.provider().tagging();
    let has_updatable_tags = tagging.is_declared() && tagging.is_updatable();
    skip_unless(has_updatable_tags, "the schema's `tagging` does not say `tagUpdatable`")?;
    require_tags(session, &session.inputs.update, Action::Update)
}

async fn update_read(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create().await?;
    session.update(&created, &session.inputs.update).await?;
    Ok(())
}

async fn update_list(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create().await?;
    let updated = session.expect_model(session.update_operation(&created, &session.inputs.update)).await?;
    let is_listed = session.is_listed(&updated).await?;
    session.require(is_listed, "The updated resource is on no page of LIST.")
}

async fn update_without_create(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    // The inputs may name somebody's resource, which must not be touched.
    let update = session.update_operation(&session.inputs.create, &session.inputs.update);
    session.require_absent(&session.inputs.create).await?;
    session.require_absent(update.properties()).await?;
    session.expect_failure(update, ErrorCode::NotFound).await
}

/// Creates a resource and deletes it. Returns the model that it had.
async fn deleted(session: &mut Session<'_>) -> Result<Value, EarlyEnd> {
    let created = session.create().await?;
    session.delete(&created).await?;
    Ok(created)
}

async fn delete_read(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    session.expect_failure(session.operation(Action::Read, &gone), ErrorCode::NotFound).await
}

async fn delete_update(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    session.expect_failure(session.update_operation(&gone, &session.inputs.update), ErrorCode::NotFound).await
}

async fn delete_delete(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    session.expect_failure(session.operation(Action::Delete, &gone), ErrorCode::NotFound).await
}

async fn delete_list(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    let is_listed = session.is_listed(&gone).await?;
    session.require(!is_listed, "LIST still has the deleted resource.")
}

async fn delete_create(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    skip_unless_named_by_input(session)?;
    deleted(session).await?;
    session.create().await?;
    Ok(())
}
