//! What CloudFormation does and `cfn test` does not. Scalars go as strings, and models as identifiers.

use cfn_schema::{PropertyPath, child_pointer};
use serde_json::{Value, json};

use super::inputs::fixed_paths;
use super::session::{Session, Stop, skip_unless};
use crate::{Action, ErrorCode};

super::checks! {
    stringified_scalars []: "Numbers and booleans arrive as strings, with stack tags and a log group, and come back typed",
    read_identifier_only []: "READ needs nothing but the identifier, and returns the attributes that CREATE returned",
    delete_identifier_only []: "DELETE needs nothing but the identifier",
    read_for_import []: "Another stack can READ a resource by any of its identifiers, and gets all its properties",
    fresh_process []: "Each callback may run in a new process",
    create_repeated []: "A CREATE that is repeated with the same token neither fails nor makes a second resource",
    update_removes_properties ["update"]: "A property that an UPDATE leaves out is removed, or goes back to its default",
    update_empty_arrays ["update"]: "An UPDATE to an empty array empties it",
    list_paging ["list"]: "LIST's pages end, and have each resource",
}

async fn create(session: &mut Session<'_>) -> Result<Value, Stop> {
    session.like_production = true;
    session.create().await
}

async fn stringified_scalars(session: &mut Session<'_>) -> Result<(), Stop> {
    let created = create(session).await?;
    session.expect_match("CREATE", &session.inputs.create, &created)?;
    let read = session.model(session.operation(Action::Read, &created)).await?;
    session.expect_match("READ", &session.inputs.create, &read)?;
    if session.resource.provider().has_handler("update") {
        let updated = session.model(session.update_operation(&created, &session.inputs.update)).await?;
        session.expect_match("UPDATE", &session.inputs.update, &updated)?;
        let read = session.model(session.operation(Action::Read, &updated)).await?;
        session.expect_match("READ after UPDATE", &session.inputs.update, &read)?;
    }
    Ok(())
}

async fn read_identifier_only(session: &mut Session<'_>) -> Result<(), Stop> {
    let created = create(session).await?;
    let read = session.read(&created).await?;
    session.expect_match("READ", &session.inputs.create, &read)?;
    let lost = session
        .schema
        .read_only
        .iter()
        .filter(|path| !path.select(&created).is_empty() && path.select(&read).is_empty());
    let lost: Vec<_> = lost.map(|path| format!("{path}: returned by CREATE, but not by READ")).collect();
    if lost.is_empty() {
        Ok(())
    } else {
        Err(session.fail_with("Fn::GetAtt takes its values from READ, which lacks some:".into(), lost))
    }
}

async fn delete_identifier_only(session: &mut Session<'_>) -> Result<(), Stop> {
    let created = create(session).await?;
    session.delete(&created).await?;
    session.expect_failure(session.operation(Action::Read, &created), ErrorCode::NotFound).await
}

async fn read_for_import(session: &mut Session<'_>) -> Result<(), Stop> {
    let (created, schema) = (create(session).await?, session.schema);
    for paths in std::iter::once(&schema.primary_identifier).chain(&schema.additional_identifiers) {
        let mut identifier = json!({});
        if paths
            .iter()
            .all(|path| path.get(&created).map(|value| path.set(&mut identifier, value.clone())).is_some())
        {
            let read = session.model(session.foreign_operation(Action::Read, &identifier)).await?;
            session.expect_match("READ in another stack", &session.inputs.create, &read)?;
            session.require(
                schema.physical_id(&read) == schema.physical_id(&created),
                "READ in another stack found another resource.",
            )?;
        }
    }
    Ok(())
}

async fn fresh_process(session: &mut Session<'_>) -> Result<(), Stop> {
    skip_unless(
        session.resource.handler().is_process(),
        "the handler is a closure; `cargo cfn test` runs it as a process",
    )?;
    session.restarts = true;
    let created = create(session).await?;
    session.expect_match("CREATE", &session.inputs.create, &created)?;
    if session.resource.provider().has_handler("update") {
        session.model(session.update_operation(&created, &session.inputs.update)).await?;
    }
    session.succeed(session.operation(Action::Delete, &created)).await?;
    skip_unless(session.callbacks > 0, "no operation answered IN_PROGRESS")
}

async fn create_repeated(session: &mut Session<'_>) -> Result<(), Stop> {
    session.like_production = true;
    let operation = session.operation(Action::Create, &session.inputs.create);
    let first = session.model(operation.clone()).await?;
    let second = session.model(operation).await?;
    let [first, second] = [first, second].map(|model| session.schema.physical_id(&model).unwrap_or_default());
    session.require(first == second, &format!("The repeated CREATE made {second} beside {first}."))
}

/// The properties of the create inputs that an UPDATE may change, parents first.
fn changeable(session: &Session) -> Vec<PropertyPath> {
    let (schema, mut found) = (session.schema, Vec::new());
    let fixed: Vec<_> =
        fixed_paths(schema).chain(&schema.conditional_create_only).chain(&schema.read_only).collect();
    let mut pending = std::collections::VecDeque::from([(String::new(), &session.inputs.create)]);
    while let Some((pointer, value)) = pending.pop_front() {
        pending.extend(value.as_array().into_iter().flatten().map(|item| (format!("{pointer}/*"), item)));
        for (key, child) in value.as_object().into_iter().flatten() {
            let pointer = child_pointer(&pointer, key);
            let path = PropertyPath::new(&pointer);
            let overlaps = |other: &&PropertyPath| {
                other.segments().iter().zip(path.segments()).all(|(a, b)| a == b || a == "*")
            };
            if !fixed.iter().any(overlaps) && !schema.write_only.contains(&path) && !found.contains(&path) {
                found.push(path);
            }
            pending.push_back((pointer, child));
        }
    }
    found
}

/// The create inputs after each `edit` that leaves them valid, and the paths that were edited.
fn edited(session: &Session, edit: impl Fn(&PropertyPath, &mut Value)) -> (Value, Vec<PropertyPath>) {
    let (mut desired, mut paths) = (session.inputs.create.clone(), changeable(session));
    paths.retain(|path| {
        let mut trial = desired.clone();
        edit(path, &mut trial);
        let is_kept = trial != desired && session.is_valid(&trial);
        if is_kept {
            desired = trial;
        }
        is_kept
    });
    (desired, paths)
}

async fn update_removes_properties(session: &mut Session<'_>) -> Result<(), Stop> {
    let outer = edited(session, PropertyPath::remove);
    skip_unless(!outer.1.is_empty(), "the inputs have no optional property that can be updated")?;
    // A handler that merges shows it only where the parent stays.
    let inner = edited(session, |path, model| {
        if path.segments().len() > 1 {
            path.remove(model);
        }
    });
    for (desired, removed) in [outer, inner].into_iter().filter(|(_, removed)| !removed.is_empty()) {
        expect_removed(session, &desired, removed).await?;
    }
    Ok(())
}

async fn expect_removed(
    session: &mut Session<'_>,
    desired: &Value,
    mut stayed: Vec<PropertyPath>,
) -> Result<(), Stop> {
    let (schema, created) = (session.schema, create(session).await?);
    let before = session.read(&created).await.map(|read| session.own(&read))?;
    let after = session.update(&created, desired).await.map(|read| session.own(&read))?;
    stayed.retain(|path| !path.select(&after).is_empty() && !schema.differs_at(path, &before, &after));
    if stayed.is_empty() {
        return session.delete(&created).await;
    }
    let line = |path: &PropertyPath| {
        format!("{path}: still {}", path.select(&schema.masked(&after)).first().unwrap_or(&&Value::Null))
    };
    let mut suspicion =
        session.fail_with("Removed properties kept their values:".into(), stayed.iter().map(line).collect());

    // The old value may be the default, which a resource that never had the property will show.
    session.delete(&created).await?;
    let plain = session.model(session.operation(Action::Create, desired)).await?;
    let defaults = session.read(&plain).await.map(|read| session.own(&read))?;
    stayed.retain(|path| schema.differs_at(path, &defaults, &after));
    if let Stop::Fail(failure) = &mut suspicion {
        failure.differences.retain(|line| stayed.iter().any(|path| line.starts_with(&format!("{path}: "))));
    }
    if stayed.is_empty() { session.delete(&plain).await } else { Err(suspicion) }
}

async fn update_empty_arrays(session: &mut Session<'_>) -> Result<(), Stop> {
    let (desired, emptied) = edited(session, |path, model| {
        if path.get(model).is_some_and(Value::is_array) {
            path.set(model, json!([]));
        }
    });
    skip_unless(!emptied.is_empty(), "the inputs have no array that can be emptied")?;
    let created = create(session).await?;
    session.update(&created, &desired).await.map(drop)
}

async fn list_paging(session: &mut Session<'_>) -> Result<(), Stop> {
    let (first, schema) = (create(session).await?, session.schema);
    let mut ids = Vec::from_iter(schema.physical_id(&first));
    // More resources make more pages. A service may well refuse them, which is no fault.
    for letter in ['x', 'y', 'z'] {
        let mut sibling = session.inputs.create.clone();
        if let Some((path, name)) = schema
            .primary_identifier
            .iter()
            .rev()
            .find_map(|path| Some((path, path.get(&session.inputs.create)?.as_str()?)))
        {
            path.set(&mut sibling, format!("{name}{letter}").into());
        }
        if session.is_valid(&sibling) {
            let created = session.create_if_possible(&sibling).await?;
            ids.extend(created.and_then(|model| schema.physical_id(&model)));
        }
    }
    // A required filter may name one parent, under which only the first is sure to be.
    let is_filtered =
        schema.list_filter.is_some_and(|shape| schema[shape].fields().iter().any(|field| field.required));
    let listed = session.list(&first).await?;
    let missing: Vec<_> = ids
        .into_iter()
        .take(if is_filtered { 1 } else { usize::MAX })
        .filter(|id| !listed.contains(id))
        .collect();
    session.require(missing.is_empty(), &format!("No page of LIST has {}.", missing.join(", ")))
}
