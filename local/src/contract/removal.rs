//! The two checks that an UPDATE can take something away: a property, or the items of an array.
//!
//! They derive their updates from the create inputs. An update changes only what a template could change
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
    let emptied = edit_inputs(session, |path, model| {
        if path.get(model).is_some_and(Value::is_array) {
            path.set(model, json!([]));
        }
    });
    skip_unless(!emptied.paths.is_empty(), "the inputs have no array that can be emptied")?;

    let created = session.create_like_production().await?;
    session.update(&created, &emptied.desired).await?;
    Ok(())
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
