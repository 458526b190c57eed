//! The checks of an UPDATE that lacks something: a property, the items of an array, or the write-only values.
//!
//! They derive their updates from the inputs. An update changes only what a template could change
//! without a replacement, and is valid for the schema.

use std::collections::VecDeque;

use cfn_schema::{PropertyPath, Schema, child_pointer};
use serde_json::{Value, json};

use super::early_end::{EarlyEnd, skip_unless};
use super::inputs::fixed_paths;
use super::session::Session;
use crate::Action;

/// The create inputs after some edits.
struct Edited {
    desired: Value,
    /// Where they were edited.
    paths: Vec<PropertyPath>,
}

pub(super) async fn update_removes_properties(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let outermost = edit_inputs(session, PropertyPath::remove);
    skip_unless(!outermost.paths.is_empty(), "the inputs have no optional property that can be updated")?;
    expect_removed(session, outermost).await?;

    // A handler that wrongly merges nested objects is only caught while their parents stay. So a second
    // update removes only nested properties.
    let nested = edit_inputs(session, |path, model| {
        if path.segments().len() > 1 {
            path.remove(model);
        }
    });
    if !nested.paths.is_empty() {
        expect_removed(session, nested).await?;
    }
    Ok(())
}

pub(super) async fn update_empty_arrays(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let optional = emptied_arrays(session, false);
    let required = emptied_arrays(session, true);
    let has_arrays = !optional.paths.is_empty() || !required.paths.is_empty();
    skip_unless(has_arrays, "the inputs have no array that can be emptied")?;

    if !optional.paths.is_empty() {
        let created = session.create_like_production().await?;
        session.update(&created, &optional.desired).await?;
        // The second resource needs the name.
        if !required.paths.is_empty() {
            session.delete(&created).await?;
        }
    }
    if !required.paths.is_empty() {
        let created = session.create_like_production().await?;
        let update = session.update(&created, &required.desired).await;
        let context =
            "A required array was emptied, which the schema allows. If the service does not, add `minItems`.";
        session.warn_only(context, update)?;
    }
    Ok(())
}

/// The create inputs with `[]` for each array that is required, or for each that is not.
fn emptied_arrays(session: &Session, are_required: bool) -> Edited {
    edit_inputs(session, |path, model| {
        if !path.get(model).is_some_and(Value::is_array) {
            return;
        }
        let mut without = model.clone();
        path.remove(&mut without);
        let is_required = !session.is_valid(&without);
        if is_required == are_required {
            path.set(model, json!([]));
        }
    })
}

/// Cloud Control patches what READ returns, so its UPDATE has a write-only value only if its caller adds one.
pub(super) async fn update_without_write_only(session: &mut Session<'_>) -> Result<(), EarlyEnd> {
    let schema = session.schema;
    let mut desired = session.inputs.update.clone();
    let mut omitted = Vec::new();
    for path in &schema.write_only {
        let mut trial = desired.clone();
        path.remove(&mut trial);
        // One that the schema requires, its caller must add.
        if session.is_valid(&trial) {
            let is_used = trial != desired || !path.select(&session.inputs.create).is_empty();
            omitted.extend(is_used.then(|| path.to_string()));
            desired = trial;
        }
    }
    skip_unless(!omitted.is_empty(), "the inputs have no optional write-only value")?;

    let created = session.create_like_production().await?;
    let read = session.read(&created).await?;
    let mut previous = session.without_stack_tags(&read);
    // The caller can add a value, but not change a create-only one.
    for path in schema.create_only.iter().filter(|path| schema.write_only.contains(path)) {
        if let Some(value) = path.get(&desired) {
            path.set(&mut previous, value.clone());
        }
    }

    let update = session.update_operation(&created, &desired).previous(previous);
    let outcome = match session.expect_model(update).await {
        Ok(updated) => session.expect_match("UPDATE", &desired, &updated),
        Err(early_end) => Err(early_end),
    };
    session.warn_only(&format!("Cloud Control sends UPDATE without {}.", omitted.join(", ")), outcome)
}

/// Creates a resource and updates it. Fails if a removed property keeps a value that is not its default.
async fn expect_removed(session: &mut Session<'_>, removal: Edited) -> Result<(), EarlyEnd> {
    let schema = session.schema;
    let created = session.create_like_production().await?;
    let before = session.read(&created).await?;
    let before = session.without_stack_tags(&before);
    let after = session.update(&created, &removal.desired).await?;
    let after = session.without_stack_tags(&after);

    let mut stayed = removal.paths;
    stayed.retain(|path| !path.select(&after).is_empty() && !schema.differs_at(path, &before, &after));
    if stayed.is_empty() {
        return session.delete(&created).await;
    }

    // The failure is drafted here, while the last call is still the READ that shows the values.
    let lines = stayed.iter().map(|path| describe_kept_value(schema, path, &after)).collect();
    let mut failure = session.failure("Removed properties kept their values:", lines);

    // The old value may be the default, which a resource that never had the property will show.
    session.delete(&created).await?;
    let plain = session.expect_model(session.operation(Action::Create, &removal.desired)).await?;
    let defaults = session.read(&plain).await?;
    let defaults = session.without_stack_tags(&defaults);
    stayed.retain(|path| schema.differs_at(path, &defaults, &after));
    if stayed.is_empty() {
        return session.delete(&plain).await;
    }

    failure.differences.retain(|line| stayed.iter().any(|path| line.starts_with(&format!("{path}: "))));
    Err(EarlyEnd::Failed(Box::new(failure)))
}

fn describe_kept_value(schema: &Schema, path: &PropertyPath, model: &Value) -> String {
    let masked = schema.masked(model);
    let value = path.select(&masked).first().copied().unwrap_or(&Value::Null);
    format!("{path}: still {value}")
}

/// Tries `edit` at each changeable path of the create inputs. It stays where it changes them and they stay valid.
fn edit_inputs(session: &Session, edit: impl Fn(&PropertyPath, &mut Value)) -> Edited {
    let mut edited = Edited { desired: session.inputs.create.clone(), paths: Vec::new() };
    for path in changeable_paths(session.schema, &session.inputs.create) {
        let mut trial = edited.desired.clone();
        edit(&path, &mut trial);
        if trial != edited.desired && session.is_valid(&trial) {
            edited.desired = trial;
            edited.paths.push(path);
        }
    }
    edited
}

/// The paths in `properties` that an UPDATE may change and a READ can show, parents first.
fn changeable_paths(schema: &Schema, properties: &Value) -> Vec<PropertyPath> {
    let fixed: Vec<_> =
        fixed_paths(schema).chain(&schema.conditional_create_only).chain(&schema.read_only).collect();

    let mut paths = property_paths(properties);
    paths.retain(|path| !fixed.iter().any(|fixed| overlaps(fixed, path)));
    paths.retain(|path| !schema.write_only.contains(path));
    paths
}

/// The path of each property at any depth, once, and parents first. `*` stands for the items of an array.
fn property_paths(properties: &Value) -> Vec<PropertyPath> {
    let mut found = Vec::new();
    let mut pending = VecDeque::from([(String::new(), properties)]);
    while let Some((pointer, value)) = pending.pop_front() {
        match value {
            Value::Array(items) => pending.extend(items.iter().map(|item| (format!("{pointer}/*"), item))),
            Value::Object(entries) => {
                for (key, child) in entries {
                    let pointer = child_pointer(&pointer, key);
                    let path = PropertyPath::new(&pointer);
                    if !found.contains(&path) {
                        found.push(path);
                    }
                    pending.push_back((pointer, child));
                }
            }
            _ => {}
        }
    }
    found
}

/// Whether `path` is the `fixed` one, lies inside it, or contains it.
fn overlaps(fixed: &PropertyPath, path: &PropertyPath) -> bool {
    fixed.segments().iter().zip(path.segments()).all(|(fixed, segment)| fixed == segment || fixed == "*")
}
