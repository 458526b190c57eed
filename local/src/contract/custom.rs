//! The checks of the handler as a `Custom::` resource: the requests of a stack, and of its rollbacks.
//!
//! A type is free not to fit this route. So a check is skipped where the route's limits or the service stand in
//! its way, and fails only where a stack would hang, lose a resource or keep a wrong one.

use cfn_schema::scalar_text;
use serde_json::Value;

use super::check::checks;
use super::early_end::{EarlyEnd, skip_unless};
use super::lifecycle::is_named_by_input;
use super::session::{Held, Session};
use crate::custom::Answer;

checks! {
    custom_create_delete []: "As a custom resource, Ref is the identifier, Data has the attributes, and Delete may be repeated",
    custom_update [Update]: "An Update of a custom resource in place keeps the physical id",
    custom_replacement []: "A create-only change gives a new physical id, and the Delete of the old one spares the new resource",
    custom_create_rollback []: "The Delete after a failed Create succeeds, and spares a resource of the same name",
    custom_invented_id []: "A Delete with an id that CloudFormation made up succeeds, and deletes nothing",
    custom_replace_rollback []: "A failed replacement keeps the physical id, and so does the Update that undoes it",
}

/// A property that no schema has, which makes a request invalid.
const UNKNOWN_PROPERTY: &str = "ContractTestUnknownProperty";

async fn custom_create_delete(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.switch_to_custom().await?;
    let properties = &session.inputs.create;
    let created = session.create_custom().await?;
    expect_state(session, &created, properties).await?;

    delete(session, "Delete", created.id(), properties).await?;
    session.expect_absent(&created, "Delete succeeded, but READ still finds the resource.").await?;
    delete(session, "A Delete of what is gone", created.id(), properties).await
}

async fn custom_update(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.switch_to_custom().await?;
    let inputs = session.inputs;
    let created = session.create_custom().await?;

    let answer = session.send_update(created.id(), &inputs.create, &inputs.update).await?;
    expect_same_id(session, "Update", &answer, &created)?;
    let updated = session.expect_held("Update", answer).await?;
    expect_state(session, &updated, &inputs.update).await
}

async fn custom_replacement(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.switch_to_custom().await?;
    let changed = replacing_properties(session)?;
    let old = session.create_custom().await?;

    let answer = session.send_replacement(old.id(), &changed).await?;
    skip_if_refused(session, "The replacement", &answer)?;
    session.require(
        answer.physical_id() != old.id(),
        "A create-only value changed, but the physical id did not.",
    )?;
    let new = session.expect_held("The replacement", answer).await?;
    session.expect_present(&old, "The replacement deleted the old resource, which a rollback needs.").await?;

    delete(session, "The Delete of the old resource", old.id(), &session.inputs.create).await?;
    session.expect_absent(&old, "Delete succeeded, but READ still finds the old resource.").await?;
    session.expect_present(&new, "The Delete of the old resource took the new one.").await?;
    expect_state(session, &new, &changed).await
}

async fn custom_create_rollback(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.switch_to_custom().await?;
    let mut doomed = Vec::from_iter(made_invalid(session, &session.inputs.create));
    if is_named_by_input(session) {
        doomed.push(session.inputs.create.clone());
    }
    skip_unless(!doomed.is_empty(), "no Create is sure to fail")?;
    let original = session.create_custom().await?;

    for properties in doomed {
        let answer = session.send_create(&properties).await?;
        skip_unless(!answer.is_success(), "a Create with a taken name or an unknown property succeeded")?;

        delete(session, "The Delete after a failed Create", answer.physical_id(), &properties).await?;
        let problem = "The Delete after a failed Create took a resource that this Create had not made.";
        session.expect_present(&original, problem).await?;
    }
    Ok(())
}

async fn custom_invented_id(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.switch_to_custom().await?;
    let created = session.create_custom().await?;

    let id = session.invented_id();
    let answer = session.send_delete(&id, &session.inputs.create).await?;
    session.expect_present(&created, "Delete went by the properties, and not by the physical id.").await?;

    // The registry never sends an identifier that the handler did not give, so READ need not cope with one.
    if !answer.is_success()
        && let Some(outcome) = session.trouble_reading(&id).await
    {
        return Err(EarlyEnd::Skipped(format!(
            "READ must answer NotFound for such an id, and gave {outcome}"
        )));
    }
    session.expect_accepted("A Delete with an invented id", &answer)
}

async fn custom_replace_rollback(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    session.switch_to_custom().await?;
    let properties = &session.inputs.create;
    let mut doomed = replacing_properties(session)?;
    let original = session.create_custom().await?;

    // A name that is taken fails in the service. Without names, only invalid properties are sure to fail.
    let mut rival = None;
    if is_named_by_input(session) {
        let answer = session.send_optional_create(&doomed).await?;
        skip_if_refused(session, "The Create of a second resource", &answer)?;
        rival = Some(session.expect_held("Create", answer).await?);
    } else {
        let invalid = made_invalid(session, &doomed);
        doomed = invalid.ok_or_else(|| EarlyEnd::Skipped("no replacement is sure to fail".into()))?;
    }

    let answer = session.send_replacement(original.id(), &doomed).await?;
    skip_unless(!answer.is_success(), "a replacement with a taken name or an unknown property succeeded")?;
    expect_same_id(session, "The failed Update", &answer, &original)?;

    let answer = session.send_update(original.id(), &doomed, properties).await?;
    expect_same_id(session, "The Update of the rollback", &answer, &original)?;
    let restored = session.expect_held("The Update of the rollback", answer).await?;
    if let Some(rival) = rival {
        session.expect_present(&rival, "The failed replacement took the resource that had the name.").await?;
    }
    expect_state(session, &restored, properties).await
}

/// Sends a Delete that must succeed. `request` says which it is.
async fn delete(
    session: &mut Session<'_>,
    request: &str,
    id: &str,
    properties: &Value,
) -> Result<(), EarlyEnd> {
    let answer = session.send_delete(id, properties).await?;
    session.expect_accepted(request, &answer)
}

/// The service is free to refuse values that the suite has made up. The handler is not free to crash on them.
fn skip_if_refused(session: &Session, request: &str, answer: &Answer) -> Result<(), EarlyEnd> {
    let has_panicked = answer.reason().is_some_and(|reason| reason.contains("panicked"));
    if has_panicked {
        session.expect_accepted(request, answer)?;
    }
    skip_unless(answer.is_success(), &format!("{request} was refused: {answer}"))
}

fn expect_same_id(session: &Session, request: &str, answer: &Answer, held: &Held) -> Result<(), EarlyEnd> {
    let problem = format!("{request} changed the physical id, so CloudFormation would delete a resource.");
    session.require(answer.physical_id() == held.id(), &problem)
}

/// Checks that READ shows these properties, and that the answer's `Data` had each scalar attribute.
///
/// The values are not compared, since an attribute such as a state may change from one READ to the next.
async fn expect_state(session: &mut Session<'_>, held: &Held, properties: &Value) -> Result<(), EarlyEnd> {
    let read = session.read(&held.identifier).await?;
    session.expect_match("READ", properties, &read)?;

    let mut missing = Vec::new();
    for path in &session.schema.read_only {
        let name = path.segments().join(".");
        if path.get(&read).and_then(scalar_text).is_some() && !held.answer.data().contains_key(&name) {
            missing.push(format!("{name}: returned by READ, but not in Data"));
        }
    }
    session.require_no_differences("Fn::GetAtt takes its values from Data, which lacks some:", missing)
}

/// The create inputs with a character added to one value that UPDATE cannot change.
///
/// A name is tried first, since the old and the new resource must exist side by side.
fn replacing_properties(session: &Session) -> Result<Value, EarlyEnd> {
    let schema = session.schema;
    let old = &session.inputs.create;
    let other_names = schema.additional_identifiers.iter().flatten();
    let other_names = other_names.filter(|path| schema.create_only.contains(path));
    let paths = schema.primary_identifier.iter().rev().chain(other_names).chain(&schema.create_only);

    let old_id = schema.physical_id(old);
    for path in paths.filter(|path| !schema.write_only.contains(path)) {
        let Some(text) = path.get(old).and_then(Value::as_str) else { continue };
        for suffix in ['x', '1'] {
            let mut new = old.clone();
            path.set(&mut new, format!("{text}{suffix}").into());
            let keeps_name = old_id.is_some() && schema.physical_id(&new) == old_id;
            if !keeps_name && session.is_valid(&new) {
                return Ok(new);
            }
        }
    }
    Err(EarlyEnd::Skipped("the inputs have no name or create-only text that can be changed".into()))
}

/// `properties` with one that the schema does not allow, unless it allows any.
fn made_invalid(session: &Session, properties: &Value) -> Option<Value> {
    let mut invalid = properties.clone();
    invalid.as_object_mut()?.insert(UNKNOWN_PROPERTY.into(), "on".into());
    Some(invalid).filter(|invalid| !session.is_valid(invalid))
}
