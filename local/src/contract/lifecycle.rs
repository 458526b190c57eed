//! The checks of `cfn test`, under their names there: the inputs as they are written, and whole models.
//!
//! Each check makes its own resource, so one that fails or is skipped does not affect the others.

use cfn_schema::PropertyPath;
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
    session.expect_match("CREATE", session.create_input(), &created)?;
    session.delete(&created).await
}

/// Only if the inputs give the whole identifier do two CREATEs with them ask for the same resource.
pub(super) fn is_named_by_input(session: &Session) -> bool {
    let is_given = |path: &PropertyPath| path.get(&session.inputs.create).is_some();
    has_create_only_identifier(session) && session.schema.primary_identifier.iter().all(is_given)
}

fn has_create_only_identifier(session: &Session) -> bool {
    session.schema.primary_identifier.iter().all(|path| session.schema.create_only.contains(path))
}

fn skip_unless_create_only_identifier(session: &Session) -> Result<(), EarlyEnd> {
    skip_unless(has_create_only_identifier(session), "the identifier is not a create-only input")
}

async fn create_create(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    skip_unless_create_only_identifier(session)?;
    let is_named = is_named_by_input(session);
    skip_unless(is_named || session.inputs.name.is_some(), "the generated inputs have no identifier")?;
    let created = session.create().await?;

    let second_create = session.operation(Action::Create, session.create_input());
    let mut refusal = session.expect_failure(second_create, ErrorCode::AlreadyExists).await;
    if !is_named && let Err(EarlyEnd::Failed(failure)) = &mut refusal {
        failure.message += "\n`cfn test` expects that of any type whose identifier is create-only. Give the \
            identifier in the inputs, or take it out of `createOnlyProperties` if it is read-only.";
    }
    refusal?;

    // `cfn test` goes on with the same resource, which the refused CREATE must have left alone.
    let read = session.read(&created).await?;
    session.expect_match("READ after the second CREATE", &created, &read)?;
    session.delete(&created).await
}

async fn create_read(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let created = session.create().await?;
    let read = session.read(&created).await?;
    session.expect_match("READ", session.create_input(), &read)?;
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

fn require_tags(session: &mut Session, input: &Value, action: Action) -> Result<(), EarlyEnd> {
    // A type that is not taggable has no tag property, but may still say `tagUpdatable`.
    let path = session.schema.tag_property.clone().unwrap_or_else(|| PropertyPath::new("/Tags"));
    let name = path.segments().last().map_or("", String::as_str);
    let has_tags = !path.select(input).is_empty();
    if has_tags && input.get(name).is_none() {
        let message =
            format!("`cfn test` fails this check, since it looks for {name} only at the top of the inputs.");
        session.warn(&message, Vec::new());
    }
    let message = format!("The inputs for {action} have no tags, so tagging goes untested.");
    session.require(has_tags, &message)
}

async fn create_taggable(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let tagging = session.provider().tagging();
    skip_unless(tagging.is_declared(), "the schema's `tagging` does not say `taggable`")?;
    require_tags(session, &session.inputs.written_create, Action::Create)
}

async fn update_tag_updatable(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let tagging = session.provider().tagging();
    skip_unless(tagging.promises_updates(), "the schema's `tagging` does not say `tagUpdatable`")?;
    let desired = update_input(session)?;
    require_tags(session, desired, Action::Update)
}

/// The update as it is written, unless `cfn test` would refuse to send it.
fn update_input<'s>(session: &Session<'s>) -> Result<&'s Value, EarlyEnd> {
    match &session.inputs.update_fault {
        Some(fault) => Err(session.fail(fault)),
        None => Ok(&session.inputs.written_update),
    }
}

async fn update_read(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let desired = update_input(session)?;
    let created = session.create().await?;
    session.update(&created, desired).await?;
    // `cfn test` too deletes with the model from before the update.
    session.delete(&created).await
}

async fn update_list(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let desired = update_input(session)?;
    let created = session.create().await?;
    let updated = session.expect_model(session.update_operation(&created, desired)).await?;
    let is_listed = session.is_listed(&updated).await?;
    session.require(is_listed, "The updated resource is on no page of LIST.")
}

async fn update_without_create(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let desired = update_input(session)?;
    let previous = session.create_input();

    // No UPDATE comes without its identifier. For one that the service generates, `cfn test` sends that of a
    // resource which it has deleted earlier.
    let is_all_given = session.identifier_paths().all(|path| path.get(previous).is_some());
    let named_by = if is_all_given {
        // The inputs may name somebody's resource, which must not be touched.
        session.require_absent(previous).await?;
        previous.clone()
    } else {
        deleted(session).await?
    };

    let desired = session.with_all_identifiers_of(&named_by, desired);
    let update = session.operation(Action::Update, &desired).previous(previous.clone());
    let event = session.expect_failure(update, ErrorCode::NotFound).await?;
    session
        .require(event.message().is_some(), "UPDATE failed without a message, which `cfn test` wants here.")
}

/// Creates a resource and deletes it. Returns the model that it had.
async fn deleted(session: &mut Session<'_>) -> Result<Value, EarlyEnd> {
    let created = session.create().await?;
    session.delete(&created).await?;
    Ok(created)
}

async fn delete_read(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    session.expect_not_found(session.operation(Action::Read, &gone)).await
}

async fn delete_update(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let desired = update_input(session)?;
    let gone = deleted(session).await?;
    session.expect_not_found(session.update_operation(&gone, desired)).await
}

async fn delete_delete(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    session.expect_not_found(session.operation(Action::Delete, &gone)).await
}

async fn delete_list(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let gone = deleted(session).await?;
    let is_listed = session.is_listed(&gone).await?;
    session.require(!is_listed, "LIST still has the deleted resource.")
}

async fn delete_create(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    skip_unless_create_only_identifier(session)?;
    deleted(session).await?;
    deleted(session).await?;
    Ok(())
}
